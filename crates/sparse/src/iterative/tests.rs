//! The solver against dense algebra.

use std::cell::Cell;

use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Some columns of a J, and their entries row by row.
type Run = (Range<usize>, Vec<f64>);

/// A matrix by its terms: each one's K and J.
struct Case {
    bodies: Vec<usize>,
    terms: Vec<(DMatrix<f64>, Vec<Run>)>,
}

impl Case {
    /// Bodies of these `sizes`, in turn. Terms of one to six rows join up to three of them, with
    /// weights that are spread over so many `decades`.
    fn random(count: usize, sizes: &[usize], decades: f64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(count as u64);
        let mut bodies = vec![0];
        (0..count).for_each(|body| bodies.push(bodies[body] + sizes[body % sizes.len()]));
        let term = |_| {
            let rows = [1, 2, 3, 3, 3, 6][random.random_range(0..6)];
            let root = DMatrix::from_fn(rows, rows, |_, _| random.random_range(-1.0..1.0));
            let weight = &root * root.transpose() * 10f64.powf(decades * random.random::<f64>());
            let runs = (0..[1, 2, 2, 2, 3][random.random_range(0..5)]).map(|_| {
                let body = random.random_range(0..count);
                let (start, end) = (bodies[body], bodies[body + 1]);
                let first =
                    if end - start > SIDE { random.random_range(start..end) } else { start };
                let entries = (0..rows * (end - first)).map(|_| random.random_range(-1.0..1.0));
                (first..end, entries.collect())
            });
            (weight, runs.collect())
        };
        Self { terms: (0..2 * count).map(term).collect(), bodies }
    }

    fn runs(&self) -> impl Iterator<Item = impl Iterator<Item = Range<usize>>> + Clone {
        self.terms.iter().map(|(_, runs)| runs.iter().map(|run| run.0.clone()))
    }

    fn dense(&self) -> DMatrix<f64> {
        let size = self.bodies[self.bodies.len() - 1];
        let mut sum = DMatrix::identity(size, size);
        for (weight, runs) in &self.terms {
            let rows =
                |(run, entries): &Run| DMatrix::from_row_slice(weight.nrows(), run.len(), entries);
            for (left, right) in runs.iter().flat_map(|a| runs.iter().map(move |b| (a, b))) {
                let mut block = sum.view_range_mut(left.0.clone(), right.0.clone());
                block += rows(left).transpose() * weight * rows(right);
            }
        }
        sum
    }

    fn assemble(&self, solver: &mut Solver) {
        solver.clear();
        for (weight, runs) in &self.terms {
            let dense = |entries, size| Strided { entries, size, stride: size };
            let runs = runs.iter().map(|(run, entries)| (run.start, dense(entries, run.len())));
            solver.add(dense(weight.as_slice(), weight.nrows()), &Vec::from_iter(runs));
        }
    }

    fn solver(&self, allowed: usize) -> Solver {
        let mut solver = Solver::new(&self.bodies, self.runs(), allowed).unwrap();
        self.assemble(&mut solver);
        solver
    }
}

/// A solution, and the right-hand side that the dense matrix makes of it.
fn planted(matrix: &DMatrix<f64>, unit: f64) -> [DVector<f64>; 2] {
    let solution = DVector::from_fn(matrix.nrows(), |row, _| unit * ((row * row) as f64).sin());
    [matrix * &solution, solution]
}

fn norm(matrix: &DMatrix<f64>, x: &DVector<f64>) -> f64 {
    x.dot(&(matrix * x)).sqrt()
}

#[test]
fn bodies_of_any_size_are_solved_to_rounding_in_any_room_and_unit() {
    for sizes in [&[6][..], &[3], &[1, 6, 14, 3, 7]] {
        for (decades, allowed, unit) in
            [(2.0, usize::MAX, 1.0), (6.0, usize::MAX, 1e-60), (4.0, 0, 1e60)]
        {
            let case = Case::random(70, sizes, decades);
            let (matrix, mut solver) = (case.dense(), case.solver(allowed));
            let [side, expected] = planted(&matrix, unit);
            // Later rounds have other thresholds, and the last a new order.
            for _ in 0..4 {
                case.assemble(&mut solver);
                solver.factor(&|| false).unwrap();
                let mut found = DVector::zeros(side.len());
                solver.solve(side.as_slice(), found.as_mut_slice(), 0.0, &|| false).unwrap();
                let error = norm(&matrix, &(found - &expected)) / norm(&matrix, &expected);
                assert!(error < 1e-11, "{error} with {sizes:?} over {decades} decades");
            }
        }
    }
}

