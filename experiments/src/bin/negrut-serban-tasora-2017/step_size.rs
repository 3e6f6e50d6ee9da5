//! The lift-off as the time step shrinks.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::GRAVITY;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, power_law, short,
};

use crate::ball::{DROP, MU, SPEED, Throw, lift};

pub const EXPERIMENT: Experiment =
    Experiment::new("step-size", "Lift-off against the time step", measure, draw, CLAIMS);

#[derive(Serialize, Deserialize)]
struct Row {
    step_s: f64,
    lift_after_drop_m: f64,
    lift_from_touching_m: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let steps = [1e-2, 5e-3, 2e-3, 1e-3, 5e-4, 2e-4, 1e-4, 5e-5, 2e-5, 1e-5];
    let mut rows = Vec::new();
    for &step in lab.sized("steps h (s)", [&steps[..4], &steps[..7], &steps[..]]) {
        let throw = Throw::declare(lab, step);
        rows.push(Row {
            step_s: step,
            lift_after_drop_m: lift(&throw.roll(lab)?),
            lift_from_touching_m: lift(&Throw { drop: 0.0, ..throw }.roll(lab)?),
        });
    }
    lab.save("lifts", rows)
}

/// How high a ball flies that starts with no gap. The first step makes `v_z = μ‖v_t‖`, and the
/// friction of that impulse takes `3.5·μ·v_z` off the slip.
fn hop_height(data: &Data) -> Result<f64> {
    let mu = data.number(MU)?;
    let launch_speed = mu * data.number(SPEED)? / (1.0 + 3.5 * mu * mu);
    Ok(launch_speed.powi(2) / (2.0 * GRAVITY))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("lifts")?;
    let in_mm = |lift: &dyn Fn(&Row) -> f64| -> Vec<(f64, f64)> {
        rows.iter().map(|row| (row.step_s, 1e3 * lift(row))).collect()
    };
    let slope = data.number(MU)? * data.number(SPEED)?;
    let hop = hop_height(data)?;
    let dropped = format!("dropped from {} mm", 1e3 * data.number(DROP)?);
    let (blue, red) = (Style::nth(0), Style::nth(1));
    let panel = Panel::new(Axis::log("time step h (s)"), Axis::log("widest gap (mm)"))
        .series(Series::markers(dropped, in_mm(&|row| row.lift_after_drop_m)).style(blue))
        .series(Series::line("μ·h·v", in_mm(&|row| slope * row.step_s)).style(blue.dashed()))
        .series(Series::markers("released touching", in_mm(&|x| x.lift_from_touching_m)).style(red))
        .series(Series::line("(μv/(1 + 3.5μ²))²/2g", in_mm(&|_| hop)).style(red.dashed()));
    page.plot("step-size", Figure::new([panel]));
    page.caption(
        "The widest gap after the lane first pushes on the ball, under the relaxation; v is the \
         speed of the throw. A ball that lands while sliding floats by a gap proportional to h. \
         One that already touches the lane when it begins to slide is thrown up, to a height that \
         does not depend on h.",
    );
    Ok(())
}

/// The fitted exponent of h, the widest gap at the finest step, and both in words.
fn trend(data: &Data, lift: fn(&Row) -> f64) -> Result<(f64, f64, String)> {
    let rows: Vec<Row> = data.table("lifts")?;
    let (_, exponent) = power_law(rows.iter().map(|row| (row.step_s, lift(row))));
    let finest = &rows[rows.len() - 1];
    let (gap, step) = (short(1e3 * lift(finest)), short(finest.step_s));
    Ok((exponent, lift(finest), format!("exponent {exponent:.2}; {gap} mm at h = {step} s")))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The gap of a ball that lands sliding vanishes with h",
        paper: "section 3: the artefact is the term μ·h·‖vₜ‖",
        criterion: "the fitted exponent of h is 1 ± 0.1",
        check: |data| {
            let (exponent, _, measured) = trend(data, |row| row.lift_after_drop_m)?;
            Ok(Finding::new((exponent - 1.0).abs() < 0.1, measured))
        },
    },
    Claim {
        claim: "A ball that starts sliding in touch with the lane hops, however small h is",
        paper: "Anitescu and Tasora (2010), section 2.5: the relaxation does not suit bodies in \
                initial contact with a large tangential velocity",
        criterion: "the fitted exponent of h is 0 ± 0.1, and at the finest step the height is \
                    within 2% of (μv/(1 + 3.5μ²))²/2g",
        check: |data| {
            let (exponent, height, measured) = trend(data, |row| row.lift_from_touching_m)?;
            let error = height / hop_height(data)? - 1.0;
            Ok(Finding::new(exponent.abs() < 0.1 && error.abs() < 0.02, measured))
        },
    },
];
