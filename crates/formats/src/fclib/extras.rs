//! What an FCLIB file holds besides its problem: a solution, guesses and descriptions.

use std::collections::BTreeSet;
use std::path::Path;

use signorini_problem::Law;

use super::store::Source;
use super::{ROOTS, law};
use crate::error::Fallible;

const SOLUTION: &str = "solution";
/// The groups and datasets that state a problem, below its root.
const PROBLEM: [&str; 10] =
    ["spacedim", "vectors", "W", "V", "R", "M", "H", "G", "C", "info/title"];

/// Impulses, and the group that held them.
type Guess = (String, Vec<f64>);

/// The impulses, and the law if the file names one.
pub(crate) fn read_solution(path: &Path) -> Fallible<(Vec<f64>, Option<Law>)> {
    Source::read(path, |source| Ok((impulses(source, SOLUTION)?, law::read(source)?)))
}

/// The solution, if there is one, and the guesses. `None` unless this is HDF5 with guesses.
pub(crate) fn read_guesses(path: &Path) -> Fallible<Option<Vec<Guess>>> {
    let guesses = (1..).map(|number| format!("guesses/{number}"));
    if !Source::read(path, |source| Ok(source.has("guesses/1"))).unwrap_or(false) {
        return Ok(None);
    }
    Source::read(path, |source| {
        let solution = source.has(SOLUTION).then(|| SOLUTION.to_string());
        let groups = solution.into_iter().chain(guesses.take_while(|group| source.has(group)));
        groups.map(|group| Ok((format!("/{group}"), impulses(source, &group)?))).collect()
    })
    .map(Some)
}

/// Those of the contacts, then those of the equality rows.
fn impulses(source: &Source, group: &str) -> Fallible<Vec<f64>> {
    let mut impulses = source.reals(&format!("{group}/r"))?;
    if source.has(&format!("{group}/l")) {
        impulses.extend(source.reals(&format!("{group}/l"))?);
    }
    Ok(impulses)
}

/// The paths of all that is not part of the problem that is read. Any other file has none.
pub(crate) fn extras(path: &Path) -> Vec<String> {
    let list = |source: &Source| {
        let root = ROOTS.into_iter().find(|root| source.has(root)).unwrap_or_default();
        let extra = |name: &String| match name.split_once('/') {
            Some((top, rest)) if top == root => {
                let group = rest.split('/').next().unwrap_or(rest);
                (!PROBLEM.contains(&rest) && !PROBLEM.contains(&group)).then(|| format!("/{name}"))
            }
            Some((law::GROUP, _)) => None,
            Some((top, _)) => Some(format!("/{top}")),
            None => Some(format!("/{name}")),
        };
        Ok(source.names().iter().filter_map(extra).collect::<BTreeSet<_>>())
    };
    Source::read(path, list).into_iter().flatten().collect()
}
