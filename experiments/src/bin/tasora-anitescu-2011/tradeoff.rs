//! What figures 4 and 11 share: penetration over a grid of one setting and the iterations.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Field, Figure, Panel};
use signorini::multibody::Stepping;
use signorini_experiments::{Data, Finding, Lab, Result, curves, short};

use crate::stack;

/// The paper does not say whether its solves start from the last step's impulses, so both are run.
const STARTS: [bool; 2] = [false, true];

#[derive(Serialize, Deserialize)]
struct Row {
    warm_start: bool,
    iterations: u64,
    setting: f64,
    penetration_mm: f64,
}

/// Continues the settled stack with every pair of a setting and a number of iterations.
pub fn measure(lab: &mut Lab, settings: &[f64], apply: fn(&mut Stepping, f64)) -> Result {
    let settled = stack::continued(&stack::settled(lab)?);
    let limits = iterations(lab, "iterations");
    let seconds = lab.sized("time after settling (s)", [0.1, 0.4, 1.0]);
    let mut rows = Vec::new();
    for warm_start in STARTS {
        for &iterations in &limits {
            for &setting in settings {
                let mut scene = settled.clone();
                scene.stepping.warm_start = warm_start;
                apply(&mut scene.stepping, setting);
                let label = format!("{}, {iterations}, {setting}", stack::start_name(warm_start));
                let depth =
                    lab.case(&label, || stack::steady_penetration(scene, iterations, seconds))?;
                rows.push(Row { warm_start, iterations, setting, penetration_mm: 1e3 * depth });
            }
        }
    }
    lab.save("penetration", rows)
}

/// Declares numbers of iterations over the paper's range.
pub fn iterations(lab: &mut Lab, name: &str) -> Vec<u64> {
    let counts = lab.pick([vec![20, 80], vec![20, 40, 60, 80], vec![20, 35, 50, 65, 80]]);
    lab.paper(name, counts)
}

/// The penetration with one kind of start: for each number of iterations, by setting.
pub struct Grid(Vec<(u64, Vec<(f64, f64)>)>);

impl Grid {
    pub fn read(data: &Data, warm: bool) -> Result<Self> {
        let rows = data.table::<Row>("penetration")?.into_iter();
        let rows = rows.filter(|row| row.warm_start == warm);
        Ok(Self(curves(rows, |row| (row.iterations, (row.setting, row.penetration_mm)))))
    }

    /// The penetration at `[fewest, most]` iterations, each at the `[least, greatest]` setting.
    fn corners(&self) -> [[f64; 2]; 2] {
        [0, self.0.len() - 1].map(|at| &self.0[at].1).map(|row| [row[0].1, row[row.len() - 1].1])
    }

    fn field(&self) -> Field {
        let x: Vec<f64> = self.0[0].1.iter().map(|point| point.0).collect();
        let y: Vec<f64> = self.0.iter().map(|row| row.0 as f64).collect();
        Field::contours(&x, &y, Axis::linear("penetration (mm)").starting_at(0.0), |i, j| {
            self.0[j].1[i].1
        })
    }
}

/// A panel of contours for each kind of start, with whatever `finish` adds.
pub fn figure(data: &Data, [x, y]: [&str; 2], finish: fn(Panel) -> Panel) -> Result<Figure> {
    let panel = |warm| {
        let panel = Panel::new(Axis::linear(x), Axis::linear(y)).title(stack::start_name(warm));
        Ok(finish(panel.field(Grid::read(data, warm)?.field())))
    };
    Ok(Figure::new(STARTS.into_iter().map(panel).collect::<Result<Vec<_>>>()?))
}

/// Whether a `ratio` of [`Grid::corners`] is `accepted` with both kinds of start.
pub fn compare(
    data: &Data,
    ratio: fn([[f64; 2]; 2]) -> f64,
    accepted: impl std::ops::RangeBounds<f64>,
) -> Result<Finding> {
    let cold = ratio(Grid::read(data, false)?.corners());
    let warm = ratio(Grid::read(data, true)?.corners());
    let measured = format!("{} times cold, {} times warm", short(cold), short(warm));
    Ok(Finding::new(accepted.contains(&cold) && accepted.contains(&warm), measured))
}
