//! Blocks between any two bodies, by their Jacobians and in the judge's scaled variables: scalar
//! rows, contacts of three rows, and rolling contacts of six.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use std::array::from_fn;

use fearless_simd::{Level, f64x8, prelude::*};
use signorini_problem::Shape;

use super::batches::{Batches, Kernel, in_use};
use super::block::{Block, Described, Output};
use super::colouring::Colouring;
use super::gather::Pairs;
use super::group::{Action, Group, Line, Lines, Rule, Sums, Update, get_lane, set_lane};
use super::transpose::{ANGULAR, LINEAR};
use super::wide::{
    Triple, dot, load, nearest_normal, nearest_normal_by_steps, nearest_normal_of_three, shrink,
};
use crate::engine::Relaxation;
use crate::engine::state::LINE;
use crate::engine::step::Steps;

const ZERO: Line = [0.0; LINE];

pub(super) type Rows = General<1, 2>;
pub(super) type Contacts = General<3, 1>;
pub(super) type RollingContacts = General<6, 3>;

struct Jacobians<const ROWS: usize, const LIMITS: usize> {
    /// For each row and each of the two bodies, the linear and the angular coefficients.
    rows: [[[[Line; 3]; 2]; 2]; ROWS],
    /// The two bounds of a scalar row, or the μ of each group of a contact.
    limits: [Line; LIMITS],
    /// The normal's step.
    step: Line,
    /// For a split step: the other rows' step, and then how each follows the normal.
    others: [Line; ROWS],
}

pub(super) struct General<const ROWS: usize, const LIMITS: usize> {
    batches: Batches<Jacobians<ROWS, LIMITS>, ROWS>,
}

impl<const ROWS: usize, const LIMITS: usize> General<ROWS, LIMITS> {
    pub(super) fn new(colouring: Colouring, describe: impl Fn(Block) -> Described<ROWS>) -> Self {
        let count = colouring.blocks.len();
        let (mut roots, mut compliance) = (Vec::with_capacity(count), Vec::new());
        let fill = |kernel: &mut Jacobians<ROWS, LIMITS>, lanes: &[_], _: &_| {
            let mut own = [ZERO; ROWS];
            for (lane, block) in in_use(&lanes[0]) {
                let block = describe(block);
                kernel.set(lane, &block);
                set_lane(&mut own, lane, from_fn(|row| block.rows[row].root));
                if block.rows.iter().any(|row| row.compliance > 0.0) {
                    compliance.resize(count, [ZERO; ROWS]);
                    let values = from_fn(|row| block.rows[row].compliance);
                    set_lane(&mut compliance[roots.len()], lane, values);
                }
            }
            roots.push(own);
        };
        let mut batches = Batches::new(colouring, fill);
        (batches.compliance, batches.roots) = (compliance, roots);
        Self { batches }
    }
}

impl<const ROWS: usize, const LIMITS: usize> Group for General<ROWS, LIMITS> {
    fn blocks(&self) -> &[Block] {
        self.batches.blocks.as_flattened()
    }

    fn impulse_lines(&self) -> usize {
        ROWS * self.batches.list.len()
    }

    fn pass(
        &self,
        level: Level,
        impulses: Lines<'_>,
        bodies: Lines<'_>,
        action: Action<'_>,
    ) -> Sums {
        self.batches.pass(level, impulses, bodies, (action, 0))
    }

    fn start(&mut self, free_velocity: &[f64], guess: &[f64], impulses: &mut [Line]) {
        for (index, impulses) in impulses.as_chunks_mut::<ROWS>().0.iter_mut().enumerate() {
            for (lane, block) in in_use(&self.batches.blocks[index]) {
                let roots = get_lane(&self.batches.roots[index], lane);
                let [free, guess] = [free_velocity, guess].map(|all| block.take::<ROWS>(all));
                set_lane(&mut self.batches.list[index].free, lane, from_fn(|k| free[k] / roots[k]));
                set_lane(impulses, lane, from_fn(|k| guess[k] * roots[k]));
            }
        }
    }

    fn report(&self, impulses: &[Line], out: Output<'_>) {
        for (index, impulses) in impulses.as_chunks::<ROWS>().0.iter().enumerate() {
            for (lane, block) in in_use(&self.batches.blocks[index]) {
                let roots = &self.batches.roots[index];
                block.put::<ROWS>(from_fn(|k| impulses[k][lane] / roots[k][lane]), out);
            }
        }
    }

