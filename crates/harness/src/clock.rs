//! The time by which a campaign ranks its solvers.

use serde::{Deserialize, Serialize};
use signorini_problem::Seconds;

use crate::{Entrant, Limits, Measurement};

/// Limits and ranks use the same clock. CPU time does not depend on what else the machine does, but it leaves out the work of a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Clock {
    #[default]
    Cpu,
    Wall,
}

impl Clock {
    pub(crate) fn for_solvers(solvers: &[Entrant]) -> Self {
        if solvers.iter().any(Entrant::uses_gpu) { Self::Wall } else { Self::Cpu }
    }

    pub(crate) fn is_cpu(&self) -> bool {
        *self == Self::Cpu
    }

    #[cfg(feature = "plots")]
    pub(crate) fn name(self) -> &'static str {
        if self.is_cpu() { "CPU time" } else { "wall time" }
    }

    /// The name at the start of a sentence.
    #[cfg(feature = "plots")]
    pub(crate) fn title(self) -> &'static str {
        if self.is_cpu() { "CPU time" } else { "Wall time" }
    }

    /// The time limit in this clock's seconds: CPU time is granted to each thread.
    pub(crate) fn limit(self, limits: Limits, threads: usize) -> Option<f64> {
        limits.seconds.map(|seconds| if self.is_cpu() { seconds * threads as f64 } else { seconds })
    }

    pub(crate) fn pick(self, cpu_seconds: f64, wall_seconds: f64) -> f64 {
        if self.is_cpu() { cpu_seconds } else { wall_seconds }
    }

    pub(crate) fn phases(self, measurement: &Measurement) -> Seconds {
        if self.is_cpu() { measurement.cpu } else { measurement.wall }
    }

    pub(crate) fn repeats(self, measurement: &Measurement) -> &[f64] {
        if self.is_cpu() { &measurement.cpu_repeats } else { &measurement.wall_repeats }
    }
}
