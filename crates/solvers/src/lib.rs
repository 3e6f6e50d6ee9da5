//! Solvers of frictional contact problems.

mod conic;
mod lemke;
mod requirements;
mod shift;

pub use conic::{Clarabel, Osqp};
pub use lemke::Lemke;
pub use shift::ShiftLoop;
use signorini_problem::Registry;

/// Every solver of this crate, by name.
pub fn registry() -> Registry {
    Registry::default()
        .with("lemke", "Lexicographic Lemke on the whole faceted problem", Lemke::from_options)
        .with(
            "clarabel",
            "The Clarabel interior-point library; Coulomb's law by the shift loop",
            Clarabel::from_options,
        )
        .with("osqp", Osqp::SUMMARY, Osqp::from_options)
}
