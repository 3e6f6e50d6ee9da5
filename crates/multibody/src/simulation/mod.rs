//! The time stepper.
//!
//! [`Simulation::step`] lists the stages. Forces and impulses act at one instant of the step: its start
//! or, under Moreau–Jean, the share 1 − θ of the way. Bodies fly freely before and after it.
//!
//! Threads share every phase, except for pouring, the rows of joints and springs, the wider search
//! around an impact, and the short passes that number bodies, islands and inherited impulses.
//!
//! Memory peaks during the solve. It is least if all movable bodies are spheres, whose arms follow
//! from the normals.

mod bending;
mod carried;
mod checkpoint;
mod concerns;
mod correction;
mod demands;
mod flight;
mod flow;
mod forces;
mod hooks;
mod joints;
mod origins;
mod posing;
mod projection;
mod reactions;
mod report;
mod rows;
mod springs;
mod state;
mod step;
mod step_problem;
mod sweep;
mod tiles;
mod tuning;

use std::sync::Arc;

use nalgebra::Isometry3;

pub use concerns::Concerns;
pub use reactions::{ContactForce, ContactState, JointState};
pub use report::{Phases, StepReport};
pub use step_problem::StepProblem;

use crate::collision::{self, Contact, Neighbours};
use crate::model::{JointPose, Model};
use crate::{BodyState, Scene, SceneError, StepError, Twist, Vector};
use carried::Carried;
use reactions::Reactions;
use state::State;

/// A scene in motion. The same scene, solver and settings give the same bits on any number of
/// threads.
#[derive(Clone, Debug)]
pub struct Simulation {
    scene: Scene,
    model: Model,
    now: Moment,
    last: Reactions,
}

/// A state, with what follows from it for the coming step.
#[derive(Clone, Debug)]
struct Moment {
    state: State,
    /// The bodies when the impulses act, unless that is now.
    midstep: Vec<BodyState>,
    /// How much each body's spin precesses in half a step from there; empty if none does.
    precessions: Vec<Vector>,
    /// The twist that each body would have after the step, were there no impulses.
    free: Vec<Twist>,
    /// Between the [`acting`](Self::acting) bodies.
    contacts: Vec<Contact>,
    carried: Carried,
    /// They only spare the next moment a search.
    neighbours: Option<Arc<Neighbours>>,
    joints: Vec<JointPose>,
}

impl Moment {
    fn new(
        scene: &Scene,
        model: &Model,
        mut state: State,
        mut neighbours: Option<Arc<Neighbours>>,
    ) -> Result<Self, String> {
        let joints = joints::poses(model, &state.bodies, &state.coordinates);
        for (coordinate, pose) in state.coordinates.iter_mut().zip(&joints) {
            *coordinate = pose.coordinate.map_or(0.0, |row| row.value);
        }
        let midstep = flight::to_midstep(scene, model, &state);
        let (precessions, free, contacts, carried) = Default::default();
        let mut now =
            Self { state, midstep, precessions, free, contacts, carried, neighbours: None, joints };
        now.precessions = flight::precessions(model, now.acting(), scene.stepping.step);
        now.free = forces::free_twists(scene, model, &now)?;
        let paths = (now.acting(), &now.free[..]);
        now.contacts = collision::detect(model, paths, scene.stepping.step, &mut neighbours)?;
        Ok(Self { neighbours, ..now })
    }

    /// The bodies where they stand when the step's forces and impulses act on them.
    fn acting(&self) -> &[BodyState] {
        if self.midstep.is_empty() { &self.state.bodies } else { &self.midstep }
    }

    #[inline]
    fn precession(&self, body: usize) -> Vector {
        self.precessions.get(body).copied().unwrap_or_default()
    }

    /// The velocity of a contact's second body less its first's, when they have these twists.
    #[inline(always)]
    fn velocity(&self, contact: &Contact, twist: impl Fn(usize) -> Twist) -> Vector {
        let of = |body: u32| {
            let arm = contact.point - self.acting()[body as usize].position;
            forces::point_velocity(&twist(body as usize), &arm)
        };
        of(contact.bodies[1]) - of(contact.bodies[0])
    }

    /// How fast a contact's gap opens at the present twists.
    #[inline]
    fn opening_now(&self, contact: &Contact) -> f64 {
        contact.normal.dot(&self.velocity(contact, |body| self.state.bodies[body].twist()))
    }

    /// A contact's gap in the state itself, to first order.
    #[inline]
    fn present_gap(&self, scene: &Scene, contact: &Contact) -> f64 {
        match self.midstep.is_empty() {
            true => contact.gap,
            false => contact.gap - scene.stepping.lead() * self.opening_now(contact),
        }
    }
}

impl Simulation {
    /// Checks the scene and sets it at time 0.
    pub fn new(mut scene: Scene) -> Result<Self, SceneError> {
        scene.load_meshes(std::path::Path::new(""))?;
        let model = Model::new(&scene)?;
        let state = State::at_start(&scene, &model);
        let now = Moment::new(&scene, &model, state, None).map_err(SceneError::new)?;
        Ok(Self { scene, model, now, last: Reactions::default() })
    }

    /// The scene as it was described.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The steps taken so far.
    pub fn steps(&self) -> u64 {
        self.now.state.steps
    }

    /// The simulated time, in seconds.
    pub fn time(&self) -> f64 {
        self.now.state.time(&self.scene)
    }

    /// The state of each of the scene's bodies.
    pub fn bodies(&self) -> &[BodyState] {
        &self.now.state.bodies
    }

    /// The movable bodies that are present, with their indices.
    pub fn movable_bodies(&self) -> impl Iterator<Item = (usize, &BodyState)> {
        let states = self.bodies().iter().enumerate();
        states.filter(|(index, state)| state.present && self.model.bodies[*index].is_movable())
    }

    /// The pose of the frame in which a body's shape is given.
    pub fn pose(&self, body: usize) -> Isometry3<f64> {
        let BodyState { position, orientation, .. } = self.bodies()[body];
        let origin = position - orientation * self.model.bodies[body].center();
        Isometry3::from_parts(origin.into(), orientation)
    }

    /// A body's mass; 0 unless it is movable.
    pub fn mass(&self, body: usize) -> f64 {
        self.model.bodies[body].mass
    }

    /// The radius of a ball around a body's centre of mass that holds its solid shapes.
    pub fn radius(&self, body: usize) -> f64 {
        self.model.bodies[body].radius
    }

    /// The contacts that the next step may need.
    pub fn contacts(&self) -> &[Contact] {
        &self.now.contacts
    }

    /// The problem that the next step will solve. It carries the scene's law, and as its guess the
    /// impulses from which that step will start.
    pub fn problem(&self) -> Result<StepProblem, StepError> {
        let mut posed = self.pose_problem(&self.now, posing::Level::Velocity)?;
        let name = format!("{}-{}", self.scene.name, self.steps());
        let problem =
            posed.problem.with_name(name).with_law(self.scene.solving.law().unwrap_or_default());
        let guessed = problem.with_guess(posed.warm_start.clone());
        posed.problem = guessed.map_err(|error| self.blown_up(error.to_string()))?;
        Ok(posed)
    }
}
