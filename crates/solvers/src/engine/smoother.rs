//! A few cheap sweeps on an island, which find most of the contacts that close.
//!
//! Each node takes one [step](super::step) of `γ_i ← P(γ_i − ρu_i)`, which under Coulomb's law is
//! Alart and Curnier's. A large island of rigid bodies is swept by the vector engine.
//! Scalar sweeps can have [momentum](super::momentum).

use super::scalar::all_steps;
use super::step::Steps;
use super::vector::Lanes;
use super::{Engine, GaussSeidel, StepRule};
use crate::layout::vector::{dot, minus};
use crate::operator::{Iterate, System};

pub(crate) const SMOOTHING: StepRule = StepRule::SPLIT;
const SPIRAL_GROWTH: f64 = 4.0;

/// The nanoseconds of a sweep, for each multiplication in a product with N and for each node.
const WORK_PER_MULTIPLICATION: f64 = 0.27;
const WORK_PER_NODE: f64 = 18.0;
/// The vector engine's share of that, with the way in and out spread over eight sweeps.
const VECTOR_SHARE: f64 = 0.4;
/// With fewer nodes, too many lanes stay empty to repay the vector engine's set-up.
const FEWEST_VECTOR_NODES: usize = 256;

pub(crate) struct Smoother<const B: usize>(Sweep<B>);

enum Sweep<const B: usize> {
    Scalar(Vec<Steps<B>>, Option<Inertia<B>>),
    Vector(Box<Lanes<'static>>),
}

/// What momentum keeps from one sweep to the next.
struct Inertia<const B: usize> {
    /// The point before the last sweep.
    impulses: Vec<[f64; B]>,
    response: Vec<f64>,
    /// The sweeps since the last restart, and the shortest squared step among them.
    streak: f64,
    shortest: f64,
}

impl<const B: usize> Inertia<B> {
    /// Keeps this point, and moves it on in the direction in which it came.
    #[inline]
    fn leap(&mut self, impulses: &mut [[f64; B]], response: &mut [f64]) {
        let share = self.streak / (self.streak + 3.0);
        let leap = |now: &mut [f64], kept: &mut [f64]| {
            for (now, kept) in now.iter_mut().zip(kept) {
                *now += share * (*now - std::mem::replace(kept, *now));
            }
        };
        leap(impulses.as_flattened_mut(), self.impulses.as_flattened_mut());
        leap(response, &mut self.response);
    }

    /// Restarts if a sweep with this squared `step` has turned back, or spirals outwards.
    #[inline]
    fn review(&mut self, step: f64, headway: f64) {
        (self.streak, self.shortest) = match headway < 0.0 || step > SPIRAL_GROWTH * self.shortest {
            true => (0.0, f64::INFINITY),
            false => (self.streak + 1.0, self.shortest.min(step)),
        };
    }
}

fn suits_lanes<const B: usize>(system: &System<'_, B>) -> bool {
    system.size() >= FEWEST_VECTOR_NODES && Lanes::takes(system)
}

impl<const B: usize> Smoother<B> {
    /// For a system that has been started.
    pub(crate) fn new(system: &System<'_, B>) -> Self {
        Self(match suits_lanes(system).then(|| Lanes::of_island(system, SMOOTHING)).flatten() {
            Some(lanes) => Sweep::Vector(Box::new(lanes)),
            None => Sweep::Scalar(all_steps(system, SMOOTHING), None),
        })
    }

    /// For sweeps that start from rest at `iterate`, and that nothing else moves in between.
    pub(crate) fn with_momentum(mut self, iterate: &Iterate<B>) -> Self {
        if let Sweep::Scalar(_, inertia) = &mut self.0 {
            let (impulses, response) = (iterate.impulses.clone(), iterate.response.clone());
            *inertia = Some(Inertia { impulses, response, streak: 0.0, shortest: f64::INFINITY });
        }
        self
    }

    /// The nanoseconds of one sweep.
    pub(crate) fn work(system: &System<'_, B>) -> f64 {
        let scalar = WORK_PER_MULTIPLICATION * system.operator.multiplications()
            + WORK_PER_NODE * system.size() as f64;
        if suits_lanes(system) { VECTOR_SHARE * scalar } else { scalar }
    }

    /// Sweeps a measured iterate `count` times, and measures it again.
    pub(crate) fn sweep(&mut self, system: &System<'_, B>, iterate: &mut Iterate<B>, count: u64) {
        let (Iterate { impulses, response, .. }, relaxation) =
            (&mut *iterate, SMOOTHING.relaxation());
        match &mut self.0 {
            Sweep::Scalar(steps, inertia) => {
                for _ in 0..count {
                    inertia.iter_mut().for_each(|inertia| inertia.leap(impulses, response));
                    let kept = inertia.as_ref().map_or(&[][..], |inertia| &inertia.impulses);
                    let (mut step, mut headway) = (0.0, 0.0);
                    system.sweep((impulses, response), 0..system.size(), |node, velocity, old| {
                        let own = (&system.nodes[node].shape, &steps[node]);
                        let new = relaxation.alart_curnier(&system.projector, own, velocity, old);
                        if let Some(kept) = kept.get(node) {
                            let change = minus(&new, &old);
                            step += dot(&change, &change);
                            headway += dot(&change, &minus(&new, kept));
                        }
                        new
                    });
                    inertia.iter_mut().for_each(|inertia| inertia.review(step, headway));
                }
            }
            Sweep::Vector(lanes) => {
                let mut state = lanes.start(system.free.as_flattened(), impulses.as_flattened());
                (0..count).for_each(|_| lanes.sweep(&mut state, relaxation));
                lanes.impulses(&state, impulses.as_flattened_mut());
            }
        }
        system.measure(iterate);
    }
}
