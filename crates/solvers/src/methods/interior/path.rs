//! The steps along the central path: where each aims, how far it goes, and when they end.

use std::mem::swap;

use signorini_problem::Budget;

use super::jordan::{self, divide};
use super::point::{Direction, FIRM_REGULARISATION, Point};
use super::start::Start;
use crate::arithmetic::plus;
use crate::engine::islands::{Goal, Halt, Island, IslandMethod};
use crate::linear::Failure;
use crate::operator::Iterate;

/// How the path is followed. A gap is relative to the squared load.
#[derive(Clone, Copy)]
struct Pace {
    /// The share of the way to the boundary that a step goes, and the least share of τ that it aims at.
    to_boundary: f64,
    least_centring: f64,
    /// The most of Gondzio's correctors in a step.
    correctors: u32,
    /// δ in velocities. Those factors hold its reciprocal, but a deep bed stalls once `τ/x²` is below it.
    regularisation: f64,
    /// The errors of an iterative solve, relative to the root of the gap: for the predictor, and otherwise.
    errors: [f64; 2],
    /// Below this gap, iterative solves give the bodies more mass. That freezes a bed's floppy modes, on
    /// which they would spend hundreds of steps, and leaves those to the sweeps that follow.
    freezing_gap: f64,
    /// The step that brings the gap below this is the last.
    last_gap: Option<f64>,
}

/// From afar. Every iterate is judged, so its momenta have to balance.
const CONVEX: Pace = Pace {
    to_boundary: 0.98,
    least_centring: 0.05,
    correctors: 0,
    regularisation: FIRM_REGULARISATION,
    errors: [LAST_ERROR; 2],
    freezing_gap: 0.0,
    last_gap: None,
};
/// Coulomb's path bends more, so its iterates stay nearer to it.
const COULOMB: Pace = Pace { to_boundary: 0.9, least_centring: 0.25, ..CONVEX };
/// From the sweeps' point. This and the next six were chosen on settled beds of 2,000 to 26,000 spheres.
const NEAR: Pace = Pace {
    to_boundary: 0.95,
    least_centring: 0.0,
    correctors: 3,
    regularisation: REGULARISATION,
    errors: [0.02, 0.007],
    freezing_gap: 1e-4,
    last_gap: None,
};
/// There the first τ is that of this share of the mean impulse, and this share of the mean load.
const BLUR: [f64; 2] = [0.5, 2e-3];
/// The bodies get no more than this multiple of their mass, so a deeper path freezes less.
const MOST_MASS: f64 = 1e5;
/// The error of the solve of a last step.
const LAST_ERROR: f64 = 3e-4;
/// A step of this length needs no more correctors.
const LONG_STEP: f64 = 0.8;
/// A corrector tries for the reach times the first figure, plus the second. It has to gain the third.
const CORRECTOR_REACH: [f64; 3] = [1.25, 0.15, 1.02];
/// It moves each product `x∘y` into this range of multiples of their mean.
const CENTRAL: [f64; 2] = [0.3, 5.0];

/// δ in impulses.
const REGULARISATION: f64 = 1e-12;
/// Under Coulomb's law a step below this length multiplies the proximal weight by
/// [`DAMPING_GROWTH`], and one above the next length halves it.
const BLOCKED_STEP: f64 = 0.2;
const FREE_STEP: f64 = 0.5;
const DAMPING_GROWTH: f64 = 5.0;
/// The path ends after [`SHORT_STEPS`] steps in a row below this length, after [`PATIENCE`] steps
/// without a better point, or after [`MOST_STEPS`].
const SHORT_STEP: f64 = 0.02;
const SHORT_STEPS: u32 = 5;
const PATIENCE: u32 = 15;
const MOST_STEPS: u64 = 120;

/// The method on one island.
pub(crate) struct Path<const B: usize> {
    pace: Pace,
    point: Point<B>,
    /// The direction so far, and a corrector's that may replace it.
    direction: Direction<B>,
    trial: Direction<B>,
    /// The error of the best point, or its gap if the path has a last one, and the steps since.
    least: (f64, u32),
    short_steps: u32,
    /// The proximal weight, beyond the regularisation.
    damping: f64,
    pub(super) steps: u64,
}

