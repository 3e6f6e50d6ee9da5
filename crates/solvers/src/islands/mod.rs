//! A problem as independent islands of equal blocks, for the solvers that factor N.
//!
//! Rows are scaled by the judge's `1/√g`, so every diagonal block is about the identity, thresholds
//! are free of units, and an island's error is its part of the judge's. Cones with fewer than `B`
//! rows are padded with rows that stay zero, and long bilateral cones are cut into blocks.

mod cone_map;
mod factors;
mod smoother;
mod solve;
mod split;

use std::array::from_fn;

use cone_map::ConeMap;
pub(crate) use factors::{Factors, Memory};
use signorini_problem::Cone;
use signorini_sparse::block::BlockMatrix;
pub(crate) use smoother::Smoother;
pub(crate) use solve::{Family, Goal, Halt, Islands, Method, Tally, prepare};

/// One block row: a cone, or a piece of a bilateral one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) cone: Cone,
    /// Its first row in the problem.
    start: usize,
    /// `√g`.
    root: f64,
}

/// Cones that N couples to no others, with their scaled N and d.
#[derive(Clone, Debug)]
pub(crate) struct Island<const B: usize> {
    pub(crate) nodes: Vec<Node>,
    pub(crate) matrix: BlockMatrix<B>,
    pub(crate) free: Vec<[f64; B]>,
    pub(crate) map: ConeMap,
}

/// Scaled impulses on an island, with their velocities and their part of the judge's `‖e‖`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Point<const B: usize> {
    pub(crate) impulses: Vec<[f64; B]>,
    pub(crate) velocities: Vec<[f64; B]>,
    /// Infinite if the impulses are not finite.
    pub(crate) error: f64,
}

impl<const B: usize> Island<B> {
    pub(crate) fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Brings the velocities and the error up to date with the impulses.
    pub(crate) fn measure(&self, point: &mut Point<B>) {
        let velocity = |(row, free): (usize, &[f64; B])| {
            self.matrix.add_row_product(row, &point.impulses, *free)
        };
        point.velocities.clear();
        point.velocities.extend(self.free.iter().enumerate().map(velocity));
        let rows = self.nodes.iter().zip(&point.impulses).zip(&point.velocities);
        let error = norm(rows.map(|((node, x), u)| self.map.error(node.cone, x, u)));
        // As for the judge, runaway impulses must not pass by cancellation.
        let rounding = f64::EPSILON * norm(point.impulses.iter().copied());
        let finite = (error + rounding).is_finite();
        point.error = if finite { error.max(rounding) } else { f64::INFINITY };
    }

    /// The error of zero impulses, which is the natural unit of impulses and velocities.
    pub(crate) fn load(&self) -> f64 {
        let rows = self.nodes.iter().zip(&self.free);
        norm(rows.map(|(node, free)| self.map.error(node.cone, &[0.0; B], free)))
    }

    /// The island's part of a vector of the problem, each row times `weight(√g)`.
    fn gather(&self, values: &[f64], weight: impl Fn(f64) -> f64) -> Vec<[f64; B]> {
        let of_node = |node: &Node| {
            let (rows, weight) = (&values[node.start..][..node.cone.rows()], weight(node.root));
            from_fn(|row| rows.get(row).map_or(0.0, |value| value * weight))
        };
        self.nodes.iter().map(of_node).collect()
    }

    /// Writes scaled impulses, given in multiples of `unit`, among those of the problem.
    fn scatter(&self, scaled: &[[f64; B]], unit: f64, impulses: &mut [f64]) {
        for (node, scaled) in self.nodes.iter().zip(scaled) {
            let (rows, weight) =
                (&mut impulses[node.start..][..node.cone.rows()], unit / node.root);
            rows.iter_mut().zip(scaled).for_each(|(impulse, scaled)| *impulse = scaled * weight);
        }
    }
}

/// The length of the part of `z` after its first entry.
#[inline]
pub(crate) fn slip<const B: usize>(z: &[f64; B]) -> f64 {
    z[1..].iter().map(|tangent| tangent * tangent).sum::<f64>().sqrt()
}

#[inline]
pub(crate) fn dot<const B: usize>(a: &[f64; B], b: &[f64; B]) -> f64 {
    (1..B).fold(a[0] * b[0], |sum, k| sum + a[k] * b[k])
}

#[inline]
pub(crate) fn minus<const B: usize>(a: &[f64; B], b: &[f64; B]) -> [f64; B] {
    from_fn(|k| a[k] - b[k])
}

/// `a + scale·b`.
#[inline]
pub(crate) fn plus<const B: usize>(a: &[f64; B], scale: f64, b: &[f64; B]) -> [f64; B] {
    from_fn(|k| a[k] + scale * b[k])
}

#[inline]
pub(crate) fn norm<const B: usize>(blocks: impl IntoIterator<Item = [f64; B]>) -> f64 {
    blocks.into_iter().map(|block| dot(&block, &block)).sum::<f64>().sqrt()
}
