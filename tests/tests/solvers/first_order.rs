//! The public product and sweep, sweeps with momentum, and `secant`.

use proptest::prelude::*;
use signorini::nalgebra::{DMatrix, DVector, Matrix3, Vector3};
use signorini::planted::{Recipe, Storage};
use signorini::solvers::packed::{Products, Sweeps, Vector};
use signorini::{
    Cone, FIXED, Judge, Law, Problem, Projector, Rigid, RigidBody, RigidContact, Run, Settings,
    Status,
};

use crate::{
    assert_declines, attempt, dense, faceted, gap, iterate, lcp, note, round_laws, seeded, solved,
    solver,
};

fn wave(problem: &Problem, frequency: f64) -> Vec<f64> {
    (0..problem.rows()).map(|row| (frequency * row as f64).sin()).collect()
}

fn unpacked(products: &Products<'_>, packed: &Vector, problem: &Problem) -> Vec<f64> {
    let mut out = vec![f64::NAN; problem.rows()];
    products.unpack(packed, &mut out);
    out
}

/// Every form, law and kind of cone, with enough contacts to fill lanes.
fn problems() -> impl Strategy<Value = Problem> {
    let some = || prop_oneof![Just(0), Just(24)];
    (any::<u64>(), 0..3usize, round_laws(), any::<[bool; 4]>(), some(), some()).prop_map(
        |(seed, form, law, [spheres, compliant, round, also_round], rolling, rows)| {
            let law = if round || also_round { law } else { faceted(law, 5) };
            let recipe = Recipe::new(seed).law(law).storage(Storage::ALL[form]).spheres(spheres);
            let recipe = recipe.contacts(30).rolling(rolling).compliance(compliant);
            recipe.joints(rows / 4).stops(rows).boxes(rows).plant().problem
        },
    )
}

/// A chain of unit spheres on a floor, each of which also touches some farther ones.
fn web(count: u32, cone: Cone) -> Problem {
    let bodies = vec![RigidBody { mass: 3.0, inertia: Matrix3::identity() * 1.2 }; count as usize];
    let contact = |body: u32, (axis, reach): (usize, u32)| {
        let (normal, bodies) =
            (Vector3::ith(axis, 1.0), [body.checked_sub(reach).unwrap_or(FIXED), body]);
        RigidContact { bodies, normal, tangent: normal.zxy(), arms: [normal, -normal] }
    };
    let of_body = |body| [1, 11, 90].into_iter().enumerate().map(move |it| contact(body, it));
    let contacts: Vec<_> = (0..count).flat_map(of_body).collect();
    let free = (0..cone.rows() * contacts.len()).map(|row| (1.3 * row as f64).sin()).collect();
    let cones = vec![cone; contacts.len()];
    Problem::rigid(cones, Rigid::new(bodies, contacts, Vec::new()).unwrap(), free).unwrap()
}

/// The packed operations against the problem's own product, and against the judge.
fn assert_products_agree(problem: &Problem) {
    let (law, free) = (problem.law(), wave(problem, 0.3));
    let [impulses, other] = [1.0, 2.0].map(|frequency| wave(problem, frequency));
    let mut products = Products::new(problem, law).unwrap();
    let (x, y) = (products.start(&free, &impulses), products.pack(&other));
    assert!(gap(&unpacked(&products, &x, problem), &impulses) < 1e-12);

    let (mut u, mut velocities) = (x.clone(), vec![0.0; problem.rows()]);
    products.multiply(&x, &mut u);
    u += products.free_velocity();
    products.shift(&mut u);
    problem.multiply(&impulses, &mut velocities);
    velocities.iter_mut().zip(&free).for_each(|(velocity, free)| *velocity += free);
    let (mut shifted, projector) = (velocities.clone(), Projector::new(law));
    for (cone, rows) in problem.blocks() {
        shifted[rows.start] += projector.shift(cone, &velocities[rows.clone()]);
    }
    let work: f64 = shifted.iter().zip(&other).map(|(u, y)| u * y).sum();
    assert!((u.dot(&y) - work).abs() < 1e-12 * u.norm() * y.norm(), "yᵀû");
    let rows = unpacked(&products, &u, problem);
    assert!((products.pack(&rows) - &u).norm() < 1e-12 * u.norm(), "something is between the rows");

    let (mut image, judge) = (&x - u, Judge::new(problem, law));
    products.project(&mut image);
    let residual = (x - image).norm() / judge.scale();
    assert!((residual / judge.residual_at(&impulses, &velocities) - 1.0).abs() < 1e-9);
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn packed_products_are_the_problems_own(problem in problems()) {
        assert_products_agree(&problem);
    }

    #[test]
    fn packed_sweeps_are_those_of_pgs(problem in problems()) {
        let mut sweeps = Sweeps::new(&problem, problem.law()).unwrap();
        let mut x = sweeps.pack(&vec![0.0; problem.rows()]);
        [2, 0, 3].into_iter().for_each(|count| sweeps.sweep(&mut x, 1.0, count));
        prop_assert!(gap(&unpacked(&sweeps, &x, &problem), &iterate("pgs:order=colored", &problem, 5)) < 1e-10);
    }
}

#[test]
fn a_sphere_that_spins_freely_has_no_row_for_that() {
    let cone = Cone::Rolling { mu: 0.4, mu_rolling: 0.1, mu_spinning: None };
    assert_products_agree(&web(100, cone).with_law(Law::COULOMB));
}

