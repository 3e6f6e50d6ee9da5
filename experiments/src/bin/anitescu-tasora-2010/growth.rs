//! Figure 8: CPU time against the number of contacts.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, Sweeps, curves, groups, mean,
    power_law, spread,
};

use crate::shaker::{self, STEPS_PER_CYCLE};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-8", "Figure 8: CPU time against contacts", measure, draw, CLAIMS)
        .timed();

/// Means over the timed steps.
#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default)]
    round: u32,
    solver: String,
    spheres: u64,
    contacts: f64,
    solve_ms: f64,
    step_ms: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let counts = vec![250, 500, 750, 1000, 1250, 1500];
    let counts = lab.sized("spheres", [vec![30, 60], counts.clone(), counts]);
    let seconds = lab.scaled("shaking before (s)", [0.1, 0.3, 10.0]);
    let count = lab.sized("cycles timed", [1, 2, 2]) * STEPS_PER_CYCLE as u64;
    let shaken = counts.iter().map(|&spheres| shaker::shaken(lab, spheres, seconds));
    let shaken = shaken.collect::<Result<Vec<_>>>()?;
    let mut rows = Vec::new();
    // The sizes take turns, so that a slow spell of the machine falls on all of them.
    for round in 0..lab.sized("rounds of timing", [1, 3, 5]) {
        for spec in [Sweeps::NATURAL, Sweeps::COLORED] {
            let sweeps = shaker::sweeps_of(lab, spec)?;
            for (&spheres, shaken) in counts.iter().zip(&shaken) {
                let steps = sweeps.steps(&mut shaken.clone(), count)?;
                let average = |value: fn(&Step) -> f64| mean(steps.iter().map(value));
                rows.push(Row {
                    round,
                    solver: spec.into(),
                    spheres,
                    contacts: average(|step| step.contacts as f64),
                    solve_ms: average(|step| step.solve_ms),
                    step_ms: average(|step| step.solve_ms + step.collision_ms + step.other_ms),
                });
            }
        }
    }
    lab.save("times", rows)
}

/// A solver, and the time of its step against the contacts.
type Curve = (String, Vec<(f64, f64)>);

fn times(rows: Vec<Row>) -> Vec<Curve> {
    curves(rows, |row| (row.solver, (row.contacts, row.step_ms)))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let contacts = Axis::linear("potential contacts").starting_at(0.0);
    let mut panel = Panel::new(contacts, Axis::linear("CPU time of a step (ms)").starting_at(0.0));
    for (index, (solver, points)) in times(data.table("times")?).into_iter().enumerate() {
        let (factor, exponent) = power_law(points.iter().copied());
        let mut fit = Vec::from_iter(points.iter().map(|&(x, _)| (x, factor * x.powf(exponent))));
        fit.sort_by(|a, b| a.0.total_cmp(&b.0));
        let fit = Series::line(format!("fit, exponent {exponent:.2}"), fit);
        panel = panel.series(Series::markers(solver, points).style(Style::nth(index)));
        panel = panel.series(fit.style(Style::nth(index).dashed()));
    }
    page.plot("figure-8", Figure::new([panel]));
    page.caption(format!(
        "The whole step at 40 iterations on one thread: the mean over {} cycles, after {} s of \
         shaking. Each marker is one round of timing. `pgs` is the paper's method.",
        data.number("cycles timed")?,
        data.number("shaking before (s)")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The CPU time grows linearly with the contacts",
    paper: "figure 8",
    criterion: "the fitted exponent of `pgs` is 0.85 to 1.15 in every round of timing",
    check: |data| {
        let rounds = groups(data.table::<Row>("times")?, |row| row.round);
        let exponent = |round| power_law(times(round).swap_remove(0).1).1;
        let exponents: Vec<f64> = rounds.into_iter().map(exponent).collect();
        let holds = exponents.iter().map(|exponent| (0.85..=1.15).contains(exponent));
        Ok(Finding::across(holds, format!("exponent {}", spread(exponents.clone())))
            .because("cache misses grow with the size, as the paper warns")
            .provided(exponents.len() > 1, "it was timed only once"))
    },
}];
