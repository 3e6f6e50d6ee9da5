//! Which spans N couples to no others.
//!
//! Spans are coupled through the *bodies* that they touch. A body is a rigid body, a robot or one node of
//! a mesh. Where only N is known, each span stands for a body, which those that depend on it touch.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use nalgebra_sparse::CsrMatrix;
use signorini_problem::{Cone, FIXED, Factored, Form, Norms};
use signorini_sparse::groups::{Components, Groups};

use super::{Given, Node, Operator, Purpose, Source, Span, for_each_span};

/// A row is compliant from this compliance on, relative to N's diagonal.
pub(crate) const LEAST_COMPLIANCE: f64 = 1e-4;

/// An operator, cut into islands. Unless it is for factors, they are all taken as one.
pub(crate) struct Islands<'p> {
    pub(crate) operator: Operator<'p>,
    /// `√G`.
    roots: Arc<Vec<f64>>,
    spans: Vec<Span>,
    /// The bodies that each span touches.
    touched: Groups<u32>,
    /// Where each body's freedoms start, and where the last one's end. Empty if only N is known.
    cuts: Vec<u32>,
    /// The spans and the bodies of each island, and each body's place among those of its own.
    members: Groups<u32>,
    bodies: Groups<u32>,
    places: Vec<u32>,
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
    /// The pairs of a span and a body that it touches, and the most entries of their Jacobians.
    pub(crate) links: usize,
    pub(crate) entries: usize,
    /// Whether most spans are compliant on all their rows.
    pub(crate) is_compliant: bool,
    pub(crate) has_friction: bool,
}

impl<'p> Islands<'p> {
    pub(crate) fn new(operator: Operator<'p>) -> Self {
        let (problem, roots) = (operator.problem, Arc::new(operator.problem.metric_roots()));
        let mut spans = Vec::with_capacity(problem.cones().len());
        for_each_span(problem, |span| spans.push(span));
        let (touched, cuts, can_split) = match &operator.source {
            Source::Matrix(matrix) => (dependencies(matrix, &spans), Vec::new(), true),
            Source::Bodies(bodies) => match bodies.given {
                Given::Rigid(rigid) => {
                    let mut touched = Groups::with_capacity(spans.len(), 2 * spans.len());
                    for &span in &spans {
                        let moving = bodies.pair(rigid, span).into_iter().filter(|&it| it != FIXED);
                        moving.for_each(|body| touched.push(body));
                        touched.end_group();
                    }
                    (touched, (0..=bodies.freedoms() as u32).step_by(6).collect(), true)
                }
                Given::Factored(factored) => {
                    let (touched, cuts) = find_bodies(factored, &spans);
                    (touched, cuts, factored.roots().is_some())
                }
            },
        };
        // The first span that touches each body.
        let mut firsts = vec![FIXED; cuts.len().checked_sub(1).unwrap_or(spans.len())];
        let (count, labels) = match can_split && operator.purpose == Purpose::Factors {
            true => {
                let mut components = Components::new(spans.len());
                for (span, bodies) in (0..).zip(touched.iter()) {
                    for &body in bodies {
                        match &mut firsts[body as usize] {
                            first @ &mut FIXED => *first = span,
                            first => components.join(*first, span),
                        }
                    }
                }
                components.labels()
            }
            false => {
                firsts.fill(0);
                (1, vec![0; spans.len()])
            }
        };
        let members = Groups::sorted(count, labels.iter().copied().zip(0..));
        let island_of = |(first, body): (&u32, u32)| Some((*labels.get(*first as usize)?, body));
        let bodies = Groups::sorted(count, firsts.iter().zip(0..).filter_map(island_of));
        let mut places = firsts;
        for own in bodies.iter() {
            own.iter().zip(0..).for_each(|(&body, place)| places[body as usize] = place);
        }
        Self { operator, roots, spans, touched, cuts, members, bodies, places }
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
            if let Source::Bodies(_) = source {
                census.entries +=
                    rows * touched.iter().map(|&body| self.freedoms(body).len()).sum::<usize>();
            }
            if let Some(compliance) = problem.compliance() {
                let mut own = compliance[span.range()].iter().zip(&self.all.roots[span.range()]);
                compliant +=
                    usize::from(own.all(|(own, root)| *own >= LEAST_COMPLIANCE * root * root));
            }
        }
        Census { is_compliant: 2 * compliant > census.nodes, ..census }
    }

    /// A body's place among the island's.
    #[inline(always)]
    pub(crate) fn place(self, body: u32) -> u32 {
        self.all.places[body as usize]
    }

    #[inline(always)]
    pub(crate) fn freedoms(self, body: u32) -> Range<usize> {
        self.all.cuts[body as usize] as usize..self.all.cuts[body as usize + 1] as usize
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
        for node in self.spans().map(|(span, _)| self.node::<B>(span)) {
            let free = node.take(free_velocity, |d, root| d / root);
            error.add(node.roots[0], projector.error(&node.shape, &[0.0; B], &free));
            load.add(node.roots[0], node.shape.load(free));
        }
        [error, load]
    }
}

