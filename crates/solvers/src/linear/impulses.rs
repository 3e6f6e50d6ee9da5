//! The solve in impulses: block LU of `A + C·N`, on the nodes that have an equation.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, BlockLu, BlockMatrix, Elimination, apply, block, product};

use super::Equation;
use crate::layout::vector::minus;

/// Nanoseconds for a product of two blocks, and more for each of its multiplications.
const WORK_PER_PRODUCT: f64 = 1.0;
const WORK_PER_MULTIPLICATION: f64 = 0.18;

#[derive(Default)]
pub(super) struct InImpulses<const B: usize> {
    plan: Elimination,
    lu: BlockLu<B>,
    /// The steps of the nodes without an equation, and zero elsewhere.
    known: Vec<[f64; B]>,
}

impl<const B: usize> InImpulses<B> {
    /// Orders the `active` nodes. Returns the nanoseconds and the bytes of their factorisation.
    pub(super) fn plan(
        &mut self,
        matrix: &BlockMatrix<B>,
        active: impl Fn(usize) -> bool,
    ) -> (f64, f64) {
        self.plan.plan(matrix.pattern(), active);
        let each = WORK_PER_PRODUCT + WORK_PER_MULTIPLICATION * B.pow(3) as f64;
        (each * self.plan.work(), (self.plan.fill() * size_of::<Block<B>>()) as f64)
    }

    pub(super) fn factor(
        &mut self,
        matrix: &BlockMatrix<B>,
        equations: &[Option<Equation<B>>],
        budget: Budget,
    ) -> Result<(), FactorError> {
        self.lu.factor(
            matrix.pattern(),
            &self.plan,
            || budget.expired(),
            |row, column, slot| {
                let Some(Equation { own, coupling }) = &equations[row] else {
                    return [[0.0; B]; B];
                };
                let coupled = product(coupling, &matrix.blocks()[slot]);
                if row == column { block(|i, j| coupled[i][j] + own[i][j]) } else { coupled }
            },
        )
    }

    pub(super) fn is_negative(&self) -> bool {
        self.lu.is_negative()
    }

    pub(super) fn solve(
        &mut self,
        matrix: &BlockMatrix<B>,
        equations: &[Option<Equation<B>>],
        side: &mut [[f64; B]],
    ) {
        let is_known =
            |(side, equation): (&[f64; B], &Option<_>)| equation.is_none() && *side != [0.0; B];
        if side.iter().zip(equations).any(is_known) {
            let known = |pair: (&[f64; B], _)| if is_known(pair) { *pair.0 } else { [0.0; B] };
            self.known.clear();
            self.known.extend(side.iter().zip(equations).map(known));
            for (node, (side, equation)) in side.iter_mut().zip(equations).enumerate() {
                if let Some(Equation { coupling, .. }) = equation {
                    let caused = matrix.add_row_product(node, &self.known, [0.0; B]);
                    *side = minus(side, &apply(coupling, &caused));
                }
            }
        }
        self.lu.solve(&self.plan, side);
    }
}
