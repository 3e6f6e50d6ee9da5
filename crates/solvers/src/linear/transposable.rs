//! Factors of `A + C·N` that are made once, and solve with that matrix or with its transpose.
//!
//! They are always supernodal, and so backward stable even where the matrix is nearly singular. Those of a
//! [`LinearSolver`](super::LinearSolver) may be faster, but leave an error for the next Newton step to mend.

use signorini_problem::{Budget, require_room};
use signorini_sparse::block::{Block, apply, apply_transposed, block, identity, inverse, product};
use signorini_sparse::jacobian::LANES;
use signorini_sparse::supernodal::{self, Analysis, Method};

use super::assembly::Factors;
use super::sparse::Sparse;
use super::velocities::sum;
use super::{Equation, Failure, Memory};
use crate::arithmetic::minus;
use crate::operator::{Links, Matrix, System};

/// The nodes without an equation are left out: their part of a right-hand side is zero, and stays so.
#[allow(clippy::large_enum_variant, reason = "a derivative has exactly one")]
pub(crate) enum Transposable<const B: usize> {
    /// The matrix itself, and the place of each of its rows among those of the padded nodes.
    Impulses(supernodal::Factors, Vec<usize>),
    /// The [bodies' matrix](super::velocities), and each node's `A⁻¹` and K.
    Velocities(Sparse, Vec<Block<B>>, Vec<Block<B>>),
}

fn require_room_for(entries: usize) -> Result<(), Failure> {
    let bytes = entries as f64 * size_of::<f64>() as f64;
    require_room("the factors", bytes).map_err(|cause| Failure::TooLarge(cause.to_string()))
}

impl<const B: usize> Transposable<B> {
    /// `symmetric` says whether every `A_i⁻¹C_i` is symmetric and semidefinite.
    pub(crate) fn new(
        system: &System<'_, B>,
        equations: &[Option<Equation<B>>],
        symmetric: bool,
    ) -> Result<Self, Failure> {
        let matrix = match &*system.matrix {
            Matrix::Links(links) => return Self::in_velocities(links, equations, symmetric),
            Matrix::Blocks(matrix) => matrix,
        };
        let rows = |node: usize| equations[node].as_ref().map_or(0, |_| system.nodes[node].rows);
        let (pattern, mut places) = (matrix.pattern(), Vec::new());
        let analysis = Analysis::new(pattern, rows);
        require_room_for(analysis.entries(Method::Lu))?;
        let mut factors = supernodal::Factors::new(&analysis, Method::Lu)?;
        for (node, equation) in equations.iter().enumerate() {
            let Some(Equation { own, coupling }) = equation else { continue };
            places.extend(B * node..B * node + rows(node));
            let mut add = |other: usize, block: &Block<B>| {
                let slot = factors.slot(node, other);
                for (i, row) in block.iter().enumerate().take(rows(node)) {
                    (0..rows(other)).for_each(|j| factors.add_entry(slot, [i, j], row[j]));
                }
            };
            add(node, own);
            for (&other, slot) in pattern.row(node).iter().zip(pattern.slots(node)) {
                add(other as usize, &product(coupling, &matrix.block(slot)));
            }
        }
        factors.factor(&|| false)?;
        Ok(Self::Impulses(factors, places))
    }

    fn in_velocities(
        links: &Links<'_>,
        equations: &[Option<Equation<B>>],
        symmetric: bool,
    ) -> Result<Self, Failure> {
        let parts = |equation: &Option<Equation<B>>| {
            let Some(Equation { own, coupling }) = equation else {
                return Some((identity(0.0), identity(0.0)));
            };
            let inverse = inverse(*own)?;
            let weight = product(&inverse, coupling);
            // Cholesky's method reads one triangle, and a large weight's rounding is not small beside M.
            let mean = block(|i, j| 0.5 * (weight[i][j] + weight[j][i]));
            Some((inverse, if symmetric { mean } else { weight }))
        };
        let (inverses, weights): (Vec<_>, Vec<_>) =
            equations.iter().map(parts).collect::<Option<_>>().ok_or(Failure::Singular)?;
        // An M that is given whole need not be definite.
        let mut factors = Sparse::new(links, symmetric && links.mass.is_none(), Memory::UNLIMITED)
            .map_err(Failure::TooLarge)?;
        require_room_for(factors.entries())?;
        factors.reset(links)?;
        let is_active = &Vec::from_iter(equations.iter().map(Option::is_some));
        factors.add(sum(links, is_active, &weights));
        factors.factor(Budget::new(1))?;
        Ok(Self::Velocities(factors, inverses, weights))
    }

    /// Replaces the right-hand side by the solution.
    pub(crate) fn solve(
        &mut self,
        system: &System<'_, B>,
        side: &mut [[f64; B]],
        transposed: bool,
    ) {
        match (self, &*system.matrix) {
            (Self::Impulses(factors, places), _) => {
                let side = side.as_flattened_mut();
                let mut kept = Vec::from_iter(places.iter().map(|&at| side[at]));
                match transposed {
                    true => factors.solve_transposed(&mut kept, &mut Vec::new()),
                    false => factors.solve(&mut kept, &mut Vec::new()),
                }
                places.iter().zip(kept).for_each(|(&at, entry)| side[at] = entry);
            }
            (Self::Velocities(factors, inverses, weights), Matrix::Links(links)) => {
                let mut velocity = vec![[0.0; LANES]; links.jacobian.bodies()];
                for (node, side) in side.iter_mut().enumerate() {
                    if transposed {
                        links
                            .jacobian
                            .term(node)
                            .push(&apply_transposed(&weights[node], side), &mut velocity);
                    } else {
                        *side = apply(&inverses[node], side);
                        links.jacobian.term(node).push(side, &mut velocity);
                    }
                }
                match transposed {
                    true => factors.solve_transposed(links, &mut velocity),
                    false => factors.solve(links, &mut velocity),
                }
                for (node, side) in side.iter_mut().enumerate() {
                    let caused = links.jacobian.term(node).read(&velocity, [0.0; B]);
                    *side = match transposed {
                        true => apply_transposed(&inverses[node], &minus(side, &caused)),
                        false => minus(side, &apply(&weights[node], &caused)),
                    };
                }
            }
            _ => unreachable!("factors follow one system"),
        }
    }
}
