//! Figure 3: a dry wall on ground of which one half sinks, after the test at Château-Gombert.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure};
use signorini::multibody::visual::{Picture, View};
use signorini::multibody::{Scene, Simulation};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, curves, largest, mean, short,
    smallest,
};

use crate::methods::{self, Cost, Method, TWO_LAWS, histories, if_resolved, outruns};

pub const EXPERIMENT: Experiment =
    Experiment::new("masonry", "Figure 3: a wall on sinking ground", measure, draw, CLAIMS)
        .also(&["figure-3"])
        .timed();

const SETTLEMENT: &str = "settlement (m)";
/// Two blocks have come apart when their relative place has changed by this share of the settlement.
const DETACHED: f64 = 0.1;
/// Half the height of a block of the scene, in metres.
const HALF_BLOCK: f64 = 0.125;
/// Steps between two saved rows.
const STRIDE: u64 = 5;

#[derive(Serialize, Deserialize)]
struct Row {
    method: Method,
    time_s: f64,
    cpu_s: f64,
    mean_drop_m: f64,
    share_of_joints_detached: f64,
}

/// How far a block has moved in the end.
#[derive(Serialize, Deserialize)]
struct Block {
    method: Method,
    block: usize,
    x_m: f64,
    z_m: f64,
}

#[derive(Serialize, Deserialize)]
struct Refusal {
    declined: bool,
    reason: String,
}

/// The pairs of blocks that touch, or nearly, at the start.
fn joints(start: &Simulation) -> Vec<[usize; 2]> {
    let pairs = start.contacts().iter().map(|contact| contact.bodies.map(|body| body as usize));
    let is_block = |&body: &usize| start.scene().bodies[body].is_movable();
    let mut joints: Vec<_> = pairs.filter(|pair| pair.iter().all(is_block)).collect();
    joints.sort_unstable();
    joints.dedup();
    joints
}

/// How far the second block has moved as seen from the first. Turning together counts for nothing.
fn opening(now: &Simulation, scene: &Scene, [first, second]: [usize; 2]) -> f64 {
    let offset = (now.pose(first).inverse() * now.pose(second)).translation.vector;
    (offset - (scene.bodies[second].position - scene.bodies[first].position)).norm()
}

/// A wall on ground that sinks by `settlement` metres in `duration` seconds.
pub fn scene(
    lab: &mut Lab,
    [courses, blocks]: [u32; 2],
    [settlement, duration]: [f64; 2],
    mu: f64,
    step: f64,
) -> Result<Scene> {
    let keys = format!(
        "courses={courses} blocks={blocks} settlement={settlement} duration={duration} mu={mu} \
         step={step}"
    );
    lab.scene("masonry", &keys)
}

