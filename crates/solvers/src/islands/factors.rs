//! The factors of a matrix with an island's pattern, within a limit on memory.

use signorini_problem::{FIXED, Form, OptionError, Options, Problem};
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, BlockLu, Elimination};

use super::{Goal, Island};

const MEBIBYTE: f64 = 1024.0 * 1024.0;
/// An entry of N is held as a value and an index while it is assembled, then again in a block.
const BYTES_PER_ENTRY: f64 = 32.0;
/// Block products spent around one factorisation, for each block of N and for each node.
const WORK_PER_BLOCK: f64 = 2.0;
const WORK_PER_NODE: f64 = 20.0;

/// The most memory for N, and again for the factors of one island.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    mebibytes: f64,
}

impl Default for Memory {
    fn default() -> Self {
        Self { mebibytes: 1024.0 }
    }
}

impl Memory {
    pub(crate) fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let help = "the largest N, and the largest factors, in MiB";
        Ok(Self { mebibytes: options.positive("memory", Self::default().mebibytes, help)? })
    }

    /// The number of entries of N, or a bound on it, if N fits. It does not form N.
    pub(crate) fn admit(self, problem: &Problem) -> Result<f64, String> {
        let entries = entries(problem);
        self.check("N", BYTES_PER_ENTRY * entries).map(|()| entries)
    }

    fn check(self, what: &str, bytes: f64) -> Result<(), String> {
        let (needed, limit) = (bytes / MEBIBYTE, self.mebibytes);
        if needed > limit {
            let needed = needed.ceil();
            return Err(format!(
                "{what} would take {needed} MiB, over the limit of {limit} MiB: \
                 set memory={needed}, or use a matrix-free solver"
            ));
        }
        Ok(())
    }
}

/// Two rows couple where they share a body or a degree of freedom.
fn entries(problem: &Problem) -> f64 {
    let dense = (problem.rows() as f64).powi(2);
    let pairs = |counts: Vec<f64>| counts.iter().map(|count| count * count).sum::<f64>().min(dense);
    match problem.form() {
        Form::Assembled(matrix) => matrix.nnz() as f64,
        Form::Rigid(rigid) => {
            let mut counts = vec![0.0; rigid.bodies().len()];
            let contacts = rigid.contacts().iter().map(|contact| (contact.bodies, 3.0));
            for (bodies, rows) in contacts.chain(rigid.rows().iter().map(|row| (row.bodies, 1.0))) {
                let movable = bodies.into_iter().filter(|&body| body != FIXED);
                movable.for_each(|body| counts[body as usize] += rows);
            }
            pairs(counts)
        }
        Form::Factored(factored) if factored.inverse_mass().is_some() => {
            let mut counts = vec![0.0; factored.mass().nrows()];
            factored.jacobian().row_indices().iter().for_each(|&freedom| counts[freedom] += 1.0);
            pairs(counts)
        }
        _ => dense,
    }
}

/// Factors that follow an island through any number of factorisations.
#[derive(Clone, Debug)]
pub(crate) struct Factors<const B: usize> {
    memory: Memory,
    plan: Elimination,
    lu: BlockLu<B>,
    /// Factorisations so far.
    pub(crate) count: u64,
}

impl<const B: usize> Factors<B> {
    pub(crate) fn new(memory: Memory) -> Self {
        Self { memory, plan: Elimination::default(), lu: BlockLu::default(), count: 0 }
    }

    /// The least work of an iteration that factors, in block products: that without any fill.
    pub(crate) fn least_work(island: &Island<B>) -> f64 {
        let blocks = island.matrix.pattern().blocks();
        WORK_PER_BLOCK * blocks as f64 + WORK_PER_NODE * island.size() as f64
    }

    /// Chooses the nodes of the next factorisation. Returns the work of an iteration with it, or
    /// why it does not fit.
    pub(crate) fn plan(
        &mut self,
        island: &Island<B>,
        keep: impl Fn(usize) -> bool,
    ) -> Result<f64, String> {
        self.plan.plan(island.matrix.pattern(), keep);
        self.memory.check("the factors", (self.plan.fill() * size_of::<Block<B>>()) as f64)?;
        Ok(self.plan.work() + Self::least_work(island))
    }

    /// Factors the matrix whose block `(i, j)` is `block(i, j, N_ij)`.
    pub(crate) fn factor(
        &mut self,
        island: &Island<B>,
        goal: Goal,
        block: impl Fn(usize, usize, &Block<B>) -> Block<B>,
    ) -> Result<(), FactorError> {
        self.count += 1;
        let (pattern, blocks) = (island.matrix.pattern(), island.matrix.blocks());
        let block = |row, column, slot: usize| block(row, column, &blocks[slot]);
        self.lu.factor(pattern, &self.plan, goal.deadline, block)
    }

    /// Solves in place on the planned nodes, and leaves the others.
    pub(crate) fn solve(&mut self, side: &mut [[f64; B]]) {
        self.lu.solve(&self.plan, side);
    }
}
