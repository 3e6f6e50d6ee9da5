//! `signorini scenes`.

use std::path::PathBuf;

use super::flags::ForceFlag;
use super::solvers::describe;
use super::{Error, Outcome, output};
use crate::formats::io::check_writable;
use crate::multibody::Scene;
use crate::multibody::catalogue::{self, Entry};
use crate::{OptionError, Options, Parameter};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  signorini scenes packing
  signorini scenes silo --set spheres=500 --output my-silo.json")]
pub(super) struct Args {
    /// Show only this scene, with its defaults for the keys that all scenes take.
    name: Option<String>,
    /// Write that scene as a file to start from.
    #[arg(short, long, value_name = "FILE", requires = "name")]
    output: Option<PathBuf>,
    /// Change one of its keys first.
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "output")]
    keys: Vec<String>,
    #[command(flatten)]
    force: ForceFlag,
}

pub(super) fn run(args: Args) -> Result<Outcome, Error> {
    if let (Some(name), Some(path)) = (&args.name, &args.output) {
        let inputs = catalogue::inputs(name, Options::parse(&args.keys)?)?;
        let outputs = args.force.outputs("scenes").with_inputs(inputs);
        outputs.check(path)?;
        check_writable(path)?;
        let scene = catalogue::build(name, Options::parse(&args.keys)?)?;
        outputs.write(path, |out| scene.print(out))?;
        return Ok(Outcome::Done);
    }
    let entries = catalogue::entries();
    if let Some(name) = &args.name {
        let known: Vec<&str> = entries.iter().map(Entry::name).collect();
        let entry = entries.iter().find(|entry| entry.name() == name);
        let entry = entry.ok_or_else(|| OptionError::unknown("scene", name, &known))?;
        output::print(describe(entry.name(), entry.summary(), &entry.parameters()))?;
        return Ok(Outcome::Done);
    }
    let mut common = Options::default();
    catalogue::read_common(Scene::default(), &mut common)?;
    let common = common.parameters();
    // A shared key shows under a scene only where that scene has a default of its own.
    let own = |entry: &Entry| {
        let mut parameters: Vec<Parameter> = entry.parameters();
        parameters.retain(|own| {
            !common.iter().any(|all| (&all.key, &all.default) == (&own.key, &own.default))
        });
        describe(entry.name(), entry.summary(), &parameters)
    };
    let mut sections: Vec<String> = entries.iter().map(own).collect();
    sections.push(describe(
        "every scene",
        "these too, unless it has another default above",
        common,
    ));
    output::print(sections.join("\n\n"))?;
    Ok(Outcome::Done)
}
