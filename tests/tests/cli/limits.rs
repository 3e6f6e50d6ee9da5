//! Little memory, a full disk and a closed pipe.

use std::process::Command;

use crate::support::{BINARY, Folder, SLIDING};

/// Runs a shell script in which `$0` is the command, expects exit status 2, and returns stderr.
#[track_caller]
fn refusal(folder: &Folder, script: &str) -> String {
    folder.run_command(Command::new("sh").args(["-c", script, BINARY]), 2).stderr
}

#[test]
fn a_tiny_file_that_claims_billions_of_rows_is_refused_within_a_gigabyte() {
    for rows in [3_000_000_000u64, 999_999_999] {
        let matrix = format!(r#"{{"shape":[{rows},{rows}],"rows":[],"cols":[],"values":[]}}"#);
        let folder = Folder::with(&[
            ("json", &format!(r#"{{"cones":[],"d":[],"N":{matrix}}}"#)),
            ("dat", &format!("{rows} 0 {rows} {rows} {rows} {rows} 1")),
            ("N.mtx", &format!("%%MatrixMarket matrix coordinate real general\n{rows} {rows} 0")),
            ("N.d.mtx", &format!("%%MatrixMarket matrix coordinate real general\n{rows} 1 0")),
        ]);
        for file in ["json", "dat", "N.mtx"] {
            let message =
                refusal(&folder, &format!("ulimit -v 1000000; \"$0\" convert {file} o.json"));
            assert!(
                message.contains("claims")
                    || message.contains("must be")
                    || message.contains("cut off")
            );
        }
    }
}

#[test]
fn a_full_disk_is_an_error_and_keeps_the_old_file() {
    for output in ["old.json", "old.hdf5", "old.mtx"] {
        let folder = Folder::with(&[("p", SLIDING), ("q", &SLIDING.replace("4, 3", "1, 2"))]);
        folder.run(&format!("convert q {output}"), 0);
        let before = folder.contents();
        // A limit on file size fails a write just as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 0; \"$0\" convert p {output}");
        let message = refusal(&folder, &script);
        assert!(message.starts_with("error: old.") && message.contains("too large"), "{message}");
        assert!(folder.contents() == before);
    }
}

#[test]
fn a_closed_pipe_is_an_error() {
    let folder = Folder::with(&[("p", SLIDING)]);
    for arguments in ["solve p --solver pgs --json", "inspect p", "completions zsh", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(BINARY);
        let printed = folder.run_command(command.args(arguments.split(' ')).stdout(writer), 2);
        assert!(printed.stderr.starts_with("error: cannot write to standard output"));
    }
}

#[test]
fn a_run_whose_table_could_not_be_written_can_be_resumed() {
    let (folder, scene) = (Folder::with(&[]), "simulate incline --steps 99 --checkpoint-every 5");
    let script = format!("trap '' XFSZ; ulimit -f 8; \"$0\" {scene} --out parts");
    assert!(refusal(&folder, &script).contains("steps.csv"));
    folder.run(&format!("{scene} --out parts --resume"), 0);
    folder.run(&format!("{scene} --out whole"), 0);
    assert_eq!(folder.text("parts/bodies.csv"), folder.text("whole/bodies.csv"));
    assert_eq!(folder.text("parts/steps.csv").lines().count(), 100);
}

#[test]
fn a_process_that_dies_while_it_writes_leaves_no_hidden_file() {
    let folder = Folder::with(&[]);
    // Without the trap, the system kills a process that writes past the limit.
    let script = "ulimit -c 0; ulimit -f 8; \"$0\" simulate packing --steps 3 --checkpoint-every 1 \
                  --out run; test $? -gt 128";
    folder.run_command(Command::new("sh").args(["-c", script, BINARY]), 0);
    let names = folder.contents().into_keys().map(|path| path.file_name().unwrap().to_owned());
    let names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    // A file system without nameless files keeps one that says what it is.
    let is_partial = |name: &&String| name.starts_with("checkpoint.") && name.ends_with(".partial");
    assert_eq!(
        Vec::from_iter(names.iter().filter(|name| !is_partial(name))),
        ["run", ".signorini-files", "steps.csv"]
    );
}

#[test]
fn a_scene_that_cannot_fit_is_refused_by_its_key() {
    for (scene, key) in [
        ("packing --set spheres=2e7", "spheres = 20000000"),
        ("packing --set spheres=2e6", "spheres = 2000000"),
        ("masonry --set courses=1e4 --set blocks=1e4", "courses × blocks = 100000000"),
        ("column --set height=2e7", "height"),
        ("shaker --set intruders=2e7", "intruders"),
        ("brazil-nut --set spheres=2e7", "spheres"),
        ("silo --set spheres=2e7", "spheres"),
        ("pebble-bed --set pebbles=2e7", "pebbles"),
        ("forklifts --set trucks=1e6", "trucks"),
    ] {
        let script = format!("ulimit -v 4000000; \"$0\" simulate {scene} --steps 1 --threads 1");
        let message = refusal(&Folder::with(&[]), &script);
        assert!(message.contains(key) && message.contains("GB of memory"), "{message}");
    }
}
