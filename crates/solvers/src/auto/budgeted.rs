//! `auto` for time steps: each island by itself, to the tolerance or until its work is spent.
//!
//! A warm start is often good enough, or a few sweeps make it so. Otherwise an island goes on with the
//! [stages](super::island) that factor, if it can afford them, and with sweeps if not. Work is counted
//! by the cost models, so a run does not depend on the machine, and no island on another.

use signorini_problem::{Budget, Form, Judge, Law, Part, Problem};

use super::policy::{self, Sweep};
use super::{Auto, FEW_RIGID_ROWS, FIRST_REVIEW, WORK_PER_ROW, method};
use crate::engine::{Aim, islands};
use crate::tasks;

/// The work of so many sweeps is added for each row of a joint or a spring. Sweeps are slow along a
/// chain, whose factors take a constant work for each row however long it is.
const SWEEPS_PER_JOINT_ROW: f64 = 4000.0;
/// Factoring takes about so many factorisations: of a mechanism, and of an island that is mostly contacts.
const FACTORISATIONS: [f64; 2] = [5.0, 30.0];
/// The first review comes after so many sweeps for each squared digit that is to be gained.
const SWEEPS_PER_SQUARED_DIGIT: f64 = 8.0;
/// Before a review, plain sweeps are added to those with momentum: one for so many.
const SWEEPS_PER_PLAIN: u64 = 20;
/// Islands go to several threads from so many rows in all.
const PARALLEL_ROWS: usize = 3000;

pub(super) fn solve(
    auto: Auto,
    problem: &Problem,
    law: Law,
    impulses: &mut [f64],
    budget: Budget,
    work: u64,
) -> Option<u64> {
    let (parts, guess) = (problem.parts()?, &*impulses);
    let solve = |Part { problem, rows }: Part| {
        let guess = rows.iter().map(|&row| guess[row as usize]).collect();
        let mut island = Island::new(auto, &problem, law, guess, budget, work);
        island.solve();
        (rows, island.impulses, island.iterations)
    };
    let solved = match problem.rows() >= PARALLEL_ROWS {
        true => tasks::map(parts, solve),
        false => parts.into_iter().map(solve).collect(),
    };
    let mut most = 0;
    for (rows, own, iterations) in solved {
        rows.into_iter().zip(own).for_each(|(row, impulse)| impulses[row as usize] = impulse);
        most = most.max(iterations);
    }
    Some(most)
}

struct Island<'p> {
    auto: Auto,
    problem: &'p Problem,
    law: Law,
    judge: Judge<'p>,
    budget: Budget,
    impulses: Vec<f64>,
    residual: f64,
    iterations: u64,
    most_iterations: u64,
    /// Whether a third of its rows or more are those of joints and springs.
    is_mechanism: bool,
    /// The nanoseconds of a sweep, and those that are left.
    sweep: f64,
    left: f64,
}

impl<'p> Island<'p> {
    fn new(
        auto: Auto,
        problem: &'p Problem,
        law: Law,
        guess: Vec<f64>,
        budget: Budget,
        work: u64,
    ) -> Self {
        let of_joints =
            if let Form::Rigid(rigid) = problem.form() { rigid.rows().len() } else { 0 };
        let (rows, judge) = (problem.rows() as f64, Judge::new(problem, law));
        let updates = (budget.iterations as f64 * rows).max(work as f64)
            + SWEEPS_PER_JOINT_ROW * of_joints as f64;
        let (most_iterations, left) = match work {
            0 => (budget.iterations, f64::INFINITY),
            _ => (u64::MAX, updates * WORK_PER_ROW[0]),
        };
        // Zero impulses are exact for an island on which nothing presses.
        let (impulses, residual) = match judge.residual_at_zero() {
            0.0 => (vec![0.0; guess.len()], 0.0),
            _ => (guess, f64::INFINITY),
        };
        let (law, sweep) = (law.simplified(problem.cones().distinct()), rows * WORK_PER_ROW[0]);
        Self {
            auto,
            problem,
            law,
            judge,
            budget,
            impulses,
            residual,
            iterations: 0,
            most_iterations,
            is_mechanism: 3 * of_joints >= problem.rows(),
            sweep,
            left,
        }
    }

