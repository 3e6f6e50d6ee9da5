//! The geometric stiffness of contacts that pull.
//!
//! A contact pushes on a convex body towards its inside. On a ring or a hook it can act away from the
//! centre, and then resists turning just as a joint under tension does. So the links of a loaded chain
//! need the same [steadying](Tie::steady) whether joints or contacts hold them.

use std::collections::BTreeMap;

use signorini_problem::parallel;

use super::Moment;
use super::rows::{Origin, ScalarRow, Tie};
use crate::Vector;
use crate::model::Model;

/// What the contacts of one body do to it.
#[derive(Default)]
struct Pull {
    /// The sum of `impulse·arm`, which is positive under tension.
    tension: f64,
    /// The greatest term of that sum, and its arm.
    strongest: (f64, Vector),
}

/// Adds the rows that steady the concave bodies under the impulses that their contacts have inherited.
pub(super) fn add_rows(model: &Model, now: &Moment, step: f64, rows: &mut Vec<ScalarRow>) {
    if !model.has_concave_bodies {
        return;
    }
    let terms = parallel::gather(now.contacts.len(), 0, |piece, terms| {
        for (index, contact) in piece.clone().zip(&now.contacts[piece]) {
            for (body, sign) in contact.bodies.map(|it| it as usize).into_iter().zip([-1.0, 1.0]) {
                if model.bodies[body].may_be_concave {
                    let arm = contact.point - now.acting()[body].position;
                    terms.push((body, sign * now.carried.of(index).impulse.dot(&arm), arm));
                }
            }
        }
    });
    let mut pulls = BTreeMap::<usize, Pull>::new();
    for (body, tension, arm) in terms.into_iter().filter(|term| term.1 != 0.0) {
        let pull = pulls.entry(body).or_default();
        pull.tension += tension;
        if tension > pull.strongest.0 {
            pull.strongest = (tension, arm);
        }
    }
    for (body, Pull { tension, strongest: (_, arm) }) in pulls {
        if tension > 0.0 {
            // One pull on that arm has the stiffness of them all.
            let (zero, impulse) = (Vector::zeros(), arm * (tension / arm.norm_squared()));
            let (origin, bodies) = (Origin::Body(body), [None, Some(body)]);
            Tie { origin, bodies, arms: [zero, arm], span: zero, impulse }
                .steady(model, now, step, rows);
        }
    }
}
