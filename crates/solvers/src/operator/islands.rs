//! Which spans N couples to no others.
//!
//! Spans are coupled through the *bodies* that they touch. A body is a rigid body, a part of a robot or one
//! node of a mesh. Where only N is known, each span stands for a body, which those that depend on it touch.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use nalgebra_sparse::CsrMatrix;
use signorini_problem::{Cone, FIXED, Form, Norms};
use signorini_sparse::filled;
use signorini_sparse::groups::{Components, Groups};
use signorini_sparse::jacobian::Jacobian;

use super::{Given, Node, Operator, Purpose, Source, Span, for_each_span};

/// A row is compliant from this compliance on, relative to N's diagonal.
pub(crate) const LEAST_COMPLIANCE: f64 = 1e-4;

/// An operator, cut into islands. Unless it is for factors, they are all taken as one.
pub(crate) struct Islands<'p> {
    pub(crate) operator: Operator<'p>,
    /// `√G`.
    roots: Arc<Vec<f64>>,
    spans: Vec<Span>,
    touched: Touched<'p>,
    /// The spans and the bodies of each island, and each body's place among those of its own.
    members: Groups<u32>,
    bodies: Groups<u32>,
    places: Vec<u32>,
}

/// The bodies that each span touches.
enum Touched<'p> {
    Listed(Groups<u32>),
    Stored(&'p Jacobian),
}

impl Touched<'_> {
    #[inline(always)]
    fn of(&self, span: usize) -> &[u32] {
        match self {
            Self::Listed(lists) => lists.of(span),
            Self::Stored(jacobian) => jacobian.bodies_of(span),
        }
    }
}

/// The spans and the bodies of one island, in the problem's order.
#[derive(Clone, Copy)]
pub(crate) struct Members<'a, 'p> {
    all: &'a Islands<'p>,
    spans: &'a [u32],
    pub(crate) bodies: &'a [u32],
}

/// The size and the kind of an island.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    pub(crate) nodes: usize,
    pub(crate) rows: usize,
    /// The rows of joints and springs: bilateral ones, and any scalar row of the rigid form.
    pub(crate) joint_rows: usize,
    /// The shortest arrays that hold every span.
    pub(crate) width: usize,
    /// The pairs of a span and a body that it touches, and the rows of their Jacobians.
    pub(crate) links: usize,
    pub(crate) link_rows: usize,
    /// Whether most spans are compliant on all their rows.
    pub(crate) is_compliant: bool,
    pub(crate) has_friction: bool,
}

impl<'p> Islands<'p> {
    pub(crate) fn new(operator: Operator<'p>) -> Self {
        let (problem, roots) = (operator.problem, Arc::new(operator.problem.metric_roots()));
        let mut spans = Vec::with_capacity(problem.cones().len());
        for_each_span(problem, |span| spans.push(span));
        let (touched, count) = match &operator.source {
            Source::Matrix(matrix) => (Touched::Listed(dependencies(matrix, &spans)), spans.len()),
            Source::Bodies(bodies) => match (bodies.stored, bodies.given) {
                (Some(jacobian), _) => (Touched::Stored(jacobian), jacobian.bodies()),
                (None, Given::Rigid(rigid)) => {
                    let mut touched = Groups::with_capacity(spans.len(), 2 * spans.len());
                    for &span in &spans {
                        let moving = bodies.pair(rigid, span).into_iter().filter(|&it| it != FIXED);
                        moving.for_each(|body| touched.push(body));
                        touched.end_group();
                    }
                    (Touched::Listed(touched), rigid.bodies().len())
                }
                (None, Given::Factored(_)) => {
                    unreachable!("a factored problem stores its Jacobian")
                }
            },
        };
        let has_mass =
            matches!(&operator.source, Source::Bodies(it) if it.explicit_mass().is_some());
        let (members, bodies, mut places) = match operator.purpose == Purpose::Factors && !has_mass
        {
            true => split(&touched, spans.len(), count),
            false => (Groups::all(spans.len()), Groups::all(count), vec![0; count]),
        };
        for own in bodies.iter() {
            own.iter().zip(0..).for_each(|(&body, place)| places[body as usize] = place);
        }
        Self { operator, roots, spans, touched, members, bodies, places }
    }

    pub(crate) fn count(&self) -> usize {
        self.members.count()
    }

    pub(crate) fn members(&self, island: usize) -> Members<'_, 'p> {
        Members { all: self, spans: self.members.of(island), bodies: self.bodies.of(island) }
    }
}

impl<'a, 'p> Members<'a, 'p> {
    pub(crate) fn operator(self) -> &'a Operator<'p> {
        &self.all.operator
    }

