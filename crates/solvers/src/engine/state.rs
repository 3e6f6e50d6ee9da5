//! The iterate of an engine, and all that a method may do with it.

use std::ops::{Deref, DerefMut};

use signorini_problem::parallel;

use super::arrays::{leap, weighted_angle, weighted_distance_squared};

/// Numbers in a cache line.
pub(super) const LINE: usize = 8;

/// Impulses and what follows linearly from them, in a layout that only the engine knows.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub(super) impulses: Aligned,
    /// Body velocities, or `Nγ`, or nothing.
    pub(super) response: Aligned,
}

/// A diagonal metric W on the impulses of states.
#[derive(Default)]
pub(crate) struct Weights(Vec<f64>);

impl Weights {
    /// From `1/s_i` for each entry of the impulses.
    pub(super) fn new(weights: Vec<f64>) -> Self {
        Self(weights)
    }

    /// `(a − b)ᵀW(a − b)`.
    pub(crate) fn distance_squared(&self, a: &State, b: &State) -> f64 {
        weighted_distance_squared(&self.0, &a.impulses, &b.impulses)
    }

    /// `(a − apex)ᵀW(b − apex)`.
    pub(super) fn angle(&self, apex: &State, a: &State, b: &State) -> f64 {
        weighted_angle(&self.0, &apex.impulses, &a.impulses, &b.impulses)
    }
}

impl State {
    pub(super) fn zeros(impulses: usize, response: usize) -> Self {
        Self { impulses: Aligned::zeros(impulses), response: Aligned::zeros(response) }
    }

    /// Becomes a copy of another state of the same engine, in the memory that it has, if any.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        if (self.impulses.len(), self.response.len())
            != (other.impulses.len(), other.response.len())
        {
            return *self = other.clone();
        }
        self.impulses.copy_from_slice(&other.impulses);
        self.response.copy_from_slice(&other.response);
    }

    /// `self ← ahead + share·(ahead − self)`.
    pub(super) fn leap_over(&mut self, ahead: &Self, share: f64) {
        leap(&mut self.impulses, &ahead.impulses, share);
        leap(&mut self.response, &ahead.response, share);
    }

    /// `self ← base + share·(ahead − self)`.
    pub(super) fn carry(&mut self, [ahead, base]: [&Self; 2], share: f64) {
        let carry = |own: &mut [f64], ahead: &[f64], base: &[f64]| {
            let rows = own.iter_mut().zip(ahead).zip(base);
            rows.for_each(|((own, ahead), base)| *own = base + share * (ahead - *own));
        };
        carry(&mut self.impulses, &ahead.impulses, &base.impulses);
        carry(&mut self.response, &ahead.response, &base.response);
    }
}

/// An array that starts on a cache line, if it can fill one.
#[derive(Default)]
pub(super) struct Aligned {
    storage: Vec<f64>,
    offset: usize,
}

impl Aligned {
    fn zeros(length: usize) -> Self {
        if length < LINE {
            return Self { storage: signorini_sparse::filled(0.0, length), offset: 0 };
        }
        let mut storage = parallel::zeros(length + LINE);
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
