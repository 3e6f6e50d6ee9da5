//! `block-jacobi`: Jacobi between parts of the problem, projected Gauss-Seidel inside each.
//!
//! ```text
//! for all parts at once:   sweep the part's blocks as PGS does, with the other parts' old γ
//! γ ← γ + λ·Δγ             Δγ gathers the parts' changes
//! ```
//!
//! Source: the block-diagonal K that section 4 of Anitescu and Tasora (2010) proposes and does not
//! explore. Laws: all four, Coulomb's by shifting `û` as in PGS. Parts are runs of consecutive
//! blocks, so the result depends on their number but not on that of the threads.
//!
//! Departures: where a step breaks assumption A3, `λ·ΔγᵀNΔγ < 2·Δγᵀ((ωη)⁻¹ + K)Δγ`, the safeguard
//! shortens λ for that step instead of repeating it with half of ω.

use std::ops::Range;

use signorini_problem::{
    Breakdown, Budget, Extension, Iteration, Law, OptionError, Options, Problem, Progress,
    Projector, Solver, Unsupported, parallel,
};

use crate::arithmetic::{dot, minus, plus};
use crate::engine::{REFRESH_PERIOD, STABLE_BELOW, StepRule, node_steps};
use crate::operator::{Iterate, Purpose, System, width, with_width};
use crate::requirements::dense_assembly_seconds;

/// Each part has its own copy of the iterate, which beyond this costs more than its sweep.
const MOST_PARTS: u64 = 256;
/// A node's part of a sweep takes as long as so many items of a [`parallel`] loop.
const ITEMS_PER_NODE: usize = 8;

/// Block Jacobi with Gauss-Seidel inside each part.
#[derive(Clone, Copy, Debug)]
pub struct BlockJacobi {
    rule: StepRule,
    parts: u64,
}

impl Default for BlockJacobi {
    fn default() -> Self {
        Self { rule: StepRule::new(1.0, true), parts: 4 }
    }
}

impl BlockJacobi {
    /// Reads `parts`, `omega`, `lambda` and `safeguard`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let Self { rule, parts } = Self::default();
        Ok(Self {
            parts: options.count("parts", parts, 1..=MOST_PARTS, "parts swept side by side")?,
            rule: StepRule::from_options(options, rule.omega)?,
        })
    }
}

impl Solver for BlockJacobi {
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn uninterruptible_seconds(&self, problem: &Problem, _: Law) -> f64 {
        dense_assembly_seconds(problem)
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        with_width!(width(problem, &Projector::new(law)), B => {
            Ok(Box::new(Rounds::<B>::new(*self, System::whole(problem, law, Purpose::Sweeps)?)))
        })
    }
}

/// What the parts only read.
struct Shared<'p, const B: usize> {
    system: System<'p, B>,
    steps: Vec<f64>,
    rule: StepRule,
}

#[derive(Default)]
struct Part<const B: usize> {
    nodes: Range<usize>,
    /// Its private copy of the impulses and the response.
    own: Iterate<B>,
    /// Its nodes' velocities at the iterate, and after the whole step.
    velocities: Vec<[f64; B]>,
    next_velocities: Vec<[f64; B]>,
    /// Its share of `Δγᵀ((ωη)⁻¹ + K)Δγ` and of `ΔγᵀNΔγ`.
    allowance: f64,
    curvature: f64,
}

impl<const B: usize> Part<B> {
    fn sweep(&mut self, Shared { system, steps, rule }: &Shared<'_, B>, from: &Iterate<B>) {
        self.own.copy_from(from);
        self.allowance = 0.0;
        let step = |node: usize, velocity: [f64; B], impulse: [f64; B]| {
            let (shape, step) = (&system.nodes[node].shape, steps[node]);
            let new = rule.relaxation().apply(&system.projector, (shape, step), velocity, impulse);
            // The velocity has moved by this node's row of KΔγ since the round began.
            let moved = minus(&velocity, &self.velocities[node - self.nodes.start]);
            let change = minus(&new, &impulse);
            self.allowance += dot(&change, &plus(&moved, 1.0 / (rule.lambda * step), &change));
            new
        };
        system.sweep((&mut self.own.impulses, &mut self.own.response), self.nodes.clone(), step);
    }

    /// Takes its nodes' velocities at `iterate` as the next ones.
    fn look(&mut self, system: &System<'_, B>, Iterate { impulses, response, .. }: &Iterate<B>) {
        let velocity = |node| system.add_product(node, impulses, response, system.free[node]);
        self.next_velocities.clear();
        self.next_velocities.extend(self.nodes.clone().map(velocity));
    }

