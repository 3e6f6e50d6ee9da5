use proptest::prelude::*;
use signorini_problem::{Cone, Judge, Law, Problem};

use crate::{one_contact, recipes, seeded, square};

#[test]
fn each_law_accepts_its_own_answer_and_no_other() {
    let problem = one_contact(1.0, [-1.0, 4.0, 3.0]);
    let square = |law: Law| law.with_facets(Some(4)).unwrap();
    let answers = [
        (Law::CONVEX, [2.8, -1.12, -0.84]),
        (Law::COULOMB, [1.0, -0.4, -0.3]),
        (square(Law::CONVEX), [22.0 / 9.0, -10.0 / 9.0, -1.0 / 9.0]),
        (square(Law::COULOMB), [1.0, -0.5, 0.0]),
    ];
    for (law, _) in answers {
        for (owner, impulses) in answers {
            let residual = Judge::new(&problem, law).residual(&impulses);
            assert!(
                if law == owner { residual < 1e-14 } else { residual > 0.01 },
                "{law}, {owner}"
            );
        }
    }
}

/// With N = 4 and d = −2, the error is `|4γ − 2|/2` and the scale is 1.
#[test]
fn the_measures_of_one_row_are_as_defined() {
    let problem = Problem::assembled(vec![Cone::Unilateral], square(&[4.0]), vec![-2.0]).unwrap();
    let judge = Judge::new(&problem, Law::CONVEX);
    assert_eq!(judge.residual(&[0.0]), 1.0);
    let measures = judge.measures(&[0.125]);
    assert_eq!(measures.residual, 0.75);
    assert_eq!(measures.natural_residual, 0.75);
    assert_eq!(measures.speed_violation, 1.5);
    assert_eq!(measures.objective, 2.0 * 0.125 * 0.125 - 2.0 * 0.125);
}

#[test]
fn a_problem_that_zero_solves_has_a_scale_all_the_same() {
    let scale = |free| Judge::new(&one_contact(4.0, free), Law::CONVEX).scale();
    assert_eq!(scale([0.0; 3]), 1.0);
    assert_eq!(scale([2.0, 0.0, 0.0]), 1e-6);
    assert_eq!(Judge::new(&one_contact(1.0, [0.0; 3]), Law::CONVEX).residual(&[0.0; 3]), 0.0);
}

#[test]
fn a_cone_without_a_positive_diagonal_borrows_the_mean_scale() {
    let matrix = square(&[2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0]);
    let problem = Problem::assembled(vec![Cone::Unilateral; 3], matrix, vec![0.0; 3]).unwrap();
    assert_eq!(problem.cone_scales(), [2.0, 3.0, 4.0]);
    assert_eq!(one_contact(-1.0, [0.0; 3]).cone_scales(), [1.0]);
}

#[test]
fn unfit_impulses_never_pass() {
    let problem = one_contact(1.0, [1.0, 0.0, 0.0]);
    let judge = Judge::new(&problem, Law::COULOMB);
    for impulses in [&[f64::NAN, 0.0, 0.0][..], &[f64::INFINITY, 0.0, 0.0], &[0.0, 0.0]] {
        assert_eq!(judge.residual(impulses), f64::INFINITY);
    }
}

/// The two speeds always sum to −2, but `γ − (γ − u)` rounds to zero for a huge γ.
#[test]
fn runaway_impulses_do_not_pass_by_cancellation() {
    let matrix = square(&[1.0, -1.0, -1.0, 1.0]);
    let problem = Problem::assembled(vec![Cone::Unilateral; 2], matrix, vec![-1.0; 2]).unwrap();
    assert!(Judge::new(&problem, Law::CONVEX).residual(&[1e20, 1e20]) > 1.0);
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_residual_is_free_of_the_unit_of_mass(recipe in recipes(), exponent in -12..=12) {
        let residual = |mass: f64| {
            let problem = recipe.mass(mass).plant().problem;
            let impulses: Vec<f64> = (0..problem.rows()).map(|row| mass * (row as f64).cos()).collect();
            Judge::new(&problem, problem.law()).residual(&impulses)
        };
        prop_assert!((residual(10f64.powi(exponent)) / residual(1.0) - 1.0).abs() < 1e-9);
    }
}
