//! Recognises contacts between spheres: bodies with the same inertia about every axis, whose arms
//! have one length and lie along the normals.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use nalgebra::Matrix3;
use signorini_problem::{CONTACT_ROWS, FIXED, Factored, Rigid, RigidContact, parallel};

use super::block::Block;
use super::bodies::{jacobians, pair};
use crate::arithmetic::{dot, plus};

/// How far data may be from the shape that a layout assumes, relative to their size. It is a few
/// dozen roundings, so the layout solves the problem that was given.
const ROUNDING: f64 = 1e-14;

/// A body, as the kernels for spheres know it. The default stands for a fixed one.
#[derive(Clone, Copy, Default)]
pub(super) struct Sphere {
    /// `1/√m` and `1/√I`.
    pub(super) roots: [f64; 2],
    /// `None` until a contact has shown it.
    radius: Option<f64>,
}

impl Sphere {
    /// No arm has this length.
    pub(super) const NEVER: Self = Self { roots: [0.0; 2], radius: Some(f64::NAN) };

    pub(super) fn new(roots: [f64; 2]) -> Self {
        Self { roots, radius: None }
    }

    #[inline(always)]
    pub(super) fn is_one(&self) -> bool {
        self.radius.is_some_and(|radius| !radius.is_nan())
    }

    /// `1/√m` and `r/√I`, or zeros if it is no sphere.
    #[inline]
    pub(super) fn constants(&self) -> [f64; 2] {
        let radius = self.radius.filter(|radius| !radius.is_nan()).unwrap_or(0.0);
        [self.roots[0], radius * self.roots[1]]
    }

    /// Whether `arm` is this body's radius along `sign·normal`.
    #[inline(always)]
    fn fits(&self, arm: &[f64; 3], sign: f64, normal: &[f64; 3]) -> bool {
        self.radius.is_some_and(|radius| {
            let aside = plus(arm, -sign * radius, normal);
            close(dot(&aside, &aside), radius)
        })
    }

    /// The same, where the first arm that can be a radius sets it.
    #[inline(always)]
    fn admits(&mut self, arm: &[f64; 3], sign: f64, normal: &[f64; 3]) -> bool {
        if self.radius.is_none() {
            let tried = Self { radius: Some(sign * dot(arm, normal)), ..*self };
            self.radius = tried.radius.filter(|_| tried.fits(arm, sign, normal));
        }
        self.fits(arm, sign, normal)
    }
}

/// The sign of the normal in the arm of each side of a contact.
const SIGNS: [f64; 2] = [1.0, -1.0];

/// Takes each body's radius from its first contact. Radii that a problem gives are not read: its file
/// has only the arms, which round them, and must lead to the same bits.
pub(super) fn measure(
    spheres: &mut [Sphere],
    pairs: &[[u32; 2]],
    contact: impl Fn(usize) -> RigidContact + Sync,
) {
    if spheres.iter().all(|sphere| sphere.radius.is_some()) {
        return;
    }
    let firsts: Vec<_> = spheres.iter().map(|_| AtomicU32::new(u32::MAX)).collect();
    let of_pair = |at: usize| pairs[at].iter().filter_map(|&body| firsts.get(body as usize));
    if parallel::is_shared(pairs.len()) {
        parallel::pieces(pairs.len(), |piece| {
            for at in piece {
                let later = of_pair(at).filter(|first| first.load(Relaxed) > at as u32);
                later.for_each(|first| _ = first.fetch_min(at as u32, Relaxed));
            }
        });
    } else {
        for at in (0..pairs.len()).rev() {
            of_pair(at).for_each(|first| first.store(at as u32, Relaxed));
        }
    }
    parallel::update(spheres, |body, sphere| {
        let first = firsts[body].load(Relaxed) as usize;
        if let Some(pair) = pairs.get(first) {
            let RigidContact { normal, arms, .. } = contact(first);
            let side = usize::from(pair[0] as usize != body);
            sphere.admits(&arms[side].data.0[0], SIGNS[side], &normal.data.0[0]);
        }
    });
}

