//! What an experiment has saved.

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

    /// The rows that [`Lab::save`](crate::Lab::save) was given under this name: one at least.
    pub fn table<Row: DeserializeOwned>(&self, name: &str) -> Result<Vec<Row>> {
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
        let value = found.and_then(|parameter| T::deserialize(&parameter.value).ok());
        let path = Record::path(&self.folder, self.experiment);
        Ok(value.ok_or_else(|| FormatError::new(path, format!("it has no valid {name:?}")))?)
    }

    /// A parameter that is one number.
    pub fn number(&self, name: &str) -> Result<f64> {
        self.parameter(name)
    }
}
