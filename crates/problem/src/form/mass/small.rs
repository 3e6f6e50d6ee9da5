//! Small blocks of M, whose inverses are dense.

use nalgebra_sparse::{CscMatrix, CsrMatrix};

use super::blocks::Blocks;
use crate::error::{InvalidProblem, require};

/// Blocks up to this size are always inverted.
const ALWAYS_INVERTED: usize = 24;
/// Up to this size they are if a quarter of their entries are stored, as for a robot. A humanoid
/// has 27 rows, and one with hands about 80.
const LARGEST_INVERTED: usize = 96;

/// Whether the block with these rows is inverted rather than factored.
pub(super) fn is_small(mass: &CscMatrix<f64>, rows: &[usize]) -> bool {
    let (size, starts) = (rows.len(), mass.col_offsets());
    let entries = || rows.iter().map(|&row| starts[row + 1] - starts[row]).sum::<usize>();
    size <= ALWAYS_INVERTED || (size <= LARGEST_INVERTED && 4 * entries() >= size * size)
}

/// The inverse of every small block, with all its entries. The rows of a large block stay empty.
pub(super) fn invert(
    mass: &CscMatrix<f64>,
    blocks: &Blocks,
) -> Result<CsrMatrix<f64>, InvalidProblem> {
    let small = || blocks.rows.iter().filter(|rows| is_small(mass, rows));
    let size = mass.nrows();
    let mut starts = vec![0; size + 1];
    small().for_each(|rows| rows.iter().for_each(|&row| starts[row + 1] = rows.len()));
    (0..size).for_each(|row| starts[row + 1] += starts[row]);
    let (mut columns, mut values) = (vec![0; starts[size]], vec![0.0; starts[size]]);
    let (mut dense, mut exchanges) = (Vec::new(), [0; LARGEST_INVERTED]);
    for rows in small() {
        let count = rows.len();
        dense.clear();
        dense.resize(count * count, 0.0);
        for (j, &column) in rows.iter().enumerate() {
            blocks.column(mass, column).for_each(|(i, value)| dense[i * count + j] = value);
        }
        gauss_jordan(&mut dense, &mut exchanges[..count]);
        require!(dense.iter().all(|x| x.is_finite()), "M is singular at row {}", rows[0]);
        for (i, &row) in rows.iter().enumerate() {
            columns[starts[row]..][..count].copy_from_slice(rows);
            values[starts[row]..][..count].copy_from_slice(&dense[i * count..][..count]);
        }
    }
    let inverse = CsrMatrix::try_from_csr_data(size, size, starts, columns, values);
    Ok(inverse.expect("a block's rows ascend"))
}

/// Inverts a matrix, stored row by row, in place and with partial pivoting. A singular one leaves
/// numbers that are not finite.
///
/// The last column goes first. Robots list their joints from the trunk outwards, and in this order
/// the zeros between their limbs last longest.
fn gauss_jordan(a: &mut [f64], exchanges: &mut [usize]) {
    let size = exchanges.len();
    for k in (0..size).rev() {
        let larger = |best: usize, row: usize| {
            if a[row * size + k].abs() > a[best * size + k].abs() { row } else { best }
        };
        exchanges[k] = (0..k).fold(k, larger);
        let (above, rest) = a.split_at_mut(k * size);
        let (pivot, below) = rest.split_at_mut(size);
        if exchanges[k] != k {
            pivot.swap_with_slice(&mut above[exchanges[k] * size..][..size]);
        }
        let reciprocal = 1.0 / std::mem::replace(&mut pivot[k], 1.0);
        pivot.iter_mut().for_each(|entry| *entry *= reciprocal);
        for index in 0..size - 1 {
            let rows = if index < k {
                &mut above[index * size..]
            } else {
                &mut below[(index - k) * size..]
            };
            let factor = rows[k];
            if factor != 0.0 {
                rows.iter_mut().zip(&*pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
                rows[k] = -factor * reciprocal;
            }
        }
    }
    for (k, &other) in exchanges.iter().enumerate().filter(|&(k, &other)| other != k) {
        (0..size).for_each(|row| a.swap(row * size + k, row * size + other));
    }
}

/// The diagonal of `DᵀAD`, for an A made by [`invert`].
pub(super) fn diagonal(inverse: &CsrMatrix<f64>, jacobian: &CscMatrix<f64>) -> Vec<f64> {
    let (starts, columns, values) = inverse.csr_data();
    let (spans, rows, entries) = jacobian.csc_data();
    let of_column = |span: &[usize]| {
        let (rows, entries) = (&rows[span[0]..span[1]], &entries[span[0]..span[1]]);
        let (mut sum, mut at) = (0.0, 0);
        while let Some(&row) = rows.get(at) {
            let (block, first) = (&columns[starts[row]..starts[row + 1]], at);
            at += 1;
            match *block {
                [] => {}
                [_] => sum += entries[first] * values[starts[row]] * entries[first],
                // Consecutive rows: only the entries of the inverse between those of D are read.
                [top, .., bottom] if bottom - top < block.len() => {
                    at += rows[at..].iter().take_while(|&&row| row <= bottom).count();
                    let own = || rows[first..at].iter().zip(&entries[first..at]);
                    for (&row, entry) in own() {
                        let inverse = &values[starts[row]..];
                        sum += entry * own().map(|(j, d)| inverse[j - top] * d).sum::<f64>();
                    }
                }
                _ => {
                    let entry = |row| rows.binary_search(row).map_or(0.0, |at| entries[at]);
                    let terms = block.iter().zip(&values[starts[row]..]);
                    sum += entries[first] * terms.map(|(j, value)| value * entry(j)).sum::<f64>();
                }
            }
        }
        sum
    };
    spans.windows(2).map(of_column).collect()
}
