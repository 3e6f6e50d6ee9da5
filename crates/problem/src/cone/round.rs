//! A normal with round groups: `‖z_g‖ ≤ μ_g·z_n` for each group g, and `z_n ≥ 0`.
//!
//! Both maps onto it first choose the normal part n, and then shorten each group to `μ_g·n`:
//!
//! ```text
//! Alart and Curnier (1991):   n = max(0, z_n)
//! nearest point:              n = max(0, root of  n = z_n + Σ μ_g·max(0, ‖z_g‖ − μ_g·n))
//! ```
//!
//! With one group the second is equation 46 of Tasora and Anitescu (2011).

use std::array::from_fn;
use std::ops::Range;

use signorini_sparse::block::{Block, block};

/// Sliding, rolling and spinning.
const MOST_GROUPS: usize = 3;

/// The rows and the coefficient of each group.
///
/// Its vectors have `B` entries, zero beyond its own rows. With `B ≤ 3` it has at most one group,
/// which lets the compiler unroll the common case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Round {
    mu: [f64; MOST_GROUPS],
    /// Group g has the rows from `starts[g]` to `starts[g + 1]`.
    starts: [u8; MOST_GROUPS + 1],
    count: u8,
}

/// The normal part of an image, and the length of each group of the point.
struct Measured {
    normal: f64,
    lengths: [f64; MOST_GROUPS],
}

impl Round {
    /// From the number of rows and the coefficient of each group.
    #[inline]
    pub(super) fn new(groups: &[(u8, f64)]) -> Self {
        let count = groups.len() as u8;
        let mut round = Self { mu: [0.0; MOST_GROUPS], starts: [1; MOST_GROUPS + 1], count };
        for (group, &(rows, mu)) in groups.iter().enumerate() {
            (round.mu[group], round.starts[group + 1]) = (mu, round.starts[group] + rows);
        }
        round
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.starts[usize::from(self.count)].into()
    }

