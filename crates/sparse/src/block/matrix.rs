//! Compressed rows of blocks, with a symmetric pattern.

use std::ops::Range;

use super::{Block, apply};

/// Where the blocks of a matrix are. The pattern is symmetric and holds the whole diagonal.
///
/// The blocks are numbered row by row; such a number is a *slot*.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(super) starts: Vec<usize>,
    pub(super) columns: Vec<u32>,
    /// For the slot of block `(i, j)`, that of block `(j, i)`.
    pub(super) mirrors: Vec<u32>,
    diagonals: Vec<u32>,
}

impl Pattern {
    /// The smallest pattern with `size` block rows that holds `columns(row, out)` for each row.
    /// The columns are appended to `out`. They may come in any order and repeat.
    pub fn new(size: usize, mut columns: impl FnMut(usize, &mut Vec<u32>)) -> Self {
        let mut pattern = Self::listed(size, &mut columns);
        if !pattern.pair_up() {
            let mut transposed = vec![Vec::new(); size];
            for row in 0..size {
                for &column in pattern.row(row) {
                    transposed[column as usize].push(row as u32);
                }
            }
            pattern = Self::listed(size, &mut |row, out| {
                out.extend(pattern.row(row).iter().chain(&transposed[row]));
            });
            pattern.pair_up();
        }
        pattern
    }

    fn listed(size: usize, list: &mut dyn FnMut(usize, &mut Vec<u32>)) -> Self {
        let (mut starts, mut diagonals) = (Vec::with_capacity(size + 1), Vec::with_capacity(size));
        let (mut columns, mut seen_in) = (Vec::with_capacity(8 * size), vec![u32::MAX; size]);
        starts.push(0);
        for row in 0..size {
            columns.push(row as u32);
            list(row, &mut columns);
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
            own.sort_unstable();
            diagonals.push((starts[row] + own.partition_point(|&j| (j as usize) < row)) as u32);
            starts.push(columns.len());
        }
        Self { starts, columns, mirrors: Vec::new(), diagonals }
    }

    /// Finds the mirrors, or that the pattern is not symmetric.
    fn pair_up(&mut self) -> bool {
        let mut next = self.starts.clone();
        self.mirrors = Vec::with_capacity(self.columns.len());
        for row in 0..self.size() {
            for slot in self.slots(row) {
                let column = self.columns[slot] as usize;
                let mirror = next[column];
                if mirror == self.starts[column + 1] || self.columns[mirror] as usize != row {
                    return false;
                }
                self.mirrors.push(mirror as u32);
                next[column] += 1;
            }
        }
        true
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
    blocks: Vec<Block<B>>,
}

impl<const B: usize> BlockMatrix<B> {
    /// Zero blocks in this pattern.
    pub fn zeros(pattern: Pattern) -> Self {
        Self { blocks: vec![[[0.0; B]; B]; pattern.blocks()], pattern }
    }

    /// The pattern.
    #[inline]
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The blocks, by slot.
    #[inline]
    pub fn blocks(&self) -> &[Block<B>] {
        &self.blocks
    }

    /// The columns of a row, and its blocks, to be changed.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> (&[u32], &mut [Block<B>]) {
        (self.pattern.row(row), &mut self.blocks[self.pattern.slots(row)])
    }

    /// The blocks, by slot, to be changed.
    #[inline]
    pub fn blocks_mut(&mut self) -> &mut [Block<B>] {
        &mut self.blocks
    }

    /// `sum` plus one block row of `Ax`.
    #[inline]
    pub fn add_row_product(&self, row: usize, x: &[[f64; B]], mut sum: [f64; B]) -> [f64; B] {
        let blocks = &self.blocks[self.pattern.slots(row)];
        for (block, &column) in blocks.iter().zip(self.pattern.row(row)) {
            let term = apply(block, &x[column as usize]);
            (0..B).for_each(|k| sum[k] += term[k]);
        }
        sum
    }
}
