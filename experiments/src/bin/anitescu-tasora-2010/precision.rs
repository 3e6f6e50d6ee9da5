//! Figures 5 and 6: speed violation and penetration, by the number of iterations.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, groups, largest, mean,
    spread,
};

use crate::shaker::{self, DIAMETER, NEGLIGIBLE, VIBRATIONS};

pub const EXPERIMENT: Experiment = Experiment::new(
    "figure-5",
    "Figures 5 and 6: errors by iteration count",
    measure,
    draw,
    CLAIMS,
)
.also(&["figure-6"]);

#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default)]
    seed: u64,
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
    for vibration @ (name, ..) in VIBRATIONS {
        let keys =
            format!("spheres={spheres} intruders=0 {}", shaker::vibration_keys(lab, vibration));
        let runs = lab.each_seed([1, 2, 3], |lab| {
            let scene = shaker::with_vibration(lab, &keys)?;
            let (shaken, _) = shaker::sweeps(lab)?.run(lab, name, scene, seconds)?;
            let mut rows = Vec::new();
            for iterations in limits {
                let steps =
                    Sweeps::new(Sweeps::NATURAL, iterations)?.steps(&mut shaken.clone(), count)?;
                rows.extend(steps.iter().zip(1..).map(|(errors, step)| Row {
                    seed: lab.seed(),
                    iterations,
                    step,
                    speed_violation_d_s: errors.speed_violation_m_s / DIAMETER,
                    penetration_d: errors.penetration_m / DIAMETER,
                }));
            }
            Ok(rows)
        })?;
        lab.save(name, runs.into_iter().flatten())?;
    }
    Ok(())
}

/// The rows of each seed under one vibration.
fn runs(data: &Data, vibration: &str) -> Result<Vec<Vec<Row>>> {
    Ok(groups(data.table::<Row>(vibration)?, |row| row.seed))
}

/// A column of panels for each vibration, on one scale, and a row for each number of iterations.
fn figure(data: &Data, label: &str, error: Measure, finish: fn(Panel) -> Panel) -> Result<Figure> {
    let mut panels = Vec::new();
    for (name, ..) in VIBRATIONS {
        let rows = runs(data, name)?.swap_remove(0);
        let top = 1.05 * largest(rows.iter().map(error));
        let steps = Axis::linear("step").starting_at(0.0).ending_at(data.number("steps")?);
        let curves = curves(&rows, |row| (row.iterations, (f64::from(row.step), error(row))));
        for (place, (iterations, points)) in curves.into_iter().enumerate() {
            let panel =
                Panel::new(steps.clone(), Axis::linear(label).starting_at(0.0).ending_at(top))
                    .title(format!("{name} vibration, {iterations} iterations"))
                    .series(Series::line("", points).style(Style::nth(0)));
            panels.push((place, finish(panel)));
        }
    }
    panels.sort_by_key(|(place, _)| *place);
    Ok(Figure::new(panels.into_iter().map(|(_, panel)| panel)).panel_size(380, 120))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let speeds = figure(data, "violation (d/s)", |row| row.speed_violation_d_s, |panel| panel)?;
    page.plot("figure-5", speeds.title("The fastest approach at any contact"));
    let bounded = |panel: Panel| panel.horizontal(100.0 * NEGLIGIBLE, "");
    let depths = figure(data, "overlap (% of d)", |row| 100.0 * row.penetration_d, bounded)?;
    page.plot("figure-6", depths.title("The deepest overlap at any contact"));
    page.caption(format!(
        "{} spheres of diameter d, with the first seed. The runs of a column go on from one state. \
         A cycle has 50 steps, and the peaks are the landings of the bed. The dashed line is the \
         0.002 d that the paper reports for 40 iterations. The paper does not give its vibration, \
         so two are shown.",
        data.number("spheres")?
    ));
    Ok(())
}

/// Whether the mean of `error` falls with each doubling of the iterations, in every run.
fn falls(data: &Data, error: Measure) -> Result<Finding> {
    let (mut holds, mut gains) = (Vec::new(), Vec::new());
    for (name, ..) in VIBRATIONS {
        for rows in runs(data, name)? {
            let errors = curves(&rows, |row| (row.iterations, error(row)));
            let means: Vec<f64> = errors.into_iter().map(|(_, errors)| mean(errors)).collect();
            holds.push(means.is_sorted_by(|fewer, more| fewer > more));
            gains.push(means[0] / means[means.len() - 1]);
        }
    }
    Ok(Finding::across(holds, format!("{} times from 10 to 80", spread(gains)))
        .because("the runs part, and so meet different impacts"))
}

const FALLS: &str = "its mean falls with each doubling from 10 to 80, under both vibrations and \
                     with every seed";

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "More iterations reduce the speed violation",
        paper: "figure 5",
        criterion: FALLS,
        check: |data| falls(data, |row| row.speed_violation_d_s),
    },
    Claim {
        claim: "More iterations reduce the penetration",
        paper: "figure 6",
        criterion: FALLS,
        check: |data| falls(data, |row| row.penetration_d),
    },
];
