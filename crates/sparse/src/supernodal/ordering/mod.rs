//! Graphs of nodes, and orders of elimination that cause little fill.

mod dissection;
mod separator;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::NONE;
use crate::block::Pattern;
use crate::degree::{FEW_NODES, least_degree_order};

/// All rows of a pattern in the order of approximate minimum degree.
pub(crate) fn minimum_degree(pattern: &Pattern) -> Vec<u32> {
    Graph::among(pattern, &Vec::from_iter(0..pattern.size() as u32)).minimum_degree()
}

/// An undirected graph without loops.
#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    starts: Vec<usize>,
    neighbours: Vec<u32>,
}

impl Graph {
    /// The graph among some `nodes` of a pattern, numbered as they are listed.
    pub(super) fn among(pattern: &Pattern, nodes: &[u32]) -> Self {
        Self::induced(nodes, &mut vec![NONE; pattern.size()], |node| pattern.row(node))
    }

    /// `places` has an entry for every node of the whole graph: [`NONE`], before and after.
    fn induced<'a>(nodes: &[u32], places: &mut [u32], row: impl Fn(usize) -> &'a [u32]) -> Self {
        nodes.iter().zip(0..).for_each(|(&node, place)| places[node as usize] = place);
        let mut starts = Vec::with_capacity(nodes.len() + 1);
        let most = nodes.iter().map(|&node| row(node as usize).len()).sum();
        let mut neighbours = Vec::with_capacity(most);
        starts.push(0);
        for &node in nodes {
            for &other in row(node as usize) {
                if other != node && places[other as usize] != NONE {
                    neighbours.push(places[other as usize]);
                }
            }
            starts.push(neighbours.len());
        }
        nodes.iter().for_each(|&node| places[node as usize] = NONE);
        Self { starts, neighbours }
    }

    /// Twice the number of edges.
    pub(super) fn links(&self) -> usize {
        self.neighbours.len()
    }

    pub(super) fn size(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn neighbours(&self, node: usize) -> &[u32] {
        &self.neighbours[self.starts[node]..self.starts[node + 1]]
    }

    /// The nodes in the order of approximate minimum degree. Lists of neighbours must ascend.
    pub(super) fn minimum_degree(&self) -> Vec<u32> {
        let (size, links) = (self.size(), self.links());
        if size <= FEW_NODES {
            return least_degree_order(size, |node| {
                self.neighbours(node).iter().map(|&it| it as usize)
            });
        }
        let mut order: Vec<u32> = (0..size as u32).collect();
        // Every order of a complete or an empty graph is as good as any other.
        if links == 0 || links == size * (size - 1) || links > i32::MAX as usize / 2 {
            return order;
        }
        let starts: Vec<u32> = self.starts.iter().map(|&start| start as u32).collect();
        let graph =
            SymbolicSparseColMatRef::new_checked(size, size, &starts, None, &self.neighbours);
        let mut memory = MemBuffer::new(amd::order_scratch::<u32>(size, links));
        let stack = MemStack::new(&mut memory);
        amd::order(&mut order, &mut vec![0; size], graph, amd::Control::default(), stack)
            .expect("no index overflows");
        order
    }
}
