//! A matrix-free N: the scaled Jacobian of each node on the freedoms that it moves.

use std::ops::Range;

use signorini_problem::Factored;
use signorini_sparse::block::{Block, BlockMatrix, Pattern, identity};
use signorini_sparse::groups::Groups;
use signorini_sparse::product::{SPARE, Wide};

use super::{Bodies, Census, Members, Node, Span};

/// A body of up to so many freedoms is linked as a whole. Of a robot a contact moves only one limb.
const WHOLE: usize = 6;

/// A node and some consecutive freedoms of one body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    pub(crate) body: u32,
    /// The first of the freedoms, and how many they are.
    pub(crate) first: u32,
    size: u16,
    /// Those of the node.
    pub(crate) rows: u16,
    /// Where the Jacobian starts.
    at: usize,
}

/// `N = JᵀJ` with weighted Jacobians, or else `N = JᵀM⁻¹J`.
pub(crate) struct Links<'p> {
    /// Where the freedoms of each body start, and where the last one's end.
    pub(crate) bodies: Vec<usize>,
    /// M, unless the Jacobians are weighted. With it, every body of the problem is here, in order.
    pub(crate) mass: Option<&'p Factored>,
    links: Groups<Link>,
    /// The Jacobian of each link, row by row.
    entries: Vec<f64>,
}

/// Calls `work` with `size`, as a constant for rigid bodies and particles, so that their loops are unrolled.
#[inline(always)]
fn unrolled<T>(size: u16, mut work: impl FnMut(usize) -> T) -> T {
    match size {
        6 => work(6),
        3 => work(3),
        _ => work(size.into()),
    }
}

/// In two sums, which fit a vector register.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((pairs, last), (others, other)) = (a.as_chunks::<2>(), b.as_chunks::<2>());
    let mut sums = [-0.0; 2];
    pairs.iter().zip(others).for_each(|(a, b)| sums = [0, 1].map(|k| sums[k] + a[k] * b[k]));
    last.iter().zip(other).fold(sums[0] + sums[1], |sum, (a, b)| sum + a * b)
}

impl<'p> Links<'p> {
    /// The links of an island. Each of its `nodes` is one span, or some rows of a bilateral cone.
    pub(super) fn new<const B: usize>(
        all: &Bodies<'p>,
        (members, census): (Members<'_, 'p>, Census),
        nodes: &[Node<B>],
    ) -> Self {
        let mut bodies = Vec::with_capacity(members.bodies.len() + 1);
        bodies.push(0);
        for (place, &body) in members.bodies.iter().enumerate() {
            bodies.push(bodies[place] + members.freedoms(body).len());
        }
        let links = Groups::with_capacity(nodes.len(), census.links);
        let entries = Vec::with_capacity(census.entries.min(2 * WHOLE * B * census.links) + SPARE);
        let mut built = Self { bodies, mass: all.explicit_mass(), links, entries };
        let (mut spans, mut joined) = (members.spans(), Vec::new());
        for node in nodes {
            let (span, mut touched) = spans.next().expect("a node has a span");
            if span.rows < node.rows as u32 {
                joined.clear();
                joined.extend(
                    touched.iter().chain(spans.by_ref().take(node.rows - 1).flat_map(|it| it.1)),
                );
                joined.sort_unstable();
                joined.dedup();
                touched = &joined;
            }
            let (span, scales) =
                (Span { rows: node.rows as u32, ..span }, node.roots.map(f64::recip));
            for &body in touched {
                let (freedoms, at) = (members.freedoms(body), built.entries.len());
                let (size, body) = (freedoms.len(), members.place(body));
                built.entries.resize(at + node.rows * size, 0.0);
                unrolled(
                    size as u16,
                    #[inline(always)]
                    |size| {
                        all.jacobian(
                            span,
                            freedoms.start..freedoms.start + size,
                            &mut built.entries[at..],
                        );
                        for (row, scale) in built.entries[at..].chunks_exact_mut(size).zip(scales) {
                            row.iter_mut().for_each(|entry| *entry *= scale);
                        }
                    },
                );
                let first = built.bodies[body as usize] as u32;
                let link = Link { body, first, size: size as u16, rows: node.rows as u16, at };
                if size <= WHOLE { built.links.push(link) } else { built.push_runs(link) }
            }
            built.links.end_group();
        }
        built.entries.extend([0.0; SPARE]);
        built
    }

    /// Replaces the last Jacobian by links to its runs of freedoms that are not zero.
    fn push_runs(&mut self, whole: Link) {
        let (size, end) = (usize::from(whole.size), self.entries.len());
        let rows = || (whole.at..end).step_by(size);
        let mut first = 0;
        while first < size {
            let is_moved = |&k: &usize| rows().any(|row| self.entries[row + k] != 0.0);
            let run = (first..size).take_while(is_moved).count();
            if run > 0 {
                let at = whole.at + self.entries.len() - end;
                self.links.push(Link {
                    first: whole.first + first as u32,
                    size: run as u16,
                    at,
                    ..whole
                });
                rows().for_each(|row| {
                    self.entries.extend_from_within(row + first..row + first + run)
                });
            }
            first += run + 1;
        }
        self.entries.drain(whole.at..end);
    }

    pub(crate) fn nodes(&self) -> usize {
        self.links.count()
    }

    pub(crate) fn freedoms(&self) -> usize {
        self.bodies[self.bodies.len() - 1]
    }

    pub(crate) fn body(&self, body: u32) -> Range<usize> {
        self.bodies[body as usize]..self.bodies[body as usize + 1]
    }

    /// The entries of J.
    pub(crate) fn entries(&self) -> usize {
        self.entries.len() - SPARE
    }

