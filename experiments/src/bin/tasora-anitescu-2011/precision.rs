//! Section 6.1: the forklifts' errors at 20 and at 80 iterations.

use serde::{Deserialize, Serialize};
use signorini::multibody::Scene;
use signorini::{Law, Settings};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, largest, median, short, smallest,
    solver,
};

use crate::forklifts::{self, JACOBI, METHODS, WHEEL_KG, gauss_seidel};

pub const EXPERIMENT: Experiment =
    Experiment::new("precision", "Section 6.1: the forklifts' precision", measure, draw, CLAIMS);

/// The paper's iterations, with its errors in position (mm) and in speed (m/s).
const PAPER: [(u64, [f64; 2]); 2] = [(20, [0.031, 0.024]), (80, [0.006, 0.002])];
/// Wheels that no truck has, which show what the ratio of the masses costs.
const HEAVY_WHEEL_KG: f64 = 150.0;
/// Iterations beyond the paper's, in the same ratio.
const FURTHER: [u64; 2] = [320, 1280];
/// The solver that shows what errors are left once each step is solved, and its limit.
const TIGHT: &str = "auto";
const TIGHT_ITERATIONS: u64 = 5000;
const TOLERANCE: &str = "tolerance of `auto`";

fn heavy_wheel() -> f64 {
    HEAVY_WHEEL_KG
}

/// The largest errors of a run, in joints and contacts alike.
#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default = "gauss_seidel")]
    solver: String,
    #[serde(default = "heavy_wheel")]
    wheel_kg: f64,
    trucks: u64,
    /// The most in a step.
    iterations: u64,
    position_mm: f64,
    speed_m_s: f64,
    median_residual: Option<f64>,
}

/// What the runs differ in.
#[derive(Clone, Copy, Debug)]
struct Case {
    solver: &'static str,
    wheel_kg: f64,
    trucks: u64,
    iterations: u64,
    /// Whether every pallet lies before its truck as the first does.
    is_alike: bool,
}

impl Case {
    /// The paper's method on one truck.
    fn jacobi(iterations: u64) -> Self {
        Self { solver: JACOBI, wheel_kg: WHEEL_KG, trucks: 1, iterations, is_alike: false }
    }

    fn run(self, lab: &mut Lab) -> Result<Row> {
        let Self { solver: spec, wheel_kg, trucks, iterations, is_alike } = self;
        let mut scene = forklifts::scene(lab, trucks, wheel_kg)?;
        if is_alike {
            place_pallets_alike(&mut scene);
        }
        let steps = (lab.sized("time (s)", [0.6, 4.0, 4.0]) / scene.stepping.step).round() as u64;
        // The first solves start from no impulses, and would decide every maximum.
        let ignored = lab.ours("start left out (s)", 0.25);
        let (method, mut settings) = (solver(spec)?, Settings::fixed_iterations(iterations));
        if spec == TIGHT {
            settings.tolerance = lab.ours(TOLERANCE, 1e-6);
        }
        let (_, log) =
            lab.simulate(&format!("{self:?}"), scene, steps, |now, log: &mut Vec<_>| {
                let report = now.step(&*method, Law::CONVEX, settings)?;
                if report.time > ignored {
                    let position = largest([report.joint_drift, report.max_penetration]);
                    log.push([1e3 * position, report.speed_violation, report.residual]);
                }
                Ok(())
            })?;
        let column = |at: usize| log.iter().map(move |errors| errors[at]);
        Ok(Row {
            solver: spec.into(),
            wheel_kg,
            trucks,
            iterations,
            position_mm: largest(column(0)),
            speed_m_s: largest(column(1)),
            median_residual: Some(median(column(2))),
        })
    }
}

fn place_pallets_alike(scene: &mut Scene) {
    let pairs = Vec::from_iter(scene.group("frames").zip(scene.group("pallets")));
    let offset = scene.bodies[pairs[0].1].position - scene.bodies[pairs[0].0].position;
    for (frame, pallet) in pairs {
        scene.bodies[pallet].position = scene.bodies[frame].position + offset;
    }
}

