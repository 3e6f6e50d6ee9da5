//! One step, from posing its problem to the contacts of the new state.

use signorini_problem::{Law, Run, Settings, Solution, Solver, Status, parallel};

use super::carried::Carried;
use super::posing::{self, Level};
use super::reactions::{Pieces, Reactions};
use super::report::Stopwatch;
use super::state::State;
use super::step_problem::Compliant;
use super::{Moment, Simulation, StepProblem, StepReport, flight, flow};
use crate::interrupt::is_interrupted;
use crate::{Stabilization, StepError, Twist};

/// How a step's problems are solved.
#[derive(Clone, Copy)]
struct Solving<'a> {
    solver: &'a dyn Solver,
    law: Law,
    settings: Settings,
}

impl Simulation {
    /// Takes one step. The bodies get exactly the impulses that the solver returns, and a solve that
    /// does not converge is no error: see [`StepReport::status`].
    pub fn step(
        &mut self,
        solver: &dyn Solver,
        law: Law,
        mut settings: Settings,
    ) -> Result<StepReport, StepError> {
        settings.keep_last = true;
        let solving = Solving { solver, law, settings };
        // The solve needs the room of the last step's forces.
        let had_forces = !self.last.solved.is_empty();
        self.last =
            Reactions { joints: std::mem::take(&mut self.last.joints), ..Reactions::default() };
        let outcome = match parallel::is_shared(self.now.contacts.len() + self.model.bodies.len()) {
            // Within the pool, handing work to another thread takes no system call.
            true => rayon::scope(|_| self.take_step(solving)),
            false => self.take_step(solving),
        };
        if outcome.is_err() && had_forces {
            self.recall_forces();
        }
        outcome
    }

    fn take_step(&mut self, solving: Solving) -> Result<StepReport, StepError> {
        let (mut report, mut clock) = (StepReport::default(), Stopwatch::start());
        let (scene, model, now) = (&self.scene, &self.model, &self.now);

        let mut posed = self.pose_problem(now, Level::Velocity)?;
        clock.book(&mut report, |phases| &mut phases.setup);

        let solution = self.solve(&mut posed, solving, &mut report)?;
        clock.book(&mut report, |phases| &mut phases.solve);

        let loads = self.loads(&posed, &solution.impulses);
        let joints = self.joint_forces(&posed, &solution.impulses);
        report.record_solve(&posed, &solution, &loads);
        let twists = posed.twists(now, &solution.impulses);
        let mut state = now.state.following();
        posed.remember(scene, &solution.impulses, &twists, &mut state);
        // The stages that follow need the room.
        let StepProblem { contacts: solved, compliant, problem, .. } = posed;
        drop((problem, solution));
        flight::to_end(scene, model, now, &twists, &mut state);
        drop(twists);
        clock.book(&mut report, |phases| &mut phases.integrate);

        self.correct_positions(&compliant, solving, &mut state, &mut report)?;
        clock.book(&mut report, |phases| &mut phases.stabilize);

        flow::drain_and_pour(scene, model, &mut state);
        clock.book(&mut report, |phases| &mut phases.integrate);

        let duration = scene.stepping.step;
        let contacts = Pieces::new(std::mem::take(&mut self.now.contacts));
        self.move_on(state, Reactions { contacts, solved, loads, duration, joints })?;
        clock.book(&mut report, |phases| &mut phases.collision);

        report.record_state(self);
        clock.book(&mut report, |phases| &mut phases.integrate);
        Ok(report)
    }

    /// Makes `state` the present one, and finds its contacts. They inherit from the `last` step. After a
    /// failure all is as before.
    fn move_on(&mut self, state: State, last: Reactions) -> Result<(), StepError> {
        let mut next =
            self.moment(state).inspect_err(|_| self.now.contacts = last.contacts.to_vec())?;
        let (colliders, stepping) = (self.model.colliders.len(), &self.scene.stepping);
        next.carried = Carried::handed_on([&self.now, &next], &last, colliders, stepping);
        (self.now, self.last) = (next, last);
        Ok(())
    }

    pub(super) fn pose_problem(
        &self,
        now: &Moment,
        level: Level,
    ) -> Result<StepProblem, StepError> {
        let posed = posing::pose(&self.scene, &self.model, now, level);
        posed.map_err(|error| self.blown_up(error.to_string()))
    }

    fn solve(
        &self,
        posed: &mut StepProblem,
        Solving { solver, law, settings }: Solving,
        report: &mut StepReport,
    ) -> Result<Solution, StepError> {
        let guess = std::mem::take(&mut posed.warm_start);
        let is_warm = guess.iter().any(|&impulse| impulse != 0.0);
        let cold =
            || Run::new(&posed.problem).law(law).settings(settings).interrupt_when(is_interrupted);
        let mut solution = cold().warm_start_in(guess).solve(solver)?;
        // When an impact has just stopped every body there is next to nothing to solve, and against
        // that, what is left of the impact's impulses passes for divergence.
        if solution.status == Status::Diverged && is_warm {
            let lost = std::mem::replace(&mut solution, cold().solve(solver)?).iterations;
            (report.retried, solution.iterations) = (true, solution.iterations + lost);
        }
        let failure = match solution.status {
            _ if is_interrupted() => "the solver was stopped",
            Status::Diverged => "the solver diverged",
            Status::Breakdown => "the solver broke down",
            _ => return Ok(solution),
        };
        Err(self.blown_up(format!("{failure}: {}", solution.reason.unwrap_or_default())))
    }

    /// Moves the bodies of `next` out of each other and closes its joints. No velocity changes.
    fn correct_positions(
        &self,
        compliant: &Compliant,
        mut solving: Solving,
        next: &mut State,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let twists = match self.scene.stepping.stabilization {
            Stabilization::Split { sweeps: sweeps @ 1.. } => {
                self.correction(compliant, next, sweeps).map_err(|reason| self.blown_up(reason))?
            }
            // Equations 55 to 57 of Tasora and Anitescu (2011).
            Stabilization::Post { iterations } => {
                let mut moment = self.moment(next.clone())?;
                let mut posed = self.pose_problem(&moment, Level::Position)?;
                solving.settings.max_iterations = Some(iterations);
                let solution = self.solve(&mut posed, solving, report)?;
                moment.free.fill(Default::default());
                posed.pushed = None;
                posed.twists(&moment, &solution.impulses)
            }
            _ => return Ok(()),
        };
        let step = self.scene.stepping.step;
        parallel::update(&mut next.bodies, |index, state| {
            if twists[index] != Twist::default() {
                state.displace(&twists[index], step);
            }
        });
        let speed =
            |at: usize| twists[at][0].norm() + twists[at][1].norm() * self.model.bodies[at].radius;
        let speeds = parallel::pieces(twists.len(), |piece| piece.map(speed).fold(0.0, f64::max));
        report.correction = speeds.into_iter().fold(0.0, f64::max) * step;
        Ok(())
    }

    fn moment(&self, state: State) -> Result<Moment, StepError> {
        Moment::new(&self.scene, &self.model, state, self.now.neighbours.clone())
            .map_err(|reason| self.blown_up(reason))
    }

    pub(super) fn blown_up(&self, reason: String) -> StepError {
        StepError::BlownUp { step: self.steps() + 1, reason }
    }
}
