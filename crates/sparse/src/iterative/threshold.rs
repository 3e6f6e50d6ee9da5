//! The incomplete factor `UᵀU ≈ A` of a scaled matrix, row of tiles by row.
//!
//! A tile of U is *large*, *small* or *dropped*, by its norm. Only the large ones make up the factor.
//! The small ones take part in the elimination, but not in products with each other, so the error
//! is of second order in their size (Kaporin 1998). A dropped tile adds to the diagonal, which keeps
//! the rest of the matrix positive definite (Ajiz and Jennings 1984).
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::matrix::Matrix;
use super::tile::{self, Packed, Rough, SIDE};
use crate::FactorError;
use crate::block::block;

const NONE: u32 = u32::MAX;
/// A large tile has this many times the threshold. With 3 or 20, settled beds took longer.
const LARGE: f32 = 7.0;
/// One tile in so many that there is room for may be large.
const ROOM_PER_LARGE: usize = 2;
/// The deadline is looked at after so many products of tiles: about a millisecond.
const PRODUCTS_PER_LOOK: u64 = 100_000;

/// What is left out of the factor, and what is done about it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    /// The least norm of a tile that is not dropped.
    pub(super) threshold: f32,
    /// The share of Ajiz and Jennings' compensation. With all of it, only rounding can break down.
    pub(super) compensation: f32,
    /// Added to the unit diagonal, against rounding.
    pub(super) shift: f32,
}

/// Why a rule gave no factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    Breakdown,
    Full,
    OutOfTime,
}

fn reserved<T>(room: usize) -> Result<Vec<T>, FactorError> {
    let mut list = Vec::new();
    list.try_reserve_exact(room).map(|()| list).map_err(|_| FactorError::TooLarge)
}

/// Rows of tiles, which never outgrow the memory that they start with.
struct Rows {
    starts: Vec<u32>,
    /// Ascending in each row.
    columns: Vec<u32>,
    tiles: Vec<Rough>,
    room: usize,
}

impl Rows {
    fn new(size: usize, room: usize) -> Result<Self, FactorError> {
        let (columns, tiles) = (reserved(room)?, reserved(room)?);
        Ok(Self { starts: Vec::with_capacity(size + 1), columns, tiles, room })
    }

    fn clear(&mut self) {
        self.starts.clear();
        self.columns.clear();
        self.tiles.clear();
        self.end_row();
    }

    #[inline(always)]
    fn push(&mut self, column: u32, tile: Rough) -> Result<(), Stop> {
        if self.tiles.len() == self.room {
            return Err(Stop::Full);
        }
        self.columns.push(column);
        self.tiles.push(tile);
        Ok(())
    }

    fn end_row(&mut self) {
        self.starts.push(self.tiles.len() as u32);
    }

    /// The part of a row from the tile `first` on.
    #[inline(always)]
    fn rest(&self, row: usize, first: u32) -> Range<usize> {
        first as usize..self.starts[row + 1] as usize
    }

    /// The column of the tile `at`, or [`NONE`] if the row has ended.
    #[inline(always)]
    fn column(&self, row: usize, at: u32) -> u32 {
        if at < self.starts[row + 1] { self.columns[at as usize] } else { NONE }
    }
}

/// The row that is being eliminated.
struct Front {
    /// For each column, its place in `columns` and `tiles`, or [`NONE`].
    places: Vec<u32>,
    columns: Vec<u32>,
    tiles: Vec<Rough>,
}

impl Front {
    #[inline(always)]
    fn tile(&mut self, column: u32) -> &mut Rough {
        let place = &mut self.places[column as usize];
        if *place == NONE {
            *place = self.columns.len() as u32;
            self.columns.push(column);
            self.tiles.push(Rough::default());
        }
        &mut self.tiles[*place as usize]
    }

    /// Subtracts `pivotᵀ` times a part of an earlier row. Returns the number of products.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, pivot: &Rough, rows: &Rows, span: Range<usize>) -> u64 {
        for (&column, tile) in rows.columns[span.clone()].iter().zip(&rows.tiles[span.clone()]) {
            self.tile(column).subtract_product(simd, pivot, &tile.load(simd));
        }
        span.len() as u64
    }

    fn clear(&mut self) {
        self.columns.drain(..).for_each(|column| self.places[column as usize] = NONE);
        self.tiles.clear();
    }
}

