//! The convex problem as `min ½xᵀPx + qᵀx` with `Ax + s = b` and s in a product of standard cones.
//!
//! With `T = diag(1, μ, μ)/√g` for each cone, γ lies in K exactly when `γ = σTy` for some y in the
//! cone of the same shape with μ = 1. That holds at μ = 0 too. σ is the size of d.
//!
//! | Form | x | Objective | Constraint | γ |
//! |---|---|---|---|---|
//! | impulse | y | `½xᵀTNTx + xᵀTd/σ` | `Fx ∈ cones` | `σTx` |
//! | velocity | `Δv/σ`, scaled | `½xᵀMx` | `ET(Dᵀx + d/σ) ∈ cones` | `σTEᵀz` |
//!
//! z is the multiplier of the constraint. For a pyramid the rows of F are the inward normals of its
//! faces and those of E are its edges; for a round cone both are the identity.

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use signorini_problem::{Cone, Factored, Judge, Law, Problem, Projector, Unsupported};

use super::convexity;

/// σ is at least this share of the largest entry of `Td`, which keeps the data in range when zero
/// impulses almost solve the problem.
const SIZE_FLOOR: f64 = 1e-6;

/// A run of constraint rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slack {
    Zero(usize),
    NonNegative(usize),
    /// Three rows.
    SecondOrder,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknowns {
    Impulses,
    Velocities,
}

/// The part of the program that does not depend on d.
pub(super) struct Program<'p> {
    /// The upper triangle of P.
    pub(super) objective: CscMatrix<f64>,
    /// A.
    pub(super) constraints: CscMatrix<f64>,
    pub(super) slacks: Vec<Slack>,
    pub(super) notes: Vec<(String, String)>,
    /// The diagonal of T.
    weights: Vec<f64>,
    /// `ET`, in the velocity form.
    edges: Option<CsrMatrix<f64>>,
    judge: Judge<'p>,
}

/// The part that does.
#[derive(Default)]
pub(super) struct Sides {
    /// q.
    pub(super) cost: Vec<f64>,
    /// b.
    pub(super) bounds: Vec<f64>,
    /// σ.
    pub(super) size: f64,
}

