//! A list of rows, each of which lies in one cache line.

use std::ops::{Deref, DerefMut};

use super::{LANES, Row};

/// It starts a few numbers into its storage. Asking the allocator for the alignment would cost a small island
/// more than it gains.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    storage: Vec<f64>,
    offset: usize,
}

impl Rows {
    #[inline]
    fn with_capacity(rows: usize) -> Self {
        let mut storage = Vec::<f64>::with_capacity(LANES * (rows + 1));
        let offset = storage.as_ptr().align_offset(size_of::<Row>()).min(LANES);
        storage.extend([0.0; LANES]);
        storage.truncate(offset);
        Self { storage, offset }
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        (self.storage.len() - self.offset) / LANES
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, rows: &[Row]) {
        if self.storage.capacity() - self.storage.len() < LANES * rows.len() {
            *self = self.copy(self.count() / 2 + rows.len());
        }
        self.storage.extend_from_slice(rows.as_flattened());
    }

    /// Becomes empty, with room for so many rows.
    #[inline]
    pub(crate) fn make_room(&mut self, rows: usize) {
        if self.storage.capacity() < self.offset + LANES * rows {
            *self = Self::with_capacity(rows);
        }
        self.storage.truncate(self.offset);
    }

    /// Becomes so many rows of zeros.
    pub(crate) fn make_zero(&mut self, rows: usize) {
        self.make_room(rows);
        self.storage.resize(self.offset + LANES * rows, 0.0);
    }

    /// A copy with room for so many `more`.
    #[cold]
    fn copy(&self, more: usize) -> Self {
        let mut copy = Self::with_capacity(self.count() + more);
        copy.storage.extend_from_slice(self.as_flattened());
        copy
    }
}

impl Clone for Rows {
    fn clone(&self) -> Self {
        self.copy(0)
    }
}

impl Deref for Rows {
    type Target = [Row];

    #[inline(always)]
    fn deref(&self) -> &[Row] {
        self.storage[self.offset..].as_chunks().0
    }
}

impl DerefMut for Rows {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Row] {
        self.storage[self.offset..].as_chunks_mut().0
    }
}
