//! A Jacobian, its products and the factors of its sums, against dense algebra.

use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::CscMatrix;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_sparse::FactorError;
use signorini_sparse::block::Pattern;
use signorini_sparse::jacobian::{Jacobian, LANES, Row, Sum, Weights};
use signorini_sparse::supernodal::{Analysis, Factors, Method};
use signorini_sparse::tiles::Tiles;

const WIDTH: usize = 6;

/// `J = DᵀL⁻¹`, as it is stored and as it should be.
struct Case {
    jacobian: Jacobian,
    squares: Vec<f64>,
    dense: DMatrix<f64>,
    random: ChaCha8Rng,
}

impl Case {
    /// L has up to 20 blocks: of particles, of rigid bodies or of robots, by the seed. A term moves up to three.
    fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (largest, mut cuts) = ([3, 6, 20][seed as usize % 3], vec![0]);
        (0..random.random_range(1..=20))
            .for_each(|at| cuts.push(cuts[at] + random.random_range(1..=largest)));
        let (size, owner) =
            (cuts[cuts.len() - 1], |row| cuts.partition_point(|&cut| cut <= row) - 1);
        let entry = |random: &mut ChaCha8Rng| {
            random.random_range(-1.0..1.0) * f64::from(random.random_bool(0.6))
        };
        // Each column is a row of L.
        let upper = DMatrix::from_fn(size, size, |i, j| match i == j {
            true => 3.0,
            false => f64::from(i < j && owner(i) == owner(j)) * entry(&mut random),
        });
        let heights =
            Vec::from_iter((0..2 * cuts.len()).map(|_| random.random_range(1..=WIDTH as u8)));
        let mut columns = Vec::new();
        for &height in &heights {
            let moved = Vec::from_iter(
                (0..random.random_range(0..=3)).map(|_| random.random_range(0..cuts.len() - 1)),
            );
            let mut column = |_| {
                DVector::from_fn(size, |row, _| {
                    f64::from(moved.contains(&owner(row))) * entry(&mut random)
                })
            };
            columns.extend((0..height).map(&mut column));
        }
        let given = DMatrix::from_columns(&columns);
        let row =
            |k: usize| (&upper.as_slice()[k * size..][cuts[owner(k)]..k], 1.0 / upper[(k, k)]);
        let (jacobian, squares) =
            Weights::new(&cuts[1..], row).weigh(CscMatrix::from(&given).csc_data(), &heights);
        let dense = upper.solve_upper_triangular(&given).unwrap().transpose();
        Self { jacobian, squares, dense, random }
    }

    /// Random weights of this sign, which of them are added, and `I + JᵀKJ`.
    fn weights(&mut self, sign: f64, symmetric: bool) -> (Vec<f64>, Vec<bool>, DMatrix<f64>) {
        let Self { jacobian, dense, random, .. } = self;
        let (mut weights, mut is_added) = (Vec::new(), Vec::new());
        let mut sum = DMatrix::identity(dense.ncols(), dense.ncols());
        for term in jacobian.iter() {
            let root = DMatrix::from_fn(WIDTH, WIDTH, |_, _| random.random_range(-1.0..1.0));
            let skew = f64::from(!symmetric) * (&root - root.transpose());
            let weight: DMatrix<f64> = sign * &root * root.transpose() + skew;
            weights.extend(weight.transpose().iter());
            is_added.push(random.random_bool(0.8));
            let (rows, own) = (
                dense.rows(term.start, term.height),
                weight.view((0, 0), (term.height, term.height)),
            );
            sum += f64::from(is_added[is_added.len() - 1]) * rows.transpose() * own * rows;
        }
        (weights, is_added, sum)
    }

    fn spread(&self, vector: &DVector<f64>) -> Vec<Row> {
        let mut rows = vec![[0.0; LANES]; self.jacobian.bodies()];
        for (row, body) in rows.iter_mut().zip(0..) {
            row.iter_mut()
                .zip(&vector.as_slice()[self.jacobian.freedoms(body)])
                .for_each(|(a, b)| *a = *b);
        }
        rows
    }

    fn assert_near(&self, mut found: Vec<Row>, wanted: &DVector<f64>) {
        self.jacobian
            .packed(&mut found, &mut Vec::new(), |found| assert_near(found, wanted.as_slice()));
    }
}

fn wave(size: usize) -> DVector<f64> {
    DVector::from_fn(size, |row, _| (row as f64).cos())
}

fn assert_near(found: &[f64], wanted: &[f64]) {
    assert_eq!(found.len(), wanted.len());
    assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-11), "{found:?} {wanted:?}");
}

