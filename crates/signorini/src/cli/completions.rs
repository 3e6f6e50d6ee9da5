//! `signorini completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Error, Outcome, output};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  source <(signorini completions bash)")]
pub(super) struct Args {
    /// The shell.
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<Outcome, Error> {
    // The generator panics if its output fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "signorini", &mut script);
    output::stream(|out| out.write_all(&script))?;
    Ok(Outcome::Done)
}
