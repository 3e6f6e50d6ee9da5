//! The three ways to hold N.

mod contacts;
mod factored;
mod mass;
mod rigid;

pub use contacts::{Arms, Contacts, tangent_to};
pub use factored::Factored;
pub use mass::Roots;
use nalgebra_sparse::CsrMatrix;
pub use rigid::{FIXED, Rigid, RigidBody, RigidContact, RigidRow};

/// How a problem holds N.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a problem has exactly one")]
pub enum Form {
    /// N itself. It may be singular, indefinite or unsymmetric.
    Assembled(CsrMatrix<f64>),
    /// `N = DᵀM⁻¹D`, never formed.
    Factored(Factored),
    /// Rigid bodies and the contacts and joint rows between them.
    Rigid(Rigid),
}

impl Form {
    /// `assembled`, `factored` or `rigid`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Assembled(_) => "assembled",
            Self::Factored(_) => "factored",
            Self::Rigid(_) => "rigid",
        }
    }
}

/// The product of one row or column of a sparse matrix with a dense vector.
#[inline]
fn sparse_dot(indices: &[usize], values: &[f64], dense: &[f64]) -> f64 {
    indices.iter().zip(values).map(|(&index, value)| value * dense[index]).sum()
}

/// `out = Ax`.
pub(crate) fn multiply(matrix: &CsrMatrix<f64>, x: &[f64], out: &mut [f64]) {
    let (starts, columns, values) = matrix.csr_data();
    for (span, out) in starts.windows(2).zip(out) {
        *out = sparse_dot(&columns[span[0]..span[1]], &values[span[0]..span[1]], x);
    }
}
