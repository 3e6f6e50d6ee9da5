//! A multisecant step after every few of Alart and Curnier's sweeps.
//!
//! S(x) is a *stride* of sweeps, and `f = S(x) − x`, in the judge's scaled variables. The columns of X
//! and G are the last differences of x and of S(x), each pair divided by the length of its first.
//!
//! ```text
//! (XᵀX + ridge·I − XᵀG)c = Xᵀf        x ← S(x) + Gc,  with Gc shortened to cap·‖f‖
//! ```
//!
//! This is Anderson's method of type I with a ridge: Newton's method on a fit of
//! S's Jacobian. So it also converges to solutions that repel the sweeps, as those of a silo do under
//! Coulomb's law. It takes all four laws. No step is ever rejected, since a descent of ‖f‖ stalls at
//! folds, so the method shows the best point that it has reviewed. An iteration is one sweep.

use fearless_simd::{Level, dispatch};
use nalgebra::{DMatrix, DVector};
use signorini_problem::{
    Breakdown, Budget, Extension, Iteration, Law, Norms, OptionError, Options, Problem, Progress,
    Solver, Unsupported, parallel,
};

use crate::engine::{self, Aim, At, Backend, Host, Slot, StepRule, Sweeper};
use crate::linear::Memory;
use crate::operator::Purpose;
use crate::requirements::dense_assembly_seconds;

/// How the method runs for an *epoch*.
#[derive(Clone, Copy)]
struct Setting {
    stride: u64,
    /// 0 stands for no jumps.
    cap: f64,
    omega: f64,
    /// The lag of any momentum within a stride, which starts from rest.
    lag: Option<f64>,
    sweeps: u64,
}

// Chosen on silos of 1,000 and 4,000 spheres, heaps of spheres and of mixed shapes, and walls.

/// The first epoch, which brings most contacts to their state.
const WARM_UP: Setting = Setting { stride: 64, cap: 0.0, omega: 0.7, lag: Some(6.0), sweeps: 512 };
/// They take turns. Momentum saves about a third of the sweeps, but can feed an oscillation.
const SETTINGS: [Setting; 2] = [
    Setting { stride: 32, cap: 50.0, omega: 0.6, lag: Some(6.0), sweeps: 10_240 },
    Setting { stride: 16, cap: 100.0, omega: 0.7, lag: None, sweeps: 10_240 },
];
/// The sweeps from one review of the error to the next: whole strides.
const REVIEW_PERIOD: u64 = 64;
/// A setting is kept for another epoch if it has divided the least error by so much.
const GAIN: f64 = 10.0;
/// An error of so many times the least one is a runaway. The next epoch starts at the best point.
const RUNAWAY: f64 = 1e6;
/// The most columns of X and G.
const DEPTH: usize = 40;
/// It keeps the fit from trusting columns that are almost alike.
const RIDGE: f64 = 0.02;
/// The ‖f‖ that limits a jump grows by at most this factor in a stride.
const GROWTH: f64 = 1.05;

/// Sweeps with multisecant steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Secant {
    memory: Memory,
}

impl Secant {
    /// Reads `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self { memory: Memory::from_options(options)? })
    }
}

impl Solver for Secant {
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
        let mut host = engine::host(problem, law, StepRule::SPLIT, Purpose::Sweeps)?;
        host.start(problem.free_velocity(), &vec![0.0; problem.rows()]);
        Multisecant::check(&mut host, self.memory).map_err(Unsupported::new)?;
        Ok(Box::new(Alone { run: Multisecant::new(host), load: Norms::default() }))
    }
}

struct Alone<'p> {
    run: Multisecant<'p>,
    load: Norms,
}

impl Iteration for Alone<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let Multisecant { host, history, course } = &mut self.run;
        host.start(free_velocity, guess);
        history.forget();
        *course = Course::new();
        self.load = host.measure(&course.now, At::Zero).value().norms();
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(Progress::after(self.run.advance(budget, Aim::new(budget.tolerance, self.load))))
    }

    fn stops_itself(&self) -> bool {
        true
    }

    fn impulses(&self, out: &mut [f64]) {
        self.run.impulses(out);
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = self.run.host.notes();
        notes.push(("products".into(), self.run.course.sweeps.to_string()));
        notes.push(("secant steps".into(), self.run.steps().to_string()));
        notes
    }
}

/// The method on a backend with the [split](StepRule::SPLIT) step.
pub(crate) struct Multisecant<'p> {
    host: Box<Host<'p>>,
    history: History,
    course: Course,
}

struct Course {
    now: Slot,
    before: Slot,
    best: Slot,
    /// The error of the best point, and what it was when the epoch began.
    least: f64,
    least_before: f64,
    /// Whether the point at hand is better still, and is shown.
    is_better: bool,
    /// How often the setting has changed.
    turn: usize,
    /// In all, and in this epoch.
    sweeps: u64,
    in_epoch: u64,
    jumps: u64,
}

