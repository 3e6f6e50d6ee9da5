//! `signorini simulate`.

use std::fs;
use std::path::{Path, PathBuf};

use super::flags::count;
use super::output::Facts;
use super::stepping::SceneFlags;
use super::visuals::VisualFlags;
use super::{Error, Outcome};
use crate::formats::{FormatError, write_problem};
use crate::multibody::{Scene, Simulation, StepReport, StepTable};
use crate::{Cone, Registry, Status};

const CHECKPOINT: &str = "checkpoint.json";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  signorini simulate packing --steps 500 --out run
  signorini simulate packing --set shape=mixed --steps 500 --out run --problems-every 50
  signorini simulate packing --set spheres=100000 --steps 2000 --out run --checkpoint-every 100
  signorini simulate silo --set spheres=5000 --steps 150 --gif silo.gif --section --color layers

To go on with a run, repeat its command with --resume.")]
pub(super) struct Args {
    #[command(flatten)]
    scene: SceneFlags,
    /// Steps to take, counted from the start of the run.
    #[arg(long, value_name = "N", value_parser = count, allow_negative_numbers = true)]
    steps: u64,
    /// The folder for steps.csv, bodies.csv and the other outputs.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the summary as JSON.
    #[arg(long)]
    json: bool,
    /// Save the contact problem after every K steps, in DIR/problems.
    #[arg(long, value_name = "K", value_parser = period, requires = "out")]
    problems_every: Option<u64>,
    /// The format of those problems.
    #[arg(long, value_parser = ["json", "hdf5"], default_value = "json", requires = "problems_every")]
    problem_format: String,
    /// Save DIR/checkpoint.json every K steps, and at the end.
    #[arg(long, value_name = "K", value_parser = period, requires = "out")]
    checkpoint_every: Option<u64>,
    /// Go on from DIR/checkpoint.json.
    #[arg(long, requires = "out")]
    resume: bool,
    #[command(flatten)]
    visuals: VisualFlags,
}

fn period(text: &str) -> Result<u64, &'static str> {
    count(text).ok().filter(|&count| count > 0).ok_or("it must be a whole number, 1 or more")
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let (scene, stepper) = args.scene.prepare(registry)?;
    let mut simulation = match &args.out {
        Some(folder) if args.resume => resume(&folder.join(CHECKPOINT), &scene, args.steps)?,
        _ => args.scene.start(scene)?,
    };
    let files = args.out.as_deref().map(|folder| Files::open(folder, &args, &simulation));
    let (mut files, mut summary) = (files.transpose()?, Summary::default());
    let mut recorder = args.visuals.start(&simulation, args.steps)?;
    let stepped = stepper.run(&mut simulation, args.steps, |simulation, report| {
        summary.add(report);
        recorder.record(simulation)?;
        files.as_mut().map_or(Ok(()), |files| files.record(simulation, report))
    });
    // A run that blew up still has its last good state.
    let finished = files.map_or(Ok(()), |files| files.finish(&simulation));
    stepped.and(finished).and(recorder.finish(&simulation))?;
    summary.facts(&simulation)?.print(args.json)?;
    Ok(Outcome::Done)
}

fn resume(path: &Path, scene: &Scene, steps: u64) -> Result<Simulation, FormatError> {
    let simulation = Simulation::resume(path)?;
    let cause = if simulation.scene() != scene {
        "it belongs to another scene, solver or law; repeat the first command, with --resume".into()
    } else if simulation.steps() > steps {
        format!("it is already at step {}, past --steps {steps}", simulation.steps())
    } else {
        return Ok(simulation);
    };
    Err(FormatError::new(path, cause))
}

/// The contents of `--out`.
struct Files<'a> {
    folder: &'a Path,
    args: &'a Args,
    steps: StepTable,
}

