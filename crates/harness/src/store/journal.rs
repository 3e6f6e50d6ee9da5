//! Rows, appended as they finish: one JSON value a line.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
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
    origin: Option<Origin>,
}

impl Journal {
    pub(super) fn open(path: PathBuf, fresh: bool) -> Result<Self> {
        let mut file = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        let taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!taken, "{}: another run is writing to it; choose another --out", path.display());
        let bytes = if fresh { Vec::new() } else { whole_lines(&path)? };
        file.set_len(bytes.len() as u64).map_err(at(&path))?;
        if bytes.is_empty() {
            file.write_all(format!("{HEADER}\n").as_bytes()).map_err(at(&path))?;
        }
        Ok(Self { path, file, origin: None })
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
fn whole_lines(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(at(path))?,
    };
    let known = bytes.starts_with(HEADER.as_bytes()) || HEADER.as_bytes().starts_with(&bytes);
    ensure!(known, "{}: it does not start with {HEADER}", path.display());
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
    Ok(bytes)
}

/// The rows in a journal. One whose line is damaged counts as not yet measured.
pub(super) fn read(path: &Path) -> Result<Saved> {
    let (mut saved, mut origin) = (Saved::new(), Arc::default());
    for line in whole_lines(path)?.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice) {
        match line {
            Line::Origin(next) => origin = Arc::new(next),
            Line::Row(key, row) => drop(saved.insert(key, (*row, origin.clone()))),
        }
    }
    Ok(saved)
}