/// A finished row, on the list of the first column in which it has yet to be used.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// Its first large and small tiles that are left.
    large: u32,
    small: u32,
    /// The next row on that list.
    next: u32,
}

/// The factor, with the memory in which it is made. Rows and columns are in the order of elimination.
pub(super) struct Factor {
    large: Rows,
    small: Rows,
    /// The large tiles again, for the solves.
    packed: Vec<Packed>,
    /// The inverse of each diagonal tile of U. Until a row is reached, its compensation.
    pivots: Vec<Rough>,
    front: Front,
    /// The tiles of the front that are kept: each one's column, its place, and whether it is large.
    kept: Vec<(u32, u32, bool)>,
    cursors: Vec<Cursor>,
    /// The first row on each column's list.
    waiting: Vec<u32>,
    /// The products of tiles in this elimination.
    products: u64,
}

impl Factor {
    /// The bytes for each row, and for each tile that there is room for.
    pub(super) const BYTES_PER_ROW: usize = 2 * size_of::<Rough>() + 44;
    pub(super) const BYTES_PER_TILE: usize =
        size_of::<Rough>() + 4 + size_of::<Packed>() / ROOM_PER_LARGE;

    pub(super) fn new(size: usize, room: usize) -> Result<Self, FactorError> {
        let (columns, tiles) = (Vec::with_capacity(size), Vec::with_capacity(size));
        Ok(Self {
            large: Rows::new(size, room / ROOM_PER_LARGE)?,
            small: Rows::new(size, room - room / ROOM_PER_LARGE)?,
            packed: reserved(room / ROOM_PER_LARGE)?,
            pivots: vec![Rough::default(); size],
            front: Front { places: vec![NONE; size], columns, tiles },
            kept: Vec::with_capacity(size),
            cursors: vec![Cursor::default(); size],
            waiting: vec![NONE; size],
            products: 0,
        })
    }

    /// The tiles that a solve reads.
    pub(super) fn tiles(&self) -> usize {
        self.large.tiles.len() + self.pivots.len()
    }

    /// Whether the last elimination came to its end.
    pub(super) fn is_whole(&self) -> bool {
        self.large.starts.len() > self.pivots.len()
    }

    /// Factors `matrix` in this `order`, of which `places` is the inverse. Returns the number of
    /// products of tiles.
    #[inline(always)]
    pub(super) fn eliminate<S: Simd>(
        &mut self,
        simd: S,
        (matrix, order, places): (&Matrix, &[u32], &[u32]),
        rule: Rule,
        stop: &dyn Fn() -> bool,
    ) -> Result<u64, Stop> {
        self.packed.clear();
        self.large.clear();
        self.small.clear();
        self.waiting.fill(NONE);
        self.pivots.fill(Rough::new(|i, j| f64::from(i == j) * (1.0 + f64::from(rule.shift))));
        self.products = 0;
        let mut next_look = 0;
        for (row, &given) in order.iter().enumerate() {
            if self.products >= next_look {
                next_look = self.products + PRODUCTS_PER_LOOK;
                if stop() {
                    return Err(Stop::OutOfTime);
                }
            }
            self.front.clear();
            for &other in matrix.pattern.row(given as usize) {
                if places[other as usize] > row as u32 {
                    let tile = matrix.between(given, other);
                    *self.front.tile(places[other as usize]) = match given < other {
                        true => Rough::new(|i, j| tile[i][j]),
                        false => Rough::new(|i, j| tile[j][i]),
                    };
                }
            }
            self.gather(simd, row);
            self.finish(simd, row, rule)?;
        }
        Ok(self.products)
    }

