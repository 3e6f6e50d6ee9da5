//! The figures of Anitescu and Tasora (2010).

mod controls;
mod growth;
mod interior_point;
mod more_spheres;
mod omega;
mod penetration;
mod phases;
mod pouring;
mod precision;
mod segregation;
mod shaker;
mod silo;

use std::process::ExitCode;

use signorini_experiments::Paper;

fn main() -> ExitCode {
    Paper {
        name: "anitescu-tasora-2010",
        citation: "M. Anitescu and A. Tasora, *An iterative approach for cone complementarity \
                   problems for nonsmooth dynamics* (2010)",
        experiments: &[
            segregation::EXPERIMENT,
            omega::EXPERIMENT,
            phases::EXPERIMENT,
            penetration::EXPERIMENT,
            precision::EXPERIMENT,
            pouring::EXPERIMENT,
            growth::EXPERIMENT,
            silo::EXPERIMENT,
            more_spheres::EXPERIMENT,
            interior_point::EXPERIMENT,
        ],
    }
    .main()
}
