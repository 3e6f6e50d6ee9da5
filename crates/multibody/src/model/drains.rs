//! Which sinks take which bodies.

use std::collections::{BTreeSet, HashMap};

use super::{BodyModel, each, names};
use crate::Scene;
use crate::error::{Checked, finite, require};

/// A sink, with the index of the source that it feeds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drain {
    pub below: f64,
    pub source: Option<usize>,
}

/// For each group that a sink takes: its sinks in the scene's order, and its loose movable bodies.
pub(super) type Drains = Vec<(Vec<Drain>, Vec<u32>)>;

/// Checks the sources and the sinks too.
pub(super) fn drains(scene: &Scene, bodies: &[BodyModel]) -> Checked<Drains> {
    for (name, source) in &scene.sources {
        require!(!name.is_empty(), "a source needs a name");
        source.check().map_err(|error| error.within(format!("source {name:?}")))?;
    }
    if scene.sinks.is_empty() {
        return Ok(Vec::new());
    }
    let groups: BTreeSet<&str> = scene.bodies.iter().map(|body| body.group.as_str()).collect();
    let sources: Vec<&String> = scene.sources.keys().collect();
    let drains = each("sink", &scene.sinks, |sink| {
        finite("below", [&sink.below])?;
        names::known_group(&sink.group, &groups)?;
        names::known("source", &sink.source, &scene.sources)?;
        Ok(Drain { below: sink.below, source: sources.binary_search(&&sink.source).ok() })
    })?;

    let places: HashMap<&str, usize> = groups.into_iter().zip(0..).collect();
    let mut of_groups: Drains = vec![Default::default(); places.len()];
    for (sink, drain) in scene.sinks.iter().zip(drains) {
        let own = places.get(sink.group.as_str()).map_or(0..0, |&place| place..place + 1);
        let taken = if sink.group.is_empty() { 0..places.len() } else { own };
        of_groups[taken].iter_mut().for_each(|group| group.0.push(drain));
    }
    for (index, (described, body)) in (0..).zip(scene.bodies.iter().zip(bodies)) {
        if body.is_movable() && body.attachments == 0 {
            of_groups[places[described.group.as_str()]].1.push(index);
        }
    }
    of_groups.retain(|group| !group.0.is_empty());
    Ok(of_groups)
}
