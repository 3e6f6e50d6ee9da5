//! What `auto` does on one island: sweeps, then Newton's method, then fresh attempts.
//!
//! Coulomb's law is not monotone, so a method can circle for ever near one state and succeed at
//! once from another. Each attempt therefore starts elsewhere and has more patience than the last.
//! The island always shows the best point found.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::forecast;
use super::interior::Interior;
use crate::islands::{Factors, Goal, Halt, Island, Memory, Method, Point, Smoother, Tally, norm};
use crate::prox_newton::Newton;

/// Sweeps in one step; measuring the error costs about one more.
const BURST: u64 = 8;
/// Newton's method takes about so many factorisations where it does well.
const NEWTON_COST: f64 = 10.0;
/// Its first σ after sweeps.
const FIRST_SIGMA: f64 = 0.03;
/// Its first trial ends after so many factorisations, and so many more for each digit gained.
const TRIAL: f64 = 10.0;
const TRIAL_PER_DIGIT: f64 = 5.0;
/// Its first σ after interior-point steps, for each unit of the root of the relative error.
const POLISH_SIGMA: f64 = 0.03;
/// An attempt ends after so many factorisations without halving its error, times the root of its
/// number.
const PATIENCE: u64 = 100;
/// Interior-point steps end after so many without a new least error.
const INTERIOR_PATIENCE: u32 = 15;
/// The island is given up after so many attempts in a row that have not halved the least error.
const ATTEMPTS: u64 = 30;
/// Impulses of this many times the load have run away: rounding alone is then a residual of 1e-4.
const RUNAWAY: f64 = 1e12;
/// Sweeps whose error is this many times the least one diverge.
const DIVERGING: f64 = 1e3;

enum Stage<const B: usize> {
    /// With the error before the last burst.
    Sweeps(f64),
    /// Newton's method from the sweeps' point, with that point's error.
    Trial(f64),
    /// With its best point, and the steps since.
    Interior(Box<Interior<B>>, Point<B>, u32),
    Newton,
}

pub(crate) struct Ladder<const B: usize> {
    memory: Memory,
    smoother: Smoother,
    newton: Newton<B>,
    stage: Stage<B>,
    current: Point<B>,
    /// The work of a Newton step, once known; infinite if its factors do not fit.
    newton_work: Option<f64>,
    sweeps: u64,
    interior_steps: u64,
    attempts: u64,
    /// The least error when it last halved, and the attempt then.
    last_gain: (f64, u64),
}

impl<const B: usize> Ladder<B> {
    pub(super) fn new(island: &Island<B>, memory: Memory) -> Self {
        Self {
            memory,
            smoother: Smoother::new(island),
            newton: Newton::new(memory),
            stage: Stage::Newton,
            current: Point::default(),
            newton_work: None,
            sweeps: 0,
            interior_steps: 0,
            attempts: 0,
            last_gain: (f64::INFINITY, 0),
        }
    }

    /// Whether Newton's method promises to be done sooner than sweeps that cut the error from
    /// `before` in one burst. The nodes are ordered only if it could.
    fn newton_pays(
        &mut self,
        island: &Island<B>,
        best: &Point<B>,
        before: f64,
        goal: Goal,
    ) -> bool {
        let sweep = Smoother::work(island);
        let ahead = forecast(before, self.current.error, goal.error) * BURST as f64 * sweep;
        if ahead <= NEWTON_COST * Factors::least_work(island) {
            return false;
        }
        let price = || self.newton.work(island, best).unwrap_or(f64::INFINITY);
        let work = *self.newton_work.get_or_insert_with(price);
        // A forecast is rough, so sweeps first get as much work as one Newton step takes.
        let tried = self.sweeps as f64 * sweep >= work;
        ahead > NEWTON_COST * work && (tried || self.current.error > DIVERGING * best.error)
    }

    /// One proximal step. False if the impulses have run away or the factors do not fit.
    fn newton_step(&mut self, island: &Island<B>, goal: Goal) -> bool {
        self.newton.step(island, &mut self.current, goal).is_ok()
            && norm(self.current.impulses.iter().copied()) < RUNAWAY * island.load()
    }

