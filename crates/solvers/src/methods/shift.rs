//! The shift loop, which lifts any solver of the convex laws to Coulomb's.
//!
//! ```text
//! γ ← the solution of the convex problem with d + s·e_n
//! s ← s + θ·(shift(Nγ + d) − s)
//! ```
//!
//! Source: the fixed point of Acary, Cadoux, Lemaréchal and Malick (2011), there with θ = 1.
//! Laws: those of the inner solver, with and without the shift. No convergence is guaranteed.
//!
//! Departures: a convex problem is solved only until the error of its shift dominates, and θ is
//! halved when successive corrections oppose each other without shrinking.

use signorini_problem::{
    Breakdown, Budget, Extension, Iteration, Judge, Law, Problem, Progress, Projector, Solver,
    Unsupported,
};

/// Inner iterations between looks at the residual, each of which costs a product with N.
const PERIOD: u64 = 10;
/// A convex problem is done when its residual is this share of the residual under Coulomb's law.
const INNER_SHARE: f64 = 0.3;
/// What is asked of a solver that runs to its own end, as a share of the best Coulomb residual.
const INNER_TOLERANCE: f64 = 0.03;
/// A correction that undoes this share of the one before halves θ, down to the least damping.
const OVERSHOOT: f64 = 0.7;
const LEAST_DAMPING: f64 = 1.0 / 16.0;
/// The loop has stalled after so many finished convex solves without a gain of [`GAIN`].
const PATIENCE: u32 = 50;
const GAIN: f64 = 0.01;

/// A solver of the convex laws, made to take Coulomb's as well. A convex law passes straight
/// through. The iterations counted are those of the inner solver.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShiftLoop<S>(pub S);

impl<S: Solver> Solver for ShiftLoop<S> {
    fn supports(&self, extension: Extension) -> bool {
        self.0.supports(extension)
    }

    fn uninterruptible_seconds(&self, problem: &Problem, law: Law) -> f64 {
        self.0.uninterruptible_seconds(problem, law.convex())
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        Ok(lift(self.0.prepare(problem, law.convex())?, problem, law))
    }
}

/// Makes an iteration that was prepared for `law.convex()` solve `law`.
pub(crate) fn lift<'p>(
    inner: Box<dyn Iteration + 'p>,
    problem: &'p Problem,
    law: Law,
) -> Box<dyn Iteration + 'p> {
    if !law.is_coulomb() {
        return inner;
    }
    Box::new(Lifted {
        inner,
        problem,
        projector: Projector::new(law),
        coulomb: Judge::new(problem, law),
        convex: Judge::new(problem, law.convex()),
        state: LoopState::default(),
    })
}

struct Lifted<'p> {
    inner: Box<dyn Iteration + 'p>,
    problem: &'p Problem,
    projector: Projector,
    coulomb: Judge<'p>,
    convex: Judge<'p>,
    state: LoopState,
}

#[derive(Default)]
struct LoopState {
    free: Vec<f64>,
    /// The impulses and velocities at the last look.
    impulses: Vec<f64>,
    velocities: Vec<f64>,
    /// `s` and its last undamped correction, for each cone.
    shifts: Vec<f64>,
    corrections: Vec<f64>,
    damping: f64,
    residual: f64,
    best: f64,
    rounds: u64,
    rounds_without_gain: u32,
    /// Inner iterations since the last look.
    unseen: u64,
}