impl Course {
    fn new() -> Self {
        let ([now, before, best], least) = ([0, 1, 2].map(Slot::new), f64::INFINITY);
        Self {
            now,
            before,
            best,
            least,
            least_before: least,
            is_better: true,
            turn: 0,
            sweeps: 0,
            in_epoch: 0,
            jumps: 0,
        }
    }

    fn setting(&self) -> Setting {
        self.turn.checked_sub(1).map_or(WARM_UP, |turn| SETTINGS[turn % SETTINGS.len()])
    }

    fn shown(&self) -> &Slot {
        if self.is_better { &self.now } else { &self.best }
    }
}

impl<'p> Multisecant<'p> {
    /// Says why its history would not fit, beside a backend that has been started.
    pub(crate) fn check(host: &mut Host<'p>, memory: Memory) -> Result<(), String> {
        let bytes = History::BYTES_PER_ENTRY * host.packed(&Slot::new(0)).len();
        memory.check("the secants", bytes as f64)
    }

    /// Goes on from the point in slot 0.
    pub(crate) fn new(mut host: Box<Host<'p>>) -> Self {
        Self { history: History::new(host.roots()), host, course: Course::new() }
    }

    /// Sweeps until the budget is spent, or a review finds the aim met. Returns how many sweeps it took.
    pub(crate) fn advance(&mut self, budget: Budget, aim: Aim) -> u64 {
        if self.course.sweeps == 0 {
            self.review(aim);
        }
        let mut done = 0;
        while done < budget.iterations {
            self.sweep();
            done += 1;
            let is_due = self.course.in_epoch.is_multiple_of(REVIEW_PERIOD);
            if is_due && self.review(aim) || budget.expired() {
                break;
            }
        }
        self.course.is_better = self.error_of(&self.course.now.clone(), aim) <= self.course.least;
        done
    }

    /// The judge's error of the point that is shown, in units of energy.
    pub(crate) fn error(&mut self, aim: Aim) -> f64 {
        self.error_of(&self.course.shown().clone(), aim)
    }

    fn error_of(&mut self, point: &Slot, aim: Aim) -> f64 {
        self.host.measure(point, At::State).value().error(aim)
    }

    pub(crate) fn impulses(&self, out: &mut [f64]) {
        self.host.impulses(self.course.shown(), out);
    }

    /// The backend, with the point that is shown in slot 0.
    pub(crate) fn into_backend(mut self) -> Box<Host<'p>> {
        if self.course.shown().index() != 0 {
            self.host.copy(self.course.shown(), &Slot::new(0));
        }
        self.host
    }

    /// Its multisecant steps so far.
    pub(crate) fn steps(&self) -> u64 {
        self.course.jumps
    }

    fn sweep(&mut self) {
        let Self { host, history, course } = self;
        let Setting { stride, cap, omega, lag, .. } = course.setting();
        let done = course.in_epoch % stride;
        if done == 0 {
            if cap > 0.0 {
                course.jumps += u64::from(history.jump(host.packed(&course.now), cap));
            }
            host.refresh(&course.now);
        }
        match lag {
            None => host.sweep(&course.now, &omega.into()),
            Some(lag) => {
                if done == 0 {
                    host.copy(&course.now, &course.before);
                }
                let share = done as f64 / (done as f64 + lag);
                host.sweep_ahead(&course.now, &course.before, &share.into(), &omega.into());
                std::mem::swap(&mut course.now, &mut course.before);
            }
        }
        (course.sweeps, course.in_epoch) = (course.sweeps + 1, course.in_epoch + 1);
    }

    /// Keeps the best point, and ends the epoch if that is due. Returns whether this point meets the aim.
    fn review(&mut self, aim: Aim) -> bool {
        let error = self.error_of(&self.course.now.clone(), aim);
        let Self { host, history, course } = self;
        let is_best = error < course.least;
        if is_best {
            host.copy(&course.now, &course.best);
            course.least = error;
        }
        let runs_away = error > RUNAWAY * course.least;
        if runs_away {
            host.copy(&course.best, &course.now);
        }
        if runs_away || course.in_epoch >= course.setting().sweeps {
            if runs_away || course.turn == 0 || GAIN * course.least > course.least_before {
                course.turn += 1;
                history.forget();
            }
            (course.in_epoch, course.least_before) = (0, course.least);
        }
        is_best && error <= aim.error
    }
}

/// The last strides. Differences are formed in double precision, and kept in single.
struct History {
    /// `√G`, which scales the backend's impulses.
    roots: Vec<f64>,
    /// x, where the stride at hand began; and x and S(x) of the one before. Empty until there was one.
    start: Vec<f64>,
    last_start: Vec<f64>,
    last_end: Vec<f64>,
    /// The columns of X and G. Once there are enough, each new pair replaces the oldest.
    columns: Vec<[Vec<f32>; 2]>,
    added: usize,
    /// `Xᵀ(X − G)`, and `Xᵀf` of the stride before.
    matrix: DMatrix<f64>,
    side: DVector<f64>,
    /// The ‖f‖ that limits a jump.
    reference: f64,
}

impl History {
    /// With the vectors of one jump, and two more states of the backend.
    const BYTES_PER_ENTRY: usize = 2 * DEPTH * size_of::<f32>() + 10 * size_of::<f64>();

