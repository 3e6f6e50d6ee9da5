//! Where and why a solve fails: `check --cones`, `solve --history`, and contradictions.

use serde_json::json;

use crate::support::{Folder, SLIDING, assert_close};

fn cells(folder: &Folder, name: &str) -> Vec<Vec<String>> {
    folder.text(name).lines().map(|row| row.split(',').map(String::from).collect()).collect()
}

#[test]
fn each_cone_has_a_state_and_an_error() {
    let (cone, at) = (json!({"type": "friction", "mu": 0.5}), Vec::from_iter(0..9));
    let problem = json!({
        "law": "coulomb", "cones": [cone, cone, cone], "d": [1, 0, 0, -4, 1, 0, -4, 8, 0],
        "N": {"shape": [9, 9], "rows": at, "cols": at, "values": vec![4; 9]},
    });
    // The first contact is open and the third slides. The second sticks, but presses with 1.5 in
    // place of 1, so its error is √4 · 0.5.
    let folder =
        Folder::with(&[("p", &problem.to_string()), ("s", "0 0 0  1.5 -0.25 0  1 -0.5 0")]);
    let found = folder.run("check p s --cones c.csv --json", 1).json();
    let keys = ["open_contacts", "sticking_contacts", "sliding_contacts", "worst_cones"];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([1, 1, 1, [1]]));
    let rows = cells(&folder, "c.csv");
    let column = |name| {
        let at = rows[0].iter().position(|cell| cell == name).unwrap();
        Vec::from_iter(rows[1..].iter().map(|row| row[at].as_str()))
    };
    assert_eq!([column("cone"), column("state")], [["0", "1", "2"], ["open", "stick", "slip"]]);
    assert_close(
        &column("error").iter().map(|cell| cell.parse::<f64>().unwrap()).collect(),
        &[0.0, 1.0, 0.0],
    );
    assert!(folder.run("check p s --cones c.csv", 1).stdout.contains("1 (stick, 100%"));
    folder.refuses("check p s --cones s", "would replace the input");
}

#[test]
fn the_history_has_each_judged_iterate() {
    // Each sweep halves the error.
    let halving = r#"{"cones": [{"type": "unilateral"}], "N": [[1]], "d": [-1]}"#;
    let folder = Folder::with(&[("p", halving), ("mine.csv", "iteration,residual\n")]);
    for _ in 0..2 {
        folder.run("solve p --solver pgs:omega=0.5 --tol 0 --max-iter 3 --history h.csv", 1);
    }
    let rows =
        Vec::from_iter(cells(&folder, "h.csv").iter().map(|row| format!("{} {}", row[0], row[3])));
    assert_eq!(rows, ["iteration residual", "0 1.0", "1 0.5", "2 0.25", "3 0.125"]);
    folder.refuses("solve p --history mine.csv", "in the way");
    folder.refuses("solve p --history ./x -o x", "the same file");
}

#[test]
fn a_convex_problem_without_a_solution_names_the_cones_at_fault() {
    // Two walls, cones 1 and 3, both push a body out of themselves. A floor and a far wall do not.
    let wall = json!({"type": "unilateral"});
    let squeezed = |mass: f64, second_wall, speed: f64| {
        json!({
            "cones": [wall, wall, wall, second_wall], "M": [[mass, 0], [0, mass]],
            "D": [[0, 1, 1, -1], [1, 0, 0, 0]], "d": [-1, -1, 5, speed],
        })
    };
    let note = |problem: serde_json::Value, flags: &str| {
        let folder = Folder::with(&[("p", &problem.to_string())]);
        folder.run(&format!("solve p --json {flags}"), 1).json()["notes"]["no solution"].clone()
    };
    for mass in [1e-9, 1.0, 1e9] {
        for (speed, flags) in [(0.9, "--max-iter 200"), (0.999, "--solver pgs --max-iter 5")] {
            let found = note(squeezed(mass, &wall, speed), flags);
            assert_eq!(found, "cones 1, 3 contradict each other");
        }
    }
    // There is room between the walls, or the second gives way.
    let yielding = json!({"type": "box", "lower": 0, "upper": 7});
    for problem in [squeezed(1.0, &wall, 1.1), squeezed(1.0, &yielding, 0.9)] {
        assert!(note(problem, "--max-iter 0").is_null());
    }
    // The solution is huge, but there is one.
    let stiff = json!({"cones": [wall, wall], "N": [[1, -1], [-1, 1.0 + 1e-11]], "d": [-1, -1]});
    assert!(note(stiff, "--max-iter 0").is_null());
    // A body on the floor carries one so heavy that N is singular in floating point.
    let loaded = json!({
        "cones": [wall, wall], "M": [[1, 0], [0, 1e17]], "D": [[1, -1], [0, 1]], "d": [-1, 0],
    });
    assert!(note(loaded, "--max-iter 0").is_null());
}

#[test]
fn a_failed_solve_names_its_worst_cones() {
    let printed = Folder::with(&[("p", SLIDING)]).run("solve p --max-iter 0", 1);
    assert!(printed.stdout.contains("0 (slip, 100%"), "{}", printed.stdout);
}
