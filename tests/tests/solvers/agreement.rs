//! Different methods, units and cones lead to the same answers.

use proptest::prelude::*;
use signorini::Law;
use signorini::planted::Recipe;

use crate::{attempt, faceted, gap, iterate, recipes, round_laws, seeded, solved, specs};

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn sweeps_and_the_interior_point_find_the_planted_velocities(recipe in recipes()) {
        let planted = recipe.plant();
        for spec in ["pgs", "pgj", "block-jacobi", "nsgs-newton", "clarabel"] {
            prop_assert!(gap(&solved(spec, &planted.problem).velocities, &planted.velocities) < 1e-6);
        }
    }

    /// Sweeps can take any number of iterations here, so each is held to the residual it reached.
    /// The error of the velocities is at worst of the order of its square root.
    #[test]
    fn redundant_contacts_leave_the_velocities_unique(seed: u64) {
        let planted = Recipe::new(seed).contacts(7).redundant(true).plant();
        for spec in ["pgs", "pgj", "clarabel"] {
            let solution = attempt(spec, &planted.problem).unwrap();
            prop_assert!(solution.residual < 1e-3, "{spec}");
            let error = gap(&solution.velocities, &planted.velocities);
            prop_assert!(error < 10.0 * solution.residual.sqrt(), "{spec}");
        }
    }

    #[test]
    fn the_judge_accepts_each_faceted_solver(recipe in recipes(), law in round_laws(), facets in 3..13u32) {
        let planted = recipe.law(faceted(law, facets)).plant();
        for spec in ["lemke", "nsgs-lemke", "nsgs-qp", "clarabel"] {
            let error = gap(&solved(spec, &planted.problem).velocities, &planted.velocities);
            prop_assert!(law.is_coulomb() || error < 1e-6, "{spec}");
        }
    }

    /// An edge is at most π/ν from any direction of sliding, so the error is of that order.
    #[test]
    fn faceted_answers_approach_the_round_one(recipe in recipes(), law in round_laws()) {
        let round = recipe.law(law).friction(0.4).plant().problem;
        let velocities = solved("nsgs-newton", &round).velocities;
        for facets in [4, 16, 64, 256] {
            let pyramid = round.clone().with_law(faceted(law, facets));
            let error = gap(&solved("nsgs-qp", &pyramid).velocities, &velocities);
            prop_assert!(error < 20.0 / f64::from(facets), "{error} with {facets} facets");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_unit_of_mass_changes_no_answer(recipe in recipes(), facets in proptest::option::of(3..9u32)) {
        let recipe = recipe.law(Law::CONVEX.with_facets(facets).unwrap());
        let planted = recipe.plant();
        for spec in specs().iter().filter(|spec| attempt(spec, &planted.problem).is_ok()) {
            for mass in [1e-12, 1e-5, 1e7, 1e12] {
                let solution = solved(spec, &recipe.mass(mass).plant().problem);
                let impulses: Vec<f64> = solution.impulses.iter().map(|x| x / mass).collect();
                prop_assert!(gap(&impulses, &planted.impulses) < 1e-5, "{spec} at {mass:e}");
            }
        }
    }

    #[test]
    fn the_unit_of_mass_changes_no_sweep(recipe in recipes(), law in round_laws(), exponent in -12..=12) {
        let mass = 10f64.powi(exponent);
        let [unit, scaled] = [1.0, mass].map(|mass| recipe.law(law).mass(mass).plant().problem);
        for spec in ["pgs", "pgj", "block-jacobi", "nsgs-newton"] {
            let impulses: Vec<f64> = iterate(spec, &scaled, 5).iter().map(|x| x / mass).collect();
            prop_assert!(gap(&impulses, &iterate(spec, &unit, 5)) < 1e-10, "{spec}");
        }
    }
}
