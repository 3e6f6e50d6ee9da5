//! The Jacobian of a factored problem, cut into bodies and weighted by their masses.
//!
//! Where `M = LᵀL` has small blocks, `J = DᵀL⁻¹` gives `N = JJᵀ`, and M is needed no more. Any other M leaves
//! `J = Dᵀ`. A term of J is a *span*: the rows of one cone, or one row of a bilateral cone.

use std::iter::repeat_n;
use std::time::Instant;

use signorini_sparse::filled;
use signorini_sparse::jacobian::{Jacobian, LANES, Weights};

use super::Factored;
use crate::{Cone, Cones};

/// The freedoms of a particle. A rigid body has twice as many.
const HALF: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct Weighted {
    pub(crate) jacobian: Jacobian,
    /// Of N.
    pub(crate) diagonal: Vec<f64>,
    /// What it took to make these.
    pub(crate) seconds: f64,
}

impl Weighted {
    /// The `cones` have as many rows as D has columns.
    pub(crate) fn new(factored: &Factored, cones: &Cones) -> Self {
        let (start, mut heights) = (Instant::now(), Vec::with_capacity(cones.len()));
        for cone in cones.iter() {
            match *cone {
                Cone::Bilateral { rows } => heights.extend(repeat_n(1, rows as usize)),
                cone => heights.push(cone.rows() as u8),
            }
        }
        let (ends, columns) = (find_bodies(factored, &heights), factored.jacobian().csc_data());
        let weights = match factored.roots() {
            Some(roots) => Weights::new(&ends, |row| roots.row(row)),
            None => Weights::new(&ends, |_| (&[], 1.0)),
        };
        let (jacobian, squares) = weights.weigh(columns, &heights);
        let diagonal = factored.diagonal_by_solves().unwrap_or(squares);
        Self { jacobian, diagonal, seconds: start.elapsed().as_secs_f64() }
    }

    /// `out = JJᵀ·impulses`.
    pub(crate) fn multiply(&self, impulses: &[f64], out: &mut [f64]) {
        let mut velocities = filled([0.0; LANES], self.jacobian.bodies());
        self.jacobian.momenta(impulses, None, &mut velocities);
        out.fill(0.0);
        self.jacobian.add_velocities(&velocities, None, out);
    }
}

/// Where the freedoms of each rigid body, particle or robot end.
///
/// M often shows only single freedoms. These are first taken in threes. Two such halves are one rigid body if
/// every span that touches the second touches the first too. One row tells that for its span: a tangent, since
/// the normal of a sphere does not turn it, and a rolling moment does nothing else.
fn find_bodies(factored: &Factored, heights: &[u8]) -> Vec<usize> {
    let (size, (starts, freedoms, _)) = (factored.mass().nrows(), factored.jacobian().csc_data());
    let is_cut = |&at: &usize| at == size || factored.roots().is_none_or(|roots| roots.is_cut(at));
    let mut ends = Vec::with_capacity(size);
    ends.extend((1..=size).filter(is_cut));
    merge(&mut ends, HALF, |_| true);
    let mut owners = Vec::with_capacity(size);
    ends.iter().zip(0_u32..).for_each(|(&end, half)| owners.resize(end, half));
    // Whether each half has only been touched with the one before it.
    let (mut follows, mut row) = (Vec::from_iter(ends.iter().map(|_| None)), 0);
    for height in heights.iter().map(|&height| usize::from(height)) {
        let (column, mut last) = (row + usize::from(height > 1), u32::MAX);
        for half in freedoms[starts[column]..starts[column + 1]].iter().map(|&it| owners[it]) {
            if half != last {
                let own = &mut follows[half as usize];
                (*own, last) = (Some(half == last.wrapping_add(1) && *own != Some(false)), half);
            }
        }
        row += height;
    }
    merge(&mut ends, 2 * HALF, |half| follows[half] == Some(true));
    ends
}

/// Puts each of the parts with these `ends` into the group before it, if it `joins` that and they have at
/// `most` so many freedoms.
fn merge(ends: &mut Vec<usize>, most: usize, joins: impl Fn(usize) -> bool) {
    let (mut start, mut last) = (0, 0);
    for part in 1..ends.len() {
        if ends[part] - start > most || !joins(part) {
            (start, last) = (ends[last], last + 1);
        }
        ends[last] = ends[part];
    }
    ends.truncate(last + 1);
}
