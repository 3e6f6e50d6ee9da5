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

use nalgebra::Vector3;
use signorini_problem::{
    Breakdown, Budget, Cone, Iteration, Law, OptionError, Options, Problem, Progress, Projector,
    Solver, Unsupported,
};

use crate::first_order::{REFRESH_PERIOD, STABLE_BELOW, StepRule, block_steps};
use crate::state::State;
use crate::sweep::{LocalSolver, Sweep};
use crate::tasks;

/// Each part has its own copy of the iterate, which beyond this costs more than its sweep.
const MOST_PARTS: u64 = 256;
/// Below so many blocks in all, waking the threads costs more than the sweep.
const LEAST_PARALLEL: usize = 2048;

/// Block Jacobi with Gauss-Seidel inside each part.
#[derive(Clone, Copy, Debug)]
pub struct BlockJacobi {
    rule: StepRule,
    parts: u64,
}

impl Default for BlockJacobi {
    fn default() -> Self {
        Self { rule: StepRule { omega: 1.0, lambda: 1.0, safeguard: true }, parts: 4 }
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
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let sweep = Sweep::new(problem);
        let blocks = sweep.blocks().len();
        let count = (self.parts as usize).min(blocks);
        let part = |index: usize| Part {
            blocks: index * blocks / count..(index + 1) * blocks / count,
            ..Part::default()
        };
        let steps = block_steps(&sweep, self.rule);
        Ok(Box::new(Rounds {
            shared: Shared { sweep, steps, projector: Projector::new(law), rule: self.rule },
            parts: (0..count).map(part).collect(),
            state: State::default(),
            next: State::default(),
            rounds: 0,
            shortened: 0,
        }))
    }
}

/// What the parts only read.
struct Shared {
    sweep: Sweep,
    steps: Vec<f64>,
    projector: Projector,
    rule: StepRule,
}

#[derive(Default)]
struct Part {
    blocks: Range<usize>,
    /// Its private copy of the iterate.
    state: State,
    /// Its blocks' velocities at the iterate, and after the whole step.
    velocities: Vec<Vector3<f64>>,
    next_velocities: Vec<Vector3<f64>>,
    /// Its share of `Δγᵀ((ωη)⁻¹ + K)Δγ` and of `ΔγᵀNΔγ`.
    allowance: f64,
    curvature: f64,
}

/// The projected step inside one part.
struct Step<'a> {
    shared: &'a Shared,
    first: usize,
    velocities: &'a [Vector3<f64>],
    allowance: f64,
}

impl LocalSolver for Step<'_> {
    #[inline]
    fn update(
        &mut self,
        index: usize,
        cone: Cone,
        velocity: Vector3<f64>,
        impulse: Vector3<f64>,
    ) -> Vector3<f64> {
        let (step, relaxation) = (self.shared.steps[index], self.shared.rule.relaxation());
        let new = relaxation.apply(&self.shared.projector, (cone, step), velocity, impulse);
        // The velocity has moved by this block's row of KΔγ since the round began.
        let (change, moved) = (new - impulse, velocity - self.velocities[index - self.first]);
        self.allowance += change.dot(&(change / (relaxation.lambda * step) + moved));
        new
    }
}

impl Part {
    fn sweep(&mut self, shared: &Shared, from: &State) {
        self.state.impulses.copy_from_slice(&from.impulses);
        self.state.response.copy_from_slice(&from.response);
        let (first, velocities) = (self.blocks.start, &self.velocities);
        let mut step = Step { shared, first, velocities, allowance: 0.0 };
        shared.sweep.pass(&mut self.state, self.blocks.clone(), &mut step);
        self.allowance = step.allowance;
    }

    fn measure(&mut self, shared: &Shared, from: &State, to: &State) {
        shared.sweep.velocities(to, self.blocks.clone(), &mut self.next_velocities);
        let impulse =
            |state: &State, index: usize| Vector3::from(state.impulses.as_chunks().0[index]);
        let moves = self.next_velocities.iter().zip(&self.velocities).map(|(new, old)| new - old);
        let term = |(index, moved)| (impulse(to, index) - impulse(from, index)).dot(&moved);
        self.curvature = self.blocks.clone().zip(moves).map(term).sum();
    }
}

struct Rounds {
    shared: Shared,
    parts: Vec<Part>,
    state: State,
    next: State,
    rounds: u64,
    shortened: u64,
}

fn for_each_part(parts: &mut [Part], task: impl Fn(&mut Part) + Send + Sync) {
    if parts.last().is_some_and(|last| last.blocks.end >= LEAST_PARALLEL) {
        tasks::map(parts.iter_mut().collect(), task);
    } else {
        parts.iter_mut().for_each(task);
    }
}

impl Rounds {
    fn round(&mut self) {
        let Self { shared, parts, state, next, .. } = self;
        if self.rounds.is_multiple_of(REFRESH_PERIOD) {
            shared.sweep.refresh(state);
            for_each_part(parts, |part| {
                shared.sweep.velocities(state, part.blocks.clone(), &mut part.velocities);
            });
        }
        self.rounds += 1;
        for_each_part(parts, |part| part.sweep(shared, state));
        next.response.copy_from_slice(&state.response);
        for part in parts.iter() {
            let own = 3 * part.blocks.start..3 * part.blocks.end;
            next.impulses[own.clone()].copy_from_slice(&part.state.impulses[own]);
            let changes = part.state.response.iter().zip(state.response.iter());
            next.response.iter_mut().zip(changes).for_each(|(sum, (new, old))| *sum += new - old);
        }
        if shared.rule.safeguard {
            self.safeguard();
        }
        std::mem::swap(&mut self.state, &mut self.next);
    }

    /// Shortens the step to `next` if it breaks A3.
    fn safeguard(&mut self) {
        let Self { shared, parts, state, next, .. } = self;
        for_each_part(parts, |part| part.measure(shared, state, next));
        let allowance: f64 = parts.iter().map(|part| part.allowance).sum();
        let curvature: f64 = parts.iter().map(|part| part.curvature).sum();
        // The mean of the parts' iterates is no worse than they are, so no step need be shorter.
        let share = (allowance / curvature).max(1.0 / parts.len() as f64);
        if curvature > STABLE_BELOW * allowance && share < 1.0 {
            self.shortened += 1;
            let blend = |new: &mut [f64], old: &[f64]| {
                new.iter_mut().zip(old).for_each(|(new, old)| *new = old + share * (*new - old));
            };
            blend(&mut next.impulses, &state.impulses);
            blend(&mut next.response, &state.response);
            for part in parts.iter_mut() {
                let pairs = part.next_velocities.iter_mut().zip(&part.velocities);
                pairs.for_each(|(new, old)| blend(new.as_mut_slice(), old.as_slice()));
            }
        }
        parts
            .iter_mut()
            .for_each(|part| std::mem::swap(&mut part.velocities, &mut part.next_velocities));
    }
}

impl Iteration for Rounds {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.state = self.shared.sweep.start(free_velocity, guess);
        self.parts.iter_mut().for_each(|part| part.state = self.state.clone());
        (self.next, self.rounds) = (self.state.clone(), 0);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| self.round()))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.shared.sweep.impulses(&self.state, out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        vec![
            ("parts".into(), self.parts.len().to_string()),
            ("shortened steps".into(), self.shortened.to_string()),
        ]
    }
}
