//! Pairs of shapes that are kept from step to step, as in a Verlet list.
//!
//! Each shape has a ball with some room to spare. While its path stays within that, the pairs of those
//! balls include every pair that a new search would find. Detection tests each of them as that search
//! would, so the contacts do not depend on when the list was made.

use signorini_problem::parallel;
use signorini_sparse::groups::Groups;

use super::grid::{Ball, Grid};

/// The room to spare, as a share of a ball's radius. It adds a third to the pairs of a random packing.
const SKIN: f64 = 0.1;
/// The share of its spare ball that a ball may fill. The rest is for rounding.
const FULL: f64 = 1.0 - 1e-9;

#[derive(Debug)]
pub(crate) struct Neighbours {
    /// For each collider.
    balls: Vec<Ball>,
    /// In increasing order, as is each pair.
    pub(super) pairs: Vec<[u32; 2]>,
}

impl Neighbours {
    /// Those of each collider's swept ball; `None` if there are over `most` pairs.
    pub(super) fn new(swept: &[Ball], most: usize) -> Option<Self> {
        let spare = |at: usize| Ball { radius: (1.0 + SKIN) * swept[at].radius, ..swept[at] };
        let balls = parallel::map(swept.len(), spare);
        let mut pairs = Grid::new(&balls).pairs(most)?;
        parallel::update(&mut pairs, |_, pair| {
            *pair = [pair[0].min(pair[1]), pair[0].max(pair[1])]
        });
        for side in [1, 0] {
            pairs = Groups::sorted(balls.len(), pairs.iter().map(|&pair| (pair[side], pair)))
                .into_items();
        }
        Some(Self { balls, pairs })
    }

    /// Whether each of these `swept` balls is still within its own.
    pub(super) fn hold(&self, swept: &[Ball]) -> bool {
        let holds = |at: usize| {
            let (ball, spare) = (&swept[at], &self.balls[at]);
            let reach = (ball.center - spare.center).norm() + ball.radius;
            !ball.exists() || reach <= FULL * spare.radius
        };
        parallel::all(swept.len(), holds)
    }
}
