//! Carries out the [policy](super::policy) on one island. The island always shows the best point
//! that any stage has found.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::policy::{self, Decision, Report, Stage};
use crate::engine::Smoother;
use crate::engine::islands::{Goal, Halt, Island, IslandMethod, Tally};
use crate::linear::LinearSolver;
use crate::methods::homotopy::Homotopy;
use crate::methods::interior::{POLISH_SIGMA, Path};
use crate::methods::primal_newton::PrimalSteps;
use crate::methods::prox_newton::ProximalSteps;
use crate::operator::{Iterate, System};

/// Sweeps in one step; measuring the error costs about one more.
const SWEEPS: u64 = 8;
/// The first σ of `prox-newton` after sweeps.
const TRIAL_SIGMA: f64 = 0.03;
/// The first σ of `primal-newton`, unless every row has at least this compliance of its own.
const PRIMAL_SIGMA: f64 = 1e-4;
/// Impulses of this many times the load have run away: rounding alone is then a residual of 1e-4.
const RUNAWAY: f64 = 1e12;
/// A best point of this many times the sweeps' may be [running away](Report::may_run_away).
const SUSPECT_GROWTH: f64 = 3.0;

enum Method<const B: usize> {
    /// Without a smoother where the operator cannot be swept.
    Sweeps(Option<Smoother<B>>),
    Proximal(ProximalSteps<B>),
    Interior(Box<Path<B>>),
    Homotopy(Box<Homotopy<B>>),
    Primal(PrimalSteps<B>),
}

pub(crate) struct Stages<const B: usize> {
    stage: Stage,
    method: Method<B>,
    current: Iterate<B>,
    /// The sweeps' best point, once they are over.
    swept: Iterate<B>,
    /// The trial of `prox-newton` and its point, while other stages run.
    paused: Option<(Method<B>, Iterate<B>)>,
    report: Report,
    /// The least error when it last halved.
    last_gain: f64,
    sweeps: u64,
    interior_steps: u64,
    homotopy_steps: u64,
    primal_steps: u64,
    proximal_steps: u64,
}

/// Whether every row has so much compliance that `primal-newton` needs no outer loop.
fn is_compliant<const B: usize>(system: &System<'_, B>) -> bool {
    let mut nodes = system.nodes.iter().enumerate();
    nodes.all(|(i, node)| system.compliance(i)[..node.rows].iter().all(|&r| r >= PRIMAL_SIGMA))
}

impl<const B: usize> Stages<B> {
    pub(super) fn new(island: &Island<'_, B>, iterate: &Iterate<B>) -> Self {
        let (system, error) = (&island.system, iterate.error / island.load);
        let report = Report {
            coulomb: system.projector.is_coulomb(),
            convex: !system.projector.is_coulomb() && system.operator.is_symmetric(),
            compliant: is_compliant(system),
            error,
            first_error: error,
            sweep_work: SWEEPS as f64 * Smoother::work(system),
            least_newton_work: LinearSolver::least_work(system),
            ..Report::default()
        };
        let stage = policy::first_stage(&report);
        let method = match stage {
            Stage::Primal => Method::Primal(PrimalSteps::new(system, iterate, PRIMAL_SIGMA)),
            _ => {
                let smoother = || Smoother::new(system).with_momentum(iterate);
                Method::Sweeps(system.operator.can_sweep().then(smoother))
            }
        };
        Self {
            stage,
            method,
            current: iterate.clone(),
            swept: Iterate::default(),
            paused: None,
            report,
            last_gain: f64::INFINITY,
            sweeps: 0,
            interior_steps: 0,
            homotopy_steps: 0,
            primal_steps: 0,
            proximal_steps: 0,
        }
    }

    /// One step of the method at hand. Returns whether it could take another.
    fn advance(&mut self, island: &mut Island<'_, B>, goal: Goal) -> bool {
        let (before, current) = (island.linear.count, &mut self.current);
        let (outcome, count, since_gain) = match &mut self.method {
            Method::Sweeps(None) => return false,
            Method::Sweeps(Some(smoother)) => {
                smoother.sweep(&island.system, current, SWEEPS);
                self.sweeps += SWEEPS;
                return true;
            }
            Method::Proximal(it) => {
                (it.step(island, current, goal), &mut self.proximal_steps, it.since_gain())
            }
            Method::Primal(it) => {
                (it.step(island, current, goal), &mut self.primal_steps, it.since_gain())
            }
            Method::Interior(it) => (it.step(island, current, goal), &mut self.interior_steps, 0),
            Method::Homotopy(it) => (it.step(island, current, goal), &mut self.homotopy_steps, 0),
        };
        let factorisations = island.linear.count - before;
        *count += factorisations;
        self.report.factorisations += factorisations;
        match self.stage {
            Stage::Trial | Stage::Resumed => self.report.trial_factorisations += factorisations,
            _ => self.report.other_factorisations += factorisations,
        }
        self.report.since_gain = since_gain;
        outcome.is_ok() && current.size() < RUNAWAY * island.load
    }

