//! Flags, folders and campaign files.

use std::fs;

use signorini::harness::{Campaign, Results};
use signorini::solvers::registry;

use crate::rows::{assert_row, column, read, text, with_set};
use crate::support::Folder;

#[test]
fn every_solver_runs_or_says_why_not() {
    let folder = with_set(1, &[]);
    let printed = folder.run("compare set/p0.json --repeats 3", 0);
    let (rows, registry) = (read(&folder, "out/compare"), registry());
    let names: Vec<&str> = registry.entries().iter().map(|entry| entry.name()).collect();
    assert_eq!(column(&rows, "solver"), names);
    assert!(names.iter().all(|name| printed.stdout.contains(name)));
    let row = |name| rows.iter().find(|row| row["solver"] == name).unwrap();
    assert_row(row("lemke"), "not-applicable", "facets");
    assert_row(row("pgs"), "converged", "");

    let number = |name: &str| row("pgs")[name].parse::<f64>().unwrap();
    assert_eq!((number("repeats"), number("rows"), number("threads")), (3.0, 3.0, 1.0));
    assert!(["cpu_min_seconds", "cpu_seconds", "cpu_max_seconds"].map(number).is_sorted());
    assert!(number("residual") <= 1e-8 && row("pgs")["problem_hash"].len() == 64);
    // The objective at γ = (2.8, −1.12, −0.84) is −‖γ‖²/2.
    assert!((number("objective") + 4.9).abs() < 1e-6);
}

#[test]
fn the_built_in_set_needs_no_files() {
    let folder = Folder::with(&[]);
    folder.run("compare --solver pgs --max-iter 3 --repeats 1", 0);
    let results = Results::load(&[folder.path("out/compare")]).unwrap();
    assert!(results.sections().len() >= 2 && results.warnings().is_empty());
    assert!(results.rows().iter().all(|row| row.problem.facts.as_ref().unwrap().contacts > 0));
    assert!(text(&folder, "out/compare/report.html").contains("<svg"));
}

#[test]
fn an_unreadable_file_is_a_row_in_a_folder_and_an_error_by_name() {
    let folder = with_set(1, &[]);
    fs::write(folder.path("set/bad.json"), r#"{"format": "ccp", "version": 1, "cones": ["#)
        .unwrap();
    fs::write(folder.path("set/README.md"), "# Problems").unwrap();
    fs::write(folder.path("set/scene.json"), r#"{ "format": "ccp-scene" }"#).unwrap();
    folder.run("solve set/p0.json --output set/solution.json", 0);
    folder.refuses("compare set/bad.json set/p0.json", "bad.json");
    folder.refuses("compare absent", "absent");
    folder.refuses("compare set/*.hdf5", "no problem files");
    folder.refuses("compare set --solver pgz", "did you mean pg");
    // The second run must not take the first one's output for problems.
    for _ in 0..2 {
        assert!(
            folder.run("compare set --solver pgs --out set/o", 0).stdout.contains("unreadable")
        );
        let rows = read(&folder, "set/o");
        assert_eq!(column(&rows, "problem"), ["bad.json", "p0.json"]);
        assert_row(&rows[0], "not-applicable", "unreadable file: ");
        assert_row(&rows[1], "converged", "");
    }
}

#[test]
fn grids_laws_and_tolerances_multiply() {
    let campaign = r#"
        problems = ["set/*1.json"]
        laws = ["convex", "coulomb:facets=4"]
        tolerances = [1e-6, 1e-2]
        scenes = [{ name = "column", set = { height = [1, 2] }, steps = 1 }]
        solvers = [{ name = "pgs", set = { omega = { from = 0.2, to = 0.6, step = 0.2 } } }]
    "#;
    let folder = with_set(2, &[("no extension", campaign)]);
    crate::rows::run(&folder, &["compare", "no extension", "--out", "o"]);
    let rows = read(&folder, "o");
    assert_eq!(column(&rows, "status"), ["converged"; 36]);
    assert_eq!(column(&rows[..3], "solver"), ["pgs:omega=0.2", "pgs:omega=0.4", "pgs:omega=0.6"]);
    let every = |name, stride| column(&rows, name).into_iter().step_by(stride).collect::<Vec<_>>();
    assert_eq!(
        every("problem", 12),
        ["p1.json", "column:height=1,steps=1", "column:height=2,steps=1"]
    );
    assert_eq!(every("facets", 6), ["", "4"].repeat(3));
    assert_eq!(every("tolerance", 3), ["0.01", "1e-6"].repeat(6));

    let results = Results::load(&[folder.path("o")]).unwrap();
    assert_eq!(results.levels(), [1e-2, 1e-6]);
    let sections = results.sections();
    let laws: Vec<String> = sections.iter().map(|section| section.law().to_string()).collect();
    assert_eq!(laws, ["convex", "coulomb, 4 facets"]);
    assert_eq!(sections[1].costs(1e-2).seconds(0, 2), results.rows()[8].measurement.cpu_seconds());
}

#[test]
fn a_faulty_campaign_is_refused_before_any_work() {
    for (lines, cause) in [
        ("tolerance = [1e-4]", "tolerances"),
        ("[limits]\nsecond = 1", "line 3"),
        ("[[solvers]]\nname = 'pgs'\nlable = 'x'", "label"),
        ("solvers = [{ name = 'pgs', set = { omgea = 1 } }]", "did you mean omega"),
        ("solvers = [{ name = 'pgs', set.omega = { from = 1, to = 0.5 } }]", "omega: the range"),
        ("solvers = ['exec:no-such-program']", "no program"),
        (
            "scenes = [{ name = 'column' }, { name = 'column', set.hieght = 2 }]",
            "did you mean height",
        ),
        ("scenes = [{ name = 'colum' }]", "did you mean column"),
        ("laws = ['colomb']", "use convex or coulomb"),
        ("repeats =\u{a0}2", "no-break space"),
        ("repeats = 0", "repeats is 0"),
        ("tolerances = [nan]", "tolerance is NaN"),
        ("version = 2\nnovelty = 1", "version is 2"),
    ] {
        let folder = with_set(1, &[("c.toml", &format!("problems = ['set']\n{lines}"))]);
        folder.refuses("compare c.toml", cause);
        folder.refuses("sbatch c.toml", "c.toml: ");
    }
}

#[test]
fn a_grid_may_have_up_to_100_000_combinations() {
    let folder = with_set(1, &[]);
    let check = |set: &str| {
        let text = format!("problems = ['set']\nsolvers = [{{ name = 'pgs', set = {set} }}]");
        let mut campaign = Campaign::parse(&text)?;
        campaign.folder = folder.path("");
        campaign.check(&registry()).map(|_| campaign.solvers.len())
    };
    assert_eq!(check("{ omega = { from = 0.2, to = 1e4, step = 0.2 } }").unwrap(), 50_000);
    for set in [
        "{ omega = { from = 1, to = 100001 } }",
        "{ omega = { from = 1, to = 50001 }, lambda = [0.5, 1] }",
    ] {
        assert!(check(set).unwrap_err().to_string().contains("100000"));
    }
}

#[test]
fn the_example_campaigns_can_be_read() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../experiments/campaigns");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let campaign = Campaign::read(&file).unwrap();
        for solver in campaign.solvers.iter().filter(|one| !one.is_outside() && one.spec != "all") {
            assert!(registry().build(&solver.spec).is_ok(), "{file:?}: {}", solver.spec);
        }
    }
}
