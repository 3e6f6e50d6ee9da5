//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use crate::error::{Fallible, FormatError, ensure, in_file};

/// Replaces the file at `path` by what `write` produces, or leaves it untouched if anything fails.
/// A device or a pipe cannot be replaced, so it gets a copy of the finished output.
pub fn write_atomic(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FormatError> {
    in_file(path, |path| Staged::new(path)?.fill(write)?.commit())
}

/// [`write_atomic`] for content that is already in memory.
pub fn write_bytes(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FormatError> {
    write_atomic(path, |out| out.write_all(bytes.as_ref()))
}

/// Fails if no file can be written at `path`. Call it before long work whose result goes there.
pub fn check_writable(path: impl AsRef<Path>) -> Result<(), FormatError> {
    in_file(path, |path| Staged::new(path).map(drop))
}

/// A temporary file that takes the target's place on [`commit`](Self::commit), or else vanishes.
pub(crate) struct Staged {
    file: NamedTempFile,
    target: PathBuf,
    is_stream: bool,
}

impl Staged {
    pub(crate) fn new(path: &Path) -> Fallible<Self> {
        let existing = fs::metadata(path).ok();
        ensure!(!path.is_dir(), "it is a folder; name a file");
        // These name an open descriptor, even when that leads to a plain file.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|prefix| path.starts_with(prefix));
        if is_descriptor || existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self { file: NamedTempFile::new()?, target: path.into(), is_stream: true });
        }
        // Replace what a link points to, not the link.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
        // The library's own constructor would make the file private to its owner.
        let file = Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(permissions) = existing.map(|found| found.permissions()) {
            ensure!(!permissions.readonly(), "the file is read-only");
            // Some file systems have no permissions, which is no reason to lose the output.
            drop(file.as_file().set_permissions(permissions));
        }
        Ok(Self { file, target, is_stream: false })
    }

    /// Where to write, for a library that opens files itself.
    #[cfg(feature = "hdf5")]
    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    pub(crate) fn fill(
        self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Fallible<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, self.file.as_file());
        write(&mut out)?;
        out.flush()?;
        drop(out);
        // A network file system may report a full disk only now.
        self.file.as_file().sync_data()?;
        Ok(self)
    }

    pub(crate) fn commit(self) -> Fallible<()> {
        if self.is_stream {
            let mut stream = File::options().append(true).open(&self.target)?;
            io::copy(&mut self.file.reopen()?, &mut stream)?;
        } else {
            self.file.persist(&self.target).map_err(|failure| failure.error)?;
        }
        Ok(())
    }
}
