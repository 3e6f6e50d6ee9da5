//! Block factors, checked by multiplying back.

use std::array::from_fn;

use nalgebra::DMatrix;
use signorini_sparse::FactorError;
use signorini_sparse::block::{
    BlockLu, BlockMatrix, Elimination, Pattern, apply, block, identity, inverse, product,
};

/// Scattered numbers in [−1, 1].
fn scattered(index: usize) -> f64 {
    (index as f64).powi(2).sin()
}

/// The matrix with this `entry` wherever the pattern has a block.
fn of_entries<const B: usize>(
    pattern: &Pattern,
    entry: impl Fn(usize, usize) -> f64,
) -> BlockMatrix<B> {
    let mut matrix = BlockMatrix::zeros(pattern.clone());
    for row in 0..pattern.size() {
        let (columns, blocks) = matrix.columns_mut(row);
        for (&column, transposed) in columns.iter().zip(blocks) {
            *transposed = block(|j, i| entry(B * row + i, B * column as usize + j));
        }
    }
    matrix
}

/// Unsymmetric values with a dominant diagonal.
fn matrix<const B: usize>(pattern: Pattern) -> BlockMatrix<B> {
    let diagonal = |row: usize| (1 + B * pattern.row(row / B).len()) as f64;
    of_entries(&pattern, |i, j| scattered(1000 * i + j) + f64::from(i == j) * diagonal(i))
}

/// Factors the matrix itself.
fn factor<const B: usize>(
    lu: &mut BlockLu<B>,
    matrix: &BlockMatrix<B>,
    plan: &mut Elimination,
) -> Result<(), FactorError> {
    lu.factor(matrix, plan, &|| false, |_| [identity(0.0), identity(1.0)])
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
        let equation = |row: usize| {
            let near_unit =
                |seed| block(|i, j| f64::from(i == j) + 0.1 * scattered(seed + B * i + j));
            [near_unit(row), near_unit(row + SIZE)]
        };
        let side = Vec::from_iter((0..SIZE).map(|row| {
            let ([own, coupling], caused) =
                (equation(row), matrix.add_row_product(row, &unknowns, [0.0; B]));
            from_fn(|k| apply(&own, &unknowns[row])[k] + apply(&coupling, &caused)[k])
        }));

        plan.plan(matrix.pattern(), kept);
        lu.factor(&matrix, &mut plan, &|| false, equation).unwrap();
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
    solves_changing_submatrices::<6>();
}

fn has_the_sign_of_the_dense_determinant<const B: usize>() {
    let (pattern, mut lu) = (Pattern::new(4, |_, out| out.extend(0..4)), BlockLu::<B>::default());
    let mut negatives = 0;
    for round in 0..20 {
        let dense = DMatrix::from_fn(4 * B, 4 * B, |i, j| scattered(1 + round * 200 + i * 13 + j));
        let mut plan = whole(&pattern);
        factor(&mut lu, &of_entries(&pattern, |i, j| dense[(i, j)]), &mut plan).unwrap();
        assert_eq!(lu.is_negative(&plan), dense.determinant() < 0.0, "{B}, {round}");
        negatives += usize::from(lu.is_negative(&plan));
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
    let (mut plan, mut lu) = (whole(&pattern), BlockLu::<2>::default());
    let repeated = of_entries(&pattern, |i, j| f64::from(i % 2 == j % 2));
    assert_eq!(factor(&mut lu, &repeated, &mut plan), Err(FactorError::Singular));
    factor(&mut lu, &of_entries(&pattern, |i, j| 2.0 * f64::from(i == j)), &mut plan).unwrap();
    let mut side = [[2.0, 4.0]; 4];
    lu.solve(&plan, &mut side);
    assert_eq!(side, [[1.0, 2.0]; 4]);
}

#[test]
fn a_long_factorisation_heeds_a_deadline_that_has_passed() {
    let dense = matrix::<1>(Pattern::new(150, |_, out| out.extend(0..150)));
    let (plan, unit) = (&mut whole(dense.pattern()), |_| [identity(1.0); 2]);
    assert_eq!(
        BlockLu::default().factor(&dense, plan, &|| true, unit),
        Err(FactorError::OutOfTime)
    );
}

#[test]
fn a_block_with_a_zero_diagonal_is_inverted() {
    let block = [[0.0, 2.0, 0.0], [0.0, 0.0, 4.0], [8.0, 0.0, 0.0]];
    assert_eq!(product(&block, &inverse(block).unwrap()), identity(1.0));
}

/// Cofactors alone would leave an error of ε over the square of the small weight.
#[test]
fn three_rows_that_are_nearly_dependent_are_inverted_as_well_as_their_condition_allows() {
    for small in [1.0, 1e-1, 1e-2, 1e-4, 1e-6] {
        for size in [1e-120, 1.0, 1e120] {
            let near = block::<3>(|i, j| {
                size * (scattered(i + 1) * scattered(j + 5) + small * f64::from(i == j))
            });
            let unit = product(&near, &inverse(near).unwrap());
            let errors = unit.as_flattened().iter().zip(identity::<3>(1.0).concat());
            assert!(errors.into_iter().all(|(a, b)| (a - b).abs() < 1e-14 / small), "{small}");
        }
    }
}
