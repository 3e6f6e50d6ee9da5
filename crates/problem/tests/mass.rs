//! Mass matrices with blocks of every size and kind, checked against a dense inverse.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::nalgebra::{DMatrix, DVector};
use signorini_problem::nalgebra_sparse::CscMatrix;
use signorini_problem::{Cone, Factored, InvalidProblem, Problem};

const COLUMNS: usize = 21;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Definite,
    Indefinite,
    Unsymmetric,
    /// The large entries are far from the diagonal, so rows have to be exchanged.
    Reversed,
}

/// A well-conditioned band matrix.
fn block(size: usize, band: usize, kind: Kind, random: &mut impl Rng) -> DMatrix<f64> {
    let mut block = DMatrix::from_fn(size, size, |i, j| {
        if i.abs_diff(j) <= band { random.random_range(0.1..1.0) } else { 0.0 }
    });
    if kind != Kind::Unsymmetric {
        block += block.transpose();
    }
    for k in 0..size {
        let sign = if kind == Kind::Indefinite && k % 3 == 1 { -1.0 } else { 1.0 };
        block[(k, k)] = sign * (1.0 + block.column(k).sum());
    }
    if kind == Kind::Reversed {
        (0..size / 2).for_each(|k| block.swap_rows(k, size - 1 - k));
    }
    block
}

fn block_diagonal(blocks: &[DMatrix<f64>]) -> DMatrix<f64> {
    let size = blocks.iter().map(DMatrix::nrows).sum();
    let (mut matrix, mut start) = (DMatrix::zeros(size, size), 0);
    for block in blocks {
        matrix.view_mut((start, start), block.shape()).copy_from(block);
        start += block.nrows();
    }
    matrix
}

fn factored(mass: &DMatrix<f64>, jacobian: &DMatrix<f64>) -> Result<Factored, InvalidProblem> {
    let (momentum, offset) = (vec![1.0; mass.nrows()], vec![0.0; jacobian.ncols()]);
    Factored::new(CscMatrix::from(mass), CscMatrix::from(jacobian), momentum, offset)
}

fn blocks() -> impl Strategy<Value = Vec<(usize, usize, Kind)>> {
    let kinds =
        [Kind::Definite, Kind::Definite, Kind::Indefinite, Kind::Unsymmetric, Kind::Reversed];
    let size = prop_oneof![1..8_usize, 20..60_usize];
    prop::collection::vec((size, 1..9_usize, prop::sample::select(kinds.to_vec())), 1..5)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(96)
    })]

    #[test]
    fn every_operation_agrees_with_a_dense_inverse(blocks in blocks(), shuffled: bool, seed: u64) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let blocks = blocks.iter().map(|&(size, band, kind)| block(size, band, kind, &mut random));
        let mass = block_diagonal(&blocks.collect::<Vec<_>>());
        let mut order: Vec<usize> = (0..mass.nrows()).collect();
        if shuffled {
            order.shuffle(&mut random);
        }
        let mass = mass.select_rows(&order).select_columns(&order);
        let jacobian = DMatrix::from_fn(mass.nrows(), COLUMNS, |_, column| {
            let is_stored = random.random_bool(column as f64 / 60.0);
            f64::from(is_stored) * random.random_range(-1.0..1.0)
        });
        let inverse = mass.clone().lu().try_inverse().unwrap();
        let expected = jacobian.tr_mul(&inverse) * &jacobian;

        let factored = factored(&mass, &jacobian).unwrap();
        let mut velocity = DVector::repeat(mass.nrows(), 1.0);
        factored.solve_mass(velocity.as_mut_slice());
        prop_assert!((&velocity - inverse.column_sum()).amax() < 1e-12);
        let problem = Problem::factored(vec![Cone::Unilateral; COLUMNS], factored).unwrap();
        let free = DVector::from_column_slice(problem.free_velocity());
        prop_assert!((free - jacobian.tr_mul(&velocity)).amax() < 1e-12);
        prop_assert!((DVector::from(problem.diagonal()) - expected.diagonal()).amax() < 1e-12);
        prop_assert!((DMatrix::from(problem.assemble().as_ref()) - expected).amax() < 1e-12);
    }
}

#[test]
fn robots_have_an_explicit_inverse_with_nothing_between_them() {
    let robot = block(27, 9, Kind::Definite, &mut ChaCha8Rng::seed_from_u64(1));
    let mass = block_diagonal(&[robot.clone(), robot.clone(), robot]);
    let factored = factored(&mass, &DMatrix::zeros(81, 1)).unwrap();
    assert_eq!(factored.inverse_mass().unwrap().nnz(), 3 * 27 * 27);
}

#[test]
fn a_singular_block_is_named_by_its_first_row() {
    for size in [3, 50] {
        let mut singular = block(size, 1, Kind::Definite, &mut ChaCha8Rng::seed_from_u64(1));
        singular.fill_row(1, 0.0);
        let mass = block_diagonal(&[DMatrix::identity(7, 7), singular]);
        let error = factored(&mass, &DMatrix::zeros(7 + size, 1)).unwrap_err().to_string();
        assert!(error.contains("singular") && error.contains("row 7"), "{error}");
    }
}