    fn add_weights(&self, level: Level, weights: &mut Vec<Line>) {
        self.batches.add_weights(level, weights);
    }

    fn compliant_curvature(&self, from: &[Line], to: &[Line]) -> f64 {
        let mut sums = ZERO;
        for ((compliance, old), new) in self.batches.compliance.iter().flatten().zip(from).zip(to) {
            sums = from_fn(|k| sums[k] + compliance[k] * (new[k] - old[k]) * (new[k] - old[k]));
        }
        sums.iter().sum()
    }
}

impl<const ROWS: usize, const LIMITS: usize> Jacobians<ROWS, LIMITS> {
    fn set(&mut self, lane: usize, Described { rows, shape, steps }: &Described<ROWS>) {
        for (own, row) in self.rows.iter_mut().zip(rows) {
            let lines = own.as_flattened_mut().as_flattened_mut().iter_mut();
            lines.zip(row.jacobian.as_flattened()).for_each(|(line, &entry)| line[lane] = entry);
        }
        let mut limits = [0.0; 3];
        match *shape {
            Shape::Free => limits = [f64::NEG_INFINITY, f64::INFINITY, 0.0],
            Shape::Interval { lower, upper } => limits = [lower, upper, 0.0],
            Shape::Round(_) if ROWS == 1 => limits[1] = f64::INFINITY,
            Shape::Round(round) => {
                limits.iter_mut().zip(round.groups()).for_each(|(limit, (_, mu))| *limit = mu);
            }
            Shape::Pyramid { mu } => limits[0] = mu,
        }
        set_lane(&mut self.limits, lane, from_fn(|k| limits[k]));
        set_lane(&mut self.others, lane, steps.coupling);
        (self.step[lane], self.others[0][lane]) = (steps.normal, steps.others);
    }

    /// The step under a faceted law, which scalar code takes.
    #[inline(never)]
    fn step_by_lane(
        &self,
        rule: Rule<'_>,
        [velocities, mut impulses]: [[Line; ROWS]; 2],
        [normal, others]: [Line; 2],
    ) -> [Line; ROWS] {
        let relaxation = Relaxation { lambda: 1.0, ..rule.relaxation };
        for lane in 0..LINE {
            let steps = Steps::new(normal[lane], others[lane], get_lane(&self.others, lane));
            let node = (&Shape::Pyramid { mu: self.limits[0][lane] }, &steps);
            let (velocity, old) = (get_lane(&velocities, lane), get_lane(&impulses, lane));
            set_lane(&mut impulses, lane, Rule { relaxation, ..rule }.apply(node, velocity, old));
        }
        impulses
    }
}

/// The length of each group of a contact's rows: the tangents, and any rolling and spinning rows.
#[inline(always)]
fn lengths<S: Simd, const ROWS: usize>(x: &[f64x8<S>; ROWS]) -> [f64x8<S>; 3] {
    let x = x.as_slice();
    let tangents = (x[1] * x[1] + x[2] * x[2]).sqrt();
    if ROWS == 3 {
        [tangents; 3]
    } else {
        [tangents, (x[3] * x[3] + x[4] * x[4]).sqrt(), x[5].abs()]
    }
}

impl<const ROWS: usize, const LIMITS: usize> Kernel<ROWS> for Jacobians<ROWS, LIMITS> {
    const COMPLIANT: bool = true;
    const EMPTY: Self = Self {
        rows: [[[[ZERO; 3]; 2]; 2]; ROWS],
        limits: [ZERO; LIMITS],
        step: ZERO,
        others: [ZERO; ROWS],
    };
    /// The impulses, and the length of each group of them.
    type Trial<S: Simd> = ([f64x8<S>; ROWS], Triple<S>);

