//! The unit that a sweep updates: one contact, or one scalar row.

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use signorini_problem::Shape;

use crate::engine::step::Steps;

/// With no more rows or bodies than this, 32 bits number every entry of every line.
pub(super) const MOST_ROWS: usize = 1 << 27;

/// Which kernel takes a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A round cone between spheres, without compliance.
    Spheres,
    /// The same with rolling friction.
    RollingSpheres,
    /// A round cone between other bodies of the rigid form, without compliance.
    Levers,
    /// Any other cone with one group of at most two tangents.
    Contact,
    /// Any other rolling cone in space.
    Rolling,
    /// A joint's row, a stop or a box row.
    Row,
    /// What no vector kernel takes.
    Scalar,
}

impl Kind {
    pub(super) const ALL: [Self; 7] = [
        Self::Spheres,
        Self::RollingSpheres,
        Self::Levers,
        Self::Contact,
        Self::Rolling,
        Self::Row,
        Self::Scalar,
    ];

    /// Of a block that needs its Jacobians. Under a `faceted` law the contacts' kernel puts
    /// facets on every lane.
    pub(super) fn of(shape: &Shape, rows: usize, faceted: bool) -> Self {
        match shape {
            _ if rows == 1 => Self::Row,
            Shape::Pyramid { .. } => Self::Contact,
            Shape::Round(_) if shape.width() <= 3 && !faceted => Self::Contact,
            Shape::Round(round) if round.groups().count() > 1 && rows > 3 => Self::Rolling,
            Shape::Round(_) | Shape::Free | Shape::Interval { .. } => Self::Scalar,
        }
    }
}

/// A cone, or one row of a bilateral one. The default, without rows, stands in an empty lane.
///
/// Set-up moves it about several times, so it is one word:
///
/// ```text
/// | owner (28 bits) | kind (4) | start (28) | rows (4) |
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block(u64);

impl Block {
    /// `start` and `owner` are at most [`MOST_ROWS`].
    #[inline(always)]
    pub(super) fn new(owner: usize, start: usize, rows: usize, kind: Kind) -> Self {
        Self((owner as u64) << 36 | (kind as u64) << 32 | (start as u64) << 4 | rows as u64)
    }

    /// The index of its cone.
    #[inline(always)]
    pub(super) fn owner(self) -> usize {
        (self.0 >> 36) as usize
    }

    #[inline(always)]
    pub(super) fn is(self, kind: Kind) -> bool {
        self.kind() == kind as usize
    }

    /// Its place in [`Kind::ALL`].
    #[inline(always)]
    pub(super) fn kind(self) -> usize {
        (self.0 >> 32 & 15) as usize
    }

    /// Its first row in the problem.
    #[inline(always)]
    pub(super) fn start(self) -> usize {
        (self.0 as u32 >> 4) as usize
    }

    #[inline(always)]
    pub(super) fn rows(self) -> usize {
        (self.0 & 15) as usize
    }

    #[inline(always)]
    pub(super) fn span(self) -> Range<usize> {
        self.start()..self.start() + self.rows()
    }

    /// This block's part of a vector, padded with zeros.
    #[inline(always)]
    pub(super) fn take<const B: usize>(self, all: &[f64]) -> [f64; B] {
        let own = &all[self.span()];
        if let Ok(whole) = own.try_into() {
            return whole;
        }
        from_fn(|row| own.get(row).copied().unwrap_or(0.0))
    }

    /// The inverse of [`take`](Self::take).
    #[inline(always)]
    pub(super) fn put<const B: usize>(self, own: [f64; B], all: Output<'_>) {
        let place = &all.0[self.span()];
        for (row, value) in own.into_iter().enumerate() {
            if let Some(entry) = place.get(row) {
                entry.store(value.to_bits(), Relaxed);
            }
        }
    }
}

/// A vector of the problem, in which several threads may each write the rows of their own blocks.
#[derive(Clone, Copy)]
pub(super) struct Output<'a>(pub(super) &'a [AtomicU64]);

impl<'a> Output<'a> {
    #[allow(unsafe_code)]
    pub(super) fn new(all: &'a mut [f64]) -> Self {
        const { assert!(align_of::<f64>() == align_of::<AtomicU64>()) };
        // SAFETY: the two types have one size and alignment, any bits are valid in both, and nothing
        // else can reach the numbers while they are borrowed.
        Self(unsafe { std::slice::from_raw_parts(all.as_mut_ptr().cast(), all.len()) })
    }
}

/// All the blocks of a problem or an island.
pub(super) struct Blocks {
    pub(super) list: Vec<Block>,
    /// The two bodies of each; either may be [`FIXED`](signorini_problem::FIXED).
    pub(super) pairs: Vec<[u32; 2]>,
    pub(super) bodies: usize,
}

/// One row of a block, in the judge's scaled variables.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// For each of the two bodies, the coefficients of its scaled twist.
    pub(super) jacobian: [[f64; 6]; 2],
    pub(super) compliance: f64,
    /// `√G`: the scaled impulse over the problem's own.
    pub(super) root: f64,
}

/// All that a step needs of one block, padded to `B` rows.
pub(super) struct Described<const B: usize> {
    pub(super) rows: [Row; B],
    pub(super) shape: Shape,
    pub(super) steps: Steps<B>,
}

impl Row {
    /// The entry of N between two rows of one block.
    #[inline]
    pub(super) fn coupling(&self, other: &Self) -> f64 {
        let ([a, b], [c, d]) = (&self.jacobian, &other.jacobian);
        (0..6).map(|k| a[k] * c[k] + b[k] * d[k]).sum()
    }
}
