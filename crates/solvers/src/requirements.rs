//! What several solvers ask of a problem, worded once.

use signorini_problem::{Cone, Law, Problem, Unsupported};

/// Declines round cones in space. Every other cone is a polyhedron under any law.
pub(crate) fn require_facets(solver: &str, problem: &Problem, law: Law) -> Result<(), Unsupported> {
    let spatial = |cone: &Cone| matches!(cone, Cone::Friction { .. });
    if law.facets().is_none() && problem.cones().iter().any(spatial) {
        return Err(Unsupported::new(format!("{solver} needs a faceted cone: add --facets 8")));
    }
    Ok(())
}

/// Declines faceted cones.
pub(crate) fn require_round(solver: &str, law: Law) -> Result<(), Unsupported> {
    match law.facets() {
        Some(_) => Err(Unsupported::new(format!(
            "{solver} needs a round cone: leave out --facets, or use nsgs-lemke"
        ))),
        None => Ok(()),
    }
}

/// What a solver answers when it needs OSQP and this build lacks it.
#[cfg(not(feature = "osqp"))]
pub(crate) fn missing_osqp() -> Unsupported {
    Unsupported::new("OSQP is not in this build: install cmake and build with --features osqp")
}
