//! Rows, appended as they finish: one JSON value a line.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Measurement;
use crate::error::{Result, at, ensure};
use crate::record::Origin;

const HEADER: &str = r#"{"format":"ccp-campaign-rows","version":1}"#;

/// Measurements by their keys.
pub(crate) type Saved = HashMap<String, (Measurement, Arc<Origin>)>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    /// Holds for the rows that follow.
    Origin(Origin),
    Row(String, Box<Measurement>),
}

/// A journal that this process alone may append to.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// Its whole lines when it was opened.
    found: Vec<u8>,
    origin: Option<Origin>,
}

impl Journal {
    /// Locks the file and reads it, but leaves its content alone. With `force`, a file that is no
    /// journal counts as an empty one.
    ///
    /// Windows neither locks nor shortens a file that is open only for appending, and lets no other
    /// handle read a locked one. So this one handle reads and writes.
    pub(super) fn open(path: PathBuf, force: bool) -> Result<Self> {
        let options = File::options().read(true).write(true).create(true).truncate(false).clone();
        let mut file = options.open(&path).map_err(at(&path))?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        let taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!taken, "{}: another run is writing to it; choose another --out", path.display());
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(at(&path))?;
        let found = whole_lines(&path, bytes).or_else(|e| force.then(Vec::new).ok_or(e))?;
        Ok(Self { path, file, found, origin: None })
    }

    /// The rows that it held when it was opened.
    pub(crate) fn saved(&self) -> Saved {
        parse(&self.found)
    }

    /// Gets ready to append; with `fresh`, discards the rows so far.
    pub(crate) fn resume(&mut self, fresh: bool) -> Result<()> {
        let mut kept = std::mem::take(&mut self.found);
        if fresh {
            kept.clear();
        }
        let mut cut = || {
            self.file.set_len(kept.len() as u64)?;
            self.file.seek(SeekFrom::End(0))?;
            if kept.is_empty() { writeln!(self.file, "{HEADER}") } else { Ok(()) }
        };
        cut().map_err(at(&self.path))
    }

    pub(crate) fn append(&mut self, key: String, row: Measurement, origin: &Origin) -> Result<()> {
        if self.origin.as_ref() != Some(origin) {
            self.write(&Line::Origin(origin.clone()))?;
            self.origin = Some(origin.clone());
        }
        self.write(&Line::Row(key, Box::new(row)))
    }

    fn write(&mut self, line: &Line) -> Result<()> {
        let mut bytes = serde_json::to_vec(line).map_err(at(&self.path))?;
        bytes.push(b'\n');
        self.file.write_all(&bytes).map_err(at(&self.path))
    }
}

/// The file without the unfinished line that a kill may leave at its end.
fn whole_lines(path: &Path, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let known = bytes.starts_with(HEADER.as_bytes()) || HEADER.as_bytes().starts_with(&bytes);
    ensure!(
        known,
        "{}: it does not start with {HEADER}, so `compare` did not write it",
        path.display()
    );
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
    Ok(bytes)
}

/// The rows in a journal.
pub(super) fn read(path: &Path) -> Result<Saved> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(at(path))?,
    };
    Ok(parse(&whole_lines(path, bytes)?))
}

/// A row whose line is damaged counts as not yet measured.
fn parse(lines: &[u8]) -> Saved {
    let (mut saved, mut origin) = (Saved::new(), Arc::default());
    for line in lines.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice) {
        match line {
            Line::Origin(next) => origin = Arc::new(next),
            Line::Row(key, row) => drop(saved.insert(key, (*row, origin.clone()))),
        }
    }
    saved
}
