//! Contacts between spheres. In [world axes](super::world) the normal is all the geometry there is: 96
//! bytes a contact, 104 with a split step, and 200 with rolling friction.
//!
//! With `a = Σ1/m`, `b = Σr²/I`, `c = Σ1/I` and `e = r₁/I₁ − r₀/I₀`, the diagonal block of N has `a`
//! on the normal, `a + b` on the tangents, `c` on the moments, and `±e` between each tangent and
//! the moment about the other. The judge's metric is `g = a + 2b/3` on forces and `c` on moments.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use fearless_simd::{f64x8, prelude::*, u64x8};
use signorini_problem::Cone;
use signorini_problem::triples::{gather, plus};

use super::batches::{Kernel, in_use};
use super::block::Block;
use super::bodies::Bodies;
use super::colouring::Colouring;
use super::gather::Pairs;
use super::group::{Line, Rule, Update, set_lane};
use super::screen::Exposure;
use super::transpose::{ANGULAR, from_lanes, to_lanes};
use super::wide::{
    Triple, cross, dot, less, load, mix, nearest_normal, nearest_normal_by_steps,
    nearest_normal_of_three, norm, shrink, split,
};
use super::world::{InWorld, Oriented};
use crate::engine::state::LINE;
use crate::engine::step::{Spectrum, StepRule};

const ZERO: Line = [0.0; LINE];
/// A contact opens beyond any doubt from rounding if it does with this added to μ².
const CLEARLY: f64 = 1e-9;

/// The kernel without rolling friction.
pub(super) struct Sliding<const STEPS: usize> {
    pub(super) normal: [Line; 3],
    mu: Line,
    /// The step of all rows, or the normal's and the tangents'.
    steps: [Line; STEPS],
}

/// The kernel with it. The impulses are a force and a moment.
pub(super) struct Rolling {
    normal: [Line; 3],
    /// Of sliding, rolling and spinning.
    mu: [Line; 3],
    /// Of the normal, the tangents and the moments.
    steps: [Line; 3],
    /// `∓1/√I` of the two bodies.
    turning: [Line; 2],
    /// 1 if there is no row for spinning. No sweep reads it.
    spins_freely: Line,
}

/// What set-up knows of one contact.
pub(super) struct Contact<'a> {
    cone: &'a Cone,
    /// `1/√m`, `r/√I` and `1/√I` of each body.
    constants: [&'a [f64; 3]; 2],
}

/// The cold side of a kernel for spheres.
pub(super) trait Central<const ROWS: usize>: Oriented<ROWS> {
    fn set(&mut self, lane: usize, contact: Contact<'_>, rule: StepRule);
}

/// `constants` are those of the lines from the part's first.
pub(super) fn group<'p, K: Central<ROWS>, const ROWS: usize>(
    colouring: Colouring,
    (bodies, constants): (&Bodies<'p>, &[[f64; 3]]),
    rule: StepRule,
) -> InWorld<'p, K, ROWS> {
    let cones = bodies.problem.cones();
    let fill = |kernel: &mut K, blocks: &[[Block; LINE]], [first, second]: &[[u32; LINE]; 2]| {
        for (lane, block) in in_use(&blocks[0]) {
            let constants = [&constants[first[lane] as usize], &constants[second[lane] as usize]];
            let contact = Contact { cone: &cones[block.owner()], constants };
            kernel.set(lane, contact, rule);
        }
    };
    InWorld::new(colouring, bodies.given, fill)
}

/// The diagonal block of a contact's forces, from `1/√m` and `r/√I` of its bodies.
#[inline(always)]
pub(super) fn forces([first, second]: [[f64; 2]; 2]) -> Spectrum {
    let sum = |k: usize| first[k] * first[k] + second[k] * second[k];
    let (a, b) = (sum(0), sum(1));
    Spectrum { mean: a + b * (2.0 / 3.0), normal: a, largest: a + b, row_sum: a + b }
}

impl Contact<'_> {
    #[inline(always)]
    fn forces(&self) -> Spectrum {
        let [first, second] = self.constants;
        forces([[first[0], first[1]], [second[0], second[1]]])
    }
}

impl<const STEPS: usize> Sliding<STEPS> {
    /// Gives a lane its friction, and the steps of its normal and its tangents.
    #[inline(always)]
    pub(super) fn set_cone(&mut self, lane: usize, cone: &Cone, steps: [f64; 2]) {
        if let Cone::Friction { mu } = *cone {
            self.mu[lane] = mu;
        }
        set_lane(&mut self.steps, lane, std::array::from_fn(|k| steps[k]));
    }

