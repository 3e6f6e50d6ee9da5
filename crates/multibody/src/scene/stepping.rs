//! How a scene is stepped.

use serde::{Deserialize, Serialize};
use signorini_problem::{OptionError, Options};

use crate::error::{Checked, not_negative, positive, require};

/// The time step and the scheme.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Stepping {
    /// h, in seconds.
    pub step: f64,
    /// The largest gap that makes a contact between slow bodies. Faster ones reach as far as they
    /// travel in a step. By default a tenth of the half thickness of the thinner movable body.
    pub envelope: Option<f64>,
    /// The scheme.
    pub scheme: Scheme,
    /// How penetration and joint drift are undone.
    pub stabilization: Stabilization,
    /// The θ of [`Scheme::MoreauJean`], from 0.5 to 1.
    pub theta: f64,
    /// Whether each solve starts from the impulses of the step before.
    pub warm_start: bool,
}

/// A time-stepping scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scheme {
    /// Anitescu and Tasora (2010): every contact in the envelope has `Φ/h` added to its normal
    /// velocity, and positions follow the new velocities. Impacts are plastic.
    AnitescuTasora,
    /// The θ-method with Newton's impact law in Moreau's form, as in Renouf and Acary (2006).
    /// Impulses act once the bodies have flown for the share 1 − θ of the step.
    MoreauJean,
}

/// A remedy for penetration and joint drift. The first three are those of section 5.2 of Tasora and Anitescu (2011).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Stabilization {
    /// Each step undoes a share of the error.
    Scaled {
        /// From 0 to 1; 1 is the scheme of the 2010 paper.
        factor: f64,
    },
    /// Each step undoes the whole error, but no faster than a given speed.
    Clamped {
        /// In m/s, and in rad/s for angles.
        speed: f64,
    },
    /// Velocities ignore the error. A second, frictionless solve then corrects the positions.
    Post {
        /// The most iterations of that solve.
        iterations: u64,
    },
    /// Velocities ignore the error, but follow the curvature of the constraints. The stepper's own
    /// frictionless sweeps then correct the positions.
    Split {
        /// The sweeps that every island gets, unless it is done sooner.
        sweeps: u64,
    },
    /// As [`Split`](Self::Split), with no correction at all.
    None,
}

const DEFAULT_SPEED: f64 = 1.0;
const DEFAULT_POST_ITERATIONS: u64 = 40;
const DEFAULT_SPLIT_SWEEPS: u64 = 10;

impl Default for Stepping {
    fn default() -> Self {
        Self::new(0.01)
    }
}

impl Stepping {
    /// The Anitescu–Tasora scheme with this step, split stabilisation and a warm start.
    pub fn new(step: f64) -> Self {
        Self {
            step,
            envelope: None,
            scheme: Scheme::AnitescuTasora,
            stabilization: Stabilization::Split { sweeps: DEFAULT_SPLIT_SWEEPS },
            theta: 0.5,
            warm_start: true,
        }
    }

    /// These settings, changed by the keys that every scene takes.
    pub fn read(self, options: &mut Options) -> Result<Self, OptionError> {
        use Stabilization::{Clamped, Post, Scaled, Split};
        let step = options.positive("step", self.step, "time step, s")?;
        let help = "largest gap that makes a contact between slow bodies, m";
        let envelope = match self.envelope {
            Some(envelope) => Some(options.number("envelope", envelope, 0.0.., help)?),
            None => options.optional_number("envelope", 0.0.., help)?,
        };
        let mut schemes =
            [("anitescu-tasora", Scheme::AnitescuTasora), ("moreau-jean", Scheme::MoreauJean)];
        schemes.sort_by_key(|choice| choice.1 != self.scheme);
        let scheme = options.choice("scheme", &schemes, "time-stepping scheme")?;
        let theta = options.number("theta", self.theta, 0.5..=1.0, "θ of moreau-jean")?;

        let (mut speed, mut factor) = (DEFAULT_SPEED, 1.0);
        let (mut iterations, mut sweeps) = (DEFAULT_POST_ITERATIONS, DEFAULT_SPLIT_SWEEPS);
        let own;
        match self.stabilization {
            Clamped { speed: given } => (own, speed) = (0, given),
            Scaled { factor: given } => (own, factor) = (1, given),
            Post { iterations: given } => (own, iterations) = (2, given),
            Split { sweeps: given } => (own, sweeps) = (3, given),
            Stabilization::None => own = 4,
        }
        // Giving a remedy's parameter selects that remedy.
        let keys = ["recovery_speed", "recovery_factor", "post_iterations", "split_sweeps"];
        let default = keys.iter().position(|key| options.is_given(key)).unwrap_or(own);
        let mut kinds = [("clamped", 0), ("scaled", 1), ("post", 2), ("split", 3), ("none", 4)];
        kinds.swap(0, default);
        let kind = options.choice("stabilization", &kinds, "how drift is undone")?;
        let speed = options.number(keys[0], speed, 0.0.., "clamped: fastest recovery, m/s")?;
        let factor =
            options.number(keys[1], factor, 0.0..=1.0, "scaled: share undone in a step")?;
        let iterations = options.count(keys[2], iterations, .., "post: iterations on positions")?;
        let sweeps = options.count(keys[3], sweeps, .., "split: sweeps on positions")?;
        let stabilization = [
            Clamped { speed },
            Scaled { factor },
            Post { iterations },
            Split { sweeps },
            Stabilization::None,
        ][kind];

        let help = "start each solve from the last step's impulses";
        let warm_start = options.flag("warm_start", self.warm_start, help)?;
        Ok(Self { step, envelope, scheme, stabilization, theta, warm_start })
    }

    /// The seconds from the start of a step until its forces and impulses act.
    pub(crate) fn lead(&self) -> f64 {
        match self.scheme {
            Scheme::AnitescuTasora => 0.0,
            Scheme::MoreauJean => (1.0 - self.theta) * self.step,
        }
    }

    /// Whether steps are posed just as in the papers, with nothing for the curvature of constraints.
    pub(crate) fn is_published(&self) -> bool {
        !matches!(self.stabilization, Stabilization::Split { .. } | Stabilization::None)
    }

    pub(crate) fn check(&self) -> Checked {
        positive("step", self.step)?;
        not_negative("envelope", self.envelope.unwrap_or_default())?;
        require!((0.5..=1.0).contains(&self.theta), "theta is {}; use 0.5 to 1", self.theta);
        match self.stabilization {
            Stabilization::Scaled { factor } => {
                require!((0.0..=1.0).contains(&factor), "factor is {factor}; use 0 to 1");
            }
            Stabilization::Clamped { speed } => not_negative("speed", speed)?,
            Stabilization::Post { .. } | Stabilization::Split { .. } | Stabilization::None => {}
        }
        Ok(())
    }
}
