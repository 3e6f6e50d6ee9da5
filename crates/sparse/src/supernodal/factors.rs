//! The numbers: a matrix while it is assembled, then its factors in the same memory.

use super::layout::Layout;
use super::{Analysis, Method, product, schedule, solve};
use crate::FactorError;

/// Where one block of the matrix is stored.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    offset: usize,
    stride: u32,
    rows: u32,
    columns: u32,
    side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    /// In L.
    Lower,
    /// On the diagonal of Cholesky's L.
    Diagonal,
    /// In Uᵀ.
    Upper,
    /// In L, and so many entries later in Uᵀ.
    Both(usize),
    Unread,
}

impl Slot {
    /// False if adding to this block has no effect: Cholesky's method reads only one of two blocks
    /// that mirror each other, and a node without rows has no blocks.
    #[inline]
    pub fn is_read(self) -> bool {
        self.side != Side::Unread
    }
}

/// Storage for a matrix and its factors. It starts as the zero matrix.
#[derive(Clone, Debug)]
pub struct Factors {
    pub(super) method: Method,
    pub(super) layout: Layout,
    pub(super) values: Vec<f64>,
}

impl Factors {
    /// Allocates [`Analysis::entries`] numbers.
    pub fn new(analysis: &Analysis, method: Method) -> Result<Self, FactorError> {
        let (mut values, entries) = (Vec::new(), analysis.entries(method));
        values.try_reserve_exact(entries).map_err(|_| FactorError::TooLarge)?;
        values.resize(entries, 0.0);
        Ok(Self { method, layout: Layout::new(analysis, method), values })
    }

    /// Finds the block in the rows of one node and the columns of another.
    ///
    /// # Panics
    /// May panic if the block is not in the analysed pattern.
    pub fn slot(&self, row: usize, column: usize) -> Slot {
        let (row, column) = (self.layout.nodes[row], self.layout.nodes[column]);
        let (rows, columns, above) = (row.size, column.size, row.start < column.start);
        if rows == 0 || columns == 0 || (above && self.method == Method::Cholesky) {
            return Slot { offset: 0, stride: 0, rows, columns, side: Side::Unread };
        }
        let (earlier, later) = if above { (row, column) } else { (column, row) };
        let panel = &self.layout.panels[earlier.panel as usize];
        let within = self.layout.row_in(panel, later.start).expect("a block of the pattern");
        let offset = panel.offset + (earlier.start as usize - panel.start) * panel.height + within;
        let (offset, side) = match self.method {
            Method::Lu if above => (offset + panel.entries, Side::Upper),
            Method::Lu if row.start == column.start => (offset, Side::Both(panel.entries)),
            Method::Cholesky if row.start == column.start => (offset, Side::Diagonal),
            _ => (offset, Side::Lower),
        };
        Slot { offset, stride: panel.height as u32, rows, columns, side }
    }

    /// Makes this the zero matrix.
    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds `entry(row, column)` to every entry of a block. It may be asked twice for an entry.
    #[inline]
    pub fn add(&mut self, slot: Slot, entry: impl Fn(usize, usize) -> f64) {
        self.add_sized(slot, slot.rows as usize, slot.columns as usize, entry);
    }

    /// Adds a block, given row by row, whose size is known when compiling.
    #[inline]
    pub fn add_block<const ROWS: usize, const COLUMNS: usize>(
        &mut self,
        slot: Slot,
        block: &[[f64; COLUMNS]; ROWS],
    ) {
        debug_assert!(
            !slot.is_read() || (slot.rows, slot.columns) == (ROWS as u32, COLUMNS as u32)
        );
        self.add_sized(slot, ROWS, COLUMNS, |row, column| block[row][column]);
    }

    /// Adds `left·rightᵀ`, of which each has one array for each row or column of the block.
    #[inline(always)]
    pub fn add_product<const B: usize>(
        &mut self,
        slot: Slot,
        left: &[[f64; B]],
        right: &[[f64; B]],
    ) {
        let (values, stride) = (&mut self.values[slot.offset..], slot.stride as usize);
        let (left, right, diagonal) = match slot.side {
            Side::Unread => return,
            Side::Lower => (left, right, false),
            Side::Diagonal => (left, right, true),
            Side::Upper => (right, left, false),
            Side::Both(distance) => {
                product::add((&mut values[distance..], stride), right, left, false);
                (left, right, false)
            }
        };
        product::add((values, stride), left, right, diagonal);
    }

    #[inline(always)]
    fn add_sized(
        &mut self,
        slot: Slot,
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) {
        let (values, stride) = (&mut self.values[slot.offset..], slot.stride as usize);
        if matches!(slot.side, Side::Lower | Side::Diagonal | Side::Both(_)) {
            add_columns(values, stride, rows, columns, &entry);
        }
        let upper = match slot.side {
            Side::Upper => values,
            Side::Both(distance) => &mut values[distance..],
            Side::Lower | Side::Diagonal | Side::Unread => return,
        };
        add_columns(upper, stride, columns, rows, |row, column| entry(column, row));
    }

    /// Replaces the matrix by its factors, on the threads of the current pool. Their number changes
    /// no bit of the result.
    ///
    /// `stop` is asked about once a millisecond, and ends the work with
    /// [`FactorError::OutOfTime`]. A pivot that is zero or not finite, or for Cholesky's method
    /// negative, is [`FactorError::Singular`]. After either, the matrix has to be assembled again.
    pub fn factor(&mut self, stop: &(dyn Fn() -> bool + Sync)) -> Result<(), FactorError> {
        schedule::factor(&self.layout, self.method, &mut self.values, stop)
    }

    /// Whether the determinant is negative, after a factorisation that succeeded.
    pub fn is_negative(&self) -> bool {
        let mut flips = 0;
        for panel in self.layout.panels.iter().filter(|_| self.method == Method::Lu) {
            let diagonal = |column: usize| panel.offset + column * (panel.height + 1);
            let mut first = 0;
            for &width in &self.layout.strips[panel.strips.clone()] {
                // U's diagonal holds the pivots' reciprocals, and L's the order of a strip's rows.
                for column in first..first + usize::from(width) {
                    let row = self.values[diagonal(column)];
                    flips += (first..column).filter(|&it| self.values[diagonal(it)] > row).count();
                    flips += usize::from(self.values[diagonal(column) + panel.entries] < 0.0);
                }
                first += usize::from(width);
            }
        }
        flips % 2 == 1
    }

    /// Replaces a right-hand side by the solution, after a factorisation that succeeded. `side`
    /// holds the rows of node 0, then those of node 1, and so on. `scratch` grows on first use.
    pub fn solve(&self, side: &mut [f64], scratch: &mut Vec<f64>) {
        assert_eq!(side.len(), self.layout.rows.len(), "one entry per row");
        solve::solve(self, side, scratch);
    }
}

#[inline(always)]
fn add_columns(
    values: &mut [f64],
    stride: usize,
    rows: usize,
    columns: usize,
    entry: impl Fn(usize, usize) -> f64,
) {
    for column in 0..columns {
        for (row, value) in values[column * stride..][..rows].iter_mut().enumerate() {
            *value += entry(row, column);
        }
    }
}
