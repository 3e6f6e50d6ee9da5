//! From the bytes of a file to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;

use crate::error::{Fallible, FormatError, ensure, in_file, refuse};

/// The largest text file that is read: 64 GiB, or about 150 million contacts of rigid bodies.
pub const MAX_TEXT_BYTES: u64 = 64 << 30;

/// So much of a file is enough to tell what it is.
const HEAD_BYTES: u64 = 4096 + 8;
const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// Of gzip, zip, bzip2, xz and zstd.
const ARCHIVE_SIGNATURES: [&[u8]; 5] =
    [b"\x1f\x8b", b"PK\x03\x04", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"];

pub(crate) enum Content {
    Text(String),
    /// Not loaded: its library opens the file itself.
    Hdf5,
}

/// Reads a text file: UTF-8, unless a byte-order mark says UTF-16. Any other byte, such as a letter
/// of Latin-1, becomes U+FFFD, which [`garbled`] finds. Every line ending becomes `\n`. An empty
/// file, an archive or a Git LFS pointer is an error.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, FormatError> {
    in_file(path, |path| match read_content(path)? {
        Content::Text(text) => Ok(text),
        Content::Hdf5 => refuse!("it is an HDF5 file, not text"),
    })
}

/// A warning if this name from a file has lost letters to its encoding.
pub fn garbled(name: &str) -> Option<String> {
    name.contains(char::REPLACEMENT_CHARACTER)
        .then(|| format!("the name {name:?} is garbled, as it was not saved in UTF-8"))
}

pub(crate) fn read_content(path: &Path) -> Fallible<Content> {
    ensure!(!path.is_dir(), "it is a folder, not a file");
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    // HDF5 allows a block of other data before its signature.
    let signed = |at: usize| bytes.get(at..).is_some_and(|rest| rest.starts_with(HDF5_SIGNATURE));
    if [0, 512, 1024, 2048, 4096].into_iter().any(signed) {
        return Ok(Content::Hdf5);
    }
    let archive = ARCHIVE_SIGNATURES.iter().any(|signature| bytes.starts_with(signature));
    ensure!(!archive, "the file is compressed; unpack it first");
    ensure!(
        !UTF_8.decode(&bytes).0.contains('\0'),
        "the file is binary, and not HDF5; if it is text, save it in UTF-8"
    );

    let length = file.metadata()?.len();
    let too_large = || format!("the file is over the limit of {} GiB", MAX_TEXT_BYTES >> 30);
    ensure!(length <= MAX_TEXT_BYTES, "{}", too_large());
    if bytes.try_reserve_exact(usize::try_from(length)?).is_err() {
        refuse!("its {length} bytes do not fit in memory");
    }
    (&file).take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_TEXT_BYTES, "{}", too_large());

    let text = tidy(decode(bytes)?);
    ensure!(!text.trim_start().is_empty(), "the file is empty");
    ensure!(
        !text.starts_with("version https://git-lfs."),
        "it is a Git LFS pointer, not the data; fetch the data with `git lfs pull`"
    );
    Ok(Content::Text(text))
}

fn decode(bytes: Vec<u8>) -> Fallible<String> {
    Ok(match UTF_8.decode(&bytes).0 {
        Cow::Owned(text) => text,
        // The bytes are the text, and a copy would double the memory.
        Cow::Borrowed(_) => String::from_utf8(bytes)?,
    })
}

/// Drops the byte-order mark and the end-of-file mark of DOS, and unifies the line endings.
fn tidy(mut text: String) -> String {
    text.truncate(text.trim_end_matches('\u{1a}').len());
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    for ending in ["\r\n", "\r"] {
        if text.contains('\r') {
            text = text.replace(ending, "\n");
        }
    }
    text
}
