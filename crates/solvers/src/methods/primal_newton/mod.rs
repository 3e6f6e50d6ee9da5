//! `primal-newton`: Newton's method on the bodies' velocities, with an exact line search.
//!
//! With a compliance R on every row, the impulses follow from the velocities v, and these minimise
//! a smooth, strongly convex function:
//!
//! ```text
//! γ(v) = Π(−R⁻¹(Dᵀv + d))               Π projects in the metric R
//! ∇φ   = Mv − Dγ(v)                     (M + D·K·Dᵀ)·Δv = −∇φ,   K = −∂γ/∂u
//! ```
//!
//! Source: MuJoCo's Newton solver (Todorov 2014) and Drake's SAP (Castro, Permenter and Han 2022).
//! Laws: the convex ones directly, Coulomb's through the [shift loop](crate::ShiftLoop). N must be
//! symmetric positive semidefinite.
//!
//! Departures: a row with less compliance than σ gets the rest as a proximal term around the last
//! impulses, which makes an augmented Lagrangian with the penalty 1/σ. So does a row with less than
//! another in its group, which keeps the group round. An iteration is one such subproblem, solved
//! roughly; σ then shrinks, the faster the easier that was. The velocities are held as `M⁻¹Dλ`, so
//! the method also runs where only N is known.

mod ray;
mod term;

use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Projector, Solver, Unsupported,
};
use signorini_sparse::block::{block, identity};

use self::ray::Ray;
use self::term::{Anchor, Term};
use super::shift;
use crate::arithmetic::{dot, minus, norm, plus, times};
use crate::engine::islands::{self, Goal, Halt, Island, IslandMethod, IslandSolver};
use crate::linear::{Equation, Failure, Memory};
use crate::operator::{Iterate, System};
use crate::requirements::require_symmetric;

/// A subproblem is solved when the gradient is this share of the proximal step, both in units of
/// the root of an energy.
const INEXACTNESS: f64 = 0.3;
/// Without a proximal term, a step whose linear model missed by this many times the goal is not
/// worth measuring.
const HOPELESS: f64 = 100.0;
/// A step keeps the last factors if as many such steps as cost no more than one with new factors would end this
/// far below the goal, at the rate of the step before. That rate is trusted for only a few.
const CHORD_MARGIN: f64 = 0.25;
const MOST_CHORDS: f64 = 3.0;
/// The most Newton steps in one iteration.
const NEWTON_STEPS: u32 = 12;
/// After a subproblem of `k` Newton steps, σ is divided by `1 + RELIEF/k²`.
const RELIEF: f64 = 20.0;
/// σ is relative to N's diagonal. The impulses carry the velocities' rounding error times 1/σ.
const LEAST_SIGMA: f64 = 1e-11;
const MOST_SIGMA: f64 = 1e4;
/// The line search ends when the slope is this share of what it was, or after so many trials.
const FLAT: f64 = 1e-2;
const LINE_TRIALS: u32 = 40;
/// The method has stalled after so many factorisations without halving the error.
const PATIENCE: u64 = 300;

/// Newton's method on the velocities, inside an augmented Lagrangian.
#[derive(Clone, Copy, Debug)]
pub struct PrimalNewton {
    sigma: f64,
    memory: Memory,
}

impl Default for PrimalNewton {
    fn default() -> Self {
        Self { sigma: 1e-2, memory: Memory::default() }
    }
}

impl PrimalNewton {
    /// Reads `sigma` and `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let first = "the least compliance of the first subproblem, relative to N's diagonal";
        Ok(Self {
            sigma: options.number(
                "sigma",
                Self::default().sigma,
                LEAST_SIGMA..=MOST_SIGMA,
                first,
            )?,
            memory: Memory::from_options(options)?,
        })
    }
}

impl Solver for PrimalNewton {
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        require_symmetric("primal-newton", problem, "prox-newton")?;
        Ok(shift::lift(islands::prepare(*self, problem, law.convex())?, problem, law))
    }
}

impl IslandSolver for PrimalNewton {
    type Method<const B: usize> = PrimalSteps<B>;

    fn memory(&self) -> Memory {
        self.memory
    }

    fn start<const B: usize>(
        &self,
        island: &Island<'_, B>,
        iterate: &Iterate<B>,
    ) -> PrimalSteps<B> {
        PrimalSteps::default().start(&island.system, iterate, self.sigma)
    }
}

