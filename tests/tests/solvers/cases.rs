//! Small problems whose answers are known, most standing for a fault seen in other solvers.

use signorini::nalgebra::{DMatrix, DVector};
use signorini::{Cone, Law, Problem, Status};

use crate::{attempt, dense, faceted, gap, lcp, solved, specs};

const CONTACT: Cone = Cone::Friction { mu: 0.5 };

enum Answer<'a> {
    Impulses(&'a [f64]),
    /// The impulses are not unique, but nothing moves.
    AtRest,
}
use Answer::{AtRest, Impulses};

fn diagonal(cones: &[Cone], entries: &[f64], free: &[f64]) -> Problem {
    dense(cones, DMatrix::from_diagonal(&DVector::from_row_slice(entries)).as_slice(), free)
}

fn unit_contact(mu: f64, free: [f64; 3]) -> Problem {
    diagonal(&[Cone::Friction { mu }], &[1.0; 3], &free)
}

/// Contacts on point masses: N is `coupling ⊗ I`, and d is along the normals.
fn stacked(coupling: &[f64], approach: &[f64]) -> Problem {
    let count = approach.len();
    let matrix =
        DMatrix::from_row_slice(count, count, coupling).kronecker(&DMatrix::identity(3, 3));
    let free: Vec<f64> = approach.iter().flat_map(|&speed| [speed, 0.0, 0.0]).collect();
    dense(&vec![CONTACT; count], matrix.as_slice(), &free)
}

/// Any solver that converges has the answer, and those for which `must_converge` holds do converge.
/// Returns the solvers that took the problem.
#[track_caller]
fn check(problem: &Problem, answer: Answer<'_>, must_converge: fn(&str) -> bool) -> Vec<String> {
    let mut takers = specs();
    takers.retain(|spec| {
        let Ok(solution) = attempt(spec, problem) else { return false };
        if solution.status != Status::Converged {
            assert!(!must_converge(spec), "{spec}: {:?}", solution.reason);
            assert!(solution.reason.is_some() && solution.residual > 1e-8, "{spec}");
            return true;
        }
        let zero = vec![0.0; problem.rows()];
        let (found, expected, size) = match answer {
            Impulses(impulses) => (&solution.impulses, impulses, gap(impulses, &zero)),
            AtRest => (&solution.velocities, &zero[..], 1.0),
        };
        assert!(gap(found, expected) <= 1e-6 * size, "{spec} gives {found:?}");
        true
    });
    assert!(takers.iter().any(|spec| spec == "pgs"));
    takers
}

#[track_caller]
fn all_solve(problem: &Problem, answer: Answer<'_>) -> Vec<String> {
    check(problem, answer, |_| true)
}

#[test]
fn one_contact_has_four_answers_under_four_laws() {
    let (round, pyramid) = (["nsgs-newton", "nsgs-sphere"], ["nsgs-lemke", "nsgs-qp"]);
    let answers = [
        (Law::CONVEX, [2.8, -1.12, -0.84], round),
        (Law::COULOMB, [1.0, -0.4, -0.3], round),
        (faceted(Law::CONVEX, 4), [22.0 / 9.0, -10.0 / 9.0, -1.0 / 9.0], pyramid),
        (faceted(Law::COULOMB, 4), [1.0, -0.5, 0.0], pyramid),
    ];
    for (law, impulses, specialists) in answers {
        let takers =
            all_solve(&unit_contact(0.5, [-1.0, 4.0, 3.0]).with_law(law), Impulses(&impulses));
        let direct = law.facets().map(|_| "lemke");
        for name in specialists.into_iter().chain(direct).chain(["pgj", "block-jacobi", "clarabel"])
        {
            assert!(takers.iter().any(|spec| spec == name), "{name} declines {law}");
        }
    }
}

#[test]
fn a_frictionless_contact_slides_presses_and_leaves() {
    let cases = [([-1.0, 2.0, 0.0], 1.0), ([-1.0, 0.0, 0.0], 1.0), ([1.0, 0.0, 0.0], 0.0)];
    for law in [Law::CONVEX, faceted(Law::COULOMB, 5)] {
        for (free, normal) in cases {
            all_solve(&unit_contact(0.0, free).with_law(law), Impulses(&[normal, 0.0, 0.0]));
        }
    }
}

#[test]
fn a_grazing_contact_is_lifted_by_the_convex_law() {
    all_solve(&unit_contact(0.5, [0.0, -1.0, 0.0]), Impulses(&[0.4, 0.2, 0.0]));
}

#[test]
fn nothing_to_do_is_a_success() {
    all_solve(&unit_contact(0.5, [0.0; 3]), Impulses(&[0.0; 3]));
    all_solve(&dense(&[], &[], &[]), Impulses(&[]));
}

/// The papers' step of 3/trace cycles between 0 and 0.25 here.
#[test]
fn a_stiff_normal_does_not_make_the_step_too_long() {
    let problem = diagonal(&[CONTACT], &[10.0, 1.0, 1.0], &[-1.0, 0.0, 0.0]);
    all_solve(&problem, Impulses(&[0.1, 0.0, 0.0]));
    assert_ne!(attempt("pgs:safeguard=false", &problem).unwrap().status, Status::Converged);
}

#[test]
fn a_sphere_on_a_plane_sticks() {
    let problem = diagonal(&[CONTACT], &[1.0, 3.5, 3.5], &[-1.0, 0.35, 0.0]);
    all_solve(&problem.with_law(Law::COULOMB), Impulses(&[1.0, -0.1, 0.0]));
}

