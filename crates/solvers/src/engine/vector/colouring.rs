//! Which block goes into which lane: batches of [`LINE`] blocks that share no body.

use std::hint::select_unpredictable;

use super::block::Block;
use crate::engine::state::LINE;

/// In a *spaced* list no batch shares a body with so many before it, so that the processor can
/// overlap them.
const SPACING: usize = 2;
/// Spacing leaves more lanes empty at the end, so a list needs so many blocks to be worth it.
const SPACED_BLOCKS: usize = 512;
/// Batches with fewer blocks on average are slower than scalar code.
const FEWEST_LANES: usize = 3;
/// So many batches are open, and they move on by so many at a time.
const WINDOW: usize = u64::BITS as usize;
const STRIDE: usize = 16;

/// A block with the lines of its bodies. Line 0 stands for a fixed body.
pub(super) type Entry = (Block, [u32; 2]);

#[derive(Default)]
pub(super) struct Colouring {
    /// For each batch, the block in each lane and the lines of its first and second body.
    pub(super) blocks: Vec<[Block; LINE]>,
    pub(super) lines: Vec<[[u32; LINE]; 2]>,
    pub(super) spaced: bool,
    /// Whether the blocks are [distant](super::screen) contacts.
    pub(super) distant: bool,
}

impl Colouring {
    /// Colours the blocks in rounds, for as long as a round fills enough lanes. Also returns
    /// the blocks that are left to scalar code. Their lines are below `lines`.
    pub(super) fn new(entries: &[Entry], lines: usize) -> (Self, Vec<Entry>) {
        Self::in_rounds(entries.iter().copied(), entries.len(), lines)
    }

    fn in_rounds(
        entries: impl Iterator<Item = Entry>,
        count: usize,
        lines: usize,
    ) -> (Self, Vec<Entry>) {
        let room = count / LINE + 2 * WINDOW;
        let (blocks, spaced) = (Vec::with_capacity(room), count >= SPACED_BLOCKS);
        let mut colouring =
            Self { blocks, lines: Vec::with_capacity(room), spaced, distant: false };
        let (mut rest, mut worthwhile) = colouring.round(entries, count, lines);
        while worthwhile && !rest.is_empty() {
            let count = rest.len();
            (rest, worthwhile) = colouring.round(rest.into_iter(), count, lines);
        }
        (colouring, rest)
    }

    /// The same for contacts of which a body may have dozens in a row, as where faces meet. Spaced, those
    /// would run out of the open batches, so the list is dealt in several turns.
    pub(super) fn of_patches(entries: &[Entry], lines: usize) -> (Self, Vec<Entry>) {
        let turns = if entries.len() >= SPACED_BLOCKS { SPACING + 1 } else { 1 };
        let dealt = (0..turns).flat_map(|turn| entries.iter().skip(turn).step_by(turns).copied());
        Self::in_rounds(dealt, entries.len(), lines)
    }

    /// Adds batches if that is worthwhile. Returns the blocks that are left, and whether it was.
    fn round(
        &mut self,
        entries: impl Iterator<Item = Entry>,
        count: usize,
        lines: usize,
    ) -> (Vec<Entry>, bool) {
        let before = self.blocks.len();
        let mut rest = match self.spaced {
            true => self.first_fit::<SPACING>(entries, before + SPACING * before.min(1), lines),
            false => self.first_fit::<0>(entries, before, lines),
        };
        let used = self.blocks.iter().rposition(|batch| batch[0].rows() > 0).map_or(0, |at| at + 1);
        let worthwhile = count - rest.len() >= FEWEST_LANES * (used - before);
        if !worthwhile {
            for (blocks, [first, second]) in self.blocks.iter().zip(&self.lines).skip(before) {
                let lanes = (0..LINE).filter(|&lane| blocks[lane].rows() > 0);
                rest.extend(lanes.map(|lane| (blocks[lane], [first[lane], second[lane]])));
            }
            rest.sort_unstable_by_key(|(block, _)| block.start());
        }
        self.resize(if worthwhile { used } else { before });
        (rest, worthwhile)
    }

    fn resize(&mut self, batches: usize) {
        self.blocks.resize(batches, Default::default());
        self.lines.resize(batches, Default::default());
    }

    /// Puts each block in the first free place among the oldest open batches, from `base` on. So
    /// the batches follow the order of the blocks, and their bodies stay in cache. Returns the
    /// blocks that found no place.
    fn first_fit<const APART: usize>(
        &mut self,
        mut entries: impl Iterator<Item = Entry>,
        mut base: usize,
        lines: usize,
    ) -> Vec<Entry> {
        // Bit k of a mask stands for batch `base + k − APART`. The lowest bits are thus closed
        // batches, from which the open ones must keep their distance. A body's mask has the batches
        // that are barred to it, and keeps the base of its time.
        let (mut full, mut rest) = ((1u64 << APART) - 1, Vec::new());
        let (mut masks, mut filled) = (vec![(0u64, 0usize); lines], [0u8; WINDOW]);
        loop {
            self.resize(base + WINDOW);
            let blocks = &mut self.blocks[base..][..WINDOW];
            let lines = &mut self.lines[base..][..WINDOW];
            while (full.trailing_ones() as usize) < STRIDE + APART {
                let Some((block, [first, second])) = entries.next() else { return rest };
                let mask = |line: u32| {
                    let (mask, then) = masks[line as usize];
                    select_unpredictable(base - then < WINDOW, mask >> ((base - then) % WINDOW), 0)
                };
                let own = [mask(first), mask(second)];
                let open = ((own[0] | own[1] | full).trailing_ones() as usize).wrapping_sub(APART);
                if open >= WINDOW - 2 * APART {
                    rest.push((block, [first, second]));
                    continue;
                }
                let lane = usize::from(filled[open]) % LINE;
                filled[open] = lane as u8 + 1;
                (blocks[open][lane], lines[open][0][lane], lines[open][1][lane]) =
                    (block, first, second);
                full |= (((lane + 1) / LINE) as u64) << (open + APART);
                let barred = ((2 << (2 * APART)) - 1) << open;
                masks[first as usize] = (own[0] | barred, base);
                masks[second as usize] = (own[1] | barred, base);
                masks[0].0 = 0;
            }
            (base, full) = (base + STRIDE, full >> STRIDE);
            filled.copy_within(STRIDE.., 0);
            filled[WINDOW - STRIDE..].fill(0);
        }
    }
}
