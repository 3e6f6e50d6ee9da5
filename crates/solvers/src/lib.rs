//! Solvers of frictional contact problems.

// Each module uses only those above it.
mod arithmetic;
mod costs;
mod requirements;

mod operator;

mod linear;

mod engine;

pub mod packed;

mod methods;

mod auto;

pub use auto::Auto;
pub use engine::gpu::probe as gpu;
pub use methods::admm::Admm;
pub use methods::apgd::Apgd;
pub use methods::block_jacobi::BlockJacobi;
pub use methods::conic::{Clarabel, Osqp};
pub use methods::interior::Interior;
pub use methods::lemke::Lemke;
pub use methods::nsgs::{NsgsLemke, NsgsNewton, NsgsQp, NsgsSphere};
pub use methods::pgj::Pgj;
pub use methods::pgs::{Order, Pgs};
pub use methods::primal_newton::PrimalNewton;
pub use methods::prox_newton::ProxNewton;
pub use methods::secant::Secant;
pub use methods::shift::ShiftLoop;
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
        .with(
            "secant",
            "Sweeps with multisecant steps, for Coulomb's law at scale",
            Secant::from_options,
        )
        .with("admm", "ADMM with an adaptive penalty, on sparse factors", Admm::from_options)
        .with(
            "prox-newton",
            "Proximal semismooth Newton, on sparse factors",
            ProxNewton::from_options,
        )
        .with(
            "primal-newton",
            "Newton on the velocities with an exact line search, on sparse factors",
            PrimalNewton::from_options,
        )
        .with("interior", "Primal-dual interior point, on sparse factors", Interior::from_options)
        .with("lemke", "Lexicographic Lemke on the whole faceted problem", Lemke::from_options)
        .with(
            "clarabel",
            "The Clarabel interior-point library; Coulomb's law by the shift loop",
            Clarabel::from_options,
        )
        .with("osqp", Osqp::SUMMARY, Osqp::from_options)
}
