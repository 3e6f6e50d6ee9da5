//! `simulate`, `generate` and `scenes` replace only what they wrote, and a run always resumes.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{BINARY, Folder, SLIDING};

const SIMULATE: &str = "simulate column --set height=2 --steps 2 --out run --problems-every 1 \
                        --origins --record-every 1 --vtk run --png a.png --gif a.gif --size 16";

fn edit(folder: &Folder, name: &str) {
    let bytes = [fs::read(folder.path(name)).unwrap(), b"\n".into()].concat();
    fs::write(folder.path(name), bytes).unwrap();
}

#[test]
fn an_edited_output_is_replaced_only_by_force() {
    let folder = Folder::with(&[]);
    let of_run = "a.png a.gif run/steps.csv run/bodies.csv run/contacts.csv run/series.pvd \
                  run/problems/step-000002.json run/origins/step-000001.csv run/step-000000.vtu";
    for (command, names) in [
        (SIMULATE, of_run),
        ("generate column -o p.json --origins p.csv", "p.json p.csv"),
        ("generate column -o n.mtx", "n.mtx n.d.mtx n.mu.mtx"),
        ("scenes column -o scene.json", "scene.json"),
    ] {
        folder.run(command, 0);
        for name in names.split_whitespace() {
            folder.run(command, 0);
            edit(&folder, name);
            folder.refuses(command, &format!("{name}: it has changed"));
            folder.run(&format!("{command} --force"), 0);
        }
    }
    // A shorter run would not write this problem again, but would delete it.
    edit(&folder, "run/problems/step-000002.json");
    folder.refuses(&SIMULATE.replace("--steps 2", "--steps 1"), "step-000002.json: it has changed");
    folder.refuses("generate column -o scene.json", "written by `scenes`");
}

#[test]
fn a_problem_added_by_hand_stays() {
    let (folder, own) = (Folder::with(&[]), "run/problems/step-000007.json");
    folder.run(SIMULATE, 0);
    fs::write(folder.path(own), SLIDING).unwrap();
    folder.run(&format!("{SIMULATE} --force"), 0);
    assert_eq!(folder.text(own), SLIDING);
    folder
        .refuses(&SIMULATE.replace("--steps 2", "--steps 7"), "step-000007.json: it is in the way");
}

#[test]
fn no_force_replaces_what_a_scene_is_built_from() {
    let scene =
        r#"{"bodies": [{"shape": {"type": "mesh", "file": "m.obj"}, "mobility": "fixed"}]}"#;
    let mesh = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let folder = Folder::with(&[("s.json", scene), ("m.obj", mesh), ("bodies.csv", "0,0,1,1\n")]);
    for command in [
        "generate s.json -o s.json",
        "generate s.json -o p.json --origins m.obj",
        "simulate packing --set from=bodies.csv --steps 1 --out .",
        "scenes packing --set from=bodies.csv -o bodies.csv",
    ] {
        folder.refuses(&format!("{command} --force"), "would replace the input");
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_files() {
    let folder = Folder::with(&[]);
    let command = |name: &str, steps: u64| {
        format!(
            "simulate column --set height=2 --steps {steps} --out {name} --checkpoint-every 7 \
             --record-every 1 --problems-every 3 --vtk {name} --frames {steps}"
        )
    };
    let mut child = Command::new(BINARY);
    child.args(command("parts", 1 << 40).split_whitespace()).current_dir(folder.path(""));
    let mut child = child.stderr(Stdio::null()).spawn().unwrap();
    while !folder.path("parts/problems/step-000009.json").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();

    let steps = folder.json("parts/checkpoint.json")["state"]["steps"].as_u64().unwrap() + 8;
    folder.run(&format!("{} --resume", command("parts", steps)), 0);
    folder.run(&command("whole", steps), 0);
    let mut compared = 0;
    for (path, bytes) in folder.contents() {
        let Ok(name) = path.strip_prefix(folder.path("whole")) else { continue };
        if !name.ends_with("steps.csv") && !name.ends_with(".signorini-files") {
            assert!(fs::read(folder.path("parts").join(name)).ok() == bytes, "{}", name.display());
            compared += 1;
        }
    }
    assert!(compared > 20);
    assert_eq!(folder.text("parts/steps.csv").lines().count() as u64, 1 + steps);
}

/// The second release wrote the fixtures, with this command and `--steps 3`.
#[test]
fn a_folder_without_a_list_resumes_and_keeps_its_last_frame() {
    let folder = Folder::with(&[]);
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/run-0.2");
    for file in fs::read_dir(&fixtures).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path("").join(file.file_name())).unwrap();
    }
    let command = "simulate column --set height=2 --out . --checkpoint-every 3 --record-every 1 \
                   --vtk . --frames 1";
    folder.run(&format!("{command} --steps 5 --resume"), 0);
    folder.run(&format!("{command} --steps 6 --resume"), 0);
    assert_eq!(folder.text("contacts.csv").lines().count(), 1 + 2 * 6);
    assert_eq!(folder.text("series.pvd").matches("timestep").count(), 4);
    for (name, now) in [("step-000003.vtu", "step-000003.vtu"), ("steps.csv", ".earlier/steps.csv")]
    {
        assert!(fs::read(fixtures.join(name)).unwrap() == fs::read(folder.path(now)).unwrap());
    }
}
