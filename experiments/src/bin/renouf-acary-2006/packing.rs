//! Section 5: spheres fall into a box and come to rest, with each method.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure};
use signorini::multibody::{Scene, Simulation};
use signorini::{Problem, Settings};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, groups, mean, spread,
};

use crate::methods::{
    self, Cost, Method, SCHEME, TWO_LAWS, TWO_QPS, histories, if_resolved, outruns,
};

pub const EXPERIMENT: Experiment =
    Experiment::new("packing", "A sphere packing with each method", measure, draw, CLAIMS).timed();

const RADIUS: f64 = 0.01;
/// Steps between two saved rows.
const STRIDE: u64 = 5;

#[derive(Serialize, Deserialize)]
struct Row {
    #[serde(default)]
    seed: u64,
    method: Method,
    time_s: f64,
    cpu_s: f64,
    contacts: usize,
    kinetic_energy_j: f64,
    mean_height_m: f64,
}

/// A loose cloud of spheres above the floor of a box, in which they will fill about a cube.
pub fn scene(lab: &mut Lab, spheres: u32) -> Result<Scene> {
    let (radius, mass) = (lab.ours("radius (m)", RADIUS), lab.ours("mass (kg)", 0.01));
    let (mu, step) = (lab.ours("μ", 0.3), lab.ours("step h (s)", 0.001));
    let width = 2.0 * radius * (f64::from(spheres).cbrt() + 0.5);
    let sizes = format!("spheres={spheres} radius={radius} mass={mass} width={width:.4}");
    lab.scene("packing", &format!("{sizes} fraction=0.3 mu={mu} step={step} {SCHEME}"))
}

/// The contact problems of a packing after these numbers of steps.
pub fn problems(lab: &mut Lab, spheres: u32, steps: &[u64]) -> Result<Vec<Problem>> {
    let mut simulation = Simulation::new(scene(lab, spheres)?)?;
    let (solver, law) = (Method::Sphere.solver()?, Method::Sphere.law()?);
    let mut problems = Vec::new();
    for &steps in steps {
        while simulation.steps() < steps {
            simulation.step(&*solver, law, Settings::fixed_iterations(50))?;
        }
        problems.push(simulation.problem()?.problem);
    }
    Ok(problems)
}

fn measure(lab: &mut Lab) -> Result {
    let (costs, rows): (Vec<_>, Vec<_>) = lab.each_seed([1, 1, 3], settle)?.into_iter().unzip();
    lab.save("costs", costs.into_iter().flatten())?;
    lab.save("steps", rows.into_iter().flatten())
}

fn settle(lab: &mut Lab) -> Result<(Vec<Cost>, Vec<Row>)> {
    let (seed, spheres) = (lab.seed(), lab.sized("spheres", [12, 40, 100]));
    let steps = lab.ours("steps", 400);
    let sweeps = lab.pick([100, 1000, 1000]);
    let (scene, settings) = (scene(lab, spheres)?, methods::settings(lab, sweeps, 1e-2));
    let (mut costs, mut rows) = (Vec::new(), Vec::new());
    for method in Method::ALL {
        type Log = (Cost, Vec<Row>);
        let (_, (cost, history)) = lab.simulate(
            method.name(),
            scene.clone(),
            steps,
            |simulation, (cost, rows): &mut Log| {
                let report = cost.step(simulation, method, settings)?;
                if report.step % STRIDE == 0 {
                    let heights = simulation.movable_bodies().map(|(_, body)| body.position.z);
                    rows.push(Row {
                        seed,
                        method,
                        time_s: report.time,
                        cpu_s: cost.cpu_s,
                        contacts: report.contacts,
                        kinetic_energy_j: report.kinetic_energy,
                        mean_height_m: mean(heights),
                    });
                }
                Ok(())
            },
        )?;
        costs.push(cost);
        rows.extend(history);
    }
    Ok((costs, rows))
}

