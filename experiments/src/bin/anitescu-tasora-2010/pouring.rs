//! Figure 7: potential and active contacts while the box fills.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Step, groups, largest, mean, spread,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-7", "Figure 7: contacts while pouring", measure, draw, CLAIMS);

/// Means over one cycle of the vibration, within which the counts swing widely.
#[derive(Serialize, Deserialize)]
struct Cycle {
    #[serde(default)]
    seed: u64,
    time_s: f64,
    spheres: f64,
    potential: f64,
    active: f64,
}

impl Cycle {
    fn of(seed: u64, steps: &[Step]) -> Self {
        let count = |count: fn(&Step) -> usize| mean(steps.iter().map(|step| count(step) as f64));
        Self {
            seed,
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
    let runs = lab.each_seed([1, 1, 3], |lab| {
        let scene = shaker::scene(lab, &format!("spheres={spheres} intruders=0 pour={rate}"))?;
        let (_, steps) = shaker::sweeps(lab)?.run(lab, "pouring", scene, 1.25 * seconds)?;
        let cycles = steps.chunks_exact(shaker::STEPS_PER_CYCLE);
        Ok(Vec::from_iter(cycles.map(|steps| Cycle::of(lab.seed(), steps))))
    })?;
    lab.save("cycles", runs.into_iter().flatten())
}

/// The cycles of each seed.
fn runs(data: &Data) -> Result<Vec<Vec<Cycle>>> {
    Ok(groups(data.table::<Cycle>("cycles")?, |cycle| cycle.seed))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let cycles = runs(data)?.swap_remove(0);
    let curve = |label, value: fn(&Cycle) -> f64| {
        Series::line(label, cycles.iter().map(|cycle| (cycle.time_s, value(cycle))))
    };
    let panel = |y| Panel::new(Axis::linear("time (s)").starting_at(0.0), y);
    let counts = panel(Axis::linear("count").starting_at(0.0))
        .series(curve("potential contacts", |cycle| cycle.potential))
        .series(curve("active contacts", |cycle| cycle.active))
        .series(curve("spheres", |cycle| cycle.spheres));
    let shares = filled(&cycles, 0.25..=1.0).map(|cycle| (cycle.time_s, cycle.active_percent()));
    let share = panel(
        Axis::linear("share of the potential contacts (%)").starting_at(0.0).ending_at(100.0),
    )
    .series(Series::line("active contacts", shares));
    page.plot("figure-7", Figure::new([counts, share]));
    page.caption(format!(
        "{} spheres are poured into the shaking box, with the first seed. A potential contact \
         enters the problem; an active one leaves it with an impulse. Each point is the mean over \
         one cycle. The share is shown once a quarter of the spheres are in.",
        data.number("spheres")?
    ));
    Ok(())
}

/// The cycles in which this share of the spheres is in the box.
fn filled(cycles: &[Cycle], share: RangeInclusive<f64>) -> impl Iterator<Item = &Cycle> {
    let all = largest(cycles.iter().map(|cycle| cycle.spheres));
    cycles.iter().filter(move |cycle| share.contains(&(cycle.spheres / all)))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Only a part of the potential contacts is active",
        paper: "figure 7",
        criterion: "once a quarter of the spheres are in, no cycle has over 75% active",
        check: |data| {
            let most = |cycles| largest(filled(cycles, 0.25..=1.0).map(Cycle::active_percent));
            let runs = runs(data)?;
            let most: Vec<f64> = runs.iter().map(|cycles| most(cycles)).collect();
            let measured = format!("{}% at most", spread(most.clone()));
            Ok(Finding::across(most.iter().map(|&percent| percent <= 75.0), measured)
                .because("our envelope is tighter"))
        },
    },
    Claim {
        claim: "The active contacts are a fairly fixed share",
        paper: "section 5.1, if the envelope follows the speeds",
        criterion: "with over 90% of the spheres in, the mean share is 0.8 to 1.25 times that with \
                    25% to 50% in",
        check: |data| {
            let change = |cycles: &Vec<Cycle>| {
                let share = |fill| mean(filled(cycles, fill).map(Cycle::active_percent));
                share(0.9..=1.0) / share(0.25..=0.5)
            };
            let changes: Vec<f64> = runs(data)?.iter().map(change).collect();
            let holds = changes.iter().map(|change| (0.8..=1.25).contains(change));
            Ok(Finding::across(holds, format!("{} times", spread(changes.clone())))
                .because("a deeper bed takes longer to land, and so is loaded for more of a cycle"))
        },
    },
];
