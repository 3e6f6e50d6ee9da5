//! An order for the rows of an island, in which threads can share a sweep.
//!
//! The bodies are cut into groups. A *tile* has the rows between two groups g and h, and belongs to the
//! *phase* g xor h. The tiles of a phase then share no body, however the bodies are numbered:
//!
//! ```text
//! phase 0   00 11 22 33
//! phase 1   01 23
//! phase 2   02 13
//! phase 3   03 12
//! ```
//!
//! The order follows from the island alone, so neither other bodies nor the threads change a bit.

use std::borrow::Cow;

use signorini_problem::parallel;

use super::tuning::{MOST_GROUPS, ROWS_PER_GROUP};

/// The seat of a body that does not move, or has none yet.
pub(super) const NO_SEAT: Seat = Seat { group: u32::MAX, place: 0 };

/// Where a body is among those of its island.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Seat {
    pub group: u32,
    /// Counted from 1. The first place of each group stands for any body that does not move.
    pub place: u32,
}

pub(super) struct Tile {
    /// The lesser first.
    pub groups: [usize; 2],
    pub rows: usize,
}

pub(super) struct Tiles<'a> {
    /// Group by group.
    pub bodies: Vec<u32>,
    /// The bodies of each group but the last.
    pub width: usize,
    /// The rows, tile by tile.
    pub order: Cow<'a, [u32]>,
    /// Phase by phase. Empty if there is only one group.
    tiles: Vec<Tile>,
}

impl<'a> Tiles<'a> {
    /// Those of the `island` of rows that join these `pairs`. It gives the island's bodies their `seats`,
    /// of which the last stands for all that do not move.
    pub fn new(island: &'a [u32], pairs: &[[u32; 2]], seats: &mut [Seat]) -> Self {
        let mut bodies = Vec::new();
        for &body in island.iter().flat_map(|&row| &pairs[row as usize]) {
            if seats[body as usize].place == 0 && body as usize + 1 < seats.len() {
                bodies.push(body);
                seats[body as usize] = Seat { group: 0, place: bodies.len() as u32 };
            }
        }
        let groups = (island.len() / ROWS_PER_GROUP).next_power_of_two().min(MOST_GROUPS);
        let width = bodies.len().div_ceil(groups);
        if groups == 1 {
            return Self { bodies, width, order: island.into(), tiles: Vec::new() };
        }
        for (group, own) in (0..).zip(bodies.chunks(width)) {
            (1..).zip(own).for_each(|(place, &body)| seats[body as usize] = Seat { group, place });
        }
        let keys = parallel::map(island.len(), |at| {
            let [first, second] = pairs[island[at] as usize];
            let [first, second] = [seats[first as usize].group, seats[second as usize].group];
            let phase = if first.max(second) == NO_SEAT.group { 0 } else { first ^ second };
            phase * groups as u32 + first.min(second)
        });
        let rows = parallel::sorted(groups * groups, keys.len(), |at| (keys[at], island[at]));
        let tile = |key: usize| {
            let (phase, lesser) = (key / groups, key % groups);
            Tile { groups: [lesser, lesser ^ phase], rows: rows.of(key).len() }
        };
        let tiles = (0..groups * groups).map(tile).filter(|tile| tile.rows > 0).collect();
        Self { bodies, width, order: rows.into_items().into(), tiles }
    }

    /// The rows of each tile.
    pub fn rows(&self) -> Vec<&[u32]> {
        let mut rest = &self.order[..];
        match self.tiles.is_empty() {
            true => vec![rest],
            false => self.tiles.iter().flat_map(|tile| rest.split_off(..tile.rows)).collect(),
        }
    }

    /// The tiles of each phase. There are none if the island is a single one.
    pub fn phases(&self) -> impl Iterator<Item = &[Tile]> {
        let phase = |tile: &Tile| tile.groups[0] ^ tile.groups[1];
        self.tiles.chunk_by(move |one, other| phase(one) == phase(other))
    }
}
