//! Section 5.3: the iterations on a GPU, checked and timed against one core.

use std::io::Write;

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::multibody::Simulation;
use signorini::solvers::gpu;
use signorini::{Problem, Rigid, Settings, Solution};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, curves, largest, short, solver,
};

use crate::stack::bodies;

pub const EXPERIMENT: Experiment =
    Experiment::new("gpu", "Section 5.3: a GPU", measure, draw, CLAIMS).timed().with_feature("gpu");

/// Each method on the CPU and on the GPU.
const METHODS: [[&str; 2]; 3] = [
    ["pgj", "pgj:device=gpu"],
    ["apgd", "apgd:device=gpu"],
    [Sweeps::COLORED, "pgs:order=colored,device=gpu"],
];
/// The iterates are compared after so many iterations, and the CPU is timed over as many.
const COMPARED: u64 = 10;
const ROUNDING: f64 = 1e-10;

/// The times are those of one iteration, for each contact.
#[derive(Serialize, Deserialize)]
struct Row {
    solver: String,
    contacts: usize,
    /// `‖γ_gpu − γ_cpu‖/‖γ_cpu‖`.
    difference: f64,
    set_up_s: f64,
    gpu_ns: f64,
    /// The same method on one core, in vector code.
    one_core_ns: f64,
    scalar_sweep_ns: f64,
    vector_sweep_ns: f64,
    bytes: f64,
    copy_gb_s: f64,
}

const HEADER: [&str; 9] = [
    "solver",
    "contacts",
    "difference",
    "ns a contact",
    "× one core",
    "× scalar sweep",
    "× vector sweep",
    "bytes a contact",
    "% of a copy",
];

impl Row {
    fn cells(&self) -> [String; 9] {
        [
            self.solver.clone(),
            self.contacts.to_string(),
            format!("{:.0e}", self.difference),
            short(self.gpu_ns),
            short(self.one_core_ns / self.gpu_ns),
            short(self.scalar_sweep_ns / self.gpu_ns),
            short(self.vector_sweep_ns / self.gpu_ns),
            short(self.bytes),
            short(100.0 * self.bytes / self.gpu_ns / self.copy_gb_s),
        ]
    }
}

fn print(cells: [impl AsRef<str>; 9]) {
    let numbers = cells.iter().zip(HEADER).skip(1);
    let numbers =
        numbers.map(|(cell, name)| format!("  {:>1$}", cell.as_ref(), name.chars().count()));
    // The table is saved too, so a reader that has gone away is no failure.
    drop(writeln!(std::io::stdout(), "{:<17}{}", cells[0].as_ref(), String::from_iter(numbers)));
}

fn measure(lab: &mut Lab) -> Result {
    let (adapter, is_software) = match gpu::adapter() {
        Ok(adapter) => adapter,
        Err(refusal) => {
            lab.ours("refusal", refusal.to_string());
            return Ok(());
        }
    };
    let all = [1_850, 17_500, 172_000, 1_700_000];
    let sizes = lab.sized("spheres", [&[300][..], &all[..3], &all]);
    let iterations = lab.ours("GPU iterations", if is_software { COMPARED } else { 500 });
    let repeats = lab.ours("repeats", if is_software { 1 } else { 3 });
    let copy_gb_s = 1e-9 * gpu::copy_bytes_per_second()?;
    drop(writeln!(std::io::stdout(), "{adapter}: a copy moves {} GB/s", short(copy_gb_s)));
    lab.ours("adapter", adapter);
    lab.ours("software", is_software);

    print(HEADER);
    let mut rows = Vec::new();
    for spheres in sizes {
        let scene = lab.scene("packing", &format!("spheres={spheres}"))?;
        let problem = stirred(&Simulation::new(scene)?.problem()?.problem)?;
        let contacts = problem.cones().len();
        let each = |total: f64, solution: &Solution| {
            total / (solution.iterations as f64 * contacts as f64)
        };
        let pace = |solution: &Solution| each(1e9 * solution.seconds.iterate, solution);
        let fastest = |spec: &str, iterations: u64| -> Result<Solution> {
            (1..repeats).try_fold(run(&problem, spec, iterations)?, |best, _| {
                Ok(std::cmp::min_by(best, run(&problem, spec, iterations)?, |a, b| {
                    pace(a).total_cmp(&pace(b))
                }))
            })
        };
        let scalar_sweep_ns = pace(&fastest(Sweeps::NATURAL, COMPARED)?);
        let vector_sweep = fastest(Sweeps::COLORED, COMPARED)?;
        for [on_cpu, on_gpu] in METHODS {
            let timed = fastest(on_gpu, iterations)?;
            let (one_core_ns, expected) = match on_cpu {
                Sweeps::COLORED => (pace(&vector_sweep), swept_in_the_gpus_order(&problem)?),
                _ => fastest(on_cpu, COMPARED).map(|best| (pace(&best), best.impulses))?,
            };
            let difference = difference(&run(&problem, on_gpu, COMPARED)?.impulses, &expected);
            let bytes = timed.notes.iter().find(|(name, _)| name == "bytes moved");
            let row = Row {
                solver: on_cpu.into(),
                contacts,
                difference,
                set_up_s: timed.seconds.prepare,
                gpu_ns: pace(&timed),
                one_core_ns,
                scalar_sweep_ns,
                vector_sweep_ns: pace(&vector_sweep),
                bytes: each(bytes.ok_or("the solver counts no bytes")?.1.parse()?, &timed),
                copy_gb_s,
            };
            print(row.cells());
            rows.push(row);
        }
    }
    lab.save("iterations", rows)
}

