//! Figure 2: a large sphere rises through 800 small ones on a vibrating floor.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure};
use signorini::multibody::visual::{Picture, View};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, curves, largest, mean, smallest,
};

use crate::methods::{self, Cost, Method, TWO_LAWS, histories, outruns};

pub const EXPERIMENT: Experiment =
    Experiment::new("brazil-nut", "Figure 2: the Brazil nut", measure, draw, CLAIMS)
        .also(&["figure-2"])
        .timed();

const FREQUENCY: &str = "frequency (Hz)";
const FRAMES: u64 = 3;
const ROWS_IN_A_CYCLE: u64 = 10;

#[derive(Serialize, Deserialize)]
struct Row {
    method: Method,
    time_s: f64,
    cycles: f64,
    cpu_s: f64,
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

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [30, 150, 800]);
    let (radius, nut_size) = (lab.paper("radius", 1), lab.paper("radius of the nut", 2));
    let (frequency, amplitude) = (lab.ours(FREQUENCY, 0.6), lab.ours("amplitude (m)", 2));
    let (mu, per_cycle) = (lab.ours("μ", 0.5), lab.ours("steps in a cycle", 100));
    let steps = per_cycle * lab.sized("cycles", [3, 12, 24]);
    let step = 1.0 / (frequency * per_cycle as f64);
    let keys = format!(
        "spheres={spheres} radius={radius} nut_size={nut_size} frequency={frequency} \
         amplitude={amplitude} mu={mu} step={step}"
    );
    let scene = lab.scene("brazil-nut", &keys)?;
    let (nut, floor) = scene.find("nut").zip(scene.find("floor")).ok_or("no nut or no floor")?;
    let settings = methods::settings(lab, 50, 1e-4);

    let (mut costs, mut rows) = (Vec::new(), Vec::new());
    for method in Method::ALL {
        let (_, log) =
            lab.simulate(method.name(), scene.clone(), steps, |simulation, log: &mut Log| {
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
                        method,
                        time_s: report.time,
                        cycles: report.step as f64 / per_cycle as f64,
                        cpu_s: log.cost.cpu_s,
                        nut_x_m: at.x,
                        nut_y_m: at.y,
                        nut_above_floor_m: at.z - floor.z,
                        share_of_spheres_below_nut: mean(
                            others.map(|(_, x)| (x.position.z < at.z).into()),
                        ),
                    });
                }
                Ok(())
            })?;
        costs.push(log.cost);
        rows.extend(log.rows);
        if method == Method::Newton {
            lab.save("frames", log.poses)?;
        }
    }
    lab.save("costs", costs)?;
    lab.save("path", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let frames = data.frames("frames", &View::default().size(420).section(true))?;
    page.picture("brazil-nut-frames", Picture::grid(&frames, frames.len()));
    let rows: Vec<Row> = data.table("path")?;
    let panel = |y: Axis, value: fn(&Row) -> f64| {
        histories(y, &rows, |row| (row.method, row.time_s, value(row)))
    };
    let below = Axis::linear("spheres below the nut (%)").starting_at(0.0).ending_at(100.0);
    let panels = [
        panel(Axis::linear("nut above the floor (m)").starting_at(0.0), |row| {
            row.nut_above_floor_m
        }),
        panel(below, |row| 100.0 * row.share_of_spheres_below_nut),
        panel(Axis::linear("nut from the axis (m)"), |row| row.nut_x_m.hypot(row.nut_y_m)),
        panel(Axis::linear("CPU time so far (s)"), |row| row.cpu_s),
    ];
    page.plot("brazil-nut", Figure::new(panels));
    page.caption(format!(
        "A sphere of radius 2 starts under {} of radius 1, and the floor vibrates for {} cycles at \
         {} Hz; the paper gives no duration. The sections show the run with Newton. {TWO_LAWS}",
        data.number("spheres")?,
        data.number("cycles")?,
        data.number(FREQUENCY)?,
    ));
    methods::tabulate_costs(data, page)
}

/// For each method, the percentage of spheres below the nut, averaged over each cycle.
fn places(data: &Data) -> Result<Vec<(Method, Vec<f64>)>> {
    let cycles = curves(data.table::<Row>("path")?, |row| {
        ((row.method, row.cycles.ceil()), 100.0 * row.share_of_spheres_below_nut)
    });
    Ok(curves(cycles, |((method, _), shares)| (method, mean(shares))))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The nut rises with every method",
        paper: "figure 2",
        criterion: "from the first cycle to the last it passes more than 10% of the spheres",
        check: |data| {
            let (mut gains, mut words) = (Vec::new(), Vec::new());
            for (method, places) in places(data)? {
                let (first, last, cycles) = (places[0], places[places.len() - 1], places.len());
                gains.push(last - first);
                words.push(format!(
                    "{} {first:.0}% to {last:.0}% in {cycles} cycles",
                    method.name()
                ));
            }
            Ok(Finding::new(smallest(gains) > 10.0, words.join("; ")))
        },
    },
    Claim {
        claim: "The methods agree on the nut's ascent",
        paper: "section 6: the mechanical behaviour is preserved",
        criterion: "in every cycle the share of spheres below it is within 20 points of that with \
                    the sphere formula",
        check: |data| {
            let places = places(data)?;
            let pairs = places.iter().flat_map(|(_, own)| own.iter().zip(&places[0].1));
            let spread = largest(pairs.map(|(own, reference)| (own - reference).abs()));
            Ok(Finding::new(spread < 20.0, format!("within {spread:.0} points")).because(
                "the bed is chaotic, so runs drift apart; Lemke and the QP also solve another law",
            ))
        },
    },
    Claim {
        claim: "On the Brazil nut, Newton is faster than Lemke and the QP",
        paper: "section 6: the best suited to the splitting",
        criterion: "less CPU time per step than each",
        check: |data| outruns(data, Method::Newton, &[Method::Lemke, Method::Qp]),
    },
];
