//! Bodies, and the loads on them.

use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};

use super::{Motion, Shape, is_default, is_zero};
use crate::Vector;
use crate::error::{Checked, direction, finite, positive, require};

/// An inertia tensor may differ from its transpose by this share of its largest entry.
const SYMMETRY: f64 = 1e-6;

/// A rigid body as it is at time 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Body {
    /// What joints, springs and loads call it. Unique, unless empty.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// A tag that many bodies may share, for colouring, measuring and filtering contacts.
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    /// Its shape.
    pub shape: Shape,
    /// One of the scene's named materials; empty for the scene's own.
    #[serde(skip_serializing_if = "is_default")]
    pub material: String,
    /// What moves it.
    #[serde(skip_serializing_if = "is_default")]
    pub mobility: Mobility,
    /// By default the shape's volume times the material's density.
    #[serde(skip_serializing_if = "is_default")]
    pub mass: Option<f64>,
    /// The moments about the body's axes through its centre of mass. By default, the inertia of the
    /// shape filled evenly.
    #[serde(skip_serializing_if = "is_default")]
    pub inertia: Option<Box<Vector>>,
    /// The whole symmetric tensor by rows, in place of `inertia`.
    #[serde(skip_serializing_if = "is_default")]
    pub inertia_tensor: Option<Box<[[f64; 3]; 3]>>,
    /// How far the convex pieces of its meshes may stray from their surface, as a share of the diagonal
    /// of the box around each mesh; 0.02 by default.
    #[serde(skip_serializing_if = "is_default")]
    pub mesh_accuracy: Option<f64>,
    /// In the body's frame. By default the shape's centroid.
    #[serde(skip_serializing_if = "is_default")]
    pub center_of_mass: Option<Box<Vector>>,
    /// The origin of the body's frame.
    #[serde(skip_serializing_if = "is_zero")]
    pub position: Vector,
    /// The rotation of the body's frame.
    #[serde(skip_serializing_if = "is_zero")]
    pub rotation: Vector,
    /// Of the centre of mass.
    #[serde(skip_serializing_if = "is_zero")]
    pub velocity: Vector,
    /// In world axes.
    #[serde(skip_serializing_if = "is_zero")]
    pub angular_velocity: Vector,
    /// The source in which it waits to be poured; empty if it is there from the start.
    #[serde(skip_serializing_if = "is_default")]
    pub source: String,
}

/// What moves a body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mobility {
    /// Forces and impulses.
    #[default]
    Movable,
    /// Nothing.
    Fixed,
    /// These movements, applied in order to its starting pose, whatever stands in the way.
    Driven(Vec<Movement>),
}

/// One component of a driven body's motion. Axes are fixed in the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Movement {
    /// Along an axis.
    Translate {
        /// The direction.
        axis: Vector,
        /// The distance.
        motion: Motion,
    },
    /// About an axis through the body's origin.
    Rotate {
        /// The direction.
        axis: Vector,
        /// The angle.
        motion: Motion,
    },
}

impl Body {
    /// A movable body at rest at the origin.
    pub fn new(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// A body that never moves.
    pub fn fixed(shape: Shape) -> Self {
        Self { mobility: Mobility::Fixed, ..Self::new(shape) }
    }

    /// A body that follows these movements.
    pub fn driven(shape: Shape, movements: impl Into<Vec<Movement>>) -> Self {
        Self { mobility: Mobility::Driven(movements.into()), ..Self::new(shape) }
    }

    /// Sets the name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the group.
    pub fn in_group(self, group: impl Into<String>) -> Self {
        Self { group: group.into(), ..self }
    }

    /// Sets the material.
    pub fn made_of(self, material: impl Into<String>) -> Self {
        Self { material: material.into(), ..self }
    }

    /// Sets the mass.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass: Some(mass), ..self }
    }

    /// Sets the moments of inertia.
    pub fn with_inertia(self, moments: impl Into<Vector>) -> Self {
        Self { inertia: Some(Box::new(moments.into())), ..self }
    }

    /// Sets the whole inertia tensor, by rows.
    pub fn with_inertia_tensor(self, rows: [[f64; 3]; 3]) -> Self {
        Self { inertia_tensor: Some(rows.into()), ..self }
    }