    /// All of `√G`.
    pub(crate) fn roots(self) -> &'a Arc<Vec<f64>> {
        &self.all.roots
    }

    /// Each span, with the bodies that it touches.
    #[inline]
    pub(crate) fn spans(self) -> impl ExactSizeIterator<Item = (Span, &'a [u32])> + Clone {
        let Islands { spans, touched, .. } = self.all;
        self.spans.iter().map(|&at| (spans[at as usize], touched.of(at as usize)))
    }

    /// Each span, with its index in the problem.
    #[inline]
    pub(super) fn indices(self) -> impl Iterator<Item = (usize, Span)> {
        self.spans.iter().map(|&at| (at as usize, self.all.spans[at as usize]))
    }

    /// Each span.
    #[inline]
    pub(crate) fn own(self) -> impl ExactSizeIterator<Item = Span> {
        self.spans.iter().map(|&at| self.all.spans[at as usize])
    }

    /// One of those.
    #[inline]
    pub(crate) fn span(self, index: usize) -> (Span, &'a [u32]) {
        let at = self.spans[index] as usize;
        (self.all.spans[at], self.all.touched.of(at))
    }

    /// What the choice of a method goes by.
    pub(crate) fn census(self) -> Census {
        let Operator { problem, projector, source, .. } = self.operator();
        let is_rigid = matches!(problem.form(), Form::Rigid(_));
        let (mut census, mut compliant) =
            (Census { nodes: self.spans.len(), width: 1, ..Census::default() }, 0);
        for (span, touched) in self.spans() {
            let (cone, rows) = (&problem.cones()[span.cone as usize], span.rows as usize);
            if rows > census.width || rows == 3 && !matches!(cone, Cone::Friction { .. }) {
                census.width = census.width.max(projector.shape(*cone).width());
            }
            census.rows += rows;
            census.has_friction |= rows > 1;
            census.joint_rows +=
                usize::from(rows == 1 && (is_rigid || matches!(cone, Cone::Bilateral { .. })));
            census.links += touched.len();
            census.link_rows += rows * touched.len();
            if let Some(compliance) = problem.compliance() {
                let mut own = compliance[span.range()].iter().zip(&self.all.roots[span.range()]);
                compliant +=
                    usize::from(own.all(|(own, root)| *own >= LEAST_COMPLIANCE * root * root));
            }
        }
        if let Source::Matrix(_) = source {
            census.link_rows = 0;
        }
        Census { is_compliant: 2 * compliant > census.nodes, ..census }
    }

    /// Each body's place among those of its island.
    pub(super) fn places(self) -> &'a [u32] {
        &self.all.places
    }

    /// A body's place among the island's.
    #[inline(always)]
    pub(crate) fn place(self, body: u32) -> u32 {
        self.all.places[body as usize]
    }

    #[inline(always)]
    pub(crate) fn freedoms(self, body: u32) -> Range<usize> {
        match self.all.touched {
            Touched::Stored(jacobian) => jacobian.freedoms(body),
            Touched::Listed(_) => 6 * body as usize..6 * (body as usize + 1),
        }
    }

    /// A span in scaled variables.
    #[inline(always)]
    pub(crate) fn node<const B: usize>(self, span: Span) -> Node<B> {
        let (Operator { problem, projector, .. }, roots) = (self.operator(), &self.all.roots);
        match problem.cones()[span.cone as usize] {
            // The rows of a plain contact share their scale, which leaves its shape as it is.
            Cone::Friction { mu } => {
                let (shape, start) = (projector.shape(Cone::Friction { mu }), span.start as usize);
                Node {
                    shape,
                    start,
                    rows: 3,
                    roots: from_fn(|row| if row < 3 { roots[start] } else { 1.0 }),
                }
            }
            cone => Node::new(projector.shape(cone), span.range(), roots),
        }
    }

    /// The error of zero impulses under this d, and the load by which the judge bounds it from below.
    pub(crate) fn load<const B: usize>(self, free_velocity: &[f64]) -> [Norms; 2] {
        let (mut error, mut load, projector) =
            (Norms::default(), Norms::default(), &self.operator().projector);
        for node in self.own().map(|span| self.node::<B>(span)) {
            let free = node.take(free_velocity, |d, root| d / root);
            error.add(node.roots[0], projector.error(&node.shape, &[0.0; B], &free));
            load.add(node.roots[0], node.shape.load(free));
        }
        [error, load]
    }
}

/// The spans and the bodies of each island, and the island of each body. Islands are numbered by their first
/// spans, and a body that no span touches is in none.
fn split(
    touched: &Touched<'_>,
    spans: usize,
    bodies: usize,
) -> (Groups<u32>, Groups<u32>, Vec<u32>) {
    let mut components = Components::new(bodies);
    // Each span's first body, and then its island.
    let mut labels = Vec::from_iter((0..spans).map(|span| match touched.of(span) {
        [] => FIXED,
        [first, others @ ..] => {
            others.iter().for_each(|&other| components.join(*first, other));
            *first
        }
    }));
    let ((found, mut places), mut count) = (components.labels(), 0);
    let mut islands = vec![FIXED; found];
    for label in &mut labels {
        let mut alone = FIXED;
        let island =
            places.get(*label as usize).map_or(&mut alone, |&it| &mut islands[it as usize]);
        if *island == FIXED {
            (*island, count) = (count, count + 1);
        }
        *label = *island;
    }
    places.iter_mut().for_each(|place| *place = islands[*place as usize]);
    let touched = places.iter().copied().zip(0..).filter(|&(island, _)| island != FIXED);
    let bodies = Groups::sorted(count as usize, touched);
    (Groups::sorted(count as usize, labels.iter().copied().zip(0..)), bodies, places)
}

/// For each span, itself and those on whose impulses its velocities depend.
fn dependencies(matrix: &CsrMatrix<f64>, spans: &[Span]) -> Groups<u32> {
    let ((starts, columns, values), mut owners) = (matrix.csr_data(), filled(0, matrix.nrows()));
    (0..).zip(spans).for_each(|(index, span)| owners[span.range()].fill(index));
    let mut touched = Groups::with_capacity(spans.len(), matrix.nnz() / 4);
    let mut seen_by = vec![FIXED; spans.len()];
    for (index, rows) in (0..).zip(spans.iter().map(|span| span.range())) {
        let entries = starts[rows.start]..starts[rows.end];
        for (&column, &value) in columns[entries.clone()].iter().zip(&values[entries]) {
            let other = owners[column];
            if seen_by[other as usize] != index && value != 0.0 {
                seen_by[other as usize] = index;
                touched.push(other);
            }
        }
        if seen_by[index as usize] != index {
            touched.push(index);
        }
        touched.end_group();
    }
    touched
}
