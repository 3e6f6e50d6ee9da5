//! Results go to stdout and remarks to stderr. Unlike `println!`, nothing here panics.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::Value;

use super::Error;
use crate::Measures;

/// Prints a result and ends its line.
pub(super) fn print(result: impl Display) -> Result<(), Error> {
    stream(|out| writeln!(out, "{result}"))
}

/// Lets `write` print a long result.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(failure)
}

pub(super) fn failure(error: io::Error) -> Error {
    Error::new(format_args!("cannot write to standard output: {error}"))
}

/// Prints a remark to stderr. If that fails, the work is still good.
pub(super) fn note(remark: impl Display) {
    drop(writeln!(io::stderr(), "{remark}"));
}

/// Prints each remark as a note.
pub(super) fn notes(remarks: impl IntoIterator<Item: Display>) {
    remarks.into_iter().for_each(|remark| note(format_args!("note: {remark}")));
}

/// Prints each warning about a file.
pub(super) fn warn(path: &Path, warnings: impl IntoIterator<Item: Display>) {
    warnings.into_iter().for_each(|it| note(format_args!("warning: {}: {it}", path.display())));
}

/// Lines of cells, aligned in columns.
pub(super) fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let padding = |cell: &str, width: usize| " ".repeat(2 + width - cell.chars().count());
        let cells =
            row.iter().zip(&widths).map(|(cell, &width)| cell.clone() + &padding(cell, width));
        cells.collect::<String>().trim_end().to_string()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Named findings, printed as a table for people or as a JSON object for scripts.
#[derive(Default)]
pub(super) struct Facts(Vec<(String, Value)>);

impl Facts {
    /// A null value is left out of the table. A list gets a line for each item.
    pub(super) fn add(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.0.push((key.into(), value.into()));
        self
    }

    pub(super) fn add_measures(&mut self, measures: &Measures) -> &mut Self {
        self.add("natural_residual", measures.natural_residual)
            .add("speed_violation", measures.speed_violation)
            .add("objective", measures.objective)
    }

    pub(super) fn print(&self, json: bool) -> Result<(), Error> {
        if json {
            return print(format_args!("{:#}", Value::from_iter(self.0.iter().cloned())));
        }
        let mut rows = Vec::new();
        for (key, value) in self.0.iter().filter(|fact| !fact.1.is_null()) {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            rows.extend(items.iter().map(|item| vec![key.replace('_', " "), show(item)]));
        }
        print(table(&rows))
    }
}

fn show(value: &Value) -> String {
    match (value, value.as_f64()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(real)) if value.is_f64() => significant(real),
        _ => value.to_string(),
    }
}

/// At most six significant digits, with an exponent only for the very small and the very large.
fn significant(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let plain = rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs());
    if plain { (rounded + 0.0).to_string() } else { format!("{rounded:e}") }
}
