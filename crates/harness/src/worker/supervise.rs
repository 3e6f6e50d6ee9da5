//! The supervisor's side: it holds a worker to its limits, and says how it ended.

use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use signorini_problem::{Judge, Law, Problem, Settings, Solution, Status};

use super::outside::Outside;
use super::process::{Process, Remains};
use super::{Job, Message, Task, Worker, absolute};
use crate::error::{CampaignError, Result, at, ensure};
use crate::{Entrant, Limits, Measurement, Outcome, ProblemFacts, SceneRecipe, TracePoint};

/// How often limits are checked while a worker is silent.
const POLL: Duration = Duration::from_millis(20);
/// A solver is killed when it overruns its time by this share plus this many seconds.
const OVERRUN: (f64, f64) = (0.1, 0.5);
/// The same for a self-timed solver, whose limit does not cover reading and starting up.
const SELF_TIMED_OVERRUN: (f64, f64) = (1.0, 5.0);
/// No sound file takes this many seconds to read.
const READING_SECONDS: f64 = 3600.0;
/// A scheduler ends a job by signalling all its processes. Waiting so long after a crash lets that
/// signal reach the supervisor too, before it saves the interruption as a row.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);

/// Why a task was not done.
enum Fault {
    Late,
    Died,
    Failed(String),
}

/// A task that was not done.
struct Failure {
    late: bool,
    /// If `late`, only the worker's last words.
    reason: String,
    /// Of the worker and all that it started.
    cpu_seconds: f64,
}