impl<const B: usize> Path<B> {
    /// Starts on the central path of a nearby problem. `weight` multiplies each node's first τ.
    /// Only the sizes of `like` matter.
    pub(crate) fn new(
        island: &Island<'_, B>,
        like: &Iterate<B>,
        mut weight: impl FnMut() -> f64,
    ) -> Self {
        let (free, load) = (&island.system.free, island.load / (like.impulses.len() as f64).sqrt());
        let point = Point::new(island, like, |node| Start::Far {
            free: free[node],
            load,
            weight: weight(),
        });
        Self::at(if point.coulomb { COULOMB } else { CONVEX }, point)
    }

    /// Starts near a measured iterate of a convex problem, and ends at this gap, relative to the
    /// squared load. The last point may be slightly outside the cones: sweeps are to go on from it.
    pub(crate) fn near(island: &Island<'_, B>, swept: &Iterate<B>, last_gap: f64) -> Self {
        let root = (island.system.size() as f64).sqrt();
        let blur = [BLUR[0] * swept.size().max(island.load) / root, BLUR[1] * island.load / root];
        let point = Point::new(island, swept, |node| Start::Near {
            impulse: swept.impulses[node],
            velocity: swept.velocities[node],
            blur,
        });
        let freezing_gap = NEAR.freezing_gap.min(MOST_MASS * last_gap);
        Self::at(Pace { freezing_gap, last_gap: Some(last_gap), ..NEAR }, point)
    }

    fn at(pace: Pace, point: Point<B>) -> Self {
        let [direction, trial] = Default::default();
        let least = (f64::INFINITY, 0);
        Self { pace, point, direction, trial, least, short_steps: 0, damping: 0.0, steps: 0 }
    }

    /// One step. Returns its length, or `None` if it was the last.
    fn advance(
        &mut self,
        island: &mut Island<'_, B>,
        budget: Budget,
    ) -> Result<Option<f64>, Failure> {
        let (pace, gap, squared_load) = (self.pace, self.point.gap(), island.load * island.load);
        let has_bodies = island.system.matrix.freedoms() > 0;
        let delta = self.damping + if has_bodies { pace.regularisation } else { REGULARISATION };
        let freezes = island.linear.is_iterative() && gap > 0.0;
        let mass = 1.0 + if freezes { pace.freezing_gap * squared_load / gap } else { 0.0 };
        self.point.factor(island, [delta, mass], budget)?;
        let [rough, fine, last] =
            [pace.errors[0], pace.errors[1], LAST_ERROR].map(|error| (error * error * gap, budget));

        self.aim_at_zero();
        self.point.solve(island, &mut self.direction, rough)?;

        let centring = (1.0 - self.direction.reach.min(1.0)).powi(3).max(pace.least_centring);
        let tau = centring * gap / self.point.constraints.len().max(1) as f64;
        self.aim_at_centre(tau);
        self.point.solve(island, &mut self.trial, fine)?;
        swap(&mut self.direction, &mut self.trial);

        for _ in 0..pace.correctors {
            let reach = self.direction.reach;
            if pace.to_boundary * reach > LONG_STEP {
                break;
            }
            self.aim_further(tau, (CORRECTOR_REACH[0] * reach + CORRECTOR_REACH[1]).min(1.0));
            self.point.solve(island, &mut self.trial, fine)?;
            if self.trial.reach < CORRECTOR_REACH[2] * reach {
                break;
            }
            swap(&mut self.direction, &mut self.trial);
        }

        let length = (pace.to_boundary * self.direction.reach).min(1.0);
        let is_last =
            |last_gap| self.point.gap_after(&self.direction, length) <= last_gap * squared_load;
        if pace.last_gap.is_some_and(is_last) {
            // Only a whole step, accurately solved, brings the momenta into balance.
            self.point.solve(island, &mut self.direction, last)?;
            self.point.advance(island, &self.direction, 1.0);
            return Ok(None);
        }
        self.point.advance(island, &self.direction, length);
        if self.point.coulomb {
            self.damp(gap, length);
        }
        Ok(Some(length))
    }

