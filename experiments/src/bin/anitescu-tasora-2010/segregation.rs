//! Figure 2: large spheres rise through shaken small ones.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::Simulation;
use signorini::multibody::visual::{Picture, View};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Sweeps, mean, short, smallest,
};

use crate::shaker::{self, DIAMETER, STEPS_PER_CYCLE};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-2", "Figure 2: size segregation in a shaker", measure, draw, CLAIMS);

/// The diameter of an intruder, in d.
const INTRUDER: f64 = 3.0;
/// The bed's surface is the level below which this share of the small spheres lies.
const BELOW_SURFACE: f64 = 0.95;
/// After the first.
const FRAMES: u64 = 3;

/// The tops of the three intruders and then the surface, above the lowest place of the floor, in d.
type Heights = [f64; 4];

#[derive(Serialize, Deserialize)]
struct Row {
    time_s: f64,
    first_d: f64,
    second_d: f64,
    third_d: f64,
    surface_d: f64,
}

impl Row {
    fn intruders(&self) -> [f64; 3] {
        [self.first_d, self.second_d, self.third_d]
    }

    /// How far each intruder's top is below the surface, in d.
    fn depths(&self) -> [f64; 3] {
        self.intruders().map(|top| self.surface_d - top)
    }
}

fn heights(simulation: &Simulation) -> Heights {
    let tops = |group| -> Vec<f64> {
        let top = |body: usize| simulation.bodies()[body].position.z + simulation.radius(body);
        simulation.scene().group(group).map(|body| top(body) / DIAMETER).collect()
    };
    let (intruders, mut spheres) = (tops("intruders"), tops("spheres"));
    let rank = (BELOW_SURFACE * spheres.len() as f64) as usize;
    let surface = *spheres.select_nth_unstable_by(rank, f64::total_cmp).1;
    [intruders[0], intruders[1], intruders[2], surface]
}

fn measure(lab: &mut Lab) -> Result {
    let keys = format!(
        "spheres={} intruders={} intruder_size={} drive=crank",
        lab.scaled("spheres", [150, 600, 1500]),
        lab.paper("intruders", 3),
        lab.ours("intruder diameter (d)", INTRUDER),
    );
    let scene = shaker::scene(lab, &keys)?;
    lab.ours("box", "square, on swing arms and a crank, 4/3 as wide as the bed is deep");
    let (seconds, step) = (lab.scaled("time (s)", [0.3, 10.0, 10.0]), scene.stepping.step);
    let between_frames = (seconds / step).round() as u64 / FRAMES;

    let sweeps = shaker::sweeps(lab, Sweeps::COLORED)?;
    let (_, (steps, frames)) =
        sweeps.watch(lab, "shaking", scene, seconds, |simulation, _, log| {
            let (steps, frames): &mut (Vec<Heights>, Vec<Pose>) = log;
            steps.push(heights(simulation));
            if simulation.steps() == 1 || simulation.steps().is_multiple_of(between_frames) {
                let is_small = |body: usize| simulation.scene().bodies[body].group == "spheres";
                frames.extend(
                    Pose::all(simulation).filter(|pose| !is_small(pose.body) || pose.y_m > 0.0),
                );
            }
        })?;
    lab.save("frames", frames)?;

    let cycles = steps.chunks_exact(STEPS_PER_CYCLE).zip(0..).map(|(cycle, index)| {
        let [first_d, second_d, third_d, surface_d] =
            std::array::from_fn(|which| mean(cycle.iter().map(|heights| heights[which])));
        let time_s = (f64::from(index) + 0.5) * STEPS_PER_CYCLE as f64 * step;
        Row { time_s, first_d, second_d, third_d, surface_d }
    });
    lab.save("heights", cycles)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let frames = data.frames("frames", &View::default().size(600).seen_from(15.0, 15.0))?;
    page.picture("figure-2", Picture::grid(&frames, 2));
    let rows: Vec<Row> = data.table("heights")?;
    let intruder = |which: usize| {
        let path = rows.iter().map(|row| (row.time_s, row.intruders()[which]));
        Series::line(format!("intruder {}", which + 1), path)
    };
    let surface = Series::line("surface", rows.iter().map(|row| (row.time_s, row.surface_d)));
    let panel = Panel::new(
        Axis::linear("time (s)"),
        Axis::linear("height of the top (d)").starting_at(0.0),
    )
    .extend((0..3).map(intruder))
    .series(surface.style(Style::nth(3).dashed()));
    page.plot("figure-2-heights", Figure::new([panel]));
    page.caption(format!(
        "{} spheres of diameter d and three intruders of the same density, shaken by a crank with \
         `pgs:order=colored`. The frames leave out the small spheres of the front half. Heights \
         are means over a cycle; 95% of the small spheres lie below the surface.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Shaking makes the large spheres rise",
        paper: "figure 2",
        criterion: "every intruder gains at least 1 d on the surface",
        check: |data| {
            let rows: Vec<Row> = data.table("heights")?;
            let (first, last) = (rows[0].depths(), rows[rows.len() - 1].depths());
            let gains = [0, 1, 2].map(|which| first[which] - last[which]);
            let measured = format!("by {} d", gains.map(short).join(", "));
            Ok(Finding::new(smallest(gains) >= 1.0, measured).because(SLOW))
        },
    },
    Claim {
        claim: "All three intruders reach the surface",
        paper: "after 10 s",
        criterion: "the top of each is above the surface in the last cycle",
        check: |data| {
            let rows: Vec<Row> = data.table("heights")?;
            let surfaced =
                rows[rows.len() - 1].depths().iter().filter(|&&depth| depth < 0.0).count();
            let ever = |&which: &usize| rows.iter().any(|row| row.depths()[which] < 0.0);
            let ever = (0..3).filter(ever).count();
            let measured = format!("{surfaced} of 3 at the end, and {ever} at some time");
            let churn = "the bed churns, so an intruder that has surfaced can be covered again";
            Ok(Finding::new(surfaced == 3, measured).because(if ever == 3 { churn } else { SLOW }))
        },
    },
];

const SLOW: &str = "the speed of the rise depends on the frequency, the box and the size of the \
                    intruders, none of which the paper gives";
