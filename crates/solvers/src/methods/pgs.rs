//! Projected Gauss-Seidel: algorithm 1 of Anitescu and Tasora (2010).
//!
//! ```text
//! for each block i:   γ_i ← λ·Π_i(γ_i − ωη_i·û_i) + (1 − λ)·γ_i        η_i = rows/trace(N_ii)
//! ```
//!
//! It takes all four laws, in memory linear in the number of contacts. Departures from the source:
//!
//! - Coulomb's law is reached by shifting `û_i` inside the sweep. No theorem covers that.
//! - The source halves ω when a sweep breaks its assumption A3. For Gauss-Seidel A3 is a condition
//!   on each diagonal block, so the safeguard halves ω in advance, and only in the blocks at fault.
//! - Where the theorem does not apply, the safeguard also halves ω when the iterates cycle.
//! - Momentum between sweeps is optional. The safeguard shortens ω when it spirals.
//! - So is the step of Alart and Curnier (1991), which solves for the normal first.

use signorini_problem::{
    Breakdown, Budget, Extension, Form, Iteration, Law, OptionError, Options, Problem, Progress,
    Solver, Unsupported,
};

use crate::engine::{
    self, Backend, Condition, Device, Momentum, Number, REFRESH_PERIOD, SPIRAL_GROWTH, Slot,
    StepRule, Sweeper, Task,
};
use crate::requirements::dense_assembly_seconds;

/// The order in which [`Pgs`] visits the blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The problem's own.
    #[default]
    Natural,
    /// Forward, then backward; the two sweeps are one iteration.
    Symmetric,
    /// In batches that share no body, with vector instructions and threads. A problem that is not
    /// one of rigid bodies is swept in its own order.
    Colored,
}

/// Projected Gauss-Seidel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pgs {
    rule: StepRule,
    order: Order,
    momentum: bool,
    /// See [`SPIRAL_GROWTH`].
    spiral: f64,
    device: Device,
}

impl Default for Pgs {
    /// `ω = λ = 1` as in the papers, safeguarded, in the natural order, without momentum.
    fn default() -> Self {
        let rule = StepRule::new(1.0, true);
        Self {
            rule,
            order: Order::Natural,
            momentum: false,
            spiral: SPIRAL_GROWTH,
            device: Device::Cpu,
        }
    }
}

impl Pgs {
    /// Reads `omega`, `lambda`, `safeguard`, `step`, `order`, `momentum` and `device`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let orders = [
            ("natural", Order::Natural),
            ("symmetric", Order::Symmetric),
            ("colored", Order::Colored),
        ];
        let mut rule = StepRule::from_options(options, Self::default().rule.omega)?;
        let steps = [("projection", false), ("alart-curnier", true)];
        rule.alart_curnier = options.choice("step", &steps, "the update of one block")?;
        let method = Self {
            rule,
            order: options.choice("order", &orders, "order of the blocks")?,
            momentum: options.flag("momentum", false, "restarted momentum between sweeps")?,
            device: Device::from_options(options)?,
            ..Self::default()
        };
        method.check_device().map(|()| method).map_err(OptionError::new)
    }

    fn check_device(&self) -> Result<(), &'static str> {
        match self.device {
            Device::Gpu if self.order != Order::Colored => Err("device=gpu needs order=colored"),
            Device::Gpu if self.rule.alart_curnier => Err("device=gpu needs step=projection"),
            Device::Gpu | Device::Cpu => Ok(()),
        }
    }

    /// Sets the order of the blocks.
    pub fn with_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Takes Alart and Curnier's step with this ω, in place of the projection.
    pub(crate) fn with_alart_curnier(self, omega: f64) -> Self {
        Self { rule: StepRule { alart_curnier: true, omega, ..self.rule }, ..self }
    }

    /// With momentum, for the warm-started problems of a time step under a convex law. There a long
    /// step is mostly a contact that opens, and no spiral.
    pub(crate) fn for_time_steps(self) -> Self {
        let rule = StepRule { diagonal_omega: Some(DIAGONAL_OMEGA), ..self.rule };
        Self { rule, momentum: true, spiral: WARM_SPIRAL_GROWTH, ..self }
    }

    /// Turns restarted momentum on or off.
    pub fn with_momentum(self, momentum: bool) -> Self {
        Self { momentum, ..self }
    }
}

impl Solver for Pgs {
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
        Ok(Box::new(self.sweeps(problem, law)?))
    }
}

impl Pgs {
    pub(crate) fn sweeps<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Sweeps<'p>, Unsupported> {
        self.check_device().map_err(Unsupported::new)?;
        let proven =
            !law.is_coulomb() && !self.momentum && matches!(problem.form(), Form::Rigid(_));
        let control = Control::new(*self, self.rule.safeguard && !proven);
        let task = Task { problem, law, rule: self.rule, slots: control.slots };
        let backend = match self.order {
            Order::Colored => self.device.colored(task)?,
            order => task.in_order(order == Order::Symmetric)?,
        };
        Ok(Sweeps { backend, control })
    }
}

pub(crate) struct Sweeps<'p> {
    backend: Box<dyn Sweeper + 'p>,
    control: Control,
}

impl Sweeps<'_> {
    /// Writes what so many plain sweeps make of the iterate of a run with momentum, which goes on as it
    /// was. They take out the ripple that momentum leaves, and that is most of the residual.
    pub(crate) fn settled(&mut self, count: u64, out: &mut [f64]) {
        let Control { momentum: Momentum { iterate, next, .. }, factor, .. } = &self.control;
        self.backend.copy(iterate, next);
        (0..count).for_each(|_| self.backend.sweep(next, factor));
        self.backend.impulses(next, out);
    }
}

