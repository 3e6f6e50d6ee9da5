//! The solve in velocities. With the *weight* `K = A⁻¹C` and `c = A⁻¹b` for each node,
//!
//! ```text
//! (M + JᵀKJ)·v = Jᵀc        Δ = c − K·Jv        NΔ = Jv
//! ```
//!
//! The matrix has the graph of the bodies, which is far smaller than that of the contacts. M is the
//! identity where the Jacobians are weighted.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, apply, identity, inverse, product};
use signorini_sparse::jacobian::{LANES, Row, Sum};
use signorini_sparse::tiles::Tiles;

use super::assembly::{Direct, Factors};
use super::iterative::Iterative;
use super::sparse::Sparse;
use super::{Cost, Equations, Memory};
use crate::arithmetic::minus;
use crate::costs;
use crate::operator::Links;

/// With more entries than this for each body, supernodes are as fast as tiles, and they use every thread. Beds of
/// 500 spheres have about 800, and those of 2,000 about 1,400.
const THIN: usize = 1000;

/// A way to solve with the bodies' matrix.
pub(super) trait BodySolver: Send {
    fn cost(&self) -> Cost;

    /// Tries to become the cheapest solver for other links with symmetric weights, in the memory that it has.
    fn move_to(&mut self, _: &Links<'_>) -> bool {
        false
    }

    /// Gets ready to solve with M plus the `sum`. It is told whose weights are those of its last success.
    fn factor(
        &mut self,
        links: &Links<'_>,
        sum: Sum<'_>,
        unchanged: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError>;

    /// Replaces `Jᵀc` by v. The error of v is at most `tolerance`, in the norm of the matrix.
    fn solve(
        &mut self,
        links: &Links<'_>,
        side: &mut [Row],
        tolerance: f64,
        budget: Budget,
    ) -> Result<(), FactorError>;

    /// The v from which the next solve starts, if that matters.
    fn guess(&mut self) -> Option<&mut [f64]> {
        None
    }

    /// Whether the determinant is negative.
    fn is_negative(&self) -> bool;
}

pub(super) struct InVelocities<const B: usize> {
    pub(super) solver: Box<dyn BodySolver>,
    pub(super) is_iterative: bool,
    /// Each node's K and `A⁻¹`. Both are empty if every A is the identity, so that K is C.
    weights: Vec<Block<B>>,
    inverses: Vec<Block<B>>,
    /// v and `NΔ` of the last solve.
    velocity: Vec<Row>,
    pub(super) product: Vec<[f64; B]>,
}

/// The cheapest solver for these links that fits, or else the smallest. Tiles that cost less than an analysis
/// are taken without one.
fn cheapest(
    links: &Links<'_>,
    symmetric: bool,
    memory: Memory,
) -> Result<Box<dyn BodySolver>, String> {
    let symmetric = symmetric && links.mass.is_none_or(|factored| factored.is_symmetric());
    let (jacobian, is_definite) = (&links.jacobian, symmetric && links.mass.is_none());
    let analysis = costs::ANALYSIS.of([jacobian.bodies() as f64]);
    let mut solvers = Vec::<Box<dyn BodySolver>>::new();
    if is_definite && jacobian.bodies() <= Tiles::MOST_ORDERED {
        let tiles = Box::new(Direct::new(Tiles::new(jacobian), links));
        if tiles.factors.factor_work() <= analysis && tiles.cost().bytes <= memory.bytes() {
            return Ok(tiles);
        }
    }
    if is_definite {
        solvers.push(Box::new(Iterative::new(links, memory)));
    }
    match Sparse::new(links, symmetric, memory) {
        Ok(sparse) => {
            if is_definite && sparse.entries() <= THIN * jacobian.bodies() {
                let tiles = Tiles::in_order(jacobian, sparse.order());
                solvers.push(Box::new(Direct::new(tiles, links)));
            }
            solvers.push(Box::new(Direct::new(sparse, links)));
        }
        Err(reason) if solvers.is_empty() => return Err(reason),
        Err(_) => {}
    }
    let rank = |solver: &dyn BodySolver| match solver.cost() {
        Cost { nanoseconds, bytes } if bytes <= memory.bytes() => (false, nanoseconds as u64),
        Cost { bytes, .. } => (true, bytes as u64),
    };
    Ok(solvers.into_iter().min_by_key(|solver| rank(&**solver)).expect("one applies"))
}

impl<const B: usize> InVelocities<B> {
    pub(super) fn new(links: &Links<'_>, symmetric: bool, memory: Memory) -> Result<Self, String> {
        let mut solver = cheapest(links, symmetric, memory)?;
        Ok(Self {
            is_iterative: solver.guess().is_some(),
            solver,
            weights: Vec::new(),
            inverses: Vec::new(),
            velocity: Vec::new(),
            product: Vec::new(),
        })
    }

    pub(super) fn cost(&self) -> Cost {
        self.solver.cost()
    }

    pub(super) fn factor(
        &mut self,
        links: &Links<'_>,
        equations: &Equations<B>,
        budget: Budget,
    ) -> Result<(), FactorError> {
        self.inverses.clear();
        self.weights.clear();
        for ((own, coupling), &is_active) in
            equations.owns.iter().zip(&equations.couplings).zip(&equations.is_active)
        {
            let is_unit = !is_active || *own == identity(1.0);
            let inverse =
                if is_unit { *own } else { inverse(*own).ok_or(FactorError::Singular)? };
            self.weights.push(if is_unit { *coupling } else { product(&inverse, coupling) });
            self.inverses.push(inverse);
        }
        let weights = if self.weights.is_empty() { &equations.couplings } else { &self.weights };
        let sum = sum(links, &equations.is_active, weights);
        self.solver.factor(links, sum, &equations.unchanged, budget)
    }

    pub(super) fn is_negative(&self) -> bool {
        self.solver.is_negative()
    }

    pub(super) fn solve(
        &mut self,
        links: &Links<'_>,
        equations: &Equations<B>,
        side: &mut [[f64; B]],
        (tolerance, budget): (f64, Budget),
    ) -> Result<(), FactorError> {
        side.iter_mut()
            .zip(&self.inverses)
            .for_each(|(side, inverse)| *side = apply(inverse, side));
        self.velocity.resize(links.jacobian.bodies(), [0.0; LANES]);
        links.jacobian.momenta(side.as_flattened(), Some(B), &mut self.velocity);
        self.solver.solve(links, &mut self.velocity, tolerance, budget)?;
        self.product.clear();
        self.product.resize(side.len(), [0.0; B]);
        links.jacobian.add_velocities(&self.velocity, Some(B), self.product.as_flattened_mut());
        let weights = if self.weights.is_empty() { &equations.couplings } else { &self.weights };
        let nodes = self.product.iter().zip(weights).zip(&equations.is_active);
        for (side, ((caused, weight), &is_active)) in side.iter_mut().zip(nodes) {
            if is_active {
                *side = minus(side, &apply(weight, caused));
            }
        }
        Ok(())
    }
}

/// `JᵀKJ` on the nodes that are active.
pub(super) fn sum<'a, const B: usize>(
    links: &'a Links<'_>,
    is_active: &'a [bool],
    weights: &'a [Block<B>],
) -> Sum<'a> {
    let weights = weights.as_flattened().as_flattened();
    Sum { jacobian: &links.jacobian, is_added: is_active, weights, width: B }
}
