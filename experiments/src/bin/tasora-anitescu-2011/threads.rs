//! Section 5.3: one solve on more and more threads.

use serde::{Deserialize, Serialize};
use signorini::Settings;
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::Simulation;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, largest, short, solver,
    with_threads,
};

pub const EXPERIMENT: Experiment =
    Experiment::new("threads", "Section 5.3: threads", measure, draw, CLAIMS);

#[derive(Serialize, Deserialize)]
struct Row {
    solver: String,
    threads: usize,
    contacts: usize,
    wall_s: f64,
    speed_up: f64,
    same_impulses: bool,
}

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.sized("spheres", [2_000, 20_000, 100_000]);
    let settings = Settings::fixed_iterations(lab.sized("iterations", [5, 80, 80]));
    let repeats = lab.sized("repeats", [1, 3, 9]);
    let scene = lab.scene("packing", &format!("spheres={spheres}"))?;
    let problem = Simulation::new(scene)?.problem()?.problem;
    let cores = std::thread::available_parallelism()?.get();

    let mut rows = Vec::new();
    for spec in ["pgj", Sweeps::COLORED] {
        let solver = solver(spec)?;
        let solve = || Ok(signorini::solve(&problem, &*solver, settings)?);
        let expected = with_threads(1, solve)?.impulses;
        // Two threads at least, so that even one core tests whether the impulses are the same.
        let mut outcomes = vec![(f64::INFINITY, true); cores.max(2)];
        // The counts take turns, so that a slow spell of the machine falls on all of them.
        for _ in 0..repeats {
            for (threads, (fastest, same)) in (1..).zip(&mut outcomes) {
                let solution = with_threads(threads, solve)?;
                *fastest = fastest.min(solution.seconds.solver());
                *same &= solution.impulses == expected;
            }
        }
        rows.extend((1..).zip(&outcomes).map(|(threads, &(wall_s, same_impulses))| Row {
            solver: spec.into(),
            threads,
            contacts: problem.cones().len(),
            wall_s,
            speed_up: outcomes[0].0 / wall_s,
            same_impulses,
        }));
    }
    lab.save("solves", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("solves")?;
    let most = largest(rows.iter().map(|row| row.threads as f64)) as usize;
    let panel = |label, value: fn(&Row) -> f64| {
        let bars = curves(&rows, |row| (&row.solver, value(row)));
        let threads = Axis::categories("threads", (1..=most).map(|count| count.to_string()));
        Panel::new(threads, Axis::linear(label).starting_at(0.0))
            .extend(bars.into_iter().map(|(solver, heights)| Series::bars(solver, heights)))
    };
    let ideal = Series::marked("ideal", (0..most).map(|at| (at as f64, at as f64 + 1.0)));
    let speed_up =
        panel("speed-up", |row| row.speed_up).series(ideal.style(Style::nth(2).dashed()));
    page.plot(
        "threads",
        Figure::new([panel("wall time of a solve (s)", |row| row.wall_s), speed_up]),
    );
    page.caption(format!(
        "{} iterations with their set-up on a lattice of {} spheres with {} contacts; the fastest \
         of {} runs. The paper runs only Jacobi in parallel. Gauss-Seidel can be too, once its \
         contacts are ordered in batches that share no body.",
        data.number("iterations")?,
        data.number("spheres")?,
        rows[0].contacts,
        data.number("repeats")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Threads can share the updates without spoiling the body velocities",
        paper: "section 5.3, with locks or a parallel reduction",
        criterion: "every number of threads gives exactly the impulses of one thread",
        check: |data| {
            let rows: Vec<Row> = data.table("solves")?;
            let unlike = rows.iter().filter(|row| !row.same_impulses).count();
            Ok(Finding::new(unlike == 0, format!("{unlike} of {} solves differ", rows.len()))
                .because("the order of a sum depends on the threads"))
        },
    },
    Claim {
        claim: "The Jacobi iteration gains from more cores",
        paper: "section 5.3, with no figure for a CPU",
        criterion: "the best speed-up of `pgj` is at least 1.3",
        check: |data| {
            let rows = data.table::<Row>("solves")?.into_iter().filter(|row| row.solver == "pgj");
            let best = largest(rows.map(|row| row.speed_up));
            Ok(Finding::new(best >= 1.3, format!("{} times", short(best)))
                .because("the cores share their memory bandwidth"))
        },
    },
];
