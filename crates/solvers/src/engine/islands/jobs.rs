//! Runs a method on every island, each by itself. An iteration is one step on each island that needs it.

use std::sync::Mutex;

use rayon::prelude::*;
use signorini_problem::{
    Breakdown, Budget, Iteration, Law, Norms, Problem, Progress, Unsupported, parallel,
};

use super::{Employer, Goal, Halt, IslandSolver, Job, Site, Tally, lock};
use crate::arithmetic::norm;
use crate::linear::Memory;
use crate::operator::{Census, Islands, Operator, Purpose, with_width};

/// The islands aim at this share of the tolerance, which leaves room for rounding in the judge.
const MARGIN: f64 = 0.9;
/// A node takes at least as long as so many items of a [`parallel`] loop.
const ITEMS_PER_NODE: usize = 32;
/// Of several islands, one with fewer nodes is laid out when its turn comes, and leaves its job once it is
/// solved. The next one then takes that over, with its memory, which is still in the cache.
const FEWEST_KEPT_NODES: usize = 64;

/// Sets `solver` to work, unless the systems would not fit in its memory.
pub(crate) fn prepare<'p, S: IslandSolver>(
    solver: S,
    problem: &'p Problem,
    law: Law,
) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
    let memory = solver.memory().after_forming(problem);
    memory.admit()?;
    let jobs = Jobs::new(solver, Operator::new(problem, law, Purpose::Factors)?, memory);
    jobs.memory().admit()?;
    Ok(Box::new(jobs))
}

/// One island's place in the whole.
struct Entry<'p> {
    index: usize,
    census: Census,
    /// Its error at zero impulses, and the load by which the judge bounds that from below.
    load: [Norms; 2],
    /// Infinite until its job has begun.
    error: f64,
    /// Without one, the island's impulses are among those that are done.
    job: Option<Box<dyn Job<'p> + 'p>>,
    halt: Option<Halt>,
}

/// What the islands that have no job have left. They are too small to start a task that might wait for its lock.
#[derive(Default)]
struct Done<'p> {
    impulses: Vec<f64>,
    tally: Tally,
    /// Each with its width.
    jobs: Vec<(usize, Box<dyn Job<'p> + 'p>)>,
}

/// What the islands have in common.
struct Shared<'p, E> {
    employer: E,
    islands: Islands<'p>,
    nodes: usize,
    memory: Memory,
    free: Vec<f64>,
    guess: Vec<f64>,
    spares: Mutex<Vec<Vec<f64>>>,
    done: Mutex<Done<'p>>,
}

impl<'p, E: Employer> Shared<'p, E> {
    fn share(&self, entry: &Entry<'p>) -> f64 {
        entry.census.nodes as f64 / self.nodes as f64
    }

    fn is_kept(&self, entry: &Entry<'p>) -> bool {
        entry.census.nodes >= FEWEST_KEPT_NODES || self.islands.count() == 1
    }

    fn site(&self, entry: &Entry<'p>) -> Site<'_, 'p> {
        let (members, memory) =
            (self.islands.members(entry.index), self.memory.with_share(self.share(entry)));
        Site {
            members,
            census: entry.census,
            free: &self.free,
            load: entry.load[0],
            memory,
            spares: &self.spares,
        }
    }

    fn employ(&self, site: Site<'_, 'p>) -> Box<dyn Job<'p> + 'p> {
        with_width!(site.census.width, B => self.employer.job::<B>(site))
    }

    /// A job for a small island, which has been started.
    fn take_over(&self, entry: &Entry<'p>) -> Box<dyn Job<'p> + 'p> {
        let (site, mut done) = (self.site(entry), lock(&self.done));
        let found = done.jobs.iter().rposition(|idle| idle.0 == entry.census.width);
        let mut idle = found.map(|at| done.jobs.swap_remove(at).1);
        drop(done);
        idle.iter_mut().for_each(|job| job.move_to(site));
        let mut job = idle.unwrap_or_else(|| self.employ(site));
        match entry.error {
            f64::INFINITY => job.start(site, &self.guess),
            _ => job.start(site, &lock(&self.done).impulses),
        }
        job
    }

