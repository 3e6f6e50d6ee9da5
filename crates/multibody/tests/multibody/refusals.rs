//! Impossible scenes are refused by name, and a run that blows up says where and why.

use signorini_multibody::{
    Body, Joint, Load, Motion, Scene, Shape, Simulation, Sink, StepError, Vector, WORLD, catalogue,
};
use signorini_problem::Options;

use crate::support::{built, exact};

#[track_caller]
fn assert_says(error: impl ToString, words: &str) {
    assert!(error.to_string().contains(words), "{:?} lacks {words:?}", error.to_string());
}

#[test]
fn impossible_scenes() {
    type Spoil = fn(&mut Scene);
    let cases: [(Spoil, &str); 20] = [
        (|s| s.bodies[0] = Body::fixed(Shape::cuboid([1e200; 3])), "body 0: its size must be"),
        (|s| s.bodies[0].mass = Some(0.0), "body \"wheel\": mass is 0"),
        (
            |s| s.bodies[0].inertia = Some(Box::new([1e-300; 3].into())),
            "\"wheel\": its inertia gives a",
        ),
        (
            |s| s.bodies[0].inertia = Some(Box::new([1.0, 1e-300, 1.0].into())),
            "\"wheel\": its least moment",
        ),
        (
            |s| s.bodies[0].inertia = Some(Box::new([1.0, 1e-310, 1.0].into())),
            "\"wheel\": inertia is 1e-310",
        ),
        (|s| s.bodies[0].position.x = f64::NAN, "body \"wheel\": position"),
        (|s| s.bodies[0].shape = Shape::sphere(-1.0), "radius is -1"),
        (|s| s.bodies[0].shape = Shape::floor(), "its shape has no volume"),
        (
            |s| {
                s.bodies[0].shape = Shape::Hull {
                    points: vec![Vector::x(), Vector::y(), -Vector::x(), -Vector::y()],
                }
            },
            "one plane",
        ),
        (
            |s| {
                s.bodies[0].shape =
                    Shape::Hull { points: (0..5).map(|k| Vector::x() * f64::from(k)).collect() }
            },
            "one plane",
        ),
        (|s| s.bodies[0].shape = Shape::mesh(vec![], vec![[0, 1, 2]]), "vertex 0"),
        (|s| s.bodies[0].material = "steel".into(), "unknown material \"steel\""),
        (|s| s.bodies.push(s.bodies[0].clone()), "two bodies are called \"wheel\""),
        (
            |s| s.join(Joint::fixed([WORLD, "whel"])),
            "joint 0: there is no body called \"whel\"; did you mean \"wheel\"?",
        ),
        (|s| s.join(Joint::prismatic([WORLD, "wheel"], [0.0; 3])), "joint 0: axis"),
        (
            |s| s.join(Joint::fixed([WORLD, "wheel"]).with_motor(Motion::sine(1.0, 1.0))),
            "takes no motor",
        ),
        (|s| s.loads.push(Load::new("axle", [0.0; 3], [0.0; 3])), "load 0: there is no body"),
        (|s| s.sinks.push(Sink::recirculating(0.0, "", "top")), "sink 0: unknown source \"top\""),
        (|s| s.material.restitution = 0.5, "restitution needs the scheme moreau-jean"),
        (|s| s.stepping.step = 0.0, "stepping: step is 0"),
    ];
    for (spoil, words) in cases {
        let mut scene = exact(0.01);
        scene.add(Body::new(Shape::sphere(1.0)).named("wheel"));
        scene.validate().unwrap();
        spoil(&mut scene);
        assert_says(Simulation::new(scene).unwrap_err(), words);
    }
}

#[test]
fn impossible_keys() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("spheres.csv");
    std::fs::write(&file, "x,y,z,radius\n0,0,1,1\n7,0,1,1\n").unwrap();
    let from = format!("from={}", file.display());
    let refusal =
        |name, keys: &[&str]| catalogue::build(name, Options::parse(keys).unwrap()).unwrap_err();
    assert_says(refusal("paking", &[]), "did you mean packing?");
    assert_says(refusal("packing", &["sphere=3"]), "did you mean spheres?");
    assert_says(refusal("packing", &["width=3"]), "spheres of radius 1.6 cannot fit");
    assert_says(refusal("packing", &[&from, "width=10"]), "spheres.csv: sphere 2 lies outside");
    assert_says(refusal("packing", &[&from, "spheres=2"]), "not both");
    assert_says(refusal("column", &["mass_ratio=0"]), "mass_ratio");
}

/// A body that runs away is noticed after the solve, when the next contacts are to be found.
#[test]
fn a_step_that_fails_at_its_end_keeps_the_contacts() {
    let mut scene = exact(0.01);
    scene.add(Body::fixed(Shape::floor()));
    scene.add(Body::new(Shape::sphere(0.1)).at([0.0, 0.0, 0.1]));
    scene.add(Body::new(Shape::sphere(0.1)).named("weight").at([5.0, 0.0, 9.0]));
    scene.loads.push(Load::new("weight", [1e9, 0.0, 0.0], [0.0; 3]));
    let (law, settings) = (scene.solving.law().unwrap(), scene.solving.settings());
    let mut simulation = Simulation::new(scene).unwrap();
    let solver = signorini_solvers::Auto::default();
    assert!((0..100).any(|_| simulation.step(&solver, law, settings).is_err()));
    assert!(simulation.contacts().iter().any(|contact| contact.bodies == [0, 1]));
}

#[test]
fn a_blow_up_names_its_step_and_keeps_the_last_good_state() {
    let mut shot = exact(0.01);
    shot.add(Body::new(Shape::sphere(0.1)).named("weight"));
    shot.loads.push(Load::new("weight", [1e9, 0.0, 0.0], [0.0; 3]));
    let mut reckless = built("packing", "spheres=200");
    (reckless.solving.solver, reckless.solving.iterations) =
        ("pgj:omega=1.9,safeguard=false".into(), 500);
    for (scene, words) in [(shot, "body \"weight\" runs away"), (reckless, "the solver diverged")] {
        let solver = signorini_solvers::registry().build(&scene.solving.solver).unwrap();
        let (law, settings) = (scene.solving.law().unwrap(), scene.solving.settings());
        let mut simulation = Simulation::new(scene).unwrap();
        let error =
            (0..100).find_map(|_| simulation.step(solver.as_ref(), law, settings).err()).unwrap();
        assert!(matches!(error, StepError::BlownUp { step, .. } if step == simulation.steps() + 1));
        assert_says(error, words);
        assert!(simulation.bodies().iter().all(|body| body.position.norm().is_finite()));
    }
}
