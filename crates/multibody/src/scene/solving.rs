//! How each step is solved.

use serde::{Deserialize, Serialize};
use signorini_problem::{Law, Settings};

use crate::SceneError;
use crate::error::{Checked, not_negative};

const DEFAULT_SOLVER: &str = "auto";
const DEFAULT_ITERATIONS: u64 = 80;
const DEFAULT_TOLERANCE: f64 = 1e-6;
/// Some 20 ms: hundreds of Newton steps on a mechanism or a stack, or 4,000 sweeps of 100 spheres.
const DEFAULT_WORK: u64 = 4_000_000;

/// The solver, law and limits that suit a scene. The stepper itself takes any.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Given")]
#[non_exhaustive]
pub struct Solving {
    /// A specification for a [`Registry`](signorini_problem::Registry).
    pub solver: String,
    /// `convex` or `coulomb`.
    pub law: String,
    /// The edges of each friction pyramid; round cones by default.
    pub facets: Option<u32>,
    /// The most iterations in a step, unless `work` buys more.
    pub iterations: u64,
    /// The residual at which a step's solve stops early; 0 for never.
    pub tolerance: f64,
    /// See [`Settings::island_work`]. With 0, `iterations` is a strict limit for every solver.
    pub work: u64,
}

/// What a file says. The defaults of the rest depend on whether it names a solver.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    solver: Option<String>,
    law: Option<String>,
    facets: Option<u32>,
    iterations: Option<u64>,
    tolerance: Option<f64>,
    work: Option<u64>,
}

impl From<Given> for Solving {
    fn from(given: Given) -> Self {
        let usual = match given.solver {
            Some(solver) => Self { solver, ..Self::new(Law::CONVEX, DEFAULT_ITERATIONS, 0.0) },
            None => Self::default(),
        };
        Self {
            law: given.law.unwrap_or(usual.law),
            facets: given.facets,
            iterations: given.iterations.unwrap_or(usual.iterations),
            tolerance: given.tolerance.unwrap_or(usual.tolerance),
            work: given.work.unwrap_or(usual.work),
            solver: usual.solver,
        }
    }
}

impl Default for Solving {
    fn default() -> Self {
        Self::auto(Law::COULOMB, DEFAULT_ITERATIONS, DEFAULT_TOLERANCE)
    }
}

impl Solving {
    /// Coloured Gauss–Seidel sweeps with this law and these limits.
    pub fn new(law: Law, iterations: u64, tolerance: f64) -> Self {
        let (solver, facets) = ("pgs:order=colored".into(), law.facets());
        Self { solver, law: law.name().into(), facets, iterations, tolerance, work: 0 }
    }

    /// `auto` on each island, to this tolerance. A large bed gets so many sweeps.
    pub fn auto(law: Law, sweeps: u64, tolerance: f64) -> Self {
        Self {
            solver: DEFAULT_SOLVER.into(),
            work: DEFAULT_WORK,
            ..Self::new(law, sweeps, tolerance)
        }
    }

    /// Sets the work.
    #[must_use]
    pub fn with_work(self, work: u64) -> Self {
        Self { work, ..self }
    }

    /// The law.
    pub fn law(&self) -> Result<Law, SceneError> {
        let law = Law::named(&self.law).and_then(|law| law.with_facets(self.facets));
        law.map_err(|error| SceneError::new(error.to_string()))
    }

    /// The limits. There is none on time, which would make a run depend on the machine.
    pub fn settings(&self) -> Settings {
        let mut settings =
            Settings::fixed_iterations(self.iterations).with_tolerance(self.tolerance);
        settings.island_work = Some(self.work);
        settings
    }

    pub(crate) fn check(&self) -> Checked {
        self.law().and(not_negative("tolerance", self.tolerance))
    }
}