/// Plain Jacobi alternates for ever here.
#[test]
fn four_copies_of_a_contact_share_the_load() {
    for law in [Law::CONVEX, faceted(Law::COULOMB, 4)] {
        all_solve(&stacked(&[1.0; 16], &[-1.0; 4]).with_law(law), AtRest);
    }
}

#[test]
fn heavy_and_light_bodies_slide_alike() {
    for mass in [1e9, 1e-9] {
        let problem = diagonal(&[CONTACT], &[1.0 / mass; 3], &[-1.0, 2.0, 0.0]);
        all_solve(&problem.with_law(Law::COULOMB), Impulses(&[mass, -0.5 * mass, 0.0]));
    }
}

#[test]
fn a_million_kilograms_on_one_is_solved_or_honestly_not() {
    let problem = stacked(&[1.0, -1.0, -1.0, 1.000001], &[-1.0, 0.0]).with_law(Law::COULOMB);
    let impulses = [1_000_001.0, 0.0, 0.0, 1e6, 0.0, 0.0];
    check(&problem, Impulses(&impulses), |spec| spec == "auto");
    let pivoted = solved("lemke", &problem.with_law(faceted(Law::COULOMB, 4)));
    assert!(gap(&pivoted.impulses, &impulses) < 1e-2);
}

#[test]
fn an_unsymmetric_n_is_solved_as_given_or_declined() {
    let entries = [2.0, 1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0];
    for law in [Law::COULOMB, faceted(Law::COULOMB, 4)] {
        let problem = dense(&[CONTACT], &entries, &[-3.0, 1.0, 0.0]).with_law(law);
        all_solve(&problem, Impulses(&[1.75, -0.5, 0.0]));
    }
}

#[test]
fn a_joint_a_planar_contact_and_a_stop_mix() {
    let cones = [Cone::Bilateral { rows: 1 }, Cone::PlanarFriction { mu: 0.5 }, Cone::Unilateral];
    let problem = diagonal(&cones, &[1.0; 4], &[3.0, -1.0, 2.0, -2.0]).with_law(Law::COULOMB);
    assert_eq!(all_solve(&problem, Impulses(&[-3.0, 1.0, -0.5, 2.0])), specs());
}

#[test]
fn every_solver_takes_a_plain_lcp() {
    assert_eq!(all_solve(&lcp(&[4.0], &[-2.0]), Impulses(&[0.5])), specs());
    // A faulty first pivot gives a negative answer here.
    let problem = lcp(&[2.0, 1.0, 0.0, 1.0, 2.0, 1.0, 0.0, 1.0, 2.0], &[-1.0, -4.0, -2.0]);
    all_solve(&problem, Impulses(&[0.0, 2.0, 0.0]));
}

/// Unless the artificial variable leaves in a tie, Lemke's method ends on a ray.
#[test]
fn a_tied_lcp_is_solved_or_honestly_not() {
    check(&lcp(&[2.0, 1.0, 1.0, 0.0], &[-2.0, -1.0]), AtRest, |spec| spec == "lemke");
}

#[test]
fn no_solver_claims_to_solve_what_has_no_solution() {
    let immovable =
        diagonal(&[CONTACT], &[0.0, 1.0, 1.0], &[-1.0, 0.0, 0.0]).with_law(Law::COULOMB);
    // The two normal speeds always sum to −2.
    let jammed = stacked(&[1.0, -1.0, -1.0, 1.0], &[-1.0, -1.0]);
    let pyramids =
        [&immovable, &jammed].map(|round| round.clone().with_law(faceted(round.law(), 4)));
    for problem in [immovable, jammed].iter().chain(&pyramids) {
        for spec in specs() {
            let Ok(solution) = attempt(&spec, problem) else { continue };
            assert_ne!(solution.status, Status::Converged, "{spec}");
            assert!(solution.reason.is_some() && solution.residual > 0.1, "{spec}");
            assert!(solution.impulses.iter().all(|impulse| impulse.is_finite()), "{spec}");
        }
    }
}

/// Reads one contact whose N is `diag(2, 1, 1)`, written as unsorted and repeated triplets.
fn read_contact(mu: &str, free: &str) -> Result<Problem, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let matrix =
        r#"{"shape": [3, 3], "rows": [2, 0, 1, 0], "cols": [2, 0, 1, 0], "values": [1, 1, 1, 1]}"#;
    let fields =
        format!(r#""cones": [{{"type": "friction", "mu": {mu}}}], "N": {matrix}, "d": {free}"#);
    std::fs::write(&file, format!(r#"{{"format": "ccp", "version": 1, {fields}}}"#)).unwrap();
    signorini::formats::read_problem(&file).map_err(|error| error.cause().to_string())
}

#[test]
fn repeated_entries_add_up() {
    all_solve(&read_contact("0.5", "[-1, 0, 0]").unwrap(), Impulses(&[0.5, 0.0, 0.0]));
}

#[test]
fn faulty_files_are_refused_by_name() {
    let faults = [
        ("-0.5", "[-1, 2, 0]", ["cone 0", "mu"]),
        ("0.5", "[-1, 2]", ["3 by 3", "2 by 2"]),
        ("0.5", "[null, 0, 0]", ["in d:", "null"]),
    ];
    for (mu, free, words) in faults {
        let cause = read_contact(mu, free).unwrap_err();
        assert!(words.iter().all(|word| cause.contains(word)), "{cause}");
    }
}
