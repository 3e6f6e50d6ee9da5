//! Figure 5 and table 1: the time of a step for more and more forklifts.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::visual::View;
use signorini::multibody::{Scene, Simulation, StepReport};
use signorini::{Run, Settings, Status};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Sweeps, groups, mean, median,
    power_law, short, solver, spread,
};

pub const EXPERIMENT: Experiment =
    Experiment::new("table-1", "Figure 5 and table 1: forklifts", measure, draw, CLAIMS)
        .also(&["figure-5"])
        .timed();

const STEP: f64 = 0.005;
const ITERATIONS: u64 = 20;
/// The paper's algorithm 1, which it names for this benchmark, with its ω = 0.2.
pub const JACOBI: &str = "pgj";
/// The methods that are run, and their names. The first is the paper's.
pub const METHODS: [(&str, &str); 2] = [(JACOBI, "Jacobi"), (Sweeps::COLORED, "Gauss-Seidel")];
/// Of a wheel, and of the steering strut, under a frame of 1,200 kg.
pub const WHEEL_KG: f64 = 40.0;
/// The timed steps are split into so many rounds.
const ROUNDS: u32 = 5;
/// By which the paper's sweeps outrun an interior-point solver.
const PAPERS_RATIO: f64 = 100.0;
/// When the picture is taken, in seconds: the forks are up, and the trucks are turning.
const SHOWN_AT: f64 = 4.0;

/// Table 1: trucks, bodies, dual variables, and the milliseconds of the solve and of collision.
const PAPER: [(u64, usize, f64, f64, f64); 5] = [
    (1, 8, 70.0, 0.22, 0.1),
    (400, 3200, 28_000.0, 135.0, 39.0),
    (800, 6400, 56_000.0, 268.0, 79.0),
    (1200, 9600, 84_000.0, 396.0, 130.0),
    (1600, 12_800, 112_000.0, 550.0, 200.0),
];

/// The only method of data that names none.
pub fn gauss_seidel() -> String {
    Sweeps::COLORED.into()
}

/// Means over the steps of one round. The times are CPU time.
#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default = "gauss_seidel")]
    solver: String,
    #[serde(default)]
    round: u32,
    trucks: u64,
    bodies: usize,
    bilateral_rows: usize,
    dual_variables: f64,
    solve_ms: f64,
    collision_ms: f64,
    step_ms: f64,
}

/// One step's problem, given to the sweeps and to an interior-point solver.
#[derive(Serialize, Deserialize)]
struct Duel {
    #[serde(default = "gauss_seidel")]
    solver: String,
    dual_variables: usize,
    sweeps_ms: f64,
    sweeps_residual: f64,
    interior_point_ms: f64,
    interior_point_residual: f64,
    interior_point_status: Status,
}

impl Duel {
    fn ratio(&self) -> f64 {
        self.interior_point_ms / self.sweeps_ms
    }
}

pub fn scene(lab: &mut Lab, trucks: u64, wheel_kg: f64) -> Result<Scene> {
    lab.ours("trucks' sizes, masses and manoeuvre", "those of the scene `forklifts`");
    lab.ours("wheel mass (kg)", WHEEL_KG);
    lab.ours("warm start", true);
    lab.paper("solver", JACOBI);
    let step = lab.paper("step (s)", STEP);
    lab.scene("forklifts", &format!("trucks={trucks} step={step} wheel_mass={wheel_kg}"))
}

fn measure(lab: &mut Lab) -> Result {
    // This comes first, since pictures are of an experiment's first scene.
    photograph(lab)?;
    let full = PAPER.map(|row| row.0).to_vec();
    let fleets = lab.scaled("trucks", [vec![1, 4, 9], vec![1, 25, 50, 100], full]);
    let timed = lab.scaled("steps timed", [10, 100, 100]) / lab.ours("rounds of timing", ROUNDS);
    let before = lab.ours("steps before", 10);
    let mut rows = Vec::new();
    for (spec, _) in METHODS {
        let sweeps = Sweeps::new(spec, lab.paper("iterations", ITERATIONS))?;
        let mut simulations = Vec::new();
        for &trucks in &fleets {
            let mut simulation = Simulation::new(scene(lab, trucks, WHEEL_KG)?)?;
            sweeps.steps(&mut simulation, before)?;
            simulations.push(simulation);
        }
        // The fleets take turns, so that a slow spell of the machine falls on all of them.
        for round in 0..ROUNDS {
            for (&trucks, simulation) in fleets.iter().zip(&mut simulations) {
                let steps = (0..timed).map(|_| sweeps.step(simulation));
                rows.push(Row::mean(spec, round, trucks, &steps.collect::<Result<Vec<_>>>()?));
            }
        }
    }
    lab.save("times", rows)?;
    // The paper compares at about 10,000 dual variables, which 144 trucks have.
    let trucks = lab.sized("trucks against the interior point", [2, 36, 144]);
    let fleet = scene(lab, trucks, WHEEL_KG)?;
    let rounds = duels(lab, "the fleet", fleet)?;
    lab.save("interior-point", rounds)?;
    // About as many, of bodies that all act on each other.
    let spheres = lab.sized("piled spheres against the interior point", [15, 250, 1000]);
    let pile = lab.scene("shaker", &format!("spheres={spheres} intruders=0 amplitude=0"))?;
    let rounds = duels(lab, "the pile", pile)?;
    lab.save("coupled", rounds)
}

