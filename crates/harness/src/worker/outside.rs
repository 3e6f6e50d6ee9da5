//! Solvers that are programs of their own: `exec:COMMAND`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

use serde::Deserialize;
use serde_json::Value;
use signorini_formats::io::read_text;
use signorini_formats::write_assembled;
use signorini_problem::{Judge, Problem, Seconds, Status};

use super::serve::{send, start_clock};
use super::{Job, Message, system};
use crate::error::{CampaignError, Result};
use crate::{Measurement, Outcome, TracePoint, digest};

/// A command, split into words as a shell would split it. No shell runs it.
pub(crate) struct Outside {
    words: Vec<String>,
}

/// What an outside solver writes. A solution file will do.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object with impulses")]
struct Reply {
    impulses: Option<Vec<Option<f64>>>,
    // The rest is optional, and is ignored where it makes no sense.
    #[serde(flatten)]
    extras: serde_json::Map<String, Value>,
}

impl Outside {
    pub(crate) const PREFIX: &str = "exec:";

    /// `None` unless `spec` is of this kind.
    pub(crate) fn parse(spec: &str) -> Option<Result<Self>> {
        let command = spec.strip_prefix(Self::PREFIX)?;
        let whole = Path::new(command).is_file().then(|| vec![command.into()]);
        let words = whole.or_else(|| shlex::split(command)).filter(|words| !words.is_empty());
        let wrong =
            || CampaignError::new(format!("{spec:?}: the command is empty or has an open quote"));
        Some(words.map(|words| Self { words }).ok_or_else(wrong))
    }

    /// The program's file, for a command that runs in `folder`.
    pub(crate) fn program(&self, folder: &Path) -> Result<PathBuf> {
        let name = &self.words[0];
        let mut folders = vec![folder.join(".")];
        if !name.contains(std::path::is_separator) {
            folders.splice(..0, env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        }
        let names = [name.clone(), format!("{name}{}", env::consts::EXE_SUFFIX)];
        let mut files =
            folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let missing = || CampaignError::new(format!("exec: there is no program {name:?}"));
        files.find(|file| file.is_file()).ok_or_else(missing)
    }

    /// Changes with the program, and with any script that the command gives it.
    pub(crate) fn digest(&self, folder: &Path) -> Result<String> {
        let program = digest::of_file(&self.program(folder)?).ok();
        // The first file is the script. Later ones may be logs, which change as it runs.
        let script = digest::of_named_files(folder, self.words[1..].iter().map(String::as_str));
        Ok(digest::of_value(&(program, script.first())))
    }

    /// Runs the command and judges its answer. An error is the reason of a crash.
    pub(super) fn solve(
        &self,
        problem: &Problem,
        job: &Job,
    ) -> Result<(Measurement, Option<Vec<f64>>), String> {
        let scratch = PathBuf::from(job.scratch.clone().unwrap_or_default());
        let (question, answer) = (scratch.join("problem.json"), scratch.join("answer.json"));
        if !question.exists() {
            write_assembled(&question, problem, job.law.0).map_err(|error| error.to_string())?;
        }
        // An earlier repeat's answer must not pass for this one's.
        let _ = fs::remove_file(&answer);
        let mut command = self.command(job).map_err(|error| error.to_string())?;
        command.args([&question, &answer]);

        start_clock();
        let since = Instant::now();
        let ending = command.spawn().and_then(system::wait);
        let ending = ending.map_err(|error| format!("cannot run the solver: {error}"))?;
        let (mut wall, mut cpu) = (Seconds::default(), Seconds::default());
        (wall.iterate, cpu.iterate) = (since.elapsed().as_secs_f64(), ending.cpu_seconds);
        system::kill_descendants();
        if !ending.status.success() {
            return Err(format!("the solver ended with {}", ending.status));
        }

        let judging = Instant::now();
        let (mut measurement, impulses) = Reply::read(&answer)?.judge(problem, job)?;
        wall.judge = judging.elapsed().as_secs_f64();
        (measurement.wall, measurement.cpu, measurement.peak_bytes) =
            (wall, cpu, Some(ending.peak_bytes));
        if let Some(residual) = measurement.residual {
            let seconds = measurement.self_reported_seconds.filter(|_| job.solver.self_timed);
            let iteration = measurement.iterations.unwrap_or(0);
            let point = TracePoint::new(iteration, seconds.unwrap_or(cpu.iterate), residual);
            send(&Message::Judged { points: vec![point], wall_seconds: wall.iterate });
        }
        Ok((measurement, impulses))
    }

    fn command(&self, job: &Job) -> Result<Command> {
        let mut command = Command::new(self.program(Path::new(""))?);
        command.args(&self.words[1..]).stdin(Stdio::null()).stdout(io::stderr());
        command.env("SIGNORINI_TOLERANCE", format!("{:e}", job.tolerance));
        let program = env::current_exe().ok().map(|path| path.to_string_lossy().into());
        for (name, value) in [
            ("SIGNORINI_TIME_LIMIT", job.limits.seconds.map(|limit| limit.to_string())),
            ("SIGNORINI_MAX_ITERATIONS", job.limits.iterations.map(|limit| limit.to_string())),
            ("SIGNORINI", program),
        ] {
            command.env_remove(name).envs(value.map(|value| (name, value)));
        }
        Ok(command)
    }
}

impl Reply {
    fn read(path: &Path) -> Result<Self, String> {
        if !path.is_file() {
            return Err("the solver wrote no answer".into());
        }
        let garbage = |cause: String| format!("the solver's answer cannot be read: {cause:.200}");
        let text = read_text(path).map_err(|error| garbage(error.cause().to_string()))?;
        // Python and C write these words for numbers that JSON does not have.
        let words = ["-Infinity", "Infinity", "NaN", "-nan", "nan", "-inf", "inf"];
        let mended = || words.iter().fold(text.clone(), |text, word| text.replace(word, "null"));
        let reply = serde_json::from_str(&text).or_else(|_| serde_json::from_str(&mended()));
        reply.map_err(|error| garbage(error.to_string()))
    }

