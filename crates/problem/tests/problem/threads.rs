//! Loops and products that are shared among threads.

use signorini_problem::nalgebra::{Matrix3, Vector3};
use signorini_problem::{Arms, Cone, Cones, Contacts, FIXED, Problem, Rigid, RigidBody, parallel};

fn on<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn shared_loops_keep_their_order() {
    // Some pieces give nothing.
    let is_kept = |index: &usize| index.is_multiple_of(3) && !(1000..3000).contains(index);
    let found = on(3, || parallel::gather(9000, 1, |piece, out| out.extend(piece.filter(is_kept))));
    assert_eq!(found, Vec::from_iter((0..9000).filter(is_kept)));
    let fails = |index: usize| if index % 2500 == 2499 { Err(index) } else { Ok(()) };
    assert_eq!(on(3, || parallel::check(9000, fails)), Err(2499));
}

#[test]
fn a_shared_sort_is_stable() {
    // The last of the groups stays empty.
    let group = |at: usize| (at * at % 11) as u32;
    let found = on(3, || parallel::sorted(12, 20_001, |at| (group(at), at as u32)));
    for (number, items) in (0..).zip(found.iter()) {
        assert_eq!(items, Vec::from_iter((0..20_001).filter(|&at| group(at as usize) == number)));
    }
    assert_eq!(found.count(), 12);
}

#[test]
fn the_product_of_spheres_is_that_of_their_matrix_on_any_threads() {
    let (bodies, count) = (900, 2500);
    let body = |at: u32| RigidBody {
        mass: 1.0 + f64::from(at % 7),
        inertia: Matrix3::from_diagonal(&Vector3::new(0.4, 0.4, 0.4 + f64::from(at % 2))),
    };
    let pair = |at: u32| {
        [if at.is_multiple_of(9) { FIXED } else { (at + 1 + at % 50) % bodies }, at % bodies]
    };
    let normal =
        |at: u32| Vector3::from_fn(|k, _| f64::from(at * (k as u32 + 1)).cos()).normalize();
    let cone = |at: u32| match at % 3 {
        0 => Cone::Friction { mu: 0.3 },
        kind => Cone::Rolling { mu: 0.3, mu_rolling: 0.1, mu_spinning: (kind == 1).then_some(0.1) },
    };
    let radii = Arms::Radii((0..bodies).map(|at| 0.5 + f64::from(at % 3)).collect());
    let contacts =
        Contacts::new((0..count).map(pair).collect(), (0..count).map(normal).collect(), radii);
    let rigid = Rigid::of_columns((0..bodies).map(body).collect(), contacts, Vec::new()).unwrap();
    let cones: Cones = (0..count).map(cone).collect();
    assert_eq!(cones.distinct().len(), 3);
    let rows = cones.iter().map(|cone| cone.rows()).sum();
    let problem = Problem::of_rigid(cones, rigid, vec![0.5; rows]).unwrap();

    let impulses = Vec::from_iter((0..rows).map(|row| (row as f64).sin()));
    let results = |problem: &Problem| [problem.velocities(&impulses), problem.diagonal()].concat();
    let alone = on(1, || results(&problem));
    assert!(alone == on(3, || results(&problem)));
    let expected = results(&problem.to_assembled().unwrap());
    assert!(alone.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-11));
}
