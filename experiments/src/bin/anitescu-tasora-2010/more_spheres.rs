//! Section 5.2 asks whether the penetration grows with the number of spheres.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, groups, largest, median, power_law, short,
    spread,
};

use crate::shaker::{self, NEGLIGIBLE};
use crate::silo::{self, DIAMETER};

pub const EXPERIMENT: Experiment = Experiment::new(
    "more-spheres",
    "Section 5.2, an open question: penetration with more spheres",
    measure,
    draw,
    CLAIMS,
);

/// The greatest exponent of the count that passes for no growth: half as much again for 16 times
/// the spheres. The deepest of more contacts is a little deeper by chance alone.
const NO_GROWTH: f64 = 0.15;

/// How the silo makes room for more spheres.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Bed {
    Wider,
    Deeper,
}

const BEDS: [(Bed, &str); 2] = [(Bed::Wider, "wider bed"), (Bed::Deeper, "deeper bed")];

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Row {
    bed: Bed,
    seed: u64,
    spheres: u32,
    width_d: f64,
    /// At the start.
    depth_d: f64,
    /// The deepest overlap above the outlet, in the median step.
    usual_d: f64,
    /// The same in the worst step.
    worst_d: f64,
    median_residual: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let counts = [vec![300, 1200], vec![1000, 2000, 4000], vec![2250, 4500, 9000, 18_000, 36_000]];
    let counts: Vec<u32> = lab.sized("spheres", counts);
    let narrowest = lab.sized("least width (d)", [12.0, 15.0, 20.0]);
    let seconds = lab.sized("time (s)", [0.1, 0.5, 1.0]);
    // A floor that is all but flat leaves the depth the same at any width.
    let vessel = format!(
        "angle={} outlet={} bin=false step={} {}",
        lab.ours("slope of the floor (degrees)", 0.1),
        lab.ours("outlet (d)", 6.0) * DIAMETER,
        lab.paper("step (s)", silo::STEP),
        shaker::scheme(lab),
    );
    let sweeps = silo::sweeps(lab)?;
    let drain = |lab: &mut Lab, bed, spheres: u32, width_d: f64| {
        let scene =
            silo::scene(lab, spheres, &format!("width={:.4} {vessel}", width_d * DIAMETER))?;
        let heights = scene.group("spheres").map(|body| scene.bodies[body].position.z);
        let depth_d = 2.0 * median(heights) / DIAMETER;
        let label = format!("{spheres} spheres, {width_d:.0} d wide");
        let (_, steps) =
            sweeps.watch(lab, &label, scene, seconds, |simulation, report, log: &mut Vec<_>| {
                log.push((silo::overlap_inside(simulation), report.residual));
            })?;
        Result::Ok(Row {
            bed,
            seed: lab.seed(),
            spheres,
            width_d,
            depth_d,
            usual_d: median(steps.iter().map(|step| step.0)),
            worst_d: largest(steps.iter().map(|step| step.0)),
            median_residual: median(steps.iter().map(|step| step.1)),
        })
    };
    let rows = lab.each_seed([1, 2, 3], |lab| {
        let smallest = drain(lab, Bed::Wider, counts[0], narrowest)?;
        let mut rows = vec![smallest, Row { bed: Bed::Deeper, ..smallest }];
        for &spheres in &counts[1..] {
            let width = narrowest * (f64::from(spheres) / f64::from(counts[0])).sqrt();
            rows.push(drain(lab, Bed::Wider, spheres, width)?);
            rows.push(drain(lab, Bed::Deeper, spheres, narrowest)?);
        }
        Ok(rows)
    })?;
    lab.save("runs", rows.into_iter().flatten())
}

