//! `nsgs-lemke`: each contact by lexicographic Lemke on the LCP of its inner ν-gon.
//!
//! The [LCP](crate::methods::lemke::formulation) has ν + 2 rows under Coulomb's law, and ν under the convex
//! one. Its tangential block has rank 2, so ties are routine.
//!
//! Source: sections 3.2 and 4.2 of Renouf and Acary (2006). Laws: both faceted ones.
//!
//! Departures: the LCP's matrix is expanded from the stored 3×3 block as the tableau is filled,
//! which costs about one pivot and saves (ν + 2)² numbers a contact. A ray or the pivot limit is a
//! local failure.

use nalgebra::Vector3;
use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

use super::lcp::LocalLcp;
use super::{Contact, ContactSolver, Layout, SCALAR_EXTENSIONS};
use crate::methods::lemke::tableau::{Path, Tableau};
use crate::requirements::{dense_assembly_seconds, require_facets};

/// Block Gauss-Seidel with Lemke's method for each contact.
#[derive(Clone, Copy, Debug)]
pub struct NsgsLemke {
    pivots: u64,
}

impl Default for NsgsLemke {
    fn default() -> Self {
        Self { pivots: 1000 }
    }
}

impl NsgsLemke {
    /// Reads `pivots`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let help = "the most pivots on one contact";
        Ok(Self { pivots: options.count("pivots", Self::default().pivots, 1.., help)? })
    }

    pub(super) fn pivoting(self, law: Law) -> Pivoting {
        let (lcp, tableau) = (LocalLcp::new(law), Tableau::default());
        Pivoting { lcp, tableau, limit: self.pivots, pivots: 0 }
    }
}

impl Solver for NsgsLemke {
    fn supports(&self, extension: Extension) -> bool {
        SCALAR_EXTENSIONS.contains(&extension)
    }

    fn uninterruptible_seconds(&self, problem: &Problem, _: Law) -> f64 {
        dense_assembly_seconds(problem)
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        require_facets("nsgs-lemke", problem, law)?;
        Ok(Layout::new(problem, law)?.sweep_with(self.pivoting(law)))
    }
}

pub(super) struct Pivoting {
    lcp: LocalLcp,
    tableau: Tableau,
    limit: u64,
    pivots: u64,
}

impl ContactSolver for Pivoting {
    fn solve(&mut self, contact: &Contact<'_>) -> Option<Vector3<f64>> {
        let Self { lcp, tableau, .. } = self;
        lcp.load(contact);
        tableau.load(lcp.offsets(), lcp.rows(contact));
        let last = self.pivots.saturating_add(self.limit);
        while tableau.path() == Path::Open && self.pivots < last {
            if lcp.is_out_of_time(contact) {
                return Some(contact.impulse);
            }
            tableau.step();
            self.pivots += 1;
        }
        (tableau.path() == Path::Solved).then(|| lcp.impulse(|index| tableau.unknown(index)))
    }

    fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("pivots", self.pivots)]
    }
}
