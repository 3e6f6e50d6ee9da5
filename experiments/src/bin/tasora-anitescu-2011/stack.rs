//! The benchmark of section 6.2: spheres that have settled in a box.

use signorini::harness::plot::{Axis, Panel, Series};
use signorini::multibody::{Scene, Simulation};
use signorini::{Form, Problem, Rigid};
use signorini_experiments::{Data, Histories, Iterate, Lab, Result, Sweeps, mean};

pub const RADIUS: f64 = 1.6;

/// The two errors of an iterate that the figures show: the paper's, and the judge's.
pub const SPEED: Measure = ("speed violation (m/s)", |row| row.speed_violation_m_s);
pub const RESIDUAL: Measure = ("residual", |row| row.residual);

/// An axis label and its value.
pub type Measure = (&'static str, fn(&Iterate) -> f64);

/// The paper's box.
pub fn settled(lab: &mut Lab) -> Result<Simulation> {
    let width = lab.scaled("box width (m)", [11.0, 20.0, 20.0]);
    settled_in(lab, width)
}

/// The spheres at rest in a square box of this width.
pub fn settled_in(lab: &mut Lab, width: f64) -> Result<Simulation> {
    let keys = format!(
        "spheres={} radius={} mass={} mu={} fraction={} step={} width={width} start=random",
        lab.scaled("spheres", [60, 220, 220]),
        lab.paper("radius (m)", RADIUS),
        lab.paper("mass (kg)", 10.0),
        lab.paper("friction", 0.4),
        lab.paper("first volume fraction", 0.4),
        lab.ours("step while settling (s)", 0.01),
    );
    let scene = lab.scene("packing", &keys)?;
    let seconds = lab.scaled("settling time (s)", [3.0, 5.0, 5.0]);
    let solver = lab.paper("solver", Sweeps::NATURAL);
    let sweeps = Sweeps::new(solver, lab.sized("iterations while settling", [30, 80, 80]))?;
    Ok(sweeps.run(lab, &format!("settling in {width} m"), scene, seconds)?.0)
}

/// The paper's "sample time step" for each seed: the problem of the step after settling.
pub fn sample_problems(lab: &mut Lab) -> Result<Vec<Problem>> {
    lab.each_seed([1, 3, 5], |lab| Ok(settled(lab)?.problem()?.problem))
}

/// The bodies and contacts of a packing's problem.
pub fn bodies(problem: &Problem) -> Result<&Rigid> {
    match problem.form() {
        Form::Rigid(rigid) => Ok(rigid),
        _ => Err("a packing has rigid bodies".into()),
    }
}

/// A scene that starts where the simulation is now, so that it can go on with other settings.
pub fn continued(simulation: &Simulation) -> Scene {
    let mut scene = simulation.scene().clone();
    for (index, state) in simulation.movable_bodies() {
        let body = &mut scene.bodies[index];
        (body.position, body.velocity) = (state.position, state.velocity);
        body.angular_velocity = state.angular_velocity;
    }
    scene
}

/// The deepest overlap in metres, averaged over the second half of a run. The first half lets the
/// stack adjust to the scene's settings.
pub fn steady_penetration(scene: Scene, iterations: u64, seconds: f64) -> Result<f64> {
    let count = (seconds / scene.stepping.step).round() as u64;
    let sweeps = Sweeps::new(Sweeps::NATURAL, iterations)?;
    let steps = sweeps.steps(&mut Simulation::new(scene)?, count)?;
    Ok(mean(steps[steps.len() / 2..].iter().map(|step| step.penetration_m)))
}

/// The word for a value of `warm_start`.
pub fn start_name(warm: bool) -> &'static str {
    if warm { "warm start" } else { "cold start" }
}

/// An error against the iteration, with a curve for each solver.
pub fn convergence(histories: &Histories, (label, error): Measure) -> Panel {
    panel(Axis::log(label), histories.series(error))
}

/// Curves against the iteration.
pub fn panel(error: Axis, curves: impl IntoIterator<Item = Series>) -> Panel {
    Panel::new(Axis::linear("iteration").starting_at(0.0), error).extend(curves)
}

/// The last speed violation under each of these labels, for each seed.
pub fn last_violations<const N: usize>(data: &Data, labels: [&str; N]) -> Result<Vec<[f64; N]>> {
    Histories::map_each(data, |histories| {
        let mut last = [0.0; N];
        for (value, label) in last.iter_mut().zip(labels) {
            *value = histories.last(label)?.speed_violation_m_s;
        }
        Ok(last)
    })
}
