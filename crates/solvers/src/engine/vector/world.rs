//! Groups whose impulses and velocities stay in world axes. A round cone does not care about its
//! tangents, so only the way in and the way out read them.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use signorini_problem::triples::{gather, plus, scaled, unload};

use super::batches::{Batches, Kernel, PREFETCH_DISTANCE, ahead, in_use};
use super::block::{Block, Output};
use super::bodies::Given;
use super::central::{FRAME, axes_in};
use super::colouring::Colouring;
use super::group::{Action, Group, Line, Lines, Sums, get_lane};
use super::prefetch::{prefetch_ends, prefetch_entry};
use super::screen::{self, Exposure};
use super::wide::{Triple, dot, is_zero, load};
use crate::engine::state::LINE;

/// The axis of each row: the normal, the tangents, and then those of rolling and spinning.
const ROW_AXES: [usize; 6] = [0, 1, 2, 1, 2, 0];

/// A kernel in world axes, on a force and perhaps a moment.
pub(super) trait Oriented<const ROWS: usize>: Kernel<ROWS> + Send + Sync {
    /// Whether its [exposure](Self::exposure) is to the bodies' lines times their weights.
    const WEIGHTED: bool = false;

    fn normal(&mut self) -> &mut [Line; 3];

    /// For the [screen], at this `free` velocity.
    #[inline(always)]
    fn exposure<S: Simd>(&self, _free: [f64x8<S>; ROWS]) -> Exposure {
        Exposure::BOUNDLESS
    }
}

pub(super) struct InWorld<'p, K, const ROWS: usize> {
    batches: Batches<K, ROWS>,
    /// Where the tangents are.
    given: Given<'p>,
    /// Of each batch, if the contacts are distant.
    exposures: Vec<Exposure>,
}

impl<'p, K: Oriented<ROWS>, const ROWS: usize> InWorld<'p, K, ROWS> {
    /// As [`Batches::new`]. The normals are left to [`start`](Group::start), which has to read the frames anyway.
    #[inline(always)]
    pub(super) fn new(
        colouring: Colouring,
        given: Given<'p>,
        fill: impl FnMut(&mut K, &[[Block; LINE]], &[[u32; LINE]; 2]),
    ) -> Self {
        let count = if colouring.distant { colouring.blocks.len() } else { 0 };
        Self {
            batches: Batches::new(colouring, fill),
            given,
            exposures: vec![Exposure::BOUNDLESS; count],
        }
    }

    /// How many of the first batches have no impulse, and can get none in a step.
    #[inline(always)]
    fn hidden<S: Simd>(&self, simd: S, impulses: &Lines<'_>, bodies: &[Line]) -> usize {
        let lengths = screen::lengths(simd, self.batches.reach.of(bodies), K::WEIGHTED);
        let mut count = self.exposures.iter().take_while(|it| it.is_safe(lengths)).count();
        for lines in impulses.source.into_iter().chain([&*impulses.target]) {
            let (batches, mut idle) = (&lines.as_chunks::<ROWS>().0[..count], 0);
            while idle < count && is_zero(load(simd, &batches[idle])) {
                idle += 1;
            }
            count = idle;
        }
        count
    }
}

/// The normal and the tangents of each block, and zeros in an empty lane.
#[inline(always)]
pub(super) fn axes<S: Simd>(simd: S, given: Given<'_>, blocks: &[Block; LINE]) -> [Triple<S>; 3] {
    match given {
        Given::Rigid(rigid) => {
            let [a, b, c] = rigid.contacts().axes_in_lanes(simd, &blocks.map(Block::owner));
            let [used] = gather(simd, |lane| [f64::from(blocks[lane].rows() > 0)]);
            [scaled(a, used), scaled(b, used), scaled(c, used)]
        }
        Given::Factored(factored) => {
            let mut own = [[[0.0; 3]; 3]; LINE];
            in_use(blocks).for_each(|(lane, block)| own[lane] = axes_in(factored, block));
            let [a, b, c, d, e, f, g, h, i] =
                gather(simd, |lane| from_fn(|k| own[lane][k / 3][k % 3]));
            [[a, b, c], [d, e, f], [g, h, i]]
        }
    }
}

