//! One step, from posing its problem to the contacts of the new state.

use signorini_problem::{Law, Run, Settings, Solution, Solver, Status};

use super::posing::{self, Level};
use super::reactions::Reactions;
use super::report::Stopwatch;
use super::state::State;
use super::step_problem::Compliant;
use super::{Moment, Simulation, StepProblem, StepReport, bending, flight, flow};
use crate::collision::{Heirs, inherit};
use crate::interrupt::is_interrupted;
use crate::{ContactState, Stabilization, StepError, Twist};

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
        let (mut report, mut clock) = (StepReport::default(), Stopwatch::start());
        let (scene, model, now) = (&self.scene, &self.model, &self.now);

        let posed = self.pose_problem(now, Level::Velocity)?;
        clock.book(&mut report, |phases| &mut phases.setup);

        let solution = self.solve(&posed, solving, &mut report)?;
        clock.book(&mut report, |phases| &mut phases.solve);
        report.record_solve(&posed, &solution);

        let reactions = self.reactions(&posed, &solution.impulses);
        let twists = posed.twists(now, &solution.impulses);
        let mut state = flight::to_end(scene, model, now, &twists);
        posed.remember(scene, &solution.impulses, &twists, &mut state);
        // The stages that follow need the room.
        let StepProblem { contacts: solved, compliant, problem, warm_start, .. } = posed;
        drop((problem, warm_start, solution, twists));
        clock.book(&mut report, |phases| &mut phases.integrate);

        self.correct_positions(&compliant, solving, &mut state, &mut report)?;
        clock.book(&mut report, |phases| &mut phases.stabilize);

        flow::drain_and_pour(scene, model, &mut state);
        clock.book(&mut report, |phases| &mut phases.integrate);

        let mut next = self.moment(state)?;
        self.hand_on(&solved, &reactions, &mut next);
        (self.now, self.last) = (next, reactions);
        clock.book(&mut report, |phases| &mut phases.collision);

        report.record_state(self);
        clock.book(&mut report, |phases| &mut phases.integrate);
        Ok(report)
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
        posed: &StepProblem,
        Solving { solver, law, settings }: Solving,
        report: &mut StepReport,
    ) -> Result<Solution, StepError> {
        let cold =
            || Run::new(&posed.problem).law(law).settings(settings).interrupt_when(is_interrupted);
        let mut solution = cold().warm_start(&posed.warm_start).solve(solver)?;
        // When an impact has just stopped every body there is next to nothing to solve, and against
        // that, what is left of the impact's impulses passes for divergence.
        if solution.status == Status::Diverged && posed.warm_start.iter().any(|&it| it != 0.0) {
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
                let solution = self.solve(&posed, solving, report)?;
                moment.free.fill(Default::default());
                posed.pushed = None;
                posed.twists(&moment, &solution.impulses)
            }
            _ => return Ok(()),
        };
        for ((state, body), twist) in next.bodies.iter_mut().zip(&self.model.bodies).zip(twists) {
            if twist != Twist::default() {
                state.displace(&twist, self.scene.stepping.step);
                let speed = twist[0].norm() + twist[1].norm() * body.radius;
                report.correction = report.correction.max(speed * self.scene.stepping.step);
            }
        }
        Ok(())
    }

    /// Gives the contacts of `next` the impulses of the `solved` ones that they stem from.
    fn hand_on(&self, solved: &[u32], reactions: &Reactions, next: &mut Moment) {
        let (now, stepping) = (&self.now, &self.scene.stepping);
        let heirs = Heirs::new(&next.contacts, self.model.colliders.len());
        let forces = solved.iter().zip(&reactions.contacts);
        for (&index, force) in forces.filter(|it| it.1.state != ContactState::Open) {
            let old = &now.contacts[index as usize];
            let body = old.bodies[1] as usize;
            let travel = || next.acting()[body].position - now.acting()[body].position;
            let Some(heir) = heirs.of(old, travel, &next.contacts) else { continue };
            let mut new = next.contacts[heir];
            if !stepping.is_published() {
                let sticks = force.state == ContactState::Stick;
                new.bending =
                    bending::of_contact([(now, old), (next, &new)], sticks, stepping.step);
            }
            inherit(old, [force.force, force.moment].map(|it| it * stepping.step), &mut new);
            next.contacts[heir] = new;
        }
    }

    fn moment(&self, state: State) -> Result<Moment, StepError> {
        Moment::new(&self.scene, &self.model, state).map_err(|reason| self.blown_up(reason))
    }

    fn blown_up(&self, reason: String) -> StepError {
        StepError::BlownUp { step: self.steps() + 1, reason }
    }
}