    /// Sets the centre of mass, in the body's frame.
    pub fn with_center_of_mass(self, center: impl Into<Vector>) -> Self {
        Self { center_of_mass: Some(Box::new(center.into())), ..self }
    }

    /// Sets the position.
    pub fn at(self, position: impl Into<Vector>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Sets the rotation.
    pub fn rotated(self, rotation: impl Into<Vector>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }

    /// Sets the velocity.
    pub fn moving(self, velocity: impl Into<Vector>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    /// Sets the angular velocity.
    pub fn spinning(self, angular_velocity: impl Into<Vector>) -> Self {
        Self { angular_velocity: angular_velocity.into(), ..self }
    }

    /// Makes the body wait in this source.
    pub fn poured_from(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// Whether forces and impulses move it.
    pub fn is_movable(&self) -> bool {
        matches!(self.mobility, Mobility::Movable)
    }

    /// How messages speak of it.
    pub(crate) fn label(&self, index: usize) -> String {
        if self.name.is_empty() { format!("body {index}") } else { format!("body {:?}", self.name) }
    }

    pub(crate) fn given_inertia(&self) -> Option<Matrix3<f64>> {
        let tensor =
            self.inertia_tensor.as_deref().map(|&rows| Matrix3::from(rows).symmetric_part());
        tensor.or(self.inertia.as_deref().map(Matrix3::from_diagonal))
    }

    pub(super) fn has_mass_without_meshes(&self) -> bool {
        use Shape::{Mesh, Plane, Revolution};
        let mut found = self.mass.is_some() && self.given_inertia().is_some();
        self.shape.for_each_leaf(&Default::default(), &mut |leaf, _| {
            found |= !matches!(leaf, Plane { .. } | Revolution { .. } | Mesh(_));
        });
        found
    }

    pub(crate) fn check(&self) -> Checked {
        self.shape.check()?;
        if let Some(tensor) = self.inertia_tensor.as_deref().map(|&rows| Matrix3::from(rows)) {
            require!(self.inertia.is_none(), "give either inertia or inertia_tensor, not both");
            finite("inertia_tensor", &tensor)?;
            let is_symmetric = (tensor - tensor.transpose()).amax() <= SYMMETRY * tensor.amax();
            require!(is_symmetric, "inertia_tensor must be symmetric");
            require!(tensor.cholesky().is_some(), "inertia_tensor must be positive definite");
        }
        if let Some(accuracy) = self.mesh_accuracy {
            require!(
                (1e-4..=1.0).contains(&accuracy),
                "mesh_accuracy is {accuracy}; it must be from 0.0001 to 1"
            );
        }
        self.mass.map_or(Ok(()), |mass| positive("mass", mass))?;
        self.inertia
            .as_deref()
            .into_iter()
            .flatten()
            .try_for_each(|&moment| positive("inertia", moment))?;
        finite("center_of_mass", self.center_of_mass.as_deref().into_iter().flatten())?;
        finite("position and rotation", self.position.iter().chain(&self.rotation))?;
        let speeds = || self.velocity.iter().chain(&self.angular_velocity);
        finite("velocities", speeds())?;
        let idle = speeds().all(|&speed| speed == 0.0) && self.source.is_empty();
        require!(self.is_movable() || idle, "only a movable body takes a velocity or a source");
        if let Mobility::Driven(movements) = &self.mobility {
            for Movement::Translate { axis, motion } | Movement::Rotate { axis, motion } in
                movements
            {
                direction("axis", axis).and(motion.check())?;
            }
        }
        Ok(())
    }
}

/// A force at a body's centre of mass, and a torque.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Load {
    /// The body's name.
    pub body: String,
    /// In newtons.
    pub force: Vector,
    /// In newton metres.
    pub torque: Vector,
    /// Whether both are in the body's axes, and turn with it.
    pub local: bool,
    /// A factor on both that varies with time.
    pub scale: Option<Motion>,
}

impl Load {
    /// A constant force and torque in world axes.
    pub fn new(body: &str, force: impl Into<Vector>, torque: impl Into<Vector>) -> Self {
        Self { body: body.into(), force: force.into(), torque: torque.into(), ..Self::default() }
    }

    pub(crate) fn check(&self) -> Checked {
        finite("force and torque", self.force.iter().chain(&self.torque))?;
        self.scale.iter().try_for_each(Motion::check)
    }
}
