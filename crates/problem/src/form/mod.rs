//! The three ways to hold N.

mod contacts;
mod factored;
mod mass;
mod rigid;
mod weighted;

pub use contacts::{Arms, Contacts, tangent_to};
pub use factored::Factored;
pub use mass::Roots;
use nalgebra_sparse::CsrMatrix;
pub use rigid::{FIXED, Rigid, RigidBody, RigidContact, RigidRow};
pub(crate) use weighted::Weighted;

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

    /// Whether N is symmetric, to within the rounding of the products that formed it.
    pub fn is_symmetric(&self) -> bool {
        match self {
            Self::Assembled(matrix) => is_symmetric(matrix.csr_data(), 1e-13),
            Self::Factored(factored) => factored.is_symmetric(),
            Self::Rigid(_) => true,
        }
    }
}

/// Whether each entry of a compressed square matrix differs from its mirror image by at most this `share`
/// of the geometric mean of their two diagonal entries.
fn is_symmetric((starts, indices, values): (&[usize], &[usize], &[f64]), share: f64) -> bool {
    let diagonal = |line: usize| {
        let found = indices[starts[line]..starts[line + 1]].binary_search(&line);
        found.map_or(0.0, |at| values[starts[line] + at].abs().sqrt())
    };
    let is_near = |[i, j]: [usize; 2], entry: f64, mirror: f64| {
        entry == mirror || (entry - mirror).abs() <= share * diagonal(i) * diagonal(j)
    };
    // Lines are visited in order, so the entries before each diagonal are met in order too.
    let mut next = starts.to_vec();
    (0..starts.len() - 1).all(|i| {
        (next[i]..starts[i + 1]).all(|at| {
            let j = indices[at];
            if j <= i {
                return j == i || is_near([i, j], values[at], 0.0);
            }
            if next[j] < starts[j + 1] && indices[next[j]] == i && values[next[j]] == values[at] {
                next[j] += 1;
                return true;
            }
            while next[j] < starts[j + 1] && indices[next[j]] < i {
                if !is_near([j, indices[next[j]]], values[next[j]], 0.0) {
                    return false;
                }
                next[j] += 1;
            }
            let is_stored = next[j] < starts[j + 1] && indices[next[j]] == i;
            next[j] += usize::from(is_stored);
            is_near([i, j], values[at], if is_stored { values[next[j] - 1] } else { 0.0 })
        })
    })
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

/// The diagonal of a square matrix.
#[inline]
pub(crate) fn diagonal(matrix: &CsrMatrix<f64>) -> impl Iterator<Item = f64> {
    let (starts, columns, values) = matrix.csr_data();
    starts.windows(2).enumerate().map(|(row, span)| {
        columns[span[0]..span[1]].binary_search(&row).map_or(0.0, |at| values[span[0] + at])
    })
}
