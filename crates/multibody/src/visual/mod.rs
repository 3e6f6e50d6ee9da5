//! Seeing a simulation: pictures and animations (feature `pictures`), and series for ParaView.

mod figure;
#[cfg(feature = "pictures")]
mod picture;
mod surface;
mod vtk;

use nalgebra::{Isometry3, Vector3};

#[cfg(feature = "pictures")]
pub use picture::{Coloring, Picture, View, print_gif, write_gif};
pub use vtk::VtkSeries;

use crate::Simulation;

/// What a picture needs of one instant, at 36 bytes a body.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "pictures"), allow(dead_code))]
pub struct Snapshot {
    time: f64,
    bodies: Vec<Placed>,
    links: Vec<Link>,
}

/// A piece of a force chain: from a movable body's centre of mass to one of its contacts.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "pictures"), allow(dead_code))]
struct Link {
    ends: [Vector3<f32>; 2],
    /// Along the normal, in newtons.
    force: f32,
}

/// A body that is present.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "pictures"), allow(dead_code))]
struct Placed {
    index: u32,
    pose: Isometry3<f32>,
    speed: f32,
}

impl Snapshot {
    /// The bodies that are present at `time`: for each its index in the scene, the pose of its frame
    /// and its speed.
    pub fn new(time: f64, bodies: impl IntoIterator<Item = (usize, Isometry3<f64>, f64)>) -> Self {
        let place = |(index, pose, speed): (usize, Isometry3<f64>, f64)| Placed {
            index: index as u32,
            pose: pose.cast(),
            speed: speed as f32,
        };
        Self { time, bodies: bodies.into_iter().map(place).collect(), links: Vec::new() }
    }

    /// The simulation as it is now.
    pub fn of(simulation: &Simulation) -> Self {
        let present = simulation.bodies().iter().enumerate().filter(|(_, state)| state.present);
        let bodies =
            present.map(|(index, state)| (index, simulation.pose(index), state.velocity.norm()));
        Self::new(simulation.time(), bodies)
    }

    /// The same with the contact forces of the last step, which `Coloring::Forces` draws.
    pub fn with_forces(simulation: &Simulation) -> Self {
        let mut snapshot = Self::of(simulation);
        for contact in simulation.contact_forces() {
            let force = contact.force.dot(&contact.normal) as f32;
            for body in contact.bodies.map(|body| body as usize) {
                let state = &simulation.bodies()[body];
                if force > 0.0 && state.present && simulation.scene().bodies[body].is_movable() {
                    // The contact is where it was at the start of the step.
                    let point = contact.point + state.velocity * simulation.scene().stepping.step;
                    snapshot
                        .links
                        .push(Link { ends: [state.position.cast(), point.cast()], force });
                }
            }
        }
        snapshot
    }
}

/// The distinct values of `names`, in the order of their first appearance.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}
