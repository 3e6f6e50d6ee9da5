//! The solve in velocities. With `K = A⁻¹C` and `c = A⁻¹b` for each node,
//!
//! ```text
//! (M + J·K·Jᵀ)·v = J·c        Δ = c − K·Jᵀv        NΔ = Jᵀv
//! ```
//!
//! The matrix has the graph of the bodies, which is far smaller than that of the contacts. M is the
//! identity where the Jacobians are weighted. The factors are Cholesky's if K and M are symmetric,
//! and otherwise LU on the same pattern.

use fearless_simd::{Level, dispatch};
use signorini_problem::{Budget, require_room};
use signorini_sparse::FactorError;
use signorini_sparse::block::{
    Block, Pattern, apply, apply_transposed, identity, inverse, product,
};
use signorini_sparse::supernodal::{Analysis, Factors, Method, Slot};

use super::Equation;
use crate::layout::vector::minus;
use crate::operator::Links;

/// Nanoseconds for each operation of a factorisation, for each entry of its factors (to clear it,
/// to move it and to solve with it), and for each multiplication that forms the matrix.
const WORK_PER_FLOP: f64 = 0.04;
const WORK_PER_ENTRY: f64 = 5.0;
const WORK_PER_MULTIPLICATION: f64 = 0.3;

pub(super) struct InVelocities<const B: usize> {
    analysis: Analysis,
    method: Method,
    /// The multiplications that form `J·K·Jᵀ`.
    multiplications: f64,
    /// Made for the first factorisation.
    matrix: Option<Matrix>,
    /// `A⁻¹` and K, of the nodes whose A is not the identity. The K of the others is their C.
    inverted: Vec<(usize, Block<B>, Block<B>)>,
    /// `NΔ` of the last solve.
    pub(super) product: Vec<[f64; B]>,
    velocity: Vec<f64>,
    scratch: Vec<f64>,
}

/// The factors, and where each term goes in them.
struct Matrix {
    factors: Factors,
    /// For each node, the slot of each pair of its links.
    pairs: Vec<Slot>,
    /// Each block of M with its number of columns, and where it starts in `mass_values`.
    mass: Vec<(Slot, usize, usize)>,
    mass_values: Vec<f64>,
}

impl<const B: usize> InVelocities<B> {
    pub(super) fn new(links: &Links<'_, B>, symmetric: bool) -> Self {
        let ((starts, list), owners) = (links.by_body(), owners(links));
        let pattern = Pattern::new(links.bodies.len() - 1, |body, out| {
            for (node, _) in &list[starts[body]..starts[body + 1]] {
                out.extend(links.of(*node as usize).iter().map(|link| link.body));
            }
            if let Some((columns, rows, _)) = links.mass.map(|factored| factored.mass().csc_data())
            {
                let entries = columns[links.bodies[body]]..columns[links.bodies[body + 1]];
                out.extend(rows[entries].iter().map(|&row| owners[row]));
            }
        });
        let squares = (0..links.nodes()).map(|node| {
            links.of(node).iter().map(|link| links.jacobian(link).len()).sum::<usize>().pow(2)
        });
        Self {
            analysis: Analysis::new(&pattern, |body| links.bodies[body + 1] - links.bodies[body]),
            method: if symmetric { Method::Cholesky } else { Method::Lu },
            multiplications: (B * squares.sum::<usize>()) as f64,
            matrix: None,
            inverted: Vec::new(),
            product: Vec::new(),
            velocity: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// The nanoseconds and the bytes of a factorisation.
    pub(super) fn cost(&self) -> (f64, f64) {
        let entries = self.analysis.entries(self.method) as f64;
        let work = WORK_PER_FLOP * self.analysis.flops(self.method)
            + WORK_PER_ENTRY * entries
            + WORK_PER_MULTIPLICATION * self.multiplications;
        (work, entries * size_of::<f64>() as f64)
    }

    pub(super) fn factor(
        &mut self,
        links: &Links<'_, B>,
        equations: &[Option<Equation<B>>],
        budget: Budget,
    ) -> Result<(), FactorError> {
        self.inverted.clear();
        for (node, equation) in equations.iter().enumerate() {
            if let Some(Equation { own, coupling }) =
                equation.as_ref().filter(|it| it.own != identity(1.0))
            {
                let inverse = inverse(*own).ok_or(FactorError::Singular)?;
                self.inverted.push((node, inverse, product(&inverse, coupling)));
            }
        }
        let matrix = match &mut self.matrix {
            Some(matrix) => matrix,
            None => {
                self.matrix.insert(Matrix::new(links, Factors::new(&self.analysis, self.method)?))
            }
        };
        dispatch!(Level::new(), _simd => matrix.assemble(links, weights(equations, &self.inverted)));
        matrix.factors.factor(&|| budget.expired())
    }

    pub(super) fn is_negative(&self) -> bool {
        self.matrix.as_ref().is_some_and(|matrix| matrix.factors.is_negative())
    }

    pub(super) fn solve(
        &mut self,
        links: &Links<'_, B>,
        equations: &[Option<Equation<B>>],
        side: &mut [[f64; B]],
    ) {
        let Some(Matrix { factors, .. }) = &self.matrix else { return };
        for (node, inverse, _) in &self.inverted {
            side[*node] = apply(inverse, &side[*node]);
        }
        self.velocity.resize(links.freedoms(), 0.0);
        links.momentum(side, &mut self.velocity);
        factors.solve(&mut self.velocity, &mut self.scratch);
        self.product.clear();
        self.product.extend((0..side.len()).map(|node| links.read(node, &self.velocity, [0.0; B])));
        let weights = weights(equations, &self.inverted);
        for ((side, weight), caused) in side.iter_mut().zip(weights).zip(&self.product) {
            if let Some(weight) = weight {
                *side = minus(side, &apply(weight, caused));
            }
        }
    }
}

/// A node joins all of its bodies to each other, and one row of D may touch thousands.
pub(super) fn require_room_for_graph<const B: usize>(links: &Links<'_, B>) -> Result<(), String> {
    let pairs: usize = (0..links.nodes()).map(|node| links.of(node).len().pow(2)).sum();
    require_room("the graph of the bodies", pairs as f64 * size_of::<Slot>() as f64)
        .map_err(|cause| cause.to_string())
}

/// Each node's K.
fn weights<'a, const B: usize>(
    equations: &'a [Option<Equation<B>>],
    inverted: &'a [(usize, Block<B>, Block<B>)],
) -> impl Iterator<Item = Option<&'a Block<B>>> {
    let mut inverted = inverted.iter().peekable();
    equations.iter().enumerate().map(move |(node, equation)| {
        match inverted.next_if(|it| it.0 == node) {
            Some((.., weight)) => Some(weight),
            None => equation.as_ref().map(|it| &it.coupling),
        }
    })
}

