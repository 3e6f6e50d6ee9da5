//! The iterate of a sweep, as two flat arrays.

use std::ops::{Deref, DerefMut};

/// Numbers in a cache line.
pub(crate) const LINE: usize = 8;

/// Impulses and what follows linearly from them, in a layout that only the sweep knows. A method
/// may still form affine combinations of states entry by entry, as momentum does.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) impulses: Aligned,
    /// Body velocities, or `Nγ`, or nothing.
    pub(crate) response: Aligned,
}

impl State {
    pub(crate) fn zeros(impulses: usize, response: usize) -> Self {
        Self { impulses: Aligned::zeros(impulses), response: Aligned::zeros(response) }
    }
}

/// An array that starts on a cache line.
#[derive(Default)]
pub(crate) struct Aligned {
    storage: Vec<f64>,
    offset: usize,
}

impl Aligned {
    pub(crate) fn zeros(length: usize) -> Self {
        let mut storage = vec![0.0; length + LINE];
        let offset = storage.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
        storage.truncate(offset + length);
        Self { storage, offset }
    }
}

impl Clone for Aligned {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.storage[self.offset..]
    }
}

impl DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.offset..]
    }
}
