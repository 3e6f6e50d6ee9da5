//! What an interrupted full run leaves for the next one.
//!
//! The files are MessagePack, because measurements hold NaN and infinity, which JSON cannot.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use signorini::formats::{FormatError, io};
use signorini::multibody::Simulation;

use crate::Result;

const FORMAT: &str = "signorini-unfinished";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: String,
    version: u32,
    /// Everything that the value depends on. A value of another context is never used.
    context: String,
    value: T,
}

/// The unfinished work of one experiment. With no folder it keeps nothing.
#[derive(Clone, Debug)]
pub(crate) struct Shelf {
    folder: Option<PathBuf>,
    /// The digest of the program. Another build may compute anything differently.
    build: String,
}

impl Shelf {
    /// It keeps work only for a `build`.
    pub fn new(results: &Path, experiment: &str, build: Option<String>) -> Self {
        let folder = build.is_some().then(|| results.join(".unfinished").join(experiment));
        Self { folder, build: build.unwrap_or_default() }
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        let name = key.replace(|symbol: char| !symbol.is_alphanumeric(), "-");
        Some(self.folder.as_ref()?.join(name).with_extension("msgpack"))
    }

    fn writable_path(&self, key: &str) -> Result<Option<PathBuf>> {
        if let Some(folder) = &self.folder {
            fs::create_dir_all(folder).map_err(|error| FormatError::new(folder, error))?;
        }
        Ok(self.path(key))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str, context: &str) -> Result<Option<T>> {
        let Some(path) = self.path(key).filter(|path| path.exists()) else { return Ok(None) };
        let bytes = fs::read(&path).map_err(|error| FormatError::new(&path, error))?;
        let damaged = |_| FormatError::new(&path, "cannot resume from it; use --restart");
        // The value of another build may be of another type.
        let stored: Stored<IgnoredAny> = rmp_serde::from_slice(&bytes).map_err(damaged)?;
        let fits = (&*stored.format, stored.version) == (FORMAT, VERSION)
            && stored.context == format!("{} {key} {context}", self.build);
        let value = fits.then(|| rmp_serde::from_slice::<Stored<T>>(&bytes).map_err(damaged));
        Ok(value.transpose()?.map(|stored| stored.value))
    }

    pub fn put<T: Serialize>(&self, key: &str, context: &str, value: &T) -> Result {
        let Some(path) = self.writable_path(key)? else { return Ok(()) };
        let context = format!("{} {key} {context}", self.build);
        let stored = Stored { format: FORMAT.into(), version: VERSION, context, value };
        let write = |out: &mut dyn std::io::Write| {
            rmp_serde::encode::write_named(out, &stored).map_err(std::io::Error::other)
        };
        Ok(io::write_atomic(path, write)?)
    }

    pub fn get_simulation<Log: DeserializeOwned>(
        &self,
        key: &str,
        context: &str,
    ) -> Result<Option<(Simulation, Log)>> {
        let (Some(path), Some((steps, log))) = (self.path(key), self.get(key, context)?) else {
            return Ok(None);
        };
        Ok(Some((Simulation::resume(checkpoint(&path, steps))?, log)))
    }

    /// The log names its checkpoint, and the one before goes last, so the two always match.
    pub fn put_simulation<Log: Serialize>(
        &self,
        key: &str,
        context: &str,
        simulation: &Simulation,
        log: &Log,
    ) -> Result {
        let Some(path) = self.writable_path(key)? else { return Ok(()) };
        let before = self.get::<(u64, IgnoredAny)>(key, context)?;
        simulation.save(checkpoint(&path, simulation.steps()))?;
        self.put(key, context, &(simulation.steps(), log))?;
        if let Some((steps, _)) = before.filter(|before| before.0 != simulation.steps()) {
            fs::remove_file(checkpoint(&path, steps))?;
        }
        Ok(())
    }

    pub fn clear(&self) -> Result {
        let Some(folder) = self.folder.as_ref().filter(|path| path.exists()) else { return Ok(()) };
        fs::remove_dir_all(folder).map_err(|error| FormatError::new(folder, error))?;
        // This fails, as it should, while another experiment is unfinished.
        drop(folder.parent().map(fs::remove_dir));
        Ok(())
    }
}

fn checkpoint(log: &Path, steps: u64) -> PathBuf {
    log.with_extension(format!("{steps}.json"))
}

#[cfg(test)]
mod tests {
    use signorini::{Law, Settings};

    use super::*;
    use crate::record::build_scene;

    #[test]
    fn the_last_checkpoint_comes_back_with_its_log_and_only_in_its_context() -> Result {
        let results = tempfile::tempdir()?;
        let shelf = Shelf::new(results.path(), "figure", Some("build".into()));
        let mut simulation = Simulation::new(build_scene("bowling")?)?;
        for log in [[1.0, 2.0], [f64::INFINITY, f64::NAN]] {
            simulation.step(&*crate::solver("pgs")?, Law::CONVEX, Settings::fixed_iterations(9))?;
            shelf.put_simulation("h = 0.1", "seed 1", &simulation, &log)?;
        }

        let get = |key, context| shelf.get_simulation::<[f64; 2]>(key, context);
        let (resumed, log) = get("h = 0.1", "seed 1")?.ok_or("nothing was kept")?;
        assert_eq!((resumed.steps(), resumed.bodies()), (2, simulation.bodies()));
        assert!(log[0].is_infinite() && log[1].is_nan());
        assert!(get("h = 0.1", "seed 2")?.is_none() && get("h = 0,1", "seed 1")?.is_none());
        assert_eq!(fs::read_dir(results.path().join(".unfinished/figure"))?.count(), 2);
        Ok(())
    }
}
