//! The solvers that factor, and `auto`, which decides when to.

use proptest::prelude::*;
use signorini::multibody::{Body, Scene, Shape, Simulation};
use signorini::nalgebra::DMatrix;
use signorini::nalgebra_sparse::CscMatrix;
use signorini::planted::{Recipe, Storage};
use signorini::{Cone, Factored, Law, Problem, Run, Settings, Solution, Status};

use crate::{
    assert_declines, attempt, gap, lcp, note, recipes, round_laws, scene, seeded, settings, solved,
    solver,
};

const FACTORING: [&str; 5] = ["admm", "prox-newton", "primal-newton", "interior", "auto"];

fn has_note(solution: &Solution, name: &str) -> bool {
    solution.notes.iter().any(|note| note.0 == name)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn each_finds_the_planted_velocities(recipe in recipes()) {
        let planted = recipe.plant();
        for spec in FACTORING {
            prop_assert!(gap(&solved(spec, &planted.problem).velocities, &planted.velocities) < 1e-6);
        }
    }

    #[test]
    fn auto_takes_redundant_contacts_and_high_friction_under_every_law(
        seed: u64, form in 0..3usize, law in round_laws(), facets in proptest::option::of(3..9u32),
    ) {
        let recipe = Recipe::new(seed).contacts(30).joints(2).redundant(true).friction(1.5);
        let recipe = recipe.storage(Storage::ALL[form]).law(law.with_facets(facets).unwrap());
        solved("auto", &recipe.plant().problem);
    }
}

/// Statics gives the answer: the floor bears the whole weight.
#[test]
fn a_million_times_heavier_body_rests_on_a_column() {
    for (shape, law) in [("sphere", Law::CONVEX), ("box", Law::CONVEX), ("box", Law::COULOMB)] {
        let keys = format!("shape={shape} height=10 mass=1 mass_ratio=1e6 step=0.01");
        let problem = scene("column", &keys, 0).with_law(law);
        // Each level bears the bodies above it.
        let borne = (0..10).map(|level| 1e6 + f64::from(level)).sum::<f64>() * 9.81 * 0.01;
        for spec in ["prox-newton", "auto"] {
            let normals: f64 = solved(spec, &problem).impulses.iter().step_by(3).sum();
            assert!((normals / borne - 1.0).abs() < 1e-6, "{spec}, {shape}: {normals}");
        }
    }
}

#[test]
fn auto_factors_only_what_sweeps_cannot_finish() {
    let easy = solved("auto", &Recipe::new(1).contacts(40).storage(Storage::Rigid).plant().problem);
    let hard = solved("auto", &scene("column", "height=30 mass_ratio=1e6", 0));
    assert!(has_note(&easy, "sweeps") && has_note(&hard, "sweeps"));
    assert!(has_note(&hard, "Newton steps") && !has_note(&easy, "factorisations"));
    let single = solved("auto", &lcp(&[2.0], &[-1.0]));
    assert!(!has_note(&single, "Newton steps"));
}

/// A particle of mass 1 is pressed on a plane by 1 and pushed along it by 2, with μ = 0.5. Two unilateral
/// rows that are almost parallel take thousands of sweeps.
#[test]
fn auto_factors_a_tiny_problem_only_if_a_few_sweeps_do_not_settle_it() {
    let (unit, cones) = (DMatrix::identity(3, 3), vec![Cone::Friction { mu: 0.5 }]);
    let sliding = Problem::assembled(cones, (&unit).into(), vec![-1.0, 2.0, 0.0]).unwrap();
    let easy = solved("auto", &sliding.with_law(Law::COULOMB));
    assert!(gap(&easy.impulses, &[1.0, -0.5, 0.0]) < 1e-12);
    assert!(has_note(&easy, "sweeps") && !has_note(&easy, "factorisations"));

    let hard = solved("auto", &lcp(&[1.0, 0.999, 0.999, 1.0], &[-1.999, -1.999]));
    assert!(gap(&hard.impulses, &[1.0, 1.0]) < 1e-4);
    assert!(has_note(&hard, "sweeps") && has_note(&hard, "factorisations"));
}

