//! Small scenes whose outcome follows from mechanics, at their defaults. The fixture gives each one's
//! reasoning and the range of what is measured.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use signorini_multibody::{Scene, Simulation, Solving, StepReport, Vector};

use crate::support::{built, imbalance, watch};

#[derive(Deserialize)]
struct Case {
    name: String,
    steps: u64,
    /// A built-in scene's name, or a scene file's content.
    scene: Value,
    #[serde(default)]
    set: BTreeMap<String, Value>,
    #[serde(default)]
    flags: Vec<String>,
    expect: BTreeMap<String, [f64; 2]>,
}

impl Case {
    fn scene(&self) -> Scene {
        let keys = self.set.iter().map(|(key, value)| format!("{key}={value} ").replace('"', ""));
        let mut scene = match self.scene.as_str() {
            Some(name) => built(name, &String::from_iter(keys)),
            None => {
                let file = tempfile::NamedTempFile::new().unwrap();
                std::fs::write(&file, self.scene.to_string()).unwrap();
                built(file.path().to_str().unwrap(), &String::from_iter(keys))
            }
        };
        if let [.., "--solver", solver, "--tol", "0", "--max-iter", count] =
            self.flags.iter().map(String::as_str).collect::<Vec<_>>()[..]
        {
            scene.solving = Solving::new(scene.solving.law().unwrap(), count.parse().unwrap(), 0.0);
            scene.solving.solver = solver.into();
        }
        scene
    }
}

/// `COLUMN[K]` is of the K-th movable body at the end, and momentum of all. The others span all steps.
fn measure(quantity: &str, end: &Simulation, reports: &[StepReport]) -> f64 {
    if let Some((column, place)) = quantity.trim_end_matches(']').split_once('[') {
        let (index, body) = end.movable_bodies().nth(place.parse().unwrap()).unwrap();
        return match column {
            "mass" => end.mass(index),
            "vx" => body.velocity.x,
            "wz" => body.angular_velocity.z,
            axis => body.position["xyz".find(axis).unwrap()],
        };
    }
    let most = |of: &dyn Fn(&StepReport) -> f64| reports.iter().map(of).fold(f64::MIN, f64::max);
    let energy = |report: &StepReport| report.kinetic_energy + report.potential_energy;
    match quantity {
        "momentum x" => {
            end.movable_bodies().map(|(at, it)| it.velocity * end.mass(at)).sum::<Vector>().x
        }
        "energy gained" => most(&|report| energy(report) - energy(&reports[0])),
        "energy lost" => most(&|report| energy(&reports[0]) - energy(report)),
        "greatest kinetic energy" => most(&|report| report.kinetic_energy),
        "last kinetic energy" => reports[reports.len() - 1].kinetic_energy,
        "greatest joint drift" => most(&|report| report.joint_drift),
        "most contacts" => most(&|report| report.contacts as f64),
        "lowest z" => end.movable_bodies().map(|(_, it)| it.position.z).fold(f64::MAX, f64::min),
        _ => panic!("nothing measures {quantity}"),
    }
}

#[test]
fn every_motion_is_right() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/motions.json")).unwrap();
    let mut faults = Vec::new();
    for case in &cases {
        let mut simulation = Simulation::new(case.scene()).unwrap();
        let (mut reports, mut before, mut worst) =
            (Vec::new(), simulation.bodies().to_vec(), 0.0_f64);
        watch(&mut simulation, case.steps, |simulation, report| {
            reports.push(*report);
            if case.expect.contains_key("force imbalance") {
                worst = worst.max(imbalance(&before, simulation));
                before = simulation.bodies().to_vec();
            }
        });
        for (quantity, &[least, most]) in &case.expect {
            let found = match quantity.as_str() {
                "force imbalance" => worst,
                _ => measure(quantity, &simulation, &reports),
            };
            if !(least..=most).contains(&found) {
                faults.push(format!("{}: {quantity} is {found}", case.name));
            }
        }
    }
    assert_eq!((cases.len(), faults), (42, Vec::new()));
}