    /// How far a `velocity` is inside the cone `u_n ≥ μ‖u_t‖`.
    #[inline(always)]
    pub(super) fn clearance<S: Simd>(&self, velocity: Triple<S>) -> f64x8<S> {
        let simd = velocity[0].simd;
        let (normal, mu) = (load(simd, &self.normal), f64x8::load_array_ref(simd, &self.mu));
        let (opening, across) = split(velocity, normal);
        (opening - mu * norm(across)) / (mu * mu + 1.0).sqrt()
    }
}

impl<const STEPS: usize> Central<3> for Sliding<STEPS> {
    #[inline(always)]
    fn set(&mut self, lane: usize, contact: Contact<'_>, rule: StepRule) {
        self.set_cone(lane, contact.cone, rule.steps_by_spectrum(contact.forces()));
    }
}

impl<const STEPS: usize> Oriented<3> for Sliding<STEPS> {
    const WEIGHTED: bool = true;

    fn normal(&mut self) -> &mut [Line; 3] {
        &mut self.normal
    }

    /// A weighted line has the velocity of a sphere and that of its surface about it, and each body adds both.
    #[inline(always)]
    fn exposure<S: Simd>(&self, free: Triple<S>) -> Exposure {
        let normal = load(free[0].simd, &self.normal);
        Exposure::new(self.clearance(free), [dot(normal, normal) * 2.0; 2])
    }
}

impl Central<6> for Rolling {
    #[inline(always)]
    fn set(&mut self, lane: usize, contact: Contact<'_>, rule: StepRule) {
        if let Cone::Rolling { mu, mu_rolling, mu_spinning } = *contact.cone {
            set_lane(&mut self.mu, lane, [mu, mu_rolling, mu_spinning.unwrap_or(0.0)]);
            self.spins_freely[lane] = f64::from(mu_spinning.is_none());
        }
        let (forces, [&[_, arm0, first], &[_, arm1, second]]) =
            (contact.forces(), contact.constants);
        set_lane(&mut self.turning, lane, [-first, second]);
        // With the moments rescaled to the metric of the forces, their diagonal is g.
        let (g, ratio) = (forces.mean, forces.mean / (first * first + second * second));
        let e = (arm1 * second - arm0 * first) * ratio.sqrt();
        let half_gap = (forces.largest - g) / 2.0;
        let largest = g + half_gap + (half_gap * half_gap + e * e).sqrt();
        let spectrum = Spectrum { largest, row_sum: forces.row_sum + e.abs(), ..forces };
        let [normal, others] = rule.steps_by_spectrum(spectrum);
        set_lane(&mut self.steps, lane, [normal, others, others * ratio]);
    }
}

impl Oriented<6> for Rolling {
    fn normal(&mut self) -> &mut [Line; 3] {
        &mut self.normal
    }
}

/// What the first body has of the second's `line`: the opposite force, and the same torque.
#[inline(always)]
fn mirrored<S: Simd>(line: f64x8<S>) -> f64x8<S> {
    const SIGN: u64 = 1 << 63;
    let signs = u64x8::load_array(line.simd, [SIGN, SIGN, SIGN, SIGN, 0, 0, 0, 0]);
    (line.bitcast::<u64x8<S>>() ^ signs).bitcast()
}

/// `free` plus the velocity of the second body's contact point less the first's. The two bodies are
/// combined before they are transposed, which halves the shuffles.
#[inline(always)]
fn velocity<S: Simd>(bodies: &Pairs<'_, S>, normal: Triple<S>, free: Triple<S>) -> Triple<S> {
    let mut sums = [f64x8::splat(bodies.simd, 0.0); LINE];
    for lane in 0..LINE {
        let (a, b) = (bodies.read(0, lane), bodies.read(1, lane));
        sums[lane] = mirrored(a * bodies.spread(0, lane, a)) + b * bodies.spread(1, lane, b);
    }
    let [linear, angular] = to_lanes(sums);
    plus(plus(free, linear), cross(normal, angular))
}

/// The judge's g.
#[inline(always)]
fn mean_diagonal<S: Simd>(bodies: &Pairs<'_, S>) -> f64x8<S> {
    let [a, b] = gather(bodies.simd, |lane| {
        let (first, second) = (bodies.weights(0, lane), bodies.weights(1, lane));
        [0, 1].map(|half| first[half] * first[half] + second[half] * second[half])
    });
    a + b * (2.0 / 3.0)
}

