//! What a step keeps or shares among threads changes none of its results.

use proptest::prelude::*;
use signorini_multibody::{Body, ContactState, Scene, Shape, Simulation, Solving, Vector};
use signorini_problem::Law;

use crate::support::{assert_near, built, exact, run, run_watching, seeded, vector};

fn weakly_solved(name: &str, keys: &str) -> Scene {
    let mut scene = built(name, keys);
    scene.solving = Solving::new(Law::CONVEX, 5, 0.0);
    scene.solving.solver = "pgs:order=colored".into();
    scene
}

#[test]
fn kept_pairs_give_the_problem_of_a_fresh_search() {
    // A checkpoint holds no pairs. These scenes fall, collide, come to rest, drain and pour.
    let scenes = [
        ("packing", "spheres=40 width=9 shape=mixed spread=0.5 step=0.04", 60),
        ("packing", "spheres=60 width=9 restitution=0.6 step=0.02", 60),
        ("silo", "spheres=60", 40),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (name, keys, steps) in scenes {
        let mut most = 0;
        run_watching(weakly_solved(name, keys), steps, |kept, report| {
            kept.print_checkpoint(&mut std::io::BufWriter::new(file.reopen().unwrap())).unwrap();
            let fresh = Simulation::resume(&file).unwrap();
            file.as_file().set_len(0).unwrap();
            assert_eq!(kept.contacts(), fresh.contacts(), "step {} of {keys}", report.step);
            let [kept, fresh] = [kept, &fresh].map(|it| it.problem().unwrap());
            assert_eq!(kept.problem.free_velocity(), fresh.problem.free_velocity());
            assert_eq!(kept.warm_start, fresh.warm_start);
            most = most.max(report.active_contacts);
        });
        assert!(most > 20, "{keys}");
    }
}

#[test]
fn every_phase_gives_the_same_bits_on_any_threads() {
    for keys in [
        "spheres=1700 step=0.05 rolling_friction=0.1",
        "spheres=1100 step=0.1 shape=box envelope=0.8",
        "spheres=1100 step=0.05 restitution=0.3",
        "spheres=1100 step=0.05 stabilization=clamped",
    ] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut reports = Vec::new();
            let simulation = pool.install(|| {
                run_watching(weakly_solved("packing", keys), 4, |_, it| {
                    reports.push([it.kinetic_energy, it.max_penetration, it.correction]);
                })
            });
            (simulation.bodies().to_vec(), simulation.contact_forces(), reports)
        };
        let alone = on(1);
        assert!(alone.1.iter().any(|contact| contact.state != ContactState::Open), "{keys}");
        assert!(alone == on(3), "{keys}");
    }
}

/// A sheet of balls whose neighbours overlap a little, in pairs along x, with this many along each edge.
fn sheet(side: usize, overlap: f64) -> Scene {
    let mut scene = exact(0.01);
    (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(0.5));
    // Numbers that are far apart put neighbours into different groups.
    for index in (0..side * side).map(|index| index * 1009 % (side * side)) {
        let (x, y) = (index % side, index / side);
        let place = [2.1 * x as f64 - (0.1 + overlap) * (x % 2) as f64, 2.1 * y as f64, 0.0];
        scene.add(Body::new(Shape::sphere(1.0)).with_mass(1.0 + 2.0 * (x % 2) as f64).at(place));
    }
    scene
}

#[test]
fn a_large_island_is_parted_by_the_least_displacement() {
    let (scene, overlap) = (sheet(80, 0.01), 0.01);
    let simulation = run(scene.clone(), 1);
    assert!(simulation.contacts().len() > 3 * 4096);
    for (index, (body, state)) in scene.bodies.iter().zip(simulation.bodies()).enumerate() {
        // The centre of mass of each pair stays, and so does an overlap of 1e-5.
        let share = if simulation.mass(index) == 1.0 { -0.75 } else { 0.25 };
        let expected = body.position + Vector::x() * share * (overlap - 1e-5);
        assert!((state.position - expected).norm() < 1e-12, "body {index}");
    }
}

#[test]
fn a_failed_step_leaves_the_forces_and_the_run() {
    let mut whole = run(built("column", "height=3 shape=box"), 5);
    let mut failed = whole.clone();
    let solver = signorini_solvers::registry().build("pgs").unwrap();
    let senseless = Solving::new(Law::CONVEX, 5, 0.0).settings().with_tolerance(-1.0);
    assert!(failed.step(solver.as_ref(), Law::CONVEX, senseless).is_err());
    let total = |run: &Simulation| run.contact_forces().iter().map(|it| it.force).sum::<Vector>();
    // The forces have turned with the normals, which at rest is by the noise of a solve.
    assert_near((total(&failed) - total(&whole)).norm() / total(&whole).norm(), 0.0, 1e-6);
    [&mut whole, &mut failed].into_iter().for_each(|run| crate::support::watch(run, 3, |_, _| {}));
    assert!(failed.bodies() == whole.bodies() && failed.contact_forces() == whole.contact_forces());
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// As hulls, the same two boxes take the iterative search.
    #[test]
    fn the_closed_form_for_boxes_agrees_with_the_search(
        sizes in [vector(0.4), vector(0.4)],
        turns in (vector(3.0), prop_oneof![vector(3.0), vector(0.02), Just(Vector::z())]),
        place in vector(1.1),
    ) {
        let nearest = |shape: &dyn Fn(Vector) -> Shape| {
            let mut scene = exact(0.01);
            (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(0.5));
            let [first, second] = sizes.map(|size| Body::new(shape(size.add_scalar(0.6))));
            let frame = nalgebra::UnitQuaternion::new(turns.0);
            let turn = (frame * nalgebra::UnitQuaternion::new(turns.1)).scaled_axis();
            scene.bodies = vec![first.rotated(turns.0), second.rotated(turn).at(place)];
            run(scene, 0).contacts().iter().map(|contact| contact.gap).fold(0.5, f64::min)
        };
        let corner = |size: Vector, bits: usize| Vector::from_fn(|k, _| size[k] * ((bits >> k & 1) as f64 - 0.5));
        let searched = nearest(&|size| Shape::Hull { points: (0..8).map(|bits| corner(size, bits)).collect() });
        let closed = nearest(&Shape::cuboid);
        // Out of an overlap, the search may find a longer way than the shortest.
        prop_assert!(if searched > 0.0 { (closed - searched).abs() < 2e-4 } else { closed < 2e-4 }, "{closed} against {searched}");
    }
}
