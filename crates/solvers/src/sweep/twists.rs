//! Rigid bodies: the running velocities are the bodies' scaled twists.

use nalgebra::{Matrix3, Matrix6x3, Vector3};

use super::coupling::Coupling;
use crate::block::Block;
use crate::bodies::Bodies;

/// The two bodies of each block, and its scaled Jacobian for each.
pub(super) struct Twists {
    bodies: usize,
    links: Vec<([u32; 2], [Matrix6x3<f64>; 2])>,
}

impl Twists {
    pub(super) fn new(bodies: &Bodies<'_>, blocks: &[Block]) -> Self {
        let link = |(index, &block)| (bodies.pairs[index], bodies.jacobians(index, block));
        Self { bodies: bodies.count(), links: blocks.iter().enumerate().map(link).collect() }
    }
}

impl Coupling for Twists {
    fn response_length(&self) -> usize {
        6 * self.bodies
    }

    fn diagonal(&self, index: usize) -> Matrix3<f64> {
        self.links[index].1.iter().map(|jacobian| jacobian.tr_mul(jacobian)).sum()
    }

    #[inline]
    fn read(&self, index: usize, _: &[[f64; 3]], response: &[f64]) -> Vector3<f64> {
        let (pair, jacobians) = &self.links[index];
        // Two sums per row, side by side, fill the narrowest vector registers.
        let mut sums = [[0.0; 2]; 3];
        for (&body, jacobian) in pair.iter().zip(jacobians) {
            let Some(twist) = response.as_chunks::<6>().0.get(body as usize) else { continue };
            for (sum, row) in sums.iter_mut().zip(&jacobian.data.0) {
                for k in 0..2 {
                    sum[k] +=
                        row[k] * twist[k] + row[k + 2] * twist[k + 2] + row[k + 4] * twist[k + 4];
                }
            }
        }
        Vector3::new(sums[0][0] + sums[0][1], sums[1][0] + sums[1][1], sums[2][0] + sums[2][1])
    }

    #[inline]
    fn push(&self, index: usize, change: Vector3<f64>, response: &mut [f64]) {
        let ((pair, jacobians), [x, y, z]) = (&self.links[index], change.into());
        let twists = response.as_chunks_mut::<6>().0;
        for (&body, jacobian) in pair.iter().zip(jacobians) {
            let Some(twist) = twists.get_mut(body as usize) else { continue };
            let [normal, first, second] = &jacobian.data.0;
            for k in 0..6 {
                twist[k] += normal[k] * x + first[k] * y + second[k] * z;
            }
        }
    }
}