    #[inline(always)]
    fn velocity<S: Simd>(
        &self,
        bodies: &Pairs<'_, S>,
        mut sum: [f64x8<S>; ROWS],
    ) -> [f64x8<S>; ROWS] {
        for side in 0..2 {
            let twist = bodies.gather(side);
            for half in [LINEAR, ANGULAR] {
                for row in 0..ROWS {
                    sum[row] += dot(load(bodies.simd, &self.rows[row][side][half]), twist[half]);
                }
            }
        }
        sum
    }

    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S) -> Triple<S> {
        let others = f64x8::load_array_ref(simd, &self.others[0]);
        [f64x8::load_array_ref(simd, &self.step), others, others]
    }

    #[inline(always)]
    fn shifted<S: Simd>(&self, mut velocity: [f64x8<S>; ROWS], rule: Rule<'_>) -> [f64x8<S>; ROWS] {
        let (simd, own) = (velocity[0].simd, velocity);
        if ROWS == 3 && !rule.projector.edges().is_empty() {
            let mut shifts = ZERO;
            for lane in 0..LINE {
                let shape = Shape::Pyramid { mu: self.limits[0][lane] };
                shifts[lane] =
                    rule.projector.shift_on::<ROWS>(&shape, &from_fn(|row| own[row][lane]));
            }
            velocity[0] += f64x8::load_array(simd, shifts);
        } else if ROWS > 1 {
            let (mu, speeds) = (load(simd, &self.limits), lengths(&own));
            for group in 0..LIMITS {
                velocity[0] += mu[group] * speeds[group];
            }
        }
        velocity
    }

    #[inline(always)]
    fn trial<S: Simd>(
        &self,
        velocity: [f64x8<S>; ROWS],
        old: [f64x8<S>; ROWS],
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> Self::Trial<S> {
        let (simd, factor) = (steps[0].simd, rule.relaxation.factor);
        let (limits, step, mut trial) = (load(simd, &self.limits), steps[0] * factor, old);
        for row in 0..ROWS {
            trial[row] = old[row] - velocity[row] * step;
        }
        if ROWS == 1 {
            return (trial, [step; 3]);
        }
        if ROWS == 3 && !rule.projector.edges().is_empty() {
            let mut lines = [[ZERO; ROWS]; 2];
            for row in 0..ROWS {
                (lines[0][row], lines[1][row]) = (velocity[row].to_array(), old[row].to_array());
            }
            return (
                load(simd, &self.step_by_lane(rule, lines, [*steps[0], *steps[1]])),
                [step; 3],
            );
        }
        let mu = [limits[0], limits[LIMITS / 2], limits[LIMITS - 1]];
        if rule.update == Update::AlartCurnier {
            let others = load(simd, &self.others);
            trial[0] = trial[0].max(0.0);
            for row in 1..ROWS {
                let followed = velocity[row] + (trial[0] - old[0]) * others[row];
                trial[row] = old[row] - followed * (others[0] * factor);
            }
        } else if rule.update == Update::Diagonal {
            for row in 1..ROWS {
                trial[row] = old[row] - velocity[row] * (steps[1] * factor);
            }
        } else if rule.update == Update::Shifted {
            let speeds = lengths(&velocity);
            trial[0] -= step * if ROWS == 3 { mu[0] * speeds[0] } else { dot(mu, speeds) };
        }
        (trial, lengths(&trial))
    }

    #[inline(always)]
    fn project<S: Simd>(
        &self,
        (mut trial, sizes): Self::Trial<S>,
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> [f64x8<S>; ROWS] {
        let limits = load(steps[0].simd, &self.limits);
        if ROWS == 1 {
            return [limits[LIMITS - 1].min(limits[0].max(trial[0])); ROWS];
        }
        if ROWS == 3 && !rule.projector.edges().is_empty() {
            // Scalar code has projected already.
            return trial;
        }
        let mu = [limits[0], limits[LIMITS / 2], limits[LIMITS - 1]];
        if rule.update != Update::AlartCurnier {
            trial[0] = match ROWS {
                3 if rule.update == Update::Diagonal => {
                    nearest_normal_by_steps(trial[0], sizes[0], mu[0], steps)
                }
                3 => nearest_normal(trial[0], sizes[0], mu[0]),
                _ => nearest_normal_of_three(trial[0], sizes, mu, steps),
            };
        }
        for row in 1..ROWS {
            let group = (row - 1) / 2;
            trial[row] *= shrink(sizes[group], mu[group] * trial[0]);
        }
        trial
    }

    #[inline(always)]
    fn push<S: Simd>(&self, mut bodies: Pairs<'_, S>, change: [f64x8<S>; ROWS]) {
        for side in 0..2 {
            let mut sum = [[change[0]; 3]; 2];
            for half in [LINEAR, ANGULAR] {
                for row in 0..ROWS {
                    let jacobian = load(bodies.simd, &self.rows[row][side][half]);
                    for k in 0..3 {
                        let term = jacobian[k] * change[row];
                        sum[half][k] = if row == 0 { term } else { sum[half][k] + term };
                    }
                }
            }
            bodies.scatter(side, sum);
        }
    }
}
