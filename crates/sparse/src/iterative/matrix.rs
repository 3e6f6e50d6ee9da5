//! The matrix in tiles: its assembly, its scaling and its product.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use std::ops::Range;

use fearless_simd::Simd;

use super::Strided;
use super::tile::{self, SIDE, Six, Tile};
use crate::FactorError;
use crate::block::{Pattern, identity};
use crate::groups::Groups;

/// A symmetric matrix of which the tiles on and above the diagonal are stored.
pub(super) struct Matrix {
    /// The row of each unknown. The rows that fill up a body's last tile are those of the identity.
    pub(super) places: Vec<u32>,
    pub(super) pattern: Pattern,
    /// Where each row's tiles start in `above`.
    starts: Vec<u32>,
    /// The column of each tile of `above`.
    columns: Vec<u32>,
    above: Vec<Tile>,
    /// The diagonal tiles. Once the matrix is [scaled](Self::scale), the R of each.
    pub(super) diagonal: Vec<Tile>,
    /// The J of the term at hand, cut into tiles: the column of each, and its entries.
    parts: Vec<(u32, Tile)>,
}

/// The number of rows of tiles, and the row of each unknown. Every body starts a new tile.
pub(super) fn places(bodies: &[usize]) -> (usize, Vec<u32>) {
    let (mut size, mut places) = (0, Vec::with_capacity(bodies.last().copied().unwrap_or(0)));
    for body in bodies.windows(2) {
        places.extend((0..body[1] - body[0]).map(|row| (SIDE * size + row) as u32));
        size += (body[1] - body[0]).div_ceil(SIDE);
    }
    (size, places)
}

/// Calls `visit` with the ascending rows of tiles that each term touches.
pub(super) fn visit_tiles<T: IntoIterator<Item = Range<usize>>>(
    places: &[u32],
    terms: impl Iterator<Item = T>,
    mut visit: impl FnMut(&[u32]),
) {
    let (tile, mut tiles) = (|unknown: usize| places[unknown] / SIDE as u32, Vec::new());
    for term in terms {
        tiles.clear();
        for run in term.into_iter().filter(|run| !run.is_empty()) {
            tiles.extend(tile(run.start)..=tile(run.end - 1));
        }
        tiles.sort_unstable();
        tiles.dedup();
        visit(&tiles);
    }
}

impl Matrix {
    /// The identity, with a tile for each of the `couplings` that the terms make.
    pub(super) fn new<T: IntoIterator<Item = Range<usize>>>(
        bodies: &[usize],
        terms: impl Iterator<Item = T>,
        couplings: usize,
    ) -> Self {
        let ((size, places), mut pairs) = (places(bodies), Vec::with_capacity(2 * couplings));
        visit_tiles(&places, terms, |tiles| {
            for &row in tiles {
                pairs.extend(tiles.iter().filter(|&&it| it != row).map(|&column| (row, column)));
            }
        });
        Self::with_pairs(size, places, &pairs)
    }

    fn with_pairs(size: usize, places: Vec<u32>, pairs: &[(u32, u32)]) -> Self {
        let neighbours = Groups::sorted(size, pairs.iter().copied());
        let pattern = Pattern::new(size, |row, out| out.extend(neighbours.of(row)));
        let count = (pattern.blocks() - size) / 2;
        let (mut starts, mut columns) = (Vec::with_capacity(size + 1), Vec::with_capacity(count));
        starts.push(0);
        for row in 0..size {
            columns.extend(pattern.row(row).iter().filter(|&&column| column as usize > row));
            starts.push(columns.len() as u32);
        }
        let (above, diagonal) = (vec![identity(0.0); count], vec![identity(1.0); size]);
        Self { places, pattern, starts, columns, above, diagonal, parts: Vec::new() }
    }

    /// The rows of tiles.
    pub(super) fn size(&self) -> usize {
        self.diagonal.len()
    }

    /// The tiles that are stored.
    pub(super) fn tiles(&self) -> usize {
        self.diagonal.len() + self.above.len()
    }

    /// Lays out a vector of the unknowns by tiles.
    pub(super) fn spread(&self, given: &[f64], tiled: &mut [[f64; SIDE]]) {
        tiled.fill([0.0; SIDE]);
        for (&place, &entry) in self.places.iter().zip(given) {
            tiled.as_flattened_mut()[place as usize] = entry;
        }
    }

