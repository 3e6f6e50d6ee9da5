use proptest::prelude::*;
use signorini_problem::Judge;
use signorini_problem::nalgebra::DMatrix;
use signorini_problem::planted::{Recipe, Storage};

use crate::{distance, recipes, seeded};

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn the_planted_impulses_solve_the_problem(recipe in recipes()) {
        for storage in Storage::ALL {
            let planted = recipe.storage(storage).plant();
            let problem = &planted.problem;
            prop_assert!(Judge::new(problem, problem.law()).residual(&planted.impulses) < 1e-8);
            prop_assert!(distance(&problem.velocities(&planted.impulses), &planted.velocities) < 1e-12);
        }
    }
}

#[test]
fn only_redundant_contacts_make_n_singular() {
    let least_eigenvalue = |redundant| {
        let planted = Recipe::new(1).contacts(9).joints(2).redundant(redundant).plant();
        DMatrix::from(planted.problem.assemble().as_ref()).symmetric_eigenvalues().min()
    };
    assert!(least_eigenvalue(false) > 1e-3);
    assert!(least_eigenvalue(true).abs() < 1e-12);
}

#[test]
fn contacts_are_open_sticking_and_slipping() {
    let planted = Recipe::new(2).contacts(30).plant();
    let states = planted.impulses.chunks(3).zip(planted.velocities.chunks(3));
    let states: Vec<_> = states.map(|(x, u)| (x[0] > 0.0, u[1] != 0.0)).collect();
    for pressed_and_moving in [(false, true), (true, false), (true, true)] {
        assert!(states.contains(&pressed_and_moving));
    }
}
