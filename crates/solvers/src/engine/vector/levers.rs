//! Contacts between any two rigid bodies, given by their arms.
//!
//! In [world axes](super::world) a force f changes a body's scaled twist by `f/√m`, and by `L⁻ᵀ(arm × f)`.
//! That matrix is the body's *lever*. A contact takes 256 bytes, where its Jacobians would make it 384.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use signorini_problem::Contacts;
use signorini_problem::triples::{gather, plus, scaled, transformed, unload};

use super::batches::{Kernel, ahead, in_use};
use super::block::Block;
use super::bodies::{Bodies, Given};
use super::central::FRAME;
use super::colouring::Colouring;
use super::gather::Pairs;
use super::group::{Line, Rule, Update, get_lane};
use super::prefetch::prefetch_ends;
use super::screen::Exposure;
use super::spheres::{Force, Sliding};
use super::wide::{Triple, dot, less, load, mix};
use super::world::{InWorld, Oriented, axes};
use crate::engine::StepRule;
use crate::engine::state::LINE;

const ZERO: Line = [0.0; LINE];

pub(super) type Plain = Levers<1, 0>;
/// For the split step.
pub(super) type Split = Levers<2, 1>;

pub(super) struct Levers<const STEPS: usize, const TIES: usize> {
    /// `∓1/√m` of the two bodies.
    weights: [Line; 2],
    /// For each body, with that sign, the turn that a force along each axis of the world gives it.
    levers: [[[Line; 3]; 3]; 2],
    /// The step is that between spheres, given the velocity.
    cone: Sliding<STEPS>,
    /// The velocity across the normal that a unit impulse along it causes.
    ties: [[Line; 3]; TIES],
}

/// `1/√m` of a body, and the angular part of its `L⁻ᵀ` column by column.
pub(super) type Weight = (f64, [f64; 9]);

impl<const STEPS: usize, const TIES: usize> Levers<STEPS, TIES> {
    /// `weights` has those of the part's lines that are known so far, and zeros for the others.
    pub(super) fn group<'p>(
        colouring: Colouring,
        (bodies, weights): (&Bodies<'p>, &mut [Weight]),
        rule: StepRule,
    ) -> InWorld<'p, Self, 3> {
        let Given::Rigid(rigid) = bodies.given else { unreachable!("only that form has arms") };
        let contacts = rigid.contacts();
        for (blocks, lines) in colouring.blocks.iter().zip(&colouring.lines) {
            for (lane, block) in in_use(blocks) {
                for side in 0..2 {
                    let line = lines[side][lane] as usize;
                    if line != 0 && weights[line].0 == 0.0 {
                        weights[line] = bodies.weight(contacts.pairs()[block.owner()][side]);
                    }
                }
            }
        }
        let (level, Bodies { problem, projector, .. }) = (Level::new(), bodies);
        let fill = |kernel: &mut Self, blocks: &[[Block; LINE]], lines: &[[u32; LINE]; 2]| {
            for block in ahead(blocks) {
                prefetch_ends(contacts.normals(), block.owner(), FRAME);
                prefetch_ends(contacts.given_arms(), block.owner(), 0..2 * FRAME.end);
            }
            let (diagonals, [means, largest]) = dispatch!(level, simd => {
                let axes = axes(simd, bodies.given, &blocks[0]);
                kernel.set_levers((contacts, &blocks[0], axes[0]), lines, weights);
                let block = kernel.set_ties(axes);
                ([unload(block[0]), unload(block[1]), unload(block[2])], unload(spectrum(block)))
            });
            for (lane, block) in in_use(&blocks[0]) {
                let cone = &problem.cones()[block.owner()];
                let steps = if !rule.alart_curnier && rule.keeps_omega(largest[lane]) {
                    [rule.omega / means[lane]; 2]
                } else {
                    let diagonal = [0, 1, 2].map(|row| get_lane(&diagonals[row], lane));
                    let steps =
                        rule.steps(&diagonal, (&projector.shape(*cone), 3), projector.is_coulomb());
                    [steps.normal, steps.others]
                };
                kernel.cone.set_cone(lane, cone, steps);
            }
        };
        InWorld::new(colouring, bodies.given, fill)
    }

    /// Both bodies of an empty lane are fixed, so it gets zeros whichever contact it reads.
    #[inline(always)]
    fn set_levers<S: Simd>(
        &mut self,
        (contacts, blocks, normal): (&Contacts, &[Block; LINE], Triple<S>),
        lines: &[[u32; LINE]; 2],
        weights: &[Weight],
    ) {
        let simd = normal[0].simd;
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let weight = |lane: usize| &weights[lines[side][lane] as usize];
            self.weights[side] = std::array::from_fn(|lane| sign * weight(lane).0);
            let [a, b, c, d, e, f, g, h, i] = gather(simd, |lane| weight(lane).1);
            let columns = [[a, b, c], [d, e, f], [g, h, i]];
            let arm = contacts.arms_in_lanes(&blocks.map(Block::owner), side, normal);
            for k in 0..3 {
                let (p, q) = ((k + 1) % 3, (k + 2) % 3);
                self.levers[side][k] =
                    unload(mix(arm[q] * sign, columns[p], arm[p] * -sign, columns[q]));
            }
        }
    }

    /// Returns the diagonal blocks of N in these `axes`.
    #[inline(always)]
    fn set_ties<S: Simd>(&mut self, axes: [Triple<S>; 3]) -> [Triple<S>; 3] {
        let (simd, mut block) = (axes[0][0].simd, axes);
        let ([first, second], mut images) = (load(simd, &self.weights), axes);
        for row in 0..3 {
            images[row] = scaled(axes[row], first * first + second * second);
            for side in 0..2 {
                images[row] = plus(images[row], self.swing(side, self.turn(side, axes[row])));
            }
            for column in 0..=row {
                block[row][column] = dot(images[row], axes[column]);
                block[column][row] = block[row][column];
            }
        }
        self.ties = [unload(less(images[0], dot(images[0], axes[0]), axes[0])); TIES];
        block
    }

    /// The sum of the squares of one body's lever.
    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, side: usize) -> f64x8<S> {
        let [x, y, z] = &self.levers[side];
        let [x, y, z] = [load(simd, x), load(simd, y), load(simd, z)];
        dot(x, x) + dot(y, y) + dot(z, z)
    }

    /// What a `force` adds to the angular half of one body's twist.
    #[inline(always)]
    fn turn<S: Simd>(&self, side: usize, force: Triple<S>) -> Triple<S> {
        let lever = self.levers[side].as_flattened().as_array().expect("it is 3 by 3");
        transformed(&load(force[0].simd, lever), force)
    }

    /// The transpose: what that half adds to the contact's velocity.
    #[inline(always)]
    fn swing<S: Simd>(&self, side: usize, turn: Triple<S>) -> Triple<S> {
        let (simd, [x, y, z]) = (turn[0].simd, &self.levers[side]);
        [dot(load(simd, x), turn), dot(load(simd, y), turn), dot(load(simd, z), turn)]
    }
}

