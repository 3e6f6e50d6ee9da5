//! The order of least degree for a graph so small that a node's neighbours are a set of bits, in a few vector
//! registers. The approximate method takes several times longer there.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch};

const BITS: usize = u64::BITS as usize;
/// The most nodes. The work grows with their square.
pub(crate) const MOST_NODES: usize = 32 * BITS;
/// Up to so many, the order is as good as the approximate method's even where the fill is thick.
pub(crate) const FEW_NODES: usize = BITS;

/// The nodes `0..size` in their order of elimination. Each of the symmetric `neighbours` is below
/// `size`, which is at most [`MOST_NODES`].
pub(crate) fn least_degree_order<I: Iterator<Item = usize>>(
    size: usize,
    neighbours: impl Fn(usize) -> I,
) -> Vec<u32> {
    let words = [1, 8, 16].into_iter().find(|words| size <= words * BITS).unwrap_or(32);
    let mut graph = crate::filled(0, size * words);
    for (node, set) in graph.chunks_exact_mut(words).enumerate() {
        set[node / BITS] |= 1 << (node % BITS);
        neighbours(node).for_each(|other| set[other / BITS] |= 1 << (other % BITS));
    }
    order_of(&mut graph, words)
}

fn order_of(graph: &mut [u64], words: usize) -> Vec<u32> {
    dispatch!(Level::new(), _ => match words {
        1 => eliminate::<1>(graph.as_chunks_mut().0),
        8 => eliminate::<8>(graph.as_chunks_mut().0),
        16 => eliminate::<16>(graph.as_chunks_mut().0),
        _ => eliminate::<32>(graph.as_chunks_mut().0),
    })
}

/// `graph` holds the set of each node and its neighbours.
#[inline(always)]
fn eliminate<const W: usize>(graph: &mut [[u64; W]]) -> Vec<u32> {
    let (mut keys, mut order) = (Vec::with_capacity(graph.len()), Vec::with_capacity(graph.len()));
    for node in 0..graph.len() {
        keys.push(key(&graph[node], node));
    }
    let mut members = Vec::with_capacity(graph.len());
    while order.len() < graph.len() {
        let mut least = u32::MAX;
        for &key in &keys {
            least = least.min(key);
        }
        let (clique, mut gone) = (graph[least as usize % MOST_NODES], [0; W]);
        members.clear();
        for word in 0..W {
            let mut rest = clique[word];
            while rest != 0 {
                let (node, mut outside) = (word * BITS + rest.trailing_zeros() as usize, 0);
                for k in 0..W {
                    outside |= graph[node][k] & !clique[k];
                }
                // The nodes whose neighbours are all in the clique cause no more fill, and go together.
                if outside == 0 {
                    (gone[word], keys[node]) = (gone[word] | 1 << (node % BITS), u32::MAX);
                    order.push(node as u32);
                } else {
                    members.push(node);
                }
                rest &= rest - 1;
            }
        }
        for &node in &members {
            let set = &mut graph[node];
            for k in 0..W {
                set[k] = (set[k] | clique[k]) & !gone[k];
            }
            keys[node] = key(set, node);
        }
    }
    order
}

/// A degree above a node, so that the least key names the next node.
#[inline(always)]
fn key<const W: usize>(set: &[u64; W], node: usize) -> u32 {
    let mut degree = 0;
    for word in set {
        degree += u64::from(word.count_ones());
    }
    (degree as usize * MOST_NODES + node) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_eliminated_without_fill() {
        let parent = |node: usize| node.saturating_sub(1) / 3;
        for size in [0, 1, 2, 17, 64, 65, 512, 513, 1025, MOST_NODES] {
            let neighbours =
                |node| (0..size).filter(move |&it| parent(it) == node || parent(node) == it);
            let mut left: Vec<usize> = (0..size).collect();
            for node in least_degree_order(size, neighbours) {
                left.remove(left.binary_search(&(node as usize)).unwrap());
                assert!(neighbours(node as usize).filter(|it| left.contains(it)).count() <= 1);
            }
            assert!(left.is_empty());
        }
    }
}
