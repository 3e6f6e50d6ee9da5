//! The stages that factor. They show the best point that any of them has found.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::policy::{self, Report, Stage};
use crate::engine::islands::{Goal, Halt, Island, IslandMethod, Site, Tally};
use crate::methods::homotopy::Homotopy;
use crate::methods::interior::{POLISH_SIGMA, Path};
use crate::methods::primal_newton::PrimalSteps;
use crate::methods::prox_newton::{FIRST_SIGMA, ProximalSteps};
use crate::operator::{Iterate, LEAST_COMPLIANCE};

/// Impulses of this many times the load have run away: rounding alone is then a residual of 1e-4.
const RUNAWAY: f64 = 1e12;
/// A best point of this many times the sweeps' may be [running away](Report::may_run_away).
const SUSPECT_GROWTH: f64 = 3.0;
/// What the notes call the factorisations of each [`Method`].
const NAMES: [&str; 4] =
    ["Newton steps", "interior-point steps", "homotopy steps", "primal Newton steps"];

enum Method<const B: usize> {
    Proximal(ProximalSteps<B>),
    Interior(Box<Path<B>>),
    Homotopy(Box<Homotopy<B>>),
    Primal(PrimalSteps<B>),
}

impl<const B: usize> Default for Method<B> {
    fn default() -> Self {
        Self::Primal(PrimalSteps::default())
    }
}

#[derive(Default)]
pub(super) struct Factoring<const B: usize> {
    method: Method<B>,
    current: Iterate<B>,
    pub(super) best: Iterate<B>,
    /// The impulses at which the sweeps ended. Empty under a convex law, which has no use for them.
    swept: Iterate<B>,
    /// The trial of `prox-newton` and its point, while other stages run.
    paused: Option<(Method<B>, Iterate<B>)>,
    /// The least error when it last halved.
    last_gain: f64,
    pub(super) factorisations: [u64; NAMES.len()],
}

