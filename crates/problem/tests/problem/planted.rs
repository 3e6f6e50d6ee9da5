use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{Judge, Law};

#[test]
fn the_planted_impulses_solve_the_problem() {
    for seed in 0..96 {
        let law = [Law::CONVEX, Law::COULOMB][seed % 2];
        let law = law.with_facets([None, Some(3), Some(8)][seed % 3]).unwrap();
        let recipe = Recipe::new(seed as u64).law(law).planar(seed % 5 / 4).stops(2).joints(2);
        for storage in Storage::ALL {
            let planted =
                recipe.storage(storage).spheres(seed > 48).redundant(seed % 7 > 3).plant();
            assert!(Judge::new(&planted.problem, law).residual(&planted.impulses) < 1e-13);
            let velocities = planted.problem.velocities(&planted.impulses);
            assert!(velocities.iter().zip(&planted.velocities).all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}
