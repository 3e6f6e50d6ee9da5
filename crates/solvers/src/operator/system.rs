//! A problem, or one island of it, in scaled variables: its product, its error and its sweep.

use std::sync::Arc;

use signorini_problem::{Law, Norms, Problem, Projector, Shape, Unsupported, require_room};
use signorini_sparse::block::Block;

use super::{Census, Islands, Links, Matrix, Members, Node, Operator, Purpose, Source, blocks};
use crate::arithmetic::{minus, norm, plus, times};

/// What an entry of N takes in a system: its value, its share of a block's padding and of the indices.
const BYTES_PER_ENTRY: f64 = 16.0;

/// `u = (N + R)γ + d` on some nodes that are coupled to no others. R is the compliance.
#[derive(Clone)]
pub(crate) struct System<'p, const B: usize> {
    pub(crate) nodes: Vec<Node<B>>,
    pub(crate) matrix: Arc<Matrix<'p, B>>,
    pub(crate) projector: Arc<Projector>,
    /// d.
    pub(crate) free: Vec<[f64; B]>,
    /// The diagonal of R; empty if there is none.
    compliance: Vec<[f64; B]>,
    /// The ratio of the judge's scales of speed and of energy, on these nodes.
    pub(crate) speed_per_energy: f64,
}

/// Impulses on a system, with what [`System::measure`] derives from them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Iterate<const B: usize> {
    pub(crate) impulses: Vec<[f64; B]>,
    pub(crate) response: Vec<f64>,
    pub(crate) velocities: Vec<[f64; B]>,
    /// The system's part of the judge's error. It is infinite if the impulses are not finite.
    pub(crate) error: f64,
}

impl<const B: usize> Iterate<B> {
    /// Becomes a copy of `other`, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.impulses.clone_from(&other.impulses);
        self.response.clone_from(&other.response);
        self.velocities.clone_from(&other.velocities);
        self.error = other.error;
    }

    /// Copies `other` if it has a smaller error, and says whether it did.
    pub(crate) fn keep_better(&mut self, other: &Self) -> bool {
        let better = other.error < self.error;
        if better {
            self.copy_from(other);
        }
        better
    }

    /// `‖γ‖`.
    pub(crate) fn size(&self) -> f64 {
        norm(self.impulses.iter().copied())
    }
}

impl<'p, const B: usize> System<'p, B> {
    /// The whole problem, for sweeps or for products with N.
    pub(crate) fn whole(
        problem: &'p Problem,
        law: Law,
        purpose: Purpose,
    ) -> Result<Self, Unsupported> {
        let operator = Operator::new(problem, law, purpose)?;
        if let Source::Matrix(matrix) = &operator.source {
            require_room("a copy of N", BYTES_PER_ENTRY * matrix.nnz() as f64)?;
        }
        let islands = Islands::new(operator);
        Ok(Self::new(islands.members(0), islands.members(0).census()))
    }

    /// One island. For factors, it has the matrix that is cheaper to factor.
    pub(crate) fn new(members: Members<'_, 'p>, census: Census) -> Self {
        let (nodes, matrix, free, compliance) = Default::default();
        let projector = Arc::clone(members.operator().projector_for(census));
        let mut system = Self { nodes, matrix, projector, free, compliance, speed_per_energy: 1.0 };
        system.lay_out(members, census);
        system
    }

    /// Becomes that of another island, in the memory that it has.
    pub(crate) fn lay_out(&mut self, members: Members<'_, 'p>, census: Census) {
        let Operator { problem, source, purpose, .. } = members.operator();
        let (nodes, mut last_cone) = (&mut self.nodes, 0);
        nodes.clear();
        nodes.reserve_exact(census.nodes);
        for span in members.own() {
            let node = members.node::<B>(span);
            // The papers' sweeps update the rows of a joint one by one. Factors are faster on full blocks.
            let may_join =
                *purpose == Purpose::Factors && node.shape == Shape::Free && span.cone == last_cone;
            match nodes
                .last_mut()
                .filter(|last| may_join && last.rows < B && last.span().end == node.start)
            {
                Some(last) => (last.roots[last.rows], last.rows) = (node.roots[0], last.rows + 1),
                None => nodes.push(node),
            }
            last_cone = span.cone;
        }
        self.compliance.clear();
        if let Some(all) = problem.compliance() {
            let scaled = nodes.iter().map(|node| node.take(all, |r, root| r / (root * root)));
            self.compliance.extend(scaled);
        }
        let own = Arc::get_mut(&mut self.matrix).expect("no sweeps share the matrix any more");
        *own = match source {
            Source::Matrix(matrix) => Matrix::Blocks(blocks::cut(matrix, members, nodes)),
            Source::Bodies(bodies) => {
                let spare = match own {
                    Matrix::Links(links) => std::mem::take(&mut links.jacobian),
                    Matrix::Blocks(_) => Default::default(),
                };
                let links = Links::new(bodies, (members, census), nodes, spare);
                // Impulses stay accurate as the regularisation vanishes, which compliant rows never need.
                let may_assemble = *purpose == Purpose::Factors && !census.is_compliant;
                let continues =
                    |at: usize| !bodies.is_cut(members.freedoms(members.bodies[at]).start);
                match may_assemble && links.favours_impulses(B, continues) {
                    true => Matrix::Blocks(links.assemble()),
                    false => Matrix::Links(links),
                }
            }
        };
        let projector = members.operator().projector_for(census);
        if !Arc::ptr_eq(projector, &self.projector) {
            self.projector = Arc::clone(projector);
        }
    }