impl<'a> Files<'a> {
    fn open(folder: &'a Path, args: &'a Args, simulation: &Simulation) -> Result<Self, Error> {
        let checkpoint = folder.join(CHECKPOINT);
        if checkpoint.exists() && !args.resume {
            let advice =
                "an earlier run is saved here; add --resume, or delete this file to start again";
            return Err(FormatError::new(checkpoint, advice).into());
        }
        let deepest =
            if args.problems_every.is_some() { folder.join("problems") } else { folder.into() };
        fs::create_dir_all(&deepest).map_err(|error| FormatError::new(&deepest, error))?;
        let steps = match folder.join("steps.csv") {
            path if args.resume => StepTable::resume(path, simulation.steps())?,
            path => StepTable::create(path)?,
        };
        Ok(Self { folder, args, steps })
    }

    fn record(&mut self, simulation: &Simulation, report: &StepReport) -> Result<(), Error> {
        let due = |period: Option<u64>| period.is_some_and(|k| report.step.is_multiple_of(k));
        self.steps.add(report)?;
        if due(self.args.problems_every) {
            let name = format!("problems/step-{:06}.{}", report.step, self.args.problem_format);
            write_problem(self.folder.join(name), &simulation.problem()?.problem)?;
        }
        if due(self.args.checkpoint_every) && report.step < self.args.steps {
            simulation.save(self.folder.join(CHECKPOINT))?;
        }
        Ok(())
    }

    fn finish(self, simulation: &Simulation) -> Result<(), Error> {
        simulation.write_bodies(self.folder.join("bodies.csv"))?;
        if self.args.checkpoint_every.is_some() || self.args.resume {
            simulation.save(self.folder.join(CHECKPOINT))?;
        }
        Ok(())
    }
}

/// What is printed of the steps that this command took.
#[derive(Default)]
struct Summary {
    last: Option<StepReport>,
    /// For each step, the seconds of each of [`PHASES`].
    seconds: Vec<[f64; 5]>,
    converged: u64,
    max_penetration: f64,
    joint_drift: f64,
}

const PHASES: [&str; 5] = ["step", "collision", "setup", "solve", "integrate"];

impl Summary {
    fn add(&mut self, report: &StepReport) {
        let seconds = report.seconds;
        self.last = Some(*report);
        self.seconds.push([
            seconds.total(),
            seconds.collision,
            seconds.setup,
            seconds.solve,
            seconds.integrate,
        ]);
        self.converged += u64::from(report.status == Status::Converged);
        self.max_penetration = self.max_penetration.max(report.max_penetration);
        self.joint_drift = self.joint_drift.max(report.joint_drift);
    }

    fn facts(&self, simulation: &Simulation) -> Result<Facts, Error> {
        let (scene, mut facts) = (simulation.scene(), Facts::default());
        let (contacts, bilateral_rows) = match self.last {
            Some(last) => (last.contacts, last.bilateral_rows),
            None => {
                let posed = simulation.problem()?;
                let cones = posed.problem.cones().iter();
                (
                    posed.contacts.len(),
                    cones.filter(|cone| matches!(cone, Cone::Bilateral { .. })).count(),
                )
            }
        };
        facts
            .add("scene", scene.name.as_str())
            .add("solver", scene.solving.solver.as_str())
            .add("law", scene.solving.law()?.to_string())
            .add("steps", simulation.steps())
            .add("time", simulation.time())
            .add("bodies", simulation.movable_bodies().count())
            .add("contacts", contacts)
            .add("active_contacts", self.last.map(|last| last.active_contacts))
            .add("bilateral_rows", bilateral_rows)
            .add("residual", self.last.map(|last| last.residual))
            .add("converged_steps", (scene.solving.tolerance > 0.0).then_some(self.converged))
            .add("max_penetration", self.max_penetration)
            .add("max_joint_drift", (!scene.joints.is_empty()).then_some(self.joint_drift));
        for (index, phase) in PHASES.iter().enumerate() {
            let seconds = self.seconds.iter().map(|step| step[index]).collect();
            facts.add(&format!("median_{phase}_seconds"), median(seconds));
        }
        Ok(facts)
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(0.5 * (values[last / 2] + values[last.div_ceil(2)]))
}
