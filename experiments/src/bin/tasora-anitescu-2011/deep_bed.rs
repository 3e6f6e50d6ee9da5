//! Section 6.3 asks for a solver that suffers less from a deep bed. This tries ours, by depth.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::{Law, Problem, Run, Settings};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, groups, mean, median, short,
    solver, spread,
};

use crate::reactor::DIAMETER;

pub const EXPERIMENT: Experiment =
    Experiment::new("deep-bed", "Section 6.3, an open question: deep beds", measure, draw, CLAIMS)
        .timed();

const MOMENTUM: &str = "pgs:order=colored,momentum=true";
const OURS: &str = "auto";
/// The solvers and their names. The first is the paper's algorithm 2, in its fastest order.
const SOLVERS: [(&str, &str); 3] =
    [(Sweeps::COLORED, "the paper's sweeps"), (MOMENTUM, "sweeps with momentum"), (OURS, "auto")];
/// Enough for packing densities and mean forces.
const LOOSE: f64 = 1e-2;
/// The tolerance of the granular scenes, and that of the verdicts.
const TIGHT: f64 = 1e-4;
/// Where `auto` needs more than its sweeps. Such solves are long, so they are of the first seed, and
/// leave out the paper's sweeps.
const EXACT: f64 = 1e-8;
const TIME_LIMIT: &str = "CPU time limit (s)";

#[derive(Serialize, Deserialize)]
struct Row {
    seed: u64,
    spheres: u32,
    depth_d: f64,
    contacts: usize,
    solver: String,
    tolerance: f64,
    iterations: u64,
    interior_point_steps: u64,
    residual: f64,
    cpu_s: f64,
}

impl Row {
    fn is_solved(&self) -> bool {
        self.residual <= self.tolerance
    }
}

fn measure(lab: &mut Lab) -> Result {
    let runs = lab.each_seed([1, 1, 3], race_on_each_bed)?;
    lab.save("solves", runs.into_iter().flatten())
}

fn race_on_each_bed(lab: &mut Lab) -> Result<Vec<Row>> {
    let all = [250, 500, 1000, 2000, 4000];
    let counts = lab.sized("spheres", [&[30, 90], &all[..3], &all[..]]);
    let limit = lab.sized(TIME_LIMIT, [0.2, 3.0, 10.0]);
    let mut settings = Settings::default().with_time_limit(Some(limit));
    settings.cpu_threads = Some(1);
    let mut rows = Vec::new();
    for &spheres in counts {
        let (depth_d, problem) = settled(lab, spheres)?;
        for (spec, _) in SOLVERS {
            let exact = (lab.is_first_seed() && spec != Sweeps::COLORED).then_some(EXACT);
            for tolerance in [LOOSE, TIGHT].into_iter().chain(exact) {
                rows.push(lab.case(
                    &format!("{spheres} spheres, {spec} to {tolerance}"),
                    || {
                        let run = Run::new(&problem).law(Law::CONVEX);
                        let run = run.settings(settings.with_tolerance(tolerance));
                        let solution = run.solve(&*solver(spec)?)?;
                        let note =
                            solution.notes.iter().find(|note| note.0 == "interior-point steps");
                        Ok(Row {
                            seed: lab.seed(),
                            spheres,
                            depth_d,
                            contacts: problem.cones().len(),
                            solver: spec.into(),
                            tolerance,
                            iterations: solution.iterations,
                            interior_point_steps: note.map_or(Ok(0), |note| note.1.parse())?,
                            residual: solution.residual,
                            cpu_s: solution.cpu_seconds.solver(),
                        })
                    },
                )?);
            }
        }
    }
    Ok(rows)
}

