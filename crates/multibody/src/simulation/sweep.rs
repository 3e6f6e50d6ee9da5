//! A Gauss–Seidel sweep over the rows of a projection, with a body's three axes in one vector register.

use std::cell::Cell;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use signorini_problem::parallel;

use super::tiles::{Tile, Tiles};

/// Consecutive rows tend to share a body, and each then waits for the last. So a long list of rows is
/// cut into so many strands, which take turns.
const STRANDS: usize = 4;
/// A shorter list keeps its order, in which one sweep passes a change along a whole chain.
const LEAST_STRANDED: usize = 512;

/// A vector in space, and a fourth number.
pub(super) type Quad = [f64; 4];

/// A body's displacement. `TURNS` is 0 in an island of spheres, and otherwise 1.
#[derive(Clone)]
#[repr(align(32))]
pub(super) struct Displaced<const TURNS: usize> {
    /// The shift, and the inverse mass.
    pub shift: Cell<Quad>,
    /// The turn, in axes and units in which the inertia is 1.
    pub turn: [Cell<Quad>; TURNS],
}

/// A row as the sweeps need it.
pub(super) struct Packed<const TURNS: usize> {
    /// Of its first body in the tile's first group, and of its second in the second.
    pub places: [u32; 2],
    /// The gradient for the second body's shift, and its opposite for the first's.
    pub axis: Quad,
    pub error: f64,
    /// The inverse of its entry on the diagonal.
    pub mass: f64,
    /// The error that a unit of its impulse undoes, as a share of its size.
    pub weight: f64,
    pub impulse: f64,
    /// The least impulse: 0 for a gap, and otherwise −∞.
    pub least: f64,
    /// The gradient for each body's turn, and the compliance.
    pub turning: [([Quad; 2], f64); TURNS],
}

/// Takes the `rows` of each tile. Returns the greatest error that it undid, as a share of its row's size.
pub(super) fn sweep<const TURNS: usize>(
    rows: &mut [Vec<Packed<TURNS>>],
    bodies: &mut [Displaced<TURNS>],
    tiles: &Tiles,
) -> f64 {
    let level = Level::new();
    let sweep = |rows: &mut [Packed<TURNS>], groups: [&[Displaced<TURNS>]; 2]| dispatch!(level, simd => sweep_tile(simd, rows, groups));
    if tiles.phases().next().is_none() {
        return sweep(&mut rows[0], [bodies, bodies]);
    }
    let mut rows = rows.iter_mut();
    let sweep_phase = |phase: &[Tile]| {
        let mut groups = Vec::from_iter(bodies.chunks_mut(tiles.width + 1).map(Some));
        let task = |tile: &Tile| {
            let [first, second] = tile.groups.map(|group| groups[group].take());
            Some((rows.next()?, first?, second))
        };
        let tasks = phase.iter().map(task).collect::<Option<_>>().expect("tiles share nothing");
        parallel::each(tasks, phase.iter().map(|tile| tile.rows).sum(), |(rows, first, second)| {
            sweep(rows, [first, second.as_deref().unwrap_or(first)])
        })
    };
    tiles.phases().flat_map(sweep_phase).fold(0.0, f64::max)
}

#[inline(always)]
fn sweep_tile<S: Simd, const TURNS: usize>(
    simd: S,
    rows: &mut [Packed<TURNS>],
    groups: [&[Displaced<TURNS>]; 2],
) -> f64 {
    let (length, mut worst) =
        (if rows.len() < LEAST_STRANDED { 0 } else { rows.len() / STRANDS }, 0.0);
    for at in 0..length {
        for strand in 0..STRANDS {
            worst = greater(rows[strand * length + at].relax(simd, groups), worst);
        }
    }
    for row in &mut rows[STRANDS * length..] {
        worst = greater(row.relax(simd, groups), worst);
    }
    worst
}

/// One instruction, where `f64::max` takes several.
#[inline(always)]
fn greater(one: f64, other: f64) -> f64 {
    if one > other { one } else { other }
}

#[inline(always)]
fn load<S: Simd>(simd: S, quad: Quad) -> f64x4<S> {
    f64x4::load_array_ref(simd, &quad)
}

#[inline(always)]
fn unload<S: Simd>(vector: f64x4<S>) -> Quad {
    let mut quad = [0.0; 4];
    vector.store_array(&mut quad);
    quad
}

impl<const TURNS: usize> Packed<TURNS> {
    /// Undoes its error as far as it may, and returns how much that was of its size.
    #[inline(always)]
    fn relax<S: Simd>(&mut self, simd: S, groups: [&[Displaced<TURNS>]; 2]) -> f64 {
        let [first, second] =
            [&groups[0][self.places[0] as usize], &groups[1][self.places[1] as usize]];
        let relative = load(simd, second.shift.get()) - load(simd, first.shift.get());
        let (mut terms, mut error) = (relative * load(simd, self.axis), self.error);
        for (k, &([one, other], compliance)) in self.turning.iter().enumerate() {
            terms += load(simd, one) * load(simd, first.turn[k].get())
                + load(simd, other) * load(simd, second.turn[k].get());
            error += compliance * self.impulse;
        }
        let [x, y, z, _] = unload(terms);
        let change = greater(self.least - self.impulse, ((x + y) + (z + error)) * -self.mass);
        // Most gaps stay open, and the next row then has no stores to wait for.
        if change == 0.0 {
            return 0.0;
        }
        self.apply(simd, [first, second], change);
        change.abs() * self.weight
    }

    /// Changes its impulse.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &mut self,
        simd: S,
        [first, second]: [&Displaced<TURNS>; 2],
        change: f64,
    ) {
        let ([one, other], push) =
            ([first.shift.get(), second.shift.get()], load(simd, self.axis) * change);
        first.shift.set(unload(load(simd, one) - push * one[3]));
        second.shift.set(unload(load(simd, other) + push * other[3]));
        for (k, (gradients, _)) in self.turning.iter().enumerate() {
            for (turn, gradient) in
                [(&first.turn[k], gradients[0]), (&second.turn[k], gradients[1])]
            {
                turn.set(unload(load(simd, turn.get()) + load(simd, gradient) * change));
            }
        }
        self.impulse += change;
    }
}
