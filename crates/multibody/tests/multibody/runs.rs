//! Whole runs: packings, pouring, threads and checkpoints.

use signorini_multibody::{
    Body, Joint, Motion, Region, Scene, Shape, Simulation, Sink, Solving, Source, Vector, WORLD,
    catalogue,
};
use signorini_problem::{Form, Law};

use crate::support::{assert_near, built, exact, run, run_watching, watch};

/// Equal text means equal bits: a float prints all its digits, and the sign of a zero.
fn bits(simulation: &Simulation) -> String {
    let guess = simulation.problem().unwrap().warm_start;
    format!("{:?} {:?} {guess:?}", simulation.bodies(), simulation.contacts())
}

#[test]
fn one_and_two_threads_give_the_same_bits() {
    for (keys, steps) in
        [("spheres=5000 spread=0.02", 3), ("spheres=2500 shape=mixed envelope=0.6", 2)]
    {
        let on = |threads, keys: &str| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut scene = built("packing", keys);
            (scene.solving.iterations, scene.solving.work) = (5, 0);
            pool.install(|| bits(&run(scene, steps)))
        };
        let alone = on(1, keys);
        assert!(alone == on(2, keys));
        assert!(alone != on(1, &format!("{keys} seed=2")));
    }
}

/// Twenty balls that fall from a source, strike a paddle, and are poured again.
fn fountain() -> Scene {
    let mut scene = exact(0.01);
    scene.solving.iterations = 20;
    let mut spout = Source::new(Region::Cylinder {
        base: Vector::z(),
        height: 0.2,
        radius: 0.4,
        inner_radius: 0.1,
    });
    spout.rate = Some(50.0);
    scene.sources.insert("spout".into(), spout);
    scene.sinks.push(Sink::recirculating(-0.5, "balls", "spout"));
    scene.bodies = vec![Body::new(Shape::sphere(0.08)).in_group("balls").poured_from("spout"); 20];
    scene.add(Body::new(Shape::cuboid([1.0, 1.0, 0.1])).named("paddle"));
    scene.join(
        Joint::revolute([WORLD, "paddle"], [0.0; 3], Vector::y())
            .with_motor(Motion::Ramp { rate: 1.0 }),
    );
    scene
}

#[test]
fn a_source_pours_at_its_rate_and_a_sink_feeds_it() {
    let (mut present, mut entries) = ([false; 20], 0);
    run_watching(fountain(), 300, |simulation, report| {
        if report.step <= 40 {
            assert_eq!(report.bodies as u64, 1 + report.step / 2);
        }
        for (was_present, ball) in present.iter_mut().zip(simulation.bodies()) {
            assert!(!ball.present || ball.position.z >= -0.5);
            if ball.present && !*was_present {
                assert!((0.1..=0.4).contains(&ball.position.xy().norm()) && ball.position.z >= 1.0);
                entries += 1;
            }
            *was_present = ball.present;
        }
        assert!(report.max_penetration < 0.01);
    });
    assert!(entries > 40, "{entries} entries");
}

#[test]
fn a_resumed_run_keeps_its_bits() {
    let mixed = built("packing", "spheres=30 shape=mixed post_iterations=5");
    for scene in [fountain(), mixed, built("packing", "spheres=30 restitution=0.5")] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut whole = run(scene, 70);
        assert!(whole.problem().unwrap().warm_start.iter().any(|&impulse| impulse > 0.0));
        whole.save(&file).unwrap();
        let mut resumed = Simulation::resume(&file).unwrap();
        assert!(resumed.scene() == whole.scene());
        assert_eq!(resumed.contact_forces(), whole.contact_forces());
        assert_eq!(resumed.joints(), whole.joints());
        watch(&mut whole, 60, |_, _| {});
        watch(&mut resumed, 60, |_, _| {});
        assert!(resumed.steps() == 130 && bits(&resumed) == bits(&whole));
    }
}

#[test]
fn packings_start_inside_their_box_without_overlap() {
    let starts = [
        "",
        "spheres=1",
        "spheres=500",
        "spheres=40 width=3.2",
        "spheres=99 width=9 depth=4 start=dense",
        "fraction=0.55",
    ];
    for keys in starts {
        let simulation = run(built("packing", keys), 0);
        assert!(simulation.contacts().iter().all(|contact| contact.gap > -1e-12), "{keys}");
    }
    let paper = run(built("packing", ""), 0);
    let top = paper.movable_bodies().map(|(_, body)| body.position.z + 1.6).fold(0.0, f64::max);
    assert_near(
        220.0 * 4.0 / 3.0 * std::f64::consts::PI * 1.6_f64.powi(3) / (400.0 * top),
        0.4,
        0.01,
    );
    assert!(run(built("packing", "spheres=4000"), 0).contacts().len() > 5 * 4000);
    assert!(run(built("packing", "spheres=400 fraction=0.1"), 0).contacts().len() < 400);
}

#[test]
fn a_packing_settles_and_a_warm_start_keeps_it_apart() {
    let settled = |keys: &str| {
        let mut scene = built("packing", &format!("spheres=60 width=10 {keys}"));
        scene.solving = Solving::new(Law::CONVEX, 20, 0.0);
        let mut reports = Vec::new();
        run_watching(scene, 600, |_, report| reports.push(*report));
        reports[599]
    };
    let (warm, cold, mixed) = (settled(""), settled("warm_start=false"), settled("shape=mixed"));
    assert!(warm.max_penetration < 1e-3 && 5.0 * warm.max_penetration < cold.max_penetration);
    assert!(mixed.max_penetration < 3e-3, "{mixed:?}");
    for report in [warm, mixed] {
        assert!(report.kinetic_energy < 1e-3 * report.potential_energy, "{report:?}");
    }
}

#[test]
fn spheres_have_the_exact_form_that_solvers_recognise() {
    let posed = run(built("packing", "spheres=100"), 5).problem().unwrap();
    let Form::Rigid(rigid) = posed.problem.form() else { panic!("not rigid") };
    for contact in rigid.contacts().iter() {
        assert_eq!(contact.arms[1], contact.normal * -1.6);
    }
    for body in rigid.bodies() {
        assert_eq!(
            body.inertia,
            signorini_problem::nalgebra::Matrix3::identity() * body.inertia.m11
        );
        assert_near(body.inertia.m11, 10.24, 1e-12);
    }
}

#[test]
fn every_scene_lists_the_common_keys_once() {
    for entry in catalogue::entries() {
        for key in ["mu", "step", "seed", "scheme"] {
            let count = entry.parameters().iter().filter(|parameter| parameter.key == key).count();
            assert_eq!(count, 1, "{key} of {}", entry.name());
        }
    }
}
