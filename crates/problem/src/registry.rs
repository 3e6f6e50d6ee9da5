//! Solvers by name.

use std::sync::Arc;

use crate::{OptionError, Options, Parameter, Solver};

type Builder = dyn Fn(&mut Options) -> Result<Box<dyn Solver>, OptionError> + Send + Sync;

/// A named solver in a [`Registry`].
#[derive(Clone)]
pub struct Entry {
    name: String,
    summary: String,
    build: Arc<Builder>,
}

impl Entry {
    /// The name that selects it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One line on what it is.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// Its parameters, with their defaults.
    pub fn parameters(&self) -> Vec<Parameter> {
        let mut options = Options::default();
        // Reading declares the parameters; the solver itself is not wanted.
        drop((self.build)(&mut options));
        options.parameters().to_vec()
    }
}

/// Turns a specification such as `pgs:omega=0.8,order=colored` into a solver.
#[derive(Clone, Default)]
pub struct Registry {
    entries: Vec<Entry>,
}

impl Registry {
    /// Adds a solver, in place of any other of that name. `build` reads its parameters.
    #[must_use]
    pub fn with<S: Solver + 'static>(
        mut self,
        name: &str,
        summary: &str,
        build: impl Fn(&mut Options) -> Result<S, OptionError> + Send + Sync + 'static,
    ) -> Self {
        let build: Arc<Builder> = Arc::new(move |options| Ok(Box::new(build(options)?)));
        self.entries.retain(|entry| entry.name != name);
        self.entries.push(Entry { name: name.into(), summary: summary.into(), build });
        self
    }

    /// The solvers, in the order they were added.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The solver that `name` or `name:key=value,key=value` describes.
    pub fn build(&self, spec: &str) -> Result<Box<dyn Solver>, OptionError> {
        let (name, words) = spec.split_once(':').unwrap_or((spec, ""));
        let Some(entry) = self.entries.iter().find(|entry| entry.name == name.trim()) else {
            let known: Vec<&str> = self.entries.iter().map(Entry::name).collect();
            return Err(OptionError::unknown("solver", name, &known));
        };
        let build = || {
            let mut options = Options::parse(words.split(',').filter(|word| !word.is_empty()))?;
            let solver = (entry.build)(&mut options)?;
            options.finish().map(|()| solver)
        };
        build().map_err(|error| OptionError::new(format!("solver {name}: {error}")))
    }
}
