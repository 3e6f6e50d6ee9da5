//! Scene files and checkpoints.

use std::fs;
use std::path::{Path, PathBuf};

use signorini_multibody::{Scene, Simulation, Vector, catalogue};
use signorini_problem::Options;

use crate::scenes::small_scenes;
use crate::support::{assert_near, run, watch};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The fixture stands for files that users have saved, and must never change.
#[test]
fn version_1_keeps_its_meaning() {
    let scene = Scene::read(in_crate("tests/fixtures/scene-v1.json")).unwrap();
    assert_eq!(scene.name, "first");
    let simulation = run(scene, 1000);
    let body = |name: &str| simulation.bodies()[simulation.scene().find(name).unwrap()];
    // After a second: thrown, pushed and falling; a quarter period; half way; held by the spring.
    for (name, expected) in [
        ("stone", [1.0, 1.0, -1.0]),
        ("slider", [0.25, 5.0, 0.0]),
        ("lift", [0.0, 0.0, -8.5]),
        ("weight", [0.0, -5.0, 0.0]),
    ] {
        assert_near((body(name).position - Vector::from(expected)).norm(), 0.0, 1e-3);
    }
    assert!(!body("late").present);
}

/// Saved after 10 steps of 0.01 s under a gravity of 10: 2 kg rest on the floor, 3 kg hang from a
/// rod, and a stone falls from a height of 20.
#[test]
fn a_version_1_checkpoint_keeps_its_meaning() {
    let mut simulation = Simulation::resume(in_crate("tests/fixtures/checkpoint-v1.json")).unwrap();
    assert_eq!(simulation.steps(), 10);
    let warm_start = simulation.problem().unwrap().warm_start;
    assert_near(warm_start[0], 2.0 * 10.0 * 0.01, 1e-9);
    assert_near(warm_start[3].abs(), 3.0 * 10.0 * 0.01, 1e-9);

    watch(&mut simulation, 90, |_, _| {});
    let body = |name: &str| simulation.bodies()[simulation.scene().find(name).unwrap()];
    // Step k falls by k·g·h².
    assert_near(body("stone").position.z, 20.0 - 5050.0 * 10.0 * 1e-4, 1e-9);
    assert!(body("late").present);
}

#[test]
fn a_scene_is_read_as_editors_save_it() {
    let clean = in_crate("tests/fixtures/scene-v1.json");
    let text = fs::read_to_string(&clean).unwrap().replace('\n', "\r\n");
    let text = text.replace("\"seed\": 3", "\"seed\": 3.0").replace("0.001", "1.0D-3");
    let marked = format!("\u{feff}{text}");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ma scène");
    for bytes in [text.as_bytes(), marked.as_bytes(), &wide] {
        fs::write(&path, bytes).unwrap();
        assert!(Scene::read(&path).unwrap() == Scene::read(&clean).unwrap());
    }
}

#[test]
fn every_built_in_scene_survives_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.json");
    for scene in small_scenes() {
        scene.write(&path).unwrap();
        assert!(Scene::read(&path).unwrap() == scene, "{}", scene.name);
    }
}

#[test]
fn the_examples_run() {
    let pendulum = run(Scene::read(in_crate("../../problems/scenes/pendulum.json")).unwrap(), 750);
    assert_eq!(pendulum.scene().name, "pendulum");
    let skittle = pendulum.bodies()[pendulum.scene().find("skittle").unwrap()];
    // Knocked over, it lies at the height of its radius.
    assert_near(skittle.position.z, 0.08, 1e-3);

    let funnel = run(Scene::read(in_crate("../../problems/scenes/funnel.json")).unwrap(), 400);
    assert!(funnel.movable_bodies().any(|(_, body)| body.position.z < 0.5));
}

