use crate::support::Sandbox;

pub const BINARY: &str = env!("CARGO_BIN_EXE_negrut-serban-tasora-2017");

#[test]
fn the_claims_hold_and_a_ball_in_touch_hops_at_any_step() {
    let sandbox = Sandbox::tiny(BINARY);
    let claims = sandbox.claims();
    assert_eq!(claims.len(), 13);
    sandbox.assert_verdict("reproduced", &Vec::from_iter(claims.iter().map(|row| &*row.claim)));

    // The first step launches it at μv/(1 + 3.5μ²), and it flies for a height of that squared over 2g.
    let height = (0.2 * 8.0 / (1.0 + 3.5 * 0.2 * 0.2_f64)).powi(2) / (2.0 * 9.81);
    let mut lifts = csv::Reader::from_path(sandbox.folder().join("step-size-lifts.csv")).unwrap();
    let (_, _, hop): (f64, f64, f64) = lifts.deserialize().last().unwrap().unwrap();
    assert!((hop / height - 1.0).abs() < 0.02, "{hop} against {height}");
}
