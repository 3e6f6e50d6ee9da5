//! Figure 4: where the CPU time of a step goes.

use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, Sweeps, largest, mean,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-4", "Figure 4: CPU time by phase", measure, draw, CLAIMS).timed();

/// The name of each table, and its solver.
const ORDERS: [(&str, &str); 2] = [("natural", Sweeps::NATURAL), ("colored", Sweeps::COLORED)];

type Milliseconds = fn(&Step) -> f64;

const PHASES: [(&str, Milliseconds); 3] = [
    ("CCP solve", |step| step.solve_ms),
    ("collision detection", |step| step.collision_ms),
    ("other", |step| step.other_ms),
];

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [60, 1000, 1000]);
    let seconds = lab.sized("shaking before (s)", [0.1, 0.5, 1.0]);
    let shaken = shaker::shaken(lab, spheres, seconds)?;
    let count = lab.sized("steps", [50, 200, 200]);
    for (order, spec) in ORDERS {
        let steps = shaker::sweeps_of(lab, spec)?.steps(&mut shaken.clone(), count)?;
        lab.save(order, steps)?;
    }
    Ok(())
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let tables = [data.table::<Step>(ORDERS[0].0)?, data.table(ORDERS[1].0)?];
    let top = 1.05 * largest(tables.iter().flatten().map(|step| step.solve_ms));
    let panels = ORDERS.iter().zip(&tables).map(|((order, _), steps)| {
        let curve = |(label, time): (&str, fn(&Step) -> f64)| {
            Series::line(label, steps.iter().zip(1..).map(|(step, at)| (f64::from(at), time(step))))
        };
        let time = Axis::linear("CPU time (ms)").starting_at(0.0).ending_at(top);
        Panel::new(Axis::linear("step").starting_at(0.0), time)
            .title(format!("{order} order"))
            .extend(PHASES.map(curve))
    });
    page.plot("figure-4", Figure::new(panels));
    page.caption(format!(
        "{} spheres at 40 iterations a step, on one thread. The contacts, and so the times, \
         come and go as the bed lands and flies. The natural order is the paper's method; `pgs:order=colored` does \
         the same updates in vector batches. \"Other\" builds the problem and moves the bodies.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The CCP solve is the bottleneck",
    paper: "figure 4",
    criterion: "in the natural order it takes more CPU time than all else together",
    check: |data| {
        let share = |order| {
            let steps: Vec<Step> = data.table(order)?;
            let times = PHASES.map(|(_, time)| mean(steps.iter().map(time)));
            Result::Ok(100.0 * times[0] / times.iter().sum::<f64>())
        };
        let (natural, colored) = (share("natural")?, share("colored")?);
        let measured = format!("{natural:.0}%; {colored:.0}% in the colored order");
        Ok(Finding::new(natural > 50.0, measured).because("these sweeps are faster"))
    },
}];