/// The mean eigenvalue of a symmetric block, and a bound on the largest over that. By Samuelson's inequality
/// none of three numbers is more than √2 standard deviations above their mean.
#[inline(always)]
fn spectrum<S: Simd>(block: [Triple<S>; 3]) -> [f64x8<S>; 2] {
    let mean = (block[0][0] + block[1][1] + block[2][2]) / 3.0;
    let (unit, mut squares) = (1.0 / mean, f64x8::splat(mean.simd, 0.0));
    for row in 0..3 {
        let mut deviations = scaled(block[row], unit);
        deviations[row] -= 1.0;
        squares += dot(deviations, deviations);
    }
    [mean, (squares * (2.0 / 3.0)).sqrt() + 1.0]
}

impl<const STEPS: usize, const TIES: usize> Oriented<3> for Levers<STEPS, TIES> {
    fn normal(&mut self) -> &mut [Line; 3] {
        self.cone.normal()
    }

    #[inline(always)]
    fn exposure<S: Simd>(&self, free: Triple<S>) -> Exposure {
        let simd = free[0].simd;
        let [first, second] = load(simd, &self.weights);
        let angular = self.squares(simd, 0).sqrt() + self.squares(simd, 1).sqrt();
        Exposure::new(self.cone.clearance(free), [first.abs() + second.abs(), angular])
    }
}

impl<const STEPS: usize, const TIES: usize> Kernel<3> for Levers<STEPS, TIES> {
    const EMPTY: Self = Self {
        weights: [ZERO; 2],
        levers: [[[ZERO; 3]; 3]; 2],
        cone: Sliding::EMPTY,
        ties: [[ZERO; 3]; TIES],
    };
    type Trial<S: Simd> = Force<S>;

    #[inline(always)]
    fn velocity<S: Simd>(&self, bodies: &Pairs<'_, S>, mut sum: Triple<S>) -> Triple<S> {
        let weights = load(bodies.simd, &self.weights);
        for side in 0..2 {
            let [linear, angular] = bodies.gather(side);
            sum = plus(sum, plus(scaled(linear, weights[side]), self.swing(side, angular)));
        }
        sum
    }

    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S) -> Triple<S> {
        self.cone.steps(simd)
    }

    /// A third of the trace, which is the same in any axes.
    #[inline(always)]
    fn metric<S: Simd>(&self, bodies: &Pairs<'_, S>) -> [f64x8<S>; 2] {
        let [first, second] = load(bodies.simd, &self.weights);
        let squares = self.squares(bodies.simd, 0) + self.squares(bodies.simd, 1);
        [first * first + second * second + squares / 3.0; 2]
    }

    #[inline(always)]
    fn shifted<S: Simd>(&self, velocity: Triple<S>, rule: Rule<'_>) -> Triple<S> {
        self.cone.shifted(velocity, rule)
    }

    #[inline(always)]
    fn stays_open<S: Simd>(&self, velocity: Triple<S>) -> bool {
        self.cone.stays_open(velocity)
    }

    #[inline(always)]
    fn trial<S: Simd>(
        &self,
        mut velocity: Triple<S>,
        old: Triple<S>,
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> Force<S> {
        if let Some(tie) = self.ties.first().filter(|_| rule.update == Update::AlartCurnier) {
            // The tangents see the change of the normal impulse.
            let (normal, tie) = (load(old[0].simd, &self.cone.normal), load(old[0].simd, tie));
            let fall = dot(velocity, normal) * (steps[0] * rule.relaxation.factor);
            velocity = less(velocity, fall.min(dot(old, normal)), tie);
        }
        self.cone.trial(velocity, old, steps, rule)
    }

    #[inline(always)]
    fn project<S: Simd>(&self, trial: Force<S>, steps: Triple<S>, rule: Rule<'_>) -> Triple<S> {
        self.cone.project(trial, steps, rule)
    }

    #[inline(always)]
    fn push<S: Simd>(&self, mut bodies: Pairs<'_, S>, force: Triple<S>) {
        let weights = load(bodies.simd, &self.weights);
        for side in 0..2 {
            bodies.scatter(side, [scaled(force, weights[side]), self.turn(side, force)]);
        }
    }
}
