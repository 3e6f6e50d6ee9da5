//! The Jacobian of a matrix-free problem, weighted by its masses.
//!
//! Where `M = LᵀL` has small blocks, the *weighted Jacobian* `J = L⁻ᵀD` gives `N = JᵀJ`, and M is needed no
//! more. The degrees of freedom, or *freedoms*, of rigid body k are those from 6k on.

use std::ops::Range;

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Factored, Form, Problem, Rigid, RigidBody, RigidRow, parallel};

use super::Span;

/// The form in which the bodies were given.
#[derive(Clone, Copy)]
pub(crate) enum Given<'p> {
    Rigid(&'p Rigid),
    Factored(&'p Factored),
}

impl<'p> Given<'p> {
    /// The normals of the contacts, if they were given as such.
    #[inline(always)]
    pub(crate) fn normals(self) -> &'p [Vector3<f64>] {
        if let Self::Rigid(rigid) = self { rigid.contacts().normals() } else { &[] }
    }
}

/// `L⁻ᵀ` of a rigid body.
enum Weight {
    /// `1/√m` and `1/√I`, if the inertia is the same about every axis.
    Isotropic([f64; 2]),
    General(f64, Box<Matrix3<f64>>),
}

impl Weight {
    fn new(RigidBody { mass, inertia, .. }: &RigidBody) -> Self {
        if *inertia == Matrix3::from_diagonal_element(inertia.m11) {
            return Self::Isotropic([1.0 / mass.sqrt(), 1.0 / inertia.m11.sqrt()]);
        }
        // The problem has checked that the inertia is positive definite.
        let root = nalgebra::Cholesky::new_unchecked(*inertia).l();
        let inverse = root.solve_lower_triangular_unchecked(&Matrix3::identity());
        Self::General(1.0 / mass.sqrt(), Box::new(inverse))
    }

    #[inline(always)]
    fn apply(&self, row: [f64; 6]) -> [f64; 6] {
        match self {
            Self::Isotropic(roots) => std::array::from_fn(|k| row[k] * roots[k / 3]),
            Self::General(root, inverse) => {
                let turn = **inverse * Vector3::new(row[3], row[4], row[5]);
                [row[0] * root, row[1] * root, row[2] * root, turn.x, turn.y, turn.z]
            }
        }
    }
}

pub(crate) struct Bodies<'p> {
    pub(crate) given: Given<'p>,
    /// The problem's row of the rigid form's first scalar row.
    first_scalar_row: usize,
    /// Of the rigid form. A factored problem holds the factors of its M itself.
    weights: Vec<Weight>,
}

impl<'p> Bodies<'p> {
    /// `None` if only N is known.
    pub(crate) fn new(problem: &'p Problem) -> Option<Self> {
        let (given, scalar_rows, weights) = match problem.form() {
            Form::Rigid(rigid) => {
                let weights =
                    parallel::map(rigid.bodies().len(), |at| Weight::new(&rigid.bodies()[at]));
                (Given::Rigid(rigid), rigid.rows().len(), weights)
            }
            Form::Factored(factored) => (Given::Factored(factored), 0, Vec::new()),
            _ => return None,
        };
        Some(Self { given, first_scalar_row: problem.rows() - scalar_rows, weights })
    }

    /// The number of freedoms.
    pub(crate) fn freedoms(&self) -> usize {
        match self.given {
            Given::Rigid(_) => 6 * self.weights.len(),
            Given::Factored(factored) => factored.mass().nrows(),
        }
    }

    /// M and D, if the Jacobians cannot be weighted.
    pub(crate) fn explicit_mass(&self) -> Option<&'p Factored> {
        match self.given {
            Given::Factored(factored) if factored.roots().is_none() => Some(factored),
            _ => None,
        }
    }

    /// Whether M couples the freedoms from `first` on to no earlier one.
    #[inline]
    pub(crate) fn is_cut(&self, first: usize) -> bool {
        match self.given {
            Given::Rigid(_) => first.is_multiple_of(6),
            Given::Factored(factored) => factored.roots().is_some_and(|roots| roots.is_cut(first)),
        }
    }

    /// `1/√m` and `1/√I` of a rigid body, if its inertia is the same about every axis.
    #[inline]
    pub(crate) fn isotropic(&self, body: usize) -> Option<[f64; 2]> {
        match (self.given, self.weights.get(body)) {
            (Given::Rigid(_), Some(&Weight::Isotropic(roots))) => Some(roots),
            (Given::Rigid(_), _) => None,
            (Given::Factored(factored), _) => {
                let roots = factored.roots()?.diagonal_on(6 * body..6 * body + 6)?;
                let (linear, angular) = (roots[0], roots[3]);
                (roots == [linear, linear, linear, angular, angular, angular])
                    .then_some([linear, angular])
            }
        }
    }

    /// The two bodies of a span of the rigid form; either may be fixed.
    #[inline(always)]
    pub(crate) fn pair(&self, rigid: &Rigid, span: Span) -> [u32; 2] {
        match rigid.contacts().pairs().get(span.cone as usize) {
            Some(&pair) => pair,
            None => rigid.rows()[span.start as usize - self.first_scalar_row].bodies,
        }
    }

    /// Writes a span's weighted Jacobian on the `freedoms` of one body, row by row. `out` is zero before.
    #[inline(always)]
    pub(crate) fn jacobian(&self, span: Span, freedoms: Range<usize>, out: &mut [f64]) {
        match self.given {
            Given::Rigid(rigid) => self.of_rigid(rigid, span, freedoms.start / 6, out),
            Given::Factored(factored) => {
                let (starts, indices, values) = factored.jacobian().csc_data();
                let columns = starts[span.start as usize..].windows(2);
                for (out, column) in out.chunks_exact_mut(freedoms.len()).zip(columns) {
                    let entries = column[0]..column[1];
                    for (freedom, &value) in indices[entries.clone()].iter().zip(&values[entries]) {
                        if let Some(out) = out.get_mut(freedom.wrapping_sub(freedoms.start)) {
                            *out = value;
                        }
                    }
                }
                if let Some(roots) = factored.roots() {
                    roots.weigh(freedoms, out);
                }
            }
        }
    }

    /// The weighted Jacobian of one row on a rigid body, from the row's own.
    #[inline(always)]
    pub(crate) fn weigh(&self, body: u32, row: [f64; 6]) -> [f64; 6] {
        self.weights.get(body as usize).map_or([0.0; 6], |weight| weight.apply(row))
    }

    fn of_rigid(&self, rigid: &Rigid, span: Span, body: usize, out: &mut [f64]) {
        let (weight, mut out) = (&self.weights[body], out.as_chunks_mut::<6>().0.iter_mut());
        let mut write = |rows: &[RigidRow]| {
            for (row, out) in rows.iter().zip(&mut out) {
                if let Some(side) = row.bodies.iter().position(|&other| other as usize == body) {
                    *out = weight.apply(row.jacobians[side].into());
                }
            }
        };
        match rigid.contacts().get(span.cone as usize) {
            Some(contact) => {
                write(&contact.rows());
                if span.rows > 3 {
                    write(&contact.moment_rows());
                }
            }
            None => write(&rigid.rows()[span.start as usize - self.first_scalar_row..]),
        }
    }
}
