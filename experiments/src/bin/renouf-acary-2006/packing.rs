//! Section 5: spheres fall into a box and come to rest, with each method.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure};
use signorini::multibody::{Scene, Simulation};
use signorini::{Problem, Settings};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, largest, mean, short, smallest,
};

use crate::methods::{self, Cost, Method, SCHEME, TWO_LAWS, histories, outruns};

pub const EXPERIMENT: Experiment =
    Experiment::new("packing", "A sphere packing with each method", measure, draw, CLAIMS).timed();

const RADIUS: f64 = 0.01;
/// Steps between two saved rows.
const STRIDE: u64 = 5;

#[derive(Serialize, Deserialize)]
struct Row {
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
    let spheres = lab.sized("spheres", [12, 80, 300]);
    let steps = lab.ours("steps", 500);
    let (scene, settings) = (scene(lab, spheres)?, methods::settings(lab, 100, 1e-4));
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
    lab.save("costs", costs)?;
    lab.save("steps", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("steps")?;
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
        "{} spheres fall into a box and settle. CPU time is that of whole steps. Methods \
         with the same law take the same sweeps, so their curves may coincide. {TWO_LAWS}",
        data.number("spheres")?
    ));
    methods::tabulate_costs(data, page)
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The packing goes from a dynamic phase to a static one, and gains contacts",
        paper: "section 5",
        criterion: "with each method the kinetic energy ends below 1% of its peak, and there are \
                    more contacts than at that peak",
        check: |data| {
            let (mut energies, mut gains) = (Vec::new(), Vec::new());
            for (_, rows) in curves(data.table::<Row>("steps")?, |row| (row.method, row)) {
                let by_energy =
                    |a: &&Row, b: &&Row| a.kinetic_energy_j.total_cmp(&b.kinetic_energy_j);
                let (peak, last) =
                    rows.iter().max_by(by_energy).zip(rows.last()).ok_or("no rows")?;
                energies.push(last.kinetic_energy_j / peak.kinetic_energy_j);
                gains.push(last.contacts as f64 / peak.contacts as f64);
            }
            let (energy, gain) = (largest(energies), smallest(gains));
            let measured =
                format!("at most {} of the peak; {gain:.1} times the contacts", short(energy));
            Ok(Finding::new(energy < 0.01 && gain > 1.0, measured))
        },
    },
    Claim {
        claim: "Every method packs the spheres as the sphere formula does",
        paper: "section 6: the results keep a physical sense",
        criterion: "the final mean heights are within 5% of the sphere formula's",
        check: |data| {
            let heights =
                curves(data.table::<Row>("steps")?, |row| (row.method, row.mean_height_m));
            let last: Vec<f64> =
                heights.iter().filter_map(|(_, all)| all.last().copied()).collect();
            let spread = largest(last.iter().map(|height| (height / last[0] - 1.0).abs()));
            Ok(Finding::new(spread < 0.05, format!("within {}%", short(100.0 * spread))))
        },
    },
    Claim {
        claim: "On the packing, Newton is faster than Lemke and the QP",
        paper: "section 5: the most efficient",
        criterion: "less CPU time than each",
        check: |data| outruns(data, Method::Newton, &[Method::Lemke, Method::Qp]),
    },
    Claim {
        claim: "On the packing, the QP is the slowest",
        paper: "section 5: the worst in CPU time",
        criterion: "more CPU time than Lemke",
        check: |data| outruns(data, Method::Lemke, &[Method::Qp]),
    },
    Claim {
        claim: "Spheres need no more than the sphere formula",
        paper: "section 4.5: the solution is explicit",
        criterion: "less CPU time than each other method",
        check: |data| outruns(data, Method::Sphere, &Method::GENERAL),
    },
];
