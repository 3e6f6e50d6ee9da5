//! `signorini check`.

use std::path::{Path, PathBuf};

use super::flags::{ForceFlag, LawFlags, ProblemFile, tolerance};
use super::output::{self, Facts};
use super::{Error, Outcome, cones};
use crate::formats::io::check_writable;
use crate::formats::{FormatError, read_solution};
use crate::{Judge, Problem, Settings};

#[derive(clap::Args)]
#[command(after_help = "\
The law is the one that the flags name, else the solution's, else the problem's.

Examples:
  signorini check problem.hdf5 solution.json --tol 1e-6
  signorini check problem.hdf5 solution.json --cones cones.csv")]
pub(super) struct Args {
    #[command(flatten)]
    file: ProblemFile,
    /// JSON with at least {"impulses": [...]}, a list of numbers, or an FCLIB file with a solution.
    solution: PathBuf,
    #[command(flatten)]
    law: LawFlags,
    /// The largest residual that passes [default: 1e-8].
    #[arg(long, value_name = "RESIDUAL", value_parser = tolerance, allow_hyphen_values = true)]
    tol: Option<f64>,
    /// Write each cone's state and error to this CSV file.
    #[arg(long, value_name = "FILE")]
    cones: Option<PathBuf>,
    /// Print the findings as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    force: ForceFlag,
}

pub(super) fn run(args: Args) -> Result<Outcome, Error> {
    let outputs = args.force.outputs("check").with_inputs([&args.file.path, &args.solution]);
    if let Some(path) = &args.cones {
        outputs.check(path)?;
        check_writable(path)?;
    }
    let problem = args.file.read()?;
    let solution = read_solution(&args.solution)?;
    require_fit(&args.solution, &solution.impulses, &problem)?;
    let (law, expected) = (solution.law_or(problem.law()), args.law.law(problem.law())?);
    let law = args.law.law(law)?;
    if law.simplified(problem.cones().distinct()) != expected.simplified(problem.cones().distinct())
    {
        output::note(format_args!(
            "note: judging by the solution's law ({law}), not the problem's ({expected}); \
             --law and --facets choose"
        ));
    }
    let judge = Judge::new(&problem, law);
    let (measures, reports) =
        (judge.measures(&solution.impulses), judge.cone_reports(&solution.impulses));
    if let Some(path) = &args.cones {
        outputs.write(path, |out| cones::write(out, &problem, &solution.impulses, &reports))?;
    }
    let tolerance = args.tol.unwrap_or(Settings::default().tolerance);
    let passed = measures.residual <= tolerance;

    let mut facts = Facts::default();
    facts.add("law", law.name()).add("facets", law.facets());
    // JSON has no infinity, and the table must not pass over it.
    match measures.residual {
        f64::INFINITY if !args.json => facts.add("residual", "inf"),
        residual => facts.add("residual", residual),
    };
    cones::summarise(facts.add_measures(&measures), &problem, &reports, args.json);
    facts.add("tolerance", tolerance).add("passed", passed);
    facts.print(args.json)?;
    Ok(if passed { Outcome::Done } else { Outcome::NotMet })
}

/// Fails unless the file at `path` gave one finite impulse for each row of `problem`.
pub(super) fn require_fit(
    path: &Path,
    impulses: &[f64],
    problem: &Problem,
) -> Result<(), FormatError> {
    let (count, rows) = (impulses.len(), problem.rows());
    let cause = match impulses.iter().position(|impulse| !impulse.is_finite()) {
        _ if count != rows => format!("it has {count} impulses, but the problem has {rows} rows"),
        Some(at) => format!("impulse {at} is {}, not finite", impulses[at]),
        None => return Ok(()),
    };
    Err(FormatError::new(path, cause))
}
