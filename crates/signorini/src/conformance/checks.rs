//! The checks, each on one planted problem.

use std::time::Instant;

use super::Kit;
use crate::nalgebra::{DMatrix, DVector};
use crate::nalgebra_sparse::CsrMatrix;
use crate::planted::Recipe;
use crate::{
    Budget, Cone, InvalidProblem, Iteration, Judge, Problem, Run, Settings, Solution, Solver,
    Status, Unsupported,
};

pub(super) type Check = (&'static str, fn(&Trial<'_>) -> Result<(), Fault>);

pub(super) const CHECKS: [Check; 10] = [
    ("solves", solves),
    ("units", units),
    ("redundant", redundant),
    ("unsymmetric", unsymmetric),
    ("warm-start", warm_start),
    ("restart", restart),
    ("budget", budget),
    ("deadline", deadline),
    ("repeatable", repeatable),
    ("degenerate", degenerate),
];

/// The planted N is conditioned well enough that velocities are within so many residuals of u*.
const VELOCITY_SLACK: f64 = 1e3;
/// Redundant contacts can slow a sound first-order method without bound, so little is asked: only
/// what a method that cycles or divides by zero will not reach.
const REDUNDANT_TOLERANCE: f64 = 1e-2;
/// The largest entry of the skew part given to N, against entries of N of about 1.
const SKEW: f64 = 0.05;
/// Iterations of a run that is not meant to converge.
const FEW: u64 = 3;
const MANY: u64 = 1000;

pub(super) enum Fault {
    Declined,
    Failed(String),
}

impl From<Unsupported> for Fault {
    fn from(reason: Unsupported) -> Self {
        match reason.to_string().trim() {
            "" => Self::Failed("it declined without a reason".into()),
            _ => Self::Declined,
        }
    }
}

impl From<InvalidProblem> for Fault {
    fn from(error: InvalidProblem) -> Self {
        Self::Failed(format!("the kit could not build its problem: {error}"))
    }
}

fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Failed(complaint())) }
}

pub(super) struct Trial<'a> {
    pub(super) kit: &'a Kit,
    pub(super) solver: &'a dyn Solver,
    pub(super) recipe: Recipe,
}

impl Trial<'_> {
    /// Counts iterations, not seconds, so that the verdict does not depend on the machine.
    fn settings(&self, tolerance: f64) -> Settings {
        let untimed = Settings::default().with_time_limit(None).with_tolerance(tolerance);
        untimed.with_max_iterations(Some(self.kit.iterations))
    }

    fn converge(&self, run: Run<'_>, tolerance: f64, what: &str) -> Result<Solution, Fault> {
        let solution = run.settings(self.settings(tolerance)).solve(self.solver)?;
        let Solution { status, residual, reason, .. } = &solution;
        let reason = reason.as_deref().unwrap_or_default();
        ensure(*status == Status::Converged, || {
            format!("{what}: {status} at a residual of {residual:.1e}, {reason}")
        })?;
        Ok(solution)
    }

    /// An iteration that has started from zero, for checks that stand in for the driver.
    fn begin<'p>(&self, problem: &'p Problem) -> Result<Box<dyn Iteration + 'p>, Fault> {
        let mut iteration =
            self.solver.prepare(problem, problem.law().simplified(problem.cones().distinct()))?;
        iteration.start(problem.free_velocity(), &vec![0.0; problem.rows()]);
        Ok(iteration)
    }
}

/// How many iterations one call did.
fn advance(iteration: &mut dyn Iteration, budget: Budget) -> u64 {
    iteration.advance(budget).map_or_else(|failure| failure.iterations(), |done| done.iterations)
}

/// The iterate, in a buffer that shows the entries which the solver leaves unwritten.
fn impulses(iteration: &dyn Iteration, problem: &Problem) -> Vec<f64> {
    let mut impulses = vec![f64::NAN; problem.rows()];
    iteration.impulses(&mut impulses);
    impulses
}

/// It reaches the tolerance, and under a convex law the planted velocities, which are unique.
fn solves(trial: &Trial<'_>) -> Result<(), Fault> {
    let (planted, tolerance) = (trial.recipe.plant(), trial.kit.tolerance);
    let solution = trial.converge(Run::new(&planted.problem), tolerance, "a planted problem")?;
    let pairs = solution.velocities.iter().zip(&planted.velocities);
    let error = pairs.fold(0.0, |most, (found, planted)| (found - planted).abs().max(most));
    ensure(solution.law.is_coulomb() || error <= VELOCITY_SLACK * tolerance, || {
        format!("its velocities are {error:.1e} from the planted ones")
    })
}

/// It has no threshold or step that is tied to a unit of mass.
fn units(trial: &Trial<'_>) -> Result<(), Fault> {
    [1e-12, 1e12].into_iter().try_for_each(|mass| {
        let (problem, what) =
            (trial.recipe.mass(mass).plant().problem, format!("masses of {mass:e}"));
        trial.converge(Run::new(&problem), trial.kit.tolerance, &what).map(drop)
    })
}

/// It copes with a singular N: here every cone is there three times.
fn redundant(trial: &Trial<'_>) -> Result<(), Fault> {
    let once = trial.recipe.plant().problem;
    let matrix = DMatrix::repeat(3, 3, 1.0).kronecker(&DMatrix::from(once.assemble().as_ref()));
    let (cones, free) = (once.cones().to_vec().repeat(3), once.free_velocity().repeat(3));
    let thrice = Problem::assembled(cones, CsrMatrix::from(&matrix), free)?;
    let tolerance = REDUNDANT_TOLERANCE.max(trial.kit.tolerance);
    trial.converge(Run::new(&thrice).law(once.law()), tolerance, "repeated contacts").map(drop)
}

