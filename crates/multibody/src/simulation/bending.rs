//! What the curvature of a constraint's path adds to its row.
//!
//! Bodies move along chords, so over a step a function Ψ of their poses changes by `h·(Ψ′ + c)`, where
//! the *bending* c is `h/2` times its second derivative. A row that ignores c cancels the velocity
//! along it, and loses the share (ωh)² of the energy in every step. With c the body leaves along the
//! next chord as fast as it came along the last, and no Φ/h is needed to bring it back.
//!
//! c is taken from the chord just flown, where it is known, and not from an error that a solver left.

use super::Moment;
use super::tuning::BENDING_FADES;
use crate::model::JointRow;
use crate::{BodyState, Contact, Vector};

/// The two bodies of a joint or a spring when the impulses act, and one step of flight before.
pub(super) struct Chord {
    pub states: [BodyState; 2],
    pub earlier: [BodyState; 2],
    step: f64,
    fade: f64,
}

impl Chord {
    pub fn new(states: [BodyState; 2], step: f64) -> Self {
        let mut earlier = states;
        earlier.iter_mut().for_each(|state| state.displace(&state.twist(), -step));
        let [first, second] = states.map(|state| state.angular_velocity.norm() * step);
        let [start, end] = BENDING_FADES;
        let fade = ((end - first.max(second)) / (end - start)).clamp(0.0, 1.0);
        Self { states, earlier, step, fade }
    }

    /// dΨ/dt at the present twists.
    pub fn rate(&self, function: &JointRow) -> f64 {
        function.rate(&self.states.map(|state| state.twist()))
    }

    /// The bending of a function that had the value `earlier`. Taken from values, it stays consistent
    /// among redundant rows.
    pub fn bending(&self, function: &JointRow, earlier: f64) -> f64 {
        let rate = self.rate(function);
        let change = function.from(earlier).near(rate * self.step).value;
        self.fade * (rate - change / self.step)
    }
}

/// The bending of the contact `new`, which the loaded contact `old` has become in one step.
///
/// Along the normal only a hollow path counts, since an open gap has its Φ/h anyway. Across it, only a
/// contact that `sticks` has a path. One that has passed to another feature shows in a gap or a turn that
/// no bending explains. Where it does not, it still gains no speed, since that bounds the bending.
#[inline(always)]
pub(super) fn of_contact([old, new]: [(&Moment, &Contact); 2], sticks: bool, step: f64) -> Vector {
    let &Contact { normal, gap, .. } = new.1;
    let twist = |body: usize| new.0.state.bodies[body].twist();
    let (before, now) = (old.0.velocity(old.1, twist), new.0.velocity(new.1, twist));
    if (normal - old.1.normal).norm_squared() > BENDING_FADES[0].powi(2) {
        return Vector::zeros();
    }
    let (change, opening) = ((now - before) * 0.5, normal.dot(&now));
    let along = (0.5 * (opening - old.1.normal.dot(&before))).max(opening).min(0.0);
    let along = if gap > -along * step { 0.0 } else { along };
    let (across, sliding) = (change - normal * normal.dot(&change), now - normal * opening);
    let share = across.dot(&sliding) / across.norm_squared().max(f64::MIN_POSITIVE);
    normal * along + across * if sticks { share.clamp(0.0, 1.0) } else { 0.0 }
}