fn photograph(lab: &mut Lab) -> Result {
    let trucks = lab.sized("trucks in the picture", [1, 16, 16]);
    let scene = scene(lab, trucks, WHEEL_KG)?;
    let solver = lab.ours("solver of the picture", Sweeps::COLORED);
    let sweeps = Sweeps::new(solver, lab.sized("its iterations", [20, 500, 500]))?;
    let (simulation, _) = sweeps.run(lab, "lifting", scene, lab.pick([0.1, SHOWN_AT, SHOWN_AT]))?;
    lab.save("corner", Pose::all(&simulation))
}

impl Row {
    fn mean(solver: &str, round: u32, trucks: u64, steps: &[StepReport]) -> Self {
        let average = |value: fn(&StepReport) -> f64| mean(steps.iter().map(value));
        Self {
            solver: solver.into(),
            round,
            trucks,
            bodies: steps[0].bodies,
            bilateral_rows: steps[0].bilateral_rows,
            dual_variables: average(|step| (3 * step.contacts + step.bilateral_rows) as f64),
            solve_ms: average(|step| 1e3 * step.cpu_seconds.solve),
            collision_ms: average(|step| 1e3 * step.cpu_seconds.collision),
            step_ms: average(|step| 1e3 * step.cpu_seconds.total()),
        }
    }
}

/// Each round of timing, on the problem that a scene poses after 0.1 s.
fn duels(lab: &mut Lab, label: &str, scene: Scene) -> Result<Vec<Duel>> {
    let tolerance = lab.ours("interior-point tolerance", 1e-4);
    let sweeps = Sweeps::new(JACOBI, ITERATIONS)?;
    let posed = sweeps.run(lab, label, scene, 0.1)?.0.problem()?;
    let duel = |_| {
        let run = Run::new(&posed.problem).settings(Settings::fixed_iterations(ITERATIONS));
        let swept = run.warm_start(&posed.warm_start).solve(&*solver(JACOBI)?)?;
        let settings = Settings::default().with_tolerance(tolerance).with_time_limit(None);
        let interior = signorini::solve(&posed.problem, &*solver("clarabel")?, settings)?;
        Ok(Duel {
            solver: JACOBI.into(),
            dual_variables: posed.problem.rows(),
            sweeps_ms: 1e3 * swept.cpu_seconds.solver(),
            sweeps_residual: swept.residual,
            interior_point_ms: 1e3 * interior.cpu_seconds.solver(),
            interior_point_residual: interior.residual,
            interior_point_status: interior.status,
        })
    };
    (0..ROUNDS).map(duel).collect()
}

/// The median over the rounds, for each fleet.
fn by_fleet(rows: &[Row], solver: &str, value: fn(&Row) -> f64) -> Vec<f64> {
    let fleets = groups(rows.iter().filter(|row| row.solver == solver), |row| row.trucks);
    fleets.into_iter().map(|rounds| median(rounds.into_iter().map(value))).collect()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let view = View::default().size(1100).seen_from(35.0, 18.0);
    page.picture("figure-5", data.frames("corner", &view)?.remove(0));
    let rows: Vec<Row> = data.table("times")?;
    let first = &rows[0].solver;
    let own = |label: String, solver: &str, value| {
        let sizes = by_fleet(&rows, solver, |row| row.dual_variables);
        Series::marked(label, sizes.into_iter().zip(by_fleet(&rows, solver, value)))
    };
    let published = |label: &str, times: [f64; 5], look| {
        let points = PAPER.iter().map(|row| row.2).zip(times);
        Series::marked(format!("{label}, paper (2.17 GHz T2600)"), points)
            .style(Style::nth(look).dashed())
    };
    let mut panel = Panel::new(Axis::log("dual variables"), Axis::log("CPU time of a step (ms)"));
    for ((spec, name), look) in METHODS.into_iter().zip([0, 2]) {
        if rows.iter().any(|row| row.solver == spec) {
            panel = panel.series(
                own(format!("{name} solve"), spec, |row| row.solve_ms).style(Style::nth(look)),
            );
        }
    }
    let panel = panel
        .series(published("Jacobi solve", PAPER.map(|row| row.3), 0))
        .series(own("collision".into(), first, |row| row.collision_ms).style(Style::nth(1)))
        .series(published("collision", PAPER.map(|row| row.4), 1));
    page.plot("table-1", Figure::new([panel]));
    page.caption(format!(
        "The picture is of a small fleet, in a run of its own. The times are of {} steps at 20 \
         iterations, on one thread, while the trucks drive their forks under their pallets. The \
         table is for `{first}`, whose errors follow below. The paper's figures, in brackets, are from other hardware.",
        data.number("steps timed")?
    ));
    let columns: [fn(&Row) -> f64; 5] = [
        |row| row.trucks as f64,
        |row| row.solve_ms,
        |row| row.collision_ms,
        |row| row.bodies as f64,
        |row| row.dual_variables,
    ];
    let [trucks, own @ ..] = columns.map(|value| by_fleet(&rows, first, value));
    let line = |(fleet, &trucks): (usize, &f64)| {
        let paper = PAPER.iter().find(|paper| paper.0 as f64 == trucks);
        let published = paper.map(|paper| [paper.3, paper.4, paper.1 as f64, paper.2]);
        let cell = |at: usize| match published {
            Some(published) => format!("{} ({})", short(own[at][fleet]), published[at]),
            None => short(own[at][fleet]),
        };
        [trucks.to_string(), cell(0), cell(1), cell(2), cell(3)]
    };
    let header = ["Trucks", "CCP solve (ms)", "Collision (ms)", "Bodies", "Dual variables"];
    page.table(header, trucks.iter().enumerate().map(line));
    Ok(())
}

