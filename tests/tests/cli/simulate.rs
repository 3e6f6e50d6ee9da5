//! `signorini generate`, `simulate` and `scenes`.

use std::fs;

use crate::support::{Folder, assert_close};

fn lines(folder: &Folder, name: &str) -> Vec<String> {
    fs::read_to_string(folder.path(name)).unwrap().lines().map(String::from).collect()
}

#[test]
fn a_sphere_from_a_file_falls() {
    let folder = Folder::with(&[("s.csv", "x,y,z,radius\n0,0,0.5,0.5\n2,0,10,0.25\n")]);
    let run = "simulate packing --set from=s.csv --set width=8 --steps 10 --out run --json";
    let summary = folder.run(run, 0).json();
    for (key, value) in [("bodies", 2.0), ("contacts", 1.0), ("bilateral_rows", 0.0)] {
        assert_close(&summary[key], &[value]);
    }
    assert!(summary["median_step_seconds"].is_f64());
    assert_eq!(lines(&folder, "run/steps.csv").len(), 11);
    let bodies = lines(&folder, "run/bodies.csv");
    assert!(bodies[0].starts_with("x,y,z,vx,vy,vz,radius,"));
    let falling = bodies[2].split(',').take(7).map(|cell| cell.parse::<f64>().unwrap()).collect();
    assert_close(&falling, &[2.0, 0.0, 10.0 - 55.0 * 9.81e-4, 0.0, 0.0, -0.981, 0.25]);
}

#[test]
fn a_generated_problem_has_its_law_and_its_answer() {
    let folder = Folder::with(&[]);
    folder.run(
        "generate column --set height=2 --law coulomb --max-iter 999 --tol 0 --steps 2 --output p.json",
        0,
    );
    let solution = folder.run("solve p.json --solver pgs --json", 0).json();
    assert_eq!(solution["law"], "coulomb");
    assert_close(&solution["impulses"], &[0.981, 0.0, 0.0, 1.962, 0.0, 0.0]);
    folder.run(
        "simulate column --set height=2 --law coulomb --max-iter 999 --tol 0 --steps 5 --out run --problems-every 2",
        0,
    );
    assert_eq!(folder.json("run/problems/step-000002.json"), folder.json("p.json"));
    assert_eq!(
        fs::read_dir(folder.path("run/problems")).unwrap().count(),
        3,
        "two, and their list"
    );
}

#[test]
fn a_run_resumes_to_the_same_files() {
    let (folder, scene) = (Folder::with(&[]), "simulate packing --set spheres=30");
    folder.run(&format!("{scene} --steps 9 --out whole"), 0);
    folder.run(&format!("{scene} --steps 4 --out parts --checkpoint-every 2"), 0);
    folder.refuses(&format!("{scene} --steps 9 --out parts"), "add --resume");
    folder
        .refuses(&format!("{scene} --steps 9 --out parts --resume --max-iter 3"), "another scene");
    folder.run(&format!("{scene} --steps 9 --out parts --resume"), 0);
    assert_eq!(lines(&folder, "parts/bodies.csv"), lines(&folder, "whole/bodies.csv"));
    let untimed = |name| -> Vec<String> {
        let cells = |row: &String| row.split_inclusive(',').take(15).collect();
        lines(&folder, name).iter().map(cells).collect()
    };
    assert_eq!(untimed("parts/steps.csv"), untimed("whole/steps.csv"));
}

#[test]
fn a_blow_up_keeps_the_outputs() {
    let folder = Folder::with(&[]);
    let solver = "--solver pgj:omega=1.9,safeguard=false --max-iter 500";
    let printed = folder.run(&format!("simulate packing --steps 200 {solver} --out run"), 2);
    let rows = lines(&folder, "run/steps.csv").len();
    assert!(printed.stderr.contains(&format!("blew up at step {rows}:")), "{}", printed.stderr);
    assert_eq!(lines(&folder, "run/bodies.csv").len(), 221);
}

#[test]
fn bad_requests_are_refused() {
    let folder = Folder::with(&[]);
    folder.refuses("simulate paking --steps 1 --out run", "did you mean packing?");
    folder.refuses("simulate packing --set mass=0 --steps 1 --out run", "mass");
    folder.refuses("simulate packing --set from=none.csv --steps 1 --out run", "none.csv");
    folder.refuses("simulate packing --steps 1 --out run --resume", "checkpoint.json");
    folder.refuses("generate packing --steps 1e9 --output p.txt", "p.txt");
    assert!(folder.run("scenes", 0).stdout.contains("spheres=220"));
}

#[test]
fn a_built_in_scene_is_written_as_a_file_that_runs_alike() {
    let folder = Folder::with(&[]);
    let keys = "--set spheres=20 --set shape=mixed";
    folder.run(&format!("scenes heap {keys} --output own.json"), 0);
    folder.run(&format!("simulate heap {keys} --steps 60 --out built"), 0);
    folder.run("simulate own.json --steps 60 --out read", 0);
    assert!(lines(&folder, "read/bodies.csv").len() > 2);
    assert_eq!(folder.text("built/bodies.csv"), folder.text("read/bodies.csv"));
    folder.refuses("scenes silo --set sphers=5 --output other.json", "spheres");
}
