//! The one measure of how well impulses solve a problem.

use crate::{Cone, Law, Problem, Projector};

/// The scale of the residual is at least this share of `‖d/√g‖`, so that a problem which zero
/// impulses almost solve is not held to rounding error.
const SCALE_FLOOR: f64 = 1e-6;

/// Judges impulses from the problem's data alone. The residual is free of units:
///
/// ```text
/// e_i(γ)   = √g_i · (γ_i − Π_i(γ_i − û_i/g_i))        g from Problem::cone_scales
/// scale    = max(‖e(0)‖, 1e-6·‖d/√g‖), or 1 if both are 0
/// residual = max(‖e(γ)‖, ε·‖√g·γ‖) / scale
/// ```
///
/// The second term stops a runaway γ from passing by cancellation.
#[derive(Clone, Debug)]
pub struct Judge<'p> {
    problem: &'p Problem,
    projector: Projector,
    /// `√g_i`.
    roots: Vec<f64>,
    scale: f64,
}

/// The residual, and other measures in use. Only the residual may stop a solve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// The judge's residual.
    pub residual: f64,
    /// `‖γ − Π(γ − û)‖/‖d‖`, the usual published error. It depends on the units.
    pub natural_residual: f64,
    /// The fastest approach at a contact, or the largest speed along a bilateral row.
    pub speed_violation: f64,
    /// `½γᵀNγ + dᵀγ`, which a solution of a convex law minimises when N is symmetric.
    pub objective: f64,
}

impl<'p> Judge<'p> {
    /// A judge of `problem` under `law`.
    pub fn new(problem: &'p Problem, law: Law) -> Self {
        let roots = problem.cone_scales().into_iter().map(f64::sqrt).collect();
        let mut judge = Self { problem, projector: Projector::new(law), roots, scale: 1.0 };
        let free = problem.free_velocity();
        let at_zero = judge.error(&vec![0.0; free.len()], free, |cone| judge.roots[cone]);
        let scale = at_zero.max(SCALE_FLOOR * judge.weighted_norm(free, |root| 1.0 / root));
        if scale > 0.0 {
            judge.scale = scale;
        }
        judge
    }

    /// What the error is divided by.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The residual. It is infinite unless `impulses` has one finite entry per row.
    pub fn residual(&self, impulses: &[f64]) -> f64 {
        if impulses.len() != self.problem.rows() {
            return f64::INFINITY;
        }
        self.residual_at(impulses, &self.problem.velocities(impulses))
    }

    /// Every measure of `impulses`, which has one entry per row.
    pub fn measures(&self, impulses: &[f64]) -> Measures {
        let (free, velocities) = (self.problem.free_velocity(), self.problem.velocities(impulses));
        let free_speed = self.weighted_norm(free, |_| 1.0);
        let violation = |(cone, rows): (Cone, std::ops::Range<usize>)| match cone {
            Cone::Bilateral { .. } => {
                velocities[rows].iter().fold(0.0, |most, u| u.abs().max(most))
            }
            _ => -velocities[rows.start],
        };
        let work = impulses.iter().zip(&velocities).zip(free).map(|((x, u), d)| x * (u + d));
        Measures {
            residual: self.residual_at(impulses, &velocities),
            natural_residual: self.error(impulses, &velocities, |_| 1.0)
                / if free_speed > 0.0 { free_speed } else { 1.0 },
            speed_violation: self.problem.blocks().map(violation).fold(0.0, f64::max),
            objective: 0.5 * work.sum::<f64>(),
        }
    }

    /// The residual that `impulses` would have if they caused `velocities`. Both have one entry per
    /// row. A solver may steer by it, with the velocities of a subproblem.
    pub fn residual_at(&self, impulses: &[f64], velocities: &[f64]) -> f64 {
        let error = self.error(impulses, velocities, |cone| self.roots[cone]);
        let rounding = f64::EPSILON * self.weighted_norm(impulses, |root| root);
        // A projection may hide an overflowed velocity, so look at the velocities too.
        let finite = (error + rounding + self.scale).is_finite()
            && velocities.iter().all(|velocity| velocity.is_finite());
        if finite { error.max(rounding) / self.scale } else { f64::INFINITY }
    }

    /// `‖e‖`, evaluated on `√g·γ` and `u/√g`: projection on a cone commutes with scaling.
    fn error(&self, impulses: &[f64], velocities: &[f64], root: impl Fn(usize) -> f64) -> f64 {
        let mut norm = Norm::default();
        for (index, (cone, rows)) in self.problem.blocks().enumerate() {
            let (impulse, velocity) = (&impulses[rows.clone()], &velocities[rows]);
            let (root, inverse) = (root(index), 1.0 / root(index));
            match cone.rows() {
                _ if matches!(cone, Cone::Bilateral { .. }) => {
                    velocity.iter().for_each(|u| norm.add(u * inverse));
                }
                1 => self.add_error::<1>(cone, impulse, velocity, (root, inverse), &mut norm),
                2 => self.add_error::<2>(cone, impulse, velocity, (root, inverse), &mut norm),
                _ => self.add_error::<3>(cone, impulse, velocity, (root, inverse), &mut norm),
            }
        }
        norm.value()
    }

    #[inline]
    fn add_error<const ROWS: usize>(
        &self,
        cone: Cone,
        impulse: &[f64],
        velocity: &[f64],
        (root, inverse): (f64, f64),
        norm: &mut Norm,
    ) {
        let impulse: [f64; ROWS] = std::array::from_fn(|row| impulse[row] * root);
        let mut velocity: [f64; ROWS] = std::array::from_fn(|row| velocity[row] * inverse);
        velocity[0] += self.projector.shift(cone, &velocity);
        let mut trial: [f64; ROWS] = std::array::from_fn(|row| impulse[row] - velocity[row]);
        self.projector.project(cone, &mut trial);
        (0..ROWS).for_each(|row| norm.add(impulse[row] - trial[row]));
    }

    fn weighted_norm(&self, values: &[f64], weight: impl Fn(f64) -> f64) -> f64 {
        let mut norm = Norm::default();
        for ((_, rows), &root) in self.problem.blocks().zip(&self.roots) {
            let weight = weight(root);
            values[rows].iter().for_each(|value| norm.add(value * weight));
        }
        norm.value()
    }
}

/// A 2-norm whose squares do not vanish for tiny entries, where zero impulses would pass.
#[derive(Default)]
struct Norm {
    squares: f64,
    largest: f64,
}

impl Norm {
    #[inline]
    fn add(&mut self, value: f64) {
        self.squares += value * value;
        self.largest = if value.abs() > self.largest { value.abs() } else { self.largest };
    }

    fn value(&self) -> f64 {
        if self.squares < f64::MIN_POSITIVE { self.largest } else { self.squares.sqrt() }
    }
}