/// The depth in diameters and the problem of a bed at rest, in a silo whose outlet one sphere plugs.
fn settled(lab: &mut Lab, spheres: u32) -> Result<(f64, Problem)> {
    let diameter = lab.paper("diameter d (m)", DIAMETER);
    let keys = format!(
        "spheres={spheres} radius={} width={} outlet={:.4} mu={} step={} stabilization={}",
        0.5 * diameter,
        diameter * lab.sized("width (d)", [4.0, 8.0, 8.0]),
        1.02 * diameter,
        lab.ours("friction", 0.6),
        lab.ours("step (s)", 0.01),
        lab.ours("stabilisation", "split"),
    );
    let scene = lab.scene("silo", &keys)?;
    let spec = lab.ours("solver while settling", MOMENTUM);
    let sweeps = Sweeps::new(spec, lab.sized("its iterations", [50, 400, 400]))?;
    let seconds = lab.sized("settling time (s)", [0.2, 1.0, 1.0]);
    let (simulation, _) = sweeps.run(lab, &format!("settling {spheres}"), scene, seconds)?;
    let centre = mean(simulation.movable_bodies().map(|(_, body)| body.position.z));
    Ok((2.0 * centre / diameter, simulation.problem()?.problem))
}

/// The solves of each bed, from the shallowest, with a row for each seed.
fn beds<'a>(rows: &'a [Row], spec: &str, tolerance: f64) -> Vec<Vec<&'a Row>> {
    let own = rows.iter().filter(|row| row.solver == spec && row.tolerance == tolerance);
    groups(own, |row| row.spheres)
}

/// For each bed and seed, the CPU time of `spec` over that of `auto`.
fn gains(rows: &[Row], spec: &str, tolerance: f64) -> Vec<Vec<f64>> {
    let of_bed = |(theirs, ours): (Vec<&Row>, Vec<&Row>)| {
        theirs.iter().zip(ours).map(|(theirs, ours)| theirs.cpu_s / ours.cpu_s).collect()
    };
    beds(rows, spec, tolerance).into_iter().zip(beds(rows, OURS, tolerance)).map(of_bed).collect()
}

fn all_solved(seeds: &[&Row]) -> bool {
    seeds.iter().all(|row| row.is_solved())
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("solves")?;
    let middle = |seeds: &[&Row], value: fn(&Row) -> f64| median(seeds.iter().map(|x| value(x)));
    let panel = |tolerance: f64| {
        let series = SOLVERS.iter().enumerate().flat_map(|(look, &(spec, name))| {
            let (beds, style) = (beds(&rows, spec, tolerance), Style::nth(look));
            let points = |solved: bool| {
                let own = beds.iter().filter(move |seeds| all_solved(seeds) == solved);
                own.map(|seeds| (middle(seeds, |x| x.depth_d), middle(seeds, |x| x.cpu_s)))
            };
            [
                Series::marked(name, points(true)).style(style),
                Series::markers("", points(false)).style(style.dashed()),
            ]
        });
        Panel::new(Axis::log("depth of the bed (d)"), Axis::log("CPU time (s)"))
            .title(format!("to a residual of {tolerance:e}"))
            .extend(series)
    };
    page.plot(
        "deep-bed",
        Figure::new([LOOSE, TIGHT, EXACT].map(panel)).columns(3).panel_size(270, 250),
    );
    page.caption(format!(
        "The paper claims nothing here: it notes that its sweeps converge slowly in the \
         reactor's deep bed, and suggests research on multiscale methods and domain \
         decomposition. We try another way, and the verdicts are on our own hypotheses, fixed \
         before the run. `auto` sweeps with momentum, and goes on to an interior-point method \
         where that promises to be faster. Each solver starts from zero on one step of a bed at \
         rest, in a silo {} d wide, under the convex law; set-up is included. The depth is twice \
         the height of the centre of mass. Points are medians of the seeds, and hollow if a solve \
         ran into the limit of {} s. The last panel is of the first seed, and leaves out the \
         paper's sweeps. The table has the CPU seconds to {TIGHT:e}.",
        data.number("width (d)")?,
        data.number(TIME_LIMIT)?,
    ));
    let [loose, tight, exact] = [LOOSE, TIGHT, EXACT].map(|tolerance| {
        let solves = beds(&rows, OURS, tolerance).concat();
        let further = solves.iter().filter(|row| row.interior_point_steps > 0).count();
        format!("{further} of {} to {tolerance:e}", solves.len())
    });
    let columns = SOLVERS.map(|(spec, _)| beds(&rows, spec, TIGHT));
    let line = |(bed, seeds): (usize, &Vec<&Row>)| {
        let [sweeps, momentum, ours] = columns.each_ref().map(|beds| seconds(&beds[bed]));
        let (depth, contacts) =
            (middle(seeds, |x| x.depth_d), middle(seeds, |x| x.contacts as f64));
        [short(depth), short(contacts), sweeps, momentum, ours]
    };
    let header = ["Depth (d)", "Contacts", "The paper's sweeps", "With momentum", "`auto`"];
    page.table(header, columns[0].iter().enumerate().map(line));
    page.caption(format!(
        "`auto` took interior-point steps in these solves: {loose}, {tight}, and {exact}."
    ));
    Ok(())
}

