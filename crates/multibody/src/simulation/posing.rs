//! Poses the contact problem of a step, from the state and the scheme alone.

use nalgebra::Vector6;
use signorini_problem::{
    Arms, Cone, Cones, Contacts, FIXED, InvalidProblem, Problem, Rigid, RigidBody, RigidRow,
    parallel,
};

use super::forces::{point_velocity, pushed_twists};
use super::rows::{Origin, ScalarRow, twists_of};
use super::step_problem::Compliant;
use super::tuning::CLOSED_GAP;
use super::{Moment, StepProblem, hooks, joints, springs};
use crate::collision::Contact;
use crate::model::Model;
use crate::{Material, Scene, Scheme, Stabilization, Stepping, Twist, Vector};

/// What the unknowns of a problem change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Velocity,
    /// Displacements divided by the step, without friction.
    Position,
}

/// The slot of a movable body that the problem has not met yet.
const UNMET: u32 = FIXED - 1;

/// What a problem is posed from.
struct Poser<'a> {
    scene: &'a Scene,
    model: &'a Model,
    moment: &'a Moment,
    level: Level,
    /// The twists without impulses.
    free: &'a [Twist],
}

/// Numbers the movable bodies as they are met. A sweep then finds its bodies near each other in memory.
struct Numbering {
    /// For each of the scene's bodies, its index in the problem.
    slots: Vec<u32>,
    /// For each body of the problem so far, its index in the scene.
    order: Vec<u32>,
}

