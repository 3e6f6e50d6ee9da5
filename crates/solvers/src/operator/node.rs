//! The unit that a method updates, and the one scaling that every method works in.
//!
//! With the judge's metric G, impulses become `√G·γ` and velocities `u/√G`. Every diagonal block of
//! N is then about the identity, every friction cone is round, and thresholds are free of units.

use std::array::from_fn;
use std::ops::Range;

use signorini_problem::{Problem, Projector, Shape};

/// A cone, or some rows of a bilateral one. Its vectors have `B` entries, zero beyond its rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<const B: usize> {
    /// In scaled variables.
    pub(crate) shape: Shape,
    /// Its first row in the problem.
    pub(crate) start: usize,
    pub(crate) rows: usize,
    /// `√G` on its rows, and 1 beyond them.
    pub(crate) roots: [f64; B],
}

impl<const B: usize> Node<B> {
    /// The node of these `rows`, whose shape is given in their own variables. `roots` is all of `√G`.
    #[inline(always)]
    pub(crate) fn new(shape: Shape, rows: Range<usize>, roots: &[f64]) -> Self {
        let own = &roots[rows.clone()];
        let roots = from_fn(|row| own.get(row).copied().unwrap_or(1.0));
        Self { shape: shape.scaled(&roots), start: rows.start, rows: rows.len(), roots }
    }

    /// Its rows in the problem.
    #[inline]
    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.start + self.rows
    }

    /// Its part of a vector of the problem, with each entry and its `√G` put through `scale`.
    #[inline]
    pub(crate) fn take(&self, all: &[f64], scale: impl Fn(f64, f64) -> f64) -> [f64; B] {
        let own = &all[self.span()];
        from_fn(|row| own.get(row).map_or(0.0, |&entry| scale(entry, self.roots[row])))
    }
}

/// The shortest arrays that hold every cone of `problem`: 1, 2, 3 or 6.
#[inline(always)]
pub(crate) fn width(problem: &Problem, projector: &Projector) -> usize {
    problem.cones().distinct().iter().map(|&cone| projector.shape(cone).width()).max().unwrap_or(1)
}

/// Evaluates an expression with a constant that holds a [`width`], compiling it once for each.
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        match $width {
            1 => with_width!(@ 1, $name, $body),
            2 => with_width!(@ 2, $name, $body),
            3 => with_width!(@ 3, $name, $body),
            _ => with_width!(@ signorini_problem::CONTACT_ROWS, $name, $body),
        }
    };
    (@ $value:expr, $name:ident, $body:expr) => {{
        const $name: usize = $value;
        $body
    }};
}
pub(crate) use with_width;
