//! Solvers of frictional contact problems.

mod admm;
mod apgd;
mod auto;
mod block;
mod block_jacobi;
mod bodies;
mod conic;
mod first_order;
mod islands;
mod lanes;
mod lemke;
mod nsgs;
mod pgj;
mod pgs;
mod prefetch;
mod prox_newton;
mod requirements;
mod shift;
mod state;
mod sweep;
mod tasks;

pub use admm::Admm;
pub use apgd::Apgd;
pub use auto::Auto;
pub use block_jacobi::BlockJacobi;
pub use conic::{Clarabel, Osqp};
pub use lemke::Lemke;
pub use nsgs::{NsgsLemke, NsgsNewton, NsgsQp, NsgsSphere};
pub use pgj::Pgj;
pub use pgs::{Order, Pgs};
pub use prox_newton::ProxNewton;
pub use shift::ShiftLoop;
use signorini_problem::Registry;

/// Every solver of this crate, by name.
pub fn registry() -> Registry {
    Registry::default()
        .with(
            "auto",
            "Starts with sweeps and escalates as far as the problem needs",
            Auto::from_options,
        )
        .with("pgs", "Projected Gauss-Seidel, matrix-free", Pgs::from_options)
        .with("pgj", "Projected Jacobi, matrix-free", Pgj::from_options)
        .with("apgd", "Nesterov's accelerated projected gradient, matrix-free", Apgd::from_options)
        .with(
            "block-jacobi",
            "Jacobi between parts, projected Gauss-Seidel inside each",
            BlockJacobi::from_options,
        )
        .with(
            "nsgs-newton",
            "Block Gauss-Seidel, each contact by semismooth Newton",
            NsgsNewton::from_options,
        )
        .with(
            "nsgs-lemke",
            "Block Gauss-Seidel, each faceted contact by Lemke",
            NsgsLemke::from_options,
        )
        .with("nsgs-qp", "Block Gauss-Seidel, each faceted contact by a QP", NsgsQp::from_options)
        .with(
            "nsgs-sphere",
            "Block Gauss-Seidel with the closed form for spheres",
            NsgsSphere::from_options,
        )
        .with("admm", "ADMM with an adaptive penalty, on sparse factors", Admm::from_options)
        .with(
            "prox-newton",
            "Proximal semismooth Newton, on sparse factors",
            ProxNewton::from_options,
        )
        .with("lemke", "Lexicographic Lemke on the whole faceted problem", Lemke::from_options)
        .with(
            "clarabel",
            "The Clarabel interior-point library; Coulomb's law by the shift loop",
            Clarabel::from_options,
        )
        .with("osqp", Osqp::SUMMARY, Osqp::from_options)
}