impl<const B: usize> Factoring<B> {
    /// Begins `stage` at the sweeps' point. Only the counts and the memory are kept.
    pub(super) fn start<'p>(
        &mut self,
        island: &mut Island<'p, B>,
        (site, point): (Site<'_, 'p>, &[f64]),
        stage: Stage,
        report: &mut Report,
    ) {
        island.start(site, point, &mut self.current);
        self.best.copy_from(&self.current);
        match report.coulomb {
            true => self.swept.copy_from(&self.current),
            false => self.swept = Iterate::default(),
        }
        (self.paused, self.last_gain) = (None, f64::INFINITY);
        self.begin(island, [Stage::Sweeps, stage], report);
    }

    /// One step of the method at hand, which is written to the `report`. It fails if the factors do not fit.
    pub(super) fn step(
        &mut self,
        island: &mut Island<'_, B>,
        goal: Goal,
        stage: Stage,
        report: &mut Report,
    ) -> Result<(), String> {
        let (before, current, best) = (island.linear.count, &mut self.current, &mut self.best);
        let (outcome, name, since_gain) = match &mut self.method {
            Method::Proximal(it) => (it.step(island, current, goal), 0, it.since_gain()),
            Method::Interior(it) => (it.step(island, current, goal), 1, 0),
            Method::Homotopy(it) => (it.step(island, current, goal), 2, 0),
            Method::Primal(it) => (it.step(island, current, goal), 3, it.since_gain()),
        };
        let factorisations = island.linear.count - before;
        self.factorisations[name] += factorisations;
        match stage {
            Stage::Trial | Stage::Resumed => report.trial_factorisations += factorisations,
            _ => report.other_factorisations += factorisations,
        }
        best.keep_better(current);
        if let Err(Halt::Breakdown(reason)) = outcome {
            return Err(reason);
        }
        if best.error < 0.5 * self.last_gain {
            (self.last_gain, report.idle_attempts) = (best.error, 0);
        }
        *report = Report {
            sound: outcome.is_ok() && current.size() < RUNAWAY * island.load,
            error: current.error / island.load,
            least_error: best.error / island.load,
            goal: goal.error / island.load,
            steps: report.steps + 1,
            factorisations: report.factorisations + factorisations,
            since_gain,
            factored: island.linear.work,
            may_run_away: report.attempts > 0
                && (f64::MIN_POSITIVE..best.size() / SUSPECT_GROWTH).contains(&self.swept.size()),
            ..*report
        };
        Ok(())
    }

    /// Leaves the `last` stage for the next.
    pub(super) fn begin(
        &mut self,
        island: &Island<'_, B>,
        [last, stage]: [Stage; 2],
        report: &mut Report,
    ) {
        let (seed, best) = (report.attempts, &self.best);
        if matches!(stage, Stage::Interior | Stage::Homotopy | Stage::Perturbed) {
            report.attempts += 1;
            report.idle_attempts += u64::from(stage != Stage::Homotopy);
        }
        let point = matches!(last, Stage::Trial | Stage::Resumed).then(|| self.current.clone());
        if stage == Stage::Perturbed {
            // Large mass ratios need large impulses, so some starts stay at the best point.
            let goes_back = report.may_run_away && seed % 8 != 1;
            self.current.copy_from(if goes_back { &self.swept } else { best });
        }
        let (error, random) =
            (self.current.error / island.load, || ChaCha8Rng::seed_from_u64(seed));
        let method = match stage {
            Stage::Sweeps => unreachable!("the machine itself goes back to the sweeps"),
            Stage::Trial => Method::Proximal(ProximalSteps::new(FIRST_SIGMA)),
            Stage::Resumed => {
                let (trial, point) = self.paused.take().expect("only a paused trial is resumed");
                self.current = point;
                trial
            }
            Stage::Polish => Method::Proximal(ProximalSteps::new(POLISH_SIGMA * error.sqrt())),
            Stage::Primal => {
                let spare = match &mut self.method {
                    Method::Primal(last) => std::mem::take(last),
                    _ => PrimalSteps::default(),
                };
                Method::Primal(spare.start(&island.system, &self.current, LEAST_COMPLIANCE))
            }
            Stage::Perturbed => {
                let mut random = random();
                perturb(island, &mut self.current, &mut random);
                Method::Proximal(ProximalSteps::new(10f64.powf(random.random_range(-4.0..-1.0))))
            }
            Stage::Interior => {
                let mut random = random();
                // The first path starts evenly. Later ones start with weights scattered over decades.
                let (spread, common) =
                    (f64::from(report.attempts > 1), random.random_range(-1.0..2.0));
                let weight = || 10f64.powf(spread * (common + random.random_range(-1.0..1.0)));
                Method::Interior(Box::new(Path::new(island, best, weight)))
            }
            Stage::Refining => {
                let path = Path::near(island, best, policy::last_gap(report));
                report.refinements += 1;
                Method::Interior(Box::new(path))
            }
            Stage::Homotopy => {
                // Later curves have scattered weights too, which also breaks a wall's symmetries.
                let (mut random, spread) = (random(), f64::from(report.attempts > 2));
                let weight = || 10f64.powf(spread * random.random_range(-0.5..0.5));
                let compliance = policy::curve_compliance(report);
                Method::Homotopy(Box::new(Homotopy::new(island, best, compliance, weight)))
            }
        };
        let left = std::mem::replace(&mut self.method, method);
        if let Some(point) = point.filter(|_| report.sound) {
            self.paused = Some((left, point));
        }
        let can_resume = self.paused.is_some();
        *report = Report {
            error,
            first_error: error,
            steps: 0,
            factorisations: 0,
            can_resume,
            ..*report
        };
    }

    /// The point from which sweeps go on. A path's end is nearer to the solution than its error says.
    pub(super) fn last(&self, island: &Island<'_, B>) -> &Iterate<B> {
        if self.current.error < island.load { &self.current } else { &self.best }
    }

    pub(super) fn tally(&self, tally: &mut Tally) {
        NAMES.into_iter().zip(self.factorisations).for_each(|(name, count)| tally.add(name, count));
    }
}

/// Changes the impulses by 1% to 100%.
fn perturb<const B: usize>(
    island: &Island<'_, B>,
    iterate: &mut Iterate<B>,
    random: &mut impl Rng,
) {
    let noise = iterate.error.min(island.load) / (island.system.size() as f64).sqrt();
    let spread = 10f64.powf(random.random_range(-2.0..0.0));
    for impulse in &mut iterate.impulses {
        *impulse = impulse.map(|x| x * (1.0 + spread * random.random_range(-1.0..1.0)));
        // Open contacts have nothing to multiply.
        impulse[0] += noise * random.random_range(-1.0..1.0);
    }
    island.system.measure(iterate);
}
