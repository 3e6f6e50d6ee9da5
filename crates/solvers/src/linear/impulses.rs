//! The solve in impulses: block LU of `A + C·N`, on the nodes that have an equation.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::block::{BlockLu, BlockMatrix, Elimination, apply};

use super::{Cost, Equations};
use crate::arithmetic::minus;
use crate::costs;

#[derive(Default)]
pub(super) struct InImpulses<const B: usize> {
    plan: Elimination,
    lu: BlockLu<B>,
    /// The steps of the nodes without an equation, and zero elsewhere.
    known: Vec<[f64; B]>,
}

impl<const B: usize> InImpulses<B> {
    /// Orders the `active` nodes.
    pub(super) fn plan(&mut self, matrix: &BlockMatrix<B>, active: impl Fn(usize) -> bool) -> Cost {
        self.plan.plan(matrix.pattern(), active);
        let products = self.plan.work();
        Cost {
            nanoseconds: costs::BLOCK_FACTORS.of([products, products * B.pow(3) as f64]),
            bytes: (self.plan.fill() * BlockLu::<B>::BYTES_PER_BLOCK) as f64,
        }
    }

    pub(super) fn factor(
        &mut self,
        matrix: &BlockMatrix<B>,
        equations: &Equations<B>,
        budget: Budget,
    ) -> Result<(), FactorError> {
        let equation = |node: usize| [equations.own(node), equations.couplings[node]];
        self.lu.factor(matrix, &mut self.plan, &|| budget.expired(), equation)
    }

    pub(super) fn is_negative(&self) -> bool {
        self.lu.is_negative(&self.plan)
    }

    pub(super) fn solve(
        &mut self,
        matrix: &BlockMatrix<B>,
        equations: &Equations<B>,
        side: &mut [[f64; B]],
    ) {
        let is_known = |(side, is_active): (&[f64; B], &bool)| !is_active && *side != [0.0; B];
        if side.iter().zip(&equations.is_active).any(is_known) {
            let known = |pair: (&[f64; B], _)| if is_known(pair) { *pair.0 } else { [0.0; B] };
            self.known.clear();
            self.known.extend(side.iter().zip(&equations.is_active).map(known));
            for (node, side) in side.iter_mut().enumerate() {
                if let Some(coupling) = equations.coupling(node) {
                    let caused = matrix.add_row_product(node, &self.known, [0.0; B]);
                    *side = minus(side, &apply(coupling, &caused));
                }
            }
        }
        self.lu.solve(&self.plan, side);
    }
}
