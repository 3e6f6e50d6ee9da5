//! A few cheap sweeps on an island, which find most of the contacts that close.
//!
//! It is block Gauss-Seidel with one step of `γ_i ← P(γ_i − ρu_i)` a block. Under Coulomb's law the
//! normal goes first, with the step that solves its own row.

use signorini_sparse::block::Block;

use super::{Island, Point, plus};

/// The work of a sweep in block products, for each block of N and for each node.
const WORK_PER_BLOCK: f64 = 0.4;
const WORK_PER_NODE: f64 = 3.0;
/// No step is longer than this: the scaled diagonal is about 1, unless N has none there.
const LONGEST_STEP: f64 = 10.0;

/// The steps ρ of an island's nodes.
#[derive(Clone, Debug)]
pub(crate) struct Smoother {
    /// For the normal and for the tangents.
    steps: Vec<[f64; 2]>,
}

impl Smoother {
    pub(crate) fn new<const B: usize>(island: &Island<B>) -> Self {
        let steps = |node: usize| {
            let (block, cone) = (diagonal(island, node), island.nodes[node].cone);
            // Gershgorin's bound on the eigenvalues of a part of the block.
            let step = |part: std::ops::Range<usize>| {
                let sum = |row: usize| block[row][part.clone()].iter().map(|x| x.abs()).sum();
                1.0 / part.clone().map(sum).fold(1.0 / LONGEST_STEP, f64::max)
            };
            match island.map.is_coulomb() && cone.mu().is_some() {
                true => [step(0..1), step(1..cone.rows())],
                false => [step(0..cone.rows()); 2],
            }
        };
        Self { steps: (0..island.size()).map(steps).collect() }
    }

    /// The work of one sweep.
    pub(crate) fn work<const B: usize>(island: &Island<B>) -> f64 {
        let blocks = island.matrix.pattern().blocks();
        WORK_PER_BLOCK * blocks as f64 + WORK_PER_NODE * island.size() as f64
    }

    /// Sweeps `count` times, then measures the point.
    pub(crate) fn sweep<const B: usize>(
        &self,
        island: &Island<B>,
        point: &mut Point<B>,
        count: u64,
    ) {
        for _ in 0..count {
            for (index, (node, [normal, tangent])) in
                island.nodes.iter().zip(&self.steps).enumerate()
            {
                let x = point.impulses[index];
                let mut u =
                    island.matrix.add_row_product(index, &point.impulses, island.free[index]);
                let pressure = x[0] - normal * u[0];
                if island.map.is_coulomb() && node.cone.mu().is_some() {
                    let column = diagonal(island, index).map(|row| row[0]);
                    u = plus(&u, pressure.max(0.0) - x[0], &column);
                }
                let mut z = plus(&x, -tangent, &u);
                z[0] = pressure;
                point.impulses[index] = island.map.apply(node.cone, z);
            }
        }
        island.measure(point);
    }
}

#[inline]
fn diagonal<const B: usize>(island: &Island<B>, node: usize) -> &Block<B> {
    &island.matrix.blocks()[island.matrix.pattern().diagonal(node)]
}
