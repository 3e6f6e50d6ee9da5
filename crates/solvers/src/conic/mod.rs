//! General optimisers, given the convex problem as a conic program.

mod clarabel;
mod convexity;
mod osqp;
mod program;

pub use self::clarabel::Clarabel;
pub use self::osqp::Osqp;
