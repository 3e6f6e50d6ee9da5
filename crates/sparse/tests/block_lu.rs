//! Block factors, checked by multiplying back.

use std::array::from_fn;
use std::time::Instant;

use nalgebra::DMatrix;
use signorini_sparse::FactorError;
use signorini_sparse::block::{
    BlockLu, BlockMatrix, Elimination, Pattern, identity, inverse, product,
};

/// Scattered numbers in [−1, 1].
fn scattered(index: usize) -> f64 {
    (index as f64).powi(2).sin()
}

/// Unsymmetric values with a dominant diagonal.
fn matrix<const B: usize>(pattern: Pattern) -> BlockMatrix<B> {
    let mut matrix = BlockMatrix::zeros(pattern.clone());
    for (slot, block) in matrix.blocks_mut().iter_mut().enumerate() {
        *block = from_fn(|i| from_fn(|j| scattered((slot * B + i) * B + j)));
    }
    for row in 0..pattern.size() {
        let block = &mut matrix.blocks_mut()[pattern.diagonal(row)];
        (0..B).for_each(|k| block[k][k] += (1 + B * pattern.row(row).len()) as f64);
    }
    matrix
}

fn factor<const B: usize>(
    lu: &mut BlockLu<B>,
    matrix: &BlockMatrix<B>,
    plan: &Elimination,
    deadline: Option<Instant>,
) -> Result<(), FactorError> {
    lu.factor(
        matrix.pattern(),
        plan,
        || deadline.is_some_and(|at| Instant::now() >= at),
        |_, _, slot| matrix.blocks()[slot],
    )
}

fn whole(pattern: &Pattern) -> Elimination {
    let mut plan = Elimination::default();
    plan.plan(pattern, |_| true);
    plan
}

fn solves_changing_submatrices<const B: usize>() {
    const SIZE: usize = 60;
    let links = |row: usize| [7 * row + 1, row * row, row + 1].map(|other| (other % SIZE) as u32);
    let matrix = matrix::<B>(Pattern::new(SIZE, |row, out| out.extend(links(row))));
    let (mut plan, mut lu) = (Elimination::default(), BlockLu::default());
    for round in 0..40 {
        // From no row to every row, and twice the same rows in a row.
        let kept = |row: usize| scattered(row + round / 2) < (round / 2 % 7) as f64 * 0.4 - 1.1;
        let unknown = |row: usize| from_fn(|k| f64::from(kept(row)) * scattered(B * row + k));
        let unknowns: Vec<[f64; B]> = (0..SIZE).map(unknown).collect();
        let side: Vec<_> =
            (0..SIZE).map(|row| matrix.add_row_product(row, &unknowns, [0.0; B])).collect();

        plan.plan(matrix.pattern(), kept);
        factor(&mut lu, &matrix, &plan, None).unwrap();
        let mut found = side.clone();
        lu.solve(&plan, &mut found);
        for row in 0..SIZE {
            let expected = if kept(row) { unknowns[row] } else { side[row] };
            assert!((0..B).all(|k| (found[row][k] - expected[k]).abs() < 1e-13), "{round}, {row}");
        }
    }
}

#[test]
fn one_plan_follows_the_kept_rows_in_every_size_of_block() {
    solves_changing_submatrices::<1>();
    solves_changing_submatrices::<2>();
    solves_changing_submatrices::<3>();
}

fn has_the_sign_of_the_dense_determinant<const B: usize>() {
    let (pattern, mut lu) = (Pattern::new(4, |_, out| out.extend(0..4)), BlockLu::<B>::default());
    let mut negatives = 0;
    for round in 0..20 {
        let dense = DMatrix::from_fn(4 * B, 4 * B, |i, j| scattered(1 + round * 200 + i * 13 + j));
        let block = |row, column, _| from_fn(|i| from_fn(|j| dense[(B * row + i, B * column + j)]));
        lu.factor(&pattern, &whole(&pattern), || false, block).unwrap();
        assert_eq!(lu.is_negative(), dense.determinant() < 0.0, "{B}, {round}");
        negatives += usize::from(lu.is_negative());
    }
    assert!((1..20).contains(&negatives));
}

#[test]
fn the_factors_know_the_sign_of_the_determinant() {
    has_the_sign_of_the_dense_determinant::<1>();
    has_the_sign_of_the_dense_determinant::<2>();
    has_the_sign_of_the_dense_determinant::<3>();
}

#[test]
fn two_rows_are_inverted_even_where_their_determinant_is_out_of_range() {
    for size in [1e-200, 1.0, 1e200] {
        let found = inverse([[size, 2.0 * size], [3.0 * size, 4.0 * size]]).unwrap();
        let pairs = found.as_flattened().iter().zip([-2.0, 1.0, 1.5, -0.5]);
        assert!(pairs.into_iter().all(|(found, expected)| (found * size - expected).abs() < 1e-14));
    }
}

#[test]
fn a_pattern_gains_its_mirror_image_and_its_diagonal() {
    let pattern = Pattern::new(3, |row, out| out.extend([2, 2].iter().filter(|_| row == 0)));
    assert_eq!([pattern.row(0), pattern.row(1), pattern.row(2)], [&[0, 2][..], &[1], &[0, 2]]);
    assert_eq!([0, 1, 2].map(|row| pattern.diagonal(row)), [0, 2, 4]);
}

/// In its own order a star fills completely; with the hub last, not at all.
#[test]
fn a_star_is_ordered_without_fill_even_when_its_rows_come_one_by_one() {
    let star = Pattern::new(50, |_, out| out.push(0));
    assert_eq!(whole(&star).fill(), star.blocks());
    let mut plan = Elimination::default();
    for count in 1..200 {
        plan.plan(&star, |row| row < count);
    }
    assert!(plan.fill() < 2 * star.blocks(), "{}", plan.fill());
}

#[test]
fn a_singular_matrix_is_reported_and_spoils_no_later_factorisation() {
    let pattern = Pattern::new(4, |_, out| out.extend(0..4));
    let (plan, mut lu) = (whole(&pattern), BlockLu::<2>::default());
    assert_eq!(
        lu.factor(&pattern, &plan, || false, |_, _, _| identity(1.0)),
        Err(FactorError::Singular)
    );
    lu.factor(&pattern, &plan, || false, |i, j, _| identity(2.0 * f64::from(i == j))).unwrap();
    let mut side = [[2.0, 4.0]; 4];
    lu.solve(&plan, &mut side);
    assert_eq!(side, [[1.0, 2.0]; 4]);
}

#[test]
fn a_long_factorisation_heeds_a_deadline_that_has_passed() {
    let dense = matrix::<1>(Pattern::new(150, |_, out| out.extend(0..150)));
    let (plan, now) = (whole(dense.pattern()), Some(Instant::now()));
    assert_eq!(factor(&mut BlockLu::default(), &dense, &plan, now), Err(FactorError::OutOfTime));
}

#[test]
fn a_block_with_a_zero_diagonal_is_inverted() {
    let block = [[0.0, 2.0, 0.0], [0.0, 0.0, 4.0], [8.0, 0.0, 0.0]];
    assert_eq!(product(&block, &inverse(block).unwrap()), identity(1.0));
}
