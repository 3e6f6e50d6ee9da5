use nalgebra::DMatrix;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{Budget, CONTACT_ROWS, Cone, Judge, Law, Problem, Projector};

use super::*;
use crate::arithmetic::norm;
use crate::linear::{LinearSolver, Memory};
use crate::operator::{Node, System};

const B: usize = CONTACT_ROWS;

/// Every kind of cone.
fn mixed(seed: u64) -> Recipe {
    Recipe::new(seed).law(Law::COULOMB).contacts(3).rolling(3).stops(2).boxes(3).joints(1)
}

/// Calls `check` with random points z of every kind of node.
fn at_random_points(check: impl Fn(&Node<B>, [f64; B])) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for seed in 0..20 {
        let problem = mixed(seed).plant().problem;
        for node in
            System::<B>::of_each_island(&problem, Law::COULOMB).into_iter().flat_map(|it| it.nodes)
        {
            let z = from_fn(|row| f64::from(row < node.rows) * random.random_range(-1.0..1.0));
            check(&node, z);
        }
    }
}

#[test]
fn the_smoothed_map_tends_to_alart_and_curniers() {
    at_random_points(|node, z| {
        let exact = Projector::new(Law::COULOMB).map(&node.shape, z);
        assert!(norm([minus(&Smoothed::new(node, &z, 1e-20).image, &exact)]) < 1e-9);
    });
}

#[test]
fn its_derivatives_are_those_of_central_differences() {
    const SOFTNESS: f64 = 0.1;
    const STEP: f64 = 1e-6;
    at_random_points(|node, z| {
        let map = Smoothed::new(node, &z, SOFTNESS);
        let assert_rate = |image: &dyn Fn(f64) -> [f64; B], found: [f64; B]| {
            let rate = minus(&image(STEP), &image(-STEP)).map(|change| change / (2.0 * STEP));
            assert!(norm([minus(&rate, &found)]) < 1e-7, "{node:?}: {rate:?}, {found:?}");
        };
        for column in 0..node.rows {
            let unit = from_fn(|row| f64::from(row == column));
            let moved = |step| Smoothed::new(node, &plus(&z, step, &unit), SOFTNESS).image;
            assert_rate(&moved, map.derivative.map(|row| row[column]));
        }
        let softened = |step: f64| Smoothed::new(node, &z, SOFTNESS * (2.0 * step).exp()).image;
        assert_rate(&softened, map.softening);
    });
}

/// Follows the curve as far as it goes. Returns the judge's residual of its best point, and how often t
/// turned.
fn follow(problem: &Problem, compliance: f64) -> (f64, usize) {
    let (mut impulses, goal) =
        (vec![0.0; problem.rows()], Goal { error: 0.0, budget: Budget::new(1) });
    let mut system =
        System::<B>::whole(problem, Law::COULOMB, crate::operator::Purpose::Products).unwrap();
    let mut iterate = system.start(problem.free_velocity(), &impulses);
    system.measure(&mut iterate);
    let (load, linear) = (iterate.error, LinearSolver::new(Memory::default(), false));
    let mut best = Iterate { error: f64::INFINITY, ..iterate.clone() };
    let mut island = Island { system, linear, load };
    let (mut homotopy, mut times) =
        (Homotopy::new(&island, &iterate, compliance, || 1.0), Vec::new());
    while island.linear.count < 1000 && homotopy.step(&mut island, &mut iterate, goal).is_ok() {
        times.push(homotopy.point.time);
        best.keep_better(&iterate);
    }
    times.dedup();
    let folds = times.windows(3).filter(|t| (t[1] - t[0]) * (t[2] - t[1]) < 0.0).count();
    island.system.write(&best.impulses, &mut impulses);
    (Judge::new(problem, Law::COULOMB).residual(&impulses), folds)
}

/// At the end `γ_n·u_n` is 1e-9 of the load's square, so on the curve the residual is about its root.
/// The last correction leaves an error of the second order in [`ON_CURVE`] times a fifth of z,
/// which is a few times 4e-4.
const AT_THE_END: f64 = 1e-3;

#[test]
fn the_curve_leads_to_a_solution_with_every_kind_of_cone_in_every_form() {
    for (seed, storage) in (0..12).zip(Storage::ALL.into_iter().cycle()) {
        let recipe = mixed(seed).storage(storage).compliance(seed % 2 == 0);
        let (residual, _) = follow(&recipe.plant().problem, (seed % 4) as f64);
        assert!(residual < AT_THE_END, "{seed}: {residual}");
    }
}

#[test]
fn the_curve_is_followed_around_its_folds_in_either_space() {
    for storage in [Storage::Assembled, Storage::Rigid] {
        let recipe = |seed| Recipe::new(seed).contacts(30).redundant(true).friction(2.0);
        let plant = |seed| recipe(seed).law(Law::COULOMB).storage(storage).plant().problem;
        let ends: Vec<_> = (0..10).map(|seed| follow(&plant(seed), 0.0)).collect();
        let passed = ends.iter().filter(|&&(residual, folds)| residual < AT_THE_END && folds >= 2);
        assert!(passed.count() >= 3, "{storage:?}: {ends:?}");
    }
}

/// A particle is squeezed between two plates. Both contacts cannot open, and `γ_n·u_n = τ` asks that.
#[test]
fn compliance_keeps_the_curve_of_a_jammed_body_bounded() {
    let matrix = DMatrix::from_row_slice(2, 2, &[1.0, -1.0, -1.0, 1.0]);
    let jammed = Problem::assembled(vec![Cone::Unilateral; 2], (&matrix).into(), vec![-1.0, 1.0]);
    assert!(follow(&jammed.unwrap(), 1.0).0 < AT_THE_END);
}
