//! The stages that only sweep, and the rate at which they gain.

use signorini_problem::Budget;

use crate::costs;
use crate::engine::islands::{Goal, Site};
use crate::engine::{self, Accelerated, Aim, Host, StepRule};
use crate::methods::secant::Multisecant;
use crate::operator::System;

/// With fewer nodes, too many lanes stay empty to repay the vector engine's set-up.
const FEWEST_VECTOR_NODES: usize = 64;
/// The error is first looked at after so many sweeps: in scalar code, and on lanes.
const FIRST_LOOKS: [u64; 2] = [4, 16];
/// A run that is cut short ends with a side run from rest: one sweep for so many.
const SWEEPS_PER_SIDE_SWEEP: u64 = 16;
/// Under Coulomb's law momentum gets so many sweeps. It then gives way to the secant's method, at the
/// first look that forecasts more sweeps than it has taken.
const SWEEPS_WITH_MOMENTUM: u64 = 512;

#[allow(clippy::large_enum_variant, reason = "a tiny island is spared an allocation")]
enum Run<'p> {
    Momentum(Accelerated<Host<'p>>),
    Secant(Box<Multisecant<'p>>),
    /// While the backend passes from one to the other.
    Between,
}

pub(super) struct Sweeping<'p> {
    run: Run<'p>,
    pub(super) secant_steps: u64,
    /// The nanoseconds of a sweep.
    pub(super) work: f64,
    first_look: u64,
    pub(super) count: u64,
    next_look: u64,
    /// The count and the least error so far at the last three looks, the latest first.
    looks: [(u64, f64); 3],
}

impl<'p> Sweeping<'p> {
    /// On vector lanes, if the island is a large one of rigid bodies.
    pub(super) fn on_lanes(site: Site<'_, 'p>) -> Option<Self> {
        let is_large = site.census.nodes >= FEWEST_VECTOR_NODES;
        let host = is_large.then(|| engine::island_on_lanes(site.members, StepRule::SPLIT))??;
        Some(Self::new(
            host,
            site,
            costs::VECTOR_SWEEP.of([site.census.rows as f64]),
            FIRST_LOOKS[1],
        ))
    }

    /// In scalar code, if the system can be swept.
    pub(super) fn on_system<const B: usize>(
        site: Site<'_, 'p>,
        system: &System<'p, B>,
    ) -> Option<Self> {
        let work = costs::SCALAR_SWEEP.of([system.size() as f64, system.matrix.multiplications()]);
        let host = || engine::island_in_order(system.clone(), StepRule::SPLIT);
        system.matrix.can_sweep().then(|| Self::new(host(), site, work, FIRST_LOOKS[0]))
    }

    fn new(host: Box<Host<'p>>, site: Site<'_, 'p>, work: f64, first_look: u64) -> Self {
        let run = Run::Momentum(Accelerated::new(host, StepRule::SPLIT, site.is_coulomb()));
        Self {
            run,
            secant_steps: 0,
            work,
            first_look,
            count: 0,
            next_look: 0,
            looks: [(0, f64::INFINITY); 3],
        }
    }

    pub(super) fn is_on_lanes(&self) -> bool {
        self.first_look == FIRST_LOOKS[1]
    }

    /// Makes room for factors. Returns whether the sweeps can go on from where they are.
    pub(super) fn pause(&mut self, site: Site<'_, 'p>) -> bool {
        let has_momentum = matches!(self.run, Run::Momentum(_));
        self.back_to_momentum(site);
        has_momentum
    }

