//! `signorini sbatch`.

use std::path::PathBuf;

use super::flags::ForceFlag;
use super::{Error, Outcome, compare, output, worker};
use crate::Registry;
use crate::harness::{Campaign, Host, Runner, Sbatch, SceneRecipe};

#[derive(clap::Args)]
#[command(after_help = "\
The nodes must see this program, the campaign and its problems under the same paths.

Example:
  signorini sbatch campaign.toml --shards 32 --output job.sh -- --time=2:00:00 --exclusive
  sbatch --wait job.sh
  signorini report out/campaign")]
pub(super) struct Args {
    /// The campaign file.
    campaign: PathBuf,
    /// The tasks of the array [default: one a problem, up to 16].
    #[arg(long, value_name = "N")]
    shards: Option<u32>,
    /// The folder of the results [default: out/NAME for NAME.toml].
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the script here instead of printing it.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: ForceFlag,
    /// Further options for Slurm's sbatch, such as --time=2:00:00 or -p short.
    #[arg(last = true, value_name = "OPTION")]
    options: Vec<String>,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let campaign = Campaign::read(&args.campaign)?;
    worker::check(&campaign, Some(&args.campaign), registry)?;
    let scene_files = |recipe: &SceneRecipe| worker::scene_files(recipe, &campaign.folder);
    let runner = Runner::new(&campaign, registry, worker::this_program());
    let problems = runner.scene_files(&scene_files).problems()?;
    let inputs = problems.into_iter().flat_map(|(_, files)| files).chain([args.campaign.clone()]);
    let outputs = args.force.outputs("sbatch").with_inputs(inputs);
    if let Some(path) = &args.output {
        outputs.check(path)?;
    }
    let out = args.out.unwrap_or_else(|| compare::default_out(Some(&args.campaign)));
    let mut job = Sbatch::new(Host::command()?, args.campaign, out);
    (job.shards, job.options) = (args.shards, args.options);
    let script = job.script(registry)?;
    if let Some(warning) = job.warning() {
        output::note(format_args!("warning: {warning}"));
    }
    match args.output {
        Some(path) => outputs.write_bytes(path, script)?,
        None => output::print(script.trim_end())?,
    }
    Ok(Outcome::Done)
}
