//! Figure 9: the same spheres in narrower boxes, and so in taller stacks.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::{Judge, Law, Problem, Settings, Solution};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, groups, largest, mean,
    median, power_law, short, solver, spread,
};

use crate::stack::{self, RADIUS};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-9", "Figure 9: the height of the stack", measure, draw, CLAIMS);

#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default)]
    seed: u64,
    width_m: f64,
    height_diameters: f64,
    iterations: u64,
    speed_violation_m_s: f64,
    residual: f64,
    /// The upward momentum that the sweeps give the spheres, over that of a tight solve.
    share_of_weight_carried: Option<f64>,
}

fn measure(lab: &mut Lab) -> Result {
    let runs = lab.each_seed([1, 1, 6], stack_in_each_box)?;
    lab.save("errors", runs.into_iter().flatten())
}

fn stack_in_each_box(lab: &mut Lab) -> Result<Vec<Row>> {
    let all = vec![60.0, 40.0, 30.0, 24.0, 20.0, 17.0, 14.0, 12.0, 10.0];
    let widths = lab.sized("box widths (m)", [vec![30.0, 14.0, 10.0], all.clone(), all]);
    let limits = lab.paper("iterations", [20, 40, 60, 80, 100]);
    let pgs = solver(Sweeps::NATURAL)?;
    let mut rows = Vec::new();
    for width in widths {
        let simulation = stack::settled_in(lab, width)?;
        // Twice the centre of mass: unlike the highest sphere, it does not depend on one body.
        let height = 2.0 * mean(simulation.movable_bodies().map(|(_, body)| body.position.z));
        let problem = simulation.problem()?.problem;
        let judge = Judge::new(&problem, Law::CONVEX);
        let tight = Settings::default().with_time_limit(None).with_max_iterations(Some(100_000));
        let tight = tight.with_tolerance(lab.ours("tolerance of `auto`", 1e-6));
        let exact = signorini::solve(&problem, &*solver("auto")?, tight)?;
        let weight = (exact.residual <= tight.tolerance).then_some(lift(&problem, &exact)?);
        for iterations in limits {
            let solution =
                signorini::solve(&problem, &*pgs, Settings::fixed_iterations(iterations))?;
            let carried = lift(&problem, &solution)?;
            rows.push(Row {
                seed: lab.seed(),
                width_m: width,
                height_diameters: height / (2.0 * RADIUS),
                iterations,
                speed_violation_m_s: judge.measures(&solution.impulses).speed_violation,
                residual: solution.residual,
                share_of_weight_carried: weight.map(|weight| carried / weight),
            });
        }
    }
    Ok(rows)
}

/// The upward speed that the impulses give the spheres, all added. Their masses are equal.
fn lift(problem: &Problem, solution: &Solution) -> Result<f64> {
    Ok(stack::bodies(problem)?.twists(&solution.impulses).iter().map(|[speed, _]| speed.z).sum())
}

/// The speed violation against the height.
fn point(row: &Row) -> (f64, f64) {
    (row.height_diameters, row.speed_violation_m_s)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("errors")?;
    let top = 1.05 * largest(rows.iter().map(|row| row.speed_violation_m_s));
    let panel = |title| {
        let height = Axis::linear("stack height (sphere diameters)").starting_at(0.0);
        Panel::new(height, Axis::linear("speed violation (m/s)").starting_at(0.0).ending_at(top))
            .title(title)
    };
    let (mut medians, mut seeds) = (panel("median of the seeds"), panel("each seed"));
    let limits = curves(&rows, |row| (row.iterations, row));
    for (at, (limit, rows)) in limits.iter().enumerate() {
        let middle = |seeds: Vec<&&Row>| {
            let points = || seeds.iter().map(|row| point(row));
            (median(points().map(|point| point.0)), median(points().map(|point| point.1)))
        };
        let boxes = groups(rows, |row| row.width_m).into_iter().map(middle);
        let style = Style::nth(at);
        medians = medians.series(Series::marked(format!("{limit} iterations"), boxes).style(style));
        if at == 0 || at == limits.len() - 1 {
            let points = rows.iter().map(|row| point(row));
            seeds = seeds.series(Series::markers("", points).style(style.dashed()));
        }
    }
    page.plot("figure-9", Figure::new([medians, seeds]));
    page.caption(format!(
        "Gauss-Seidel from zero impulses on one step of {} spheres, settled in boxes up to {} m \
         wide. The height is twice that of the centre of mass. The right panel shows the spread \
         at the fewest and at the most iterations.",
        data.number("spheres")?,
        largest(rows.iter().map(|row| row.width_m)),
    ));
    Ok(())
}

