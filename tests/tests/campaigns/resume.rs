//! Interrupted, changed and sharded campaigns.

use std::fs;
use std::process::{Command, Stdio};

use crate::rows::{RIGHT, Row, any_alive, column, eventually, read, text, untimed, with_set};
use crate::support::{BINARY, Folder, SLIDING};

const CAMPAIGN: &str = r#"
problems = ["set"]
laws = ["convex", "coulomb"]
solvers = [{ name = "pgs", set = { omega = [0.5, 1] } }, "exec:sh count.sh"]
limits = { seconds = 100 }
"#;

/// Five problems. The outside solver counts its calls, and hangs in the fourth if asked to.
fn campaign() -> Folder {
    let count = format!(
        "echo >> calls\n\
         if [ -e hang ] && [ $(wc -l < calls) -eq 4 ]; then echo $$ > pid; exec sleep 100; fi\n\
         echo '{RIGHT}}}' > \"$2\""
    );
    with_set(5, &[("c.toml", CAMPAIGN), ("count.sh", &count)])
}

/// The outside solver's calls since this was last asked.
fn calls(folder: &Folder) -> usize {
    let count = text(folder, "calls").lines().count();
    fs::write(folder.path("calls"), "").unwrap();
    count
}

#[test]
fn a_killed_campaign_resumes_to_the_rows_of_a_whole_one() {
    let folder = campaign();
    folder.run("compare c.toml --out whole", 0);
    assert_eq!(calls(&folder), 10);

    fs::write(folder.path("hang"), "").unwrap();
    let mut command = Command::new(BINARY);
    command.args(["compare", "c.toml", "--out", "cut"]).current_dir(folder.path("."));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    eventually(|| text(&folder, "pid").ends_with('\n'));
    folder.refuses("compare c.toml --out cut", "another run is writing");
    child.kill().unwrap();
    child.wait().unwrap();
    eventually(|| !any_alive(&text(&folder, "pid")));
    fs::remove_file(folder.path("hang")).unwrap();
    assert_eq!(calls(&folder), 4);

    // A kill may also cut a line short.
    fs::write(folder.path("cut/rows.jsonl"), text(&folder, "cut/rows.jsonl") + "{\"row\":[")
        .unwrap();
    assert!(folder.run("report cut", 0).stderr.contains("19 of 30 rows are missing"));
    assert!(folder.run("compare c.toml --out cut", 0).stderr.contains("11 of 30 rows are saved"));
    assert_eq!(calls(&folder), 7);
    assert_eq!(untimed(read(&folder, "cut")), untimed(read(&folder, "whole")));
}

#[test]
fn only_what_is_known_to_be_unchanged_is_used_again() {
    let folder = campaign();
    // The rows of the built-in solvers. Nobody knows what an outside one loads, so it always runs.
    let run = |flags: &str| {
        folder.run(&format!("compare c.toml --law convex {flags}"), 0);
        assert_eq!(calls(&folder), 5);
        Vec::from_iter(
            read(&folder, "out/c").into_iter().filter(|x| x["solver"].starts_with("pgs")),
        )
    };
    let first = run("");
    assert_eq!(run(""), first);

    fs::write(folder.path("set/p1.json"), SLIDING).unwrap();
    let second = run("");
    assert_eq!((second.len(), &second[4..]), (10, &first[4..]));
    assert_eq!(second[2]["problem_hash"], first[0]["problem_hash"]);

    fs::write(folder.path("c.toml"), CAMPAIGN.replace("0.5", "0.7")).unwrap();
    let third = run("");
    assert_eq!((&*third[0]["solver"], &third[1]), ("pgs:omega=0.7", &second[1]));
    assert_ne!(run("--fresh"), third);
    assert_eq!(column(&run("--tol 1e-3"), "tolerance"), ["0.001"; 10]);
}

#[test]
fn a_scene_is_made_again_when_its_mesh_changes() {
    let scene = r#"{"format": "ccp-scene", "version": 2, "bodies": [
        {"mobility": "fixed", "shape": {"type": "plane", "normal": [0, 0, 1]}},
        {"shape": {"type": "mesh", "file": "part.obj"}}]}"#;
    let part = |size| {
        format!("v 0 0 0\nv {size} 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")
    };
    let campaign = "scenes = [{ name = 's.json' }]\nsolvers = ['pgs']";
    let folder = with_set(0, &[("s.json", scene), ("c.toml", campaign)]);
    let [first, same, other] = [1, 1, 2].map(|size| {
        fs::write(folder.path("part.obj"), part(size)).unwrap();
        folder.run("compare c.toml --out o", 0);
        read(&folder, "o").remove(0)
    });
    assert_eq!(first, same);
    // Twice the mass has twice the kinetic energy to lose.
    let objective = |row: &Row| row["objective"].parse::<f64>().unwrap();
    assert!((objective(&other) / objective(&first) - 2.0).abs() < 1e-4);
}

#[test]
fn three_shards_merge_to_the_rows_of_a_whole_campaign() {
    let folder = campaign();
    folder.run("compare c.toml --out whole", 0);
    for index in 1..=3 {
        folder.run(&format!("compare c.toml --shard {index}/3 --out part{index}"), 0);
    }
    assert_eq!(calls(&folder), 20);

    assert!(!folder.run("report part3 part1 part2 --out all", 0).stderr.contains("warning"));
    assert_eq!(untimed(read(&folder, "all")), untimed(read(&folder, "whole")));
    assert!(folder.run("report part2 --out one", 0).stderr.contains("missing shards: 1/3, 3/3"));
    assert!(text(&folder, "one/report.html").contains("missing shards: 1/3, 3/3"));
    assert!(folder.run("report part1 part1 --out one", 0).stderr.contains("given twice"));
    assert_eq!(read(&folder, "one"), read(&folder, "part1"));
    assert_eq!(calls(&folder), 0);

    let moved = text(&folder, "part2/rows-2-of-3.jsonl")
        .replace(r#""processor":""#, r#""processor":"other-"#);
    fs::write(folder.path("part2/rows-2-of-3.jsonl"), moved).unwrap();
    assert!(folder.run("report part1 part2 part3", 0).stderr.contains("different machines"));

    folder.run("compare c.toml --shard 3/3 --out part3 --tol 1e-3", 0);
    folder.refuses("report part1 part3", "differ in their problems, solvers or settings");
    folder.refuses("report set", "no plan.json");
    folder.refuses("compare c.toml --shard 0/3", "1 ≤ I ≤ N");
}

#[test]
fn the_sbatch_script_runs_the_shards_whatever_the_names() {
    let hostile = format!("name = \"a\\n#SBATCH --wrap=$(touch hit)\"{CAMPAIGN}");
    let (folder, file, out) = (campaign(), "it's $(touch hit).toml", "o; touch hit");
    fs::write(folder.path(file), hostile).unwrap();
    let arguments = ["sbatch", file, "--shards", "2", "--out", out, "--", "--time=5"];
    let script = crate::rows::run(&folder, &arguments).stdout;
    assert!(script.contains("\n#SBATCH --array=1-2\n") && script.contains("\n#SBATCH --time=5\n"));
    assert!(!script.contains("--wrap"), "{script}");
    for task in ["1", "2"] {
        let mut shell = Command::new("sh");
        folder.run_command(shell.args(["-c", &script]).env("SLURM_ARRAY_TASK_ID", task), 0);
    }
    crate::rows::run(&folder, &["report", out]);
    assert_eq!(read(&folder, out).len(), 30);
    assert!(!folder.path("hit").exists());
}