/// Adds a `force` on the second body and its opposite on the first, and any `moment` with each
/// body's factor.
#[inline(always)]
fn push<S: Simd>(
    mut bodies: Pairs<'_, S>,
    (normal, force): (&[Line; 3], Triple<S>),
    moment: Option<(&[Line; 2], Triple<S>)>,
) {
    let simd = bodies.simd;
    let wrenches = from_lanes([force, cross(force, load(simd, normal))]);
    let moments = match moment {
        Some((_, moment)) => from_lanes([[f64x8::splat(simd, 0.0); 3], moment]),
        None => wrenches,
    };
    for lane in 0..LINE {
        for side in 0..2 {
            let line = f64x8::load_array_ref(simd, bodies.target(side, lane));
            let wrench = if side == 0 { mirrored(wrenches[lane]) } else { wrenches[lane] };
            let mut change = wrench * bodies.spread(side, lane, line);
            if let Some((factors, _)) = moment {
                change += moments[lane] * factors[side][lane];
            }
            (line + change).store_array(bodies.target(side, lane));
        }
    }
}

/// A trial force: its part along the normal, the rest, and the length of the rest.
#[derive(Clone, Copy)]
pub(super) struct Force<S: Simd> {
    pressure: f64x8<S>,
    across: Triple<S>,
    length: f64x8<S>,
}

impl<const STEPS: usize> Kernel<3> for Sliding<STEPS> {
    const EMPTY: Self = Self { normal: [ZERO; 3], mu: ZERO, steps: [ZERO; STEPS] };
    type Trial<S: Simd> = Force<S>;

    #[inline(always)]
    fn velocity<S: Simd>(&self, bodies: &Pairs<'_, S>, free: Triple<S>) -> Triple<S> {
        velocity(bodies, load(bodies.simd, &self.normal), free)
    }

    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S) -> Triple<S> {
        let steps = load(simd, &self.steps);
        [steps[0], steps[STEPS - 1], steps[STEPS - 1]]
    }

    #[inline(always)]
    fn metric<S: Simd>(&self, bodies: &Pairs<'_, S>) -> [f64x8<S>; 2] {
        [mean_diagonal(bodies); 2]
    }

    #[inline(always)]
    fn shifted<S: Simd>(&self, velocity: Triple<S>, _: Rule<'_>) -> Triple<S> {
        let simd = velocity[0].simd;
        let (normal, mu) = (load(simd, &self.normal), f64x8::load_array_ref(simd, &self.mu));
        less(velocity, -mu * norm(split(velocity, normal).1), normal)
    }

    /// It is so where `u_n > μ‖u_t‖`, under either law.
    #[inline(always)]
    fn stays_open<S: Simd>(&self, velocity: Triple<S>) -> bool {
        let simd = velocity[0].simd;
        let (normal, mu) = (load(simd, &self.normal), f64x8::load_array_ref(simd, &self.mu));
        let (opening, square) = (dot(velocity, normal), mu * mu);
        let least = (square + CLEARLY) * dot(velocity, velocity);
        (opening * opening.abs() * (square + 1.0)).simd_gt(least).all_true()
    }

    #[inline(always)]
    fn trial<S: Simd>(
        &self,
        velocity: Triple<S>,
        old: Triple<S>,
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> Force<S> {
        let (simd, factor) = (steps[0].simd, rule.relaxation.factor);
        let (normal, mu) = (load(simd, &self.normal), f64x8::load_array_ref(simd, &self.mu));
        let step = steps[0] * factor;
        let (mut pressure, mut across) = split(less(old, step, velocity), normal);
        if STEPS == 2 {
            across = split(less(old, steps[1] * factor, velocity), normal).1;
        }
        if rule.update == Update::Shifted {
            pressure -= step * mu * norm(split(velocity, normal).1);
        }
        Force { pressure, across, length: norm(across) }
    }

    #[inline(always)]
    fn project<S: Simd>(&self, trial: Force<S>, steps: Triple<S>, rule: Rule<'_>) -> Triple<S> {
        let (Force { pressure, across, length }, simd) = (trial, steps[0].simd);
        let (normal, mu) = (load(simd, &self.normal), f64x8::load_array_ref(simd, &self.mu));
        let along = if STEPS == 1 {
            nearest_normal(pressure, length, mu)
        } else if rule.update == Update::AlartCurnier {
            pressure.max(0.0)
        } else {
            nearest_normal_by_steps(pressure, length, mu, steps)
        };
        mix(shrink(length, mu * along), across, along, normal)
    }

    #[inline(always)]
    fn push<S: Simd>(&self, bodies: Pairs<'_, S>, force: Triple<S>) {
        push(bodies, (&self.normal, force), None);
    }
}

impl Rolling {
    /// Coulomb's shift.
    #[inline(always)]
    fn shift<S: Simd>(&self, velocity: Triple<S>, turn: Triple<S>) -> f64x8<S> {
        let (normal, mu) = (load(turn[0].simd, &self.normal), load(turn[0].simd, &self.mu));
        let (spin, roll) = split(turn, normal);
        dot(mu, [norm(split(velocity, normal).1), norm(roll), spin.abs()])
    }
}