#[test]
fn a_tolerance_is_met_in_fewer_steps_and_a_guess_saves_more() {
    let case = Case::random(80, &[6], 3.0);
    let (matrix, mut solver) = (case.dense(), case.solver(usize::MAX));
    let [side, expected] = planted(&matrix, 1.0);
    solver.factor(&|| false).unwrap();
    let mut solve = |found: &mut DVector<f64>, tolerance: f64| {
        let steps = solver.solve(side.as_slice(), found.as_mut_slice(), tolerance, &|| false);
        assert!(norm(&matrix, &(&*found - &expected)) <= tolerance);
        steps.unwrap()
    };
    let (mut rough, mut fine) = (0.0 * &side, 0.0 * &side);
    let (few, many) = (solve(&mut rough, 1e-2), solve(&mut fine, 1e-8));
    assert!(few < many && solve(&mut rough, 1e-8) < many);
}

/// Eliminating a chain from its ends makes no fill, so the factor is complete but for its rounding.
#[test]
fn the_factor_of_a_stiff_chain_leaves_nothing_to_do() {
    let (count, link) = (100, DMatrix::<f64>::identity(6, 6));
    let run = |body: usize, sign: f64| (6 * body..6 * body + 6, (sign * &link).as_slice().to_vec());
    let terms = (1..count).map(|body| (100.0 * &link, vec![run(body - 1, -1.0), run(body, 1.0)]));
    let case = Case { bodies: (0..=count).map(|body| 6 * body).collect(), terms: terms.collect() };
    let ([side, _], mut solver) = (planted(&case.dense(), 1.0), case.solver(usize::MAX));
    solver.factor(&|| false).unwrap();
    let steps = solver.solve(side.as_slice(), &mut vec![0.0; side.len()], 1e-6, &|| false);
    assert!(steps.unwrap() <= 5, "{steps:?}");
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    let case = Case::random(70, &[6, 3, 9], 5.0);
    let [side, _] = planted(&case.dense(), 1.0);
    let [first, second] = [Level::new(), Level::baseline()].map(|level| {
        let (mut solver, mut found) = (Solver { level, ..case.solver(usize::MAX) }, 0.0 * &side);
        case.assemble(&mut solver);
        solver.factor(&|| false).unwrap();
        solver.solve(side.as_slice(), found.as_mut_slice(), 1e-3, &|| false).unwrap();
        found.map(f64::to_bits)
    });
    assert_eq!(first, second);
}

#[test]
fn a_deadline_ends_a_factorisation_and_a_solve() {
    let case = Case::random(70, &[6], 3.0);
    let ([side, _], mut solver) = (planted(&case.dense(), 1.0), case.solver(usize::MAX));
    assert_eq!(solver.factor(&|| true), Err(FactorError::OutOfTime));
    case.assemble(&mut solver);
    solver.factor(&|| false).unwrap();
    let asked = Cell::new(0);
    let stop = || asked.replace(asked.get() + 1) == 1;
    let outcome = solver.solve(side.as_slice(), &mut vec![0.0; side.len()], 0.0, &stop);
    assert_eq!((outcome, asked.get()), (Err(FactorError::OutOfTime), 2));
}

#[test]
fn a_matrix_that_is_not_positive_definite_is_singular() {
    for weight in [-1e3, f64::NAN, f64::INFINITY] {
        let mut case = Case::random(10, &[6], 0.0);
        case.terms[3].0 *= weight;
        assert_eq!(case.solver(usize::MAX).factor(&|| false), Err(FactorError::Singular));
    }
}
