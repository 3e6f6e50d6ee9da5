//! One run at a time in a folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use crate::error::{FormatError, ensure, in_file};

/// Keeps other runs out of a folder until it is dropped, or its process ends.
#[derive(Debug)]
pub struct FolderLock {
    _held: File,
}

impl FolderLock {
    /// Makes the folder if there is none. Fails at once if it is taken, also by this process.
    pub fn take(folder: impl AsRef<Path>) -> Result<Self, FormatError> {
        in_file(folder, |folder| {
            fs::create_dir_all(folder)?;
            let held = lockable(&Path::new(".").join(folder))?;
            // Some cluster file systems have no locks, which is no reason to refuse.
            let taken = matches!(held.try_lock(), Err(TryLockError::WouldBlock));
            ensure!(!taken, "another run is writing to this folder; wait, or choose another");
            Ok(Self { _held: held })
        })
    }
}

fn lockable(folder: &Path) -> io::Result<File> {
    // Windows locks only files.
    if cfg!(unix) { File::open(folder) } else { File::create(folder.join("signorini.lock")) }
}
