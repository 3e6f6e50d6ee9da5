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
        let folder = Folder::with(&[("p", SLIDING), (output, "old")]);
        // A limit on file size fails a write just as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f 0; \"$0\" convert p {output}");
        assert!(refusal(&folder, &script).starts_with("error: old."));
        assert_eq!(std::fs::read_to_string(folder.path(output)).unwrap(), "old");
        assert_eq!(folder.count_files(), 2);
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