/// It solves an unsymmetric N as given, or declines. It does not mirror one triangle.
fn unsymmetric(trial: &Trial<'_>) -> Result<(), Fault> {
    let planted = trial.recipe.plant();
    let (problem, rows) = (&planted.problem, planted.problem.rows());
    let skew =
        DMatrix::from_fn(rows, rows, |i, j| SKEW * (i as f64 - j as f64).sin() / rows as f64);
    let matrix = DMatrix::from(problem.assemble().as_ref()) + skew;
    let free = DVector::from(planted.velocities) - &matrix * DVector::from(planted.impulses);
    let skewed = Problem::assembled(problem.cones().to_vec(), (&matrix).into(), free.data.into())?;
    let run = Run::new(&skewed).law(problem.law());
    trial.converge(run, trial.kit.tolerance, "an unsymmetric N").map(drop)
}

/// It converges from a guess outside the cones. It may ignore the guess.
fn warm_start(trial: &Trial<'_>) -> Result<(), Fault> {
    let problem = trial.recipe.plant().problem;
    let guess: Vec<f64> = (0..problem.rows()).map(|row| 3.0 * (row as f64).cos()).collect();
    let run = Run::new(&problem).warm_start(&guess);
    trial.converge(run, trial.kit.tolerance, "a poor guess").map(drop)
}

/// A second `start` takes the d that it is given.
fn restart(trial: &Trial<'_>) -> Result<(), Fault> {
    let problem = trial.recipe.plant().problem;
    let mut iteration = trial.begin(&problem)?;
    advance(iteration.as_mut(), Budget::new(FEW));
    let doubled: Vec<f64> = problem.free_velocity().iter().map(|free| 2.0 * free).collect();
    iteration.start(&doubled, &vec![0.0; problem.rows()]);
    let other =
        Problem::assembled(problem.cones().to_vec(), problem.assemble().into_owned(), doubled)?;
    let judge = Judge::new(&other, problem.law());
    let (mut done, mut residual, mut ended) = (0, f64::INFINITY, false);
    while done < trial.kit.iterations && !ended && residual > trial.kit.tolerance {
        let left = trial.kit.iterations - done;
        let mut budget = Budget::new(left.min(1 + done / 2));
        (budget.iterations_left, budget.tolerance) = (left, trial.kit.tolerance);
        let progress = iteration.advance(budget).ok();
        ended = progress.as_ref().is_none_or(|progress| progress.ended.is_some());
        done += progress.map_or(1, |progress| progress.iterations.clamp(1, left));
        residual = judge.residual(&impulses(iteration.as_ref(), &problem));
    }
    ensure(residual <= trial.kit.tolerance, || {
        format!("started again with another d, it ends at a residual of {residual:.1e}")
    })
}

/// It keeps to the iterations it is given, and then writes every impulse.
fn budget(trial: &Trial<'_>) -> Result<(), Fault> {
    let problem = trial.recipe.plant().problem;
    let mut iteration = trial.begin(&problem)?;
    let done = advance(iteration.as_mut(), Budget::new(FEW));
    ensure(done <= FEW, || format!("it did {done} iterations when {FEW} were left"))?;
    ensure(impulses(iteration.as_ref(), &problem).iter().all(|impulse| impulse.is_finite()), || {
        "`impulses` leaves an entry unwritten or not finite".into()
    })
}

/// It stops soon after the deadline.
fn deadline(trial: &Trial<'_>) -> Result<(), Fault> {
    let (problem, mut budget) = (trial.recipe.plant().problem, Budget::new(MANY));
    budget.deadline = Some(Instant::now());
    let done = advance(trial.begin(&problem)?.as_mut(), budget);
    ensure(done < MANY, || format!("it did all {MANY} iterations after the deadline had passed"))
}

/// The same solve gives the same bits.
fn repeatable(trial: &Trial<'_>) -> Result<(), Fault> {
    let problem = trial.recipe.plant().problem;
    let run = || Run::new(&problem).settings(Settings::fixed_iterations(FEW)).solve(trial.solver);
    ensure(run()?.impulses == run()?.impulses, || "two identical solves differ".into())
}

/// It survives a problem with no rows, one at rest, and one with no solution.
fn degenerate(trial: &Trial<'_>) -> Result<(), Fault> {
    let planted = trial.recipe.plant().problem;
    let (cones, matrix, rows) = (planted.cones(), planted.assemble().into_owned(), planted.rows());
    let jammed = CsrMatrix::from(&DMatrix::from_row_slice(2, 2, &[1.0, -1.0, -1.0, 1.0]));
    let problems = [
        (Problem::assembled(cones.to_vec(), matrix, vec![0.0; rows])?, true),
        (Problem::assembled(Vec::new(), CsrMatrix::zeros(0, 0), Vec::new())?, true),
        (Problem::assembled(vec![Cone::Unilateral; 2], jammed, vec![-1.0; 2])?, false),
    ];
    for (problem, solvable) in problems {
        // A fixed count makes the solver iterate although zero impulses would pass.
        let run = Run::new(&problem).law(planted.law()).settings(Settings::fixed_iterations(FEW));
        let solution = run.solve(trial.solver)?;
        ensure(!solvable || solution.status != Status::Diverged, || {
            format!("it diverges on a problem of {} rows with d = 0", problem.rows())
        })?;
    }
    Ok(())
}