    fn solve(&mut self) {
        if self.residual > 0.0 {
            self.residual = self.judge.residual(&self.impulses);
        }
        if self.problem.rows() <= FEW_RIGID_ROWS {
            self.factor(0.0);
        }
        self.sweep();
    }

    /// The sweeps that the limits still allow; 0 once it is solved.
    fn sweeps_left(&self) -> u64 {
        let is_over = self.residual <= self.budget.tolerance || self.budget.expired();
        let affordable = (self.left / self.sweep).round() as u64;
        if is_over { 0 } else { affordable.min(self.most_iterations - self.iterations) }
    }

    fn budget(&self, iterations: u64) -> Budget {
        let mut budget = self.budget;
        (budget.iterations, budget.iterations_left) = (iterations, iterations);
        budget
    }

    /// Sweeps with momentum. A review costs about ten sweeps, so each comes when the tolerance is
    /// forecast, or after the last sweep if that is sooner.
    fn sweep(&mut self) {
        let (problem, law, tolerance) = (self.problem, self.law, self.budget.tolerance);
        let pgs = method(Sweep::default(), law);
        let prepare = || pgs.accelerated(problem, law).ok();
        let Some(mut sweeps) = (self.sweeps_left() > 0).then(prepare).flatten() else { return };
        sweeps.start(problem.free_velocity(), &self.impulses);
        // The sweeps that setting up and factoring take at the least.
        let factoring = self.factorisations() * WORK_PER_ROW[1] / WORK_PER_ROW[0] / 2.0;
        let digits = policy::periods_to_goal(10.0 * self.residual, self.residual, tolerance);
        let mut ahead =
            if self.is_mechanism { 0.0 } else { SWEEPS_PER_SQUARED_DIGIT * digits * digits };
        let (mut done, mut may_factor, mut settled) = (0, true, vec![0.0; problem.rows()]);
        while self.sweeps_left() > 0 {
            let longest = (done / 2).max(factoring as u64 / 4);
            let span =
                (ahead as u64).clamp(FIRST_REVIEW.max(done / 8), longest).min(self.sweeps_left());
            let plain = ((done + span) / SWEEPS_PER_PLAIN).min(span);
            if span > plain && sweeps.advance(self.budget(span - plain), Aim::NONE).is_err() {
                return;
            }
            sweeps.settle(plain);
            sweeps.impulses(&mut settled);
            if !settled.iter().all(|impulse| impulse.is_finite()) {
                return;
            }
            std::mem::swap(&mut self.impulses, &mut settled);
            (self.iterations, done) = (self.iterations + span, done + span);
            self.left -= span as f64 * self.sweep;
            if self.sweeps_left() == 0 {
                return;
            }
            let before = std::mem::replace(&mut self.residual, self.judge.residual(&self.impulses));
            ahead = span as f64 * policy::periods_to_goal(before, self.residual, tolerance);
            let is_worth = self.is_mechanism || 4.0 * done as f64 >= factoring;
            if may_factor && is_worth && ahead.min(self.left / self.sweep) >= factoring {
                may_factor = false;
                self.factor(ahead * self.sweep);
            }
        }
    }

    fn factorisations(&self) -> f64 {
        FACTORISATIONS[usize::from(!self.is_mechanism)]
    }

    /// Goes on with the stages that factor, unless they cost more than is left, or than the sweeps
    /// that are `ahead`; 0 stands for no forecast.
    fn factor(&mut self, ahead: f64) {
        let (problem, law) = (self.problem, self.law);
        let prepare = || islands::prepare(self.auto, problem, law).ok();
        let Some(mut stages) = (self.sweeps_left() > 0).then(prepare).flatten() else {
            return;
        };
        let affordable = |work: f64| self.factorisations() * work <= self.left.min(ahead);
        if ahead > 0.0 && !stages.factor_work().is_ok_and(affordable) {
            return;
        }
        stages.start(problem.free_velocity(), &self.impulses);
        let (mut goes_on, allowed) = (true, self.left);
        while goes_on && self.sweeps_left() > 0 {
            goes_on = stages.advance(self.budget(1)).is_ok_and(|progress| progress.ended.is_none());
            (self.iterations, self.left) = (self.iterations + 1, allowed - stages.work());
            self.residual = stages.residual();
        }
        stages.impulses(&mut self.impulses);
        // Where Newton's method has given up, sweeps would only wander.
        self.left = 0.0;
    }
}
