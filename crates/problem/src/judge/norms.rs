//! The two norms in which the judge measures an error.

/// A residual is at least this share of the relative error in speed.
const SPEED_SHARE: f64 = 1e-3;
/// A denominator is at least this share of the load.
const SCALE_FLOOR: f64 = 1e-6;

/// The size of a vector in scaled variables, gathered cone by cone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Norms {
    squares: f64,
    /// The largest entry, which stands in for the 2-norm where the squares vanish.
    largest: f64,
    speed: f64,
}

impl Norms {
    /// From the squares of [`energy`](Self::energy) and of [`speed`](Self::speed).
    pub fn of_squares(energy: f64, speed: f64) -> Self {
        Self { squares: energy, largest: energy.sqrt(), speed: speed.sqrt() }
    }

    /// Adds the part of a cone whose `√g` is `root`.
    #[inline(always)]
    pub fn add(&mut self, root: f64, part: impl IntoIterator<Item = f64>) {
        let (mut squares, mut sum, mut largest) = (0.0, 0.0, 0.0);
        for entry in part {
            (squares, sum) = (squares + entry * entry, sum + entry.abs());
            largest = if entry.abs() > largest { entry.abs() } else { largest };
        }
        self.squares += squares;
        self.largest = if largest > self.largest { largest } else { self.largest };
        // Few cones set a record, and the 1-norm rules out most of the others without a square root.
        if root * sum > self.speed {
            self.speed = self.speed.max(root * length(squares, largest));
        }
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
        length(self.squares, self.largest)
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

/// A 2-norm that does not vanish for tiny entries, where zero impulses would pass.
#[inline(always)]
fn length(squares: f64, largest: f64) -> f64 {
    if squares < f64::MIN_POSITIVE { largest } else { squares.sqrt() }
}
