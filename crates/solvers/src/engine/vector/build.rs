//! From bodies and blocks to groups.

use std::ops::Range;

use signorini_problem::parallel;

use super::block::{Blocks, Kind};
use super::bodies::Bodies;
use super::central::Sphere;
use super::colouring::{Colouring, Entry};
use super::general::{Contacts, RollingContacts, Rows};
use super::group::Group;
use super::levers::{self, Weight};
use super::schedule::Schedule;
use super::screen::split_off_distant;
use super::singles::Singles;
use super::spheres::{self, Rolling, Sliding};
use super::{Layout, Part};
use crate::engine::StepRule;
use crate::operator::with_width;

pub(super) struct Builder<'a, 'p> {
    pub(super) bodies: &'a Bodies<'p>,
    pub(super) rule: StepRule,
}

/// For each line, `1/√m`, `r/√I` and `1/√I` if its body is a sphere.
type Constants = [[f64; 3]];

/// The blocks of one part, its lines, and the end of the lines that its blocks may touch.
type Share = (Vec<Entry>, Range<usize>, usize);

impl<'p> Builder<'_, 'p> {
    /// Each list is freed once it has been read, so that the groups can take its memory.
    pub(super) fn build(&self, blocks: Blocks, spheres: Vec<Sphere>) -> Layout<'p> {
        let (schedule, count) = (Schedule::new(&blocks), blocks.list.len());
        let mut constants = vec![[0.0; 3]; schedule.line_count()];
        for (&line, sphere) in schedule.lines.iter().zip(spheres).filter(|body| *body.0 != 0) {
            let [linear, angular] = sphere.constants();
            constants[line as usize] = [linear, angular, sphere.roots[1]];
        }
        let shares = parallel::each((0..schedule.parts.len()).collect(), count, |index| {
            let lines = schedule.parts[index].lines.clone();
            let reach = schedule.parts.get(index + 1).map_or(lines.end, |next| next.lines.end);
            (entries(&blocks, &schedule, schedule.blocks(index), lines.start), lines, reach)
        });
        let outside = entries(&blocks, &schedule, schedule.outside(), 0);
        drop((blocks, schedule));
        let (parts, scalar): (Vec<_>, Vec<usize>) =
            parallel::each(shares, count, |share| self.part(share, &constants)).into_iter().unzip();
        let scalar = scalar.iter().sum::<usize>() + outside.len();
        Layout { parts, outside: self.singles(&outside), constants, blocks: count, scalar }
    }

    /// The groups of one part, and how many of its blocks go through scalar code.
    fn part(&self, (own, lines, reach): Share, all: &Constants) -> (Part<'p>, usize) {
        let (constants, mut groups, mut rest) = (&all[lines.start..reach], Vec::new(), Vec::new());
        // A body's weight is worked out once for all the part's levers.
        let mut weights = Vec::new();
        for (kind, mut entries) in by_kind(own) {
            let distant = match kind {
                Kind::Spheres | Kind::Levers => {
                    split_off_distant(&mut entries, self.bodies.problem)
                }
                _ => Vec::new(),
            };
            for (entries, is_distant) in [(entries, false), (distant, true)] {
                let (lanes, left) = colour(kind, (entries, is_distant), constants.len());
                rest.extend(left);
                if !lanes.blocks.is_empty() {
                    groups.push(self.group(kind, lanes, (constants, &mut weights)));
                }
            }
        }
        if !rest.is_empty() {
            groups.push(self.singles(&rest));
        }
        (Part { lines, groups }, rest.len())
    }

    fn group(
        &self,
        kind: Kind,
        lanes: Colouring,
        (constants, weights): (&Constants, &mut Vec<Weight>),
    ) -> Box<dyn Group + 'p> {
        let Self { bodies, rule } = *self;
        let (own, split) = ((bodies, constants), rule.alart_curnier);
        if kind == Kind::Levers {
            weights.resize(constants.len(), Weight::default());
        }
        match kind {
            Kind::Spheres if split => Box::new(spheres::group::<Sliding<2>, 3>(lanes, own, rule)),
            Kind::Spheres => Box::new(spheres::group::<Sliding<1>, 3>(lanes, own, rule)),
            Kind::RollingSpheres => Box::new(spheres::group::<Rolling, 6>(lanes, own, rule)),
            Kind::Levers if split => Box::new(levers::Split::group(lanes, (bodies, weights), rule)),
            Kind::Levers => Box::new(levers::Plain::group(lanes, (bodies, weights), rule)),
            Kind::Contact => Box::new(Contacts::new(lanes, |it| bodies.describe(it, rule))),
            Kind::Rolling => Box::new(RollingContacts::new(lanes, |it| bodies.describe(it, rule))),
            Kind::Row => Box::new(Rows::new(lanes, |it| bodies.describe(it, rule))),
            Kind::Scalar => unreachable!("it has no kernel"),
        }
    }

    fn singles(&self, rest: &[Entry]) -> Box<dyn Group> {
        let width = rest.iter().map(|&(block, _)| self.bodies.width(block)).max().unwrap_or(1);
        with_width!(width, B => Box::new(Singles::<B>::new(rest, |it| self.bodies.describe(it, self.rule))))
    }
}

/// The batches of some entries of one `kind` on so many `lines`, and those that are left to scalar code.
fn colour(
    kind: Kind,
    (entries, distant): (Vec<Entry>, bool),
    lines: usize,
) -> (Colouring, Vec<Entry>) {
    let (lanes, left) = match kind {
        _ if kind == Kind::Scalar || entries.is_empty() => (Colouring::default(), entries),
        // Distant contacts must keep their order, which has scattered the patches anyway.
        Kind::Levers | Kind::Contact | Kind::Rolling if !distant => {
            Colouring::of_patches(&entries, lines)
        }
        _ => Colouring::new(&entries, lines),
    };
    (Colouring { distant, ..lanes }, left)
}

/// The entries of each kind that occurs.
fn by_kind(all: Vec<Entry>) -> Vec<(Kind, Vec<Entry>)> {
    let present = all.iter().fold(0_u8, |kinds, (block, _)| kinds | 1 << block.kind());
    if present.is_power_of_two() {
        return vec![(Kind::ALL[present.trailing_zeros() as usize], all)];
    }
    let own = |kind| (kind, all.iter().copied().filter(|(block, _)| block.is(kind)).collect());
    Kind::ALL.into_iter().filter(|&kind| present >> kind as u8 & 1 == 1).map(own).collect()
}

/// The `wanted` blocks with their bodies' lines, counted from the `first`.
fn entries(blocks: &Blocks, schedule: &Schedule, wanted: &[u32], first: usize) -> Vec<Entry> {
    let line = |body: u32| schedule.lines.get(body as usize).map_or(0, |it| it - first as u32);
    let entry = |&block: &u32| {
        let [a, b] = blocks.pairs[block as usize];
        (blocks.list[block as usize], [line(a), line(b)])
    };
    wanted.iter().map(entry).collect()
}
