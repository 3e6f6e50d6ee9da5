//! The warm start: hands each impulse on to the same contact in the next step.
//!
//! A contact's identity is its pair of shapes and, where a pair has several contacts, its place
//! among them. Numbering the features instead would lose impulses whenever rounding changes how two
//! aligned faces are clipped.

use super::Contact;
use crate::Vector;

const NONE: u32 = u32::MAX;

/// Finds what a contact of the step before has become.
pub(crate) struct Heirs {
    /// For each second collider, a chain through its contacts as `[first collider, next contact]`.
    heads: Vec<u32>,
    links: Vec<[u32; 2]>,
}

impl Heirs {
    /// The `contacts` of a pair are consecutive.
    pub fn new(contacts: &[Contact], colliders: usize) -> Self {
        let (mut heads, mut links) = (vec![NONE; colliders], vec![[NONE; 2]; contacts.len()]);
        for (index, contact) in contacts.iter().enumerate().rev() {
            let [first, second] = contact.colliders;
            links[index] = [first, std::mem::replace(&mut heads[second as usize], index as u32)];
        }
        Self { heads, links }
    }

    /// The contact of the same pair that is nearest to `old`, once that has moved with its second
    /// body, which is the smaller, by `travel`.
    #[inline]
    pub fn of(
        &self,
        old: &Contact,
        travel: impl Fn() -> Vector,
        contacts: &[Contact],
    ) -> Option<usize> {
        let mut start = self.heads[old.colliders[1] as usize] as usize;
        while self.links.get(start)?[0] != old.colliders[0] {
            start = self.links[start][1] as usize;
        }
        let distance = |at: usize| (contacts[at].point - old.point - travel()).norm_squared();
        let rivals =
            (start + 1..contacts.len()).take_while(|&at| contacts[at].colliders == old.colliders);
        Some(rivals.fold(start, |best, at| if distance(at) < distance(best) { at } else { best }))
    }
}

/// Adds the linear and the angular impulse of `old` to its heir, turned with the normal.
#[inline]
pub(crate) fn inherit(old: &Contact, [linear, angular]: [Vector; 2], heir: &mut Contact) {
    heir.impulse += turn(linear, &old.normal, &heir.normal);
    if angular != Vector::zeros() {
        heir.angular_impulse += turn(angular, &old.normal, &heir.normal);
    }
}

/// `vector` under the least rotation that takes the unit vector `from` to `to`; zero if that is
/// more than a quarter turn, for then it is not the same contact.
#[inline]
fn turn(vector: Vector, from: &Vector, to: &Vector) -> Vector {
    let (cosine, between) = (from.dot(to), from + to);
    if cosine < 0.0 {
        return Vector::zeros();
    }
    vector - between * (between.dot(&vector) / (1.0 + cosine)) + to * (2.0 * from.dot(&vector))
}
