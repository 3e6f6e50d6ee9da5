//! Contact problems from a settling pile, and the two ways in which they are solved.

use signorini::{Law, Problem, Run, Settings, Solution, Status};
use signorini_experiments::{Lab, Result, solver};

/// Finds a fixed point of the projection, and never looks at the objective.
pub const COMPLEMENTARITY: &str = "pgs:order=colored,momentum=true";
/// Minimises the objective, and never projects on a cone.
pub const OPTIMISATION: &str = "clarabel";

/// The problem of a pile of bodies of this shape, shortly after they have begun to land.
pub fn problem(lab: &mut Lab, shape: &str) -> Result<Problem> {
    let bodies = lab.sized("bodies in a pile", [12, 60, 220]);
    let steps = lab.ours("steps before the problem is taken", 200);
    let width = lab.sized("width of the box (m)", [7, 12, 20]);
    let scene = lab.scene("packing", &format!("spheres={bodies} width={width} shape={shape}"))?;
    let (solver, settings) = (solver(&scene.solving.solver)?, scene.solving.settings());
    let (pile, ()) = lab.simulate(shape, scene, steps, |simulation, ()| {
        simulation.step(&*solver, Law::CONVEX, settings)?;
        Ok(())
    })?;
    Ok(pile.problem()?.problem)
}

/// Limits that do not depend on the machine.
pub fn settings(lab: &mut Lab) -> Settings {
    let iterations = lab.ours("most iterations", 200_000);
    Settings::fixed_iterations(iterations).with_tolerance(lab.ours("tolerance", 1e-9))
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
