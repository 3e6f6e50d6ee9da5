//! Nesterov's extrapolation with the gradient restart of O'Donoghue and Candès (2015), and the sweeps
//! that use it.
//!
//! ```text
//! y  = x + k/(k + lag)·(x − x⁻)
//! x⁺ = step(y)
//! k ← 0 if the headway (x⁺ − y)ᵀW(x⁺ − x) is negative, else k + 1
//! ```

use signorini_problem::{Breakdown, Budget, Norms, Progress};

use super::{Aim, At, Condition, Number, REFRESH_PERIOD, Slot, StepRule, Sweeper};

#[derive(Clone)]
pub(crate) struct Momentum {
    /// k: the steps since the last restart.
    streak: Number,
    restarts: Number,
}

impl Momentum {
    pub(crate) fn at_rest() -> Self {
        Self { streak: 0.0.into(), restarts: 0.0.into() }
    }

    /// `k/(k + lag)`.
    #[inline]
    pub(crate) fn share(&self, lag: f64) -> Number {
        &self.streak / (&self.streak + lag)
    }

    /// Adds so many `steps` to the streak, or else restarts.
    #[inline]
    pub(crate) fn count(&mut self, steps: impl Into<Number>, restart: &Condition) {
        self.streak = restart.pick(0.0, &self.streak + steps);
        self.restarts = &self.restarts + restart;
    }

    pub(crate) fn note(&self) -> (String, String) {
        ("restarts".into(), self.restarts.value().to_string())
    }
}

// These were chosen on packings, silos and settled beds of 200 to 10,000 spheres, on heaps of boxes and
// on walls, both from zero and in time steps.

/// The lag under a convex law, and under Coulomb's, where more momentum feeds more spirals.
const LAG: [f64; 2] = [3.0, 6.0];
/// Under a convex law ω grows by this factor, which saves a tenth to a fifth of the sweeps. It waits
/// for so many, since contacts that hardly feel each other are solved at once without it.
const OVERRELAXATION: f64 = 1.2;
const FIRST_SWEEPS: u64 = 4;
/// The sweeps from one review to the next. A review costs about one.
const REVIEW_PERIOD: u64 = 32;
/// A rise by less than this share is rounding.
const ROUNDING: f64 = 1e-13;
/// A headway of so many times that of a run's first sweep is a spiral too fast to wait for a review.
const WILD: f64 = 1e6;
/// A shorter step is closer to a symmetric map, so each spiral shortens it.
const DAMPING: f64 = 0.85;
/// A body with dozens of contacts needs a tenth of ω. But under Coulomb's law a review is often wrong,
/// and stops shortening sooner.
const LEAST_FACTOR: f64 = 0.02;
const LEAST_IN_DOUBT: f64 = 0.4;
/// A side run has one sweep for so many of the main run. The first comes after so many at the earliest,
/// and each further one a quarter later.
const SWEEPS_PER_SIDE_SWEEP: u64 = 32;
const FIRST_SIDE_RUN: u64 = 256;
/// It divides the error by up to this on a settled bed, and by 2 at most where the bodies flow.
const SIDE_GAIN: f64 = 20.0;

/// Sweeps with momentum, in which an iteration is one sweep.
///
/// A sweep is not a symmetric map, so momentum can feed a spiral that the restart does not see. A
/// periodic *review* takes it for a spiral if the objective has risen with no restart between, and
/// then restarts with a shorter ω. Coulomb's law has no objective, so there it watches the error.
///
/// Much of the error is the ringing of contacts that have just opened or closed. So near its aim the
/// method shows a short *side run* from rest, and then goes on as it was.
pub(crate) struct Accelerated<B: ?Sized> {
    backend: Box<B>,
    safeguard: bool,
    coulomb: bool,
    course: Course,
}

