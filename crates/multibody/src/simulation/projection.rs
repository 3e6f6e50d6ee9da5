//! The least displacement, in the norm of the masses, that satisfies some linearised rows.
//!
//! It has no friction and no warm start, so a few Gauss–Seidel sweeps on each island cost far less than
//! a second problem. An island that needs more goes on by nonlinear conjugate gradients (Silcowitz,
//! Niebe and Erleben 2010), which pass a heavy body's weight through a light one.

use fearless_simd::{Level, dispatch};
use nalgebra::Matrix3;
use signorini_problem::{Islands, parallel};

use super::sweep::{Displaced, Packed, Quad, sweep};
use super::tiles::{NO_SEAT, Seat, Tiles};
use super::tuning::{
    CORRECTED, CORRECTION_WORK, DEEP, GREATEST_TURN, MOST_SWEEPS, NEGLIGIBLE, ROWS_PER_GROUP,
};
use crate::model::{JointRow, Model};
use crate::{BodyState, Twist, Vector};

/// `function + compliance·impulse` is to be 0, or for a gap at least 0.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub bodies: [Option<usize>; 2],
    pub function: JointRow,
    /// What its errors are measured against.
    pub size: f64,
    pub is_gap: bool,
    pub compliance: f64,
}

/// The rows of a projection, which are made only when their island's turn comes.
pub(super) trait Rows: Sync {
    fn count(&self) -> usize;
    fn bodies(&self, index: usize) -> [Option<usize>; 2];
    /// Whether it may have compliance or turn a body.
    fn turns(&self, index: usize) -> bool;
    /// False only if none does.
    fn any_turns(&self) -> bool;
    fn row(&self, index: usize) -> Row;
}

// An island that can afford conjugate gradients is a single tile.
const _: () = assert!(CORRECTION_WORK as usize / 2 < 2 * ROWS_PER_GROUP);

/// The bodies and the rows. One past the last body stands for any that does not move.
struct Projection<'a, R> {
    rows: &'a R,
    pairs: &'a [[u32; 2]],
    seats: Vec<Seat>,
    inverse_masses: Vec<f64>,
    /// For each body, an L with `LLᵀ = I⁻¹` in world axes. Empty if no row turns any.
    roots: Vec<Matrix3<f64>>,
}

/// The twist that makes each body's displacement in one `step`. Every island gets at least so many
/// `sweeps`, unless it is done sooner.
pub(super) fn project(
    (model, states): (&Model, &[BodyState]),
    rows: &impl Rows,
    sweeps: u64,
    step: f64,
) -> Vec<Twist> {
    let count = states.len();
    let movable = |body: usize| model.bodies.get(body).filter(|body| body.is_movable());
    let inverse_masses = parallel::map(count + 1, |at| movable(at).map_or(0.0, |it| 1.0 / it.mass));
    let pairs = &parallel::map(rows.count(), |index| {
        let [first, second] = rows.bodies(index);
        let slot =
            |body: Option<usize>| body.filter(|&it| inverse_masses[it] > 0.0).unwrap_or(count);
        [slot(first) as u32, slot(second) as u32]
    });
    let any_turns = rows.any_turns();
    let roots = parallel::map(if any_turns { count + 1 } else { 0 }, |at| match movable(at) {
        Some(body) => states[at].orientation.to_rotation_matrix() * body.root(),
        None => Matrix3::zeros(),
    });

    let (islands, mut seats) = (Islands::new(count, pairs), vec![NO_SEAT; count + 1]);
    let moving = islands.iter().filter(|island| pairs[island[0] as usize] != [count as u32; 2]);
    let islands = Vec::from_iter(moving.map(|island| Tiles::new(island, pairs, &mut seats)));
    let projection = Projection { rows, pairs, seats, inverse_masses, roots };
    let displacements = parallel::each(Vec::from_iter(&islands), pairs.len(), |tiles| {
        match any_turns && tiles.order.iter().any(|&row| rows.turns(row as usize)) {
            true => projection.solve_island::<1>(tiles, sweeps),
            false => projection.solve_island::<0>(tiles, sweeps),
        }
    });
    let mut twists = parallel::map(count, |_| Twist::default());
    for (tiles, displacements) in islands.iter().zip(displacements) {
        for (&body, [shift, turn]) in tiles.bodies.iter().zip(displacements) {
            twists[body as usize] = [shift / step, turn / step];
        }
    }
    twists
}