    fn measure(&mut self, system: &System<'_, B>, from: &Iterate<B>, to: &Iterate<B>) {
        self.look(system, to);
        let moves =
            self.next_velocities.iter().zip(&self.velocities).map(|(new, old)| minus(new, old));
        let term = |(i, moved): (usize, _)| dot(&minus(&to.impulses[i], &from.impulses[i]), &moved);
        self.curvature = self.nodes.clone().zip(moves).map(term).sum();
    }

    fn move_on(&mut self) {
        std::mem::swap(&mut self.velocities, &mut self.next_velocities);
    }
}

struct Rounds<'p, const B: usize> {
    shared: Shared<'p, B>,
    parts: Vec<Part<B>>,
    iterate: Iterate<B>,
    next: Iterate<B>,
    rounds: u64,
    shortened: u64,
}

fn for_each_part<const B: usize>(parts: &mut [Part<B>], task: impl Fn(&mut Part<B>) + Send + Sync) {
    let items = ITEMS_PER_NODE * parts.last().map_or(0, |last| last.nodes.end);
    parallel::each(parts.iter_mut().collect(), items, task);
}

impl<'p, const B: usize> Rounds<'p, B> {
    fn new(BlockJacobi { rule, parts }: BlockJacobi, system: System<'p, B>) -> Self {
        let (nodes, count) = (system.size(), (parts as usize).min(system.size()));
        let part = |index: usize| Part {
            nodes: index * nodes / count..(index + 1) * nodes / count,
            ..Part::default()
        };
        Self {
            shared: Shared { steps: node_steps(&system, rule), system, rule },
            parts: (0..count).map(part).collect(),
            iterate: Iterate::default(),
            next: Iterate::default(),
            rounds: 0,
            shortened: 0,
        }
    }

    fn round(&mut self) {
        let Self { shared, parts, iterate, next, .. } = self;
        if self.rounds.is_multiple_of(REFRESH_PERIOD) {
            shared.system.matrix.respond(&iterate.impulses, &mut iterate.response);
            for_each_part(parts, |part| part.look(&shared.system, iterate));
            parts.iter_mut().for_each(Part::move_on);
        }
        self.rounds += 1;
        for_each_part(parts, |part| part.sweep(shared, iterate));
        next.response.copy_from_slice(&iterate.response);
        for Part { nodes, own, .. } in parts.iter() {
            next.impulses[nodes.clone()].copy_from_slice(&own.impulses[nodes.clone()]);
            let changes = own.response.iter().zip(&iterate.response);
            next.response.iter_mut().zip(changes).for_each(|(sum, (new, old))| *sum += new - old);
        }
        if shared.rule.safeguard {
            self.safeguard();
        }
        std::mem::swap(&mut self.iterate, &mut self.next);
    }

    /// Shortens the step to `next` if it breaks A3.
    fn safeguard(&mut self) {
        let Self { shared, parts, iterate, next, .. } = self;
        for_each_part(parts, |part| part.measure(&shared.system, iterate, next));
        let allowance: f64 = parts.iter().map(|part| part.allowance).sum();
        let curvature: f64 = parts.iter().map(|part| part.curvature).sum();
        // The mean of the parts' iterates is no worse than they are, so no step need be shorter.
        let share = (allowance / curvature).max(1.0 / parts.len() as f64);
        if curvature > STABLE_BELOW * allowance && share < 1.0 {
            self.shortened += 1;
            let blend = |new: &mut [f64], old: &[f64]| {
                new.iter_mut().zip(old).for_each(|(new, old)| *new = old + share * (*new - old));
            };
            blend(next.impulses.as_flattened_mut(), iterate.impulses.as_flattened());
            blend(&mut next.response, &iterate.response);
            for part in parts.iter_mut() {
                blend(part.next_velocities.as_flattened_mut(), part.velocities.as_flattened());
            }
        }
        parts.iter_mut().for_each(Part::move_on);
    }
}

impl<const B: usize> Iteration for Rounds<'_, B> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.iterate = self.shared.system.start(free_velocity, guess);
        (self.next, self.rounds) = (self.iterate.clone(), 0);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| self.round()))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.shared.system.write(&self.iterate.impulses, out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        vec![
            ("parts".into(), self.parts.len().to_string()),
            ("shortened steps".into(), self.shortened.to_string()),
            ("products".into(), self.rounds.to_string()),
        ]
    }
}
