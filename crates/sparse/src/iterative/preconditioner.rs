//! Chooses the order and the threshold of the incomplete factor. It counts operations and reads no
//! clock, so the same matrices always get the same factors.
//!
//! The constants were chosen on the central paths of settled beds of 2,000 to 26,000 spheres.

use fearless_simd::{Level, dispatch};

use super::matrix::Matrix;
use super::threshold::{Factor, Rule, Stop};
use crate::FactorError;
use crate::block::Pattern;
use crate::supernodal::minimum_degree;

/// The rule of the first factor. Its shift is a few roundings of single precision.
const FIRST_RULE: Rule = Rule { threshold: 0.015, compensation: 0.1, shift: 1e-6 };
/// Below the first threshold the fill of a large bed grows faster than its steps fall.
const FINEST: f32 = 1e-3;
const COARSEST: f32 = 0.03;
/// From one factor to the next, the threshold changes by a factor in this range.
const CHANGE: [f32; 2] = [1.0 / 3.0, 1.2];
/// It aims at solves that together take this many times the work of their factor.
const BALANCE: f32 = 2.0;
/// A matrix is factored again, more finely, once its solves have taken this many times that work.
const REPAID: f32 = 50.0;
/// The work of a step for each tile of the factor and of the matrix, and that of forming and scaling a
/// tile of the matrix, all in products of two tiles.
const STEP_PER_FACTOR_TILE: f32 = 1.0;
const STEP_PER_TILE: f32 = 2.0;
const FORMING_PER_TILE: f32 = 15.0;
/// The order looks only at tiles of this norm, since weaker ones cause no fill that is kept.
const STRONG: f64 = 0.1;
/// It serves so many factors.
const FACTORS_PER_ORDER: u64 = 3;
/// A matrix is singular after so many eliminations that failed.
const ATTEMPTS: usize = 20;

pub(super) struct Preconditioner {
    pub(super) factor: Factor,
    /// The rows in their order of elimination, and the place of each in it.
    order: Vec<u32>,
    pub(super) places: Vec<u32>,
    rule: Rule,
    /// The finest threshold that is likely to fit.
    fitting: f32,
    factors: u64,
    /// The work of the last factor, and of the solves since.
    factoring: f32,
    solving: f32,
}

impl Preconditioner {
    /// For a matrix with so many `rows` of tiles, and a factor with `room` for so many tiles.
    pub(super) fn new(rows: usize, room: usize) -> Result<Self, FactorError> {
        Ok(Self {
            factor: Factor::new(rows, room)?,
            order: Vec::new(),
            places: vec![0; rows],
            rule: FIRST_RULE,
            fitting: FINEST,
            factors: 0,
            factoring: 0.0,
            solving: 0.0,
        })
    }

    /// Factors a scaled matrix.
    pub(super) fn factor(
        &mut self,
        level: Level,
        matrix: &Matrix,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), FactorError> {
        if self.factors.is_multiple_of(FACTORS_PER_ORDER) {
            self.reorder(matrix);
        }
        self.factors += 1;
        if self.solving > 0.0 {
            let change = (BALANCE * self.factoring / self.solving).sqrt();
            let threshold = self.rule.threshold * change.clamp(CHANGE[0], CHANGE[1]);
            self.rule.threshold = threshold.min(COARSEST).max(self.fitting);
        }
        let given = (matrix, &self.order[..], &self.places[..]);
        for _ in 0..ATTEMPTS {
            let rule = &mut self.rule;
            match dispatch!(level, simd => self.factor.eliminate(simd, given, *rule, stop)) {
                Ok(products) => {
                    self.factoring = products as f32 + FORMING_PER_TILE * matrix.tiles() as f32;
                    self.solving = 0.0;
                    return Ok(());
                }
                Err(Stop::OutOfTime) => return Err(FactorError::OutOfTime),
                Err(Stop::Full) => {
                    rule.threshold *= 2.0;
                    self.fitting = rule.threshold;
                }
                Err(Stop::Breakdown) if rule.compensation < 1.0 => {
                    rule.compensation = (2.0 * rule.compensation).min(1.0);
                }
                Err(Stop::Breakdown) => rule.shift *= 10.0,
            }
        }
        self.rule = FIRST_RULE;
        Err(FactorError::Singular)
    }

    /// Factors the same matrix more finely, if it is solved with so often that this pays.
    pub(super) fn refine(
        &mut self,
        level: Level,
        matrix: &Matrix,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), FactorError> {
        let pays = self.solving > REPAID * self.factoring && self.rule.threshold > self.fitting;
        if pays || !self.factor.is_whole() { self.factor(level, matrix, stop) } else { Ok(()) }
    }

    /// Takes note of a solve of so many steps.
    pub(super) fn count(&mut self, matrix: &Matrix, steps: usize) {
        let step = STEP_PER_FACTOR_TILE * self.factor.tiles() as f32
            + STEP_PER_TILE * matrix.tiles() as f32;
        self.solving += steps as f32 * step;
    }

    fn reorder(&mut self, matrix: &Matrix) {
        let strong = Pattern::new(matrix.size(), |row, out| {
            let squares = |other: u32| -> f64 {
                matrix.between(row as u32, other).as_flattened().iter().map(|x| x * x).sum()
            };
            let others = matrix.pattern.row(row).iter().filter(|&&other| other != row as u32);
            out.extend(others.filter(|&&other| squares(other) > STRONG * STRONG));
        });
        self.order = minimum_degree(&strong);
        (0..).zip(&self.order).for_each(|(place, &row)| self.places[row as usize] = place);
    }
}
