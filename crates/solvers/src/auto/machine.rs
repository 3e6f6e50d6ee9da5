//! Carries out the [policy](super::policy) on one island.

use super::factoring::Factoring;
use super::policy::{self, Decision, Report, Stage};
use super::sweeping::Sweeping;
use crate::costs;
use crate::engine::islands::{Employer, FORECAST, Goal, Halt, Island, Job, Site, Tally};
use crate::linear::LinearSolver;

/// In a time step an island may take so many sweeps more for each row of a joint or a spring. Sweeps are
/// slow along a chain, whose factors take a constant work for each row however long it is.
const SWEEPS_PER_JOINT_ROW: f64 = 4000.0;

/// The first so many sweeps of at most so many nanoseconds do not look at the clock.
const UNTIMED_SWEEPS: u64 = 1000;
const UNTIMED_SWEEP: f64 = 4e3;

/// Makes the machines of a problem.
#[derive(Clone, Copy)]
pub(super) struct Machines {
    /// Whether N is known to be symmetric.
    pub(super) is_symmetric: bool,
}

impl Machines {
    fn nature(self, site: Site<'_, '_>) -> Report {
        Report {
            coulomb: site.is_coulomb(),
            convex: self.is_symmetric && !site.is_coulomb(),
            compliant: site.census.is_compliant,
            mechanism: 3 * site.census.joint_rows >= site.census.rows,
            ..Report::default()
        }
    }
}

impl Employer for Machines {
    fn job<'p, const B: usize>(&self, _: Site<'_, 'p>) -> Box<dyn Job<'p> + 'p> {
        let (island, sweeping, factoring) = (None, None, None);
        let (stage, error, refusal) = (Stage::Sweeps, 0.0, None);
        Box::new(Machine::<B> {
            maker: *self,
            report: Report::default(),
            stage,
            error,
            island,
            sweeping,
            factoring,
            refusal,
            sweeps: 0,
        })
    }
}

struct Machine<'p, const B: usize> {
    maker: Machines,
    report: Report,
    stage: Stage,
    /// Of the point that it shows: the sweeps' own, or the best of the stages that factor.
    error: f64,
    /// Each view is made when a stage first needs it.
    island: Option<Island<'p, B>>,
    sweeping: Option<Box<Sweeping<'p>>>,
    factoring: Option<Box<Factoring<B>>>,
    /// Why the island cannot be factored.
    refusal: Option<String>,
    sweeps: u64,
}

fn lay_out<'a, 'p, const B: usize>(
    island: &'a mut Option<Island<'p, B>>,
    site: Site<'_, 'p>,
) -> &'a mut Island<'p, B> {
    island.get_or_insert_with(|| Island::new(site, !site.is_coulomb()))
}

impl<'p, const B: usize> Machine<'p, B> {
    /// Starts the sweeps at `guess`. False if the island cannot be swept.
    fn start_sweeps(&mut self, site: Site<'_, 'p>, guess: &[f64]) -> bool {
        if self.sweeping.is_none() {
            let scalar = || Sweeping::on_system(site, &lay_out(&mut self.island, site).system);
            self.sweeping = Sweeping::on_lanes(site).or_else(scalar).map(Box::new);
        }
        let Some(sweeping) = &mut self.sweeping else { return false };
        (self.stage, self.error) = (Stage::Sweeps, sweeping.start(site, guess));
        self.report.least_newton_work = match &self.island {
            Some(island) if !sweeping.is_on_lanes() => LinearSolver::least_work(&island.system),
            _ => costs::ORDERING.of([site.census.rows as f64]),
        };
        true
    }

    /// Leaves the sweeps, or does without them, for a stage that factors.
    fn start_factoring(&mut self, site: Site<'_, 'p>, guess: &[f64], stage: Stage) {
        if !self.sweeping.as_mut().is_some_and(|sweeping| sweeping.pause(site)) {
            self.report.ahead = f64::INFINITY;
        }
        let island = lay_out(&mut self.island, site);
        self.report.least_newton_work = LinearSolver::least_work(&island.system);
        let factoring = self.factoring.get_or_insert_default();
        factoring.start(island, (site, guess), stage, &mut self.report);
        (self.stage, self.error) = (stage, factoring.best.error);
    }

