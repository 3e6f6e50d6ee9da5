//! Both forms of the solve, against the equations that they are to satisfy.

use std::array::from_fn;

use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::CscMatrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{CONTACT_ROWS, Cone, Factored, Law, Problem};
use signorini_sparse::block::{Block, apply, identity, product};

use super::*;
use crate::arithmetic::{minus, norm, plus};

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

/// Three robots of twelve freedoms with a trunk and two limbs, and contacts that each move two limbs.
fn robots(random: &mut ChaCha8Rng) -> Problem {
    let limb = |freedom: usize| (freedom % 12 / 4, freedom / 12);
    let moves = |own: (usize, usize), freedom: usize| [own, (0, own.1)].contains(&limb(freedom));
    let coupled = |i: usize, j: usize| moves(limb(i), j) || moves(limb(j), i);
    let mass =
        DMatrix::from_fn(36, 36, |i, j| if i == j { 4.0 } else { 0.2 * f64::from(coupled(i, j)) });
    let ends: Vec<[_; 2]> =
        (0..20).map(|_| from_fn(|_| limb(random.random_range(0..36)))).collect();
    let jacobian = DMatrix::from_fn(36, 60, |freedom, row| {
        f64::from(ends[row / 3].iter().any(|&end| moves(end, freedom)))
            * random.random_range(-1.0..1.0)
    });
    let factored = Factored::new((&mass).into(), (&jacobian).into(), vec![0.0; 36], vec![0.0; 60]);
    Problem::factored(vec![Cone::Friction { mu: 0.5 }; 20], factored.unwrap()).unwrap()
}

/// Solves random equations on each island. Returns whether any was solved in velocities.
fn assert_solves(problem: &Problem, symmetric: bool, random: &mut ChaCha8Rng) -> bool {
    let matrix = DMatrix::from(problem.assemble().as_ref());
    let mut in_velocities = false;
    for system in System::<B>::of_each_island(problem, Law::CONVEX) {
        let mut linear = LinearSolver::new(Memory::default(), symmetric);
        let mut equations = Vec::new();
        for renewed in [1.0, 0.1, 0.1, 0.1, 0.0] {
            // From the second round on most equations stay, and in the last all do.
            equations = Vec::from_iter((0..system.size()).map(|node| {
                if !random.random_bool(renewed) {
                    return equations[node];
                }
                let root: Block<B> = from_fn(|_| from_fn(|_| random.random_range(-0.3..0.3)));
                let square = product(&root, &from_fn(|i| from_fn(|j| root[j][i])));
                let own =
                    from_fn(|i| plus(&identity::<B>(2.0)[i], f64::from(!symmetric), &root[i]));
                random.random_bool(0.8).then_some(Equation { own, coupling: square })
            }));
            linear.set(equations.iter().copied());
            let side: Vec<[f64; B]> =
                system.nodes.iter().map(|_| from_fn(|_| random.random_range(-1.0..1.0))).collect();
            let (mut step, mut found) = (side.clone(), Vec::new());
            linear.factor(&system, Budget::new(1)).unwrap();
            linear.solve(&system, &mut step, (0.0, Budget::new(1))).unwrap();
            linear.product(&system, &step, &mut found);

            let mut impulses = DVector::zeros(problem.rows());
            system.write(&step, impulses.as_mut_slice());
            let velocities = &matrix * impulses;
            for (index, node) in system.nodes.iter().enumerate() {
                let caused = node.take(velocities.as_slice(), |u, root| u / root);
                let left = equations[index].map_or(step[index], |Equation { own, coupling }| {
                    plus(&apply(&own, &step[index]), 1.0, &apply(&coupling, &caused))
                });
                assert!(norm([minus(&left, &side[index]), minus(&caused, &found[index])]) < 1e-10);
            }
        }
        in_velocities |= linear.is_in_velocities();
    }
    in_velocities
}

/// N then has 24 rows with their padding, and the bodies' matrix 27.
#[test]
fn a_robot_with_few_contacts_is_solved_in_impulses() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let mass = DMatrix::from_fn(27, 27, |i, j| if i == j { 4.0 } else { 0.1 });
    let jacobian = DMatrix::from_fn(27, 12, |_, _| random.random_range(-1.0..1.0));
    let factored = Factored::new((&mass).into(), (&jacobian).into(), vec![0.0; 27], vec![0.0; 12]);
    let problem = Problem::factored(vec![Cone::Friction { mu: 0.5 }; 4], factored.unwrap());
    assert!(!assert_solves(&problem.unwrap(), true, random));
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
        assert_solves(&robots(&mut random), symmetric, &mut random);
        let problem = recipe.storage(Storage::Factored).plant().problem;
        for skew in [0.0, 0.3] {
            prop_assert!(assert_solves(&with_banded_mass(&problem, skew), symmetric, &mut random));
        }
    }
}
