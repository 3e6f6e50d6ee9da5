//! `solve`, `check` and `convert` replace only what they wrote and nobody has changed since.

use std::fs;

use crate::support::{Folder, SLIDING};

#[test]
fn an_edited_output_is_replaced_only_by_force() {
    for (command, name) in [
        ("solve p -o s.json", "s.json"),
        ("solve p -o s.hdf5", "s.hdf5"),
        ("solve p -o s.json --history h.csv", "h.csv"),
        ("check p answer --cones c.csv", "c.csv"),
        ("convert p q.json", "q.json"),
        ("convert p q.hdf5", "q.hdf5"),
        ("convert p q.mtx", "q.mu.mtx"),
    ] {
        let files = [("p", SLIDING), ("answer", "2.8 -1.12 -0.84"), (name, "mine")];
        let (folder, forced) = (Folder::with(&files), format!("{command} --force"));
        folder.refuses(command, &format!("{name}: it is in the way"));
        folder.run(&forced, 0);
        folder.run(command, 0);
        let edited = [fs::read(folder.path(name)).unwrap(), b"\n".into()].concat();
        fs::write(folder.path(name), &edited).unwrap();
        folder.refuses(command, &format!("{name}: it has changed"));
        folder.run(&forced, 0);
        assert_ne!(fs::read(folder.path(name)).unwrap(), edited);
    }
}

#[test]
fn not_even_force_replaces_an_input() {
    let folder = Folder::with(&[("p.json", SLIDING), ("answer", "2.8 -1.12 -0.84")]);
    folder.run("convert p.json N.mtx", 0);
    for command in [
        "convert p.json p.json",
        "convert N.mtx N.d.mtx",
        "solve p.json -o p.json",
        "solve p.json --warm-start answer --history answer",
        "check p.json answer --cones answer",
    ] {
        folder.refuses(&format!("{command} --force"), "would replace the input");
    }
    folder.refuses("solve N.mtx -o N.d.mtx", "written by `convert`");
}
