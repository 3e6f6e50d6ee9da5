//! Nesterov's extrapolation with the gradient restart of O'Donoghue and Candès (2015).
//!
//! ```text
//! x⁺ = step(y)
//! k  = 0 if (y − x⁺)ᵀW(x⁺ − x) > 0, else k + 1
//! y⁺ = x⁺ + k/(k + 3)·(x⁺ − x)
//! ```

use super::{Backend, Condition, Number, REFRESH_PERIOD, Slot};

/// Momentum restarts when the squared step has grown this many times: a sweep is not a symmetric
/// map, so extrapolation can feed a spiral that the gradient test does not see.
pub(crate) const SPIRAL_GROWTH: f64 = 4.0;

pub(crate) struct Momentum {
    /// x: the result of the last step. It lies in the cones.
    pub(crate) iterate: Slot,
    /// y: where the next step starts.
    pub(crate) lookahead: Slot,
    /// x⁺: where the caller puts the result of that step.
    pub(crate) next: Slot,
    /// Steps since the last restart.
    streak: Number,
    /// Steps, with those that did not stand.
    pub(crate) attempts: u64,
    restarts: Number,
}

impl Default for Momentum {
    fn default() -> Self {
        let [iterate, lookahead, next] = [0, 1, 2].map(Slot::new);
        Self { iterate, lookahead, next, streak: 0.0.into(), attempts: 0, restarts: 0.0.into() }
    }
}

impl Momentum {
    /// It takes the first so many slots.
    pub(crate) const SLOTS: usize = 3;

    /// Starts from rest, at the state in slot 0.
    pub(crate) fn start(&mut self, backend: &mut dyn Backend) {
        *self = Self::default();
        backend.copy(&self.iterate, &self.lookahead);
        backend.copy(&self.iterate, &self.next);
    }

    /// If the step `stands`, takes `next` as the new iterate, and looks ahead of it unless the step
    /// turned back or the caller asks for a `restart`. Returns whether it restarted.
    pub(crate) fn accept(
        &mut self,
        backend: &mut dyn Backend,
        stands: &Condition,
        restart: &Condition,
    ) -> Condition {
        let Self { iterate, lookahead, next, .. } = self;
        let turned_back = backend.angle(next, lookahead, iterate).below(0.0);
        let restart = (turned_back | restart) & stands;
        self.streak = restart.pick(0.0, &self.streak + stands);
        self.restarts = &self.restarts + &restart;
        backend.leap_if(stands, iterate, next, &(&self.streak / (&self.streak + 3.0)));
        iterate.swap_if(lookahead, stands);
        iterate.swap_if(next, stands);
        self.attempts += 1;
        if self.attempts.is_multiple_of(REFRESH_PERIOD) {
            backend.refresh(iterate);
            backend.refresh(lookahead);
        }
        restart
    }

    pub(crate) fn note(&self) -> (String, String) {
        ("restarts".into(), self.restarts.value().to_string())
    }
}
