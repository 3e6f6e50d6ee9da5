//! The comparison with an interior-point method that the paper leaves as future work.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::nalgebra::DVector;
use signorini::{Problem, Settings, Solution, Status};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, largest, short, solver,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("interior-point", "Against an interior-point method", measure, draw, CLAIMS)
        .timed();

const SOLVERS: [&str; 3] = [Sweeps::NATURAL, Sweeps::COLORED, "clarabel"];
const LOOSE: f64 = 1e-2;
const TIGHT: f64 = 1e-6;
/// What Clarabel is asked for, to have velocities that the others are compared with.
const REFERENCE: f64 = 1e-9;

#[derive(Serialize, Deserialize)]
struct Row {
    solver: String,
    contacts: usize,
    tolerance: f64,
    status: Status,
    iterations: u64,
    residual: f64,
    cpu_s: f64,
    /// `‖u − u*‖/‖u*‖`, with `u*` from the reference.
    velocity_error: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let counts = [vec![30, 60], vec![60, 150, 400], vec![60, 150, 400, 1000]];
    let counts = lab.sized("spheres", counts);
    let tolerances = lab.ours("tolerances", [1e-1, LOOSE, 1e-3, 1e-4, 1e-5, TIGHT]);
    let limit = lab.sized("most iterations", [20_000, 50_000, 100_000]);
    let settings = Settings::default().with_time_limit(None).with_max_iterations(Some(limit));
    let mut rows = Vec::new();
    for &spheres in &counts {
        let problem = shaker::hardest_step(lab, spheres)?.problem()?.problem;
        // Only the largest problem is shown at every tolerance.
        let wanted =
            if Some(&spheres) == counts.last() { &tolerances[..] } else { &[LOOSE, TIGHT] };
        rows.extend(lab.case(&format!("solving {spheres}"), || race(&problem, wanted, settings))?);
    }
    lab.save("solves", rows)
}

/// Every solver to every tolerance, each time from zero impulses.
fn race(problem: &Problem, tolerances: &[f64], settings: Settings) -> Result<Vec<Row>> {
    let mut runs: Vec<(&str, f64, Solution)> = Vec::new();
    for spec in SOLVERS {
        for &tolerance in tolerances {
            let settings = settings.with_tolerance(tolerance);
            runs.push((spec, tolerance, signorini::solve(problem, &*solver(spec)?, settings)?));
        }
    }
    let velocities = |solution: &Solution| DVector::from_column_slice(&solution.velocities);
    let reference =
        signorini::solve(problem, &*solver("clarabel")?, settings.with_tolerance(REFERENCE));
    let reference = velocities(&reference?);
    let row = |(spec, tolerance, solution): (&str, f64, Solution)| Row {
        solver: spec.into(),
        contacts: problem.cones().len(),
        tolerance,
        status: solution.status,
        iterations: solution.iterations,
        residual: solution.residual,
        cpu_s: solution.cpu_seconds.solver(),
        velocity_error: (velocities(&solution) - &reference).norm() / reference.norm(),
    };
    Ok(runs.into_iter().map(row).collect())
}

/// The solves of the largest problem.
fn largest_problem(data: &Data) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = data.table("solves")?;
    let contacts = rows[rows.len() - 1].contacts;
    rows.retain(|row| row.contacts == contacts);
    Ok(rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let time = || Axis::log("CPU time (s)");
    let largest = largest_problem(data)?;
    let work = curves(&largest, |row| (&row.solver, (row.cpu_s, row.residual)));
    let work = Panel::new(time(), Axis::log("residual reached"))
        .title(format!("{} contacts", largest[0].contacts))
        .extend(work.into_iter().map(|(solver, points)| Series::marked(solver, points)));

    let rows: Vec<Row> = data.table("solves")?;
    let growth = |tolerance: f64| {
        let series = SOLVERS.iter().enumerate().flat_map(|(index, &spec)| {
            let own =
                || rows.iter().filter(move |row| row.solver == spec && row.tolerance == tolerance);
            let points = |met: bool| {
                let chosen = own().filter(move |row| (row.status == Status::Converged) == met);
                chosen.map(|row| (row.contacts as f64, row.cpu_s)).collect::<Vec<_>>()
            };
            let missed = Series::markers("", points(false)).style(Style::nth(index).dashed());
            [Series::marked(spec, points(true)).style(Style::nth(index)), missed]
        });
        Panel::new(Axis::log("contacts"), time())
            .title(format!("to a residual of {tolerance:e}"))
            .extend(series)
    };
    let figure = Figure::new([work, growth(LOOSE), growth(TIGHT)]);
    page.plot("interior-point", figure.columns(3).panel_size(280, 280));
    page.caption(format!(
        "The paper leaves this comparison as future work. Sweeps and the Clarabel interior-point \
         solver start from zero on a step of the shaker in which the bed lands, under \
         the convex law and on one thread; set-up is included. A hollow marker is a solve that \
         missed the residual within {} iterations.",
        data.number("most iterations")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The sweeps tend to the velocities that an interior-point method finds",
    paper: "theorem 4: all limits have the same velocities",
    criterion: "wherever sweeps reach a residual of 1e-6, the contact velocities are within 0.1% of \
                Clarabel's; a solve that our limit on the iterations stops is no limit point",
    check: |data| {
        let mut rows: Vec<Row> = data.table("solves")?;
        rows.retain(|row| row.tolerance == TIGHT && row.solver != "clarabel");
        let tried = rows.len();
        rows.retain(|row| row.status == Status::Converged);
        let worst = largest(rows.iter().map(|row| row.velocity_error));
        let measured =
            format!("{} at most, in the {} of {tried} solves that do", short(worst), rows.len());
        Ok(Finding::new(worst < 1e-3, measured)
            .provided(!rows.is_empty(), "no sweeps reached that residual"))
    },
}];
