//! Figure 8: CPU time against the number of contacts.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, Sweeps, curves, mean, power_law,
};

use crate::shaker::{self, STEPS_PER_CYCLE};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-8", "Figure 8: CPU time against contacts", measure, draw, CLAIMS)
        .timed();

/// Means over the timed steps.
#[derive(Serialize, Deserialize)]
struct Row {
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
    let count = lab.sized("cycles timed", [1, 2, 4]) * STEPS_PER_CYCLE as u64;
    let mut rows = Vec::new();
    for spheres in counts {
        let shaken = shaker::shaken(lab, spheres, seconds)?;
        for spec in [Sweeps::NATURAL, Sweeps::COLORED] {
            let steps = shaker::sweeps(lab, spec)?.steps(&mut shaken.clone(), count)?;
            let average = |value: fn(&Step) -> f64| mean(steps.iter().map(value));
            rows.push(Row {
                solver: spec.into(),
                spheres,
                contacts: average(|step| step.contacts as f64),
                solve_ms: average(|step| step.solve_ms),
                step_ms: average(|step| step.solve_ms + step.collision_ms + step.other_ms),
            });
        }
    }
    lab.save("times", rows)
}

/// A solver, and the time of its step against the contacts.
type Curve = (String, Vec<(f64, f64)>);

fn times(data: &Data) -> Result<Vec<Curve>> {
    Ok(curves(data.table("times")?, |row: Row| (row.solver, (row.contacts, row.step_ms))))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let contacts = Axis::linear("potential contacts").starting_at(0.0);
    let mut panel = Panel::new(contacts, Axis::linear("CPU time of a step (ms)").starting_at(0.0));
    for (index, (solver, points)) in times(data)?.into_iter().enumerate() {
        let (factor, exponent) = power_law(points.iter().copied());
        let fit = points.iter().map(|&(contacts, _)| (contacts, factor * contacts.powf(exponent)));
        let fit = Series::line(format!("fit, exponent {exponent:.2}"), fit);
        panel = panel.series(Series::markers(solver, points).style(Style::nth(index)));
        panel = panel.series(fit.style(Style::nth(index).dashed()));
    }
    page.plot("figure-8", Figure::new([panel]));
    page.caption(format!(
        "The whole step at 40 iterations on one thread: the mean over {} cycles, after {} s of \
         shaking. `pgs` is the paper's method.",
        data.number("cycles timed")?,
        data.number("shaking before (s)")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The CPU time grows linearly with the contacts",
    paper: "figure 8",
    criterion: "the fitted exponent of `pgs` is 0.85 to 1.15",
    check: |data| {
        let exponents: Vec<f64> = times(data)?.into_iter().map(|(_, c)| power_law(c).1).collect();
        let measured =
            format!("exponent {:.2}; {:.2} in the colored order", exponents[0], exponents[1]);
        Ok(Finding::new((0.85..=1.15).contains(&exponents[0]), measured)
            .because("cache misses, or a share of active contacts that changes with the size"))
    },
}];
