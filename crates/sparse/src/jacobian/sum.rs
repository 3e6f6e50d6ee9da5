//! Adds `Σ JᵀKJ` to a matrix of the bodies, as contacts do.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::Simd;

use super::{Jacobian, Row};
use crate::supernodal::kernel::with_width;

/// `Σ JᵀKJ` over some terms of a Jacobian.
#[derive(Clone, Copy, Debug)]
pub struct Sum<'a> {
    /// J.
    pub jacobian: &'a Jacobian,
    /// Whether each term is among them.
    pub is_added: &'a [bool],
    /// Each term's K, row by row in the corner of a square.
    pub weights: &'a [f64],
    /// The rows of those squares.
    pub width: usize,
}

/// A matrix with a block for each two bodies that share a term.
pub(crate) trait Target<S: Simd> {
    /// Adds `AᵀKB` for each two of a term's `links`, which have the rows A and B.
    fn add<const H: usize>(
        &mut self,
        simd: S,
        term: usize,
        links: (&[u32], &[[Row; H]]),
        weight: &[[f64; H]; H],
    );
}

impl<'a> Sum<'a> {
    /// A term's square, if it is added.
    #[inline(always)]
    pub fn weight(self, term: usize) -> Option<&'a [f64]> {
        let size = self.width * self.width;
        self.is_added[term].then(|| &self.weights[term * size..][..size])
    }

    #[inline(always)]
    pub(crate) fn add_to<S: Simd>(self, simd: S, target: &mut impl Target<S>) {
        for (index, term) in self.jacobian.iter().take(self.is_added.len()).enumerate() {
            let Some(square) = self.weight(index) else { continue };
            with_width!(term.height, H => {
                let mut weight = [[0.0; H]; H];
                for r in 0..H {
                    weight[r] = *square[r * self.width..].first_chunk().expect("a whole row");
                }
                target.add::<H>(simd, index, (term.bodies, term.rows.as_chunks().0), &weight);
            });
        }
    }
}
