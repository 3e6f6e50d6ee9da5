//! The scenes of the papers, at small sizes.

use std::f64::consts::{PI, TAU};

use signorini_multibody::{BodyState, Scene, Shape, Simulation, Solving, Vector, catalogue};
use signorini_problem::{Law, Options};

use crate::support::{assert_near, built, run, run_watching};

/// Every built-in scene.
pub fn small_scenes() -> Vec<Scene> {
    let keys = |name: &str| match name {
        "packing" | "silo" => "spheres=1500",
        "shaker" => "spheres=1500 drive=crank",
        "pebble-bed" => "pebbles=1500",
        "forklifts" => "trucks=9",
        _ => "",
    };
    catalogue::entries().iter().map(|entry| built(entry.name(), keys(entry.name()))).collect()
}

fn body(simulation: &Simulation, name: &str) -> BodyState {
    simulation.bodies()[simulation.scene().find(name).unwrap()]
}

fn spheres(scene: &Scene) -> Vec<(Vector, f64)> {
    let sphere = |body: &signorini_multibody::Body| match body.shape {
        Shape::Sphere { radius } => Some((body.position, radius)),
        _ => None,
    };
    scene.bodies.iter().filter_map(sphere).collect()
}

#[test]
fn every_scene_has_the_same_bits_on_one_and_two_threads() {
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let end = |scene| format!("{:?}", run(scene, 4).bodies());
        pool.install(|| small_scenes().into_iter().map(end).collect::<Vec<_>>())
    });
    for ((one, two), entry) in one.iter().zip(&two).zip(catalogue::entries()) {
        assert!(one == two, "{}", entry.name());
    }
}

#[test]
fn every_granular_scene_takes_a_spread_and_a_shape() {
    for name in ["packing", "shaker", "brazil-nut", "silo", "pebble-bed", "heap"] {
        let count =
            if name == "pebble-bed" { "pebbles=200 graphite_size=1" } else { "spheres=200" };
        let largest = spheres(&built(name, count))[0].1;
        let spread = spheres(&built(name, &format!("{count} spread=0.4")));
        let shares = || spread[..200].iter().map(|sphere| sphere.1 / largest);
        assert!(shares().all(|share| 0.6 < share && share <= 1.0), "{name}");
        assert_near(shares().sum::<f64>() / 200.0, 0.8, 0.03);

        let mixed = built(name, &format!("{count} spread=0.4 shape=mixed"));
        let hulls = mixed.bodies.iter().filter(|body| matches!(body.shape, Shape::Hull { .. }));
        assert_eq!(hulls.count(), 40, "{name}");
        let start = run(mixed, 0);
        for contact in start.contacts() {
            // The flat sectors of a round wall lie up to 0.13% of its radius inside it.
            let is_grain = |&body: &u32| start.scene().bodies[body as usize].is_movable();
            let sag = if contact.bodies.iter().all(is_grain) { 0.0 } else { 0.0013 };
            assert!(contact.gap > -1e-3 * largest - sag * contact.point.xy().norm(), "{name}");
        }
    }
}

#[test]
fn piles_start_touching_without_overlap_and_follow_the_seed() {
    for (name, keys) in [
        ("shaker", "spheres=400"),
        ("brazil-nut", "scheme=anitescu-tasora"),
        ("silo", "spheres=700"),
        ("pebble-bed", "pebbles=700"),
    ] {
        let scene = built(name, keys);
        assert!(spheres(&scene) != spheres(&built(name, &format!("{keys} seed=2"))), "{name}");
        let (count, radius) = (spheres(&scene).len(), spheres(&scene)[0].1);
        let simulation = Simulation::new(scene).unwrap();
        let gaps = || simulation.contacts().iter().map(|contact| contact.gap / radius);
        assert!(gaps().all(|gap| gap > -1e-4), "{name}: {:?}", gaps().reduce(f64::min));
        // Three supports for each sphere but those on the floor.
        assert!(gaps().filter(|&gap| gap < 0.01).count() > 5 * count / 2, "{name}");
    }
}

