//! Which program the workers are.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, io};

use signorini_formats::io::checksum;

use super::system;
use crate::digest;
use crate::error::{Result, at};

static DECLARED: OnceLock<Host> = OnceLock::new();

/// An interpreter that has loaded this library. Without one, workers are the running executable.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Host {
    /// The interpreter's executable.
    pub interpreter: PathBuf,
    /// The arguments that make it the `signorini` command.
    pub arguments: Vec<OsString>,
    /// The file that holds the compiled solvers.
    pub build: PathBuf,
    /// A program that is the `signorini` command without further arguments.
    pub command: PathBuf,
}

impl Host {
    /// Holds for the whole process from now on. Only the first declaration counts.
    pub fn declare(self) {
        DECLARED.get_or_init(|| self);
    }

    /// The `signorini` command, for scripts and outside solvers.
    pub fn command() -> io::Result<PathBuf> {
        DECLARED.get().map_or_else(env::current_exe, |host| Ok(host.command.clone()))
    }

    /// Changes whenever the program is built from other code.
    pub fn build() -> Result<String> {
        let program = DECLARED.get().map_or_else(system::own_program, |host| host.build.clone());
        Ok(digest::of_value(&checksum(&program).map_err(at(&program))?))
    }

    /// Starts the program again.
    pub(super) fn launcher() -> Command {
        let Some(host) = DECLARED.get() else { return system::own_command() };
        let mut command = Command::new(&host.interpreter);
        command.args(&host.arguments);
        command
    }
}
