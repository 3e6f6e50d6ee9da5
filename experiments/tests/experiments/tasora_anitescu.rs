use crate::support::Sandbox;

#[test]
fn the_claims_that_are_not_timings_hold_but_for_the_erratum() {
    let sandbox = Sandbox::tiny(env!("CARGO_BIN_EXE_tasora-anitescu-2011"));
    sandbox.assert_reproduced(&[
        "Post-stabilisation iterations reduce the penetration",
        "as much on the positions as on the speeds",
        "8 bodies and about 70 dual variables",
        "80 iterations are several times more precise",
        "does not depend on the number of trucks",
        "A larger ω converges faster",
        "is a good default",
        "A taller stack converges more slowly",
        "At a low ω Jacobi converges",
        "Jacobi is more prone to diverge",
        "A shorter time step reduces the penetration",
        "More iterations reduce the penetration",
        "a realistic porosity",
        "about three contacts for each pebble",
        "Threads can share the updates",
    ]);
    let backwards = sandbox.claims().into_iter().find(|row| row.claim.contains("A higher λ"));
    assert_eq!(backwards.unwrap().verdict, "differs");
}
