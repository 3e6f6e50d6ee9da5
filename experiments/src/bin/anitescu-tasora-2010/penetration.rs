//! Section 5.1: the paper's bound on the penetration, in boxes and vibrations that it leaves open.

use serde::{Deserialize, Serialize};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, groups, largest, mean, spread,
};

use crate::shaker::{self, DIAMETER, NEGLIGIBLE, STEPS_PER_CYCLE, VIBRATIONS};

pub const EXPERIMENT: Experiment =
    Experiment::new("penetration", "Section 5.1: the bound of 0.002 d", measure, draw, CLAIMS);

/// The depths of the bed, in diameters.
const DEPTHS: [f64; 3] = [2.0, 4.0, 7.0];
/// A sphere and its share of the voids, in cubic diameters.
const BULK: f64 = 0.9;

#[derive(Serialize, Deserialize)]
struct Row {
    vibration: String,
    bed_depth_d: f64,
    seed: u64,
    deepest_d: f64,
    share_of_steps_under_bound: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [60, 300, 1000]);
    let cycles = lab.sized("cycles", [2, 10, 20]);
    let mut rows = Vec::new();
    for vibration @ (name, frequency, _) in VIBRATIONS {
        for bed_depth_d in lab.ours("depths of the bed (d)", DEPTHS) {
            let width = DIAMETER * (BULK * f64::from(spheres) / bed_depth_d).sqrt();
            let shaking = shaker::vibration_keys(lab, vibration);
            let keys = format!("spheres={spheres} intruders=0 width={width:.3} {shaking}");
            rows.extend(lab.each_seed([1, 1, 3], |lab| {
                let scene = shaker::with_vibration(lab, &keys)?;
                let (label, seconds) =
                    (format!("{name}, {bed_depth_d} d"), cycles as f64 / frequency);
                let (_, steps) = shaker::sweeps(lab)?.run(lab, &label, scene, seconds)?;
                // The first cycle starts with no impulses to go on from.
                let depths =
                    || steps[STEPS_PER_CYCLE..].iter().map(|step| step.penetration_m / DIAMETER);
                Ok(Row {
                    vibration: name.into(),
                    bed_depth_d,
                    seed: lab.seed(),
                    deepest_d: largest(depths()),
                    share_of_steps_under_bound: mean(depths().map(|x| f64::from(x < NEGLIGIBLE))),
                })
            })?);
        }
    }
    lab.ours("box", "square and driven vertically, as wide as each depth needs");
    lab.save("runs", rows)
}

/// The seeds of each vibration and box.
fn set_ups(data: &Data) -> Result<Vec<Vec<Row>>> {
    Ok(groups(data.table::<Row>("runs")?, |row| (row.vibration.clone(), row.bed_depth_d)))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let line = |seeds: Vec<Row>| {
        [
            seeds[0].vibration.clone(),
            seeds[0].bed_depth_d.to_string(),
            spread(seeds.iter().map(|row| row.deepest_d)),
            spread(seeds.iter().map(|row| 100.0 * row.share_of_steps_under_bound)),
        ]
    };
    page.table(
        ["Vibration", "Depth of the bed (d)", "Deepest overlap (d)", "Steps under 0.002 d (%)"],
        set_ups(data)?.into_iter().map(line),
    );
    page.caption(format!(
        "{} spheres of diameter d at 40 iterations a step, from the second of {} cycles on. The \
         paper gives neither its box nor its frequency, so several are tried.",
        data.number("spheres")?,
        data.number("cycles")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "With 1,000 bodies, 40 iterations keep the penetration negligible",
    paper: "section 5.1: under 0.002 d",
    criterion: "no step has more, in any box and under either vibration",
    check: |data| {
        let rows: Vec<Row> = data.table("runs")?;
        let measured = format!("{} d at worst", spread(rows.iter().map(|row| row.deepest_d)));
        Ok(Finding::across(rows.iter().map(|row| row.deepest_d < NEGLIGIBLE), measured)
            .because("40 sweeps cannot carry the impact of a landing through the bed"))
    },
}];
