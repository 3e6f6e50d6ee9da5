use std::f64::consts::TAU;

use proptest::prelude::*;
use signorini_problem::{Cone, Law, Projector};

use crate::{distance, laws, seeded};

const ROUNDING: f64 = 1e-11;

fn cones() -> impl Strategy<Value = Cone> {
    let mu = || prop_oneof![1 => Just(0.0), 4 => 0.0..1.5, 1 => 1.5..20.0];
    prop_oneof![
        4 => mu().prop_map(|mu| Cone::Friction { mu }),
        2 => mu().prop_map(|mu| Cone::PlanarFriction { mu }),
        1 => Just(Cone::Unilateral),
    ]
}

/// Points that often lie on an axis or a coordinate plane.
fn points() -> impl Strategy<Value = [f64; 3]> {
    proptest::array::uniform3(prop_oneof![1 => Just(0.0), 4 => -3.0..3.0])
}

fn project(law: Law, cone: Cone, point: [f64; 3]) -> Vec<f64> {
    let mut point = point[..cone.rows()].to_vec();
    Projector::new(law).project(cone, &mut point);
    point
}

/// The greatest `t·v` over the cone's tangents `t`, at angles offset by so many facets.
fn reach(law: Law, tangent: &[f64], offset: f64) -> f64 {
    let (Some(facets), &[x, y]) = (law.facets(), tangent) else {
        return distance(tangent, &vec![0.0; tangent.len()]);
    };
    let angles = (0..facets).map(|j| TAU * (f64::from(j) + offset) / f64::from(facets));
    angles.map(|angle| x * angle.cos() + y * angle.sin()).fold(f64::MIN, f64::max)
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// Moreau's three conditions determine the projection, so this is a complete test.
    #[test]
    fn a_point_splits_between_the_cone_and_its_polar(law in laws(), cone in cones(), z in points()) {
        let inside = project(law, cone, z);
        let polar: Vec<f64> = z.iter().zip(&inside).map(|(z, x)| z - x).collect();
        let mu = cone.mu().unwrap_or(0.0);
        let facets = law.facets().filter(|_| cone.rows() == 3);
        let inradius = facets.map_or(1.0, |facets| (0.5 * TAU / f64::from(facets)).cos());
        prop_assert!(inside[0] >= 0.0);
        prop_assert!(reach(law, &inside[1..], 0.5) <= inradius * mu * inside[0] + ROUNDING);
        prop_assert!(polar[0] + mu * reach(law, &polar[1..], 0.0) <= ROUNDING);
        prop_assert!(inside.iter().zip(&polar).map(|(x, y)| x * y).sum::<f64>().abs() <= ROUNDING);
    }

    #[test]
    fn projecting_twice_changes_nothing(law in laws(), cone in cones(), z in points()) {
        let once = project(law, cone, z);
        let mut twice = once.clone();
        Projector::new(law).project(cone, &mut twice);
        prop_assert!(distance(&once, &twice) <= ROUNDING);
    }

    #[test]
    fn projecting_never_expands(law in laws(), cone in cones(), a in points(), b in points()) {
        let before = distance(&a[..cone.rows()], &b[..cone.rows()]);
        prop_assert!(distance(&project(law, cone, a), &project(law, cone, b)) <= before + ROUNDING);
    }

    #[test]
    fn without_friction_the_cone_is_a_half_line(law in laws(), z in points()) {
        let expected = [z[0].max(0.0), 0.0, 0.0];
        prop_assert_eq!(project(law, Cone::Friction { mu: 0.0 }, z), expected);
        prop_assert_eq!(project(law, Cone::PlanarFriction { mu: 0.0 }, z), &expected[..2]);
    }

    #[test]
    fn the_shift_is_mu_times_the_reach_against_sliding(law in laws(), cone in cones(), u in points()) {
        let against: Vec<f64> = u[1..cone.rows()].iter().map(|u| -u).collect();
        let mu = cone.mu().filter(|_| law.is_coulomb()).unwrap_or(0.0);
        let shift = Projector::new(law).shift(cone, &u[..cone.rows()]);
        prop_assert!((shift - mu * reach(law, &against, 0.0)).abs() <= ROUNDING);
    }
}

#[test]
fn bilateral_impulses_are_free() {
    assert_eq!(
        project(Law::COULOMB, Cone::Bilateral { rows: 3 }, [-1.0, 2.0, 3.0]),
        [-1.0, 2.0, 3.0]
    );
}

#[test]
fn a_law_simplifies_to_what_its_cones_can_tell_apart() {
    let law = Law::COULOMB.with_facets(Some(8)).unwrap();
    assert_eq!(law.simplified(&[Cone::Unilateral, Cone::Friction { mu: 0.1 }]), law);
    assert_eq!(law.simplified(&[Cone::PlanarFriction { mu: 0.1 }]), Law::COULOMB);
    assert_eq!(law.simplified(&[Cone::Unilateral, Cone::Bilateral { rows: 2 }]), Law::CONVEX);
}
