//! The steps along the central path.
//!
//! A node's unknown is ξ, with `γ = S·ξ` plus any fixed part. Each round group, each bound of a box
//! and a lone normal is one *constraint*: some entries x of ξ lie in a second-order cone, and its
//! multiplier y does too. The groups of a rolling cone share the normal entry. With `Σ` over a
//! node's constraints,
//!
//! ```text
//! Σ(y − ‖y_t‖·e_n) = S(Nγ + d),     x∘y = τe for each constraint
//! ```

use std::array::from_fn;

use signorini_problem::Shape;
use signorini_sparse::block::{Block, apply, block, product};

use super::jordan::{self, determinant, divide, inverse_step_limit, mirror};
use crate::engine::islands::{Goal, Halt, Island, IslandMethod};
use crate::layout::Node;
use crate::layout::vector::{dot, minus, plus, tangent_length, times};
use crate::linear::{Equation, Failure};
use crate::operator::Iterate;

/// The first x and y are this many times the mean load of a node.
const FIRST_IMPULSE: f64 = 10.0;
const FIRST_VELOCITY: f64 = 10.0;
/// The share of the way to the boundary that a step goes, and the least share of τ that it aims
/// at. Coulomb's path bends more, so its iterates stay nearer to it.
const CONVEX_PACE: (f64, f64) = (0.98, 0.05);
const COULOMB_PACE: (f64, f64) = (0.9, 0.25);
/// Added to the scaled diagonal. Redundant joints need more, having no barrier, and so does a
/// factorisation in velocities, which holds the reciprocal.
const REGULARISATION: f64 = 1e-12;
const FIRM_REGULARISATION: f64 = 1e-9;
/// Under Coulomb's law a step below this length multiplies the proximal weight by
/// [`DAMPING_GROWTH`], and one above the next length halves it.
const BLOCKED_STEP: f64 = 0.2;
const FREE_STEP: f64 = 0.5;
const DAMPING_GROWTH: f64 = 5.0;
/// The path ends after [`SHORT_STEPS`] steps in a row below this length, after [`PATIENCE`] steps
/// without a new least error, or after [`MOST_STEPS`].
const SHORT_STEP: f64 = 0.02;
const SHORT_STEPS: u32 = 5;
const PATIENCE: u32 = 15;
const MOST_STEPS: u64 = 120;

/// One constraint's part of the iterate, and of the linear system at it.
#[derive(Clone, Copy)]
struct Constraint<const B: usize> {
    node: usize,
    /// `Δx = signs·Δξ`, entry by entry.
    signs: [f64; B],
    x: [f64; B],
    y: [f64; B],
    /// W, and `λ = Wx = W⁻¹y`.
    scaling: Block<B>,
    lambda: [f64; B],
    /// `W·Δx + W⁻¹·Δy`, as the complementarity equation asks for it.
    target: [f64; B],
}

impl<const B: usize> Constraint<B> {
    fn new(node: usize, signs: [f64; B], x: [f64; B], y: [f64; B]) -> Self {
        Self { node, signs, x, y, scaling: [[0.0; B]; B], lambda: [0.0; B], target: [0.0; B] }
    }

    /// The derivative of `y − ‖y_t‖·e_n`, applied to `change`.
    #[inline]
    fn unshift(&self, coulomb: bool, mut change: [f64; B]) -> [f64; B] {
        let speed = tangent_length(&self.y);
        if coulomb && speed > 0.0 {
            change[0] -= (1..B).map(|k| self.y[k] * change[k]).sum::<f64>() / speed;
        }
        change
    }

    /// `W·Δx` and `W⁻¹·Δy`, for this Δξ of its node.
    #[inline]
    fn scaled_steps(&self, step: &[f64; B]) -> [[f64; B]; 2] {
        let of_x = apply(&self.scaling, &times(&self.signs, step));
        [of_x, minus(&self.target, &of_x)]
    }
}

/// The method on one island.
pub(crate) struct Path<const B: usize> {
    /// The diagonal of each node's S. It is zero on the rows whose impulse is fixed.
    stretches: Vec<[f64; B]>,
    /// In the order of their nodes.
    constraints: Vec<Constraint<B>>,
    current: Iterate<B>,
    /// The least error on the path, and the steps since.
    least: (f64, u32),
    /// Δξ.
    step: Vec<[f64; B]>,
    coulomb: bool,
    short_steps: u32,
    /// The proximal weight.
    damping: f64,
    pub(crate) steps: u64,
}

