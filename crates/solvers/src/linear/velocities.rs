//! The solve in velocities. With the *weight* `K = A⁻¹C` and `c = A⁻¹b` for each node,
//!
//! ```text
//! (M + J·K·Jᵀ)·v = J·c        Δ = c − K·Jᵀv        NΔ = Jᵀv
//! ```
//!
//! The matrix has the graph of the bodies, which is far smaller than that of the contacts. M is the
//! identity where the Jacobians are weighted.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, apply, identity, inverse, product};
use signorini_sparse::product::{SPARE, Square};

use super::assembly::{Direct, Factors};
use super::dense::Dense;
use super::iterative::Iterative;
use super::sparse::Sparse;
use super::{Cost, Equations, Memory};
use crate::arithmetic::minus;
use crate::costs;
use crate::operator::Links;

/// The matrix `M + J·K·Jᵀ`.
#[derive(Clone, Copy)]
pub(super) struct BodyMatrix<'a> {
    pub(super) links: &'a Links<'a>,
    pub(super) is_active: &'a [bool],
    /// Each node's K, in a block of `width` rows. It is zero where the node is not active.
    pub(super) weights: &'a [f64],
    pub(super) width: usize,
}

impl<'a> BodyMatrix<'a> {
    /// The node's K, if it is active and moves a body.
    #[inline]
    pub(super) fn weight(self, node: usize) -> Option<Square<'a>> {
        let entries = &self.weights[node * self.width * self.width..][..self.width * self.width];
        let rows = self.links.of(node).first()?.rows.into();
        self.is_active[node].then_some(Square { entries, rows, strides: [self.width, 1] })
    }
}

/// A way to solve with the bodies' matrix.
pub(super) trait BodySolver: Send {
    fn cost(&self) -> Cost;

    /// Gets ready to solve with `matrix`. It is told whose weights are those of its last success.
    fn factor(
        &mut self,
        matrix: BodyMatrix<'_>,
        unchanged: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError>;

    /// Replaces `J·c` by v. Both have [`SPARE`] zeros after their end. The error of v is at most
    /// `tolerance`, in the norm of the matrix.
    fn solve(
        &mut self,
        matrix: BodyMatrix<'_>,
        side: &mut [f64],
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
    velocity: Vec<f64>,
    pub(super) product: Vec<[f64; B]>,
}

/// The cheapest solver for these links that fits, or else the smallest. Dense factors that cost less than an
/// analysis are taken without one.
fn cheapest(
    links: &Links<'_>,
    symmetric: bool,
    memory: Memory,
) -> Result<Box<dyn BodySolver>, String> {
    let symmetric = symmetric && links.mass.is_none_or(|factored| factored.is_symmetric());
    let mut solvers = Vec::<Box<dyn BodySolver>>::new();
    if symmetric && links.mass.is_none() {
        let dense = Direct::new(Dense::new(links), links);
        let analysis = costs::ANALYSIS.of([links.freedoms() as f64]);
        if dense.factors.factor_work() <= analysis && dense.cost().bytes <= memory.bytes() {
            return Ok(Box::new(dense));
        }
        solvers = vec![Box::new(dense), Box::new(Iterative::new(links, memory))];
    }
    match Sparse::new(links, symmetric, memory) {
        Ok(sparse) => solvers.push(Box::new(Direct::new(sparse, links))),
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
        self.solver.factor(matrix(links, equations, &self.weights), &equations.unchanged, budget)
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
        self.velocity.resize(links.freedoms() + SPARE, 0.0);
        links.momentum(side, &mut self.velocity);
        self.solver.solve(
            matrix(links, equations, &self.weights),
            &mut self.velocity,
            tolerance,
            budget,
        )?;
        self.product.resize(side.len(), [0.0; B]);
        let weights = if self.weights.is_empty() { &equations.couplings } else { &self.weights };
        for (node, (side, caused)) in side.iter_mut().zip(&mut self.product).enumerate() {
            *caused = links.read(node, &self.velocity, [0.0; B]);
            if equations.is_active[node] {
                *side = minus(side, &apply(&weights[node], caused));
            }
        }
        Ok(())
    }
}

fn matrix<'a, const B: usize>(
    links: &'a Links<'_>,
    equations: &'a Equations<B>,
    weights: &'a [Block<B>],
) -> BodyMatrix<'a> {
    let weights = if weights.is_empty() { &equations.couplings } else { weights };
    BodyMatrix {
        links,
        is_active: &equations.is_active,
        weights: weights.as_flattened().as_flattened(),
        width: B,
    }
}
