//! A paper's claims, and the verdicts on them.

use std::fmt;

use serde::Serialize;

use crate::data::Unmeasured;
use crate::{Data, Result, Size};

/// Something a paper says, and how it is checked.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    /// The claim, in a sentence.
    pub claim: &'static str,
    /// What the paper reports, and where.
    pub paper: &'static str,
    /// What must hold for the verdict `reproduced`.
    pub criterion: &'static str,
    /// Applies the criterion to the saved data.
    pub check: fn(&Data) -> Result<Finding>,
}

/// What the data says of a claim.
#[derive(Clone, Debug)]
#[must_use]
pub struct Finding {
    verdict: Verdict,
    measured: String,
    cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Reproduced,
    Differs,
    Inconclusive,
    NotRun,
}

/// A row of `claims.csv`.
#[derive(Debug, Serialize)]
pub(crate) struct Judged {
    pub claim: &'static str,
    pub paper: &'static str,
    pub measured: String,
    pub verdict: Verdict,
    pub criterion: &'static str,
    pub cause: String,
    pub figure: &'static str,
}

impl Finding {
    /// `reproduced` if the criterion `holds`, else `differs`.
    pub fn new(holds: bool, measured: impl Into<String>) -> Self {
        let verdict = if holds { Verdict::Reproduced } else { Verdict::Differs };
        Self { verdict, measured: measured.into(), cause: String::new() }
    }

    /// The verdict on several runs, such as seeds or timings: `reproduced` if the criterion holds in
    /// all, `differs` if in none, and otherwise `inconclusive`.
    pub fn across(runs: impl IntoIterator<Item = bool>, measured: impl Into<String>) -> Self {
        let runs: Vec<bool> = runs.into_iter().collect();
        let (held, measured) = (runs.iter().filter(|&&holds| holds).count(), measured.into());
        match held {
            _ if runs.is_empty() => Self::not_run("no run was saved"),
            0 => Self::new(false, measured),
            _ if held == runs.len() => Self::new(true, measured),
            _ => {
                let cause = format!("it holds in {held} of {} runs", runs.len());
                Self { verdict: Verdict::Inconclusive, measured, cause }
            }
        }
    }

    /// There is no data on the claim, for this reason.
    pub fn not_run(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::NotRun, measured: String::new(), cause: reason.into() }
    }

    /// `inconclusive` unless the run is fit to judge the claim, whichever way it came out.
    pub fn provided(self, is_fit: bool, otherwise: impl Into<String>) -> Self {
        if is_fit || self.verdict == Verdict::NotRun {
            return self;
        }
        Self { verdict: Verdict::Inconclusive, cause: otherwise.into(), ..self }
    }

    /// A guess at the cause, which is shown as a guess, and only if the verdict is `differs`.
    pub fn because(self, guess: impl Into<String>) -> Self {
        self.with_cause(format!("our guess is that {}", guess.into()))
    }

    /// A cause that the data shows, with its evidence. It is shown only if the verdict is `differs`.
    pub fn explained(self, cause: impl Into<String>) -> Self {
        self.with_cause(format!("we measured that {}", cause.into()))
    }

    /// Only a run at the paper's sizes bears on the paper.
    fn of_a_small_run(self) -> Self {
        let outcome = match self.verdict {
            Verdict::Reproduced => "holds",
            Verdict::Differs => "fails",
            Verdict::Inconclusive | Verdict::NotRun => return self,
        };
        self.provided(false, format!("the criterion {outcome} at this size; only --full decides"))
    }

    fn with_cause(self, cause: String) -> Self {
        if self.verdict == Verdict::Differs { Self { cause, ..self } } else { self }
    }
}

impl Claim {
    pub(crate) fn judge(&self, figure: &'static str, data: Option<&Data>) -> Result<Judged> {
        let Finding { verdict, measured, cause } = match data {
            Some(data) => match (self.check)(data) {
                Err(error) if error.is::<Unmeasured>() => {
                    Finding::not_run("the saved run did not measure this; run it again")
                }
                finding if data.size() == Size::Full => finding?,
                finding => finding?.of_a_small_run(),
            },
            None => Finding::not_run("no saved data"),
        };
        let Self { claim, paper, criterion, .. } = *self;
        Ok(Judged { claim, paper, measured, verdict, criterion, cause, figure })
    }
}

impl fmt::Display for Judged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { claim, measured, verdict, cause, .. } = self;
        write!(formatter, "{verdict:<12} {claim}: ")?;
        match verdict {
            Verdict::NotRun => write!(formatter, "{cause}"),
            Verdict::Inconclusive => write!(formatter, "{measured} ({cause})"),
            Verdict::Reproduced | Verdict::Differs => write!(formatter, "{measured}"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Reproduced => "reproduced",
            Self::Differs => "differs",
            Self::Inconclusive => "inconclusive",
            Self::NotRun => "not-run",
        })
    }
}

impl Serialize for Verdict {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_disagree_or_are_unfit_decide_nothing() {
        let verdict = |runs: &[bool]| Finding::across(runs.iter().copied(), "").verdict;
        assert_eq!(verdict(&[true, true]), Verdict::Reproduced);
        assert_eq!(verdict(&[false, false]), Verdict::Differs);
        assert_eq!(verdict(&[true, false]), Verdict::Inconclusive);
        assert_eq!(verdict(&[]), Verdict::NotRun);
        for holds in [true, false] {
            let finding = Finding::new(holds, "").provided(false, "too coarse").because("luck");
            assert_eq!((finding.verdict, &*finding.cause), (Verdict::Inconclusive, "too coarse"));
        }
    }
}
