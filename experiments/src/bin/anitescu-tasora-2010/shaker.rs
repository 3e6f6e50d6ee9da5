//! The benchmark of section 5.1: spheres in a shaken box.

use signorini::multibody::{Scene, Simulation};
use signorini_experiments::{Lab, Result, Sweeps};

/// Of a sphere, in metres: the paper's unit of length, d.
pub const DIAMETER: f64 = 0.026;

/// The penetration that the paper calls negligible, in diameters.
pub const NEGLIGIBLE: f64 = 0.002;

/// The paper's step is 2π/(50Ω), and so is the scene's.
pub const STEPS_PER_CYCLE: usize = 50;

/// A way to shake: its name, the frequency in Hz and the amplitude in mm.
pub type Vibration = (&'static str, f64, f64);

/// The paper gives no frequency, and amplitudes "up to" 10 mm. These peak at 4 g and at 2.4 g.
pub const VIBRATIONS: [Vibration; 2] = [("strong", 10.0, 10.0), ("gentle", 20.0, 1.5)];

/// The keys of a scene for a vibration.
pub fn vibration_keys(lab: &mut Lab, (name, frequency, millimetres): Vibration) -> String {
    lab.ours(&format!("{name} vibration (Hz, mm)"), [frequency, millimetres]);
    format!("frequency={frequency} amplitude={}", millimetres / 1e3)
}

/// The key of a scene for the paper's scheme, equation 10: each step undoes the whole overlap.
pub fn scheme(lab: &mut Lab) -> &'static str {
    lab.paper("stabilisation", "Φ/h");
    "stabilization=scaled"
}

/// The paper's largest amplitude, at our frequency.
pub fn scene(lab: &mut Lab, keys: &str) -> Result<Scene> {
    let (frequency, amplitude) =
        (lab.ours("frequency (Hz)", 10.0), lab.paper("amplitude (m)", 0.01));
    with_vibration(lab, &format!("{keys} frequency={frequency} amplitude={amplitude}"))
}

/// `keys` give the vibration.
pub fn with_vibration(lab: &mut Lab, keys: &str) -> Result<Scene> {
    let keys = format!(
        "{keys} {} radius={} mass={} mu={}",
        scheme(lab),
        0.5 * lab.paper("diameter d (m)", DIAMETER),
        lab.paper("mass (kg)", 0.01),
        lab.paper("friction", 0.3),
    );
    lab.ours("box", "square, driven vertically, 4/3 as wide as the bed is deep");
    lab.ours("warm start", true);
    lab.scene("shaker", &keys)
}

/// The paper's algorithm 1, with its iterations in each step.
pub fn sweeps(lab: &mut Lab) -> Result<Sweeps> {
    let spec = lab.paper("solver", Sweeps::NATURAL);
    sweeps_of(lab, spec)
}

/// The paper's iterations in each step, of the solver that `spec` describes.
pub fn sweeps_of(lab: &mut Lab, spec: &str) -> Result<Sweeps> {
    Sweeps::new(spec, lab.paper("iterations", 40))
}

/// So many equal spheres, after they have been shaken for this long.
pub fn shaken(lab: &mut Lab, spheres: u64, seconds: f64) -> Result<Simulation> {
    let scene = scene(lab, &format!("spheres={spheres} intruders=0"))?;
    // Only the state is wanted, so the contacts are swept in the order that is fastest.
    let solver = lab.ours("solver while shaking before", Sweeps::COLORED);
    let sweeps = sweeps_of(lab, solver)?;
    Ok(sweeps.watch(lab, &format!("shaking {spheres}"), scene, seconds, |_, _, ()| ())?.0)
}

/// The paper's "sample time step". While the bed is in flight the problem is easy, and a flight can
/// outlast a cycle. So this takes the step of the next three cycles with the most active contacts.
pub fn hardest_step(lab: &mut Lab, spheres: u64) -> Result<Simulation> {
    let seconds = lab.sized("shaking before (s)", [0.1, 0.5, 1.0]);
    let mut simulation = shaken(lab, spheres, seconds)?;
    let sweeps = sweeps(lab)?;
    let ahead = sweeps.steps(&mut simulation.clone(), 3 * STEPS_PER_CYCLE as u64)?;
    let hardest = (0..).zip(ahead).max_by_key(|(_, step)| step.active_contacts);
    sweeps.steps(&mut simulation, hardest.map_or(0, |(before, _)| before))?;
    Ok(simulation)
}
