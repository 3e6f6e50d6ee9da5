//! Eight blocks at a time, one per lane, and the loop that all kernels share.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use signorini_problem::triples::unload;

use super::block::Block;
use super::colouring::Colouring;
use super::gather::{Pairs, Places, Reach};
use super::group::{Action, Line, Lines, Rule, Sums};
use super::prefetch::prefetch_entry;
use super::schedule::SPARE_LINES;
use super::wide::{Triple, inverse, is_zero, load};
use crate::engine::state::LINE;
use crate::engine::{At, Map, Measure};

/// How many batches ahead their data is asked for.
pub(super) const PREFETCH_DISTANCE: usize = 6;

/// The data of eight blocks with `ROWS` impulses each, and how they read, step and push. In an
/// empty lane everything is zero, and stays so.
pub(super) trait Kernel<const ROWS: usize> {
    const EMPTY: Self;
    /// Whether its blocks may have compliance.
    const COMPLIANT: bool = false;

    /// A step before its projection.
    type Trial<S: Simd>;

    /// `free` plus the bodies' share of the velocity.
    fn velocity<S: Simd>(&self, bodies: &Pairs<'_, S>, free: [f64x8<S>; ROWS]) -> [f64x8<S>; ROWS];

    /// The steps of the normal, the tangents and any moments.
    fn steps<S: Simd>(&self, simd: S) -> Triple<S>;

    /// The judge's metric on forces and on any moments. It is 1 in scaled variables.
    #[inline(always)]
    fn metric<S: Simd>(&self, bodies: &Pairs<'_, S>) -> [f64x8<S>; 2] {
        [f64x8::splat(bodies.simd, 1.0); 2]
    }

    /// û from u, under Coulomb's law.
    fn shifted<S: Simd>(&self, velocity: [f64x8<S>; ROWS], rule: Rule<'_>) -> [f64x8<S>; ROWS];

    /// A velocity without any part for which the block has no row.
    #[inline(always)]
    fn on_rows<S: Simd>(&self, velocity: [f64x8<S>; ROWS]) -> [f64x8<S>; ROWS] {
        velocity
    }

    /// True only if, at this `velocity`, any step leaves zero impulses as they are in every lane.
    #[inline(always)]
    fn stays_open<S: Simd>(&self, _velocity: [f64x8<S>; ROWS]) -> bool {
        false
    }

    /// Steps from `old`.
    fn trial<S: Simd>(
        &self,
        velocity: [f64x8<S>; ROWS],
        old: [f64x8<S>; ROWS],
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> Self::Trial<S>;

    /// The impulses after the full step.
    fn project<S: Simd>(
        &self,
        trial: Self::Trial<S>,
        steps: Triple<S>,
        rule: Rule<'_>,
    ) -> [f64x8<S>; ROWS];

    /// Adds what a `change` of the impulses does to the bodies.
    fn push<S: Simd>(&self, bodies: Pairs<'_, S>, change: [f64x8<S>; ROWS]);
}

#[repr(C, align(64))]
pub(super) struct Batch<K, const ROWS: usize> {
    /// The line of each lane's first and second body, counted from the part's first line.
    bodies: [Places; 2],
    pub(super) kernel: K,
    /// d, in the frame of the impulses.
    pub(super) free: [Line; ROWS],
}

impl<K: Kernel<ROWS>, const ROWS: usize> Batch<K, ROWS> {
    const EMPTY: Self =
        Self { bodies: [Places::FIRST; 2], kernel: K::EMPTY, free: [[0.0; LINE]; ROWS] };
}

pub(super) struct Batches<K, const ROWS: usize> {
    /// No batch may move to another list, whose reach is not its own.
    pub(super) list: Vec<Batch<K, ROWS>>,
    /// The block in each lane.
    pub(super) blocks: Vec<[Block; LINE]>,
    /// The diagonal of R for each batch; empty if there is none.
    pub(super) compliance: Vec<[Line; ROWS]>,
    /// `√G` for each batch, which no sweep reads; empty unless the variables are scaled.
    pub(super) roots: Vec<[Line; ROWS]>,
    spaced: bool,
    pub(super) reach: Reach,
}

impl<K: Kernel<ROWS>, const ROWS: usize> Batches<K, ROWS> {
    /// `fill` writes the kernel's data for each batch in turn, given the blocks from that batch on
    /// and the lines of its own.
    #[inline(always)]
    pub(super) fn new(
        Colouring { blocks, lines, spaced, .. }: Colouring,
        mut fill: impl FnMut(&mut K, &[[Block; LINE]], &[[u32; LINE]; 2]),
    ) -> Self {
        let (mut list, mut reach) = (Vec::with_capacity(blocks.len()), Reach::default());
        for (index, lines) in lines.iter().enumerate() {
            prefetch_entry(&list, index + PREFETCH_DISTANCE);
            let batch = list.push_mut(const { Batch::EMPTY });
            for (own, lines) in batch.bodies.iter_mut().zip(lines) {
                let spare = |lane: usize| (LINE * index % SPARE_LINES + lane) as u32;
                *own = reach.places(std::array::from_fn(|k| {
                    if lines[k] == 0 { spare(k) } else { lines[k] }
                }));
            }
            fill(&mut batch.kernel, &blocks[index..], lines);
        }
        Self { list, blocks, compliance: Vec::new(), roots: Vec::new(), spaced, reach }
    }

    /// Runs `action` on every batch, but for so many `hidden` ones at the start of a step. `impulses` has
    /// `ROWS` lines for each.
    pub(super) fn pass(
        &self,
        level: Level,
        impulses: Lines<'_>,
        bodies: Lines<'_>,
        (action, hidden): (Action<'_>, usize),
    ) -> Sums {
        let mut sums = Sums::default();
        match action {
            Action::Measure(rule, at) => {
                let impulses = impulses.read().as_chunks().0;
                sums.measure =
                    dispatch!(level, simd => self.measure(simd, impulses, bodies, rule, at));
            }
            Action::Map(rule, map) => {
                dispatch!(level, simd => self.map(simd, impulses, bodies, rule, map))
            }
            Action::Push => {
                dispatch!(level, simd => self.push(simd, impulses.read().as_chunks().0, bodies))
            }
            Action::Step(rule, ahead) => {
                sums.headway = dispatch!(level, simd => self.step(simd, impulses, bodies, (rule, ahead), hidden))
            }
        }
        sums
    }

    /// Appends `1/s` for each line of impulses.
    pub(super) fn add_weights(&self, level: Level, all: &mut Vec<Line>) {
        dispatch!(level, simd => for batch in &self.list {
            let weights = weights::<_, ROWS>(batch.kernel.steps(simd));
            for row in 0..ROWS {
                all.push(weights[row / 3].to_array());
            }
        });
    }

    /// `free + Rγ` of one batch.
    #[inline(always)]
    fn compliant<S: Simd>(
        &self,
        index: usize,
        mut free: [f64x8<S>; ROWS],
        impulses: &[Line; ROWS],
    ) -> [f64x8<S>; ROWS] {
        let simd = free[0].simd;
        if let Some(compliance) = self.compliance.get(index).filter(|_| K::COMPLIANT) {
            let (impulses, compliance) = (load(simd, impulses), load(simd, compliance));
            for row in 0..ROWS {
                free[row] += impulses[row] * compliance[row];
            }
        }
        free
    }

    /// The judge's error is what a projection with the steps `1/G` would change.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        impulses: &[[Line; ROWS]],
        bodies: Lines<'_>,
        rule: Rule<'_>,
        at: At,
    ) -> Measure {
        let (mut bodies, zero) = (self.reach.open(bodies), f64x8::splat(simd, 0.0));
        let [mut energy, mut speed, mut size, mut work] = [zero; 4];
        for (index, Batch { bodies: places, kernel, free }) in self.list.iter().enumerate() {
            prefetch_entry(&self.list, index + PREFETCH_DISTANCE);
            // SAFETY: `new` made the places of every batch with this reach.
            let (pairs, free) = (unsafe { bodies.pairs(simd, places) }, load(simd, free));
            let (mut impulse, mut velocity) = ([zero; ROWS], free);
            if at == At::State {
                impulse = load(simd, &impulses[index]);
                velocity = kernel.velocity(&pairs, self.compliant(index, free, &impulses[index]));
            }
            let metric = kernel.metric(&pairs);
            let steps = judges_steps(metric);
            let image = kernel.project(kernel.trial(velocity, impulse, steps, rule), steps, rule);
            let mut own = zero;
            for row in 0..ROWS {
                let error = impulse[row] - image[row];
                own += metric[row / 3] * error * error;
                size += metric[row / 3] * impulse[row] * impulse[row];
                work += impulse[row] * (velocity[row] + free[row]);
            }
            let root = f64x8::load_array_ref(
                simd,
                self.roots.get(index).map_or(&[1.0; LINE], |it| &it[0]),
            );
            (energy, speed) = (energy + own, speed.max(own * metric[0] * root * root));
        }
        let (energy, speed, size, work) = (*energy, *speed, *size, *work);
        let of_lane = |k: usize| Measure::from([energy[k], speed[k], size[k], 0.5 * work[k]]);
        (0..LINE).fold(Measure::default(), |sum, lane| sum + of_lane(lane))
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn map<S: Simd>(
        &self,
        simd: S,
        impulses: Lines<'_>,
        bodies: Lines<'_>,
        rule: Rule<'_>,
        map: Map,
    ) {
        let (mut bodies, zeros) = (self.reach.open(bodies), [f64x8::splat(simd, 0.0); ROWS]);
        for (index, Batch { bodies: places, kernel, free }) in self.list.iter().enumerate() {
            prefetch_entry(&self.list, index + PREFETCH_DISTANCE);
            // SAFETY: `new` made the places of every batch with this reach.
            let (pairs, own) =
                (unsafe { bodies.pairs(simd, places) }, &impulses.read().as_chunks().0[index]);
            let mut image = load(simd, own);
            match map {
                Map::Product => {
                    image =
                        kernel.on_rows(kernel.velocity(&pairs, self.compliant(index, zeros, own)))
                }
                Map::Free => image = load(simd, free),
                Map::Shift if rule.projector.is_coulomb() => image = kernel.shifted(image, rule),
                Map::Shift => {}
                Map::Project => {
                    // Only moments need the metric: the rows of a force share theirs.
                    let metric =
                        if ROWS > 3 { kernel.metric(&pairs) } else { [f64x8::splat(simd, 1.0); 2] };
                    let steps = judges_steps(metric);
                    image = kernel.project(kernel.trial(zeros, image, steps, rule), steps, rule);
                }
                Map::Metric => {
                    let metric = kernel.metric(&pairs);
                    for row in 0..ROWS {
                        image[row] = metric[row / 3];
                    }
                }
            }
            for row in 0..ROWS {
                image[row].store_array(&mut impulses.target[ROWS * index + row]);
            }
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn push<S: Simd>(&self, simd: S, impulses: &[[Line; ROWS]], bodies: Lines<'_>) {
        let mut bodies = self.reach.open(bodies);
        for (index, (batch, impulses)) in self.list.iter().zip(impulses).enumerate() {
            prefetch_entry(&self.list, index + PREFETCH_DISTANCE);
            let impulses = load(simd, impulses);
            if !is_zero(impulses) {
                // SAFETY: `new` made the places of every batch with this reach.
                batch.kernel.push(unsafe { bodies.pairs(simd, &batch.bodies) }, impulses);
            }
        }
    }

    /// Steps every batch from the `next` on, from the share `ahead` beyond the source if that is given. Returns any headway.
    ///
    /// A batch is read, tried, projected and pushed. Each stage waits for the one before, a trial ends in
    /// a square root and a projection in a division. So if the batches are spaced, three are under way:
    ///
    /// ```text
    /// … | read k | push k − 2 | project k − 1 | try k | read k + 1 | push k − 1 | …
    /// ```
    #[inline(always)]
    #[allow(unsafe_code)]
    fn step<S: Simd>(
        &self,
        simd: S,
        impulses: Lines<'_>,
        bodies: Lines<'_>,
        (rule, ahead): (Rule<'_>, Option<f64>),
        mut next: usize,
    ) -> f64 {
        let (mut bodies, list) = (self.reach.open(bodies), &self.list[..]);
        let (source, impulses) = (impulses.source, impulses.target.as_chunks_mut::<ROWS>().0);
        let source = source.map(|source| &source.as_chunks::<ROWS>().0[..list.len()]);
        let (impulses, mut headway) = (&mut impulses[..list.len()], f64x8::splat(simd, 0.0));
        let (source, ahead) = (source.filter(|_| ahead.is_none()), source.zip(ahead));
        // The batch that has been tried, and the one whose push is due, with its change.
        let mut tried: Option<(usize, K::Trial<S>)> = None;
        let mut due: Option<(usize, [f64x8<S>; ROWS])> = None;
        while next < list.len() || tried.is_some() || due.is_some() {
            let mut read = None;
            if next < list.len() && (self.spaced || tried.is_none() && due.is_none()) {
                if let Some((now, share)) = ahead {
                    prefetch_entry(now, next + PREFETCH_DISTANCE);
                    leap(simd, &mut impulses[next], &now[next], share);
                }
                let (batch, before) = (&list[next], source.unwrap_or(impulses));
                prefetch_entry(list, next + PREFETCH_DISTANCE);
                prefetch_entry(before, next + PREFETCH_DISTANCE);
                // SAFETY: `new` made the places of every batch with this reach.
                let pairs = unsafe { bodies.pairs(simd, &batch.bodies) };
                let free = self.compliant(next, load(simd, &batch.free), &before[next]);
                let velocity = batch.kernel.velocity(&pairs, free);
                // The compiler would otherwise put off the arithmetic until the trial, which then waits.
                std::hint::black_box(velocity);
                read = Some(velocity);
            }
            if let Some((index, change)) = due.take()
                && !is_zero(change)
            {
                // SAFETY: as above.
                list[index].kernel.push(unsafe { bodies.pairs(simd, &list[index].bodies) }, change);
            }
            if let Some((index, trial)) = tried.take() {
                let (kernel, old) =
                    (&list[index].kernel, load(simd, &source.unwrap_or(impulses)[index]));
                let new = kernel.project(trial, kernel.steps(simd), rule);
                let (new, change) = relaxed(new, old, rule.relaxation.lambda);
                impulses[index] = unload(new);
                if let Some((now, _)) = ahead {
                    let own = [change, new, load(simd, &now[index])];
                    add_headway(&mut headway, own, kernel.steps(simd));
                }
                due = Some((index, change));
            }
            if let Some(velocity) = read {
                let (kernel, old) =
                    (&list[next].kernel, load(simd, &source.unwrap_or(impulses)[next]));
                // In a loose flow most batches are done here.
                if !(is_zero(old) && kernel.stays_open(velocity)) {
                    tried = Some((next, kernel.trial(velocity, old, kernel.steps(simd), rule)));
                } else if source.is_some() {
                    impulses[next] = [[0.0; LINE]; ROWS];
                }
                next += 1;
            }
        }
        headway.to_array().iter().sum()
    }
}

/// `behind ← ahead + share·(ahead − behind)`.
#[inline(always)]
fn leap<S: Simd, const ROWS: usize>(
    simd: S,
    behind: &mut [Line; ROWS],
    ahead: &[Line; ROWS],
    share: f64,
) {
    let (old, ahead) = (load(simd, behind), load(simd, ahead));
    for row in 0..ROWS {
        (ahead[row] + (ahead[row] - old[row]) * share).store_array(&mut behind[row]);
    }
}

/// The impulses after the share `lambda` of a step from `old` to `new`, and their change.
#[inline(always)]
fn relaxed<S: Simd, const ROWS: usize>(
    mut new: [f64x8<S>; ROWS],
    old: [f64x8<S>; ROWS],
    lambda: f64,
) -> ([f64x8<S>; ROWS], [f64x8<S>; ROWS]) {
    if lambda != 1.0 {
        for row in 0..ROWS {
            new[row] = new[row] * lambda + old[row] * (1.0 - lambda);
        }
    }
    let mut change = new;
    for row in 0..ROWS {
        change[row] -= old[row];
    }
    (new, change)
}

/// Adds `changeᵀW(new − now)`.
#[inline(always)]
fn add_headway<S: Simd, const ROWS: usize>(
    headway: &mut f64x8<S>,
    [change, new, now]: [[f64x8<S>; ROWS]; 3],
    steps: Triple<S>,
) {
    let (mut sums, weights) = ([f64x8::splat(headway.simd, 0.0); 2], weights::<S, ROWS>(steps));
    for row in 0..ROWS {
        sums[row / 3] += change[row] * (new[row] - now[row]);
    }
    for part in 0..ROWS.div_ceil(3) {
        *headway += weights[part] * sums[part];
    }
}

/// `1/G`.
#[inline(always)]
fn judges_steps<S: Simd>([forces, moments]: [f64x8<S>; 2]) -> Triple<S> {
    [inverse(forces), inverse(forces), inverse(moments)]
}

/// W on forces, which is that of the normal, and on any moments.
#[inline(always)]
fn weights<S: Simd, const ROWS: usize>(steps: Triple<S>) -> [f64x8<S>; 2] {
    let forces = inverse(steps[0]);
    [forces, if ROWS > 3 { forces * steps[1] * inverse(steps[2]) } else { forces }]
}

/// Each lane in use, with its block.
#[inline(always)]
pub(super) fn in_use(blocks: &[Block; LINE]) -> impl Iterator<Item = (usize, Block)> {
    (0..LINE).map(|lane| (lane, blocks[lane])).take_while(|(_, block)| block.rows() > 0)
}

/// The blocks whose data should be asked for while the first of these batches is at hand.
#[inline(always)]
pub(super) fn ahead(blocks: &[[Block; LINE]]) -> std::slice::Iter<'_, Block> {
    blocks.get(PREFETCH_DISTANCE).map_or(&[][..], |lanes| lanes).iter()
}