impl Lifted<'_> {
    fn measure(&mut self) {
        let LoopState { free, impulses, velocities, residual, .. } = &mut self.state;
        self.problem.multiply(impulses, velocities);
        velocities.iter_mut().zip(free).for_each(|(velocity, free)| *velocity += *free);
        *residual = self.coulomb.residual_at(impulses, velocities);
    }

    fn shifted(&self, velocities: &[f64]) -> Vec<f64> {
        let mut shifted = velocities.to_vec();
        for ((_, rows), shift) in self.problem.blocks().zip(&self.state.shifts) {
            shifted[rows.start] += shift;
        }
        shifted
    }

    /// Moves the shift towards that of the last velocities, and starts the next convex problem.
    fn next_round(&mut self) {
        let state = &mut self.state;
        let (mut overlap, mut last_size) = (0.0, 0.0);
        for (index, (cone, rows)) in self.problem.blocks().enumerate() {
            let wanted = self.projector.shift(cone, &state.velocities[rows]);
            let last =
                std::mem::replace(&mut state.corrections[index], wanted - state.shifts[index]);
            overlap += last * state.corrections[index];
            last_size += last * last;
        }
        // The first correction is only the shift of the guess, so undoing it is no oscillation.
        if state.rounds > 1 && overlap < -OVERSHOOT * last_size {
            state.damping = (0.5 * state.damping).max(LEAST_DAMPING);
        }
        for (shift, correction) in state.shifts.iter_mut().zip(&state.corrections) {
            *shift += state.damping * correction;
        }
        state.rounds += 1;
        self.inner.start(&self.shifted(&self.state.free), &self.state.impulses);
    }

    /// Starts the next round if this one is done. Returns whether the loop has stalled.
    fn look(&mut self, inner_ended: bool) -> bool {
        self.state.unseen = 0;
        self.inner.impulses(&mut self.state.impulses);
        self.measure();
        let shifted = self.shifted(&self.state.velocities);
        let state = &mut self.state;
        if state.residual < (1.0 - GAIN) * state.best {
            (state.best, state.rounds_without_gain) = (state.residual, 0);
        } else if inner_ended {
            state.rounds_without_gain += 1;
        }
        let enough = INNER_SHARE * state.residual;
        if inner_ended || self.convex.residual_at(&state.impulses, &shifted) <= enough {
            self.next_round();
        }
        self.state.rounds_without_gain >= PATIENCE
    }
}

impl Iteration for Lifted<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let cones = self.problem.cones().len();
        self.state = LoopState {
            free: free_velocity.to_vec(),
            impulses: guess.to_vec(),
            velocities: vec![0.0; guess.len()],
            shifts: vec![0.0; cones],
            corrections: vec![0.0; cones],
            damping: 1.0,
            ..LoopState::default()
        };
        self.measure();
        self.state.best = self.state.residual;
        self.next_round();
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let mut done = 0;
        loop {
            let mut share = budget;
            share.iterations = (budget.iterations - done).min(PERIOD - self.state.unseen);
            share.iterations_left = budget.iterations_left.saturating_sub(done);
            share.tolerance = INNER_TOLERANCE * self.state.best.min(1.0).max(budget.tolerance);
            let progress = self.inner.advance(share).map_err(|failure| {
                let reason = format!("in round {} of the shift loop, {failure}", self.state.rounds);
                Breakdown::new(reason).after(done + failure.iterations())
            })?;
            done += progress.iterations;
            self.state.unseen += progress.iterations;
            let ended = progress.ended.is_some();
            let look = ended || self.state.unseen >= PERIOD;
            if look && self.look(ended) {
                return Ok(Progress::ended(done, "the shift loop does not settle"));
            }
            let solved = look && budget.tolerance > 0.0 && self.state.residual <= budget.tolerance;
            if solved || done >= budget.iterations || progress.iterations == 0 || budget.expired() {
                return Ok(Progress::after(done));
            }
        }
    }

    fn impulses(&self, out: &mut [f64]) {
        // Just after a restart the inner solver may hold no iterate.
        match self.state.unseen {
            0 => out.copy_from_slice(&self.state.impulses),
            _ => self.inner.impulses(out),
        }
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = self.inner.notes();
        // The inner solver's count leaves out the loop's own products, and any earlier rounds.
        notes.retain(|(name, _)| name != "products");
        notes.push(("shift rounds".into(), self.state.rounds.to_string()));
        notes
    }
}