/// The `blocks`' part of a vector of the problem, in world axes.
#[inline(always)]
fn take<S: Simd, const ROWS: usize>(
    axes: &[Triple<S>; 3],
    blocks: &[Block; LINE],
    all: &[f64],
) -> [Line; ROWS] {
    let rows: [f64x8<S>; ROWS] = gather(axes[0][0].simd, |lane| blocks[lane].take(all));
    let mut world = rows;
    for part in (0..ROWS).step_by(3) {
        let mut sum = scaled(axes[ROW_AXES[part]], rows[part]);
        for row in part + 1..part + 3 {
            sum = plus(sum, scaled(axes[ROW_AXES[row]], rows[row]));
        }
        world[part..part + 3].copy_from_slice(&sum);
    }
    unload(world)
}

/// The inverse of [`take`].
#[inline(always)]
fn put<S: Simd, const ROWS: usize>(
    axes: &[Triple<S>; 3],
    (blocks, world): (&[Block; LINE], &[Line; ROWS]),
    out: Output<'_>,
) {
    let world = load(axes[0][0].simd, world);
    let mut rows = world;
    for row in 0..ROWS {
        let part = row / 3 * 3;
        rows[row] = dot(axes[ROW_AXES[row]], [world[part], world[part + 1], world[part + 2]]);
    }
    let rows = unload(rows);
    in_use(blocks).for_each(|(lane, block)| block.put(get_lane(&rows, lane), out));
}

impl<K: Oriented<ROWS>, const ROWS: usize> Group for InWorld<'_, K, ROWS> {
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
        let hidden = match matches!(action, Action::Step(..)) && !self.exposures.is_empty() {
            true => dispatch!(level, simd => self.hidden(simd, &impulses, bodies.read())),
            false => 0,
        };
        self.batches.pass(level, impulses, bodies, (action, hidden))
    }

    fn start(&mut self, free_velocity: &[f64], guess: &[f64], impulses: &mut [Line]) {
        let (Batches { list, blocks, .. }, given) = (&mut self.batches, self.given);
        let (impulses, normals) = (impulses.as_chunks_mut::<ROWS>().0, given.normals());
        dispatch!(Level::new(), simd => for index in 0..list.len() {
            prefetch_entry(list, index + PREFETCH_DISTANCE);
            prefetch_entry(impulses, index + PREFETCH_DISTANCE);
            for block in ahead(&blocks[index..]) {
                prefetch_ends(normals, block.owner(), FRAME);
                prefetch_ends(free_velocity, block.start(), 0..size_of::<[f64; ROWS]>());
                prefetch_ends(guess, block.start(), 0..size_of::<[f64; ROWS]>());
            }
            let (batch, axes) = (&mut list[index], axes(simd, given, &blocks[index]));
            *batch.kernel.normal() = unload(axes[0]);
            batch.free = take(&axes, &blocks[index], free_velocity);
            impulses[index] = take(&axes, &blocks[index], guess);
            if let Some(exposure) = self.exposures.get_mut(index) {
                *exposure = batch.kernel.exposure(load(simd, &batch.free));
            }
        });
    }

    fn report(&self, impulses: &[Line], out: Output<'_>) {
        let (blocks, normals) = (&self.batches.blocks, self.given.normals());
        dispatch!(Level::new(), simd => for (index, own) in impulses.as_chunks::<ROWS>().0.iter().enumerate() {
            if is_zero(load(simd, own)) {
                in_use(&blocks[index]).for_each(|(_, block)| block.put([0.0; ROWS], out));
                continue;
            }
            for block in ahead(&blocks[index..]) {
                prefetch_ends(normals, block.owner(), FRAME);
                prefetch_ends(out.0, block.start(), 0..size_of::<[f64; ROWS]>());
            }
            put(&axes(simd, self.given, &blocks[index]), (&blocks[index], own), out);
        });
    }

    fn add_weights(&self, level: Level, weights: &mut Vec<Line>) {
        self.batches.add_weights(level, weights);
    }
}
