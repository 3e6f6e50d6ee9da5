//! The worker's side: it does one task and ends.

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use signorini_formats::{read_problem, write_problem};
use signorini_problem::{Judge, Problem, Registry, Run, Settings, Solver, Status};

use super::outside::Outside;
use super::{Job, MARK, Message, Task, Worker, system};
use crate::{Measurement, Outcome, ProblemFacts, SceneRecipe, TracePoint};

/// Judged iterates are sent this far apart at the least, so that quick solves run undisturbed.
const NEWS_INTERVAL: Duration = Duration::from_millis(20);

/// The folder to remove on leaving.
static SCRATCH: OnceLock<std::ffi::OsString> = OnceLock::new();

impl Worker {
    /// Does the task that a supervisor writes to this process's input, and ends the process.
    /// `generate` makes the problem of a scene, or says why it cannot.
    pub fn serve(
        registry: &Registry,
        generate: impl FnOnce(&SceneRecipe) -> Result<Problem, String>,
    ) -> ! {
        let line = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        let Ok(task) = serde_json::from_str(&line) else {
            send(&Message::Failed("a worker takes its task from `compare`".into()));
            process::exit(2);
        };
        if let Task::Solve(Job { scratch: Some(folder), .. }) = &task {
            SCRATCH.get_or_init(|| folder.clone());
        }
        system::become_worker();
        thread::spawn(|| {
            // However the input ends, the supervisor has gone or wants this process gone.
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            leave()
        });
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
            let message = panic.payload_as_str().unwrap_or("no message");
            send(&Message::Failed(format!("panicked{place}: {message}")));
        }));
        send(&Message::Ready);

        let outcome = match task {
            Task::Describe(file) => read(file.as_ref())
                .map(|problem| send(&Message::Described(ProblemFacts::of(&problem)))),
            Task::Generate(recipe, file) => {
                generate(&recipe).and_then(|problem| save(file.as_ref(), &problem))
            }
            Task::Solve(job) => solve(&job, registry),
        };
        send(&outcome.map_or_else(Message::Failed, |()| Message::Done));
        leave()
    }
}

pub(super) fn send(message: &Message) {
    let json = serde_json::to_string(message).expect("plain data has a JSON form");
    // The first line break ends whatever a solver has printed. With no supervisor, nobody listens.
    let _ = io::stdout().write_all(format!("\n{MARK}{json}\n").as_bytes());
}

/// Tells the supervisor that a solver's clock starts.
pub(super) fn start_clock() {
    let cpu_so_far = cpu_time::ProcessTime::now().as_duration().as_secs_f64();
    system::reset_peak();
    send(&Message::Started { cpu_so_far });
}

fn leave() -> ! {
    system::kill_descendants();
    if let Some(folder) = SCRATCH.get() {
        // The supervisor, if it lives, tries too.
        let _ = fs::remove_dir_all(folder);
    }
    system::kill_group(process::id());
    process::exit(0)
}

fn read(file: &Path) -> Result<Problem, String> {
    read_problem(file).map_err(|error| error.cause().to_string())
}

fn save(file: &Path, problem: &Problem) -> Result<(), String> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    write_problem(file, problem).map_err(|error| error.to_string())
}

fn solve(job: &Job, registry: &Registry) -> Result<(), String> {
    let reading = Instant::now();
    let problem = read(job.file.as_ref())?;
    let read_seconds = (reading.elapsed().as_secs_f64() - problem.factor_seconds()).max(0.0);
    for _ in 0..job.repeats {
        let (mut measurement, impulses) = match Outside::parse(&job.solver.spec) {
            Some(outside) => outside.map_err(|error| error.to_string())?.solve(&problem, job)?,
            None => {
                let solver = registry.build(&job.solver.spec).map_err(|error| error.to_string())?;
                solve_here(&problem, solver.as_ref(), job)
            }
        };
        measurement.wall.read += read_seconds;
        if let Some(impulses) = impulses {
            let measures = Judge::new(&problem, job.law.0).measures(&impulses);
            measurement.natural_residual = Some(measures.natural_residual);
            measurement.speed_violation = Some(measures.speed_violation);
            measurement.objective = Some(measures.objective);
            if job.answer {
                send(&Message::Answer(impulses));
            }
        }
        let status = measurement.status;
        send(&Message::Measured(Box::new(measurement)));
        // The time of a failure ranks nothing, so it is not worth measuring again.
        if !matches!(status, Outcome::Ended(Status::Converged | Status::IterationLimit)) {
            break;
        }
    }
    Ok(())
}

fn solve_here(
    problem: &Problem,
    solver: &dyn Solver,
    job: &Job,
) -> (Measurement, Option<Vec<f64>>) {
    let mut settings = Settings::default()
        .with_tolerance(job.tolerance)
        .with_time_limit(job.limits.seconds)
        .with_max_iterations(job.limits.iterations);
    settings.measure_change = true;
    let (mut points, mut sent) = (Vec::new(), Instant::now());
    start_clock();
    let run = Run::new(problem).law(job.law.0).settings(settings).observe(|judged| {
        points.push(TracePoint::new(judged.iteration, judged.cpu_seconds, judged.residual));
        if sent.elapsed() >= NEWS_INTERVAL {
            let points = std::mem::take(&mut points);
            send(&Message::Judged { points, wall_seconds: judged.wall_seconds });
            sent = Instant::now();
        }
    });
    let solution = match run.solve(solver) {
        Ok(solution) => solution,
        Err(why) => return (Measurement::failed(Outcome::NotApplicable, why.to_string()), None),
    };
    send(&Message::Judged { points, wall_seconds: solution.seconds.solver() });
    let measurement = Measurement {
        status: Outcome::Ended(solution.status),
        reason: solution.reason,
        iterations: Some(solution.iterations),
        residual: Some(solution.residual),
        change: solution.change,
        wall: solution.seconds,
        cpu: solution.cpu_seconds,
        peak_bytes: system::peak_bytes(),
        notes: solution.notes,
        ..Measurement::default()
    };
    (measurement, Some(solution.impulses))
}
