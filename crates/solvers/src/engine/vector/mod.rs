//! The fast path: steps on rigid bodies, eight blocks at a time and on all threads.
//!
//! A body's scaled twist is one cache line. A batch gathers the lines of its sixteen bodies,
//! transposes them in registers, steps, and adds the change back. The [`schedule`] cuts the blocks
//! into parts for the threads, and the [`colouring`] each part into batches. The kernels are those
//! of [`spheres`], those of [`levers`] and the [`general`] ones; the [`singles`] that are left follow in
//! scalar code. A [`screen`] spares a sweep the contacts that cannot close.

mod batches;
mod block;
mod bodies;
mod build;
mod central;
mod colouring;
mod gather;
mod general;
mod group;
mod levers;
mod prefetch;
mod schedule;
mod screen;
mod singles;
mod spheres;
pub(super) mod survey;
#[cfg(test)]
mod tests;
mod transpose;
mod wide;
mod world;

use std::ops::{Add, Range};

use fearless_simd::Level;
use signorini_problem::{Law, Problem, Projector, parallel};

use self::block::Output;
use self::block::{Blocks, Kind};
use self::bodies::Bodies;
use self::build::Builder;
use self::central::Sphere;
use self::group::{Action, Group, Line, Lines, Rule, Sums, Update};
use self::prefetch::prefetch;
use crate::engine::arrays::{distance_squared, leap};
use crate::engine::state::{LINE, State};
use crate::engine::{At, Engine, GaussSeidel, Jacobi, Map, Measure, Relaxation, StepRule, Weights};
use crate::operator::Members;

/// More lines than this do not stay in cache from one sweep to the next. A batch that waits for one
/// stalls the sweep, so each task then asks for all of its own first: a quarter faster on 100,000
/// spheres, and a little slower on 10,000.
const CACHED_LINES: usize = 1 << 15;

/// With fewer parts, a phase is over before another thread has taken its share.
const PARALLEL_PARTS: usize = 4;

pub(crate) struct Lanes<'p> {
    level: Level,
    projector: Projector,
    update: Update,
    layout: Layout<'p>,
}

/// A [`State`] holds the impulse lines of each group in turn, and a line for each body.
struct Layout<'p> {
    parts: Vec<Part<'p>>,
    /// The blocks of no part.
    outside: Box<dyn Group + 'p>,
    /// The two weights of each body line, and `1/√I`.
    constants: Vec<[f64; 3]>,
    /// How many there are in all, and how many go through scalar code.
    blocks: usize,
    scalar: usize,
}

struct Part<'p> {
    /// Its spare lines and those of its own bodies.
    lines: Range<usize>,
    groups: Vec<Box<dyn Group + 'p>>,
}

impl<'p> Lanes<'p> {
    /// `None` unless the problem is one of rigid bodies.
    pub(crate) fn new(problem: &'p Problem, law: Law, rule: StepRule) -> Option<Self> {
        let bodies = Bodies::recognise(problem, Projector::new(law))?;
        Some(Self::built(&bodies, bodies.blocks()?, rule))
    }

    /// The same for one island. It reads and writes only that island's rows of the problem's vectors.
    pub(crate) fn of_island(members: Members<'_, 'p>, rule: StepRule) -> Option<Self> {
        let bodies =
            Bodies::of_island(members, members.operator().projector_for(members.census()))?;
        Some(Self::built(&bodies, bodies.blocks_of(members)?, rule))
    }

    fn built(
        bodies: &Bodies<'p>,
        (blocks, spheres): (Blocks, Vec<Sphere>),
        rule: StepRule,
    ) -> Self {
        let (projector, coulomb) = (bodies.projector.clone(), bodies.projector.is_coulomb());
        let layout = Builder { bodies, rule }.build(blocks, spheres);
        Self {
            level: Level::new(),
            projector,
            update: Update::new(coulomb, rule.alart_curnier),
            layout,
        }
    }

    fn rule(&self, relaxation: Relaxation) -> Rule<'_> {
        Rule { relaxation, projector: &self.projector, update: self.update }
    }

    /// Runs `action` on the even parts, then on the odd ones, and last on the rest. `sources` are
    /// those of the impulses and of the bodies.
    fn pass(&self, sources: [Option<&[f64]>; 2], target: &mut State, action: Action<'_>) -> Sums {
        let Layout { parts, outside, .. } = &self.layout;
        let mut impulses = Lines::new(sources[0], &mut target.impulses);
        let mut bodies = Lines::new(sources[1], &mut target.response);
        let blocks = self.layout.blocks;
        let (is_cold, mut sums) = (bodies.target.len() > CACHED_LINES, Sums::default());
        let run = |(part, mut impulses, mut bodies): (&Part<'_>, Lines<'_>, Lines<'_>)| {
            if is_cold {
                bodies.read().iter().for_each(prefetch);
            }
            part.groups.iter().fold(Sums::default(), |sums, group| {
                let own = impulses.take(group.impulse_lines());
                sums + group.pass(self.level, own, bodies.reborrow(), action)
            })
        };
        for phase in 0..parts.len().min(2) {
            let (mut impulses, mut bodies) = (impulses.reborrow(), bodies.reborrow());
            let work = parts.iter().enumerate().filter_map(|(index, part)| {
                let own = impulses.take(part.impulse_lines());
                if index < phase {
                    bodies.take(part.lines.len());
                }
                let next = parts.get(index + 1).map_or(0, |next| next.lines.len());
                (index % 2 == phase).then(|| (part, own, bodies.take(part.lines.len() + next)))
            });
            sums = match parts.len() >= PARALLEL_PARTS && parallel::is_shared(blocks) {
                true => {
                    parallel::each(work.collect(), blocks, run).into_iter().fold(sums, Sums::add)
                }
                false => work.map(run).fold(sums, Sums::add),
            };
        }
        impulses.take(parts.iter().map(Part::impulse_lines).sum());
        sums + outside.pass(self.level, impulses, bodies, action)
    }
}

