//! Where bodies enter and leave a scene.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::Vector;
use crate::error::{Checked, finite, not_negative, positive, require};

/// A part of space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Region {
    /// A cuboid along the world's axes.
    Box {
        /// Its least corner.
        min: Vector,
        /// Its greatest corner.
        max: Vector,
    },
    /// An upright cylinder, or a ring.
    Cylinder {
        /// The centre of its bottom.
        base: Vector,
        /// Its height.
        height: f64,
        /// Its outer radius.
        radius: f64,
        /// The radius of the hole.
        #[serde(default)]
        inner_radius: f64,
    },
}

/// Pours the bodies that wait in it, in turn, at random places where they are clear of every body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Source {
    /// Where their centres appear.
    pub region: Region,
    /// The most bodies per second. By default, as many as find room.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rate: Option<f64>,
    /// Their velocity on entering.
    #[serde(default)]
    pub velocity: Vector,
    /// The time at which it opens.
    #[serde(default)]
    pub start: f64,
}

impl Source {
    /// Pours bodies at rest, from time 0, as fast as there is room.
    pub fn new(region: Region) -> Self {
        Self { region, rate: None, velocity: Vector::zeros(), start: 0.0 }
    }

    pub(crate) fn check(&self) -> Checked {
        match self.region {
            Region::Box { min, max } => {
                finite("the region", min.iter().chain(&max))?;
                require!(min <= max, "the region's min exceeds its max");
            }
            Region::Cylinder { base, height, radius, inner_radius } => {
                finite("the region", base.iter().chain([&radius]))?;
                not_negative("height", height).and(not_negative("inner_radius", inner_radius))?;
                require!(inner_radius <= radius, "the region's inner_radius exceeds its radius");
            }
        }
        self.rate.map_or(Ok(()), |rate| positive("rate", rate))?;
        finite("velocity and start", self.velocity.iter().chain([&self.start]))
    }
}

/// Takes movable bodies out of the scene when they have fallen far enough. It spares those that a
/// joint or a spring holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sink {
    /// The height below which a centre of mass is taken.
    pub below: f64,
    /// The only group it takes; empty for all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: String,
    /// The source that pours them again; empty if they are gone for good.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: String,
}

impl Sink {
    /// Removes every body below this height.
    pub fn below(height: f64) -> Self {
        Self { below: height, group: String::new(), source: String::new() }
    }

    /// Sends the bodies of `group` below this height back to `source`.
    pub fn recirculating(height: f64, group: &str, source: &str) -> Self {
        Self { below: height, group: group.into(), source: source.into() }
    }
}
