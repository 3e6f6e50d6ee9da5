//! An output that is written while a run goes on, such as a table with a row for each step.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::Outputs;
use super::ledger::{Content, digest, hex};
use crate::error::{Fallible, FormatError, in_file};

/// The checksum is brought up to date after so long, and whenever the file has doubled.
const LISTED_EVERY: Duration = Duration::from_secs(1);

/// An unbuffered file of [`Outputs`]. It is listed as whole when dropped. After a kill, the list
/// vouches for all but its last moments.
#[derive(Debug)]
pub struct GrowingFile {
    outputs: Outputs,
    path: PathBuf,
    file: File,
    hasher: Sha256,
    bytes: u64,
    /// When it was last listed, and its length then.
    listed: (Instant, u64),
}

impl Outputs {
    /// Opens a file to append to its first `keep` bytes. The rest is cut off.
    pub fn grow(&self, path: impl AsRef<Path>, keep: u64) -> Result<GrowingFile, FormatError> {
        in_file(path, |path| {
            self.make_way(path)?;
            let file = File::options().read(true).append(true).create(true).open(path)?;
            let bytes = keep.min(file.metadata()?.len());
            let hasher = digest((&file).take(bytes))?;
            let (outputs, listed) = (self.clone(), (Instant::now(), bytes));
            let mut grown = GrowingFile { outputs, path: path.into(), file, hasher, bytes, listed };
            grown.list()?;
            grown.file.set_len(bytes)?;
            Ok(grown)
        })
    }
}

impl GrowingFile {
    /// Waits until what was written is on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    fn list(&mut self) -> Fallible<()> {
        self.listed = (Instant::now(), self.bytes);
        let content = Content::Growing { bytes: self.bytes, sha256: hex(self.hasher.clone()) };
        self.outputs.list(&self.path, || Ok(content))
    }
}

impl Write for GrowingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        if self.bytes >= 2 * self.listed.1 || self.listed.0.elapsed() >= LISTED_EVERY {
            self.list().map_err(|error| io::Error::other(error.to_string()))?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for GrowingFile {
    fn drop(&mut self) {
        // If this fails, the list stands as it would after a kill.
        let sha256 = hex(self.hasher.clone());
        drop(self.outputs.list(&self.path, || Ok(Content::Whole { sha256 })));
    }
}
