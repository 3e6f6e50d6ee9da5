//! Projected Jacobi: algorithm 1 of Tasora and Anitescu (2011).
//!
//! ```text
//! for all blocks at once:   γ_i ← λ·Π_i(γ_i − ωη_i·û_i) + (1 − λ)·γ_i
//! ```
//!
//! It takes all four laws, and rigid bodies get the vector engine or a GPU. The safeguard is the
//! source's: a step that breaks assumption A3, `ΔγᵀNΔγ < 2·Σ‖Δγ_i‖²/(λωη_i)`, is done again with half
//! of ω. Coulomb's law is reached by shifting `û`, which no theorem covers.

use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

use crate::engine::{
    Condition, Device, Method, Number, REFRESH_PERIOD, STABLE_BELOW, Slot, StepRule, Stepper, Task,
};

/// Projected Jacobi.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pgj {
    rule: StepRule,
    device: Device,
}

impl Default for Pgj {
    /// `ω = 0.2` and `λ = 1` as in the 2011 paper, safeguarded.
    fn default() -> Self {
        Self { rule: StepRule::new(0.2, true), device: Device::Cpu }
    }
}

impl Pgj {
    /// Reads `omega`, `lambda`, `safeguard` and `device`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self {
            rule: StepRule::from_options(options, Self::default().rule.omega)?,
            device: Device::from_options(options)?,
        })
    }
}

impl Solver for Pgj {
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let rule = StepRule { safeguard: false, ..self.rule };
        let backend = self.device.stepper(Task { problem, law, rule, slots: 2 })?;
        let [state, next] = [0, 1].map(Slot::new);
        Ok(Steps { rule: self.rule, factor: 1.0.into(), state, next, attempts: 0 }.on(backend))
    }
}

#[derive(Clone)]
struct Steps {
    rule: StepRule,
    /// The share of ω that the safeguard has left.
    factor: Number,
    state: Slot,
    next: Slot,
    attempts: u64,
}

impl<B: Stepper + ?Sized> Method<B> for Steps {
    const GUESSES: usize = 2;

    fn attempt(&mut self, backend: &mut B) -> Condition {
        let Self { rule, factor, state, next, .. } = self;
        self.attempts += 1;
        if self.attempts.is_multiple_of(REFRESH_PERIOD) {
            backend.refresh(state);
        }
        backend.step(state, next, factor);
        let stands = match rule.safeguard {
            true => !backend.overshoots(state, next, factor, STABLE_BELOW / rule.lambda),
            false => true.into(),
        };
        *factor = stands.pick(&*factor, &*factor / 2.0);
        state.swap_if(next, &stands);
        stands
    }

    fn iterate(&self) -> Slot {
        self.state.clone()
    }

    fn notes(&self) -> Vec<(String, String)> {
        let omega = self.rule.omega * self.factor.value();
        vec![
            ("products".into(), self.attempts.to_string()),
            ("final omega".into(), omega.to_string()),
        ]
    }
}
