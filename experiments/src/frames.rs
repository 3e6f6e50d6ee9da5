//! Pictures of a scene, drawn from a table of poses.

use serde::{Deserialize, Serialize};
use signorini::multibody::visual::{Picture, Snapshot, View};
use signorini::multibody::{Shape, Simulation, Vector};
use signorini::nalgebra::Isometry3;

use crate::record::build_scene;
use crate::{Data, Result, curves, table};

/// Significant digits kept: finer than a pixel.
const DIGITS: usize = 4;

/// One body at one instant: a row of a table that [`Data::frames`] draws.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pose {
    /// The instant.
    pub time_s: f64,
    /// Its index in the scene.
    pub body: usize,
    /// The place of its frame.
    pub x_m: f64,
    /// The place of its frame.
    pub y_m: f64,
    /// The place of its frame.
    pub z_m: f64,
    /// The rotation vector, which a sphere's picture does not need.
    turn_x: Option<f64>,
    turn_y: Option<f64>,
    turn_z: Option<f64>,
    speed_m_per_s: f64,
}

impl Pose {
    /// Every body that is present now. Rows may be dropped, as for those that a section hides.
    pub fn all(simulation: &Simulation) -> impl Iterator<Item = Self> {
        let present = simulation.bodies().iter().enumerate().filter(|(_, state)| state.present);
        present.map(|(body, state)| {
            let (pose, round) = (simulation.pose(body), |value| table::significant(value, DIGITS));
            let is_sphere = matches!(simulation.scene().bodies[body].shape, Shape::Sphere { .. });
            let [x_m, y_m, z_m] = pose.translation.vector.map(round).into();
            let turn: [f64; 3] = pose.rotation.scaled_axis().map(round).into();
            let [turn_x, turn_y, turn_z] = turn.map(|part| (!is_sphere).then_some(part));
            let (time_s, speed_m_per_s) = (simulation.time(), round(state.velocity.norm()));
            Self { time_s, body, x_m, y_m, z_m, turn_x, turn_y, turn_z, speed_m_per_s }
        })
    }

    fn placed(&self) -> (usize, Isometry3<f64>, f64) {
        let turn = [self.turn_x, self.turn_y, self.turn_z].map(Option::unwrap_or_default);
        let place = Vector::new(self.x_m, self.y_m, self.z_m);
        (self.body, Isometry3::new(place, turn.into()), self.speed_m_per_s)
    }
}

impl Data {
    /// A picture for each instant in a table of [`Pose`]s. Their bodies are those of the first
    /// scene that the experiment asked of its [`Lab`](crate::Lab).
    pub fn frames(&self, table: &str, view: &View) -> Result<Vec<Picture>> {
        let scene = build_scene(self.record.scenes.first().ok_or("no scene is recorded")?)?;
        let instants = curves(self.table::<Pose>(table)?, |pose| (pose.time_s, pose.placed()));
        let snapshots: Vec<_> =
            instants.into_iter().map(|(time, all)| Snapshot::new(time, all)).collect();
        Ok(view.draw_series(&scene, &snapshots))
    }
}
