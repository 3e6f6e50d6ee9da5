//! The factors `M = LᵀL` of a mass matrix whose diagonal blocks are small and symmetric.
//!
//! The last row is eliminated first. A robot lists its joints from the trunk outwards, and in that
//! order L keeps the zeros between its limbs.

use std::ops::Range;

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use signorini_sparse::filled;

/// The most rows of a block. A humanoid has 27, and one with hands about 80.
const LARGEST_BLOCK: usize = 96;

/// L, row by row. A row runs from its first entry that can be nonzero to the diagonal, of which it
/// holds the reciprocal.
#[derive(Clone, Debug)]
pub struct Roots {
    starts: Vec<usize>,
    values: Vec<f64>,
}

impl Roots {
    /// `None` unless M, which is symmetric, has small, positive definite blocks of consecutive rows.
    pub(super) fn new(mass: &CscMatrix<f64>) -> Option<Self> {
        let ((spans, rows, entries), starts) = (mass.csc_data(), envelope(mass)?);
        let mut values = Vec::with_capacity(starts[mass.ncols()]);
        for (column, (span, own)) in spans.windows(2).zip(starts.windows(2)).enumerate() {
            let (first, mut above) = (column + 1 + own[0] - own[1], span[0]..span[1]);
            if above.len() == 1 && first == column {
                values.push(entries[above.start]);
                continue;
            }
            values.resize(own[1], 0.0);
            above.start += rows[above.clone()].iter().take_while(|&&row| row < first).count();
            let own = &mut values[own[0]..];
            for (row, &entry) in rows[above.clone()].iter().zip(&entries[above]) {
                let Some(value) = own.get_mut(row - first) else { break };
                *value = entry;
            }
        }
        Self { starts, values }.factor()
    }

    /// Replaces the lower triangle of M by L.
    fn factor(mut self) -> Option<Self> {
        // The entries of the row at hand that are not zero, each with its column.
        let mut entries = Vec::new();
        for (k, ends) in self.starts.windows(2).enumerate().rev() {
            let (above, rest) = self.values[..ends[1]].split_at_mut(ends[0]);
            let (pivot, row) = rest.split_last_mut()?;
            let reciprocal = 1.0 / Some(*pivot).filter(|&it| it >= f64::MIN_POSITIVE)?.sqrt();
            *pivot = reciprocal;
            entries.clear();
            for (column, entry) in (k - row.len()..k).zip(row).filter(|it| *it.1 != 0.0) {
                let scaled = *entry * reciprocal;
                *entry = scaled;
                entries.push((column, scaled));
                // That row ends on the diagonal, and starts no later than this one.
                let target = &mut above[self.starts[column + 1] - 1 - column..];
                entries.iter().for_each(|&(other, second)| target[other] -= scaled * second);
            }
        }
        Some(self)
    }

    fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// A row's entries before the diagonal, and the reciprocal of that.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> (&[f64], f64) {
        let diagonal = self.starts[row + 1] - 1;
        (&self.values[self.starts[row]..diagonal], self.values[diagonal])
    }

    /// Whether a block starts with this row.
    #[inline]
    pub fn is_cut(&self, row: usize) -> bool {
        self.starts[row + 1] - self.starts[row] == 1
    }

    /// The diagonal of `L⁻¹` on some whole blocks, if it has no other entries there.
    #[inline]
    pub fn diagonal_on(&self, rows: Range<usize>) -> Option<&[f64]> {
        let values = &self.values[self.starts[rows.start]..self.starts[rows.end]];
        (values.len() == rows.len()).then_some(values)
    }

    /// `x ← L⁻ᵀx`, on the whole blocks that start with the row `first`.
    fn eliminate(&self, first: usize, x: &mut [f64]) {
        for k in (0..x.len()).rev() {
            if x[k] != 0.0 {
                let (row, reciprocal) = self.row(first + k);
                let known = x[k] * reciprocal;
                x[k] = known;
                x[k - row.len()..k].iter_mut().zip(row).for_each(|(x, entry)| *x -= entry * known);
            }
        }
    }

    /// `x ← M⁻¹x`, on the whole blocks that start with the row `first`.
    pub(super) fn solve(&self, first: usize, x: &mut [f64]) {
        self.eliminate(first, x);
        for k in 0..x.len() {
            let (row, reciprocal) = self.row(first + k);
            let known: f64 = x[k - row.len()..k].iter().zip(row).map(|(x, entry)| x * entry).sum();
            x[k] = (x[k] - known) * reciprocal;
        }
    }

    /// M⁻¹, with every entry of its blocks.
    pub(super) fn inverse(&self, mass: &CscMatrix<f64>) -> CsrMatrix<f64> {
        let mut entries = CooMatrix::new(self.size(), self.size());
        let cuts = (0..self.size()).filter(|&row| self.is_cut(row)).chain([self.size()]);
        for block in Vec::from_iter(cuts).windows(2).map(|cut| cut[0]..cut[1]) {
            for row in block.clone() {
                let mut unit: Vec<f64> = block.clone().map(|k| f64::from(k == row)).collect();
                match &mut unit[..] {
                    // One division rounds less than two roots.
                    [only] => *only /= mass.index_entry(row, row).into_value(),
                    unit => self.solve(block.start, unit),
                }
                block
                    .clone()
                    .zip(unit)
                    .for_each(|(column, entry)| entries.push(row, column, entry));
            }
        }
        CsrMatrix::from(&entries)
    }
}

/// Where the rows of L start, going by M's upper triangle. `None` if a block is too large.
fn envelope(mass: &CscMatrix<f64>) -> Option<Vec<usize>> {
    let ((spans, rows, entries), size) = (mass.csc_data(), mass.ncols());
    let (mut starts, mut first, mut end) = (filled(0, size + 1), size, size);
    for row in (0..size).rev() {
        if first > row {
            (first, end) = (row, row + 1);
        }
        let top = (spans[row]..spans[row + 1]).find(|&at| entries[at] != 0.0)?;
        first = first.min(rows[top]);
        starts[row + 1] = row + 1 - first;
        (end - first <= LARGEST_BLOCK).then_some(())?;
    }
    (0..size).for_each(|row| starts[row + 1] += starts[row]);
    Some(starts)
}
