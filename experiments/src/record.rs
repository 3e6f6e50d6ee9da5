//! Where a figure's data came from.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use signorini::Options;
use signorini::formats::io::{self, Outputs, Stamp};
use signorini::harness::Machine;
use signorini::multibody::{Scene, catalogue};

use crate::Result;

const STAMP: Stamp = Stamp { format: "ccp-experiment", version: 1 };

/// How much work a run does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Size {
    /// Seconds: enough to test the code.
    Tiny,
    /// A minute or so.
    Reduced,
    /// The paper's body counts.
    Full,
}

/// Who chose a parameter's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    Paper,
    /// The paper gives none.
    Ours,
    /// The paper gives a larger one.
    Reduced,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: String,
    pub value: serde_json::Value,
    pub source: Source,
}

/// The provenance of one experiment. It is written after the tables, and so vouches for them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub size: Size,
    pub seed: u64,
    pub threads: usize,
    pub commit: String,
    pub profile: String,
    pub machine: String,
    pub parameters: Vec<Parameter>,
    /// Each built-in scene that was used, with the keys that were set.
    pub scenes: Vec<String>,
    pub tables: Vec<String>,
}

impl Record {
    pub fn new(size: Size, seed: u64, threads: usize) -> Self {
        Self {
            size,
            seed,
            threads,
            commit: commit().unwrap_or_else(|| "unknown".into()),
            profile: if cfg!(debug_assertions) { "dev" } else { "release" }.into(),
            machine: Machine::current().to_string(),
            parameters: Vec::new(),
            scenes: Vec::new(),
            tables: Vec::new(),
        }
    }

    pub fn path(folder: &Path, experiment: &str) -> PathBuf {
        folder.join(format!("{experiment}.json"))
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(io::read_json(path, STAMP)?)
    }

    pub fn write(&self, path: &Path, outputs: &Outputs) -> Result {
        Ok(outputs.write(path, |out| io::print_json(out, STAMP, self))?)
    }
}

pub(crate) fn table_file(experiment: &str, table: &str) -> String {
    format!("{experiment}-{table}.csv")
}

/// The papers put Φ/h into the velocities, which the stepper does not by default. A scene whose
/// keys name no stabilisation gets this one.
const PAPERS_STABILIZATION: &str = "stabilization=clamped";

/// The scene that an entry of [`Record::scenes`] describes.
pub(crate) fn build_scene(described: &str) -> Result<Scene> {
    let mut words = described.split_whitespace();
    let name = words.next().unwrap_or_default();
    let usual = (!described.contains(" stabilization=")).then_some(PAPERS_STABILIZATION);
    Ok(catalogue::build(name, Options::parse(words.chain(usual))?)?)
}

/// The commit of the source tree, marked if anything but results has changed since.
fn commit() -> Option<String> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        let output = git.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let changes = git(&["status", "--porcelain", "--", ":/", ":(top,exclude)results"])?;
    let mark = if changes.is_empty() { "" } else { "-dirty" };
    Some(git(&["rev-parse", "--short=10", "HEAD"])? + mark)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
