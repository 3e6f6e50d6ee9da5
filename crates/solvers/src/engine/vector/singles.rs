//! The blocks that go through scalar code, on the same lines as the others: those of hubs, those
//! that would leave batches almost empty, and cones that have no vector kernel.

use std::array::from_fn;

use fearless_simd::Level;
use signorini_problem::Shape;

use super::batches::PREFETCH_DISTANCE;
use super::block::{Block, Described, Output};
use super::colouring::Entry;
use super::group::{Action, Group, HALF, Line, Lines, Sums};
use super::prefetch::prefetch_entry;
use crate::arithmetic::{dot, minus, plus, times};
use crate::engine::state::LINE;
use crate::engine::step::Steps;
use crate::engine::{At, Measure};

/// One block, in the judge's scaled variables.
struct Single<const B: usize> {
    /// The line of each body; 0 for a fixed one.
    lines: [u32; 2],
    /// For each body and each entry of its twist, the coefficient in each row.
    jacobians: [[[f64; B]; 6]; 2],
    free: [f64; B],
    shape: Shape,
    steps: Steps<B>,
}

/// The impulses are `B` numbers for each block in turn.
pub(super) struct Singles<const B: usize> {
    list: Vec<Single<B>>,
    blocks: Vec<Block>,
    /// `√G`.
    roots: Vec<[f64; B]>,
    /// The diagonal of R; empty if there is none.
    compliance: Vec<[f64; B]>,
}

impl<const B: usize> Singles<B> {
    pub(super) fn new(all: &[Entry], describe: impl Fn(Block) -> Described<B>) -> Self {
        let (count, mut compliance) = (all.len(), Vec::new());
        let (mut list, mut blocks, mut roots) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        for &(block, lines) in all {
            let Described { rows, shape, steps } = describe(block);
            if rows.iter().any(|row| row.compliance > 0.0) {
                compliance.resize(count, [0.0; B]);
                compliance[list.len()] = from_fn(|row| rows[row].compliance);
            }
            let jacobians = from_fn(|side| from_fn(|k| from_fn(|row| rows[row].jacobian[side][k])));
            list.push(Single { lines, jacobians, free: [0.0; B], shape, steps });
            blocks.push(block);
            roots.push(from_fn(|row| rows[row].root));
        }
        Self { list, blocks, roots, compliance }
    }
}

impl<const B: usize> Single<B> {
    /// `sum` plus the bodies' share of the velocity.
    #[inline(always)]
    fn read(&self, bodies: &[Line], mut sum: [f64; B]) -> [f64; B] {
        for (jacobian, line) in self.jacobians.iter().zip(self.lines).filter(|side| side.1 != 0) {
            let twist = &bodies[line as usize];
            // Two short sums, since the next block of a hub waits for this one.
            let half = |half: usize| {
                let (jacobian, twist) = (&jacobian[3 * half..], &twist[HALF * half..]);
                let first = jacobian[0].map(|entry| entry * twist[0]);
                plus(&plus(&first, twist[1], &jacobian[1]), twist[2], &jacobian[2])
            };
            sum = plus(&sum, 1.0, &plus(&half(0), 1.0, &half(1)));
        }
        sum
    }

    #[inline(always)]
    fn push(&self, change: &[f64; B], bodies: &mut [Line]) {
        for (jacobian, line) in self.jacobians.iter().zip(self.lines).filter(|side| side.1 != 0) {
            let twist = &mut bodies[line as usize];
            (0..6).for_each(|k| twist[k / 3 * HALF + k % 3] += dot(&jacobian[k], change));
        }
    }
}

#[inline(always)]
fn each<const B: usize>(lines: &[Line]) -> &[[f64; B]] {
    lines.as_flattened().as_chunks().0
}

impl<const B: usize> Group for Singles<B> {
    fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    fn impulse_lines(&self) -> usize {
        (B * self.list.len()).div_ceil(LINE)
    }

    fn pass(&self, _: Level, impulses: Lines<'_>, bodies: Lines<'_>, action: Action<'_>) -> Sums {
        let mut sums = Sums::default();
        for (index, single) in self.list.iter().enumerate() {
            prefetch_entry(&self.list, index + PREFETCH_DISTANCE);
            let now = each::<B>(impulses.read())[index];
            let plus_product = |sum: [f64; B], impulse: &[f64; B]| {
                let compliant = |own| plus(&sum, 1.0, &times(own, impulse));
                single.read(bodies.read(), self.compliance.get(index).map_or(sum, compliant))
            };
            let velocity = |impulse: &[f64; B]| plus_product(single.free, impulse);
            let (rule, old) = match action {
                Action::Step(rule, None) => (rule, now),
                Action::Step(rule, Some(share)) => {
                    (rule, plus(&now, share, &minus(&now, &each(impulses.target)[index])))
                }
                Action::Push => {
                    single.push(&now, bodies.target);
                    continue;
                }
                Action::Map(rule, map) => {
                    let (cone, product) =
                        ((rule.projector, &single.shape), || plus_product([0.0; B], &now));
                    impulses.target.as_flattened_mut().as_chunks_mut().0[index] =
                        map.on_node(cone, [now, single.free], product);
                    continue;
                }
                Action::Measure(rule, at) => {
                    let [x, u] = if at == At::Zero {
                        [[0.0; B], single.free]
                    } else {
                        [now, velocity(&now)]
                    };
                    let own = (&single.shape, self.roots[index][0]);
                    sums.measure = sums.measure
                        + Measure::of_node(rule.projector, own, [&x, &u, &single.free]);
                    continue;
                }
            };
            let new = rule.apply((&single.shape, &single.steps), velocity(&old), old);
            impulses.target.as_flattened_mut().as_chunks_mut().0[index] = new;
            if new != old {
                single.push(&minus(&new, &old), bodies.target);
                sums.headway += dot(&minus(&new, &old), &minus(&new, &now)) / single.steps.normal;
            }
        }
        sums
    }

    fn start(&mut self, free_velocity: &[f64], guess: &[f64], impulses: &mut [Line]) {
        let impulses = impulses.as_flattened_mut().as_chunks_mut().0;
        for (index, (block, roots)) in self.blocks.iter().zip(&self.roots).enumerate() {
            let free = block.take::<B>(free_velocity);
            self.list[index].free = from_fn(|row| free[row] / roots[row]);
            impulses[index] = times(&block.take(guess), roots);
        }
    }

    fn report(&self, impulses: &[Line], out: Output<'_>) {
        for ((block, roots), own) in self.blocks.iter().zip(&self.roots).zip(each::<B>(impulses)) {
            block.put::<B>(from_fn(|row| own[row] / roots[row]), out);
        }
    }

    fn add_weights(&self, _: Level, weights: &mut Vec<Line>) {
        let weight = |at: usize| self.list.get(at / B).map_or(0.0, |it| 1.0 / it.steps.normal);
        weights.extend((0..self.impulse_lines()).map(|line| from_fn(|k| weight(LINE * line + k))));
    }

    fn compliant_curvature(&self, from: &[Line], to: &[Line]) -> f64 {
        let changes = each::<B>(to).iter().zip(each(from)).map(|(new, old)| minus(new, old));
        self.compliance.iter().zip(changes).map(|(own, x)| dot(&times(own, &x), &x)).sum()
    }
}
