//! The limit on the memory of the solvers that factor.

use signorini_problem::{OptionError, Options, Problem, Unsupported};
use signorini_sparse::jacobian::LANES;

use crate::operator::{Census, Operator, Purpose};

const MEBIBYTE: f64 = 1024.0 * 1024.0;
/// Forming N from M and D takes so many bytes for each of its entries, at the peak.
const BYTES_PER_FORMED_ENTRY: f64 = 72.0;
/// A method keeps at most so many blocks and vectors for each node, its system's included.
const BLOCKS_PER_NODE: usize = 6;
const VECTORS_PER_NODE: usize = 28;

/// The most memory for the systems and their factors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    mebibytes: f64,
    /// The bytes that are promised already.
    taken: f64,
    /// The holder's share of the rest.
    share: f64,
}

impl Default for Memory {
    fn default() -> Self {
        Self { mebibytes: 1024.0, taken: 0.0, share: 1.0 }
    }
}

impl Memory {
    pub(crate) const UNLIMITED: Self = Self { mebibytes: f64::INFINITY, taken: 0.0, share: 1.0 };

    pub(crate) fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let help = "the most memory for the problem's layout and its factors, in MiB";
        let mebibytes = options.positive("memory", Self::default().mebibytes, help)?;
        Ok(Self { mebibytes, ..Self::default() })
    }

    /// What is left once N has been formed, if the operator for factors does that.
    pub(crate) fn after_forming(self, problem: &Problem) -> Self {
        let entries = (problem.rows() as f64).powi(2);
        let is_formed = Operator::assembles(problem, Purpose::Factors);
        Self { taken: self.taken + f64::from(is_formed) * BYTES_PER_FORMED_ENTRY * entries, ..self }
    }

    /// What is left beside an island's system and a method's vectors on it.
    pub(crate) fn after_system(
        self,
        Census { nodes, width, links, link_rows, .. }: Census,
    ) -> Self {
        let matrix =
            if link_rows > 0 { LANES * link_rows + links } else { links * (width * width + 1) };
        let numbers = matrix + nodes * width * (BLOCKS_PER_NODE * width + VECTORS_PER_NODE);
        Self { taken: self.taken + (size_of::<f64>() * numbers) as f64, ..self }
    }

    /// For an island that has this share of the problem.
    pub(crate) fn with_share(self, share: f64) -> Self {
        Self { share, ..self }
    }

    /// The bytes that the holder may take.
    pub(crate) fn bytes(self) -> f64 {
        self.share * (self.mebibytes * MEBIBYTE - self.taken)
    }

    /// Says why the systems themselves do not fit.
    pub(crate) fn admit(self) -> Result<(), Unsupported> {
        self.check("the problem's layout", 0.0).map_err(Unsupported::new)
    }

    /// Says why the holder cannot have so many `bytes`.
    pub(crate) fn check(self, what: &str, bytes: f64) -> Result<(), String> {
        if bytes <= self.bytes() {
            return Ok(());
        }
        let (needed, limit) =
            (((self.taken + bytes / self.share) / MEBIBYTE).ceil(), self.mebibytes);
        Err(format!(
            "{what} would take {needed} MiB, over the limit of {limit} MiB: \
             set memory={needed}, or use a matrix-free solver"
        ))
    }
}