impl<const B: usize> Path<B> {
    /// Starts on the central path of a nearby problem. `weight` multiplies each node's first τ.
    /// Only the sizes of `like` matter.
    pub(crate) fn new(
        island: &Island<'_, B>,
        like: &Iterate<B>,
        mut weight: impl FnMut() -> f64,
    ) -> Self {
        let system = &island.system;
        let mut path = Self {
            stretches: Vec::with_capacity(system.size()),
            constraints: Vec::with_capacity(system.size()),
            current: like.clone(),
            least: (f64::INFINITY, 0),
            step: Vec::new(),
            coulomb: system.projector.is_coulomb(),
            short_steps: 0,
            damping: 0.0,
            steps: 0,
        };
        let load = island.load / (system.size() as f64).sqrt();
        for (index, (node, free)) in system.nodes.iter().zip(&system.free).enumerate() {
            let tau = FIRST_IMPULSE * FIRST_VELOCITY * load * load * weight();
            path.current.impulses[index] = path.add_node(node, free, load, tau);
        }
        system.measure(&mut path.current);
        path
    }

    /// Adds the next node's S and constraints. Returns its first impulse.
    fn add_node(&mut self, node: &Node<B>, free: &[f64; B], load: f64, tau: f64) -> [f64; B] {
        let (index, first) = (self.stretches.len(), self.constraints.len());
        let normal = |value: f64| -> [f64; B] { from_fn(|row| if row == 0 { value } else { 0.0 }) };
        let (round, mut stretch) = match node.shape {
            Shape::Free => {
                self.stretches.push(from_fn(|row| f64::from(row < node.rows)));
                return [0.0; B];
            }
            Shape::Interval { lower, upper } => {
                let room = (0.5 * (upper - lower)).min(FIRST_IMPULSE * load);
                let impulse = 0.0_f64.max(lower + room).min(upper - room);
                let gaps = [(1.0, impulse - lower), (-1.0, upper - impulse)];
                let movable = gaps.iter().all(|&(_, gap)| gap > 0.0);
                for (sign, gap) in gaps.into_iter().filter(|(_, gap)| movable && gap.is_finite()) {
                    self.constraints.push(Constraint::new(
                        index,
                        normal(sign),
                        normal(gap),
                        normal(tau / gap),
                    ));
                }
                self.stretches.push(normal(movable.into()));
                return normal(impulse);
            }
            Shape::Round(_) | Shape::Pyramid { .. } => (node.shape.rounded(), normal(1.0)),
        };
        let groups = || round.iter().flat_map(|round| round.groups()).filter(|&(_, mu)| mu > 0.0);
        let count = groups().count();
        for (rows, mu) in groups().chain((count == 0).then_some((1..1, 0.0))) {
            let signs: [f64; B] = from_fn(|row| f64::from(row == 0 || rows.contains(&row)));
            stretch[rows].fill(mu);
            // Keeping y near d spares a contact that is far open a long way there.
            let mut y = times(&signs, &times(&stretch, free));
            let (gap, speed) = (y[0] / count.max(1) as f64, tangent_length(&y));
            y[0] = (gap + f64::from(self.coulomb) * speed).max(1.5 * speed) + FIRST_VELOCITY * load;
            let x = mirror(&y).map(|entry| entry * tau / determinant(&y));
            self.constraints.push(Constraint::new(index, signs, x, y));
        }
        let own = &mut self.constraints[first..];
        let (shared, mut unknown) =
            (own.iter().map(|it| it.x[0]).sum::<f64>() / own.len() as f64, [0.0; B]);
        for constraint in own {
            constraint.x = constraint.x.map(|entry| entry * (shared / constraint.x[0]));
            unknown = plus(&unknown, 1.0, &constraint.x);
        }
        unknown[0] = shared;
        self.stretches.push(stretch);
        times(&stretch, &unknown)
    }

