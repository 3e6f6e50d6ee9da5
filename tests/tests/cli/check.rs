//! `signorini check`.

use crate::support::{COULOMB_IMPULSES, Folder, SLIDING, assert_close};

#[test]
fn only_the_impulses_are_believed() {
    let boast = r#"{"impulses": [0, 0, 0], "status": "converged", "residual": 0}"#;
    let folder = Folder::with(&[("p.json", SLIDING), ("s.json", boast)]);
    let findings = folder.run("check p.json s.json --json", 1).json();
    assert_close(&findings["residual"], &[1.0]);
    assert_close(&findings["speed_violation"], &[1.0]);
    assert_eq!(findings["passed"], false);
    folder.run("check p.json s.json --tol 1.5", 0);
}

#[test]
fn overflowing_impulses_fail() {
    let folder = Folder::with(&[("p.json", SLIDING), ("s", "1e308 1e308 1e308")]);
    assert!(folder.run("check p.json s", 1).stdout.contains("inf"));
}

#[test]
fn the_law_comes_from_the_flags_then_the_solution_then_the_problem() {
    let bare = format!(r#"{{"impulses": {COULOMB_IMPULSES:?}}}"#);
    let named = bare.replace('{', r#"{"law": "coulomb", "#);
    let folder = Folder::with(&[("p.json", SLIDING), ("bare", &bare), ("named", &named)]);
    folder.run("check p.json bare", 1);
    assert_eq!(folder.run("check p.json bare --law coulomb", 0).stderr, "");
    assert!(folder.run("check p.json named", 0).stderr.contains("not the problem's (convex)"));
    folder.run("check p.json named --law convex", 1);
}
