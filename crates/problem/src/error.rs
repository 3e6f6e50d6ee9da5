//! The error of validation.

/// Why some data is not a problem or a law, or is too large for the form that is asked for. The
/// message names the part at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidProblem(pub(crate) String);

impl From<InvalidProblem> for crate::Unsupported {
    fn from(cause: InvalidProblem) -> Self {
        Self::new(cause.0)
    }
}

/// Returns an [`InvalidProblem`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::InvalidProblem(format!($($message)+))),
        }
    };
}
pub(crate) use require;

pub(crate) fn require_finite(name: &str, values: &[f64]) -> Result<(), InvalidProblem> {
    if !crate::parallel::all_of(values, |value| value.is_finite())
        && let Some(at) = values.iter().position(|value| !value.is_finite())
    {
        return Err(InvalidProblem(format!("{name}[{at}] is {}, not finite", values[at])));
    }
    Ok(())
}

pub(crate) fn require_finite_entries<'a>(
    name: &str,
    entries: impl Iterator<Item = (usize, usize, &'a f64)>,
) -> Result<(), InvalidProblem> {
    for (row, column, value) in entries {
        require!(value.is_finite(), "{name}[{row}, {column}] is {value}, not finite");
    }
    Ok(())
}
