use crate::support::Sandbox;

#[test]
fn the_claims_that_are_not_timings_hold() {
    Sandbox::tiny(env!("CARGO_BIN_EXE_anitescu-tasora-2010")).assert_reproduced(&[
        "More iterations reduce the speed violation",
        "More iterations reduce the penetration",
        "negligible under the gentle vibration",
        "Only a part of the potential contacts is active",
        "a fairly fixed share",
        "The silo drains stably",
        "The silo's penetration is comparable",
        "the velocities that an interior-point method finds",
    ]);
}
