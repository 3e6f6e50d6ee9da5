//! The cones of a problem.

use std::fmt;
use std::ops::{Index, Range};

use super::Cone;

/// A new cone is compared with so many of the last entries of the table.
const REMEMBERED: usize = 16;

/// A list of cones. A million contacts have only a few different ones, so it is held as a table of
/// those and an index for each.
#[derive(Clone, Default)]
pub struct Cones {
    table: Vec<Cone>,
    /// Those of the last cones. All before them are the table's first.
    indices: Vec<u32>,
    repeated: usize,
}

impl Cones {
    /// So many of one cone.
    pub fn repeat(cone: Cone, count: usize) -> Self {
        Self { table: vec![cone; count.min(1)], indices: Vec::new(), repeated: count }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.repeated + self.indices.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The cone with this index, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&Cone> {
        (index < self.len()).then(|| &self[index])
    }

    /// The cones in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Cone> + ExactSizeIterator + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// A copy of each.
    pub fn to_vec(&self) -> Vec<Cone> {
        self.iter().copied().collect()
    }

    /// Every cone that occurs, in order of first occurrence. It may have repeats.
    #[inline]
    pub fn distinct(&self) -> &[Cone] {
        &self.table
    }

    /// The one that all are, if that is known without a look at each.
    #[inline]
    pub(crate) fn only(&self) -> Option<&Cone> {
        self.table.first().filter(|_| self.table.len() == 1)
    }

    /// The rows of those in this `range`.
    #[inline]
    pub(crate) fn rows_in(&self, range: Range<usize>) -> usize {
        match self.only() {
            Some(cone) => cone.rows() * range.len(),
            None => range.map(|index| self[index].rows()).sum(),
        }
    }

    pub(crate) fn distinct_mut(&mut self) -> &mut [Cone] {
        &mut self.table
    }
}

impl Extend<Cone> for Cones {
    fn extend<I: IntoIterator<Item = Cone>>(&mut self, cones: I) {
        let Self { table, indices, .. } = self;
        indices.extend(cones.into_iter().map(|cone| {
            let known = (0..table.len()).rev().take(REMEMBERED).find(|&at| table[at] == cone);
            known.unwrap_or_else(|| {
                table.push(cone);
                table.len() - 1
            }) as u32
        }));
    }
}

impl FromIterator<Cone> for Cones {
    fn from_iter<I: IntoIterator<Item = Cone>>(cones: I) -> Self {
        let mut list = Self::default();
        list.extend(cones);
        list
    }
}

impl Index<usize> for Cones {
    type Output = Cone;

    #[inline]
    fn index(&self, index: usize) -> &Cone {
        &self.table[index.checked_sub(self.repeated).map_or(0, |at| self.indices[at] as usize)]
    }
}

impl PartialEq for Cones {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Cones {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
