//! Drops distant contacts that nearer ones imply.
//!
//! When a row of balls is hit, each may travel as far as all the others, and so has a contact with
//! every one. Only those between neighbours can close. The rest take impulses in the first sweeps of a
//! solve, which then needs many more to give them back.

use std::collections::HashMap;

use super::pairs::Detector;
use super::{Collidable, Contact};
use crate::Vector;

/// So many of a ball's nearest neighbours are tried as the ball in between.
const NEIGHBOURS: usize = 12;

impl<S: Collidable> Detector<'_, S> {
    /// Drops a contact of a ball if the two by way of a ball in between keep it open, while bodies
    /// stray from their paths by up to `deflection`.
    pub(super) fn drop_implied(&self, contacts: &mut Vec<Contact>, deflection: f64) {
        let is_ball = |index: u32| self.placed[index as usize].is_sphere;
        let turns = |index: u32| !is_ball(index) && self.placed[index as usize].is_movable;
        // For each ball: the other shape, the normal towards that, and the gap.
        let mut around: HashMap<u32, Vec<(u32, Vector, f64)>> = HashMap::new();
        for &Contact { colliders: [first, second], normal, gap, .. } in contacts.iter() {
            for (own, other, normal) in [(first, second, normal), (second, first, -normal)] {
                if is_ball(own) && !turns(other) {
                    around.entry(own).or_default().push((other, normal, gap));
                }
            }
        }
        around.values_mut().for_each(|list| list.sort_by(|one, other| one.2.total_cmp(&other.2)));

        let is_implied = |[own, far]: [u32; 2], normal: Vector, gap: f64| {
            let travel = |index: u32| self.placed[index as usize].travel;
            let stray = (travel(own) - travel(far)).norm() + deflection;
            // The most that a contact lets its shapes approach each other along `normal`.
            let play =
                |&(_, own, gap): &(u32, Vector, f64)| gap.max(0.0) + stray * (own - normal).norm();
            let nearest = around.get(&own).into_iter().flatten().take(NEIGHBOURS);
            nearest.filter(|near| near.0 != far && play(near) < gap).any(|near| {
                let mut onward = around.get(&near.0).into_iter().flatten();
                onward.any(|next| {
                    next.0 == far && play(near) + play(next) + self.envelope([own, far]) < gap
                })
            })
        };
        contacts.retain(|&Contact { colliders: [first, second], normal, gap, .. }| {
            gap <= self.envelope([first, second])
                || !(is_implied([first, second], normal, gap)
                    || is_implied([second, first], -normal, gap))
        });
    }
}