/// The method on one island.
#[derive(Default)]
pub(crate) struct PrimalSteps<const B: usize> {
    sigma: f64,
    /// Whether there is no proximal term, so that the subproblem is the problem.
    is_direct: bool,
    terms: Vec<Term<B>>,
    anchors: Vec<Anchor<B>>,
    /// Newton's step in λ, and what it takes from z.
    step: Vec<[f64; B]>,
    along: Vec<[f64; B]>,
    rays: Vec<Option<Ray>>,
    /// The error after the last halving of it, and the factorisations since.
    last_gain: (f64, u64),
}

/// φ along a step. At the length t its slope is `slope + t·inertia + pressure − Σ along·Π(z − t·along)`.
#[derive(Clone, Copy, Default)]
struct Line {
    slope: f64,
    inertia: f64,
    pressure: f64,
}

impl Line {
    fn is_flat(self, slope: f64) -> bool {
        slope.abs() <= -FLAT * self.slope
    }
}

impl<const B: usize> PrimalSteps<B> {
    /// Starts from the velocities of a measured iterate, with this first σ. Only its memory is kept.
    pub(crate) fn start(
        mut self,
        system: &System<'_, B>,
        iterate: &Iterate<B>,
        sigma: f64,
    ) -> Self {
        let sigma = sigma.clamp(LEAST_SIGMA, MOST_SIGMA);
        self.terms.clear();
        self.anchors.clear();
        self.terms.reserve(system.size());
        self.anchors.reserve(system.size());
        for (node, (&dual, velocity)) in
            iterate.impulses.iter().zip(&iterate.velocities).enumerate()
        {
            let velocity = minus(velocity, &times(&system.compliance(node), &dual));
            let (term, anchor) = Term::new(system, node, [dual, velocity, dual], sigma);
            self.terms.push(term);
            self.anchors.push(anchor);
        }
        let is_direct = self.anchors.iter().all(Anchor::is_slack);
        Self { sigma, is_direct, last_gain: (f64::INFINITY, 0), ..self }
    }

    /// Factorisations since the error last halved.
    pub(crate) fn since_gain(&self) -> u64 {
        self.last_gain.1
    }

    /// Factors Newton's matrix at the present velocities.
    fn factor(&self, island: &mut Island<'_, B>, goal: Goal) -> Result<(), Failure> {
        let Island { system, linear, .. } = island;
        linear.set(self.terms.iter().map(|term| {
            let (g, weight) = (system.projector.derivative(&term.shape, &term.trial)?, term.weight);
            let coupling = block(|i, j| weight[i] * g[i][j] * weight[j]);
            Some(Equation { own: identity(1.0), coupling })
        }));
        linear.factor(system, goal.budget)
    }

