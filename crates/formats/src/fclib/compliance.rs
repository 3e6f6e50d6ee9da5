//! ffclib's compliance: the symmetric, semidefinite C of `Gᵀv + b + Cλ = 0`.
//!
//! A problem's own compliance is diagonal. Any other C is written `LLᵀ`, and each column of L becomes
//! a degree of freedom of unit mass that only the equality rows see. Either way C is added to N.

use std::collections::BTreeMap;

use crate::error::{Fallible, ensure};
use crate::triplets::Triplets;

/// Against a unit diagonal, a pivot below this is zero.
const ZERO: f64 = 1e-14;
/// Against a unit diagonal, asymmetry or negative curvature below this is rounding.
const ROUNDING: f64 = 1e-11;

/// A sparse row or column.
type Lane = BTreeMap<usize, f64>;

/// `C = diag(diagonal) + Σ column·columnᵀ`.
pub(super) struct Compliance {
    pub(super) diagonal: Vec<f64>,
    pub(super) columns: Vec<Lane>,
}

impl Compliance {
    pub(super) fn new(matrix: &Triplets) -> Fallible<Self> {
        let mut rows = vec![Lane::new(); matrix.shape[0]];
        for (row, column, value) in matrix.iter().filter(|entry| entry.2 != 0.0) {
            ensure!(value.is_finite(), "C[{row}, {column}] is {value}, not finite");
            *rows[row].entry(column).or_default() += value;
        }
        let mut diagonal = Vec::from_iter((0..rows.len()).map(|row| entry(&rows, row, row)));
        let roots = Vec::from_iter(diagonal.iter().map(|entry| entry.abs().sqrt()));
        let is_rounding = |row: usize, column: usize, value: f64| {
            value.abs() <= ROUNDING * roots[row] * roots[column]
        };
        for (row, column, value) in entries(&rows) {
            ensure!(
                is_rounding(row, column, value - entry(&rows, column, row)),
                "C[{row}, {column}] differs from C[{column}, {row}]; C must be symmetric, and \
                 stored in full"
            );
        }
        for (row, lane) in rows.iter_mut().enumerate() {
            match diagonal[row] >= 0.0 && lane.keys().all(|&column| column == row) {
                true => lane.clear(),
                false => diagonal[row] = 0.0,
            }
        }
        let columns = eliminate(&mut rows, &roots);
        for (row, column, value) in entries(&rows) {
            ensure!(is_rounding(row, column, value), "C is not positive semidefinite at row {row}");
        }
        Ok(Self { diagonal, columns })
    }
}

/// Cholesky's elimination of all the positive pivots. Short rows go first, to keep L sparse, but a
/// pivot that has shrunk waits for the others, or a singular C would magnify its rounding.
fn eliminate(rows: &mut [Lane], roots: &[f64]) -> Vec<Lane> {
    let (mut order, mut columns) = (Vec::from_iter(0..rows.len()), Vec::new());
    order.sort_by_key(|&row| rows[row].len());
    for least in (1..).map(|digits| 0.1_f64.powi(digits)).take_while(|&least| least >= ZERO) {
        for &row in &order {
            let pivot = entry(rows, row, row);
            if pivot <= least * roots[row] * roots[row] {
                continue;
            }
            let mut column = std::mem::take(&mut rows[row]);
            column.values_mut().for_each(|value| *value /= pivot.sqrt());
            let others = || column.iter().filter(|entry| *entry.0 != row);
            for (&i, first) in others() {
                rows[i].remove(&row);
                others().for_each(|(&j, second)| *rows[i].entry(j).or_default() -= first * second);
            }
            columns.push(column);
        }
    }
    columns
}

fn entry(rows: &[Lane], row: usize, column: usize) -> f64 {
    rows[row].get(&column).copied().unwrap_or(0.0)
}

fn entries(rows: &[Lane]) -> impl Iterator<Item = (usize, usize, f64)> {
    let rows = rows.iter().enumerate();
    rows.flat_map(|(row, lane)| lane.iter().map(move |(&column, &value)| (row, column, value)))
}
