//! Sparse factors of `I + Σ JᵀKJ` in *tiles*: one for each two bodies, whose rows are vectors.
//!
//! They need next to no analysis, and are the fastest where the fill is thin: on few bodies, chains, walls
//! and shallow heaps. [Supernodes](crate::supernodal) win on thick ones.
//!
//! ```text
//! line of body p:   [D][T][T]..      D on the diagonal, and a T for each later body that it is coupled to
//! ```

mod numeric;

use fearless_simd::{Level, dispatch, f64x4, f64x8};

use self::numeric::Numbers;
use crate::degree::least_degree_order;
use crate::groups::Groups;
use crate::jacobian::{Jacobian, LANES, Row, Rows, Sum};
use crate::{FactorError, filled};

/// Up to so many bodies, a tile for each two is cheaper than a search for a good order.
const FEW_BODIES: usize = 4;

/// The shapes of tiles, by the largest body.
const PARTICLES: [usize; 2] = [3, 4];
const RIGID_BODIES: [usize; 2] = [6, LANES];
const ROBOTS: [usize; 2] = [LANES; 2];

/// A symmetric positive definite matrix, and then its factors in the same memory.
#[derive(Debug)]
pub struct Tiles {
    /// In the order of elimination, and then one that marks the end.
    lines: Vec<Line>,
    /// For each tile, the place of its second body in that order. They ascend along a line.
    columns: Vec<u32>,
    /// The rows and the lanes of a tile. Beyond a body's size they are the identity's.
    shape: [usize; 2],
    rows: Rows,
}

#[derive(Clone, Copy, Debug, Default)]
struct Line {
    body: u32,
    /// The place of the body that has this line's index.
    place: u32,
    /// Its first tile.
    start: usize,
    /// During a factorisation: its tile in the line at hand, and its first tile that has updated no later line.
    slot: u32,
    unused: u32,
    /// The first of the lines that update this one next, and the next of those that wait with this one.
    first_waiting: u32,
    next_waiting: u32,
}

/// Evaluates an expression with the [`Numbers`] of some tiles, in the processor's vector instructions.
macro_rules! with_numbers {
    ($tiles:expr, $simd:ident, $numbers:ident => $body:expr) => {
        dispatch!(Level::new(), $simd => match $tiles.shape {
            PARTICLES => with_numbers!(@ $tiles, $numbers, $body, f64x4<_>, 3, 4),
            RIGID_BODIES => with_numbers!(@ $tiles, $numbers, $body, f64x8<_>, 6, 8),
            _ => with_numbers!(@ $tiles, $numbers, $body, f64x8<_>, 8, 8),
        })
    };
    (@ $tiles:expr, $numbers:ident, $body:expr, $vector:ty, $rows:literal, $lanes:literal) => {{
        let $numbers = &mut Numbers::<$vector, $rows, $lanes>::of($tiles);
        $body
    }};
}

impl Tiles {
    /// The most bodies that it orders by itself.
    pub const MOST_ORDERED: usize = crate::degree::MOST_NODES;

    /// Finds an order of least degree. There are no numbers until it is [reset](Self::reset).
    ///
    /// # Panics
    /// If there are more bodies than [`MOST_ORDERED`](Self::MOST_ORDERED).
    pub fn new(jacobian: &Jacobian) -> Self {
        let count = jacobian.bodies();
        if count > FEW_BODIES {
            let couplings = jacobian.couplings();
            let order = least_degree_order(count, |body| neighbours(jacobian, &couplings, body));
            return Self::with_couplings(jacobian, &couplings, &order);
        }
        let mut tiles = Self::without_tiles(jacobian, 0..count as u32);
        tiles.columns.reserve(count * (count + 1) / 2);
        for place in 0..count {
            tiles.columns.extend(place as u32..count as u32);
            tiles.lines[place + 1].start = tiles.columns.len();
        }
        tiles
    }

    /// The same with a given order of all the bodies, unless they are few.
    pub fn in_order(jacobian: &Jacobian, order: &[u32]) -> Self {
        match order.len() {
            ..=FEW_BODIES => Self::new(jacobian),
            _ => Self::with_couplings(jacobian, &jacobian.couplings(), order),
        }
    }

    /// Whether they are sure to be the [new](Self::new) tiles of another Jacobian too.
    #[inline]
    pub fn also_serve(&self, other: &Jacobian) -> bool {
        let count = self.lines.len() - 1;
        count <= FEW_BODIES && (count, self.shape) == (other.bodies(), shape_for(other))
    }

