//! The figures and the table of Tasora and Anitescu (2011).

mod deep_bed;
mod forklifts;
mod gpu;
mod height;
mod jacobi;
mod omega;
mod pebble_bed;
mod porosity;
mod precision;
mod reactor;
mod recirculation;
mod smoothing;
mod stabilization;
mod stack;
mod threads;
mod time_step;
mod tradeoff;

use std::process::ExitCode;

use signorini_experiments::Paper;

fn main() -> ExitCode {
    Paper {
        name: "tasora-anitescu-2011",
        citation: "A. Tasora and M. Anitescu, *A matrix-free cone complementarity approach for \
                   solving large-scale, nonsmooth, rigid body dynamics* (2011)",
        experiments: &[
            stabilization::EXPERIMENT,
            forklifts::EXPERIMENT,
            precision::EXPERIMENT,
            omega::EXPERIMENT,
            smoothing::EXPERIMENT,
            height::EXPERIMENT,
            jacobi::EXPERIMENT,
            time_step::EXPERIMENT,
            pebble_bed::EXPERIMENT,
            recirculation::EXPERIMENT,
            deep_bed::EXPERIMENT,
            threads::EXPERIMENT,
            gpu::EXPERIMENT,
        ],
    }
    .main()
}
