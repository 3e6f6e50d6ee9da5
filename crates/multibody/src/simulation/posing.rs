//! Poses the contact problem of a step, from the state and the scheme alone.

use nalgebra::Vector6;
use signorini_problem::{
    Cone, FIXED, InvalidProblem, Problem, Rigid, RigidBody, RigidContact, RigidRow,
};

use super::forces::{point_velocity, pushed_twists};
use super::rows::{Origin, ScalarRow, twists_of};
use super::step_problem::Compliant;
use super::tuning::CLOSED_GAP;
use super::{Moment, StepProblem, joints, springs};
use crate::collision::{Contact, tangent_to};
use crate::model::{BodyModel, Model};
use crate::{BodyState, Scene, Scheme, Stabilization, Stepping, Twist, Vector};

/// What the unknowns of a problem change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Velocity,
    /// Displacements divided by the step, without friction.
    Position,
}

/// The slot of a movable body that the problem has not met yet.
const UNMET: u32 = FIXED - 1;

/// All that a contact needs of a sphere, in one cache line.
#[repr(align(64))]
struct Side {
    free: Twist,
    /// The radius if the body is a sphere around its centre of mass, and otherwise 0.
    ball: f64,
    /// Its index in the problem.
    slot: u32,
}

/// A problem under construction.
struct Draft<'a> {
    scene: &'a Scene,
    model: &'a Model,
    moment: &'a Moment,
    level: Level,
    /// For each of the scene's bodies.
    sides: Vec<Side>,
    /// For each body of the problem so far, its index in the scene.
    order: Vec<u32>,
    cones: Vec<Cone>,
    free_velocity: Vec<f64>,
    warm_start: Vec<f64>,
}

pub(super) fn pose(
    scene: &Scene,
    model: &Model,
    moment: &Moment,
    level: Level,
) -> Result<StepProblem, InvalidProblem> {
    let pushed = pushed_twists(scene, model, moment);
    let free = pushed.as_deref().unwrap_or(&moment.free);
    let side = |((body, now), &free): ((&BodyModel, &BodyState), &Twist)| Side {
        free,
        ball: if body.is_ball { body.radius } else { 0.0 },
        slot: if body.is_movable() && now.present { UNMET } else { FIXED },
    };
    let sides = model.bodies.iter().zip(&moment.state.bodies).zip(free).map(side).collect();
    let (mut rows, joint_rows) = joints::rows(scene, model, moment, level);
    let strands = match level {
        Level::Velocity => springs::add_rows(scene, model, moment, &mut rows),
        Level::Position => Vec::new(),
    };
    let count = moment.contacts.len();
    let mut draft = Draft {
        scene,
        model,
        moment,
        level,
        sides,
        order: Vec::with_capacity(model.bodies.len()),
        cones: Vec::with_capacity(count + rows.len()),
        free_velocity: Vec::with_capacity(3 * count + rows.len()),
        warm_start: Vec::with_capacity(3 * count + rows.len()),
    };
    let (mut contacts, mut frames) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for (index, contact) in moment.contacts.iter().enumerate() {
        if let Some(frame) = draft.add_contact(contact) {
            contacts.push(index as u32);
            frames.push(frame);
        }
    }
    let rigid_rows = rows.iter().map(|row| draft.add_row(row, free)).collect();

    for body in 0..model.bodies.len() {
        draft.slot(body);
    }

    let Draft { order, cones, free_velocity, mut warm_start, .. } = draft;
    if level == Level::Position || !scene.stepping.warm_start {
        warm_start.fill(0.0);
    }
    let acting = if level == Level::Position { &moment.state.bodies } else { moment.acting() };
    let rigid_body = |&index: &u32| {
        let (body, state) = (&model.bodies[index as usize], &acting[index as usize]);
        RigidBody { mass: body.mass, inertia: body.turned_inertia(&state.orientation) }
    };
    let rigid = Rigid::new(order.iter().map(rigid_body).collect(), frames, rigid_rows)?;
    let mut problem = Problem::rigid(cones, rigid, free_velocity)?;
    if rows.iter().any(|row| row.compliance > 0.0) {
        let mut compliance = vec![0.0; problem.rows() - rows.len()];
        compliance.extend(rows.iter().map(|row| row.compliance));
        problem = problem.with_compliance(compliance)?;
    }
    let is_drive =
        |row: &ScalarRow| matches!(row.origin, Origin::Actuator(_)) && row.compliance > 0.0;
    let yielding = rows.iter().copied().enumerate();
    let yielding = yielding.filter(|(_, row)| row.steadies.is_some() || is_drive(row)).collect();
    let origins = rows.iter().map(|row| row.origin).collect();
    Ok(StepProblem {
        problem,
        warm_start,
        bodies: order,
        contacts,
        origins,
        joint_rows,
        compliant: Compliant { strands, yielding },
        pushed,
    })
}

/// The term `Φ/h` of a row. An open gap keeps it whole, so that it may close in one step.
#[inline]
pub(super) fn recovery(stepping: &Stepping, level: Level, error: f64, is_gap: bool) -> f64 {
    let whole = error / stepping.step;
    let open = if is_gap { whole.max(0.0) } else { 0.0 };
    match stepping.stabilization {
        _ if level == Level::Position => whole,
        Stabilization::Scaled { factor } => open + factor * (whole - open),
        Stabilization::Clamped { speed } => open + (whole - open).max(-speed).min(speed),
        Stabilization::Post { .. } | Stabilization::Split { .. } | Stabilization::None => open,
    }
}

