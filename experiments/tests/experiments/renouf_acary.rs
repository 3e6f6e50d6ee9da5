use serde::Deserialize;

use crate::support::Sandbox;

#[test]
fn the_listed_claims_have_the_gallerys_verdict_or_are_undecided() {
    let sandbox = Sandbox::tiny(env!("CARGO_BIN_EXE_renouf-acary-2006"));
    sandbox.assert_verdict(
        "reproduced",
        &[
            "does not apply to masonry",
            "its friction depends on the direction",
            "More facets are more accurate",
            "Lexicographic pivoting solves",
        ],
    );
    sandbox.assert_undecided(&["The nut rises", "agree on the nut's ascent"]);
}

/// Both solve each contact exactly, so only their cost may differ.
#[test]
fn the_local_ncp_solver_takes_the_sweeps_of_newton() {
    #[derive(Deserialize)]
    struct Run {
        method: String,
        iterations_per_step: f64,
    }
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_renouf-acary-2006"));
    sandbox.succeed(&["--tiny", "ranking"]);
    let runs: Vec<Run> = sandbox.table("ranking-runs.csv");
    let [newton, ncp] = ["newton", "ncp"].map(|method| {
        let own = runs.iter().filter(|run| run.method == method);
        Vec::from_iter(own.map(|run| run.iterations_per_step))
    });
    assert_eq!(newton.len(), 2, "a packing and a wall");
    assert_eq!(ncp, newton);
}
