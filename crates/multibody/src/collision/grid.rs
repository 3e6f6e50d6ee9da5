//! The broad phase: which balls overlap, in time linear in their number.
//!
//! Balls are split into levels by size, so a few huge ones do not coarsen the cells of the rest. A
//! level keeps no table of cells: its balls are sorted by the number of their cell, and the
//! neighbours of a cell are at fixed offsets from that number. Empty space costs nothing, however
//! far one body strays.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use signorini_problem::parallel;

use crate::Vector;

/// The largest radius of a level over its smallest.
const LEVEL_RATIO: f64 = 1.75;
/// A level this small is searched by brute force.
const FEW: usize = 12;
/// Balls in one unit of parallel work.
const CHUNK: usize = 256;
/// The most cells in a row and rows in a layer. Farther cells share numbers, which only adds
/// candidates.
const MOST_SPAN: u64 = 1 << 14;
/// Cell coordinates stop here, so that a cell's number fits in 63 bits.
const LAST_CELL: f64 = (1_u64 << 34) as f64;
const RADIX_BITS: u32 = 11;
/// Room for the pairs that a ball has in a dense packing, which spares their list from growing.
const USUAL_PAIRS: usize = 7;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub center: Vector,
    /// Not a number for a plane, or a shape that is absent. Such a ball overlaps none.
    pub radius: f64,
    pub index: u32,
}

/// Some consecutive balls of one level.
struct Chunk {
    level: usize,
    balls: Range<usize>,
}

pub(super) struct Grid {
    /// From the smallest balls to the largest.
    levels: Vec<Level>,
}

struct Level {
    /// In order of cell: along x, then y, then z.
    balls: Vec<Ball>,
    /// The cell of each ball, then `u64::MAX` to end every search.
    cells: Vec<u64>,
    largest_radius: f64,
    /// The least and the greatest coordinates of a centre.
    bounds: [Vector; 2],
    /// What a cell's number grows by along y and along z.
    strides: [u64; 2],
}

impl Ball {
    #[inline]
    pub fn exists(&self) -> bool {
        !self.radius.is_nan()
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.center - other.center).norm_squared() <= (self.radius + other.radius).powi(2)
    }
}

/// The indices of every two of these centres and radii whose balls overlap or touch.
pub(crate) fn overlapping(balls: impl Iterator<Item = (Vector, f64)>) -> Vec<[u32; 2]> {
    let ball = |(index, (center, radius))| Ball { center, radius, index };
    let grid = Grid::new(&(0..).zip(balls).map(ball).collect::<Vec<_>>());
    grid.pairs(usize::MAX).unwrap_or_default()
}

impl Grid {
    pub fn new(balls: &[Ball]) -> Self {
        let smallest = balls.iter().map(|ball| ball.radius).fold(f64::INFINITY, f64::min);
        let mut levels: Vec<Vec<&Ball>> = Vec::new();
        for ball in balls.iter().filter(|ball| ball.exists()) {
            let small = ball.radius < LEVEL_RATIO * smallest;
            let ratio = || (ball.radius / smallest).min(f64::MAX);
            let level = if small { 0 } else { ratio().log(LEVEL_RATIO) as usize };
            levels.resize_with(levels.len().max(level + 1), Vec::new);
            levels[level].push(ball);
        }
        let filled = levels.iter().filter(|level| !level.is_empty());
        Self { levels: filled.map(|level| Level::new(level)).collect() }
    }

    /// Every ball, neighbours together.
    pub fn balls(&self) -> impl Iterator<Item = &Ball> {
        self.levels.iter().flat_map(|level| &level.balls)
    }