    /// The rows and the coefficient of each group.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = (Range<usize>, f64)> + use<> {
        let round = *self;
        (0..self.count.into()).map(move |group| (round.span(group), round.mu[group]))
    }

    /// The loop has a fixed length, which keeps the coefficients in registers.
    #[inline(always)]
    pub(super) fn scaled(mut self, factors: &[f64]) -> Self {
        for group in 0..MOST_GROUPS {
            if group < self.count.into() {
                self.mu[group] *= factors[usize::from(self.starts[group])] / factors[0];
            }
        }
        self
    }

    /// Raises the entries of each group to the largest of them.
    #[inline(always)]
    pub fn level<const B: usize>(&self, mut entries: [f64; B]) -> [f64; B] {
        for rows in (0..self.padded_count::<B>()).map(|group| self.padded_span::<B>(group)) {
            let larger = |most: f64, &entry: &f64| if entry > most { entry } else { most };
            let largest = entries[rows.clone()].iter().fold(0.0, larger);
            entries[rows].fill(largest);
        }
        entries
    }

    #[inline(always)]
    fn span(&self, group: usize) -> Range<usize> {
        self.starts[group].into()..self.starts[group + 1].into()
    }

    /// The number of groups in a padded vector.
    #[inline(always)]
    fn padded_count<const B: usize>(&self) -> usize {
        if B <= 3 { usize::from(B > 1) } else { self.count.into() }
    }

    #[inline(always)]
    fn padded_span<const B: usize>(&self, group: usize) -> Range<usize> {
        if B <= 3 { 1..B } else { self.span(group) }
    }

    #[inline(always)]
    fn square<const B: usize>(&self, z: &[f64; B], group: usize) -> f64 {
        z[self.padded_span::<B>(group)].iter().map(|x| x * x).sum()
    }

    #[inline(always)]
    fn lengths<const B: usize>(&self, z: &[f64; B]) -> [f64; MOST_GROUPS] {
        let mut lengths = [0.0; MOST_GROUPS];
        for (group, length) in lengths.iter_mut().enumerate().take(self.padded_count::<B>()) {
            *length = self.square(z, group).sqrt();
        }
        lengths
    }

    /// Whether z is its own image. Most contacts stick or are open, which their squares tell without waiting for a
    /// root.
    #[inline(always)]
    fn holds<const B: usize>(&self, z: &[f64; B]) -> bool {
        let is_within = |group: usize| self.square(z, group) <= (self.mu[group] * z[0]).powi(2);
        z[0] > 0.0 && (0..self.padded_count::<B>()).all(is_within)
    }

    /// Whether its image is sure to be zero.
    #[inline(always)]
    fn is_behind<const B: usize>(&self, z: &[f64; B], coulomb: bool) -> bool {
        let count = self.padded_count::<B>();
        let pull = |group: usize| self.mu[group].powi(2) * self.square(z, group);
        z[0] <= 0.0 && (coulomb || count as f64 * (0..count).map(pull).sum::<f64>() < z[0] * z[0])
    }

    /// Newton's method finds the root of the nearest point. The function is piecewise linear, and
    /// each step leaves at least one piece behind.
    #[inline(always)]
    fn measure<const B: usize>(&self, z: &[f64; B], coulomb: bool) -> Measured {
        let (lengths, count, mut normal) = (self.lengths(z), self.padded_count::<B>(), z[0]);
        for _ in 0..if coulomb { 0 } else { count } {
            let (mut sum, mut slope, mut outside) = (z[0], 1.0, false);
            for (&mu, &length) in self.mu.iter().zip(&lengths).take(count) {
                if length > mu * normal {
                    (sum, slope, outside) = (sum + mu * length, slope + mu * mu, true);
                }
            }
            if !outside {
                break;
            }
            normal = sum / slope;
        }
        Measured { normal, lengths }
    }

    /// `Σ μ_g·‖u_g‖`.
    #[inline(always)]
    pub(super) fn shift<const B: usize>(&self, velocity: &[f64; B]) -> f64 {
        let terms = self.mu.iter().zip(self.lengths(velocity)).take(self.padded_count::<B>());
        terms.fold(0.0, |sum, (mu, length)| sum + mu * length)
    }

    /// The image of `z` under Alart and Curnier's map if `coulomb`, or else the nearest point.
    #[inline(always)]
    pub(super) fn map<const B: usize>(&self, mut z: [f64; B], coulomb: bool) -> [f64; B] {
        if self.holds(&z) {
            return z;
        } else if self.is_behind(&z, coulomb) {
            return [0.0; B];
        }
        let Measured { normal, lengths } = self.measure(&z, coulomb);
        if normal <= 0.0 {
            return [0.0; B];
        }
        z[0] = normal;
        for (group, length) in lengths.into_iter().enumerate().take(self.padded_count::<B>()) {
            let radius = self.mu[group] * normal;
            if length > radius {
                let shrink = radius / length;
                z[self.padded_span::<B>(group)].iter_mut().for_each(|entry| *entry *= shrink);
            }
        }
        z
    }

    /// An element of the generalised derivative of [`map`](Self::map); `None` stands for zero.
    #[inline(always)]
    pub(super) fn derivative<const B: usize>(
        &self,
        z: &[f64; B],
        coulomb: bool,
    ) -> Option<Block<B>> {
        let Measured { normal, lengths } = match self.holds(z) {
            true => Measured { normal: z[0], lengths: [0.0; MOST_GROUPS] },
            false if self.is_behind(z, coulomb) => return None,
            false => self.measure(z, coulomb),
        };
        if normal <= 0.0 {
            return None;
        }
        // The groups at their limit follow the normal part along `edge`, and turn with `z_g`.
        let (mut derivative, mut edge, mut slope) = ([[0.0; B]; B], [0.0; B], 1.0);
        edge[0] = 1.0;
        for (group, length) in lengths.into_iter().enumerate().take(self.padded_count::<B>()) {
            let (mu, rows) = (self.mu[group], self.padded_span::<B>(group));
            if length <= mu * normal {
                // Without friction the group stays zero wherever z moves.
                rows.for_each(|row| derivative[row][row] = f64::from(mu > 0.0));
                continue;
            }
            let inverse = 1.0 / length;
            let (direction, shrink) = (z.map(|entry| entry * inverse), mu * normal * inverse);
            for i in rows.clone() {
                edge[i] = mu * direction[i];
                for j in rows.clone() {
                    derivative[i][j] = shrink * (f64::from(i == j) - direction[i] * direction[j]);
                }
            }
            slope += mu * mu;
        }
        let inverse = 1.0 / slope;
        let gradient: [f64; B] =
            from_fn(|j| if coulomb { f64::from(j == 0) } else { edge[j] * inverse });
        Some(block(|i, j| derivative[i][j] + edge[i] * gradient[j]))
    }
}
