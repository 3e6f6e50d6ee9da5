//! `osqp`: the operator-splitting solver of quadratic programs.
//!
//! Each iteration is an ADMM step on the impulse form of the [program](super::program): a solve
//! with a matrix factored once for each penalty ρ, and a projection on the faces' half-lines.
//!
//! Source: the OSQP library of Stellato, Banjac, Goulart, Bemporad and Boyd. Laws: faceted convex
//! directly, faceted Coulomb through the [shift loop](crate::ShiftLoop). N must be symmetric
//! positive semidefinite.
//!
//! Departures: the judge stops it, so the library's stop rule and the polishing that follows it
//! are off. ρ follows the library's estimate at fixed iteration counts instead of by the clock,
//! which makes runs repeatable.

use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

use crate::requirements;

/// The OSQP solver. Without the cargo feature `osqp` it declines every problem.
#[derive(Clone, Copy, Debug)]
pub struct Osqp {
    #[cfg_attr(not(feature = "osqp"), allow(dead_code, reason = "listed in every build"))]
    rho: f64,
}

impl Default for Osqp {
    fn default() -> Self {
        Self { rho: 0.1 }
    }
}

impl Osqp {
    /// One line for listings, which says how to get the solver if this build lacks it.
    pub(crate) const SUMMARY: &str = if cfg!(feature = "osqp") {
        "The OSQP library on the faceted QP; Coulomb's law by the shift loop"
    } else {
        "The OSQP library on the faceted QP. Not in this build: install cmake and build with --features osqp"
    };

    /// Reads `rho`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let help = "the first ADMM penalty, on scaled data";
        Ok(Self { rho: options.number("rho", Self::default().rho, 1e-6..=1e6, help)? })
    }
}

impl Solver for Osqp {
    fn supports(&self, extension: Extension) -> bool {
        extension == Extension::Compliance
    }

    /// It factors a few times, and solves between two looks at the clock.
    #[cfg(feature = "osqp")]
    fn uninterruptible_seconds(&self, problem: &Problem, law: Law) -> f64 {
        super::forecast::seconds(problem, law, false, 10.0)
    }

    #[cfg(feature = "osqp")]
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        requirements::require_facets("osqp", problem, law)?;
        Ok(crate::methods::shift::lift(
            super::splitting::prepare(problem, law, self.rho)?,
            problem,
            law,
        ))
    }

    #[cfg(not(feature = "osqp"))]
    fn prepare<'p>(&self, _: &'p Problem, _: Law) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        Err(requirements::missing_osqp())
    }
}