/// The body of each degree of freedom, if M is explicit.
fn owners<const B: usize>(links: &Links<'_, B>) -> Vec<u32> {
    let bodies = (0..).zip(links.bodies.windows(2)).filter(|_| links.mass.is_some());
    bodies.flat_map(|(body, span)| std::iter::repeat_n(body, span[1] - span[0])).collect()
}

impl Matrix {
    fn new<const B: usize>(links: &Links<'_, B>, factors: Factors) -> Self {
        let count = (0..links.nodes()).map(|node| links.of(node).len().pow(2)).sum();
        let mut pairs = Vec::with_capacity(count);
        for own in (0..links.nodes()).map(|node| links.of(node)) {
            for first in own {
                let row = first.body as usize;
                pairs.extend(own.iter().map(|second| factors.slot(row, second.body as usize)));
            }
        }
        let mut matrix = Self { factors, pairs, mass: Vec::new(), mass_values: Vec::new() };
        matrix.cut_mass(links);
        matrix
    }

    /// Lists M by dense blocks.
    fn cut_mass<const B: usize>(&mut self, links: &Links<'_, B>) {
        let (starts, owners) = (&links.bodies, owners(links));
        // Where the last block of each row of blocks starts.
        let mut places = vec![usize::MAX; starts.len()];
        for body in 0..starts.len() - 1 {
            let (first, width) = (self.mass_values.len(), starts[body + 1] - starts[body]);
            let mut put = |other: usize, i: usize, j: usize, value: f64| {
                if !(first..self.mass_values.len()).contains(&places[other]) {
                    places[other] = self.mass_values.len();
                    self.mass.push((self.factors.slot(other, body), width, places[other]));
                    let height = starts[other + 1] - starts[other];
                    self.mass_values.resize(places[other] + height * width, 0.0);
                }
                self.mass_values[places[other] + i * width + j] = value;
            };
            for j in 0..width {
                let Some(column) = links.mass.map(|given| given.mass().col(starts[body] + j))
                else {
                    put(body, j, j, 1.0);
                    continue;
                };
                for (&row, &value) in column.row_indices().iter().zip(column.values()) {
                    put(owners[row] as usize, row - starts[owners[row] as usize], j, value);
                }
            }
        }
    }

    /// Forms `M + J·K·Jᵀ`.
    #[inline(always)]
    fn assemble<'a, const B: usize>(
        &mut self,
        links: &Links<'_, B>,
        weights: impl Iterator<Item = Option<&'a Block<B>>>,
    ) {
        self.factors.clear();
        for &(slot, width, start) in &self.mass {
            self.factors.add(slot, |i, j| self.mass_values[start + i * width + j]);
        }
        let (mut pairs, mut weighted) = (&self.pairs[..], Vec::new());
        for (node, weight) in weights.enumerate() {
            let own = links.of(node);
            for first in own {
                let slots = pairs.split_off(..own.len()).unwrap_or_default();
                let Some(weight) = weight else { continue };
                weighted.resize(links.jacobian(first).len(), [0.0; B]);
                for (weighted, row) in weighted.iter_mut().zip(links.jacobian(first)) {
                    *weighted = apply_transposed(weight, row);
                }
                for (second, &slot) in own.iter().zip(slots).filter(|(_, slot)| slot.is_read()) {
                    self.factors.add_product(slot, &weighted, links.jacobian(second));
                }
            }
        }
    }
}
