//! Runs a method on every island. One iteration is one step on each island that still needs it.

use std::time::Instant;

use signorini_problem::{Breakdown, Budget, Cone, Iteration, Law, Problem, Progress, Unsupported};

use super::split::split;
use super::{Factors, Island, Memory, Point, norm};
use crate::tasks;

/// The islands aim at this share of the tolerance, which leaves room for rounding in the judge.
const MARGIN: f64 = 0.9;
/// An error of this many roundings of the impulses and of d is as small as it gets.
const ROUNDINGS: f64 = 4.0;
/// Islands go to several threads when N has this many blocks; below, the hand-over costs more.
const PARALLEL_BLOCKS: usize = 20_000;

/// What a step may stop for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// An error that is small enough.
    pub(crate) error: f64,
    pub(crate) deadline: Option<Instant>,
}

/// Why a method takes no more steps on an island.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Stalled(String),
    Breakdown(String),
}

/// Counts of work, by name, added over the islands.
#[derive(Default)]
pub(crate) struct Tally(Vec<(&'static str, u64)>);

impl Tally {
    pub(crate) fn add(&mut self, name: &'static str, count: u64) {
        match self.0.iter_mut().find(|(other, _)| *other == name) {
            Some((_, total)) => *total += count,
            None => self.0.push((name, count)),
        }
    }
}

/// A method at work on one island.
pub(crate) trait Method<const B: usize>: Send {
    /// Starts again from `point`, with a new d.
    fn start(&mut self, island: &Island<B>, point: &Point<B>);
    /// Moves `point`, and leaves it measured.
    fn step(&mut self, island: &Island<B>, point: &mut Point<B>, goal: Goal) -> Result<(), Halt>;
    fn tally(&self, tally: &mut Tally);
}

/// The parameters of a [`Method`], for any size of block.
pub(crate) trait Family {
    type Method<const B: usize>: Method<B> + 'static;

    fn method<const B: usize>(&self, island: &Island<B>) -> Self::Method<B>;
}

/// An iteration on islands.
pub(crate) trait Islands: Iteration {
    /// The block products of one factorisation of every island, or why one does not fit.
    fn factor_work(&self, memory: Memory) -> Result<f64, String>;
}

/// Forms N, splits it, and sets `family` to work in the smallest blocks that hold every cone.
pub(crate) fn prepare(
    family: &impl Family,
    problem: &Problem,
    law: Law,
    memory: Memory,
) -> Result<Box<dyn Islands>, Unsupported> {
    fn with<const B: usize>(family: &impl Family, problem: &Problem, law: Law) -> Box<dyn Islands> {
        let job = |island| Job {
            method: family.method(&island),
            island,
            point: Point::default(),
            load: 0.0,
            halt: None,
        };
        let jobs = split::<B>(problem, law).into_iter().map(job).collect();
        Box::new(Jobs { jobs, unit: 1.0, load: 0.0, margin: MARGIN })
    }
    memory.admit(problem).map_err(Unsupported::new)?;
    let friction = problem.cones().iter().filter(|cone| cone.mu().is_some());
    Ok(match friction.copied().map(Cone::rows).max() {
        None => with::<1>(family, problem, law),
        Some(2) => with::<2>(family, problem, law),
        Some(_) => with::<3>(family, problem, law),
    })
}

struct Job<const B: usize, M> {
    island: Island<B>,
    method: M,
    point: Point<B>,
    /// The island's part of `‖e(0)‖`.
    load: f64,
    halt: Option<Halt>,
}

impl<const B: usize, M: Method<B>> Job<B, M> {
    fn step(&mut self, mut goal: Goal) {
        let error = self.point.error;
        let rounding = f64::EPSILON * (norm(self.point.impulses.iter().copied()) + self.load);
        // Runaway impulses are down to their rounding too, but far from any solution.
        if goal.error < rounding && error <= (ROUNDINGS * rounding).min(self.load) {
            self.halt = Some(Halt::Stalled("the error is down to rounding".into()));
        } else if goal.deadline.is_none_or(|deadline| Instant::now() < deadline) {
            goal.error = goal.error.max(f64::EPSILON * self.load);
            self.halt = self.method.step(&self.island, &mut self.point, goal).err();
        }
    }
}

struct Jobs<const B: usize, M> {
    jobs: Vec<Job<B, M>>,
    /// Impulses and velocities are in multiples of this, so that no square leaves the range of f64.
    unit: f64,
    /// `‖e(0)‖`.
    load: f64,
    margin: f64,
}

impl<const B: usize, M: Method<B>> Jobs<B, M> {
    /// Steps the islands whose error is above their share of `goal`. False if there are none.
    fn round(&mut self, goal: Goal) -> bool {
        let (running, halted): (Vec<_>, Vec<_>) =
            self.jobs.iter_mut().partition(|job| job.halt.is_none());
        // What the halted islands use of the goal is lost to the others, unless it is all of it.
        let lost = norm(halted.iter().map(|job| [job.point.error / goal.error]));
        let left = if lost < 1.0 { 1.0 - lost * lost } else { 1.0 };
        let size: usize = running.iter().map(|job| job.island.size()).sum();
        let share = |job: &Job<B, M>| {
            let error = goal.error * (left * job.island.size() as f64 / size as f64).sqrt();
            Goal { error, ..goal }
        };
        let open: Vec<_> =
            running.into_iter().filter(|job| job.point.error > share(job).error).collect();
        let blocks: usize = open.iter().map(|job| job.island.matrix.pattern().blocks()).sum();
        let step = |job: &mut Job<B, M>| job.step(share(job));
        match blocks {
            PARALLEL_BLOCKS.. => drop(tasks::map(open, step)),
            _ => open.into_iter().for_each(step),
        }
        blocks > 0
    }

    fn error(&self) -> f64 {
        norm(self.jobs.iter().map(|job| [job.point.error]))
    }

    /// The end of a run in which no island wants another step, as the worst of them explains it.
    fn end(&self, iterations: u64) -> Result<Progress, Breakdown> {
        let halts = self.jobs.iter().filter_map(|job| Some((job.point.error, job.halt.as_ref()?)));
        match halts.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, Halt::Breakdown(reason))) => Err(Breakdown::new(reason).after(iterations)),
            Some((_, Halt::Stalled(reason))) => Ok(Progress::ended(iterations, reason)),
            None => Ok(Progress::ended(iterations, "the error is down to rounding")),
        }
    }
}

