//! The bowling ball of section 3, thrown without spin.

use serde::{Deserialize, Serialize};
use signorini::Law;
use signorini::multibody::Vector;
use signorini_experiments::{Lab, Result, largest, solver};

/// The names of the parameters that figures read back.
pub const MU: &str = "μ";
pub const SPEED: &str = "speed (m/s)";
pub const DROP: &str = "drop (m)";

const RADIUS: f64 = 0.108;
/// Wider than any gap at which the ball floats, so that the contact is always in the problem.
const ENVELOPE: f64 = 0.05;
/// Gaps and speeds below this, in metres and m/s, are rounding error.
pub const NIL: f64 = 1e-8;

/// How the ball is thrown and stepped.
#[derive(Clone, Copy)]
pub struct Throw {
    pub law: Law,
    pub mu: f64,
    pub speed: f64,
    /// The gap at release.
    pub drop: f64,
    pub step: f64,
    pub duration: f64,
}

/// The ball at the end of a step.
#[derive(Serialize, Deserialize)]
pub struct Moment {
    pub time: f64,
    pub gap: f64,
    pub slip: f64,
    /// Whether the lane pushed on it.
    pub loaded: bool,
}

impl Throw {
    /// Under the convex law, from a little above the lane.
    pub fn declare(lab: &mut Lab, step: f64) -> Self {
        lab.ours("radius (m)", RADIUS);
        Self {
            law: Law::CONVEX,
            mu: lab.ours(MU, 0.2),
            speed: lab.ours(SPEED, 8.0),
            drop: lab.ours(DROP, 0.02),
            step,
            duration: lab.ours("duration (s)", 1.5),
        }
    }

    pub fn roll(self, lab: &mut Lab) -> Result<Vec<Moment>> {
        let Self { law, mu, speed, drop, step, duration } = self;
        let keys = format!("mu={mu} speed={speed} step={step} radius={RADIUS} envelope={ENVELOPE}");
        let mut scene = lab.scene("bowling", &keys)?;
        let ball = scene.find("ball").ok_or("the scene has no ball")?;
        scene.bodies[ball].position.z += drop;

        // One contact of a sphere has a closed form, so the solver adds no error of its own.
        let (solver, settings) = (solver("nsgs-sphere")?, scene.solving.settings());
        let label = format!("{law}, μ = {mu}, h = {step}, from {drop}");
        let steps = (duration / step).round() as u64;
        let (_, moments) = lab.simulate(&label, scene, steps, |simulation, log: &mut Vec<_>| {
            let report = simulation.step(&*solver, law, settings)?;
            let state = simulation.bodies()[ball];
            let at_lane = state.velocity - state.angular_velocity.cross(&Vector::z()) * RADIUS;
            log.push(Moment {
                time: report.time,
                gap: state.position.z - RADIUS,
                slip: at_lane.xy().norm(),
                loaded: report.active_contacts > 0,
            });
            Ok(())
        })?;
        Ok(moments)
    }
}

/// The widest gap since the lane first pushed on the ball.
pub fn lift(moments: &[Moment]) -> f64 {
    largest(moments.iter().skip_while(|now| !now.loaded).map(|now| now.gap.abs()))
}