/// Sequential deposition is known to fill 58% of space.
#[test]
fn a_pile_is_as_dense_as_deposition_makes_it() {
    let scene = built("shaker", "spheres=6000 intruders=0 radius=1 width=36");
    let inside = |(at, _): &&(Vector, f64)| at.xy().amax() < 13.0 && (6.0..26.0).contains(&at.z);
    let count = spheres(&scene).iter().filter(inside).count();
    assert_near(count as f64 * 4.0 / 3.0 * PI / (26.0 * 26.0 * 20.0), 0.58, 0.02);
}

#[test]
fn the_shaker_keeps_penetration_under_the_papers_bound() {
    let scene = built("shaker", "spheres=300 intruders=0 width=0.3 frequency=20 amplitude=0.0015");
    assert_eq!(scene.solving.iterations, 40);
    let mut over = 0;
    run_watching(scene, 1000, |_, report| {
        over += u32::from(report.step > 300 && report.max_penetration >= 0.002 * 0.026);
    });
    assert!(over <= 7, "{over} of 700 steps");
}

#[test]
fn both_drives_give_the_box_its_stroke() {
    // The rod's slant adds A²/2L to the crank's stroke, which is 0.4 mm here.
    for (drive, rows, tolerance) in [("vertical", 0, 1e-12), ("crank", 30, 1e-3)] {
        let scene = built("shaker", &format!("spheres=60 intruders=0 width=0.2 drive={drive}"));
        let index = scene.find("box").unwrap();
        run_watching(scene, 150, |simulation, report| {
            let pose = simulation.pose(index);
            assert_near(
                pose.translation.z,
                0.01 * (1.0 - (TAU * 10.0 * report.time).cos()),
                tolerance,
            );
            assert_near(pose.rotation.angle(), 0.0, 0.01);
            // Five links of six freedoms each: no row is redundant.
            assert_eq!(report.bilateral_rows, rows);
        });
    }
}

#[test]
fn the_shaker_can_be_poured() {
    let simulation = run(built("shaker", "spheres=200 intruders=0 width=0.3 pour=500"), 100);
    assert_near(simulation.movable_bodies().count() as f64, 500.0 * simulation.time(), 2.0);
}

#[test]
fn the_wall_follows_the_sinking_ground() {
    let simulation = run(built("masonry", "courses=3 blocks=6 settlement=0.04 duration=0.4"), 250);
    let blocks: Vec<usize> = simulation.scene().group("blocks").collect();
    assert_eq!(blocks.len(), 6 + 7 + 6);
    let sunk = |index: usize| 0.125 - simulation.bodies()[blocks[index]].position.z;
    assert_near(sunk(0), 0.0, 1e-3);
    assert_near(sunk(5), 0.04, 5e-3);
}

#[test]
fn the_silo_drains_into_its_bin_or_out_of_the_scene() {
    let [caught, lost] =
        ["true", "false"].map(|bin| run(built("silo", &format!("spheres=300 bin={bin}")), 60));
    assert_eq!(caught.movable_bodies().count(), 300);
    assert!(caught.movable_bodies().filter(|(_, sphere)| sphere.position.z < 0.0).count() > 60);
    assert!(lost.movable_bodies().count() < 280);
}

#[test]
fn pebbles_of_both_kinds_come_back_at_the_top() {
    let simulation = run(built("pebble-bed", "pebbles=500"), 60);
    let scene = simulation.scene();
    for group in ["fuel", "graphite"] {
        let rose = |&index: &usize| {
            simulation.bodies()[index].position.z > scene.bodies[index].position.z + 0.3
        };
        assert!(scene.group(group).filter(rose).count() > 5, "{group}");
    }
    assert!(simulation.movable_bodies().count() > 450);
}

