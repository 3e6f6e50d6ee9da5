//! Conjugate gradients with an incomplete factor, for a symmetric bodies' matrix in which M is the identity.

use std::ops::Range;

use signorini_problem::{Budget, require_room};
use signorini_sparse::FactorError;
use signorini_sparse::iterative::{Size, Solver, Strided};
use signorini_sparse::jacobian::{LANES, Row, Sum};

use super::velocities::BodySolver;
use super::{Cost, Memory};
use crate::costs;
use crate::operator::Links;

pub(super) struct Iterative {
    size: Size,
    allowed: usize,
    /// Made for the first factorisation.
    solver: Option<Solver>,
    /// The last v, from which the next solve starts.
    velocity: Vec<Row>,
    scratch: [Vec<f64>; 2],
}

/// The freedoms that each node moves.
fn terms(links: &Links<'_>) -> impl Iterator<Item = impl Iterator<Item = Range<usize>>> + Clone {
    let jacobian = &links.jacobian;
    jacobian.iter().map(|term| term.bodies.iter().map(|&body| jacobian.freedoms(body)))
}

impl Iterative {
    pub(super) fn new(links: &Links<'_>, memory: Memory) -> Self {
        let size = Size::new(links.jacobian.cuts(), terms(links));
        Self {
            size,
            allowed: memory.bytes() as usize,
            solver: None,
            velocity: Vec::new(),
            scratch: Default::default(),
        }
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
        links: &Links<'_>,
        sum: Sum<'_>,
        _: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError> {
        let (jacobian, mut runs) = (&links.jacobian, Vec::new());
        let solver = match &mut self.solver {
            Some(solver) => solver,
            None => {
                require_room("the factors", self.size.bytes(0) as f64)
                    .map_err(|_| FactorError::TooLarge)?;
                self.solver.insert(Solver::new(links.jacobian.cuts(), terms(links), self.allowed)?)
            }
        };
        solver.clear();
        for (node, term) in jacobian.iter().enumerate() {
            let Some(entries) = sum.weight(node) else { continue };
            runs.clear();
            runs.extend(term.links().map(|(body, rows)| {
                let (own, entries) = (jacobian.freedoms(body), rows.as_flattened());
                (own.start, Strided { entries, size: own.len(), stride: LANES })
            }));
            solver.add(Strided { entries, size: term.height, stride: sum.width }, &runs);
        }
        self.velocity.clear();
        self.velocity.resize(jacobian.bodies(), [0.0; LANES]);
        solver.factor(&|| budget.expired())
    }

    fn guess(&mut self) -> Option<&mut [f64]> {
        Some(self.velocity.as_flattened_mut())
    }

    fn solve(
        &mut self,
        links: &Links<'_>,
        side: &mut [Row],
        tolerance: f64,
        budget: Budget,
    ) -> Result<(), FactorError> {
        let solver = self.solver.as_mut().expect("the matrix is factored before it is used");
        let (jacobian, [first, second]) = (&links.jacobian, &mut self.scratch);
        jacobian.packed(side, first, |side| {
            jacobian.packed(&mut self.velocity, second, |velocity| {
                solver.solve(side, velocity, tolerance, &|| budget.expired())
            })
        })?;
        side.copy_from_slice(&self.velocity);
        Ok(())
    }

    fn is_negative(&self) -> bool {
        false
    }
}
