//! The command line of every paper.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{CommandFactory, FromArgMatches, Parser};
use signorini::OptionError;
use signorini::formats::FormatError;
use signorini::formats::io::{self, Outputs};
use signorini::harness::Host;

use crate::record::{Record, cores};
use crate::resume::Shelf;
use crate::{Experiment, Lab, Paper, Result, Size, gallery, ownership, with_threads};

pub(crate) const SEED: u64 = 1;

/// The label under which the shelf notes that an experiment is saved.
const FINISHED: &str = "finished";

#[derive(Parser)]
struct Arguments {
    /// The figures to make [default: all]
    #[arg(value_name = "FIGURE")]
    figures: Vec<String>,
    /// Write to DIR/<paper>/ [default: results with --full or --redraw, else out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Use the paper's sizes. The same command resumes an interrupted run
    #[arg(long, group = "mode")]
    full: bool,
    /// Use the smallest sizes that still run all the code
    #[arg(long, group = "mode")]
    tiny: bool,
    /// Measure nothing: make figures, verdicts and the gallery from the saved data
    #[arg(long, group = "mode")]
    redraw: bool,
    /// Discard what an interrupted full run has left
    #[arg(long, conflicts_with = "redraw")]
    restart: bool,
    /// Replace output files that you made or edited
    #[arg(long)]
    force: bool,
    /// Threads; figures of CPU time always use one [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The seed of the random numbers
    #[arg(long, value_name = "N", default_value_t = SEED)]
    seed: u64,
}

impl Arguments {
    fn size(&self) -> Size {
        match (self.tiny, self.full) {
            (true, _) => Size::Tiny,
            (_, true) => Size::Full,
            _ => Size::Reduced,
        }
    }

    /// A small run does not replace the published results unless it is told to.
    fn out(&self) -> &Path {
        let default = if self.full || self.redraw { "results" } else { "out" };
        self.out.as_deref().unwrap_or(Path::new(default))
    }

    fn shelf(&self, folder: &Path, experiment: &Experiment) -> Result<Shelf> {
        Ok(Shelf::new(folder, experiment.name, self.full.then(Host::build).transpose()?))
    }
}

impl Paper {
    /// Runs the command line. The status is 0 whatever the verdicts, and 2 if anything failed.
    pub fn main(&self) -> ExitCode {
        let mut help = String::from("Figures:");
        for experiment in self.experiments {
            let names = experiment.names().collect::<Vec<_>>().join(", ");
            help += &format!("\n  {names:<22} {}", experiment.title);
        }
        let about = format!("Reproduces {}", self.citation);
        let command = Arguments::command().name(self.name).about(about).after_help(help);
        let arguments = Arguments::from_arg_matches(&command.get_matches());
        match self.run(&arguments.unwrap_or_else(|error| error.exit())) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {error}");
                ExitCode::from(2)
            }
        }
    }

    fn run(&self, arguments: &Arguments) -> Result {
        let chosen = self.choose(&arguments.figures)?;
        let folder = arguments.out().join(self.name);
        let mut failed = Vec::new();
        let measured = if arguments.redraw { &[][..] } else { &chosen };
        let outputs = ownership::claim(self, measured, arguments.out(), arguments.force)?;
        if !arguments.redraw {
            std::fs::create_dir_all(&folder).map_err(|error| FormatError::new(&folder, error))?;
            io::check_writable(folder.join(gallery::CLAIMS))?;
            for experiment in &chosen {
                if let Err(error) = measure(experiment, arguments, &folder, &outputs) {
                    eprintln!("{}: {error}", experiment.name);
                    failed.push(experiment.name);
                }
            }
        } else if !chosen.iter().any(|one| Record::path(&folder, one.name).exists()) {
            return Err(FormatError::new(folder, "there is no saved data to redraw").into());
        }

        let mut report = String::new();
        for claim in gallery::publish(self, arguments.out(), &outputs)? {
            if chosen.iter().any(|experiment| experiment.name == claim.figure) {
                report += &format!("{claim}\n");
            }
        }
        // The files are written, so a reader that has gone away is no failure.
        drop(std::io::stdout().write_all(report.as_bytes()));
        eprintln!("see {}", arguments.out().join(gallery::GALLERY).display());
        if !failed.is_empty() {
            return Err(format!("could not measure {}", failed.join(", ")).into());
        }
        chosen.iter().try_for_each(|experiment| arguments.shelf(&folder, experiment)?.clear())
    }

    fn choose(&self, names: &[String]) -> Result<Vec<&Experiment>> {
        let known: Vec<&str> = self.experiments.iter().flat_map(Experiment::names).collect();
        let is_all = names.is_empty() || names.iter().any(|name| name == "all");
        if let Some(name) = names.iter().find(|name| *name != "all" && !known.contains(&&***name)) {
            return Err(OptionError::unknown("figure", name, &known).into());
        }
        let is_named =
            |one: &Experiment| one.names().any(|own| names.iter().any(|name| name == own));
        Ok(self.experiments.iter().filter(|one| is_all || is_named(one)).collect())
    }
}

fn measure(
    experiment: &Experiment,
    arguments: &Arguments,
    folder: &Path,
    outputs: &Outputs,
) -> Result {
    let (name, seed) = (experiment.name, arguments.seed.to_string());
    let shelf = arguments.shelf(folder, experiment)?;
    if arguments.restart {
        shelf.clear()?;
    }
    let is_saved = || Record::read(&Record::path(folder, name)).is_ok_and(|x| x.size == Size::Full);
    if shelf.get::<()>(FINISHED, &seed)?.is_some() && is_saved() {
        eprintln!("{name}: kept from the interrupted run");
        return Ok(());
    }
    let threads = arguments.threads.map_or_else(cores, usize::from);
    let threads = if experiment.is_timed { 1 } else { threads };
    let record = Record::new(arguments.size(), arguments.seed, threads);
    let mut lab = Lab::new(name, record, shelf.clone());
    let start = Instant::now();
    with_threads(threads, || (experiment.measure)(&mut lab))?;
    lab.finish(folder, outputs)?;
    eprintln!("{name}: measured in {:.1} s", start.elapsed().as_secs_f64());
    shelf.clear()?;
    shelf.put(FINISHED, &seed, &())
}
