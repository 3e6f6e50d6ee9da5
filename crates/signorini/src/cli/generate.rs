//! `signorini generate`.

use std::path::PathBuf;

use super::flags::{ForceFlag, count};
use super::output::{self, Facts};
use super::stepping::SceneFlags;
use super::{Error, Outcome};
use crate::formats::io::check_writable;
use crate::formats::{check_problem_output, conversion_notes, save_problem};
use crate::multibody::Concerns;
use crate::{Judge, Registry, Settings};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  signorini generate packing --steps 500 --output settled.json
  signorini generate packing --set spheres=10000 --law coulomb --output dense.hdf5")]
pub(super) struct Args {
    #[command(flatten)]
    scene: SceneFlags,
    /// Steps to take first; the problem is that of the step after them.
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = count, allow_negative_numbers = true)]
    steps: u64,
    /// The problem file: .json, or .hdf5 for FCLIB.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write a CSV file that gives the bodies, joint and point of each cone.
    #[arg(long, value_name = "FILE")]
    origins: Option<PathBuf>,
    #[command(flatten)]
    force: ForceFlag,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let outputs = args.scene.outputs(args.force, "generate")?;
    check_problem_output(&outputs, &args.output)?;
    if let Some(path) = &args.origins {
        if std::path::absolute(path).ok() == std::path::absolute(&args.output).ok() {
            return Err(Error::new("--origins and --output name the same file"));
        }
        outputs.check(path)?;
        check_writable(path)?;
    }
    let (scene, stepper) = args.scene.prepare(registry)?;
    let mut simulation = args.scene.start(scene)?;
    // A format that cannot hold the scene's cones should not cost the run.
    conversion_notes(&args.output, &simulation.problem()?.problem)?;
    let mut concerns = Concerns::default();
    stepper.run(&mut simulation, args.steps, &mut concerns, |_, _| Ok(()))?;

    let posed = simulation.problem()?;
    save_problem(&outputs, &args.output, &posed.problem)?;
    output::notes(conversion_notes(&args.output, &posed.problem)?);
    if let Some(path) = &args.origins {
        outputs.write(path, |out| simulation.print_origins(&posed, out))?;
    }
    let zeros = vec![0.0; posed.problem.rows()];
    if zeros.is_empty() {
        output::note("note: nothing touches yet; take more --steps");
    } else if Judge::new(&posed.problem, posed.problem.law()).residual(&zeros)
        <= Settings::default().tolerance
    {
        output::note(
            "note: zero impulses solve this problem, as nothing presses on anything; take more --steps",
        );
    }
    let mut facts = Facts::default();
    facts
        .add("file", args.output.display().to_string())
        .add("time", simulation.time())
        .add("bodies", posed.bodies.len())
        .add("contacts", posed.contacts.len())
        .add("rows", posed.problem.rows())
        .add("law", posed.problem.law().to_string())
        .add("warnings", concerns.raised());
    // The problem itself may have gone to standard output.
    if args.output.is_file() && !args.output.starts_with("/dev") {
        facts.print(false)?;
    }
    Ok(Outcome::Done)
}
