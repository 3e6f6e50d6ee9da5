//! The files in the `--out` of `signorini simulate`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::flags::positive_count;
use super::series::{self, Found, Span, numbered};
use super::{Error, output};
use crate::Problem;
use crate::formats::io::Outputs;
use crate::formats::{FormatError, write_problem};
use crate::multibody::{Recording, Simulation, StepReport, StepTable};

pub(super) const CHECKPOINT: &str = "checkpoint.json";
const PROBLEMS: &str = "problems";
const ORIGINS: &str = "origins";
const PROBLEM_FORMATS: [&str; 2] = ["json", "hdf5"];
const STEPS: &str = "steps.csv";
const BODIES: &str = "bodies.csv";

/// What is saved in `--out` besides the tables.
#[derive(clap::Args)]
pub(super) struct SavingFlags {
    /// Save the contact problem after every K steps, in DIR/problems.
    #[arg(long, value_name = "K", value_parser = positive_count, requires = "out")]
    problems_every: Option<u64>,
    /// The format of those problems.
    #[arg(long, value_parser = PROBLEM_FORMATS, default_value = "json", requires = "problems_every")]
    problem_format: String,
    /// With each problem, save the bodies, joint and point of each cone, in DIR/origins.
    #[arg(long, requires = "problems_every")]
    origins: bool,
    /// After every K steps, add to contacts.csv, trajectory.csv and joints.csv in DIR. Frames of
    /// --vtk then have the forces too.
    #[arg(long, value_name = "K", value_parser = positive_count, requires = "out")]
    pub(super) record_every: Option<u64>,
    /// Save DIR/checkpoint.json every K steps, and at the end.
    #[arg(long, value_name = "K", value_parser = positive_count, requires = "out")]
    checkpoint_every: Option<u64>,
    /// Go on from DIR/checkpoint.json.
    #[arg(long, requires = "out")]
    pub(super) resume: bool,
}

/// What a run will write in its folder.
pub(super) struct Plan<'a> {
    folder: &'a Path,
    flags: &'a SavingFlags,
    span: Span,
    series: Vec<Found>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        outputs: &Outputs,
        folder: &'a Path,
        flags: &'a SavingFlags,
        span: Span,
    ) -> Result<Self, FormatError> {
        let mut formats = PROBLEM_FORMATS;
        formats.sort_by_key(|format| *format != flags.problem_format);
        let find = |name: &str, extensions: &[&str]| {
            let is_due = |step| step > 0 && is_due(flags.problems_every, step);
            Found::new(outputs, &folder.join(name), extensions, span, is_due)
        };
        let problems = flags.problems_every.map(|_| find(PROBLEMS, &formats));
        let origins = flags.origins.then(|| find(ORIGINS, &["csv"]));
        let series = problems.into_iter().chain(origins).collect::<Result<_, _>>()?;
        Ok(Self { folder, flags, span, series })
    }

    /// Every file that the run may replace or delete. The checkpoint is the last.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let numbered = self.series.iter().flat_map(|found| found.in_the_way.iter().cloned());
        let recorded = Recording::FILES.into_iter().filter(|_| self.flags.record_every.is_some());
        let named = recorded.chain([STEPS, BODIES, CHECKPOINT]);
        numbered.chain(named.map(|name| self.folder.join(name))).collect()
    }

    /// Starts the files anew or, with `--resume`, goes on with them.
    pub(super) fn open(
        self,
        outputs: &'a Outputs,
        simulation: &Simulation,
    ) -> Result<RunFolder<'a>, Error> {
        let Self { folder, flags, span, .. } = self;
        if !flags.resume {
            outputs.remove(folder.join(CHECKPOINT))?;
            output::notes(
                self.stale().map(|path| format!("{} is of an earlier run", path.display())),
            );
        }
        let recorded = simulation.steps();
        let steps = StepTable::open(outputs, folder.join(STEPS), recorded)?;
        let recording = flags.record_every.map(|_| Recording::open(outputs, folder, recorded));
        let recording = recording.transpose()?;
        self.series.iter().try_for_each(|found| found.clear(outputs))?;
        Ok(RunFolder { outputs, folder, flags, last_step: span.last, steps, recording, recorded })
    }

    /// The outputs that are there, but that this run does not write.
    fn stale(&self) -> impl Iterator<Item = PathBuf> {
        let (folder, flags) = (self.folder, self.flags);
        let series: [(_, &[&str], _); 2] = [
            (PROBLEMS, &PROBLEM_FORMATS, flags.problems_every.is_some()),
            (ORIGINS, &["csv"], flags.origins),
        ];
        let series = series.into_iter().filter_map(move |(name, extensions, is_wanted)| {
            let has_files = series::files(&folder.join(name), extensions).next().is_some();
            (has_files && !is_wanted).then_some(name)
        });
        let tables = Recording::FILES.into_iter().filter(|_| flags.record_every.is_none());
        series.chain(tables).map(|name| folder.join(name)).filter(|path| path.exists())
    }
}

