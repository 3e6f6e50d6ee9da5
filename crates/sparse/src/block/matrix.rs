//! Compressed rows of blocks, with a symmetric pattern.

use std::ops::Range;

use super::{Block, apply_transposed, block};
use crate::filled;

/// Where the blocks of a matrix are. The pattern is symmetric and holds the whole diagonal.
///
/// The blocks are numbered row by row; such a number is a *slot*.
#[derive(Clone, Debug)]
pub struct Pattern {
    starts: Vec<usize>,
    columns: Vec<u32>,
    diagonals: Vec<u32>,
}

impl Pattern {
    /// The smallest pattern with `size` block rows that holds `columns(row, out)` for each row.
    /// The columns are appended to `out`. They may come in any order and repeat.
    pub fn new(size: usize, mut columns: impl FnMut(usize, &mut Vec<u32>)) -> Self {
        let mut pattern = Self::listed(size, &mut columns);
        if !pattern.is_symmetric() {
            let mut transposed = vec![Vec::new(); size];
            for row in 0..size {
                for &column in pattern.row(row) {
                    transposed[column as usize].push(row as u32);
                }
            }
            pattern = Self::listed(size, &mut |row, out| {
                out.extend(pattern.row(row).iter().chain(&transposed[row]));
            });
        }
        pattern
    }

    fn listed(size: usize, list: &mut dyn FnMut(usize, &mut Vec<u32>)) -> Self {
        let (mut starts, mut diagonals) = (Vec::with_capacity(size + 1), Vec::with_capacity(size));
        let (mut columns, mut seen_in) = (Vec::with_capacity(8 * size), vec![u32::MAX; size]);
        starts.push(0);
        for row in 0..size {
            list(row, &mut columns);
            columns.push(row as u32);
            let mut end = starts[row];
            for at in starts[row]..columns.len() {
                let column = columns[at];
                columns[end] = column;
                end += usize::from(
                    std::mem::replace(&mut seen_in[column as usize], row as u32) != row as u32,
                );
            }
            columns.truncate(end);
            let own = &mut columns[starts[row]..];
            if !own.is_sorted() {
                own.sort_unstable();
            }
            diagonals.push((starts[row] + own.partition_point(|&j| (j as usize) < row)) as u32);
            starts.push(columns.len());
        }
        Self { starts, columns, diagonals }
    }

    /// Rows are visited in order, so the mirror images of their blocks are met in order too.
    fn is_symmetric(&self) -> bool {
        if self.blocks() == self.size() * self.size() {
            return true;
        }
        let mut next = self.starts.clone();
        (0..self.size()).all(|row| {
            self.row(row).iter().map(|&column| column as usize).all(|column| {
                let mirror = next[column];
                next[column] += 1;
                mirror < self.starts[column + 1] && self.columns[mirror] as usize == row
            })
        })
    }

    /// The number of block rows.
    #[inline]
    pub fn size(&self) -> usize {
        self.diagonals.len()
    }

    /// The number of blocks.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.columns.len()
    }

    /// The slots of a row.
    #[inline]
    pub fn slots(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The columns of a row, ascending.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.columns[self.slots(row)]
    }

    /// The slot of a row's diagonal block.
    #[inline]
    pub fn diagonal(&self, row: usize) -> usize {
        self.diagonals[row] as usize
    }
}

/// A square sparse matrix of `B` by `B` blocks. Its values need not be symmetric.
#[derive(Clone, Debug)]
pub struct BlockMatrix<const B: usize> {
    pattern: Pattern,
    /// Each is stored by its columns, which a product then adds up without shuffling them.
    blocks: Vec<Block<B>>,
}

impl<const B: usize> BlockMatrix<B> {
    /// Zero blocks in this pattern.
    pub fn zeros(pattern: Pattern) -> Self {
        Self { blocks: filled([[0.0; B]; B], pattern.blocks()), pattern }
    }

    /// The pattern.
    #[inline]
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The block in a slot.
    #[inline]
    pub fn block(&self, slot: usize) -> Block<B> {
        block(|i, j| self.blocks[slot][j][i])
    }

    /// The columns of a row, and the transposes of its blocks.
    #[inline(always)]
    pub(super) fn columns_of(&self, row: usize) -> (&[u32], &[Block<B>]) {
        (self.pattern.row(row), &self.blocks[self.pattern.slots(row)])
    }

    /// The same, to be changed.
    #[inline]
    pub fn columns_mut(&mut self, row: usize) -> (&[u32], &mut [Block<B>]) {
        (self.pattern.row(row), &mut self.blocks[self.pattern.slots(row)])
    }

    /// `sum` plus one block row of `Ax`.
    #[inline(always)]
    pub fn add_row_product(&self, row: usize, x: &[[f64; B]], mut sum: [f64; B]) -> [f64; B] {
        let (columns, blocks) = self.columns_of(row);
        for (block, &column) in blocks.iter().zip(columns) {
            let term = apply_transposed(block, &x[column as usize]);
            (0..B).for_each(|k| sum[k] += term[k]);
        }
        sum
    }
}
