//! Figure 7: potential and active contacts while the box fills.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, Sweeps, largest, mean, smallest,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-7", "Figure 7: contacts while pouring", measure, draw, CLAIMS);

/// Means over one cycle of the vibration, within which the counts swing widely.
#[derive(Serialize, Deserialize)]
struct Cycle {
    time_s: f64,
    spheres: f64,
    potential: f64,
    active: f64,
}

impl Cycle {
    fn of(steps: &[Step]) -> Self {
        let count = |count: fn(&Step) -> usize| mean(steps.iter().map(|step| count(step) as f64));
        Self {
            time_s: mean(steps.iter().map(|step| step.time_s)),
            spheres: count(|step| step.bodies),
            potential: count(|step| step.contacts),
            active: count(|step| step.active_contacts),
        }
    }

    fn active_percent(&self) -> f64 {
        100.0 * self.active / self.potential
    }
}

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.sized("spheres", [80, 500, 1000]);
    let seconds = lab.sized("pouring time (s)", [0.8, 3.0, 4.0]);
    let rate = f64::from(spheres) / seconds;
    let scene = shaker::scene(lab, &format!("spheres={spheres} intruders=0 pour={rate}"))?;
    let sweeps = shaker::sweeps(lab, Sweeps::COLORED)?;
    let (_, steps) = sweeps.run(lab, "pouring", scene, 1.25 * seconds)?;
    lab.save("cycles", steps.chunks_exact(shaker::STEPS_PER_CYCLE).map(Cycle::of))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let cycles: Vec<Cycle> = data.table("cycles")?;
    let curve = |label, value: fn(&Cycle) -> f64| {
        Series::line(label, cycles.iter().map(|cycle| (cycle.time_s, value(cycle))))
    };
    let panel = |y| Panel::new(Axis::linear("time (s)").starting_at(0.0), y);
    let counts = panel(Axis::linear("count").starting_at(0.0))
        .series(curve("potential contacts", |cycle| cycle.potential))
        .series(curve("active contacts", |cycle| cycle.active))
        .series(curve("spheres", |cycle| cycle.spheres));
    let shares = filled(&cycles).map(|cycle| (cycle.time_s, cycle.active_percent()));
    let share = panel(
        Axis::linear("share of the potential contacts (%)").starting_at(0.0).ending_at(100.0),
    )
    .series(Series::line("active contacts", shares));
    page.plot("figure-7", Figure::new([counts, share]));
    page.caption(format!(
        "{} spheres are poured into the shaking box, with `pgs:order=colored`. A potential contact \
         enters the problem; an active one leaves it with an impulse. Each point is the mean over \
         one cycle. The share is shown once half of the spheres are in.",
        data.number("spheres")?
    ));
    Ok(())
}

/// The cycles in which at least half of the spheres are in the box.
fn filled(cycles: &[Cycle]) -> impl Iterator<Item = &Cycle> {
    let all = largest(cycles.iter().map(|cycle| cycle.spheres));
    cycles.iter().filter(move |cycle| cycle.spheres >= 0.5 * all)
}

/// The least and the greatest percentage of active contacts, and the two in words.
fn active_range(data: &Data) -> Result<(f64, f64, String)> {
    let cycles: Vec<Cycle> = data.table("cycles")?;
    let shares = || filled(&cycles).map(Cycle::active_percent);
    let (least, most) = (smallest(shares()), largest(shares()));
    Ok((least, most, format!("{least:.0}% to {most:.0}%")))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Only a part of the potential contacts is active",
        paper: "figure 7",
        criterion: "with half of the spheres in, every cycle has some active, but under 90%",
        check: |data| {
            let (least, most, measured) = active_range(data)?;
            Ok(Finding::new(least > 0.0 && most < 90.0, measured).because("the envelope is tight"))
        },
    },
    Claim {
        claim: "The active contacts are a fairly fixed share",
        paper: "section 5.1, if the envelope follows the speeds",
        criterion: "with half of the spheres in, the share varies by less than a factor of 2",
        check: |data| {
            let (least, most, measured) = active_range(data)?;
            Ok(Finding::new(most < 2.0 * least, measured)
                .because("the bed does not land with the same force in every cycle"))
        },
    },
];
