//! `signorini solve`.

use std::path::PathBuf;
use std::time::Instant;

use super::check::read_impulses;
use super::flags::{ProblemFile, SolveFlags, is_counted};
use super::output::{self, Facts};
use super::{Error, Outcome, progress, worker};
use crate::formats::io::{check_writable, write_atomic};
use crate::formats::{FormatError, print_solution};
use crate::harness::Entrant;
use crate::{Judge, Measures, Registry, Run, Settings, Solution, Status};

#[derive(clap::Args)]
#[command(after_help = "\
The time limit is 10 s unless given.

Examples:
  signorini solve problem.hdf5
  signorini solve problem.json --solver pgs:omega=0.8 --law coulomb --output solution.json")]
pub(super) struct Args {
    #[command(flatten)]
    file: ProblemFile,
    /// NAME or NAME:KEY=VALUE,KEY=VALUE, as `signorini solvers` lists them, or exec:COMMAND.
    #[arg(long, value_name = "SPEC", default_value = "auto")]
    solver: String,
    /// Write the solution file here.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the solution file instead of a summary.
    #[arg(long)]
    json: bool,
    /// Start from the impulses of this solution file instead of from zero.
    #[arg(long, value_name = "SOLUTION")]
    warm_start: Option<PathBuf>,
    #[command(flatten)]
    flags: SolveFlags,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Outcome, Error> {
    let outside = Entrant::new(&args.solver).is_outside();
    let solver = (!outside).then(|| registry.build(&args.solver)).transpose()?;
    if outside && args.warm_start.is_some() {
        return Err(Error::new("an exec: solver takes no --warm-start"));
    }
    let mut settings = args.flags.settings(Settings::default())?;
    settings.measure_change = true;
    if let Some(path) = &args.output {
        args.file.refuse_to_replace(path)?;
        check_writable(path)?;
    }
    args.flags.start_threads()?;

    let start = Instant::now();
    let problem = args.file.read()?;
    let guess = args.warm_start.as_ref().map(|path| read_impulses(path, &problem)).transpose()?;
    // The driver books the factorisation of M as set-up.
    let read_seconds = start.elapsed().as_secs_f64() - problem.factor_seconds();

    let spinner = progress::spinner("solving");
    let law = args.flags.law(problem.law())?;
    let mut run = Run::new(&problem).law(law).settings(settings);
    if let Some(guess) = &guess {
        run = run.warm_start(&guess.impulses);
    }
    // Watching a counted run would add checkpoints, and the result would depend on the terminal.
    if !is_counted(&settings) && !spinner.is_hidden() {
        run = run.observe(|at| {
            spinner
                .set_message(format!("iteration {}, residual {:.1e}", at.iteration, at.residual));
        });
    }
    let mut solution = match solver {
        Some(solver) => run.solve(solver.as_ref()).map_err(|reason| {
            let cause = format!("{} does not apply: {reason}", args.solver);
            FormatError::new(&args.file.path, cause)
        })?,
        None => {
            drop(run);
            let worker = worker::this_program().within("", rayon::current_num_threads());
            worker.solve_outside(&args.solver, &problem, law, settings)?
        }
    };
    let start = Instant::now();
    let measures = Judge::new(&problem, solution.law).measures(&solution.impulses);
    solution.seconds.judge += start.elapsed().as_secs_f64();
    solution.seconds.read = read_seconds;
    drop(spinner);

    if let Some(path) = &args.output {
        write_atomic(path, |out| print_solution(out, &args.solver, &solution, &measures))?;
    }
    if args.json {
        output::stream(|out| print_solution(out, &args.solver, &solution, &measures))?;
    } else {
        summary(&args.solver, &solution, &measures).print(false)?;
    }
    Ok(if solution.status == Status::Converged { Outcome::Done } else { Outcome::NotMet })
}

fn summary(solver: &str, solution: &Solution, measures: &Measures) -> Facts {
    let (mut facts, seconds) = (Facts::default(), solution.seconds);
    let phases = format!(
        "read {:.3}, prepare {:.3}, iterate {:.3}, judge {:.3}",
        seconds.read, seconds.prepare, seconds.iterate, seconds.judge
    );
    facts
        .add("solver", solver)
        .add("law", solution.law.to_string())
        .add("status", solution.status.to_string())
        .add("reason", solution.reason.as_deref())
        .add("iterations", solution.iterations)
        .add("residual", solution.residual)
        .add_measures(measures)
        .add("last change", solution.change)
        .add("seconds", phases);
    for (key, note) in &solution.notes {
        facts.add(key, note.as_str());
    }
    facts
}
