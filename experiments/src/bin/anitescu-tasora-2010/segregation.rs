//! Figure 2: large spheres rise through shaken small ones.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::Simulation;
use signorini::multibody::visual::{Picture, View};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, groups, mean, spread,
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
    #[serde(default)]
    seed: u64,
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

    /// The mean height of the intruders' centres, as a share of the bed's.
    fn level(&self) -> f64 {
        (mean(self.intruders()) - 0.5 * INTRUDER) / self.surface_d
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
    let runs = lab.each_seed([1, 1, 3], shake)?;
    lab.save("heights", runs.into_iter().flatten())
}

fn shake(lab: &mut Lab) -> Result<Vec<Row>> {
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

    let sweeps = shaker::sweeps(lab)?;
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
    if lab.is_first_seed() {
        lab.save("frames", frames)?;
    }

    let cycles = steps.chunks_exact(STEPS_PER_CYCLE).zip(0..).map(|(cycle, index)| {
        let [first_d, second_d, third_d, surface_d] =
            std::array::from_fn(|which| mean(cycle.iter().map(|heights| heights[which])));
        let time_s = (f64::from(index) + 0.5) * STEPS_PER_CYCLE as f64 * step;
        Row { seed: lab.seed(), time_s, first_d, second_d, third_d, surface_d }
    });
    Ok(cycles.collect())
}

/// The cycles of each seed.
fn runs(data: &Data) -> Result<Vec<Vec<Row>>> {
    Ok(groups(data.table::<Row>("heights")?, |row| row.seed))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let frames = data.frames("frames", &View::default().size(600).seen_from(15.0, 15.0))?;
    page.picture("figure-2", Picture::grid(&frames, 2));
    let runs = runs(data)?;
    let rows = &runs[0];
    let intruder = |which: usize| {
        let path = rows.iter().map(|row| (row.time_s, row.intruders()[which]));
        Series::line(format!("intruder {}", which + 1), path)
    };
    let surface = Series::line("surface", rows.iter().map(|row| (row.time_s, row.surface_d)));
    let panel = Panel::new(
        Axis::linear("time (s)"),
        Axis::linear("height of the top (d)").starting_at(0.0),
    )
    .title("the run of the frames")
    .extend((0..3).map(intruder))
    .series(surface.style(Style::nth(3).dashed()));
    let level = |rows: &Vec<Row>| {
        Series::line("", rows.iter().map(|row| (row.time_s, row.level()))).style(Style::nth(7))
    };
    let height = Axis::linear("intruders' mean height over the bed's").starting_at(0.0);
    let seeds = Panel::new(Axis::linear("time (s)"), height)
        .title("each seed")
        .horizontal(0.5, "mixed")
        .extend(runs.iter().map(level));
    page.plot("figure-2-heights", Figure::new([panel, seeds]));
    page.caption(format!(
        "{} spheres of diameter d and three intruders of the same density, shaken by a crank. The \
         frames leave out the small spheres of the front half. Heights are means over a cycle; 95% \
         of the small spheres lie below the surface.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Shaking moves the large spheres to the top",
        paper: "section 5.1",
        criterion: "over the last quarter of the run their centres are on average in the top third \
                    of the bed, with every seed; mere mixing would leave them at a half",
        check: |data| {
            let late = |rows: &Vec<Row>| mean(rows[3 * rows.len() / 4..].iter().map(Row::level));
            let levels: Vec<f64> = runs(data)?.iter().map(late).collect();
            let measured = format!("at {} of its height", spread(levels.clone()));
            Ok(Finding::across(levels.iter().map(|&level| level > 2.0 / 3.0), measured)
                .because(SLOW))
        },
    },
    Claim {
        claim: "All three intruders rise to the surface within 10 s",
        paper: "figure 2",
        criterion: "the top of each is above the surface in some cycle, with every seed",
        check: |data| {
            let surfaced = |rows: &Vec<Row>| {
                let ever = |&at: &usize| rows.iter().any(|row| row.intruders()[at] > row.surface_d);
                (0..3).filter(ever).count()
            };
            let counts: Vec<usize> = runs(data)?.iter().map(surfaced).collect();
            let measured = format!("{} of 3", spread(counts.iter().map(|&count| count as f64)));
            Ok(Finding::across(counts.iter().map(|&count| count == 3), measured).because(SLOW))
        },
    },
];

const SLOW: &str = "the speed of the rise depends on the frequency, the box and the size of the \
                    intruders, none of which the paper gives";
