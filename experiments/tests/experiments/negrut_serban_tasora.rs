use crate::support::Sandbox;

pub const BINARY: &str = env!("CARGO_BIN_EXE_negrut-serban-tasora-2017");

#[test]
fn the_claims_hold_and_a_ball_in_touch_hops_at_any_step() {
    let sandbox = Sandbox::tiny(BINARY);
    let (silo, claims): (Vec<_>, Vec<_>) =
        sandbox.claims().into_iter().partition(|row| row.figure == "silo");
    assert_eq!((silo.len(), claims.len()), (2, 13));
    sandbox.assert_verdict("reproduced", &Vec::from_iter(claims.iter().map(|row| &*row.claim)));

    // The first step launches it at μv/(1 + 3.5μ²), and it flies for a height of that squared over 2g.
    let height = (0.2 * 8.0 / (1.0 + 3.5 * 0.2 * 0.2_f64)).powi(2) / (2.0 * 9.81);
    let mut lifts = csv::Reader::from_path(sandbox.folder().join("step-size-lifts.csv")).unwrap();
    let (_, _, hop): (f64, f64, f64) = lifts.deserialize().last().unwrap().unwrap();
    assert!((hop / height - 1.0).abs() < 0.02, "{hop} against {height}");
}

#[test]
fn a_silo_floats_under_the_relaxation_alone_and_loose_solves_decide_nothing() {
    let sandbox = Sandbox::new(BINARY);
    sandbox.succeed(&["silo", "--tiny"]);
    let path = sandbox.folder().join("silo-runs.csv");
    let mut table = csv::Reader::from_path(&path).unwrap();
    let header = Vec::from_iter(table.headers().unwrap()).join(",");
    let runs: Vec<(f64, u64, String, [f64; 5])> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(runs.len(), 8);
    // The relaxation's gap is of first order in the step, and that of curved paths of second.
    for [relaxed, exact] in runs.as_chunks().0 {
        assert!(relaxed.3[1] > 5.0 * exact.3[1].abs(), "{relaxed:?} against {exact:?}");
    }

    // The relaxed flow is 20% slower at the longer step, and 1% at the shorter.
    let outcomes = |residual: f64| {
        let mut text = header.clone();
        for (step, seed, law, _) in &runs {
            let loss = if *step == runs[0].0 { 20 } else { 1 };
            let flow = if law == "convex" { 100 - loss } else { 100 };
            text += &format!("\n{step},{seed},{law},{flow},0,0,{residual},{residual}");
        }
        std::fs::write(&path, text).unwrap();
        sandbox.succeed(&["--redraw"]);
        let own = sandbox.claims().into_iter().filter(|row| row.figure == "silo");
        Vec::from_iter(own.map(|row| row.outcome().to_owned()))
    };
    assert_eq!(outcomes(1e-4), ["differs", "reproduced"]);
    assert_eq!(outcomes(1e-2), ["inconclusive"; 2]);
}
