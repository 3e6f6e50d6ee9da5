//! A Jacobian in rows of eight numbers, which fill a vector register and a cache line.
//!
//! Its columns are cut into *bodies* of at most eight freedoms: a rigid body or a particle is one, and a robot
//! several. Its rows are cut into *terms* of at most six, such as those of a contact. A term has a *link* to
//! each body that it moves.
//!
//! ```text
//! bodies    2           5           0      ...       a term of three rows and two links, and one of one row
//! rows      [][][]      [][][]      []     ...
//! ```
//!
//! A vector of the freedoms has one [`Row`] for each body, in which the lanes beyond its size mean nothing.

mod columns;
mod products;
mod rows;
mod sum;

use std::ops::Range;

pub use columns::Weights;
pub(crate) use rows::Rows;
pub use sum::Sum;
pub(crate) use sum::Target;

use crate::groups::Groups;

/// The most freedoms of a body.
pub const LANES: usize = 8;

/// The most rows of a term.
const MOST_ROWS: usize = 6;

/// One row of a term on one body, and then zeros.
pub type Row = [f64; LANES];

/// A sparse matrix, term by term. It is of no use until it has been [begun](Self::begin).
#[derive(Clone, Debug, Default)]
pub struct Jacobian {
    /// Where the freedoms of each body start, and where the last one's end.
    cuts: Vec<usize>,
    /// Where each term starts, and where the last ends.
    starts: Vec<Start>,
    bodies: Vec<u32>,
    rows: Rows,
}

#[derive(Clone, Copy, Debug, Default)]
struct Start {
    /// Among the matrix's rows, among the bodies, and among the stored rows.
    row: u32,
    link: u32,
    stored: u32,
}

/// Some rows of a [`Jacobian`].
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    /// The first of them.
    pub start: usize,
    /// How many they are.
    pub height: usize,
    /// The bodies that they move.
    pub bodies: &'a [u32],
    /// All of them on the first of those bodies, then on the second, and so on.
    pub rows: &'a [Row],
}

impl<'a> Term<'a> {
    #[inline(always)]
    fn between(ends: &[Start], bodies: &'a [u32], rows: &'a [Row]) -> Self {
        let (start, end) = (ends[0], ends[1]);
        Self {
            start: start.row as usize,
            height: (end.row - start.row) as usize,
            bodies: &bodies[start.link as usize..end.link as usize],
            rows: &rows[start.stored as usize..end.stored as usize],
        }
    }

    /// Each body, with the term's rows on it.
    #[inline(always)]
    pub fn links(self) -> impl Iterator<Item = (u32, &'a [Row])> + Clone {
        let rows = move |link: usize| &self.rows[link * self.height..][..self.height];
        self.bodies.iter().enumerate().map(move |(link, &body)| (body, rows(link)))
    }

    /// The same, given its height.
    #[inline(always)]
    fn links_of<const H: usize>(self) -> impl Iterator<Item = (&'a u32, &'a [Row; H])> {
        self.bodies.iter().zip(self.rows.as_chunks().0)
    }
}

impl Jacobian {
    /// Forgets its terms, and takes bodies of these `sizes`. It makes room for so many terms, links and stored
    /// rows.
    #[inline]
    pub fn begin(&mut self, sizes: impl Iterator<Item = usize>, [terms, links, rows]: [usize; 3]) {
        let mut end = 0;
        self.cuts.clear();
        self.cuts.extend(std::iter::once(0).chain(sizes).map(|size| {
            end += size;
            end
        }));
        self.starts.clear();
        self.starts.reserve(terms + 1);
        self.starts.push(Start::default());
        self.bodies.clear();
        self.bodies.reserve(links);
        self.rows.make_room(rows);
    }

    /// Links the term that has not been ended to another body.
    #[inline(always)]
    fn push_link(&mut self, body: u32, rows: &[Row]) {
        self.bodies.push(body);
        self.rows.extend(rows);
    }