    fn without_tiles(jacobian: &Jacobian, order: impl Iterator<Item = u32>) -> Self {
        let mut lines = filled(Line::default(), jacobian.bodies() + 1);
        for (body, place) in order.zip(0..) {
            (lines[place as usize].body, lines[body as usize].place) = (body, place);
        }
        Self { lines, columns: Vec::new(), shape: shape_for(jacobian), rows: Rows::default() }
    }

    /// A body has a tile in each line on the paths up the elimination tree from its earlier neighbours.
    fn with_couplings(jacobian: &Jacobian, couplings: &Groups<u32>, order: &[u32]) -> Self {
        let mut tiles = Self::without_tiles(jacobian, order.iter().copied());
        // Each line's parent, and the last body that has visited it.
        let (mut tree, mut found) = (vec![[u32::MAX; 2]; order.len()], Vec::new());
        found.reserve(2 * (order.len() + couplings.items().len()));
        for (&body, place) in order.iter().zip(0..) {
            found.push((place, place));
            for other in neighbours(jacobian, couplings, body as usize) {
                let mut line = tiles.lines[other].place;
                while line < place && tree[line as usize][1] != place {
                    let parent = tree[line as usize][0].min(place);
                    found.push((line, place));
                    (tree[line as usize], line) = ([parent, place], parent);
                }
            }
        }
        let columns = Groups::sorted(order.len(), found.iter().copied());
        for (place, own) in columns.iter().enumerate() {
            tiles.lines[place + 1].start = tiles.lines[place].start + own.len();
        }
        Self { columns: columns.into_items(), ..tiles }
    }

    /// How many numbers it stores, with those of a spare tile.
    #[inline]
    pub fn entries(&self) -> usize {
        (self.columns.len() + 1) * self.shape[0] * self.shape[1]
    }

    /// The products of tiles in a factorisation, and the multiplications in them, with those of empty lanes.
    #[inline]
    pub fn products(&self) -> [f64; 2] {
        let lengths = self.lines.windows(2).map(|ends| ends[1].start - ends[0].start);
        let products = lengths.map(|length| length * length).sum::<usize>() as f64 / 2.0;
        [products, products * (self.shape[0].pow(2) * self.shape[1]) as f64]
    }

    /// Makes it the identity.
    pub fn reset(&mut self) {
        self.rows.make_zero(self.entries().div_ceil(LANES));
        let ([rows, lanes], values) = (self.shape, self.rows.as_flattened_mut());
        for line in &self.lines[..self.lines.len() - 1] {
            (0..rows).for_each(|k| values[(line.start * rows + k) * lanes + k] = 1.0);
        }
    }

    /// The stored numbers, in no stated order.
    pub fn values(&mut self) -> &mut [f64] {
        self.rows.as_flattened_mut()
    }

    /// Adds terms of the Jacobian that it was made for.
    pub fn add(&mut self, sum: Sum<'_>) {
        with_numbers!(self, simd, numbers => sum.add_to(simd, numbers));
    }

    /// Replaces the matrix by its factors. `stop` is asked now and then, and ends the work with
    /// [`FactorError::OutOfTime`].
    pub fn factor(&mut self, stop: &dyn Fn() -> bool) -> Result<(), FactorError> {
        with_numbers!(self, simd, numbers => numbers.factor(simd, stop))
    }

    /// Replaces a right-hand side by the solution.
    pub fn solve(&mut self, side: &mut [Row]) {
        with_numbers!(self, simd, numbers => numbers.solve(simd, side));
    }
}

fn shape_for(jacobian: &Jacobian) -> [usize; 2] {
    match jacobian.cuts().windows(2).map(|ends| ends[1] - ends[0]).max() {
        None | Some(..=3) => PARTICLES,
        Some(..=6) => RIGID_BODIES,
        _ => ROBOTS,
    }
}

/// The bodies that share a term with this one, itself among them. They may repeat.
#[inline(always)]
fn neighbours(
    jacobian: &Jacobian,
    couplings: &Groups<u32>,
    body: usize,
) -> impl Iterator<Item = usize> {
    let terms = couplings.of(body).iter();
    terms.flat_map(|&term| jacobian.bodies_of(term as usize)).map(|&other| other as usize)
}
