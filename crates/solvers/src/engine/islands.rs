//! Runs a method on every island. One iteration is one step on each island that still needs it.

use signorini_problem::{
    Breakdown, Budget, Iteration, Law, Problem, Progress, Projector, Unsupported,
};

use crate::layout::vector::norm;
use crate::layout::{width, with_width};
use crate::linear::{LinearSolver, Memory};
use crate::operator::{Iterate, System};
use crate::tasks;

/// The islands aim at this share of the tolerance, which leaves room for rounding in the judge.
const MARGIN: f64 = 0.9;
/// An error of this many roundings of the impulses and of d is as small as it gets.
const ROUNDINGS: f64 = 4.0;
/// Islands go to several threads when a product with N has this many multiplications; below, the
/// hand-over costs more.
const PARALLEL_MULTIPLICATIONS: f64 = 20_000.0;

/// What a step may stop for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// An error that is small enough.
    pub(crate) error: f64,
    /// For its deadline.
    pub(crate) budget: Budget,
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

/// What a method works with: one island and its factors.
pub(crate) struct Island<'p, const B: usize> {
    pub(crate) system: System<'p, B>,
    pub(crate) linear: LinearSolver<B>,
    /// The error of zero impulses, which is the natural unit of impulses and velocities.
    pub(crate) load: f64,
}

/// A method at work on one island.
pub(crate) trait IslandMethod<const B: usize>: Send {
    /// Moves `iterate`, and leaves it measured.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt>;

    /// The nanoseconds that its steps have taken so far, by the cost models.
    fn work(&self) -> f64 {
        0.0
    }

    /// Adds its own counts to the notes.
    fn tally(&self, _: &mut Tally) {}
}

/// The parameters of an [`IslandMethod`], for any width of node.
pub(crate) trait IslandSolver: Copy + 'static {
    type Method<const B: usize>: IslandMethod<B> + 'static;

    fn memory(&self) -> Memory;

    /// Whether the weights of its linear solves are symmetric under this law.
    fn is_symmetric(&self, law: Law) -> bool {
        !law.is_coulomb()
    }

    /// Says why it does not apply to this system.
    fn check<const B: usize>(&self, _: &System<'_, B>) -> Result<(), Unsupported> {
        Ok(())
    }

    /// The method, about to take its first step from `iterate`.
    fn start<const B: usize>(
        &self,
        island: &Island<'_, B>,
        iterate: &Iterate<B>,
    ) -> Self::Method<B>;
}

/// An iteration on islands.
pub(crate) trait Islands: Iteration {
    /// The nanoseconds of one factorisation of every island, or why one does not fit.
    fn factor_work(&mut self) -> Result<f64, String>;

    /// The nanoseconds of all steps so far, by the cost models.
    fn work(&self) -> f64;

    /// The judge's residual, as the islands measure it.
    fn residual(&self) -> f64;
}

/// Splits the problem, and sets `solver` to work in the shortest arrays that hold every cone.
pub(crate) fn prepare<'p, S: IslandSolver>(
    solver: S,
    problem: &'p Problem,
    law: Law,
) -> Result<Box<dyn Islands + 'p>, Unsupported> {
    solver.memory().admit(problem).map_err(Unsupported::new)?;
    with_width!(width(problem, &Projector::new(law)), B => {
        Ok(Box::new(Jobs::<B, S>::new(solver, problem, law)?))
    })
}

/// `size` without its fraction bits.
fn power_of_two_below(size: f64) -> f64 {
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits())
}

struct Job<'p, const B: usize, M> {
    island: Island<'p, B>,
    /// `None` before the start.
    method: Option<M>,
    iterate: Iterate<B>,
    halt: Option<Halt>,
}

impl<const B: usize, M: IslandMethod<B>> Job<'_, B, M> {
    fn step(&mut self, mut goal: Goal) {
        let (error, load) = (self.iterate.error, self.island.load);
        let rounding = f64::EPSILON * (self.iterate.size() + load);
        // Runaway impulses are down to their rounding too, but far from any solution.
        if goal.error < rounding && error <= (ROUNDINGS * rounding).min(load) {
            self.halt = Some(Halt::Stalled("the error is down to rounding".into()));
        } else if let Some(method) = self.method.as_mut().filter(|_| !goal.budget.expired()) {
            goal.error = goal.error.max(f64::EPSILON * load);
            self.halt = method.step(&mut self.island, &mut self.iterate, goal).err();
        }
    }
}

struct Jobs<'p, const B: usize, S: IslandSolver> {
    solver: S,
    jobs: Vec<Job<'p, B, S::Method<B>>>,
    /// `‖e(0)‖`.
    load: f64,
    margin: f64,
}

impl<'p, const B: usize, S: IslandSolver> Jobs<'p, B, S> {
    fn new(solver: S, problem: &'p Problem, law: Law) -> Result<Self, Unsupported> {
        let job = |system| {
            solver.check(&system)?;
            let linear = LinearSolver::new(solver.memory(), solver.is_symmetric(law));
            let island = Island { system, linear, load: 0.0 };
            Ok(Job { island, method: None, iterate: Iterate::default(), halt: None })
        };
        let jobs = System::islands(problem, law)?
            .into_iter()
            .map(job)
            .collect::<Result<_, Unsupported>>()?;
        Ok(Self { solver, jobs, load: 0.0, margin: MARGIN })
    }

