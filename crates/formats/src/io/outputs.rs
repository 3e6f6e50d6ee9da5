//! The one rule for replacing and deleting files.

use std::collections::hash_map::{self, HashMap};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::atomic::{Staged, is_stream};
use super::ledger::{Content, Entry, LEDGER, Ledger, checksum};
use crate::error::{Fallible, FormatError, ensure, in_file, refuse};

/// The subfolder that keeps a copy of each [inherited](Outputs::inherit) file that is replaced.
pub const EARLIER: &str = ".earlier";

/// Writes the files of one command. A file is replaced or deleted only if the same writer wrote
/// it and it has not changed since, or by force. An input never is.
///
/// [`check`](Self::check) every output before any work, so that a refusal costs nothing.
///
/// ```
/// use signorini_formats::io::Outputs;
///
/// let folder = tempfile::tempdir()?;
/// let (table, outputs) = (folder.path().join("table.csv"), Outputs::new("study"));
/// outputs.write_bytes(&table, "x\n1\n")?;
/// outputs.write_bytes(&table, "x\n2\n")?;
/// std::fs::write(&table, "x\n2\nmy own row\n")?;
/// assert!(outputs.check(&table).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outputs {
    writer: String,
    force: bool,
    /// By their [`identity`], since a campaign has thousands of inputs and of outputs.
    inputs: HashMap<u64, PathBuf>,
    ledgers: Arc<Mutex<HashMap<PathBuf, Ledger>>>,
}

/// Why a file may be replaced.
#[derive(PartialEq)]
enum Leave {
    Vacant,
    Own,
    Inherited,
    Forced,
}

impl Outputs {
    /// `writer` is shown in refusals, as in "it was written by `solve`".
    pub fn new(writer: impl Into<String>) -> Self {
        Self {
            writer: writer.into(),
            force: false,
            inputs: HashMap::new(),
            ledgers: Arc::default(),
        }
    }

