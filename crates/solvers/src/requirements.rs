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