impl Part<'_> {
    fn impulse_lines(&self) -> usize {
        self.groups.iter().map(|group| group.impulse_lines()).sum()
    }
}

impl Layout<'_> {
    /// Each group with its impulse lines.
    fn groups(&self) -> impl Iterator<Item = (&dyn Group, Range<usize>)> {
        let all = self.parts.iter().flat_map(|part| &part.groups).chain([&self.outside]);
        all.scan(0, |end, group| {
            let start = std::mem::replace(end, *end + group.impulse_lines());
            Some((&**group as &dyn Group, start..*end))
        })
    }

    fn impulse_lines(&self) -> usize {
        self.groups().last().map_or(0, |(_, lines)| lines.end)
    }
}

fn lines(state: &State) -> &[Line] {
    state.impulses.as_chunks().0
}

impl Engine for Lanes<'_> {
    fn layout(&self) -> String {
        let groups = self.layout.parts.iter().flat_map(|part| &part.groups);
        let (mut spheres, mut all) = (0, self.layout.outside.blocks().len());
        for block in groups.flat_map(|group| group.blocks()).filter(|block| block.rows() > 0) {
            spheres += usize::from(block.is(Kind::Spheres) || block.is(Kind::RollingSpheres));
            all += 1;
        }
        match self.layout.scalar {
            0 => format!("vector, {spheres} of {all} blocks between spheres"),
            rest => format!("vector, {spheres} of {all} blocks between spheres, {rest} scalar"),
        }
    }

    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State {
        let layout = &mut self.layout;
        let mut state = State::zeros(LINE * layout.impulse_lines(), LINE * layout.constants.len());
        let mut impulses = Lines::new(None, &mut state.impulses);
        let groups = layout.parts.iter_mut().flat_map(|part| &mut part.groups);
        let work = groups.map(|group| (impulses.take(group.impulse_lines()), group));
        parallel::each(work.collect(), layout.blocks, |(own, group)| {
            group.start(free_velocity, guess, own.target)
        });
        layout.outside.start(free_velocity, guess, impulses.target);
        self.refresh(&mut state);
        state
    }

    fn refresh(&self, state: &mut State) {
        parallel::update(state.response.as_chunks_mut().0, |index, line| {
            let [linear, angular, _] = self.layout.constants[index];
            *line = [0.0, 0.0, 0.0, linear, 0.0, 0.0, 0.0, angular];
        });
        self.pass([None; 2], state, Action::Push);
    }

    fn measure(&self, state: &mut State, at: At) -> Measure {
        let update = Update::new(self.projector.is_coulomb(), false);
        let rule = Rule { update, ..self.rule(Relaxation::NONE) };
        self.pass([None; 2], state, Action::Measure(rule, at)).measure
    }

    fn weights(&self) -> Weights {
        let mut weights = Vec::with_capacity(self.layout.impulse_lines());
        self.layout.groups().for_each(|(group, _)| group.add_weights(self.level, &mut weights));
        Weights::new(weights.into_flattened())
    }

    fn impulses(&self, state: &State, out: &mut [f64]) {
        let (groups, out) = (self.layout.groups().collect(), Output::new(out));
        parallel::each(groups, self.layout.blocks, |(group, own)| {
            group.report(&lines(state)[own], out)
        });
    }
}

impl GaussSeidel for Lanes<'_> {
    fn sweep(&self, state: &mut State, relaxation: Relaxation) {
        self.pass([None; 2], state, Action::Step(self.rule(relaxation), None));
    }

    fn sweep_ahead(&self, now: &State, before: &mut State, share: f64, by: Relaxation) -> f64 {
        leap(&mut before.response, &now.response, share);
        let action = Action::Step(self.rule(by), Some(share));
        self.pass([Some(&now.impulses), None], before, action).headway
    }

    fn map(&self, map: Map, from: &State, to: &mut State) {
        let rule = Rule { update: Update::Nearest, ..self.rule(Relaxation::NONE) };
        self.pass([Some(&from.impulses), Some(&from.response)], to, Action::Map(rule, map));
    }
}

impl Jacobi for Lanes<'_> {
    fn step(&mut self, from: &State, to: &mut State, relaxation: Relaxation) {
        to.response.copy_from_slice(&from.response);
        let sources = [Some(&*from.impulses), Some(&*from.response)];
        self.pass(sources, to, Action::Step(self.rule(relaxation), None));
    }

    /// In scaled twists the bodies' share is twice the kinetic energy of the change.
    fn curvature(&self, from: &State, to: &State) -> f64 {
        let compliant = self.layout.groups().map(|(group, own)| {
            group.compliant_curvature(&lines(from)[own.clone()], &lines(to)[own])
        });
        distance_squared(&to.response, &from.response) + compliant.sum::<f64>()
    }
}