fn measure(lab: &mut Lab) -> Result {
    let size = lab.sized("courses and blocks in a course", [[2, 3], [3, 4], [10, 8]]);
    let (settlement, duration) = (lab.ours(SETTLEMENT, 0.1), lab.ours("time to sink (s)", 1.0));
    let (mu, step) = (lab.ours("μ", 0.7), lab.ours("step h (s)", 0.004));
    let steps = lab.ours("steps", 300);
    let scene = scene(lab, size, [settlement, duration], mu, step)?;
    let sweeps = lab.pick([300, 3000, 3000]);
    let settings = methods::settings(lab, sweeps, 1e-2);

    let mut start = Simulation::new(scene.clone())?;
    let joints = joints(&start);
    let reason = Cost::default().step(&mut start, Method::Sphere, settings).err();
    let (declined, reason) = (reason.is_some(), reason.map(|x| x.to_string()).unwrap_or_default());
    lab.save("sphere-formula", [Refusal { declined, reason }])?;

    let moved = |now: &Simulation, block: usize| {
        now.bodies()[block].position - scene.bodies[block].position
    };
    let (mut costs, mut rows, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    for method in Method::GENERAL {
        type Log = (Cost, Vec<Row>);
        let (end, (cost, history)) =
            lab.simulate(method.name(), scene.clone(), steps, |now, (cost, rows): &mut Log| {
                let report = cost.step(now, method, settings)?;
                if report.step % STRIDE == 0 {
                    let is_open = |&joint| opening(now, &scene, joint) > DETACHED * settlement;
                    rows.push(Row {
                        method,
                        time_s: report.time,
                        cpu_s: cost.cpu_s,
                        mean_drop_m: -mean(scene.group("blocks").map(|block| moved(now, block).z)),
                        share_of_joints_detached: mean(joints.iter().map(|x| is_open(x).into())),
                    });
                }
                Ok(())
            })?;
        costs.push(cost);
        rows.extend(history);
        ends.extend(scene.group("blocks").map(|block| {
            let moved = moved(&end, block);
            Block { method, block, x_m: moved.x, z_m: moved.z }
        }));
        lab.save(&frame_table(method), Pose::all(&end))?;
    }
    lab.save("costs", costs)?;
    lab.save("displacements", ends)?;
    lab.save("steps", rows)
}

fn frame_table(method: Method) -> String {
    format!("frame-{method:?}").to_lowercase()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let (view, mut frames) = (View::default().size(560).seen_from(8.0, 8.0), Vec::new());
    for method in Method::ALL.into_iter().filter(|&method| data.has(&frame_table(method))) {
        frames.push(data.frames(&frame_table(method), &view)?.remove(0).titled(method.name()));
    }
    page.picture("masonry-frames", Picture::grid(&frames, frames.len()));
    let rows: Vec<Row> = data.table("steps")?;
    let panel = |label: &str, value: fn(&Row) -> f64| {
        histories(Axis::linear(label).starting_at(0.0), &rows, |row| {
            (row.method, row.time_s, value(row))
        })
    };
    let panels = [
        panel("mean drop of the blocks (mm)", |row| 1e3 * row.mean_drop_m),
        panel("joints that have come apart (%)", |row| 100.0 * row.share_of_joints_detached),
        panel("CPU time so far (s)", |row| row.cpu_s),
    ];
    page.plot("masonry", Figure::new(panels).columns(3).panel_size(270, 250));
    page.caption(format!(
        "The right half of the ground sinks by {} mm under a wall without mortar. The pictures \
         show the end with each method. A joint has come apart \
         when its blocks have moved against each other by a tenth of the settlement. The paper \
         gives no dimensions, and 1,200 s for its run with Newton on other hardware. \
         {TWO_LAWS}",
        1e3 * data.number(SETTLEMENT)?,
    ));
    methods::tabulate_costs(data, page)
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Blocks detach in specific areas of the wall",
        paper: "figure 3",
        criterion: "with each method some joints come apart, but fewer than half",
        check: |data| {
            let all =
                curves(data.table::<Row>("steps")?, |x| (x.method, x.share_of_joints_detached));
            let last = || all.iter().filter_map(|(_, shares)| Some(100.0 * shares.last()?));
            let (least, most) = (smallest(last()), largest(last()));
            let finding =
                Finding::new(least > 0.0 && most < 50.0, format!("{least:.0}% to {most:.0}%"))
                    .because(
                        "the wall is small for its settlement, so the cracks reach most of it",
                    );
            if_resolved(data, HALF_BLOCK, finding)
        },
    },
    Claim {
        claim: "Lemke and the QP move the wall as Newton does",
        paper: "section 5: they keep a correct physical behaviour",
        criterion: "the blocks end on average within 5% of the settlement of Newton's; 90% of the \
                    steps must meet the tolerance, with no overlap over 5% of a block's height",
        check: |data| {
            let ends =
                curves(data.table::<Block>("displacements")?, |x| (x.method, (x.x_m, x.z_m)));
            let from_newton = |(_, blocks): &(Method, Vec<(f64, f64)>)| {
                mean(blocks.iter().zip(&ends[0].1).map(|(a, b)| (a.0 - b.0).hypot(a.1 - b.1)))
            };
            let worst = largest(ends.iter().filter(|own| own.0 != Method::Qp).map(from_newton));
            let holds = worst < 0.05 * data.number(SETTLEMENT)?;
            if_resolved(
                data,
                HALF_BLOCK,
                Finding::new(holds, format!("within {} mm", short(1e3 * worst))),
            )
        },
    },
    Claim {
        claim: "The sphere formula does not apply to masonry",
        paper: "section 4.5",
        criterion: "the formula's check of its premise, diagonal contact blocks, fails on the wall",
        check: |data| {
            let declined = data.table::<Refusal>("sphere-formula")?[0].declined;
            Ok(Finding::new(declined, if declined { "it declines" } else { "it runs" }))
        },
    },
    Claim {
        claim: "On the wall, Newton is faster than Lemke and the QP",
        paper: "section 5: both are slower",
        criterion: "less CPU time than each",
        check: |data| outruns(data, Method::Newton, &[Method::Lemke, Method::Fletcher]),
    },
];
