//! Rows of any struct, as CSV.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use signorini::formats::{FormatError, io};

use crate::Result;

/// Significant digits kept: more than a figure shows, and half the bytes of all of them.
const DIGITS: usize = 7;

pub(crate) fn print<Row: Serialize>(rows: impl IntoIterator<Item = Row>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner()?)
}

/// The same table with its real numbers rounded.
pub(crate) fn round(table: &[u8]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in csv::ReaderBuilder::new().has_headers(false).from_reader(table).records() {
        writer.write_record(record?.iter().map(round_field))?;
    }
    Ok(writer.into_inner()?)
}

fn round_field(field: &str) -> String {
    let real = field.parse::<f64>().ok().filter(|_| field.contains('.') && field.len() > DIGITS);
    real.map_or_else(|| field.into(), |real| format!("{:?}", significant(real, DIGITS)))
}

pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

pub(crate) fn read<Row: DeserializeOwned>(path: &Path) -> Result<Vec<Row>> {
    let text = io::read_text(path)?;
    let rows: csv::Result<_> = csv::Reader::from_reader(text.as_bytes()).deserialize().collect();
    Ok(rows.map_err(|error| FormatError::new(path, error))?)
}
