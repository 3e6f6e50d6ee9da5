//! A row's count is that of the first iterate that passes, and only declared counts rank.

use signorini::harness::Results;
use signorini::{Problem, Run, Settings, formats, solvers};

use crate::outside::{answering, row_of};
use crate::outside_curves::near;
use crate::rows::{RIGHT, assert_row, read, text};
use crate::support::Folder;

/// The residual of each iterate in turn, until one passes.
fn residuals(problem: &Problem, spec: &str, tolerance: f64) -> Vec<f64> {
    let mut settings = Settings::default().with_tolerance(tolerance).with_time_limit(None);
    settings.every_iteration = true;
    let (solver, mut seen) = (solvers::registry().build(spec).unwrap(), Vec::new());
    Run::new(problem)
        .settings(settings)
        .observe(|at| seen.push(at.residual))
        .solve(&*solver)
        .unwrap();
    seen
}

#[test]
fn counts_are_those_of_a_solve_that_is_judged_at_every_iterate() {
    let folder = Folder::with(&[]);
    folder.run("generate column --set height=10 --output p.json", 0);
    // The residual of apgd is not monotone, and clarabel cannot pause unless it is traced.
    let specs = ["pgs", "pgs:omega=1.05", "pgs:omega=1.1", "apgd", "admm", "clarabel"];
    let flags = specs.map(|spec| format!("--solver {spec}")).join(" ");
    folder.run(&format!("compare p.json --tol 1e-6 --repeats 2 --out o {flags}"), 0);
    let problem = formats::read_problem(folder.path("p.json")).unwrap();
    let results = Results::load(&[folder.path("o")]).unwrap();
    for (spec, row) in specs.into_iter().zip(results.rows()) {
        let all = residuals(&problem, &spec.replace("clarabel", "clarabel:trace=true"), 1e-6);
        let first = |level| all.iter().position(|&residual| residual <= level).map(|x| x as u64);
        let (measured, last) = (&row.measurement, row.measurement.trace.last().unwrap());
        assert_eq!(
            (measured.iterations, Some(last.iteration)),
            (first(1e-6), first(1e-6)),
            "{spec}"
        );
        assert!((last.cpu_seconds / measured.cpu.solver() - 1.0).abs() < 0.5, "{spec}");
        let looser = measured.trace.iter().find(|point| point.residual <= 1e-4).unwrap();
        assert_eq!(row.hides(1e-4), spec == "clarabel");
        assert!(row.hides(1e-4) || Some(looser.iteration) == first(1e-4), "{spec}");
    }
    assert_eq!(results.rows()[0].measurement.products, Some(2229.0));
}

#[test]
fn an_outside_solver_is_charged_up_to_the_first_iterate_that_passes() {
    let entries = [(1, 0.5), (7, 1e-9)].map(|(count, error)| {
        format!(r#"{{"iteration": {count}, "products": {count}, {}}}"#, near(error))
    });
    let extras = format!(r#""iterations": 90, "products": 90, "history": [{}]"#, entries.join(","));
    let (row, _) = row_of(&answering(&format!("{RIGHT}, {extras}}}")), &[]);
    assert_row(&row, "converged", "");
    assert_eq!((&*row["iterations"], &*row["products"]), ("7", "7.0"));
}

#[test]
fn a_solver_that_shows_one_iterate_is_ranked_only_at_its_tolerance_and_by_time() {
    let history = format!(r#"{RIGHT}, "history": [{RIGHT}}}]}}"#);
    for answer in [format!("{RIGHT}}}"), history] {
        let (row, folder) = row_of(&answering(&answer), &[]);
        assert_eq!(row["iterations_declared"], "false");
        assert_eq!(read(&folder, "out/compare")[1]["iterations_declared"], "true");
        let profiles = text(&folder, "out/compare/tables/convex-profiles.csv");
        let own = Vec::from_iter(profiles.lines().filter(|line| line.contains("exec:")));
        assert!(
            !own.is_empty() && own.iter().all(|line| line.starts_with("seconds,1e-8,")),
            "{own:?}"
        );
        let summary = text(&folder, "out/compare/tables/convex-summary.csv");
        assert!(summary.contains("exec:sh s.sh,100.0,100.0,100.0,,,"), "{summary}");
    }
}
