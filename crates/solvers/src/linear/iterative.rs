//! Conjugate gradients with an incomplete factor, for a symmetric bodies' matrix in which M is the identity.

use std::ops::Range;

use signorini_problem::{Budget, require_room};
use signorini_sparse::FactorError;
use signorini_sparse::iterative::{Size, Solver};

use super::velocities::{BodyMatrix, BodySolver};
use super::{Cost, Memory};
use crate::costs;
use crate::operator::{Link, Links};

pub(super) struct Iterative {
    size: Size,
    allowed: usize,
    /// Made for the first factorisation.
    solver: Option<Solver>,
    /// The last v, from which the next solve starts.
    velocity: Vec<f64>,
}

/// The freedoms that each node moves.
fn terms(links: &Links<'_>) -> impl Iterator<Item = impl Iterator<Item = Range<usize>>> + Clone {
    let run = |link: &Link| link.first as usize..link.first as usize + links.jacobian(link).columns;
    (0..links.nodes()).map(move |node| links.of(node).iter().map(run))
}

impl Iterative {
    pub(super) fn new(links: &Links<'_>, memory: Memory) -> Self {
        let size = Size::new(&links.bodies, terms(links));
        Self { size, allowed: memory.bytes() as usize, solver: None, velocity: Vec::new() }
    }
}

impl BodySolver for Iterative {
    fn cost(&self) -> Cost {
        let tiles = self.size.tiles() as f64;
        let nanoseconds = costs::GRADIENTS.of([tiles, tiles * tiles.cbrt()]);
        Cost { nanoseconds, bytes: self.size.bytes(self.allowed) as f64 }
    }

    fn factor(
        &mut self,
        matrix: BodyMatrix<'_>,
        _: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError> {
        let (links, mut jacobian) = (matrix.links, Vec::new());
        let solver = match &mut self.solver {
            Some(solver) => solver,
            None => {
                require_room("the factors", self.size.bytes(0) as f64)
                    .map_err(|_| FactorError::TooLarge)?;
                self.solver.insert(Solver::new(&links.bodies, terms(links), self.allowed)?)
            }
        };
        solver.clear();
        for node in 0..links.nodes() {
            let Some(weight) = matrix.weight(node) else { continue };
            jacobian.clear();
            jacobian.extend(
                links.of(node).iter().map(|link| (link.first as usize, links.jacobian(link))),
            );
            solver.add(weight, &jacobian);
        }
        self.velocity.clear();
        self.velocity.resize(links.freedoms(), 0.0);
        solver.factor(&|| budget.expired())
    }

    fn guess(&mut self) -> Option<&mut [f64]> {
        Some(&mut self.velocity)
    }

    fn solve(
        &mut self,
        _: BodyMatrix<'_>,
        side: &mut [f64],
        tolerance: f64,
        budget: Budget,
    ) -> Result<(), FactorError> {
        let solver = self.solver.as_mut().expect("the matrix is factored before it is used");
        let side = &mut side[..self.velocity.len()];
        solver.solve(side, &mut self.velocity, tolerance, &|| budget.expired())?;
        side.copy_from_slice(&self.velocity);
        Ok(())
    }

    fn is_negative(&self) -> bool {
        false
    }
}