    /// That term's rows on a body, which are zero if it had none.
    pub fn link_mut(&mut self, body: u32, height: usize) -> &mut [Row] {
        let Start { link, stored, .. } = self.starts[self.terms()];
        let found = self.bodies[link as usize..].iter().position(|&other| other == body);
        let place = found.unwrap_or_else(|| {
            self.push_link(body, &[[0.0; LANES]; MOST_ROWS][..height]);
            self.bodies.len() - 1 - link as usize
        });
        &mut self.rows[stored as usize + place * height..][..height]
    }

    /// Ends a term of so many rows.
    #[inline(always)]
    pub fn end_term(&mut self, height: usize) {
        let stored = u32::try_from(self.rows.count()).expect("fewer than 2³² rows");
        let row = self.starts[self.terms()].row + height as u32;
        self.starts.push(Start { row, link: self.bodies.len() as u32, stored });
    }

    /// The number of terms.
    #[inline(always)]
    pub fn terms(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of bodies.
    #[inline(always)]
    pub fn bodies(&self) -> usize {
        self.cuts.len() - 1
    }

    /// The number of links, and of their rows.
    #[inline]
    pub fn stored(&self) -> [usize; 2] {
        [self.bodies.len(), self.rows.count()]
    }

    /// Where the freedoms of each body start, and where the last one's end.
    #[inline(always)]
    pub fn cuts(&self) -> &[usize] {
        &self.cuts
    }

    /// Those of one body.
    #[inline(always)]
    pub fn freedoms(&self, body: u32) -> Range<usize> {
        self.cuts[body as usize]..self.cuts[body as usize + 1]
    }

    /// One term.
    #[inline(always)]
    pub fn term(&self, index: usize) -> Term<'_> {
        Term::between(&self.starts[index..index + 2], &self.bodies, &self.rows)
    }

    /// The bodies that it moves.
    #[inline(always)]
    pub fn bodies_of(&self, term: usize) -> &[u32] {
        &self.bodies[self.starts[term].link as usize..self.starts[term + 1].link as usize]
    }

    /// The term that has this row of the matrix.
    pub fn term_with(&self, row: usize) -> Term<'_> {
        self.term(self.starts.partition_point(|start| start.row as usize <= row) - 1)
    }

    /// Every term.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Term<'_>> + Clone {
        let (bodies, rows) = (&*self.bodies, &*self.rows);
        self.starts.windows(2).map(
            #[inline(always)]
            |ends| Term::between(ends, bodies, rows),
        )
    }

    /// For each body, the terms that move it.
    pub fn by_body(&self) -> Groups<u32> {
        let terms = self.iter().zip(0..);
        let links = terms.flat_map(|(term, at)| term.bodies.iter().map(move |&body| (body, at)));
        Groups::sorted(self.bodies(), links)
    }

    /// For each body, the terms that join it to another. A term with the bodies of the one before it is left
    /// out, as are all but the first of the contacts between two boxes.
    pub fn couplings(&self) -> Groups<u32> {
        let (mut links, mut last) = (Vec::with_capacity(self.bodies.len()), &[][..]);
        for (term, at) in self.iter().zip(0..).filter(|(term, _)| term.bodies.len() > 1) {
            if !term.bodies.iter().eq(last) {
                links.extend(term.bodies.iter().map(|&body| (body, at)));
            }
            last = term.bodies;
        }
        Groups::sorted(self.bodies(), links.iter().copied())
    }

    /// Calls `work` with the freedoms of `vector`, one after another in `scratch`, and takes them back.
    pub fn packed<T>(
        &self,
        vector: &mut [Row],
        scratch: &mut Vec<f64>,
        work: impl FnOnce(&mut [f64]) -> T,
    ) -> T {
        let size = self.cuts[self.bodies()];
        scratch.resize(size + LANES, 0.0);
        for (row, &start) in vector.iter().zip(&self.cuts) {
            scratch[start..start + LANES].copy_from_slice(row);
        }
        scratch[size..].fill(0.0);
        let result = work(&mut scratch[..size]);
        for (row, &start) in vector.iter_mut().zip(&self.cuts) {
            row.copy_from_slice(&scratch[start..start + LANES]);
        }
        result
    }
}
