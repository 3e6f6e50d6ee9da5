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
    let (time, radii) = (state.time(scene), bounding_radii(model));
    for (source, queue) in scene.sources.values().zip(&mut state.queues) {
        if time >= source.start {
            // A blocked source saves up no more than one body.
            let allowance = source.rate.map_or(f64::MAX, |rate| rate * scene.stepping.step);
            queue.credit = queue.credit.min(1.0) + allowance;
            pour(source, queue, &radii, &mut state.bodies, &mut random);
        }
    }
}

/// For each movable body, the radius about its centre of mass that holds its solid parts.
fn bounding_radii(model: &Model) -> Vec<f64> {
    let mut radii = vec![0.0_f64; model.bodies.len()];
    for collider in model.colliders.iter().filter(|part| part.geometry.half_thickness().is_some()) {
        let body = collider.body as usize;
        if model.bodies[body].is_movable() {
            radii[body] = radii[body].max(collider.extent());
        }
    }
    radii
}

fn pour(
    source: &Source,
    queue: &mut Queue,
    radii: &[f64],
    bodies: &mut [BodyState],
    random: &mut ChaCha8Rng,
) {
    let largest = queue.waiting.iter().map(|&body| radii[body as usize]).fold(0.0, f64::max);
    let (low, high) = bounds(&source.region);
    let balls = bodies.iter().zip(radii).filter(|(body, radius)| body.present && **radius > 0.0);
    let mut nearby: Vec<(Vector, f64)> = balls
        .map(|(body, &radius)| (body.position, radius))
        .filter(|(at, radius)| (at - at.sup(&low).inf(&high)).amax() < radius + largest)
        .collect();
    while let Some(&next) = queue.waiting.front().filter(|_| queue.credit >= 1.0) {
        let radius = radii[next as usize];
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
