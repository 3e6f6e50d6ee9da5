//! Which blocks may be swept at the same time.
//!
//! The sequence of bodies is cut into *parts*, each long enough that a block joins bodies of one
//! part or of two consecutive parts. A block belongs to the earlier:
//!
//! ```text
//! body lines   | part 0 | part 1 | part 2 | part 3 | part 4 |
//! even phase   |---- task 0 -----|---- task 2 -----|- task 4 |
//! odd phase             |---- task 1 -----|---- task 3 ------|
//! ```
//!
//! The tasks of one phase share no body. The cuts depend on the problem alone, which is why the
//! number of threads cannot change a bit. Unless neighbours have close numbers already, the bodies
//! are first numbered breadth-first through the contact graph.

use std::borrow::Cow;
use std::ops::Range;

use signorini_problem::{FIXED, parallel};

use super::block::{Blocks, Kind};
use crate::engine::state::LINE;

/// Each part starts with so many lines of zeros, which stand for fixed bodies. Several batches'
/// worth keep one batch from waiting for the stores of those before.
pub(super) const SPARE_LINES: usize = 4 * LINE;
/// The fewest blocks in a part: between spheres, and of other kinds, which take longer. Its
/// last batches are partly empty, so it should not be small.
const PART_BLOCKS: [usize; 2] = [6144, 2048];
/// One block in so many is looked at to tell which most of them are.
const SAMPLE: usize = 61;
/// A body in more blocks is a *hub*, such as a container on springs. Its blocks must follow one
/// another and would tie all the parts together, so they belong to none.
const HUB_BLOCKS: u32 = 256;

pub(super) struct Schedule {
    /// The blocks by their earlier body, and then those of no part.
    order: Vec<u32>,
    /// Each body's line, or 0 if no block touches it.
    pub(super) lines: Vec<u32>,
    /// One at least.
    pub(super) parts: Vec<Span>,
}

pub(super) struct Span {
    /// Its share of [`Schedule::order`].
    blocks: Range<usize>,
    /// Its spare lines and those of its own bodies.
    pub(super) lines: Range<usize>,
}

impl Schedule {
    pub(super) fn new(blocks: &Blocks) -> Self {
        let (pairs, bodies) = (&blocks.pairs[..], blocks.bodies);
        let sample = blocks.list.iter().step_by(SAMPLE);
        let spheres =
            sample.filter(|it| it.is(Kind::Spheres) || it.is(Kind::RollingSpheres)).count();
        let fewest = PART_BLOCKS[usize::from(2 * SAMPLE * spheres < pairs.len())];
        let count = || {
            let mut degrees = vec![0; bodies + 1];
            pairs.as_flattened().iter().for_each(|&body| degrees[bodies.min(body as usize)] += 1);
            degrees.pop();
            degrees
        };
        let (degrees, mut census) = match parallel::is_shared(pairs.len()) {
            true => rayon::join(count, || Census::new(pairs, bodies)),
            false => (count(), Census::new(pairs, bodies)),
        };
        let mut pairs = Cow::Borrowed(pairs);
        if degrees.iter().any(|&degree| degree > HUB_BLOCKS) {
            let is_hub = |&body: &u32| degrees.get(body as usize).is_some_and(|&d| d > HUB_BLOCKS);
            let tied = pairs.to_mut().iter_mut().filter(|pair| pair.iter().any(is_hub));
            tied.for_each(|pair| *pair = [FIXED; 2]);
            census = Census::new(&pairs, bodies);
        }
        if census.is_narrow() {
            return census.cut(&pairs, 0..bodies, &degrees, fewest);
        }
        let (sequence, mut ranks) = (breadth_first(&pairs, bodies), vec![0; bodies]);
        (0..).zip(&sequence).for_each(|(rank, &body)| ranks[body as usize] = rank);
        let rank = |body: u32| ranks.get(body as usize).copied().unwrap_or(FIXED);
        let pairs = parallel::map(pairs.len(), |block| pairs[block].map(rank));
        Census::new(&pairs, bodies).cut(
            &pairs,
            sequence.iter().map(|&it| it as usize),
            &degrees,
            fewest,
        )
    }

    pub(super) fn blocks(&self, part: usize) -> &[u32] {
        &self.order[self.parts[part].blocks.clone()]
    }

