//! How long the optimisers take over one factorisation, which nothing can interrupt, and whether it
//! fits.

use signorini_problem::{FIXED, Form, InvalidProblem, Law, Problem, require_room};
use signorini_sparse::block::Pattern;
use signorini_sparse::supernodal::{Analysis, Method};

use crate::requirements::dense_assembly_seconds;

/// Both use QDLDL, which has no dense kernels. This is a low estimate of its speed.
const SECONDS_PER_FLOP: f64 = 1e-9;
/// Building, scaling and ordering the program, for each of its constraint rows.
const SECONDS_PER_CONSTRAINT: f64 = 5e-6;
/// With so many operations even a dense factorisation is too short to matter.
const NEGLIGIBLE_FLOPS: f64 = 5e7;
/// The program, its checks and the library hold about eight copies of each entry of the data, and
/// an entry of the factors has a value and an index.
const BYTES_PER_ENTRY: f64 = 128.0;
const BYTES_PER_FACTOR_ENTRY: f64 = 16.0;
/// What the analysis takes for each pair of neighbours.
const BYTES_PER_PAIR: f64 = 32.0;

/// A pessimistic forecast for setting up the program and factoring it so many times.
pub(super) fn seconds(
    problem: &Problem,
    law: Law,
    in_velocities: bool,
    factorisations: f64,
) -> f64 {
    let constraints = problem.rows() as f64 * f64::from(law.facets().unwrap_or(3)) / 3.0;
    let set_up = SECONDS_PER_CONSTRAINT * constraints;
    let assembly = if in_velocities { 0.0 } else { dense_assembly_seconds(problem) };
    let dense = unknowns(problem, in_velocities).powi(3) / 3.0;
    let flops = if dense < NEGLIGIBLE_FLOPS || assembly > 0.0 {
        dense
    } else {
        // What does not fit is declined for that reason when it is prepared.
        analysis(problem, in_velocities).map_or(0.0, |it| it.flops(Method::Cholesky))
    };
    set_up + assembly + factorisations * SECONDS_PER_FLOP * flops
}

/// Fails unless a program whose data has so many `entries` fits in memory with its factors. The
/// libraries would end the process.
pub(super) fn require_room_for_factors(
    solver: &str,
    problem: &Problem,
    in_velocities: bool,
    entries: usize,
) -> Result<(), InvalidProblem> {
    let (what, data) = (format!("{solver}'s program"), BYTES_PER_ENTRY * entries as f64);
    let room_for = |factors: f64| require_room(&what, data + BYTES_PER_FACTOR_ENTRY * factors);
    room_for(unknowns(problem, in_velocities).powi(2) / 2.0).or_else(|_| {
        room_for(0.0)?;
        room_for(analysis(problem, in_velocities)?.entries(Method::Cholesky) as f64)
    })
}

fn unknowns(problem: &Problem, in_velocities: bool) -> f64 {
    (match problem.form() {
        Form::Rigid(rigid) if in_velocities => 6 * rigid.bodies().len(),
        Form::Factored(factored) if in_velocities => factored.mass().nrows(),
        _ => problem.rows(),
    }) as f64
}

/// Of a Cholesky factorisation of N, or of a matrix with the graph of the bodies.
fn analysis(problem: &Problem, in_velocities: bool) -> Result<Analysis, InvalidProblem> {
    let analyse = |neighbours: Vec<Vec<u32>>, rows: &dyn Fn(usize) -> usize| {
        let pattern = Pattern::new(neighbours.len(), |node, out| out.extend(&neighbours[node]));
        Ok(Analysis::new(&pattern, rows))
    };
    match problem.form() {
        Form::Rigid(rigid) if in_velocities => {
            let mut neighbours = vec![Vec::new(); rigid.bodies().len()];
            let pairs = rigid.contacts().iter().map(|contact| contact.bodies);
            for pair in pairs.chain(rigid.rows().iter().map(|row| row.bodies)) {
                if !pair.contains(&FIXED) {
                    neighbours[pair[0] as usize].push(pair[1]);
                    neighbours[pair[1] as usize].push(pair[0]);
                }
            }
            analyse(neighbours, &|_| 6)
        }
        Form::Factored(factored) if in_velocities => {
            // Degrees of freedom count in threes, which is near enough and much faster.
            let mut neighbours = vec![Vec::new(); factored.mass().nrows().div_ceil(3)];
            for (row, column, _) in factored.mass().triplet_iter() {
                neighbours[column / 3].push(row as u32 / 3);
            }
            for column in factored.jacobian().col_iter() {
                let mut touched: Vec<u32> =
                    column.row_indices().iter().map(|&row| row as u32 / 3).collect();
                touched.dedup();
                require_room(
                    "the graph of the bodies",
                    BYTES_PER_PAIR * touched.len().pow(2) as f64,
                )?;
                touched.iter().for_each(|&triple| neighbours[triple as usize].extend(&touched));
            }
            analyse(neighbours, &|_| 3)
        }
        _ => {
            let (matrix, mut neighbours) =
                (problem.try_assemble()?, vec![Vec::new(); problem.rows().div_ceil(3)]);
            require_room("the graph of N", BYTES_PER_PAIR * matrix.nnz() as f64 / 3.0)?;
            for (row, entries) in matrix.row_iter().enumerate() {
                neighbours[row / 3]
                    .extend(entries.col_indices().iter().map(|&column| column as u32 / 3));
                neighbours[row / 3].dedup();
            }
            analyse(neighbours, &|_| 3)
        }
    }
}