    /// The predictor aims at `x∘y = 0`.
    fn aim_at_zero(&mut self) {
        let targets = self.point.constraints.iter().map(|it| it.lambda.map(|entry| -entry));
        self.direction.targets.clear();
        self.direction.targets.extend(targets);
    }

    /// Mehrotra's corrector aims at `x∘y = τe`, and allows for the product of the predictor's steps.
    fn aim_at_centre(&mut self, tau: f64) {
        self.correct(|_, [of_x, of_y]| {
            let mut change = jordan::product(&of_x, &of_y).map(|entry| -entry);
            change[0] += tau;
            change
        });
    }

    /// Gondzio's corrector moves only the products that a step of this `length` would leave far from
    /// their mean, which are those that block it.
    fn aim_further(&mut self, tau: f64, length: f64) {
        let mean =
            self.point.gap_after(&self.direction, length) / self.point.constraints.len() as f64;
        let [low, high] = CENTRAL.map(|share| share * mean.max(tau));
        self.correct(|lambda, steps| {
            let [x, y] = steps.map(|step| plus(lambda, length, &step));
            let change = |value: f64| (value.max(low).min(high) - value).max(-high) / length;
            jordan::map(&jordan::product(&x, &y), change)
        });
    }

    /// Aims the trial like the direction, but for a `change` of each `x∘y`, which is found from the
    /// constraint's λ and its scaled steps.
    fn correct(&mut self, change: impl Fn(&[f64; B], [[f64; B]; 2]) -> [f64; B]) {
        let targets = self.point.along(&self.direction).map(|(it, target, steps)| {
            plus(target, 1.0, &divide(&change(&it.lambda, steps), &it.lambda))
        });
        self.trial.targets.clear();
        self.trial.targets.extend(targets);
    }

    /// Sets the proximal weight after a step of this length, from this gap.
    fn damp(&mut self, gap: f64, length: f64) {
        if length < BLOCKED_STEP {
            // `τ/x²` is the size of the barrier's own term on a closed contact.
            let squares: f64 = self.point.iterate.impulses.iter().map(|it| it[0] * it[0]).sum();
            self.damping = (DAMPING_GROWTH * self.damping).max(gap / squares);
        } else if length > FREE_STEP {
            self.damping *= 0.5;
        }
    }
}

impl<const B: usize> IslandMethod<B> for Path<B> {
    /// One step. `best` becomes the best point of the path so far, whatever it was before.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        best: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        let stalled = |reason: &str| Err(Halt::Stalled(reason.into()));
        let length = match self.advance(island, goal.budget) {
            Ok(length) => length,
            Err(Failure::OutOfTime) => return Ok(()),
            Err(Failure::Singular) => return stalled("the matrix of a step is singular"),
            Err(Failure::TooLarge(reason)) => return Err(Halt::Breakdown(reason)),
        };
        (self.steps, self.least.1) = (self.steps + 1, self.least.1 + 1);
        let iterate = &self.point.iterate;
        let Some(length) = length else {
            best.copy_from(iterate);
            return stalled("the path has ended");
        };
        let distance = if self.pace.last_gap.is_some() { self.point.gap() } else { iterate.error };
        if distance < self.least.0 {
            self.least = (distance, 0);
            best.copy_from(iterate);
        }
        self.short_steps = if length < SHORT_STEP { self.short_steps + 1 } else { 0 };
        if self.short_steps >= SHORT_STEPS || !iterate.error.is_finite() {
            return stalled("the steps are blocked");
        }
        if self.least.1 >= PATIENCE || self.steps >= MOST_STEPS {
            return stalled("the steps gain no more");
        }
        Ok(())
    }
}
