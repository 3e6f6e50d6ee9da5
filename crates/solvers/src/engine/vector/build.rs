//! From bodies and blocks to groups.

use super::block::{Block, Blocks, Described, Kind, Source};
use super::bodies::Bodies;
use super::central::Sphere;
use super::colouring::{Colouring, Entry};
use super::general::{Contacts, RollingContacts, Rows};
use super::group::Group;
use super::schedule::Schedule;
use super::singles::Singles;
use super::spheres::{Rolling, Sliding, Spheres};
use super::{Layout, Part};
use crate::engine::StepRule;
use crate::layout::with_width;
use crate::tasks;

pub(super) struct Builder<'a, 'p> {
    pub(super) source: &'a dyn Source,
    pub(super) blocks: &'a Blocks,
    /// They must be there if any block is between spheres.
    pub(super) spheres: Option<(&'a Bodies<'p>, &'a [Sphere])>,
    pub(super) rule: StepRule,
    pub(super) coulomb: bool,
}

/// For each line, `1/√m`, `r/√I` and `1/√I` if its body is a sphere.
type Constants = [[f64; 3]];

impl<'p> Builder<'_, 'p> {
    pub(super) fn build(&self) -> Layout<'p> {
        let schedule = Schedule::new(&self.blocks.pairs, self.blocks.bodies);
        let mut constants = vec![[0.0; 3]; schedule.line_count()];
        let spheres = self.spheres.map_or(&[][..], |(_, spheres)| spheres);
        for (&line, sphere) in schedule.lines.iter().zip(spheres).filter(|body| *body.0 != 0) {
            let [linear, angular] = sphere.constants();
            constants[line as usize] = [linear, angular, sphere.roots[1]];
        }
        let build = |index| self.part(&schedule, &constants, index);
        let (parts, rests): (Vec<_>, Vec<_>) =
            tasks::map((0..schedule.parts.len()).collect(), build).into_iter().unzip();
        let mut rest = rests.concat();
        rest.extend(schedule.outside().iter().map(|&block| self.entry(&schedule, block, 0)));
        Layout { parts, singles: self.singles(&rest), constants }
    }

    /// The groups of one part, and the blocks that it leaves to scalar code.
    fn part(&self, schedule: &Schedule, all: &Constants, index: usize) -> (Part<'p>, Vec<Entry>) {
        let (lines, own) = (schedule.parts[index].lines.clone(), schedule.blocks(index));
        let reach = schedule.parts.get(index + 1).map_or(lines.end, |next| next.lines.end);
        let (constants, mut groups, mut rest) = (&all[lines.start..reach], Vec::new(), Vec::new());
        for kind in Kind::ALL {
            let is_wanted = |block: &&u32| self.blocks.list[**block as usize].is(kind);
            let count = match self.blocks.counts[kind as usize] {
                0 => 0,
                count if count == self.blocks.list.len() => own.len(),
                _ => own.iter().filter(is_wanted).count(),
            };
            let entries = own.iter().filter(is_wanted);
            let entries = entries.map(|&block| self.entry(schedule, block, lines.start));
            if count > 0 && kind == Kind::Scalar {
                rest.extend(entries);
            } else if count > 0 {
                let (colouring, left) = Colouring::new((entries, count), constants.len());
                rest.extend(left);
                if !colouring.blocks.is_empty() {
                    groups.push(self.group(kind, colouring, constants));
                }
            }
        }
        let moving = rest.iter_mut().flat_map(|entry| &mut entry.1).filter(|line| **line != 0);
        moving.for_each(|line| *line += lines.start as u32);
        (Part { lines, groups }, rest)
    }

    /// A block with its bodies' lines, counted from the `first`.
    #[inline(always)]
    fn entry(&self, schedule: &Schedule, block: u32, first: usize) -> Entry {
        let line = |body: u32| schedule.lines.get(body as usize).map_or(0, |it| it - first as u32);
        let [a, b] = self.blocks.pairs[block as usize];
        (self.blocks.list[block as usize], [line(a), line(b)])
    }

    fn group(&self, kind: Kind, lanes: Colouring, constants: &Constants) -> Box<dyn Group + 'p> {
        let rule = self.rule;
        match (kind, self.spheres) {
            (Kind::Spheres, Some((bodies, _))) if rule.alart_curnier => {
                Box::new(Spheres::<Sliding<2>, 3>::new(lanes, (bodies, constants), rule))
            }
            (Kind::Spheres, Some((bodies, _))) => {
                Box::new(Spheres::<Sliding<1>, 3>::new(lanes, (bodies, constants), rule))
            }
            (Kind::RollingSpheres, Some((bodies, _))) => {
                Box::new(Spheres::<Rolling, 6>::new(lanes, (bodies, constants), rule))
            }
            (Kind::Contact, _) => Box::new(Contacts::new(lanes, |it| self.describe(it))),
            (Kind::Rolling, _) => Box::new(RollingContacts::new(lanes, |it| self.describe(it))),
            (Kind::Row, _) => Box::new(Rows::new(lanes, |it| self.describe(it))),
            (Kind::Spheres | Kind::RollingSpheres | Kind::Scalar, _) => {
                unreachable!("{kind:?} has no kernel here")
            }
        }
    }

    fn singles(&self, rest: &[Entry]) -> Box<dyn Group> {
        let width = rest.iter().map(|&(block, _)| self.source.width(block)).max().unwrap_or(1);
        with_width!(width, B => Box::new(Singles::<B>::new(rest, |it| self.describe(it))))
    }

    fn describe<const B: usize>(&self, block: Block) -> Described<B> {
        Described::new(self.source, block, self.rule, self.coulomb)
    }
}
