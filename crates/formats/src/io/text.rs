//! From the bytes of a file to text, whichever way it was saved.

use std::fs::File;
use std::io::Read;
use std::path::Path;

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

/// Reads a text file in UTF-8, UTF-16 or Latin-1, with or without a byte-order mark. Every line
/// ending becomes `\n`. An empty file, an archive or a Git LFS pointer is an error.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, FormatError> {
    in_file(path, |path| match read_content(path)? {
        Content::Text(text) => Ok(text),
        Content::Hdf5 => refuse!("it is an HDF5 file, not text"),
    })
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
    let utf16 = utf16_order(&bytes);
    if archive || (utf16.is_none() && bytes.contains(&0)) {
        let what = if archive { "compressed; unpack it first" } else { "binary, and not HDF5" };
        refuse!("the file is {what}");
    }

    let length = file.metadata()?.len();
    let too_large = || format!("the file is over the limit of {} GiB", MAX_TEXT_BYTES >> 30);
    ensure!(length <= MAX_TEXT_BYTES, "{}", too_large());
    if bytes.try_reserve_exact(usize::try_from(length)?).is_err() {
        refuse!("its {length} bytes do not fit in memory");
    }
    (&file).take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_TEXT_BYTES, "{}", too_large());

    let text = tidy(decode(bytes, utf16)?);
    ensure!(!text.trim_start().is_empty(), "the file is empty");
    ensure!(
        !text.starts_with("version https://git-lfs."),
        "it is a Git LFS pointer, not the data; fetch the data with `git lfs pull`"
    );
    Ok(Content::Text(text))
}

type Utf16Order = fn([u8; 2]) -> u16;

/// Without a mark, UTF-16 shows in the zero byte of its first character, which is ASCII.
fn utf16_order(head: &[u8]) -> Option<Utf16Order> {
    match head {
        [0xff, 0xfe, 0, 0, ..] => None,
        [0xff, 0xfe, ..] | [1..128, 0, 1..128, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..128, 0, 1..128, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn decode(bytes: Vec<u8>, utf16: Option<Utf16Order>) -> Fallible<String> {
    let Some(unit) = utf16 else {
        return Ok(String::from_utf8(bytes).unwrap_or_else(|not_utf8| {
            let bytes = not_utf8.as_bytes();
            let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
            unmarked.iter().copied().map(char::from).collect()
        }));
    };
    let (pairs, odd) = bytes.as_chunks();
    ensure!(odd.is_empty(), "the file is cut off in the middle of a UTF-16 character");
    Ok(char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>()?)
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
