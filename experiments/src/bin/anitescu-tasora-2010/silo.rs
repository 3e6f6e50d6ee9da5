//! Figure 9: spheres drain from a silo.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::multibody::visual::{Coloring, Picture, View};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Step, Sweeps, largest, mean, median,
    short,
};

use crate::shaker::NEGLIGIBLE;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-9", "Figure 9: flow from a silo", measure, draw, CLAIMS).timed();

const DIAMETER: f64 = 0.06;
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
    solve_s: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let spheres: usize = lab.scaled("spheres", [300, 3000, 36_000]);
    let step: f64 = lab.paper("step (s)", 0.01);
    let keys = format!(
        "spheres={spheres} radius={} mu={} step={step} angle={}",
        0.5 * lab.paper("diameter d (m)", DIAMETER),
        lab.paper("friction", 0.6),
        lab.ours("slope of the funnel (degrees)", 40),
    );
    lab.ours("outlet", "a fifth of the width, and 6 d at least");
    lab.ours("warm start", true);
    let scene = lab.scene("silo", &keys)?;
    let seconds = lab.scaled("time (s)", [0.45, 4.5, 11.0]);
    let between_frames = (seconds / step).round() as u64 / FRAMES;

    let sweeps = Sweeps::new(Sweeps::COLORED, lab.paper("iterations", 140))?;
    let (_, (rows, frames)) =
        sweeps.watch(lab, "draining", scene, seconds, |simulation, report, log| {
            let (rows, frames): &mut (Vec<Row>, Vec<Pose>) = log;
            let Step { time_s, contacts, penetration_m, solve_ms, .. } = report.into();
            // The outlet is at z = 0.
            let inside =
                simulation.movable_bodies().filter(|(_, body)| body.position.z > 0.0).count();
            let (drained, penetration_d) = (spheres - inside, penetration_m / DIAMETER);
            rows.push(Row { time_s, drained, contacts, penetration_d, solve_s: solve_ms / 1e3 });
            if report.step == 1 || report.step.is_multiple_of(between_frames) {
                frames
                    .extend(Pose::all(simulation).filter(|pose| (0.0..SLICE).contains(&pose.y_m)));
            }
        })?;
    lab.save("frames", frames)?;
    lab.save("steps", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let view = View::default().size(560).seen_from(0.0, 8.0).coloring(Coloring::Layers);
    page.picture("figure-9", Picture::grid(&data.frames("frames", &view)?, 2));
    let rows: Vec<Row> = data.table("steps")?;
    let panel = |label, value: fn(&Row) -> f64| {
        let curve = Series::line("", rows.iter().map(|row| (row.time_s, value(row))));
        Panel::new(Axis::linear("time (s)"), Axis::linear(label).starting_at(0.0)).series(curve)
    };
    let panels = [
        panel("spheres drained", |row| row.drained as f64),
        panel("potential contacts", |row| row.contacts as f64),
        panel("CPU time of a solve (s)", |row| row.solve_s),
        panel("deepest penetration (d)", |row| row.penetration_d),
    ];
    page.plot("figure-9-steps", Figure::new(panels).panel_size(360, 200));
    page.caption(format!(
        "{} spheres drain for {} s; the paper's 36,000 drain for 11 s from a silo 3.5 m wide. The \
         frames show a slice through the axis, striped by the height at the start. A solve of 140 \
         iterations of `pgs:order=colored` on {} contacts took {} CPU seconds on average, on one \
         thread. The paper reports 19 s on a 2 GHz T2600, which is other hardware.",
        data.number("spheres")?,
        data.number("time (s)")?,
        short(mean(rows.iter().map(|row| row.contacts as f64))),
        short(mean(rows.iter().map(|row| row.solve_s))),
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The silo drains stably with a step of 0.01 s",
        paper: "section 5.2: a thousand times the step of the discrete element method",
        criterion: "spheres leave in both halves of the run, and no overlap reaches a radius",
        check: |data| {
            let rows: Vec<Row> = data.table("steps")?;
            let (half, all) = (rows[rows.len() / 2].drained, rows[rows.len() - 1].drained);
            let worst = largest(rows.iter().map(|row| row.penetration_d));
            let measured = format!("{all} spheres left; the deepest overlap is {} d", short(worst));
            Ok(Finding::new(0 < half && half < all && worst < 0.5, measured)
                .because("falling spheres cover most of a diameter in one step"))
        },
    },
    Claim {
        claim: "The silo's penetration is comparable to the shaker's",
        paper: "section 5.2; the shaker's is under 0.002 d",
        criterion: "the deepest overlap of the median step is under ten times 0.002 d",
        check: |data| {
            let rows: Vec<Row> = data.table("steps")?;
            let usual = median(rows.iter().map(|row| row.penetration_d));
            Ok(Finding::new(usual < 10.0 * NEGLIGIBLE, format!("{} d", short(usual))).because(
                "the step is five times the shaker's and the bed deeper: gravity alone moves a \
                 sphere 0.016 d in one step, and the stream hits the bin at several m/s",
            ))
        },
    },
];
