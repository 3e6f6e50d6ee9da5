//! Figure 5 and table 1: the time of a step for more and more forklifts.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::visual::View;
use signorini::multibody::{Scene, StepReport};
use signorini::{Run, Settings, Status};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Sweeps, mean, power_law, short,
    solver,
};

pub const EXPERIMENT: Experiment =
    Experiment::new("table-1", "Figure 5 and table 1: forklifts", measure, draw, CLAIMS)
        .also(&["figure-5"])
        .timed();

const STEP: f64 = 0.005;
const ITERATIONS: u64 = 20;
/// The picture shows the bodies up to so many metres from the first truck along x and y.
const SHOWN: f64 = 22.5;

/// Table 1: trucks, bodies, dual variables, and the milliseconds of the solve and of collision.
const PAPER: [(u64, usize, f64, f64, f64); 5] = [
    (1, 8, 70.0, 0.22, 0.1),
    (400, 3200, 28_000.0, 135.0, 39.0),
    (800, 6400, 56_000.0, 268.0, 79.0),
    (1200, 9600, 84_000.0, 396.0, 130.0),
    (1600, 12_800, 112_000.0, 550.0, 200.0),
];

/// Means over the timed steps. The times are CPU time.
#[derive(Serialize, Deserialize)]
struct Row {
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
    dual_variables: usize,
    sweeps_ms: f64,
    sweeps_residual: f64,
    interior_point_ms: f64,
    interior_point_residual: f64,
    interior_point_status: Status,
}

pub fn scene(lab: &mut Lab, trucks: u64) -> Result<Scene> {
    lab.ours("trucks' sizes, masses and manoeuvre", "those of the scene `forklifts`");
    lab.ours("warm start", true);
    let step = lab.paper("step (s)", STEP);
    lab.scene("forklifts", &format!("trucks={trucks} step={step}"))
}

fn measure(lab: &mut Lab) -> Result {
    let full = PAPER.map(|row| row.0).to_vec();
    let fleets = lab.scaled("trucks", [vec![1, 4, 9], vec![1, 25, 50, 100], full]);
    let sweeps = Sweeps::new(Sweeps::COLORED, lab.paper("iterations", ITERATIONS))?;
    let timed = lab.scaled("steps timed", [10, 100, 100]);
    let seconds = lab.sized("time before (s)", [0.05, 0.1, 0.1]) + timed as f64 * STEP;
    let mut rows = Vec::new();
    // The largest comes first, since pictures are of an experiment's first scene.
    for &trucks in fleets.iter().rev() {
        let scene = scene(lab, trucks)?;
        let label = format!("{trucks} trucks");
        let (simulation, steps) =
            sweeps.watch(lab, &label, scene, seconds, |_, report, steps| {
                Vec::push(steps, Row::of(trucks, &report));
            })?;
        rows.insert(0, Row::mean(&steps[steps.len() - timed..]));
        if Some(&trucks) == fleets.last() {
            lab.save(
                "corner",
                Pose::all(&simulation).filter(|pose| pose.x_m.max(pose.y_m) < SHOWN),
            )?;
        }
    }
    lab.save("times", rows)?;
    let duel = duel(lab, &sweeps)?;
    lab.save("interior-point", [duel])
}

impl Row {
    fn of(trucks: u64, report: &StepReport) -> Self {
        Self {
            trucks,
            bodies: report.bodies,
            bilateral_rows: report.bilateral_rows,
            dual_variables: (3 * report.contacts + report.bilateral_rows) as f64,
            solve_ms: 1e3 * report.cpu_seconds.solve,
            collision_ms: 1e3 * report.cpu_seconds.collision,
            step_ms: 1e3 * report.cpu_seconds.total(),
        }
    }

    fn mean(steps: &[Self]) -> Self {
        let average = |value: fn(&Self) -> f64| mean(steps.iter().map(value));
        Self {
            dual_variables: average(|step| step.dual_variables),
            solve_ms: average(|step| step.solve_ms),
            collision_ms: average(|step| step.collision_ms),
            step_ms: average(|step| step.step_ms),
            ..steps[0]
        }
    }
}

/// The paper compares at about 10,000 dual variables, which 144 trucks have.
fn duel(lab: &mut Lab, sweeps: &Sweeps) -> Result<Duel> {
    let trucks = lab.sized("trucks against the interior point", [2, 36, 144]);
    let tolerance = lab.ours("interior-point tolerance", 1e-4);
    let scene = scene(lab, trucks)?;
    let posed = sweeps.run(lab, "before the duel", scene, 0.1)?.0.problem()?;
    let run = Run::new(&posed.problem).settings(Settings::fixed_iterations(ITERATIONS));
    let swept = run.warm_start(&posed.warm_start).solve(&*solver(Sweeps::COLORED)?)?;
    let settings = Settings::default().with_tolerance(tolerance).with_time_limit(None);
    let interior = signorini::solve(&posed.problem, &*solver("clarabel")?, settings)?;
    Ok(Duel {
        dual_variables: posed.problem.rows(),
        sweeps_ms: 1e3 * swept.cpu_seconds.solver(),
        sweeps_residual: swept.residual,
        interior_point_ms: 1e3 * interior.cpu_seconds.solver(),
        interior_point_residual: interior.residual,
        interior_point_status: interior.status,
    })
}

