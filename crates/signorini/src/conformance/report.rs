//! What the kit found.

use std::fmt;

/// The outcome of one check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The check's name.
    pub check: &'static str,
    /// On how many problems it passed.
    pub passed: usize,
    /// How many the solver declined.
    pub declined: usize,
    /// What went wrong, and on which problem.
    pub failure: Option<String>,
}

/// The outcome of every check. It displays as a line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// In the order of the checks.
    pub findings: Vec<Finding>,
}

impl Report {
    /// Whether no check failed and the solver took at least one planted problem.
    pub fn passed(&self) -> bool {
        self.applies() && self.findings.iter().all(|finding| finding.failure.is_none())
    }

    /// The first check is the one that every solver must meet somewhere.
    fn applies(&self) -> bool {
        self.findings.first().is_some_and(|first| first.passed > 0 || first.failure.is_some())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { check, passed, declined, failure } in &self.findings {
            match failure {
                Some(failure) => writeln!(formatter, "{check:12} FAILED: {failure}")?,
                None => writeln!(formatter, "{check:12} {passed} passed, {declined} declined")?,
            }
        }
        if !self.applies() {
            writeln!(formatter, "FAILED: the solver declined every planted problem")?;
        }
        Ok(())
    }
}