    /// Steps the islands whose error is above their share of `goal`. False if there are none.
    fn round(&mut self, goal: Goal) -> bool {
        let (running, halted): (Vec<_>, Vec<_>) =
            self.jobs.iter_mut().partition(|job| job.halt.is_none());
        // What the halted islands use of the goal is lost to the others, unless it is all of it.
        let lost = norm(halted.iter().map(|job| [job.iterate.error / goal.error]));
        let left = if lost < 1.0 { 1.0 - lost * lost } else { 1.0 };
        let size: usize = running.iter().map(|job| job.island.system.size()).sum();
        let share = |job: &Job<'_, B, S::Method<B>>| {
            let error = goal.error * (left * job.island.system.size() as f64 / size as f64).sqrt();
            Goal { error, ..goal }
        };
        let open: Vec<_> =
            running.into_iter().filter(|job| job.iterate.error > share(job).error).collect();
        let any = !open.is_empty();
        let work: f64 = open.iter().map(|job| job.island.system.operator.multiplications()).sum();
        let step = |job: &mut Job<'_, B, S::Method<B>>| job.step(share(job));
        match work >= PARALLEL_MULTIPLICATIONS {
            true => drop(tasks::map(open, step)),
            false => open.into_iter().for_each(step),
        }
        any
    }

    fn error(&self) -> f64 {
        norm(self.jobs.iter().map(|job| [job.iterate.error]))
    }

    /// The end of a run in which no island wants another step, as the worst of them explains it.
    fn end(&self, iterations: u64) -> Result<Progress, Breakdown> {
        let halts =
            self.jobs.iter().filter_map(|job| Some((job.iterate.error, job.halt.as_ref()?)));
        match halts.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, Halt::Breakdown(reason))) => Err(Breakdown::new(reason).after(iterations)),
            Some((_, Halt::Stalled(reason))) => Ok(Progress::ended(iterations, reason)),
            None => Ok(Progress::ended(iterations, "the error is down to rounding")),
        }
    }
}

impl<const B: usize, S: IslandSolver> Iteration for Jobs<'_, B, S> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        // In a unit of the size of d, no square leaves the range of f64.
        let sizes = self.jobs.iter().map(|job| job.island.system.magnitude(free_velocity));
        let unit = Some(power_of_two_below(sizes.fold(0.0, f64::max))).filter(|x| x.is_normal());
        let (mut speed, mut loads) = (0.0, Vec::with_capacity(self.jobs.len()));
        for Job { island, iterate, .. } in &mut self.jobs {
            *iterate = island.system.start(free_velocity, guess, unit.unwrap_or(1.0));
            let load = island.system.load();
            (island.load, speed) = (load.energy(), load.speed().max(speed));
            loads.push(load);
        }
        (self.load, self.margin) = (norm(self.jobs.iter().map(|job| [job.island.load])), MARGIN);
        let is_cold = guess.iter().all(|&impulse| impulse == 0.0);
        for (Job { island, method, iterate, halt }, load) in self.jobs.iter_mut().zip(loads) {
            island.system.speed_per_energy = if self.load > 0.0 { speed / self.load } else { 1.0 };
            // Zero impulses solve an island without load, which has no scale to iterate by.
            match is_cold || island.load == 0.0 {
                true => island.system.measure_zero(iterate, load),
                false => island.system.measure(iterate),
            }
            (*method, *halt) = (Some(self.solver.start(island, iterate)), None);
        }
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let wanted = budget.tolerance * self.load;
        if self.error() <= self.margin * wanted {
            // The judge has turned down what looked good enough here.
            self.margin = 0.5 * self.error() / wanted.max(f64::MIN_POSITIVE);
        }
        let goal = Goal { error: self.margin * wanted, budget };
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
        self.jobs.iter().for_each(|job| job.island.system.write(&job.iterate.impulses, out));
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut tally = Tally(vec![("islands", self.jobs.len() as u64)]);
        for Job { island, method, .. } in &self.jobs {
            tally.add("islands in velocities", island.linear.is_in_velocities().into());
            tally.add("factorisations", island.linear.count);
            method.iter().for_each(|method| method.tally(&mut tally));
        }
        let counts = tally.0.into_iter().filter(|&(_, count)| count > 0);
        counts.map(|(name, count)| (name.into(), count.to_string())).collect()
    }
}

impl<const B: usize, S: IslandSolver> Islands for Jobs<'_, B, S> {
    fn factor_work(&mut self) -> Result<f64, String> {
        let work = |Job { island, .. }: &mut Job<'_, B, _>| {
            island.linear.forecast(&island.system, |_| true)
        };
        self.jobs.iter_mut().map(work).sum()
    }

    fn work(&self) -> f64 {
        self.jobs.iter().filter_map(|job| job.method.as_ref()).map(IslandMethod::work).sum()
    }

    fn residual(&self) -> f64 {
        self.error() / self.load
    }
}
