//! A matrix-free N: the scaled Jacobian of each node on the bodies that it moves.

use signorini_problem::Factored;
use signorini_sparse::block::{Block, BlockMatrix, Pattern, identity};
use signorini_sparse::jacobian::{Jacobian, Row};

use super::{Bodies, Census, Members, Node};

/// `N = JJᵀ` with weighted Jacobians, or else `N = JM⁻¹Jᵀ`.
pub(crate) struct Links<'p> {
    /// J, with a term for each node.
    pub(crate) jacobian: Jacobian,
    /// M, unless the Jacobians are weighted. With it, every body of the problem is here, in order.
    pub(crate) mass: Option<&'p Factored>,
}

impl<'p> Links<'p> {
    /// The links of an island. Each of its `nodes` is one span, or some rows of a bilateral cone. They
    /// take the memory of `jacobian`.
    pub(super) fn new<const B: usize>(
        all: &Bodies<'p>,
        (members, census): (Members<'_, 'p>, Census),
        nodes: &[Node<B>],
        mut jacobian: Jacobian,
    ) -> Self {
        let sizes = members.bodies.iter().map(|&body| members.freedoms(body).len());
        jacobian.begin(sizes, [nodes.len(), census.links, census.link_rows]);
        let mut spans = members.indices();
        for node in nodes {
            let (scales, mut done) = (node.roots.map(f64::recip), 0);
            while done < node.rows {
                let (index, span) = spans.next().expect("a node has a span");
                all.with_term(index, span, |term| match term.height == node.rows {
                    true => jacobian.push_scaled(term, &scales, members.places()),
                    false => term.links().for_each(|(body, rows)| {
                        jacobian.link_mut(members.place(body), node.rows)[done] =
                            rows[0].map(|entry| entry * scales[done]);
                    }),
                });
                done += span.rows as usize;
            }
            jacobian.end_term(node.rows);
        }
        Self { jacobian, mass: all.explicit_mass() }
    }

    /// The bodies' velocities under these impulses.
    pub(super) fn respond<const B: usize>(&self, impulses: &[[f64; B]], response: &mut [Row]) {
        self.jacobian.momenta(impulses.as_flattened(), Some(B), response);
        if let Some(factored) = self.mass {
            self.jacobian.packed(response, &mut Vec::new(), |momenta| factored.solve_mass(momenta));
        }
    }

    /// `N_ii`. Where that would take solves with M, the identity stands in, as it has the same trace.
    pub(super) fn diagonal<const B: usize>(&self, node: usize) -> Block<B> {
        let term = self.jacobian.term(node);
        if self.mass.is_some() { identity(1.0) } else { term.times(term) }
    }

    /// Whether N is cheaper to factor than the bodies' matrix, going by the dense block that each
    /// body adds to either, in nodes of `width` rows. A robot counts as one, with the bodies that continue it.
    pub(super) fn favours_impulses(&self, width: usize, continues: impl Fn(usize) -> bool) -> bool {
        // For each body, the first of its robot. That one holds the robot's freedoms and rows.
        let mut counts = Vec::<(usize, [usize; 2])>::with_capacity(self.jacobian.bodies());
        for body in 0..self.jacobian.bodies() {
            let first = counts.last().filter(|_| continues(body)).map_or(body, |last| last.0);
            counts.push((first, [0; 2]));
            counts[first].1[0] += self.jacobian.freedoms(body as u32).len();
        }
        for term in self.jacobian.iter() {
            let mut last = usize::MAX;
            for &body in term.bodies {
                let first = counts[body as usize].0;
                counts[first].1[1] +=
                    if std::mem::replace(&mut last, first) == first { 0 } else { width };
            }
        }
        let cubes = |k: usize| counts.iter().map(|it| (it.1[k] as f64).powi(3)).sum::<f64>();
        self.mass.is_none() && cubes(1) <= cubes(0)
    }

    /// `JJᵀ`.
    pub(super) fn assemble<const B: usize>(&self) -> BlockMatrix<B> {
        let (jacobian, by_body) = (&self.jacobian, self.jacobian.by_body());
        let mut matrix = BlockMatrix::zeros(Pattern::new(jacobian.terms(), |node, out| {
            out.extend(jacobian.term(node).bodies.iter().flat_map(|&it| by_body.of(it as usize)));
        }));
        for (node, term) in jacobian.iter().enumerate() {
            let (others, blocks) = matrix.columns_mut(node);
            for (&other, block) in others.iter().zip(blocks) {
                *block = jacobian.term(other as usize).times(term);
            }
        }
        matrix
    }
}