    /// Frees the history of any secants.
    fn back_to_momentum(&mut self, site: Site<'_, 'p>) -> &mut Accelerated<Host<'p>> {
        if let Run::Secant(_) = self.run
            && let Run::Secant(secant) = std::mem::replace(&mut self.run, Run::Between)
        {
            self.run = Run::Momentum(Accelerated::new(
                secant.into_backend(),
                StepRule::SPLIT,
                site.is_coulomb(),
            ));
        }
        let Run::Momentum(run) = &mut self.run else { unreachable!("the backend has arrived") };
        run
    }

    /// Goes on with the secant's method, if its history fits.
    fn take_secants(&mut self, site: Site<'_, 'p>) {
        self.run = match std::mem::replace(&mut self.run, Run::Between) {
            Run::Momentum(mut run) => match Multisecant::check(run.backend(), site.memory) {
                Ok(()) => Run::Secant(Box::new(Multisecant::new(run.into_backend()))),
                Err(_) => Run::Momentum(run),
            },
            other => other,
        };
    }

    /// Starts from rest at `guess`, and returns its error.
    pub(super) fn start(&mut self, site: Site<'_, 'p>, guess: &[f64]) -> f64 {
        let run = self.back_to_momentum(site);
        run.start(site.free, guess);
        let is_cold = site.members.own().all(|span| guess[span.range()].iter().all(|&x| x == 0.0));
        let error = if is_cold { site.load.energy() } else { run.error(Aim::new(0.0, site.load)) };
        self.secant_steps = 0;
        (self.count, self.next_look, self.looks) = (0, self.first_look, [(0, error); 3]);
        error
    }

    /// Sweeps as far as the next look, the goal or the budget allows. With `last`, no more than so many
    /// sweeps will ever follow. Returns the error, and whether a look was due.
    pub(super) fn advance(
        &mut self,
        site: Site<'_, 'p>,
        goal: Goal,
        last: Option<u64>,
    ) -> (f64, bool) {
        let aim = Aim { error: goal.error, ..Aim::new(0.0, site.load) };
        let (before, mut budget): (_, Budget) = (self.count, goal.budget);
        let side = last.map_or(0, |left| ((before + left) / SWEEPS_PER_SIDE_SWEEP).min(left));
        budget.iterations = budget.iterations.min(self.next_look - before);
        let ends = last.filter(|left| left - side <= budget.iterations);
        budget.iterations = ends.map_or(budget.iterations, |left| left - side);
        let error = match &mut self.run {
            Run::Momentum(run) => {
                self.count += run.advance(budget, aim).map_or(0, |progress| progress.iterations);
                if side > 0 && ends.is_some() && self.count == before + budget.iterations {
                    run.settle(side);
                    self.count += side;
                }
                run.error(aim)
            }
            Run::Secant(run) => {
                self.count += run.advance(budget, aim);
                self.secant_steps = run.steps();
                run.error(aim)
            }
            Run::Between => unreachable!("the backend has arrived"),
        };
        let is_due = self.count >= self.next_look;
        if is_due {
            self.looks = [(self.count, error.min(self.looks[0].1)), self.looks[0], self.looks[1]];
            let ahead = self.sweeps_to(goal.error).ceil() as u64;
            let longest = (self.count / 2).max(self.first_look);
            self.next_look = self.count + ahead.clamp(longest.div_ceil(2), longest);
            let is_slow = self.count >= SWEEPS_WITH_MOMENTUM && ahead > self.count;
            // A time step has too few sweeps for them.
            if is_slow && site.is_coulomb() && last.is_none() {
                self.take_secants(site);
            }
        }
        (error, is_due)
    }

    /// How many more sweeps reach `goal`, at the rate since the look before last.
    pub(super) fn sweeps_to(&self, goal: f64) -> f64 {
        let [(count, now), _, (earlier, before)] = self.looks;
        match now {
            _ if now <= goal => 0.0,
            _ if now < before => (count - earlier) as f64 * (now / goal).ln() / (before / now).ln(),
            _ => f64::INFINITY,
        }
    }

    pub(super) fn least_error(&self) -> f64 {
        self.looks[0].1
    }

    pub(super) fn impulses(&self, out: &mut [f64]) {
        match &self.run {
            Run::Momentum(run) => run.impulses(out),
            Run::Secant(run) => run.impulses(out),
            Run::Between => {}
        }
    }
}
