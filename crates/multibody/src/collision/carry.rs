//! The warm start: hands each impulse on to the same contact in the next step.
//!
//! A contact's identity is its pair of shapes and, where a pair has several contacts, its place
//! among them. Numbering the features instead would lose impulses whenever rounding changes how two
//! aligned faces are clipped.

use signorini_problem::parallel;

use super::Contact;
use crate::Vector;
use crate::geometry::greatest;

const NONE: u32 = u32::MAX;

/// Finds what a contact of the step before has become.
pub(crate) struct Heirs<'a> {
    /// Those of a pair are consecutive.
    contacts: &'a [Contact],
    /// For each second collider, a chain through its contacts as `[first collider, next contact]`.
    heads: Vec<u32>,
    links: Vec<[u32; 2]>,
}

impl<'a> Heirs<'a> {
    pub fn new(contacts: &'a [Contact], colliders: usize) -> Self {
        let mut heads = vec![NONE; colliders];
        let mut links = parallel::map(contacts.len(), |index| contacts[index].colliders);
        for (index, [_, second]) in links.iter_mut().enumerate() {
            *second = std::mem::replace(&mut heads[*second as usize], index as u32);
        }
        Self { contacts, heads, links }
    }

    /// The contact of the same pair that is nearest to `old`, once that has moved with its second
    /// body, which is the smaller, by `travel`. A good `guess` of its index spares the search.
    #[inline]
    pub fn of(&self, old: &Contact, guess: usize, travel: impl Fn() -> Vector) -> Option<usize> {
        let is_rival =
            |at: &usize| self.contacts.get(*at).is_some_and(|it| it.colliders == old.colliders);
        let mut found = guess;
        if !is_rival(&found) {
            found = self.heads[old.colliders[1] as usize] as usize;
            while self.links.get(found)?[0] != old.colliders[0] {
                found = self.links[found][1] as usize;
            }
        }
        let first = (0..found).rev().take_while(is_rival).last().unwrap_or(found);
        if !is_rival(&(first + 1)) {
            return Some(first);
        }
        let moved = old.point + travel();
        let nearness = |at: usize| -(self.contacts[at].point - moved).norm_squared();
        Some(first + greatest((first..).take_while(is_rival).map(nearness)).0)
    }
}

/// `vector` under the least rotation that takes the unit vector `from` to `to`; zero if that is
/// more than a quarter turn, for then it is not the same contact.
#[inline]
pub(crate) fn turned(vector: Vector, from: &Vector, to: &Vector) -> Vector {
    let (cosine, between) = (from.dot(to), from + to);
    if cosine < 0.0 {
        return Vector::zeros();
    }
    vector - between * (between.dot(&vector) / (1.0 + cosine)) + to * (2.0 * from.dot(&vector))
}
