//! What a step reports.

use std::ops::Range;
use std::time::Instant;

use cpu_time::ProcessTime;
use signorini_problem::{Solution, Status, parallel};

use super::demands::{Demands, Role};
use super::reactions::Load;
use super::springs::stretch;
use super::{ContactState, Simulation, StepProblem};

/// The time of a step by phase, in seconds. The phases together cover the step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Phases {
    /// Finding contacts and carrying impulses over to them.
    pub collision: f64,
    /// Building the problem.
    pub setup: f64,
    /// The solver and the judge.
    pub solve: f64,
    /// Moving the bodies, sources and sinks, and this report.
    pub integrate: f64,
    /// Correcting the positions, with any collision detection and solve of its own.
    pub stabilize: f64,
}

impl Phases {
    /// The whole step.
    pub fn total(&self) -> f64 {
        self.collision + self.setup + self.solve + self.integrate + self.stabilize
    }
}

/// One step's solve, and the state at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StepReport {
    /// Counted from 1.
    pub step: u64,
    /// At the end of the step, in seconds.
    pub time: f64,
    /// Movable bodies present.
    pub bodies: usize,
    /// Potential contacts: those in the problem.
    pub contacts: usize,
    /// Contacts with a positive normal impulse.
    pub active_contacts: usize,
    /// Equations of joints and motors.
    pub bilateral_rows: usize,
    /// How the solve ended.
    pub status: Status,
    /// Iterations of the solve: of the island that took most, if they were solved one by one.
    pub iterations: u64,
    /// Whether a solve diverged from its warm start, and was done again from zero.
    pub retried: bool,
    /// The judge's residual.
    pub residual: f64,
    /// The fastest forbidden approach at a contact or a stop, or speed along a bilateral row.
    pub speed_violation: f64,
    /// The deepest overlap, in metres.
    pub max_penetration: f64,
    /// The farthest that the correction of positions moved a point of a body, in metres.
    pub correction: f64,
    /// The largest error in a joint's lengths, in metres.
    pub joint_drift: f64,
    /// The largest error in a joint's angles, in radians.
    pub joint_angle_drift: f64,
    /// The greatest overlap as a share of the thickness of the thinner of its two bodies.
    pub relative_penetration: f64,
    /// The largest error in a joint's lengths as a share of its bodies' radius of gyration, or in
    /// its angles in radians.
    pub relative_drift: f64,
    /// Of the movable bodies, in joules.
    pub kinetic_energy: f64,
    /// Of gravity, from the origin, and of springs, in joules.
    pub potential_energy: f64,
    /// Wall time by phase.
    pub seconds: Phases,
    /// CPU time of the whole process by phase, all threads added.
    pub cpu_seconds: Phases,
}

/// The wall and CPU clocks at the end of the last phase.
pub(super) struct Stopwatch(Instant, ProcessTime);

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self(Instant::now(), ProcessTime::now())
    }

    /// Adds the time since the last booking to `phase`.
    pub(super) fn book(&mut self, report: &mut StepReport, phase: fn(&mut Phases) -> &mut f64) {
        let Self(wall, cpu) = std::mem::replace(self, Self::start());
        *phase(&mut report.seconds) += (self.0 - wall).as_secs_f64();
        *phase(&mut report.cpu_seconds) += self.1.duration_since(cpu).as_secs_f64();
    }
}

impl StepReport {
    pub(super) fn record_solve(
        &mut self,
        posed: &StepProblem,
        solution: &Solution,
        loads: &[Load],
    ) {
        (self.status, self.iterations) = (solution.status, solution.iterations);
        (self.residual, self.contacts) = (solution.residual, posed.contacts.len());
        self.speed_violation = posed.problem.speed_violation(&solution.velocities);
        let active = |piece: Range<usize>| {
            loads[piece].iter().filter(|it| it.state != ContactState::Open).count()
        };
        self.active_contacts = parallel::pieces(loads.len(), active).into_iter().sum();
        self.bilateral_rows = posed.bilateral_rows();
    }

    pub(super) fn record_state(&mut self, simulation: &Simulation) {
        let Simulation { scene, model, .. } = simulation;
        (self.step, self.time) = (simulation.steps(), simulation.time());
        let contacts = simulation.contacts();
        let depths = parallel::pieces(contacts.len(), |piece| {
            let (mut deepest, mut relative) = (0.0, 0.0);
            for contact in &contacts[piece] {
                let depth = -simulation.now.present_gap(scene, contact);
                raise(&mut deepest, depth);
                raise(&mut relative, 0.5 * depth / model.size_of(contact));
            }
            (deepest, relative)
        });
        for (deepest, relative) in depths {
            raise(&mut self.max_penetration, deepest);
            raise(&mut self.relative_penetration, relative);
        }
        let energies = parallel::pieces(model.bodies.len(), |piece| {
            let (mut kinetic, mut potential, mut count) = (0.0, 0.0, 0);
            let bodies = model.bodies[piece.clone()].iter().zip(&simulation.bodies()[piece]);
            for (body, state) in bodies.filter(|(body, state)| state.present && body.is_movable()) {
                let [velocity, spin] = state.twist();
                let momentum = body.turned_inertia(&state.orientation) * spin;
                kinetic += 0.5 * (body.mass * velocity.norm_squared() + spin.dot(&momentum));
                potential -= body.mass * scene.gravity.dot(&state.position);
                count += 1;
            }
            (kinetic, potential, count)
        });
        for (kinetic, potential, count) in energies {
            self.kinetic_energy += kinetic;
            self.potential_energy += potential;
            self.bodies += count;
        }
        for (index, spring) in scene.springs.iter().enumerate() {
            let stretch = stretch(model, &simulation.now.state, index);
            self.potential_energy += 0.5 * spring.stiffness * stretch.norm_squared();
        }
        for (index, pose) in simulation.now.joints.iter().enumerate() {
            for (row, role) in Demands::new(scene, &simulation.now.state, index).rigid_rows(pose) {
                let error = if role == Role::Stop { -row.value } else { row.value.abs() };
                let (drift, size) = match row.is_angle {
                    true => (&mut self.joint_angle_drift, 1.0),
                    false => {
                        (&mut self.joint_drift, model.size_of_tie(model.joints[index].bodies()))
                    }
                };
                raise(drift, error);
                raise(&mut self.relative_drift, error / size);
            }
        }
    }
}

/// Unlike `f64::max`, never turns 0 into −0.
#[inline]
fn raise(most: &mut f64, value: f64) {
    *most = if value > *most { value } else { *most };
}
