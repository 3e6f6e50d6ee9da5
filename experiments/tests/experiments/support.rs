//! Runs a paper's binary as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

/// A row of `claims.csv`.
#[derive(Debug, Deserialize)]
pub struct Claim {
    pub claim: String,
    pub measured: String,
    pub verdict: String,
    pub cause: String,
    pub figure: String,
}

impl Claim {
    /// The verdict, or for a small run the one that a full run would get with the same data.
    pub fn outcome(&self) -> &str {
        match &*self.cause {
            cause if cause.starts_with("the criterion holds at this size") => "reproduced",
            cause if cause.starts_with("the criterion fails at this size") => "differs",
            _ => &self.verdict,
        }
    }
}

/// A binary, and a folder for its results.
pub struct Sandbox {
    pub binary: PathBuf,
    pub out: TempDir,
}

impl Sandbox {
    /// `binary` is `env!("CARGO_BIN_EXE_<name>")`.
    pub fn new(binary: &'static str) -> Self {
        Self { binary: binary.into(), out: TempDir::new().unwrap() }
    }

    /// Runs every figure at the tiny size.
    pub fn tiny(binary: &'static str) -> Self {
        let sandbox = Self::new(binary);
        sandbox.succeed(&["--tiny"]);
        let is_open = |row: &Claim| ["inconclusive", "not-run"].contains(&&*row.verdict);
        assert!(sandbox.claims().iter().all(is_open), "a small run has judged the paper");
        sandbox
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(&self.binary);
        command.args(["--threads", "1", "--out"]).arg(self.out.path());
        command.args(arguments).output().unwrap()
    }

    /// Returns what the binary wrote to stderr.
    pub fn succeed(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let notes = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{notes}");
        notes
    }

    /// The paper's folder of results.
    pub fn folder(&self) -> PathBuf {
        self.out.path().join(self.binary.file_stem().unwrap())
    }

    pub fn claims(&self) -> Vec<Claim> {
        read_claims(&self.folder())
    }

    /// The rows of a table that the run has saved.
    pub fn table<Row: DeserializeOwned>(&self, file: &str) -> Vec<Row> {
        read_table(&self.folder().join(file))
    }

    /// The claims of this paper in the published gallery.
    pub fn published(&self) -> Vec<Claim> {
        read_claims(&results().join(self.folder().file_name().unwrap()))
    }

    /// Each of `words` must be part of exactly one claim, and that claim must have this verdict both
    /// here and in the gallery. A small run thus never vouches for what the full one denies.
    pub fn assert_verdict(&self, verdict: &str, words: &[&str]) {
        for claims in [self.claims(), self.published()] {
            for words in words {
                let found = Vec::from_iter(claims.iter().filter(|row| row.claim.contains(words)));
                assert_eq!(found.len(), 1, "claims with {words:?}: {found:?}");
                assert_eq!(
                    found[0].outcome(),
                    verdict,
                    "{}: {}",
                    found[0].claim,
                    found[0].measured
                );
            }
        }
    }

    /// Each of `words` must be part of a claim that this run is too small to decide.
    pub fn assert_undecided(&self, words: &[&str]) {
        let claims = self.claims();
        for words in words {
            let found = claims.iter().find(|row| row.claim.contains(words)).unwrap();
            assert_eq!(found.outcome(), "inconclusive", "{}: {}", found.claim, found.measured);
        }
    }
}

/// The published results.
pub fn results() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../results")
}

fn read_claims(folder: &Path) -> Vec<Claim> {
    read_table(&folder.join("claims.csv"))
}

fn read_table<Row: DeserializeOwned>(path: &Path) -> Vec<Row> {
    let mut table = csv::Reader::from_path(path).unwrap();
    table.deserialize().map(Result::unwrap).collect()
}
