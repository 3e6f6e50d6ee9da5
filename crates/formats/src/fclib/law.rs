//! The law, in a group that FCLIB's own readers pass over.
//!
//! ```text
//! /signorini/version   1
//! /signorini/law       convex or coulomb
//! /signorini/facets    absent for round cones
//! ```

use signorini_problem::Law;

use super::store::{Sink, Source};
use crate::error::{Fallible, ensure};

pub(super) const GROUP: &str = "signorini";
const VERSION: u32 = 1;

/// `None` if the file names no law.
pub(super) fn read(source: &Source) -> Fallible<Option<Law>> {
    if !source.has(GROUP) {
        return Ok(None);
    }
    let [version, name, facets] = ["version", "law", "facets"].map(|key| format!("{GROUP}/{key}"));
    let version: u32 = source.scalar(&version)?;
    ensure!(
        version <= VERSION,
        "/{GROUP} has version {version}, newer than this program, which reads up to version \
         {VERSION}; update signorini"
    );
    let facets = source.has(&facets).then(|| source.scalar(&facets)).transpose()?;
    Ok(Some(Law::named(source.text(&name)?.trim())?.with_facets(facets)?))
}

pub(super) fn write(file: &Sink, law: Law) -> Fallible<()> {
    let group = file.group(GROUP)?;
    group.integers("version", &[VERSION])?;
    group.text("law", law.name())?;
    law.facets().map_or(Ok(()), |facets| group.integers("facets", &[facets]))
}
