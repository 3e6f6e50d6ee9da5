//! `signorini solvers`.

use super::{Error, Outcome, output};
use crate::{OptionError, Parameter, Registry};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  signorini solvers pgs")]
pub(super) struct Args {
    /// Show only this solver.
    name: Option<String>,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let wanted = |name: &str| args.name.as_ref().is_none_or(|wanted| wanted == name);
    let entries = registry.entries().iter().filter(|entry| wanted(entry.name()));
    let entries: Vec<_> =
        entries.map(|entry| describe(entry.name(), entry.summary(), &entry.parameters())).collect();
    if let (Some(name), []) = (&args.name, &entries[..]) {
        let known: Vec<&str> = registry.entries().iter().map(|entry| entry.name()).collect();
        return Err(OptionError::unknown("solver", name, &known).into());
    }
    output::print(entries.join("\n\n"))?;
    Ok(Outcome::Done)
}

/// A name with its summary, and below it each parameter with its default and meaning.
pub(super) fn describe(name: &str, summary: &str, parameters: &[Parameter]) -> String {
    let row = |Parameter { key, default, help, .. }: &Parameter| {
        let default = default.as_ref().map(|value| format!("={value}")).unwrap_or_default();
        vec![format!("  {key}{default}"), help.clone()]
    };
    let rows: Vec<_> = parameters.iter().map(row).collect();
    format!("{name}: {summary}\n{}", output::table(&rows)).trim_end().into()
}