impl<R: Rows> Projection<'_, R> {
    /// The shift and the turn of each of its bodies; none if it has no error.
    fn solve_island<const TURNS: usize>(&self, tiles: &Tiles, sweeps: u64) -> Vec<[Vector; 2]> {
        let is_violated = |row: &Packed<TURNS>| {
            let error = if row.least == 0.0 { -row.error } else { row.error.abs() };
            error * row.mass * row.weight > NEGLIGIBLE
        };
        // A list for each tile fits into the memory that the solver has left.
        let mut rows = parallel::each(tiles.rows(), tiles.order.len(), |own| {
            parallel::map(own.len(), |at| self.pack::<TURNS>(own[at] as usize))
        });
        if !rows.iter().flatten().any(is_violated) {
            return Vec::new();
        }
        let at_rest = |inverse_mass: f64| Displaced {
            shift: [0.0, 0.0, 0.0, inverse_mass].into(),
            turn: std::array::from_fn(|_| Default::default()),
        };
        let mut bodies =
            Vec::with_capacity(tiles.bodies.len() + tiles.bodies.len().div_ceil(tiles.width));
        for group in tiles.bodies.chunks(tiles.width) {
            bodies.push(at_rest(0.0));
            bodies.extend(group.iter().map(|&body| at_rest(self.inverse_masses[body as usize])));
        }
        iterate(&mut rows, &mut bodies, tiles, sweeps);

        let vector = |[x, y, z, _]: Quad| Vector::new(x, y, z);
        let displacement = |(&body, own): (&u32, &Displaced<TURNS>)| {
            let turn = own.turn.first().map(|turn| self.roots[body as usize] * vector(turn.get()));
            [vector(own.shift.get()), turn.unwrap_or_default()]
        };
        let moving = bodies.chunks(tiles.width + 1).flat_map(|group| &group[1..]);
        let mut displacements = Vec::with_capacity(tiles.bodies.len());
        displacements.extend(tiles.bodies.iter().zip(moving).map(displacement));
        // Back to where the linearisation holds.
        let turns = displacements.iter().map(|[_, turn]| turn.norm_squared());
        let share = GREATEST_TURN / turns.fold(0.0, f64::max).sqrt();
        if share < 1.0 {
            displacements.as_flattened_mut().iter_mut().for_each(|part| *part *= share);
        }
        displacements
    }

    #[inline(always)]
    fn pack<const TURNS: usize>(&self, index: usize) -> Packed<TURNS> {
        let Row { function, size, is_gap, compliance, .. } = self.rows.row(index);
        let [[_, mut one], [mut axis, mut other]] = function.gradients;
        let [mut first, mut second] =
            [self.pairs[index][0] as usize, self.pairs[index][1] as usize];
        if self.seats[first].group > self.seats[second].group {
            (first, second, axis, one, other) = (second, first, -axis, other, one);
        }
        let quad = |vector: Vector| [vector.x, vector.y, vector.z, 0.0];
        let mut diagonal =
            (self.inverse_masses[first] + self.inverse_masses[second]) * axis.norm_squared();
        let mut turning = [Default::default(); TURNS];
        if let Some(turning) = turning.first_mut() {
            let [one, other] =
                [self.roots[first].transpose() * one, self.roots[second].transpose() * other];
            diagonal += compliance + one.norm_squared() + other.norm_squared();
            *turning = ([quad(one), quad(other)], compliance);
        }
        Packed {
            places: [self.seats[first].place, self.seats[second].place],
            axis: quad(axis),
            error: function.value,
            mass: if diagonal > 0.0 { 1.0 / diagonal } else { 0.0 },
            weight: diagonal / size,
            impulse: 0.0,
            least: if is_gap { 0.0 } else { f64::NEG_INFINITY },
            turning,
        }
    }
}

/// Sweeps an island until it is done or has had its share, which is the `usual` count or more.
fn iterate<const TURNS: usize>(
    by_tile: &mut [Vec<Packed<TURNS>>],
    bodies: &mut [Displaced<TURNS>],
    tiles: &Tiles,
    usual: u64,
) {
    let sweeps = usual.max(CORRECTION_WORK / tiles.order.len() as u64);
    // Each row's impulse before the sweep and its conjugate direction, once those are needed.
    let (mut enough, mut before, mut memory) = (NEGLIGIBLE, 0.0, Vec::new());
    for count in 1..=sweeps.max(MOST_SWEEPS) {
        let worst = sweep(by_tile, bodies, tiles);
        if count == 1 {
            enough = enough.max(CORRECTED * worst.min(DEEP));
        }
        if worst <= enough || worst < DEEP && count >= sweeps {
            return;
        }
        if (usual..sweeps).contains(&count) {
            let rows = &mut by_tile[0];
            memory.extend(rows[memory.len()..].iter().map(|row| (row.impulse, 0.0)));
            let moving = rows.iter().zip(&memory).filter(|(row, _)| row.mass > 0.0);
            let squares: f64 =
                moving.map(|(row, old)| (row.impulse - old.0).powi(2) / row.mass).sum();
            let share = if squares < before { squares / before } else { 0.0 };
            before = squares;
            dispatch!(Level::new(), simd => for (row, (old, direction)) in rows.iter_mut().zip(&mut memory) {
                let [first, second] = [row.places[0] as usize, row.places[1] as usize];
                row.apply(simd, [&bodies[first], &bodies[second]], share * *direction);
                (*old, *direction) = (row.impulse, row.impulse - *old);
            });
        }
    }
}
