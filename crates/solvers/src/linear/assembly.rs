//! Exact factors of the bodies' matrix, which keep the part of it that has not changed.
//!
//! A contact that sticks has the same weight from one Newton step to the next. As in MuJoCo, the sum of
//! such terms is kept, and only the others are added anew.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::jacobian::{Row, Sum};

use super::Cost;
use super::velocities::BodySolver;
use crate::costs;
use crate::operator::Links;

/// A larger weight is not taken out of the kept sum, since its rounding error would show beside M.
const LARGEST_REMOVED: f64 = 1e5;

/// Copying an entry takes as long as so many multiplications of the assembly.
const COPY: f64 = 3.0;

/// Storage for the matrix, and then for its factors.
pub(super) trait Factors: Send {
    /// The numbers that it stores, and the nanoseconds of a factorisation without the assembly.
    fn entries(&self) -> usize;
    fn factor_work(&self) -> f64;
    /// Whether they are also the cheapest for other links with symmetric weights.
    fn also_serve(&self, _: &Links<'_>) -> bool {
        false
    }
    /// Makes the matrix M.
    fn reset(&mut self, links: &Links<'_>) -> Result<(), FactorError>;
    fn add(&mut self, sum: Sum<'_>);
    fn values(&mut self) -> &mut [f64];
    fn factor(&mut self, budget: Budget) -> Result<(), FactorError>;
    fn solve(&mut self, links: &Links<'_>, side: &mut [Row]);
    fn is_negative(&self) -> bool {
        false
    }
}

pub(super) struct Direct<F> {
    pub(super) factors: F,
    multiplications: f64,
    /// M with the terms of some nodes, which of them those are, and the weights that they had then.
    kept: Vec<f64>,
    is_kept: Vec<bool>,
    weights: Vec<f64>,
}

impl<F: Factors> Direct<F> {
    pub(super) fn new(factors: F, links: &Links<'_>) -> Self {
        let (kept, is_kept, weights) = Default::default();
        Self { factors, multiplications: multiplications(links), kept, is_kept, weights }
    }

    /// Whether keeping this share of the terms saves more than copying the matrix twice costs.
    fn pays_to_keep(&self, share: f64) -> bool {
        share * self.multiplications > 2.0 * COPY * self.factors.entries() as f64
    }

    /// Makes the matrix M with the terms of the `staying` nodes.
    fn restore(&mut self, links: &Links<'_>, staying: Sum<'_>) -> Result<(), FactorError> {
        let leaving = without(&self.is_kept, staying.is_added);
        self.weights.iter_mut().for_each(|entry| *entry = -*entry);
        let leaving = Sum { is_added: &leaving, weights: &self.weights, ..staying };
        let mut removed = (0..self.is_kept.len()).filter_map(|node| leaving.weight(node)).flatten();
        if self.is_kept.is_empty() || removed.any(|entry| entry.abs() > LARGEST_REMOVED) {
            self.is_kept.clear();
            self.factors.reset(links)?;
        } else {
            self.factors.values().copy_from_slice(&self.kept);
            self.factors.add(leaving);
        }
        self.factors.add(Sum { is_added: &without(staying.is_added, &self.is_kept), ..staying });
        self.factors.values().clone_into(&mut self.kept);
        staying.is_added.clone_into(&mut self.is_kept);
        staying.weights.clone_into(&mut self.weights);
        Ok(())
    }
}

/// Those that form `JᵀKJ`, as if all bodies were rigid.
fn multiplications(links: &Links<'_>) -> f64 {
    let products = links.jacobian.iter().map(|term| term.rows.len() * term.bodies.len());
    (6 * 6 * products.sum::<usize>()) as f64
}

/// The nodes of one set that are not in another.
fn without(set: &[bool], other: &[bool]) -> Vec<bool> {
    set.iter().enumerate().map(|(node, &is_in)| is_in && other.get(node) != Some(&true)).collect()
}

impl<F: Factors> BodySolver for Direct<F> {
    fn move_to(&mut self, links: &Links<'_>) -> bool {
        self.is_kept.clear();
        self.multiplications = multiplications(links);
        self.factors.also_serve(links)
    }

    fn cost(&self) -> Cost {
        let copies = 1 + usize::from(self.pays_to_keep(1.0));
        Cost {
            nanoseconds: self.factors.factor_work() + costs::ASSEMBLY.of([self.multiplications]),
            bytes: (copies * self.factors.entries() * size_of::<f64>()) as f64,
        }
    }

    fn factor(
        &mut self,
        links: &Links<'_>,
        sum: Sum<'_>,
        unchanged: &[bool],
        budget: Budget,
    ) -> Result<(), FactorError> {
        let staying = || unchanged.iter().zip(sum.is_added).map(|(a, b)| a & b);
        let count = staying().filter(|&stays| stays).count();
        if self.pays_to_keep(count as f64 / unchanged.len() as f64) {
            self.restore(links, Sum { is_added: &Vec::from_iter(staying()), ..sum })?;
            self.factors.add(Sum { is_added: &without(sum.is_added, unchanged), ..sum });
        } else {
            self.is_kept.clear();
            self.factors.reset(links)?;
            self.factors.add(sum);
        }
        self.factors.factor(budget)
    }

    fn solve(
        &mut self,
        links: &Links<'_>,
        side: &mut [Row],
        _: f64,
        _: Budget,
    ) -> Result<(), FactorError> {
        self.factors.solve(links, side);
        Ok(())
    }

    fn is_negative(&self) -> bool {
        self.factors.is_negative()
    }
}