#[test]
fn a_file_takes_the_common_keys() {
    let path = in_crate("../../problems/scenes/pendulum.json");
    let load = |key: &str| catalogue::load(path.to_str().unwrap(), Options::parse([key]).unwrap());
    let scene = load("mu=0.125").unwrap();
    assert_eq!((scene.material.friction, scene.stepping.step), (0.125, 0.002));
    assert!(load("spheres=3").unwrap_err().to_string().contains("unknown parameter \"spheres\""));
}

#[test]
fn bad_files_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.json");
    let good = fs::read_to_string(in_crate("../../problems/scenes/pendulum.json")).unwrap();
    for (from, to, cause) in [
        ("\"version\": 1", "\"version\": 4", "newer than this program"),
        ("ccp-scene", "ccp", "its format is \"ccp\""),
        ("\"mass\": 5", "\"mass\": 0", "body \"arm\": mass is 0"),
        ("\"mass\": 5", "\"mas\": 5", "did you mean \"mass\"?"),
        ("\"sphere\"", "\"spere\"", "did you mean \"sphere\"?"),
        ("[\"arm\", \"bob\"]", "[\"arm\", \"ghost\"]", "ghost"),
        (&good, "{}", "no \"bodies\""),
    ] {
        fs::write(&path, good.replace(from, to)).unwrap();
        let message = Scene::read(&path).unwrap_err().to_string();
        assert!(message.contains("mine.json") && message.contains(cause), "{to}: {message}");
    }
}

/// They use what version 2 added. The checkpoints are of the scene's fifth step.
#[test]
fn stored_files_of_later_versions_open_and_run() {
    let folder = in_crate("../../tests/fixtures/scene-v2");
    let fresh = Simulation::new(Scene::read(folder.join("scene.json")).unwrap()).unwrap();
    let newest = Simulation::resume(in_crate("tests/fixtures/checkpoint-v3.json")).unwrap();
    assert!(newest.contact_forces().iter().any(|contact| contact.force.z > 0.0));
    for mut simulation in
        [fresh, Simulation::resume(folder.join("checkpoint.json")).unwrap(), newest]
    {
        let left = 150 - simulation.steps();
        watch(&mut simulation, left, |_, _| {});
        let body = |name| simulation.bodies()[simulation.scene().find(name).unwrap()];
        // It lies on the step of an L-shaped mesh.
        assert_near(body("cube").position.z, 0.14, 1e-4);
        // From 0.5 m/s, rolling friction of 0.01 m slows a ball of 0.1 m by g/14.
        assert_near(body("ball").position.x, 1.0 + 0.25 * 7.0 / 9.81, 5e-3);
        // The drive's 1000 N/m yields to the effort of 10 N.
        assert_near(body("slider").position.x, 0.21, 1e-4);
        assert_near(body("bob").position.z, 1.0 - 9.81 / 1e6, 1e-7);
    }
}

#[test]
fn version_3_keeps_its_meaning() {
    let scene = Scene::read(in_crate("tests/fixtures/scene-v3.json")).unwrap();
    assert_eq!((scene.solving.solver.as_str(), scene.solving.work), ("auto", 4_000_000));
    let simulation = run(scene, 50);
    // A ball has dropped to the bottom of a hollow crate, which stands on the floor.
    assert_near(simulation.bodies()[1].position.z, 0.5, 1e-6);
    assert_near(simulation.bodies()[2].position.z, 0.1, 1e-6);
}

#[test]
fn only_a_file_that_names_no_solver_gets_the_default_law() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (solving, expected) in [
        (r#"{"iterations": 7}"#, ("auto", "coulomb", 7, 1e-6)),
        (r#"{"solver": "pgs"}"#, ("pgs", "convex", 80, 0.0)),
    ] {
        let body = r#"{"shape": {"type": "sphere", "radius": 1}}"#;
        fs::write(&file, format!(r#"{{"solving": {solving}, "bodies": [{body}]}}"#)).unwrap();
        let found = Scene::read(&file).unwrap().solving;
        assert_eq!((&*found.solver, &*found.law, found.iterations, found.tolerance), expected);
    }
}
