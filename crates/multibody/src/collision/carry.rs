//! The warm start: hands each impulse on to the same contact in the next step.
//!
//! A contact's identity is its pair of shapes and, where a pair has several contacts, its place
//! among them. Numbering the features instead would lose impulses whenever rounding changes how two
//! aligned faces are clipped.

use super::Contact;
use crate::Vector;

const NONE: u32 = u32::MAX;

/// Adds each of the `solved` impulses to the nearest contact of the same pair, turned with its
/// normal. The contacts of a pair are consecutive.
pub(crate) fn carry_over<'a>(
    solved: impl Iterator<Item = (&'a Contact, [Vector; 2])>,
    contacts: &mut [Contact],
    colliders: usize,
) {
    // For each second collider, a chain through its contacts as `[first collider, next contact]`.
    let mut heads = vec![NONE; colliders];
    let mut links = vec![[NONE; 2]; contacts.len()];
    for (index, contact) in contacts.iter().enumerate().rev() {
        let [first, second] = contact.colliders;
        links[index] = [first, std::mem::replace(&mut heads[second as usize], index as u32)];
    }
    for (old, [impulse, moment]) in solved {
        let mut start = heads[old.colliders[1] as usize] as usize;
        while let Some(link) = links.get(start).filter(|link| link[0] != old.colliders[0]) {
            start = link[1] as usize;
        }
        if start >= contacts.len() {
            continue;
        }
        let distance = |at: usize| (contacts[at].point - old.point).norm_squared();
        let rivals =
            (start + 1..contacts.len()).take_while(|&at| contacts[at].colliders == old.colliders);
        let heir =
            rivals.fold(start, |best, at| if distance(at) < distance(best) { at } else { best });
        let normal = contacts[heir].normal;
        contacts[heir].impulse += turn(impulse, &old.normal, &normal);
        contacts[heir].angular_impulse += turn(moment, &old.normal, &normal);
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
