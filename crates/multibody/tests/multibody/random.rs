//! What every step must hold, on seeded random stacks, piles and mechanisms.

use std::f64::consts::PI;

use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_multibody::{
    Body, GRAVITY, Joint, Mobility, Motion, Movement, Scene, Scheme, Shape, Simulation, Solving,
    Spring, Vector, WORLD,
};
use signorini_problem::{Form, Law, Run};

use crate::energy::on_floor;
use crate::support::{Energies, SCHEMES, imbalance, momenta, run, seeded, watch};

/// Masses that differ by up to 100 times.
fn any_mass(random: &mut ChaCha8Rng) -> f64 {
    10f64.powf(random.random_range(-1.0..1.0))
}

fn jitter(random: &mut ChaCha8Rng, size: f64) -> Vector {
    Vector::from_fn(|_, _| random.random_range(-size..size))
}

fn stack(random: &mut ChaCha8Rng) -> Scene {
    let (mut scene, mut top) = (on_floor(), 0.0);
    for _ in 0..random.random_range(2..8) {
        let (height, aside) = (random.random_range(0.1..0.3), jitter(random, 0.03));
        let block = Body::new(Shape::cuboid([0.3, 0.3, height])).with_mass(any_mass(random));
        scene.add(block.at([aside.x, aside.y, top + 0.5 * height]));
        top += height;
    }
    scene
}

fn pile(random: &mut ChaCha8Rng) -> Scene {
    let mut scene = on_floor();
    for normal in [Vector::x(), -Vector::x(), Vector::y(), -Vector::y()] {
        scene.add(Body::fixed(Shape::Plane { normal }).at(normal * -0.25));
    }
    for index in 0..12_u32 {
        let shape = match random.random_bool(0.6) {
            true => Shape::sphere(random.random_range(0.06..0.1)),
            false => Shape::cuboid(jitter(random, 0.03).add_scalar(0.09)),
        };
        let cell = Vector::from([index % 2, index / 2 % 2, index / 4].map(f64::from));
        let body = Body::new(shape).at((cell + Vector::new(-0.5, -0.5, 0.5)) * 0.24);
        let body = body.rotated(jitter(random, 2.0)).moving(jitter(random, 0.5));
        scene.add(body.with_mass(any_mass(random)));
    }
    scene
}

/// An arch of links between two points of the world. With hinges, three of its rows are redundant.
fn jointed_loop(random: &mut ChaCha8Rng) -> Scene {
    let (mut scene, links) = (Scene::new("loop"), random.random_range(3..8));
    scene.gravity.y = random.random_range(0.0..3.0);
    let has_hinges = random.random_bool(0.5);
    let (mut from, mut previous) = (Vector::x() * 0.5, WORLD.to_string());
    for link in 1..=links + 1 {
        let name = if link > links { WORLD.into() } else { format!("link-{link}") };
        scene.join(match has_hinges {
            true => Joint::revolute([&previous, &name], from, Vector::y()),
            false => Joint::ball([&previous, &name], from),
        });
        if link <= links {
            let (sin, cos) = (PI * f64::from(link) / f64::from(links)).sin_cos();
            let to = Vector::new(cos, 0.0, sin) * random.random_range(0.45..0.55);
            let mass = any_mass(random).sqrt();
            let body = Body::new(Shape::None).with_mass(mass).with_inertia([0.004 * mass; 3]);
            scene.add(body.named(&name).at((from + to) * 0.5));
            (from, previous) = (to, name);
        }
    }
    scene
}

/// Blocks that fall on the floor, tied in a row by springs of any stiffness, and perhaps to the world.
fn tied_blocks(random: &mut ChaCha8Rng) -> Scene {
    let (mut scene, stiffness) = (on_floor(), 10f64.powf(random.random_range(4.0..10.0)));
    let mut previous = random.random_bool(0.5).then(|| (WORLD.to_string(), Vector::z() * 0.5));
    for link in 1..random.random_range(3..9) {
        let place = Vector::new(0.25 * f64::from(link), 0.0, 0.5) + jitter(random, 0.03);
        let (name, anchor) = (link.to_string(), place + jitter(random, 0.03));
        let block = Body::new(Shape::cuboid([0.1; 3])).with_mass(any_mass(random));
        scene.add(block.named(&name).at(place).rotated(jitter(random, 2.0)));
        if let Some((other, from)) = previous.replace((name.clone(), anchor)) {
            scene.springs.push(Spring::new([&other, &name], [from, anchor], stiffness));
        }
    }
    scene
}

