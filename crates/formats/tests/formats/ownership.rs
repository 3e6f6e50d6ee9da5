//! Which files a writer may replace.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use signorini_formats::io::{EARLIER, LEDGER, Outputs};
use tempfile::TempDir;

fn table() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    (folder, path)
}

/// Each call stands for a new process.
fn ours() -> Outputs {
    Outputs::new("solve")
}

#[test]
fn only_an_unchanged_file_of_the_same_writer_is_replaced() {
    let (_folder, path) = table();
    let refusal = |outputs: Outputs| {
        let before = fs::read(&path).unwrap();
        assert!(outputs.write_bytes(&path, "new").is_err() && outputs.remove(&path).is_err());
        assert!(outputs.grow(&path, 0).is_err());
        assert_eq!(fs::read(&path).unwrap(), before);
        outputs.check(&path).unwrap_err().to_string()
    };
    fs::write(&path, "mine").unwrap();
    assert!(refusal(ours()).contains("table.csv: it is in the way"));
    ours().with_force(true).write_bytes(&path, "first").unwrap();
    ours().write_bytes(&path, "second").unwrap();
    assert!(refusal(Outputs::new("convert")).contains("written by `solve`"));
    assert!(refusal(ours().with_force(true).with_inputs([&path])).contains("the input"));
    fs::write(&path, "secont").unwrap();
    assert!(refusal(ours()).contains("has changed"));
}

#[test]
fn a_growing_file_is_known_after_a_kill_and_after_its_end() {
    let (_folder, path) = table();
    let mut file = ours().grow(&path, 0).unwrap();
    ["step\n1\n", "2\n"].iter().for_each(|rows| file.write_all(rows.as_bytes()).unwrap());
    std::mem::forget(file);
    assert!(ours().check(&path).unwrap());
    fs::write(&path, "Step\n1\n2\n").unwrap();
    assert!(ours().check(&path).is_err());

    fs::write(&path, "step\n1\n2\n").unwrap();
    ours().grow(&path, 7).unwrap().write_all(b"3\n").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "step\n1\n3\n");
    assert!(ours().check(&path).unwrap());
    fs::write(&path, "step\n1\n3\nnote\n").unwrap();
    assert!(ours().check(&path).is_err());
}

#[test]
fn an_inherited_file_is_copied_before_it_is_replaced() {
    let (folder, path) = table();
    fs::write(&path, "old").unwrap();
    ours().inherit(&path).unwrap();
    ours().write_bytes(&path, "new").unwrap();
    assert_eq!(fs::read(folder.path().join(EARLIER).join("table.csv")).unwrap(), b"old");
    fs::write(&path, "edited").unwrap();
    ours().inherit(&path).unwrap();
    assert!(ours().check(&path).is_err());
}

#[test]
fn the_list_stays_short_and_keeps_what_others_added() {
    let (folder, path) = table();
    let (outputs, other) = (ours(), folder.path().join("other.csv"));
    outputs.write_bytes(&path, "0").unwrap();
    ours().write_bytes(&other, "other").unwrap();
    (1..200).for_each(|run| outputs.write_bytes(&path, run.to_string()).unwrap());
    assert!(fs::read_to_string(folder.path().join(LEDGER)).unwrap().lines().count() < 100);
    assert_eq!(ours().listed(folder.path()).unwrap(), [other.clone(), path.clone()]);
    assert!(ours().check(other).unwrap() && ours().check(path).unwrap());
}

/// The checksum is the first example of FIPS 180-2.
#[test]
fn version_1_of_the_list_is_read() {
    let (folder, path) = table();
    fs::write(folder.path().join(LEDGER), include_str!("fixtures/files-v1.jsonl")).unwrap();
    fs::write(&path, "abc").unwrap();
    assert!(ours().check(&path).unwrap());
}
