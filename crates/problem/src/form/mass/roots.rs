//! The factors `M = LᵀL` of a mass matrix whose diagonal blocks are small and symmetric.
//!
//! The last row is eliminated first. A robot lists its joints from the trunk outwards, and in that
//! order L keeps the zeros between its limbs.

use std::ops::Range;

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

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
        let mut values = vec![0.0; starts[mass.ncols()]];
        for (column, (span, own)) in spans.windows(2).zip(starts.windows(2)).enumerate() {
            let (first, own) = (column + 1 + own[0] - own[1], &mut values[own[0]..own[1]]);
            let above = rows[span[0]..span[1]].iter().take_while(|&&row| row <= column);
            for (row, &entry) in above.zip(&entries[span[0]..]) {
                own.get_mut(row.wrapping_sub(first)).into_iter().for_each(|value| *value = entry);
            }
        }
        Self { starts, values }.factor()
    }

    /// Replaces the lower triangle of M by L.
    fn factor(mut self) -> Option<Self> {
        for k in (0..self.size()).rev() {
            let (above, rest) = self.values.split_at_mut(self.starts[k]);
            let (pivot, row) = rest[..self.starts[k + 1] - self.starts[k]].split_last_mut()?;
            *pivot = 1.0 / Some(*pivot).filter(|&pivot| pivot >= f64::MIN_POSITIVE)?.sqrt();
            row.iter_mut().for_each(|entry| *entry *= *pivot);
            for (at, &factor) in row.iter().enumerate().filter(|&(_, &factor)| factor != 0.0) {
                let end = self.starts[k - row.len() + at + 1];
                let target = &mut above[end - at - 1..end];
                target.iter_mut().zip(&*row).for_each(|(target, entry)| *target -= factor * entry);
            }
        }
        Some(self)
    }

    fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// A row's entries before the diagonal, and the reciprocal of that.
    #[inline(always)]
    fn row(&self, row: usize) -> (&[f64], f64) {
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

    /// `x ← L⁻ᵀx` on the `rows` of some whole blocks, for each x of the `vectors`.
    #[inline(always)]
    pub fn weigh(&self, rows: Range<usize>, vectors: &mut [f64]) {
        let (first, vectors) = (rows.start, vectors.chunks_exact_mut(rows.len().max(1)));
        match self.diagonal_on(rows) {
            Some(diagonal) => {
                vectors.for_each(|x| x.iter_mut().zip(diagonal).for_each(|(x, root)| *x *= root))
            }
            None => vectors.for_each(|x| self.eliminate(first, x)),
        }
    }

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
        self.weigh(first..first + x.len(), x);
        if self.values.len() == self.size() {
            return self.weigh(first..first + x.len(), x);
        }
        for k in 0..x.len() {
            let (row, reciprocal) = self.row(first + k);
            let known: f64 = x[k - row.len()..k].iter().zip(row).map(|(x, entry)| x * entry).sum();
            x[k] = (x[k] - known) * reciprocal;
        }
    }

    /// The diagonal of `DᵀM⁻¹D`.
    pub(super) fn diagonal(&self, jacobian: &CscMatrix<f64>) -> Vec<f64> {
        let (spans, rows, entries) = jacobian.csc_data();
        // Elimination leaves this zero again.
        let mut column = vec![0.0; self.size()];
        let of_column = |span: &[usize]| {
            let (rows, entries) = (&rows[span[0]..span[1]], &entries[span[0]..span[1]]);
            if self.values.len() == self.size() {
                return rows.iter().zip(entries).map(|(&k, d)| (d * self.values[k]).powi(2)).sum();
            }
            rows.iter().zip(entries).for_each(|(&row, &entry)| column[row] = entry);
            let (mut sum, mut done) = (0.0, usize::MAX);
            for &last in rows.iter().rev() {
                let mut first = last;
                while done > first {
                    done = (done - 1).min(last);
                    let (row, reciprocal) = self.row(done);
                    let known = std::mem::take(&mut column[done]) * reciprocal;
                    if known != 0.0 {
                        (sum, first) = (sum + known * known, first.min(done - row.len()));
                        let earlier = column[done - row.len()..done].iter_mut();
                        earlier.zip(row).for_each(|(earlier, entry)| *earlier -= entry * known);
                    }
                }
            }
            sum
        };
        spans.windows(2).map(of_column).collect()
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
    let (mut starts, mut first, mut end) = (vec![0; size + 1], size, size);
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