    /// Steps with the last factors. False if that is no descent, as when rounding is all that is left.
    fn descend(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<bool, Failure> {
        let Island { system, linear, .. } = island;
        self.step.clear();
        self.step.extend(self.terms.iter().map(Term::miss));
        linear.solve(system, &mut self.step, (0.0, goal.budget))?;
        linear.product(system, &self.step, &mut self.along);

        // The whole step is tried at once, since it is mostly taken.
        let (projector, mut line, mut rise) = (&*system.projector, Line::default(), 0.0);
        for ((term, step), along) in self.terms.iter_mut().zip(&self.step).zip(&mut self.along) {
            line.slope -= dot(&term.miss(), along);
            line.inertia += dot(step, along);
            *along = times(&term.weight, along);
            line.pressure += dot(&term.image, along);
            let tried = projector.nearest(&term.shape, minus(&term.trial, along));
            (rise, term.image) = (rise + dot(&minus(&term.image, &tried), along), tried);
        }
        line.inertia = line.inertia.max(0.0);
        let descends = line.slope < 0.0;
        let is_whole = descends && line.is_flat(line.slope + line.inertia + rise);
        if descends {
            let length = if is_whole { 1.0 } else { self.search(projector, line) };
            for ((term, step), along) in self.terms.iter_mut().zip(&self.step).zip(&self.along) {
                term.dual = plus(&term.dual, length, step);
                term.trial = plus(&term.trial, -length, along);
            }
        }
        if !is_whole {
            self.terms.iter_mut().for_each(|it| it.image = projector.nearest(&it.shape, it.trial));
        }
        Ok(descends)
    }

    /// The length at which φ's slope along the step vanishes, by Newton's method inside a bracket.
    fn search(&mut self, projector: &Projector, line: Line) -> f64 {
        let nodes = || self.terms.iter().zip(&self.along);
        self.rays.clear();
        self.rays.extend(nodes().map(|(term, along)| Ray::new(&term.shape, &term.trial, along)));
        let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
        for trial in 1..=LINE_TRIALS {
            let (mut slope, mut bend) =
                (line.slope + length * line.inertia + line.pressure, line.inertia);
            for (ray, (term, along)) in self.rays.iter().zip(nodes()) {
                let [push, stiffness] =
                    ray.map_or_else(|| term.probe(projector, along, length), |ray| ray.at(length));
                (slope, bend) = (slope - push, bend + stiffness);
            }
            if line.is_flat(slope) {
                break;
            }
            *if slope < 0.0 { &mut low } else { &mut high } = length;
            length = match length - slope / bend {
                _ if trial == LINE_TRIALS => low,
                next if low < next && next < high => next,
                _ => (0.5 * (low + high)).min(2.0 * length),
            };
        }
        length
    }

    /// Writes γ(v) to `iterate`. Returns `‖γ(v) − λ‖`, which is what Newton's linear model missed.
    fn write(&self, iterate: &mut Iterate<B>) -> f64 {
        norm(iterate.impulses.iter_mut().zip(&self.terms).map(|(impulse, term)| {
            *impulse = times(&term.weight, &term.image);
            minus(impulse, &term.dual)
        }))
    }

    /// Whether the measured γ(v) solves the subproblem well enough.
    fn is_solved(&self, system: &System<'_, B>, iterate: &Iterate<B>) -> bool {
        let (mut gradient, mut proximal) = (0.0, 0.0);
        for (node, (term, impulse)) in self.terms.iter().zip(&iterate.impulses).enumerate() {
            let anchor = &self.anchors[node];
            let rigid = minus(&iterate.velocities[node], &times(&system.compliance(node), impulse));
            gradient += dot(&minus(impulse, &term.dual), &minus(&rigid, &term.velocity(anchor)));
            let change = minus(impulse, &anchor.centre);
            proximal += dot(&change, &times(&anchor.proximal, &change));
        }
        gradient <= INEXACTNESS * INEXACTNESS * proximal
    }
}

impl<const B: usize> IslandMethod<B> for PrimalSteps<B> {
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        let (mut steps, mut solved, mut sound) = (0, false, true);
        let (mut goes_on, mut keeps_factors, mut missed_before) = (true, false, 0.0);
        while goes_on && !solved {
            steps += 1;
            let factored = if keeps_factors { Ok(()) } else { self.factor(island, goal) };
            sound = match factored.and_then(|()| self.descend(island, goal)) {
                Ok(descends) => descends,
                Err(Failure::Singular) => false,
                Err(Failure::OutOfTime) => true,
                Err(Failure::TooLarge(reason)) => return Err(Halt::Breakdown(reason)),
            };
            let missed = self.write(iterate);
            let chords = (1.0 + island.linear.factor_share).min(MOST_CHORDS) as i32;
            keeps_factors =
                missed * (missed / missed_before).powi(chords) < CHORD_MARGIN * goal.error;
            missed_before = missed;
            let may_go_on = || steps < NEWTON_STEPS && sound && !goal.budget.expired();
            if self.is_direct && missed > HOPELESS * goal.error && may_go_on() {
                continue;
            }
            island.system.measure(iterate);
            if iterate.error <= goal.error {
                return Ok(());
            }
            goes_on = may_go_on();
            solved = self.is_solved(&island.system, iterate);
        }
        if solved || !sound {
            let change =
                if solved { 1.0 / (1.0 + RELIEF / f64::from(steps * steps)) } else { RELIEF };
            // A σ at which the rounding of the velocities would exceed the error is of no use.
            let useful = f64::EPSILON * island.load / iterate.error.max(goal.error);
            self.sigma = (self.sigma * change).max(useful).clamp(LEAST_SIGMA, MOST_SIGMA);
            for (node, (term, anchor)) in self.terms.iter_mut().zip(&mut self.anchors).enumerate() {
                let centre = if solved { iterate.impulses[node] } else { anchor.centre };
                let point = [term.dual, term.velocity(anchor), centre];
                (*term, *anchor) = Term::new(&island.system, node, point, self.sigma);
            }
            self.is_direct = self.anchors.iter().all(Anchor::is_slack);
        }
        self.last_gain = match iterate.error < 0.5 * self.last_gain.0 {
            true => (iterate.error, 0),
            false => (self.last_gain.0, self.last_gain.1 + u64::from(steps)),
        };
        match self.since_gain() {
            PATIENCE.. => Err(Halt::Stalled(format!("no progress in {PATIENCE} Newton steps"))),
            _ => Ok(()),
        }
    }
}
