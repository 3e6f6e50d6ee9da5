//! What the parameter `memory` does when it is too small.

use signorini::nalgebra_sparse::{CooMatrix, CscMatrix};
use signorini::{Cone, Factored, Problem, Status};

use crate::{assert_declines, attempt, note, solved};

fn sparse(shape: [usize; 2], entries: impl Iterator<Item = (usize, usize, f64)>) -> CscMatrix<f64> {
    let mut matrix = CooMatrix::new(shape[0], shape[1]);
    entries.for_each(|(row, column, value)| matrix.push(row, column, value));
    CscMatrix::from(&matrix)
}

fn unilateral(mass: CscMatrix<f64>, jacobian: CscMatrix<f64>) -> Problem {
    let (size, rows) = (jacobian.nrows(), jacobian.ncols());
    let free = (0..rows).map(|row| (row as f64).sin() - 0.5).collect();
    let factored = Factored::new(mass, jacobian, vec![0.0; size], free).unwrap();
    Problem::factored(vec![Cone::Unilateral; rows], factored).unwrap()
}

/// Unit masses on a cubic grid, with a compliant row between neighbours. Its factors fill in.
fn grid(side: usize) -> Problem {
    let size = side.pow(3);
    let along = |stride: usize| {
        (0..size).filter(move |at| at / stride % side + 1 < side).map(move |at| [at, at + stride])
    };
    let pairs = Vec::from_iter([1, side, side * side].into_iter().flat_map(along));
    let entries =
        pairs.iter().enumerate().flat_map(|(row, &[a, b])| [(a, row, -1.0), (b, row, 1.0)]);
    let problem = unilateral(CscMatrix::identity(size), sparse([size, pairs.len()], entries));
    problem.with_compliance(vec![0.5; pairs.len()]).unwrap()
}

/// Every limit up to one that holds the factors: first the layout is too large, and then the factors.
#[test]
fn auto_goes_on_sweeping_where_the_factors_do_not_fit() {
    let (problem, mut reasons) = (grid(10), Vec::new());
    for mebibytes in (0..12).map(|step| 0.2 * 1.4_f64.powi(step)) {
        let notes = solved(&format!("auto:memory={mebibytes}"), &problem).notes;
        reasons
            .extend(notes.into_iter().filter(|note| note.0 == "not factored").map(|note| note.1));
    }
    assert!(
        reasons.iter().any(|reason| reason.starts_with("the factors would take")),
        "{reasons:?}"
    );
    assert_eq!(note(&solved("auto", &problem), "islands"), "1");
}

/// A string of finite elements on a floor. Sweeps would need its N, which is dense.
#[test]
fn auto_forms_no_dense_matrix_beyond_the_limit() {
    let size = 600;
    let element = |at: usize| [(at, at + 1, -1.0), (at + 1, at, -1.0)];
    let entries = (0..size).map(|at| (at, at, 2.1)).chain((0..size - 1).flat_map(element));
    let problem = unilateral(sparse([size, size], entries), CscMatrix::identity(size));
    assert_declines("auto:memory=0.04", &problem, "over the limit of 0.04 MiB");
    assert_eq!(attempt("auto:memory=1", &problem).unwrap().status, Status::Converged);
}
