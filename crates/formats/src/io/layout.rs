//! Writing JSON that is compact and still readable.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::{Stamp, write_atomic};
use crate::FormatError;

/// Writes the stamp and then the fields of `value`, whole or not at all. Numbers read back exactly.
pub fn write_json(
    path: impl AsRef<Path>,
    stamp: Stamp,
    value: &impl Serialize,
) -> Result<(), FormatError> {
    write_atomic(path, |out| print_json(out, stamp, value))
}

/// What [`write_json`] writes, to a stream.
pub fn print_json(out: &mut dyn Write, stamp: Stamp, value: &impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Stamped<T> {
        #[serde(flatten)]
        stamp: Stamp,
        #[serde(flatten)]
        value: T,
    }
    let layout = Layout::default();
    Stamped { stamp, value }.serialize(&mut Serializer::with_formatter(&mut *out, layout))?;
    out.write_all(b"\n")
}

/// A line for each top-level key, and one for each object in a top-level list.
#[derive(Default)]
struct Layout {
    open_objects: usize,
    in_list: bool,
}

impl Formatter for Layout {
    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_objects += 1;
        out.write_all(if self.open_objects == 2 && self.in_list { b"\n  {" } else { b"{" })
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_objects -= 1;
        out.write_all(if self.open_objects == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.in_list = false;
        let separator = if self.open_objects == 1 { &b",\n "[..] } else { b"," };
        out.write_all(&separator[usize::from(first)..])
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.open_objects == 1 { b": " } else { b":" })
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.in_list = true;
        out.write_all(if first { b"" } else { b"," })
    }
}
