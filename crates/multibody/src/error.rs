//! Why a scene is refused, and why a run stops.

use signorini_problem::{OptionError, Unsupported};

/// A scene or a checkpoint cannot be used. The message names the part at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SceneError(String);

impl SceneError {
    /// With this message.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// The same error, said of `part`.
    pub(crate) fn within(self, part: impl std::fmt::Display) -> Self {
        Self(format!("{part}: {self}"))
    }
}

impl From<OptionError> for SceneError {
    fn from(error: OptionError) -> Self {
        Self(error.to_string())
    }
}

/// A step could not be taken. The simulation stays in the state before that step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StepError {
    /// The solver does not apply to the step's problem.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// The solver diverged or broke down, or the motion ran away.
    #[error("the run blew up at step {step}: {reason}")]
    BlownUp {
        /// The step that failed, counted from 1.
        step: u64,
        /// What went wrong.
        reason: String,
    },
}

/// Returns a [`SceneError`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::SceneError::new(format!($($message)+))),
        }
    };
}
pub(crate) use require;

pub(crate) type Checked<T = ()> = Result<T, SceneError>;

pub(crate) fn positive(name: &str, value: f64) -> Checked {
    require!(value.is_normal() && value > 0.0, "{name} is {value:?}; it must be positive");
    Ok(())
}

pub(crate) fn not_negative(name: &str, value: f64) -> Checked {
    require!(value.is_finite() && value >= 0.0, "{name} is {value}; it must be 0 or more");
    Ok(())
}

pub(crate) fn finite<'a>(name: &str, values: impl IntoIterator<Item = &'a f64>) -> Checked {
    require!(values.into_iter().all(|value| value.is_finite()), "{name} must be finite");
    Ok(())
}

pub(crate) fn direction(name: &str, vector: &crate::Vector) -> Checked {
    require!(vector.norm_squared().is_normal(), "{name} must be a finite vector other than zero");
    Ok(())
}
