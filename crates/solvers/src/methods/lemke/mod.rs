//! `lemke`: complementary pivoting on the whole problem.
//!
//! The problem is [written as an LCP](formulation) with rows scaled by `1/√g`. Each iteration is one
//! [pivot](tableau). Ties go to the artificial variable, and otherwise by the lexicographic rule.
//!
//! Source: Lemke's method as in Cottle, Pang and Stone (1992), on the LCP of Renouf and Acary
//! (2006). Laws: both faceted ones, and any law without friction in space. N may be anything.
//!
//! Departures: a bilateral row becomes two unknowns of opposite sign, which copes with redundant
//! joints. The final basic solution is refined against the data. A warm start is ignored.

pub(crate) mod formulation;
pub(crate) mod tableau;

use nalgebra::DVector;
use nalgebra_sparse::{CooMatrix, CsrMatrix};
use signorini_problem::{
    Breakdown, Budget, Cone, Extension, Iteration, Law, OptionError, Options, Problem, Progress,
    Solver, Unsupported, require_room,
};

use self::formulation::Formulation;
use self::tableau::{Path, Tableau};
use crate::requirements::{dense_assembly_seconds, require_facets};

const MEBIBYTE: f64 = 1024.0 * 1024.0;
/// Paths on contact problems take a few pivots for each unknown; far more means cycling.
const PIVOTS_PER_UNKNOWN: u64 = 100;
const LEAST_PIVOT_LIMIT: u64 = 10_000;
/// What a sparse product takes for each entry.
const BYTES_PER_ENTRY: f64 = 24.0;
const REFINEMENTS: usize = 2;

/// Lexicographic Lemke on the whole problem.
#[derive(Clone, Copy, Debug)]
pub struct Lemke {
    /// 0 for a limit that grows with the problem.
    pivots: u64,
    /// In MiB.
    memory: f64,
}

impl Default for Lemke {
    fn default() -> Self {
        Self { pivots: 0, memory: 512.0 }
    }
}

impl Lemke {
    /// With a tableau of at most so many bytes.
    pub(crate) fn within(bytes: f64) -> Self {
        Self { memory: Self::default().memory.min(bytes / MEBIBYTE), ..Self::default() }
    }

    /// Reads `pivots` and `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let Self { pivots, memory } = Self::default();
        let limit = "the most pivots; 0 allows 100 for each unknown, and at least 10000";
        Ok(Self {
            pivots: options.count("pivots", pivots, .., limit)?,
            memory: options.positive("memory", memory, "the largest tableau, in MiB")?,
        })
    }
}

impl Solver for Lemke {
    fn supports(&self, extension: Extension) -> bool {
        extension == Extension::Compliance
    }

    fn uninterruptible_seconds(&self, problem: &Problem, _: Law) -> f64 {
        dense_assembly_seconds(problem)
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        require_facets("lemke", problem, law)?;
        let formulation = Formulation::new(law);
        let count = |&cone: &Cone| match cone {
            Cone::Bilateral { .. } => 2 * cone.rows(),
            _ => formulation.unknowns(cone).count(),
        };
        let size: usize = problem.cones().iter().map(count).sum();
        let needed = Tableau::bytes(size) / MEBIBYTE;
        if needed > self.memory {
            return Err(Unsupported::new(format!(
                "lemke needs {0} MiB for a tableau of {size} unknowns, over its limit of {1} MiB: \
                 use lemke:memory={0}, or nsgs-lemke",
                needed.ceil(),
                self.memory
            )));
        }
        let matrix = problem.try_assemble()?;
        // The response is as full as N, with a column for each unknown.
        let response = matrix.nnz() as f64 * size as f64 / problem.rows().max(1) as f64;
        require_room("lemke's tableau", Tableau::bytes(size) + BYTES_PER_ENTRY * response)?;
        let (generators, coupling) = generators(problem, &formulation, size);
        let automatic = (PIVOTS_PER_UNKNOWN * size as u64).max(LEAST_PIVOT_LIMIT);
        Ok(Box::new(Pivoting {
            response: matrix.as_ref() * generators.transpose(),
            generators,
            coupling,
            offsets: DVector::zeros(0),
            tableau: Tableau::default(),
            pivots: 0,
            limit: if self.pivots == 0 { automatic } else { self.pivots },
        }))
    }
}