/// For each span, itself and those on whose impulses its velocities depend.
fn dependencies(matrix: &CsrMatrix<f64>, spans: &[Span]) -> Groups<u32> {
    let ((starts, columns, values), mut owners) = (matrix.csr_data(), vec![0; matrix.nrows()]);
    (0..).zip(spans).for_each(|(index, span)| owners[span.range()].fill(index));
    let mut touched = Groups::with_capacity(spans.len(), matrix.nnz() / 4);
    let mut seen_by = vec![FIXED; spans.len()];
    for (index, rows) in (0..).zip(spans.iter().map(|span| span.range())) {
        let entries = starts[rows.start]..starts[rows.end];
        let entries = columns[entries.clone()].iter().zip(&values[entries]);
        let others = entries.filter(|entry| *entry.1 != 0.0).map(|entry| owners[*entry.0]);
        std::iter::once(index).chain(others).for_each(|other| {
            if seen_by[other as usize] != index {
                seen_by[other as usize] = index;
                touched.push(other);
            }
        });
        touched.end_group();
    }
    touched
}

/// The bodies that each span touches, and the cuts between the bodies.
///
/// M often shows only single freedoms. These are first taken in threes. Two such halves are one rigid body
/// if every span that touches the second touches the first too.
fn find_bodies(factored: &Factored, spans: &[Span]) -> (Groups<u32>, Vec<u32>) {
    let (size, (starts, freedoms, _)) = (factored.mass().nrows(), factored.jacobian().csc_data());
    let is_cut = |&at: &usize| at == size || factored.roots().is_none_or(|roots| roots.is_cut(at));
    let halves = merge((0..=size).filter(is_cut), 3, |_| true);
    let mut owners = vec![0; size];
    for (half, cut) in (0..).zip(halves.windows(2)) {
        owners[cut[0] as usize..cut[1] as usize].fill(half);
    }
    let mut touched = Groups::with_capacity(spans.len(), 4 * spans.len());
    // The last span that touched each half, and whether it has only been touched with the one before it.
    let (mut seen_by, mut follows) = (vec![FIXED; halves.len()], vec![None; halves.len()]);
    for (index, rows) in (0..).zip(spans.iter().map(|span| span.range())) {
        for &freedom in &freedoms[starts[rows.start]..starts[rows.end]] {
            let half = owners[freedom];
            if seen_by[half as usize] != index {
                seen_by[half as usize] = index;
                touched.push(half);
            }
        }
        touched.end_group();
        for half in touched.of(index as usize).iter().map(|&half| half as usize) {
            let with_last = seen_by.get(half.wrapping_sub(1)) == Some(&index);
            follows[half] = Some(with_last && follows[half] != Some(false));
        }
    }
    let joins = |half: usize| follows[half] == Some(true);
    let cuts = merge(halves.iter().map(|&cut| cut as usize), 6, joins);
    // The body of each half that is the first of one.
    let (mut firsts, mut body) = (seen_by, 0);
    for (first, &cut) in firsts.iter_mut().zip(&halves) {
        (*first, body) = if cuts[body] == cut { (body as u32, body + 1) } else { (FIXED, body) };
    }
    let mut whole = Groups::with_capacity(spans.len(), touched.items().len());
    for own in touched.iter() {
        let bodies = own.iter().map(|&half| firsts[half as usize]).filter(|&body| body != FIXED);
        bodies.for_each(|body| whole.push(body));
        whole.end_group();
    }
    (whole, cuts)
}

/// The `cuts` that are left when each part between two is put into the group before it, if it `joins` that
/// and they have at `most` so many freedoms.
fn merge(
    cuts: impl Iterator<Item = usize>,
    most: usize,
    joins: impl Fn(usize) -> bool,
) -> Vec<u32> {
    let mut kept = Vec::with_capacity(cuts.size_hint().1.unwrap_or(0));
    let (mut start, mut last) = (0, 0);
    kept.push(0);
    for (part, end) in cuts.skip(1).enumerate() {
        if part > 0 && !(end - start <= most && joins(part)) {
            kept.push(last as u32);
            start = last;
        }
        last = end;
    }
    kept.extend((last > 0).then_some(last as u32));
    kept
}