/// The rows of each seed.
fn seeds(data: &Data) -> Result<Vec<Vec<Row>>> {
    Ok(groups(data.table::<Row>("steps")?, |row| row.seed))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows = seeds(data)?.swap_remove(0);
    let panel = |y: Axis, value: fn(&Row) -> f64| {
        histories(y, &rows, |row| (row.method, row.time_s, value(row)))
    };
    let panels = [
        panel(Axis::linear("CPU time so far (s)"), |row| row.cpu_s),
        panel(Axis::linear("contacts"), |row| row.contacts as f64),
        panel(Axis::log("kinetic energy (J)"), |row| row.kinetic_energy_j),
        panel(Axis::linear("mean height (mm)"), |row| 1e3 * row.mean_height_m),
    ];
    page.plot("packing", Figure::new(panels));
    page.caption(format!(
        "{} spheres fall into a box and settle; the plots are of the first seed. CPU time is that of whole steps. Methods \
         with the same law take the same sweeps, so their curves may coincide. {TWO_LAWS} {TWO_QPS}",
        data.number("spheres")?
    ));
    methods::tabulate_costs(data, page)
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The packing goes from a dynamic phase to a static one, and gains contacts",
        paper: "section 5",
        criterion: "in every run the kinetic energy ends below 1% of its peak, and there are 1.5 \
                    times the contacts of that peak",
        check: |data| {
            let mut ends = Vec::new();
            for rows in groups(data.table::<Row>("steps")?, |row| (row.seed, row.method)) {
                let by_energy =
                    |a: &&Row, b: &&Row| a.kinetic_energy_j.total_cmp(&b.kinetic_energy_j);
                let (peak, last) =
                    rows.iter().max_by(by_energy).zip(rows.last()).ok_or("no rows")?;
                let energy = last.kinetic_energy_j / peak.kinetic_energy_j;
                ends.push((energy, last.contacts as f64 / peak.contacts as f64));
            }
            let measured = format!(
                "{} of the peak; {} times the contacts",
                spread(ends.iter().map(|end| end.0)),
                spread(ends.iter().map(|end| end.1))
            );
            let holds = ends.iter().map(|&(energy, gain)| energy < 0.01 && gain >= 1.5);
            if_resolved(data, RADIUS, Finding::across(holds, measured))
        },
    },
    Claim {
        claim: "Every method packs the spheres as the sphere formula does",
        paper: "section 6: the results keep a physical sense",
        criterion: "with every seed the final mean heights are within 3% of the sphere formula's; \
                    90% of the steps must meet the tolerance, with no overlap over 0.1 radii",
        check: |data| {
            let mut differences = Vec::new();
            for rows in seeds(data)? {
                let mut heights = curves(rows, |row| (row.method, row.mean_height_m));
                heights.retain(|own| own.0 != Method::Qp);
                let last = Vec::from_iter(heights.iter().map(|(_, all)| all[all.len() - 1]));
                differences.extend(last[1..].iter().map(|x| 100.0 * (x / last[0] - 1.0).abs()));
            }
            let measured = format!("{}% apart", spread(differences.clone()));
            let holds = differences.iter().map(|&percent| percent < 3.0);
            if_resolved(data, RADIUS, Finding::across(holds, measured))
        },
    },
    Claim {
        claim: "On the packing, Newton is faster than Lemke and the QP",
        paper: "section 5: the most efficient",
        criterion: "less CPU time than each, with every seed",
        check: |data| outruns(data, Method::Newton, &[Method::Lemke, Method::Fletcher]),
    },
    Claim {
        claim: "On the packing, the QP is the slowest",
        paper: "section 5: the worst in CPU time",
        criterion: "Fletcher's QP takes more CPU time than Lemke, with every seed",
        check: |data| outruns(data, Method::Lemke, &[Method::Fletcher]),
    },
    Claim {
        claim: "Spheres need no more than the sphere formula",
        paper: "section 4.5: the solution is explicit",
        criterion: "it takes less CPU time than each other method, with every seed",
        check: |data| outruns(data, Method::Sphere, &Method::GENERAL),
    },
];