fn measure(lab: &mut Lab) -> Result {
    let fleets = lab.sized("trucks", [vec![1, 3], vec![1, 4, 16], vec![1, 10, 100]]);
    let papers = lab.paper("iterations", PAPER.map(|row| row.0)).map(Case::jacobi);
    let mut cases = Vec::new();
    for &trucks in &fleets {
        cases.extend(papers.map(|case| Case { trucks, ..case }));
    }
    cases.extend(lab.ours("further iterations", FURTHER).map(Case::jacobi));
    let others =
        [(JACOBI, HEAVY_WHEEL_KG), (Sweeps::COLORED, WHEEL_KG), (Sweeps::COLORED, HEAVY_WHEEL_KG)];
    for (solver, wheel_kg) in others {
        cases.extend(papers.map(|case| Case { solver, wheel_kg, ..case }));
    }
    let tight = |&trucks| Case { solver: TIGHT, trucks, ..Case::jacobi(TIGHT_ITERATIONS) };
    cases.extend(fleets[..2].iter().map(tight));
    let rows = run_all(lab, &cases)?;
    lab.save("errors", rows)?;

    let alike =
        run_all(lab, &papers.map(|case| Case { trucks: fleets[1], is_alike: true, ..case }))?;
    lab.save("alike", alike)?;
    let alone = lab.each_seed([2, 4, 20], |lab| run_all(lab, &papers))?;
    lab.save("alone", alone.into_iter().flatten())
}

fn run_all(lab: &mut Lab, cases: &[Case]) -> Result<Vec<Row>> {
    cases.iter().map(|case| case.run(lab)).collect()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let line = |row: Row| {
        let name = METHODS.iter().find(|method| method.0 == row.solver).map(|method| method.1);
        [
            name.unwrap_or(&row.solver).into(),
            row.wheel_kg.to_string(),
            row.trucks.to_string(),
            row.iterations.to_string(),
            short(row.position_mm),
            short(row.speed_m_s),
            row.median_residual.map(short).unwrap_or_default(),
        ]
    };
    let published = PAPER.map(|(iterations, errors)| {
        let [position, speed] = errors.map(short);
        [
            "Jacobi, in the paper".into(),
            "not given".into(),
            "any".into(),
            iterations.to_string(),
            position,
            speed,
            String::new(),
        ]
    });
    let header = [
        "Method",
        "Wheel (kg)",
        "Trucks",
        "Iterations",
        "Position error (mm)",
        "Speed error (m/s)",
        "Median residual",
    ];
    page.table(header, published.into_iter().chain(data.table("errors")?.into_iter().map(line)));
    page.caption(format!(
        "The largest error at any joint or contact over the first {} s of the manoeuvre: approach, \
         lift, tilt and drive off. The frame weighs 1,200 kg. Wheels of 150 kg are not believable, \
         and only show what the ratio of the masses costs.",
        data.number("time (s)")?
    ));
    if has_controls(data) {
        page.caption(format!(
            "Zero impulses have a residual of 1. `{TIGHT}` stops at {:e}, and shows what errors are \
             left once the steps are solved.",
            data.number(TOLERANCE)?
        ));
    }
    Ok(())
}

/// Data of an earlier version has no tight solve and no control runs.
fn has_controls(data: &Data) -> bool {
    data.has("alone")
}

/// The run of one truck.
fn run_of(data: &Data, solver: &str, wheel_kg: f64, iterations: u64) -> Result<Row> {
    let wanted = |row: &Row| {
        (&*row.solver, row.wheel_kg, row.trucks, row.iterations)
            == (solver, wheel_kg, 1, iterations)
    };
    data.table("errors")?.into_iter().find(wanted).ok_or_else(|| data.lacks(solver))
}

/// How many times Jacobi's errors in position and in speed fall from `few` iterations to `many`.
fn gains(data: &Data, few: u64, many: u64) -> Result<[f64; 2]> {
    let [few, many] = [few, many].map(|iterations| run_of(data, JACOBI, WHEEL_KG, iterations));
    let (few, many) = (few?, many?);
    Ok([few.position_mm / many.position_mm, few.speed_m_s / many.speed_m_s])
}

/// At each of the paper's limits, the largest error in position of these runs over the smallest.
fn factors(rows: &[Row]) -> [f64; 2] {
    PAPER.map(|(limit, _)| {
        let own = || rows.iter().filter(|row| row.iterations == limit).map(|row| row.position_mm);
        largest(own()) / smallest(own())
    })
}

/// What other masses and other solvers leave of the error in position at 20 iterations.
fn by_method_and_mass(data: &Data) -> Result<String> {
    let left = |solver, wheel_kg, iterations| {
        run_of(data, solver, wheel_kg, iterations).map(|run| short(run.position_mm))
    };
    let mut cause = format!(
        "method and masses both matter: heavy wheels leave {} mm, Gauss-Seidel {} mm, and the two \
         together {} mm",
        left(JACOBI, HEAVY_WHEEL_KG, 20)?,
        left(Sweeps::COLORED, WHEEL_KG, 20)?,
        left(Sweeps::COLORED, HEAVY_WHEEL_KG, 20)?,
    );
    if has_controls(data) {
        cause += &format!("; a tight solve leaves {} mm", left(TIGHT, WHEEL_KG, TIGHT_ITERATIONS)?);
    }
    Ok(cause)
}

