//! The test problems of the Siconos project, from the folder that `SIGNORINI_CORPUS` names.

use std::path::PathBuf;

use rayon::prelude::*;
use signorini::{Law, Problem, Run, Status};

use crate::{attempt, reference, settings, solver, specs};

/// The name and problem of each file in a folder of the corpus.
fn problems(folder: &str) -> Vec<(String, Problem)> {
    let corpus =
        PathBuf::from(std::env::var_os("SIGNORINI_CORPUS").expect("SIGNORINI_CORPUS is not set"));
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, signorini::formats::read_problem(&path).unwrap())
    };
    std::fs::read_dir(corpus.join(folder)).unwrap().map(read).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn lemke_solves_every_lcp_but_the_two_that_end_on_a_ray() {
    let problems = problems("lcp");
    assert_eq!(problems.len(), 15);
    for (name, problem) in problems {
        let solution = attempt("lemke", &problem).unwrap();
        if ["lcp_CPS_3", "lcp_Pang_isolated_sol_perturbed"].contains(&name.as_str()) {
            assert_eq!(solution.status, Status::Breakdown, "{name}");
            assert!(solution.reason.unwrap().contains("ray"), "{name}");
        } else {
            assert_eq!(solution.status, Status::Converged, "{name}: {:?}", solution.reason);
        }
    }
}

/// The limit is a count of contact updates, which is the same on every machine.
#[test]
#[ignore = "needs the corpus"]
fn nsgs_newton_solves_36_of_the_42_friction_problems() {
    const UPDATES: u64 = 10_000_000;
    let problems = problems("friction");
    assert_eq!(problems.len(), 42);
    let unsolved = problems.par_iter().filter(|(_, problem)| {
        let sweeps = UPDATES / problem.cones().len().max(1) as u64;
        let run = Run::new(problem).settings(settings().with_max_iterations(Some(sweeps)));
        run.solve(solver("nsgs-newton").as_ref()).unwrap().status != Status::Converged
    });
    let names: Vec<_> = unsolved.map(|(name, _)| name).collect();
    assert!(names.len() <= 6, "{names:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn every_residual_agrees_with_one_worked_out_independently() {
    let brief = settings().with_max_iterations(Some(40)).with_time_limit(Some(0.05));
    for (name, problem) in ["friction", "lcp", "rolling"].into_iter().flat_map(problems) {
        let (reference, mut takers) = (reference::Residual::new(&problem), 0);
        for spec in specs() {
            let Ok(solution) = signorini::solve(&problem, solver(&spec).as_ref(), brief) else {
                continue;
            };
            let residual = reference.of(&solution.impulses);
            let agrees = (solution.residual - residual).abs() <= 1e-3 * residual + 1e-10;
            assert!(agrees, "{spec} on {name}: {} against {residual}", solution.residual);
            assert!(
                solution.status != Status::Converged || residual <= 1.01e-8,
                "{spec} on {name}"
            );
            takers += 1;
        }
        assert!(takers >= 10, "only {takers} solvers take {name}");
    }
}

/// The names of the problems in a folder that `spec` does not solve.
fn unsolved(spec: &str, folder: &str, law: Option<Law>) -> Vec<String> {
    let fails = |(name, problem): (String, Problem)| {
        let law = law.unwrap_or(problem.law());
        let problem = problem.with_law(law);
        let solution = attempt(spec, &problem).unwrap();
        let residual = reference::Residual::new(&problem).of(&solution.impulses);
        (solution.status != Status::Converged || residual > 1.01e-8).then_some(name)
    };
    problems(folder).into_iter().filter_map(fails).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn auto_and_prox_newton_solve_every_friction_problem_under_both_round_laws() {
    for spec in ["auto", "prox-newton"] {
        for law in [Law::COULOMB, Law::CONVEX] {
            assert_eq!(unsolved(spec, "friction", Some(law)), [""; 0], "{spec}, {law}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn auto_solves_every_rolling_problem_under_both_round_laws() {
    assert_eq!(problems("rolling").len(), 6);
    for law in [Law::COULOMB, Law::CONVEX] {
        assert_eq!(unsolved("auto", "rolling", Some(law)), [""; 0], "{law}");
    }
}

/// That one has no solution: its first velocity is negative whenever the impulses are not.
#[test]
#[ignore = "needs the corpus"]
fn auto_solves_every_lcp_but_one() {
    assert_eq!(unsolved("auto", "lcp", None), ["lcp_Pang_isolated_sol_perturbed"]);
}
