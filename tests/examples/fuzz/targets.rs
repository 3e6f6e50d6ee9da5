//! The readers under test, and the files that their inputs start from.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fs, io};

use signorini::Settings;
use signorini::formats::io::read_table;
use signorini::formats::{MatrixMarket, read_problem, read_solution, write_problem};
use signorini::harness::{Campaign, Results, report};
use signorini::multibody::{Scene, Simulation};
use signorini::solvers::{Pgs, registry};

const FORMATS: &str = "crates/formats/tests/formats/fixtures";
const MULTIBODY: &str = "crates/multibody/tests/fixtures";
const CAMPAIGN: &str = "tests/fixtures/campaign-v1";

type Outcome = Result<(), Box<dyn Error>>;

pub struct Target {
    pub name: &'static str,
    folders: &'static [&'static str],
    /// How the names of its files in those folders end.
    suffix: &'static str,
    pub read: fn(&Path) -> Outcome,
}

pub const TARGETS: &[Target] = &[
    Target { name: "json", folders: &[FORMATS], suffix: ".json", read: problem },
    Target { name: "siconos", folders: &[FORMATS], suffix: ".dat", read: problem },
    Target { name: "hdf5", folders: &[FORMATS], suffix: ".hdf5", read: problem },
    Target { name: "market", folders: &[FORMATS], suffix: ".mtx", read: market },
    Target { name: "table", folders: &[FORMATS], suffix: ".csv", read: table },
    Target { name: "solution", folders: &[FORMATS], suffix: "solution-v1.json", read: solution },
    Target {
        name: "scene",
        folders: &[MULTIBODY, "problems/scenes"],
        suffix: ".json",
        read: scene,
    },
    Target {
        name: "campaign",
        folders: &[CAMPAIGN, "experiments/campaigns"],
        suffix: ".toml",
        read: campaign,
    },
    Target { name: "results", folders: &[CAMPAIGN], suffix: "", read: results },
];

impl Target {
    pub fn seeds(&self) -> io::Result<Vec<Vec<u8>>> {
        let mut paths = Vec::new();
        for folder in self.folders {
            for entry in fs::read_dir(in_workspace(folder))? {
                paths.push(entry?.path());
            }
        }
        paths.retain(|path| path.to_string_lossy().ends_with(self.suffix));
        paths.sort();
        paths.iter().map(fs::read).collect()
    }
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn problem(path: &Path) -> Outcome {
    let (first, copy) = (read_problem(path)?, path.with_extension("json"));
    write_problem(&copy, &first).expect("a problem can be written");
    let second = read_problem(&copy).expect("what was written can be read");
    assert_eq!((first.cones(), first.free_velocity()), (second.cones(), second.free_velocity()));
    Ok(())
}

/// The input as N, and as d.
fn market(path: &Path) -> Outcome {
    let mut as_matrix = MatrixMarket::new(in_workspace(FORMATS).join("market.mtx"));
    let mut as_vector = as_matrix.clone();
    (as_matrix.matrix, as_vector.free_velocity) = (path.into(), path.into());
    Ok(as_vector.read().or(as_matrix.read()).map(drop)?)
}

fn table(path: &Path) -> Outcome {
    Ok(read_table(path, ["x", "y", "z", "radius"]).map(drop)?)
}

fn solution(path: &Path) -> Outcome {
    Ok(read_solution(path).map(drop)?)
}

/// The input as a checkpoint or as a scene, which is then stepped.
fn scene(path: &Path) -> Outcome {
    let mut simulation = match fs::read(path)?.starts_with(br#"{"format": "ccp-checkpoint"#) {
        true => Simulation::resume(path)?,
        false => Simulation::new(Scene::read(path)?)?,
    };
    let law = simulation.scene().solving.law()?;
    for _ in 0..3 {
        simulation.step(&Pgs::default(), law, Settings::fixed_iterations(2))?;
    }
    Ok(())
}

fn campaign(path: &Path) -> Outcome {
    let mut campaign = Campaign::read(path)?;
    campaign.folder = in_workspace(CAMPAIGN);
    Ok(campaign.check(&registry()).map(drop)?)
}

/// The input as the plan or as the rows of a saved campaign, which is then drawn.
fn results(path: &Path) -> Outcome {
    let folder = path.with_file_name("campaign");
    fs::create_dir_all(&folder)?;
    for name in ["plan.json", "rows.jsonl"] {
        fs::copy(in_workspace(CAMPAIGN).join(name), folder.join(name))?;
    }
    let is_rows = fs::read(path)?.starts_with(br#"{"format":"ccp-campaign-rows"#);
    fs::copy(path, folder.join(if is_rows { "rows.jsonl" } else { "plan.json" }))?;
    let drawn = report::write(&Results::load(&[&folder])?, &folder);
    fs::remove_dir_all(folder)?;
    Ok(drawn?)
}
