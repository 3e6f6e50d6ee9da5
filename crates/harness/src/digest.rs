//! SHA-256 digests, which tell whether saved work still stands.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

/// What `sha256sum` prints for the file.
pub(crate) fn of_file(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// The digests of those `words` that name a file, as seen from `folder`.
pub(crate) fn of_named_files<'a>(
    folder: &Path,
    words: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let files = words.map(|word| folder.join(word)).filter(|path| path.is_file());
    files.filter_map(|path| of_file(&path).ok()).collect()
}

/// 80 bits of the digest of a value's JSON.
pub(crate) fn of_value(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("plain data has a JSON form");
    format!("{:.20x}", Sha256::digest(json))
}
