use serde::Deserialize;

use crate::support::Sandbox;

#[test]
fn the_listed_claims_have_the_gallerys_verdict_or_are_undecided() {
    let sandbox = Sandbox::tiny(env!("CARGO_BIN_EXE_tasora-anitescu-2011"));
    sandbox.assert_verdict(
        "reproduced",
        &[
            "Post-stabilisation iterations reduce the penetration",
            "less monotone",
            "is a good default",
            "At a low ω Jacobi converges",
            "Jacobi is more prone to diverge",
            "A shorter time step reduces the penetration",
            "More iterations reduce the penetration",
            "Threads can share the updates",
        ],
    );
    sandbox.assert_verdict("differs", &["A higher λ", "hold a truck together"]);
    sandbox.assert_undecided(&["about three contacts", "hardly disperses", "a realistic porosity"]);
}

#[test]
fn the_gpu_is_checked_if_there_is_one_and_timed_only_if_it_is_real() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tasora-anitescu-2011"));
    sandbox.succeed(&["--tiny", "gpu"]);
    let claims = sandbox.claims().into_iter().filter(|row| row.figure == "gpu");
    let verdicts: Vec<String> = claims.map(|row| row.outcome().into()).collect();
    match signorini::solvers::gpu::adapter() {
        Err(_) => assert_eq!(verdicts, ["not-run"; 2]),
        Ok((_, true)) => assert_eq!(verdicts, ["reproduced", "not-run"]),
        Ok((_, false)) => assert!(verdicts[0] == "reproduced" && verdicts[1] != "not-run"),
    }
}

#[test]
fn a_tight_solve_holds_the_trucks_together_and_reaches_the_bottom_of_a_bed() {
    #[derive(Deserialize)]
    struct Truck {
        solver: String,
        position_mm: f64,
    }
    #[derive(Deserialize)]
    struct Bed {
        solver: String,
        tolerance: f64,
        residual: f64,
    }
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tasora-anitescu-2011"));
    sandbox.succeed(&["--tiny", "precision", "deep-bed"]);
    let mut trucks: Vec<Truck> = sandbox.table("precision-errors.csv");
    trucks.retain(|run| run.solver == "auto");
    // The paper's error at 80 iterations.
    assert!(trucks.len() == 2 && trucks.iter().all(|run| run.position_mm < 0.006));
    let mut beds: Vec<Bed> = sandbox.table("deep-bed-solves.csv");
    beds.retain(|run| run.solver == "auto" && run.tolerance == 1e-4);
    assert!(beds.len() == 2 && beds.iter().all(|run| run.residual <= run.tolerance));
}