/// Gᵀ, with the scaling in it, and C.
fn generators(
    problem: &Problem,
    formulation: &Formulation,
    size: usize,
) -> (CsrMatrix<f64>, CsrMatrix<f64>) {
    let (mut generators, mut coupling) =
        (CooMatrix::new(size, problem.rows()), CooMatrix::new(size, size));
    let mut first = 0;
    for ((cone, rows), scale) in problem.blocks().zip(problem.cone_scales()) {
        let weight = scale.sqrt().recip();
        if let Cone::Bilateral { .. } = cone {
            for row in rows {
                generators.push(first, row, weight);
                generators.push(first + 1, row, -weight);
                first += 2;
            }
            continue;
        }
        let unknowns = formulation.unknowns(cone);
        for index in 0..unknowns.count() {
            let entries =
                rows.clone().zip(unknowns.generator(index)).filter(|entry| entry.1 != 0.0);
            entries.for_each(|(row, value)| generators.push(first + index, row, weight * value));
            unknowns
                .coupling(index)
                .for_each(|(k, value)| coupling.push(first + index, first + k, value));
        }
        first += unknowns.count();
    }
    (CsrMatrix::from(&generators), CsrMatrix::from(&coupling))
}

/// `M = generators·response + coupling` is formed only in the tableau.
struct Pivoting {
    /// Gᵀ.
    generators: CsrMatrix<f64>,
    /// NG.
    response: CsrMatrix<f64>,
    coupling: CsrMatrix<f64>,
    /// q.
    offsets: DVector<f64>,
    tableau: Tableau,
    pivots: u64,
    limit: u64,
}

impl Pivoting {
    fn refine(&mut self) {
        for _ in 0..REFINEMENTS {
            let unknowns = DVector::from_fn(self.offsets.len(), |k, _| self.tableau.unknown(k));
            let velocities = &self.response * &unknowns;
            let slacks = &self.generators * velocities + &self.coupling * unknowns + &self.offsets;
            self.tableau.refine(slacks.as_slice());
        }
    }
}

impl Iteration for Pivoting {
    fn start(&mut self, free_velocity: &[f64], _guess: &[f64]) {
        self.offsets = &self.generators * DVector::from_column_slice(free_velocity);
        self.pivots = 0;
        self.tableau.load(self.offsets.as_slice(), |index, out| {
            let mut add = |matrix: &CsrMatrix<f64>, row: usize, factor: f64| {
                let row = matrix.row(row);
                row.col_indices().iter().zip(row.values()).for_each(|(&k, x)| out[k] += factor * x);
            };
            add(&self.coupling, index, 1.0);
            let generator = self.generators.row(index);
            for (&row, &factor) in generator.col_indices().iter().zip(generator.values()) {
                add(&self.response, row, factor);
            }
        });
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let mut done = 0;
        while self.tableau.path() == Path::Open {
            if self.pivots == self.limit {
                let reason = format!("Lemke's method reached its limit of {} pivots", self.limit);
                return Err(Breakdown::new(reason).after(done));
            }
            if done == budget.iterations || (done > 0 && budget.expired()) {
                return Ok(Progress::after(done));
            }
            self.tableau.step();
            (done, self.pivots) = (done + 1, self.pivots + 1);
        }
        self.refine();
        if self.tableau.path() == Path::Ray {
            let reason = "Lemke's method ended on a ray: there is no solution, or none on its path";
            return Err(Breakdown::new(reason).after(done));
        }
        Ok(Progress::ended(
            done,
            "the last basis is complementary, but rounding limits its accuracy",
        ))
    }

    fn impulses(&self, out: &mut [f64]) {
        out.fill(0.0);
        for (index, row, value) in self.generators.triplet_iter() {
            out[row] += value * self.tableau.unknown(index);
        }
    }

    fn notes(&self) -> Vec<(String, String)> {
        vec![("unknowns".into(), self.offsets.len().to_string())]
    }
}
