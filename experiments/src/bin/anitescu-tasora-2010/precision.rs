//! Figures 5 and 6: speed violation and penetration, by the number of iterations.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, mean, short,
};

use crate::shaker::{self, DIAMETER, NEGLIGIBLE};

pub const EXPERIMENT: Experiment = Experiment::new(
    "figure-5",
    "Figures 5 and 6: errors by iteration count",
    measure,
    draw,
    CLAIMS,
)
.also(&["figure-6"]);

/// The name of each table, with its frequency in Hz and amplitude in mm. The paper gives no
/// frequency, and amplitudes "up to" 10 mm.
const VIBRATIONS: [(&str, f64, f64); 2] = [("strong", 10.0, 10.0), ("gentle", 20.0, 1.5)];

/// Smaller errors, in d and in d/s, are drawn at the bottom of the axis.
const FLOOR: f64 = 1e-5;

#[derive(Serialize, Deserialize)]
struct Row {
    iterations: u64,
    step: u32,
    speed_violation_d_s: f64,
    penetration_d: f64,
}

type Measure = fn(&Row) -> f64;

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [60, 300, 300]);
    let count = lab.scaled("steps", [50, 300, 300]);
    let seconds = lab.sized("shaking before (s)", [0.1, 0.5, 1.0]);
    let limits = lab.ours("iterations compared", [10, 20, 40, 80]);
    for (name, frequency, millimetres) in VIBRATIONS {
        lab.ours(&format!("{name} vibration (Hz, mm)"), [frequency, millimetres]);
        let vibration = format!("frequency={frequency} amplitude={}", millimetres / 1e3);
        let scene =
            shaker::with_vibration(lab, &format!("spheres={spheres} intruders=0 {vibration}"))?;
        let (shaken, _) = shaker::sweeps(lab, Sweeps::COLORED)?.run(lab, name, scene, seconds)?;
        let mut rows = Vec::new();
        for iterations in limits {
            let steps =
                Sweeps::new(Sweeps::NATURAL, iterations)?.steps(&mut shaken.clone(), count)?;
            rows.extend(steps.iter().zip(1..).map(|(errors, step)| Row {
                iterations,
                step,
                speed_violation_d_s: errors.speed_violation_m_s / DIAMETER,
                penetration_d: errors.penetration_m / DIAMETER,
            }));
        }
        lab.save(name, rows)?;
    }
    Ok(())
}

/// A panel for each vibration.
fn panels(data: &Data, axis: &Axis, error: Measure) -> Result<Vec<Panel>> {
    let panel = |(name, frequency, millimetres)| {
        let point = |row: Row| (row.iterations, (f64::from(row.step), error(&row).max(FLOOR)));
        let series = curves(data.table(name)?, point)
            .into_iter()
            .map(|(limit, points)| Series::line(format!("{limit} iterations"), points));
        let title = format!("{name}: {frequency} Hz, {millimetres} mm");
        Ok(Panel::new(
            Axis::linear("step").starting_at(0.0).ending_at(data.number("steps")?),
            axis.clone(),
        )
        .title(title)
        .extend(series))
    };
    VIBRATIONS.into_iter().map(panel).collect()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let axis = Axis::log("speed violation (d/s)").starting_at(1e-3).ending_at(100.0);
    let speeds = panels(data, &axis, |row| row.speed_violation_d_s)?;
    page.plot("figure-5", Figure::new(speeds).columns(1).panel_size(720, 220));
    let axis = Axis::log("penetration (d)").starting_at(FLOOR).ending_at(0.1);
    let depths = panels(data, &axis, |row| row.penetration_d)?;
    let depths = depths.into_iter().map(|panel| panel.horizontal(NEGLIGIBLE, ""));
    page.plot("figure-6", Figure::new(depths).columns(1).panel_size(720, 220));
    page.caption(format!(
        "The fastest approach and the deepest overlap at any contact among {} spheres of diameter \
         d, with `pgs`. All runs go on from one state. A cycle has 50 steps, and the peaks are \
         the landings of the bed. The dashed line is the paper's bound of 0.002 d. The paper does \
         not give its vibration, so two are shown.",
        data.number("spheres")?
    ));
    Ok(())
}

/// Whether the mean of `error` falls with each doubling of the iterations, under both vibrations.
fn falls(data: &Data, error: Measure, unit: &str) -> Result<Finding> {
    let (mut holds, mut measured) = (true, Vec::new());
    for (name, ..) in VIBRATIONS {
        let runs = curves(data.table(name)?, |row: Row| (row.iterations, error(&row)));
        let means: Vec<f64> = runs.into_iter().map(|(_, errors)| mean(errors)).collect();
        holds &= means.is_sorted_by(|fewer, more| fewer > more);
        let (first, last) = (short(means[0]), short(means[means.len() - 1]));
        measured.push(format!("{name}: {first} to {last} {unit}"));
    }
    Ok(Finding::new(holds, measured.join("; ")))
}

fn negligible(data: &Data, vibration: &str) -> Result<Finding> {
    let rows = data.table::<Row>(vibration)?.into_iter().filter(|row| row.iterations == 40);
    Ok(shaker::stays_negligible(&rows.map(|row| row.penetration_d).collect::<Vec<_>>()))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "More iterations reduce the speed violation",
        paper: "figure 5",
        criterion: "its mean falls with each doubling from 10 to 80, under both vibrations",
        check: |data| {
            let finding = falls(data, |row| row.speed_violation_d_s, "d/s")?;
            Ok(finding.because("the runs part, and so meet different impacts"))
        },
    },
    Claim {
        claim: "More iterations reduce the penetration",
        paper: "figure 6",
        criterion: "its mean falls with each doubling from 10 to 80, under both vibrations",
        check: |data| {
            let finding = falls(data, |row| row.penetration_d, "d")?;
            Ok(finding.because("the runs part, and so meet different impacts"))
        },
    },
    Claim {
        claim: "40 iterations keep the penetration negligible under the strong vibration",
        paper: "under 0.002 d, said of figure 4",
        criterion: "no step has more",
        check: |data| negligible(data, "strong"),
    },
    Claim {
        claim: "40 iterations keep the penetration negligible under the gentle vibration",
        paper: "under 0.002 d, said of figure 4",
        criterion: "no step has more",
        check: |data| negligible(data, "gentle"),
    },
];
