//! `key=value` parameters of solvers and scenes.
//!
//! Reading a parameter also declares it, so its name, default and description stand in one place,
//! and listings cannot drift from the code.

use std::fmt::Display;
use std::ops::{Bound, RangeBounds};

/// A parameter is unknown, or its value is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(String);

impl OptionError {
    /// With this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// A declared parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub key: String,
    /// Its default; `None` if that depends on other things or there is none.
    pub default: Option<String>,
    /// What it means.
    pub help: String,
}

/// Values given by a user, to be read by the solver or scene they were meant for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    given: Vec<(String, String)>,
    declared: Vec<Parameter>,
}

type Read<T> = Result<T, OptionError>;

impl Options {
    /// Takes words of the form `key=value`.
    pub fn parse<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> Read<Self> {
        let mut options = Self::default();
        for word in words {
            let word = word.as_ref();
            let malformed = || OptionError(format!("{word:?} is not of the form key=value"));
            let (key, value) = word.split_once('=').ok_or_else(malformed)?;
            if options.given.iter().any(|(other, _)| other == key.trim()) {
                return Err(OptionError(format!("{} is given twice", key.trim())));
            }
            options.given.push((key.trim().into(), value.trim().into()));
        }
        Ok(options)
    }

    /// A finite number within `range`.
    pub fn number(
        &mut self,
        key: &str,
        default: f64,
        range: impl RangeBounds<f64>,
        help: &str,
    ) -> Read<f64> {
        let given = self.declare(key, Some(default.to_string()), help);
        given.map_or(Ok(default), |text| number(key, &text, range))
    }

    /// A finite number above zero.
    pub fn positive(&mut self, key: &str, default: f64, help: &str) -> Read<f64> {
        self.number(key, default, (Bound::Excluded(0.0), Bound::Unbounded), help)
    }

    /// A finite number within `range` that has no fixed default.
    pub fn optional_number(
        &mut self,
        key: &str,
        range: impl RangeBounds<f64>,
        help: &str,
    ) -> Read<Option<f64>> {
        self.declare(key, None, help).map(|text| number(key, &text, range)).transpose()
    }

    /// A whole number within `range`. `3.0` and `1e4` count as whole.
    pub fn count(
        &mut self,
        key: &str,
        default: u64,
        range: impl RangeBounds<u64>,
        help: &str,
    ) -> Read<u64> {
        let Some(text) = self.declare(key, Some(default.to_string()), help) else {
            return Ok(default);
        };
        let whole = |x: &f64| x.fract() == 0.0 && (0.0..=2f64.powi(53)).contains(x);
        let value = text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|x| x as u64));
        let value = value.filter(|value| range.contains(value));
        value.ok_or_else(|| refusal(key, &text, &format!("a whole number{}", describe(&range))))
    }

    /// `true` or `false`.
    pub fn flag(&mut self, key: &str, default: bool, help: &str) -> Read<bool> {
        let choices = [("true", true), ("false", false)];
        self.pick(key, &choices, usize::from(!default), help)
    }

    /// One of some named values; the first is the default.
    pub fn choice<T: Clone>(&mut self, key: &str, choices: &[(&str, T)], help: &str) -> Read<T> {
        self.pick(key, choices, 0, &format!("{help} ({})", names(choices)))
    }

    /// Any text, such as a path.
    pub fn text(&mut self, key: &str, help: &str) -> Option<String> {
        self.declare(key, None, help)
    }

    /// Whether the user gave this key.
    pub fn is_given(&self, key: &str) -> bool {
        self.given.iter().any(|(other, _)| other == key)
    }

    /// The parameters read so far.
    pub fn parameters(&self) -> &[Parameter] {
        &self.declared
    }

    /// Fails if a key was given that nobody read.
    pub fn finish(&self) -> Read<()> {
        let known: Vec<&str> = self.declared.iter().map(|found| found.key.as_str()).collect();
        match self.given.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, _)) => Err(OptionError::unknown("parameter", key, &known)),
            None => Ok(()),
        }
    }

    fn pick<T: Clone>(
        &mut self,
        key: &str,
        choices: &[(&str, T)],
        default: usize,
        help: &str,
    ) -> Read<T> {
        let default = choices[default].0.to_string();
        let text = self.declare(key, Some(default.clone()), help).unwrap_or(default);
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        let refuse = || refusal(key, &text, &format!("one of {}", names(choices)));
        found.map(|(_, value)| value.clone()).ok_or_else(refuse)
    }

    fn declare(&mut self, key: &str, default: Option<String>, help: &str) -> Option<String> {
        self.declared.push(Parameter { key: key.into(), default, help: help.into() });
        self.given.iter().find(|(other, _)| other == key).map(|(_, value)| value.clone())
    }
}

impl OptionError {
    /// "unknown `kind` `name`", with the nearest of the `known` names, or else all of them.
    pub fn unknown(kind: &str, name: &str, known: &[&str]) -> Self {
        let advice = match nearest(name, known.iter().copied()) {
            Some(near) => format!("did you mean {near}?"),
            None if known.is_empty() => "there are none".into(),
            None => format!("choose from {}", known.join(", ")),
        };
        Self(format!("unknown {kind} {name:?}; {advice}"))
    }
}

/// The candidate of which `word` is most likely a misspelling, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&word, &name.to_lowercase());
    let best = candidates.into_iter().min_by_key(|name| distance(name))?;
    (distance(best) <= word.chars().count().div_ceil(3)).then_some(best)
}

fn number(key: &str, text: &str, range: impl RangeBounds<f64>) -> Read<f64> {
    let value = text.parse().ok().filter(|value: &f64| value.is_finite() && range.contains(value));
    value.ok_or_else(|| refusal(key, text, &format!("a number{}", describe(&range))))
}

fn refusal(key: &str, text: &str, wanted: &str) -> OptionError {
    OptionError(format!("{key} is {text:?}; it must be {wanted}"))
}

fn names<T>(choices: &[(&str, T)]) -> String {
    choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

fn describe<T: Display>(range: &impl RangeBounds<T>) -> String {
    let side = |bound: Bound<&T>, inclusive: &str, exclusive: &str| match bound {
        Bound::Included(limit) => Some(format!(" {inclusive} {limit}")),
        Bound::Excluded(limit) => Some(format!(" {exclusive} {limit}")),
        Bound::Unbounded => None,
    };
    let sides = [side(range.start_bound(), "≥", ">"), side(range.end_bound(), "≤", "<")];
    sides.into_iter().flatten().collect::<Vec<_>>().join(" and")
}
