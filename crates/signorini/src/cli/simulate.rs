//! `signorini simulate`.

use std::path::{Path, PathBuf};

use super::flags::{ForceFlag, count};
use super::output::{self, Facts};
use super::run_folder::{CHECKPOINT, Plan, SavingFlags};
use super::series::Span;
use super::stepping::SceneFlags;
use super::visuals::VisualFlags;
use super::{Error, Outcome};
use crate::formats::FormatError;
use crate::formats::io::{FolderLock, Outputs};
use crate::multibody::{Concerns, Scene, Simulation, StepReport};
use crate::{Registry, Status};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  signorini simulate packing --steps 500 --out run
  signorini simulate packing --set shape=mixed --steps 500 --out run --problems-every 50
  signorini simulate packing --set spheres=100000 --steps 2000 --out run --checkpoint-every 100
  signorini simulate packing --steps 500 --out run --record-every 50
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
    #[command(flatten)]
    force: ForceFlag,
    #[command(flatten)]
    saving: SavingFlags,
    #[command(flatten)]
    visuals: VisualFlags,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let mut scene = args.scene.build()?;
    let folders = [args.out.as_deref(), args.visuals.folder()];
    // Folders that exist are locked before they are looked at. No other is made before the checks.
    let mut locks = Locks::default();
    locks.take(folders.into_iter().flatten().filter(|folder| folder.is_dir()))?;

    let outputs = args.scene.outputs(args.force, "simulate")?;
    let checkpoint = args.out.as_ref().map(|folder| folder.join(CHECKPOINT));
    let resumed = match &checkpoint {
        Some(path) if args.saving.resume => Some(Simulation::resume(path)?),
        Some(path) if path.exists() && !args.force.force => {
            let advice = "an earlier run is saved here; add --resume, or --force to start again";
            return Err(FormatError::new(path, advice).into());
        }
        _ => None,
    };
    if let Some(resumed) = &resumed {
        scene.solving.clone_from(&resumed.scene().solving);
    }
    let stepper = args.scene.stepper(&mut scene.solving, registry)?;
    if let Some((path, resumed)) = checkpoint.zip(resumed.as_ref()) {
        check_resumed(resumed, &scene, args.steps)
            .map_err(|cause| FormatError::new(path, cause))?;
    }
    let span = Span { first: resumed.as_ref().map_or(0, |it| it.steps() + 1), last: args.steps };
    let plan = args.out.as_deref().map(|folder| Plan::new(&outputs, folder, &args.saving, span));
    let plan = plan.transpose()?;
    let replaces = args.check_files(&outputs, plan.as_ref(), span)?;
    if replaces && resumed.is_none() {
        stepper.rehearse(args.scene.start(scene.clone())?, args.steps)?;
    }
    let mut simulation = resumed.map_or_else(|| args.scene.start(scene), Ok)?;

    locks.take(folders.into_iter().flatten())?;
    let mut files = plan.map(|plan| plan.open(&outputs, &simulation)).transpose()?;
    let with_forces = args.saving.record_every.is_some();
    let mut recorder = args.visuals.start(&outputs, &simulation, span, with_forces)?;
    let mut summary = Summary::default();
    let mut concerns = Concerns::default();
    let stepped = stepper.run(&mut simulation, args.steps, &mut concerns, |simulation, report| {
        summary.add(report);
        // The frame comes first, so that no checkpoint is ahead of it.
        recorder.record(simulation)?;
        files.as_mut().map_or(Ok(()), |files| files.record(simulation, report))
    });
    // A run that blew up still has its last good state.
    let finished = files.map_or(Ok(()), |files| files.finish(&simulation));
    stepped.and(finished).and(recorder.finish(&simulation))?;
    summary.facts(&simulation)?.add("warnings", concerns.raised()).print(args.json)?;
    Ok(Outcome::Done)
}

impl Args {
    /// Fails unless every file may be replaced. Returns whether any has content.
    fn check_files(
        &self,
        outputs: &Outputs,
        plan: Option<&Plan>,
        span: Span,
    ) -> Result<bool, Error> {
        let mut files = self.visuals.files(outputs, self.out.as_deref(), span)?;
        files.extend(plan.into_iter().flat_map(Plan::files));
        // A checkpoint that is not listed is that of a release which kept no list. It is listed last,
        // so that a kill in between changes nothing.
        if let Some(folder) = self.out.as_ref().filter(|_| self.saving.resume)
            && !outputs.listed(folder)?.contains(&folder.join(CHECKPOINT))
        {
            files.iter().try_for_each(|path| outputs.inherit(path))?;
        }
        files.iter().try_fold(false, |any, path| Ok(outputs.check(path)? || any))
    }
}

/// The folders that this run writes to. Two flags may name the same one.
#[derive(Default)]
struct Locks(Vec<(PathBuf, FolderLock)>);

impl Locks {
    fn take<'a>(&mut self, folders: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
        for folder in folders {
            let place = folder.canonicalize().ok();
            if !self.0.iter().any(|held| Some(&held.0) == place.as_ref()) {
                let lock = FolderLock::take(folder)?;
                self.0.push((folder.canonicalize().unwrap_or_default(), lock));
            }
        }
        Ok(())
    }
}

/// Fails if the command asks for another run than the one `resumed`. A built-in scene's details may
/// change from one release to the next, so those need not agree.
fn check_resumed(resumed: &Simulation, asked: &Scene, steps: u64) -> Result<(), String> {
    let outline = |scene: &Scene| {
        let Scene { name, solving, stepping, material, seed, bodies, .. } = scene;
        let places = Vec::from_iter(bodies.iter().map(|body| body.position));
        (name.clone(), solving.clone(), stepping.step, stepping.scheme, *material, *seed, places)
    };
    if outline(resumed.scene()) != outline(asked) {
        return Err(
            "it belongs to another scene, solver or law; repeat the first command, with --resume"
                .into(),
        );
    }
    if resumed.steps() > steps {
        return Err(format!("it is already at step {}, past --steps {steps}", resumed.steps()));
    }
    let remark =
        "the run goes on with the checkpoint's own scene, which differs from this command's";
    output::notes((resumed.scene() != asked).then_some(remark));
    Ok(())
}

/// What is printed of the steps that this command took.
#[derive(Default)]
struct Summary {
    last: Option<StepReport>,
    /// For each step, the seconds of each of [`PHASES`].
    seconds: Vec<[f64; 6]>,
    converged: u64,
    max_penetration: f64,
    joint_drift: f64,
}

const PHASES: [&str; 6] = ["step", "step_cpu", "collision", "setup", "solve", "integrate"];

impl Summary {
    fn add(&mut self, report: &StepReport) {
        let seconds = report.seconds;
        self.last = Some(*report);
        self.seconds.push([
            seconds.total(),
            report.cpu_seconds.total(),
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
                (posed.contacts.len(), posed.bilateral_rows())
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
