//! What is recorded of an outside solver besides its verdict: history, notes, digits and memory.

use std::process::Command;

use signorini::harness::Results;

use crate::outside::{answering, row_of};
use crate::rows::{RIGHT, Row, assert_row, column, run, text, with_set};
use crate::support::{BINARY, Folder};

/// With N = I, the residual of (1 − ε) times the solution is ε.
pub fn near(error: f64) -> String {
    format!("\"impulses\": {:?}", [2.8, -1.12, -0.84].map(|x| (1.0 - error) * x))
}

fn histories(folder: &Folder, out: &str) -> Vec<Row> {
    let reader = csv::Reader::from_path(folder.path(out).join("histories.csv"));
    let rows = reader.unwrap().into_deserialize::<Row>().map(Result::unwrap);
    rows.filter(|row| row["solver"].starts_with("exec:")).collect()
}

#[test]
fn a_history_is_judged_and_ends_at_the_measured_time() {
    let entries = [(2, 100, 0.5), (5, 300, 0.01)].map(|(iteration, seconds, error)| {
        format!(
            r#"{{"iteration": {iteration}, "seconds": {seconds}, "residual": 0, {}}}"#,
            near(error)
        )
    });
    let extras = r#""iterations": 9, "seconds": 400, "notes": {"restarts": 3, "rule": "BB"}"#;
    let answer = format!(r#"{RIGHT}, {extras}, "history": [{}]}}"#, entries.join(","));
    let timed = "problems = ['set']\nsolvers = [{name = 'exec:sh s.sh', self_timed = true}]";
    let (row, folder) = row_of(&answering(&answer), &[]);
    assert_eq!(row["notes"], "restarts: 3; rule: BB");
    let curve = histories(&folder, "out/compare");
    assert_eq!(column(&curve, "iteration"), ["2", "5", "9"]);
    assert_eq!(column(&curve, "residual")[..2], ["0.5", "0.01"]);
    let measured: f64 = row["cpu_seconds"].parse().unwrap();
    for (seconds, share) in column(&curve, "seconds").into_iter().zip([0.25, 0.75, 1.0]) {
        assert!((seconds.parse::<f64>().unwrap() - share * measured).abs() <= 2e-3 * measured);
    }

    std::fs::write(folder.path("c.toml"), timed).unwrap();
    folder.run("compare c.toml", 0);
    assert_eq!(column(&histories(&folder, "out/c"), "seconds"), ["100.0", "300.0", "400.0"]);
}

#[test]
fn a_history_that_makes_no_sense_costs_only_the_curve() {
    for (history, note) in [
        ("[0.1, 0.01]".into(), "an object with impulses"),
        (r#"[{"impulses": [1]}]"#.into(), "entry 0 has 1 impulses for 3 rows"),
        (format!(r#"[{{"iteration": 2, {0}}}, {{"iteration": 1, {0}}}]"#, near(0.1)), "goes back"),
    ] {
        let (row, folder) = row_of(&answering(&format!(r#"{RIGHT}, "history": {history}}}"#)), &[]);
        assert_row(&row, "converged", "");
        assert!(row["notes"].contains(note), "{row:?}");
        assert_eq!(histories(&folder, "out/compare").len(), 1);
    }
}

#[test]
fn a_solver_that_stops_just_after_the_limit_keeps_its_digits() {
    let script = answering(&format!(r#"{{{}, "seconds": 1.01}}"#, near(1e-5)));
    let campaign = "problems = ['set']\nlimits.seconds = 1\n\
                    solvers = [{name = 'exec:sh s.sh', self_timed = true}]";
    let folder = with_set(1, &[("s.sh", &script), ("c.toml", campaign)]);
    folder.run("compare c.toml", 0);
    assert_row(&crate::rows::read(&folder, "out/c")[0], "time-limit", "1.0e-5");
    let results = Results::load(&[folder.path("out/c")]).unwrap();
    let cost = |residual| results.sections()[0].costs(residual).seconds(0, 0);
    assert_eq!([cost(1e-4), cost(1e-6)], [Some(1.0), None]);
}

#[test]
fn the_last_answer_of_a_killed_solver_is_judged() {
    let script = answering(&format!("{{{}}}", near(1e-5))) + "; sleep 100";
    let (row, _) = row_of(&script, &["--time-limit", "1"]);
    assert_row(&row, "time-limit", "killed");
    assert!((row["residual"].parse::<f64>().unwrap() - 1e-5).abs() < 1e-9);
}

#[test]
#[cfg(target_os = "linux")]
fn the_peak_memory_is_the_solvers_own() {
    let peak = |work: &str| {
        // The largest process is the shell or `sleep`, and each notes its own peak.
        let note = "sleep 9 & sleep 0.3; grep -h VmHWM /proc/$$/status /proc/$!/status > peaks";
        let (row, folder) =
            row_of(&format!("{work}{note}; {}", answering("{\"impulses\": [0, 0, 0]}")), &[]);
        let peaks = text(&folder, "peaks");
        let own = peaks.split_whitespace().flat_map(str::parse::<f64>).fold(0.0, f64::max);
        (row["peak_memory_bytes"].parse::<f64>().unwrap(), 1024.0 * own)
    };
    // `grep` may be seen too, and takes less than 1.5 MB more than they do.
    for (found, own) in [peak(""), peak("hoard=$(head -c 30000000 /dev/zero | tr '\\0' x); ")] {
        assert!(0.8 * own < found && found < 1.1 * own + 1.5e6, "{found} for {own}");
    }
}

#[test]
fn a_warm_start_reaches_the_solver() {
    let echo = r#"cp "${SIGNORINI_WARM_START:?}" "$2""#;
    let folder = with_set(1, &[("echo.sh", echo), ("start.json", &format!("{RIGHT}}}"))]);
    let solve = ["solve", "set/p0.json", "--solver", "exec:sh echo.sh"];
    run(&folder, &[&solve[..], &["--warm-start", "start.json"]].concat());
    // A cold start must not inherit the variable.
    let mut cold = Command::new(BINARY);
    folder.run_command(cold.args(solve).env("SIGNORINI_WARM_START", "start.json"), 1);
}

#[test]
fn an_outside_solver_steps_a_scene() {
    let script = r#"cat "$SIGNORINI_WARM_START" >> starts; echo >> starts
        "$SIGNORINI" solve "$1" --tol 1e-10 --output "$2""#;
    let folder = with_set(0, &[("s.sh", script)]);
    let simulate = |solver, status| {
        let scene = "simulate incline --set shape=sphere --set angle=30 --set mu=0 --set step=0.01";
        let mut command = Command::new(BINARY);
        command
            .args(scene.split(' '))
            .args(["--steps", "5", "--tol", "0", "--out", "o", "--solver", solver]);
        folder.run_command(&mut command, status)
    };
    simulate("exec:sh s.sh", 0);
    let bodies = csv::Reader::from_path(folder.path("o/bodies.csv"));
    let body: Row = bodies.unwrap().deserialize().next().unwrap().unwrap();
    let speed = ["vx", "vy", "vz"].map(|name| body[name].parse::<f64>().unwrap().powi(2));
    // Without friction the sphere gains g·sin 30° in each second.
    assert!((speed.iter().sum::<f64>().sqrt() - 0.05 * 9.81 / 2.0).abs() < 1e-6, "{body:?}");
    let starts = text(&folder, "starts");
    let normal =
        |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["impulses"][0].as_f64();
    assert!(starts.lines().filter(|line| normal(*line) > Some(0.0)).count() >= 4, "{starts}");

    assert!(simulate("exec:false", 2).stderr.contains("the solver ended with"));
}
