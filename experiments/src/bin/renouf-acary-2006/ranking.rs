//! Two methods that the paper names and leaves untried, placed in its ranking.

use serde::{Deserialize, Serialize};
use signorini::Settings;
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::{Scene, Simulation};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, groups, median, spread,
};

use crate::methods::{self, Cost, LEAST_CONVERGED, Method, TIMING_NOISE, TWO_LAWS};
use crate::{masonry, packing};

pub const EXPERIMENT: Experiment = Experiment::new(
    "ranking",
    "Section 6, an open question: two more methods",
    measure,
    draw,
    CLAIMS,
)
.timed();

const METHODS: [Method; 6] =
    [Method::Newton, Method::Lemke, Method::Fletcher, Method::Ncp, Method::Cpg, Method::CurvedCpg];

/// One simulation with one method.
#[derive(Serialize, Deserialize)]
struct Row {
    scene: String,
    seed: u64,
    method: Method,
    cpu_s: f64,
    iterations_per_step: f64,
    /// Steps that a failure has cut off count as missed.
    share_at_tolerance: f64,
    max_penetration_m: f64,
    failure: Option<String>,
}

impl Row {
    /// A method that seldom meets the tolerance has solved another problem than the others.
    fn is_ranked(&self) -> bool {
        self.share_at_tolerance >= LEAST_CONVERGED
    }

    fn beats(&self, other: &Self) -> bool {
        self.is_ranked() && (!other.is_ranked() || TIMING_NOISE * self.cpu_s < other.cpu_s)
    }
}

fn measure(lab: &mut Lab) -> Result {
    let iterations = lab.pick([100, 3000, 3000]);
    let settings = methods::settings(lab, iterations, 1e-2);
    let mut runs = lab.each_seed([1, 1, 3], |lab| {
        let spheres = lab.sized("spheres", [8, 20, 40]);
        let (scene, steps) = (packing::scene(lab, spheres)?, lab.ours("packing's steps", 400));
        race(lab, "packing", &scene, steps, settings)
    })?;
    let size = lab.sized("courses and blocks in a course", [[2, 2], [3, 4], [5, 4]]);
    let (settlement, duration) =
        (lab.ours("settlement (m)", 0.1), lab.ours("time to sink (s)", 1.0));
    let (mu, step) = (lab.ours("wall's μ", 0.7), lab.ours("wall's step (s)", 0.004));
    let wall = masonry::scene(lab, size, [settlement, duration], mu, step)?;
    let steps = lab.sized("wall's steps", [50, 300, 300]);
    runs.push(race(lab, "wall", &wall, steps, settings)?);
    lab.save("runs", runs.into_iter().flatten())
}

fn race(lab: &Lab, name: &str, scene: &Scene, steps: u64, settings: Settings) -> Result<Vec<Row>> {
    let simulate = |method: Method| {
        let (mut simulation, mut cost) = (Simulation::new(scene.clone())?, Cost::default());
        let failure = (0..steps).find_map(|_| cost.step(&mut simulation, method, settings).err());
        Ok(Row {
            scene: name.into(),
            seed: lab.seed(),
            method,
            cpu_s: cost.cpu_s,
            iterations_per_step: cost.sweeps as f64 / cost.steps as f64,
            share_at_tolerance: cost.converged_steps as f64 / steps as f64,
            max_penetration_m: cost.max_penetration_m,
            failure: failure.map(|error| error.to_string()),
        })
    };
    let case =
        |method: Method| lab.case(&format!("{name}, {}", method.name()), || simulate(method));
    METHODS.into_iter().map(case).collect()
}

