//! Goes on with Rapier from a checkpoint of the scene `packing`.
//!
//! `rapier-step CHECKPOINT STEPS` prints the median CPU seconds of a step, and the contacts of the last.

use cpu_time::ProcessTime;
use rapier3d_f64::prelude::*;
use serde_json::Value;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

/// Zero if it is left out.
fn vector(value: &Value) -> Vector {
    Vector::new(number(&value[0]), number(&value[1]), number(&value[2]))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The scene's own step, envelope and sweeps, with Coulomb friction at each point of a contact.
fn configure(world: &mut PhysicsWorld, scene: &Value) {
    world.gravity = vector(&scene["gravity"]);
    let settings = &mut world.integration_parameters;
    settings.dt = number(&scene["stepping"]["step"]);
    settings.normalized_prediction_distance = number(&scene["stepping"]["envelope"]);
    settings.friction_model = FrictionModel::Coulomb;
    // One substep of that many sweeps, with no more to relax it and no continuous detection.
    settings.num_solver_iterations = 1;
    settings.num_internal_pgs_iterations = number(&scene["solving"]["iterations"]) as usize;
    settings.num_internal_stabilization_iterations = 0;
    settings.max_ccd_substeps = 0;
    // Both sides find their contacts anew in each step.
    settings.contact_recycling = false;
}

fn add_body(world: &mut PhysicsWorld, body: &Value, state: &Value, friction: f64) {
    let shape = match body["shape"]["type"].as_str() {
        Some("sphere") => SharedShape::ball(number(&body["shape"]["radius"])),
        Some("box") => {
            let half = vector(&body["shape"]["size"]) * 0.5;
            SharedShape::cuboid(half.x, half.y, half.z)
        }
        Some("compound") => {
            for wall in list(&body["shape"]["parts"]) {
                let plane = SharedShape::halfspace(vector(&wall["shape"]["normal"]));
                let collider = ColliderBuilder::new(plane).translation(vector(&wall["position"]));
                world.insert_collider(collider.friction(friction), None);
            }
            return;
        }
        other => panic!("the shape {other:?} is not raced"),
    };
    let [x, y, z, w] = [0, 1, 2, 3].map(|part| number(&state["orientation"][part]));
    let moving = RigidBodyBuilder::dynamic()
        .pose(Pose::from_parts(vector(&state["position"]), Rotation::from_xyzw(x, y, z, w)))
        .linvel(vector(&state["velocity"]))
        .angvel(vector(&state["angular_velocity"]))
        .can_sleep(false);
    world
        .insert(moving, ColliderBuilder::new(shape).mass(number(&body["mass"])).friction(friction));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, steps] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: rapier-step CHECKPOINT STEPS".into());
    };
    let checkpoint: Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let (scene, mut world) = (&checkpoint["scene"], PhysicsWorld::new());
    configure(&mut world, scene);
    for (body, state) in list(&scene["bodies"]).iter().zip(list(&checkpoint["state"]["bodies"])) {
        add_body(&mut world, body, state, number(&scene["material"]["friction"]));
    }

    let mut times = Vec::new();
    for _ in 0..steps.parse::<std::num::NonZeroUsize>()?.get() {
        let start = ProcessTime::now();
        world.step();
        times.push(start.elapsed());
    }
    times.sort();
    let mut contacts = 0;
    for pair in world.narrow_phase.contact_pairs() {
        for manifold in pair.solver_manifolds() {
            contacts += manifold.data.num_active_contacts();
        }
    }
    println!("{} {contacts}", times[times.len() / 2].as_secs_f64());
    Ok(())
}