    #[inline(always)]
    pub(crate) fn of(&self, node: usize) -> &[Link] {
        self.links.of(node)
    }

    #[inline(always)]
    pub(crate) fn jacobian(&self, link: &Link) -> Wide<'_> {
        Wide { entries: &self.entries[link.at..], columns: link.size.into() }
    }

    /// Calls `work` with the index and the entries of each of a link's rows.
    #[inline(always)]
    fn each_row<const B: usize>(
        &self,
        link: &Link,
        size: usize,
        mut work: impl FnMut(usize, &[f64]),
    ) {
        let entries = &self.entries[link.at..];
        if usize::from(link.rows) == B {
            let entries = &entries[..B * size];
            for row in 0..B {
                work(row, &entries[row * size..][..size]);
            }
        } else {
            for row in 0..B.min(link.rows.into()) {
                work(row, &entries[row * size..][..size]);
            }
        }
    }

    /// `sum + J_iᵀ·response`.
    #[inline(always)]
    pub(crate) fn read<const B: usize>(
        &self,
        node: usize,
        response: &[f64],
        mut sum: [f64; B],
    ) -> [f64; B] {
        for link in self.of(node) {
            unrolled(
                link.size,
                #[inline(always)]
                |size| {
                    let velocity = &response[link.first as usize..][..size];
                    self.each_row::<B>(
                        link,
                        size,
                        #[inline(always)]
                        |row, entries| sum[row] += dot(entries, velocity),
                    );
                },
            );
        }
        sum
    }

    /// `momentum += J_i·impulse`. With weighted Jacobians a momentum is a response.
    #[inline(always)]
    pub(crate) fn push<const B: usize>(
        &self,
        node: usize,
        impulse: &[f64; B],
        momentum: &mut [f64],
    ) {
        for link in self.of(node) {
            unrolled(
                link.size,
                #[inline(always)]
                |size| {
                    let own = &mut momentum[link.first as usize..][..size];
                    self.each_row::<B>(
                        link,
                        size,
                        #[inline(always)]
                        |row, entries| {
                            (0..size).for_each(|k| own[k] += entries[k] * impulse[row]);
                        },
                    );
                },
            );
        }
    }

    /// `momentum = J·impulses`.
    pub(crate) fn momentum<const B: usize>(&self, impulses: &[[f64; B]], momentum: &mut [f64]) {
        momentum.fill(0.0);
        for (node, impulse) in impulses.iter().enumerate().filter(|(_, x)| **x != [0.0; B]) {
            self.push(node, impulse, momentum);
        }
    }

    /// `N_ii`. Where that would take solves with M, the identity stands in, as it has the same trace.
    pub(super) fn diagonal<const B: usize>(&self, node: usize) -> Block<B> {
        let mut block = identity(self.mass.is_some().into());
        let links = self.of(node).iter().filter(|_| self.mass.is_none());
        links.for_each(|link| self.add_product(&mut block, link, link));
        block
    }

    /// `sum += J_aᵀJ_b`, for two links on one body.
    #[inline]
    fn add_product<const B: usize>(&self, sum: &mut Block<B>, a: &Link, b: &Link) {
        let end = |link: &Link| link.first + u32::from(link.size);
        let first = a.first.max(b.first);
        unrolled(
            end(a).min(end(b)).saturating_sub(first) as u16,
            #[inline(always)]
            |shared| {
                let row = |link: &Link, row: usize| {
                    let skipped = (first - link.first).min(link.size.into()) as usize;
                    &self.entries[link.at + row * usize::from(link.size) + skipped..][..shared]
                };
                for (i, sum) in sum.iter_mut().enumerate().take(a.rows.into()) {
                    let entries = sum.iter_mut().enumerate().take(b.rows.into());
                    entries.for_each(|(j, sum)| *sum += dot(row(a, i), row(b, j)));
                }
            },
        );
    }

    /// Whether N is cheaper to factor than the bodies' matrix, going by the dense block that each
    /// body adds to either, in nodes of `width` rows.
    pub(super) fn favours_impulses(&self, width: usize) -> bool {
        let mut rows = vec![0; self.bodies.len() - 1];
        for own in self.links.iter().flat_map(|own| own.chunk_by(|a, b| a.body == b.body)) {
            rows[own[0].body as usize] += width;
        }
        let cube = |size: usize| (size as f64).powi(3);
        let of_bodies: f64 = self.bodies.windows(2).map(|body| cube(body[1] - body[0])).sum();
        self.mass.is_none() && rows.into_iter().map(cube).sum::<f64>() <= of_bodies
    }

    /// For each body, the nodes that touch it, once for each of their links to it.
    pub(crate) fn by_body(&self) -> Groups<u32> {
        let links = self.links.iter().zip(0..);
        let links = links.flat_map(|(own, node)| own.iter().map(move |link| (link.body, node)));
        Groups::sorted(self.bodies.len() - 1, links)
    }

    /// `JᵀJ`.
    pub(super) fn assemble<const B: usize>(&self) -> BlockMatrix<B> {
        let by_body = self.by_body();
        let mut matrix = BlockMatrix::zeros(Pattern::new(self.nodes(), |node, out| {
            out.extend(self.of(node).iter().flat_map(|link| by_body.of(link.body as usize)));
        }));
        for node in 0..self.nodes() {
            let (others, blocks) = matrix.row_mut(node);
            for (&other, block) in others.iter().zip(blocks) {
                for link in self.of(node) {
                    let shared = self.of(other as usize).iter().filter(|it| it.body == link.body);
                    shared.for_each(|second| self.add_product(block, link, second));
                }
            }
        }
        matrix
    }
}
