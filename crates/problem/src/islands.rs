//! Groups of rows that share no body with any others.

use signorini_sparse::groups::{Components, Groups};

use crate::parallel;

/// A partition of some items that each join two bodies.
#[derive(Clone, Debug)]
pub struct Islands(Groups<u32>);

impl Islands {
    /// An index from `bodies` on stands for a body that does not move, and joins nothing.
    pub fn new(bodies: usize, pairs: &[[u32; 2]]) -> Self {
        // One more vertex takes the items that have no body.
        let mut components = Components::new(bodies + 1);
        let moving = pairs.iter().filter(|pair| (pair[0].max(pair[1]) as usize) < bodies);
        moving.for_each(|&[first, second]| components.join(first, second));
        let (count, labels) = components.labels();
        let island = |[first, second]: [u32; 2]| labels[(first.min(second) as usize).min(bodies)];
        Self(parallel::sorted(count, pairs.len(), |at| (island(pairs[at]), at as u32)))
    }

    /// The items of each island, in their order.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.0.iter().filter(|items| !items.is_empty())
    }
}
