//! Sinks and sources at work.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::state::{Queue, State};
use crate::model::Model;
use crate::{BodyState, Region, Scene, Source, Vector};

/// A source gives up for this step when so many places in a row are taken.
const ATTEMPTS: usize = 30;

pub(super) fn drain_and_pour(scene: &Scene, model: &Model, state: &mut State) {
    for sink in &scene.sinks {
        let source = scene.sources.keys().position(|name| *name == sink.source);
        for (index, body) in state.bodies.iter_mut().enumerate() {
            let fallen = body.present && body.position.z < sink.below;
            let loose = || model.bodies[index].is_movable() && !model.bodies[index].attached;
            if fallen
                && loose()
                && (sink.group.is_empty() || sink.group == scene.bodies[index].group)
            {
                body.present = false;
                source.inspect(|&source| state.queues[source].waiting.push_back(index as u32));
            }
        }
    }
    if state.queues.iter().all(|queue| queue.waiting.is_empty()) {
        return;
    }
    // A stream for each step, so that a checkpoint need not hold the generator.
    let mut random = ChaCha8Rng::seed_from_u64(scene.seed);
    random.set_stream(state.steps);
    let time = state.time(scene);
    for (source, queue) in scene.sources.values().zip(&mut state.queues) {
        if time >= source.start {
            // A blocked source saves up no more than one body.
            let allowance = source.rate.map_or(f64::MAX, |rate| rate * scene.stepping.step);
            queue.credit = queue.credit.min(1.0) + allowance;
            pour(source, queue, model, &mut state.bodies, &mut random);
        }
    }
}

fn pour(
    source: &Source,
    queue: &mut Queue,
    model: &Model,
    bodies: &mut [BodyState],
    random: &mut ChaCha8Rng,
) {
    let largest =
        queue.waiting.iter().map(|&body| model.bodies[body as usize].radius).fold(0.0, f64::max);
    let (low, high) = bounds(&source.region);
    let balls =
        bodies.iter().zip(&model.bodies).filter(|(now, body)| now.present && body.is_movable());
    let mut nearby: Vec<(Vector, f64)> = balls
        .map(|(now, body)| (now.position, body.radius))
        .filter(|(at, radius)| (at - at.sup(&low).inf(&high)).amax() < radius + largest)
        .collect();
    while let Some(&next) = queue.waiting.front().filter(|_| queue.credit >= 1.0) {
        let radius = model.bodies[next as usize].radius;
        let is_free = |place: &Vector| {
            nearby.iter().all(|(at, other)| (at - place).norm_squared() >= (radius + other).powi(2))
        };
        let mut places = (0..ATTEMPTS).map(|_| sample(&source.region, random));
        let Some(position) = places.find(is_free) else { return };
        let body = &mut bodies[next as usize];
        let (velocity, orientation) = (source.velocity, body.orientation);
        *body = BodyState { position, orientation, velocity, ..BodyState::WORLD };
        nearby.push((position, radius));
        queue.waiting.pop_front();
        queue.credit -= 1.0;
    }
}

fn bounds(region: &Region) -> (Vector, Vector) {
    match *region {
        Region::Box { min, max } => (min, max),
        Region::Cylinder { base, height, radius, .. } => {
            (base - Vector::new(radius, radius, 0.0), base + Vector::new(radius, radius, height))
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