#[test]
fn the_weighted_jacobian_has_the_products_and_the_rows_of_the_dense_one() {
    for case in (0..90).map(Case::new) {
        let Case { jacobian, dense, .. } = &case;
        let (impulses, velocities) = (wave(dense.nrows()), wave(dense.ncols()));
        let (given, wanted) = (case.spread(&velocities), dense * &velocities);
        let (mut momenta, mut found) = (given.clone(), vec![0.0; dense.nrows()]);
        jacobian.momenta(impulses.as_slice(), None, &mut momenta);
        jacobian.add_velocities(&given, None, &mut found);
        case.assert_near(momenta, &dense.tr_mul(&impulses));
        assert_near(&found, wanted.as_slice());
        assert_near(&case.squares, &Vec::from_iter(dense.row_iter().map(|row| row.norm_squared())));

        let mut momenta = vec![[0.0; LANES]; jacobian.bodies()];
        for term in jacobian.iter() {
            let (rows, mut own) = (term.start..term.start + term.height, [0.0; WIDTH]);
            own[..term.height].copy_from_slice(&impulses.as_slice()[rows.clone()]);
            term.push(&own, &mut momenta);
            assert_near(
                &term.read(&given, [0.0; WIDTH])[..term.height],
                &wanted.as_slice()[rows.clone()],
            );
            assert_eq!(jacobian.term_with(rows.end - 1).start, term.start);
        }
        case.assert_near(momenta, &dense.tr_mul(&impulses));
    }
}

#[test]
fn tiles_solve_what_dense_cholesky_factors_solve_in_any_order() {
    for mut case in (0..90).map(Case::new) {
        let order = Vec::from_iter((0..case.jacobian.bodies() as u32).rev());
        for mut tiles in [Tiles::new(&case.jacobian), Tiles::in_order(&case.jacobian, &order)] {
            // The second round finds the first one's factors in its memory.
            for _ in 0..2 {
                let (weights, is_added, dense) = case.weights(1.0, true);
                tiles.reset();
                tiles.add(Sum {
                    jacobian: &case.jacobian,
                    is_added: &is_added,
                    weights: &weights,
                    width: WIDTH,
                });
                tiles.factor(&|| false).unwrap();
                let side = wave(dense.nrows());
                let mut found = case.spread(&side);
                tiles.solve(&mut found);
                case.assert_near(found, &dense.cholesky().unwrap().solve(&side));
            }
        }
    }
}

#[test]
fn tiles_refuse_exactly_the_matrices_that_are_not_positive_definite() {
    let outcomes = Vec::from_iter((0..90).map(Case::new).map(|mut case| {
        let ((weights, is_added, dense), mut tiles) =
            (case.weights(-0.3, true), Tiles::new(&case.jacobian));
        tiles.reset();
        tiles.add(Sum {
            jacobian: &case.jacobian,
            is_added: &is_added,
            weights: &weights,
            width: WIDTH,
        });
        let wanted = dense.cholesky().map(drop).ok_or(FactorError::Singular);
        assert_eq!(tiles.factor(&|| false), wanted);
        wanted.is_ok()
    }));
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn supernodes_take_the_same_sums_and_unsymmetric_ones() {
    for (mut case, method) in (0..90).map(Case::new).zip([Method::Cholesky, Method::Lu].repeat(45))
    {
        let (weights, is_added, dense) = case.weights(1.0, method == Method::Cholesky);
        let (jacobian, couplings) = (&case.jacobian, case.jacobian.couplings());
        let pattern = Pattern::new(jacobian.bodies(), |body, out| {
            out.extend(
                couplings.of(body).iter().flat_map(|&term| jacobian.bodies_of(term as usize)),
            );
        });
        let size = |body: usize| jacobian.freedoms(body as u32).len();
        let mut factors = Factors::new(&Analysis::new(&pattern, size), method).unwrap();
        for body in 0..jacobian.bodies() {
            (0..size(body)).for_each(|k| factors.add_entry(factors.slot(body, body), [k, k], 1.0));
        }
        factors.add(
            Sum { jacobian, is_added: &is_added, weights: &weights, width: WIDTH },
            &factors.slots(jacobian),
        );
        factors.factor(&|| false).unwrap();
        let mut found = wave(dense.nrows());
        let wanted = dense.lu().solve(&found).unwrap();
        factors.solve(found.as_mut_slice(), &mut Vec::new());
        assert_near(found.as_slice(), wanted.as_slice());
    }
}