/// What a new start forgets.
struct Course {
    main: Run,
    /// It is shown in place of the main run, and gets the next `side_sweeps`.
    side: Option<Run>,
    side_sweeps: u64,
    /// The next side run waits for so many sweeps of the main run, and for an error within this
    /// multiple of the aim.
    side_due: u64,
    side_reach: f64,
    /// The main run's error before its last side run.
    reviewed: f64,
    all_sweeps: u64,
    /// Multiplies ω.
    factor: Number,
    /// What the last review watched, if there was one.
    watched: Option<Number>,
    /// Of the point that is shown, if known.
    error: Option<f64>,
}

struct Run {
    now: Slot,
    before: Slot,
    momentum: Momentum,
    sweeps: u64,
    /// The headway above which a sweep is [wild](WILD).
    wild: Number,
}

impl Run {
    fn in_slots(first: usize) -> Self {
        let [now, before] = [first, first + 1].map(Slot::new);
        Self { now, before, momentum: Momentum::at_rest(), sweeps: 0, wild: 0.0.into() }
    }

    /// Returns whether the sweep was wild.
    #[inline]
    fn sweep<B: Sweeper + ?Sized>(
        &mut self,
        backend: &mut B,
        lag: f64,
        factor: &Number,
    ) -> Condition {
        let share = self.momentum.share(lag);
        let headway = backend.sweep_ahead(&self.now, &self.before, &share, factor);
        std::mem::swap(&mut self.now, &mut self.before);
        if self.sweeps == 0 {
            self.wild = &headway * WILD;
        }
        let is_wild = headway.above(&self.wild);
        self.wild = self.wild.max(&headway);
        self.momentum.count(1.0, &(headway.below(0.0) | &is_wild));
        self.sweeps += 1;
        if self.sweeps.is_multiple_of(REFRESH_PERIOD) {
            backend.refresh(&self.now);
            backend.refresh(&self.before);
        }
        is_wild
    }
}

impl Course {
    fn new() -> Self {
        Self {
            main: Run::in_slots(0),
            side: None,
            side_sweeps: 0,
            side_due: FIRST_SIDE_RUN,
            side_reach: SIDE_GAIN,
            reviewed: f64::INFINITY,
            all_sweeps: 0,
            factor: 1.0.into(),
            watched: None,
            error: None,
        }
    }

    fn shown(&self) -> &Slot {
        &self.side.as_ref().unwrap_or(&self.main).now
    }
}

impl<B: Sweeper + ?Sized> Accelerated<B> {
    /// For a backend that was made with this `rule`.
    pub(crate) fn new(backend: Box<B>, rule: StepRule, coulomb: bool) -> Self {
        Self { backend, safeguard: rule.safeguard, coulomb, course: Course::new() }
    }

