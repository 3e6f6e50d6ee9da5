//! A sliding ball floats by μ·h·‖v_t‖ under the relaxation, and not under Coulomb's law.

use serde::{Deserialize, Serialize};
use signorini::Law;
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini_experiments::{Claim, Data, Experiment, Finding, Lab, Page, Result, largest, short};

use crate::ball::{DROP, MU, NIL, SPEED, Throw};

pub const EXPERIMENT: Experiment =
    Experiment::new("lift-off", "A sliding ball floats", measure, draw, CLAIMS);

const STEP: &str = "step h (s)";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Case {
    Convex,
    Coulomb,
    Frictionless,
}

#[derive(Serialize, Deserialize)]
struct Row {
    case: Case,
    time_s: f64,
    gap_m: f64,
    slip_m_per_s: f64,
    /// `μ·h·‖v_t‖`.
    predicted_gap_m: f64,
    loaded: bool,
}

fn measure(lab: &mut Lab) -> Result {
    let step = lab.ours(STEP, 0.005);
    let convex = Throw::declare(lab, step);
    let throws = [
        (Case::Convex, convex),
        (Case::Coulomb, Throw { law: Law::COULOMB, ..convex }),
        (Case::Frictionless, Throw { mu: 0.0, ..convex }),
    ];
    let mut rows = Vec::new();
    for (case, throw) in throws {
        rows.extend(throw.roll(lab)?.into_iter().map(|now| Row {
            case,
            time_s: now.time,
            gap_m: now.gap,
            slip_m_per_s: now.slip,
            predicted_gap_m: throw.mu * step * now.slip,
            loaded: now.loaded,
        }));
    }
    lab.save("steps", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("steps")?;
    let curve = |label: &str, case: Case, value: fn(&Row) -> f64| {
        let own = rows.iter().filter(|row| row.case == case);
        Series::line(label, own.map(|row| (row.time_s, value(row))))
    };
    let (convex, coulomb) = ("convex relaxation", "Coulomb's law");
    let predicted = curve("μ·h·‖vₜ‖", Case::Convex, |row| 1e3 * row.predicted_gap_m);
    let gaps = Panel::new(Axis::linear("time (s)"), Axis::linear("gap (mm)").starting_at(-1.0))
        .series(curve(convex, Case::Convex, |row| 1e3 * row.gap_m))
        .series(curve(coulomb, Case::Coulomb, |row| 1e3 * row.gap_m))
        .series(predicted.style(Style::nth(6).dashed()));
    let slips =
        Panel::new(Axis::linear("time (s)"), Axis::linear("slip ‖vₜ‖ (m/s)").starting_at(-0.4))
            .series(curve(convex, Case::Convex, |row| row.slip_m_per_s))
            .series(
                curve(coulomb, Case::Coulomb, |row| row.slip_m_per_s).style(Style::nth(1).dashed()),
            );
    page.plot("lift-off", Figure::new([gaps, slips]));
    page.caption(format!(
        "A bowling ball is thrown at {} m/s without spin, {} mm above the lane, with μ = {} and \
         h = {} s. Under the relaxation it lands on a cushion that thins as friction spins it up. \
         Under Coulomb's law it lands on the lane.",
        data.number(SPEED)?,
        1e3 * data.number(DROP)?,
        data.number(MU)?,
        data.number(STEP)?,
    ));
    Ok(())
}

/// The rows of a case from the ball's landing on.
fn landed(data: &Data, case: Case) -> Result<impl Iterator<Item = Row>> {
    let own = data.table::<Row>("steps")?.into_iter().filter(move |row| row.case == case);
    Ok(own.skip_while(|row| !row.loaded))
}

fn no_gap(rows: impl Iterator<Item = Row>) -> Finding {
    let gap = largest(rows.map(|row| row.gap_m.abs()));
    Finding::new(gap < NIL, format!("at most {} m", short(gap)))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A sliding ball floats by μ·h·‖vₜ‖",
        paper: "section 3: a numerical gap of that size",
        criterion: "within 0.1% at every step from the landing until it rolls",
        check: |data| {
            let sliding: Vec<Row> =
                landed(data, Case::Convex)?.filter(|row| row.slip_m_per_s > NIL).collect();
            let error = largest(sliding.iter().map(|x| (x.gap_m / x.predicted_gap_m - 1.0).abs()));
            let gap = largest(sliding.iter().map(|row| 1e3 * row.gap_m));
            let (gap, steps) = (short(gap), sliding.len());
            let measured =
                format!("up to {gap} mm; off by {:.4}% over {steps} steps", 100.0 * error);
            Ok(Finding::new(error < 1e-3, measured))
        },
    },
    Claim {
        claim: "The gap closes once the ball rolls",
        paper: "section 3: the artefact vanishes without slip",
        criterion: "below 1e-8 m at every step without slip",
        check: |data| Ok(no_gap(landed(data, Case::Convex)?.filter(|row| row.slip_m_per_s <= NIL))),
    },
    Claim {
        claim: "There is no gap without friction",
        paper: "section 3: zero if μ = 0",
        criterion: "below 1e-8 m from the landing on, at μ = 0",
        check: |data| Ok(no_gap(landed(data, Case::Frictionless)?)),
    },
    Claim {
        claim: "The relaxation alone causes the gap",
        paper: "section 6: the relaxation leads to lift-off",
        criterion: "below 1e-8 m from the landing on, under Coulomb's law",
        check: |data| Ok(no_gap(landed(data, Case::Coulomb)?)),
    },
];
