//! Runs a paper's binary as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde::Deserialize;
use tempfile::TempDir;

/// A row of `claims.csv`.
#[derive(Debug, Deserialize)]
pub struct Claim {
    pub claim: String,
    pub measured: String,
    pub verdict: String,
    pub figure: String,
}

/// A binary, and a folder for its results.
pub struct Sandbox {
    binary: &'static str,
    pub out: TempDir,
}

impl Sandbox {
    /// `binary` is `env!("CARGO_BIN_EXE_<name>")`.
    pub fn new(binary: &'static str) -> Self {
        Self { binary, out: TempDir::new().unwrap() }
    }

    /// Runs every figure at the tiny size.
    pub fn tiny(binary: &'static str) -> Self {
        let sandbox = Self::new(binary);
        sandbox.succeed(&["--tiny"]);
        sandbox
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(self.binary);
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
        self.out.path().join(Path::new(self.binary).file_stem().unwrap())
    }

    pub fn claims(&self) -> Vec<Claim> {
        let mut table = csv::Reader::from_path(self.folder().join("claims.csv")).unwrap();
        table.deserialize().map(Result::unwrap).collect()
    }

    /// Each of `words` must be part of exactly one claim, and that claim must be reproduced.
    pub fn assert_reproduced(&self, words: &[&str]) {
        let claims = self.claims();
        for words in words {
            let found: Vec<&Claim> =
                claims.iter().filter(|row| row.claim.contains(words)).collect();
            assert_eq!(found.len(), 1, "claims with {words:?}: {found:?}");
            assert_eq!(found[0].verdict, "reproduced", "{}: {}", found[0].claim, found[0].measured);
        }
    }
}
