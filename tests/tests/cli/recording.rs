//! What `simulate` and `generate` record and warn of.

use std::collections::HashMap;
use std::fs;

use serde_json::json;

use crate::support::Folder;

/// A ball of 2 kg on the floor, and a bob of 3 kg that hangs from a hinge.
const SCENE: &str = r#"{"format": "ccp-scene", "version": 1, "gravity": [0, 0, -10],
    "solving": {"iterations": 500},
    "bodies": [
     {"name": "bob", "shape": {"type": "sphere", "radius": 0.5}, "position": [5, 0, 2], "mass": 3},
     {"shape": {"type": "plane", "normal": [0, 0, 1]}, "mobility": "fixed"},
     {"shape": {"type": "sphere", "radius": 0.1}, "position": [1, 0, 0.1], "mass": 2}],
    "joints": [{"type": "revolute", "bodies": ["world", "bob"], "anchor": [5, 0, 3], "axis": [0, 1, 0]}]}"#;

/// Asserts a table's number of rows, and some cells of its last one.
#[track_caller]
fn assert_ends_with(folder: &Folder, name: &str, rows: usize, expected: &[(&str, f64)]) {
    let text = folder.text(name);
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines.len(), 1 + rows, "{text}");
    let values = lines[rows].split(',').map(|cell| cell.parse::<f64>().unwrap());
    let last: HashMap<&str, f64> = lines[0].split(',').zip(values).collect();
    for (column, value) in expected {
        assert!((last[column] - value).abs() < 1e-6, "{column} is not {value}: {text}");
    }
}

#[test]
fn contacts_bodies_and_joints_are_recorded() {
    let folder = Folder::with(&[("s.json", SCENE)]);
    folder.run("simulate s.json --steps 7 --out run --record-every 3 --vtk frames", 0);
    let contact = [("step", 6.0), ("first", 1.0), ("second", 2.0), ("x", 1.0), ("nz", 1.0)];
    assert_ends_with(&folder, "run/contacts.csv", 2, &contact);
    assert_ends_with(&folder, "run/contacts.csv", 2, &[("fz", 20.0), ("state", 1.0)]);
    assert_ends_with(
        &folder,
        "run/trajectory.csv",
        4,
        &[("time", 0.06), ("z", 0.1), ("index", 2.0)],
    );
    assert_ends_with(&folder, "run/joints.csv", 2, &[("joint", 0.0), ("fz", 30.0), ("rate", 0.0)]);

    let frame = fs::read(folder.path("frames/step-000007.vtu")).unwrap();
    let has = |bytes: &[u8]| frame.windows(bytes.len()).any(|window| window == bytes);
    assert!(has(b"<CellData>") && has(&20_f32.to_le_bytes()) && has(&30_f32.to_le_bytes()));
}

#[test]
fn a_recording_resumes_and_spares_foreign_files() {
    let folder = Folder::with(&[("contacts.csv", "name,telephone\n")]);
    let command = "simulate packing --set spheres=30 --set start=dense --record-every 2";
    folder.run(&format!("{command} --steps 9 --out whole"), 0);
    folder.run(&format!("{command} --steps 5 --out parts --checkpoint-every 5"), 0);
    folder.run(&format!("{command} --steps 9 --out parts --resume"), 0);
    for name in ["contacts.csv", "trajectory.csv", "joints.csv"] {
        assert!(folder.text(&format!("parts/{name}")) == folder.text(&format!("whole/{name}")));
    }
    folder.refuses(&format!("{command} --steps 2 --out ."), "contacts.csv");
}

#[test]
fn a_saved_problem_is_traced_to_its_scene() {
    let folder = Folder::with(&[("s.json", SCENE)]);
    folder.run("generate s.json --steps 2 --output p.json --origins p.csv", 0);
    let hinge = [("cone", 5.0), ("row", 7.0), ("first", -1.0), ("second", 0.0), ("joint", 0.0)];
    assert_ends_with(&folder, "p.csv", 6, &hinge);
    assert_ends_with(&folder, "p.csv", 6, &[("problem_second", 1.0), ("x", 5.0), ("z", 3.0)]);
    assert!(folder.text("p.csv").contains("\n0,0,1,2,-1,0,-1,-1,1.0,0.0,"));
    folder.run("simulate s.json --steps 2 --out run --problems-every 2 --origins", 0);
    assert_eq!(folder.text("run/origins/step-000002.csv"), folder.text("p.csv"));
    folder.refuses("generate s.json --output q.json --origins s.json", "s.json");
    folder.refuses("generate s.json --output q.json --origins ./q.json", "the same file");
}

#[test]
fn a_bad_run_warns_once_of_each_concern() {
    let folder = Folder::with(&[("s.json", SCENE)]);
    let sound = folder.run("simulate s.json --steps 50 --json", 0);
    assert_eq!((&sound.json()["warnings"], sound.stderr.as_str()), (&json!([]), ""));

    let unsolved = "simulate s.json --steps 50 --json --max-iter 0 --set stabilization=none";
    let printed = folder.run(unsolved, 0);
    assert_eq!(printed.json()["warnings"], json!(["unsolved", "overlap", "open-joint"]));
    assert_eq!(printed.stderr.matches("warning: step ").count(), 3, "{}", printed.stderr);
}

#[test]
fn generate_says_when_zero_impulses_solve_its_problem() {
    let folder = Folder::with(&[("s.csv", "x,y,z,radius\n0,0,0.52,0.5\n")]);
    let command = "generate packing --set from=s.csv --set width=8 --output p.json";
    assert!(folder.run(command, 0).stderr.contains("zero impulses solve"));
    assert_eq!(folder.run(&format!("{command} --steps 20"), 0).stderr, "");
}

/// Version 0.1 wrote the fixtures, with this command and `--steps 3 --checkpoint-every 3`.
#[test]
fn a_run_of_version_0_1_goes_on_with_its_own_stabilisation() {
    let folder = Folder::with(&[
        ("checkpoint.json", include_str!("../../fixtures/run-0.1/checkpoint.json")),
        ("steps.csv", include_str!("../../fixtures/run-0.1/steps.csv")),
    ]);
    folder.run("simulate column --set height=2 --out . --steps 10 --resume", 0);
    assert_ends_with(&folder, "steps.csv", 10, &[("time", 0.1), ("kinetic_energy", 0.0)]);
    let saved = folder.json("checkpoint.json");
    assert_eq!(saved["scene"]["stepping"]["stabilization"]["type"], "clamped");
    assert_eq!(saved["version"], 3);
}