    fn next_attempt(&mut self, island: &Island<B>, best: &Point<B>) -> Result<Stage<B>, Halt> {
        if best.error < 0.5 * self.last_gain.0 {
            self.last_gain = (best.error, self.attempts);
        }
        if self.attempts >= self.last_gain.1 + ATTEMPTS {
            let reason =
                format!("{ATTEMPTS} fresh starts gained nothing; there may be no solution");
            return Err(Halt::Stalled(reason));
        }
        let mut random = ChaCha8Rng::seed_from_u64(self.attempts);
        self.attempts += 1;
        if self.attempts.is_multiple_of(2) {
            self.shake(island, best, &mut random);
            return Ok(Stage::Newton);
        }
        // The first path starts evenly. Later ones start with weights scattered over some decades.
        let spread = f64::from(self.attempts > 1);
        let common = random.random_range(-1.0..2.0);
        let weight = || 10f64.powf(spread * (common + random.random_range(-1.0..1.0)));
        let interior = Box::new(Interior::new(island, self.memory, weight));
        interior.write(island, &mut self.current);
        Ok(Stage::Interior(interior, self.current.clone(), 0))
    }

    /// Restarts Newton's method from `best`, with impulses changed by 1% to 100% and a new σ.
    fn shake(&mut self, island: &Island<B>, best: &Point<B>, random: &mut impl Rng) {
        let noise = best.error.min(island.load()) / (island.size() as f64).sqrt();
        let spread = 10f64.powf(random.random_range(-2.0..0.0));
        for (new, old) in self.current.impulses.iter_mut().zip(&best.impulses) {
            *new = old.map(|x| x * (1.0 + spread * random.random_range(-1.0..1.0)));
            // Open contacts have nothing to multiply.
            new[0] += noise * random.random_range(-1.0..1.0);
        }
        island.measure(&mut self.current);
        self.newton.start(10f64.powf(random.random_range(-4.0..-1.0)));
    }

    /// Takes one step of `stage`, and returns the stage of the next.
    fn climb(
        &mut self,
        stage: Stage<B>,
        island: &Island<B>,
        best: &mut Point<B>,
        goal: Goal,
    ) -> Result<Stage<B>, Halt> {
        let stage = match stage {
            Stage::Sweeps(before) => {
                self.smoother.sweep(island, &mut self.current, BURST);
                self.sweeps += BURST;
                keep_better(best, &self.current);
                if !self.newton_pays(island, best, before, goal) {
                    return Ok(Stage::Sweeps(self.current.error));
                }
                self.current.clone_from(best);
                self.newton.start(FIRST_SIGMA);
                Some(Stage::Trial(best.error))
            }
            Stage::Trial(first) => {
                let sound = self.newton_step(island, goal);
                let digits = (first / self.current.error.min(best.error)).log10();
                let spent = self.newton.factors.count as f64;
                (sound && spent < TRIAL + TRIAL_PER_DIGIT * digits).then_some(Stage::Trial(first))
            }
            Stage::Interior(mut interior, mut own_best, idle) => {
                self.interior_steps += 1;
                let more = interior.step(island, &mut self.current, goal);
                let idle = if keep_better(&mut own_best, &self.current) { 0 } else { idle + 1 };
                if more && idle < INTERIOR_PATIENCE {
                    Some(Stage::Interior(interior, own_best, idle))
                } else {
                    self.current = own_best;
                    self.newton.start(POLISH_SIGMA * (self.current.error / island.load()).sqrt());
                    Some(Stage::Newton)
                }
            }
            Stage::Newton => {
                let sound = self.newton_step(island, goal);
                let patient = self.newton.since_gain() < PATIENCE * self.attempts.isqrt();
                (sound && patient).then_some(Stage::Newton)
            }
        };
        keep_better(best, &self.current);
        stage.map_or_else(|| self.next_attempt(island, best), Ok)
    }
}

fn keep_better<const B: usize>(best: &mut Point<B>, other: &Point<B>) -> bool {
    let better = other.error < best.error;
    if better {
        best.clone_from(other);
    }
    better
}

impl<const B: usize> Method<B> for Ladder<B> {
    fn start(&mut self, island: &Island<B>, point: &Point<B>) {
        if self.sweeps > 0 {
            *self = Self::new(island, self.memory);
        }
        self.current.clone_from(point);
        self.stage = Stage::Sweeps(point.error);
    }

    fn step(&mut self, island: &Island<B>, best: &mut Point<B>, goal: Goal) -> Result<(), Halt> {
        let stage = std::mem::replace(&mut self.stage, Stage::Newton);
        self.stage = self.climb(stage, island, best, goal)?;
        Ok(())
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("island sweeps", self.sweeps);
        tally.add("Newton steps", self.newton.factors.count);
        tally.add("interior-point steps", self.interior_steps);
        tally.add("fresh starts", self.attempts.saturating_sub(1));
    }
}
