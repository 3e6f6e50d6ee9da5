//! The cone complementarity problem and the conic quadratic program have one solution.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::planted::{Recipe, Storage};
use signorini::{Judge, Law, Problem, Run};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, largest, short,
};

use crate::solving::{self, COMPLEMENTARITY, OPTIMISATION, distance, norm, problem_after};

pub const EXPERIMENT: Experiment =
    Experiment::new("conic-qp", "The CCP and the conic QP agree", measure, draw, CLAIMS);

/// How far an iterate of the complementarity solver is from the minimiser.
#[derive(Serialize, Deserialize)]
struct Iterate {
    problem: String,
    sweeps: u64,
    relative_velocity_difference: f64,
    relative_objective_difference: f64,
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    problem: String,
    rows: usize,
    ccp_residual_of_sweeps: f64,
    ccp_residual_of_minimiser: f64,
    relative_velocity_difference: f64,
    relative_objective_difference: f64,
}

/// The problem of bodies of this shape that are landing in a box.
fn pile(lab: &mut Lab, shape: &str) -> Result<Problem> {
    let bodies = lab.sized("bodies in a pile", [12, 60, 220]);
    let width = lab.sized("width of the box (m)", [7, 12, 20]);
    let mut scene =
        lab.scene("packing", &format!("spheres={bodies} width={width} shape={shape}"))?;
    (scene.solving.iterations, scene.solving.tolerance) = (80, 0.0);
    problem_after(scene, lab.ours("steps before the problem is taken", 200))
}

fn measure(lab: &mut Lab) -> Result {
    let contacts = lab.sized("contacts beside the joints", [10, 50, 200]);
    let linkage = Recipe::new(lab.seed()).law(Law::CONVEX).storage(Storage::Rigid);
    let problems = [
        ("pile of spheres", pile(lab, "sphere")?),
        ("pile of mixed shapes", pile(lab, "mixed")?),
        (
            "random contacts and joints",
            linkage.contacts(contacts).joints(contacts / 2).plant().problem,
        ),
    ];
    let settings = solving::settings(lab);
    lab.ours("solvers", [COMPLEMENTARITY, OPTIMISATION]);

    let (mut iterates, mut outcomes) = (Vec::new(), Vec::new());
    for (name, problem) in &problems {
        let minimiser = solving::solve(Run::new(problem).settings(settings), OPTIMISATION)?;
        let judge = Judge::new(problem, Law::CONVEX);
        let minimum = judge.measures(&minimiser.impulses).objective;
        let differences = |impulses: &[f64], velocities: &[f64]| {
            let velocity =
                distance(velocities, &minimiser.velocities) / norm(problem.free_velocity());
            (velocity, (judge.measures(impulses).objective / minimum - 1.0).abs())
        };
        let run = Run::new(problem).settings(settings).observe(|now| {
            let (velocity, objective) = differences(now.impulses, now.velocities);
            iterates.push(Iterate {
                problem: name.to_string(),
                sweeps: now.iteration,
                relative_velocity_difference: velocity,
                relative_objective_difference: objective,
            });
        });
        let swept = solving::solve(run, COMPLEMENTARITY)?;
        let (velocity, objective) = differences(&swept.impulses, &swept.velocities);
        outcomes.push(Outcome {
            problem: name.to_string(),
            rows: problem.rows(),
            ccp_residual_of_sweeps: swept.residual,
            ccp_residual_of_minimiser: minimiser.residual,
            relative_velocity_difference: velocity,
            relative_objective_difference: objective,
        });
    }
    lab.save("iterates", iterates)?;
    lab.save("outcomes", outcomes)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let iterates: Vec<Iterate> = data.table("iterates")?;
    let panel = |label: &str, value: fn(&Iterate) -> f64| {
        let curves = curves(&iterates, |row| (&row.problem, (row.sweeps as f64, value(row))));
        Panel::new(Axis::log("sweeps on the CCP"), Axis::log(label))
            .extend(curves.into_iter().map(|(name, points)| Series::line(name, points)))
    };
    let velocities = panel("‖u − u*‖ / ‖d‖", |row| row.relative_velocity_difference);
    let objective = panel("|f − f*| / |f*|", |row| row.relative_objective_difference);
    page.plot(
        "conic-qp",
        Figure::new([velocities.title("velocities"), objective.title("objective")]),
    );
    page.caption(
        "Projected Gauss-Seidel with momentum seeks a solution of the cone complementarity \
         problem. Its iterates approach the velocities u\\* and the minimum f\\* that an \
         interior-point method (Clarabel) finds for f = ½γᵀNγ + dᵀγ over the cones.",
    );
    let rows = data.table::<Outcome>("outcomes")?.into_iter().map(|row| {
        let residuals = [row.ccp_residual_of_sweeps, row.ccp_residual_of_minimiser].map(short);
        let [swept, minimiser] = residuals;
        [row.problem, row.rows.to_string(), swept, minimiser]
    });
    page.table(["Problem", "Rows", "Residual of the sweeps", "Residual of the minimiser"], rows);
    Ok(())
}

fn all_below(data: &Data, limit: f64, value: fn(&Outcome) -> f64) -> Result<Finding> {
    let worst = largest(data.table("outcomes")?.iter().map(value));
    Ok(Finding::new(worst < limit, format!("at most {}", short(worst)))
        .because("a solver stopped short of the solution"))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The minimiser of the conic QP solves the CCP",
        paper: "section 5: the CCP is its optimality condition",
        criterion: "its CCP residual is below 1e-6 on every problem",
        check: |data| all_below(data, 1e-6, |row| row.ccp_residual_of_minimiser),
    },
    Claim {
        claim: "A solution of the CCP minimises the conic QP",
        paper: "section 6: the solution is global",
        criterion: "the objectives differ by less than 1e-6 of the minimum",
        check: |data| all_below(data, 1e-6, |row| row.relative_objective_difference),
    },
    Claim {
        claim: "Both give the same velocities",
        paper: "section 5: equation 9 completes the step",
        criterion: "they differ by less than 1e-4 of ‖d‖",
        check: |data| all_below(data, 1e-4, |row| row.relative_velocity_difference),
    },
];
