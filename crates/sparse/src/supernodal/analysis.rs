//! The order of the nodes, their grouping into supernodes, and the cost of the factors.

use super::kernel::LANES;
use super::ordering::Graph;
use super::{Method, tree};
use crate::block::Pattern;

/// The most columns that nodes join into. A supernode is stored as a rectangle, so a limit bounds
/// the waste above the diagonal. On walls and packings of 300 to 4,000 bodies, the time hardly
/// changes if this or the next two constants are doubled.
const WIDEST: usize = 96;
/// A supernode may store this many zeros, and this share of its entries besides, to be wider.
const FREE_ZEROS: usize = 48;
const SHARE_OF_ZEROS: f64 = 0.1;
/// Nested dissection is tried as well as minimum degree if it takes no longer than a factorisation:
/// on packings of 500 to 4,000 bodies, as long as this many flops for each link of the graph.
const DISSECTION_FLOPS_PER_LINK: f64 = 2e4;
/// Beyond this a factorisation takes minutes in any order, and the analysis serves only to say so.
const HOPELESS_FLOPS: f64 = 1e13;

/// Consecutive nodes whose columns of L are stored with the same rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Supernode {
    /// The place after that of its last node.
    pub(super) end: usize,
    /// The number of its columns.
    pub(super) width: usize,
    /// The number of its rows, its own included.
    pub(super) height: usize,
}

impl Supernode {
    /// The stored numbers of one triangular factor. Vector instructions reach past the last column.
    pub(super) fn entries(&self) -> usize {
        self.width * self.height + LANES
    }

    /// The sum of the squared lengths of its columns.
    fn flops(&self) -> f64 {
        let squares = |up_to: f64| up_to * (up_to + 1.0) * (2.0 * up_to + 1.0) / 6.0;
        squares(self.height as f64) - squares((self.height - self.width) as f64)
    }
}

/// What follows from the pattern of a matrix alone. Its memory is proportional to that pattern,
/// however large the factors would be.
///
/// A node's position in the order of elimination is its *place*.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The number of rows of each node, in the caller's order.
    pub(super) sizes: Vec<u32>,
    /// The node in each place.
    pub(super) order: Vec<u32>,
    /// The graph, by place.
    pub(super) graph: Graph,
    pub(super) supernodes: Vec<Supernode>,
}

impl Analysis {
    /// Analyses a matrix with a block wherever `pattern` has one. Node `i` has `rows(i)` rows; one
    /// without rows is left out.
    pub fn new(pattern: &Pattern, rows: impl Fn(usize) -> usize) -> Self {
        Self::with_sizes(pattern, (0..pattern.size()).map(|node| rows(node) as u32).collect())
    }

    fn with_sizes(pattern: &Pattern, sizes: Vec<u32>) -> Self {
        let mut kept: Vec<u32> = (0..sizes.len() as u32).collect();
        kept.retain(|&node| sizes[node as usize] > 0);
        let graph = Graph::among(pattern, &kept);
        let analyse = |mut order: Vec<u32>, sizes| {
            order.iter_mut().for_each(|node| *node = kept[*node as usize]);
            Self::in_order(pattern, sizes, &order)
        };
        let first = analyse(graph.minimum_degree(), sizes);
        let flops = first.flops(Method::Cholesky);
        if !(DISSECTION_FLOPS_PER_LINK * (graph.links() + graph.size()) as f64..HOPELESS_FLOPS)
            .contains(&flops)
        {
            return first;
        }
        let second = analyse(graph.nested_dissection(), first.sizes.clone());
        if second.flops(Method::Cholesky) < flops { second } else { first }
    }

    /// The analysis for a given order of elimination, or one with the same fill.
    fn in_order(pattern: &Pattern, sizes: Vec<u32>, given: &[u32]) -> Self {
        let given_parents = tree::parents(&Graph::among(pattern, given));
        let places = tree::postorder(&given_parents);
        let (mut order, mut parents) = (given.to_vec(), given_parents.clone());
        for ((&place, &node), &parent) in places.iter().zip(given).zip(&given_parents) {
            order[place as usize] = node;
            parents[place as usize] = places.get(parent as usize).map_or(parent, |&place| place);
        }
        let graph = Graph::among(pattern, &order);
        let widths: Vec<u32> = order.iter().map(|&node| sizes[node as usize]).collect();
        let below = tree::rows_below(&graph, &parents, &widths);
        Self { supernodes: group(&parents, &widths, &below), sizes, order, graph }
    }

    /// The nodes that have rows, in their order of elimination.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The number of rows of the matrix.
    pub fn rows(&self) -> usize {
        self.supernodes.iter().map(|supernode| supernode.width).sum()
    }

    /// How many numbers the factors store, of eight bytes each.
    pub fn entries(&self, method: Method) -> usize {
        method.triangles() * self.supernodes.iter().map(Supernode::entries).sum::<usize>()
    }

    /// The additions and multiplications of one factorisation.
    pub fn flops(&self, method: Method) -> f64 {
        method.triangles() as f64 * self.supernodes.iter().map(Supernode::flops).sum::<f64>()
    }
}

/// Joins each node to its child in the place before, unless that would store too many zeros.
fn group(parents: &[u32], widths: &[u32], below: &[i64]) -> Vec<Supernode> {
    let (mut supernodes, mut zeros) = (Vec::<Supernode>::with_capacity(parents.len()), 0);
    for place in 0..parents.len() {
        let width = widths[place] as usize;
        let alone = Supernode { end: place + 1, width, height: width + below[place] as usize };
        if let Some(last) = supernodes.last_mut().filter(|_| parents[place - 1] == place as u32) {
            let (width, height) = (last.width + width, last.width + alone.height);
            zeros += last.width * (height - last.height);
            let allowed = FREE_ZEROS + (SHARE_OF_ZEROS * (width * height) as f64) as usize;
            if width <= WIDEST && zeros <= allowed {
                *last = Supernode { end: alone.end, width, height };
                continue;
            }
        }
        supernodes.push(alone);
        zeros = 0;
    }
    supernodes
}
