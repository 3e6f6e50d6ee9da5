//! Figure 9: the same spheres in narrower boxes, and so in taller stacks.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::{Judge, Law, Settings};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, largest, mean, power_law,
    short, solver,
};

use crate::stack::{self, RADIUS};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-9", "Figure 9: the height of the stack", measure, draw, CLAIMS);

#[derive(Serialize, Deserialize)]
struct Row {
    width_m: f64,
    height_diameters: f64,
    iterations: u64,
    speed_violation_m_s: f64,
    residual: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let all = vec![60.0, 40.0, 30.0, 24.0, 20.0, 17.0, 15.0, 13.5, 12.0];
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
        for iterations in limits {
            let solution =
                signorini::solve(&problem, &*pgs, Settings::fixed_iterations(iterations))?;
            rows.push(Row {
                width_m: width,
                height_diameters: height / (2.0 * RADIUS),
                iterations,
                speed_violation_m_s: judge.measures(&solution.impulses).speed_violation,
                residual: solution.residual,
            });
        }
    }
    lab.save("errors", rows)
}

/// For each limit on the iterations, an error against the height.
fn by_iterations(rows: &[Row], error: fn(&Row) -> f64) -> Vec<(u64, Vec<(f64, f64)>)> {
    curves(rows, |row| (row.iterations, (row.height_diameters, error(row))))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("errors")?;
    let panel = |label, error| {
        let series = by_iterations(&rows, error)
            .into_iter()
            .map(|(limit, points)| Series::marked(format!("{limit} iterations"), points));
        let height = Axis::linear("stack height (sphere diameters)").starting_at(0.0);
        Panel::new(height, Axis::linear(label).starting_at(0.0)).extend(series)
    };
    let speed = panel("speed violation (m/s)", |row| row.speed_violation_m_s);
    page.plot("figure-9", Figure::new([speed, panel("residual", |row| row.residual)]));
    page.caption(format!(
        "Gauss-Seidel from zero impulses on one step of {} spheres, settled in boxes up to {} m \
         wide. The height is twice that of the centre of mass.",
        data.number("spheres")?,
        largest(rows.iter().map(|row| row.width_m)),
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A taller stack converges more slowly",
        paper: "figure 9",
        criterion: "at every limit the tallest stack has a larger speed violation than the lowest",
        check: |data| {
            let curves = by_iterations(&data.table("errors")?, |row| row.speed_violation_m_s);
            let ends: Vec<_> = curves.iter().map(|(_, c)| (c[0].1, c[c.len() - 1].1)).collect();
            let (lowest, tallest) = ends[0];
            let measured = format!("{} against {} m/s at 20", short(tallest), short(lowest));
            Ok(Finding::new(ends.iter().all(|(lowest, tallest)| tallest > lowest), measured)
                .because("the stacks have not come to rest"))
        },
    },
    Claim {
        claim: "The error grows in proportion to the height",
        paper: "section 6.2",
        criterion: "at every limit, speed violation against height has an exponent of 0.7 to 1.3 \
                    over the stacks more than 2 diameters high",
        check: |data| {
            let mut rows: Vec<Row> = data.table("errors")?;
            rows.retain(|row| row.height_diameters > 2.0);
            let curves = by_iterations(&rows, |row| row.speed_violation_m_s);
            let exponents: Vec<f64> = curves.into_iter().map(|(_, c)| power_law(c).1).collect();
            let listed: Vec<String> = exponents.iter().copied().map(short).collect();
            let holds = exponents.iter().all(|exponent| (0.7..=1.3).contains(exponent));
            Ok(Finding::new(holds, format!("exponents {}", listed.join(", "))).because(
                "the violation levels off: a few sweeps carry the floor's support through only a \
                 few layers, and the spheres above fall together, however many they are; in the narrow \
                 boxes wall friction also carries weight",
            ))
        },
    },
];
