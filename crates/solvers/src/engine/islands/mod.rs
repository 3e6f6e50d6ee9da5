//! What a method sees of one island. The [jobs] of all islands are run together.

mod jobs;

use std::sync::{Mutex, MutexGuard};

pub(crate) use jobs::{Jobs, prepare};
use signorini_problem::{Budget, Norms};

use crate::linear::{LinearSolver, Memory};
use crate::operator::{Census, Iterate, Members, System};

/// An error of this many roundings of the impulses and of d is as small as it gets.
const ROUNDINGS: f64 = 4.0;

/// The note on what the [costs](crate::costs) make of the work that was done.
pub(crate) const FORECAST: &str = "forecast nanoseconds";

/// What a step may stop for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// An error that is small enough.
    pub(crate) error: f64,
    pub(crate) budget: Budget,
}

/// Why a method takes no more steps on an island.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Stalled(String),
    Breakdown(String),
}

impl Halt {
    fn rounding() -> Self {
        Self::Stalled("the error is down to rounding".into())
    }
}

/// Counts of work and remarks, by name, over all the islands. Their order makes no difference.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    counts: Vec<(&'static str, u64)>,
    remarks: Vec<(String, String)>,
}

impl Tally {
    pub(crate) fn add(&mut self, name: &'static str, count: u64) {
        if count > 0 {
            match self.counts.iter_mut().find(|(other, _)| *other == name) {
                Some((_, total)) => *total += count,
                None => self.counts.push((name, count)),
            }
        }
    }

    pub(crate) fn remark(&mut self, name: &str, text: &str) {
        self.remarks.push((name.into(), text.into()));
    }

    /// One remark of each name is kept.
    fn into_notes(self) -> Vec<(String, String)> {
        let mut notes = self.remarks;
        notes.extend(self.counts.into_iter().map(|(name, count)| (name.into(), count.to_string())));
        notes.sort_unstable();
        notes.dedup_by(|later, earlier| later.0 == earlier.0);
        notes
    }
}

/// One island under one d, before anything is laid out.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a, 'p> {
    pub(crate) members: Members<'a, 'p>,
    pub(crate) census: Census,
    /// All of d.
    pub(crate) free: &'a [f64],
    /// The island's error at zero impulses.
    pub(crate) load: Norms,
    /// What its factors may take.
    pub(crate) memory: Memory,
    spares: &'a Mutex<Vec<Vec<f64>>>,
}

impl Site<'_, '_> {
    pub(crate) fn is_coulomb(self) -> bool {
        self.members.operator().projector_for(self.census).is_coulomb()
    }

    /// Lends a vector of the problem, through which one view of the island hands its impulses to another.
    /// It may hold anything before.
    pub(crate) fn exchange<T>(self, work: impl FnOnce(&mut [f64]) -> T) -> T {
        // No lock is held during the work, in which this thread may take up another island.
        let spare = lock(self.spares).pop();
        let mut impulses = spare.unwrap_or_else(|| signorini_sparse::filled(0.0, self.free.len()));
        let result = work(&mut impulses);
        lock(self.spares).push(impulses);
        result
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}

/// What a method works with: one island's system and its factors.
pub(crate) struct Island<'p, const B: usize> {
    pub(crate) system: System<'p, B>,
    pub(crate) linear: LinearSolver<B>,
    /// The error of zero impulses, which is the natural unit of impulses and velocities.
    pub(crate) load: f64,
}

impl<'p, const B: usize> Island<'p, B> {
    /// `symmetric` says whether the weights of the linear solves will be.
    pub(crate) fn new(site: Site<'_, 'p>, symmetric: bool) -> Self {
        let linear = LinearSolver::new(site.memory, symmetric);
        Self { system: System::new(site.members, site.census), linear, load: 0.0 }
    }

    /// Becomes that of another site, in the memory that it has.
    pub(crate) fn move_to(&mut self, site: Site<'_, 'p>, symmetric: bool) {
        self.linear.renew(site.memory, symmetric);
        self.system.lay_out(site.members, site.census);
    }

    /// Takes the site's d. Replaces `iterate` by `guess`, measured.
    pub(crate) fn start(&mut self, site: Site<'_, 'p>, guess: &[f64], iterate: &mut Iterate<B>) {
        self.system.start_in(site.free, guess, iterate);
        (self.load, self.system.speed_per_energy) =
            (site.load.energy(), site.load.speed_per_energy());
        if iterate.impulses.iter().all(|impulse| *impulse == [0.0; B]) {
            iterate.velocities.clone_from(&self.system.free);
            iterate.error = self.load;
        } else {
            self.system.measure(iterate);
        }
    }

