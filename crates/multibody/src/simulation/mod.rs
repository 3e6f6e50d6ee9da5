//! The time stepper.
//!
//! A step poses a problem from the contacts at hand, solves it, moves the bodies, and finds the
//! contacts of the new state. What a step reports therefore describes the state at its end.

mod actuators;
mod advance;
mod balance;
mod checkpoint;
mod concerns;
mod demands;
mod flow;
mod forces;
mod islands;
mod joints;
mod origins;
mod posing;
mod positions;
mod projection;
mod reactions;
mod report;
mod rows;
mod springs;
mod state;
mod step;
mod step_problem;

use nalgebra::Isometry3;

pub use concerns::Concerns;
pub use reactions::{ContactForce, ContactState, JointState};
pub use report::{Phases, StepReport};
pub use step_problem::StepProblem;

use crate::collision::{self, Contact};
use crate::model::{JointPose, Model};
use crate::{BodyState, Scene, SceneError, StepError, Twist};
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
    interrupt: fn() -> bool,
}

/// A state, with what follows from it for the coming step.
#[derive(Clone, Debug)]
struct Moment {
    state: State,
    /// See [`forces::midstep_bodies`].
    midstep: Vec<BodyState>,
    /// The twist that each body would have after the step, were there no impulses.
    free: Vec<Twist>,
    contacts: Vec<Contact>,
    joints: Vec<JointPose>,
    /// For each spring, whether it is solved for.
    stiff_springs: Vec<bool>,
}

impl Moment {
    fn new(scene: &Scene, model: &Model, mut state: State) -> Result<Self, String> {
        let joints = joints::poses(model, &state.bodies, &state.coordinates);
        for (coordinate, pose) in state.coordinates.iter_mut().zip(&joints) {
            *coordinate = pose.coordinate.map_or(0.0, |row| row.value);
        }
        let mut moment = Self {
            midstep: forces::midstep_bodies(scene, model, &state),
            state,
            free: Vec::new(),
            contacts: Vec::new(),
            joints,
            stiff_springs: springs::stiff(scene, model),
        };
        moment.free = forces::free_twists(scene, model, &moment)?;
        let (bodies, horizon) = (&moment.state.bodies, scene.stepping.horizon());
        moment.contacts = collision::detect(model, bodies, &moment.free, horizon)?;
        Ok(moment)
    }

    /// The bodies where they stand when the step's forces act on them.
    fn acting(&self) -> &[BodyState] {
        if self.midstep.is_empty() { &self.state.bodies } else { &self.midstep }
    }
}

impl Simulation {
    /// Checks the scene and sets it at time 0.
    pub fn new(mut scene: Scene) -> Result<Self, SceneError> {
        scene.load_meshes(std::path::Path::new(""))?;
        let model = Model::new(&scene)?;
        let state = State::at_start(&scene, &model);
        let now = Moment::new(&scene, &model, state).map_err(SceneError::new)?;
        Ok(Self::assemble(scene, model, now))
    }

    fn assemble(scene: Scene, model: Model, now: Moment) -> Self {
        Self { scene, model, now, last: Reactions::default(), interrupt: || false }
    }

    /// Has a step fail, and leave the state as it was, if `interrupted` holds during its solve.
    #[doc(hidden)]
    pub fn interrupt_when(self, interrupted: fn() -> bool) -> Self {
        Self { interrupt: interrupted, ..self }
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
        let origin = position - orientation * self.model.bodies[body].center;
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

    /// The contacts within the envelope now, each with its impulse in the last step.
    pub fn contacts(&self) -> &[Contact] {
        &self.now.contacts
    }

    /// The problem that the next step will solve. It carries the scene's law.
    pub fn problem(&self) -> Result<StepProblem, StepError> {
        let mut posed = self.pose_step()?;
        let name = format!("{}-{}", self.scene.name, self.steps());
        posed.problem =
            posed.problem.with_name(name).with_law(self.scene.solving.law().unwrap_or_default());
        Ok(posed)
    }
}