    /// The blocks of hubs, and those that move no body.
    pub(super) fn outside(&self) -> &[u32] {
        &self.order[self.parts[self.parts.len() - 1].blocks.end..]
    }

    pub(super) fn line_count(&self) -> usize {
        self.parts[self.parts.len() - 1].lines.end
    }
}

/// For each body, the blocks whose earlier body it is. A last entry counts those without bodies.
struct Census(Vec<Owned>);

#[derive(Clone, Copy, Default)]
struct Owned {
    count: u32,
    /// The number after that of their last body.
    reach: u32,
}

impl Census {
    fn new(pairs: &[[u32; 2]], bodies: usize) -> Self {
        let mut all = vec![Owned::default(); bodies + 1];
        for &[first, second] in pairs {
            let owned = &mut all[bodies.min(first.min(second) as usize)];
            owned.count += 1;
            owned.reach = owned.reach.max(first.wrapping_add(1).max(second.wrapping_add(1)));
        }
        Self(all)
    }

    /// Whether no block spans much more than a layer of a cube of these bodies, or than what the
    /// first-level cache holds. A search would then gain little.
    fn is_narrow(&self) -> bool {
        let spans = (0..).zip(&self.0).map(|(body, owned)| owned.reach.saturating_sub(body));
        let widest = u128::from(spans.max().unwrap_or(0));
        widest <= 512 || widest.pow(3) <= 64 * (self.0.len() as u128).pow(2)
    }

    /// `sequence` has the body that each number in `pairs` stands for.
    fn cut(
        mut self,
        pairs: &[[u32; 2]],
        sequence: impl Iterator<Item = usize>,
        degrees: &[u32],
        fewest: usize,
    ) -> Schedule {
        let bodies = degrees.len();
        let (mut lines, mut parts) = (vec![0; bodies], Vec::new());
        let mut part = Span { blocks: 0..0, lines: 0..SPARE_LINES };
        // The current part must hold every body that the one before has reached.
        let (mut reached, mut farthest) = (0, 0);
        for ((number, body), owned) in (0..).zip(sequence).zip(&mut self.0) {
            if part.blocks.len() >= fewest && number >= reached {
                let (block, line) = (part.blocks.end, part.lines.end);
                let next = Span { blocks: block..block, lines: line..line + SPARE_LINES };
                parts.push(std::mem::replace(&mut part, next));
                reached = farthest;
            }
            if degrees[body] > 0 {
                lines[body] = part.lines.end as u32;
                part.lines.end += 1;
            }
            farthest = farthest.max(owned.reach);
            // From here on a count is the place of the body's next block.
            part.blocks.end += std::mem::replace(&mut owned.count, part.blocks.end as u32) as usize;
        }
        self.0[bodies].count = part.blocks.end as u32;
        parts.push(part);
        let mut order = vec![0; pairs.len()];
        for (block, &[first, second]) in (0..).zip(pairs) {
            let place = &mut self.0[bodies.min(first.min(second) as usize)].count;
            order[*place as usize] = block;
            *place += 1;
        }
        Schedule { order, lines, parts }
    }
}

/// Every body, in the order of a breadth-first search through each component in turn.
fn breadth_first(pairs: &[[u32; 2]], bodies: usize) -> Vec<u32> {
    let edges = || pairs.iter().filter(|pair| !pair.contains(&FIXED));
    let mut starts = vec![0u32; bodies + 1];
    edges().flatten().for_each(|&body| starts[body as usize] += 1);
    (0..bodies).for_each(|body| starts[body + 1] += starts[body]);
    let mut neighbours = vec![0; starts[bodies] as usize];
    for pair in edges() {
        for side in 0..2 {
            starts[pair[side] as usize] -= 1;
            neighbours[starts[pair[side] as usize] as usize] = pair[1 - side];
        }
    }
    let (mut queue, mut seen, mut visited) = (Vec::with_capacity(bodies), vec![false; bodies], 0);
    for root in 0..bodies as u32 {
        let mut found = &[root][..];
        loop {
            let unseen = |body: &&u32| !std::mem::replace(&mut seen[**body as usize], true);
            queue.extend(found.iter().filter(unseen));
            let Some(&body) = queue.get(visited) else { break };
            visited += 1;
            found = &neighbours[starts[body as usize] as usize..starts[body as usize + 1] as usize];
        }
    }
    queue
}
