//! Joints and springs.

use serde::{Deserialize, Serialize};

use super::{Motion, is_default};
use crate::Vector;
use crate::error::{Checked, direction, finite, not_negative, require};

/// Which relative motions a joint forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum JointKind {
    /// Three rows keep the anchor common.
    Ball,
    /// Five rows leave the angle about the axis free.
    Revolute,
    /// Five rows leave the travel along the axis free.
    Prismatic,
    /// Six rows leave nothing free.
    Fixed,
    /// One row keeps the distance between two anchors; a motor or limits act on its change instead.
    Distance,
    /// One row keeps the anchor's travel along the axis at 0; a motor or limits act on it instead.
    /// Three guides with motors impose a trajectory on a point.
    Guide,
}

/// A joint between two bodies, which is satisfied as they stand at time 0.
///
/// Its *coordinate* is the angle, travel or change of distance of the second body relative to the
/// first since time 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Joint {
    /// For [`Scene::find_joint`](super::Scene::find_joint). It may be empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// What it forbids.
    #[serde(rename = "type")]
    pub kind: JointKind,
    /// The names of the two bodies, of which one may be [`WORLD`](super::WORLD).
    pub bodies: [String; 2],
    /// Where it is. By default the second body's centre of mass.
    #[serde(default, skip_serializing_if = "is_default")]
    pub anchor: Option<Vector>,
    /// The anchor on the first body, for a distance joint only.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_anchor: Option<Vector>,
    /// For a revolute, prismatic or guide joint. It turns with the first body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub axis: Option<Vector>,
    /// Imposes the coordinate, with one row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub motor: Option<Motion>,
    /// Stops at the least and the greatest coordinate, with a unilateral row each. A motor goes no
    /// farther either. A limit of 1e10 or more stands for none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Option<[f64; 2]>,
    /// Whether the two bodies still touch each other.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collide: bool,
    /// A torque or force along the coordinate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effort: Option<Motion>,
    /// Pulls the coordinate towards a target, in place of a motor.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drive: Option<Drive>,
    /// The greatest torque or force of the motor or drive.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_effort: Option<f64>,
    /// The greatest torque or force with which dry friction resists a change of the coordinate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub friction: f64,
    /// More such friction, as a function of time. Negative values count as 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub brake: Option<Motion>,
}

/// A proportional-derivative controller of a joint's coordinate q, stable at any gains. Its effort is
/// `stiffness·(target − q) + damping·d(target − q)/dt`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Drive {
    /// In N·m/rad or N/m.
    #[serde(default)]
    pub stiffness: f64,
    /// In N·m·s/rad or N·s/m.
    #[serde(default)]
    pub damping: f64,
    /// 0 unless given.
    #[serde(default = "at_rest")]
    pub target: Motion,
}

fn at_rest() -> Motion {
    Motion::Constant { value: 0.0 }
}

impl Joint {
    fn new(kind: JointKind, bodies: [&str; 2], anchor: Option<Vector>) -> Self {
        Self {
            name: String::new(),
            kind,
            bodies: bodies.map(String::from),
            anchor,
            first_anchor: None,
            axis: None,
            motor: None,
            limits: None,
            collide: false,
            effort: None,
            drive: None,
            max_effort: None,
            friction: 0.0,
            brake: None,
        }
    }

    /// A ball joint.
    pub fn ball(bodies: [&str; 2], anchor: impl Into<Vector>) -> Self {
        Self::new(JointKind::Ball, bodies, Some(anchor.into()))
    }

    /// A hinge.
    pub fn revolute(bodies: [&str; 2], anchor: impl Into<Vector>, axis: impl Into<Vector>) -> Self {
        let hinge = Self::new(JointKind::Revolute, bodies, Some(anchor.into()));
        Self { axis: Some(axis.into()), ..hinge }
    }

    /// A slider.
    pub fn prismatic(bodies: [&str; 2], axis: impl Into<Vector>) -> Self {
        Self { axis: Some(axis.into()), ..Self::new(JointKind::Prismatic, bodies, None) }
    }

    /// A weld.
    pub fn fixed(bodies: [&str; 2]) -> Self {
        Self::new(JointKind::Fixed, bodies, None)
    }

    /// A massless rod between a point of each body.
    pub fn distance(bodies: [&str; 2], anchors: [impl Into<Vector>; 2]) -> Self {
        let [first_anchor, anchor] = anchors.map(|anchor| Some(anchor.into()));
        Self { first_anchor, ..Self::new(JointKind::Distance, bodies, anchor) }
    }

    /// Holds a point of the second body in a plane across `axis`.
    pub fn guide(bodies: [&str; 2], anchor: impl Into<Vector>, axis: impl Into<Vector>) -> Self {
        Self { kind: JointKind::Guide, ..Self::revolute(bodies, anchor, axis) }
    }

    /// Adds a motor.
    pub fn with_motor(self, motion: Motion) -> Self {
        Self { motor: Some(motion), ..self }
    }

