//! From the matrices and vectors of any format to a problem.

use nalgebra_sparse::{CscMatrix, CsrMatrix};
use signorini_problem::{Cone, Factored, Problem};

use crate::error::{Fallible, ensure, refuse};
use crate::io::garbled;
use crate::triplets::Triplets;

/// A problem as a file states it, in the project's notation.
pub(crate) enum Parts {
    Assembled { matrix: Triplets, free_velocity: Vec<f64> },
    Factored { mass: Triplets, jacobian: Triplets, momentum: Vec<f64>, offset: Vec<f64> },
}

impl Parts {
    pub(crate) fn into_problem(self, cones: Vec<Cone>) -> Fallible<Problem> {
        match self {
            Self::Assembled { matrix, free_velocity } => {
                let rows = free_velocity.len();
                let matrix = CsrMatrix::from(&matrix.checked("N", [rows; 2], "the length of d")?);
                Ok(Problem::assembled(cones, matrix, free_velocity)?)
            }
            Self::Factored { mass, jacobian, momentum, offset } => {
                let shape = [momentum.len(), offset.len()];
                let mass = CscMatrix::from(&mass.checked("M", [shape[0]; 2], "the length of f")?);

                let jacobian = CscMatrix::from(&jacobian.checked("D", shape, "M and the cones")?);
                Ok(Problem::factored(cones, Factored::new(mass, jacobian, momentum, offset)?)?)
            }
        }
    }
}

/// A friction cone of `dimension` rows.
pub(crate) fn friction_cone(dimension: usize, mu: f64) -> Fallible<Cone> {
    match dimension {
        3 => Ok(Cone::Friction { mu }),
        2 => Ok(Cone::PlanarFriction { mu }),
        _ => refuse!("a contact has dimension 2 or 3, not {dimension}"),
    }
}

pub(crate) fn friction_cones(dimension: usize, mu: &[f64]) -> Fallible<Vec<Cone>> {
    mu.iter().map(|&mu| friction_cone(dimension, mu)).collect()
}

/// The rows of a rolling contact in space, in Siconos' and FCLIB's files. In the plane it has 3.
pub(crate) const ROLLING_ROWS: usize = 5;

pub(crate) fn rolling_cones(
    dimension: usize,
    mu: &[f64],
    mu_rolling: &[f64],
) -> Fallible<Vec<Cone>> {
    let (contacts, count) = (mu.len(), mu_rolling.len());
    ensure!(count == contacts, "mu_r has {count} entries, but mu has {contacts}");
    let cone = match dimension {
        ROLLING_ROWS => |mu, mu_rolling| Cone::Rolling { mu, mu_rolling, mu_spinning: None },
        3 => |mu, mu_rolling| Cone::PlanarRolling { mu, mu_rolling },
        _ => refuse!("a rolling contact has dimension 3 or 5, not {dimension}"),
    };
    Ok(mu.iter().zip(mu_rolling).map(|(&mu, &mu_rolling)| cone(mu, mu_rolling)).collect())
}

pub(crate) fn named(problem: Problem, name: Option<&str>) -> Problem {
    match name {
        Some(name) => problem.with_name(name).with_warnings(garbled(name)),
        None => problem,
    }
}
