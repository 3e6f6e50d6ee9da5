//! The files in the `--out` of `signorini simulate`.

use std::fs;
use std::path::{Path, PathBuf};

use super::flags::positive_count;
use super::{Error, output};
use crate::formats::io::{Guard, has_stamp};
use crate::formats::{FormatError, write_problem};
use crate::multibody::{Recording, Simulation, StepReport, StepTable};

pub(super) const CHECKPOINT: &str = "checkpoint.json";
const PROBLEMS: &str = "problems";
const ORIGINS: &str = "origins";
const PROBLEM_FORMATS: [&str; 2] = ["json", "hdf5"];
const STEPS: &str = "steps.csv";
const BODIES: &str = "bodies.csv";

/// The tables of every run, and how their headers have begun in every release.
const TABLES: [(&str, &str); 2] = [
    (STEPS, "step,time,bodies,contacts,active_contacts,bilateral_rows,"),
    (BODIES, "x,y,z,vx,vy,vz,radius,wx,wy,wz,qw,qx,qy,qz,mass,index,"),
];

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

impl SavingFlags {
    /// Fails if the run would replace anything in `folder` but an earlier run's output. Returns
    /// whether there is such output.
    pub(super) fn check(&self, guard: &Guard, folder: &Path) -> Result<bool, FormatError> {
        let checkpoint = folder.join(CHECKPOINT);
        if checkpoint.exists() && !self.resume {
            let advice =
                "an earlier run is saved here; add --resume, or delete this file to start again";
            return Err(FormatError::new(checkpoint, advice));
        }
        let mut replaces = false;
        let recorded = Recording::TABLES.into_iter().filter(|_| self.record_every.is_some());
        for (name, header) in TABLES.into_iter().chain(recorded) {
            replaces |=
                guard.check(folder.join(name), |head| head.starts_with(header.as_bytes()))?;
        }
        if self.problems_every.is_some() {
            for path in numbered_files(&folder.join(PROBLEMS), &PROBLEM_FORMATS) {
                replaces |= guard
                    .check(&path, |head| has_stamp(head, "ccp") || head.starts_with(b"\x89HDF"))?;
            }
        }
        if self.origins {
            for path in numbered_files(&folder.join(ORIGINS), &["csv"]) {
                replaces |= guard_origins(guard, &path)?;
            }
        }
        Ok(replaces)
    }
}

/// Fails if `path` holds anything but the origins of a problem's cones. Returns whether it exists.
pub(super) fn guard_origins(guard: &Guard, path: &Path) -> Result<bool, FormatError> {
    guard.check(path, |head| head.starts_with(b"cone,row,first,second,"))
}

/// The files `step-NUMBER.EXTENSION` in `folder`, which need not exist.
pub(super) fn numbered_files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let is_numbered = |name: &str| {
        let (number, extension) = name.strip_prefix("step-")?.split_once('.')?;
        Some(
            format!("{:06}", number.parse::<u64>().ok()?) == number
                && extensions.contains(&extension),
        )
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries =
        entries.filter(|entry| entry.file_name().to_str().and_then(is_numbered) == Some(true));
    entries.map(|entry| entry.path()).collect()
}

/// Deletes an earlier run's [`numbered_files`], which the guard has passed, and says so.
pub(super) fn clear_numbered(folder: &Path, extensions: &[&str]) -> Result<(), FormatError> {
    let files = numbered_files(folder, extensions);
    for path in &files {
        fs::remove_file(path).map_err(|error| FormatError::new(path, error))?;
    }
    let remark =
        format!("replacing an earlier run's {} files in {}", files.len(), folder.display());
    output::notes((!files.is_empty()).then_some(remark));
    Ok(())
}

/// The open files of a run.
pub(super) struct RunFolder<'a> {
    folder: &'a Path,
    flags: &'a SavingFlags,
    last_step: u64,
    steps: StepTable,
    recording: Option<Recording>,
    /// The step up to which every file is complete. No checkpoint is ever ahead of it, or the run
    /// could not be resumed.
    recorded: u64,
}

impl<'a> RunFolder<'a> {
    /// Starts the files anew or, with `--resume`, goes on with them.
    pub(super) fn open(
        folder: &'a Path,
        flags: &'a SavingFlags,
        simulation: &Simulation,
        last_step: u64,
    ) -> Result<Self, Error> {
        let series: [(_, &[&str], _); 2] = [
            (PROBLEMS, &PROBLEM_FORMATS, flags.problems_every.is_some()),
            (ORIGINS, &["csv"], flags.origins),
        ];
        let mut stale = Vec::new();
        for (name, extensions, is_wanted) in series {
            let path = folder.join(name);
            if is_wanted {
                fs::create_dir_all(&path).map_err(|error| FormatError::new(&path, error))?;
            }
            match is_wanted {
                _ if flags.resume => {}
                true => clear_numbered(&path, extensions)?,
                false if numbered_files(&path, extensions).is_empty() => {}
                false => stale.push(path),
            }
        }
        if flags.record_every.is_none() && !flags.resume {
            let tables = Recording::TABLES.into_iter().map(|(name, _)| folder.join(name));
            stale.extend(tables.filter(|path| path.exists()));
        }
        output::notes(stale.iter().map(|path| format!("{} is of an earlier run", path.display())));
        let steps = match folder.join(STEPS) {
            path if flags.resume => StepTable::resume(path, simulation.steps())?,
            path => StepTable::create(path)?,
        };
        let recording = flags.record_every.map(|_| Recording::open(folder, simulation.steps()));
        let recording = recording.transpose()?;
        Ok(Self { folder, flags, last_step, steps, recording, recorded: simulation.steps() })
    }

    pub(super) fn record(
        &mut self,
        simulation: &Simulation,
        report: &StepReport,
    ) -> Result<(), Error> {
        let due = |period: Option<u64>| period.is_some_and(|k| report.step.is_multiple_of(k));
        self.steps.add(report)?;
        if due(self.flags.problems_every) {
            let (posed, stem) = (simulation.problem()?, format!("step-{:06}", report.step));
            let path = |within: &str, extension: &str| {
                self.folder.join(within).join(&stem).with_extension(extension)
            };
            write_problem(path(PROBLEMS, &self.flags.problem_format), &posed.problem)?;
            if self.flags.origins {
                simulation.write_origins(&posed, path(ORIGINS, "csv"))?;
            }
        }
        if let Some(recording) = self.recording.as_mut().filter(|_| due(self.flags.record_every)) {
            recording.add(simulation)?;
        }
        self.recorded = report.step;
        if due(self.flags.checkpoint_every) && report.step < self.last_step {
            simulation.save(self.folder.join(CHECKPOINT))?;
        }
        Ok(())
    }

    pub(super) fn finish(self, simulation: &Simulation) -> Result<(), Error> {
        simulation.write_bodies(self.folder.join(BODIES))?;
        // The checkpoint of a run that failed at once would only keep the next one out.
        let failed_at_once = self.recorded == 0 && self.last_step > 0;
        let wanted = self.flags.checkpoint_every.is_some() || self.flags.resume;
        if wanted && self.recorded == simulation.steps() && !failed_at_once {
            simulation.save(self.folder.join(CHECKPOINT))?;
        }
        Ok(())
    }
}