    /// Those of all islands, for factors.
    #[cfg(test)]
    pub(crate) fn of_each_island(problem: &'p Problem, law: Law) -> Vec<Self> {
        let islands = Islands::new(Operator::new(problem, law, Purpose::Factors).unwrap());
        let all = (0..islands.count()).map(|index| islands.members(index));
        all.map(|members| Self::new(members, members.census())).collect()
    }

    /// The number of nodes.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The node's diagonal of R.
    #[inline(always)]
    pub(crate) fn compliance(&self, node: usize) -> [f64; B] {
        self.compliance.get(node).copied().unwrap_or([0.0; B])
    }

    /// Takes d, and lays out `guess`.
    pub(crate) fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> Iterate<B> {
        let mut iterate = Iterate::default();
        self.start_in(free_velocity, guess, &mut iterate);
        iterate
    }

    /// The same, in the memory of another iterate.
    pub(crate) fn start_in(
        &mut self,
        free_velocity: &[f64],
        guess: &[f64],
        iterate: &mut Iterate<B>,
    ) {
        self.free.clear();
        self.free.extend(self.nodes.iter().map(|it| it.take(free_velocity, |d, root| d / root)));
        iterate.impulses.clear();
        iterate.impulses.extend(self.nodes.iter().map(|it| it.take(guess, |x, root| x * root)));
        iterate.response.clear();
        iterate.response.resize(self.matrix.freedoms(), 0.0);
    }

    /// Writes scaled impulses among those of the problem.
    pub(crate) fn write(&self, scaled: &[[f64; B]], impulses: &mut [f64]) {
        for (node, scaled) in self.nodes.iter().zip(scaled) {
            for (row, impulse) in impulses[node.span()].iter_mut().enumerate() {
                *impulse = scaled[row] / node.roots[row];
            }
        }
    }

    /// `N_ii + R_i`.
    #[inline]
    pub(crate) fn diagonal(&self, node: usize) -> Block<B> {
        let (mut block, compliance) = (self.matrix.diagonal(node), self.compliance(node));
        (0..B).for_each(|row| block[row][row] += compliance[row]);
        block
    }

    /// `sum` plus the node's rows of `(N + R)·impulses`, given the response to them.
    #[inline(always)]
    pub(crate) fn add_product(
        &self,
        node: usize,
        impulses: &[[f64; B]],
        response: &[f64],
        mut sum: [f64; B],
    ) -> [f64; B] {
        if let Some(compliance) = self.compliance.get(node) {
            sum = plus(&sum, 1.0, &times(compliance, &impulses[node]));
        }
        self.matrix.read(node, impulses, response, sum)
    }

    /// Replaces `out` by `(N + R)·impulses`, and the response by theirs.
    pub(crate) fn multiply(
        &self,
        impulses: &[[f64; B]],
        response: &mut [f64],
        out: &mut Vec<[f64; B]>,
    ) {
        out.clear();
        out.resize(self.size(), [0.0; B]);
        self.add_products(impulses, response, out);
    }

    /// The same, with d added.
    #[inline]
    pub(crate) fn velocities(
        &self,
        impulses: &[[f64; B]],
        response: &mut [f64],
        out: &mut Vec<[f64; B]>,
    ) {
        out.clone_from(&self.free);
        self.add_products(impulses, response, out);
    }

    fn add_products(&self, impulses: &[[f64; B]], response: &mut [f64], sums: &mut [[f64; B]]) {
        let rows = self.compliance.as_flattened().iter().zip(impulses.as_flattened());
        sums.as_flattened_mut().iter_mut().zip(rows).for_each(|(sum, (r, x))| *sum += r * x);
        self.matrix.add_product(impulses, response, sums);
    }

    /// Brings the response, the velocities and the error up to date with the impulses.
    pub(crate) fn measure(&self, iterate: &mut Iterate<B>) {
        let Iterate { impulses, response, velocities, .. } = iterate;
        self.velocities(impulses, response, velocities);
        let error = self.error(impulses.iter().zip(&*velocities));
        iterate.error = error.combined(iterate.size(), self.speed_per_energy);
    }

    #[inline]
    fn error<'a>(&self, points: impl Iterator<Item = (&'a [f64; B], &'a [f64; B])>) -> Norms {
        let mut norms = Norms::default();
        for (node, (impulse, velocity)) in self.nodes.iter().zip(points) {
            norms.add(node.roots[0], self.projector.error(&node.shape, impulse, velocity));
        }
        norms
    }

    /// Block Gauss-Seidel over an interchangeable solver of one node:
    ///
    /// ```text
    /// for each node i in order:   u_i = (Nγ + d)_i        with the newest γ
    ///                             γ_i ← local(i, u_i, γ_i)
    /// ```
    ///
    /// With a projection step as the local solver this is PGS; with an exact one it is equation 6
    /// of Renouf and Acary (2006). The response follows the impulses.
    #[inline]
    pub(crate) fn sweep(
        &self,
        (impulses, response): (&mut [[f64; B]], &mut [f64]),
        order: impl Iterator<Item = usize>,
        mut local: impl FnMut(usize, [f64; B], [f64; B]) -> [f64; B],
    ) {
        debug_assert!(self.matrix.can_sweep());
        for node in order {
            let velocity = self.add_product(node, impulses, response, self.free[node]);
            let (old, new) = (impulses[node], local(node, velocity, impulses[node]));
            if new != old {
                impulses[node] = new;
                self.matrix.push(node, &minus(&new, &old), response);
            }
        }
    }
}