    #[inline(always)]
    fn span(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    #[inline(always)]
    fn find(&self, row: u32, column: u32) -> usize {
        let span = self.span(row as usize);
        span.start + self.columns[span].binary_search(&column).expect("a tile of the pattern")
    }

    /// The stored one of the tiles `(first, second)` and `(second, first)`.
    #[inline(always)]
    pub(super) fn between(&self, first: u32, second: u32) -> &Tile {
        &self.above[self.find(first.min(second), first.max(second))]
    }

    pub(super) fn clear(&mut self) {
        self.above.fill(identity(0.0));
        self.diagonal.fill(identity(1.0));
    }

    /// Adds `JᵀKJ`.
    #[inline(always)]
    pub(super) fn add<S: Simd>(
        &mut self,
        simd: S,
        weight: Strided<'_>,
        jacobian: &[(usize, Strided<'_>)],
    ) {
        self.cut(jacobian, weight.size);
        for (column, right) in &self.parts {
            let mut weighted = identity(0.0);
            for i in 0..weight.size {
                let mut sum = Six::load(simd, &weighted[i]);
                for k in 0..weight.size {
                    let entry = weight.entries[i * weight.stride + k];
                    sum = sum.plus(entry, Six::load(simd, &right[k]));
                }
                sum.store(&mut weighted[i]);
            }
            tile::add_product(
                simd,
                &mut self.diagonal[*column as usize],
                right,
                &weighted,
                weight.size,
            );
            for (row, left) in &self.parts {
                if row < column {
                    let at = self.find(*row, *column);
                    tile::add_product(simd, &mut self.above[at], left, &weighted, weight.size);
                }
            }
        }
    }

    /// Cuts a J of so many `rows` into `parts`.
    #[inline(always)]
    fn cut(&mut self, jacobian: &[(usize, Strided<'_>)], rows: usize) {
        self.parts.clear();
        for &(first, Strided { entries, size, stride }) in jacobian {
            for (j, &place) in self.places[first..first + size].iter().enumerate() {
                let (tile, within) = (place / SIDE as u32, place as usize % SIDE);
                let part =
                    self.parts.iter().rposition(|part| part.0 == tile).unwrap_or_else(|| {
                        self.parts.push((tile, identity(0.0)));
                        self.parts.len() - 1
                    });
                for i in 0..rows {
                    self.parts[part].1[i][within] += entries[i * stride + j];
                }
            }
        }
    }

    /// Becomes `RᵀAR`, with the block-diagonal R that makes every diagonal tile the identity.
    #[inline(always)]
    pub(super) fn scale<S: Simd>(&mut self, simd: S) -> Result<(), FactorError> {
        for tile in &mut self.diagonal {
            *tile = tile::inverse_root(*tile).ok_or(FactorError::Singular)?;
        }
        for row in 0..self.size() {
            for at in self.span(row) {
                let (tile, mut half) = (&mut self.above[at], identity(0.0));
                tile::add_product(simd, &mut half, tile, &self.diagonal[row], SIDE);
                *tile = identity(0.0);
                tile::add_product(
                    simd,
                    tile,
                    &half,
                    &self.diagonal[self.columns[at] as usize],
                    SIDE,
                );
            }
        }
        Ok(())
    }

    /// `product = Ax`, once the matrix is scaled. Returns `xᵀAx`.
    #[inline(always)]
    pub(super) fn multiply<S: Simd>(
        &self,
        simd: S,
        x: &[[f64; SIDE]],
        product: &mut [[f64; SIDE]],
    ) -> f64 {
        let zero = Six::load(simd, &[0.0; SIDE]);
        product.copy_from_slice(x);
        for row in 0..self.size() {
            let (own, mut sums) = (x[row], [zero; SIDE]);
            for (tile, &column) in
                self.above[self.span(row)].iter().zip(&self.columns[self.span(row)])
            {
                let other = Six::load(simd, &x[column as usize]);
                let mut sum = Six::load(simd, &product[column as usize]);
                for i in 0..SIDE {
                    let entries = Six::load(simd, &tile[i]);
                    sums[i] = sums[i].plus_product(entries, other);
                    sum = sum.plus(own[i], entries);
                }
                sum.store(&mut product[column as usize]);
            }
            for i in 0..SIDE {
                product[row][i] += sums[i].sum();
            }
        }
        tile::dot(simd, x, product)
    }
}
