//! Seeing a simulation: pictures and animations (feature `pictures`), and series for ParaView.

mod figure;
#[cfg(feature = "pictures")]
mod picture;
mod surface;
mod vtk;

use nalgebra::Isometry3;

#[cfg(feature = "pictures")]
pub use picture::{Coloring, Picture, View, write_gif};
pub use vtk::VtkSeries;

use crate::Simulation;

/// What a picture needs of one instant, at 36 bytes a body.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "pictures"), allow(dead_code))]
pub struct Snapshot {
    time: f64,
    bodies: Vec<Placed>,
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
        Self { time, bodies: bodies.into_iter().map(place).collect() }
    }

    /// The simulation as it is now.
    pub fn of(simulation: &Simulation) -> Self {
        let present = simulation.bodies().iter().enumerate().filter(|(_, state)| state.present);
        let bodies =
            present.map(|(index, state)| (index, simulation.pose(index), state.velocity.norm()));
        Self::new(simulation.time(), bodies)
    }
}

/// The distinct values of `names`, in the order of their first appearance.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}