    fn start(&self, entry: &mut Entry<'p>) {
        let members = self.islands.members(entry.index);
        entry.load = with_width!(entry.census.width, B => members.load::<B>(&self.free));
        (entry.error, entry.halt) = (f64::INFINITY, None);
        let site = self.site(entry);
        if site.load.energy() == 0.0 {
            // Zero impulses solve an island without load, which has no scale to iterate by.
            let impulses = &mut lock(&self.done).impulses;
            members.own().for_each(|span| impulses[span.range()].fill(0.0));
            (entry.error, entry.job) = (0.0, None);
        } else if entry.job.is_some() || self.is_kept(entry) {
            let job = entry.job.get_or_insert_with(|| self.employ(site));
            job.start(site, &self.guess);
            entry.error = job.error();
        }
    }

    /// Returns the steps that it took.
    fn advance(&self, entry: &mut Entry<'p>, goal: Goal) -> u64 {
        let (site, mut steps) = (self.site(entry), 0);
        let mut job = entry.job.take().unwrap_or_else(|| self.take_over(entry));
        entry.halt = job.advance(site, goal, &mut steps).err();
        entry.error = job.error();
        // Within its share of the goal it will hardly be asked for more.
        let is_over = goal.budget.island_work.is_some()
            || entry.error <= goal.error * self.share(entry).sqrt();
        if is_over && !self.is_kept(entry) {
            let mut done = lock(&self.done);
            job.impulses(&mut done.impulses);
            job.tally(&mut done.tally);
            done.jobs.push((entry.census.width, job));
        } else {
            entry.job = Some(job);
        }
        steps
    }

    /// Runs `task` on each entry, on several threads if that pays. Returns the largest result.
    fn each<'a>(
        &self,
        entries: impl Iterator<Item = &'a mut Entry<'p>>,
        task: impl Fn(&mut Entry<'p>) -> u64 + Send + Sync,
    ) -> u64
    where
        'p: 'a,
    {
        match parallel::is_shared(ITEMS_PER_NODE * self.nodes) {
            true => {
                Vec::from_iter(entries).into_par_iter().with_max_len(1).map(task).max().unwrap_or(0)
            }
            false => entries.map(task).max().unwrap_or(0),
        }
    }
}

/// The jobs of all islands.
pub(crate) struct Jobs<'p, E> {
    shared: Shared<'p, E>,
    entries: Vec<Entry<'p>>,
    /// The share of the whole problem's goal that each island is held to.
    margin: f64,
    /// Whether the last call ended because the islands thought the goal met.
    has_claimed: bool,
}

impl<'p, E: Employer> Jobs<'p, E> {
    pub(crate) fn new(employer: E, operator: Operator<'p>, mut memory: Memory) -> Self {
        let (islands, mut nodes) = (Islands::new(operator), 0);
        let entry = |index: usize| {
            let census = islands.members(index).census();
            (memory, nodes) = (memory.after_system(census), nodes + census.nodes);
            Entry { index, census, load: Default::default(), error: 0.0, job: None, halt: None }
        };
        let entries = (0..islands.count()).map(entry).collect();
        let (free, guess, spares, done) = Default::default();
        let shared = Shared { employer, islands, nodes, memory, free, guess, spares, done };
        Self { shared, entries, margin: MARGIN, has_claimed: false }
    }

    /// d.
    pub(crate) fn free_velocity(&self) -> &[f64] {
        &self.shared.free
    }

    /// What the systems leave of the memory.
    pub(crate) fn memory(&self) -> Memory {
        self.shared.memory
    }

