//! The path from near a solution, on every kind of cone.

use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{Budget, CONTACT_ROWS};

use super::*;
use crate::arithmetic::{minus, norm};
use crate::linear::LinearSolver;
use crate::operator::System;

#[test]
fn a_path_from_a_rough_point_ends_at_the_planted_velocities() {
    for (seed, storage) in (0..9).zip(Storage::ALL.into_iter().cycle()) {
        let recipe = Recipe::new(seed).contacts(20).rolling(4).stops(3).boxes(3).joints(2);
        let planted = recipe.compliance(seed >= 6).storage(storage).plant();
        let wrong = |(row, exact): (usize, &f64)| exact * (1.0 + 0.1 * (row as f64).sin());
        let rough = Vec::from_iter(planted.impulses.iter().enumerate().map(wrong));
        for mut system in System::<CONTACT_ROWS>::of_each_island(&planted.problem, Law::CONVEX) {
            let mut iterate = system.start(planted.problem.free_velocity(), &rough);
            system.measure(&mut iterate);
            let load = norm(system.free.iter().copied());
            let linear = LinearSolver::new(Memory::default(), true);
            let mut island = Island { system, linear, load };
            let mut path = Path::near(&island, &iterate, 1e-11);
            let goal = Goal { error: 0.0, budget: Budget::new(1) };
            let end = (0..20).find_map(|_| path.step(&mut island, &mut iterate, goal).err());
            assert!(matches!(&end, Some(Halt::Stalled(why)) if why.contains("ended")), "{end:?}");
            let misses =
                island.system.nodes.iter().zip(&iterate.velocities).map(|(node, found)| {
                    minus(found, &node.take(&planted.velocities, |velocity, root| velocity / root))
                });
            assert!(norm(misses) < 1e-5 * load, "seed {seed}");
        }
    }
}
