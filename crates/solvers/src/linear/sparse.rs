//! Supernodal factors of the bodies' matrix: Cholesky's if it is symmetric, and otherwise LU.

use signorini_problem::{Budget, require_room};
use signorini_sparse::FactorError;
use signorini_sparse::block::Pattern;
use signorini_sparse::groups::Groups;
use signorini_sparse::jacobian::{Row, Sum};
use signorini_sparse::supernodal::{self, Analysis, Method, Slot};

use super::Memory;
use super::assembly::Factors;
use crate::costs;
use crate::operator::Links;

pub(crate) struct Sparse {
    analysis: Analysis,
    method: Method,
    /// Made for the first factorisation.
    stored: Option<Stored>,
    scratch: [Vec<f64>; 2],
}

struct Stored {
    factors: supernodal::Factors,
    /// For each node, the block of each pair of its links.
    slots: Groups<Slot>,
    /// Where each entry of an explicit M goes: its block, and its row and column there.
    mass: Vec<(Slot, [u8; 2], f64)>,
}

impl Sparse {
    pub(super) fn new(links: &Links<'_>, symmetric: bool, memory: Memory) -> Result<Self, String> {
        // A node joins all of its bodies to each other, and one row of D may touch thousands.
        let jacobian = &links.jacobian;
        let pairs = jacobian.iter().map(|term| term.bodies.len().pow(2)).sum::<usize>()
            + links.mass.map_or(0, |factored| factored.mass().nnz());
        let bytes = pairs as f64 * size_of::<Slot>() as f64;
        require_room("the graph of the bodies", bytes).map_err(|cause| cause.to_string())?;
        memory.check("the factors", bytes)?;
        let (by_body, owners) = (jacobian.couplings(), owners(links));
        let pattern = Pattern::new(by_body.count(), |body, out| {
            for &node in by_body.of(body) {
                out.extend(jacobian.bodies_of(node as usize));
            }
            if let Some((starts, rows, _)) = links.mass.map(|factored| factored.mass().csc_data()) {
                let entries = starts[jacobian.cuts()[body]]..starts[jacobian.cuts()[body + 1]];
                out.extend(rows[entries].iter().map(|&row| owners[row]));
            }
        });
        let analysis = Analysis::new(&pattern, |body| jacobian.freedoms(body as u32).len());
        let method = if symmetric { Method::Cholesky } else { Method::Lu };
        Ok(Self { analysis, method, stored: None, scratch: Default::default() })
    }

    /// The bodies in their order of elimination.
    pub(super) fn order(&self) -> &[u32] {
        self.analysis.order()
    }

    /// [`Factors::solve`] with the transposed matrix.
    pub(super) fn solve_transposed(&mut self, links: &Links<'_>, side: &mut [Row]) {
        let stored = self.stored.as_ref().expect("the matrix is factored before it is used");
        let [packed, scratch] = &mut self.scratch;
        links.jacobian.packed(side, packed, |side| stored.factors.solve_transposed(side, scratch));
    }

    fn stored(&mut self) -> &mut Stored {
        self.stored.as_mut().expect("the matrix is reset before it is used")
    }
}

/// The body of each freedom, if M is explicit.
fn owners(links: &Links<'_>) -> Vec<u32> {
    let bodies = (0..links.jacobian.bodies() as u32).filter(|_| links.mass.is_some());
    bodies.flat_map(|body| links.jacobian.freedoms(body).map(move |_| body)).collect()
}

impl Stored {
    fn new(links: &Links<'_>, factors: supernodal::Factors) -> Self {
        let (slots, owners) = (factors.slots(&links.jacobian), owners(links));
        let entries = links.mass.iter().flat_map(|factored| factored.mass().triplet_iter());
        let mass = entries.filter_map(|(row, column, &value)| {
            let slot = factors.slot(owners[row] as usize, owners[column] as usize);
            let within =
                [row, column].map(|at| (at - links.jacobian.freedoms(owners[at]).start) as u8);
            slot.is_read().then_some((slot, within, value))
        });
        Self { slots, mass: mass.collect(), factors }
    }
}

impl Factors for Sparse {
    fn entries(&self) -> usize {
        self.analysis.entries(self.method)
    }

    fn factor_work(&self) -> f64 {
        costs::SPARSE_FACTORS.of([self.analysis.flops(self.method), self.entries() as f64])
    }

    fn reset(&mut self, links: &Links<'_>) -> Result<(), FactorError> {
        match &mut self.stored {
            Some(stored) => stored.factors.clear(),
            None => {
                let factors = supernodal::Factors::new(&self.analysis, self.method)?;
                self.stored = Some(Stored::new(links, factors));
            }
        }
        let Stored { factors, mass, .. } = self.stored();
        mass.iter().for_each(|&(slot, within, value)| {
            factors.add_entry(slot, within.map(usize::from), value)
        });
        for body in (0..links.jacobian.bodies()).filter(|_| links.mass.is_none()) {
            let slot = factors.slot(body, body);
            (0..links.jacobian.freedoms(body as u32).len())
                .for_each(|k| factors.add_entry(slot, [k, k], 1.0));
        }
        Ok(())
    }

    fn add(&mut self, sum: Sum<'_>) {
        let Stored { factors, slots, .. } = self.stored();
        factors.add(sum, slots);
    }

    fn values(&mut self) -> &mut [f64] {
        self.stored().factors.values()
    }

    fn factor(&mut self, budget: Budget) -> Result<(), FactorError> {
        self.stored().factors.factor(&|| budget.expired())
    }

    fn solve(&mut self, links: &Links<'_>, side: &mut [Row]) {
        let stored = self.stored.as_ref().expect("the matrix is factored before it is used");
        let [packed, scratch] = &mut self.scratch;
        links.jacobian.packed(side, packed, |side| stored.factors.solve(side, scratch));
    }

    fn is_negative(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.factors.is_negative())
    }
}