    fn extra(&self, key: &str) -> &Value {
        self.extras.get(key).unwrap_or(&Value::Null)
    }

    /// A number, or the set-up and iteration of a solution file.
    fn seconds(&self) -> Option<f64> {
        let seconds = self.extra("seconds");
        let phases =
            || Some(seconds["iterate"].as_f64()? + seconds["prepare"].as_f64().unwrap_or(0.0));
        seconds.as_f64().or_else(phases).filter(|seconds| (0.0..f64::INFINITY).contains(seconds))
    }

    fn judge(
        &self,
        problem: &Problem,
        job: &Job,
    ) -> Result<(Measurement, Option<Vec<f64>>), String> {
        let own_reason = self.extra("reason").as_str().map(|reason| format!("{reason:.200}"));
        let own_status = Outcome::deserialize(self.extra("status")).ok();
        if own_status == Some(Outcome::NotApplicable) {
            let reason = own_reason.unwrap_or_else(|| "the solver declined the problem".into());
            return Ok((Measurement::failed(Outcome::NotApplicable, reason), None));
        }
        let given = self.impulses.as_ref().ok_or("the solver's answer has no impulses")?;
        let (count, rows) = (given.len(), problem.rows());
        if count != rows {
            return Err(format!("the solver's answer has {count} impulses for {rows} rows"));
        }
        let impulses: Vec<f64> = given.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        let residual = Judge::new(problem, job.law.0).residual(&impulses);

        let claimed = own_status == Some(Outcome::Ended(Status::Converged))
            || self.extra("converged") == true;
        let passed = residual <= job.tolerance;
        let (status, finding) = match own_status {
            _ if passed => (Status::Converged, String::new()),
            _ if !residual.is_finite() => (Status::Diverged, "the answer is not finite".into()),
            Some(Outcome::Ended(status)) if !claimed => {
                (status, format!("the residual is {residual:.1e}"))
            }
            _ => (Status::Stalled, format!("the residual is {residual:.1e}")),
        };
        let reason = match own_reason {
            _ if claimed => format!("false claim of success: {finding}"),
            Some(own) => format!("{own}; {finding}"),
            None => format!("the solver ended, and {finding}"),
        };
        let measurement = Measurement {
            status: Outcome::Ended(status),
            reason: (!passed).then_some(reason),
            iterations: self.extra("iterations").as_f64().map(|count| count as u64),
            residual: Some(residual),
            self_reported_seconds: self.seconds(),
            false_claim: claimed && !passed,
            ..Measurement::default()
        };
        Ok((measurement, residual.is_finite().then_some(impulses)))
    }
}
