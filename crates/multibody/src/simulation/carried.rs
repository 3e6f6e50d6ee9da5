//! What the contacts of a step inherit from those of the step before.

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
    /// For each contact, its entry, of which the first is zero. Empty if nothing is carried.
    entries: Vec<u32>,
    /// The impulse and the bending.
    linear: Vec<[Vector; 2]>,
    /// It ends after the last that is not zero.
    moments: Vec<Vector>,
}

impl Carried {
    /// For so many `contacts`, of which the `heirs` inherit. One that is named twice gets both impulses.
    pub fn new<'a>(contacts: usize, heirs: impl Iterator<Item = &'a (u32, Carry)> + Clone) -> Self {
        let (mut entries, mut moments) = (vec![0; contacts], Vec::new());
        let mut linear = Vec::with_capacity(heirs.clone().count() + 1);
        linear.push([Vector::zeros(); 2]);
        heirs.for_each(|&(heir, Carry { impulse, moment, bending })| {
            let entry = &mut entries[heir as usize];
            if *entry == 0 {
                *entry = linear.len() as u32;
                linear.push([Vector::zeros(); 2]);
            }
            let entry = *entry as usize;
            linear[entry] = [linear[entry][0] + impulse, bending];
            if moment != Vector::zeros() {
                moments.resize(moments.len().max(entry + 1), Vector::zeros());
                moments[entry] += moment;
            }
        });
        Self { entries, linear, moments }
    }

    /// What the contacts of `next` inherit from the `last` step, which began at `now` and `solved` the
    /// contacts with these indices.
    pub fn handed_on(
        [now, next]: [&Moment; 2],
        (solved, last): (&[u32], &Reactions),
        colliders: usize,
        stepping: &Stepping,
    ) -> Self {
        let (heirs, loads) = (Heirs::new(&next.contacts, colliders), &last.loads);
        let lists = parallel::pieces(loads.len(), |piece| {
            // Few contacts come and go, so an heir tends to have moved as far in the list as the last.
            let (mut list, mut moved) = (Vec::with_capacity(piece.len()), 0_usize);
            for load in loads[piece].iter().filter(|load| load.state != ContactState::Open) {
                let index = solved[load.contact as usize] as usize;
                let old = last.contacts.at(load.contact as usize);
                let guess = index.wrapping_add(moved);
                let body = old.bodies[1] as usize;
                let travel = || next.acting()[body].position - now.acting()[body].position;
                let Some(heir) = heirs.of(old, guess, travel) else { continue };
                moved = heir.wrapping_sub(index);
                let (new, step) = (&next.contacts[heir], stepping.step);
                let inherited = |impulse: Vector| turned(impulse, &old.normal, &new.normal);
                let mut carry = Carry { impulse: inherited(load.impulse), ..Carry::default() };
                if load.moment != Vector::zeros() {
                    carry.moment = inherited(load.moment);
                }
                if !stepping.is_published() {
                    let sticks = load.state == ContactState::Stick;
                    carry.bending = bending::of_contact([(now, old), (next, new)], sticks, step);
                }
                list.push((heir as u32, carry));
            }
            list
        });
        Self::new(next.contacts.len(), lists.iter().flatten())
    }

    #[inline(always)]
    pub fn of(&self, contact: usize) -> Carry {
        let Some(&entry) = self.entries.get(contact) else { return Carry::default() };
        let [impulse, bending] = self.linear[entry as usize];
        let moment = self.moments.get(entry as usize).copied().unwrap_or_default();
        Carry { impulse, moment, bending }
    }
}