    /// Adds stops.
    pub fn with_limits(self, least: f64, greatest: f64) -> Self {
        Self { limits: Some([least, greatest]), ..self }
    }

    /// Names it.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Applies a torque or force along the coordinate.
    pub fn with_effort(self, effort: Motion) -> Self {
        Self { effort: Some(effort), ..self }
    }

    /// Adds a [`Drive`].
    pub fn with_drive(self, stiffness: f64, damping: f64, target: Motion) -> Self {
        Self { drive: Some(Drive { stiffness, damping, target }), ..self }
    }

    /// Bounds the torque or force of the motor or drive.
    pub fn with_max_effort(self, most: f64) -> Self {
        Self { max_effort: Some(most), ..self }
    }

    /// Adds dry friction.
    pub fn with_friction(self, friction: f64) -> Self {
        Self { friction, ..self }
    }

    /// Adds dry friction that changes with time.
    pub fn with_brake(self, brake: Motion) -> Self {
        Self { brake: Some(brake), ..self }
    }

    /// Whether something acts on its coordinate with a finite effort.
    pub(crate) fn yields(&self) -> bool {
        let pushes = self.effort.is_some() || self.drive.is_some() || self.max_effort.is_some();
        pushes || self.friction != 0.0 || self.brake.is_some()
    }

    /// Whether forces can change its coordinate.
    pub(crate) fn can_move(&self) -> bool {
        let is_open = match self.kind {
            JointKind::Ball | JointKind::Fixed => false,
            JointKind::Revolute | JointKind::Prismatic => true,
            JointKind::Distance | JointKind::Guide => self.yields() || self.limits.is_some(),
        };
        is_open && (self.motor.is_none() || self.max_effort.is_some())
    }

    fn check_actuators(&self) -> Checked {
        let has_coordinate = !matches!(self.kind, JointKind::Ball | JointKind::Fixed);
        let keys = "effort, drive, max_effort, friction or brake";
        require!(has_coordinate || !self.yields(), "this type takes no {keys}");
        require!(self.motor.is_none() || self.drive.is_none(), "give a motor or a drive, not both");
        let is_powered = self.motor.is_some() || self.drive.is_some();
        require!(is_powered || self.max_effort.is_none(), "max_effort needs a motor or a drive");
        not_negative("max_effort", self.max_effort.unwrap_or_default())?;
        not_negative("friction", self.friction)?;
        if let Some(Drive { stiffness, damping, target }) = &self.drive {
            not_negative("the drive's stiffness", *stiffness)?;
            not_negative("the drive's damping", *damping)?;
            require!(stiffness + damping > 0.0, "a drive needs a stiffness or a damping");
            target.check()?;
        }
        [&self.motor, &self.effort, &self.brake].into_iter().flatten().try_for_each(Motion::check)
    }

    pub(crate) fn check(&self) -> Checked {
        use JointKind::{Ball, Distance, Fixed, Guide, Prismatic, Revolute};
        finite("anchors", self.anchor.iter().chain(&self.first_anchor).flatten())?;
        let axial = matches!(self.kind, Revolute | Prismatic | Guide);
        require!(axial || self.axis.is_none(), "this type takes no axis");
        if axial {
            direction("axis", &self.axis.unwrap_or_default())?;
        }
        let paired = self.first_anchor.is_some() == (self.kind == Distance);
        require!(paired, "a distance joint needs a first_anchor, and no other type takes one");
        let plain = self.motor.is_none() && self.limits.is_none();
        require!(plain || !matches!(self.kind, Ball | Fixed), "this type takes no motor or limits");
        if let Some([least, greatest]) = self.limits {
            finite("limits", [&least, &greatest])?;
            require!(least <= greatest, "the limits {least} and {greatest} are in the wrong order");
        }
        self.check_actuators()
    }
}

/// A linear spring and damper between a point of each of two bodies.
///
/// It is stable at any stiffness and damping. A stiff one becomes rows with compliance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Spring {
    /// The names of the two bodies, of which one may be [`WORLD`](super::WORLD).
    pub bodies: [String; 2],
    /// The point of each.
    pub anchors: [Vector; 2],
    /// In N/m.
    pub stiffness: f64,
    /// In N·s/m.
    #[serde(default)]
    pub damping: f64,
    /// The length at rest. By default the length at time 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub length: Option<f64>,
}

impl Spring {
    /// An undamped spring that is at rest at time 0.
    pub fn new(bodies: [&str; 2], anchors: [impl Into<Vector>; 2], stiffness: f64) -> Self {
        let (bodies, anchors) = (bodies.map(String::from), anchors.map(Into::into));
        Self { bodies, anchors, stiffness, damping: 0.0, length: None }
    }

    pub(crate) fn check(&self) -> Checked {
        finite("anchors", self.anchors.iter().flatten())?;
        not_negative("stiffness", self.stiffness)?;
        not_negative("damping", self.damping)?;
        not_negative("length", self.length.unwrap_or_default())
    }
}
