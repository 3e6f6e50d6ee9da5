//! The numbers: a matrix while it is assembled, then its factors in the same memory.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::layout::Layout;
use super::{Analysis, Method, schedule, solve};
use crate::FactorError;
use crate::block::block;
use crate::groups::Groups;
use crate::jacobian::{Jacobian, LANES, Row, Sum, Target, Term};
use crate::vectors::{product_row, weighted};

/// Where one block of the matrix is stored.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    offset: usize,
    stride: u32,
    side: Side,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Side {
    /// In L.
    Lower,
    /// In Uᵀ.
    Upper,
    /// In L, and so many entries later in Uᵀ.
    Both(usize),
    #[default]
    Unread,
}

impl Slot {
    /// False if adding to this block has no effect: Cholesky's method reads only one of two blocks
    /// that mirror each other, and a node without rows has no blocks.
    #[inline]
    pub fn is_read(self) -> bool {
        self.side != Side::Unread
    }

    /// Where an entry is in L, which is stored column by column, and in Uᵀ.
    #[inline(always)]
    fn places(self, [row, column]: [usize; 2]) -> [Option<usize>; 2] {
        let at = |row: usize, column: usize| self.offset + column * self.stride as usize + row;
        match self.side {
            Side::Lower => [Some(at(row, column)), None],
            Side::Upper => [None, Some(at(column, row))],
            Side::Both(distance) => [Some(at(row, column)), Some(at(column, row) + distance)],
            Side::Unread => [None, None],
        }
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
            return Slot::default();
        }
        let (earlier, later) = if above { (row, column) } else { (column, row) };
        let panel = &self.layout.panels[earlier.panel as usize];
        let within = self.layout.row_in(panel, later.start).expect("a block of the pattern");
        let offset = panel.offset + (earlier.start as usize - panel.start) * panel.height + within;
        let (offset, side) = match self.method {
            Method::Lu if above => (offset + panel.entries, Side::Upper),
            Method::Lu if row.start == column.start => (offset, Side::Both(panel.entries)),
            _ => (offset, Side::Lower),
        };
        Slot { offset, stride: panel.height as u32, side }
    }

    /// The stored numbers, in no stated order.
    pub fn values(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Makes this the zero matrix.
    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// Adds to the entry in this row and column of a block.
    #[inline]
    pub fn add_entry(&mut self, slot: Slot, within: [usize; 2], value: f64) {
        slot.places(within).into_iter().flatten().for_each(|at| self.values[at] += value);
    }

    /// Adds a block, given row by row.
    pub fn add_block<const COLUMNS: usize>(&mut self, slot: Slot, block: &[[f64; COLUMNS]]) {
        for (i, row) in block.iter().enumerate() {
            (0..COLUMNS).for_each(|j| self.add_entry(slot, [i, j], row[j]));
        }
    }

    /// The blocks that each term of a Jacobian adds to, if the nodes are its bodies: one for each two links.
    pub fn slots(&self, jacobian: &Jacobian) -> Groups<Slot> {
        let pairs = jacobian.iter().map(|term| term.bodies.len().pow(2)).sum();
        let (mut slots, mut last) = (Groups::with_capacity(jacobian.terms(), pairs), &[][..]);
        for Term { bodies, .. } in jacobian.iter() {
            if bodies.iter().eq(last) {
                let end = slots.items().len();
                (end - bodies.len().pow(2)..end).for_each(|at| slots.push(slots.items()[at]));
            } else {
                for &a in bodies {
                    bodies.iter().for_each(|&b| slots.push(self.slot(a as usize, b as usize)));
                }
            }
            slots.end_group();
            last = bodies;
        }
        slots
    }

    /// Adds terms of the Jacobian that has these [`slots`](Self::slots).
    pub fn add(&mut self, sum: Sum<'_>, slots: &Groups<Slot>) {
        let mut blocks = Blocks { values: &mut self.values, slots, jacobian: sum.jacobian };
        dispatch!(Level::new(), simd => sum.add_to(simd, &mut blocks));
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
        solve::solve(self, false, side, scratch);
    }

    /// [`solve`](Self::solve) with the transposed matrix.
    pub fn solve_transposed(&self, side: &mut [f64], scratch: &mut Vec<f64>) {
        assert_eq!(side.len(), self.layout.rows.len(), "one entry per row");
        solve::solve(self, true, side, scratch);
    }
}

/// The matrix as a sum of terms sees it.
struct Blocks<'a> {
    values: &'a mut [f64],
    slots: &'a Groups<Slot>,
    jacobian: &'a Jacobian,
}

impl<S: Simd> Target<S> for Blocks<'_> {
    #[inline(always)]
    fn add<const H: usize>(
        &mut self,
        simd: S,
        term: usize,
        (bodies, rows): (&[u32], &[[Row; H]]),
        weight: &[[f64; H]; H],
    ) {
        let (mut slots, transposed) = (self.slots.of(term).iter(), block(|i, j| weight[j][i]));
        for (&first, left) in bodies.iter().zip(rows) {
            for ((&second, right), slot) in bodies.iter().zip(rows).zip(&mut slots) {
                // L is stored column by column, and U row by row.
                let [lower, upper] = slot.places([0, 0]);
                if let Some(at) = lower {
                    let weighted = weighted(simd, &transposed, left);
                    self.add_block(at, slot, [second, first], right, &weighted);
                }
                if let Some(at) = upper {
                    let weighted = weighted(simd, weight, right);
                    self.add_block(at, slot, [first, second], left, &weighted);
                }
            }
        }
    }
}

impl Blocks<'_> {
    /// Adds `leftᵀ·weighted`, whose rows and columns are those of two bodies, from `at` on.
    #[inline(always)]
    fn add_block<S: Simd, const H: usize>(
        &mut self,
        mut at: usize,
        slot: &Slot,
        [first, second]: [u32; 2],
        left: &[Row; H],
        weighted: &[f64x8<S>; H],
    ) {
        let columns = self.jacobian.freedoms(second).len();
        for i in 0..self.jacobian.freedoms(first).len().min(LANES) {
            let (sum, target) = (product_row(left, weighted, i).to_array(), &mut self.values[at..]);
            // A whole vector would overlap the writes beside it, and wait for them.
            match columns {
                6 => add_first(&mut target[..6], &sum),
                3 => add_first(&mut target[..3], &sum),
                _ => add_first(&mut target[..columns], &sum),
            }
            at += slot.stride as usize;
        }
    }
}

#[inline(always)]
fn add_first(target: &mut [f64], row: &Row) {
    for k in 0..target.len().min(LANES) {
        target[k] += row[k];
    }
}