/// The rows of each limit on the iterations. Stacks of a layer or two are left out, since sweeps
/// solve those almost exactly.
fn stacks(data: &Data) -> Result<Vec<Vec<Row>>> {
    let stacks = data.table::<Row>("errors")?.into_iter().filter(|row| row.height_diameters > 2.0);
    Ok(groups(stacks, |row| row.iterations))
}

/// For each limit, the exponent of the height in the speed violation, fitted to all seeds.
fn exponents(data: &Data) -> Result<Vec<f64>> {
    Ok(stacks(data)?.iter().map(|rows| power_law(rows.iter().map(point)).1).collect())
}

/// How much of the lowest and of the tallest of those stacks the fewest and the most sweeps hold up.
/// `None` unless each has a tight solve to compare with.
fn layers_carried(data: &Data) -> Result<Option<String>> {
    let limits = stacks(data)?;
    if limits.iter().flatten().any(|row| row.share_of_weight_carried.is_none()) {
        return Ok(None);
    }
    let ends = |rows: &[Row], value: fn(&Row) -> Option<f64>| {
        let boxes = groups(rows, |row| row.width_m);
        [0, boxes.len() - 1].map(|at| short(median(boxes[at].iter().filter_map(|row| value(row)))))
    };
    let Some((few, many)) = limits.first().zip(limits.last()) else { return Ok(None) };
    let [low, tall] = ends(few, |row| Some(row.height_diameters));
    let [by_few, by_many] = [few, many].map(|rows| {
        let [low, tall] =
            ends(rows, |row| Some(row.height_diameters * row.share_of_weight_carried?));
        format!("{} sweeps hold up the weight of {low} and {tall} diameters", rows[0].iterations)
    });
    Ok(Some(format!(
        "of stacks {low} and {tall} diameters high, which a tight solve holds up whole, {by_few}, \
         and {by_many}; the rest falls, which is no violation where neighbours fall together"
    )))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A taller stack converges more slowly",
        paper: "figure 9",
        criterion: "at every limit on the iterations, speed violation against height has a fitted \
                    exponent above 0.2, over the stacks more than 2 diameters high",
        check: |data| {
            let exponents = exponents(data)?;
            let holds = exponents.iter().map(|&exponent| exponent > 0.2);
            Ok(Finding::across(holds, format!("exponent {}", spread(exponents.clone())))
                .because("wall friction carries the weight in the narrow boxes"))
        },
    },
    Claim {
        claim: "The error grows in proportion to the height",
        paper: "section 6.2",
        criterion: "at every limit that exponent is 0.7 to 1.3",
        check: |data| {
            let exponents = exponents(data)?;
            let holds = exponents.iter().map(|exponent| (0.7..=1.3).contains(exponent));
            let finding = Finding::across(holds, format!("exponent {}", spread(exponents.clone())));
            Ok(match layers_carried(data)? {
                Some(cause) => finding.explained(cause),
                None => finding.because(
                    "the violation levels off because a few sweeps carry the floor's support \
                     through only a few layers, and the spheres above fall together, however many \
                     they are",
                ),
            })
        },
    },
];