/// A lattice starts in free fall, with no impulse to compare. With an irregular d, its contacts
/// open, stick and slip.
fn stirred(problem: &Problem) -> Result<Problem> {
    let free = (0..problem.rows()).map(|row| (row as f64).powi(2).sin()).collect();
    Ok(Problem::rigid(problem.cones().to_vec(), bodies(problem)?.clone(), free)?)
}

fn run(problem: &Problem, spec: &str, iterations: u64) -> Result<Solution> {
    let solution =
        signorini::solve(problem, &*solver(spec)?, Settings::fixed_iterations(iterations))?;
    if solution.iterations < iterations {
        return Err(format!("{spec}: {}", solution.reason.unwrap_or_default()).into());
    }
    Ok(solution)
}

/// The impulses of the scalar sweep, given the contacts in the order in which the GPU takes them.
fn swept_in_the_gpus_order(problem: &Problem) -> Result<Vec<f64>> {
    let rigid = bodies(problem)?;
    let (order, free) = (gpu::sweep_order(problem)?, problem.free_velocity().as_chunks::<3>().0);
    let contacts = order.iter().map(|&at| rigid.contacts().at(at)).collect();
    let reordered = Problem::rigid(
        order.iter().map(|&at| problem.cones()[at]).collect(),
        Rigid::new(rigid.bodies().to_vec(), contacts, Vec::new())?,
        order.iter().flat_map(|&at| free[at]).collect(),
    )?;
    let swept = run(&reordered, Sweeps::NATURAL, COMPARED)?.impulses;
    let mut impulses = vec![[0.0; 3]; order.len()];
    order.iter().zip(swept.as_chunks().0).for_each(|(&at, impulse)| impulses[at] = *impulse);
    Ok(impulses.into_flattened())
}

fn difference(found: &[f64], expected: &[f64]) -> f64 {
    let error: f64 = found.iter().zip(expected).map(|(a, b)| (a - b) * (a - b)).sum();
    (error / expected.iter().map(|x| x * x).sum::<f64>()).sqrt()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    if let Ok(refusal) = data.parameter::<String>("refusal") {
        page.caption(format!("Not run: {refusal}."));
        return Ok(());
    }
    let (rows, adapter): (Vec<Row>, String) =
        (data.table("iterations")?, data.parameter("adapter")?);
    page.caption(format!(
        "Lattices of spheres with irregular velocities, on this adapter: {adapter}. The difference is that from the CPU's \
         impulses after {COMPARED} iterations in the same order, relative to their length."
    ));
    if data.parameter("software")? {
        let untimed = |[solver, contacts, difference, .., bytes, _]: [String; 9]| {
            [solver, contacts, difference, bytes]
        };
        let header = untimed(HEADER.map(String::from));
        page.table(header.each_ref().map(|name| &**name), rows.iter().map(Row::cells).map(untimed));
        page.caption("Its times say nothing of a GPU, and are left out.");
        return Ok(());
    }
    let gains =
        curves(&rows, |row| (&row.solver, (row.contacts as f64, row.one_core_ns / row.gpu_ns)));
    let panel = Panel::new(Axis::log("contacts"), Axis::log("times as fast as one core"))
        .horizontal(PAPERS_GAIN, "the paper")
        .extend(gains.into_iter().map(|(solver, points)| Series::marked(solver, points)));
    page.plot("gpu", Figure::new([panel]));
    page.table(HEADER, rows.iter().map(Row::cells));
    page.caption(format!(
        "Wall time of an iteration, without set-up: the fastest of {} runs. A copy on the device \
         moves {} GB/s.",
        data.number("repeats")?,
        short(rows[0].copy_gb_s),
    ));
    page.caption(
        "These times and verdicts are of the shaders at the commit named under Run. They say \
         nothing of later shaders, which only a new run on a GPU can measure.",
    );
    Ok(())
}

const PAPERS_GAIN: f64 = 15.0;

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A GPU computes the iterates of the CPU",
        paper: "section 5.3, with a thread for each contact and a parallel reduction",
        criterion: "the relative difference is below 1e-10 at every size",
        check: |data| {
            if let Ok(refusal) = data.parameter::<String>("refusal") {
                return Ok(Finding::not_run(refusal));
            }
            let worst = largest(data.table::<Row>("iterations")?.iter().map(|row| row.difference));
            Ok(Finding::new(worst < ROUNDING, format!("at most {worst:.0e}"))
                .because("the device's 64-bit division or square root is not exact"))
        },
    },
    Claim {
        claim: "A GPU is 15 times faster than one core",
        paper: "section 5.3, on a Tesla C870",
        criterion: "on the largest problem, `pgj` gains at least that over its vector code on one core",
        check: |data| {
            if let Ok(refusal) = data.parameter::<String>("refusal") {
                return Ok(Finding::not_run(refusal));
            }
            if data.parameter("software")? {
                return Ok(Finding::not_run("the adapter is software on the CPU"));
            }
            let rows: Vec<Row> = data.table("iterations")?;
            let row = rows.iter().rfind(|row| row.solver == "pgj").ok_or("no row of pgj")?;
            let gain = row.one_core_ns / row.gpu_ns;
            let measured = format!("{} times at {} contacts", short(gain), row.contacts);
            Ok(Finding::new(gain >= PAPERS_GAIN, measured).because(
                "one core now has vector instructions, and many GPUs are slow in 64-bit floats",
            ))
        },
    },
];
