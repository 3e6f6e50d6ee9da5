//! The parameter `device`, and the backend that it selects.

use signorini_problem::{Law, OptionError, Options, Problem, Unsupported};

use super::{Cpu, StepRule, Stepper, Sweeper, gpu};
use crate::operator::Purpose;

#[cfg(feature = "gpu")]
const HELP: &str = "gpu needs rigid bodies, round cones and a Vulkan device with 64-bit floats";
#[cfg(not(feature = "gpu"))]
const HELP: &str =
    "gpu needs a build with --features gpu, which this is not, and Vulkan with 64-bit floats";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Device {
    #[default]
    Cpu,
    Gpu,
}

/// What a backend is made for.
#[derive(Clone, Copy)]
pub(crate) struct Task<'p> {
    pub(crate) problem: &'p Problem,
    pub(crate) law: Law,
    pub(crate) rule: StepRule,
    /// How many states the method keeps, for a GPU to set aside.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub(crate) slots: usize,
}

impl Device {
    pub(crate) fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        options.choice("device", &[("cpu", Self::Cpu), ("gpu", Self::Gpu)], HELP)
    }

    pub(crate) fn stepper(self, task: Task<'_>) -> Result<Box<dyn Stepper + '_>, Unsupported> {
        let Task { problem, law, rule, .. } = task;
        match self {
            Self::Cpu => Ok(Box::new(Cpu::new(super::jacobi(problem, law, rule)?, rule))),
            Self::Gpu => gpu::stepper(task),
        }
    }

    /// Sweeps in colours. On the CPU, a problem that is not one of rigid bodies is swept in order.
    pub(crate) fn colored(self, task: Task<'_>) -> Result<Box<dyn Sweeper + '_>, Unsupported> {
        match self {
            Self::Cpu => Ok(super::host(task.problem, task.law, task.rule, Purpose::Sweeps)?),
            Self::Gpu => gpu::sweeper(task),
        }
    }
}