/// Bricks in a row, hinged or tied by ball joints, which hang from the world at their first end.
fn chain(random: &mut ChaCha8Rng) -> Scene {
    let (mut scene, mut previous, mut from) =
        (Scene::new("chain"), WORLD.to_string(), Vector::zeros());
    for link in 0..random.random_range(1..5) {
        let (name, span) = (link.to_string(), Vector::new(0.2, 0.0, -0.5) + jitter(random, 0.15));
        let brick = Body::new(Shape::cuboid(jitter(random, 0.05).add_scalar(0.15)));
        let brick = brick.named(&name).with_mass(any_mass(random).sqrt());
        scene.add(brick.at(from + span * 0.5).rotated(jitter(random, 2.0)));
        scene.join(match random.random_bool(0.5) {
            true => Joint::revolute([&previous, &name], from, jitter(random, 0.5) + Vector::y()),
            false => Joint::ball([&previous, &name], from),
        });
        (previous, from) = (name, from + span);
    }
    scene
}

type Kind = fn(&mut ChaCha8Rng) -> Scene;

fn any_of(kinds: &'static [Kind]) -> impl Strategy<Value = Scene> {
    (any::<u64>(), 0..kinds.len(), 0..2_usize).prop_map(|(seed, kind, scheme)| {
        let mut scene = kinds[kind](&mut ChaCha8Rng::seed_from_u64(seed));
        scene.stepping.scheme = SCHEMES[scheme];
        scene
    })
}

