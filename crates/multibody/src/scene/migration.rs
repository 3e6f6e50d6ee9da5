//! What a scene or a checkpoint of version 1 or 2 meant without saying so.

use std::path::Path;

use nalgebra::{Isometry3, Point3};
use serde::Deserialize;
use signorini_formats::io::read_text;

use super::{Mesh, Region, Scene, Shape, check_mesh};
use crate::Vector;
use crate::geometry::{Surface, encloses};

/// The first version of both formats that has the key `hollow`.
const WITH_HOLLOW: f64 = 3.0;

impl Scene {
    /// Up to version 2, a closed mesh was hollow if it was written out on a body that had a mass
    /// without it, and another movable body started or a source poured within it. This says so in a
    /// scene that was read from `path`.
    pub(crate) fn migrate(&mut self, path: &Path) {
        let mut is_old = None;
        for index in 0..self.bodies.len() {
            let (body, mut hollow) = (&self.bodies[index], Vec::new());
            let pose = Isometry3::new(body.position, body.rotation);
            body.shape.for_each_leaf(&pose, &mut |leaf, pose| {
                let Shape::Mesh(mesh) = leaf else { return };
                hollow.push(
                    body.is_movable()
                        && mesh.file.is_empty()
                        && body.has_mass_without_meshes()
                        && *is_old.get_or_insert_with(|| version(path) < WITH_HOLLOW)
                        && self.holds_others(index, mesh, pose),
                );
            });
            for (mesh, hollow) in self.bodies[index].shape.meshes_mut().into_iter().zip(hollow) {
                mesh.hollow |= hollow;
            }
        }
    }

    fn holds_others(&self, own: usize, mesh: &Mesh, pose: &Isometry3<f64>) -> bool {
        let surface =
            Surface { vertices: mesh.vertices.clone(), triangles: mesh.triangles.clone() };
        let closed = check_mesh(&mesh.vertices, &mesh.triangles).and_then(|()| surface.close());
        let Ok(solid) = closed else { return false };
        let others = self.bodies.iter().enumerate().filter(|(index, _)| *index != own);
        let bodies = others.map(|it| it.1).filter(|it| it.is_movable() && it.source.is_empty());
        let sources = self.sources.values().map(|source| match source.region {
            Region::Box { min, max } => (min + max) * 0.5,
            Region::Cylinder { base, height, .. } => base + Vector::z() * (0.5 * height),
        });
        bodies.map(|body| body.position).chain(sources).any(|place| {
            let point = pose.inverse_transform_point(&Point3::from(place)).coords / mesh.scale;
            let is_near = (point - solid.moments.centroid).norm() <= solid.diagonal;
            is_near && solid.lumps.iter().any(|lump| encloses(&solid.vertices, lump, &point))
        })
    }
}

/// Of a file that has been read once already. One that states none is of version 1.
fn version(path: &Path) -> f64 {
    #[derive(Deserialize)]
    struct Stamped {
        version: f64,
    }
    let stamped = read_text(path).ok().and_then(|text| serde_json::from_str(&text).ok());
    stamped.map_or(1.0, |Stamped { version }| version)
}
