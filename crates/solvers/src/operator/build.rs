//! From a problem to its systems: one for all of it, or one for each island.

use std::borrow::Cow;
use std::sync::Arc;

use signorini_problem::{Factored, Form, Law, Problem, Projector, Unsupported, require_room};

use super::blocks::Cutter;
use super::{Links, Operator, System};
use crate::layout::{Bodies, Components, Incidence, Node};

/// What an entry of N takes in a system: its value, its share of a block's padding and of the indices.
const BYTES_PER_ENTRY: f64 = 16.0;

/// What the systems are for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Sweeps,
    Products,
    Factors,
}

impl<'p, const B: usize> System<'p, B> {
    /// The whole problem, for sweeps. It stays matrix-free unless M has no small symmetric blocks.
    pub(crate) fn for_sweeps(problem: &'p Problem, law: Law) -> Result<Self, Unsupported> {
        Ok(build(problem, law, Purpose::Sweeps)?.swap_remove(0))
    }

    /// The whole problem, for products with N. It stays matrix-free.
    pub(crate) fn for_products(problem: &'p Problem, law: Law) -> Result<Self, Unsupported> {
        Ok(build(problem, law, Purpose::Products)?.swap_remove(0))
    }

    /// The islands of the problem, each with the operator that is cheaper to factor.
    pub(crate) fn islands(problem: &'p Problem, law: Law) -> Result<Vec<Self>, Unsupported> {
        let mut islands = build(problem, law, Purpose::Factors)?;
        islands.retain(|island| island.size() > 0);
        Ok(islands)
    }
}

fn build<const B: usize>(
    problem: &Problem,
    law: Law,
    purpose: Purpose,
) -> Result<Vec<System<'_, B>>, Unsupported> {
    let projector = Arc::new(Projector::new(law));
    // The papers' sweeps update the rows of a joint one by one.
    let nodes = Node::list(problem, &projector, if purpose == Purpose::Factors { B } else { 1 });
    let split = purpose == Purpose::Factors && Components::can_split(nodes.len());
    let groups = |components: Option<Components>| {
        components.map_or_else(|| vec![(0..nodes.len() as u32).collect()], Components::islands)
    };
    let system = |members: &[u32], operator, compliance: Option<&[f64]>| {
        let nodes = members.iter().map(|&node| nodes[node as usize]).collect();
        System::new(nodes, operator, compliance, Arc::clone(&projector))
    };

    let stays_implicit = |factored: &Factored| match purpose {
        Purpose::Sweeps => false,
        Purpose::Products => true,
        // A dense N of few rows is smaller than the factors of M.
        Purpose::Factors => (problem.rows() as f64).powi(2) > 4.0 * factored.mass().nnz() as f64,
    };
    let bodies = Bodies::new(problem, &nodes);
    if let Some(bodies) = bodies.filter(|all| all.explicit_mass().is_none_or(stays_implicit)) {
        let (incidence, mut places) = (bodies.incidence(&nodes), vec![u32::MAX; bodies.count()]);
        let split = split && bodies.explicit_mass().is_none();
        let groups = groups(split.then(|| sharing_bodies(&incidence, nodes.len(), bodies.count())));
        let island = |members: &Vec<u32>| {
            let links = Links::new((&bodies, &incidence), &nodes, members, &mut places);
            let operator = match purpose == Purpose::Factors && links.favours_impulses() {
                true => Operator::Blocks(links.assemble()),
                false => Operator::Links(links),
            };
            system(members, operator, problem.compliance())
        };
        return Ok(groups.iter().map(island).collect());
    }

    let (matrix, compliance) = match problem.form() {
        Form::Assembled(matrix) => (Cow::Borrowed(matrix), problem.compliance()),
        _ => (problem.try_assemble()?, None),
    };
    require_room("a copy of N", BYTES_PER_ENTRY * matrix.nnz() as f64)?;
    let mut cutter = Cutter::new(&matrix, &nodes);
    let groups = groups(split.then(|| cutter.components()));
    let island =
        |members: &Vec<u32>| system(members, Operator::Blocks(cutter.cut(members)), compliance);
    Ok(groups.iter().map(island).collect())
}

fn sharing_bodies(incidence: &Incidence, nodes: usize, bodies: usize) -> Components {
    let (mut components, mut first_nodes) = (Components::new(nodes), vec![None; bodies]);
    for node in 0..nodes as u32 {
        for &body in incidence.of(node as usize) {
            components.join(node, *first_nodes[body as usize].get_or_insert(node));
        }
    }
    components
}
