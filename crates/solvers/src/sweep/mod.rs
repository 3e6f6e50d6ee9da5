//! Block Gauss-Seidel over an interchangeable solver of one block.
//!
//! ```text
//! for each block i:   u_i = (Nγ + d)_i        with the newest γ
//!                     γ_i ← local(i, u_i, γ_i)
//! ```
//!
//! With a projection step as the local solver this is PGS; with an exact one it is equation 6 of
//! Renouf and Acary (2006).

mod block_rows;
mod coupling;
mod sparse_factors;
mod twists;

use std::ops::Range;

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Cone, Problem};

use self::coupling::{AnyCoupling, Coupling, with_coupling};
use crate::block::Block;
use crate::state::State;

/// What a sweep does with one block.
pub(crate) trait LocalSolver {
    /// The new impulse of block `index`, whose `velocity` includes the effect of its current
    /// `impulse`. Rows past the cone's own are zero and must stay so.
    fn update(
        &mut self,
        index: usize,
        cone: Cone,
        velocity: Vector3<f64>,
        impulse: Vector3<f64>,
    ) -> Vector3<f64>;
}

/// A problem laid out for sweeping. A [`State`] holds three impulses per block.
pub(crate) struct Sweep {
    blocks: Vec<Block>,
    coupling: AnyCoupling,
    free: Vec<Vector3<f64>>,
}

impl Sweep {
    pub(crate) fn new(problem: &Problem) -> Self {
        let blocks = Block::list(problem);
        Self { coupling: AnyCoupling::new(problem, &blocks), blocks, free: Vec::new() }
    }

    pub(crate) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// `N_ii`, padded with zeros.
    pub(crate) fn diagonal(&self, index: usize) -> Matrix3<f64> {
        with_coupling!(&self.coupling, coupling => coupling.diagonal(index))
    }

    /// Takes d, and lays out `guess`.
    pub(crate) fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State {
        self.free = self.blocks.iter().map(|block| block.take(free_velocity)).collect();
        let response = with_coupling!(&self.coupling, coupling => coupling.response_length());
        let mut state = State::zeros(3 * self.blocks.len(), response);
        for (block, impulse) in self.blocks.iter().zip(state.impulses.as_chunks_mut().0) {
            *impulse = block.take(guess).into();
        }
        self.refresh(&mut state);
        state
    }

    /// Recomputes the running velocities, which gather rounding error over many sweeps.
    pub(crate) fn refresh(&self, state: &mut State) {
        state.response.fill(0.0);
        for (index, &impulse) in state.impulses.as_chunks().0.iter().enumerate() {
            with_coupling!(&self.coupling, coupling => {
                coupling.push(index, impulse.into(), &mut state.response);
            });
        }
    }

    /// Updates the blocks that `order` lists.
    pub(crate) fn pass(
        &self,
        state: &mut State,
        order: impl Iterator<Item = usize>,
        local: &mut impl LocalSolver,
    ) {
        let (impulses, response) = (state.impulses.as_chunks_mut().0, &mut *state.response);
        with_coupling!(&self.coupling, coupling => {
            for index in order {
                let old = Vector3::from(impulses[index]);
                let velocity = self.free[index] + coupling.read(index, impulses, response);
                let new = local.update(index, self.blocks[index].cone, velocity, old);
                if new != old {
                    impulses[index] = new.into();
                    coupling.push(index, new - old, response);
                }
            }
        });
    }

    /// Replaces `out` by the velocities of these blocks.
    pub(crate) fn velocities(
        &self,
        state: &State,
        blocks: Range<usize>,
        out: &mut Vec<Vector3<f64>>,
    ) {
        let (impulses, response) = (state.impulses.as_chunks().0, &*state.response);
        out.clear();
        with_coupling!(&self.coupling, coupling => {
            out.extend(blocks.map(|index| self.free[index] + coupling.read(index, impulses, response)));
        });
    }

    /// Writes the impulses in the problem's row order.
    pub(crate) fn impulses(&self, state: &State, out: &mut [f64]) {
        for (block, &impulse) in self.blocks.iter().zip(state.impulses.as_chunks().0) {
            block.put(impulse.into(), out);
        }
    }
}
