//! The error of every reader and writer.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file could not be read or written. The message names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FormatError {
    path: PathBuf,
    cause: String,
}

impl FormatError {
    /// An error in the file at `path`.
    pub fn new(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self { path: path.as_ref().into(), cause: cause.to_string() }
    }

    /// The file at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// A result whose error does not name the file yet.
pub(crate) type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Does `work` on the file at `path`, and blames that file for any failure.
pub(crate) fn in_file<T>(
    path: impl AsRef<Path>,
    work: impl FnOnce(&Path) -> Fallible<T>,
) -> Result<T, FormatError> {
    work(path.as_ref()).map_err(|cause| FormatError::new(&path, cause))
}

/// Fails with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err(format!($($message)+).into())
    };
}

/// Fails with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if let false = $condition {
            $crate::error::refuse!($($message)+)
        }
    };
}
pub(crate) use {ensure, refuse};