impl<'p> Program<'p> {
    /// The impulse form, which needs N assembled.
    pub(super) fn of_impulses(
        solver: &str,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Self, Unsupported> {
        let (matrix, weights) = (problem.assemble(), weights(problem, |mu| mu));
        let units = self::weights(problem, |_| 1.0);
        let notes = examine(solver, "N", &scaled(&matrix, &units, &units))?;
        let (faces, slacks) = unit_cones(problem, law, Unknowns::Impulses);
        Ok(Self {
            objective: CscMatrix::from(&scaled(&matrix, &weights, &weights).upper_triangle()),
            constraints: -CscMatrix::from(&faces),
            slacks,
            notes,
            weights,
            edges: None,
            judge: Judge::new(problem, law.convex()),
        })
    }

    /// The velocity form, which is as sparse as M and D.
    pub(super) fn of_velocities(
        solver: &str,
        problem: &'p Problem,
        factored: &Factored,
        law: Law,
    ) -> Result<Self, Unsupported> {
        let mass = CsrMatrix::from(factored.mass());
        let unit = |row| match mass.index_entry(row, row).into_value() {
            diagonal if diagonal > 0.0 => diagonal.sqrt().recip(),
            _ => 1.0,
        };
        let units: Vec<f64> = (0..mass.nrows()).map(unit).collect();
        let mass = scaled(&mass, &units, &units);
        let notes = examine(solver, "M", &mass)?;
        let weights = weights(problem, |mu| mu);
        let (edges, slacks) = unit_cones(problem, law, Unknowns::Velocities);
        let ones = vec![1.0; edges.nrows()];
        let edges = scaled(&edges, &ones, &weights);
        let rows = &edges * factored.jacobian().clone().transpose_as_csr();
        Ok(Self {
            objective: CscMatrix::from(&mass.upper_triangle()),
            constraints: -CscMatrix::from(&scaled(&rows, &ones, &units)),
            slacks,
            notes,
            weights,
            edges: Some(edges),
            judge: Judge::new(problem, law.convex()),
        })
    }

    /// q and b for this d, scaled so that the error of zero impulses is about 1.
    pub(super) fn sides(&self, free_velocity: &[f64]) -> Sides {
        let weighted = || free_velocity.iter().zip(&self.weights).map(|(d, weight)| d * weight);
        let at_zero = self.judge.residual_at(&vec![0.0; free_velocity.len()], free_velocity);
        let floor = SIZE_FLOOR * weighted().fold(0.0, |most, d| d.abs().max(most));
        let size = Some((at_zero * self.judge.scale()).max(floor)).filter(|size| size.is_normal());
        let size = size.unwrap_or(1.0);
        let Some(edges) = &self.edges else {
            let cost = weighted().map(|d| d / size).collect();
            return Sides { cost, bounds: vec![0.0; self.constraints.nrows()], size };
        };
        let mut bounds = vec![0.0; edges.nrows()];
        for (row, column, value) in edges.triplet_iter() {
            bounds[row] += value * free_velocity[column] / size;
        }
        Sides { cost: vec![0.0; self.objective.nrows()], bounds, size }
    }

    /// γ, from the unknowns and the multipliers of a program whose σ is `size`.
    pub(super) fn impulses(&self, size: f64, primal: &[f64], dual: &[f64]) -> Vec<f64> {
        let Some(edges) = &self.edges else {
            return primal.iter().zip(&self.weights).map(|(x, weight)| size * weight * x).collect();
        };
        let mut impulses = vec![0.0; edges.ncols()];
        for (row, column, value) in edges.triplet_iter() {
            impulses[column] += size * value * dual[row];
        }
        impulses
    }

    /// The x of the impulse form that stands for these impulses.
    #[cfg(feature = "osqp")]
    pub(super) fn unknowns(&self, size: f64, impulses: &[f64]) -> Vec<f64> {
        let unknown =
            |(x, &weight): (&f64, &f64)| if weight > 0.0 { x / weight / size } else { 0.0 };
        impulses.iter().zip(&self.weights).map(unknown).collect()
    }
}

fn examine(
    solver: &str,
    name: &str,
    matrix: &CsrMatrix<f64>,
) -> Result<Vec<(String, String)>, Unsupported> {
    let faults = convexity::examine(matrix).map_err(|fault| {
        Unsupported::new(format!(
            "{solver} needs a symmetric positive semidefinite {name}, and this one is {fault}: \
             nsgs-newton and lemke take it as it is"
        ))
    })?;
    Ok(faults.into_iter().map(|fault| (name.to_string(), fault)).collect())
}

/// `1/√g` for each row, times `tangential(μ)` on tangent rows.
fn weights(problem: &Problem, tangential: fn(f64) -> f64) -> Vec<f64> {
    let of_cone = |(cone, scale): (&Cone, f64)| {
        let rest = cone.mu().map_or(1.0, tangential);
        (0..cone.rows()).map(move |row| if row == 0 { 1.0 } else { rest } / scale.sqrt())
    };
    problem.cones().iter().zip(problem.cone_scales()).flat_map(of_cone).collect()
}

/// `diag(left)·matrix·diag(right)`, without its zeros.
fn scaled(matrix: &CsrMatrix<f64>, left: &[f64], right: &[f64]) -> CsrMatrix<f64> {
    let mut matrix = matrix.clone();
    matrix.triplet_iter_mut().for_each(|(row, column, x)| *x = left[row] * *x * right[column]);
    matrix.filter(|_, _, &value| value != 0.0)
}

/// F or E, and the cones in which its rows lie.
fn unit_cones(problem: &Problem, law: Law, unknowns: Unknowns) -> (CsrMatrix<f64>, Vec<Slack>) {
    let projector = Projector::new(law);
    let pyramid = match unknowns {
        Unknowns::Impulses => faces(projector.edges()),
        Unknowns::Velocities => projector.edges().iter().map(|&[x, y]| [1.0, x, y]).collect(),
    };
    let (mut entries, mut slacks, mut height) = (Vec::new(), Vec::new(), 0);
    for (cone, rows) in problem.blocks() {
        let (slack, stencil): (_, &[[f64; 3]]) = match cone {
            Cone::Bilateral { .. } if unknowns == Unknowns::Impulses => continue,
            Cone::Bilateral { .. } => (Slack::Zero(rows.len()), &[]),
            Cone::Friction { .. } if pyramid.is_empty() => (Slack::SecondOrder, &[]),
            Cone::Friction { .. } => (Slack::NonNegative(pyramid.len()), &pyramid),
            Cone::PlanarFriction { .. } => (Slack::NonNegative(2), &WEDGE),
            _ => (Slack::NonNegative(1), &[]),
        };
        if stencil.is_empty() {
            entries.extend(rows.clone().enumerate().map(|(k, row)| (height + k, row, 1.0)));
            height += rows.len();
        }
        for line in stencil {
            entries.extend(rows.clone().zip(line).map(|(row, &value)| (height, row, value)));
            height += 1;
        }
        slacks.push(slack);
    }
    let mut matrix = CooMatrix::new(height, problem.rows());
    entries.into_iter().for_each(|(row, column, value)| matrix.push(row, column, value));
    (CsrMatrix::from(&matrix), slacks)
}

/// The edges of the planar cone with μ = 1, which are also the inward normals of its sides.
pub(crate) const WEDGE: [[f64; 3]; 2] = [[1.0, 1.0, 0.0], [1.0, -1.0, 0.0]];

/// The inward normals of the pyramid with the edges `(1, t_j)`.
pub(crate) fn faces(edges: &[[f64; 2]]) -> Vec<[f64; 3]> {
    let face = |(first, second): (&[f64; 2], &[f64; 2])| {
        let [x, y] = [0, 1].map(|axis| 0.5 * (first[axis] + second[axis]));
        [1.0, -x / (x * x + y * y), -y / (x * x + y * y)]
    };
    edges.iter().zip(edges.iter().cycle().skip(1)).map(face).collect()
}
