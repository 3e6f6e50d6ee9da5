//! The Jacobian of a matrix-free problem, weighted by its masses.
//!
//! Where `M = LᵀL` has small blocks, the *weighted Jacobian* `J = DᵀL⁻¹` gives `N = JJᵀ`, and M is needed no
//! more. The degrees of freedom, or *freedoms*, of rigid body k are those from 6k on.

use std::ops::Range;

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{
    CONTACT_ROWS, FIXED, Factored, Form, Problem, Rigid, RigidBody, RigidRow, parallel,
};
use signorini_sparse::jacobian::{Jacobian, LANES, Term};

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

/// `L⁻ᵀ` of each rigid body.
#[derive(Default)]
struct Weights {
    /// `1/√m`, and `1/√I` if the inertia is the same about every axis. Otherwise that is NaN.
    roots: Vec<[f64; 2]>,
    /// The angular part; none if every body is isotropic.
    turns: Vec<Matrix3<f64>>,
}

impl Weights {
    fn new(bodies: &[RigidBody]) -> Self {
        let roots = parallel::map(bodies.len(), |at| {
            let RigidBody { mass, inertia } = &bodies[at];
            let is_isotropic = *inertia == Matrix3::from_diagonal_element(inertia.m11);
            [1.0 / mass.sqrt(), if is_isotropic { 1.0 / inertia.m11.sqrt() } else { f64::NAN }]
        });
        let any = roots.iter().any(|[_, angular]| angular.is_nan());
        let turns = parallel::map(if any { bodies.len() } else { 0 }, |at| {
            // The problem has checked that the inertia is positive definite.
            let root = nalgebra::Cholesky::new_unchecked(bodies[at].inertia).l();
            root.solve_lower_triangular_unchecked(&Matrix3::identity())
        });
        Self { roots, turns }
    }

    /// Zeros for a fixed body.
    #[inline(always)]
    fn apply(&self, body: usize, row: [f64; 6]) -> [f64; 6] {
        let Some(&[linear, angular]) = self.roots.get(body) else { return [0.0; 6] };
        let spin = Vector3::new(row[3], row[4], row[5]);
        let turn = self.turns.get(body).map_or(spin * angular, |turn| turn * spin);
        [row[0] * linear, row[1] * linear, row[2] * linear, turn.x, turn.y, turn.z]
    }
}

pub(crate) struct Bodies<'p> {
    pub(crate) given: Given<'p>,
    /// The problem's row of the rigid form's first scalar row.
    first_scalar_row: usize,
    /// Of the rigid form.
    weights: Weights,
    /// A factored problem holds J itself, with a term for each span.
    pub(super) stored: Option<&'p Jacobian>,
}

impl<'p> Bodies<'p> {
    /// `None` if only N is known.
    pub(crate) fn new(problem: &'p Problem) -> Option<Self> {
        let (given, scalar_rows, weights) = match problem.form() {
            Form::Rigid(rigid) => {
                (Given::Rigid(rigid), rigid.rows().len(), Weights::new(rigid.bodies()))
            }
            Form::Factored(factored) => (Given::Factored(factored), 0, Weights::default()),
            _ => return None,
        };
        let (first_scalar_row, stored) =
            (problem.rows() - scalar_rows, problem.weighted_jacobian());
        Some(Self { given, first_scalar_row, weights, stored })
    }

    /// The number of freedoms.
    pub(crate) fn freedoms(&self) -> usize {
        match self.given {
            Given::Rigid(_) => 6 * self.weights.roots.len(),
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
        match self.given {
            Given::Rigid(_) => self.weights.roots.get(body).copied().filter(|it| !it[1].is_nan()),
            Given::Factored(factored) => {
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

    /// Calls `work` with the rows of J of the problem's span of this `index`.
    #[inline(always)]
    pub(super) fn with_term(&self, index: usize, span: Span, work: impl FnOnce(Term<'_>)) {
        match (self.stored, self.given) {
            (None, Given::Rigid(rigid)) => {
                let (height, pair) = (span.rows as usize, self.pair(rigid, span));
                let mut rows = [[0.0; LANES]; 2 * CONTACT_ROWS];
                self.each_rigid_row(rigid, span, |index, row| {
                    for side in 0..2 {
                        let weighted = self.weigh(pair[side], row.jacobians[side].into());
                        rows[side * height + index][..6].copy_from_slice(&weighted);
                    }
                });
                let moving = usize::from(pair[0] == FIXED)..2 - usize::from(pair[1] == FIXED);
                let (bodies, start) = (&pair[moving.clone()], span.start as usize);
                work(Term {
                    start,
                    height,
                    bodies,
                    rows: &rows[moving.start * height..moving.end * height],
                })
            }
            (stored, _) => work(stored.expect("a factored problem stores J").term(index)),
        }
    }

    /// Writes a span's weighted Jacobian on the six `freedoms` of one body, row by row. `out` is zero before.
    #[inline(always)]
    pub(crate) fn jacobian(&self, span: Span, freedoms: Range<usize>, out: &mut [f64]) {
        let out = out.as_chunks_mut::<6>().0;
        if let Some(stored) = self.stored {
            for (body, rows) in stored.term_with(span.start as usize).links() {
                for (lane, freedom) in stored.freedoms(body).enumerate() {
                    if freedoms.contains(&freedom) {
                        let own = out.iter_mut().zip(rows);
                        own.for_each(|(out, row)| out[freedom - freedoms.start] = row[lane]);
                    }
                }
            }
        } else if let Given::Rigid(rigid) = self.given {
            let body = (freedoms.start / 6) as u32;
            self.each_rigid_row(rigid, span, |index, row| {
                if let Some(side) = row.bodies.iter().position(|&other| other == body) {
                    out[index] = self.weigh(body, row.jacobians[side].into());
                }
            });
        }
    }

    /// The weighted Jacobian of one row on a rigid body, from the row's own.
    #[inline(always)]
    pub(crate) fn weigh(&self, body: u32, row: [f64; 6]) -> [f64; 6] {
        self.weights.apply(body as usize, row)
    }

    /// Calls `visit` with each row of a span of the rigid form, and its index there.
    #[inline(always)]
    fn each_rigid_row(&self, rigid: &Rigid, span: Span, mut visit: impl FnMut(usize, &RigidRow)) {
        let mut each = |first: usize, rows: &[RigidRow]| {
            (first..span.rows as usize).zip(rows).for_each(|(index, row)| visit(index, row));
        };
        match rigid.contacts().get(span.cone as usize) {
            Some(contact) => {
                each(0, &contact.rows());
                if span.rows > 3 {
                    each(3, &contact.moment_rows());
                }
            }
            None => each(0, &rigid.rows()[span.start as usize - self.first_scalar_row..]),
        }
    }
}
