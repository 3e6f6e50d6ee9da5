//! Figure 9: spheres drain from a silo.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::multibody::visual::{Coloring, Picture, View};
use signorini::multibody::{Scene, Simulation};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Step, Sweeps, largest, mean, median,
    short, spread,
};

use crate::controls::{self, Controls};
use crate::shaker::{self, NEGLIGIBLE};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-9", "Figure 9: flow from a silo", measure, draw, CLAIMS);

/// Of a sphere, in metres.
pub const DIAMETER: f64 = 0.06;
/// The paper's, in seconds.
pub const STEP: f64 = 0.01;
/// The paper's, in each step.
pub const ITERATIONS: u64 = 140;
/// The frames show the spheres of a slice through the axis that is this thick.
const SLICE: f64 = 3.0 * DIAMETER;
/// After the first.
const FRAMES: u64 = 3;

#[derive(Serialize, Deserialize)]
struct Row {
    time_s: f64,
    drained: usize,
    contacts: usize,
    penetration_d: f64,
    /// The same among the contacts above the outlet.
    penetration_inside_d: Option<f64>,
    /// Kinetic and potential, from the outlet.
    energy_j: Option<f64>,
}

/// A silo of the paper's spheres. `keys` give the vessel, the step and the stabilisation.
pub fn scene(lab: &mut Lab, spheres: u32, keys: &str) -> Result<Scene> {
    let (radius, mu) = (0.5 * lab.paper("diameter d (m)", DIAMETER), lab.paper("friction", 0.6));
    lab.ours("warm start", true);
    lab.scene("silo", &format!("spheres={spheres} radius={radius} mu={mu} {keys}"))
}

/// The paper's algorithm. It leaves the order of the contacts open, and this one saves an hour.
pub fn sweeps(lab: &mut Lab) -> Result<Sweeps> {
    Sweeps::new(lab.ours("solver", Sweeps::COLORED), lab.paper("iterations", ITERATIONS))
}

/// The deepest overlap above the outlet, which is at z = 0, in diameters.
pub fn overlap_inside(simulation: &Simulation) -> f64 {
    let inside = simulation.contacts().iter().filter(|contact| contact.point.z > 0.0);
    largest(inside.map(|contact| -contact.gap).chain([0.0])) / DIAMETER
}

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [300, 3000, 36_000]);
    let step = lab.paper("step (s)", STEP);
    let vessel = format!("angle={}", lab.ours("slope of the funnel (degrees)", 40));
    lab.ours("outlet", "a fifth of the width, and 6 d at least");
    let keys = format!("step={step} {vessel} {}", shaker::scheme(lab));
    let scene = scene(lab, spheres, &keys)?;
    let seconds = lab.scaled("time (s)", [0.45, 4.5, 11.0]);
    let between_frames = (seconds / step).round() as u64 / FRAMES;

    let sweeps = sweeps(lab)?;
    let (_, (rows, frames)) =
        sweeps.watch(lab, "draining", scene, seconds, |simulation, report, log| {
            let (rows, frames): &mut (Vec<Row>, Vec<Pose>) = log;
            let Step { time_s, contacts, penetration_m, .. } = report.into();
            let left = simulation.movable_bodies().filter(|(_, body)| body.position.z > 0.0);
            rows.push(Row {
                time_s,
                drained: spheres as usize - left.count(),
                contacts,
                penetration_d: penetration_m / DIAMETER,
                penetration_inside_d: Some(overlap_inside(simulation)),
                energy_j: Some(report.kinetic_energy + report.potential_energy),
            });
            if report.step == 1 || report.step.is_multiple_of(between_frames) {
                frames
                    .extend(Pose::all(simulation).filter(|pose| (0.0..SLICE).contains(&pose.y_m)));
            }
        })?;
    lab.save("frames", frames)?;
    lab.save("steps", rows)?;
    controls::measure(lab, spheres, &vessel)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let view = View::default().size(560).seen_from(0.0, 8.0).coloring(Coloring::Layers);
    page.picture("figure-9", Picture::grid(&data.frames("frames", &view)?, 2));
    let rows: Vec<Row> = data.table("steps")?;
    let curve = |label, value: fn(&Row) -> Option<f64>| {
        Series::line(label, rows.iter().filter_map(|row| Some((row.time_s, value(row)?))))
    };
    let panel = |y| Panel::new(Axis::linear("time (s)"), y);
    let from_zero = |label| panel(Axis::linear(label).starting_at(0.0));
    let mut panels = vec![
        from_zero("spheres drained").series(curve("", |row| Some(row.drained as f64))),
        from_zero("potential contacts").series(curve("", |row| Some(row.contacts as f64))),
        from_zero("deepest overlap (d)")
            .series(curve("anywhere", |row| Some(row.penetration_d)))
            .series(curve("above the outlet", |row| row.penetration_inside_d))
            .horizontal(NEGLIGIBLE, ""),
    ];
    if rows[0].energy_j.is_some() {
        let energy = curve("", |row| Some(row.energy_j? / 1e3));
        panels.push(panel(Axis::linear("mechanical energy (kJ)")).series(energy));
    }
    page.plot("figure-9-steps", Figure::new(panels).panel_size(360, 200));
    page.caption(format!(
        "{} spheres drain for {} s; the paper's 36,000 drain for 11 s from a silo 3.5 m wide. The \
         frames show a slice through the axis, striped by the height at the start. The dashed line \
         is the shaker's 0.002 d.",
        data.number("spheres")?,
        data.number("time (s)")?,
    ));
    Controls::read(data)?.map_or(Ok(()), |controls| controls.draw(data, page))
}