    /// The goal of a step from `iterate`, unless rounding leaves nothing to gain.
    pub(crate) fn aim(&self, iterate: &Iterate<B>, goal: Goal) -> Result<Goal, Halt> {
        // Runaway impulses are down to their rounding too, but far from any solution.
        if iterate.error <= self.load {
            let rounding = f64::EPSILON * (iterate.size() + self.load);
            if goal.error < rounding && iterate.error <= ROUNDINGS * rounding {
                return Err(Halt::rounding());
            }
        }
        Ok(Goal { error: goal.error.max(f64::EPSILON * self.load), ..goal })
    }

    pub(crate) fn tally(&self, tally: &mut Tally) {
        tally.add("islands in velocities", self.linear.is_in_velocities().into());
        tally.add("islands by conjugate gradients", self.linear.is_iterative().into());
        tally.add("factorisations", self.linear.count);
        tally.add(FORECAST, self.linear.work as u64);
    }
}

/// A method at work on one island's system.
pub(crate) trait IslandMethod<const B: usize>: Send {
    /// Moves `iterate`, and leaves it measured.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt>;

    /// Adds its own counts to the notes.
    fn tally(&self, _: &mut Tally) {}
}

/// The parameters of an [`IslandMethod`], for any width of node.
pub(crate) trait IslandSolver: Copy + Send + Sync + 'static {
    type Method<const B: usize>: IslandMethod<B> + 'static;

    fn memory(&self) -> Memory;

    /// Whether the weights of its linear solves are symmetric, given whether the law is Coulomb's.
    fn is_symmetric(&self, coulomb: bool) -> bool {
        !coulomb
    }

    /// The method, about to take its first step from `iterate`.
    fn start<const B: usize>(
        &self,
        island: &Island<'_, B>,
        iterate: &Iterate<B>,
    ) -> Self::Method<B>;
}

/// All that is kept for one island, from one start to the next too.
pub(crate) trait Job<'p>: Send {
    /// Becomes the job of another small island of the same width, which is then started. Only memory is kept.
    fn move_to(&mut self, site: Site<'_, 'p>);
    fn start(&mut self, site: Site<'_, 'p>, guess: &[f64]);
    /// Steps while the error is above the goal and the budget lasts, and adds the steps to `done`.
    fn advance(&mut self, site: Site<'_, 'p>, goal: Goal, done: &mut u64) -> Result<(), Halt>;
    fn error(&self) -> f64;
    /// Writes the island's impulses among those of the problem.
    fn impulses(&self, out: &mut [f64]);
    fn tally(&self, tally: &mut Tally);
}

/// Makes the job of an island whose nodes have at most B rows.
pub(crate) trait Employer: Send + Sync {
    fn job<'p, const B: usize>(&self, site: Site<'_, 'p>) -> Box<dyn Job<'p> + 'p>;
}

/// The job of an [`IslandSolver`].
struct Steps<'p, const B: usize, S: IslandSolver> {
    solver: S,
    island: Island<'p, B>,
    /// `None` before the start.
    method: Option<S::Method<B>>,
    iterate: Iterate<B>,
}

impl<S: IslandSolver> Employer for S {
    fn job<'p, const B: usize>(&self, site: Site<'_, 'p>) -> Box<dyn Job<'p> + 'p> {
        let symmetric = self.is_symmetric(site.is_coulomb());
        let island = Island::<B>::new(site, symmetric);
        Box::new(Steps { solver: *self, island, method: None, iterate: Iterate::default() })
    }
}

impl<'p, const B: usize, S: IslandSolver> Job<'p> for Steps<'p, B, S> {
    fn move_to(&mut self, site: Site<'_, 'p>) {
        self.method = None;
        self.island.move_to(site, self.solver.is_symmetric(site.is_coulomb()));
    }

    fn start(&mut self, site: Site<'_, 'p>, guess: &[f64]) {
        self.island.linear.forget_counts();
        self.island.start(site, guess, &mut self.iterate);
        self.method = Some(self.solver.start(&self.island, &self.iterate));
    }

    fn advance(&mut self, _: Site<'_, 'p>, goal: Goal, done: &mut u64) -> Result<(), Halt> {
        let Self { island, iterate, method: Some(method), .. } = self else { return Ok(()) };
        while iterate.error > goal.error && *done < goal.budget.iterations && !goal.budget.expired()
        {
            let goal = island.aim(iterate, goal)?;
            *done += 1;
            method.step(island, iterate, goal)?;
        }
        Ok(())
    }

    fn error(&self) -> f64 {
        self.iterate.error
    }

    fn impulses(&self, out: &mut [f64]) {
        self.island.system.write(&self.iterate.impulses, out);
    }

    fn tally(&self, tally: &mut Tally) {
        self.island.tally(tally);
        self.method.iter().for_each(|method| method.tally(tally));
    }
}
