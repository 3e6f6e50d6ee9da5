//! `signorini inspect`.

use serde_json::json;

use crate::support::{Folder, SLIDING, assert_close};

#[test]
fn a_sound_problem_has_no_warnings() {
    let facts = Folder::with(&[("p", SLIDING)]).run("inspect p --json", 0).json();
    let keys = ["rows", "contacts", "mu_max", "asymmetry", "warnings"];
    assert_eq!(json!(keys.map(|key| &facts[key])), json!([3, 1, 0.5, 0.0, []]));
}

#[test]
fn defects_are_measured_and_named() {
    let folder = Folder::with(&[("lcp", "2  0 2 2 2 2  -3 4 0 0  1 1")]);
    assert_close(&folder.run("inspect lcp --json", 0).json()["asymmetry"], &[32f64.sqrt() / 5.0]);
    let table = folder.run("inspect lcp --kind lcp", 0).stdout;
    for warning in ["not symmetric", "indefinite", "zero in 1", "trivial"] {
        assert!(table.contains(warning), "{table}");
    }
}
