//! Frictional contact problems, their judge and the solver interface.
//!
//! # Notation
//!
//! The whole project writes a problem as `u = Nγ + d`. The *impulses* γ and the *velocities* u are
//! split among a list of [`Cone`]s in row order, and `d` is the *free velocity*. A solution has γ
//! in the cones, `û = u + shift·e_n` in their duals, and `γ·û = 0`. The [`Law`] fixes the shift
//! and the shape of the cones.
//!
//! A [`Solver`] only steps. The driver, [`solve`], owns the loop and the clock, and asks the
//! [`Judge`] whether the answer is good enough.

mod cone;
#[doc(hidden)]
pub mod conic;
mod driver;
mod error;
mod form;
mod islands;
mod judge;
mod law;
mod memory;
mod motion;
mod options;
pub mod parallel;
pub mod planted;
mod problem;
mod registry;
mod scale;
mod solution;
mod solver;
#[doc(hidden)]
pub mod triples;

pub use cone::{CONTACT_ROWS, Round, Shape};
pub use cone::{Coefficients, Cone, Cones, Extension, Projector};
pub use driver::{Observation, Prepared, Run, Settings, solve};
pub use error::InvalidProblem;
pub use form::Roots;
pub use form::{
    Arms, Contacts, FIXED, Factored, Form, Rigid, RigidBody, RigidContact, RigidRow, tangent_to,
};
pub use islands::Islands;
pub use judge::Norms;
pub use judge::{ConeReport, ConeState, Judge, Measures};
pub use law::Law;
pub use memory::require_room;
pub use options::{OptionError, Options, Parameter, nearest};
pub use problem::Problem;
pub use registry::{Entry, Registry};
pub use solution::{Seconds, Solution, Status};
pub use solver::{Breakdown, Budget, Iteration, Progress, Solver, Unsupported};
pub use {nalgebra, nalgebra_sparse};
