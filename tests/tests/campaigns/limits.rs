//! The time limit runs on the clock that ranks, and is what a failure costs.

use std::process::Command;

use crate::outside::{answering, row_of};
use crate::rows::{RIGHT, assert_row, column, read, table, with_set};

/// Sleeping stands for a busy machine here: wall time passes, and CPU time does not.
#[test]
fn a_solver_that_is_kept_waiting_still_gets_its_cpu_time() {
    let folder = with_set(1, &[]);
    let arguments = "compare set --solver waiting --time-limit 0.5 --out o";
    let mut command = Command::new(env!("CARGO_BIN_EXE_signorini-with-faults"));
    folder.run_command(command.args(arguments.split(' ')), 0);
    let row = &read(&folder, "o")[0];
    assert_row(row, "converged", "");
    assert!(row["wall_seconds"].parse::<f64>().unwrap() > 0.5);
}

#[test]
#[cfg(target_os = "linux")]
fn so_does_an_outside_solver_but_no_more() {
    let work = "n=0; while [ $n -lt 20000 ]; do n=$((n + 1)); done";
    let script = format!("for _ in 1 2 3 4; do sleep 0.5; {work}; done; ");
    let (row, _) = row_of(&(script + &answering(&format!("{RIGHT}}}"))), &["--time-limit", "1"]);
    assert_row(&row, "converged", "");
    let (row, _) = row_of("while true; do :; done", &["--time-limit", "0.1"]);
    assert_row(&row, "time-limit", "killed");
}

#[test]
fn no_solvers_own_time_changes_what_a_failure_costs() {
    let campaign = "problems = ['set']\nlimits.seconds = 2\n\
                    solvers = [{ name = 'exec:sh s.sh', self_timed = true }, 'exec:false']";
    let script = answering(&format!(r#"{RIGHT}, "seconds": 500}}"#));
    let folder = with_set(1, &[("c.toml", campaign), ("s.sh", &script)]);
    folder.run("compare c.toml --out o", 0);
    assert_eq!(column(&table(&folder, "summary"), "mean 1e-8 (ms)"), ["2000", "2000"]);
    folder.run("compare c.toml --time-limit inf --out o", 0);
    assert!(table(&folder, "summary")[1]["mean 1e-8 (ms)"].parse::<f64>().unwrap() < 500e3);
}
