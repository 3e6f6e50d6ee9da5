//! FCLIB files. h5py wrote the fixtures, with gzip, 64-bit indices, variable-length strings
//! and a link.

use std::fs;

use nalgebra::{DMatrix, dmatrix};
use nalgebra_sparse::CsrMatrix;
use signorini_formats::{conversion_notes, read_problem, read_solution, write_problem};
use signorini_problem::{Cone, Judge, Law, Problem};

use crate::round_trip::through;
use crate::support::{assert_refused, contents, dense, fixture, matrix, parse};

const CONTACT: Cone = Cone::Friction { mu: 0.3 };
const EQUALITY: Cone = Cone::Bilateral { rows: 1 };

#[test]
fn local_with_an_equality_row() {
    let problem = read_problem(fixture("local.hdf5")).unwrap();
    let mut expected = matrix().resize(4, 4, 0.0);
    for (at, value) in [1.0, 0.0, 2.0, 7.0].into_iter().enumerate() {
        (expected[(at, 3)], expected[(3, at)]) = (value, value);
    }
    assert_eq!(
        (dense(&problem), problem.free_velocity()),
        (expected, &[-1.0, 0.5, 1e-3, 0.25][..])
    );
    assert_eq!((problem.cones().to_vec(), problem.law()), (vec![CONTACT, EQUALITY], Law::COULOMB));
    assert_eq!(problem.name(), Some("référence"));
    assert_eq!(read_solution(fixture("local.hdf5")).unwrap().impulses, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn global_with_an_equality_row() {
    let problem = parse(fs::read(fixture("global.hdf5")).unwrap()).unwrap();
    let factored = problem.as_factored().unwrap();
    let jacobian = dmatrix![1.0, 0.0, 2.0, 1.0; 0.0, 3.0, 0.0, 1.0; 0.0, 1.0, 1.0, 0.0];
    assert_eq!(DMatrix::from(factored.jacobian()), jacobian);
    assert_eq!(factored.momentum(), [3.0, 0.0, 8.0]);
    assert_eq!(factored.offset(), [0.0, 1.0, 0.5, 0.25]);
    assert_eq!(problem.cones().to_vec(), [CONTACT, EQUALITY]);
    // The same problem as the first release wrote it.
    assert_eq!(contents(&read_problem(fixture("written.hdf5")).unwrap()), contents(&problem));
}

/// 30305ad wrote the fixture, and kept no law in it.
#[test]
fn a_solution_without_a_law_solves_its_problem_under_coulombs() {
    let (problem, solution) = (
        read_problem(fixture("solved.hdf5")).unwrap(),
        read_solution(fixture("solved.hdf5")).unwrap(),
    );
    assert_eq!(contents(&problem), contents(&read_problem(fixture("global.hdf5")).unwrap()));
    assert!(Judge::new(&problem, Law::COULOMB).residual(&solution.impulses) < 1e-8);
}

#[test]
fn the_law_is_kept() {
    let faceted = Law::CONVEX.with_facets(Some(8)).unwrap();
    assert_eq!(read_problem(fixture("law-v1.hdf5")).unwrap().law(), faceted);
    assert_eq!(read_solution(fixture("law-v1.hdf5")).unwrap().law_or(Law::COULOMB), faceted);
    for law in [Law::CONVEX, Law::COULOMB, faceted] {
        assert_eq!(through("hdf5", &assembled(vec![CONTACT], matrix()).with_law(law)).law(), law);
    }
}

#[test]
fn the_compliance_of_ffclib_is_added_to_n() {
    let joints = |problem: &Problem| dense(problem).remove_rows(0, 3).remove_columns(0, 3);
    let full = read_problem(fixture("compliant-joints.hdf5")).unwrap();
    assert!((joints(&full) - dmatrix![2.0, 0.5; 0.5, 2.0]).amax() < 1e-15);
    assert_eq!(full.free_velocity(), [-1.0, 4.0, 3.0, -2.5, -2.5]);

    // G is zero. C is singular, and has a row that stands alone.
    let singular = read_problem(fixture("compliant-singular.hdf5")).unwrap();
    let expected = dmatrix![1., 2., 0., 0.; 2., 5., 0., 3.; 0., 0., 7., 0.; 0., 3., 0., 9.];
    assert!((joints(&singular) - expected).amax() < 1e-14);
    assert_eq!(singular.compliance().unwrap()[3..], [0.0, 0.0, 7.0, 0.0]);
    assert!(full.warnings().is_empty() && singular.warnings()[0].contains("also has K, which"));
    assert_refused(read_problem(fixture("compliant-indefinite.hdf5")), "not positive semidefinite");
}

#[test]
fn files_that_cannot_be_used() {
    assert_refused(read_problem(fixture("rolling.hdf5")), "vectors/w is missing");
    assert_refused(read_problem(fixture("unbacked.hdf5")), "claims 8000000000 bytes");
    let whole = fs::read(fixture("global.hdf5")).unwrap();
    assert_refused(parse(&whole[..whole.len() / 2]), "cut off");
}

fn assembled(cones: Vec<Cone>, matrix: DMatrix<f64>) -> Problem {
    let free_velocity = (0..matrix.nrows()).map(|row| row as f64).collect();
    Problem::assembled(cones, CsrMatrix::from(&matrix), free_velocity).unwrap()
}

#[test]
fn equality_rows_move_to_the_end_and_the_notes_say_so() {
    let problem = assembled(vec![EQUALITY, CONTACT], DMatrix::from_fn(4, 4, |i, j| (i + j) as f64));
    let (read, order) = (through("hdf5", &problem), [1, 2, 3, 0]);
    assert_eq!(read.free_velocity(), order.map(|row| row as f64));
    assert_eq!(dense(&read), DMatrix::from_fn(4, 4, |i, j| (order[i] + order[j]) as f64));
    let notes = conversion_notes("out.hdf5", &problem).unwrap();
    assert!(notes[0].contains("other programs") && notes[1].contains("new order"), "{notes:?}");
    assert_eq!(conversion_notes("out.hdf5", &read.with_law(Law::COULOMB)).unwrap(), [""; 0]);
}

#[test]
fn problems_that_fclib_cannot_hold_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let planar = Cone::PlanarFriction { mu: 0.3 };
    for (problem, cause) in [
        (assembled(vec![Cone::Unilateral; 3], matrix()), "no unilateral cones"),
        (assembled(vec![CONTACT, planar], DMatrix::identity(5, 5)), "2D and 3D"),
        (assembled(vec![planar, EQUALITY], matrix()), "symmetric"),
    ] {
        assert_refused(write_problem(folder.path().join("out.hdf5"), &problem), cause);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
