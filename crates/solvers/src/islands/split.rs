//! From a problem to its islands.

use nalgebra_sparse::CsrMatrix;
use signorini_problem::{Cone, Law, Problem};
use signorini_sparse::block::{BlockMatrix, Pattern};

use super::{ConeMap, Island, Node};

/// Smaller components are pooled until they have this many nodes: alone, each would cost more to
/// set up than to solve.
const SMALLEST_ISLAND: usize = 24;

/// The islands of `problem`, whose friction cones have at most `B` rows.
pub(super) fn split<const B: usize>(problem: &Problem, law: Law) -> Vec<Island<B>> {
    let (matrix, nodes) = (problem.assemble(), nodes::<B>(problem));
    let mut owners = Vec::with_capacity(problem.rows());
    for (index, node) in nodes.iter().enumerate() {
        owners.extend(std::iter::repeat_n(index as u32, node.cone.rows()));
    }
    let whole = Pattern::new(nodes.len(), |index, out| {
        let (starts, node) = (matrix.row_offsets(), &nodes[index]);
        let entries = starts[node.start]..starts[node.start + node.cone.rows()];
        out.extend(matrix.col_indices()[entries].iter().map(|&column| owners[column]));
    });
    let mut builder =
        Builder { matrix: &matrix, nodes: &nodes, owners: &owners, slots: vec![0; nodes.len()] };
    let groups = groups(&whole);
    if let [members] = &groups[..] {
        return vec![builder.island(members, whole, law)];
    }
    let mut places = vec![0; nodes.len()];
    let island = |members: &Vec<u32>| {
        (0..).zip(members).for_each(|(place, &node)| places[node as usize] = place);
        let pattern = Pattern::new(members.len(), |row, out| {
            out.extend(whole.row(members[row] as usize).iter().map(|&node| places[node as usize]));
        });
        builder.island(members, pattern, law)
    };
    groups.iter().map(island).collect()
}

fn nodes<const B: usize>(problem: &Problem) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(problem.cones().len());
    for ((cone, rows), scale) in problem.blocks().zip(problem.cone_scales()) {
        for start in rows.clone().step_by(B) {
            let cone = match cone {
                Cone::Bilateral { .. } => Cone::Bilateral { rows: B.min(rows.end - start) as u32 },
                whole => whole,
            };
            nodes.push(Node { cone, start, root: scale.sqrt() });
        }
    }
    nodes
}

/// The connected components, the small ones pooled. Each keeps the problem's order.
fn groups(pattern: &Pattern) -> Vec<Vec<u32>> {
    let (mut groups, mut pool) = (Vec::new(), Vec::new());
    let mut seen = vec![false; pattern.size()];
    for root in 0..pattern.size() {
        let start = pool.len();
        if !std::mem::replace(&mut seen[root], true) {
            pool.push(root as u32);
        }
        let mut next = start;
        while let Some(&node) = pool.get(next) {
            let is_new = |node: &&u32| !std::mem::replace(&mut seen[**node as usize], true);
            pool.extend(pattern.row(node as usize).iter().filter(is_new));
            next += 1;
        }
        if pool.len() - start >= SMALLEST_ISLAND {
            groups.push(pool.split_off(start));
        } else if pool.len() >= SMALLEST_ISLAND {
            groups.push(std::mem::take(&mut pool));
        }
    }
    groups.extend((!pool.is_empty()).then_some(pool));
    groups.iter_mut().for_each(|members| members.sort_unstable());
    groups
}

struct Builder<'a> {
    matrix: &'a CsrMatrix<f64>,
    nodes: &'a [Node],
    /// The node of each row of the problem.
    owners: &'a [u32],
    /// The slot of each node's column in the block row at hand.
    slots: Vec<usize>,
}

impl Builder<'_> {
    fn island<const B: usize>(&mut self, members: &[u32], pattern: Pattern, law: Law) -> Island<B> {
        let nodes: Vec<Node> = members.iter().map(|&node| self.nodes[node as usize]).collect();
        let mut matrix = BlockMatrix::<B>::zeros(pattern);
        for (index, node) in nodes.iter().enumerate() {
            let pattern = matrix.pattern();
            for (slot, &column) in pattern.slots(index).zip(pattern.row(index)) {
                self.slots[members[column as usize] as usize] = slot;
            }
            let diagonal = pattern.diagonal(index);
            let blocks = matrix.blocks_mut();
            (node.cone.rows()..B).for_each(|padding| blocks[diagonal][padding][padding] = 1.0);
            let rows = (0..node.cone.rows()).map(|row| (row, self.matrix.row(node.start + row)));
            for (row, entries) in rows {
                for (&column, value) in entries.col_indices().iter().zip(entries.values()) {
                    let owner = self.owners[column] as usize;
                    let other = &self.nodes[owner];
                    blocks[self.slots[owner]][row][column - other.start] =
                        value / (node.root * other.root);
                }
            }
        }
        Island { nodes, matrix, free: Vec::new(), map: ConeMap::new(law) }
    }
}
