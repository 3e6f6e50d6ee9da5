//! The scene file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use signorini_formats::FormatError;
use signorini_formats::io::{Stamp, print_json, read_json, write_atomic};

use crate::Scene;

const STAMP: Stamp = Stamp { format: "ccp-scene", version: 3 };

impl Scene {
    /// Reads a scene file and checks the scene. One that gives no name takes the file's.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FormatError> {
        let scene = Self::read_unchecked(path.as_ref())?;
        scene.validate().map_err(|error| FormatError::new(&path, error))?;
        Ok(scene)
    }

    /// Writes a scene file, whole or not at all, from which a run gives the same bits. It holds the
    /// triangles of any mesh files, and so does not need them.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        write_atomic(path, |out| self.print(out))
    }

    /// What [`write`](Self::write) writes, to a stream.
    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let checked = self.loaded().and_then(|scene| scene.validate().map(|()| scene));
        let mut scene = checked.map_err(io::Error::other)?;
        if !scene.meshes.hulls.is_empty() {
            scene.to_mut().meshes.hulls.clear();
        }
        print_json(out, STAMP, &*scene)
    }

    /// The scene file and the mesh files that it needs. None of those is opened.
    pub(crate) fn files_of(path: &Path) -> Result<Vec<PathBuf>, FormatError> {
        let meshes = read_json::<Self>(path, STAMP)?.mesh_files(folder_of(path));
        Ok([path.to_path_buf()].into_iter().chain(meshes).collect())
    }

    pub(crate) fn read_unchecked(path: &Path) -> Result<Self, FormatError> {
        let mut scene: Self = read_json(path, STAMP)?;
        if scene.bodies.is_empty() {
            return Err(FormatError::new(path, "the scene has no \"bodies\""));
        }
        if let Some(stem) = path.file_stem().filter(|_| scene.name == Self::default().name) {
            scene.name = stem.to_string_lossy().into_owned();
        }
        scene.migrate(path);
        scene.load_meshes(folder_of(path)).map_err(|error| FormatError::new(path, error))?;
        Ok(scene)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