/// For each scene, the runs of each method: the ranked ones first, and those from the fastest.
fn rankings(rows: &[Row]) -> Vec<Vec<Vec<&Row>>> {
    let rank = |scene: Vec<_>| {
        let mut methods = groups(scene, |row: &&Row| row.method);
        let is_out = |runs: &[&Row]| !runs.iter().all(|run| run.is_ranked());
        let time = |runs: &[&Row]| median(runs.iter().map(|run| run.cpu_s));
        methods.sort_by(|a, b| is_out(a).cmp(&is_out(b)).then(time(a).total_cmp(&time(b))));
        methods
    };
    groups(rows, |row| row.scene.clone()).into_iter().map(rank).collect()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("runs")?;
    let rankings = rankings(&rows);
    let panel = |ranking: &Vec<Vec<&Row>>| {
        let points = |ranked: bool| {
            let places =
                (0..).zip(ranking).flat_map(|(at, runs)| runs.iter().map(move |x| (x, at)));
            let own = places.filter(move |(run, _)| run.is_ranked() == ranked);
            own.map(|(run, at)| (run.cpu_s, f64::from(at)))
        };
        let names = ranking.iter().map(|runs| runs[0].method.name());
        Panel::new(Axis::log("CPU time of the simulation (s)"), Axis::categories("", names))
            .title(&ranking[0][0].scene)
            .series(Series::markers("90% of the steps solved", points(true)).style(Style::nth(0)))
            .series(Series::markers("fewer", points(false)).style(Style::nth(1).dashed()))
    };
    page.plot("ranking", Figure::new(rankings.iter().map(panel)).panel_size(300, 220));
    page.caption(format!(
        "The paper claims nothing here: it names conjugate projected gradients (CPG) and a solver \
         of each contact's nonlinear complementarity problem (NCP), and tries neither. The \
         verdicts are on our own hypotheses, fixed before the run. Each method steps a packing of \
         {} spheres, with a marker for each seed, and a wall like the one above but smaller. \
         {TWO_LAWS}",
        data.number("spheres")?
    ));
    page.caption(
        "The paper cites Glocker's NCP. Newton's method on the function of Fischer and Burmeister, \
         `nsgs-newton:function=fischer-burmeister`, stands in for it. CPG is the method of Renouf \
         and Alart, `cpg:curvature=false`, and works on all contacts at once. Allowing for the \
         curvature of the cone, as `cpg` does by default, is our addition and decides no verdict.",
    );
    let header = [
        "Scene",
        "Method",
        "CPU (s)",
        "Iterations per step",
        "Steps at tolerance (%)",
        "Deepest overlap (mm)",
    ];
    let line = |runs: &Vec<&Row>| {
        let all = |value: fn(&Row) -> f64| spread(runs.iter().map(|run| value(run)));
        [
            runs[0].scene.clone(),
            runs[0].method.name().into(),
            all(|run| run.cpu_s),
            all(|run| run.iterations_per_step),
            all(|run| 100.0 * run.share_at_tolerance),
            all(|run| 1e3 * run.max_penetration_m),
        ]
    };
    page.table(header, rankings.iter().flatten().map(line));
    for Row { scene, seed, method, failure, .. } in &rows {
        if let Some(failure) = failure {
            page.caption(format!("{} on the {scene}, seed {seed}: {failure}.", method.name()));
        }
    }
    Ok(())
}

/// Whether `method` beats Lemke and the QP, but not Newton, on each scene and with each seed.
fn is_between(data: &Data, method: Method) -> Result<Finding> {
    let rows: Vec<Row> = data.table("runs")?;
    let (mut holds, mut words, mut causes) = (Vec::new(), Vec::new(), Vec::new());
    for scene in groups(&rows, |row| row.scene.clone()) {
        let of = |method| scene.iter().filter(move |row| row.method == method);
        let over = |other| spread(of(method).zip(of(other)).map(|(x, y)| x.cpu_s / y.cpu_s));
        words.push(format!(
            "on the {}, {} times Newton's time and {} times Lemke's, with {}% of the steps at the \
             tolerance",
            scene[0].scene,
            over(Method::Newton),
            over(Method::Lemke),
            spread(of(method).map(|run| 100.0 * run.share_at_tolerance)),
        ));
        let (runs, name) = (of(method).count(), &scene[0].scene);
        let missed = of(method).filter(|run| !run.is_ranked()).count();
        let iterations = |method| spread(of(method).map(|run| run.iterations_per_step));
        causes.push(format!(
            "on the {name} it takes {} iterations a step to Newton's {}, and meets the tolerance \
             too seldom in {missed} of {runs} runs",
            iterations(method),
            iterations(Method::Newton),
        ));
        holds.extend(of(method).map(|own| {
            let beats = |other| of(other).any(|run| run.seed == own.seed && own.beats(run));
            beats(Method::Lemke) && beats(Method::Fletcher) && !beats(Method::Newton)
        }));
    }
    Ok(Finding::across(holds, words.join("; ")).explained(causes.join("; ")))
}

const BETWEEN: &str = "it beats Lemke and Fletcher's QP but not Newton, on the wall and with every \
    seed of the packing; to beat a method is to meet the tolerance in 90% of the steps, and to be \
    1.25 times faster if the other does so too";

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Open question: the local NCP solver ranks between Newton and Lemke",
        paper: "no claim: section 6 leaves it as future work",
        criterion: BETWEEN,
        check: |data| is_between(data, Method::Ncp),
    },
    Claim {
        claim: "Open question: conjugate projected gradients rank between Newton and Lemke",
        paper: "no claim: section 4.1 names the method and leaves it out",
        criterion: "the same",
        check: |data| is_between(data, Method::Cpg),
    },
];
