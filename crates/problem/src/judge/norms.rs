//! The two norms in which the judge measures an error.

/// A residual is at least this share of the relative error in speed.
const SPEED_SHARE: f64 = 1e-3;
/// A denominator is at least this share of the load.
const SCALE_FLOOR: f64 = 1e-6;

/// The size of a vector in scaled variables, gathered cone by cone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Norms {
    pub(super) squares: f64,
    /// The largest entry, if the squares vanish. It then stands in for the 2-norm.
    pub(super) largest: f64,
    pub(super) speed: f64,
}

impl Norms {
    /// From the squares of [`energy`](Self::energy) and of [`speed`](Self::speed).
    pub fn of_squares(energy: f64, speed: f64) -> Self {
        Self { squares: energy, largest: energy.sqrt(), speed: speed.sqrt() }
    }

    /// Adds the part of a cone whose `√g` is `root`.
    #[inline(always)]
    pub fn add(&mut self, root: f64, part: impl IntoIterator<Item = f64, IntoIter: Clone>) {
        let part = part.into_iter();
        let squares: f64 = part.clone().map(|entry| entry * entry).sum();
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        let size = match squares < f64::MIN_POSITIVE {
            true => {
                let largest = part.map(f64::abs).fold(0.0, larger);
                self.largest = larger(self.largest, largest);
                largest
            }
            false => squares.sqrt(),
        };
        (self.squares, self.speed) = (self.squares + squares, larger(self.speed, root * size));
    }

    /// The size of two vectors together.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            squares: self.squares + other.squares,
            largest: self.largest.max(other.largest),
            speed: self.speed.max(other.speed),
        }
    }

    /// The judge's two denominators, for this error at zero impulses: each is at least a share of the `load`,
    /// so that a problem which zero impulses almost solve is not held to rounding error.
    pub fn scales(&self, load: &Self) -> [f64; 2] {
        [Self::energy, Self::speed].map(|norm| norm(self).max(SCALE_FLOOR * norm(load)))
    }

    /// The ratio of its two norms, or 1 for a zero vector.
    pub fn speed_per_energy(&self) -> f64 {
        if self.energy() > 0.0 { self.speed / self.energy() } else { 1.0 }
    }

    /// `‖e‖`, the root of an energy. It is NaN if an entry is.
    #[inline]
    pub fn energy(&self) -> f64 {
        // Tiny entries must not vanish, or zero impulses would pass.
        if self.squares < f64::MIN_POSITIVE { self.largest } else { self.squares.sqrt() }
    }

    /// `max_i √g_i·‖e_i‖`, in which a light body counts as much as a heavy one.
    #[inline]
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// The error of `impulses` in units of energy. `speed_per_energy` is the ratio of the problem's
    /// two scales. The rounding of the impulses counts, or a runaway γ would pass by cancellation.
    /// The result is infinite unless everything is finite.
    #[inline]
    pub fn combined(&self, impulses: f64, speed_per_energy: f64) -> f64 {
        let (energy, rounding) = (self.energy(), f64::EPSILON * impulses);
        let speed = SPEED_SHARE * self.speed / speed_per_energy;
        let finite = (energy + rounding + speed).is_finite();
        if finite { energy.max(rounding).max(speed) } else { f64::INFINITY }
    }
}
