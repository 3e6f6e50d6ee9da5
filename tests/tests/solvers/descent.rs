//! Theorem 3 of Anitescu and Tasora (2010): under assumption A3 no sweep raises the objective.

use proptest::prelude::*;
use signorini::planted::Recipe;
use signorini::{Judge, Law, Problem, Run, Settings};

use crate::{recipes, seeded, solver};

/// The largest rise of the objective over one of the first iterations.
fn largest_rise(spec: &str, problem: &Problem) -> f64 {
    let (judge, mut objectives) = (Judge::new(problem, problem.law()), Vec::new());
    let mut settings = Settings::fixed_iterations(40);
    settings.every_iteration = true;
    let run = Run::new(problem).settings(settings);
    let run = run.observe(|at| objectives.push(judge.measures(at.impulses).objective));
    run.solve(solver(spec).as_ref()).unwrap();
    objectives.windows(2).map(|pair| pair[1] - pair[0]).max_by(f64::total_cmp).unwrap()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn safeguarded_sweeps_never_raise_the_objective(
        recipe in recipes(),
        redundant: bool,
        facets in proptest::option::weighted(0.3, 3..9u32),
        omega in 0.1..6.0,
        lambda in prop_oneof![Just(1.0), 0.2..1.0],
    ) {
        let law = Law::CONVEX.with_facets(facets).unwrap();
        let problem = recipe.law(law).redundant(redundant).friction(1.2).plant().problem;
        let methods = ["pgs:", "pgs:order=symmetric,", "pgs:order=colored,", "pgj:", "block-jacobi:"];
        for method in methods {
            let spec = format!("{method}omega={omega},lambda={lambda}");
            prop_assert!(largest_rise(&spec, &problem) < 1e-11, "{spec}");
        }
        let exact = if facets.is_some() { &["nsgs-lemke", "nsgs-qp"][..] } else { &["nsgs-newton"] };
        for spec in exact {
            prop_assert!(largest_rise(spec, &problem) < 1e-11, "{spec}");
        }
    }
}

#[test]
fn without_the_safeguard_the_objective_does_rise() {
    let problem = Recipe::new(0).contacts(8).redundant(true).plant().problem;
    for spec in ["pgs:omega=4", "pgj:omega=1", "block-jacobi:omega=1,parts=8"] {
        assert!(largest_rise(&format!("{spec},safeguard=false"), &problem) > 0.1, "{spec}");
    }
}