    /// Scales every constraint, aims it at `x∘y = 0`, and factors `SNS + Σ EW²`, where E is the
    /// derivative of `y − ‖y_t‖·e_n`.
    fn factor(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<(), Failure> {
        let Island { system, linear, .. } = island;
        let least =
            if system.operator.freedoms() > 0 { FIRM_REGULARISATION } else { REGULARISATION };
        let mut constraints = self.constraints.iter_mut().peekable();
        linear.set(self.stretches.iter().enumerate().map(|(node, stretch)| {
            let (mut barrier, mut added) = ([[0.0; B]; B], FIRM_REGULARISATION);
            while let Some(it) = constraints.next_if(|constraint| constraint.node == node) {
                (it.scaling, it.lambda) = jordan::scaling(&it.x, &it.y);
                it.target = it.lambda.map(|entry| -entry);
                // W² is symmetric, so its rows are its columns.
                let columns =
                    product(&it.scaling, &it.scaling).map(|c| it.unshift(self.coulomb, c));
                let term = |i: usize, j: usize| it.signs[i] * columns[j][i] * it.signs[j];
                barrier = block(|i, j| barrier[i][j] + term(i, j));
                added = least + self.damping;
            }
            // The linear solver's unknown is Δγ = S·Δξ.
            let inverse = stretch.map(|entry| if entry > 0.0 { 1.0 / entry } else { 1.0 });
            let diagonal = |i: usize| if stretch[i] > 0.0 { added } else { 1.0 };
            let own =
                |i: usize, j: usize| (barrier[i][j] + f64::from(i == j) * diagonal(i)) * inverse[j];
            let coupling = block(|i, j| f64::from(i == j) * stretch[i]);
            let equation = Equation { own: block(own), coupling };
            Some(equation.with_diagonal(system.compliance(node)))
        }));
        linear.factor(system, goal.budget)
    }

    /// Finds Δξ for the constraints' targets. Returns the length of the step to the boundary.
    fn find_step(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<f64, Failure> {
        let rows = self.stretches.iter().zip(&self.current.velocities);
        self.step.clear();
        self.step
            .extend(rows.map(|(stretch, velocity)| times(stretch, velocity).map(|entry| -entry)));
        for it in &self.constraints {
            // E·y is `y − ‖y_t‖·e_n` itself, so the residual and the target share one product with E.
            let y = it.unshift(self.coulomb, plus(&it.y, 1.0, &apply(&it.scaling, &it.target)));
            self.step[it.node] = plus(&self.step[it.node], 1.0, &times(&it.signs, &y));
        }
        island.linear.solve(&island.system, &mut self.step, (0.0, goal.budget))?;
        for (step, stretch) in self.step.iter_mut().zip(&self.stretches) {
            *step = from_fn(|row| if stretch[row] > 0.0 { step[row] / stretch[row] } else { 0.0 });
        }
        let limits = self.constraints.iter().flat_map(|it| {
            it.scaled_steps(&self.step[it.node]).map(|step| inverse_step_limit(&it.lambda, &step))
        });
        Ok(1.0 / limits.fold(0.0, f64::max))
    }

    /// The predictor and the corrector. Returns the length of the step taken.
    fn advance(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<f64, Failure> {
        let gap: f64 = self.constraints.iter().map(|it| dot(&it.x, &it.y)).sum();
        let tau = gap / self.constraints.len().max(1) as f64;
        let predicted = self.find_step(island, goal)?.min(1.0);
        let (to_boundary, least) = if self.coulomb { COULOMB_PACE } else { CONVEX_PACE };
        let centring = (1.0 - predicted).powi(3).max(least);
        for it in &mut self.constraints {
            let [of_x, of_y] = it.scaled_steps(&self.step[it.node]);
            let mut wanted = jordan::product(&of_x, &of_y).map(|entry| -entry);
            wanted[0] += centring * tau;
            it.target = minus(&divide(&wanted, &it.lambda), &it.lambda);
        }
        let length = (to_boundary * self.find_step(island, goal)?).min(1.0);

        for it in &mut self.constraints {
            let step = &self.step[it.node];
            it.y = plus(&it.y, length, &apply(&it.scaling, &it.scaled_steps(step)[1]));
            it.x = plus(&it.x, length, &times(&it.signs, step));
        }
        for ((impulse, stretch), step) in
            self.current.impulses.iter_mut().zip(&self.stretches).zip(&self.step)
        {
            *impulse = plus(impulse, length, &times(stretch, step));
        }
        island.system.measure(&mut self.current);
        if self.coulomb && length < BLOCKED_STEP {
            // `τ/x²` is the size of the barrier's own term on a closed contact.
            let squares: f64 =
                self.current.impulses.iter().map(|impulse| impulse[0] * impulse[0]).sum();
            self.damping = (DAMPING_GROWTH * self.damping).max(gap / squares);
        } else if length > FREE_STEP {
            self.damping *= 0.5;
        }
        Ok(length)
    }
}

impl<const B: usize> IslandMethod<B> for Path<B> {
    /// One step. `best` becomes the best point of the path so far, whatever it was before.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        best: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        let stalled = |reason: &str| Err(Halt::Stalled(reason.into()));
        let length = match self.factor(island, goal).and_then(|()| self.advance(island, goal)) {
            Ok(length) => length,
            Err(Failure::OutOfTime) => return Ok(()),
            Err(Failure::Singular) => return stalled("the matrix of a step is singular"),
            Err(Failure::TooLarge(reason)) => return Err(Halt::Breakdown(reason)),
        };
        self.steps += 1;
        self.least.1 += 1;
        if self.current.error < self.least.0 {
            self.least = (self.current.error, 0);
            best.copy_from(&self.current);
        }
        self.short_steps = if length < SHORT_STEP { self.short_steps + 1 } else { 0 };
        if self.short_steps >= SHORT_STEPS || !self.current.error.is_finite() {
            return stalled("the steps are blocked");
        }
        if self.least.1 >= PATIENCE || self.steps >= MOST_STEPS {
            return stalled("the steps gain no more");
        }
        Ok(())
    }
}
