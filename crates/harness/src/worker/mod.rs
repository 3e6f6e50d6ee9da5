//! Work in a process of its own, so that a failure costs one row and nothing else.
//!
//! The supervisor writes one [`Task`] to the worker's input and keeps the pipe open. When it closes,
//! which even a killed supervisor brings about, the worker ends with all that it started. The
//! worker answers with [`Message`]s, on marked lines, because solvers may print too.

mod allowance;
mod host;
pub(crate) mod outside;
mod passes;
mod process;
mod serve;
mod solve;
mod stepping;
mod supervise;
pub(crate) mod system;
mod watch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

pub use host::Host;
use serde::{Deserialize, Serialize};
use signorini_problem::{Law, Settings};
pub(crate) use stepping::Stepping;
pub use stepping::{Scenes, Stepped, Stepper};
pub(crate) use watch::measure_in_process;

use crate::clock::Clock;
use crate::error::{Result, at};
use crate::law_text::LawText;
use crate::{
    Effort, Entrant, Limits, Measurement, Positions, ProblemFacts, SceneRecipe, Start, Step,
    TracePoint,
};

const MARK: &str = "@signorini ";
/// A solver is killed when it overruns its time by this share plus this many seconds.
const OVERRUN: (f64, f64) = (0.1, 0.5);
/// The same for a self-timed solver or a peer, whose limit does not cover reading and starting up.
const SELF_TIMED_OVERRUN: (f64, f64) = (1.0, 5.0);
/// A step may solve for its velocities and for its positions, and may try each twice.
const SOLVES_IN_A_STEP: f64 = 4.0;
/// No sound file takes this many seconds to read.
const READING_SECONDS: f64 = 3600.0;

/// Says whether the user wants the work given up.
pub(crate) type Cancel<'a> = &'a (dyn Fn() -> bool + Sync);

/// How to start the process that does one piece of a campaign's work: by running the current
/// executable again, with arguments that lead it to [`Worker::serve`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    arguments: Vec<OsString>,
    #[serde(skip)]
    folder: PathBuf,
    threads: usize,
    /// Gets a copy of all that is measured, for a caller that sees an outside solver only through
    /// a scene's steps.
    #[serde(skip)]
    copies: Option<Sender<Measurement>>,
}

impl Worker {
    /// The current executable with these arguments.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { arguments, folder: PathBuf::new(), threads: 1, copies: None }
    }

    /// Runs it in `folder`, with so many threads for a solver.
    #[must_use]
    #[doc(hidden)]
    pub fn within(self, folder: impl Into<PathBuf>, threads: usize) -> Self {
        Self { folder: folder.into(), threads, ..self }
    }
}

/// Paths are absolute, and are sent as `OsString`s because they need not be Unicode.
#[derive(Serialize, Deserialize)]
enum Task {
    Describe(OsString),
    Generate(SceneRecipe, OsString),
    Stage(SceneRecipe),
    Solve(Box<Job>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) file: OsString,
    pub(crate) solver: Entrant,
    pub(crate) law: LawText,
    pub(crate) start: Start,
    pub(crate) tolerance: f64,
    pub(crate) limits: Limits,
    pub(crate) repeats: u32,
    /// The clock of the time limit and of the trace.
    pub(crate) clock: Clock,
    pub(crate) threads: usize,
    /// Whether the solver's own last impulses are wanted, and not a campaign's row.
    pub(crate) answer: bool,
    /// The folder for the files of an outside solver.
    pub(crate) scratch: Option<OsString>,
    /// The scene to step, in place of a problem to solve.
    pub(crate) stepping: Option<Stepping>,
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
        Ok(Self {
            file,
            solver,
            law,
            start: Start::Cold,
            tolerance,
            limits,
            repeats: 1,
            clock: Clock::Wall,
            threads: 1,
            answer: false,
            scratch: None,
            stepping: None,
        })
    }

    /// With this folder for the files of an outside solver.
    fn within(self, scratch: &Path) -> Result<Self> {
        Ok(Self { scratch: Some(absolute(scratch)?), ..self })
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.cpu_threads = self.clock.is_cpu().then_some(self.threads);
        settings
            .with_tolerance(self.tolerance)
            .with_time_limit(self.limits.seconds)
            .with_max_iterations(self.limits.iterations)
    }

    /// The time limit, on the job's clock.
    fn limit(&self) -> f64 {
        self.clock.limit(self.limits, self.threads).unwrap_or(f64::INFINITY)
    }

    /// The seconds after which a repeat, or a step of one, is killed.
    fn allowance(&self) -> f64 {
        let is_self_timed = self.solver.self_timed || self.solver.is_peer();
        let (share, extra) = if is_self_timed { SELF_TIMED_OVERRUN } else { OVERRUN };
        let solves = if self.stepping.is_some() { SOLVES_IN_A_STEP } else { 1.0 };
        solves * ((1.0 + share) * self.limit() + extra)
    }

    /// The reason of a row that was killed so.
    fn overrun(&self) -> String {
        let limit = self.limits.seconds.unwrap_or(f64::INFINITY);
        format!("killed for overrunning the time limit of {limit} s")
    }
}

#[derive(Serialize, Deserialize)]
enum Message {
    /// The process is a worker indeed.
    Ready,
    Described(ProblemFacts),
    /// The first problem of a scene, and its own limits.
    Staged(ProblemFacts, Effort),
    /// A solver's clock starts now.
    Started {
        cpu_so_far: f64,
    },
    /// Iterates were judged, and so much of the time limit is spent.
    Judged {
        points: Vec<TracePoint>,
        seconds: f64,
    },
    /// An outside solver has ended or, if `late`, was killed. Its answer is judged next.
    Stopped {
        late: bool,
    },
    Answer(Vec<f64>),
    /// Where a step of the reference run has left the bodies.
    Moved(Positions),
    /// A step has been taken. Its cells have these names.
    Stepped(Vec<String>, Step),
    /// One repeat has ended.
    Measured(Box<Measurement>),
    Done,
    Failed(String),
}

fn absolute(path: &Path) -> Result<OsString> {
    if signorini_formats::suite::is_named(path) {
        return Ok(path.into());
    }
    Ok(std::path::absolute(path).map_err(at(path))?.into())
}