pub(super) fn pose(
    scene: &Scene,
    model: &Model,
    moment: &Moment,
    level: Level,
) -> Result<StepProblem, InvalidProblem> {
    let pushed = pushed_twists(scene, model, moment);
    let free = pushed.as_deref().unwrap_or(&moment.free);
    let poser = Poser { scene, model, moment, level, free };
    let (mut rows, joint_rows) = joints::rows(scene, model, moment, level);
    let strands = match level {
        Level::Velocity => springs::add_rows(scene, model, moment, &mut rows),
        Level::Position => Vec::new(),
    };
    if level == Level::Velocity && !scene.stepping.is_published() {
        hooks::add_rows(model, moment, scene.stepping.step, &mut rows);
    }

    let contacts = poser.taking_part();
    let cones = poser.cones(&contacts, &rows);
    let (rigid, Numbering { slots, order }) = poser.rigid(&contacts, &rows)?;
    let rigid = rigid.with_cones(&cones);
    let free_velocity = poser.free_velocity(&rigid, &contacts, &rows);
    let warm_start = poser.warm_start(&rigid, &contacts, &rows);
    let mut problem = Problem::of_rigid(cones, rigid, free_velocity)?;
    if rows.iter().any(|row| row.compliance > 0.0) {
        let mut compliance = vec![0.0; problem.rows() - rows.len()];
        compliance.extend(rows.iter().map(|row| row.compliance));
        problem = problem.with_compliance(compliance)?;
    }

    let is_drive =
        |row: &ScalarRow| matches!(row.origin, Origin::Actuator(_)) && row.compliance > 0.0;
    let yielding = rows.iter().copied().enumerate();
    let yielding = yielding.filter(|(_, row)| row.steadies.is_some() || is_drive(row)).collect();
    Ok(StepProblem {
        problem,
        warm_start,
        bodies: order,
        contacts,
        slots,
        origins: rows.iter().map(|row| row.origin).collect(),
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

impl Numbering {
    #[inline]
    fn slot(&mut self, body: usize) -> u32 {
        let slot = &mut self.slots[body];
        if *slot == UNMET {
            *slot = self.order.len() as u32;
            self.order.push(body as u32);
        }
        *slot
    }
}

impl Poser<'_> {
    /// The indices of the contacts that the problem has.
    fn taking_part(&self) -> Vec<u32> {
        let count = self.moment.contacts.len();
        if self.level == Level::Position || self.scene.stepping.scheme == Scheme::AnitescuTasora {
            return parallel::map(count, |index| index as u32);
        }
        parallel::gather(count, 1, |piece, list| {
            list.extend(
                piece.filter(|&index| self.bias(index).is_some()).map(|index| index as u32),
            );
        })
    }

    fn cones(&self, contacts: &[u32], rows: &[ScalarRow]) -> Cones {
        let cone = |material: Material| {
            let Material { friction: mu, rolling_friction: mu_rolling, .. } = material;
            let mu_spinning = Some(material.spinning_friction).filter(|&mu| mu > 0.0);
            match self.level {
                Level::Position => Cone::Friction { mu: 0.0 },
                _ if material.resists_turning() => Cone::Rolling { mu, mu_rolling, mu_spinning },
                _ => Cone::Friction { mu },
            }
        };
        let surfaces = &self.model.surfaces;
        let own =
            |&index: &u32| cone(surfaces.between(self.moment.contacts[index as usize].bodies));
        let mut cones = match surfaces.only() {
            Some(material) => Cones::repeat(cone(material), contacts.len()),
            None => contacts.iter().map(own).collect(),
        };
        cones.extend(rows.iter().map(|row| row.cone));
        cones
    }

    /// The bodies, and the Jacobians of the contacts and the rows.
    fn rigid(
        &self,
        contacts: &[u32],
        rows: &[ScalarRow],
    ) -> Result<(Rigid, Numbering), InvalidProblem> {
        let (Self { model, moment, .. }, count) = (self, self.model.bodies.len());
        let contact = |at: usize| &moment.contacts[contacts[at] as usize];
        let moves =
            |body: usize| model.bodies[body].is_movable() && moment.state.bodies[body].present;
        let slots = parallel::map(count, |body| if moves(body) { UNMET } else { FIXED });
        let mut numbering = Numbering { slots, order: Vec::with_capacity(count) };
        let mut pairs = parallel::map(contacts.len(), |at| contact(at).bodies);
        pairs.as_flattened_mut().iter_mut().for_each(|body| *body = numbering.slot(*body as usize));
        let flat = |twist: Twist| Vector6::from_iterator(twist.iter().flatten().copied());
        let rigid_row = |row: &ScalarRow| RigidRow {
            bodies: row.bodies.map(|body| body.map_or(FIXED, |body| numbering.slot(body))),
            jacobians: row.function.gradients.map(flat),
        };
        let rows = rows.iter().map(rigid_row).collect();
        for body in 0..count {
            numbering.slot(body);
        }

        let (order, body) = (&numbering.order, |index: u32| &model.bodies[index as usize]);
        let arms = match model.has_only_balls {
            true => Arms::Radii(parallel::map(order.len(), |at| body(order[at]).radius)),
            false => Arms::Given(parallel::map(contacts.len(), |at| {
                let arm = |side: usize| match pairs[at][side] {
                    FIXED => Vector::zeros(),
                    _ => self.arm(contact(at), side),
                };
                [arm(0), arm(1)]
            })),
        };
        let normals = parallel::map(contacts.len(), |at| contact(at).normal);
        let states =
            if self.level == Level::Position { &moment.state.bodies } else { moment.acting() };
        let bodies = parallel::map(order.len(), |at| {
            let (body, state) = (body(order[at]), &states[order[at] as usize]);
            RigidBody { mass: body.mass, inertia: body.turned_inertia(&state.orientation) }
        });
        Ok((Rigid::of_columns(bodies, Contacts::new(pairs, normals, arms), rows)?, numbering))
    }

    /// From the centre of mass of a contact's first or second body to its own surface. A sphere's arm is
    /// an exact multiple of the normal, which lets solvers use a smaller layout.
    #[inline(always)]
    fn arm(&self, contact: &Contact, side: usize) -> Vector {
        let (index, sign) = (contact.bodies[side] as usize, [1.0, -1.0][side]);
        let body = &self.model.bodies[index];
        if body.is_ball {
            return contact.normal * (sign * body.radius);
        }
        let surface = contact.point - contact.normal * (sign * 0.5 * contact.gap);
        surface - self.moment.acting()[index].position
    }

    /// d.
    fn free_velocity(&self, rigid: &Rigid, contacts: &[u32], rows: &[ScalarRow]) -> Vec<f64> {
        let of_row = |row: &ScalarRow| match self.level {
            Level::Velocity => {
                row.bias + (row.function.rate(&twists_of(row.bodies, self.free)) - row.speed)
            }
            Level::Position => row.bias,
        };
        rigid.vector(
            #[inline(always)]
            |at| self.free_at(contacts[at] as usize),
            rows.iter().map(of_row),
        )
    }

    /// Its part on the contact with this index: what is added along the normal, and the relative twist.
    #[inline(always)]
    fn free_at(&self, index: usize) -> (f64, Twist) {
        let contact = &self.moment.contacts[index];
        if self.level == Level::Position {
            let gap = self.moment.present_gap(self.scene, contact);
            return (gap / self.scene.stepping.step, Twist::default());
        }
        let [first, second] =
            [&self.free[contact.bodies[0] as usize], &self.free[contact.bodies[1] as usize]];
        let velocity = point_velocity(second, &self.arm(contact, 1))
            - point_velocity(first, &self.arm(contact, 0));
        // The bias has all the bending that counts along the normal.
        let bending = self.moment.carried.of(index).bending;
        let bias = self.bias(index).unwrap_or_default() - contact.normal.dot(&bending);
        (bias, [velocity + bending, second[1] - first[1]])
    }

    fn warm_start(&self, rigid: &Rigid, contacts: &[u32], rows: &[ScalarRow]) -> Vec<f64> {
        if self.level == Level::Position || !self.scene.stepping.warm_start {
            return parallel::zeros(rigid.rows_of(contacts.len()).start + rows.len());
        }
        rigid.vector(
            #[inline(always)]
            |at| {
                let own = self.moment.carried.of(contacts[at] as usize);
                (0.0, [own.impulse, own.moment])
            },
            rows.iter().map(|row| row.guess),
        )
    }

    /// What the scheme adds to the normal velocity of the contact with this index; `None` if it takes no
    /// part.
    #[inline(always)]
    fn bias(&self, index: usize) -> Option<f64> {
        let (stepping, contact) = (&self.scene.stepping, &self.moment.contacts[index]);
        let bending = contact.normal.dot(&self.moment.carried.of(index).bending);
        let closing = recovery(stepping, self.level, contact.gap, true) + bending;
        match stepping.scheme {
            Scheme::AnitescuTasora => Some(closing),
            Scheme::MoreauJean => self.impact_bias(index, closing, bending),
        }
    }

    /// The same under Moreau–Jean, given the bias that lets it just close.
    fn impact_bias(&self, index: usize, closing: f64, bending: f64) -> Option<f64> {
        let (stepping, contact) = (&self.scene.stepping, &self.moment.contacts[index]);
        let restitution = self.model.surfaces.between(contact.bodies).restitution;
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
        let is_resting = self.moment.carried.of(index).impulse != Vector::zeros()
            && contact.gap <= self.model.envelope_of(contact);
        let rebound = if restitution > 0.0 { restitution * before } else { f64::MIN };
        (restitution == 0.0 || is_resting).then(|| closing.max(rebound))
    }
}
