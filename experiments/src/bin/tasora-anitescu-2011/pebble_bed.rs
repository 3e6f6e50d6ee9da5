//! Figure 12: a column of graphite pebbles sinks through a reactor with the fuel around it.

use signorini::multibody::visual::{Coloring, Picture};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, mean, median, short,
};

use crate::reactor::{self, DIAMETER};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-12", "Figure 12: a pebble-bed reactor", measure, draw, CLAIMS);

const PEBBLES: usize = 170_000;

fn measure(lab: &mut Lab) -> Result {
    let iterations = lab.sized("iterations", [20, 40, 80]);
    let keys = format!(
        "pebbles={} outlet={} {}",
        lab.scaled("pebbles", [1200, 4000, PEBBLES]),
        lab.sized("outlet (m)", [0.36, 0.4, 1.0]),
        reactor::post_stabilisation(lab, iterations),
    );
    let (scene, seconds) = (reactor::scene(lab, &keys)?, lab.sized("time (s)", [0.1, 1.5, 3.0]));
    let (simulation, steps) =
        reactor::sweeps(lab, iterations)?.run(lab, "refuelling", scene, seconds)?;
    lab.save("slice", reactor::slice(&simulation))?;
    lab.save("rings", reactor::profiles(&simulation, &reactor::core(&simulation)?))?;
    lab.save("steps", steps)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let view = reactor::view(1000);
    let kinds = data.frames("slice", &view)?.remove(0).titled("by kind");
    let layers = data.frames("slice", &view.coloring(Coloring::Layers))?.remove(0);
    page.picture("figure-12", Picture::grid(&[kinds, layers.titled("by height at the start")], 2));
    page.plot("figure-12-profiles", reactor::figure(&data.table::<reactor::Ring>("rings")?));
    let steps: Vec<Step> = data.table("steps")?;
    page.caption(format!(
        "A slice through the axis of {} pebbles, which leave by the funnel and come back at the \
         top. The profiles are of the lower 60% of the upright bed, in fuel diameters d; the \
         column narrows there as it nears the funnel. The \
         deepest overlap of the median step is {} d. These {} s are far less than one pass through \
         the reactor, so dispersion and porosity are judged on the smaller bed below.",
        data.number("pebbles")?,
        short(median(steps.iter().map(|step| step.penetration_m / DIAMETER))),
        data.number("time (s)")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The problem has about three contacts for each pebble",
    paper: "on average over 500,000 for 170,000",
    criterion: "the mean step has 2.9 to 3.5 for each pebble, which is 500,000 to 600,000",
    check: |data| {
        let steps: Vec<Step> = data.table("steps")?;
        let each = |count: fn(&Step) -> usize| {
            mean(steps.iter().map(|step| count(step) as f64 / step.bodies as f64))
        };
        let (potential, active) = (each(|step| step.contacts), each(|step| step.active_contacts));
        Ok(Finding::new((2.9..=3.5).contains(&potential), short(potential))
            .explained(format!(
                "{} for each pebble carry a load; the others lie within the envelope, which the \
                 paper does not give",
                short(active)
            ))
            .provided(data.parameter::<usize>("pebbles")? == PEBBLES, "a small bed is mostly wall"))
    },
}];
