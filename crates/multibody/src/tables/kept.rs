//! What a resumed run keeps of a table whose rows start with their step.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use signorini_formats::FormatError;
use signorini_formats::io::{GrowingFile, Outputs};

/// The header and the whole rows up to some step.
#[derive(Default)]
pub(super) struct Kept {
    bytes: u64,
    pub rows: u64,
}

impl Kept {
    /// Nothing is kept at step 0, or of a file that is absent or empty.
    pub fn of(path: &Path, header: &str, steps: u64) -> io::Result<Self> {
        if steps == 0 || path.metadata().map_or(true, |found| found.len() == 0) {
            return Ok(Self::default());
        }
        let (mut reader, mut line) = (BufReader::new(File::open(path)?), String::new());
        let mut kept = Self { bytes: reader.read_line(&mut line)? as u64, rows: 0 };
        if line != header {
            return Err(io::Error::other("its columns are not those of this run"));
        }
        loop {
            line.clear();
            reader.read_line(&mut line)?;
            let step = line.split_once(',').and_then(|(step, _)| step.parse::<u64>().ok());
            if !line.ends_with('\n') || step.is_none_or(|step| step > steps) {
                return Ok(kept);
            }
            kept = Self { bytes: kept.bytes + line.len() as u64, rows: kept.rows + 1 };
        }
    }

    /// Cuts off the rest, and opens the file for more rows.
    pub fn open(
        &self,
        outputs: &Outputs,
        path: &Path,
        header: &str,
    ) -> Result<GrowingFile, FormatError> {
        let mut file = outputs.grow(path, self.bytes)?;
        if self.bytes == 0 {
            file.write_all(header.as_bytes()).map_err(|error| FormatError::new(path, error))?;
        }
        Ok(file)
    }
}
