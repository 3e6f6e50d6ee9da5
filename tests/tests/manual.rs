//! The manual's Rust snippets, each in the setting that its page describes.

use std::error::Error;
use std::process::Command;

use signorini::multibody::visual::Snapshot;
use signorini::multibody::{Simulation, catalogue};
use signorini::{Options, Settings, solvers};

/// Runs a page's snippet, counted from 1.
macro_rules! snippet {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

const ARM: &str = r#"{"format": "ccp-scene", "version": 2,
    "bodies": [{"name": "arm", "position": [0.5, 0, 1], "shape": {"type": "box", "size": [1, 0.1, 0.1]}}],
    "joints": [{"name": "elbow", "type": "revolute", "bodies": ["world", "arm"],
                "anchor": [0, 0, 1], "axis": [0, 1, 0], "drive": {"stiffness": 1000}}]}"#;

/// The working folder belongs to the process, so one test has all that depends on it.
#[test]
#[allow(unused_variables, reason = "a snippet shows what can be had")]
fn the_snippets_run() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;

    let problem = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sliding.json");
    let mut compare = Command::new(env!("CARGO_BIN_EXE_signorini-under-test"));
    assert!(compare.args(["compare", problem, "--solver", "pgs"]).output()?.status.success());
    snippet!("campaigns-1");

    let problem = signorini::formats::read_problem(problem)?;
    snippet!("library-1");
    snippet!("library-2");
    snippet!("library-3");
    snippet!("library-4");
    snippet!("derivatives-1");

    std::fs::write("arm.json", ARM)?;
    let mut simulation = Simulation::new(catalogue::load("arm.json", Options::default())?)?;
    let solving = simulation.scene().solving.clone();
    let solver = solvers::registry().build(&solving.solver)?;
    let (law, settings) = (solving.law()?, solving.settings());
    snippet!("simulation-1");
    assert!(simulation.joints()[0].coordinate > 0.0);

    let mut snapshots = vec![Snapshot::of(&simulation)];
    snippet!("pictures-1");
    assert!(
        ["now.png", "frames.png", "run.gif"].iter().all(|name| folder.path().join(name).exists())
    );
    Ok(())
}

#[test]
fn every_other_snippet_is_a_part_of_the_example() {
    let words = |code: &str| String::from_iter(code.split_whitespace());
    let example = words(include_str!("../../crates/signorini/examples/own_solver.rs"));
    for (name, code) in snippet!("snippets") {
        let is_run = include_str!("manual.rs").contains(&format!("snippet!({name:?})"));
        assert!(is_run || example.contains(&words(code)), "nothing runs {name}");
    }
}
