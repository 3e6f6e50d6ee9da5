//! Factors of the bodies' matrix in tiles, for an island that is small or thin.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::jacobian::{Row, Sum};
use signorini_sparse::tiles::Tiles;

use super::assembly::Factors;
use crate::costs;
use crate::operator::Links;

impl Factors for Tiles {
    fn entries(&self) -> usize {
        self.entries()
    }

    fn factor_work(&self) -> f64 {
        let [products, multiplications] = self.products();
        costs::TILE_FACTORS.of([products, multiplications, self.entries() as f64])
    }

    fn also_serve(&self, links: &Links<'_>) -> bool {
        links.mass.is_none() && self.also_serve(&links.jacobian)
    }

    fn reset(&mut self, _: &Links<'_>) -> Result<(), FactorError> {
        self.reset();
        Ok(())
    }

    fn add(&mut self, sum: Sum<'_>) {
        self.add(sum);
    }

    fn values(&mut self) -> &mut [f64] {
        self.values()
    }

    fn factor(&mut self, budget: Budget) -> Result<(), FactorError> {
        self.factor(&|| budget.expired())
    }

    fn solve(&mut self, _: &Links<'_>, side: &mut [Row]) {
        self.solve(side);
    }
}
