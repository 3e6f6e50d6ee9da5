//! Figure 2: a large sphere rises through 800 small ones on a vibrating floor.

use serde::{Deserialize, Serialize};
use signorini::Settings;
use signorini::harness::plot::{Axis, Figure, Series, Style};
use signorini::multibody::Scene;
use signorini::multibody::visual::{Picture, View};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, curves, groups, mean, spread,
};

use crate::methods::{self, Cost, Method, TWO_LAWS, TWO_QPS, histories, if_resolved, outruns};

pub const EXPERIMENT: Experiment =
    Experiment::new("brazil-nut", "Figure 2: the Brazil nut", measure, draw, CLAIMS)
        .also(&["figure-2"]);

/// The times have a short run of their own, so that the long ones need no idle machine.
pub const TIMES: Experiment =
    Experiment::new("brazil-nut-times", "CPU time on the Brazil nut", time, tabulate, RANKING)
        .timed();

const FREQUENCY: &str = "frequency (Hz)";
const RADIUS: f64 = 1.0;
const FRAMES: u64 = 3;
const ROWS_IN_A_CYCLE: u64 = 10;
/// With five seeds, 95% of further runs lie within so many standard deviations of their mean.
const PREDICTION_INTERVAL: f64 = 3.04;
const SEEDS: u64 = 5;

#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default)]
    seed: u64,
    method: Method,
    time_s: f64,
    cycles: f64,
    nut_x_m: f64,
    nut_y_m: f64,
    nut_above_floor_m: f64,
    share_of_spheres_below_nut: f64,
}

#[derive(Default, Serialize, Deserialize)]
struct Log {
    cost: Cost,
    rows: Vec<Row>,
    poses: Vec<Pose>,
}

/// The scene, how each step is solved, and the steps in a cycle.
fn set_up(lab: &mut Lab) -> Result<(Scene, Settings, u64)> {
    let spheres = lab.scaled("spheres", [20, 60, 800]);
    let (radius, nut_size) = (lab.paper("radius", RADIUS), lab.paper("radius of the nut", 2));
    let (frequency, amplitude) = (lab.ours(FREQUENCY, 0.6), lab.ours("amplitude (m)", 2));
    // The scheme undoes no overlap, and lets a body in by about its travel in one step.
    let (mu, per_cycle) = (lab.ours("μ", 0.5), lab.sized("steps in a cycle", [100, 400, 400]));
    let step = 1.0 / (frequency * per_cycle as f64);
    let keys = format!(
        "spheres={spheres} radius={radius} nut_size={nut_size} frequency={frequency} \
         amplitude={amplitude} mu={mu} step={step}"
    );
    let sweeps = lab.pick([10, 300, 300]);
    Ok((lab.scene("brazil-nut", &keys)?, methods::settings(lab, sweeps, 3e-2), per_cycle))
}

fn measure(lab: &mut Lab) -> Result {
    let (mut costs, mut rows) = (Vec::new(), Vec::new());
    lab.each_seed([1, 1, SEEDS], |lab| {
        // Further seeds show how far runs of one method part by chance.
        let others = if lab.is_first_seed() { &Method::GENERAL[..] } else { &[] };
        for &method in [Method::Sphere].iter().chain(others) {
            let log = shake(lab, method)?;
            costs.push(Cost { cpu_s: f64::NAN, ..log.cost });
            rows.extend(log.rows);
            if method == Method::Newton {
                lab.save("frames", log.poses)?;
            }
        }
        Ok(())
    })?;
    lab.save("costs", costs)?;
    lab.save("path", rows)
}

fn shake(lab: &mut Lab, method: Method) -> Result<Log> {
    let (scene, settings, per_cycle) = set_up(lab)?;
    let steps = per_cycle * lab.sized("cycles", [3, 3, 12]);
    let (nut, floor) = scene.find("nut").zip(scene.find("floor")).ok_or("no nut or no floor")?;
    let (_, log) = lab.simulate(method.name(), scene, steps, |simulation, log: &mut Log| {
        if simulation.steps() == 0 {
            log.poses.extend(Pose::all(simulation));
        }
        let report = log.cost.step(simulation, method, settings)?;
        if report.step % (steps / FRAMES) == 0 {
            log.poses.extend(Pose::all(simulation));
        }
        if report.step == 1 || report.step % (per_cycle / ROWS_IN_A_CYCLE) == 0 {
            let [at, floor] = [nut, floor].map(|body| simulation.bodies()[body].position);
            let others = simulation.movable_bodies().filter(|(body, _)| *body != nut);
            log.rows.push(Row {
                seed: lab.seed(),
                method,
                time_s: report.time,
                cycles: report.step as f64 / per_cycle as f64,
                nut_x_m: at.x,
                nut_y_m: at.y,
                nut_above_floor_m: at.z - floor.z,
                share_of_spheres_below_nut: mean(others.map(|(_, x)| (x.position.z < at.z).into())),
            });
        }
        Ok(())
    })?;
    Ok(log)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let frames = data.frames("frames", &View::default().size(420).section(true))?;
    page.picture("brazil-nut-frames", Picture::grid(&frames, frames.len()));
    let seeds = groups(data.table::<Row>("path")?, |row| row.seed);
    let place = |row: &Row| (row.time_s, 100.0 * row.share_of_spheres_below_nut);
    let other = |rows: &Vec<Row>| {
        Series::line("sphere formula, other seeds", rows.iter().map(place)).style(Style::nth(7))
    };
    let below = Axis::linear("spheres below the nut (%)").starting_at(0.0).ending_at(100.0);
    let panel = histories(below, &seeds[0], |row| (row.method, place(row).0, place(row).1))
        .extend(seeds[1..].iter().map(other));
    page.plot("brazil-nut", Figure::new([panel]).panel_size(640, 320));
    page.caption(format!(
        "A sphere of radius 2 starts under {} of radius 1, and the floor vibrates for {} cycles at \
         {} Hz; the paper gives no duration. The sections show the run with Newton.",
        data.number("spheres")?,
        data.number("cycles")?,
        data.number(FREQUENCY)?,
    ));
    methods::tabulate_costs(data, page)
}

