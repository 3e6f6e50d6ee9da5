//! Both forms of the solve, against the equations that they are to satisfy.

use std::array::from_fn;

use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::CscMatrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{CONTACT_ROWS, Factored, Law, Problem};
use signorini_sparse::block::{apply, identity, product};

use super::*;
use crate::layout::vector::{minus, norm, plus};

const B: usize = CONTACT_ROWS;

/// The same D under a banded M, which couples all the bodies.
fn with_banded_mass(problem: &Problem, skew: f64) -> Problem {
    let jacobian = problem.as_factored().unwrap().jacobian().clone();
    let size = jacobian.nrows();
    let mass = DMatrix::from_fn(size, size, |i, j| match i.abs_diff(j) {
        0 => 4.0,
        1 => 1.0 + skew * f64::from(i > j),
        _ => 0.0,
    });
    let (momentum, offset) = (vec![0.0; size], problem.free_velocity().to_vec());
    let factored = Factored::new(CscMatrix::from(&mass), jacobian, momentum, offset).unwrap();
    Problem::factored(problem.cones().to_vec(), factored).unwrap()
}

/// Solves random equations on each island. Returns whether any was solved in velocities.
fn assert_solves(problem: &Problem, symmetric: bool, random: &mut ChaCha8Rng) -> bool {
    let matrix = DMatrix::from(problem.assemble().as_ref());
    let mut in_velocities = false;
    for system in System::<B>::islands(problem, Law::CONVEX).unwrap() {
        let mut linear = LinearSolver::new(Memory::default(), symmetric);
        linear.set(system.nodes.iter().map(|_| {
            let root: Block<B> = from_fn(|_| from_fn(|_| random.random_range(-0.3..0.3)));
            let square = product(&root, &from_fn(|i| from_fn(|j| root[j][i])));
            let own = from_fn(|i| plus(&identity::<B>(2.0)[i], f64::from(!symmetric), &root[i]));
            random.random_bool(0.8).then_some(Equation { own, coupling: square })
        }));
        let side: Vec<[f64; B]> =
            system.nodes.iter().map(|_| from_fn(|_| random.random_range(-1.0..1.0))).collect();
        let (mut step, mut found) = (side.clone(), Vec::new());
        linear.factor(&system, Budget::new(1)).unwrap();
        linear.solve(&system, &mut step);
        linear.product(&system, &step, &mut found);

        let mut impulses = DVector::zeros(problem.rows());
        system.write(&step, impulses.as_mut_slice());
        let velocities = &matrix * impulses;
        for (index, node) in system.nodes.iter().enumerate() {
            let caused = node.take(velocities.as_slice(), |u, root| u / root);
            let left = linear.equations[index].map_or(step[index], |Equation { own, coupling }| {
                plus(&apply(&own, &step[index]), 1.0, &apply(&coupling, &caused))
            });
            assert!(norm([minus(&left, &side[index]), minus(&caused, &found[index])]) < 1e-10);
        }
        in_velocities |= linear.is_in_velocities();
    }
    in_velocities
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2024),
        failure_persistence: None,
        ..ProptestConfig::with_cases(24)
    })]

    #[test]
    fn the_step_satisfies_its_equations_in_either_space(seed: u64, symmetric: bool) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let recipe = Recipe::new(seed).contacts(25).rolling(6).stops(3).joints(3).redundant(true);
        for storage in Storage::ALL {
            let problem = recipe.storage(storage).plant().problem;
            prop_assert_eq!(assert_solves(&problem, symmetric, &mut random), storage != Storage::Assembled);
        }
        let problem = recipe.storage(Storage::Factored).plant().problem;
        for skew in [0.0, 0.3] {
            prop_assert!(assert_solves(&with_banded_mass(&problem, skew), symmetric, &mut random));
        }
    }
}
