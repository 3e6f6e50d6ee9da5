//! What figures 4 and 11 share: penetration over a grid of one setting and the iterations.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Field, Figure, Panel};
use signorini::multibody::{Scene, Stepping};
use signorini_experiments::{
    Data, Finding, Lab, Result, groups, largest, median, smallest, spread,
};

use crate::stack;

/// The paper does not say whether its solves start from the last step's impulses, so both are run.
const STARTS: [bool; 2] = [false, true];
const SEEDS: [u64; 3] = [1, 1, 3];

/// One run of the settled stack.
#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(default)]
    seed: u64,
    warm_start: bool,
    iterations: u64,
    setting: f64,
    penetration_mm: f64,
}

/// The settled stack of each seed, as a scene that can go on with other settings.
pub fn stacks(lab: &mut Lab) -> Result<Vec<(u64, Scene)>> {
    lab.each_seed(SEEDS, |lab| Ok((lab.seed(), stack::continued(&stack::settled(lab)?))))
}

/// Continues each stack with every pair of a number of iterations and a setting, cold and warm.
pub fn measure(
    lab: &mut Lab,
    table: &str,
    stacks: &[(u64, Scene)],
    (limits, settings): (&[u64], &[f64]),
    apply: fn(&mut Stepping, f64),
) -> Result {
    let seconds = lab.sized("time after settling (s)", [0.1, 0.4, 1.0]);
    let mut rows = Vec::new();
    for &(seed, ref settled) in stacks {
        for warm_start in STARTS {
            for &iterations in limits {
                for &setting in settings {
                    let mut scene = settled.clone();
                    scene.stepping.warm_start = warm_start;
                    apply(&mut scene.stepping, setting);
                    let start = stack::start_name(warm_start);
                    let label = format!("{table}, seed {seed}, {start}, {iterations}, {setting}");
                    let depth = || stack::steady_penetration(scene, iterations, seconds);
                    let penetration_mm = 1e3 * lab.case(&label, depth)?;
                    rows.push(Row { seed, warm_start, iterations, setting, penetration_mm });
                }
            }
        }
    }
    lab.save(table, rows)
}

/// Declares numbers of iterations over the paper's range.
pub fn iterations(lab: &mut Lab, name: &str) -> Vec<u64> {
    let counts = lab.pick([vec![20, 50, 80], vec![20, 50, 80], vec![20, 35, 50, 65, 80]]);
    lab.paper(name, counts)
}

/// The penetration of each seed and kind of start, at these iterations and this setting.
pub fn at(data: &Data, table: &str, iterations: u64, setting: f64) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = data.table(table)?;
    rows.retain(|row| row.iterations == iterations && row.setting == setting);
    if rows.is_empty() {
        Err(data.lacks(&format!("run of {iterations} iterations")))
    } else {
        Ok(rows)
    }
}

/// A panel of logarithmic contours for each kind of start, with whatever `finish` adds.
pub fn figure(
    data: &Data,
    [x, y]: [&str; 2],
    shares_scale: bool,
    finish: fn(Panel) -> Panel,
) -> Result<Figure> {
    let rows: Vec<Row> = data.table("penetration")?;
    let level = |seeds: &Vec<&Row>| median(seeds.iter().map(|row| row.penetration_mm)).log10();
    let points = groups(&rows, |row| (row.warm_start, row.iterations, row.setting));
    let mut scale = Axis::linear("log₁₀ of the penetration in mm");
    if shares_scale {
        let levels = || points.iter().map(level);
        scale = scale.starting_at(smallest(levels())).ending_at(largest(levels()));
    }
    let panel = |warm| {
        let own = points.iter().filter(|seeds| seeds[0].warm_start == warm);
        let grid = groups(own, |seeds| seeds[0].iterations);
        let settings: Vec<f64> = grid[0].iter().map(|seeds| seeds[0].setting).collect();
        let limits: Vec<f64> = grid.iter().map(|line| line[0][0].iterations as f64).collect();
        let field = Field::contours(&settings, &limits, scale.clone(), |i, j| level(grid[j][i]));
        let panel = Panel::new(Axis::linear(x), Axis::linear(y)).title(stack::start_name(warm));
        finish(panel.field(field))
    };
    Ok(Figure::new(STARTS.map(panel)))
}

/// Whether the ratio of two penetrations is `accepted` with every seed and both kinds of start.
pub fn compare(over: &[Row], under: &[Row], accepted: impl std::ops::RangeBounds<f64>) -> Finding {
    let ratio = |(x, y): (&Row, &Row)| (x.warm_start, x.penetration_mm / y.penetration_mm);
    let ratios: Vec<(bool, f64)> = over.iter().zip(under).map(ratio).collect();
    let [cold, warm] =
        STARTS.map(|warm| spread(ratios.iter().filter(|run| run.0 == warm).map(|run| run.1)));
    let holds = ratios.iter().map(|(_, ratio)| accepted.contains(ratio));
    Finding::across(holds, format!("{cold} times cold, {warm} times warm"))
}
