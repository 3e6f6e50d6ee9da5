//! No command replaces its input or a file that it did not write, and a refused one changes nothing.

use std::fs;

use signorini::formats::io::FolderLock;

use crate::fclib::with_fixtures;
use crate::support::{Folder, SLIDING};

const BALL: &str = r#"{"bodies": [{"shape": {"type": "sphere", "radius": 1}}]}"#;
const SIMULATE: &str = "simulate column --set height=2 --steps 2 --out run --problems-every 1 \
                        --vtk run --png a.png --gif a.gif --size 16";

#[test]
fn inputs_are_never_replaced() {
    let folder = with_fixtures(&["guesses.hdf5"]);
    fs::write(folder.path("scene.json"), BALL).unwrap();
    for command in ["convert p.json own.json", "convert p.json N.mtx", "solve p.json -o s.json"] {
        folder.run(command, 0);
    }
    folder.run("simulate packing --set spheres=5 --steps 1 --out r", 0);
    fs::hard_link(folder.path("own.json"), folder.path("hard.json")).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("own.json", folder.path("soft.json")).unwrap();
        folder.refuses("convert own.json soft.json", "would replace the input own.json");
    }
    for command in [
        "generate scene.json -o scene.json",
        "convert own.json r/../own.json",
        "convert own.json hard.json",
        "convert guesses.hdf5 guesses.hdf5",
        "convert N.mtx N.d.mtx",
        "solve p.json --warm-start s.json -o s.json",
        "simulate packing --set from=r/bodies.csv --steps 1 --out ./r/",
    ] {
        folder.refuses(command, "would replace the input");
    }
}

#[test]
fn a_file_of_the_user_is_never_replaced() {
    let python = "{\n \"format\": \"ccp\",\n \"version\": 1,\n \"cones\": [\n  {\n   \"type\": ";
    let matlab = "%%MatrixMarket matrix array real general\n1 1\n0.3\n";
    for (name, content, command) in [
        ("x.json", SLIDING, "convert p.json x.json"),
        ("x.json", python, "convert p.json x.json"),
        ("x.json", BALL, "generate column -o x.json"),
        ("x.json", r#"{"impulses": [1, 2, 3]}"#, "solve p.json -o x.json"),
        ("x.mu.mtx", matlab, "convert p.json x.mtx"),
        ("run/steps.csv", "step,time\n", SIMULATE),
        ("run/bodies.csv", "x,y,z,radius\n", SIMULATE),
        ("run/problems/step-000002.json", SLIDING, SIMULATE),
        ("run/series.pvd", "<?xml version=\"1.0\"?>\n", SIMULATE),
        ("run/step-000001.vtu", "<?xml version=\"1.0\"?>\n", SIMULATE),
        ("a.png", "a photograph", SIMULATE),
        ("a.gif", "GIF89a", SIMULATE),
    ] {
        let folder = Folder::with(&[("p.json", SLIDING)]);
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        fs::write(folder.path(name), content).unwrap();
        folder.refuses(command, &format!("{name}: it is in the way"));
    }
    let folder = with_fixtures(&["guesses.hdf5", "global.hdf5"]);
    for command in ["convert p.json global.hdf5", "solve p.json -o guesses.hdf5"] {
        folder.refuses(command, "in the way");
    }
}

#[test]
fn a_solution_and_a_problem_do_not_replace_each_other() {
    let folder = Folder::with(&[("p.json", SLIDING)]);
    for extension in ["json", "hdf5"] {
        folder.run(&format!("convert p.json q.{extension}"), 0);
        folder.run(&format!("solve p.json -o s.{extension}"), 0);
        folder.refuses(&format!("solve p.json -o q.{extension}"), "written by `convert`");
        folder.refuses(&format!("convert p.json s.{extension}"), "written by `solve`");
    }
}

#[test]
fn a_command_replaces_its_earlier_output_and_an_empty_file() {
    let folder = with_fixtures(&[]);
    fs::write(folder.path("empty"), "").unwrap();
    for command in [
        "convert p.json q.hdf5",
        "convert p.json q.json",
        "convert p.json q.mtx",
        "generate incline -o g.json",
        "generate packing --set spheres=0 -o g.json",
        "solve p.json -o empty",
        SIMULATE,
    ] {
        folder.run(command, 0);
        folder.run(command, 0);
    }
}

#[test]
fn a_refused_run_leaves_the_last_one_alone() {
    let folder = Folder::with(&[("high.csv", "x,y,z,radius\n0,0,2,1\n")]);
    folder.run(SIMULATE, 0);
    folder.refuses(&format!("{SIMULATE} --solver lemke"), "does not apply at step 1:");
    folder.refuses(&SIMULATE.replace("a.png", "absent/a.png"), "does not exist");
    // Lemke's method takes the steps of the fall, and declines the first contact.
    let falling = "simulate packing --set from=high.csv --steps 99 --out run --solver lemke";
    folder.refuses(falling, "lemke does not apply");

    let first = "simulate column --steps 2 --out new --checkpoint-every 1";
    folder.run(&format!("{first} --solver lemke"), 2);
    folder.run(first, 0);
}

#[test]
fn a_second_run_leaves_nothing_of_the_first_and_all_else() {
    let folder = Folder::with(&[]);
    folder.run(&SIMULATE.replace("--steps 2", "--steps 4 --problem-format hdf5"), 0);
    fs::write(folder.path("run/problems/notes.txt"), "mine").unwrap();
    assert!(folder.run(SIMULATE, 0).stderr.contains("replacing an earlier run's 4 files"));
    let count = |name| fs::read_dir(folder.path(name)).unwrap().count();
    // Two problems and the notes; two tables, that folder, three frames and their index. Each has a list.
    assert_eq!([count("run/problems"), count("run")], [4, 8]);
    assert!(folder.run("simulate incline --steps 1 --out run", 0).stderr.contains("earlier run"));
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let folder = Folder::with(&[]);
    let lock = FolderLock::take(folder.path("run")).unwrap();
    folder.refuses("simulate column --steps 1 --out run", "another run is writing");
    folder.refuses("simulate column --steps 1 --vtk run", "another run is writing");
    drop(lock);
}
