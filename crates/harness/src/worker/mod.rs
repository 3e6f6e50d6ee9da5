//! Work in a process of its own, so that a failure costs one row and nothing else.
//!
//! The supervisor writes one [`Task`] to the worker's input and keeps the pipe open. When it closes,
//! which even a killed supervisor brings about, the worker ends with all that it started. The
//! worker answers with [`Message`]s, on marked lines, because solvers may print too.

pub(crate) mod outside;
mod process;
mod serve;
mod supervise;
pub(crate) mod system;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use signorini_problem::Law;

use crate::error::{Result, at};
use crate::law_text::LawText;
use crate::{Entrant, Limits, Measurement, ProblemFacts, SceneRecipe, TracePoint};

const MARK: &str = "@signorini ";

/// How to start the process that does one piece of a campaign's work: by running the current
/// executable again, with arguments that lead it to [`Worker::serve`].
#[derive(Clone, Debug)]
pub struct Worker {
    arguments: Vec<OsString>,
    folder: PathBuf,
    threads: usize,
}

impl Worker {
    /// The current executable with these arguments.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { arguments, folder: PathBuf::new(), threads: 1 }
    }

    /// Runs it in `folder`, with so many threads for a solver.
    #[must_use]
    #[doc(hidden)]
    pub fn within(self, folder: impl Into<PathBuf>, threads: usize) -> Self {
        Self { folder: folder.into(), threads, ..self }
    }

    /// Changes whenever the program is built from other code.
    pub(crate) fn digest(&self) -> Result<String> {
        let program = system::own_program();
        Ok(crate::digest::of_value(&crate::digest::of_file(&program).map_err(at(&program))?))
    }
}

/// Paths are absolute, and are sent as `OsString`s because they need not be Unicode.
#[derive(Serialize, Deserialize)]
enum Task {
    Describe(OsString),
    Generate(SceneRecipe, OsString),
    Solve(Job),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) file: OsString,
    pub(crate) solver: Entrant,
    pub(crate) law: LawText,
    pub(crate) tolerance: f64,
    pub(crate) limits: Limits,
    pub(crate) repeats: u32,
    /// Whether the impulses are wanted.
    pub(crate) answer: bool,
    /// The folder for the files of an outside solver.
    pub(crate) scratch: Option<OsString>,
}

impl Job {
    pub(crate) fn new(
        file: &Path,
        solver: Entrant,
        law: Law,
        tolerance: f64,
        limits: Limits,
    ) -> Result<Self> {
        let (file, law) = (absolute(file)?, LawText(law));
        Ok(Self { file, solver, law, tolerance, limits, repeats: 1, answer: false, scratch: None })
    }
}

#[derive(Serialize, Deserialize)]
enum Message {
    /// The process is a worker indeed.
    Ready,
    Described(ProblemFacts),
    /// A solver's clock starts now.
    Started {
        cpu_so_far: f64,
    },
    /// Iterates were judged, and the solver's wall clock stands here.
    Judged {
        points: Vec<TracePoint>,
        wall_seconds: f64,
    },
    Answer(Vec<f64>),
    /// One repeat has ended.
    Measured(Box<Measurement>),
    Done,
    Failed(String),
}

fn absolute(path: &Path) -> Result<OsString> {
    Ok(std::path::absolute(path).map_err(at(path))?.into())
}
