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
    let table = read_columns(path, &columns, &[])?;
    Ok((0..table.rows()).map(|row| std::array::from_fn(|at| table.columns[at].1[row])).collect())
}

/// As [`read_table`], and with those of the `optional` columns that the file has.
pub fn read_columns(
    path: impl AsRef<Path>,
    required: &[&str],
    optional: &[&str],
) -> Result<Table, FormatError> {
    let text = read_text(&path)?;
    in_file(path, |_| parse(&text, required, optional))
}

/// Columns of finite numbers, all of one length.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<(String, Vec<f64>)>,
    unread: Vec<String>,
}

impl Table {
    /// The length of each column.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.1.len())
    }

    /// The column that was asked for by this name, if the file has it.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|column| column.0 == name).map(|column| column.1.as_slice())
    }

    /// The names of the file's other columns.
    pub fn unread(&self) -> &[String] {
        &self.unread
    }
}

fn parse(text: &str, required: &[&str], optional: &[&str]) -> Fallible<Table> {
    for delimiter in *b";\t,|" {
        if let Some(header) = Header::find(records(text, delimiter), required, optional)? {
            return header.read(records(text, delimiter));
        }
    }
    let tabbed = |line: &str| {
        let line = line.trim_start().replacen("# ", "#", 1);
        line.split_whitespace().collect::<Vec<_>>().join("\t") + "\n"
    };
    let aligned: String = text.lines().map(tabbed).collect();
    match Header::find(records(&aligned, b'\t'), required, optional)? {
        Some(header) => header.read(records(&aligned, b'\t')),
        None => Err(missing_columns(text, required).into()),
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

struct Header<'a> {
    /// The name and the position of each column that is read.
    columns: Vec<(&'a str, usize)>,
    unread: Vec<String>,
    width: usize,
    /// 0 if the file has none.
    line: usize,
}

impl<'a> Header<'a> {
    fn find(
        rows: impl Iterator<Item = (usize, StringRecord)>,
        required: &[&'a str],
        optional: &[&'a str],
    ) -> Fallible<Option<Self>> {
        let top: Vec<_> = rows.take(HEADER_SEARCH).collect();
        let is_header =
            |row: &StringRecord| required.iter().all(|name| row.iter().any(|x| is_named(x, name)));
        if let Some((line, row)) = top.iter().find(|(_, row)| is_header(row)) {
            let mut columns = Vec::new();
            for &name in required.iter().chain(optional) {
                let mut places = (0..row.len()).filter(|&at| is_named(&row[at], name));
                columns.extend(places.next().map(|at| (name, at)));
                ensure!(places.next().is_none(), "line {line}: two columns are named {name}");
            }
            let others = (0..row.len()).filter(|&at| columns.iter().all(|column| column.1 != at));
            let unread = others.map(|at| row[at].to_string()).collect();
            return Ok(Some(Self { columns, unread, width: row.len(), line: *line }));
        }
        let width = required.len();
        let is_data =
            |row: &StringRecord| row.len() == width && row.iter().all(|x| number(x).is_some());
        let bare = top.first().is_some_and(|(_, row)| is_data(row));
        let columns = required.iter().copied().zip(0..).collect();
        Ok(bare.then_some(Self { columns, unread: Vec::new(), width, line: 0 }))
    }

    fn read(self, rows: impl Iterator<Item = (usize, StringRecord)>) -> Fallible<Table> {
        let mut columns: Vec<_> = self.columns.iter().map(|it| (it.0.into(), Vec::new())).collect();
        let mut marks = DecimalMarks::default();
        for (line, row) in rows.filter(|(line, row)| *line > self.line && !is_comment(row)) {
            let cells = self.columns.iter().map(|&(name, at)| (name, row.get(at).unwrap_or("")));
            // Files that were joined repeat their header.
            if cells.clone().all(|(name, cell)| is_named(cell, name)) {
                continue;
            }
            ensure!(
                row.iter().skip(self.width).all(str::is_empty),
                "line {line} has {} cells for {} columns; with decimal commas, separate the cells \
                 by semicolons",
                row.len(),
                self.width
            );
            for ((name, cell), (_, values)) in cells.zip(&mut columns) {
                ensure!(!cell.is_empty(), "line {line}: {name} has no value");
                let refusal = || format!("line {line}: {name} is {cell:?}, not a finite number");
                values.push(number(cell).ok_or_else(refusal)?);
                marks.note(cell, line)?;
            }
        }
        Ok(Table { columns, unread: self.unread })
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
