//! Poses the contact problem of a step.

use nalgebra::Vector6;
use signorini_problem::{
    Cone, FIXED, InvalidProblem, Law, Problem, Rigid, RigidBody, RigidContact, RigidRow,
};

use super::forces::point_velocity;
use super::rows::{ScalarRow, twists_of};
use super::springs::Linearized;
use super::{Moment, StepProblem, actuators, joints};
use crate::collision::{Contact, tangent_to};
use crate::model::{BodyModel, Model};
use crate::{BodyState, Scene, Scheme, Stabilization, Stepping, Twist, Vector};

/// Under Moreau–Jean a gap below this share of the thinnest shape counts as closed. Without it,
/// rounding would make resting contacts come and go.
const CLOSED_GAP: f64 = 1e-4;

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
    /// Whether [`flies_past`](Self::flies_past) applies.
    spares_flights: bool,
    /// For each of the scene's bodies.
    sides: Vec<Side>,
    /// For each body of the problem so far, its index in the scene.
    order: Vec<u32>,
    cones: Vec<Cone>,
    free_velocity: Vec<f64>,
    warm_start: Vec<f64>,
    biases: Option<Vec<f64>>,
}

pub(super) fn pose(
    scene: &Scene,
    model: &Model,
    moment: &Moment,
    level: Level,
    springs: Vec<Linearized>,
) -> Result<StepProblem, InvalidProblem> {
    let pushed = actuators::pushed_twists(scene, model, moment);
    let free = pushed.as_deref().unwrap_or(&moment.free);
    let side = |((body, now), &free): ((&BodyModel, &BodyState), &Twist)| Side {
        free,
        ball: if body.is_ball { body.radius } else { 0.0 },
        slot: if body.is_movable() && now.present { UNMET } else { FIXED },
    };
    let sides = model.bodies.iter().zip(&moment.state.bodies).zip(free).map(side).collect();
    let mut rows = joints::rows(scene, model, moment, level);
    rows.extend(
        springs.iter().flat_map(|spring| spring.rows(scene, &moment.state.spring_impulses)),
    );
    let count = moment.contacts.len();
    let mut draft = Draft {
        scene,
        model,
        moment,
        level,
        spares_flights: scene.stepping.is_split() && scene.solving.law == Law::CONVEX.name(),
        sides,
        order: Vec::with_capacity(model.bodies.len()),
        cones: Vec::with_capacity(count + rows.len()),
        free_velocity: Vec::with_capacity(3 * count + rows.len()),
        warm_start: Vec::with_capacity(3 * count + rows.len()),
        biases: scene.all_materials().any(|it| it.restitution > 0.0).then(Vec::new),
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

    let Draft { order, cones, free_velocity, mut warm_start, biases, .. } = draft;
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
    let (biases, origins) = (biases.unwrap_or_default(), rows.iter().map(|it| it.origin).collect());
    Ok(StepProblem {
        problem,
        warm_start,
        bodies: order,
        contacts,
        biases,
        origins,
        springs,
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
        Stabilization::Post { .. } | Stabilization::Split { .. } => open,
    }
}

impl Draft<'_> {
    /// Numbers the movable bodies as they are met. Contacts come in spatial order, so a sweep then
    /// finds its bodies near each other in memory however the scene has mixed.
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
        surface - self.moment.state.bodies[body].position
    }

    /// Adds the contact's rows, unless it takes no part in this step.
    #[inline]
    fn add_contact(&mut self, contact: &Contact) -> Option<RigidContact> {
        let (stepping, states) = (&self.scene.stepping, &self.moment.state.bodies);
        let [first, second] = contact.bodies.map(|body| body as usize);
        let normal = contact.normal;
        let arms = [self.arm(contact, first, 1.0), self.arm(contact, second, -1.0)];
        let relative = |first: &Twist, second: &Twist| {
            point_velocity(second, &arms[1]) - point_velocity(first, &arms[0])
        };
        let material = self.model.surfaces.between(contact.bodies);
        let (mu, velocity, bias) = if self.level == Level::Position {
            (0.0, Vector::zeros(), recovery(stepping, self.level, contact.gap, true))
        } else {
            let bias = match stepping.scheme {
                Scheme::AnitescuTasora => recovery(stepping, self.level, contact.gap, true),
                Scheme::MoreauJean => {
                    let before =
                        normal.dot(&relative(&states[first].twist(), &states[second].twist()));
                    self.impact_term(contact, before, material.restitution)?
                }
            };
            (material.friction, relative(&self.sides[first].free, &self.sides[second].free), bias)
        };
        let bodies = [self.slot(first), self.slot(second)];
        let arm = |side: usize| if bodies[side] == FIXED { Vector::zeros() } else { arms[side] };
        let frame =
            RigidContact { bodies, normal, tangent: tangent_to(&normal), arms: [arm(0), arm(1)] };
        let [_, tangent, other] = frame.axes();
        let local = |vector: &Vector| [normal.dot(vector), tangent.dot(vector), other.dot(vector)];
        let [along, across, sideways] = local(&velocity);
        self.free_velocity.extend_from_slice(&[along + bias, across, sideways]);
        self.warm_start.extend_from_slice(&local(&contact.impulse));
        self.biases.iter_mut().for_each(|biases| biases.push(bias));
        if self.flies_past(contact, along, mu * mu * (across * across + sideways * sideways)) {
            self.cones.push(Cone::Friction { mu: 0.0 });
            return Some(frame);
        }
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

    /// Whether friction would deflect a body that touches nothing. The convex law keeps surfaces
    /// μ·h·‖u_t‖ apart, so it acts across an open gap. That is let be only within the envelope, or
    /// where the contact is loaded or closing. `lift_squared` is `(μ‖u_t‖)²`.
    #[inline]
    fn flies_past(&self, contact: &Contact, normal_speed: f64, lift_squared: f64) -> bool {
        let step = self.scene.stepping.step;
        self.spares_flights
            && lift_squared * step * step > self.model.envelope * self.model.envelope
            && contact.impulse == Vector::zeros()
            && contact.gap + step * normal_speed.min(0.0) > CLOSED_GAP * self.model.thinnest
    }

    /// What Moreau–Jean adds to a contact's normal velocity, given that velocity `before` the step;
    /// `None` if the contact takes no part.
    #[inline]
    fn impact_term(&self, contact: &Contact, before: f64, restitution: f64) -> Option<f64> {
        let (stepping, closed) = (&self.scene.stepping, CLOSED_GAP * self.model.thinnest);
        let gap_after = |share: f64| contact.gap + share * stepping.step * before;
        if !stepping.is_split() {
            return (gap_after(0.5) <= closed).then_some(restitution * before);
        }
        // Lifting a body out of an overlap takes energy, which only an inelastic impact has to
        // spare. So the more elastic, the earlier a contact acts.
        if gap_after(0.5 * (1.0 + restitution)) <= closed {
            return Some(restitution * before);
        }
        // The contacts of an unconverged stack open by a hair. Dropped, they would lose their warm
        // start and slam shut, so they stay as under Anitescu–Tasora, unless that would slow an
        // impact that should rebound.
        let is_loaded = contact.impulse != Vector::zeros();
        let stays = contact.gap <= self.model.envelope && (is_loaded || restitution == 0.0);
        stays.then(|| gap_after(0.5).max(0.0) / stepping.step)
    }

    fn add_row(&mut self, row: &ScalarRow, free: &[Twist]) -> RigidRow {
        let mut velocity = row.bias;
        if self.level == Level::Velocity {
            velocity += row.function.rate(&twists_of(row.bodies, free)) - row.speed;
        }
        self.cones.push(row.cone);
        self.free_velocity.push(velocity);
        self.warm_start.push(row.guess);
        self.biases.iter_mut().for_each(|biases| biases.push(row.bias));
        let flat = |twist: Twist| Vector6::from_iterator(twist.iter().flatten().copied());
        RigidRow {
            bodies: row.bodies.map(|body| body.map_or(FIXED, |body| self.slot(body))),
            jacobians: row.function.gradients.map(flat),
        }
    }
}
