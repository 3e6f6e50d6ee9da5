//! What a scene keeps of its meshes, so that files are read and solids decomposed only once.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use nalgebra::{Isometry3, Point3};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::mesh_file::read_mesh;
use super::{Body, Mesh, Region, Scene, Shape};
use crate::error::Checked;
use crate::geometry::{Closed, Surface, decompose, encloses};
use crate::{SceneError, Vector};

/// The accuracy of a body that gives none.
const ACCURACY: f64 = 0.02;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Meshes {
    /// By the name that shapes give them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Surface>,
    /// The points of the convex pieces of each solid mesh, before scaling, by [`Keys::of`]. A mesh that
    /// has none is a wall.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hulls: BTreeMap<String, Vec<Vec<Vector>>>,
}

/// Hulls follow from the rest, and do not tell scenes apart.
impl PartialEq for Meshes {
    fn eq(&self, other: &Self) -> bool {
        self.files == other.files
    }
}

impl Meshes {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.hulls.is_empty()
    }

    /// The triangles of a mesh, before scaling; `None` for a file that is not read.
    pub fn surface(&self, mesh: &Mesh) -> Option<Cow<'_, Surface>> {
        if !mesh.file.is_empty() {
            return self.files.get(&mesh.file).map(Cow::Borrowed);
        }
        let (vertices, triangles) = (mesh.vertices.clone(), mesh.triangles.clone());
        Some(Cow::Owned(Surface { vertices, triangles }))
    }
}

/// Names meshes by their content, so that hulls never outlive a change to it.
#[derive(Default)]
pub(crate) struct Keys {
    of_files: HashMap<String, String>,
}

impl Keys {
    /// The key of the hulls of `mesh`, a shape of `body` that has this surface.
    pub fn of(&mut self, body: &Body, mesh: &Mesh, surface: &Surface) -> String {
        let digest = || {
            let mut digest = Sha256::new();
            surface.vertices.iter().flatten().for_each(|value| digest.update(value.to_le_bytes()));
            surface.triangles.iter().flatten().for_each(|index| digest.update(index.to_le_bytes()));
            digest.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        let digest = match mesh.file.is_empty() {
            true => digest(),
            false => self.of_files.entry(mesh.file.clone()).or_insert_with(digest).clone(),
        };
        format!("{digest}-{}", body.mesh_accuracy.unwrap_or(ACCURACY))
    }
}

/// The meshes of a body that need loading, with their poses in its frame.
fn meshes_of(body: &Body) -> Vec<(&Mesh, Isometry3<f64>)> {
    let mut found = Vec::new();
    body.shape.for_each_leaf(&Isometry3::identity(), &mut |leaf, pose| match leaf {
        Shape::Mesh(mesh) if body.is_movable() || !mesh.file.is_empty() => {
            found.push((&**mesh, *pose));
        }
        _ => {}
    });
    found
}

impl Scene {
    /// The mesh files that it does not hold yet, with relative paths from `folder`.
    pub(crate) fn mesh_files(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let files = self.bodies.iter().flat_map(meshes_of).map(|(mesh, _)| &mesh.file);
        let is_unread = |file: &&String| !file.is_empty() && !self.meshes.files.contains_key(*file);
        files.filter(is_unread).map(|file| folder.join(file)).collect()
    }

    /// Reads the mesh files that it does not hold yet, with relative paths from `folder`, and
    /// decomposes the closed meshes of movable bodies.
    pub(crate) fn load_meshes(&mut self, folder: &Path) -> Checked {
        let (mut meshes, mut keys) = (std::mem::take(&mut self.meshes), Keys::default());
        for (index, body) in self.bodies.iter().enumerate() {
            for (mesh, pose) in meshes_of(body) {
                let loaded = body
                    .check()
                    .and_then(|()| self.load(index, mesh, &pose, folder, &mut meshes, &mut keys));
                loaded.map_err(|error| error.within(body.label(index)))?;
            }
        }
        self.meshes = meshes;
        Ok(())
    }

    /// This scene with its meshes loaded, and relative paths taken from the working directory.
    pub(crate) fn loaded(&self) -> Checked<Cow<'_, Self>> {
        let mut scene = Cow::Borrowed(self);
        if self.bodies.iter().any(|body| !meshes_of(body).is_empty()) {
            scene.to_mut().load_meshes(Path::new(""))?;
        }
        Ok(scene)
    }

    fn load(
        &self,
        index: usize,
        mesh: &Mesh,
        pose: &Isometry3<f64>,
        folder: &Path,
        meshes: &mut Meshes,
        keys: &mut Keys,
    ) -> Checked {
        let body = &self.bodies[index];
        let file = Some(&mesh.file).filter(|file| !file.is_empty());
        if let Some(file) = file.filter(|file| !meshes.files.contains_key(*file)) {
            let surface = read_mesh(&folder.join(file));
            meshes
                .files
                .insert(file.clone(), surface.map_err(|error| SceneError::new(error.to_string()))?);
        }
        let Some(surface) = meshes.surface(mesh).filter(|_| body.is_movable()) else {
            return Ok(());
        };
        let key = keys.of(body, mesh, &surface);
        if meshes.hulls.contains_key(&key) {
            return Ok(());
        }
        // A mesh that is written out, on a body that has a mass without it, may be a moving container.
        let may_be_wall = file.is_none() && body.has_mass_without_meshes();
        let closed = super::shape::check_mesh(&surface.vertices, &surface.triangles)
            .and_then(|()| surface.close());
        let hulls = match closed {
            Ok(solid) if may_be_wall && self.holds_others(index, &solid, mesh.scale, pose) => {
                return Ok(());
            }
            Err(_) if may_be_wall => return Ok(()),
            solid => {
                solid.and_then(|solid| decompose(&solid, body.mesh_accuracy.unwrap_or(ACCURACY)))
            }
        };
        let named = |error: SceneError| {
            file.map_or(error.clone(), |file| error.within(folder.join(file).display()))
        };
        meshes.hulls.insert(key, hulls.map_err(named)?);
        Ok(())
    }

    /// Whether another movable body starts, or a source pours, within this mesh of a body.
    fn holds_others(
        &self,
        index: usize,
        solid: &Closed,
        scale: f64,
        pose: &Isometry3<f64>,
    ) -> bool {
        let own = &self.bodies[index];
        let pose = Isometry3::new(own.position, own.rotation) * pose;
        let starts = |&(other, body): &(usize, &Body)| {
            other != index && body.is_movable() && body.source.is_empty()
        };
        let bodies = self.bodies.iter().enumerate().filter(starts).map(|(_, body)| body.position);
        let sources = self.sources.values().map(|source| match source.region {
            Region::Box { min, max } => (min + max) * 0.5,
            Region::Cylinder { base, height, .. } => base + Vector::z() * (0.5 * height),
        });
        bodies.chain(sources).any(|place| {
            let point = pose.inverse_transform_point(&Point3::from(place)).coords / scale;
            let is_near = (point - solid.moments.centroid).norm() <= solid.diagonal;
            is_near && solid.lumps.iter().any(|lump| encloses(&solid.vertices, lump, &point))
        })
    }
}
