//! Proves that a convex problem has no solution, and finds the cones at fault.
//!
//! By Farkas' lemma there is none if some impulses r lie in the cones, move nothing (Nr = 0) and
//! have d·r < 0: the contacts jam, and are asked to part all the same. With a small compliance ε the
//! problem has a solution, and that is then r/ε plus a bounded part. So the difference between the
//! solutions for two ε lies along r. The three conditions are checked on it, whatever the solver's
//! verdicts were.

use super::dot;
use crate::nalgebra_sparse::CscMatrix;
use crate::solvers::Auto;
use crate::{Cone, Problem, Projector, Run, Settings};

/// The two ε, as shares of N's diagonal.
const SOFTENINGS: [f64; 2] = [1e-8, 1e-7];
/// With a unit diagonal, rᵀNr/‖r‖² must be below this. A problem with a solution could pass only at
/// a condition number above its inverse.
const LARGEST_ENERGY: f64 = 1e-14;
/// ‖Nr‖/‖r‖ must be below this, which follows from the above unless N is indefinite or unsymmetric.
const LARGEST_MOTION: f64 = 1e-6;
/// Where D is known, Dr must vanish too: it is at most this share of the terms that cancel in it. No mass
/// enters that, so a heavy body, which hardly moves, is not taken for a fixed one.
const LARGEST_IMBALANCE: f64 = 1e-4;
/// −d·r must be at least this share of Σ|d_i·r_i|, so that its sign is not rounding.
const LEAST_CONFLICT: f64 = 1e-6;
/// A cone takes part if its impulse is at least this share of the largest.
const LEAST_SHARE: f64 = 1e-4;

/// The cones that contradict each other, in order. Empty if the law is not convex, or if no proof is
/// found within `time_limit` seconds or before `interrupt` holds.
pub fn contradiction(
    problem: &Problem,
    time_limit: Option<f64>,
    interrupt: fn() -> bool,
) -> Vec<usize> {
    if problem.law().simplified(problem.cones().distinct()).is_coulomb() {
        return Vec::new();
    }
    let scales = row_scales(problem);
    let own = |row: usize| problem.compliance().map_or(0.0, |compliance| compliance[row]);
    let settings = Settings::default().with_time_limit(time_limit.map(|limit| limit / 2.0));
    let solve = |softening: f64| {
        let compliance = scales.iter().enumerate().map(|(row, scale)| own(row) + softening * scale);
        let softened = problem.clone().with_compliance(compliance.collect()).ok()?;
        let run = Run::new(&softened).settings(settings).interrupt_when(interrupt);
        Some(run.solve(&Auto::default()).ok()?.impulses)
    };
    let [Some(harder), Some(softer)] = SOFTENINGS.map(solve) else { return Vec::new() };

    let mut ray = Vec::from_iter(harder.iter().zip(softer).map(|(hard, soft)| hard - soft));
    let projector = Projector::new(problem.law());
    for (cone, rows) in problem.blocks() {
        projector.project(recession(cone), &mut ray[rows]);
    }
    let weights = Vec::from_iter(ray.iter().zip(&scales).map(|(r, scale)| scale * r * r));
    if !is_proof(problem, &ray, &scales, weights.iter().sum()) {
        return Vec::new();
    }
    let weights =
        Vec::from_iter(problem.blocks().map(|(_, rows)| weights[rows].iter().sum::<f64>()));
    let least = LEAST_SHARE.powi(2) * weights.iter().copied().fold(0.0, f64::max);
    (0..weights.len()).filter(|&cone| weights[cone] >= least).collect()
}

/// N's diagonal. Where it is not positive, the largest entry stands in, or 1.
pub(super) fn row_scales(problem: &Problem) -> Vec<f64> {
    let diagonal = problem.diagonal();
    let largest = diagonal.iter().copied().reduce(f64::max).filter(|&largest| largest > 0.0);
    diagonal.iter().map(|&entry| if entry > 0.0 { entry } else { largest.unwrap_or(1.0) }).collect()
}

/// The directions in which a cone is unbounded.
fn recession(cone: Cone) -> Cone {
    let Cone::Box { lower, upper } = cone else { return cone };
    let [lower, upper] = [lower, upper].map(|bound| if bound.is_finite() { 0.0 } else { bound });
    Cone::Box { lower, upper }
}

/// `size` is ‖r‖² in the scaled variables.
fn is_proof(problem: &Problem, ray: &[f64], scales: &[f64], size: f64) -> bool {
    let (free, mut motion) = (problem.free_velocity(), vec![0.0; ray.len()]);
    problem.multiply(ray, &mut motion);
    let speed: f64 = motion.iter().zip(scales).map(|(u, scale)| u * u / scale).sum();
    let work: f64 = free.iter().zip(ray).map(|(d, r)| (d * r).abs()).sum();
    dot(ray, &motion).abs() <= LARGEST_ENERGY * size
        && speed <= LARGEST_MOTION.powi(2) * size
        && dot(free, ray) < -LEAST_CONFLICT * work
        && problem.as_factored().is_none_or(|it| is_balanced(it.jacobian(), ray))
}

/// Whether the impulses cancel on every freedom. Each row of D is brought to length 1, as they differ in units.
fn is_balanced(jacobian: &CscMatrix<f64>, ray: &[f64]) -> bool {
    let mut freedoms = vec![[0.0; 3]; jacobian.nrows()];
    for (freedom, row, entry) in jacobian.triplet_iter() {
        let [net, gross, squares] = &mut freedoms[freedom];
        *net += entry * ray[row];
        *gross += (entry * ray[row]).abs();
        *squares += entry * entry;
    }
    let largest = |k: usize| {
        let moved = freedoms.iter().filter(|sums| sums[2] > 0.0);
        moved.map(|sums| sums[k].abs() / sums[2].sqrt()).fold(0.0, f64::max)
    };
    largest(0) <= LARGEST_IMBALANCE * largest(1)
}