/// How far the paper's iterations get, and what four times as many gain from there on.
fn by_convergence(data: &Data) -> Result<String> {
    let residual = |iterations| {
        let run = run_of(data, JACOBI, WHEEL_KG, iterations)?;
        run.median_residual.map(short).ok_or_else(|| data.lacks("median residual"))
    };
    let [more, most] = FURTHER;
    let (next, last) = (gains(data, 80, more)?.map(short), gains(data, more, most)?.map(short));
    Ok(format!(
        "the median step's residual only goes from {} to {}, where zero impulses have 1; from 80 \
         iterations to {more} the errors fall {} and {} times, and from there to {most}, {} and {}",
        residual(20)?,
        residual(80)?,
        next[0],
        next[1],
        last[0],
        last[1],
    ))
}

/// How the error in position varies without a fleet, without misplaced pallets, and once solved.
fn by_chance(data: &Data) -> Result<String> {
    let (alone, mut alike): (Vec<Row>, Vec<Row>) = (data.table("alone")?, data.table("alike")?);
    let trucks = alike[0].trucks;
    for (limit, _) in PAPER {
        alike.push(run_of(data, JACOBI, WHEEL_KG, limit)?);
    }
    let tight = data.table::<Row>("errors")?.into_iter().filter(|row| row.solver == TIGHT);
    let tight = Vec::from_iter(tight.map(|row| row.position_mm));
    let ([few, many], [few_alike, many_alike]) =
        (factors(&alone).map(short), factors(&alike).map(short));
    Ok(format!(
        "a lone truck's error varies by a factor of {few} at 20 iterations and {many} at 80, over \
         {} places of its pallet, and a fleet has the worst of its trucks; between 1 truck and \
         {trucks} the factors are {few_alike} and {many_alike} with all pallets placed alike, and {} \
         with a tight solve",
        data.number("seeds")?,
        short(largest(tight.clone()) / smallest(tight)),
    ))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "20 iterations of Jacobi hold a truck together to hundredths of a millimetre",
        paper: "section 6.1: 0.031 mm and 0.024 m/s",
        criterion: "both errors are at most ten times the paper's, since it gives no masses",
        check: |data| {
            let Row { position_mm: position, speed_m_s: speed, .. } =
                run_of(data, JACOBI, WHEEL_KG, 20)?;
            let holds = position <= 10.0 * PAPER[0].1[0] && speed <= 10.0 * PAPER[0].1[1];
            let measured = format!("{} mm and {} m/s", short(position), short(speed));
            Ok(Finding::new(holds, measured).explained(by_method_and_mass(data)?))
        },
    },
    Claim {
        claim: "80 iterations are several times more precise than 20",
        paper: "5.2 times in position, 12 times in speed",
        criterion: "with Jacobi on one truck, both errors fall at least half as many times",
        check: |data| {
            let gains = gains(data, 20, 80)?;
            let holds = (0..2).all(|at| gains[at] >= 0.5 * PAPER[0].1[at] / PAPER[1].1[at]);
            let measured =
                format!("{} times in position, {} in speed", short(gains[0]), short(gains[1]));
            let finding = Finding::new(holds, measured);
            Ok(match has_controls(data) {
                true => finding.explained(by_convergence(data)?),
                false => {
                    finding.because("even 80 iterations are far from converged on these masses")
                }
            })
        },
    },
    Claim {
        claim: "The precision does not depend on the number of trucks",
        paper: "section 6.1",
        criterion: "at each limit, Jacobi's position errors in all fleets are within a factor of 1.5",
        check: |data| {
            let mut rows: Vec<Row> = data.table("errors")?;
            rows.retain(|row| row.solver == JACOBI && row.wheel_kg == WHEEL_KG);
            rows.first().ok_or_else(|| data.lacks(JACOBI))?;
            let factor = largest(factors(&rows));
            let finding = Finding::new(factor <= 1.5, format!("a factor of {}", short(factor)));
            Ok(match has_controls(data) {
                true => finding.explained(by_chance(data)?),
                false => finding.because(
                    "the pallets lie differently, so a larger fleet has a worse worst case",
                ),
            })
        },
    },
];
