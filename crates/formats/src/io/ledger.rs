//! The list, in each folder, of the files that were written there and of their checksums.
//!
//! It is JSON Lines, and is only appended to while files are written, so several processes can
//! share a folder and a kill costs at most its last line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The name of the list of checksums in each folder that has output.
pub const LEDGER: &str = ".signorini-files";
const HEADER: &str = "{\"format\":\"ccp-files\",\"version\":1}\n";
/// So many outdated lines are let stand, beyond one for each line that counts.
const SLACK: usize = 64;

/// What a file held when it was listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub(super) enum Content {
    Whole {
        sha256: String,
    },
    /// It began with these bytes, and more were still to come.
    Growing {
        bytes: u64,
        sha256: String,
    },
    /// It dates from a release that kept no list, so nobody knows whether it was edited.
    Inherited,
    Deleted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) file: String,
    pub(super) writer: String,
    #[serde(flatten)]
    pub(super) content: Content,
}

impl Entry {
    pub(super) fn describes(&self, path: &Path) -> io::Result<bool> {
        Ok(match &self.content {
            Content::Whole { sha256 } => checksum(path)? == *sha256,
            Content::Growing { bytes, sha256 } => {
                hex(digest(File::open(path)?.take(*bytes))?) == *sha256
            }
            Content::Inherited => true,
            Content::Deleted => false,
        })
    }
}

/// What `sha256sum` prints for the file.
pub fn checksum(path: impl AsRef<Path>) -> io::Result<String> {
    digest(File::open(path)?).map(hex)
}

pub(super) fn digest(mut source: impl Read) -> io::Result<Sha256> {
    let mut hasher = Sha256::new();
    io::copy(&mut source, &mut hasher).map(|_| hasher)
}

pub(super) fn hex(hasher: Sha256) -> String {
    format!("{:x}", hasher.finalize())
}

/// The entries of one folder that still count.
#[derive(Debug)]
pub(super) struct Ledger {
    path: PathBuf,
    entries: BTreeMap<String, Vec<Entry>>,
    lines: usize,
}

impl Ledger {
    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        let path = folder.join(LEDGER);
        match File::open(&path) {
            Ok(file) => {
                drop(file.lock_shared());
                Self::parse(path, &file)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::parse(path, io::empty()),
            Err(error) => Err(error),
        }
    }

    /// A damaged line is passed over, which can only make a file count as someone else's.
    fn parse(path: PathBuf, mut source: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        let mut ledger = Self { path, entries: BTreeMap::new(), lines: 0 };
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).for_each(|x| ledger.note(x));
        Ok(ledger)
    }

    /// A file is listed before it takes its place, so the one that it replaces stays listed too.
    fn note(&mut self, entry: Entry) {
        self.lines += 1;
        if let Content::Deleted = entry.content {
            return drop(self.entries.remove(&entry.file));
        }
        let entries = self.entries.entry(entry.file.clone()).or_default();
        let before = entries.pop().filter(|last| matches!(last.content, Content::Whole { .. }));
        *entries = before.into_iter().chain([entry]).collect();
    }

    /// The newest first.
    pub(super) fn entries(&self, file: &str) -> impl Iterator<Item = &Entry> {
        self.entries.get(file).into_iter().flatten().rev()
    }

    pub(super) fn newest(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().filter_map(|entries| entries.last())
    }

    pub(super) fn add(&mut self, entry: Entry) -> io::Result<()> {
        let mut file = File::options().read(true).append(true).create(true).open(&self.path)?;
        // Some cluster file systems have no locks, which is no reason to refuse.
        drop(file.lock());
        if self.lines > 4 * self.entries.len() + SLACK {
            self.compact(&file)?;
        }
        let header = if file.metadata()?.len() == 0 { HEADER } else { "" };
        file.write_all(format!("{header}{}\n", serde_json::to_string(&entry)?).as_bytes())?;
        self.note(entry);
        Ok(())
    }

    /// Reads the list again, since other processes may have added to it.
    fn compact(&mut self, mut file: &File) -> io::Result<()> {
        *self = Self::parse(self.path.clone(), file)?;
        let mut text = String::from(HEADER);
        self.lines = 0;
        for entry in self.entries.values().flatten() {
            text += &(serde_json::to_string(entry)? + "\n");
            self.lines += 1;
        }
        file.set_len(0)?;
        file.write_all(text.as_bytes())
    }
}
