//! Tables of numbers, as spreadsheets and scripts save them.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use signorini_problem::nearest;

use super::{read_text, real};
use crate::error::{Fallible, FormatError, ensure, in_file, refuse};

/// The header must be among so many rows at the top.
const HEADER_SEARCH: usize = 100;

/// Reads the named columns of a CSV file, in the order of `columns`. Every value is finite.
///
/// Cells may be separated by commas, semicolons, tabs, bars or spaces, and numbers may have decimal
/// commas. The columns may stand in any order and letter case, among others and below title rows.
/// Blank rows and `#` comments are passed over. A file of numbers alone has just these columns.
pub fn read_table<const N: usize>(
    path: impl AsRef<Path>,
    columns: [&str; N],
) -> Result<Vec<[f64; N]>, FormatError> {
    let text = read_text(&path)?;
    in_file(path, |_| parse(&text, columns))
}

fn parse<const N: usize>(text: &str, columns: [&str; N]) -> Fallible<Vec<[f64; N]>> {
    for delimiter in *b";\t,|" {
        if let Some(header) = Header::find(records(text, delimiter), columns)? {
            return header.read(records(text, delimiter));
        }
    }
    let tabbed = |line: &str| {
        let line = line.trim_start().replacen("# ", "#", 1);
        line.split_whitespace().collect::<Vec<_>>().join("\t") + "\n"
    };
    let aligned: String = text.lines().map(tabbed).collect();
    match Header::find(records(&aligned, b'\t'), columns)? {
        Some(header) => header.read(records(&aligned, b'\t')),
        None => Err(missing_columns(text, &columns).into()),
    }
}

/// The rows that are not blank, each with the number of its line.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // Text in memory has no read or encoding errors, and rows may have any length.
    let rows = builder.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).map(move |row| {
        // The library places a row before the empty lines that it skipped.
        let (byte, line) = row.position().map_or((0, 1), |at| (at.byte(), at.line()));
        let skipped = text.as_bytes()[byte as usize..].iter().take_while(|&&byte| byte == b'\n');
        (line as usize + skipped.count(), row)
    })
}

/// A spreadsheet's errors, such as `#N/A` or `####`, also start with `#`, but among numbers.
fn is_comment(row: &StringRecord) -> bool {
    let Some(rest) = row[0].strip_prefix('#') else { return false };
    let is_error = rest.starts_with(|c: char| c == '#' || c.is_uppercase())
        && !rest.contains(char::is_lowercase)
        && row.iter().any(|cell| number(cell).is_some());
    !is_error
}

/// NumPy writes its header as a comment.
fn is_named(cell: &str, name: &str) -> bool {
    cell.trim_matches(['#', '"', ' ']).eq_ignore_ascii_case(name)
}

fn number(cell: &str) -> Option<f64> {
    real(cell).or_else(|| real(&cell.replacen(',', ".", 1))).filter(|value| value.is_finite())
}

struct Header<'a, const N: usize> {
    names: [&'a str; N],
    positions: [usize; N],
    width: usize,
    /// 0 if the file has none.
    line: usize,
}

impl<'a, const N: usize> Header<'a, N> {
    fn find(
        rows: impl Iterator<Item = (usize, StringRecord)>,
        names: [&'a str; N],
    ) -> Fallible<Option<Self>> {
        let top: Vec<_> = rows.take(HEADER_SEARCH).collect();
        for (line, row) in &top {
            let places = names.map(|name| {
                (0..row.len()).filter(|&at| is_named(&row[at], name)).collect::<Vec<_>>()
            });
            if places.iter().all(|found| !found.is_empty()) {
                if let Some(twice) = places.iter().position(|found| found.len() > 1) {
                    refuse!("line {line}: two columns are named {}", names[twice]);
                }
                let positions = places.map(|found| found[0]);
                return Ok(Some(Self { names, positions, width: row.len(), line: *line }));
            }
        }
        let is_data =
            |row: &StringRecord| row.len() == N && row.iter().all(|x| number(x).is_some());
        let bare = top.first().is_some_and(|(_, row)| is_data(row));
        Ok(bare.then(|| Self { names, positions: std::array::from_fn(|at| at), width: N, line: 0 }))
    }

    fn read(&self, rows: impl Iterator<Item = (usize, StringRecord)>) -> Fallible<Vec<[f64; N]>> {
        let (mut table, mut marks) = (Vec::new(), DecimalMarks::default());
        for (line, row) in rows.filter(|(line, row)| *line > self.line && !is_comment(row)) {
            let cells = self.positions.map(|at| row.get(at).unwrap_or(""));
            // Files that were joined repeat their header.
            if cells.iter().zip(self.names).all(|(cell, name)| is_named(cell, name)) {
                continue;
            }
            ensure!(
                row.iter().skip(self.width).all(str::is_empty),
                "line {line} has {} cells for {} columns; with decimal commas, separate the cells \
                 by semicolons",
                row.len(),
                self.width
            );
            let mut values = [0.0; N];
            for ((value, cell), name) in values.iter_mut().zip(cells).zip(self.names) {
                ensure!(!cell.is_empty(), "line {line}: {name} has no value");
                let refusal = || format!("line {line}: {name} is {cell:?}, not a finite number");
                *value = number(cell).ok_or_else(refusal)?;
                marks.note(cell, line)?;
            }
            table.push(values);
        }
        Ok(table)
    }
}

/// The first number seen with a point, and the first with a comma. In a file that has both, one of
/// them may be grouping thousands.
#[derive(Default)]
struct DecimalMarks([Option<String>; 2]);

impl DecimalMarks {
    fn note(&mut self, cell: &str, line: usize) -> Fallible<()> {
        for (seen, mark) in self.0.iter_mut().zip(['.', ',']) {
            if seen.is_none() && cell.contains(mark) {
                *seen = Some(format!("{cell} in line {line}"));
            }
        }
        if let [Some(point), Some(comma)] = &self.0 {
            refuse!("{point} and {comma} are ambiguous; use one decimal mark and no grouping");
        }
        Ok(())
    }
}

fn missing_columns(text: &str, columns: &[&str]) -> String {
    let top = text.lines().take(HEADER_SEARCH);
    let cells = top.flat_map(|line| line.split([',', ';', '\t', '|'])).map(str::trim);
    let unused = cells.clone().filter(|cell| !columns.iter().any(|name| is_named(cell, name)));
    let missing = columns.iter().find(|name| !cells.clone().any(|cell| is_named(cell, name)));
    let detail = missing.map(|name| {
        let words = unused.filter(|cell| cell.starts_with(char::is_alphabetic));
        match nearest(name, words) {
            Some(near) => format!(": {name} is missing; is {near:?} meant for it?"),
            None => format!(": {name} is missing"),
        }
    });
    format!("no header row names the columns {}{}", columns.join(", "), detail.unwrap_or_default())
}
