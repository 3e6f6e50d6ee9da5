//! The multibody engine against closed forms and independent methods.

mod actuators;
mod boxes;
mod collision;
mod conservation;
mod dynamics;
mod energy;
mod forces;
mod hulls;
mod jacobians;
mod joints;
mod keeping;
mod large;
mod mesh_files;
mod meshes;
mod motions;
mod particles;
mod paths;
#[cfg(feature = "pictures")]
mod pictures;
mod random;
mod refusals;
mod runs;
mod scene_file;
mod scenes;
mod shells;
mod springs;
mod support;
