//! Springs and dampers of any strength, at the default solver.

use signorini_multibody::{Body, GRAVITY, Scene, Scheme, Shape, Simulation, Spring, Vector, WORLD};

use crate::support::{Energies, SCHEMES, assert_near, last, run, run_watching};

/// 1 kg at `place`, tied to the origin.
fn tied(scheme: Scheme, place: [f64; 3], stiffness: f64, damping: f64) -> Scene {
    let mut scene = Scene::new("test");
    scene.stepping.scheme = scheme;
    scene.add(Body::new(Shape::sphere(0.05)).named("bob").with_mass(1.0).at(place));
    scene.springs.push(Spring::new([WORLD, "bob"], [[0.0; 3], place], stiffness));
    scene.springs[0].damping = damping;
    scene
}

#[test]
fn a_strong_damper_creeps() {
    for (scheme, damping) in SCHEMES.into_iter().flat_map(|it| [(it, 205.0_f64), (it, 1e5)]) {
        let scene = tied(scheme, [0.0, 0.0, -1.0], 100.0, damping);
        // The roots of s² + c·s + k. After a second only the slow one is left.
        let fast = -0.5 * damping - (0.25 * damping * damping - 100.0).sqrt();
        let slow = 100.0 / fast;
        let sag = GRAVITY / 100.0 * (1.0 - fast / (fast - slow) * slow.exp());
        assert_near(-1.0 - last(&run(scene.clone(), 100)).position.z, sag, 0.01 * sag);
        assert!(Energies::of(scene, 100).gained < 1e-9);
    }
}

#[test]
fn a_stiff_spring_settles_under_its_load() {
    for stiffness in [1e5, 1e7, 1e12] {
        let mut scene = tied(Scheme::AnitescuTasora, [0.0, 0.0, -1.0], stiffness, 0.0);
        scene.solving.tolerance = 1e-14;
        assert_near(last(&run(scene, 200)).position.z, -1.0 - GRAVITY / stiffness, 1e-12);
    }
}

/// Released level, it has 9.81 J to fall through.
#[test]
fn a_swinging_spring_keeps_its_energy_at_the_midpoint() {
    for stiffness in [1e3, 1e5, 1e9] {
        let energies = Energies::of(tied(Scheme::MoreauJean, [1.0, 0.0, 0.0], stiffness, 0.0), 500);
        assert!(energies.gained < 0.02 && energies.lost < 0.02, "{stiffness}: {energies:?}");
    }
}

/// Its velocity is half a step behind its position, so the energy swings by m·g·v·h/2 either way.
#[test]
fn a_swinging_spring_keeps_its_energy_on_average() {
    for stiffness in [1e5, 1e9] {
        let scene = tied(Scheme::AnitescuTasora, [1.0, 0.0, 0.0], stiffness, 0.0);
        let energies = Energies::of(scene, 500);
        assert!(energies.gained.max(energies.lost) < 0.2, "{stiffness}: {energies:?}");
    }
}

#[test]
fn a_stiff_spring_of_no_length_holds_a_corner() {
    for scheme in SCHEMES {
        let mut scene = tied(scheme, [0.0; 3], 1e7, 100.0);
        scene.bodies[0] =
            Body::new(Shape::cuboid([0.4; 3])).named("bob").with_mass(1.0).at([0.2; 3]);
        let energies = Energies::of(scene.clone(), 300);
        assert!(energies.gained < 0.05 * energies.most_kinetic, "{scheme:?}: {energies:?}");
        let bob = last(&run(scene, 300));
        assert_near((bob.position - bob.orientation * Vector::repeat(0.2)).norm(), 0.0, 1e-3);
    }
}

#[test]
fn a_soft_spring_needs_no_row_and_keeps_its_amplitude() {
    let mut scene = tied(Scheme::AnitescuTasora, [1.0, 0.0, 0.0], 100.0, 0.0);
    (scene.gravity, scene.bodies[0].velocity) = (Vector::zeros(), Vector::x());
    assert_eq!(Simulation::new(scene.clone()).unwrap().problem().unwrap().problem.rows(), 0);
    // Its 0.5 J swing by ωh/2 either way.
    let energies = Energies::of(scene, 5000);
    assert!(energies.gained + energies.lost < 0.051, "{energies:?}");
}

/// Sweeps are far too slow for these: a long chain, and a heavy weight below a light one.
#[test]
fn hanging_chains_carry_their_weight() {
    for (scheme, (links, last_mass)) in
        SCHEMES.into_iter().flat_map(|it| [(it, (90, 1.0)), (it, (2, 1000.0))])
    {
        let (mut scene, mut above) = (Scene::new("chain"), WORLD.to_string());
        scene.stepping.scheme = scheme;
        for link in 1..=links {
            let (name, mass) = (link.to_string(), if link == links { last_mass } else { 1.0 });
            let ends = [link - 1, link].map(|at| [0.0, 0.0, -0.1 * f64::from(at)]);
            scene.add(Body::new(Shape::sphere(0.02)).named(&name).with_mass(mass).at(ends[1]));
            scene.springs.push(Spring::new([&above, &name], ends, 1e9));
            above = name;
        }
        // Each spring stretches under all that hangs on it, and by twice that if it rings.
        let sag: f64 = (0..links).map(|below| (f64::from(below) + last_mass) * GRAVITY / 1e9).sum();
        run_watching(scene, 100, |simulation, _| {
            assert_near(-0.1 * f64::from(links) - last(simulation).position.z, sag, 1.3 * sag);
        });
    }
}