impl Worker {
    /// Runs `task`, passing each message to `listen`, which may return the seconds that the worker
    /// has from now on. An error means that there is no worker at all.
    fn run(
        &self,
        task: &Task,
        mut seconds: f64,
        memory_mb: Option<f64>,
        mut listen: impl FnMut(Message) -> Option<f64>,
    ) -> Result<Option<Failure>> {
        let process = Process::start(self, task)?;
        let (mut since, mut ready) = (Instant::now(), false);
        let fault = loop {
            match process.receive(POLL) {
                Ok(Message::Ready) => ready = true,
                Ok(Message::Done) => break None,
                Ok(Message::Failed(reason)) => break Some(Fault::Failed(reason)),
                Ok(message) => {
                    if let Some(left) = listen(message) {
                        (since, seconds) = (Instant::now(), left);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => break Some(Fault::Died),
                Err(RecvTimeoutError::Timeout) if since.elapsed().as_secs_f64() > seconds => {
                    break Some(Fault::Late);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some(reason) =
                memory_mb.and_then(|limit| excess(process.resident_bytes()?, limit))
            {
                break Some(Fault::Failed(reason));
            }
        };
        let Remains { status, cpu_seconds, last_words } = process.end();
        let (late, reason) = match fault {
            None => return Ok(None),
            Some(Fault::Late) => (true, last_words),
            Some(Fault::Failed(reason)) => (false, reason + &last_words),
            Some(Fault::Died) => {
                ensure!(ready, "the worker process did not start: {status}{last_words}");
                (false, format!("the process died with {status}{last_words}"))
            }
        };
        Ok(Some(Failure { late, reason, cpu_seconds }))
    }

    /// What a problem file holds, or why it cannot be read.
    pub(crate) fn describe(&self, file: &Path) -> Result<Result<ProblemFacts, String>> {
        let mut facts = None;
        let failure =
            self.run(&Task::Describe(absolute(file)?), READING_SECONDS, None, |message| {
                if let Message::Described(found) = message {
                    facts = Some(found);
                }
                None
            })?;
        Ok(facts.ok_or_else(|| match failure {
            Some(Failure { late: false, reason, .. }) => reason,
            _ => format!("reading it did not end within {READING_SECONDS} s"),
        }))
    }

    /// Writes the problem of a scene to `file`, or says why not.
    pub(crate) fn generate(&self, recipe: &SceneRecipe, file: &Path) -> Result<Result<(), String>> {
        let task = Task::Generate(recipe.clone(), absolute(file)?);
        let failure = self.run(&task, f64::INFINITY, None, |_| None)?;
        Ok(failure.map_or(Ok(()), |failure| Err(failure.reason)))
    }

    /// One row, and the impulses if the job asks for them and there are any.
    pub(crate) fn measure(&self, mut job: Job) -> Result<(Measurement, Option<Vec<f64>>)> {
        let scratch = job.solver.is_outside().then(scratch_folder).transpose()?;
        job.scratch = scratch.as_ref().map(|folder| absolute(folder.path())).transpose()?;
        let Limits { seconds, memory_mb, .. } = job.limits;
        let limit = seconds.unwrap_or(f64::INFINITY);
        let (share, extra) = if job.solver.self_timed { SELF_TIMED_OVERRUN } else { OVERRUN };

        let mut watch = Watch::new((1.0 + share) * limit + extra);
        let listen = |message| watch.listen(message);
        let failure = self.run(&Task::Solve(job), READING_SECONDS, memory_mb, listen)?;
        if let Some(failure) = failure {
            watch.cut_short(failure, limit);
        }
        let mut measurement = Measurement::of_repeats(watch.repeats).unwrap_or_default();
        // A peak may have come and gone between two polls.
        let peak = measurement.peak_bytes.zip(memory_mb);
        if let Some(reason) = peak.and_then(|(bytes, limit)| excess(bytes, limit)) {
            (measurement.status, measurement.reason) = (Outcome::Crashed, Some(reason));
        }
        if measurement.status == Outcome::Crashed {
            std::thread::sleep(SIGNAL_DELAY);
        }
        Ok((measurement, watch.impulses))
    }

    /// Has the outside solver `exec:COMMAND` solve `problem`. A crash is a breakdown at zero
    /// impulses; a solver that is missing or declines is an error.
    #[doc(hidden)]
    pub fn solve_outside(
        &self,
        spec: &str,
        problem: &Problem,
        law: Law,
        settings: Settings,
    ) -> Result<Solution> {
        let wrong = || CampaignError::new(format!("{spec:?} is not of the form exec:COMMAND"));
        Outside::parse(spec).ok_or_else(wrong)??.program(&self.folder)?;
        let (seconds, iterations) = (settings.time_limit, settings.max_iterations);
        let limits = Limits { seconds, iterations, memory_mb: None };
        let folder = scratch_folder()?;
        let file = folder.path().join("problem.json");
        signorini_formats::write_problem(&file, problem)?;
        let job = Job::new(&file, Entrant::new(spec), law, settings.tolerance, limits)?;
        let (measured, impulses) = self.measure(Job { answer: true, ..job })?;

        let mut solution = Solution::default();
        solution.status = match measured.status {
            Outcome::Ended(status) => status,
            Outcome::Crashed => Status::Breakdown,
            Outcome::NotApplicable => {
                let reason = measured.reason.unwrap_or_default();
                return Err(CampaignError::new(format!("{spec} does not apply: {reason}")));
            }
        };
        solution.impulses = impulses.unwrap_or_else(|| vec![0.0; problem.rows()]);
        solution.velocities = problem.velocities(&solution.impulses);
        solution.residual = Judge::new(problem, law).residual(&solution.impulses);
        (solution.law, solution.reason) = (law, measured.reason);
        solution.iterations = measured.iterations.unwrap_or(0);
        (solution.seconds, solution.cpu_seconds) = (measured.wall, measured.cpu);
        let reported = measured.self_reported_seconds;
        solution
            .notes
            .extend(reported.map(|time| ("self-reported seconds".into(), time.to_string())));
        Ok(solution)
    }
}

fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::TempDir::with_prefix("signorini-").map_err(at(&std::env::temp_dir()))
}

fn excess(bytes: u64, limit_mb: f64) -> Option<String> {
    (bytes as f64 > 1e6 * limit_mb).then(|| format!("exceeded the memory limit of {limit_mb} MB"))
}

/// What a worker has told of a job so far.
struct Watch {
    /// The wall seconds after which a repeat is killed.
    allowance: f64,
    launched: Instant,
    /// How long the worker took to get to its first solve. The judge, which is off the solver's
    /// clock, needs less than that for an iterate.
    reading: Option<f64>,
    /// When the repeat under way started, and the worker's CPU time by then.
    started: Option<(Instant, f64)>,
    trace: Vec<TracePoint>,
    repeats: Vec<Measurement>,
    impulses: Option<Vec<f64>>,
}

impl Watch {
    fn new(allowance: f64) -> Self {
        let (launched, trace, repeats) = (Instant::now(), Vec::new(), Vec::new());
        Self { allowance, launched, reading: None, started: None, trace, repeats, impulses: None }
    }

    /// Returns the seconds that the worker has from now on, if that changes.
    fn listen(&mut self, message: Message) -> Option<f64> {
        let reading = *self.reading.get_or_insert(self.launched.elapsed().as_secs_f64());
        match message {
            Message::Started { cpu_so_far } => {
                // The worker's own clock does not count the outside solvers that it has run.
                let spent = |run: &Measurement| run.cpu.solver();
                let cpu_so_far = cpu_so_far.max(self.repeats.iter().map(spent).sum());
                self.started = Some((Instant::now(), cpu_so_far));
                Some(self.allowance + reading)
            }
            Message::Judged { points, wall_seconds } => {
                self.trace.extend(points);
                Some((self.allowance - wall_seconds).max(OVERRUN.1) + reading)
            }
            Message::Answer(impulses) => {
                self.impulses = Some(impulses);
                None
            }
            Message::Measured(measurement) => {
                let trace = std::mem::take(&mut self.trace);
                self.repeats.push(Measurement { trace, ..*measurement });
                self.started = None;
                Some(READING_SECONDS)
            }
            _ => None,
        }
    }

    /// Records the repeat that did not end, with as much of it as was seen.
    fn cut_short(&mut self, failure: Failure, limit: f64) {
        let mut last = match failure.late {
            false => Measurement::failed(Outcome::Crashed, failure.reason),
            true => {
                let reason = format!("killed for overrunning the time limit of {limit} s");
                Measurement::failed(Outcome::Ended(Status::TimeLimit), reason + &failure.reason)
            }
        };
        if let Some((since, cpu_before)) = self.started {
            last.wall.iterate = since.elapsed().as_secs_f64();
            last.cpu.iterate = (failure.cpu_seconds - cpu_before).max(0.0);
        }
        last.trace = std::mem::take(&mut self.trace);
        last.iterations = last.trace.last().map(|point| point.iteration);
        let residuals = last.trace.iter().map(|point| point.residual);
        last.residual = residuals.filter(|residual| residual.is_finite()).reduce(f64::min);
        self.repeats.push(last);
    }
}
