//! Scene files, pictures and VTK series through `simulate`.

use std::fs;

use crate::support::Folder;

const BALL: &str = r#"{"gravity": [0, 0, 0], "stepping": {"step": 0.5},
    "bodies": [{"shape": {"type": "sphere", "radius": 0.25}, "velocity": [2, 0, 0]}]}"#;

#[test]
fn a_scene_file_is_simulated_and_drawn() {
    let folder = Folder::with(&[("ball.json", BALL)]);
    let flags = "--out run --png run/a.png --gif run/a.gif --size 60 --color speed --view -20,10";
    let summary = folder.run(&format!("simulate ball.json --steps 3 --json {flags}"), 0).json();
    assert_eq!((&summary["scene"], &summary["bodies"]), (&"ball".into(), &1.into()));
    assert!(fs::read(folder.path("run/a.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(fs::read(folder.path("run/a.gif")).unwrap().starts_with(b"GIF89a"));
}

#[test]
fn a_vtk_series_goes_on_after_a_resume_and_starts_over_otherwise() {
    let folder = Folder::with(&[("ball.json", BALL)]);
    let times = |flags: &str| -> Vec<String> {
        folder.run(&format!("simulate ball.json --vtk vtk {flags}"), 0);
        let index = fs::read_to_string(folder.path("vtk/series.pvd")).unwrap();
        index
            .split("timestep=\"")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().into())
            .collect()
    };
    assert_eq!(times("--steps 2 --out run --checkpoint-every 9"), ["0", "0.5", "1"]);
    assert_eq!(times("--steps 3 --out run --resume"), ["0", "0.5", "1", "1.5"]);
    assert_eq!(times("--steps 5 --frames 2"), ["0", "1.5", "2.5"]);

    // After its length in bytes, the one point: 2 m/s for 2.5 s.
    let point =
        [&12_u64.to_le_bytes()[..], [5.0_f32, 0.0, 0.0].map(f32::to_le_bytes).as_flattened()]
            .concat();
    let frame = fs::read(folder.path("vtk/step-000005.vtu")).unwrap();
    assert!(frame.windows(point.len()).any(|bytes| bytes == point));
}

#[test]
fn what_cannot_be_drawn_is_refused_before_the_run() {
    let folder = Folder::with(&[("ball.json", BALL)]);
    folder.refuses("simulate missing.json --steps 1", "missing.json");
    folder.refuses("simulate ball.json --steps 1e12 --png nowhere/a.png", "does not exist");
    folder.refuses("simulate ball.json --steps 1e12 --gif ball.json", "writes a .gif file");
    folder.refuses("simulate ball.json --steps 1 --png a.png --view 30", "two angles");
    folder.refuses("simulate ball.json --steps 1 --png a.png --size 0", "from 16 to 4096");
}