/// A chain of unilateral rows, on which sweeps are slow.
fn chain(rows: usize) -> (DMatrix<f64>, DVector<f64>, Problem) {
    let entry = |i: usize, j: usize| {
        [2.1 + 1e-3 * i as f64, -1.0].get(i.abs_diff(j)).copied().unwrap_or(0.0)
    };
    let (matrix, free) = (
        DMatrix::from_fn(rows, rows, entry),
        DVector::from_fn(rows, |i, _| (i as f64).cos() - 0.1),
    );
    let problem = lcp(matrix.as_slice(), free.as_slice());
    (matrix, free, problem)
}

fn swept(
    (matrix, free): (&DMatrix<f64>, &DVector<f64>),
    mut x: DVector<f64>,
    omega: f64,
) -> DVector<f64> {
    for i in 0..x.len() {
        x[i] = (x[i] - omega * (matrix.column(i).dot(&x) + free[i]) / matrix[(i, i)]).max(0.0);
    }
    x
}

#[test]
fn a_packed_sweep_is_gauss_seidel() {
    let (matrix, free, problem) = chain(20);
    let mut sweeps = Sweeps::new(&problem, Law::CONVEX).unwrap();
    let mut x = sweeps.pack(&wave(&problem, 1.0));
    sweeps.sweep(&mut x, 1.3, 4);
    let expected = (0..4).fold(wave(&problem, 1.0).into(), |x, _| swept((&matrix, &free), x, 1.3));
    assert!(gap(&unpacked(&sweeps, &x, &problem), expected.as_slice()) < 1e-12);
}

#[test]
fn momentum_follows_its_rule() {
    let (matrix, free, problem) = chain(20);
    let (mut x, mut before, mut streak, mut restarts) =
        (DVector::zeros(20), DVector::zeros(20), 0.0, 0);
    for sweep in 0..30 {
        let y = &x + (&x - &before) * (streak / (streak + 3.0));
        let next = swept((&matrix, &free), y.clone(), if sweep < 4 { 1.0 } else { 1.2 });
        let turned_back = (&next - y).component_mul(&matrix.diagonal()).dot(&(&next - &x)) < 0.0;
        (streak, restarts) =
            if turned_back { (0.0, restarts + 1) } else { (streak + 1.0, restarts) };
        before = std::mem::replace(&mut x, next);
    }
    assert!(restarts > 0 && gap(&iterate("pgs:momentum=true", &problem, 30), x.as_slice()) < 1e-10);
}

#[test]
fn a_healthy_run_with_momentum_keeps_its_step() {
    let solution =
        solved("pgs:order=colored,momentum=true", &crate::scene("packing", "spheres=100", 5));
    assert!(note(&solution, "final omega").parse::<f64>().unwrap() >= 1.0, "{:?}", solution.notes);
}

/// Very many rows on few freedoms make a sweep far from symmetric.
#[test]
fn momentum_shortens_its_step_as_far_as_a_spiral_needs() {
    let jacobian = DMatrix::from_fn(6, 120, |k, row| {
        (0.05 * (k / 2 + 1) as f64 * row as f64 + (k % 2) as f64 * 1.5).cos()
    });
    let matrix = jacobian.tr_mul(&jacobian) + DMatrix::identity(120, 120) * 0.01;
    let free = Vec::from_iter((0..120).map(|row| f64::from(row * row).sin()));
    let solution = solved(
        "pgs:momentum=true",
        &dense(&[Cone::Bilateral { rows: 120 }], matrix.as_slice(), &free),
    );
    assert!(note(&solution, "final omega").parse::<f64>().unwrap() < 0.4, "{:?}", solution.notes);
}

/// The sweep's matrix has the eigenvalue −1.09.
#[test]
fn secant_finds_a_solution_that_repels_its_sweeps() {
    let problem = dense(&[Cone::Bilateral { rows: 2 }], &[1.0, 1.9, -1.9, 1.0], &[-4.8, -0.1]);
    let sweeps = attempt("pgs:step=alart-curnier,omega=0.7,safeguard=false", &problem);
    assert_eq!(sweeps.unwrap().status, Status::Diverged);
    assert!(gap(&solved("secant", &problem).impulses, &[1.0, 2.0]) < 1e-7);
}

#[test]
fn the_secants_count_against_the_memory() {
    assert_declines(
        "secant:memory=1",
        &web(400, Cone::Friction { mu: 0.4 }),
        "the secants would take 2 MiB",
    );
}

/// It has several parts, and the secant takes three steps.
#[test]
fn neither_threads_nor_checkpoints_change_a_bit() {
    let problem = web(9000, Cone::Friction { mu: 0.4 }).with_law(Law::COULOMB);
    for (spec, sweeps) in [("secant", 672), ("pgs:order=colored,momentum=true", 70)] {
        let run = || Run::new(&problem).settings(Settings::fixed_iterations(sweeps));
        let on_threads =
            |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let alone = on_threads(1).install(|| run().solve(&*solver(spec)).unwrap());
        let shared = on_threads(3).install(|| run().observe(|_| ()).solve(&*solver(spec)).unwrap());
        assert!(alone.impulses == shared.impulses, "{spec}");
        assert!(spec != "secant" || note(&alone, "secant steps") == "3");
    }
}
