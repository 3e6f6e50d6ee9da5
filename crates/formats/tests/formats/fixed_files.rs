//! One file of each format and version, which every release must read. Never edit these files.

use nalgebra::{DMatrix, DVector, dmatrix};
use signorini_formats::{SiconosKind, read_problem, read_siconos, read_solution};
use signorini_problem::{Cone, Law};

use crate::support::{FREE_VELOCITY, assert_refused, dense, fixture, matrix, with_file};

#[test]
fn assembled_problems() {
    for name in ["assembled-v1.json", "dense.dat", "blocks.dat", "columns.dat", "lcp.dat"] {
        let problem = read_problem(fixture(name)).unwrap();
        let lcp = name == "lcp.dat";
        let cones = if lcp { vec![Cone::Unilateral; 3] } else { vec![Cone::Friction { mu: 0.3 }] };
        assert_eq!(
            (problem.cones().to_vec(), problem.law()),
            (cones.to_vec(), Law::COULOMB),
            "{name}"
        );
        assert_eq!((dense(&problem), problem.free_velocity()), (matrix(), &FREE_VELOCITY[..]));
    }
}

#[test]
fn factored_problems() {
    let inverse_mass = dmatrix![2.0, -1.0, 0.0; -1.0, 2.0, 0.0; 0.0, 0.0, 0.75] / 3.0;
    let jacobian = dmatrix![1.0, 0.0, 2.0; 0.0, 3.0, 0.0; 0.0, 1.0, 1.0];
    for name in ["factored-v1.json", "global.dat"] {
        let problem = read_problem(fixture(name)).unwrap();
        assert_eq!(problem.form().name(), "factored", "{name}");
        assert!((dense(&problem) - jacobian.tr_mul(&inverse_mass) * &jacobian).amax() < 1e-14);
        let free = DVector::from_row_slice(problem.free_velocity());
        assert!((free - DVector::from_row_slice(&[2.0, 0.0, 6.5])).amax() < 1e-14);
    }
}

#[test]
fn rigid_problem() {
    let problem = read_problem(fixture("rigid-v1.json")).unwrap();
    // 1/m along the normal, 1/m + r²/I along the tangents, and 3²/I for the joint row.
    let mut expected = DMatrix::from_diagonal(&DVector::from_row_slice(&[0.5, 4.5, 2.5, 0.5, 9.0]));
    (expected[(0, 3)], expected[(3, 0)]) = (0.5, 0.5);
    assert_eq!((problem.form().name(), dense(&problem)), ("rigid", expected));
    assert_eq!(problem.law().facets(), Some(8));
}

#[test]
fn solutions_keep_the_parts_of_the_law_that_they_name() {
    let faceted = Law::CONVEX.with_facets(Some(8)).unwrap();
    let ours = read_solution(fixture("solution-v1.json")).unwrap();
    assert_eq!((ours.law_or(faceted), &ours.impulses[..]), (Law::COULOMB, &[1.0, -0.4, -0.3][..]));

    let theirs = r#"{"impulses": [1, 2], "law": "coulomb", "anything": {"else": 1}}"#;
    let theirs = with_file(theirs, |path| read_solution(path)).unwrap();
    assert_eq!(theirs.law_or(faceted), Law::COULOMB.with_facets(Some(8)).unwrap());
    for list in ["[1, 2]", "1\n2\n", "1,2", "[1;2]", "[1; 2];", "[1 2];", "[1;\n 2;\n]"] {
        let plain = with_file(list, |path| read_solution(path)).unwrap();
        assert_eq!((plain.law_or(faceted), plain.impulses), (faceted, vec![1.0, 2.0]));
    }
}

#[test]
fn semicolons_between_several_numbers_are_ambiguous() {
    for list in ["[1 2; 3 4]", "1,5;2,5"] {
        assert_refused(with_file(list, |path| read_solution(path)), "matrix or has decimal commas");
    }
}

#[test]
fn a_siconos_file_of_another_kind_is_told_as_such() {
    // An MLCP starts with its two sizes and its rows; a relay problem is an LCP with bounds.
    for text in ["2 12 14  0 14 14 14 14", "2  0 2 2 2 2  2 1 1 2  -5 -6  -1 -1  1 1"] {
        let error = crate::support::parse(text).unwrap_err().to_string();
        assert!(
            error.contains("another kind, such as MLCP") && !error.contains("storage"),
            "{error}"
        );
    }
}

#[test]
fn the_kind_of_a_siconos_file_can_be_forced() {
    let local = read_siconos(fixture("global.dat"), SiconosKind::Local).unwrap();
    assert_eq!(dense(&local), dmatrix![2.0, 1.0, 0.0; 1.0, 2.0, 0.0; 0.0, 0.0, 4.0]);
    assert_refused(read_siconos(fixture("dense.dat"), SiconosKind::Global), "H");
}
