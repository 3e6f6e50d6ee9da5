//! The order of least degree for a graph so small that a node's neighbours fit in one word. Setting
//! up the approximate method would take longer than all of this.

/// The most nodes.
pub(crate) const FEW_NODES: usize = u64::BITS as usize;

/// The nodes `0..size` in their order of elimination. Each of the symmetric `neighbours` is below
/// `size`, which is at most [`FEW_NODES`].
pub(crate) fn least_degree_order<I: Iterator<Item = usize>>(
    size: usize,
    neighbours: impl Fn(usize) -> I,
) -> Vec<u32> {
    let mut graph = [0; FEW_NODES];
    for (node, set) in graph[..size].iter_mut().enumerate() {
        *set = neighbours(node).fold(1 << node, |set, other| set | 1 << other);
    }
    eliminate(&mut graph[..size])
}

/// `graph` holds the set of each node and its neighbours.
fn eliminate(graph: &mut [u64]) -> Vec<u32> {
    // A degree above a node, so that the least key names the next node.
    let key = |set: u64, node: usize| (set.count_ones() as i16) << 8 | node as i16;
    let (mut keys, mut order) = ([i16::MAX; FEW_NODES], Vec::with_capacity(graph.len()));
    graph.iter().enumerate().for_each(|(node, &set)| keys[node] = key(set, node));
    while order.len() < graph.len() {
        let clique = graph[keys.into_iter().fold(i16::MAX, i16::min) as usize & 0xFF];
        // The nodes whose neighbours are all in the clique cause no more fill, and go together.
        let mut gone = 0;
        for node in members(clique).filter(|&node| graph[node] & !clique == 0) {
            (gone, keys[node]) = (gone | 1 << node, i16::MAX);
            order.push(node as u32);
        }
        for node in members(clique & !gone) {
            graph[node] = (graph[node] | clique) & !gone;
            keys[node] = key(graph[node], node);
        }
    }
    order
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_eliminated_without_fill() {
        let parent = |node: usize| node.saturating_sub(1) / 3;
        for size in [0, 1, 2, 17, FEW_NODES] {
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
