//! The benchmark of section 5.1: spheres in a shaken box.

use signorini::multibody::{Scene, Simulation};
use signorini_experiments::{Finding, Lab, Result, Sweeps, largest, mean, short};

/// Of a sphere, in metres: the paper's unit of length, d.
pub const DIAMETER: f64 = 0.026;

/// The penetration that the paper calls negligible, in diameters.
pub const NEGLIGIBLE: f64 = 0.002;

/// The paper's step is 2π/(50Ω), and so is the scene's.
pub const STEPS_PER_CYCLE: usize = 50;

/// The paper's largest amplitude, at our frequency.
pub fn scene(lab: &mut Lab, keys: &str) -> Result<Scene> {
    let (frequency, amplitude) =
        (lab.ours("frequency (Hz)", 10.0), lab.paper("amplitude (m)", 0.01));
    with_vibration(lab, &format!("{keys} frequency={frequency} amplitude={amplitude}"))
}

/// `keys` give the vibration.
pub fn with_vibration(lab: &mut Lab, keys: &str) -> Result<Scene> {
    let keys = format!(
        "{keys} radius={} mass={} mu={}",
        0.5 * lab.paper("diameter d (m)", DIAMETER),
        lab.paper("mass (kg)", 0.01),
        lab.paper("friction", 0.3),
    );
    lab.ours("box", "square, driven vertically, 4/3 as wide as the bed is deep");
    lab.ours("warm start", true);
    lab.scene("shaker", &keys)
}

/// The paper's iterations in each step.
pub fn sweeps(lab: &mut Lab, spec: &str) -> Result<Sweeps> {
    Sweeps::new(spec, lab.paper("iterations", 40))
}

/// So many equal spheres, after they have been shaken for this long.
pub fn shaken(lab: &mut Lab, spheres: u64, seconds: f64) -> Result<Simulation> {
    let scene = scene(lab, &format!("spheres={spheres} intruders=0"))?;
    let sweeps = sweeps(lab, Sweeps::COLORED)?;
    Ok(sweeps.watch(lab, &format!("shaking {spheres}"), scene, seconds, |_, _, ()| ())?.0)
}

/// Whether the penetration of every step, in diameters, is [`NEGLIGIBLE`].
pub fn stays_negligible(depths: &[f64]) -> Finding {
    let worst = largest(depths.iter().copied());
    let within = 100.0 * mean(depths.iter().map(|&depth| f64::from(depth < NEGLIGIBLE)));
    let measured = format!("{} d at worst; {within:.0}% of the steps are under", short(worst));
    Finding::new(worst < NEGLIGIBLE, measured).because(
        "when the bed lands, the last step's impulses are no guide, and 40 sweeps cannot carry the \
         impact through it; the paper gives neither its frequency nor its box",
    )
}

/// The paper's "sample time step". While the bed is in flight the problem is easy, and a flight can
/// outlast a cycle. So this takes the step of the next three cycles with the most active contacts.
pub fn hardest_step(lab: &mut Lab, spheres: u64) -> Result<Simulation> {
    let seconds = lab.sized("shaking before (s)", [0.1, 0.5, 1.0]);
    let mut simulation = shaken(lab, spheres, seconds)?;
    let sweeps = sweeps(lab, Sweeps::COLORED)?;
    let ahead = sweeps.steps(&mut simulation.clone(), 3 * STEPS_PER_CYCLE as u64)?;
    let hardest = (0..).zip(ahead).max_by_key(|(_, step)| step.active_contacts);
    sweeps.steps(&mut simulation, hardest.map_or(0, |(before, _)| before))?;
    Ok(simulation)
}