/// Each later stage is the one that finishes some problem that has a solution.
#[test]
fn auto_reaches_its_later_stages() {
    let stages = |problem: &Problem| {
        let solution = attempt("auto", problem).unwrap();
        ["interior-point steps", "primal Newton steps", "fresh starts"]
            .map(|name| solution.status == Status::Converged && has_note(&solution, name))
    };
    let column = scene("column", "shape=box height=30 mass_ratio=1e6", 0);
    let soft = column.clone().with_compliance(vec![1e-3; column.rows()]).unwrap();
    assert_eq!(stages(&soft), [false, true, false]);

    let recipe =
        |seed| Recipe::new(seed).contacts(40).redundant(true).friction(2.0).law(Law::COULOMB);
    let reached: Vec<_> = (0..20).map(|seed| stages(&recipe(seed).plant().problem)).collect();
    assert!(reached.contains(&[true, false, false]) && reached.contains(&[true, false, true]));
}

#[test]
fn auto_turns_to_lemke_when_the_islands_give_up() {
    let solution = attempt("auto", &lcp(&[1.0, -1.0, -1.0, 1.0], &[-1.0, -1.0])).unwrap();
    assert_eq!(note(&solution, "last resort"), "lemke");
}

#[test]
fn each_factors_in_the_smaller_space() {
    let (crowded, sparse) = (scene("packing", "spheres=60", 50), scene("column", "height=30", 0));
    for spec in ["admm", "prox-newton", "primal-newton", "interior"] {
        let in_velocities = |problem| {
            let once =
                signorini::solve(problem, solver(spec).as_ref(), Settings::fixed_iterations(1));
            has_note(&once.unwrap(), "islands in velocities")
        };
        assert!(in_velocities(&crowded) && !in_velocities(&sparse), "{spec}");
    }
}

#[test]
fn auto_leaves_the_sweeps_early_when_iterations_are_few() {
    let problem = scene("column", "height=30 mass_ratio=1e6", 0);
    let few = settings().with_max_iterations(Some(100));
    assert_eq!(
        signorini::solve(&problem, solver("auto").as_ref(), few).unwrap().status,
        Status::Converged
    );
}

#[test]
fn auto_stays_matrix_free_where_the_others_decline() {
    let problem = scene("column", "height=30 mass_ratio=1e6", 0);
    let brief = settings().with_max_iterations(Some(3000));
    let solution = signorini::solve(&problem, solver("auto:memory=0.001").as_ref(), brief).unwrap();
    assert_eq!(note(&solution, "sweeps"), "3000");
    assert!(note(&solution, "not factored").contains("memory="));
    assert_declines("admm:memory=0.001", &problem, "over the limit of 0.001 MiB");
    assert_declines("prox-newton:memory=0.001", &problem, "over the limit of 0.001 MiB");
}

/// A bimatrix game, on which Lemke's path is a ray and no diagonal entry gives a step length.
#[test]
fn auto_solves_an_lcp_without_a_diagonal() {
    let game = [[0., 0., 3., 1.], [0., 0., 1., 2.], [1., 4., 0., 0.], [2., 1., 0., 0.]];
    solved("auto", &lcp(game.as_flattened(), &[-1.0; 4]));
}

/// The two velocities always add up to −2.
#[test]
fn newton_stops_by_itself_where_there_is_no_solution() {
    let jammed = lcp(&[1.0, -1.0, -1.0, 1.0], &[-1.0, -1.0]);
    for spec in ["prox-newton", "auto"] {
        let solution = attempt(spec, &jammed).unwrap();
        assert_eq!(solution.status, Status::Stalled, "{spec}");
        assert!(solution.iterations < 5000, "{spec} took {}", solution.iterations);
    }
}

#[test]
fn a_warm_start_is_dropped_where_nothing_presses() {
    let open = lcp(&[1.0, -1.0, -1.0, 1.0 + 1e-9], &[0.0, 0.0]);
    for spec in FACTORING {
        let run = Run::new(&open).settings(settings()).warm_start(&[1e3, 1e3]);
        assert_eq!(run.solve(solver(spec).as_ref()).unwrap().impulses, [0.0; 2], "{spec}");
    }
}

#[test]
fn admm_reuses_its_factors() {
    let problem = Recipe::new(5).contacts(12).plant().problem;
    let adaptive = solved("admm:rho=1000", &problem);
    let count = |solution, name| note(solution, name).parse::<u64>().unwrap();
    let islands = count(&adaptive, "islands");
    assert!(5 * count(&adaptive, "factorisations") <= islands * adaptive.iterations);
    let fixed = solved("admm:rho=10,adaptive=false,alpha=1.5", &problem);
    assert!(count(&fixed, "factorisations") <= islands);
    assert!(adaptive.iterations < fixed.iterations);
}

