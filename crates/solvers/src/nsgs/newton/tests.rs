use std::mem::discriminant;

use proptest::array::{uniform3, uniform9};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use signorini_problem::{Cone, Projector};

use super::*;
use crate::nsgs::LocalMatrix;

const STEP: f64 = 1e-6;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2006),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_jacobian_matches_central_differences(
        entries in uniform9(-0.5..0.5),
        free in uniform3(-1.0..1.0),
        impulse in uniform3(-1.0..1.0),
        mu in 0.05..2.0,
        coulomb: bool,
    ) {
        let local = LocalMatrix::new(Matrix3::identity() + Matrix3::from_row_slice(&entries), 3, 1.0);
        let (free, impulse) = (Vector3::from(free), Vector3::from(impulse));
        let contact = Contact {
            index: 0,
            cone: Cone::Friction { mu },
            mu,
            coulomb,
            projector: &Projector::new(Law::CONVEX),
            local: &local,
            free,
            impulse,
            velocity: local.matrix * impulse + free,
        };
        let point = Point::at(&contact, impulse);
        for (axis, column) in point.jacobian(&contact).column_iter().enumerate() {
            let ends = [STEP, -STEP].map(|step| Point::at(&contact, impulse + Vector3::ith(axis, step)));
            prop_assume!(ends.iter().all(|end| discriminant(&end.piece) == discriminant(&point.piece)));
            let [ahead, behind] = ends.map(|end| end.impulse - end.image);
            prop_assert!(((ahead - behind) / (2.0 * STEP) - column).amax() < 1e-6);
        }
    }
}
