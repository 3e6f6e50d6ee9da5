//! Negrut, Serban and Tasora (2017). The paper has no experiment, but its claims can be checked.

mod ball;
mod conic_qp;
mod lift_off;
mod redundancy;
mod silo;
mod solving;
mod step_size;

use signorini_experiments::Paper;

const PAPER: Paper = Paper {
    name: "negrut-serban-tasora-2017",
    citation: "Negrut, Serban and Tasora (2017), Posing multibody dynamics with friction and \
               contact as a differential complementarity problem",
    experiments: &[
        lift_off::EXPERIMENT,
        step_size::EXPERIMENT,
        conic_qp::EXPERIMENT,
        redundancy::EXPERIMENT,
        silo::EXPERIMENT,
    ],
};

fn main() -> std::process::ExitCode {
    PAPER.main()
}
