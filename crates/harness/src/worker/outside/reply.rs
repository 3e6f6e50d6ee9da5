//! What an outside solver writes, and the verdict on it.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use signorini_formats::io::read_text;
use signorini_problem::{Judge, Status};

use super::child::Ran;
use super::history::{self, Entry};
use crate::worker::Job;
use crate::worker::solve::Repeat;
use crate::{Measurement, Outcome};

/// The most notes that are kept, and the most characters of any text from the solver.
const MOST_NOTES: usize = 50;
const LONGEST_TEXT: usize = 200;

/// An outside solver's answer. A solution file will do.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object with impulses")]
pub(super) struct Reply {
    impulses: Option<Vec<Option<f64>>>,
    // The rest is optional, and is ignored where it makes no sense.
    #[serde(flatten)]
    extras: serde_json::Map<String, Value>,
}

impl Reply {
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        if !path.is_file() {
            return Err("the solver wrote no answer".into());
        }
        let garbage = |cause: String| format!("the solver's answer cannot be read: {}", cut(cause));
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

    fn count(&self, key: &str) -> Option<f64> {
        self.extra(key).as_f64().filter(|count| *count >= 0.0)
    }

    /// A number, or the set-up and iteration of a solution file.
    pub(super) fn seconds(&self) -> Option<f64> {
        let seconds = self.extra("seconds");
        let phases =
            || Some(seconds["iterate"].as_f64()? + seconds["prepare"].as_f64().unwrap_or(0.0));
        seconds.as_f64().or_else(phases).filter(|seconds| (0.0..f64::INFINITY).contains(seconds))
    }

    /// The iterates on the way to the answer, or why they cannot be used.
    pub(super) fn history(&self, rows: usize) -> Result<Vec<Entry>, String> {
        let written = Option::deserialize(self.extra("history")).map_err(cut)?;
        history::entries(written.unwrap_or_default(), rows)
    }

    fn notes(&self) -> Vec<(String, String)> {
        let text = |value: &Value| value.as_str().map_or_else(|| cut(value), cut);
        match self.extra("notes") {
            Value::Null => Vec::new(),
            Value::Object(notes) => {
                notes.iter().take(MOST_NOTES).map(|(name, note)| (cut(name), text(note))).collect()
            }
            other => vec![("note".into(), text(other))],
        }
    }

    /// An error is the reason of a crash.
    pub(super) fn judge(
        &self,
        judge: &Judge<'_>,
        rows: usize,
        job: &Job,
        ran: &Ran,
    ) -> Result<Repeat, String> {
        let own_reason = self.extra("reason").as_str().map(cut);
        let own_status = Outcome::deserialize(self.extra("status")).ok();
        if own_status == Some(Outcome::NotApplicable) {
            let reason = own_reason.unwrap_or_else(|| "the solver declined the problem".into());
            return Ok((Measurement::failed(Outcome::NotApplicable, reason), None));
        }
        let given = self.impulses.as_ref().ok_or("the solver's answer has no impulses")?;
        if given.len() != rows {
            let count = given.len();
            return Err(format!("the solver's answer has {count} impulses for {rows} rows"));
        }
        let impulses: Vec<f64> = given.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        let residual = judge.residual(&impulses);

        let claimed = own_status == Some(Outcome::Ended(Status::Converged))
            || self.extra("converged") == true;
        let passed = residual <= job.tolerance;
        let own_seconds = self.seconds().filter(|_| job.solver.self_timed);
        let spent = own_seconds.unwrap_or(job.clock.pick(ran.cpu_seconds, ran.wall_seconds));
        let status = match own_status {
            _ if passed => Status::Converged,
            _ if !residual.is_finite() => Status::Diverged,
            _ if ran.killed => Status::TimeLimit,
            Some(Outcome::Ended(status)) if !claimed => status,
            _ if !claimed && spent >= job.limit() => Status::TimeLimit,
            _ => Status::Stalled,
        };
        let finding = match status {
            Status::Diverged if !residual.is_finite() => "the answer is not finite".into(),
            _ => format!("the residual is {residual:.1e}"),
        };
        let reason = match own_reason {
            _ if claimed => format!("false claim of success: {finding}"),
            _ if ran.killed => format!("{}; in its last answer {finding}", job.overrun()),
            Some(own) => format!("{own}; {finding}"),
            None => format!("the solver ended, and {finding}"),
        };
        let measurement = Measurement {
            status: Outcome::Ended(status),
            reason: (!passed).then_some(reason),
            iterations: self.count("iterations").map(|count| count as u64),
            products: self.count("products"),
            residual: Some(residual),
            self_reported_seconds: self.seconds(),
            false_claim: claimed && !passed,
            notes: self.notes(),
            ..Measurement::default()
        };
        Ok((measurement, residual.is_finite().then_some(impulses)))
    }
}

fn cut(text: impl ToString) -> String {
    text.to_string().chars().take(LONGEST_TEXT).collect()
}