impl<const B: usize, M: Method<B>> Iteration for Jobs<B, M> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let mut largest = 0.0;
        for Job { island, .. } in &mut self.jobs {
            island.free = island.gather(free_velocity, |root| 1.0 / root);
            largest = island.free.as_flattened().iter().fold(largest, |most, d| d.abs().max(most));
        }
        let unit = if f64::is_normal(largest) { largest } else { 1.0 };
        for Job { island, method, point, load, halt } in &mut self.jobs {
            island.free.as_flattened_mut().iter_mut().for_each(|d| *d /= unit);
            (*load, *halt) = (island.load(), None);
            // Zero impulses solve an island without load, which has no scale to iterate by.
            point.impulses = island.gather(guess, |root| f64::from(*load > 0.0) * root / unit);
            island.measure(point);
            method.start(island, point);
        }
        self.load = norm(self.jobs.iter().map(|job| [job.load]));
        (self.unit, self.margin) = (unit, MARGIN);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let wanted = budget.tolerance * self.load;
        if self.error() <= self.margin * wanted {
            // The judge has turned down what looked good enough here.
            self.margin = 0.5 * self.error() / wanted.max(f64::MIN_POSITIVE);
        }
        let goal = Goal { error: self.margin * wanted, deadline: budget.deadline };
        for done in 1..=budget.iterations {
            if !self.round(goal) {
                return self.end(done - 1);
            }
            if self.error() <= goal.error || budget.expired() {
                return Ok(Progress::after(done));
            }
        }
        Ok(Progress::after(budget.iterations))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.jobs.iter().for_each(|job| job.island.scatter(&job.point.impulses, self.unit, out));
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut tally = Tally(vec![("islands", self.jobs.len() as u64)]);
        self.jobs.iter().for_each(|job| job.method.tally(&mut tally));
        let counts = tally.0.into_iter().filter(|&(_, count)| count > 0);
        counts.map(|(name, count)| (name.into(), count.to_string())).collect()
    }
}

impl<const B: usize, M: Method<B>> Islands for Jobs<B, M> {
    fn factor_work(&self, memory: Memory) -> Result<f64, String> {
        self.jobs.iter().map(|job| Factors::new(memory).plan(&job.island, |_| true)).sum()
    }
}
