//! What does not fit in memory is an error, never an abort.

use std::process::Command;

use serde_json::json;

use crate::support::{BINARY, Folder};

const ROWS: usize = 24_000;

/// Every row acts on the first of `freedoms`, so N is dense, as for many spheres on one movable
/// box. The mass matrix is a tree, which has no sparse inverse if it is large.
fn crowded(freedoms: usize) -> String {
    let tree = (0..freedoms).flat_map(|k| [(k, k, 4.0), (k, k / 2, 0.1), (k / 2, k, 0.1)]);
    let (rows, cols, values): (Vec<_>, Vec<_>, Vec<_>) = tree.collect();
    let problem = json!({
        "cones": vec![json!({"type": "unilateral"}); ROWS],
        "M": {"shape": [freedoms, freedoms], "rows": rows, "cols": cols, "values": values},
        "D": {"shape": [freedoms, ROWS], "rows": vec![0; ROWS], "cols": Vec::from_iter(0..ROWS), "values": vec![1; ROWS]},
        "d": vec![-1; ROWS],
    });
    problem.to_string()
}

#[test]
fn a_dense_n_is_refused_wherever_it_would_be_formed() {
    let folder = Folder::with(&[("body", &crowded(1)), ("mesh", &crowded(200))]);
    let run = |arguments: &str, status| {
        let script = format!("ulimit -v 4000000; RAYON_NUM_THREADS=1 \"$0\" {arguments}");
        folder.run_command(Command::new("sh").args(["-c", &script, BINARY]), status).stderr
    };
    for arguments in [
        "convert body out.json --assemble",
        "convert mesh out.hdf5 --assemble",
        "convert body out.mtx",
        "solve body --solver exec:true",
        "solve body --solver clarabel:assemble=true",
        "solve body --solver lemke:memory=1e6",
        "solve mesh --solver pgs --time-limit inf",
        "solve mesh --solver nsgs-newton --time-limit inf",
    ] {
        assert!(run(arguments, 2).contains("GB of memory"), "{arguments}");
    }
    assert_eq!(folder.contents().len(), 2);
    run("solve body", 0);
}
