//! Groups of rows that share no body with any others.

use crate::{FIXED, Form, Problem, Rigid};

/// A partition of some items that each join two bodies.
#[derive(Clone, Debug)]
pub struct Islands {
    /// The items, island by island.
    items: Vec<u32>,
    ends: Vec<usize>,
}

impl Islands {
    /// An index from `bodies` on stands for a body that does not move, and joins nothing.
    pub fn new(bodies: usize, pairs: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        // A forest in which the root of an island is its first body. The last takes the items of none.
        let mut parents: Vec<u32> = (0..=bodies as u32).collect();
        for pair in pairs.clone().filter(|pair| (pair[0].max(pair[1]) as usize) < bodies) {
            let [first, second] = pair.map(|body| root(&mut parents, body));
            parents[first.max(second) as usize] = first.min(second);
        }
        for body in 0..bodies {
            parents[body] = parents[parents[body] as usize];
        }
        let island =
            |[first, second]: [u32; 2]| parents[(first.min(second) as usize).min(bodies)] as usize;
        let mut ends = vec![0; bodies + 2];
        pairs.clone().for_each(|pair| ends[island(pair) + 1] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let mut items = vec![0; ends[bodies + 1]];
        for (item, pair) in (0..).zip(pairs) {
            let end = &mut ends[island(pair)];
            items[*end] = item;
            *end += 1;
        }
        ends.insert(0, 0);
        ends.dedup();
        Self { items, ends }
    }

    /// The items of each island, in their order.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.ends.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }
}

#[inline]
fn root(parents: &mut [u32], mut body: u32) -> u32 {
    while parents[body as usize] != body {
        parents[body as usize] = parents[parents[body as usize] as usize];
        body = parents[body as usize];
    }
    body
}

/// One island of a problem of rigid bodies, as a problem of its own.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its bodies are numbered as its cones meet them.
    pub problem: Problem,
    /// For each of its rows, that of the whole.
    pub rows: Vec<u32>,
}

impl Problem {
    /// The islands, one after another. `None` unless the form is rigid and each scalar row has a cone
    /// of its own, as in a time step.
    pub fn parts(&self) -> Option<Vec<Part>> {
        let Form::Rigid(rigid) = self.form() else { return None };
        let (contacts, cones) = (rigid.contacts(), self.cones());
        if cones.len() != contacts.len() + rigid.rows().len() {
            return None;
        }
        let pairs =
            contacts.iter().map(|it| it.bodies).chain(rigid.rows().iter().map(|it| it.bodies));
        let starts: Vec<u32> = self.blocks().map(|(_, rows)| rows.start as u32).collect();
        let mut slots = vec![FIXED; rigid.bodies().len()];
        let part = |island: &[u32]| {
            let mut rows = Vec::with_capacity(3 * island.len());
            for &cone in island {
                let start = starts[cone as usize];
                rows.extend(start..start + cones[cone as usize].rows() as u32);
            }
            let cones: Vec<_> = island.iter().map(|&cone| cones[cone as usize]).collect();
            let rigid: Rigid =
                rigid.select(island, &mut slots).with_cones(&cones.iter().copied().collect());
            Part { problem: self.select(cones, Form::Rigid(rigid), &rows), rows }
        };
        Some(Islands::new(rigid.bodies().len(), pairs).iter().map(part).collect())
    }
}
