//! Sinks and sources at work.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::state::State;
use super::tuning::POURING_ATTEMPTS;
use crate::collision::Room;
use crate::geometry;
use crate::model::Model;
use crate::{BodyState, Region, Scene, Source, Vector};

pub(super) fn drain_and_pour(scene: &Scene, model: &Model, state: &mut State) {
    for (index, drains) in model.drains() {
        let body = &mut state.bodies[index];
        if let Some(drain) = drains.iter().find(|it| body.present && body.position.z < it.below) {
            body.present = false;
            drain.source.inspect(|&source| state.queues[source].waiting.push_back(index as u32));
        }
    }
    if state.queues.iter().any(|queue| !queue.waiting.is_empty()) {
        pour(scene, model, state);
    }
}

fn pour(scene: &Scene, model: &Model, state: &mut State) {
    // A stream for each step, so that a checkpoint need not hold the generator.
    let mut random = ChaCha8Rng::seed_from_u64(scene.seed);
    random.set_stream(state.steps);
    let time = state.time(scene);
    let sources = scene.sources.values().zip(&mut state.queues);
    let mut open: Vec<_> = sources.filter(|(source, _)| time >= source.start).collect();
    for (source, queue) in &mut open {
        // A blocked source saves up no more than one body.
        let allowance = source.rate.map_or(f64::MAX, |rate| rate * scene.stepping.step);
        queue.credit = queue.credit.min(1.0) + allowance;
    }
    open.retain(|(_, queue)| queue.credit >= 1.0 && !queue.waiting.is_empty());
    let waiting = open.iter().flat_map(|(_, queue)| &queue.waiting);
    let Some(largest) = waiting.map(|&body| model.reach(body as usize)).reduce(f64::max) else {
        return;
    };
    let corners: Vec<Vector> = open.iter().flat_map(|(source, _)| bounds(&source.region)).collect();
    let [low, high] = geometry::bounds(&corners);
    let mut room =
        Room::new(model, &state.bodies, [low.add_scalar(-largest), high.add_scalar(largest)]);

    for (Source { region, velocity, .. }, queue) in open {
        while let Some(&next) = queue.waiting.front().filter(|_| queue.credit >= 1.0) {
            let (next, bodies) = (next as usize, &mut state.bodies);
            let (orientation, velocity) = (bodies[next].orientation, *velocity);
            let place =
                |position| BodyState { position, orientation, velocity, ..BodyState::WORLD };
            let mut places = (0..POURING_ATTEMPTS).map(|_| place(sample(region, &mut random)));
            let Some(free) = places.find(|place| room.take(next, place, bodies)) else { break };
            bodies[next] = free;
            queue.waiting.pop_front();
            queue.credit -= 1.0;
        }
    }
}

fn bounds(region: &Region) -> [Vector; 2] {
    match *region {
        Region::Box { min, max } => [min, max],
        Region::Cylinder { base, height, radius, .. } => {
            [base - Vector::new(radius, radius, 0.0), base + Vector::new(radius, radius, height)]
        }
    }
}

/// A point drawn evenly from the region.
fn sample(region: &Region, random: &mut ChaCha8Rng) -> Vector {
    let shares = Vector::from(random.random::<[f64; 3]>());
    match *region {
        Region::Box { min, max } => min + (max - min).component_mul(&shares),
        Region::Cylinder { base, height, radius, inner_radius } => {
            let square = inner_radius.powi(2) + shares.x * (radius.powi(2) - inner_radius.powi(2));
            let (sin, cos) = (TAU * shares.y).sin_cos();
            base + Vector::new(square.sqrt() * cos, square.sqrt() * sin, height * shares.z)
        }
    }
}
