use crate::support::Sandbox;

#[test]
fn the_listed_claims_have_the_gallerys_verdict_or_are_undecided() {
    let sandbox = Sandbox::tiny(env!("CARGO_BIN_EXE_anitescu-tasora-2010"));
    sandbox.assert_verdict(
        "reproduced",
        &[
            "More iterations reduce the speed violation",
            "More iterations reduce the penetration",
            "Only a part of the potential contacts is active",
            "a fairly fixed share",
            "the velocities that an interior-point method finds",
            "more spheres at the same depth",
        ],
    );
    sandbox.assert_verdict("differs", &["more spheres in a deeper bed"]);
    sandbox.assert_verdict("inconclusive", &["keep the penetration negligible"]);
    sandbox.assert_undecided(&["converges for varying ω", "grows linearly", "drains stably"]);
}
