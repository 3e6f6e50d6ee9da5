//! Exact factors of the bodies' matrix, which keep the part of it that has not changed.
//!
//! A contact that sticks has the same weight from one Newton step to the next. As in MuJoCo, the sum of
//! such terms is kept, and only the others are added anew.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::product::Square;

use super::Cost;
use super::velocities::{BodyMatrix, BodySolver};
use crate::costs;
use crate::operator::Links;

/// A larger weight is not taken out of the kept sum, since its rounding error would show beside M.
const LARGEST_REMOVED: f64 = 1e5;

/// Storage for the matrix, and then for its factors.
pub(super) trait Factors: Send {
    /// The numbers that it stores, and the nanoseconds of a factorisation without the assembly.
    fn entries(&self) -> usize;
    fn factor_work(&self) -> f64;
    /// Makes the matrix M.
    fn reset(&mut self, links: &Links<'_>) -> Result<(), FactorError>;
    /// Adds a node's `J·K·Jᵀ`.
    fn add(&mut self, links: &Links<'_>, node: usize, weight: Square<'_>);
    fn values(&mut self) -> &mut [f64];
    fn factor(&mut self, budget: Budget) -> Result<(), FactorError>;
    fn solve(&mut self, links: &Links<'_>, side: &mut [f64]);
    fn is_negative(&self) -> bool {
        false
    }
}

pub(super) struct Direct<F> {
    pub(super) factors: F,
    /// The multiplications that form `J·K·Jᵀ`.
    multiplications: f64,
    /// M with the terms of some nodes, which of them those are, and the weights that they had then.
    kept: Vec<f64>,
    is_kept: Vec<bool>,
    weights: Vec<f64>,
}

impl<F: Factors> Direct<F> {
    pub(super) fn new(factors: F, links: &Links<'_>) -> Self {
        let of_node = |node: usize| {
            let own = links.of(node);
            let columns: usize = own.iter().map(|link| links.jacobian(link).columns).sum();
            own.first().map_or(0, |link| usize::from(link.rows) * columns * columns)
        };
        let multiplications = (0..links.nodes()).map(of_node).sum::<usize>() as f64;
        Self {
            factors,
            multiplications,
            kept: Vec::new(),
            is_kept: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Whether keeping this share of the terms saves more than copying the matrix twice costs.
    fn pays_to_keep(&self, share: f64) -> bool {
        share * self.multiplications > 2.0 * self.factors.entries() as f64
    }

    /// Makes the matrix M with the terms of the `unchanged` nodes.
    fn restore(&mut self, matrix: BodyMatrix<'_>, unchanged: &[bool]) -> Result<(), FactorError> {
        let (links, before) = (
            matrix.links,
            BodyMatrix { is_active: &self.is_kept, weights: &self.weights, ..matrix },
        );
        let leaving =
            || (0..self.is_kept.len()).filter(|&node| self.is_kept[node] && !unchanged[node]);
        let is_large =
            |weight: Square<'_>| weight.entries.iter().any(|it| it.abs() > LARGEST_REMOVED);
        if self.is_kept.is_empty() || leaving().filter_map(|node| before.weight(node)).any(is_large)
        {
            self.is_kept.clear();
            self.factors.reset(links)?;
        } else {
            self.factors.values().copy_from_slice(&self.kept);
            for (node, weight) in leaving().filter_map(|node| Some((node, before.weight(node)?))) {
                let entries = Vec::from_iter(weight.entries.iter().map(|entry| -entry));
                self.factors.add(links, node, Square { entries: &entries, ..weight });
            }
        }
        for node in
            (0..links.nodes()).filter(|&it| unchanged[it] && self.is_kept.get(it) != Some(&true))
        {
            matrix.weight(node).inspect(|&weight| self.factors.add(links, node, weight));
        }
        self.factors.values().clone_into(&mut self.kept);
        self.is_kept.clear();
        self.is_kept.extend(unchanged.iter().zip(matrix.is_active).map(|(a, b)| a & b));
        matrix.weights.clone_into(&mut self.weights);
        Ok(())
    }
}

impl<F: Factors> BodySolver for Direct<F> {
    fn cost(&self) -> Cost {
        let copies = 1 + usize::from(self.pays_to_keep(1.0));
        Cost {
            nanoseconds: self.factors.factor_work() + costs::ASSEMBLY.of([self.multiplications]),
            bytes: (copies * self.factors.entries() * size_of::<f64>()) as f64,
        }
    }

    fn factor(
        &mut self,
        matrix: BodyMatrix<'_>,
        unchanged: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError> {
        let nodes = || 0..unchanged.len();
        let staying = nodes().filter(|&node| unchanged[node] && matrix.is_active[node]).count();
        let keeps = self.pays_to_keep(staying as f64 / unchanged.len() as f64);
        if keeps {
            self.restore(matrix, unchanged)?;
        } else {
            self.is_kept.clear();
            self.factors.reset(matrix.links)?;
        }
        for node in nodes().filter(|&node| !(keeps && unchanged[node])) {
            matrix.weight(node).inspect(|&weight| self.factors.add(matrix.links, node, weight));
        }
        self.factors.factor(budget)
    }

    fn solve(
        &mut self,
        matrix: BodyMatrix<'_>,
        side: &mut [f64],
        _: f64,
        _: Budget,
    ) -> Result<(), FactorError> {
        self.factors.solve(matrix.links, side);
        Ok(())
    }

    fn is_negative(&self) -> bool {
        self.factors.is_negative()
    }
}
