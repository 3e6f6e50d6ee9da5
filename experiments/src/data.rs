//! What an experiment has saved.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use signorini::formats::FormatError;

use crate::record::{Record, table_file};
use crate::{Result, Size, table};

/// The saved tables and parameters of one experiment: all that figures and verdicts may use.
#[derive(Debug)]
pub struct Data {
    folder: PathBuf,
    experiment: &'static str,
    pub(crate) record: Record,
}

/// The record lists no such table or parameter, as when an earlier version has saved it.
#[derive(Debug)]
pub(crate) struct Unmeasured(FormatError);

impl fmt::Display for Unmeasured {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Unmeasured {}

impl Data {
    /// `None` if the experiment has not been run into this folder.
    pub(crate) fn open(folder: &Path, experiment: &'static str) -> Result<Option<Self>> {
        let path = Record::path(folder, experiment);
        let record = path.exists().then(|| Record::read(&path)).transpose()?;
        Ok(record.map(|record| Self { folder: folder.into(), experiment, record }))
    }

    /// The size at which it was measured.
    pub fn size(&self) -> Size {
        self.record.size
    }

    /// Whether the run saved a table of this name. That of an earlier version may not have.
    pub fn has(&self, table: &str) -> bool {
        self.record.tables.contains(&table_file(self.experiment, table))
    }

    /// The error for something that the run did not save. It makes a claim `not-run`.
    pub fn lacks(&self, name: &str) -> crate::Error {
        let path = Record::path(&self.folder, self.experiment);
        Unmeasured(FormatError::new(path, format!("it has no {name:?}"))).into()
    }

    /// The rows that [`Lab::save`](crate::Lab::save) was given under this name: one at least.
    pub fn table<Row: DeserializeOwned>(&self, name: &str) -> Result<Vec<Row>> {
        if !self.has(name) {
            return Err(self.lacks(name));
        }
        let path = self.folder.join(table_file(self.experiment, name));
        let rows = table::read(&path)?;
        if rows.is_empty() {
            Err(FormatError::new(path, "it has no rows").into())
        } else {
            Ok(rows)
        }
    }

    /// A parameter that was declared in the [`Lab`](crate::Lab).
    pub fn parameter<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let found = self.record.parameters.iter().find(|parameter| parameter.name == name);
        let value = T::deserialize(&found.ok_or_else(|| self.lacks(name))?.value).ok();
        let path = Record::path(&self.folder, self.experiment);
        Ok(value.ok_or_else(|| FormatError::new(path, format!("it has no valid {name:?}")))?)
    }

    /// A parameter that is one number.
    pub fn number(&self, name: &str) -> Result<f64> {
        self.parameter(name)
    }
}