/// A value that earlier versions did not save, for each step.
fn column(data: &Data, name: &str, value: fn(&Row) -> Option<f64>) -> Result<Vec<f64>> {
    let values: Option<_> = data.table::<Row>("steps")?.iter().map(value).collect();
    values.ok_or_else(|| data.lacks(name))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The silo drains stably with a step of 0.01 s",
        paper: "section 5.2: a thousand times the step of the discrete element method",
        criterion: "the mechanical energy falls over every tenth of a second; after the first \
                    second, each drains within 25% of their mean; and no overlap reaches 0.1 d",
        check: |data| {
            let rows: Vec<Row> = data.table("steps")?;
            let per_second = data.number("step (s)")?.recip().round() as usize;
            let energies = column(data, "energy_j", |row| row.energy_j)?;
            let tenths = Vec::from_iter(energies.into_iter().step_by(per_second / 10));
            let changes = (1u32..).zip(tenths.windows(2).map(|pair| pair[1] - pair[0]));
            let rises = Vec::from_iter(changes.filter(|change| change.1 >= 0.0));
            let energy = match rises.last() {
                Some((tenth, _)) => format!(
                    "the energy rises in {} of {} tenths, by at most {} J and last in tenth {tenth}",
                    rises.len(),
                    tenths.len() - 1,
                    short(largest(rises.iter().map(|rise| rise.1))),
                ),
                None => "the energy always falls".to_string(),
            };
            let totals =
                Vec::from_iter(rows.chunks_exact(per_second).map(|x| x[x.len() - 1].drained));
            let rates = || totals.windows(2).map(|pair| pair[1] as f64 - pair[0] as f64);
            let is_steady = rates().all(|rate| (rate / mean(rates()) - 1.0).abs() < 0.25);
            let drained = if rates().count() > 0 { spread(rates()) } else { "uncounted".into() };
            let worst = largest(rows.iter().map(|row| row.penetration_d));
            let measured =
                format!("{energy}; {drained} spheres a second; {} d at worst", short(worst));
            let finding = Finding::new(rises.is_empty() && is_steady && worst < 0.1, measured)
                .provided(rates().count() > 1, "the run is shorter than 3 s");
            Ok(match Controls::read(data)?.filter(|_| !rises.is_empty()) {
                Some(controls) => finding.explained(controls.on_pulses()),
                None => finding
                    .because("Φ/h and the warm start both correct one error, so the bed pulses"),
            })
        },
    },
    Claim {
        claim: "The silo's penetration is comparable to the shaker's",
        paper: "section 5.2; the shaker's is under 0.002 d",
        criterion: "above the outlet, since the bin is ours, the deepest overlap of the median step \
                    is at most twice 0.002 d",
        check: |data| {
            let usual = median(column(data, "penetration_inside_d", |x| x.penetration_inside_d)?);
            let bound = 2.0 * NEGLIGIBLE;
            let finding = Finding::new(usual <= bound, format!("{} d", short(usual)));
            Ok(match Controls::read(data)? {
                Some(controls) => finding.explained(controls.on_overlap(bound)),
                None => finding.because(
                    "the longer step is to blame: gravity alone moves a sphere 0.016 d in one \
                     step, against 0.0015 d in our shaker",
                ),
            })
        },
    },
];
