//! A paper's claims, and the verdicts on them.

use std::fmt;

use serde::Serialize;

use crate::{Data, Result};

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

    /// The data cannot decide the claim, for this reason.
    pub fn not_run(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::NotRun, measured: String::new(), cause: reason.into() }
    }

    /// The likely cause, which is shown only if the verdict is `differs`.
    pub fn because(self, cause: impl Into<String>) -> Self {
        if self.verdict == Verdict::Differs { Self { cause: cause.into(), ..self } } else { self }
    }
}

impl Claim {
    pub(crate) fn judge(&self, figure: &'static str, data: Option<&Data>) -> Result<Judged> {
        let Finding { verdict, measured, cause } = match data {
            Some(data) => (self.check)(data)?,
            None => Finding::not_run("no saved data"),
        };
        let Self { claim, paper, criterion, .. } = *self;
        Ok(Judged { claim, paper, measured, verdict, criterion, cause, figure })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Reproduced => "reproduced",
            Self::Differs => "differs",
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