#[test]
fn a_guide_ring_keeps_the_kinds_apart_at_the_top() {
    let scene = built("pebble-bed", "pebbles=900 width=0.7 guide=0.2");
    let Shape::Revolution { profile } = &scene.bodies[scene.find("guide").unwrap()].shape else {
        panic!("the guide is no ring");
    };
    let ([radius, low], start) = (profile[0], scene.bodies.clone());
    let mut deepest = 0.0_f64;
    let simulation = run_watching(scene, 50, |_, it| deepest = deepest.max(it.max_penetration));
    assert!(deepest < 0.003, "{deepest}");
    let poured = simulation.movable_bodies().filter(|(index, now)| {
        now.position.z > low && now.position.z > start[*index].position.z + 0.3
    });
    let sides =
        poured.map(|(index, now)| (&*start[index].group, now.position.xy().norm() < radius));
    let sides: Vec<_> = sides.collect();
    assert!(
        sides.len() > 20 && sides.iter().all(|&(group, inside)| inside == (group == "graphite"))
    );
}

#[test]
fn wheels_take_the_mass_that_is_given() {
    let simulation = Simulation::new(built("forklifts", "wheel_mass=60")).unwrap();
    let masses = simulation.scene().group("wheels").map(|wheel| simulation.mass(wheel));
    assert_eq!(Vec::from_iter(masses), [60.0; 4]);
}

#[test]
fn a_forklift_lifts_and_carries_its_pallet_and_drifts_less_with_more_iterations() {
    let drift = [100, 400].map(|iterations| {
        let mut scene = built("forklifts", "");
        scene.solving = Solving::new(Law::CONVEX, iterations, 0.0);
        let mut drift = 0.0_f64;
        let simulation = run_watching(scene, 1400, |_, report| {
            assert_eq!((report.bodies, report.bilateral_rows), (8, 34));
            drift = drift.max(report.joint_drift);
        });
        let pose = |name: &str| simulation.pose(simulation.scene().find(name).unwrap());
        let (pallet, frame) = (body(&simulation, "pallet-0").position, pose("frame-0"));
        assert!(pallet.z > 0.6 && pallet.y > 1.5, "the pallet is at {pallet}");
        let on_forks = pose("carriage-0").inverse() * pose("pallet-0");
        assert_near(
            (on_forks.translation.vector - Vector::new(1.16, 0.0, -0.02)).norm(),
            0.0,
            0.05,
        );
        assert!(frame.rotation.euler_angles().2 > 1.0, "the truck has turned left");
        let (_, tilt, _) = (frame.inverse() * pose("mast-0")).rotation.euler_angles();
        assert_near(tilt.to_degrees(), -5.0, 0.05);
        drift
    });
    assert!(drift[1] < drift[0], "{drift:?}");
}

