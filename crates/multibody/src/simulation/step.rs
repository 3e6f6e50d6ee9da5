//! One step, from posing its problem to the contacts of the new state.

use signorini_problem::{Law, Run, Settings, Solution, Solver, Status};

use super::posing::{self, Level};
use super::report::Stopwatch;
use super::springs::{self, Linearized};
use super::state::State;
use super::{Moment, Simulation, StepProblem, StepReport, advance, balance, flow};
use crate::{ContactState, Stabilization, StepError, collision};

/// A step is solved at most this often while the linearisation of its stiff springs is poor.
const MOST_PASSES: usize = 8;

impl Simulation {
    /// Takes one step. A solve that does not converge is no error: see [`StepReport::status`].
    pub fn step(
        &mut self,
        solver: &dyn Solver,
        law: Law,
        mut settings: Settings,
    ) -> Result<StepReport, StepError> {
        let mut report = StepReport::default();
        let mut clock = Stopwatch::start();
        settings.keep_last = true;

        let (scene, model, now) = (&self.scene, &self.model, &self.now);
        let (mut posed, mut passes) = (self.pose_step()?, 1);
        let (solution, twists, pulls) = loop {
            clock.book(&mut report, |phases| &mut phases.setup);
            let mut solution = self.solve(&posed, solver, law, settings)?;
            clock.book(&mut report, |phases| &mut phases.solve);
            report.record_solve(&posed, &solution);
            let (twists, pulls) = balance::outcome((scene, model, now), &posed, &mut solution);
            let exact = springs::linearize(scene, model, now, |body| twists[body], &pulls);
            let mut pairs = posed.springs.iter().zip(&exact);
            if passes == MOST_PASSES || pairs.all(|(old, new)| old.agrees_with(new, scene, &twists))
            {
                break (solution, twists, pulls);
            }
            (posed, passes) = (self.pose_problem(now, Level::Velocity, exact)?, passes + 1);
            posed.warm_start = solution.impulses;
        };
        let mut state = advance::integrate(scene, model, now, &twists);
        let of_rows = posed.of_rows(&solution.impulses);
        state.joint_impulses = of_rows[..of_rows.len() - 3 * posed.springs.len()].to_vec();
        state.spring_impulses = pulls;
        let reactions = self.reactions(&posed, &solution.impulses);
        let (stiff, iterations) = (std::mem::take(&mut posed.springs), solution.iterations);
        let posed_contacts = std::mem::take(&mut posed.contacts);
        // The next contacts need the room.
        drop((posed, solution));
        clock.book(&mut report, |phases| &mut phases.integrate);

        let travel = advance::mean_twists(&self.scene, &self.model, &self.now, twists);
        self.settle(&travel, iterations, &mut state).map_err(|why| self.blown_up(why))?;
        if let Stabilization::Post { iterations } = self.scene.stepping.stabilization {
            let settings = settings.with_max_iterations(Some(iterations));
            state = self.correct_positions(state, solver, law, settings)?;
        }
        self.hold_springs_to_budget(&stiff, &travel, &mut state);
        drop(travel);
        clock.book(&mut report, |phases| &mut phases.stabilize);
        flow::drain_and_pour(&self.scene, &self.model, &mut state);
        clock.book(&mut report, |phases| &mut phases.integrate);

        let mut next = self.moment(state)?;
        let (step, forces) = (self.scene.stepping.step, reactions.contacts.iter());
        let loaded =
            posed_contacts.iter().zip(forces).filter(|it| it.1.state != ContactState::Open);
        let solved = loaded.map(|(&at, it)| {
            (&self.now.contacts[at as usize], [it.force * step, it.moment * step])
        });
        collision::carry_over(solved, &mut next.contacts, self.model.colliders.len());
        (self.now, self.last) = (next, reactions);
        clock.book(&mut report, |phases| &mut phases.collision);
        report.record_state(self);
        clock.book(&mut report, |phases| &mut phases.integrate);
        Ok(report)
    }

    /// Equations 55 to 57 of Tasora and Anitescu (2011): the least displacement, in the norm of the
    /// masses, that undoes penetration and drift to first order.
    fn correct_positions(
        &self,
        state: State,
        solver: &dyn Solver,
        law: Law,
        settings: Settings,
    ) -> Result<State, StepError> {
        let mut moment = self.moment(state)?;
        let posed = self.pose_problem(&moment, Level::Position, Vec::new())?;
        let solution = self.solve(&posed, solver, law, settings)?;
        for (&body, twist) in posed.bodies.iter().zip(posed.rigid().twists(&solution.impulses)) {
            moment.state.bodies[body as usize].displace(&twist, self.scene.stepping.step);
        }
        Ok(moment.state)
    }

    fn solve(
        &self,
        posed: &StepProblem,
        solver: &dyn Solver,
        law: Law,
        settings: Settings,
    ) -> Result<Solution, StepError> {
        let cold =
            || Run::new(&posed.problem).law(law).settings(settings).interrupt_when(self.interrupt);
        let mut solution = cold().warm_start(&posed.warm_start).solve(solver)?;
        // When an impact has just stopped every body there is next to nothing to solve, and against
        // that, what is left of the impact's impulses passes for divergence.
        if solution.status == Status::Diverged && posed.warm_start.iter().any(|&it| it != 0.0) {
            solution = cold().solve(solver)?;
        }
        let failure = match solution.status {
            _ if (self.interrupt)() => "the solver was stopped",
            Status::Diverged => "the solver diverged",
            Status::Breakdown => "the solver broke down",
            _ => return Ok(solution),
        };
        Err(self.blown_up(format!("{failure}: {}", solution.reason.unwrap_or_default())))
    }

    /// The problem of the coming step. Stiff springs are linearised as if no body changed its pace.
    pub(super) fn pose_step(&self) -> Result<StepProblem, StepError> {
        let (model, now) = (&self.model, &self.now);
        let pace = |body: usize| match model.bodies[body].is_movable() {
            true => now.state.bodies[body].twist(),
            false => now.free[body],
        };
        let springs = springs::linearize(&self.scene, model, now, pace, &now.state.spring_impulses);
        self.pose_problem(now, Level::Velocity, springs)
    }

    fn pose_problem(
        &self,
        moment: &Moment,
        level: Level,
        springs: Vec<Linearized>,
    ) -> Result<StepProblem, StepError> {
        let posed = posing::pose(&self.scene, &self.model, moment, level, springs);
        posed.map_err(|error| self.blown_up(error.to_string()))
    }

    fn moment(&self, state: State) -> Result<Moment, StepError> {
        Moment::new(&self.scene, &self.model, state).map_err(|reason| self.blown_up(reason))
    }

    fn blown_up(&self, reason: String) -> StepError {
        StepError::BlownUp { step: self.steps() + 1, reason }
    }
}
