//! Non-smooth block Gauss-Seidel: the [sweep](crate::sweep) with each contact solved exactly.
//!
//! ```text
//! for each block i:   γ_i ← the solution of the one-contact problem  u_i = N_ii·γ_i + b_i
//!                     b_i = d_i + Σ_{j≠i} N_ij·γ_j                   with the newest γ
//! ```
//!
//! Source: equation 6 of Renouf and Acary (2006). This module has what their panel shares; each
//! file beside it solves one contact with friction. Rows without friction have a closed form.
//!
//! Departures: a singular `N_ii` gets a proximal term, which does not move the solutions. Where a
//! contact has no solution of its own, it takes a projected step and the sweep goes on.

mod active_set;
mod bracket;
mod contact;
mod lemke;
mod newton;
#[cfg(feature = "osqp")]
mod osqp;
mod qp;
mod sphere;

use nalgebra::Vector3;
use signorini_problem::{Breakdown, Budget, Cone, Iteration, Law, Problem, Progress, Projector};

use self::contact::{Contact, LocalMatrix};
pub use self::lemke::NsgsLemke;
pub use self::newton::NsgsNewton;
pub use self::qp::NsgsQp;
pub use self::sphere::NsgsSphere;
use crate::first_order::REFRESH_PERIOD;
use crate::state::State;
use crate::sweep::{LocalSolver, Sweep};

/// A solver of one contact with μ > 0, which zero impulses do not solve.
trait ContactSolver {
    /// The contact's impulse, or `None` if the method finds none.
    fn solve(&mut self, contact: &Contact<'_>) -> Option<Vector3<f64>>;

    /// Named counts of its work, for the report.
    fn counts(&self) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}

/// A problem laid out for sweeping, with the matrix of each block.
struct Layout {
    sweep: Sweep,
    matrices: Vec<LocalMatrix>,
    law: Law,
}

impl Layout {
    fn new(problem: &Problem, law: Law) -> Self {
        let sweep = Sweep::new(problem);
        Self { matrices: LocalMatrix::list(&sweep), sweep, law }
    }

    /// The index, cone and matrix of each block that a [`ContactSolver`] will see.
    fn contacts(&self) -> impl Iterator<Item = (usize, Cone, &LocalMatrix)> {
        let blocks = self.sweep.blocks().iter().zip(&self.matrices).enumerate();
        let all = blocks.map(|(index, (block, matrix))| (index, block.cone, matrix));
        all.filter(|(_, cone, _)| cone.mu().is_some_and(|mu| mu > 0.0))
    }

    fn sweep_with(self, solver: impl ContactSolver + 'static) -> Box<dyn Iteration> {
        let Self { sweep, matrices, law } = self;
        let local = Exact { solver, matrices, law, projector: Projector::new(law), failures: 0 };
        Box::new(Sweeps { sweep, local, state: State::default(), sweeps: 0 })
    }
}

/// A contact solver, completed to a solver of any block.
struct Exact<S> {
    solver: S,
    matrices: Vec<LocalMatrix>,
    law: Law,
    projector: Projector,
    failures: u64,
}

impl<S: ContactSolver> LocalSolver for Exact<S> {
    #[inline]
    fn update(
        &mut self,
        index: usize,
        cone: Cone,
        velocity: Vector3<f64>,
        impulse: Vector3<f64>,
    ) -> Vector3<f64> {
        let (local, projector) = (&self.matrices[index], &self.projector);
        let velocity = velocity * local.step;
        let free = velocity - local.matrix * impulse;
        let (mu, coulomb) = (cone.mu().unwrap_or(0.0), self.law.is_coulomb());
        if mu == 0.0 {
            let normal = -free.x / local.matrix.m11;
            let pulls = normal < 0.0 && !matches!(cone, Cone::Bilateral { .. });
            return Vector3::new(if pulls { 0.0 } else { normal }, 0.0, 0.0);
        }
        let contact =
            Contact { index, cone, mu, coulomb, projector, local, free, impulse, velocity };
        if contact.is_open() {
            return Vector3::zeros();
        }
        self.solver.solve(&contact).unwrap_or_else(|| {
            self.failures += 1;
            contact.projected_step()
        })
    }
}

struct Sweeps<S> {
    sweep: Sweep,
    local: Exact<S>,
    state: State,
    sweeps: u64,
}

impl<S: ContactSolver> Iteration for Sweeps<S> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        (self.state, self.sweeps) = (self.sweep.start(free_velocity, guess), 0);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| {
            self.sweeps += 1;
            if self.sweeps.is_multiple_of(REFRESH_PERIOD) {
                self.sweep.refresh(&mut self.state);
            }
            self.sweep.pass(&mut self.state, 0..self.sweep.blocks().len(), &mut self.local);
        }))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.sweep.impulses(&self.state, out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut counts = self.local.solver.counts();
        counts.push(("local failures", self.local.failures));
        counts.into_iter().map(|(name, count)| (name.into(), count.to_string())).collect()
    }
}
