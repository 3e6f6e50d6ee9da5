//! The commands and their flags for a host such as Python, with the same rules and messages.

use std::ffi::OsString;

pub use super::compare::Comparison;
use super::flags::SolveFlags;
pub use super::report::Summary;
use super::worker;
use crate::harness::TracePoint;
use crate::multibody::Solving;
use crate::{Law, Problem, Registry, Settings, Solution, Solver};

/// [`super::main`] on these arguments, which leave out the program's name.
pub fn main(arguments: Vec<OsString>, registry: &Registry) -> u8 {
    super::run(["signorini".into()].into_iter().chain(arguments), registry)
}

/// The solver of a specification, which may be `exec:COMMAND`. That is told to use `threads`.
pub fn solver(spec: &str, registry: &Registry, threads: usize) -> Result<Box<dyn Solver>, String> {
    worker::solver(spec, registry, threads).map_err(|error| error.0)
}

/// A solve by `exec:COMMAND` as `signorini solve` does it, with its judged history.
pub fn exec(
    spec: &str,
    threads: usize,
    problem: &Problem,
    law: Law,
    settings: Settings,
    guess: Option<&[f64]>,
    cancel: fn() -> bool,
) -> Result<(Solution, Vec<TracePoint>), String> {
    let worker = worker::this_program().within("", threads);
    let solved = worker.exec(spec, problem, law, settings, guess, &cancel);
    solved.map_err(|error| error.to_string())
}

/// The flags of every command that solves something.
#[derive(Clone, Default)]
pub struct Overrides(pub(super) SolveFlags);

impl Overrides {
    /// Sets a flag such as `max_iter`.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        self.0.set(name, text).map_err(|cause| format!("{name} is {text}; {cause}"))
    }

    /// `default` with whatever the flags change.
    pub fn law(&self, default: Law) -> Result<Law, String> {
        self.0.law(default).map_err(|error| error.0)
    }

    /// `defaults` with whatever the flags change.
    pub fn settings(&self, defaults: Settings) -> Result<Settings, String> {
        self.0.settings(defaults).map_err(|error| error.0)
    }

    /// Records the flags in a scene, and returns the law and the settings of its steps.
    pub fn apply_to(&self, solving: &mut Solving) -> Result<(Law, Settings), String> {
        self.0.apply_to_scene(solving).map_err(|error| error.0)
    }

    /// The threads that were asked for.
    pub fn threads(&self) -> Option<usize> {
        self.0.threads
    }
}

/// What `signorini compare` does, short of printing.
pub fn compare(comparison: &Comparison<'_>, registry: &Registry) -> Result<Summary, String> {
    comparison.run(registry, |_| {}).map_err(|error| error.0)
}
