//! A point near the central path, and Newton's equations at it.
//!
//! An iterative solve leaves the bodies' momenta out of balance with the impulses, the more so the
//! stiffer the contacts are. Its own velocities are accurate, though. So the point holds a *forecast* of
//! the response, which is the sum of those velocities, and each solve starts from there.

use std::array::from_fn;

use signorini_problem::Budget;

use super::constraint::{Constraint, equation};
use super::jordan::inverse_step_limit;
use super::start::Start;
use crate::arithmetic::{dot, plus, tangent_length, times};
use crate::engine::islands::Island;
use crate::linear::Failure;
use crate::operator::Iterate;

/// Added to the scaled diagonal of a joint, which has no barrier and may be redundant.
pub(super) const FIRM_REGULARISATION: f64 = 1e-9;
/// Rounding may bring x or y this near the cone's surface, relative to their length, and no nearer.
const INSIDE: f64 = 1e-14;

/// A solution of Newton's equations.
#[derive(Default)]
pub(super) struct Direction<const B: usize> {
    /// For each constraint, the `W·Δx + W⁻¹·Δy` that is asked for.
    pub(super) targets: Vec<[f64; B]>,
    /// Δξ.
    steps: Vec<[f64; B]>,
    /// The v of an iterative solve.
    velocity: Vec<f64>,
    /// The length of the step to the boundary of the cones.
    pub(super) reach: f64,
}

pub(super) struct Point<const B: usize> {
    pub(super) coulomb: bool,
    /// The diagonal of each node's S.
    stretches: Vec<[f64; B]>,
    /// In the order of their nodes.
    pub(super) constraints: Vec<Constraint<B>>,
    pub(super) iterate: Iterate<B>,
    forecast: Vec<f64>,
    /// Of the last equations: δ, what multiplies M in them, and the v that keeps to the forecast.
    delta: f64,
    mass: f64,
    guess: Vec<f64>,
}

impl<const B: usize> Point<B> {
    /// Starts each node as it is told. The first forecast is the response of `given`.
    pub(super) fn new(
        island: &Island<'_, B>,
        given: &Iterate<B>,
        mut start: impl FnMut(usize) -> Start<B>,
    ) -> Self {
        let (system, mut iterate) = (&island.system, given.clone());
        let coulomb = system.projector.is_coulomb();
        let mut stretches = Vec::with_capacity(system.size());
        let mut constraints = Vec::with_capacity(system.size());
        for (index, node) in system.nodes.iter().enumerate() {
            let [stretch, impulse] = start(index).place((index, node), coulomb, &mut constraints);
            stretches.push(stretch);
            iterate.impulses[index] = impulse;
        }
        system.measure(&mut iterate);
        let (forecast, guess) = (given.response.clone(), Vec::new());
        Self { coulomb, stretches, constraints, iterate, forecast, delta: 0.0, mass: 1.0, guess }
    }

    /// `Σ x·y`.
    pub(super) fn gap(&self) -> f64 {
        self.constraints.iter().map(|it| dot(&it.x, &it.y)).sum()
    }