    /// Whether to replace files that the writer did not write, or that have changed.
    #[must_use]
    pub fn with_force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Adds files that must survive. Paths that name no plain file are passed over.
    #[must_use]
    pub fn with_inputs(mut self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_path_buf());
        let inputs = inputs.filter(|path| path.is_file());
        self.inputs.extend(inputs.filter_map(|path| Some((identity(&path)?, path))));
        self
    }

    /// Fails unless the rule allows `path` to be replaced. Returns whether it has content.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<bool, FormatError> {
        in_file(path, |path| Ok(self.leave(path)? != Leave::Vacant))
    }

    /// Writes a file whole or not at all, and lists it.
    pub fn write(
        &self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), FormatError> {
        in_file(path, |path| {
            let staged = Staged::new(path)?.fill(write)?;
            self.make_way(path)?;
            self.list(path, || Ok(Content::Whole { sha256: checksum(staged.path())? }))?;
            staged.commit()
        })
    }

    /// [`write`](Self::write) for content that is already in memory.
    pub fn write_bytes(
        &self,
        path: impl AsRef<Path>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<(), FormatError> {
        self.write(path, |out| out.write_all(bytes.as_ref()))
    }

    /// Lets a function that takes a path write the file, and then lists it. A kill between the two
    /// leaves a file that only force replaces, so prefer [`write`](Self::write) in a run that resumes.
    pub fn write_by<T, E: From<FormatError>>(
        &self,
        path: impl AsRef<Path>,
        write: impl FnOnce(&Path) -> Result<T, E>,
    ) -> Result<T, E> {
        in_file(&path, |path| self.make_way(path))?;
        let written = write(path.as_ref())?;
        in_file(path, |path| self.list(path, || Ok(Content::Whole { sha256: checksum(path)? })))?;
        Ok(written)
    }

    /// Deletes a file, if there is one.
    pub fn remove(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        in_file(path, |path| {
            if !path.is_file() {
                return Ok(());
            }
            self.make_way(path)?;
            fs::remove_file(path)?;
            self.list(path, || Ok(Content::Deleted))
        })
    }

    /// The files that this writer has left in `folder`, whether or not they have changed since.
    pub fn listed(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, FormatError> {
        in_file(folder, |folder| {
            let Ok(real) = Path::new(".").join(folder).canonicalize() else {
                return Ok(Vec::new());
            };
            self.with_ledger(&real, |ledger| {
                let own = ledger.newest().filter(|entry| entry.writer == self.writer);
                // Only a plain name counts, whatever a list from elsewhere may say.
                let names = own.filter_map(|entry| Path::new(&entry.file).file_name());
                Ok(names.map(|name| folder.join(name)).filter(|path| path.is_file()).collect())
            })
        })
    }

    /// Takes an unlisted file for this writer's, as left by a release that kept no list. It may have
    /// been edited, so it is copied to [`EARLIER`] before it is replaced or deleted.
    pub fn inherit(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        in_file(path, |path| match path.is_file() && self.entries(path)?.is_empty() {
            true => self.list(path, || Ok(Content::Inherited)),
            false => Ok(()),
        })
    }

    fn leave(&self, path: &Path) -> Fallible<Leave> {
        if !path.is_file() {
            return Ok(Leave::Vacant);
        }
        let same = |input: &&PathBuf| same_file::is_same_file(input, path).unwrap_or(false);
        if let Some(input) = identity(path).and_then(|id| self.inputs.get(&id)).filter(same) {
            refuse!("the output would replace the input {}", input.display());
        }
        if is_stream(path) || path.metadata()?.len() == 0 {
            return Ok(Leave::Vacant);
        }
        if let Some(leave) = self.listed_leave(path)? {
            return Ok(leave);
        }
        // Another process may have written the file since the list was read.
        let folder = locate(path)?.0;
        self.with_ledger(&folder, |ledger| Ledger::read(&folder).map(|new| *ledger = new))?;
        if let Some(leave) = self.listed_leave(path)? {
            return Ok(leave);
        }
        let why = match self.entries(path)?.first() {
            None => "it is in the way, and is not listed as an earlier output".into(),
            Some(entry) if entry.writer == self.writer => {
                "it has changed since it was written".into()
            }
            Some(entry) => {
                format!("it was written by `{}`, not by `{}`", entry.writer, self.writer)
            }
        };
        ensure!(self.force, "{why}; move it, write elsewhere, or replace it with --force");
        Ok(Leave::Forced)
    }

    fn listed_leave(&self, path: &Path) -> Fallible<Option<Leave>> {
        for entry in self.entries(path)?.iter().filter(|entry| entry.writer == self.writer) {
            if entry.describes(path)? {
                let is_inherited = matches!(entry.content, Content::Inherited);
                return Ok(Some(if is_inherited { Leave::Inherited } else { Leave::Own }));
            }
        }
        Ok(None)
    }

    /// The last step before a file is replaced or deleted.
    pub(super) fn make_way(&self, path: &Path) -> Fallible<()> {
        if self.leave(path)? == Leave::Inherited {
            let (folder, name) = locate(path)?;
            fs::create_dir_all(folder.join(EARLIER))?;
            let copies = (1..).map(|n| if n == 1 { name.clone() } else { format!("{n}-{name}") });
            let mut copies = copies.map(|name| folder.join(EARLIER).join(name));
            let copy = copies.find(|copy| !copy.exists()).ok_or("no name is free")?;
            io::copy(&mut File::open(path)?, &mut File::create_new(copy)?)?;
        }
        Ok(())
    }

    pub(super) fn list(
        &self,
        path: &Path,
        content: impl FnOnce() -> io::Result<Content>,
    ) -> Fallible<()> {
        if is_stream(path) {
            return Ok(());
        }
        let (folder, file) = locate(path)?;
        let entry = Entry { file, writer: self.writer.clone(), content: content()? };
        self.with_ledger(&folder, |ledger| ledger.add(entry))
    }

    fn entries(&self, path: &Path) -> Fallible<Vec<Entry>> {
        let (folder, file) = locate(path)?;
        self.with_ledger(&folder, |ledger| Ok(ledger.entries(&file).cloned().collect()))
    }

    fn with_ledger<T>(
        &self,
        folder: &Path,
        work: impl FnOnce(&mut Ledger) -> io::Result<T>,
    ) -> Fallible<T> {
        let mut ledgers = self.ledgers.lock().unwrap_or_else(PoisonError::into_inner);
        let ledger = match ledgers.entry(folder.into()) {
            hash_map::Entry::Occupied(known) => Ok(known.into_mut()),
            hash_map::Entry::Vacant(new) => Ledger::read(folder).map(|ledger| new.insert(ledger)),
        };
        Ok(ledger.and_then(work).map_err(|error| FormatError::new(folder.join(LEDGER), error))?)
    }
}

/// The same for every name of one file. A handle itself would keep the file open.
fn identity(path: &Path) -> Option<u64> {
    let handle = same_file::Handle::from_path(path).ok()?;
    Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(handle))
}

/// The folder and the name of a file, or of the file that a link points to.
fn locate(path: &Path) -> Fallible<(PathBuf, String)> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or("it names no file")?;
    Ok((folder.canonicalize()?, name.to_string_lossy().into()))
}
