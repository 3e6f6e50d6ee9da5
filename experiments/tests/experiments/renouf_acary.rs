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