#[test]
fn the_thread_count_changes_no_bit_of_many_islands() {
    let size = 30 * 30;
    let entry = |at: usize| {
        let (row, column) = (at / size, at % size);
        f64::from(row / 30 == column / 30) * (1.0 + f64::from(row == column) * 0.01)
    };
    let free: Vec<f64> = (0..size).map(|row| -1.0 + 0.01 * (row as f64).sin()).collect();
    let problem = lcp(&(0..size * size).map(entry).collect::<Vec<_>>(), &free);
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solved("auto", &problem))
    };
    let (one, two) = (on(1), on(2));
    assert_eq!(note(&one, "islands"), "30");
    assert_eq!((one.impulses, one.notes), (two.impulses, two.notes));
}

#[test]
fn a_tolerance_below_rounding_ends_without_fresh_starts() {
    let problem = Recipe::new(3).contacts(10).plant().problem;
    let run = Run::new(&problem).settings(Settings::default().with_tolerance(1e-30));
    let solution = run.solve(solver("auto").as_ref()).unwrap();
    assert!(solution.status == Status::Stalled && solution.residual < 1e-13, "{solution:?}");
    assert!(!has_note(&solution, "fresh starts"));
}

/// Each column leaves the vector engine for factors, on threads that also take up each other's islands.
#[test]
fn many_large_islands_change_their_stages_side_by_side() {
    let mut scene = Scene::new("columns");
    scene.add(Body::fixed(Shape::cuboid([40.0, 1.0, 1.0])).at([0.0, 0.0, -0.5]));
    for (column, level) in (0..12).flat_map(|column| (0..20).map(move |level| (column, level))) {
        let block = Body::new(Shape::cuboid([1.0; 3])).with_mass(2.0_f64.powi(level));
        scene.add(block.at([2.0 * f64::from(column) - 12.0, 0.0, f64::from(level) + 0.5]));
    }
    let problem = Simulation::new(scene).unwrap().problem().unwrap().problem;
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| solved("auto", &problem))
    };
    let (one, many) = (on(1), on(4));
    assert!(
        note(&one, "islands") == "12"
            && has_note(&one, "sweeps")
            && has_note(&one, "factorisations")
    );
    assert_eq!((one.impulses, one.notes), (many.impulses, many.notes));
}

/// A small island takes over the job of the last one, with its memory. Nothing else of it may be left.
#[test]
fn a_small_island_is_solved_alike_whichever_came_before_it() {
    for (law, compliance) in [(Law::CONVEX, true), (Law::CONVEX, false), (Law::COULOMB, false)] {
        let parts = Vec::from_iter((0..24).map(|seed| {
            let recipe = Recipe::new(seed).law(law).contacts(2 + seed as usize % 5);
            recipe
                .storage(Storage::Factored)
                .compliance(compliance)
                .redundant(seed % 3 == 0)
                .plant()
                .problem
        }));
        // A shift loop is one for all islands.
        for spec in FACTORING.into_iter().filter(|&it| it != "primal-newton" || !law.is_coulomb()) {
            let [forward, mut backward] = [false, true].map(|is_reversed| {
                let mut order = Vec::from_iter(&parts);
                if is_reversed {
                    order.reverse();
                }
                let solution = solved(spec, &side_by_side(&order));
                let mut rest = &solution.impulses[..];
                Vec::from_iter(order.iter().map(|it| rest.split_off(..it.rows()).unwrap().to_vec()))
            });
            backward.reverse();
            assert_eq!(forward, backward, "{spec} under {law}");
        }
    }
}

/// Factored problems as the islands of one.
fn side_by_side(parts: &[&Problem]) -> Problem {
    let joined = |of: fn(&Factored) -> &CscMatrix<f64>| {
        let mut all = DMatrix::zeros(0, 0);
        for part in parts {
            let (own, corner) = (DMatrix::from(of(&part.as_factored().unwrap())), all.shape());
            all.resize_mut(corner.0 + own.nrows(), corner.1 + own.ncols(), 0.0);
            all.view_mut(corner, own.shape()).copy_from(&own);
        }
        CscMatrix::from(&all)
    };
    let (mass, jacobian) = (joined(Factored::mass), joined(Factored::jacobian));
    let free = parts.iter().flat_map(|part| part.free_velocity().to_vec()).collect();
    let soft =
        parts.iter().flat_map(|it| it.compliance().map_or(vec![0.0; it.rows()], <[_]>::to_vec));
    let factored = Factored::new(mass.clone(), jacobian, vec![0.0; mass.nrows()], free).unwrap();
    let cones = parts.iter().flat_map(|part| part.cones().to_vec()).collect();
    Problem::factored(cones, factored)
        .unwrap()
        .with_compliance(soft.collect())
        .unwrap()
        .with_law(parts[0].law())
}
