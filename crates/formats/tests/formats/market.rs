//! Matrix Market.

use nalgebra::{DMatrix, dmatrix};
use signorini_formats::{FormatError, MatrixMarket};
use signorini_problem::Cone;

use crate::as_saved::encodings;
use crate::support::{
    FREE_VELOCITY, assert_refused, dense, fixture, fixture_text, matrix, with_file,
};

fn read(content: impl AsRef<[u8]>) -> Result<DMatrix<f64>, FormatError> {
    let mut files = MatrixMarket::new(fixture("market.mtx"));
    with_file(content, |path| {
        files.matrix = path.into();
        files.read().map(|problem| dense(&problem))
    })
}

fn read_body(body: &str) -> Result<DMatrix<f64>, FormatError> {
    read(format!("%%MatrixMarket matrix {body}"))
}

#[test]
fn the_vectors_stand_beside_the_matrix() {
    let problem = MatrixMarket::new(fixture("market.mtx")).read().unwrap();
    assert_eq!(problem.cones().to_vec(), [Cone::Friction { mu: 0.3 }]);
    assert_eq!((dense(&problem), problem.free_velocity()), (matrix(), &FREE_VELOCITY[..]));
}

#[test]
fn every_layout_and_symmetry() {
    for variant in encodings(&fixture_text("market.mtx")) {
        assert_eq!(read(variant).unwrap(), matrix());
    }
    let symmetric = dmatrix![1.0, 2.0, 0.0; 2.0, 3.0, 4.0; 0.0, 4.0, 0.0];
    let skew = dmatrix![0.0, -1.0, -2.0; 1.0, 0.0, -3.0; 2.0, 3.0, 0.0];
    for (body, expected) in [
        ("array integer general\n3 3\n4 2 0 1 3 -1 0 0 5", &matrix()),
        ("array unsigned-integer symmetric\n3 3\n1 2 0 3 4 0", &symmetric),
        ("array real symmetric\n3 3\n1 2 0 3 4 0", &symmetric),
        ("coordinate real symmetric\n3 3 4\n1 1 1\n2 1 2\n2 2 3\n3 2 4", &symmetric),
        ("array real skew-symmetric\n3 3\n1 2 3", &skew),
    ] {
        assert_eq!(&read_body(body).unwrap(), expected, "{body}");
    }
}

#[test]
fn broken_matrices() {
    for (body, cause) in [
        ("coordinate real general\n3 3 1\n0 1 1", "indices start at 1"),
        ("coordinate real general\n3 3 2\n1 1 1", "cut off"),
        ("coordinate real general\n3 3 1\n1 1 1\n2 2 1", "more entries"),
        ("coordinate real symmetric\n3 3 2\n1 2 1\n2 1 1", "both triangles"),
        ("coordinate complex general\n3 3 0", "real values"),
        ("coordinate real general\n4 4 0", "must be 3 by 3"),
    ] {
        assert_refused(read_body(body), cause);
    }
}

#[test]
fn rows_are_contacts_then_unilateral_then_bilateral() {
    let mut files = MatrixMarket::new(fixture("market.mtx"));
    (files.mu, files.dimension, files.bilateral) = (Some(0.7), 2, 1);
    let cones = [Cone::PlanarFriction { mu: 0.7 }, Cone::Bilateral { rows: 1 }];
    assert_eq!(files.read().unwrap().cones().to_vec(), cones);
    (files.mu, files.unilateral) = (None, 2);
    assert_eq!(
        files.read().unwrap().cones().to_vec(),
        [Cone::Unilateral, Cone::Unilateral, cones[1]]
    );
    files.unilateral = 1;
    assert_refused(files.read(), "3 rows do not split");
}
