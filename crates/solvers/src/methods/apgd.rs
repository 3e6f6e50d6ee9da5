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
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

use crate::engine::{
    Condition, Device, Method, Momentum, Number, REFRESH_PERIOD, Slot, StepRule, Stepper, Task,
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
        let ([iterate, ahead, next], momentum) = ([0, 1, 2].map(Slot::new), Momentum::at_rest());
        Ok(Descent { iterate, ahead, next, step: 1.0.into(), momentum, attempts: 0 }.on(backend))
    }
}

#[derive(Clone)]
struct Descent {
    /// x, which lies in the cones; y; and x⁺.
    iterate: Slot,
    ahead: Slot,
    next: Slot,
    /// t.
    step: Number,
    momentum: Momentum,
    attempts: u64,
}

impl<B: Stepper + ?Sized> Method<B> for Descent {
    const GUESSES: usize = 3;

    fn attempt(&mut self, backend: &mut B) -> Condition {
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

    fn iterate(&self) -> Slot {
        self.iterate.clone()
    }

    fn notes(&self) -> Vec<(String, String)> {
        vec![("products".into(), self.attempts.to_string()), self.momentum.note()]
    }
}
