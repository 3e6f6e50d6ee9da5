//! `signorini convert`.

use serde_json::json;

use crate::support::{COULOMB_IMPULSES, Folder, SLIDING, assert_close};

const UPPER_MASS: &str = r#"{"cones": [{"type": "unilateral"}],
    "M": [[2, 1], [0, 2]], "D": [[1], [1]], "f": [3, 0], "w": [0]}"#;

#[test]
fn fclib_is_coulomb_and_says_so() {
    let folder = Folder::with(&[("p.json", SLIDING)]);
    assert!(folder.run("convert p.json p.hdf5", 0).stderr.contains("read as coulomb"));
    let solution = folder.run("solve p.hdf5 --solver pgs --json", 0).json();
    assert_close(&solution["impulses"], &COULOMB_IMPULSES);
}

#[test]
fn matrix_market_there_and_back() {
    let folder = Folder::with(&[("p.json", SLIDING)]);
    folder.run("convert p.json direct.json", 0);
    folder.run("convert p.json N.mtx", 0);
    for flags in ["", "--d N.d.mtx --mu 0.5", "--mu N.mu.mtx --dim 3"] {
        folder.run(&format!("convert N.mtx back.json {flags}"), 0);
        assert_eq!(folder.json("back.json"), folder.json("direct.json"));
    }
    folder.run("convert N.mtx lcp.json --unilateral 3 --law coulomb", 0);
    assert_eq!(folder.json("lcp.json")["cones"][2], json!({"type": "unilateral"}));
    assert_eq!(folder.json("lcp.json")["law"], "coulomb");
}

#[test]
fn json_keeps_the_form_unless_assembled_and_half_a_mass_matrix_unless_mirrored() {
    let folder = Folder::with(&[("p.json", UPPER_MASS)]);
    assert!(folder.run("convert p.json kept.json", 0).stderr.contains("upper triangle"));
    assert_close(&folder.json("kept.json")["M"]["values"], &[2.0, 1.0, 2.0]);
    assert_eq!(folder.run("convert p.json whole.json --mirror-mass --assemble", 0).stderr, "");
    // (1, 1) is an eigenvector of the whole M, with eigenvalue 3.
    assert_close(&folder.json("whole.json")["N"]["values"], &[2.0 / 3.0]);
    assert_close(&folder.json("whole.json")["d"], &[1.0]);
}