/// The rows of the paper's method, round by round.
fn rounds(data: &Data) -> Result<Vec<Vec<Row>>> {
    let own = data.table::<Row>("times")?.into_iter().filter(|row| row.solver == JACOBI);
    Ok(groups(own, |row| row.round))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The solve's time grows linearly with the dual variables",
        paper: "table 1: exponent 1.01 from 400 trucks on",
        criterion: "without the single truck, Jacobi's fitted exponent is 0.85 to 1.15 in every \
                    round of timing",
        check: |data| {
            let exponent = |fleets: Vec<Row>| {
                power_law(fleets[1..].iter().map(|row| (row.dual_variables, row.solve_ms))).1
            };
            let exponents: Vec<f64> = rounds(data)?.into_iter().map(exponent).collect();
            let holds = exponents.iter().map(|exponent| (0.85..=1.15).contains(exponent));
            Ok(Finding::across(holds, format!("exponent {}", spread(exponents.clone())))
                .because("the larger fleets no longer fit in the cache"))
        },
    },
    Claim {
        claim: "One truck runs faster than real time",
        paper: "section 6.1",
        criterion: "a step of 5 ms takes less than that, in every round",
        check: |data| {
            let times: Vec<f64> = rounds(data)?.iter().map(|fleets| fleets[0].step_ms).collect();
            let holds = times.iter().map(|&step_ms| step_ms < 1e3 * STEP);
            Ok(Finding::across(holds, format!("{} ms", spread(times.clone())))
                .because("the build was not optimised"))
        },
    },
    Claim {
        claim: "20 iterations are over 100 times faster than an interior-point solver",
        paper: "section 6.1, against 20 s published for 10,000 dual variables",
        criterion: "on one step's problem, Clarabel takes over 100 times Jacobi's CPU time, in \
                    every round",
        check: |data| {
            let mut duels: Vec<Duel> = data.table("interior-point")?;
            duels.retain(|duel| duel.solver == JACOBI);
            let first = duels.first().ok_or_else(|| data.lacks(JACOBI))?;
            let ratios = || duels.iter().map(Duel::ratio);
            let measured = format!(
                "{} times at {} dual variables, with residuals {} (Jacobi) and {} (Clarabel)",
                spread(ratios()),
                first.dual_variables,
                short(first.sweeps_residual),
                short(first.interior_point_residual),
            );
            let finding = Finding::across(ratios().map(|ratio| ratio > PAPERS_RATIO), measured);
            if !data.has("coupled") {
                return Ok(finding.because(
                    "uncoupled trucks are cheap to factor, whereas the paper's 20 s are from \
                     another problem",
                ));
            }
            let pile: Vec<Duel> = data.table("coupled")?;
            let cause = match pile.iter().all(|duel| duel.ratio() > PAPERS_RATIO) {
                true => "it holds where the bodies are coupled, as the trucks are not",
                false => "it fails on coupled bodies too",
            };
            let clarabel =
                |duels: &[Duel]| short(median(duels.iter().map(|x| x.interior_point_ms)));
            Ok(finding.explained(format!(
                "{cause}: on a pile of spheres with {} dual variables the ratio is {}, and \
                 Clarabel takes {} ms, against {} ms on the trucks",
                pile[0].dual_variables,
                spread(pile.iter().map(Duel::ratio)),
                clarabel(&pile),
                clarabel(&duels),
            )))
        },
    },
];
