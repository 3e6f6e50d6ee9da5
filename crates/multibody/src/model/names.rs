//! Resolves the names by which the parts of a scene refer to each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use signorini_problem::{OptionError, nearest};

use crate::error::{Checked, require};
use crate::{Scene, SceneError, WORLD};

/// The named bodies of a scene.
pub(super) struct Names<'a> {
    scene: &'a Scene,
    indices: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    pub fn new(scene: &'a Scene) -> Checked<Self> {
        let mut indices = HashMap::new();
        let names = scene.bodies.iter().map(|body| body.name.as_str()).enumerate();
        for (index, name) in names.filter(|(_, name)| !name.is_empty()) {
            require!(name != WORLD, "body {index}: the name {WORLD:?} is reserved");
            require!(indices.insert(name, index).is_none(), "two bodies are called {name:?}");
        }
        Ok(Self { scene, indices })
    }

    pub fn body(&self, name: &str) -> Checked<usize> {
        self.indices.get(name).copied().ok_or_else(|| {
            let names = self.scene.bodies.iter().map(|body| body.name.as_str());
            let near = nearest(name, names.chain([WORLD]).filter(|name| !name.is_empty()));
            let advice = near.map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
            SceneError::new(format!("there is no body called {name:?}{advice}"))
        })
    }

    /// The bodies at the two ends of a joint or a spring; `None` for the world.
    pub fn pair(&self, names: &[String; 2]) -> Checked<[Option<usize>; 2]> {
        let [first, second] = names;
        let end = |name: &str| if name == WORLD { Ok(None) } else { self.body(name).map(Some) };
        let pair = [end(first)?, end(second)?];
        require!(first != second, "it joins {first:?} to itself");
        let bodies = || pair.iter().flatten().map(|&index| &self.scene.bodies[index]);
        let acts = bodies().any(|body| body.is_movable());
        require!(acts, "neither {first:?} nor {second:?} is movable");
        let present = bodies().all(|body| body.source.is_empty());
        require!(present, "it cannot hold a body that waits in a source");
        Ok(pair)
    }
}

/// Fails unless `name` is empty or among `named`.
pub(super) fn known<T>(kind: &str, name: &str, named: &BTreeMap<String, T>) -> Checked {
    if name.is_empty() || named.contains_key(name) {
        return Ok(());
    }
    let names: Vec<&str> = named.keys().map(String::as_str).collect();
    Err(OptionError::unknown(kind, name, &names).into())
}

/// Fails if `name` looks like a misspelling of a group. A group may well have no bodies.
pub(super) fn known_group(name: &str, groups: &BTreeSet<&str>) -> Checked {
    if name.is_empty() || groups.contains(name) {
        return Ok(());
    }
    let near = nearest(name, groups.iter().copied());
    near.map_or(Ok(()), |near| Err(OptionError::unknown("group", name, &[near]).into()))
}
