//! The description of a scene: plain data, which is also the scene file and part of a checkpoint.
//!
//! Units are SI and angles are in radians. Places and axes are given in the world, as they are at
//! time 0. A rotation is a vector along its axis, as long as its angle.

mod body;
mod flow;
mod joint;
mod material;
mod mesh_file;
mod meshes;
mod migration;
mod motion;
mod shape;
mod solving;
mod stepping;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use body::{Body, Load, Mobility, Movement};
pub use flow::{Region, Sink, Source};
pub use joint::{Drive, Joint, JointKind, Spring};
pub use material::{Material, MaterialPair};
pub(crate) use meshes::{Keys, Meshes};
pub use motion::{Motion, RateTable};
pub(crate) use shape::check_mesh;
pub use shape::{Mesh, Part, Shape};
pub use solving::Solving;
pub use stepping::{Scheme, Stabilization, Stepping};

use crate::Vector;
use crate::error::{Checked, finite, require};

/// The name by which a joint or a spring holds on to the world.
pub const WORLD: &str = "world";

/// The acceleration of gravity, in m/s².
pub const GRAVITY: f64 = 9.81;

/// Bodies, what joins them, and how they are stepped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Scene {
    /// Names the problems that the scene generates.
    pub name: String,
    /// Along −z unless set.
    pub gravity: Vector,
    /// Seeds the places at which sources put bodies.
    pub seed: u64,
    /// The time step and the scheme.
    pub stepping: Stepping,
    /// How each step is solved unless the user asks otherwise.
    pub solving: Solving,
    /// The material of bodies that name none.
    pub material: Material,
    /// Further materials, by name.
    pub materials: BTreeMap<String, Material>,
    /// Exceptions to the rule that a contact takes the smaller friction and restitution.
    pub material_pairs: Vec<MaterialPair>,
    /// The bodies. Everything that reports on them keeps this order.
    pub bodies: Vec<Body>,
    /// Joints, with their motors and stops.
    pub joints: Vec<Joint>,
    /// Springs and dampers.
    pub springs: Vec<Spring>,
    /// Applied forces and torques.
    pub loads: Vec<Load>,
    /// Pairs of groups whose bodies pass through each other. A group may be paired with itself.
    pub no_contact: Vec<[String; 2]>,
    /// Where waiting bodies enter, by name.
    pub sources: BTreeMap<String, Source>,
    /// Where bodies leave.
    pub sinks: Vec<Sink>,
    #[serde(skip_serializing_if = "Meshes::is_empty")]
    pub(crate) meshes: Meshes,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new("scene")
    }
}

impl Scene {
    /// An empty scene under gravity.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            gravity: Vector::new(0.0, 0.0, -GRAVITY),
            seed: 1,
            stepping: Stepping::default(),
            solving: Solving::default(),
            material: Material::default(),
            materials: BTreeMap::new(),
            material_pairs: Vec::new(),
            bodies: Vec::new(),
            joints: Vec::new(),
            springs: Vec::new(),
            loads: Vec::new(),
            no_contact: Vec::new(),
            sources: BTreeMap::new(),
            sinks: Vec::new(),
            meshes: Meshes::default(),
        }
    }

    /// Adds a body and returns its index.
    pub fn add(&mut self, body: Body) -> usize {
        self.bodies.push(body);
        self.bodies.len() - 1
    }

    /// Adds a joint.
    pub fn join(&mut self, joint: Joint) {
        self.joints.push(joint);
    }

    /// The index of the body with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.bodies.iter().position(|body| body.name == name)
    }

    /// The index of the joint with this name.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| !name.is_empty() && joint.name == name)
    }

    /// The indices of the bodies in this group.
    pub fn group<'a>(&'a self, group: &'a str) -> impl Iterator<Item = usize> + 'a {
        (0..self.bodies.len()).filter(move |&index| self.bodies[index].group == group)
    }

    /// Checks what concerns no body in particular.
    pub(crate) fn check_settings(&self) -> Checked {
        finite("gravity", &self.gravity)?;
        let mut names = BTreeSet::new();
        for name in self.joints.iter().map(|joint| &joint.name).filter(|name| !name.is_empty()) {
            require!(names.insert(name), "two joints are named {name:?}");
        }
        self.stepping.check().map_err(|error| error.within("stepping"))?;
        self.solving.check().map_err(|error| error.within("solving"))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Unlike [`is_default`], tells −0 from 0, so that a saved scene keeps its bits.
pub(crate) fn is_zero(vector: &Vector) -> bool {
    vector.iter().all(|value| value.to_bits() == 0)
}