fn draw(data: &Data, page: &mut Page) -> Result {
    page.picture("figure-5", data.frames("corner", &View::default().size(1000))?.remove(0));
    let rows: Vec<Row> = data.table("times")?;
    let pair = |index, label, own: fn(&Row) -> f64, published: [f64; 5]| {
        let own = rows.iter().map(|row| (row.dual_variables, own(row)));
        let published = PAPER.iter().map(|row| row.2).zip(published);
        let style = Style::nth(index);
        let beside = Series::marked(format!("{label}, paper (2.17 GHz T2600)"), published);
        [Series::marked(label, own).style(style), beside.style(style.dashed())]
    };
    let panel = Panel::new(Axis::log("dual variables"), Axis::log("CPU time of a step (ms)"))
        .extend(pair(0, "CCP solve", |row| row.solve_ms, PAPER.map(|row| row.3)))
        .extend(pair(1, "collision", |row| row.collision_ms, PAPER.map(|row| row.4)));
    page.plot("table-1", Figure::new([panel]));
    page.caption(format!(
        "Trucks drive their forks under their pallets; the picture shows a corner of the largest \
         fleet. The times are means over {} steps on one thread, with 20 iterations of \
         `pgs:order=colored`; the paper names its algorithm 1, which is Jacobi. Its figures, in \
         brackets, are from other hardware.",
        data.number("steps timed")?
    ));
    let line = |row: &Row| {
        let paper = PAPER.iter().find(|paper| paper.0 == row.trucks);
        let own = [row.solve_ms, row.collision_ms, row.bodies as f64, row.dual_variables];
        let published = paper.map(|paper| [paper.3, paper.4, paper.1 as f64, paper.2]);
        let cell = |at: usize| match published {
            Some(published) => format!("{} ({})", short(own[at]), published[at]),
            None => short(own[at]),
        };
        [row.trucks.to_string(), cell(0), cell(1), cell(2), cell(3)]
    };
    let header = ["Trucks", "CCP solve (ms)", "Collision (ms)", "Bodies", "Dual variables"];
    page.table(header, rows.iter().map(line));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A truck with its pallet has 8 bodies and about 70 dual variables",
        paper: "table 1: 34 bilateral rows and about 12 contacts",
        criterion: "the largest fleet has 8 bodies, 34 rows and 56 to 84 dual variables a truck",
        check: |data| {
            let rows: Vec<Row> = data.table("times")?;
            let Row { trucks, bodies, bilateral_rows, dual_variables, .. } = rows[rows.len() - 1];
            let [bodies, rows, duals] = [bodies as f64, bilateral_rows as f64, dual_variables]
                .map(|all| all / trucks as f64);
            let holds = bodies == 8.0 && rows == 34.0 && (56.0..=84.0).contains(&duals);
            Ok(Finding::new(holds, format!("{bodies}, {rows} and {}", short(duals)))
                .because("the collision shapes are ours"))
        },
    },
    Claim {
        claim: "The solve's time grows linearly with the dual variables",
        paper: "table 1: exponent 1.01 from 400 trucks on",
        criterion: "without the single truck, the fitted exponent is 0.85 to 1.15",
        check: |data| {
            let rows = data.table::<Row>("times")?.into_iter().filter(|row| row.trucks > 1);
            let (_, exponent) = power_law(rows.map(|row| (row.dual_variables, row.solve_ms)));
            Ok(Finding::new((0.85..=1.15).contains(&exponent), format!("exponent {exponent:.2}"))
                .because("the larger fleets no longer fit in the cache"))
        },
    },
    Claim {
        claim: "One truck runs faster than real time",
        paper: "section 6.1",
        criterion: "a step of 5 ms takes less than that",
        check: |data| {
            let step_ms = data.table::<Row>("times")?[0].step_ms;
            Ok(Finding::new(step_ms < 1e3 * STEP, format!("{} ms", short(step_ms)))
                .because("a slow machine, or a build without optimisation"))
        },
    },
    Claim {
        claim: "20 iterations are over 100 times faster than an interior-point solver",
        paper: "section 6.1, against 20 s published for 10,000 dual variables",
        criterion: "on one step's problem, Clarabel takes over 100 times the CPU time",
        check: |data| {
            let duel = data.table::<Duel>("interior-point")?.remove(0);
            let ratio = duel.interior_point_ms / duel.sweeps_ms;
            let measured = format!(
                "{} times at {} dual variables, with residuals {} (sweeps) and {} (Clarabel)",
                short(ratio),
                duel.dual_variables,
                short(duel.sweeps_residual),
                short(duel.interior_point_residual),
            );
            Ok(Finding::new(ratio > 100.0, measured).because(
                "the trucks are uncoupled, so a sparse factorisation is cheap; the paper's 20 s \
                 are from another problem",
            ))
        },
    },
];
