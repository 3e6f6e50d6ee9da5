//! Solvers that fail inside the program, here one with a registry of its own.

use std::process::Command;

use crate::rows::{assert_row, read, text, with_set};

fn assert_fault(fault: &str, flags: &str, status: &str, reason: &str) -> String {
    let folder = with_set(1, &[]);
    let arguments = format!("compare set --solver faulty:fault={fault} --solver pgs {flags}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_signorini-with-faults"));
    folder.run_command(command.args(arguments.split_whitespace()), 0);
    let rows = read(&folder, "out/compare");
    assert_row(&rows[0], status, reason);
    assert_row(&rows[1], "converged", "");
    assert!(
        text(&folder, "out/compare/tables/convex-summary.csv")
            .contains(&format!("fault={fault},0.0"))
    );
    text(&folder, "out/compare/plots/convex-convergence-p0.json.svg")
}

#[test]
fn a_panic_or_an_abort_costs_one_row() {
    assert_fault("panic", "", "crashed", "on request");
    assert_fault("abort", "", "crashed", "SIGABRT");
}

#[test]
fn the_time_limit_holds_during_set_up() {
    assert_fault("hang", "--time-limit 1", "time-limit", "killed");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_limit_holds() {
    assert_fault("hoard", "--memory-limit 80 --time-limit 60", "crashed", "memory limit of 80 MB");
}

#[test]
fn nan_has_diverged_and_is_drawn_so() {
    assert!(assert_fault("nan", "", "diverged", "not finite").contains("diverged"));
}