/// For each run, its method and the percentage of spheres below the nut in its first and last cycle.
fn places(data: &Data) -> Result<Vec<(Method, [f64; 2])>> {
    let ends = |rows: Vec<Row>| {
        let cycles =
            curves(&rows, |row| (row.cycles.ceil(), 100.0 * row.share_of_spheres_below_nut));
        (rows[0].method, [0, cycles.len() - 1].map(|cycle| mean(cycles[cycle].1.iter().copied())))
    };
    let runs = groups(data.table::<Row>("path")?, |row| (row.seed, row.method));
    Ok(runs.into_iter().map(ends).collect())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The nut rises with every method",
        paper: "figure 2",
        criterion: "from the first cycle to the last it passes a fifth of the spheres, in every \
                    run; 90% of the steps must meet the tolerance, with no overlap over 0.1 radii",
        check: |data| {
            let gains = Vec::from_iter(places(data)?.iter().map(|(_, [first, last])| last - first));
            let measured = format!("it passes {}%", spread(gains.clone()));
            if_resolved(data, RADIUS, Finding::across(gains.iter().map(|&x| x > 20.0), measured))
        },
    },
    Claim {
        claim: "The methods agree on the nut's ascent",
        paper: "section 6: the mechanical behaviour is preserved",
        criterion: "the share of spheres below it in the last cycle is, for each method, in the 95% \
                    prediction interval of five seeds of the sphere formula",
        check: |data| {
            let (chance, others): (Vec<_>, Vec<_>) =
                places(data)?.into_iter().partition(|run| run.0 == Method::Sphere);
            let ends = || chance.iter().map(|(_, [_, last])| *last);
            let (middle, count) = (mean(ends()), chance.len() as f64);
            let variance = ends().map(|end| (end - middle).powi(2)).sum::<f64>() / (count - 1.0);
            let margin = PREDICTION_INTERVAL * variance.sqrt();
            let holds = others.iter().all(|(_, [_, last])| (last - middle).abs() <= margin);
            let named = others.iter().map(|(method, [_, x])| format!("{} {x:.0}%", method.name()));
            let mut measured = Vec::from_iter(named).join(", ");
            if margin.is_finite() {
                measured += &format!("; the interval is {middle:.0}% ± {margin:.0}");
            }
            let finding = Finding::new(holds, measured)
                .because("the pyramid's friction is weaker than the round cone's");
            Ok(if_resolved(data, RADIUS, finding)?.provided(
                chance.len() as u64 == SEEDS,
                "there are too few seeds to know the noise",
            ))
        },
    },
];

fn time(lab: &mut Lab) -> Result {
    let ((scene, settings, _), steps) = (set_up(lab)?, lab.ours("steps", 25));
    let mut costs = Vec::new();
    for method in Method::ALL {
        let step =
            |simulation: &mut _, cost: &mut Cost| cost.step(simulation, method, settings).map(drop);
        costs.push(lab.simulate(method.name(), scene.clone(), steps, step)?.1);
    }
    lab.save("costs", costs)
}

fn tabulate(data: &Data, page: &mut Page) -> Result {
    methods::tabulate_costs(data, page)?;
    page.caption(format!(
        "The first steps of the run above, in which the floor lifts the bed. {TWO_LAWS} {TWO_QPS}"
    ));
    Ok(())
}

const RANKING: &[Claim] = &[Claim {
    claim: "On the Brazil nut, Newton is faster than Lemke and the QP",
    paper: "section 6: the best suited to the splitting",
    criterion: "less CPU time than each",
    check: |data| outruns(data, Method::Newton, &[Method::Lemke, Method::Fletcher]),
}];
