//! A problem as independent islands of equal blocks, for the solvers that factor N.
//!
//! Rows are scaled by the judge's `1/√g`, so every diagonal block is about the identity, thresholds
//! are free of units, and an island's error is its part of the judge's. Cones with fewer than `B`
//! rows are padded with rows that stay zero, and long bilateral cones are cut into blocks.

mod cone_map;
mod split;

use std::array::from_fn;

pub(crate) use cone_map::ConeMap;
use signorini_problem::Cone;
use signorini_sparse::block::BlockMatrix;
pub(crate) use split::split;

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

impl<const B: usize> Island<B> {
    pub(crate) fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Takes the island's part of d.
    pub(crate) fn set_free_velocity(&mut self, free_velocity: &[f64]) {
        self.free = self.gather(free_velocity, |root| 1.0 / root);
    }

    /// The island's part of the problem's impulses, scaled.
    pub(crate) fn read(&self, impulses: &[f64]) -> Vec<[f64; B]> {
        self.gather(impulses, |root| root)
    }

    /// The reverse of [`read`](Self::read).
    pub(crate) fn write(&self, scaled: &[[f64; B]], impulses: &mut [f64]) {
        for (node, scaled) in self.nodes.iter().zip(scaled) {
            let rows = impulses[node.start..][..node.cone.rows()].iter_mut();
            rows.zip(scaled).for_each(|(impulse, scaled)| *impulse = scaled / node.root);
        }
    }

    fn gather(&self, values: &[f64], weight: impl Fn(f64) -> f64) -> Vec<[f64; B]> {
        let of_node = |node: &Node| {
            let (rows, weight) = (&values[node.start..][..node.cone.rows()], weight(node.root));
            from_fn(|row| rows.get(row).map_or(0.0, |value| value * weight))
        };
        self.nodes.iter().map(of_node).collect()
    }

    /// `out = N·impulses + d`.
    pub(crate) fn velocities(&self, impulses: &[[f64; B]], out: &mut [[f64; B]]) {
        for (row, (out, free)) in out.iter_mut().zip(&self.free).enumerate() {
            *out = self.matrix.add_row_product(row, impulses, *free);
        }
    }

    /// The island's part of the judge's `‖e‖`.
    pub(crate) fn error(&self, impulses: &[[f64; B]], velocities: &[[f64; B]]) -> f64 {
        let rows = self.nodes.iter().zip(impulses).zip(velocities);
        norm(rows.map(|((node, x), u)| self.map.error(node.cone, x, u)))
    }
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
