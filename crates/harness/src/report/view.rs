//! One law's results, as a report sees them.

use std::collections::BTreeMap;

use crate::clock::Clock;
use crate::plot::Style;
use crate::statistics::{Costs, PowerLaw, SHIFT_SECONDS};
use crate::{Entrant, ProblemRecord, Results, Row, Section};

/// A section with what its tables and figures share.
pub(super) struct View<'a> {
    pub(super) section: &'a Section<'a>,
    pub(super) clock: Clock,
    /// The residuals at which to sum up, from the loosest, each with its costs.
    pub(super) levels: Vec<(f64, Costs)>,
}

/// What a performance profile ranks by.
pub(super) struct Profile {
    /// `seconds`, `iterations` or `products`.
    pub(super) measure: &'static str,
    pub(super) level: f64,
    pub(super) costs: Costs,
    /// The solvers whose costs are known.
    pub(super) solvers: Vec<usize>,
}

/// Problems whose names differ only in their numbers, and which are so taken to differ only in size.
pub(super) struct Family {
    /// Their name, with `#` for each number.
    pub(super) name: String,
    /// The index and the rows of each.
    pub(super) members: Vec<(usize, f64)>,
}

impl<'a> View<'a> {
    pub(super) fn new(results: &Results, section: &'a Section<'a>) -> Self {
        let levels = results.levels().into_iter().map(|level| (level, section.costs(level)));
        Self { section, clock: results.protocol.clock, levels: levels.collect() }
    }

    /// The tightest residual, with its costs.
    pub(super) fn tightest(&self) -> &(f64, Costs) {
        self.levels.last().expect("there is always a level")
    }

    /// The solvers' labels, which say so where the time is self-reported.
    pub(super) fn labels(&self) -> Vec<String> {
        let label = |solver: &&Entrant| {
            let remark = if solver.self_timed { " (self-reported)" } else { "" };
            format!("{}{remark}", solver.label)
        };
        self.section.solvers().iter().map(label).collect()
    }

    /// A solver has one style throughout a report.
    pub(super) fn style(&self, solver: usize) -> Style {
        Style::nth(self.section.places[solver])
    }

    /// The solver's mean time to the tightest residual, failures included.
    pub(super) fn mean(&self, solver: usize) -> f64 {
        self.tightest().1.shifted_geometric_mean(solver, SHIFT_SECONDS)
    }

    /// The solvers, from the least mean time.
    pub(super) fn ranking(&self) -> Vec<usize> {
        let solvers = 0..self.section.solvers().len();
        let mut means: Vec<(usize, f64)> = solvers.map(|at| (at, self.mean(at))).collect();
        means.sort_by(|a, b| a.1.total_cmp(&b.1));
        means.into_iter().map(|(solver, _)| solver).collect()
    }

    /// By time at each level, from the loosest; then by iterations and by products at the tightest,
    /// if any solver counts them.
    pub(super) fn profiles(&self) -> Vec<Profile> {
        let by_time = self.levels.iter().map(|(level, costs)| {
            let solvers = (0..self.section.solvers().len()).collect();
            Profile { measure: "seconds", level: *level, costs: costs.clone(), solvers }
        });
        let level = self.tightest().0;
        let iterations = |row: &Row| {
            let mut reached = row.measurement.trace.iter().filter(|point| point.residual <= level);
            let earlier = reached.next().filter(|_| row.tolerance != level);
            let own = row.measurement.iterations;
            own.map(|own| earlier.map_or(own, |point| point.iteration) as f64)
        };
        let products = |row: &Row| row.measurement.products.filter(|_| row.tolerance == level);
        let counts = [self.by_count("iterations", iterations), self.by_count("products", products)];
        by_time.chain(counts.into_iter().filter(|profile| !profile.solvers.is_empty())).collect()
    }

    /// Ranks the solvers that give a count for every problem that they solve.
    fn by_count(&self, measure: &'static str, count: impl Fn(&Row) -> Option<f64>) -> Profile {
        let (level, times) = self.tightest();
        let of_problem = |problem| self.section.rows(problem, *level).map(&count).collect();
        let counts: Vec<Vec<Option<f64>>> = (0..times.problems()).map(of_problem).collect();
        let is_known = |&solver: &usize| {
            let lacks = |at: usize| counts[at][solver].is_none();
            let mut problems = 0..counts.len();
            !problems.clone().all(lacks)
                && !problems.any(|at| lacks(at) && times.seconds(at, solver).is_some())
        };
        let all = 0..self.section.solvers().len();
        let solvers: Vec<usize> = all.clone().filter(is_known).collect();
        let cost = |problem: usize, solver| {
            times.seconds(problem, solver).filter(|_| solvers.contains(&solver))?;
            // A problem that its start already solves must not make every ratio infinite.
            counts[problem][solver].map(|count| count.max(1.0))
        };
        let costs =
            (0..counts.len()).map(|at| all.clone().map(|solver| cost(at, solver)).collect());
        Profile { measure, level: *level, costs: Costs::new(costs.collect(), 0.0), solvers }
    }

    /// The families whose sizes allow a fit, whether or not any solver has solved enough for one.
    pub(super) fn families(&self) -> Vec<Family> {
        let mut members: BTreeMap<String, Vec<(usize, f64)>> = BTreeMap::new();
        for (index, problem) in self.section.problems().enumerate() {
            members.entry(family(&problem.name)).or_default().push((index, rows(problem) as f64));
        }
        let families = members.into_iter().map(|(name, members)| Family { name, members });
        let fits = |one: &Family| PowerLaw::fit(one.members.iter().map(|&(_, rows)| (rows, 1.0)));
        families.filter(|one| fits(one).is_some()).collect()
    }

    /// The rows of each problem of a family that the solver solved, and its time on it.
    pub(super) fn sized_times(&self, family: &Family, solver: usize) -> Vec<(f64, f64)> {
        let timed = |&(problem, rows)| Some((rows, self.tightest().1.seconds(problem, solver)?));
        family.members.iter().filter_map(timed).collect()
    }

    /// How the solver's time grows with the rows.
    pub(super) fn growth(&self, family: &Family, solver: usize) -> Option<PowerLaw> {
        PowerLaw::fit(self.sized_times(family, solver))
    }
}

pub(super) fn rows(problem: &ProblemRecord) -> usize {
    problem.facts.as_ref().map_or(0, |facts| facts.rows)
}

/// The name with `#` for each number. Folders keep theirs, since they are the user's own grouping.
fn family(name: &str) -> String {
    let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let mut pattern = String::new();
    for letter in file.chars() {
        match letter.is_ascii_digit() {
            true if pattern.ends_with("#.") => drop(pattern.pop()),
            true if pattern.ends_with('#') => {}
            true => pattern.push('#'),
            false => pattern.push(letter),
        }
    }
    // The digit of `.hdf5` is no size.
    format!("{folder}{}", pattern.replace(".hdf#", ".hdf5"))
}
