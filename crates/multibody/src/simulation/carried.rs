//! What the contacts of a step inherit from those of the step before.

use fearless_simd::{Level, dispatch};
use signorini_problem::parallel;

use super::reactions::Reactions;
use super::{Moment, bending};
use crate::collision::{Heirs, turned};
use crate::{ContactState, Stepping, Vector};

/// What one contact inherits, in world axes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Carry {
    /// On the second body.
    pub impulse: Vector,
    /// The angular impulse of rolling and spinning friction.
    pub moment: Vector,
    /// What the curvature of its path adds to its velocity in a step.
    pub bending: Vector,
}

/// A [`Carry`] for each contact. Many carry nothing and few a moment, so only the rest take room.
#[derive(Clone, Debug, Default)]
pub(super) struct Carried {
    /// For each contact, its place in the list, of which the last is zero. Empty if nothing is carried.
    entries: Vec<u32>,
    list: Vec<Bequest>,
    /// One for each of the others, or none.
    moments: Vec<Vector>,
}

/// What one contact hands on, but for its moment.
#[derive(Clone, Copy, Debug, Default)]
struct Bequest {
    /// Its place among the loads, and the contact that inherits it.
    load: u32,
    heir: u32,
    impulse: Vector,
    bending: Vector,
}

impl Carried {
    /// For so many `contacts`, of which the `heirs` inherit.
    pub fn new(contacts: usize, heirs: &[(u32, Carry)]) -> Self {
        let bequest =
            |&(heir, Carry { impulse, bending, .. })| Bequest { load: 0, heir, impulse, bending };
        let moments = heirs.iter().map(|(_, carry)| carry.moment).collect();
        Self::indexed(contacts, heirs.iter().map(bequest).collect(), moments)
    }

    /// A contact that is named twice gets both impulses.
    fn indexed(contacts: usize, mut list: Vec<Bequest>, mut moments: Vec<Vector>) -> Self {
        let mut entries = vec![list.len() as u32; contacts];
        for at in 0..list.len() {
            let entry = &mut entries[list[at].heir as usize];
            let earlier = std::mem::replace(entry, at as u32) as usize;
            if earlier < at {
                list[at].impulse = list[earlier].impulse + list[at].impulse;
                if !moments.is_empty() {
                    moments[at] = moments[earlier] + moments[at];
                }
            }
        }
        list.reserve_exact(1);
        list.push(Bequest::default());
        Self { entries, list, moments }
    }

    /// What the contacts of `next` inherit from the `last` step, which began at `now`.
    pub fn handed_on(
        [now, next]: [&Moment; 2],
        last: &Reactions,
        colliders: usize,
        stepping: &Stepping,
    ) -> Self {
        let (Reactions { contacts, solved, loads, .. }, heirs) =
            (last, Heirs::new(&next.contacts, colliders));
        let list = parallel::gather(loads.len(), 1, |piece, list| {
            // Few contacts come and go, so an heir tends to have moved as far in the list as the last.
            let mut moved = 0_usize;
            let pressed = piece.filter(|&at| loads[at].state != ContactState::Open);
            // Even scalar code is shorter in a newer instruction set.
            dispatch!(Level::new(), _ => for at in pressed {
                let index = solved[loads[at].contact as usize] as usize;
                let (old, guess) = (contacts.at(index), index.wrapping_add(moved));
                let body = old.bodies[1] as usize;
                let travel = || next.acting()[body].position - now.acting()[body].position;
                let Some(heir) = heirs.of(old, guess, travel) else { continue };
                moved = heir.wrapping_sub(index);
                let (new, sticks) = (&next.contacts[heir], loads[at].state == ContactState::Stick);
                let bending = match stepping.is_published() {
                    true => Vector::zeros(),
                    false => bending::of_contact([(now, old), (next, new)], sticks, stepping.step),
                };
                let impulse = turned(loads[at].impulse, &old.normal, &new.normal);
                list.push(Bequest { load: at as u32, heir: heir as u32, impulse, bending });
            })
        });
        let has_moments = !parallel::all(loads.len(), |at| loads[at].moment == Vector::zeros());
        let moments = parallel::map(if has_moments { list.len() } else { 0 }, |at| {
            let (load, new) =
                (&loads[list[at].load as usize], &next.contacts[list[at].heir as usize]);
            let old = contacts.at(solved[load.contact as usize] as usize);
            turned(load.moment, &old.normal, &new.normal)
        });
        Self::indexed(next.contacts.len(), list, moments)
    }

    #[inline(always)]
    pub fn of(&self, contact: usize) -> Carry {
        let Some(&entry) = self.entries.get(contact) else { return Carry::default() };
        let Bequest { impulse, bending, .. } = self.list[entry as usize];
        let moment = self.moments.get(entry as usize).copied().unwrap_or_default();
        Carry { impulse, moment, bending }
    }
}
