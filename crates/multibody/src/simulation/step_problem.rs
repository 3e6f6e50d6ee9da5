//! The problem of one step, and the way from its rows back to the scene.

use std::collections::BTreeMap;

use signorini_problem::{Cone, Form, Problem, Rigid, parallel};

use super::Moment;
use super::rows::{Origin, ScalarRow};
use super::springs::Strand;
use super::state::State;
use crate::{Scene, Twist, Vector};

/// The problem of one step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepProblem {
    /// In rigid form: contacts first, then the rows of the joints, then those of stiff springs.
    pub problem: Problem,
    /// The last step's impulses in this step's frames; zero if the scene starts cold.
    pub warm_start: Vec<f64>,
    /// For each body of the problem, its index in the scene.
    pub bodies: Vec<u32>,
    /// For each contact of the problem, its index in [`Simulation::contacts`](super::Simulation).
    pub contacts: Vec<u32>,
    /// For each of the scene's bodies, its index in the problem, or `FIXED`.
    pub(super) slots: Vec<u32>,
    /// For each scalar row.
    pub(super) origins: Vec<Origin>,
    /// So many of the first scalar rows are the same in every step.
    pub(super) joint_rows: usize,
    pub(super) compliant: Compliant,
    /// The free twists, if joints apply efforts that the moment's lack.
    pub(super) pushed: Option<Vec<Twist>>,
}

/// The rows with compliance, which the correction of positions needs too.
#[derive(Clone, Debug)]
pub(super) struct Compliant {
    pub strands: Vec<Strand>,
    /// The rows of drives and those that steady a tie, with their places among the scalar rows.
    pub yielding: Vec<(usize, ScalarRow)>,
}

impl StepProblem {
    /// The equations of its joints, motors and drives.
    pub fn bilateral_rows(&self) -> usize {
        let cones = self.contacts.len()..self.contacts.len() + self.joint_rows;
        cones.filter(|&at| matches!(self.problem.cones()[at], Cone::Bilateral { .. })).count()
    }

    pub(super) fn rigid(&self) -> &Rigid {
        match self.problem.form() {
            Form::Rigid(rigid) => rigid,
            _ => unreachable!("the stepper poses rigid problems only"),
        }
    }

    /// The twists of the scene's bodies under these impulses, for the problem posed at `now`.
    pub(super) fn twists(&self, now: &Moment, impulses: &[f64]) -> Vec<Twist> {
        let (free, changes) =
            (self.pushed.as_ref().unwrap_or(&now.free), self.rigid().twists(impulses));
        parallel::map(free.len(), |body| match changes.get(self.slots[body] as usize) {
            Some([linear, angular]) => [free[body][0] + linear, free[body][1] + angular],
            None => free[body],
        })
    }

    /// Keeps in `next` what the step after needs of the joints and springs.
    pub(super) fn remember(
        &self,
        scene: &Scene,
        impulses: &[f64],
        twists: &[Twist],
        next: &mut State,
    ) {
        next.joint_impulses = self.of_rows(impulses)[..self.joint_rows].to_vec();
        next.stretches = vec![None; scene.springs.len()];
        for strand in &self.compliant.strands {
            let stretch = next.stretches[strand.spring].get_or_insert_default();
            stretch[strand.part] = strand.stretch_after(twists, &scene.stepping);
        }
        let mut steadying = BTreeMap::<_, Vector>::new();
        for &(index, row) in &self.compliant.yielding {
            let Some((line, axis)) = row.steadies else { continue };
            *steadying.entry((row.origin, line)).or_default() +=
                axis * self.of_rows(impulses)[index];
        }
        next.steadying = steadying.into_iter().collect();
        next.spring_impulses = vec![Vector::zeros(); scene.springs.len()];
        for (origin, [linear, _], impulse) in self.on_second_bodies(impulses) {
            if let Origin::Spring(spring) = origin {
                next.spring_impulses[spring] += linear * impulse;
            }
        }
    }

    /// Each scalar row's origin, its gradient for its second body, and its part of `impulses`.
    pub(super) fn on_second_bodies(
        &self,
        impulses: &[f64],
    ) -> impl Iterator<Item = (Origin, Twist, f64)> {
        let rows = self.origins.iter().zip(self.rigid().rows()).zip(self.of_rows(impulses));
        rows.map(|((&origin, row), &impulse)| {
            (origin, [0, 3].map(|at| row.jacobians[1].fixed_rows::<3>(at).into()), impulse)
        })
    }

    /// The scalar rows' part of `impulses`.
    fn of_rows<'a>(&self, impulses: &'a [f64]) -> &'a [f64] {
        &impulses[impulses.len() - self.origins.len()..]
    }
}