/// The times of one bed, with the residuals of the solves that fell short.
fn seconds(seeds: &[&Row]) -> String {
    let times = spread(seeds.iter().map(|row| row.cpu_s));
    let left = Vec::from_iter(seeds.iter().filter(|row| !row.is_solved()).map(|row| row.residual));
    match left.len() {
        0 => times,
        count => format!("{times}; {count} stopped at {}", spread(left)),
    }
}

/// Whether `auto`'s gain over the sweeps on the deepest bed is at least `least` of its gain on the
/// shallowest. A solve that was stopped only bounds a gain, which may leave that open.
fn gains_at_least(data: &Data, least: fn(f64) -> f64) -> Result<Finding> {
    let rows: Vec<Row> = data.table("solves")?;
    let (sweeps, ours) = (beds(&rows, Sweeps::COLORED, TIGHT), beds(&rows, OURS, TIGHT));
    let (all, deepest) = (gains(&rows, Sweeps::COLORED, TIGHT), sweeps.len() - 1);
    let holds = Vec::from_iter(all[0].iter().zip(&all[deepest]).map(|(&x, &y)| y >= least(x)));
    let is_open = sweeps[deepest].iter().zip(&holds).any(|(row, holds)| !row.is_solved() && !holds);
    let is_known = [&sweeps[0], &ours[0], &ours[deepest]].iter().all(|seeds| all_solved(seeds));
    let [shallow, deep] = [0, deepest].map(|bed| {
        let bound = if all_solved(&sweeps[bed]) { "" } else { "at least " };
        let depth = median(sweeps[bed].iter().map(|row| row.depth_d));
        format!("{bound}{} times at {depth:.0} d", spread(all[bed].clone()))
    });
    let momentum = spread(gains(&rows, MOMENTUM, TIGHT).swap_remove(deepest));
    let measured = format!(
        "{shallow}, and {deep}, where sweeps with momentum take {momentum} times `auto`'s time"
    );
    let growth = |beds: &[Vec<&Row>]| {
        spread(beds[deepest].iter().zip(&beds[0]).map(|(deep, shallow)| deep.cpu_s / shallow.cpu_s))
    };
    Ok(Finding::across(holds, measured)
        .explained(format!(
            "from the shallowest bed to the deepest the sweeps' time grows {} times, and `auto`'s {}",
            growth(&sweeps),
            growth(&ours)
        ))
        .provided(is_known && !is_open, "a solve ran into the time limit too soon to tell"))
}

const ASKED: &str = "no claim: section 6.3 asks for a solver that is faster on a high stack";

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Open question: `auto` solves a deep bed ten times faster than the sweeps",
        paper: ASKED,
        criterion: "on the deepest bed, the paper's sweeps take at least 10 times `auto`'s CPU \
                    time to 1e-4, with every seed",
        check: |data| gains_at_least(data, |_| 10.0),
    },
    Claim {
        claim: "Open question: that gain grows with the depth",
        paper: ASKED,
        criterion: "it is at least twice as large on the deepest bed as on the shallowest, with \
                    every seed",
        check: |data| gains_at_least(data, |shallow| 2.0 * shallow),
    },
];
