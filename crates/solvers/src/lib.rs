//! Solvers of frictional contact problems.

use signorini_problem::Registry;

/// Every solver of this crate, by name.
pub fn registry() -> Registry {
    Registry::default()
}