struct Control {
    method: Pgs,
    slots: usize,
    /// The share of ω that the safeguard has left.
    factor: Number,
    /// Plain sweeps use only its iterate.
    momentum: Momentum,
    /// The shortest squared step since the last restart.
    shortest: Number,
    sweeps: u64,
    /// `None` unless cycles are watched for.
    window: Option<Window>,
}

/// A shorter step is closer to a symmetric map, so each spiral shortens it, down to this share.
const SPIRAL_DAMPING: f64 = 0.85;
const SPIRAL_FLOOR: f64 = 0.4;

/// On settling packings, a draining pebble bed and a shaken bed, these two together take 0.4 of the
/// sweeps. From ω = 1.3, or with no limit to the growth, the pebble bed spirals.
const DIAGONAL_OMEGA: f64 = 1.2;
const WARM_SPIRAL_GROWTH: f64 = 30.0;

/// Longer than any step. A GPU need not keep infinities.
const NO_STEP: f64 = f64::MAX / WARM_SPIRAL_GROWTH;

impl Control {
    fn new(method: Pgs, watch_cycles: bool) -> Self {
        let own = if method.momentum { Momentum::SLOTS } else { 1 };
        Self {
            method,
            slots: own + if watch_cycles { Window::SLOTS } else { 0 },
            factor: 1.0.into(),
            momentum: Momentum::default(),
            shortest: NO_STEP.into(),
            sweeps: 0,
            window: watch_cycles.then(|| Window::new(own)),
        }
    }

    /// A sweep always stands.
    fn iteration(&mut self, backend: &mut dyn Sweeper) -> Condition {
        self.sweeps += 1;
        let window_ends = self.sweeps.is_multiple_of(REFRESH_PERIOD);
        if let Some(window) = self.window.as_ref().filter(|_| window_ends) {
            backend.copy(&self.momentum.iterate, &window.before);
        }
        if self.method.momentum {
            self.sweep_ahead(backend);
        } else {
            if window_ends {
                backend.refresh(&self.momentum.iterate);
            }
            backend.sweep(&self.momentum.iterate, &self.factor);
        }
        if let Some(window) = self.window.as_mut().filter(|_| window_ends) {
            let cycles = window.cycles(backend, &self.momentum.iterate);
            self.factor = cycles.pick((&self.factor / 2.0).max(SHORTEST_FACTOR), &self.factor);
        }
        true.into()
    }

    fn sweep_ahead(&mut self, backend: &mut dyn Sweeper) {
        let Momentum { lookahead, next, .. } = &self.momentum;
        backend.copy(lookahead, next);
        backend.sweep(next, &self.factor);
        let step = backend.distance_squared(next, lookahead);
        let spirals = step.above(&self.shortest * self.method.spiral);
        if self.method.rule.safeguard {
            let shorten = self.factor.above(SPIRAL_FLOOR) & &spirals;
            self.factor = shorten.pick(&self.factor * SPIRAL_DAMPING, &self.factor);
        }
        let restarted = self.momentum.accept(backend, &true.into(), &spirals);
        self.shortest = restarted.pick(NO_STEP, self.shortest.min(step));
    }
}

impl Iteration for Sweeps<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.control = Control::new(self.control.method, self.control.window.is_some());
        self.backend.start(free_velocity, guess);
        if self.control.method.momentum {
            self.control.momentum.start(&mut *self.backend);
        }
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        engine::repeat(&mut *self.backend, budget, |backend| self.control.iteration(backend))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.backend.impulses(&self.control.momentum.iterate, out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        let Control { method, factor, momentum, sweeps, .. } = &self.control;
        let mut notes = self.backend.notes();
        let passes = if method.order == Order::Symmetric { 2 } else { 1 };
        notes.push(("products".into(), (passes * sweeps).to_string()));
        if factor.value() < 1.0 {
            notes.push(("final omega".into(), (method.rule.omega * factor.value()).to_string()));
        }
        notes.extend(method.momentum.then(|| momentum.note()));
        notes
    }
}

/// A cycle that survives four halvings is not caused by the step.
const SHORTEST_FACTOR: f64 = 1.0 / 16.0;

/// What is kept of a window of [`REFRESH_PERIOD`] sweeps.
struct Window {
    /// The iterate before the last sweep of this window.
    before: Slot,
    /// The end of the previous window, and the squared length of its last step.
    end: Slot,
    step: Option<Number>,
}

impl Window {
    const SLOTS: usize = 2;

    fn new(first_slot: usize) -> Self {
        Self { before: Slot::new(first_slot), end: Slot::new(first_slot + 1), step: None }
    }

    /// Whether a whole window has neither shortened the step nor gone farther than four steps.
    /// A slow but steady drift, as under a large mass ratio, is no cycle.
    fn cycles(&mut self, backend: &mut dyn Backend, after: &Slot) -> Condition {
        let step = backend.distance_squared(after, &self.before);
        let cycles = self.step.replace(step.clone()).map_or(false.into(), |last| {
            let stayed = backend.distance_squared(after, &self.end).below(&step * 16.0);
            step.above(last * 0.9) & &stayed
        });
        backend.copy(after, &self.end);
        cycles
    }
}
