//! The one description of N that every solver starts from, and its view for scalar code.
//!
//! An [`Operator`] holds no copy of the problem. It cuts the rows into [spans](Span), and gives each
//! span's Jacobian on a body, weighted by that body's mass. Its [`Islands`] are the sets of spans that N
//! couples to no others. A view stores the Jacobians in the way that its code reads them: the [`System`]
//! here, and the vector and GPU layouts of the engine.

mod blocks;
mod bodies;
mod islands;
mod links;
mod matrix;
mod node;
mod system;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use bodies::{Bodies, Given};
pub(crate) use islands::{Census, Islands, LEAST_COMPLIANCE, Members};
pub(crate) use links::Links;
pub(crate) use matrix::Matrix;
use nalgebra_sparse::CsrMatrix;
pub(crate) use node::{Node, width, with_width};
use signorini_problem::{Cone, Form, Law, Problem, Projector, Unsupported};
pub(crate) use system::{Iterate, System};

/// What the views are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Sweeps,
    Products,
    Factors,
    /// N itself, whole.
    Entries,
}

/// The rows of one cone, or one row of a bilateral cone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) cone: u32,
    pub(crate) start: u32,
    pub(crate) rows: u32,
}

impl Span {
    #[inline(always)]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.rows) as usize
    }
}

/// Where the entries of N come from.
pub(crate) enum Source<'p> {
    Matrix(Cow<'p, CsrMatrix<f64>>),
    Bodies(Arc<Bodies<'p>>),
}

/// A problem under a law.
pub(crate) struct Operator<'p> {
    pub(crate) problem: &'p Problem,
    pub(crate) projector: Arc<Projector>,
    /// That of the convex law, if the law is Coulomb's.
    convex: Option<Arc<Projector>>,
    pub(crate) source: Source<'p>,
    purpose: Purpose,
}

impl<'p> Operator<'p> {
    /// It stays matrix-free, unless M has no small symmetric blocks and the purpose is better served by N.
    pub(crate) fn new(
        problem: &'p Problem,
        law: Law,
        purpose: Purpose,
    ) -> Result<Self, Unsupported> {
        let source = match (problem.form(), Bodies::new(problem)) {
            (_, Some(bodies))
                if purpose != Purpose::Entries && !Self::assembles(problem, purpose) =>
            {
                Source::Bodies(Arc::new(bodies))
            }
            _ => Source::Matrix(problem.stiff_matrix()?),
        };
        let convex = law.is_coulomb().then(|| Arc::new(Projector::new(law.convex())));
        Ok(Self { problem, projector: Arc::new(Projector::new(law)), convex, source, purpose })
    }

    /// Without friction the laws coincide, so an island is solved as it would be on its own.
    pub(crate) fn projector_for(&self, census: Census) -> &Arc<Projector> {
        self.convex.as_ref().filter(|_| !census.has_friction).unwrap_or(&self.projector)
    }

    /// Whether N has to be formed from M and D.
    pub(crate) fn assembles(problem: &Problem, purpose: Purpose) -> bool {
        let Form::Factored(factored) = problem.form() else { return false };
        factored.roots().is_none()
            && match purpose {
                Purpose::Sweeps | Purpose::Entries => true,
                Purpose::Products => false,
                // A dense N of few rows is smaller than the factors of M.
                Purpose::Factors => {
                    (problem.rows() as f64).powi(2) <= 4.0 * factored.mass().nnz() as f64
                }
            }
    }
}

/// Calls `visit` for every span of a problem, in order.
#[inline(always)]
pub(crate) fn for_each_span(problem: &Problem, mut visit: impl FnMut(Span)) {
    let mut start = 0;
    for (own, cone) in problem.cones().iter().zip(0..) {
        let (count, rows) = match *own {
            Cone::Bilateral { rows } => (rows, 1),
            _ => (1, own.rows() as u32),
        };
        for _ in 0..count {
            visit(Span { cone, start, rows });
            start += rows;
        }
    }
}
