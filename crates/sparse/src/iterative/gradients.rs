//! The steps of conjugate gradients on the scaled matrix.
//!
//! The preconditioner is applied in single precision, so it is not quite a fixed symmetric map. Each
//! direction is therefore made conjugate to the last explicitly (Notay's flexible method, 2000).
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::Simd;

use super::matrix::Matrix;
use super::preconditioner::Preconditioner;
use super::tile::{SIDE, Six, dot};
use crate::FactorError;

/// Late on the central path of a bed of 26,000 spheres, a solve takes up to about 1,000 steps.
const MOST_STEPS: usize = 5000;
/// The first step or two from a good guess say little of the error that is left.
const FEWEST_STEPS: usize = 3;
/// A gain of this share of the solution's energy is rounding.
const ROUNDING: f64 = 1e-26;

pub(super) const FIXED_BYTES: usize = MOST_STEPS * size_of::<f64>() + 4096;

pub(super) struct Gradients {
    /// The guess, and then the answer.
    pub(super) solution: Vec<[f64; SIDE]>,
    /// The right-hand side, and then the residual.
    pub(super) residual: Vec<[f64; SIDE]>,
    direction: Vec<[f64; SIDE]>,
    product: Vec<[f64; SIDE]>,
    /// The preconditioned residual, in the order of elimination.
    rough: Vec<[f32; 8]>,
    /// By how much each step has lowered the squared error.
    gains: Vec<f64>,
}

impl Gradients {
    pub(super) fn new(rows: usize) -> Self {
        let [solution, residual, direction, product] = [(); 4].map(|()| vec![[0.0; SIDE]; rows]);
        let (rough, gains) = (vec![[0.0; 8]; rows], Vec::with_capacity(MOST_STEPS));
        Self { solution, residual, direction, product, rough, gains }
    }

    /// Steps until the last quarter of the steps have gained less than `tolerance²`. That is a lower
    /// bound on the squared error before them (Hestenes and Stiefel 1952). Returns their number.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        matrix: &Matrix,
        preconditioner: &Preconditioner,
        tolerance: f64,
        stop: &dyn Fn() -> bool,
    ) -> Result<usize, FactorError> {
        self.gains.clear();
        self.direction.fill([0.0; SIDE]);
        let mut energy = matrix.multiply(simd, &self.solution, &mut self.product);
        add(&mut self.residual, -1.0, &self.product);
        let mut curvature = f64::INFINITY;
        for steps in 1..=MOST_STEPS {
            let size = dot(simd, &self.residual, &self.residual).sqrt();
            if size == 0.0 {
                return Ok(steps - 1);
            }
            self.turn(simd, preconditioner, size, curvature);
            curvature = matrix.multiply(simd, &self.direction, &mut self.product);
            if !(f64::MIN_POSITIVE..f64::INFINITY).contains(&curvature) {
                break;
            }
            let slope = dot(simd, &self.residual, &self.direction);
            add(&mut self.solution, slope / curvature, &self.direction);
            add(&mut self.residual, -slope / curvature, &self.product);

            self.gains.push(slope * slope / curvature);
            energy += slope * slope / curvature;
            let recent: f64 = self.gains[steps - 1 - steps / 4..].iter().sum();
            if steps >= FEWEST_STEPS && recent <= (tolerance * tolerance).max(ROUNDING * energy) {
                return Ok(steps);
            }
            if stop() {
                return Err(FactorError::OutOfTime);
            }
        }
        Err(FactorError::Singular)
    }

    /// Finds the next direction, from a residual of this `size` and the last direction's `curvature`.
    #[inline(always)]
    fn turn<S: Simd>(
        &mut self,
        simd: S,
        preconditioner: &Preconditioner,
        size: f64,
        curvature: f64,
    ) {
        let (places, inverse) = (&preconditioner.places, 1.0 / size);
        for (residual, &place) in self.residual.iter().zip(places) {
            let rough = &mut self.rough[place as usize];
            *rough = [0.0; 8];
            for k in 0..SIDE {
                rough[k] = (residual[k] * inverse) as f32;
            }
        }
        preconditioner.factor.solve(simd, &mut self.rough);
        let mut overlap = Six::load(simd, &[0.0; SIDE]);
        for (product, &place) in self.product.iter().zip(places) {
            let rough = Six::widen(simd, &self.rough[place as usize]);
            overlap = overlap.plus_product(Six::load(simd, product), rough);
        }
        let share = -overlap.sum() / curvature;
        for (direction, &place) in self.direction.iter_mut().zip(places) {
            let rough = Six::widen(simd, &self.rough[place as usize]);
            rough.plus(share, Six::load(simd, direction)).store(direction);
        }
    }
}

#[inline(always)]
fn add(sum: &mut [[f64; SIDE]], scale: f64, term: &[[f64; SIDE]]) {
    for (sum, term) in sum.as_flattened_mut().iter_mut().zip(term.as_flattened()) {
        *sum += scale * term;
    }
}
