use proptest::prelude::*;
use signorini_problem::nalgebra::{DMatrix, DVector};
use signorini_problem::nalgebra_sparse::CsrMatrix;
use signorini_problem::{Cone, ConeState, Judge, Law, Problem};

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
    assert_eq!(scale([2.0, 0.0, 0.0]), 1.0);
    assert_eq!(scale([2.0, 2.0, 0.0]), 1e-6);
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
fn a_wide_open_row_excuses_no_other() {
    let wide = Cone::Box { lower: 0.0, upper: 1.0 };
    for (cone, gap) in [(Cone::Unilateral, 1e20), (Cone::Unilateral, 1e300), (wide, 1e20)] {
        let cones = vec![cone, Cone::Unilateral];
        let problem = Problem::assembled(cones, CsrMatrix::identity(2), vec![gap, -1.0]).unwrap();
        let judge = Judge::new(&problem, Law::CONVEX);
        assert_eq!([judge.residual(&[0.0, 0.0]), judge.residual(&[0.0, 1.0])], [1.0, f64::EPSILON]);
    }
}

/// A tonne and a microgram both land at 1 m/s. With the tonne stopped, the error in energy is only
/// 1e-6, but that in speed is the whole of it.
#[test]
fn a_heavy_body_excuses_no_light_one() {
    let matrix = square(&[1e-3, 0.0, 0.0, 1e9]);
    let problem = Problem::assembled(vec![Cone::Unilateral; 2], matrix, vec![-1.0; 2]).unwrap();
    let residual = Judge::new(&problem, Law::CONVEX).residual(&[1e3, 0.0]);
    assert!((residual / 1e-3 - 1.0).abs() < 1e-12, "{residual}");
}

/// With N = I and zero impulses, each state follows from d alone. At a limit μ, the error is the
/// approach speed's part along the edge `(1, μ)`.
#[test]
fn each_cone_gets_its_state_and_its_error() {
    let (contact, bounded) = (Cone::Friction { mu: 0.5 }, Cone::Box { lower: -1.0, upper: 2.0 });
    let rolling = Cone::PlanarRolling { mu: 0.5, mu_rolling: 0.1 };
    let cases: [(Cone, &[f64], ConeState, f64); 9] = [
        (contact, &[1.0, 3.0, 0.0], ConeState::Open, 0.0),
        (contact, &[-2.0, 0.0, 0.0], ConeState::Stick, 2.0),
        (contact, &[-1.0, 4.0, 3.0], ConeState::Slip, 1.0 / 1.25f64.sqrt()),
        (rolling, &[-1.0, 0.0, 5.0], ConeState::Roll, 1.0 / 1.01f64.sqrt()),
        (Cone::Unilateral, &[-3.0], ConeState::Closed, 3.0),
        (Cone::Bilateral { rows: 2 }, &[3.0, 4.0], ConeState::Free, 5.0),
        (bounded, &[0.5], ConeState::Free, 0.5),
        (bounded, &[9.0], ConeState::Lower, 1.0),
        (bounded, &[-9.0], ConeState::Upper, 2.0),
    ];
    let free: Vec<f64> = cases.iter().flat_map(|case| case.1).copied().collect();
    let (cones, rows) = (cases.map(|case| case.0).to_vec(), free.len());
    let problem = Problem::assembled(cones, CsrMatrix::identity(rows), free).unwrap();
    let reports = Judge::new(&problem, Law::COULOMB).cone_reports(&vec![0.0; rows]);
    for (report, (cone, _, state, error)) in reports.iter().zip(cases) {
        assert!(
            report.state == state && (report.error - error).abs() < 1e-14,
            "{cone:?}: {report:?}"
        );
    }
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

    /// In a smaller unit of length, forces and speeds grow by a factor and moments by its square.
    /// Angular speeds stay, and rolling coefficients are lengths.
    #[test]
    fn the_residual_is_free_of_the_unit_of_length(recipe in recipes(), exponent in -6..=6) {
        let problem = recipe.plant().problem;
        let residual = |length: f64| {
            let (mut cones, mut levers) = (problem.cones().to_vec(), Vec::new());
            for cone in &mut cones {
                let (rows, mut forces) = (cone.rows(), cone.rows());
                match cone {
                    Cone::Rolling { mu_rolling, mu_spinning, .. } => {
                        (*mu_rolling, *mu_spinning) = (*mu_rolling * length, mu_spinning.map(|mu| mu * length));
                        forces = 3;
                    }
                    Cone::PlanarRolling { mu_rolling, .. } => (*mu_rolling, forces) = (*mu_rolling * length, 2),
                    Cone::Box { lower, upper } => (*lower, *upper) = (*lower * length, *upper * length),
                    _ => {}
                }
                levers.extend((0..rows).map(|row| if row < forces { 1.0 } else { length }));
            }
            let levers = DVector::from_vec(levers);
            let matrix = DMatrix::from(problem.assemble().as_ref()).component_div(&(&levers * levers.transpose()));
            let free = DVector::from_row_slice(problem.free_velocity()).component_div(&levers) * length;
            let impulses = levers.map_with_location(|row, _, lever| length * lever * (row as f64).cos());
            let scaled = Problem::assembled(cones, (&matrix).into(), free.data.into()).unwrap();
            Judge::new(&scaled, problem.law()).residual(impulses.as_slice())
        };
        prop_assert!((residual(10f64.powi(exponent)) / residual(1.0) - 1.0).abs() < 1e-9);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Eight contacts in a row are judged together. An open row after each parts them, and adds no error.
    #[test]
    fn contacts_in_a_row_are_judged_as_they_are_one_by_one(
        contacts in proptest::collection::vec((0..4_usize, 0.1..9.0, [-1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0, -1.0..1.0]), 8..20),
        coulomb: bool,
        power in -3..=3,
        odd in proptest::sample::select(vec![0.0, 0.0, 0.0, 1e200, f64::NAN]),
    ) {
        let [together, apart] = [false, true].map(|is_parted| {
            let (mut cones, mut rows) = (Vec::new(), Vec::<[f64; 3]>::new());
            for &(mu, stiffness, numbers) in &contacts {
                let numbers: [f64; 6] = numbers.map(|it: f64| it * 1e80_f64.powi(power));
                cones.push(Cone::Friction { mu: [0.0, 0.3, 1.0, 5.0][mu] });
                rows.extend((0..3).map(|k| [stiffness, numbers[k], numbers[3 + k]]));
                cones.extend(is_parted.then_some(Cone::Unilateral));
                rows.extend(is_parted.then_some([1.0, 1.0, 0.0]));
            }
            rows[1][2] += odd;
            let column = |k: usize| Vec::from_iter(rows.iter().map(|row| row[k]));
            let mut matrix = CsrMatrix::identity(rows.len());
            matrix.values_mut().copy_from_slice(&column(0));
            let problem = Problem::assembled(cones, matrix, column(1)).unwrap();
            let judge = Judge::new(&problem, if coulomb { Law::COULOMB } else { Law::CONVEX });
            [judge.scale(), judge.residual(&column(2))]
        });
        for (together, apart) in together.into_iter().zip(apart) {
            prop_assert!(together == apart || (together / apart - 1.0).abs() < 1e-13, "{together} {apart}");
        }
    }
}