    /// Each constraint with its target in `direction`, and its `W·Δx` and `W⁻¹·Δy`.
    pub(super) fn along<'a>(
        &'a self,
        direction: &'a Direction<B>,
    ) -> impl Iterator<Item = (&'a Constraint<B>, &'a [f64; B], [[f64; B]; 2])> {
        let pairs = self.constraints.iter().zip(&direction.targets);
        pairs.map(|(it, target)| (it, target, it.scaled_steps(&direction.steps[it.node], target)))
    }

    /// The gap after a step of this length.
    pub(super) fn gap_after(&self, direction: &Direction<B>, length: f64) -> f64 {
        let products = self.along(direction).map(|(it, _, [of_x, of_y])| {
            dot(&plus(&it.lambda, length, &of_x), &plus(&it.lambda, length, &of_y))
        });
        products.sum()
    }

    /// Factors the equations, with a proximal weight δ on the impulses. A `mass` above 1 is one on the
    /// forecast: the bodies resist a change of it as if they were so many times heavier.
    pub(super) fn factor(
        &mut self,
        Island { system, linear, .. }: &mut Island<'_, B>,
        [delta, mass]: [f64; 2],
        budget: Budget,
    ) -> Result<(), Failure> {
        (self.delta, self.mass) = (delta, mass);
        let (mut rest, lightness) = (&mut self.constraints[..], 1.0 / mass);
        let invert = !self.coulomb && system.matrix.freedoms() > 0;
        linear.set(self.stretches.iter().enumerate().map(|(node, stretch)| {
            let count = rest.iter().take_while(|it| it.node == node).count();
            let own = rest.split_off_mut(..count).unwrap_or_default();
            let delta = if count > 0 { delta } else { FIRM_REGULARISATION };
            let mut equation = equation(own, stretch, [self.coulomb, invert], delta)
                .with_diagonal(system.compliance(node));
            equation.coupling.as_flattened_mut().iter_mut().for_each(|entry| *entry *= lightness);
            Some(equation)
        }));
        linear.factor(system, budget)?;
        let Some(guess) = linear.guess() else { return Ok(()) };
        // The velocities become those of `forecast − guess`: the response itself, if the mass is 1.
        let (Iterate { impulses, response, velocities, .. }, forecast) =
            (&mut self.iterate, &self.forecast);
        self.guess.clear();
        self.guess.extend((0..guess.len()).map(|k| (forecast[k] - response[k]) * lightness));
        guess.copy_from_slice(&self.guess);
        let mut blend = forecast.clone();
        blend.iter_mut().zip(&self.guess).for_each(|(blend, guess)| *blend -= guess);
        for (node, velocity) in velocities.iter_mut().enumerate() {
            *velocity = system.add_product(node, impulses, &blend, system.free[node]);
        }
        Ok(())
    }

    /// Finds the direction for its targets. An iterative solve may leave this squared `error`.
    pub(super) fn solve(
        &self,
        Island { system, linear, .. }: &mut Island<'_, B>,
        direction: &mut Direction<B>,
        (error, budget): (f64, Budget),
    ) -> Result<(), Failure> {
        let Direction { targets, steps, velocity, .. } = direction;
        let rows = self.stretches.iter().zip(&self.iterate.velocities);
        steps.clear();
        steps.extend(rows.map(|(stretch, velocity)| times(stretch, velocity).map(|entry| -entry)));
        for (it, target) in self.constraints.iter().zip(&*targets) {
            // E·y is `y − ‖y_t‖·e_n` itself, so the residual and the target share one product with E.
            let y = it.unshift(self.coulomb, plus(&it.y, 1.0, &it.scaling.apply(target)));
            let side = &mut steps[it.node];
            *side = plus(side, 1.0, &times(&it.signs, &y));
            if it.is_inverted {
                *side = times(&self.stretches[it.node], &it.inverse(self.delta).apply(side));
            }
        }
        // The linear solver's unknown is `S·Δξ/mass`.
        let lightness = 1.0 / self.mass;
        steps.as_flattened_mut().iter_mut().for_each(|entry| *entry *= lightness);
        linear.solve(system, steps, ((error * lightness).sqrt(), budget))?;
        for (step, stretch) in steps.iter_mut().zip(&self.stretches) {
            *step =
                from_fn(|k| if stretch[k] > 0.0 { self.mass * step[k] / stretch[k] } else { 0.0 });
        }
        linear.guess().unwrap_or_default().clone_into(velocity);
        let limits = self
            .along(direction)
            .flat_map(|(it, _, steps)| steps.map(|step| inverse_step_limit(&it.lambda, &step)));
        direction.reach = 1.0 / limits.fold(0.0, f64::max);
        Ok(())
    }

    /// Takes a step, and measures the iterate.
    pub(super) fn advance(
        &mut self,
        island: &Island<'_, B>,
        direction: &Direction<B>,
        length: f64,
    ) {
        let Direction { targets, steps, velocity, .. } = direction;
        for (it, target) in self.constraints.iter_mut().zip(targets) {
            let step = &steps[it.node];
            it.y = plus(&it.y, length, &it.scaling.apply(&it.scaled_steps(step, target)[1]));
            it.x = plus(&it.x, length, &times(&it.signs, step));
            for point in [&mut it.x, &mut it.y] {
                point[0] = point[0].max((1.0 + INSIDE) * tangent_length(point));
            }
        }
        for ((impulse, stretch), step) in
            self.iterate.impulses.iter_mut().zip(&self.stretches).zip(steps)
        {
            *impulse = plus(impulse, length, &times(stretch, step));
        }
        for ((forecast, guess), velocity) in self.forecast.iter_mut().zip(&self.guess).zip(velocity)
        {
            *forecast += length * (velocity - guess);
        }
        island.system.measure(&mut self.iterate);
    }
}
