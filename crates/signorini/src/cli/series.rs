//! The files `step-NUMBER.EXTENSION` that a run leaves in one folder.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::output;
use crate::formats::FormatError;
use crate::formats::io::Outputs;

/// The steps from `first` to `last` that a command takes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// 0, or the step after that of the checkpoint.
    pub(super) first: u64,
    pub(super) last: u64,
}

pub(super) fn numbered(folder: &Path, step: u64, extension: &str) -> PathBuf {
    folder.join(format!("step-{step:06}.{extension}"))
}

/// What a run finds in the folder of one series.
pub(super) struct Found {
    folder: PathBuf,
    /// Those that it will write again, and those that an earlier run wrote for the same steps or later.
    pub(super) in_the_way: Vec<PathBuf>,
    /// How many others are of those steps. They are the user's, or a release's that kept no list.
    others: usize,
}

impl Found {
    /// The run writes a file with the first of the `extensions` at each step that `is_due`.
    pub(super) fn new(
        outputs: &Outputs,
        folder: &Path,
        extensions: &[&str],
        span: Span,
        is_due: impl Fn(u64) -> bool,
    ) -> Result<Self, FormatError> {
        let own: HashSet<PathBuf> = outputs.listed(folder)?.into_iter().collect();
        let mut found = Self { folder: folder.into(), in_the_way: Vec::new(), others: 0 };
        for (step, path) in files(folder, extensions).filter(|file| file.0 >= span.first) {
            let is_written = step <= span.last && is_due(step);
            match own.contains(&path) || is_written && path == numbered(folder, step, extensions[0])
            {
                true => found.in_the_way.push(path),
                false => found.others += 1,
            }
        }
        found.in_the_way.sort();
        Ok(found)
    }

    /// Makes the folder, deletes what is in the way, and says so.
    pub(super) fn clear(&self, outputs: &Outputs) -> Result<(), FormatError> {
        let (count, folder) = (self.in_the_way.len(), self.folder.display());
        fs::create_dir_all(&self.folder).map_err(|error| FormatError::new(&self.folder, error))?;
        self.in_the_way.iter().try_for_each(|path| outputs.remove(path))?;
        let replacing = format!("replacing an earlier run's {count} files in {folder}");
        let keeping = format!("{} files in {folder} are not of this run, and stay", self.others);
        output::notes((count > 0).then_some(replacing));
        output::notes((self.others > 0).then_some(keeping));
        Ok(())
    }
}

/// The numbered files in `folder`, which need not exist, with their steps.
pub(super) fn files(folder: &Path, extensions: &[&str]) -> impl Iterator<Item = (u64, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        let (name, path) = (entry.file_name(), entry.path());
        let (number, extension) = name.to_str()?.strip_prefix("step-")?.split_once('.')?;
        let step = number.parse().ok().filter(|_| extensions.contains(&extension))?;
        (path == numbered(folder, step, extension)).then_some((step, path))
    })
}
