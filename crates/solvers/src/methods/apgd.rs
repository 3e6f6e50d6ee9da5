//! Nesterov's accelerated projected gradient, diagonally scaled.
//!
//! ```text
//! x⁺_i = Π_i(y_i − t·η_i·û_i(y))        t halved until ΔᵀNΔ ≤ Σ‖Δ_i‖²/(tη_i),  Δ = x⁺ − y
//! y⁺   = x⁺ + k/(k + 3)·(x⁺ − x)        k counts the steps since the last restart
//! ```
//!
//! The step `t` grows a little after each iteration, so it follows the curvature of the active
//! contacts. An iteration costs one product, on the vector engine or a GPU for rigid bodies. It
//! takes all four laws; Coulomb's is reached by shifting `û`, which no theorem covers.
//!
//! Source: Mazhar, Heyn, Negrut and Tasora (2015), who brought Nesterov's method to this problem.
//! Departures: the diagonal scaling, and the weight `k/(k + 3)` in place of their recurrence.

use signorini_problem::{
    Breakdown, Budget, Extension, Iteration, Law, OptionError, Options, Problem, Progress, Solver,
    Unsupported,
};

use crate::engine::{
    self, Condition, Device, Momentum, Number, REFRESH_PERIOD, Slot, StepRule, Stepper, Task,
};

/// With this growth about one step in 35 is done twice.
const GROWTH: f64 = 1.02;
/// A flat direction, as in a problem with no solution, must not let the step overflow.
const LONGEST_STEP: f64 = 4.0;

/// Accelerated projected gradient descent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Apgd {
    device: Device,
}

impl Apgd {
    /// Reads `device`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self { device: Device::from_options(options)? })
    }
}

const RULE: StepRule = StepRule::new(1.0, false);

impl Solver for Apgd {
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let backend = self.device.stepper(Task { problem, law, rule: RULE, slots: 3 })?;
        Ok(Box::new(Descent { backend, control: Control::new() }))
    }
}

struct Descent<'p> {
    backend: Box<dyn Stepper + 'p>,
    control: Control,
}

struct Control {
    /// x, which lies in the cones; y; and x⁺.
    iterate: Slot,
    ahead: Slot,
    next: Slot,
    /// t.
    step: Number,
    momentum: Momentum,
    attempts: u64,
}

impl Control {
    fn new() -> Self {
        let ([iterate, ahead, next], momentum) = ([0, 1, 2].map(Slot::new), Momentum::at_rest());
        Self { iterate, ahead, next, step: 1.0.into(), momentum, attempts: 0 }
    }

    fn attempt(&mut self, backend: &mut dyn Stepper) -> Condition {
        let Self { iterate, ahead, next, step, momentum, attempts } = self;
        backend.step(ahead, next, step);
        let stands = !backend.overshoots(ahead, next, step, 1.0);
        *step = stands.pick((&*step * GROWTH).min(LONGEST_STEP), &*step / 2.0);
        momentum.count(&stands, &(backend.angle(next, ahead, iterate).below(0.0) & &stands));
        backend.leap_if(&stands, iterate, next, &momentum.share(3.0));
        iterate.swap_if(ahead, &stands);
        iterate.swap_if(next, &stands);
        *attempts += 1;
        if attempts.is_multiple_of(REFRESH_PERIOD) {
            backend.refresh(iterate);
            backend.refresh(ahead);
        }
        stands
    }
}

impl Iteration for Descent<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.control = Control::new();
        self.backend.start(free_velocity, guess);
        self.backend.copy(&self.control.iterate, &self.control.ahead);
        self.backend.copy(&self.control.iterate, &self.control.next);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        engine::repeat(&mut *self.backend, budget, |backend| self.control.attempt(backend))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.backend.impulses(&self.control.iterate, out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = self.backend.notes();
        notes.push(("products".into(), self.control.attempts.to_string()));
        notes.push(self.control.momentum.note());
        notes
    }
}
