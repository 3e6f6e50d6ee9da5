//! What a scene keeps of its meshes, so that files are read and solids decomposed only once.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use nalgebra::Isometry3;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::mesh_file::read_mesh;
use super::{Body, Mesh, Scene, Shape, check_mesh};
use crate::error::Checked;
use crate::geometry::{Surface, decompose};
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

/// The meshes of a body that need loading.
fn meshes_of(body: &Body) -> Vec<&Mesh> {
    let mut found = Vec::new();
    body.shape.for_each_leaf(&Isometry3::identity(), &mut |leaf, _| match leaf {
        Shape::Mesh(mesh) if body.is_movable() || !mesh.file.is_empty() => found.push(&**mesh),
        _ => {}
    });
    found
}

impl Scene {
    /// The mesh files that it does not hold yet, with relative paths from `folder`.
    pub(crate) fn mesh_files(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let files = self.bodies.iter().flat_map(meshes_of).map(|mesh| &mesh.file);
        let is_unread = |file: &&String| !file.is_empty() && !self.meshes.files.contains_key(*file);
        files.filter(is_unread).map(|file| folder.join(file)).collect()
    }

    /// Reads the mesh files that it does not hold yet, with relative paths from `folder`, and
    /// decomposes the closed meshes of movable bodies.
    pub(crate) fn load_meshes(&mut self, folder: &Path) -> Checked {
        let mut keys = Keys::default();
        for (index, body) in self.bodies.iter().enumerate() {
            for mesh in meshes_of(body) {
                let loaded =
                    body.check().and_then(|()| self.meshes.load(body, mesh, folder, &mut keys));
                loaded.map_err(|error| error.within(body.label(index)))?;
            }
        }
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
}

impl Meshes {
    fn load(&mut self, body: &Body, mesh: &Mesh, folder: &Path, keys: &mut Keys) -> Checked {
        let path = (!mesh.file.is_empty()).then(|| folder.join(&mesh.file));
        if let Some(path) = path.as_ref().filter(|_| !self.files.contains_key(&mesh.file)) {
            let surface = read_mesh(path).map_err(|error| SceneError::new(error.to_string()))?;
            self.files.insert(mesh.file.clone(), surface);
        }
        let Some(surface) = self.surface(mesh).filter(|_| body.is_movable() && !mesh.hollow) else {
            return Ok(());
        };
        let key = keys.of(body, mesh, &surface);
        if self.hulls.contains_key(&key) {
            return Ok(());
        }
        let closed =
            check_mesh(&surface.vertices, &surface.triangles).and_then(|()| surface.close());
        let hulls = match closed {
            // It cannot be a solid, and was written out on a body that needs none. A file's hole is a flaw.
            Err(_) if path.is_none() && body.has_mass_without_meshes() => return Ok(()),
            solid => solid.and_then(|it| decompose(&it, body.mesh_accuracy.unwrap_or(ACCURACY))),
        };
        let named =
            |error: SceneError| path.map_or(error.clone(), |path| error.within(path.display()));
        self.hulls.insert(key, hulls.map_err(named)?);
        Ok(())
    }
}