    /// The work that a time step still allows.
    fn work_left(&self, site: Site<'_, 'p>, goal: Goal) -> f64 {
        let Some(work @ 1..) = goal.budget.island_work else { return f64::INFINITY };
        let sweep = self.sweeping.as_ref().map_or(0.0, |sweeping| sweeping.work);
        let allowed =
            costs::VECTOR_SWEEP.of([work as f64]).max(goal.budget.iterations as f64 * sweep)
                + costs::VECTOR_SWEEP.of([SWEEPS_PER_JOINT_ROW * site.census.joint_rows as f64]);
        allowed
            - self.sweeps as f64 * sweep
            - self.island.as_ref().map_or(0.0, |island| island.linear.work)
    }

    /// Sweeps to the next look. Returns how many that took, and whether there is news for the policy.
    fn sweep(&mut self, site: Site<'_, 'p>, goal: Goal, work_left: f64) -> (u64, bool) {
        let sweeping = self.sweeping.as_mut().expect("the stage of sweeps has been started");
        let affordable =
            ((work_left / sweeping.work).round() as u64).max(1).min(goal.budget.iterations);
        let (before, mut goal) = (sweeping.count, goal);
        // The clock is read at each look anyway, and takes as long as the sweep of a few contacts.
        goal.budget.deadline = goal
            .budget
            .deadline
            .filter(|_| sweeping.work > UNTIMED_SWEEP || before > UNTIMED_SWEEPS);
        let (error, is_due) =
            sweeping.advance(site, goal, goal.budget.island_work.map(|_| affordable));
        let (done, load) = (sweeping.count - before, site.load.energy());
        (self.error, self.sweeps) = (error, self.sweeps + done);
        self.report = Report {
            sound: error.is_finite(),
            error: error / load,
            least_error: sweeping.least_error() / load,
            goal: goal.error / load,
            spent: sweeping.count as f64 * sweeping.work,
            ahead: sweeping.sweeps_to(goal.error) * sweeping.work,
            allowed: goal.budget.iterations_left.saturating_sub(done) as f64 * sweeping.work,
            affordable: work_left - done as f64 * sweeping.work,
            ..self.report
        };
        (done, is_due)
    }

    /// Sweeps to the next look while a stage that factors waits. Their point is shown only if it meets the goal.
    fn sweep_aside(&mut self, mut site: Site<'_, 'p>, goal: Goal) -> u64 {
        // The memory belongs to the factors, so these sweeps take no secants.
        site.memory = site.memory.with_share(0.0);
        let (error, report) = (self.error, self.report);
        let (done, _) = self.sweep(site, goal, f64::INFINITY);
        if self.error <= goal.error {
            self.stage = Stage::Sweeps;
        } else {
            let Report { spent, ahead, sound, .. } = self.report;
            let ahead = if sound && done > 0 { ahead } else { f64::INFINITY };
            (self.error, self.report) = (error, Report { spent, ahead, ..report });
        }
        done
    }

    /// One step of a stage that factors. Factors that are too large lead back to the sweeps.
    fn factor(&mut self, site: Site<'_, 'p>, goal: Goal) -> Result<bool, Halt> {
        let (Some(island), Some(factoring)) = (&mut self.island, &mut self.factoring) else {
            unreachable!("a stage that factors has been started")
        };
        let goal = island.aim(&factoring.best, goal)?;
        let outcome = factoring.step(island, goal, self.stage, &mut self.report);
        self.error = factoring.best.error;
        let Err(reason) = outcome else { return Ok(true) };
        (self.refusal, self.report.newton_work) = (Some(reason.clone()), Some(f64::INFINITY));
        let can_sweep = site.exchange(|impulses| {
            self.impulses(impulses);
            self.start_sweeps(site, impulses)
        });
        if can_sweep { Ok(false) } else { Err(Halt::Breakdown(reason)) }
    }

    /// The work of a Newton step from the point that is shown, or why its factors would not fit.
    fn order(&mut self, site: Site<'_, 'p>) -> Result<f64, String> {
        site.memory.admit().map_err(|reason| reason.to_string())?;
        site.exchange(|impulses| {
            self.impulses(impulses);
            let Island { system, linear, .. } = lay_out(&mut self.island, site);
            let nodes = &system.nodes;
            linear.forecast(system, |at| {
                nodes[at].shape.rounded().is_none() || impulses[nodes[at].start] > 0.0
            })
        })
    }