    /// The indices of the balls that overlap `ball`, in order.
    pub fn around(&self, ball: &Ball) -> Vec<u32> {
        let mut pairs = Vec::new();
        self.levels.iter().for_each(|level| level.search(ball, &mut pairs));
        let mut found: Vec<u32> = pairs.into_iter().map(|[_, other]| other).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The indices of every two balls that overlap, neighbours together; `None` if there are over `most`.
    pub fn pairs(&self, most: usize) -> Option<Vec<[u32; 2]>> {
        let found = AtomicUsize::new(0);
        let search = |chunk: Chunk| {
            let mut pairs = Vec::with_capacity(USUAL_PAIRS * chunk.balls.len());
            self.add_pairs(chunk, most.checked_sub(found.load(Ordering::Relaxed))?, &mut pairs);
            (found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len() <= most).then_some(pairs)
        };
        let balls = self.levels.iter().map(|level| level.balls.len()).sum();
        let lists = parallel::each(self.chunks(), balls, search).into_iter();
        Some(parallel::concat(&lists.collect::<Option<Vec<_>>>()?))
    }

    fn chunks(&self) -> Vec<Chunk> {
        let of_level = |(level, Level { balls, .. }): (usize, &Level)| {
            let count = balls.len();
            let chunk = move |start| Chunk { level, balls: start..count.min(start + CHUNK) };
            (0..count).step_by(CHUNK).map(chunk)
        };
        self.levels.iter().enumerate().flat_map(of_level).collect()
    }

    /// Adds this chunk's share of the overlapping pairs. Stops once there are over `most`.
    fn add_pairs(&self, chunk: Chunk, most: usize, pairs: &mut Vec<[u32; 2]>) {
        let level = &self.levels[chunk.level];
        let (cells, [row, layer]) = (level.cells.as_slice(), level.strides);
        // Half of the neighbouring rows; each pair of cells is then met once.
        let offsets = [row, layer - row, layer, layer + row];
        let mut starts = offsets.map(|offset| level.find(cells[chunk.balls.start] + offset - 1));
        for at in chunk.balls {
            let (ball, cell) = (&level.balls[at], cells[at]);
            level.scan(ball, at + 1, cell + 1, pairs);
            for (start, offset) in starts.iter_mut().zip(offsets) {
                while cells[*start] < cell + offset - 1 {
                    *start += 1;
                }
                level.scan(ball, *start, cell + offset + 1, pairs);
            }
            self.levels[chunk.level + 1..].iter().for_each(|larger| larger.search(ball, pairs));
            if pairs.len() > most {
                return;
            }
        }
    }
}

impl Level {
    fn new(balls: &[&Ball]) -> Self {
        let (mut bounds, mut largest_radius) = ([balls[0].center; 2], 0.0_f64);
        for ball in balls {
            bounds = [bounds[0].inf(&ball.center), bounds[1].sup(&ball.center)];
            largest_radius = largest_radius.max(ball.radius);
        }
        let mut level =
            Self { balls: vec![], cells: vec![], largest_radius, bounds, strides: [0; 2] };
        // Spare cells keep the end of one row from neighbouring the start of the next.
        let [x, y, _] = level.coordinates(&bounds[1]).map(|last| (last + 4).min(MOST_SPAN));
        level.strides = [x, x * y];
        let cell = |ball: &Ball| level.number(level.coordinates(&ball.center));
        let sorted = radix_sort(balls.iter().map(|&ball| (cell(ball), ball)).collect());
        level.cells = sorted.iter().map(|entry| entry.0).chain([u64::MAX]).collect();
        level.balls = sorted.iter().map(|entry| *entry.1).collect();
        level
    }

    #[inline]
    fn coordinates(&self, point: &Vector) -> [u64; 3] {
        let scaled = (point - self.bounds[0]) * (0.5 / self.largest_radius);
        [scaled.x, scaled.y, scaled.z].map(|at| at.clamp(0.0, LAST_CELL) as i64 as u64)
    }

    #[inline]
    fn number(&self, [x, y, z]: [u64; 3]) -> u64 {
        x + y * self.strides[0] + z * self.strides[1]
    }

    /// The first ball whose cell is not before `cell`.
    fn find(&self, cell: u64) -> usize {
        self.cells.partition_point(|&other| other < cell)
    }

    /// Adds the overlaps of `ball` with those from `start` up to the end of the cell `last`.
    #[inline]
    fn scan(&self, ball: &Ball, start: usize, last: u64, pairs: &mut Vec<[u32; 2]>) {
        let candidates = self.balls[start..].iter().zip(&self.cells[start..]);
        for (other, _) in candidates.take_while(|(_, cell)| **cell <= last) {
            // About one candidate in four overlaps, which no branch predictor can guess.
            pairs.push([ball.index, other.index]);
            pairs.truncate(pairs.len() - usize::from(!ball.overlaps(other)));
        }
    }

    /// Adds the overlaps of a `ball` from elsewhere with this level.
    fn search(&self, ball: &Ball, pairs: &mut Vec<[u32; 2]>) {
        let reach = Vector::repeat(ball.radius + self.largest_radius);
        let (low, high) = (ball.center - reach, ball.center + reach);
        if !(low <= self.bounds[1] && self.bounds[0] <= high) {
            return;
        }
        if self.balls.len() <= FEW {
            return self.scan(ball, 0, u64::MAX, pairs);
        }
        let (low, high) = (self.coordinates(&low), self.coordinates(&high.inf(&self.bounds[1])));
        let rows = (high[1] - low[1] + 1).saturating_mul(high[2] - low[2] + 1);
        if rows > self.balls.len() as u64 {
            return self.scan(ball, 0, u64::MAX, pairs);
        }
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                let start = self.find(self.number([low[0], y, z]));
                self.scan(ball, start, self.number([high[0], y, z]), pairs);
            }
        }
    }
}

/// A stable sort by key.
fn radix_sort<T: Copy>(mut entries: Vec<(u64, T)>) -> Vec<(u64, T)> {
    let bits = u64::BITS - entries.iter().fold(0, |all, entry| all | entry.0).leading_zeros();
    let mut spare = entries.clone();
    for shift in (0..bits).step_by(RADIX_BITS as usize) {
        let digit = |key: u64| (key >> shift) as usize & ((1 << RADIX_BITS) - 1);
        let mut places = [0_u32; 1 << RADIX_BITS];
        entries.iter().for_each(|entry| places[digit(entry.0)] += 1);
        places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        for entry in &entries {
            let place = &mut places[digit(entry.0)];
            spare[*place as usize] = *entry;
            *place += 1;
        }
        std::mem::swap(&mut entries, &mut spare);
    }
    entries
}
