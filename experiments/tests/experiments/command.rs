use std::fs;
use std::process::Command;

use crate::negrut_serban_tasora::BINARY;
use crate::support::Sandbox;

fn verdicts(sandbox: &Sandbox, figure: &str) -> Vec<String> {
    let own = sandbox.claims().into_iter().filter(|claim| claim.figure == figure);
    own.map(|claim| claim.outcome().into()).collect()
}

fn refusal(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.run(arguments);
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_figure_that_was_not_run_says_so_and_later_runs_add_up() {
    let sandbox = Sandbox::new(BINARY);
    sandbox.succeed(&["lift-off", "--tiny"]);
    assert_eq!(verdicts(&sandbox, "step-size"), ["not-run"; 2]);
    sandbox.succeed(&["step-size", "--tiny"]);
    assert_eq!(verdicts(&sandbox, "step-size"), ["reproduced"; 2]);
    assert_eq!(verdicts(&sandbox, "lift-off"), ["reproduced"; 4]);
}

#[test]
fn figures_and_verdicts_follow_the_saved_tables() {
    let sandbox = Sandbox::new(BINARY);
    sandbox.succeed(&["step-size", "--tiny"]);
    let figure = sandbox.folder().join("step-size.svg");
    let drawn = fs::read(&figure).unwrap();
    fs::remove_file(&figure).unwrap();
    sandbox.succeed(&["--redraw"]);
    assert_eq!(fs::read(&figure).unwrap(), drawn);

    let table = sandbox.folder().join("step-size-lifts.csv");
    let swapped = "step_s,lift_after_drop_m,lift_from_touching_m\n0.1,1,0.1\n0.01,1,0.01\n";
    fs::write(&table, swapped).unwrap();
    sandbox.succeed(&["--redraw"]);
    assert_ne!(fs::read(&figure).unwrap(), drawn);
    assert_eq!(verdicts(&sandbox, "step-size"), ["differs"; 2]);

    fs::write(&table, "step_s\nnone\n").unwrap();
    assert!(refusal(&sandbox, &["--redraw"]).contains("step-size-lifts.csv"));
}

/// The fixture stands for data that users have saved, and must never change.
#[test]
fn a_version_1_record_is_redrawn() {
    let sandbox = Sandbox::new(BINARY);
    fs::create_dir(sandbox.folder()).unwrap();
    for name in ["step-size.json", "step-size-lifts.csv"] {
        let fixture = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(fixture, sandbox.folder().join(name)).unwrap();
    }
    fs::write(sandbox.folder().join("step-size.svg"), "perhaps edited").unwrap();
    sandbox.succeed(&["--redraw"]);
    assert_eq!(verdicts(&sandbox, "step-size"), ["reproduced"; 2]);
    let text = |name| fs::read_to_string(sandbox.folder().join(name)).unwrap();
    assert!(text("step-size.svg").starts_with("<svg"));
    assert_eq!(text(".earlier/step-size.svg"), "perhaps edited");
    sandbox.succeed(&["step-size", "--tiny"]);
}

#[test]
fn a_claim_whose_table_was_never_saved_is_not_run() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tasora-anitescu-2011"));
    sandbox.succeed(&["figure-4", "--tiny"]);
    let path = sandbox.folder().join("figure-4.json");
    let record = fs::read_to_string(&path).unwrap();
    fs::write(&path, record.replace(",\"figure-4-basic.csv\"", "")).unwrap();
    sandbox.succeed(&["--redraw"]);
    assert_eq!(verdicts(&sandbox, "figure-4"), ["reproduced", "not-run"]);
}

#[test]
#[cfg(unix)]
fn a_full_run_resumes_after_a_failure_and_leaves_nothing_behind() {
    let mut sandbox = Sandbox::new(BINARY);
    let obstacle = sandbox.folder().join("lift-off.svg");
    fs::create_dir_all(&obstacle).unwrap();
    for arguments in [&["lift-off", "--full"][..], &["lift-off", "--full", "--restart"]] {
        assert!(refusal(&sandbox, arguments).contains("lift-off: measured"));
    }
    // Another build keeps nothing of that.
    let elsewhere = tempfile::tempdir().unwrap();
    let rebuilt = elsewhere.path().join(sandbox.binary.file_name().unwrap());
    let copy = r#"cp "$0" "$1" && echo >> "$1""#;
    assert!(
        Command::new("sh").args(["-c", copy, BINARY]).arg(&rebuilt).status().unwrap().success()
    );
    sandbox.binary = rebuilt;
    assert!(refusal(&sandbox, &["lift-off", "--full"]).contains("lift-off: measured"));
    fs::remove_dir(&obstacle).unwrap();
    assert!(sandbox.succeed(&["lift-off", "--full"]).contains("lift-off: kept"));
    assert!(!sandbox.folder().join(".unfinished").exists());
    assert!(sandbox.succeed(&["lift-off", "--full"]).contains("lift-off: measured"));
}

#[test]
fn the_gallery_keeps_other_papers_and_never_replaces_another_readme() {
    let sandbox = Sandbox::new(BINARY);
    let gallery = sandbox.out.path().join("README.md");
    fs::write(&gallery, "# My notes\n").unwrap();
    assert!(refusal(&sandbox, &["lift-off", "--tiny"]).contains("README.md: it is in the way"));
    assert_eq!(fs::read_to_string(&gallery).unwrap(), "# My notes\n");

    fs::write(&gallery, "# Results\n\n## other-paper\n\nIts figures.\n").unwrap();
    sandbox.succeed(&["lift-off", "--tiny", "--force"]);
    let page = fs::read_to_string(&gallery).unwrap();
    assert!(page.contains("Its figures.") && page.contains("-- lift-off --tiny"), "{page}");
    assert!(!page.contains(sandbox.out.path().to_str().unwrap()));
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = Sandbox::new(BINARY);
    assert!(refusal(&sandbox, &["liftoff"]).contains("did you mean lift-off?"));
    assert!(refusal(&sandbox, &["--redraw"]).contains("no saved data"));
    assert!(refusal(&sandbox, &["--tiny", "--full"]).contains("cannot be used with"));
}

#[test]
fn no_file_of_the_users_is_replaced() {
    let mine = "# Results\n\nA week of my own work.\n";
    for name in
        ["../README.md", "claims.csv", "step-size.json", "step-size-lifts.csv", "step-size.svg"]
    {
        let sandbox = Sandbox::new(BINARY);
        fs::create_dir(sandbox.folder()).unwrap();
        fs::write(sandbox.folder().join(name), mine).unwrap();
        assert!(
            refusal(&sandbox, &["step-size", "--tiny"]).contains(name.trim_start_matches("../"))
        );
        assert_eq!(fs::read_to_string(sandbox.folder().join(name)).unwrap(), mine);
    }
}

#[test]
fn an_edited_file_stops_a_run_before_it_measures() {
    let sandbox = Sandbox::new(BINARY);
    sandbox.succeed(&["step-size", "--tiny"]);
    for name in ["../README.md", "claims.csv", "step-size-lifts.csv", "step-size.svg"] {
        let path = sandbox.folder().join(name);
        let edited = fs::read_to_string(&path).unwrap() + "\n";
        fs::write(&path, &edited).unwrap();
        let message = refusal(&sandbox, &["step-size", "--tiny"]);
        assert!(message.contains("has changed") && !message.contains("measured"), "{message}");
        assert_eq!(fs::read_to_string(&path).unwrap(), edited);
        sandbox.succeed(&["step-size", "--tiny", "--force"]);
    }
}