fn is_due(period: Option<u64>, step: u64) -> bool {
    period.is_some_and(|period| step.is_multiple_of(period))
}

/// The open files of a run.
pub(super) struct RunFolder<'a> {
    outputs: &'a Outputs,
    folder: &'a Path,
    flags: &'a SavingFlags,
    last_step: u64,
    steps: StepTable,
    recording: Option<Recording>,
    /// The step up to which every file is complete. No checkpoint is ever ahead of it, or the run
    /// could not be resumed.
    recorded: u64,
}

impl RunFolder<'_> {
    pub(super) fn record(
        &mut self,
        simulation: &Simulation,
        report: &StepReport,
    ) -> Result<(), Error> {
        let (flags, step) = (self.flags, report.step);
        self.steps.add(report)?;
        if is_due(flags.problems_every, step) {
            let posed = simulation.problem()?;
            self.save_problem(&posed.problem, step)?;
            if flags.origins {
                let path = numbered(&self.folder.join(ORIGINS), step, "csv");
                self.outputs.write(path, |out| simulation.print_origins(&posed, out))?;
            }
        }
        if let Some(recording) =
            self.recording.as_mut().filter(|_| is_due(flags.record_every, step))
        {
            recording.add(simulation)?;
        }
        self.recorded = step;
        if is_due(flags.checkpoint_every, step) && step < self.last_step {
            self.save_checkpoint(simulation)?;
        }
        Ok(())
    }

    pub(super) fn finish(self, simulation: &Simulation) -> Result<(), Error> {
        // The checkpoint of a run that failed at once would only keep the next one out.
        let failed_at_once = self.recorded == 0 && self.last_step > 0;
        let wanted = self.flags.checkpoint_every.is_some() || self.flags.resume;
        if wanted && self.recorded == simulation.steps() && !failed_at_once {
            self.save_checkpoint(simulation)?;
        }
        Ok(self.outputs.write(self.folder.join(BODIES), |out| simulation.print_bodies(out))?)
    }

    fn save_checkpoint(&self, simulation: &Simulation) -> Result<(), FormatError> {
        self.outputs.write(self.folder.join(CHECKPOINT), |out| simulation.print_checkpoint(out))
    }

    /// Goes by way of a draft, since HDF5 needs a path and the file must be listed before it appears.
    fn save_problem(&self, problem: &Problem, step: u64) -> Result<(), FormatError> {
        let format = &self.flags.problem_format;
        let draft = self.folder.join(format!(".signorini-draft.{format}"));
        write_problem(&draft, problem)?;
        let path = numbered(&self.folder.join(PROBLEMS), step, format);
        let copied =
            self.outputs.write(path, |out| io::copy(&mut File::open(&draft)?, out).map(drop));
        copied.and(fs::remove_file(&draft).map_err(|error| FormatError::new(&draft, error)))
    }
}
