//! The symbolic half of a factorisation: the order of the rows, and the fill that it causes.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::Pattern;
use crate::degree::{FEW_NODES, least_degree_order};

/// No place in the order, or no parent in the elimination tree.
pub(super) const NONE: u32 = u32::MAX;
/// Ordering takes about as long as this many block products for each block of the pattern.
const ORDERING_WORK: f64 = 16.0;

/// A plan to factor the submatrix of some rows, and the same columns, of a [`Pattern`].
#[derive(Clone, Debug, Default)]
pub struct Elimination {
    /// The kept rows, in the order of their elimination.
    pub(super) order: Vec<u32>,
    /// Each row's place in that order.
    pub(super) places: Vec<u32>,
    /// The elimination tree, by place.
    pub(super) parents: Vec<u32>,
    /// Where each column of L starts.
    pub(super) starts: Vec<usize>,
    work: f64,
    /// The work just after the last ordering, and what has been spent beyond it since.
    ordered_work: f64,
    excess: f64,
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
        self.order.len() + 2 * self.starts.last().unwrap_or(&0)
    }

    /// The places of the neighbours of `row` that come before `place`, each with its slot.
    #[inline]
    pub(super) fn earlier(
        &self,
        pattern: &Pattern,
        row: usize,
        place: usize,
    ) -> impl Iterator<Item = (usize, usize)> {
        let places = pattern.row(row).iter().map(|&column| self.places[column as usize] as usize);
        places.zip(pattern.slots(row)).filter(move |&(other, _)| other < place)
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
        if size <= FEW_NODES {
            let kept = |place: usize| self.earlier(pattern, self.order[place] as usize, size);
            let mut order = least_degree_order(size, |place| kept(place).map(|(other, _)| other));
            order.iter_mut().for_each(|place| *place = self.order[*place as usize]);
            self.order = order;
            return;
        }
        let (mut starts, mut rows) = (vec![0], Vec::with_capacity(pattern.blocks()));
        for &row in &self.order {
            rows.extend(self.earlier(pattern, row as usize, size).map(|(place, _)| place));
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

    /// Row `k` of L holds the paths up the elimination tree from the earlier neighbours of `k`.
    fn count_fill(&mut self, pattern: &Pattern) {
        self.assign_places();
        let size = self.order.len();
        let (mut parents, mut visitors) = (vec![NONE; size], vec![NONE; size]);
        let mut counts = vec![0; size + 1];
        for (place, &row) in self.order.iter().enumerate() {
            visitors[place] = place as u32;
            for (mut node, _) in self.earlier(pattern, row as usize, place) {
                while visitors[node] != place as u32 {
                    visitors[node] = place as u32;
                    counts[node + 1] += 1;
                    parents[node] = parents[node].min(place as u32);
                    node = parents[node] as usize;
                }
            }
        }
        self.work = counts[1..].iter().map(|&count| (count as f64 + 2.0).powi(2)).sum();
        (0..size).for_each(|place| counts[place + 1] += counts[place]);
        (self.parents, self.starts) = (parents, counts);
    }
}