fn runs(data: &Data, bed: Bed) -> Result<Vec<Row>> {
    Ok(data.table::<Row>("runs")?.into_iter().filter(|row| row.bed == bed).collect())
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let panel = |label, value: fn(&Row) -> f64| {
        let mut panel = Panel::new(Axis::log("spheres"), Axis::log(label));
        for (index, (bed, name)) in BEDS.into_iter().enumerate() {
            let rows = runs(data, bed)?;
            let seeds = rows.iter().map(|row| (f64::from(row.spheres), value(row)));
            let medians = groups(&rows, |row| row.spheres)
                .into_iter()
                .map(|seeds| (f64::from(seeds[0].spheres), median(seeds.into_iter().map(value))));
            panel = panel
                .series(Series::line(name, medians).style(Style::nth(index)))
                .series(Series::markers("", seeds).style(Style::nth(index)));
        }
        Result::Ok(panel)
    };
    let overlap = |title, value| {
        Result::Ok(panel("deepest overlap (d)", value)?.title(title).horizontal(NEGLIGIBLE, ""))
    };
    let panels = [
        overlap("the median step", |row| row.usual_d)?,
        overlap("the worst step", |row| row.worst_d)?,
        panel("residual", |row| row.median_residual)?.title("the median step's solve"),
    ];
    page.plot("more-spheres", Figure::new(panels).columns(3).panel_size(280, 280));

    let extent = |bed, value: fn(&Row) -> f64| {
        let rows = runs(data, bed)?;
        Result::Ok(format!("{:.0} to {:.0} d", value(&rows[0]), value(&rows[rows.len() - 1])))
    };
    page.caption(format!(
        "The paper asks whether the penetration grows with the number of spheres, and claims no \
         answer. Here its method drains a silo with a flat floor and a fixed outlet for {} s. More \
         spheres make the bed either wider at one depth, from {}, or deeper at one width, from {}. \
         So most of a wide bed lies far from the flow. Overlaps are those above the outlet. A marker \
         is a seed, and the dashed line is the shaker's 0.002 d.",
        data.number("time (s)")?,
        extent(Bed::Wider, |row| row.width_d)?,
        extent(Bed::Deeper, |row| row.depth_d)?,
    ));
    Ok(())
}

/// Whether the overlap stays as the bed grows in this way.
fn stays(data: &Data, bed: Bed) -> Result<Finding> {
    let seeds = groups(runs(data, bed)?, |row| row.seed);
    let exponent =
        |rows: &Vec<Row>| power_law(rows.iter().map(|row| (row.spheres.into(), row.usual_d))).1;
    let measured = format!(
        "exponent {}; from {} d to {} d",
        spread(seeds.iter().map(exponent)),
        spread(seeds.iter().map(|rows| rows[0].usual_d)),
        spread(seeds.iter().map(|rows| rows[rows.len() - 1].usual_d)),
    );
    Ok(Finding::across(seeds.iter().map(|rows| exponent(rows) <= NO_GROWTH), measured))
}

/// Sets the most spheres in the deep bed against as many in the wide one.
fn depth_against_count(data: &Data) -> Result<String> {
    let most = |bed| {
        let seeds = groups(runs(data, bed)?, |row| row.spheres).pop().unwrap_or_default();
        let middle = |value: fn(&Row) -> f64| median(seeds.iter().map(value));
        Result::Ok([middle(|x| x.usual_d), middle(|x| x.depth_d), middle(|x| x.median_residual)])
    };
    let ([overlap, deep, residual], [wide_overlap, shallow, wide_residual]) =
        (most(Bed::Deeper)?, most(Bed::Wider)?);
    Ok(format!(
        "as many spheres overlap {} times as much in a bed {deep:.0} d deep as in one {shallow:.0} \
         d deep, and the sweeps leave a residual of {} in it, against {}",
        short(overlap / wide_overlap),
        short(residual),
        short(wide_residual),
    ))
}

const ASKS: &str = "section 5.2 leaves it to further tests";
const STAYS: &str = "the deepest overlap of the median step grows with the count by a fitted \
                     exponent of at most 0.15, with every seed";

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Open question: more spheres at the same depth penetrate no more",
        paper: ASKS,
        criterion: STAYS,
        check: |data| Ok(stays(data, Bed::Wider)?.because("the deepest of more contacts is deeper")),
    },
    Claim {
        claim: "Open question: more spheres in a deeper bed penetrate no more",
        paper: ASKS,
        criterion: STAYS,
        check: |data| Ok(stays(data, Bed::Deeper)?.explained(depth_against_count(data)?)),
    },
];
