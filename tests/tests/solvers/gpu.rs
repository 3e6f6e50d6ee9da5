//! `device=gpu`. In a build with the feature these tests need an adapter; in any other they check
//! the refusal.

use proptest::prelude::*;
use signorini::conformance::Kit;
use signorini::planted::{Recipe, Storage};
use signorini::solvers::{Order, Pgs, gpu};
use signorini::{Form, Law, Options, Problem, Rigid, Settings, Solution};

use crate::{assert_declines, faceted, gap, note, round_laws, seeded, settings, solver};

const SPECS: [&str; 4] = [
    "pgj:device=gpu",
    "apgd:device=gpu",
    "pgs:order=colored,device=gpu",
    "pgs:order=colored,momentum=true,device=gpu",
];

/// If it is not, every solver must say how to get it.
fn is_built() -> bool {
    let is_built = !gpu::adapter().is_err_and(|why| why.to_string().contains("--features gpu"));
    for spec in SPECS.iter().filter(|_| !is_built) {
        assert_declines(spec, &rigid().plant().problem, "build with --features gpu");
    }
    is_built
}

fn rigid() -> Recipe {
    Recipe::new(0).storage(Storage::Rigid)
}

fn after(iterations: u64, spec: &str, problem: &Problem) -> Solution {
    signorini::solve(problem, &*solver(spec), Settings::fixed_iterations(iterations)).unwrap()
}

#[test]
fn every_gpu_solver_conforms() {
    for spec in SPECS.iter().filter(|_| is_built()) {
        let report = Kit::default().run(&*solver(spec));
        assert!(report.passed(), "{spec}\n{report}");
    }
}

/// The same problem with its contacts, and then its rows, in the order of the GPU's sweep.
fn reordered(problem: &Problem) -> Problem {
    let Form::Rigid(rigid) = problem.form() else { unreachable!() };
    let (order, count) = (gpu::sweep_order(problem).unwrap(), rigid.contacts().len());
    let (contacts, rows) = order.split_at(count);
    let blocks: Vec<_> = problem.blocks().collect();
    let free = order.iter().flat_map(|&at| &problem.free_velocity()[blocks[at].1.clone()]);
    let contacts = contacts.iter().map(|&at| rigid.contacts().at(at)).collect();
    let rows = rows.iter().map(|&at| rigid.rows()[at - count]).collect();
    let rigid = Rigid::new(rigid.bodies().to_vec(), contacts, rows).unwrap();
    let cones = order.iter().map(|&at| blocks[at].0).collect();
    Problem::rigid(cones, rigid, free.copied().collect()).unwrap().with_law(problem.law())
}

proptest! {
    #![proptest_config(seeded(12))]

    /// An assembled N gets the scalar code. The steps are long enough to be halved.
    #[test]
    fn jacobi_and_apgd_follow_the_scalar_code(seed: u64, spheres: bool, law in round_laws()) {
        let recipe = Recipe::new(seed).law(law).storage(Storage::Rigid).spheres(spheres);
        let problem = recipe.contacts(40).redundant(true).stops(3).joints(2).plant().problem;
        let (cones, free) = (problem.cones().to_vec(), problem.free_velocity().to_vec());
        let assembled = Problem::assembled(cones, problem.assemble().into_owned(), free).unwrap();
        let assembled = assembled.with_law(law);
        for method in ["pgj:omega=3,lambda=0.9", "apgd:"].iter().filter(|_| is_built()) {
            let found = after(20, &format!("{method},device=gpu"), &problem);
            let expected = after(20, method, &assembled);
            prop_assert_eq!(note(&expected, "layout"), "scalar");
            prop_assert!(note(&expected, "products") != "20", "{method} halved no step");
            prop_assert_eq!(note(&found, "products"), note(&expected, "products"));
            prop_assert!(gap(&found.impulses, &expected.impulses) < 1e-9, "{method}");
        }
    }

    #[test]
    fn sweeps_follow_the_scalar_code(seed: u64, spheres: bool, law in round_laws()) {
        let recipe = Recipe::new(seed).law(law).storage(Storage::Rigid).spheres(spheres);
        let problem = recipe.contacts(40).redundant(true).stops(3).plant().problem;
        for method in ["pgs:omega=1.2", "pgs:momentum=true"].iter().filter(|_| is_built()) {
            let found = after(70, &format!("{method},order=colored,device=gpu"), &problem);
            let expected = after(70, method, &reordered(&problem)).impulses;
            let spans: Vec<_> = problem.blocks().map(|(_, rows)| rows).collect();
            let order = gpu::sweep_order(&problem).unwrap().into_iter();
            let found: Vec<f64> = order.flat_map(|at| found.impulses[spans[at].clone()].to_vec()).collect();
            prop_assert!(gap(&found, &expected) < 1e-9, "{method}");
        }
    }
}

/// 600 iterations pass two refreshes, and two looks for cycles.
#[test]
fn the_judges_checkpoints_change_no_bit() {
    let problem = rigid().law(Law::COULOMB).contacts(30).redundant(true).plant().problem;
    for spec in SPECS.iter().filter(|_| is_built()) {
        let run = signorini::Run::new(&problem).settings(Settings::fixed_iterations(600));
        let watched = run.observe(|_| ()).solve(&*solver(spec)).unwrap();
        assert!(watched.impulses == after(600, spec, &problem).impulses, "{spec}");
        assert_eq!(note(&watched, "adapter"), gpu::adapter().unwrap().0);
    }
}

#[test]
fn what_the_gpu_cannot_do_is_declined_and_not_left_to_the_cpu() {
    for spec in SPECS.iter().filter(|_| is_built()) {
        let declines =
            |recipe: Recipe, words| assert_declines(spec, &recipe.plant().problem, words);
        declines(rigid().storage(Storage::Assembled), "needs rigid bodies");
        declines(rigid().law(faceted(Law::CONVEX, 8)), "only round cones");
        declines(rigid().rolling(1), "does not take rolling");
    }
}

#[test]
fn a_sweep_on_the_gpu_needs_colours() {
    let refusal = |spec| signorini::solvers::registry().build(spec).err().unwrap().to_string();
    assert!(refusal("pgs:device=gpu").contains("device=gpu needs order=colored"));
    let colored = Pgs::from_options(&mut Options::parse(["order=colored", "device=gpu"]).unwrap());
    let natural = colored.unwrap().with_order(Order::Natural);
    let refusal = signorini::solve(&rigid().plant().problem, &natural, settings()).unwrap_err();
    assert!(refusal.to_string().contains("needs order=colored"));
}