    fn new(roots: Vec<f64>) -> Self {
        let [start, last_start, last_end] = Default::default();
        let (matrix, side) = (DMatrix::zeros(DEPTH, DEPTH), DVector::zeros(DEPTH));
        let (columns, reference) = (Vec::new(), f64::INFINITY);
        Self { roots, start, last_start, last_end, columns, added: 0, matrix, side, reference }
    }

    fn forget(&mut self) {
        *self = Self::new(std::mem::take(&mut self.roots));
    }

    /// Moves `impulses` from the end of one stride to the start of the next. Says whether they moved.
    fn jump(&mut self, impulses: &mut [f64], cap: f64) -> bool {
        let end = Vec::from_iter(impulses.iter().zip(&self.roots).map(|(x, root)| x * root));
        let mut next = end.clone();
        let jump = self.fit(&end).map(|weights| self.combination(&weights, cap));
        if let Some((jump, scale)) = &jump {
            for (((next, impulse), root), &jump) in
                next.iter_mut().zip(impulses).zip(&self.roots).zip(jump)
            {
                *next += scale * f64::from(jump);
                *impulse = *next / root.max(f64::MIN_POSITIVE);
            }
        }
        (self.last_start, self.last_end) = (std::mem::replace(&mut self.start, next), end);
        jump.is_some()
    }

    /// Adds the stride that has this `end`, and returns c.
    fn fit(&mut self, end: &[f64]) -> Option<DVector<f64>> {
        let (residual, size) = direction(end, &self.start, None)?;
        self.reference = size.min(GROWTH * self.reference);
        let (moved, length) = direction(&self.start, &self.last_start, None)?;
        let (image, _) = direction(end, &self.last_end, Some(length))?;
        let new = self.added % DEPTH;
        self.added += 1;
        match self.columns.get_mut(new) {
            Some(oldest) => *oldest = [moved, image],
            None => self.columns.push([moved, image]),
        }
        let ([moved, image], count) = (&self.columns[new], self.columns.len());
        let of_pair = |[x, g]: &[Vec<f32>; 2]| {
            [dot(x, &residual), dot(x, moved), dot(x, image), dot(g, moved)]
        };
        let dots = parallel::each(self.columns.iter().collect(), end.len(), of_pair);
        for (old, [along, both, ahead, behind]) in dots.into_iter().enumerate() {
            (self.matrix[(old, new)], self.matrix[(new, old)]) = (both - ahead, both - behind);
            self.side[old] = size * along;
        }
        let ridged =
            self.matrix.view((0, 0), (count, count)) + DMatrix::identity(count, count) * RIDGE;
        ridged.lu().solve(&self.side.rows(0, count)).filter(|weights| weights.amax().is_normal())
    }

    /// `Gc`, shortened, as a vector and its factor.
    fn combination(&self, weights: &DVector<f64>, cap: f64) -> (Vec<f32>, f64) {
        let (mut sum, largest) = (vec![0.0; self.roots.len()], weights.amax());
        let add = |(piece, sum): (usize, &mut [f32])| {
            for ([_, image], weight) in self.columns.iter().zip(weights) {
                let (weight, image) = ((weight / largest) as f32, &image[piece * PIECE..]);
                dispatch!(Level::new(), _ => add_scaled(sum, weight, image));
            }
        };
        parallel::each(sum.chunks_mut(PIECE).enumerate().collect(), self.roots.len(), add);
        let scale = largest.min(cap * self.reference / dot(&sum, &sum).sqrt());
        (sum, scale)
    }
}

/// So many entries stay in the first-level cache, and are summed in single precision.
const PIECE: usize = 2048;
const LANES: usize = 32;

/// `(a − b)/length` and that length, which is by default its own. `None` without `b` or a length.
fn direction(a: &[f64], b: &[f64], length: Option<f64>) -> Option<(Vec<f32>, f64)> {
    let own = || (a.len() == b.len()).then(|| engine::distance_squared(a, b).sqrt());
    let length = length.or_else(own).filter(|length| length.is_normal())?;
    let scale = 1.0 / length;
    // Products of far smaller entries would be subnormal, and slow.
    let entry = |(a, b): (&f64, &f64)| ((a - b) * scale + 1.0 - 1.0) as f32;
    Some((a.iter().zip(b).map(entry).collect(), length))
}

#[inline(always)]
fn add_scaled(sum: &mut [f32], weight: f32, terms: &[f32]) {
    for (sum, term) in sum.iter_mut().zip(terms) {
        *sum += weight * term;
    }
}

/// Its lanes are the same on every machine, and so are its bits.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    #[inline(always)]
    fn of_piece(a: &[f32], b: &[f32]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] += a[lane] * b[lane];
            }
        }
        let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
        sums.into_iter().chain(rest).map(f64::from).sum()
    }
    let (level, pieces) = (Level::new(), a.chunks(PIECE).zip(b.chunks(PIECE)));
    pieces.map(|(a, b)| dispatch!(level, _ => of_piece(a, b))).sum()
}
