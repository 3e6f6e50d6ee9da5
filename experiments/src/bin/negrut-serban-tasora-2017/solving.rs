//! Contact problems from scenes, and the two ways in which they are solved.

use signorini::multibody::{Scene, Simulation};
use signorini::{Law, Problem, Run, Settings, Solution, Status};
use signorini_experiments::{Lab, Result, solver};

/// Finds a fixed point of the projection, and never looks at the objective.
pub const COMPLEMENTARITY: &str = "pgs:order=colored,momentum=true";
/// Minimises the objective, and never projects on a cone.
pub const OPTIMISATION: &str = "clarabel";

/// Steps the scenes from which problems are taken, within their own limits.
const STEPPING: &str = "pgs:order=colored";

/// The problem that follows so many steps of a scene under the relaxation.
pub fn problem_after(scene: Scene, steps: u64) -> Result<Problem> {
    let (solver, settings) = (solver(STEPPING)?, scene.solving.settings());
    let mut simulation = Simulation::new(scene)?;
    for _ in 0..steps {
        simulation.step(&*solver, Law::CONVEX, settings)?;
    }
    Ok(simulation.problem()?.problem.with_law(Law::CONVEX))
}

/// Limits that do not depend on the machine.
pub fn settings(lab: &mut Lab) -> Settings {
    let iterations = lab.ours("most iterations", 100_000);
    Settings::fixed_iterations(iterations).with_tolerance(lab.ours("tolerance", 1e-8))
}

/// The solution by `spec`. It may end a little short of the tolerance, but must not fail.
pub fn solve(run: Run<'_>, spec: &str) -> Result<Solution> {
    let solution = run.solve(&*solver(spec)?)?;
    match solution.status {
        Status::Diverged | Status::Breakdown => Err(format!("{spec}: {}", solution.status).into()),
        _ => Ok(solution),
    }
}

pub fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

pub fn distance(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt()
}
