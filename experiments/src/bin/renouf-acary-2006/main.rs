//! Renouf and Acary (2006): solvers of one contact inside block Gauss-Seidel.

mod brazil_nut;
mod direct;
mod facets;
mod masonry;
mod methods;
mod packing;
mod ranking;

use signorini_experiments::Paper;

const PAPER: Paper = Paper {
    name: "renouf-acary-2006",
    citation: "Renouf and Acary (2006), Comparison and coupling of algorithms for collisions, \
               contact and friction in rigid multi-body simulations",
    experiments: &[
        packing::EXPERIMENT,
        brazil_nut::EXPERIMENT,
        brazil_nut::TIMES,
        masonry::EXPERIMENT,
        ranking::EXPERIMENT,
        facets::EXPERIMENT,
        direct::EXPERIMENT,
    ],
};

fn main() -> std::process::ExitCode {
    PAPER.main()
}
