//! Performance profiles, means and fits, in which failures count.

/// No clock resolves less, and a ratio needs a positive divisor.
const SHORTEST_SECONDS: f64 = 1e-6;

/// The shift of the geometric means in reports, in seconds. Differences far below it hardly count.
pub const SHIFT_SECONDS: f64 = 1e-3;

/// The seconds that each solver took on each problem, or another cost; `None` where it failed.
#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    problems: Vec<Vec<Option<f64>>>,
    failure_seconds: f64,
    /// In a ratio, a smaller cost counts as this.
    least: f64,
    unranked: Vec<usize>,
}

impl Costs {
    /// `problems` has a list for each problem, with an entry for each solver. In means, a failure
    /// costs `failure_seconds`, and no success costs more.
    pub fn new(problems: Vec<Vec<Option<f64>>>, failure_seconds: f64) -> Self {
        Self { problems, failure_seconds, least: SHORTEST_SECONDS, unranked: Vec::new() }
    }

    /// Residuals as costs. Below ε they are all alike. A failure costs as much as zero impulses,
    /// or as the worst answer.
    pub(crate) fn of_residuals(mut problems: Vec<Vec<Option<f64>>>) -> Self {
        problems.iter_mut().flatten().flatten().for_each(|x| *x = x.max(f64::EPSILON));
        let worst = problems.iter().flatten().flatten().fold(1.0, |a: f64, &b| a.max(b));
        Self { least: f64::EPSILON, ..Self::new(problems, worst) }
    }

    /// Takes these solvers' costs for upper bounds: they count as successes, and rank nothing.
    pub(crate) fn without(self, unranked: impl IntoIterator<Item = usize>) -> Self {
        Self { unranked: unranked.into_iter().collect(), ..self }
    }

    /// Whether all of a solver's costs are known. If not, it has no ratio, profile or mean.
    pub fn is_ranked(&self, solver: usize) -> bool {
        !self.unranked.contains(&solver)
    }

    /// The number of problems.
    pub fn problems(&self) -> usize {
        self.problems.len()
    }

    /// What a failure costs in means.
    pub fn failure_seconds(&self) -> f64 {
        self.failure_seconds
    }

    /// The time of a solver on a problem, if it succeeded.
    pub fn seconds(&self, problem: usize, solver: usize) -> Option<f64> {
        *self.problems.get(problem)?.get(solver)?
    }

    /// That time over the best of any solver on the problem.
    pub fn ratio(&self, problem: usize, solver: usize) -> Option<f64> {
        let cost = |solver| self.seconds(problem, solver).filter(|_| self.is_ranked(solver));
        let own = cost(solver)?;
        let best = (0..self.problems[problem].len()).filter_map(cost).fold(own, f64::min);
        Some(own.max(self.least) / best.max(self.least))
    }

    fn ratios(&self, solver: usize) -> impl Iterator<Item = f64> {
        (0..self.problems()).filter_map(move |problem| self.ratio(problem, solver))
    }

    /// How many problems a solver solved.
    pub fn solved(&self, solver: usize) -> usize {
        (0..self.problems()).filter_map(|problem| self.seconds(problem, solver)).count()
    }

    /// On how many problems no other solver was faster.
    pub fn wins(&self, solver: usize) -> usize {
        self.ratios(solver).filter(|&ratio| ratio == 1.0).count()
    }

    /// The performance profile of Dolan and Moré, as the corners `(τ, ρ)` of a staircase from
    /// τ = 1: ρ is the share of all problems that the solver solved within τ times the best time.
    pub fn profile(&self, solver: usize) -> Vec<(f64, f64)> {
        let mut ratios: Vec<f64> = self.ratios(solver).collect();
        ratios.sort_by(f64::total_cmp);
        let mut corners = vec![(1.0, 0.0)];
        for (count, ratio) in (1..).zip(ratios) {
            corners.pop_if(|corner| corner.0 == ratio);
            corners.push((ratio, f64::from(count) / self.problems() as f64));
        }
        corners
    }

    /// `exp(mean(ln(t + shift))) − shift` over all problems; NaN if there are none, or if the solver
    /// is not [ranked](Self::is_ranked).
    pub fn shifted_geometric_mean(&self, solver: usize, shift: f64) -> f64 {
        if !self.is_ranked(solver) {
            return f64::NAN;
        }
        let most = self.failure_seconds;
        let charged = |problem| self.seconds(problem, solver).map_or(most, |own| own.min(most));
        let sum: f64 = (0..self.problems()).map(|problem| (charged(problem) + shift).ln()).sum();
        (sum / self.problems() as f64).exp() - shift
    }
}

/// `y = factor · x^exponent`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PowerLaw {
    /// The slope on logarithmic axes.
    pub exponent: f64,
    /// The standard error of the slope.
    pub error: f64,
    /// y at x = 1.
    pub factor: f64,
}

impl PowerLaw {
    /// The least-squares fit, in logarithms, to the points with positive coordinates. It takes
    /// three of them, with x spanning a factor of two.
    pub fn fit(points: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let logs = points.into_iter().map(|(x, y)| (x.ln(), y.ln()));
        let (x, y): (Vec<f64>, Vec<f64>) = logs.filter(|(x, y)| (x + y).is_finite()).unzip();
        let [least, most] = range(&x)?;
        if x.len() < 3 || most - least < 2f64.ln() - 1e-12 {
            return None;
        }
        let [x_mean, y_mean] = [&x, &y].map(|logs| logs.iter().sum::<f64>() / logs.len() as f64);
        let covariance: f64 = x.iter().zip(&y).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
        let spread: f64 = x.iter().map(|x| (x - x_mean).powi(2)).sum();
        let exponent = covariance / spread;
        let misses = x.iter().zip(&y).map(|(x, y)| (y - y_mean - exponent * (x - x_mean)).powi(2));
        let error = (misses.sum::<f64>() / (x.len() - 2) as f64 / spread).sqrt();
        Some(Self { exponent, error, factor: (y_mean - exponent * x_mean).exp() })
    }

    /// y at this x.
    pub fn at(&self, x: f64) -> f64 {
        self.factor * x.powf(self.exponent)
    }
}

/// The middle value, or the mean of the middle two.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = *sorted.get(sorted.len() / 2)?;
    Some(0.5 * (sorted[(sorted.len() - 1) / 2] + upper))
}

/// The least and the greatest value.
pub(crate) fn range(values: &[f64]) -> Option<[f64; 2]> {
    let ends = values.iter().map(|&value| [value; 2]);
    ends.reduce(|[least, most], [value, _]| [least.min(value), most.max(value)])
}
