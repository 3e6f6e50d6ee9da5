//! The parts of a problem that do not act on each other.

use crate::{FIXED, Form, Islands, Problem};

/// The rows of each group of cones that are coupled, directly or through others. N is not formed.
pub fn islands(problem: &Problem) -> Vec<Vec<usize>> {
    // The vertices are the rows, and after them any degrees of freedom or bodies. The first edges are one
    // for each row, which joins it to its cone.
    let rows = problem.rows();
    let mut edges = Vec::from_iter(
        problem.blocks().flat_map(|(_, own)| own.clone().map(move |row| [own.start, row])),
    );
    let is_stored = |entry: &(usize, usize, &f64)| *entry.2 != 0.0;
    match problem.form() {
        Form::Factored(factored) => {
            let masses = factored.mass().triplet_iter().filter(is_stored);
            edges.extend(masses.map(|(one, other, _)| [rows + one, rows + other]));
            let entries = factored.jacobian().triplet_iter().filter(is_stored);
            edges.extend(entries.map(|(freedom, row, _)| [row, rows + freedom]));
        }
        Form::Rigid(rigid) => {
            let contacts = problem.blocks().map(|(_, own)| own.start).zip(rigid.contacts().pairs());
            let scalars =
                (rows - rigid.rows().len()..).zip(rigid.rows().iter().map(|row| &row.bodies));
            for (row, bodies) in contacts.chain(scalars) {
                edges.extend(
                    bodies
                        .iter()
                        .filter(|&&body| body != FIXED)
                        .map(|&body| [row, rows + body as usize]),
                );
            }
        }
        _ => {
            edges.extend(problem.assemble().triplet_iter().filter(is_stored).map(|it| [it.0, it.1]))
        }
    }
    let vertices = edges.as_flattened().iter().max().map_or(0, |last| last + 1);
    let pairs = Vec::from_iter(edges.iter().map(|edge| edge.map(|vertex| vertex as u32)));
    let islands = Islands::new(vertices, &pairs);
    let own = |edges: &[u32]| {
        Vec::from_iter(edges.iter().map(|&edge| edge as usize).take_while(|&edge| edge < rows))
    };
    islands.iter().map(own).filter(|rows| !rows.is_empty()).collect()
}
