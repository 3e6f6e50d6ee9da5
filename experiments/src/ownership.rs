//! Which files in a folder of results a run may replace.

use std::path::{Path, PathBuf};

use signorini::formats::io::{self, Outputs};

use crate::gallery::{CLAIMS, GALLERY};
use crate::record::Record;
use crate::{Data, Experiment, Paper, Result};

/// How the gallery began in the releases that kept no checksums.
const EARLIER_GALLERY: &str = "# Results\n\nFigures from four papers on frictional contact";
const IMAGES: [&str; 2] = ["svg", "png"];

/// Fails if drawing the paper into `out`, and measuring these experiments, would replace a file
/// that no run wrote or that has changed.
pub(crate) fn claim(
    paper: &Paper,
    measured: &[&Experiment],
    out: &Path,
    force: bool,
) -> Result<Outputs> {
    let (outputs, folder) = (Outputs::new("experiments").with_force(force), out.join(paper.name));
    inherit(paper, out, &outputs)?;
    let mut files = vec![out.join(GALLERY), folder.join(CLAIMS)];
    files.extend(outputs.listed(&folder)?.into_iter().filter(|file| is_image(file)));
    for experiment in paper.experiments {
        if measured.iter().any(|one| one.name == experiment.name) {
            files.extend(data_files(&folder, experiment));
            let images = |name| IMAGES.map(|extension| folder.join(format!("{name}.{extension}")));
            files.extend(experiment.names().flat_map(images));
        } else {
            Data::open(&folder, experiment.name)?;
        }
    }
    for file in files {
        outputs.check(file)?;
    }
    Ok(outputs)
}

/// Takes over what a release without checksums has left.
fn inherit(paper: &Paper, out: &Path, outputs: &Outputs) -> Result {
    let (folder, gallery) = (out.join(paper.name), out.join(GALLERY));
    if io::read_text(&gallery).is_ok_and(|text| text.starts_with(EARLIER_GALLERY)) {
        outputs.inherit(gallery)?;
    }
    let is_saved = |one: &&Experiment| Record::read(&Record::path(&folder, one.name)).is_ok();
    let saved: Vec<_> = paper.experiments.iter().filter(is_saved).collect();
    if saved.is_empty() || !outputs.listed(&folder)?.is_empty() {
        return Ok(());
    }
    let images = folder.read_dir()?.flatten().map(|entry| entry.path()).filter(|x| is_image(x));
    let data = saved.into_iter().flat_map(|experiment| data_files(&folder, experiment));
    Ok(images.chain(data).chain([folder.join(CLAIMS)]).try_for_each(|x| outputs.inherit(x))?)
}

/// An experiment's record, and the tables that it names.
fn data_files(folder: &Path, experiment: &Experiment) -> Vec<PathBuf> {
    let path = Record::path(folder, experiment.name);
    let tables = Record::read(&path).map(|record| record.tables).unwrap_or_default();
    tables.iter().map(|name| folder.join(name)).chain([path]).collect()
}

fn is_image(path: &Path) -> bool {
    path.extension().is_some_and(|extension| IMAGES.iter().any(|known| extension == *known))
}
