//! The solution file: JSON of the format `ccp-solution`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use signorini_problem::{Law, Measures, Problem, Seconds, Solution, Status, nearest};

use crate::error::{Fallible, FormatError, in_file, refuse};
use crate::io::{Content, Outputs, Stamp, parse_json, print_json, read_content, write_json};
use crate::problem::is_fclib;

const STAMP: Stamp = Stamp { format: "ccp-solution", version: 1 };

#[derive(Serialize)]
struct Written<'a> {
    solver: &'a str,
    law: &'a str,
    facets: Option<u32>,
    status: Status,
    reason: Option<&'a str>,
    iterations: u64,
    residual: f64,
    #[serde(flatten)]
    published: Option<Published>,
    change: Option<f64>,
    seconds: Seconds,
    cpu_seconds: Seconds,
    notes: BTreeMap<&'a str, &'a str>,
    impulses: &'a [f64],
    velocities: &'a [f64],
}

#[derive(Serialize)]
struct Published {
    natural_residual: f64,
    speed_violation: f64,
    objective: f64,
}

impl<'a> Written<'a> {
    fn new(solver: &'a str, solution: &'a Solution, measures: Option<&Measures>) -> Self {
        Self {
            solver,
            law: solution.law.name(),
            facets: solution.law.facets(),
            status: solution.status,
            reason: solution.reason.as_deref(),
            iterations: solution.iterations,
            residual: solution.residual,
            published: measures.map(
                |&Measures { natural_residual, speed_violation, objective, .. }| Published {
                    natural_residual,
                    speed_violation,
                    objective,
                },
            ),
            change: solution.change,
            seconds: solution.seconds,
            cpu_seconds: solution.cpu_seconds,
            notes: solution.notes.iter().map(|(key, note)| (&key[..], &note[..])).collect(),
            impulses: &solution.impulses,
            velocities: &solution.velocities,
        }
    }
}

/// Writes `solution`, which the solver with the specification `solver` found.
pub fn write_solution(
    path: impl AsRef<Path>,
    solver: &str,
    solution: &Solution,
) -> Result<(), FormatError> {
    write_json(path, STAMP, &Written::new(solver, solution, None))
}

/// Writes to a stream what [`write_solution`] writes to a file, and the published `measures` too.
#[doc(hidden)]
pub fn print_solution(
    out: &mut dyn std::io::Write,
    solver: &str,
    solution: &Solution,
    measures: &Measures,
) -> std::io::Result<()> {
    print_json(out, STAMP, &Written::new(solver, solution, Some(measures)))
}

/// What [`save_solution`] will not keep of `problem`. Fails if the file cannot hold it at all.
#[doc(hidden)]
pub fn solution_notes(path: &Path, problem: &Problem) -> Result<Vec<String>, FormatError> {
    if is_fclib(path) { crate::conversion_notes(path, problem) } else { Ok(Vec::new()) }
}

/// Writes the output of a solve: by its extension FCLIB with the problem and its `/solution`, or
/// else the solution file.
#[doc(hidden)]
#[cfg_attr(not(feature = "hdf5"), allow(unused_variables))]
pub fn save_solution(
    outputs: &Outputs,
    path: &Path,
    problem: &Problem,
    solver: &str,
    solution: &Solution,
    measures: &Measures,
) -> Result<(), FormatError> {
    #[cfg(feature = "hdf5")]
    if is_fclib(path) {
        let write = |path: &Path| crate::fclib::write(path, problem, Some((solver, solution)));
        return outputs.write_by(path, |path| in_file(path, write));
    }
    outputs.write(path, |out| print_solution(out, solver, solution, measures))
}

/// Impulses from a file. Its status and residual are not read: only the judge is believed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredSolution {
    /// γ.
    pub impulses: Vec<f64>,
    /// The round law that the file names.
    shift: Option<Law>,
    /// The cones that the file names.
    cones: Option<Law>,
}

impl StoredSolution {
    /// The law that the file names, with `default` for whatever it leaves open.
    pub fn law_or(&self, default: Law) -> Law {
        let facets = self.cones.unwrap_or(default).facets();
        self.shift.unwrap_or(default).with_facets(facets).expect("the facets come from a law")
    }
}

/// Reads anyone's impulses: a solution file or any JSON object with `impulses`, the `/solution` of
/// an FCLIB file, a Matrix Market vector, or a plain list of numbers.
pub fn read_solution(path: impl AsRef<Path>) -> Result<StoredSolution, FormatError> {
    in_file(path, |path| {
        let impulses = match read_content(path)? {
            Content::Text(text) if text.trim_start().starts_with('{') => return parse(&text),
            Content::Text(text) => crate::market::parse_vector(&text, text.len())?,
            #[cfg(feature = "hdf5")]
            Content::Hdf5 => {
                let (impulses, law) = crate::fclib::read_solution(path)?;
                return Ok(StoredSolution { impulses, shift: law, cones: law });
            }
            #[cfg(not(feature = "hdf5"))]
            Content::Hdf5 => return Err(crate::problem::NO_HDF5.into()),
        };
        Ok(StoredSolution { impulses, shift: None, cones: None })
    })
}

/// The starts that a file offers, each with its place there: the `/solution` and all `/guesses` of
/// an FCLIB file, or else the one that [`read_solution`] finds. There is at least one.
#[doc(hidden)]
pub fn read_guesses(path: &Path) -> Result<Vec<(String, Vec<f64>)>, FormatError> {
    #[cfg(feature = "hdf5")]
    if path.is_file()
        && let Some(guesses) = in_file(path, crate::fclib::read_guesses)?
    {
        return Ok(guesses);
    }
    Ok(vec![(String::new(), read_solution(path)?.impulses)])
}

fn parse(text: &str) -> Fallible<StoredSolution> {
    #[derive(Deserialize)]
    struct File {
        impulses: Option<Vec<f64>>,
        law: Option<String>,
        /// `null` names round cones; an absent key names none.
        #[serde(default, deserialize_with = "present")]
        facets: Option<Option<u32>>,
    }
    fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<u32>>, D::Error> {
        Option::deserialize(value).map(Some)
    }

    let File { impulses, law, facets } = parse_json(text, STAMP)?;
    let Some(impulses) = impulses else {
        let keys: BTreeMap<String, IgnoredAny> = parse_json(text, STAMP)?;
        match nearest("impulses", keys.keys().map(String::as_str)) {
            Some("impulses") | None => refuse!("it has no list of \"impulses\""),
            Some(near) => refuse!("unknown key {near:?}; did you mean \"impulses\"?"),
        }
    };
    let shift = law.as_deref().map(Law::named).transpose()?;
    let cones = facets.map(|facets| Law::CONVEX.with_facets(facets)).transpose()?;
    Ok(StoredSolution { impulses, shift, cones })
}
