//! What users stored with version 1 of the formats. The fixture must never change.

use std::path::Path;
use std::process::Command;

use crate::rows::{Row, column, read};
use crate::support::{BINARY, Folder};

fn assert_whole(command: &str, file: &str) -> Vec<Row> {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/campaign-v1").join(file);
    let folder = Folder::with(&[]);
    folder.run_command(Command::new(BINARY).arg(command).arg(stored).args(["--out", "o"]), 0);
    let rows = read(&folder, "o");
    assert_eq!(column(&rows, "solver"), ["lemke", "sweep:omega=0.5", "sweep:omega=1"].repeat(4));
    let statuses =
        ["not-applicable", "converged", "converged", "converged", "converged", "converged"];
    assert_eq!(column(&rows, "status"), statuses.repeat(2));
    // The sliding contact's objective at γ = (2.8, −1.12, −0.84) is −‖γ‖²/2.
    assert!((rows[1]["objective"].parse::<f64>().unwrap() + 4.9).abs() < 1e-6);
    rows
}

#[test]
fn a_version_1_campaign_runs() {
    assert_eq!(assert_whole("compare", "campaign.toml")[1]["repeats"], "2");
}

#[test]
fn version_1_results_open_whole() {
    let rows = assert_whole("report", "");
    assert!(rows[1]["cpu_seconds"].parse::<f64>().unwrap() > 0.0);
    assert!(!rows[1]["machine"].is_empty() && rows[1]["problem_hash"].len() == 64);
}
