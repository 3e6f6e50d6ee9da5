//! The least displacement, in the norm of the masses, that satisfies some linearised rows.
//!
//! It has no friction and no warm start, so a few Gauss–Seidel sweeps on each island cost far less than
//! a second problem. An island that needs more goes on by nonlinear conjugate gradients (Silcowitz,
//! Niebe and Erleben 2010), which pass a heavy body's weight through a light one.

use signorini_problem::Islands;

use super::forces::response;
use super::tuning::{CORRECTED, CORRECTION_WORK, DEEP, GREATEST_TURN, MOST_SWEEPS, NEGLIGIBLE};
use crate::model::{JointRow, Model};
use crate::{BodyState, Twist, Vector};

/// `function + compliance·impulse` is to be 0, or for a gap at least 0.
pub(super) struct Row {
    pub bodies: [Option<usize>; 2],
    pub function: JointRow,
    /// What its errors are measured against.
    pub size: f64,
    pub is_gap: bool,
    pub compliance: f64,
}

/// A row as the sweeps need it.
#[derive(Clone, Copy)]
struct Packed {
    /// One past the last body stands for any that does not move.
    bodies: [u32; 2],
    /// The linear gradient for the second body, and its opposite for the first.
    axis: Vector,
    /// An index into `turnings`, or past it if the row turns nothing and has no compliance.
    turning: u32,
    is_gap: bool,
    error: f64,
    /// The inverse of its entry on the diagonal.
    mass: f64,
    /// The error that a unit of its impulse undoes, as a share of its size.
    weight: f64,
    impulse: f64,
}

struct Turning {
    gradients: [Vector; 2],
    /// The turn of each body under a unit impulse.
    responses: [Vector; 2],
    compliance: f64,
}

pub(super) struct Projection<'a> {
    model: &'a Model,
    states: &'a [BodyState],
    rows: Vec<Packed>,
    turnings: Vec<Turning>,
    /// The shift and the inverse mass of each body, and its turn.
    shifts: Vec<(Vector, f64)>,
    turns: Vec<Vector>,
}

impl<'a> Projection<'a> {
    pub fn new(model: &'a Model, states: &'a [BodyState], rows: usize) -> Self {
        let masses = model.bodies.iter().map(|body| body.mass).chain([0.0]);
        let at_rest = |mass: f64| (Vector::zeros(), if mass > 0.0 { 1.0 / mass } else { 0.0 });
        let shifts: Vec<_> = masses.map(at_rest).collect();
        let turns = vec![Vector::zeros(); shifts.len()];
        Self { model, states, rows: Vec::with_capacity(rows), turnings: Vec::new(), shifts, turns }
    }

    #[inline(always)]
    pub fn add(&mut self, Row { bodies, function, size, is_gap, compliance }: Row) {
        let bodies = bodies.map(|body| body.filter(|&body| self.shifts[body].1 > 0.0));
        let (axis, gradients) = (function.gradients[1][0], function.gradients.map(|it| it[1]));
        let (mut diagonal, mut responses) = (compliance, [Vector::zeros(); 2]);
        for (side, body) in bodies.into_iter().enumerate() {
            let Some(body) = body else { continue };
            if gradients[side] != Vector::zeros() {
                let impulse = function.gradients[side];
                responses[side] =
                    response(&self.model.bodies[body], &self.states[body], impulse)[1];
            }
            diagonal +=
                self.shifts[body].1 * axis.norm_squared() + responses[side].dot(&gradients[side]);
        }
        if diagonal == 0.0 {
            return;
        }
        let mut turning = u32::MAX;
        if compliance > 0.0 || responses != [Vector::zeros(); 2] {
            turning = self.turnings.len() as u32;
            self.turnings.push(Turning { gradients, responses, compliance });
        }
        let bodies = bodies.map(|body| body.unwrap_or(self.states.len()) as u32);
        let (error, mass, weight) = (function.value, 1.0 / diagonal, diagonal / size);
        self.rows.push(Packed { bodies, axis, turning, is_gap, error, mass, weight, impulse: 0.0 });
    }

