//! The blocks as the vector engine recognises them, for the GPU, which lays them out its own way.
#![cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "every build checks its types"))]

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Cone, FIXED, Law, Problem, Projector};

use super::block::{Blocks, Described, Kind, Output};
use super::bodies::{Bodies, Given};
use super::central::{Sphere, axes_in, axes_of};
use super::schedule::Schedule;
use super::spheres::forces;
use crate::engine::StepRule;

/// A problem of rigid bodies without extensions, under a round law. Vectors of a contact between
/// spheres are in world axes, and all others are the problem's own.
pub(crate) struct Survey<'p> {
    bodies: Bodies<'p>,
    blocks: Blocks,
    spheres: Vec<Sphere>,
}

impl<'p> Survey<'p> {
    pub(crate) fn new(problem: &'p Problem, law: Law) -> Option<Self> {
        let bodies = Bodies::recognise(problem, Projector::new(law))?;
        let (blocks, spheres) = bodies.blocks()?;
        Some(Self { bodies, blocks, spheres })
    }

    pub(crate) fn body_count(&self) -> usize {
        self.blocks.bodies
    }

    /// The two bodies of each block; either may be [`FIXED`].
    pub(crate) fn pairs(&self) -> &[[u32; 2]] {
        &self.blocks.pairs
    }

    /// Every block, with neighbours close together.
    pub(crate) fn order(&self) -> Vec<u32> {
        let schedule = Schedule::new(&self.blocks);
        let inside = (0..schedule.parts.len()).flat_map(|part| schedule.blocks(part));
        inside.chain(schedule.outside()).copied().collect()
    }

    pub(crate) fn is_row(&self, index: usize) -> bool {
        self.blocks.list[index].rows() == 1
    }

    pub(crate) fn is_between_spheres(&self, index: usize) -> bool {
        self.blocks.list[index].is(Kind::Spheres) && self.pairs()[index] != [FIXED; 2]
    }

    /// A sphere's `1/√m` and `r/√I`.
    pub(crate) fn constants(&self, body: u32) -> [f64; 2] {
        self.spheres.get(body as usize).map_or([0.0; 2], Sphere::constants)
    }

    /// A contact's μ, or the least impulse of a row.
    pub(crate) fn limit(&self, index: usize) -> f64 {
        match self.bodies.problem.cones()[self.blocks.list[index].owner()] {
            Cone::Bilateral { .. } => f64::MIN,
            cone => cone.mu().unwrap_or(0.0),
        }
    }

    /// Returns the step of the block's normal, and that of its tangents or, for a single row, the judge's
    /// `1/g`. Writes its shape: between spheres the normal, and otherwise the weighted Jacobian of each row
    /// on the first body, then on the second.
    pub(crate) fn shape(
        &self,
        index: usize,
        rule: StepRule,
        mut write: impl FnMut(&[f64]),
    ) -> [f64; 2] {
        let (block, pair) = (self.blocks.list[index], self.pairs()[index]);
        if let Some(frame) = self.frame(index) {
            write(frame.column(0).as_slice());
            return rule.steps_by_spectrum(forces(pair.map(|body| self.constants(body))));
        }
        let Described::<3> { rows, steps, .. } = self.bodies.describe(block, rule);
        let (used, root) = (if block.rows() == 1 { 1 } else { 3 }, rows[0].root);
        for side in 0..2 {
            rows[..used]
                .iter()
                .for_each(|row| write(&row.jacobian[side].map(|entry| entry * root)));
        }
        let second = if used == 1 { 1.0 } else { steps.others };
        [steps.normal, second].map(|step| step / (root * root))
    }

    /// A block's part of a vector of the problem.
    pub(crate) fn take(&self, index: usize, all: &[f64]) -> Vector3<f64> {
        let own = Vector3::from(self.blocks.list[index].take::<3>(all));
        self.frame(index).map_or(own, |frame| frame * own)
    }

    /// The inverse of [`take`](Self::take).
    pub(crate) fn put(&self, index: usize, own: Vector3<f64>, all: &mut [f64]) {
        let own = self.frame(index).map_or(own, |frame| frame.tr_mul(&own));
        self.blocks.list[index].put::<3>(own.into(), Output::new(all));
    }

    fn frame(&self, index: usize) -> Option<Matrix3<f64>> {
        let block = self.blocks.list[index];
        self.is_between_spheres(index).then(|| match self.bodies.given {
            Given::Rigid(rigid) => axes_of(rigid, block).into(),
            Given::Factored(factored) => axes_in(factored, block).into(),
        })
    }
}
