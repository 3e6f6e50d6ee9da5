//! The symbolic half of a factorisation: the order of the rows, and the fill that it causes.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::Pattern;
use crate::degree::{MOST_NODES, least_degree_order};

/// No place in the order, or no parent in the elimination tree.
const NONE: u32 = u32::MAX;
/// Ordering takes about as long as this many block products for each block of the pattern.
const ORDERING_WORK: f64 = 16.0;

/// A plan to factor the submatrix of some rows, and the same columns, of a [`Pattern`].
#[derive(Clone, Debug, Default)]
pub struct Elimination {
    /// The kept rows, in the order of their elimination.
    pub(super) order: Vec<u32>,
    /// Each row's place in that order.
    pub(super) places: Vec<u32>,
    /// By place, and then one that marks the end.
    rows: Vec<Row>,
    /// The places of the blocks of L and then of U, row by row. It is empty until the fill is listed.
    fill: Vec<u32>,
    work: f64,
    /// The work just after the last ordering, and what has been spent beyond it since.
    ordered_work: f64,
    excess: f64,
}

/// One row of the factors.
#[derive(Clone, Copy, Debug)]
struct Row {
    /// In the elimination tree.
    parent: u32,
    /// The last row whose paths up the tree have come by.
    visitor: u32,
    /// Where its blocks start among those of L and among those of U, and how far a list of them has got.
    left: usize,
    right: usize,
    next: usize,
}

impl Elimination {
    /// Plans for the rows of `pattern` that `keep` accepts. Every call takes the same pattern.
    ///
    /// Rows that were kept before stay in their order, and new ones go last. Once the fill which
    /// this causes has cost as much as an ordering does, the rows are ordered again, by
    /// minimum degree.
    pub fn plan(&mut self, pattern: &Pattern, keep: impl Fn(usize) -> bool) {
        self.places.resize(pattern.size(), NONE);
        let before = self.order.len();
        self.order.retain(|&row| keep(row as usize));
        let staying = self.order.len();
        let is_new = |&row: &u32| self.places[row as usize] == NONE && keep(row as usize);
        self.order.extend((0..pattern.size() as u32).filter(is_new));
        let mostly_new = self.order.len() > 2 * staying;
        if !mostly_new && (staying < before || staying < self.order.len()) {
            self.count_fill(pattern);
        }
        self.excess += (self.work - self.ordered_work).max(0.0);
        if mostly_new || self.excess > ORDERING_WORK * pattern.blocks() as f64 {
            self.reorder(pattern);
            self.count_fill(pattern);
            (self.ordered_work, self.excess) = (self.work, 0.0);
        }
    }

    /// The number of block products in one factorisation.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// The number of blocks in the factors.
    pub fn fill(&self) -> usize {
        self.order.len() + 2 * self.rows.last().map_or(0, |end| end.right)
    }

    /// Which blocks of L a row has, and their places, which ascend.
    #[inline(always)]
    pub(super) fn left(&self, place: usize) -> (Range<usize>, &[u32]) {
        let at = self.rows[place].left..self.rows[place + 1].left;
        (at.clone(), &self.fill[at])
    }

    /// The same of U.
    #[inline(always)]
    pub(super) fn right(&self, place: usize) -> (Range<usize>, &[u32]) {
        let at = self.rows[place].right..self.rows[place + 1].right;
        (at.clone(), &self.fill[self.fill.len() / 2..][at])
    }

    /// Finds those lists. A plan only counts them, since they may not fit in memory.
    pub(super) fn list_fill(&mut self, pattern: &Pattern) {
        let half = (self.fill() - self.order.len()) / 2;
        if self.fill.len() == 2 * half {
            return;
        }
        let mut fill = std::mem::take(&mut self.fill);
        fill.resize(2 * half, 0);
        let (left, right) = fill.split_at_mut(half);
        self.rows.iter_mut().for_each(|row| (row.visitor, row.next) = (NONE, row.right));
        self.visit_fill(pattern, |row, place| {
            right[row.next] = place as u32;
            row.next += 1;
        });
        self.rows.iter_mut().for_each(|row| row.next = row.left);
        for place in 0..self.order.len() {
            for &later in &right[self.rows[place].right..self.rows[place + 1].right] {
                let next = &mut self.rows[later as usize].next;
                (left[*next], *next) = (place as u32, *next + 1);
            }
        }
        self.fill = fill;
    }

    /// The places of the kept neighbours of `row`.
    #[inline]
    fn neighbours(&self, pattern: &Pattern, row: u32) -> impl Iterator<Item = usize> {
        let places = pattern.row(row as usize).iter().map(|&column| self.places[column as usize]);
        places.filter(|&place| place != NONE).map(|place| place as usize)
    }

    fn assign_places(&mut self) {
        self.places.fill(NONE);
        for (place, &row) in self.order.iter().enumerate() {
            self.places[row as usize] = place as u32;
        }
    }

    fn reorder(&mut self, pattern: &Pattern) {
        self.order.sort_unstable();
        self.assign_places();
        let size = self.order.len();
        if size <= MOST_NODES {
            let mut order =
                least_degree_order(size, |place| self.neighbours(pattern, self.order[place]));
            order.iter_mut().for_each(|place| *place = self.order[*place as usize]);
            self.order = order;
            return;
        }
        let (mut starts, mut rows) = (vec![0], Vec::with_capacity(pattern.blocks()));
        for &row in &self.order {
            rows.extend(self.neighbours(pattern, row));
            starts.push(rows.len());
        }
        let graph = SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &rows);
        let (mut order, mut inverse) = (vec![0; size], vec![0; size]);
        let mut memory = MemBuffer::new(amd::order_scratch::<usize>(size, rows.len()));
        let stack = MemStack::new(&mut memory);
        // It fails only if an index overflows, and then the present order is still an order.
        if amd::order(&mut order, &mut inverse, graph, amd::Control::default(), stack).is_ok() {
            self.order = order.into_iter().map(|place| self.order[place]).collect();
        }
    }

    fn count_fill(&mut self, pattern: &Pattern) {
        self.assign_places();
        self.fill.clear();
        self.rows.clear();
        let empty = Row { parent: NONE, visitor: NONE, left: 0, right: 0, next: 0 };
        self.rows.resize(self.order.len() + 1, empty);
        self.visit_fill(pattern, |row, _| row.next += 1);
        let mut end = 0;
        self.rows.iter_mut().for_each(|row| (row.right, end) = (end, end + row.next));
        let counts = self.rows[..self.order.len()].iter().map(|row| row.next);
        self.work = counts.map(|count| (count as f64 + 2.0).powi(2)).sum();
    }

    /// Calls `visit` with the row of each block of U and the place of its column, column by column. A column
    /// holds the paths up the elimination tree from its earlier neighbours.
    #[inline(always)]
    fn visit_fill(&mut self, pattern: &Pattern, mut visit: impl FnMut(&mut Row, usize)) {
        let (Self { order, places, rows, .. }, mut count) = (self, 0);
        for (&own, place) in order.iter().zip(0..) {
            for &neighbour in pattern.row(own as usize) {
                let mut at = places[neighbour as usize];
                while at < place && rows[at as usize].visitor != place {
                    let row = &mut rows[at as usize];
                    (row.visitor, row.parent) = (place, row.parent.min(place));
                    visit(row, place as usize);
                    (at, count) = (row.parent, count + 1);
                }
            }
            rows[place as usize + 1].left = count;
        }
    }
}