    /// Subtracts from the front what each earlier row with a tile in this column adds to it.
    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, row: usize) {
        let mut earlier = self.waiting[row];
        while earlier != NONE {
            let (from, mut cursor) = (earlier as usize, self.cursors[earlier as usize]);
            earlier = cursor.next;
            let pivot = if self.large.column(from, cursor.large) == row as u32 {
                let pivot = &self.large.tiles[cursor.large as usize];
                cursor.large += 1;
                self.pivots[row].subtract_product(simd, pivot, &pivot.load(simd));
                let rest = self.small.rest(from, cursor.small);
                self.products += 1 + self.front.update(simd, pivot, &self.small, rest);
                pivot
            } else {
                cursor.small += 1;
                &self.small.tiles[cursor.small as usize - 1]
            };
            let rest = self.large.rest(from, cursor.large);
            self.products += self.front.update(simd, pivot, &self.large, rest);
            self.enlist(from, cursor);
        }
    }

    /// Puts a row on the list of the next column in which it has a product to make.
    #[inline(always)]
    fn enlist(&mut self, row: usize, cursor: Cursor) {
        let large = self.large.column(row, cursor.large);
        if large != NONE {
            let column = large.min(self.small.column(row, cursor.small));
            let next = std::mem::replace(&mut self.waiting[column as usize], row as u32);
            self.cursors[row] = Cursor { next, ..cursor };
        }
    }

    /// Divides the front by its pivot, sorts out its tiles, and stores those that are kept.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, row: usize, rule: Rule) -> Result<(), Stop> {
        let pivot = block(|i, j| self.pivots[row].0[i][j].into());
        let root = tile::inverse_root(pivot).ok_or(Stop::Breakdown)?;
        let (root, mut lost) = (Rough::new(|i, j| root[i][j]), 0.0);
        self.kept.clear();
        for (place, (&column, tile)) in
            (0..).zip(self.front.columns.iter().zip(&mut self.front.tiles))
        {
            let norm = tile.transform(simd, &root);
            if norm >= rule.threshold {
                self.kept.push((column, place, norm >= LARGE * rule.threshold));
            } else if norm > rule.shift {
                lost += norm;
                let share = tile.scaled(-rule.compensation / norm).load(simd);
                self.pivots[column as usize].subtract_product(simd, tile, &share);
            }
        }
        self.products += 2 * self.front.tiles.len() as u64;
        let scale = 1.0 / (1.0 + rule.compensation * lost).sqrt();
        self.pivots[row] = root.scaled(scale);
        self.kept.sort_unstable_by_key(|&(column, ..)| column);
        for &(column, place, is_large) in &self.kept {
            let tile = self.front.tiles[place as usize].scaled(scale);
            if is_large {
                self.large.push(column, tile)?;
                self.packed.push(Packed::new(simd, &tile));
            } else {
                self.small.push(column, tile)?;
            }
        }
        self.large.end_row();
        self.small.end_row();
        self.enlist(
            row,
            Cursor { large: self.large.starts[row], small: self.small.starts[row], next: NONE },
        );
        Ok(())
    }

    /// The columns and the tiles of a row of U, beside its diagonal.
    #[inline(always)]
    fn row(&self, row: usize) -> impl DoubleEndedIterator<Item = (&u32, &Packed)> {
        let span = self.large.rest(row, self.large.starts[row]);
        self.large.columns[span.clone()].iter().zip(&self.packed[span])
    }

    /// `x ← (UᵀU)⁻¹x`.
    #[inline(always)]
    pub(super) fn solve<S: Simd>(&self, simd: S, x: &mut [[f32; 8]]) {
        for (row, pivot) in self.pivots.iter().enumerate() {
            let own = tile::combine(pivot.load(simd), &x[row]);
            own.store_array(&mut x[row]);
            let own = (own * Packed::UNIT).to_array();
            for (&column, tile) in self.row(row) {
                let other = &mut x[column as usize];
                (f32x8::load_array_ref(simd, other) - tile::combine(tile.load(simd), &own))
                    .store_array(other);
            }
        }
        for (row, pivot) in self.pivots.iter().enumerate().rev() {
            let mut sums = [f32x8::splat(simd, 0.0); SIDE];
            for (&column, tile) in self.row(row).rev() {
                let (entries, other) =
                    (tile.load(simd), f32x8::load_array_ref(simd, &x[column as usize]));
                for i in 0..SIDE {
                    sums[i] += entries[i] * other;
                }
            }
            let rest =
                f32x8::load_array_ref(simd, &x[row]) - tile::row_sums(simd, sums) * Packed::UNIT;
            let mut products = pivot.load(simd);
            for i in 0..SIDE {
                products[i] *= rest;
            }
            tile::row_sums(simd, products).store_array(&mut x[row]);
        }
    }
}