#[test]
fn impossible_keys_are_refused_by_name() {
    for (name, key, cause) in [
        ("shaker", "width=0.1", "cannot fit"),
        ("brazil-nut", "width=3", "cannot fit"),
        ("silo", "outlet=0.05", "cannot fit"),
        ("pebble-bed", "width=0", "cannot fit"),
        ("forklifts", "wheel_mass=0", "wheel_mass"),
        ("masonry", "joint=0.3", "joint is 0.3"),
        ("forklifts", "trucks=0", "trucks"),
    ] {
        let message =
            catalogue::build(name, Options::parse([key]).unwrap()).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}

/// The slope of the cone that has the heap's volume and the height of its centre of mass, in degrees.
fn angle_of_repose(keys: &str) -> f64 {
    let (count, radius) = (250.0, 0.01_f64);
    let simulation = run(built("heap", &format!("spheres={count} {keys}")), 900);
    assert!(simulation.bodies().iter().all(|body| body.present));
    let heights = simulation.movable_bodies().map(|(_, body)| body.position.z);
    let height = 4.0 * heights.sum::<f64>() / count;
    let volume = count * 4.0 / 3.0 * PI * radius.powi(3) / 0.55;
    (PI * height.powi(3) / (3.0 * volume)).sqrt().atan().to_degrees()
}

#[test]
fn a_heap_is_steeper_with_more_rolling_friction() {
    // Pouring is chaotic, and one heap of this size is off by 2° or so.
    let mean = |mu: f64| {
        let angle = |seed: u64| angle_of_repose(&format!("rolling_friction={mu} seed={seed}"));
        (1..=3).map(angle).sum::<f64>() / 3.0
    };
    let angles = [0.0, 0.001, 0.003].map(mean);
    assert!(angles.windows(2).all(|pair| pair[1] > pair[0] + 8.0), "{angles:?}");
}

#[test]
fn the_gripper_lifts_its_cup_if_friction_can_carry_the_weight() {
    // 2·mu·force equals the weight at 4.9 N.
    for (force, rise) in [(4.7, 0.0), (5.4, 0.1)] {
        let simulation = run(built("gripper", &format!("force={force} mass=0.5 mu=0.5")), 440);
        let cup = simulation.pose(simulation.scene().find("cup").unwrap()).translation.z;
        assert_near(cup, rise, 1e-3);
        assert_near(body(&simulation, "ball").position.z - cup, 0.036, 1e-3);
        if rise > 0.0 {
            let finger = simulation.scene().find_joint("left").unwrap();
            assert_near(simulation.joints()[finger].effort, force, 1e-6);
        }
    }
}

#[test]
fn mechanisms_stacks_and_small_piles_are_solved_at_their_defaults() {
    for (name, keys) in [
        ("masonry", "courses=4 blocks=4"),
        ("forklifts", ""),
        ("column", "mass_ratio=1000"),
        ("gripper", ""),
        ("packing", "spheres=40 width=10"),
    ] {
        let mut solved = 0;
        run_watching(built(name, keys), 100, |_, report| {
            solved += u32::from(report.residual <= 1e-4)
        });
        assert!(solved >= 95, "{name}: {solved}");
    }
}

/// The farthest that any body has moved after so many steps.
fn travel(scene: Scene, steps: u64) -> f64 {
    let (start, end) = (run(scene.clone(), 0), run(scene, steps));
    let distance = |(a, b): (&BodyState, &BodyState)| (a.position - b.position).norm();
    start.bodies().iter().zip(end.bodies()).map(distance).fold(0.0, f64::max)
}

/// A semicircle holds its line of thrust if it is at least 0.1075 of its radius thick.
#[test]
fn an_arch_stands_only_if_it_is_thick_enough() {
    let arch = |thickness| built("arch", &format!("spread=0 step=0.005 thickness={thickness}"));
    assert!(travel(arch(0.12), 100) < 1e-5 && travel(arch(0.095), 100) > 1e-3);
}

/// The moments about a foot give a thrust of ½·tan(lean) times a card's weight: 0.18, or 0.15 less the
/// card's thickness. At the ridge the normal is that of a card's face, which needs tan(lean) = 0.36.
#[test]
fn two_cards_stand_only_with_enough_friction() {
    let pair = |mu| built("cards", &format!("storeys=1 mu={mu}"));
    assert!(travel(pair(0.4), 100) < 1e-6 && travel(pair(0.12), 100) > 1e-4);
    assert!(travel(built("cards", "storeys=3"), 100) < 1e-6);
}

/// Twenty links of 5 cm and the load's radius make 1.075 m. A ring's corners add a little.
#[test]
fn rings_hold_a_heavy_load_as_they_wrap_around_a_peg() {
    let scene = built("chain", "link=ring mass_ratio=3000");
    run_watching(scene, 400, |simulation, report| {
        assert!(report.relative_penetration < 0.1, "{report:?}");
        assert!(body(simulation, "load").position.norm() < 1.075 * 1.03);
    });
}

#[test]
fn a_chain_swings_as_a_pendulum() {
    // Four links of 5 cm, and the radius of the load. A ball joint adds the load's turning to its inertia.
    let (length, radius) = (0.275, 0.075);
    let quarter = 0.5 * PI * f64::sqrt((length + 0.4 * radius * radius / length) / 9.81);
    for link in ["rod", "ring"] {
        let keys = format!("links=4 angle=10 peg=false mass_ratio=1000 link={link}");
        let load = body(&run(built("chain", &keys), (quarter / 0.002).round() as u64), "load");
        assert_near(load.position.x, 0.0, 0.003);
        assert_near(load.position.z, -length, 0.001);
    }
}
