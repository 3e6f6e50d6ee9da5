//! Saves a run, and resumes it to the same bits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use signorini_formats::FormatError;
use signorini_formats::io::{Stamp, print_json, read_json, write_atomic};

use super::carried::{Carried, Carry};
use super::demands::Demands;
use super::reactions::Reactions;
use super::state::State;
use super::{Moment, Simulation};
use crate::error::{Checked, finite, require};
use crate::model::Model;
use crate::scene::is_zero;
use crate::{Contact, ContactForce, JointState, Scene, SceneError, Vector};

const STAMP: Stamp = Stamp { format: "ccp-checkpoint", version: 3 };

/// How far from 1 the norm of a stored orientation may be.
const UNIT_TOLERANCE: f64 = 1e-9;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved<'a> {
    scene: Cow<'a, Scene>,
    state: Cow<'a, State>,
    contacts: Vec<SavedContact>,
    /// Of the last step. Versions 1 and 2 lack them.
    #[serde(default)]
    forces: SavedForces,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedForces {
    contacts: Vec<ContactForce>,
    joints: Vec<JointState>,
}

/// Contacts follow from the state, so this only says whose impulse it is. A release that finds
/// other contacts, or lists them in another order, can still use it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedContact {
    bodies: [u32; 2],
    point: Vector,
    impulse: Vector,
    /// Of rolling and spinning friction.
    #[serde(default, skip_serializing_if = "is_zero")]
    moment: Vector,
    #[serde(default, skip_serializing_if = "is_zero")]
    bending: Vector,
}

impl Simulation {
    /// Writes the scene and its state to one file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        write_atomic(path, |out| self.print_checkpoint(out))
    }

    /// What [`save`](Self::save) writes, to a stream.
    pub fn print_checkpoint(&self, out: &mut dyn Write) -> io::Result<()> {
        let (scene, state) = (Cow::Borrowed(&self.scene), Cow::Borrowed(&self.now.state));
        let keep = |(index, &Contact { bodies, point, .. })| {
            let Carry { impulse, moment, bending } = self.now.carried.of(index);
            SavedContact { bodies, point, impulse, moment, bending }
        };
        let contacts = self.contacts().iter().enumerate().map(keep).collect();
        let forces =
            SavedForces { contacts: self.contact_forces(), joints: self.last.joints.clone() };
        print_json(out, STAMP, &Saved { scene, state, contacts, forces })
    }

    /// The simulation that [`save`](Self::save) wrote. With the same solver and settings it goes on
    /// exactly as that one would have.
    pub fn resume(path: impl AsRef<Path>) -> Result<Self, FormatError> {
        let mut saved: Saved = read_json(&path, STAMP)?;
        saved.scene.to_mut().migrate(path.as_ref());
        restore(saved).map_err(|error| FormatError::new(path.as_ref(), error))
    }
}

fn restore(Saved { scene, state, contacts, forces }: Saved) -> Checked<Simulation> {
    let (scene, mut state) = (scene.into_owned(), state.into_owned());
    let model = Model::new(&scene)?;
    let count = scene.bodies.len();
    if state.coordinates.is_empty() {
        let likely = |joint| Demands::new(&scene, &state, joint).likely_coordinate();
        state.coordinates = (0..scene.joints.len()).map(likely).collect();
    }
    let mut waiting = state.queues.iter().flat_map(|queue| &queue.waiting);
    let fits = state.bodies.len() == count
        && state.coordinates.len() == scene.joints.len()
        && state.queues.len() == scene.sources.len()
        && waiting.all(|&body| (body as usize) < count)
        && forces.contacts.iter().flat_map(|it| it.bodies).all(|body| (body as usize) < count);
    require!(fits, "the state does not belong to the scene");
    require!(state.steps <= i64::MAX as u64, "the count of steps is out of range");
    for (index, body) in state.bodies.iter().enumerate() {
        let unit = (body.orientation.quaternion().norm() - 1.0).abs() <= UNIT_TOLERANCE;
        require!(unit, "the orientation of body {index} is not a unit quaternion");
        finite("positions", [&body.position.norm_squared()])?;
    }
    let mut now = Moment::new(&scene, &model, state, None).map_err(SceneError::new)?;
    now.carried = restore_impulses(contacts, &now.contacts);
    Ok(Simulation { scene, model, now, last: Reactions::listed(&forces.contacts, forces.joints) })
}

/// Gives each saved impulse to the nearest contact of the same bodies that has none yet.
fn restore_impulses(saved: Vec<SavedContact>, contacts: &[Contact]) -> Carried {
    let mut heirs = Vec::new();
    let mut open: HashMap<[u32; 2], Vec<usize>> = HashMap::new();
    for (index, contact) in contacts.iter().enumerate() {
        open.entry(contact.bodies).or_default().push(index);
    }
    for SavedContact { bodies, point, impulse, moment, bending } in saved {
        let Some(own) = open.get_mut(&bodies) else { continue };
        let distance = |at: &usize| (contacts[own[*at]].point - point).norm_squared();
        if let Some(nearest) = (0..own.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            heirs.push((own.remove(nearest) as u32, Carry { impulse, moment, bending }));
        }
    }
    Carried::new(contacts.len(), &heirs)
}
