//! Where each body and each block lies on the device.
//!
//! Bodies are numbered so that neighbours in space are close together in memory. A kernel can be given
//! only so many bytes in one array, so the bodies are cut into *regions*, and the blocks into
//! *pieces*: blocks of one kind whose first bodies share a region, as do their second. Within a
//! device's limits there is one region, and one piece of each kind.

use std::collections::BTreeMap;

use signorini_problem::{FIXED, Law, Problem, Unsupported};

use super::colors;
use super::context::Limits;
use super::piece::Kind;
use crate::engine::vector::survey::Survey;

/// The numbers of one body: its scaled twist, and the two constants of a sphere.
pub(super) const TWIST: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Sweeps,
    Steps,
}

/// The blocks of one piece.
pub(super) struct Members {
    pub(super) kind: Kind,
    pub(super) regions: [usize; 2],
    pub(super) blocks: Vec<u32>,
    /// Where each colour starts, and where the last ends. Empty for Jacobi steps.
    pub(super) colors: Vec<u32>,
}

pub(super) struct Layout<'p> {
    pub(super) survey: Survey<'p>,
    /// The problem's body in each place.
    placed: Vec<u32>,
    /// The places of each block's bodies.
    pairs: Vec<[u32; 2]>,
    /// The places in a region.
    pub(super) region_size: usize,
    pub(super) pieces: Vec<Members>,
}

impl<'p> Layout<'p> {
    pub(super) fn new(
        problem: &'p Problem,
        law: Law,
        purpose: Purpose,
        slots: usize,
        limits: Limits,
    ) -> Result<Self, Unsupported> {
        let refuse = |what: &str| Unsupported::new(format!("device=gpu {what}: use device=cpu"));
        if let Some(extension) = problem.extensions().into_iter().next() {
            return Err(refuse(&format!("does not take {extension}")));
        }
        if law.facets().is_some() {
            return Err(refuse("takes only round cones"));
        }
        let survey = Survey::new(problem, law).ok_or_else(|| {
            refuse("needs rigid bodies, given as such or as M and D, and this problem has none")
        })?;
        let order = survey.order();
        let (placed, pairs) = place(&survey, &order);
        let region_size =
            (limits.binding_bytes as usize / (8 * TWIST * slots)).min(placed.len()).max(1);

        let mut groups: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for block in order {
            let kind = match block as usize {
                block if survey.is_between_spheres(block) => Kind::Spheres,
                block if survey.is_row(block) => Kind::Rows,
                _ => Kind::Contacts,
            };
            let region = |body: u32| (body != FIXED).then(|| body as usize / region_size);
            let [a, b] = pairs[block as usize].map(region);
            groups
                .entry((kind, [a.or(b), b.or(a)].map(|region| region.unwrap_or(0))))
                .or_default()
                .push(block);
        }
        let mut pieces = Vec::new();
        for ((kind, regions), group) in groups {
            for blocks in group.chunks(kind.capacity(limits, slots)) {
                let mut blocks = blocks.to_vec();
                let colors = match purpose {
                    Purpose::Sweeps => colors::sort(&mut blocks, &pairs, placed.len()),
                    Purpose::Steps => Vec::new(),
                };
                pieces.push(Members { kind, regions, blocks, colors });
            }
        }
        Ok(Self { survey, placed, pairs, region_size, pieces })
    }

    /// At least one, so that there is always something to bind.
    pub(super) fn regions(&self) -> usize {
        self.placed.len().div_ceil(self.region_size).max(1)
    }

    pub(super) fn colors(&self) -> usize {
        self.pieces.iter().map(|piece| piece.colors.len().saturating_sub(1)).sum()
    }

    /// The blocks in the order of a sweep.
    pub(super) fn order(&self) -> Vec<usize> {
        self.pieces.iter().flat_map(|piece| &piece.blocks).map(|&block| block as usize).collect()
    }

    /// A region's bodies at rest.
    pub(super) fn at_rest(&self, region: usize) -> Vec<[f64; TWIST]> {
        let twist = |place: usize| {
            let body = self.placed.get(region * self.region_size + place);
            let [linear, angular] = body.map_or([0.0; 2], |&body| self.survey.constants(body));
            [0.0, 0.0, 0.0, linear, 0.0, 0.0, 0.0, angular]
        };
        (0..self.region_size).map(twist).collect()
    }

    /// The places of a block's bodies within their regions.
    pub(super) fn pair(&self, block: u32) -> [u32; 2] {
        let within =
            |place: u32| if place == FIXED { FIXED } else { place % self.region_size as u32 };
        self.pairs[block as usize].map(within)
    }
}

/// Numbers the bodies as the blocks meet them in this `order`. Returns the body in each place, and
/// the places of each block's bodies.
fn place(survey: &Survey<'_>, order: &[u32]) -> (Vec<u32>, Vec<[u32; 2]>) {
    let (mut places, mut placed) = (vec![FIXED; survey.body_count()], Vec::new());
    for body in order.iter().flat_map(|&block| survey.pairs()[block as usize]) {
        if let Some(place @ &mut FIXED) = places.get_mut(body as usize) {
            *place = placed.len() as u32;
            placed.push(body);
        }
    }
    let place_of = |body: u32| places.get(body as usize).copied().unwrap_or(FIXED);
    (placed, survey.pairs().iter().map(|pair| pair.map(place_of)).collect())
}