/// Either the default solver, or far too few sweeps.
fn any_solving() -> impl Strategy<Value = Solving> {
    prop_oneof![
        Just(Solving::default()),
        (1..6_u64).prop_map(|it| Solving::new(Law::COULOMB, it, 0.0))
    ]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn bodies_get_the_impulses_that_the_solver_returns(
        mut scene in any_of(&[stack, pile, jointed_loop, chain]),
        solving in any_solving(),
    ) {
        let solver = signorini_solvers::registry().build(&solving.solver).unwrap();
        scene.solving = solving.clone();
        let mut simulation = run(scene, 20);
        for _ in 0..10 {
            let (before, posed) = (simulation.bodies().to_vec(), simulation.problem().unwrap());
            let again = Run::new(&posed.problem).settings(solving.settings()).warm_start(&posed.warm_start);
            let solution = again.solve(solver.as_ref()).unwrap();
            watch(&mut simulation, 1, |_, report| assert_eq!(report.residual, solution.residual));
            prop_assert!(imbalance(&before, &simulation) < 1e-8);

            let Form::Rigid(rigid) = posed.problem.form() else { panic!("not rigid") };
            for (&body, [change, _]) in posed.bodies.iter().zip(rigid.twists(&solution.impulses)) {
                let found = simulation.bodies()[body as usize].velocity - before[body as usize].velocity;
                prop_assert!((found - simulation.scene().gravity * 0.01 - change).norm() < 1e-12);
            }
        }
    }

    #[test]
    fn far_bodies_change_no_bit(
        mut scene in any_of(&[stack, pile, jointed_loop, tied_blocks]),
        solving in any_solving(),
    ) {
        // A few sweeps would let stiff springs throw their bodies as far as the others.
        scene.solving = if scene.springs.is_empty() { solving } else { Solving::default() };
        let (alone, count) = (run(scene.clone(), 60), scene.bodies.len());
        // High above, a light grain that hits a heavy slab.
        scene.add(Body::new(Shape::cuboid([0.2, 0.2, 0.1])).at([0.0, 0.0, 50.0]).with_mass(1e4));
        scene.add(Body::new(Shape::sphere(1e-3)).at([0.0, 0.0, 50.3]).moving([0.0, 0.0, -9.0]));
        let together = run(scene, 60);
        prop_assert_eq!(alone.bodies(), &together.bodies()[..count]);
    }

    #[test]
    fn a_moving_frame_changes_nothing(
        mut scene in any_of(&[stack, jointed_loop, chain, tied_blocks]),
        velocity in crate::support::vector(5.0),
    ) {
        scene.solving.tolerance = 1e-9;
        let resting = run(scene.clone(), 25);
        scene.add(Body::fixed(Shape::None).named("frame"));
        let joints = scene.joints.iter_mut().flat_map(|joint| &mut joint.bodies);
        let ends = joints.chain(scene.springs.iter_mut().flat_map(|spring| &mut spring.bodies));
        ends.filter(|end| *end == WORLD).for_each(|end| *end = "frame".into());
        for body in &mut scene.bodies {
            let motion = Motion::Ramp { rate: velocity.norm() };
            match body.is_movable() {
                true => body.velocity += velocity,
                false => body.mobility = Mobility::Driven(vec![Movement::Translate { axis: velocity, motion }]),
            }
        }
        let moving = run(scene, 25);
        for (index, body) in resting.movable_bodies() {
            let miss = moving.bodies()[index].position - velocity * moving.time() - body.position;
            prop_assert!(miss.norm() < 1e-6, "{}", miss);
        }
    }

    /// Impulses act along chords, so the angular momentum errs by a share of the turn in one step.
    #[test]
    fn an_isolated_system_keeps_its_momenta(mut scene in any_of(&[pile, chain, tied_blocks]), seed: u64) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        (scene.gravity, scene.stepping.step) = (Vector::zeros(), 2e-3);
        scene.bodies.retain(Body::is_movable);
        scene.joints.retain(|joint| joint.bodies[0] != WORLD);
        scene.springs.retain(|spring| spring.bodies[0] != WORLD);
        let mut scale = 0.0;
        for body in &mut scene.bodies {
            body.velocity = jitter(&mut random, 0.5) + Vector::z() * (0.3 - body.position.z);
            body.angular_velocity = jitter(&mut random, 2.0);
            scale += body.mass.unwrap() * body.velocity.norm();
        }
        let mut simulation = Simulation::new(scene).unwrap();
        let before = momenta(&simulation);
        watch(&mut simulation, 300, |_, _| {});
        let after = momenta(&simulation);
        prop_assert!((after[0] - before[0]).norm() < 1e-10 * scale);
        prop_assert!((after[1] - before[1]).norm() < 2e-3 * scale, "{:?} to {:?}", before, after);
    }

    /// Nothing rubs or collides, so what the bodies lose in height they must have in speed.
    #[test]
    fn a_mechanism_keeps_its_energy(mut scene in any_of(&[chain])) {
        (scene.stepping.step, scene.no_contact) = (2e-3, vec![Default::default()]);
        let energies = Energies::of(scene, 1000);
        prop_assert!(energies.most_kinetic > 1e-3, "{:?}", energies);
        prop_assert!(energies.gained.max(energies.lost) < 0.03 * energies.most_kinetic, "{:?}", energies);
    }

    /// The bound is the energy of lifting every body by 5gh², which is 5 mm. Most of these scenes fall
    /// by half a metre, and a pile must gather the speed of its highest body's fall to the next.
    #[test]
    fn contacts_add_no_energy(
        mut scene in any_of(&[stack, pile, tied_blocks]),
        restitution in prop_oneof![Just(0.0), 0.0..0.8],
        friction in 0.0..1.0,
    ) {
        scene.material.friction = friction;
        if scene.stepping.scheme == Scheme::MoreauJean {
            scene.material.restitution = restitution;
        }
        let masses = || scene.bodies.iter().filter_map(|body| body.mass);
        let bound = GRAVITY * masses().sum::<f64>() * 5.0 * GRAVITY * scene.stepping.step.powi(2);
        let is_pile = masses().count() == 12;
        let least = if is_pile { masses().fold(f64::MAX, f64::min) * GRAVITY * 0.1 } else { 0.0 };
        let rings = scene.stepping.scheme == Scheme::MoreauJean && !scene.springs.is_empty();
        let energies = Energies::of(scene, 100);
        // At θ = ½ friction can do work on a spring that rings from step to step.
        let bound = bound + if rings { 0.1 * energies.most_kinetic } else { 0.0 };
        prop_assert!(energies.gained < bound, "{:?} against {}", energies, bound);
        prop_assert!(energies.most_kinetic >= least, "{:?} against {}", energies, least);
    }
}