impl Draft<'_> {
    /// Numbers the movable bodies as they are met. A sweep then finds its bodies near each other in
    /// memory.
    #[inline]
    fn slot(&mut self, body: usize) -> u32 {
        let slot = &mut self.sides[body].slot;
        if *slot == UNMET {
            *slot = self.order.len() as u32;
            self.order.push(body as u32);
        }
        *slot
    }

    /// From a body's centre of mass to its own surface, which lies along `sign·normal`. A sphere's
    /// arm is an exact multiple of the normal, which lets solvers use a smaller layout.
    #[inline]
    fn arm(&self, contact: &Contact, body: usize, sign: f64) -> Vector {
        let radius = self.sides[body].ball;
        if radius > 0.0 {
            return contact.normal * (sign * radius);
        }
        let surface = contact.point - contact.normal * (sign * 0.5 * contact.gap);
        surface - self.moment.acting()[body].position
    }

    /// Adds the contact's rows, unless it takes no part in this step.
    #[inline]
    fn add_contact(&mut self, contact: &Contact) -> Option<RigidContact> {
        let [first, second] = contact.bodies.map(|body| body as usize);
        let normal = contact.normal;
        let arms = [self.arm(contact, first, 1.0), self.arm(contact, second, -1.0)];
        let relative = |first: &Twist, second: &Twist| {
            point_velocity(second, &arms[1]) - point_velocity(first, &arms[0])
        };
        let material = self.model.surfaces.between(contact.bodies);
        let (mu, velocity, bias) = if self.level == Level::Position {
            let gap = self.moment.present_gap(self.scene, contact);
            (0.0, Vector::zeros(), gap / self.scene.stepping.step)
        } else {
            let bias = self.bias(contact, material.restitution)?;
            (material.friction, relative(&self.sides[first].free, &self.sides[second].free), bias)
        };
        let bodies = [self.slot(first), self.slot(second)];
        let arm = |side: usize| if bodies[side] == FIXED { Vector::zeros() } else { arms[side] };
        let frame =
            RigidContact { bodies, normal, tangent: tangent_to(&normal), arms: [arm(0), arm(1)] };
        let [_, tangent, other] = frame.axes();
        let local = |vector: &Vector| [normal.dot(vector), tangent.dot(vector), other.dot(vector)];
        let [along, across, sideways] = local(&velocity);
        let [_, bent_across, bent_sideways] = local(&contact.bending);
        self.free_velocity.extend_from_slice(&[
            along + bias,
            across + bent_across,
            sideways + bent_sideways,
        ]);
        self.warm_start.extend_from_slice(&local(&contact.impulse));
        if !material.resists_turning() || self.level == Level::Position {
            self.cones.push(Cone::Friction { mu });
            return Some(frame);
        }
        let mu_spinning = Some(material.spinning_friction).filter(|&mu| mu > 0.0);
        let cone = Cone::Rolling { mu, mu_rolling: material.rolling_friction, mu_spinning };
        let axes = &[tangent, other, normal][..cone.rows() - 3];
        let spin = self.sides[second].free[1] - self.sides[first].free[1];
        self.cones.push(cone);
        self.free_velocity.extend(axes.iter().map(|axis| axis.dot(&spin)));
        self.warm_start.extend(axes.iter().map(|axis| axis.dot(&contact.angular_impulse)));
        Some(frame)
    }

    /// What the scheme adds to a contact's normal velocity; `None` if the contact takes no part.
    #[inline]
    fn bias(&self, contact: &Contact, restitution: f64) -> Option<f64> {
        let stepping = &self.scene.stepping;
        let bending = contact.normal.dot(&contact.bending);
        let closing = || recovery(stepping, self.level, contact.gap, true) + bending;
        if stepping.scheme == Scheme::AnitescuTasora {
            return Some(closing());
        }
        let (before, size) = (self.moment.opening_now(contact), self.model.size_of(contact));
        if stepping.is_published() {
            return (contact.gap <= CLOSED_GAP * size).then_some(restitution * before);
        }
        // Lifting a body out of an overlap takes energy, which only an inelastic impact has to
        // spare. So the more elastic, the earlier a contact acts.
        if contact.gap + restitution * stepping.step * before <= CLOSED_GAP * size
            && restitution > 0.0
        {
            return Some(restitution * before + (1.0 - restitution) * bending);
        }
        // Any other contact may close its gap, unless that would slow an impact that should rebound.
        let is_resting =
            contact.impulse != Vector::zeros() && contact.gap <= self.model.envelope_of(contact);
        let rebound = if restitution > 0.0 { restitution * before } else { f64::MIN };
        (restitution == 0.0 || is_resting).then(|| closing().max(rebound))
    }

    fn add_row(&mut self, row: &ScalarRow, free: &[Twist]) -> RigidRow {
        let mut velocity = row.bias;
        if self.level == Level::Velocity {
            velocity += row.function.rate(&twists_of(row.bodies, free)) - row.speed;
        }
        self.cones.push(row.cone);
        self.free_velocity.push(velocity);
        self.warm_start.push(row.guess);
        let flat = |twist: Twist| Vector6::from_iterator(twist.iter().flatten().copied());
        RigidRow {
            bodies: row.bodies.map(|body| body.map_or(FIXED, |body| self.slot(body))),
            jacobians: row.function.gradients.map(flat),
        }
    }
}