    /// Asks the policy what to do next, and does it.
    fn decide(&mut self, site: Site<'_, 'p>) -> Result<(), Halt> {
        loop {
            match policy::after_step(self.stage, &self.report) {
                Decision::Stay => return Ok(()),
                Decision::Order => {
                    let work =
                        self.order(site).inspect_err(|reason| self.refusal = Some(reason.clone()));
                    self.report.newton_work = Some(work.unwrap_or(f64::INFINITY));
                    self.report.iterative =
                        self.island.as_ref().is_some_and(|it| it.linear.is_iterative());
                }
                Decision::Begin(stage) => {
                    match (&self.island, &mut self.factoring) {
                        (Some(island), Some(factoring)) if stage == Stage::Sweeps => {
                            let last = factoring.last(island).impulses.clone();
                            site.exchange(|impulses| {
                                lay_out(&mut self.island, site).system.write(&last, impulses);
                                self.start_sweeps(site, impulses);
                            });
                        }
                        (Some(island), Some(factoring)) if self.stage != Stage::Sweeps => {
                            factoring.begin(island, [self.stage, stage], &mut self.report);
                            self.stage = stage;
                        }
                        _ => site.exchange(|impulses| {
                            self.impulses(impulses);
                            // Sweeps that have diverged leave nothing to go on from.
                            if self.error > site.load.energy() {
                                site.members
                                    .own()
                                    .for_each(|span| impulses[span.range()].fill(0.0));
                            }
                            self.start_factoring(site, impulses, stage);
                        }),
                    }
                    return Ok(());
                }
                Decision::GiveUp => {
                    return Err(Halt::Stalled(match self.stage {
                        Stage::Sweeps => "the sweeps diverge, and the factors do not fit".into(),
                        _ => format!("{} fresh starts gained nothing", self.report.idle_attempts),
                    }));
                }
            }
        }
    }
}

impl<'p, const B: usize> Job<'p> for Machine<'p, B> {
    fn move_to(&mut self, site: Site<'_, 'p>) {
        self.sweeping = None;
        self.island.iter_mut().for_each(|island| island.move_to(site, !site.is_coulomb()));
    }

    fn start(&mut self, site: Site<'_, 'p>, guess: &[f64]) {
        (self.report, self.refusal, self.sweeps) = (self.maker.nature(site), None, 0);
        self.factoring.iter_mut().for_each(|factoring| factoring.factorisations.fill(0));
        self.island.iter_mut().for_each(|island| island.linear.forget_counts());
        match policy::first_stage(&self.report) {
            stage if stage != Stage::Sweeps && site.memory.bytes() > 0.0 => {
                self.start_factoring(site, guess, stage)
            }
            _ if self.start_sweeps(site, guess) => {}
            _ => self.start_factoring(site, guess, Stage::Trial),
        }
    }

    fn advance(&mut self, site: Site<'_, 'p>, goal: Goal, done: &mut u64) -> Result<(), Halt> {
        // A time step's work, if it has any, takes the place of the iteration limit.
        let (most, left) = match goal.budget.island_work {
            Some(1..) => (u64::MAX, u64::MAX),
            _ => (goal.budget.iterations, goal.budget.iterations_left),
        };
        while self.error > goal.error && *done < most {
            let (work_left, mut own) = (self.work_left(site, goal), goal);
            if work_left < self.sweeping.as_ref().map_or(0.0, |it| 0.5 * it.work) {
                break;
            }
            (own.budget.iterations, own.budget.iterations_left) =
                (most - *done, left.saturating_sub(*done));
            let (steps, has_news) = match self.stage {
                Stage::Sweeps => self.sweep(site, own, work_left),
                _ if policy::sweeps_have_a_turn(&self.report) => {
                    (self.sweep_aside(site, own), false)
                }
                _ => (1, self.factor(site, own)?),
            };
            *done += steps;
            if self.error <= goal.error || goal.budget.expired() {
                break;
            }
            if has_news {
                self.decide(site)?;
            }
        }
        Ok(())
    }

    fn error(&self) -> f64 {
        self.error
    }

    fn impulses(&self, out: &mut [f64]) {
        match (&self.island, &self.factoring, &self.sweeping) {
            (Some(island), Some(factoring), _) if self.stage != Stage::Sweeps => {
                island.system.write(&factoring.best.impulses, out);
            }
            (.., sweeping) => sweeping.iter().for_each(|sweeping| sweeping.impulses(out)),
        }
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("sweeps", self.sweeps);
        tally.add("secant steps", self.sweeping.as_ref().map_or(0, |it| it.secant_steps));
        tally.add(
            FORECAST,
            self.sweeping.as_ref().map_or(0, |it| (self.sweeps as f64 * it.work) as u64),
        );
        self.island.iter().for_each(|island| island.tally(tally));
        self.factoring.iter().for_each(|factoring| factoring.tally(tally));
        tally.add("fresh starts", self.report.attempts.saturating_sub(1));
        self.refusal.iter().for_each(|reason| tally.remark("not factored", reason));
    }
}