    /// Takes d, and starts from rest at `guess`.
    pub(crate) fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.backend.start(free_velocity, guess);
        self.course = Course::new();
        self.backend.copy(&self.course.main.now, &self.course.main.before);
    }

    /// Sweeps until the budget is spent, or a review finds the aim met.
    pub(crate) fn advance(&mut self, budget: Budget, aim: Aim) -> Result<Progress, Breakdown> {
        let mut done = 0;
        while done < budget.iterations {
            self.sweep(aim);
            self.backend.keep_pace().map_err(|reason| Breakdown::new(reason).after(done))?;
            done += 1;
            if self.course.error.is_some_and(|error| error <= aim.error) || budget.expired() {
                break;
            }
        }
        self.backend.finish().map_err(Breakdown::new)?;
        Ok(Progress::after(done))
    }

    /// Shows a side run of so many sweeps. That pays at the end of any run that is cut short.
    pub(crate) fn settle(&mut self, sweeps: u64) {
        self.begin_side_run(sweeps);
        (0..sweeps).for_each(|_| self.sweep(Aim::NONE));
    }

    /// The judge's error of the point that is shown, in units of energy.
    pub(crate) fn error(&mut self, aim: Aim) -> f64 {
        let Self { backend, course, .. } = self;
        let measured = || backend.measure(course.shown(), At::State).value().error(aim);
        *course.error.insert(course.error.unwrap_or_else(measured))
    }

    /// The error of zero impulses.
    pub(crate) fn load(&mut self) -> Norms {
        self.backend.measure(self.course.shown(), At::Zero).value().norms()
    }

    pub(crate) fn impulses(&self, out: &mut [f64]) {
        self.backend.impulses(self.course.shown(), out);
    }

    pub(crate) fn backend(&mut self) -> &mut B {
        &mut self.backend
    }

    /// The backend, with the point that is shown in slot 0.
    pub(crate) fn into_backend(mut self) -> Box<B> {
        if self.course.shown().index() != 0 {
            self.backend.copy(self.course.shown(), &Slot::new(0));
        }
        self.backend
    }

    /// The sweeps so far, and what multiplies ω now.
    pub(crate) fn progress(&self) -> (u64, f64) {
        (self.course.all_sweeps, self.course.factor.value())
    }

    pub(crate) fn notes(&self) -> Vec<(String, String)> {
        let mut notes = self.backend.notes();
        notes.push(self.course.main.momentum.note());
        notes
    }

    #[inline]
    fn sweep(&mut self, aim: Aim) {
        let (backend, course) = (&mut *self.backend, &mut self.course);
        let lag = LAG[usize::from(self.coulomb)];
        (course.error, course.all_sweeps) = (None, course.all_sweeps + 1);
        if let Some(side) = course.side.as_mut().filter(|_| course.side_sweeps > 0) {
            side.sweep(backend, lag, &course.factor);
            course.side_sweeps -= 1;
            if course.side_sweeps == 0 && aim.error > 0.0 {
                // The next may gain twice as much as this one.
                let gain = course.reviewed / self.error(aim);
                self.course.side_reach = (2.0 * gain).clamp(2.0, SIDE_GAIN);
            }
            return;
        }
        course.side = None;
        let is_wild = course.main.sweep(backend, lag, &course.factor);
        if self.safeguard {
            shorten(&mut course.factor, is_wild, LEAST_FACTOR);
        }
        if course.main.sweeps == FIRST_SWEEPS && self.safeguard && !self.coulomb {
            course.factor = &course.factor * OVERRELAXATION;
        } else if course.main.sweeps.is_multiple_of(REVIEW_PERIOD) {
            self.review(aim);
        }
    }

    fn review(&mut self, aim: Aim) {
        let Course { main, factor, watched, .. } = &mut self.course;
        let (measure, sweeps) = (self.backend.measure(&main.now, At::State), main.sweeps);
        let now = if self.coulomb { &measure.energy } else { &measure.objective };
        if let Some(before) = watched.replace(now.clone()) {
            let rose = now.above(&before + before.max(&before * -1.0) * ROUNDING);
            let spirals = !main.momentum.streak.below(REVIEW_PERIOD as f64) & &rose;
            main.momentum.count(0.0, &spirals);
            if self.safeguard {
                shorten(factor, spirals, if self.coulomb { LEAST_IN_DOUBT } else { LEAST_FACTOR });
            }
        }
        if aim.error > 0.0 {
            let (error, course) = (measure.value().error(aim), &mut self.course);
            let is_near = aim.error < error && error < course.side_reach * aim.error;
            if is_near && sweeps >= course.side_due {
                (course.side_due, course.reviewed) = (sweeps + sweeps / 4, error);
                self.begin_side_run(sweeps / SWEEPS_PER_SIDE_SWEEP);
            }
            self.course.error = Some(error);
        }
    }

    fn begin_side_run(&mut self, sweeps: u64) {
        let (course, side) = (&mut self.course, Run::in_slots(2));
        self.backend.copy(&course.main.now, &side.now);
        self.backend.copy(&course.main.now, &side.before);
        (course.side, course.side_sweeps) = (Some(side), sweeps);
        course.error = None;
    }
}

#[inline]
fn shorten(factor: &mut Number, when: Condition, least: f64) {
    *factor = (when & &factor.above(least)).pick(&*factor * DAMPING, &*factor);
}