    /// The work of a Newton step from `best`; infinite if its factors do not fit.
    fn newton_work(island: &mut Island<'_, B>, best: &Iterate<B>) -> f64 {
        let Island { system, linear, .. } = island;
        let active = |node: usize| {
            system.nodes[node].shape.rounded().is_none() || best.impulses[node][0] > 0.0
        };
        linear.forecast(system, active).unwrap_or(f64::INFINITY)
    }

    fn begin(&mut self, stage: Stage, island: &Island<'_, B>, best: &Iterate<B>) {
        let seed = self.report.attempts;
        if matches!(stage, Stage::Interior | Stage::Homotopy | Stage::Perturbed) {
            self.report.attempts += 1;
            self.report.idle_attempts += u64::from(stage != Stage::Homotopy);
        }
        if matches!(self.stage, Stage::Trial | Stage::Resumed) && self.report.sound {
            let trial = std::mem::replace(&mut self.method, Method::Sweeps(None));
            self.paused = Some((trial, self.current.clone()));
        }
        if self.stage == Stage::Sweeps {
            self.swept.copy_from(best);
            self.current.copy_from(best);
        } else if stage == Stage::Perturbed {
            // Large mass ratios need large impulses, so some starts stay at the best point.
            let goes_back = self.report.may_run_away && seed % 8 != 1;
            self.current.copy_from(if goes_back { &self.swept } else { best });
        }
        let error = self.current.error / island.load;
        self.method = match stage {
            Stage::Sweeps => unreachable!("no stage leads back to the sweeps"),
            Stage::Trial => Method::Proximal(ProximalSteps::new(TRIAL_SIGMA)),
            Stage::Resumed => {
                let (trial, point) = self.paused.take().expect("only a paused trial is resumed");
                self.current = point;
                trial
            }
            Stage::Polish => Method::Proximal(ProximalSteps::new(POLISH_SIGMA * error.sqrt())),
            Stage::Primal => {
                Method::Primal(PrimalSteps::new(&island.system, &self.current, PRIMAL_SIGMA))
            }
            Stage::Perturbed => {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                perturb(island, &mut self.current, &mut random);
                Method::Proximal(ProximalSteps::new(10f64.powf(random.random_range(-4.0..-1.0))))
            }
            Stage::Interior => {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                // The first path starts evenly. Later ones start with weights scattered over decades.
                let (spread, common) =
                    (f64::from(self.report.attempts > 1), random.random_range(-1.0..2.0));
                let weight = || 10f64.powf(spread * (common + random.random_range(-1.0..1.0)));
                Method::Interior(Box::new(Path::new(island, best, weight)))
            }
            Stage::Homotopy => {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                // Later curves have scattered weights too, which also breaks a wall's symmetries.
                let spread = f64::from(self.report.attempts > 2);
                let weight = || 10f64.powf(spread * random.random_range(-0.5..0.5));
                let compliance = policy::curve_compliance(&self.report);
                Method::Homotopy(Box::new(Homotopy::new(island, best, compliance, weight)))
            }
        };
        self.stage = stage;
        self.report = Report {
            error,
            first_error: error,
            steps: 0,
            factorisations: 0,
            can_resume: self.paused.is_some(),
            ..self.report
        };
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

impl<const B: usize> IslandMethod<B> for Stages<B> {
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        best: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        let sound = self.advance(island, goal);
        best.keep_better(&self.current);
        if best.error <= goal.error {
            return Ok(());
        }
        if best.error < 0.5 * self.last_gain {
            (self.last_gain, self.report.idle_attempts) = (best.error, 0);
        }
        self.report = Report {
            sound,
            previous_error: self.report.error,
            error: self.current.error / island.load,
            least_error: best.error / island.load,
            goal: goal.error / island.load,
            steps: self.report.steps + 1,
            may_run_away: self.report.attempts > 0
                && (f64::MIN_POSITIVE..best.size() / SUSPECT_GROWTH).contains(&self.swept.size()),
            ..self.report
        };
        loop {
            match policy::after_step(self.stage, &self.report) {
                Decision::Stay => return Ok(()),
                Decision::Order => self.report.newton_work = Some(Self::newton_work(island, best)),
                Decision::Begin(stage) => {
                    self.begin(stage, island, best);
                    return Ok(());
                }
                Decision::GiveUp => {
                    let count = self.report.idle_attempts;
                    let reason =
                        format!("{count} fresh starts gained nothing; there may be no solution");
                    return Err(Halt::Stalled(reason));
                }
            }
        }
    }

    fn work(&self) -> f64 {
        let Report { sweep_work, least_newton_work, newton_work, .. } = self.report;
        let factorisations = self.report.trial_factorisations + self.report.other_factorisations;
        (self.sweeps / SWEEPS) as f64 * sweep_work
            + factorisations as f64 * newton_work.unwrap_or(least_newton_work)
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("island sweeps", self.sweeps);
        tally.add("Newton steps", self.proximal_steps);
        tally.add("interior-point steps", self.interior_steps);
        tally.add("homotopy steps", self.homotopy_steps);
        tally.add("primal Newton steps", self.primal_steps);
        tally.add("fresh starts", self.report.attempts.saturating_sub(1));
    }
}
