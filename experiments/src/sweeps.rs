//! Time stepping as Anitescu and Tasora do it: the convex law and a fixed number of sweeps.

use serde::{Deserialize, Serialize};
use signorini::multibody::{Scene, Simulation, StepReport};
use signorini::{Law, Settings, Solver};

use crate::{Lab, Result, solver};

/// A solver and its iterations in each step.
pub struct Sweeps {
    solver: Box<dyn Solver>,
    settings: Settings,
}

/// What the figures use of a [`StepReport`]. The milliseconds are CPU time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of the report, with their units")]
pub struct Step {
    pub time_s: f64,
    pub bodies: usize,
    pub contacts: usize,
    pub active_contacts: usize,
    pub speed_violation_m_s: f64,
    pub penetration_m: f64,
    pub solve_ms: f64,
    pub collision_ms: f64,
    pub other_ms: f64,
}

impl From<StepReport> for Step {
    fn from(report: StepReport) -> Self {
        let cpu = report.cpu_seconds;
        Self {
            time_s: report.time,
            bodies: report.bodies,
            contacts: report.contacts,
            active_contacts: report.active_contacts,
            speed_violation_m_s: report.speed_violation,
            penetration_m: report.max_penetration,
            solve_ms: 1e3 * cpu.solve,
            collision_ms: 1e3 * cpu.collision,
            other_ms: 1e3 * (cpu.total() - cpu.solve - cpu.collision),
        }
    }
}

impl Sweeps {
    /// The papers' method: Gauss-Seidel through the contacts in the order in which they were found.
    pub const NATURAL: &str = "pgs";
    /// The same update in an order that suits vector instructions and threads.
    pub const COLORED: &str = "pgs:order=colored";

    /// Exactly so many iterations of the solver that `spec` describes.
    pub fn new(spec: &str, iterations: u64) -> Result<Self> {
        Ok(Self { solver: solver(spec)?, settings: Settings::fixed_iterations(iterations) })
    }

    /// Takes one step.
    pub fn step(&self, simulation: &mut Simulation) -> Result<StepReport> {
        Ok(simulation.step(&*self.solver, Law::CONVEX, self.settings)?)
    }

    /// Takes so many steps.
    pub fn steps(&self, simulation: &mut Simulation, count: u64) -> Result<Vec<Step>> {
        (0..count).map(|_| self.step(simulation).map(Step::from)).collect()
    }

    /// Simulates the first `seconds` of a scene, with [`Lab::simulate`].
    pub fn run(
        &self,
        lab: &Lab,
        label: &str,
        scene: Scene,
        seconds: f64,
    ) -> Result<(Simulation, Vec<Step>)> {
        self.watch(lab, label, scene, seconds, |_, report, steps: &mut Vec<Step>| {
            steps.push(report.into());
        })
    }

    /// As [`run`](Self::run), but `note` keeps the log. It is called after each step.
    pub fn watch<Log: Default + Serialize + for<'a> Deserialize<'a>>(
        &self,
        lab: &Lab,
        label: &str,
        scene: Scene,
        seconds: f64,
        mut note: impl FnMut(&Simulation, StepReport, &mut Log),
    ) -> Result<(Simulation, Log)> {
        let steps = (seconds / scene.stepping.step).round() as u64;
        lab.simulate(label, scene, steps, |simulation, log| {
            let report = self.step(simulation)?;
            note(simulation, report, log);
            Ok(())
        })
    }
}
