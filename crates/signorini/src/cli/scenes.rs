//! `signorini scenes`.

use super::solvers::describe;
use super::{Error, Outcome, output};
use crate::multibody::Scene;
use crate::multibody::catalogue::{self, Entry};
use crate::{OptionError, Options, Parameter};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  signorini scenes packing")]
pub(super) struct Args {
    /// Show only this scene, with its defaults for the keys that all scenes take.
    name: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Outcome, Error> {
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