    /// The end of a run that has missed its goal, as the worst of the halted islands explains it.
    fn end(&self, iterations: u64) -> Result<Progress, Breakdown> {
        let halts =
            self.entries.iter().filter_map(|entry| Some((entry.error, entry.halt.clone()?)));
        match halts.max_by(|a, b| a.0.total_cmp(&b.0)).map_or_else(Halt::rounding, |worst| worst.1)
        {
            Halt::Breakdown(reason) => Err(Breakdown::new(reason).after(iterations)),
            Halt::Stalled(reason) => Ok(Progress::ended(iterations, reason)),
        }
    }
}

impl<E: Employer> Iteration for Jobs<'_, E> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let shared = &mut self.shared;
        free_velocity.clone_into(&mut shared.free);
        guess.clone_into(&mut shared.guess);
        shared.done = Mutex::new(Done { impulses: guess.to_vec(), ..Done::default() });
        (self.margin, self.has_claimed) = (MARGIN, false);
        shared.each(self.entries.iter_mut(), |entry| {
            shared.start(entry);
            0
        });
    }

    /// Each island first aims at the goal of the whole problem, and most end far below it. The goal is
    /// tightened only if together they miss it. In a time step each island has a goal of its own.
    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let sum =
            |k: usize| self.entries.iter().fold(Norms::default(), |sum, it| sum.plus(it.load[k]));
        let [energy, speed] = sum(0).scales(&sum(1));
        let wanted = |Entry { load: [error, load], .. }: &Entry<'_>| match budget.island_work {
            Some(_) => budget.tolerance * error.scales(load)[0],
            None => budget.tolerance * energy.min(speed / error.speed_per_energy()),
        };
        let worst = |entries: &[Entry<'_>]| {
            let running = entries.iter().filter(|entry| entry.halt.is_none() && entry.error > 0.0);
            running.map(|entry| entry.error / wanted(entry)).fold(0.0, f64::max)
        };
        let was_refused = std::mem::take(&mut self.has_claimed);
        if was_refused {
            // The judge has turned down what looked good enough here.
            self.margin = self.margin.min(0.5 * worst(&self.entries));
        }
        let mut done = 0;
        loop {
            let (shared, margin) = (&self.shared, self.margin);
            let is_open = |it: &&mut Entry<'_>| it.halt.is_none() && it.error > margin * wanted(it);
            let (mut own, open) = (budget, self.entries.iter_mut().filter(is_open));
            (own.iterations, own.iterations_left) =
                (own.iterations - done, own.iterations_left.saturating_sub(done));
            done += shared.each(open, |entry| {
                shared.advance(entry, Goal { error: margin * wanted(entry), budget: own })
            });
            if self.entries.iter_mut().any(|entry| is_open(&entry)) || budget.island_work.is_some()
            {
                return Ok(Progress::after(done));
            }
            let [running, halted] = [false, true].map(|halted| {
                norm(
                    self.entries
                        .iter()
                        .filter(|it| it.halt.is_some() == halted)
                        .map(|it| [it.error]),
                )
            });
            // What the halted islands use of the goal is lost to the others, unless it is all of it.
            let goal = MARGIN * budget.tolerance * energy;
            let room =
                if halted < goal { goal * (1.0 - (halted / goal).powi(2)).sqrt() } else { goal };
            if running <= room {
                self.has_claimed =
                    budget.tolerance > 0.0 && halted <= goal && (done > 0 || !was_refused);
                return if self.has_claimed { Ok(Progress::after(done)) } else { self.end(done) };
            }
            self.margin = MARGIN * worst(&self.entries) * room / running;
            if done >= budget.iterations {
                return Ok(Progress::after(done));
            }
        }
    }

    fn impulses(&self, out: &mut [f64]) {
        out.copy_from_slice(&lock(&self.shared.done).impulses);
        self.entries.iter().flat_map(|entry| &entry.job).for_each(|job| job.impulses(out));
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut tally = lock(&self.shared.done).tally.clone();
        tally.add("islands", self.entries.len() as u64);
        self.entries.iter().flat_map(|entry| &entry.job).for_each(|job| job.tally(&mut tally));
        tally.into_notes()
    }
}
