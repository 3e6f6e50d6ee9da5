use crate::support::Sandbox;

#[test]
fn the_claims_that_are_not_timings_hold() {
    Sandbox::tiny(env!("CARGO_BIN_EXE_renouf-acary-2006")).assert_reproduced(&[
        "from a dynamic phase to a static one",
        "does not apply to masonry",
        "its friction depends on the direction",
        "More facets are more accurate",
        "Lexicographic pivoting solves",
    ]);
}