impl Kernel<6> for Rolling {
    const EMPTY: Self = Self {
        normal: [ZERO; 3],
        mu: [ZERO; 3],
        steps: [ZERO; 3],
        turning: [ZERO; 2],
        spins_freely: ZERO,
    };
    /// The force, and the moment taken apart in the same way.
    type Trial<S: Simd> = [Force<S>; 2];

    #[inline(always)]
    fn velocity<S: Simd>(&self, bodies: &Pairs<'_, S>, free: [f64x8<S>; 6]) -> [f64x8<S>; 6] {
        let normal = load(bodies.simd, &self.normal);
        let [u, v, w] = velocity(bodies, normal, [free[0], free[1], free[2]]);
        let mut turns = [f64x8::splat(bodies.simd, 0.0); LINE];
        for lane in 0..LINE {
            let (a, b) = (bodies.read(0, lane), bodies.read(1, lane));
            turns[lane] = a * self.turning[0][lane] + b * self.turning[1][lane];
        }
        let turn = to_lanes(turns)[ANGULAR];
        [u, v, w, free[3] + turn[0], free[4] + turn[1], free[5] + turn[2]]
    }

    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S) -> Triple<S> {
        load(simd, &self.steps)
    }

    #[inline(always)]
    fn metric<S: Simd>(&self, bodies: &Pairs<'_, S>) -> [f64x8<S>; 2] {
        let [first, second] = load(bodies.simd, &self.turning);
        [mean_diagonal(bodies), first * first + second * second]
    }

    #[inline(always)]
    fn shifted<S: Simd>(&self, [u, v, w, x, y, z]: [f64x8<S>; 6], _: Rule<'_>) -> [f64x8<S>; 6] {
        let shift = self.shift([u, v, w], [x, y, z]);
        let [u, v, w] = less([u, v, w], -shift, load(u.simd, &self.normal));
        [u, v, w, x, y, z]
    }

    #[inline(always)]
    fn on_rows<S: Simd>(&self, [u, v, w, x, y, z]: [f64x8<S>; 6]) -> [f64x8<S>; 6] {
        let (normal, free) =
            (load(u.simd, &self.normal), f64x8::load_array_ref(u.simd, &self.spins_freely));
        let [x, y, z] = less([x, y, z], free * dot([x, y, z], normal), normal);
        [u, v, w, x, y, z]
    }

    #[inline(always)]
    fn trial<S: Simd>(
        &self,
        [u, v, w, x, y, z]: [f64x8<S>; 6],
        old: [f64x8<S>; 6],
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> [Force<S>; 2] {
        let (simd, factor) = (steps[0].simd, rule.relaxation.factor);
        let normal = load(simd, &self.normal);
        let (velocity, turn) = ([u, v, w], [x, y, z]);
        let (force, moment) = ([old[0], old[1], old[2]], [old[3], old[4], old[5]]);
        let (mut pressure, across) = split(less(force, steps[1] * factor, velocity), normal);
        let (spinning, rolling) = split(less(moment, steps[2] * factor, turn), normal);
        if matches!(rule.update, Update::AlartCurnier | Update::Diagonal) {
            pressure = dot(less(force, steps[0] * factor, velocity), normal);
        } else if rule.update == Update::Shifted {
            pressure -= steps[0] * factor * self.shift(velocity, turn);
        }
        [
            Force { pressure, across, length: norm(across) },
            Force { pressure: spinning, across: rolling, length: norm(rolling) },
        ]
    }

    #[inline(always)]
    fn project<S: Simd>(
        &self,
        [force, moment]: [Force<S>; 2],
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> [f64x8<S>; 6] {
        let (normal, mu) = (load(steps[0].simd, &self.normal), load(steps[0].simd, &self.mu));
        let (Force { pressure, across, .. }, Force { pressure: spinning, across: rolling, .. }) =
            (force, moment);
        let lengths = [force.length, moment.length, spinning.abs()];
        let along = if rule.update == Update::AlartCurnier {
            pressure.max(0.0)
        } else {
            nearest_normal_of_three(pressure, lengths, mu, steps)
        };
        let [f, g, h] = mix(shrink(lengths[0], mu[0] * along), across, along, normal);
        let spinning = (mu[2] * along).min(lengths[2]).copysign(spinning);
        let [x, y, z] = mix(shrink(lengths[1], mu[1] * along), rolling, spinning, normal);
        [f, g, h, x, y, z]
    }

    #[inline(always)]
    fn push<S: Simd>(&self, bodies: Pairs<'_, S>, [f, g, h, x, y, z]: [f64x8<S>; 6]) {
        push(bodies, (&self.normal, [f, g, h]), Some((&self.turning, [x, y, z])));
    }
}
