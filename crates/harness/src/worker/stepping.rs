//! The run of a scene, in whichever process does it.

use std::path::Path;
use std::sync::mpsc;

use serde::{Deserialize, Serialize};
use signorini_problem::{Law, Problem, Registry, Settings, Solver, Status};

use super::solve::Channel;
use super::{Job, Message, Worker, system};
use crate::clock::Clock;
use crate::reference::{Positions, Trail};
use crate::{Effort, Measurement, Outcome, SceneRecipe, Step};

/// A scene in motion. The harness knows no scenes, so its caller provides these.
pub trait Stepper {
    /// The problem of the next step, with the scene's own law.
    fn problem(&self) -> Result<Problem, String>;

    /// The scene's own limits for a step.
    fn settings(&self) -> Settings;

    /// Takes a step, or says how and why the run ends.
    fn step(
        &mut self,
        solver: &dyn Solver,
        law: Law,
        settings: Settings,
    ) -> Result<Stepped, (Outcome, String)>;

    /// Where the bodies are.
    fn positions(&self) -> Positions;
}

/// Sets a scene at time 0, or says why it cannot.
pub type Scenes<'a> = &'a dyn Fn(&SceneRecipe) -> Result<Box<dyn Stepper>, String>;

/// What a [`Stepper`] reports of a step.
pub struct Stepped {
    /// How its solve ended.
    pub status: Status,
    /// The name and the number of each column of `steps.csv`.
    pub cells: Vec<(&'static str, String)>,
    /// The wall time of the solve, and of the rest of the step.
    pub wall_seconds: [f64; 2],
    /// The same in CPU time.
    pub cpu_seconds: [f64; 2],
}

/// What makes a [`Job`] the run of a scene. The job's file is then that of the reference run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stepping {
    pub(crate) scene: SceneRecipe,
    /// See [`Effort::work`].
    pub(crate) work: u64,
    /// Whether this is the reference run itself, which sends its positions and reads no file.
    pub(crate) is_reference: bool,
    /// Starts an outside solver.
    pub(crate) worker: Worker,
}

pub(super) fn effort(settings: Settings) -> Effort {
    let Settings { tolerance, max_iterations, island_work, .. } = settings;
    Effort { tolerance, iterations: max_iterations, work: island_work.unwrap_or(0) }
}

impl Stepping {
    /// The repeats of the run. An error is the reason of a crash.
    pub(super) fn run(
        &self,
        job: &Job,
        registry: &Registry,
        scenes: Scenes<'_>,
        channel: Channel<'_>,
    ) -> Result<(), String> {
        for _ in 0..job.repeats {
            let measurement = self.once(job, registry, &mut *scenes(&self.scene)?, channel)?;
            if !channel.end_repeat(measurement) {
                break;
            }
        }
        Ok(())
    }

    fn once(
        &self,
        job: &Job,
        registry: &Registry,
        stepper: &mut dyn Stepper,
        channel: Channel<'_>,
    ) -> Result<Measurement, String> {
        let (spec, (copies, outside_solves)) = (&job.solver.spec, mpsc::channel());
        let solver = match job.solver.is_outside() {
            true => {
                let worker = Worker { copies: Some(copies), ..self.worker.clone() };
                worker.outside_solver(spec).map_err(|error| error.to_string())?
            }
            false => registry.build(spec).map_err(|error| error.to_string())?,
        };
        let mut settings = job.settings();
        settings.island_work = Some(self.work);
        let unreadable = |error| format!("cannot read the reference run: {error}");
        let trail = (!self.is_reference).then(|| Trail::open(Path::new(&job.file)));
        let mut trail = trail.transpose().map_err(unreadable)?;

        let (mut run, mut worst) = (Measurement::default(), Status::Converged);
        channel.start_clock();
        for _ in 0..self.scene.steps.unwrap_or(0) {
            let stepped = stepper.step(solver.as_ref(), job.law.0, settings);
            let mut outside = Vec::from_iter(outside_solves.try_iter());
            let stepped = match stepped {
                Ok(stepped) => stepped,
                Err((status, reason)) => {
                    // The scene knows only that an outside solver gave it nothing, and not why.
                    let cause = outside.pop().filter(|solve| solve.residual.is_none());
                    (run.status, run.reason) =
                        cause.map_or((status, Some(reason)), |solve| (solve.status, solve.reason));
                    return Ok(run);
                }
            };
            let [wall, cpu] = cost(&stepped, &outside, job);
            run.wall.iterate += wall;
            run.cpu.iterate += cpu;
            worst = match (worst, stepped.status) {
                (Status::TimeLimit, _) | (_, Status::TimeLimit) => Status::TimeLimit,
                (Status::Converged, Status::Converged) => Status::Converged,
                _ => Status::IterationLimit,
            };
            let (positions, mut distance) = (stepper.positions(), None);
            match &mut trail {
                Some(trail) => distance = trail.distance(&positions).map_err(unreadable)?,
                None => (channel.send)(Message::Moved(positions)),
            }
            let (status, seconds) = (stepped.status, job.clock.pick(cpu, wall));
            let cells = stepped.cells.into_iter().map(|(name, x)| (name.into(), x.parse().ok()));
            let (columns, cells) = cells.unzip();
            (channel.send)(Message::Stepped(columns, Step { status, seconds, distance, cells }));
        }
        let peak_bytes = system::peak_bytes().filter(|_| channel.is_worker);
        Ok(Measurement { status: Outcome::Ended(worst), peak_bytes, ..run })
    }
}

/// The wall and CPU time of a step. The solves of an outside solver cost what they would as rows.
fn cost(stepped: &Stepped, outside: &[Measurement], job: &Job) -> [f64; 2] {
    let clocks = [(Clock::Wall, stepped.wall_seconds), (Clock::Cpu, stepped.cpu_seconds)];
    clocks.map(|(clock, [solve, rest])| {
        let charge = |solve: &Measurement| {
            let own = solve.self_reported_seconds.filter(|_| job.solver.self_timed);
            own.unwrap_or(clock.phases(solve).solver())
        };
        rest + if outside.is_empty() { solve } else { outside.iter().map(charge).sum() }
    })
}