/// Whether a contact has an orthonormal frame and joins spheres that have been measured.
#[inline(always)]
pub(super) fn is_central(contact: &RigidContact, spheres: &[Sphere]) -> bool {
    let (RigidContact { bodies, arms, .. }, axes): (_, Axes) =
        (contact, contact.axes().map(Into::into));
    let fits = |side: usize| {
        let sphere = spheres.get(bodies[side] as usize);
        sphere.is_none_or(|sphere| sphere.fits(&arms[side].data.0[0], SIGNS[side], &axes[0]))
    };
    is_orthonormal(axes) && fits(0) && fits(1)
}

/// Whether a contact's rows may be turned into world axes.
#[inline(always)]
pub(super) fn is_orthonormal([normal, tangent, _]: Axes) -> bool {
    let skew = [dot(&normal, &normal) - 1.0, dot(&tangent, &tangent) - 1.0, dot(&normal, &tangent)];
    close(dot(&skew, &skew), 1.0)
}

/// Compares a block's columns of D with those of a contact between spheres in the same frame. `places`
/// are those of its bodies among the `spheres`.
pub(super) fn is_central_in(
    factored: &Factored,
    block: Block,
    places: [u32; 2],
    spheres: &mut [Sphere],
) -> bool {
    let Some(pair) = pair(factored, block) else { return false };
    let columns = jacobians(factored, block, pair);
    let frame = -part(&columns, 0, 0, 0);
    let turn = frame.column(0).cross_matrix() * frame;
    let mut moments = Matrix3::from_columns(&[frame.column(1), frame.column(2), frame.column(0)]);
    (block.rows() - 3..3).for_each(|absent| moments.column_mut(absent).fill(0.0));
    let fits = |(side, sign): (usize, f64)| {
        let radius = -part(&columns, 0, side, 3).dot(&turn) / 2.0;
        let off = |column: usize, row: usize, wanted: Matrix3<f64>| {
            (part(&columns, column, side, row) - wanted).norm_squared()
        };
        let unit_parts =
            off(0, 0, frame * sign) + off(3, 0, Matrix3::zeros()) + off(3, 3, moments * sign);
        pair[side] == FIXED
            || close(unit_parts, 1.0)
                && close(off(0, 3, turn * -radius), radius)
                && spheres[places[side] as usize].admits(&[radius, 0.0, 0.0], 1.0, &[1.0, 0.0, 0.0])
    };
    let skew = frame.tr_mul(&frame) - Matrix3::identity();
    close(skew.norm_squared(), 1.0) && [(0, -1.0), (1, 1.0)].into_iter().all(fits)
}

/// A contact's normal and tangents.
pub(super) type Axes = [[f64; 3]; 3];

/// The bytes of a contact that [`axes_of`] reads. Only speed depends on this.
pub(super) const FRAME: Range<usize> = 0..size_of::<[f64; 3]>();

#[inline(always)]
pub(super) fn axes_of(rigid: &Rigid, block: Block) -> Axes {
    let [normal, first, second] = rigid.contacts().axes(block.owner());
    [normal.data.0[0], first.data.0[0], second.data.0[0]]
}

/// A contact's axes, read from the linear part of its first body's Jacobian.
pub(super) fn axes_in(factored: &Factored, block: Block) -> Axes {
    let columns = jacobians(factored, block, pair(factored, block).unwrap_or([FIXED; 2]));
    (-part(&columns, 0, 0, 0)).data.0
}

/// Three rows of three columns of one body's Jacobian.
fn part(
    columns: &[[[f64; 6]; 2]; CONTACT_ROWS],
    column: usize,
    side: usize,
    row: usize,
) -> Matrix3<f64> {
    Matrix3::from_fn(|i, j| columns[column + j][side][row + i])
}

/// Whether an error, given by its square, is rounding beside `size`.
#[inline(always)]
fn close(squared_error: f64, size: f64) -> bool {
    squared_error <= (ROUNDING * size) * (ROUNDING * size)
}