    /// The twist that makes each body's displacement in one `step`. Every island gets at least so many
    /// `sweeps`, unless it is done sooner.
    pub fn solve(mut self, sweeps: u64, step: f64) -> Vec<Twist> {
        let rows = std::mem::take(&mut self.rows);
        let is_violated = |row: &Packed| {
            let error = if row.is_gap { -row.error } else { row.error.abs() };
            error * row.mass * row.weight > NEGLIGIBLE
        };
        if rows.iter().any(is_violated) {
            for island in Islands::new(self.states.len(), rows.iter().map(|row| row.bodies)).iter()
            {
                let mut island: Vec<Packed> = island.iter().map(|&at| rows[at as usize]).collect();
                self.solve_island(&mut island, sweeps);
                self.limit_turns(&mut island);
            }
        }
        let displacements = self.shifts.iter().zip(&self.turns).take(self.states.len());
        displacements.map(|((shift, _), turn)| [shift / step, turn / step]).collect()
    }

    fn solve_island(&mut self, rows: &mut [Packed], usual: u64) {
        let sweeps = usual.max(CORRECTION_WORK / rows.len() as u64);
        // Each row's impulse before the sweep and its conjugate direction, once those are needed.
        let (mut enough, mut before, mut memory) = (NEGLIGIBLE, 0.0, Vec::new());
        for sweep in 1..=sweeps.max(MOST_SWEEPS) {
            let worst = self.sweep(rows);
            if sweep == 1 {
                enough = enough.max(CORRECTED * worst.min(DEEP));
            }
            if worst <= enough || worst < DEEP && sweep >= sweeps {
                return;
            }
            if (usual..sweeps).contains(&sweep) {
                memory.extend(rows[memory.len()..].iter().map(|row| (row.impulse, 0.0)));
                let square =
                    |(row, old): (&Packed, &(f64, f64))| (row.impulse - old.0).powi(2) / row.mass;
                let squares: f64 = rows.iter().zip(&memory).map(square).sum();
                let share = if squares < before { squares / before } else { 0.0 };
                for (row, (old, direction)) in rows.iter_mut().zip(&mut memory) {
                    self.apply(row, share * *direction);
                    (*old, *direction, before) = (row.impulse, row.impulse - *old, squares);
                }
            }
        }
    }

    /// Scales an island's displacement back to where the linearisation holds.
    fn limit_turns(&mut self, rows: &mut [Packed]) {
        let turning = rows.iter().filter(|row| (row.turning as usize) < self.turnings.len());
        let turns = turning.flat_map(|row| row.bodies).map(|body| self.turns[body as usize].norm());
        let excess = 1.0 - GREATEST_TURN / turns.fold(0.0, f64::max);
        if excess > 0.0 {
            rows.iter_mut().for_each(|row| self.apply(row, -excess * row.impulse));
        }
    }

    /// Returns the greatest error that it undid, as a share of its row's size.
    fn sweep(&mut self, rows: &mut [Packed]) -> f64 {
        let mut worst = 0.0;
        for row in rows {
            let [first, second] = row.bodies.map(|body| body as usize);
            let mut error =
                row.error + row.axis.dot(&(self.shifts[second].0 - self.shifts[first].0));
            if let Some(Turning { gradients, compliance, .. }) =
                self.turnings.get(row.turning as usize)
            {
                error +=
                    gradients[0].dot(&self.turns[first]) + gradients[1].dot(&self.turns[second]);
                error += compliance * row.impulse;
            }
            let wanted = -error * row.mass;
            let change = if row.is_gap && wanted < -row.impulse { -row.impulse } else { wanted };
            self.apply(row, change);
            let undone = change.abs() * row.weight;
            worst = if undone > worst { undone } else { worst };
        }
        worst
    }

    #[inline(always)]
    fn apply(&mut self, row: &mut Packed, change: f64) {
        row.impulse += change;
        let [first, second] = row.bodies.map(|body| body as usize);
        for (body, impulse) in [(first, -change), (second, change)] {
            let (shift, inverse_mass) = &mut self.shifts[body];
            *shift += row.axis * (impulse * *inverse_mass);
        }
        if let Some(Turning { responses, .. }) = self.turnings.get(row.turning as usize) {
            self.turns[first] += responses[0] * change;
            self.turns[second] += responses[1] * change;
        }
    }
}
