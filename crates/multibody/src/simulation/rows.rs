//! The rows of a problem that belong to no contact.

use serde::{Deserialize, Serialize};
use signorini_problem::Cone;

use super::Moment;
use super::forces::response;
use super::tuning::{FASTEST_SWING, STEADYING_MEMORY};
use crate::model::{JointRow, Model};
use crate::{Twist, Vector};
use signorini_problem::tangent_to;

/// What a scalar row belongs to, by its index in the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Origin {
    /// An equation, a stop or the friction of a joint.
    Joint(usize),
    /// The motor or drive of a joint.
    Actuator(usize),
    Spring(usize),
    /// The contacts that [pull](super::hooks) on a body.
    Body(usize),
}

/// A row whose velocity is `dΨ/dt − speed + bias + compliance·γ`.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScalarRow {
    pub origin: Origin,
    pub bodies: [Option<usize>; 2],
    pub function: JointRow,
    pub cone: Cone,
    /// What a motor, drive or spring asks for.
    pub speed: f64,
    pub bias: f64,
    pub compliance: f64,
    /// The warm start.
    pub guess: f64,
    /// If it [steadies](Tie::steady) a tie: which of its lines, and its axis across that.
    pub steadies: Option<(u8, Vector)>,
}

impl ScalarRow {
    /// A rigid row that asks for no motion.
    pub fn new(origin: Origin, bodies: [Option<usize>; 2], function: JointRow, cone: Cone) -> Self {
        let (speed, bias, compliance, guess, steadies) = Default::default();
        Self { origin, bodies, function, cone, speed, bias, compliance, guess, steadies }
    }

    /// The rate that a unit impulse gives it. With `is_shared`, each body's mass is shared out among
    /// its joints and springs, so that no motion of several of them together is faster than this tells.
    pub fn mobility(&self, model: &Model, now: &Moment, is_shared: bool) -> f64 {
        let side = |(body, gradient): (Option<usize>, Twist)| {
            let index = body.filter(|&body| model.bodies[body].is_movable())?;
            let body = &model.bodies[index];
            let [linear, angular] = response(body, &now.acting()[index], gradient);
            let shares = if is_shared { body.attachments.max(1).into() } else { 1.0 };
            Some(shares * (linear.dot(&gradient[0]) + angular.dot(&gradient[1])))
        };
        self.bodies.into_iter().zip(self.function.gradients).filter_map(side).sum()
    }
}

/// A joint or a spring that pulls on two points, or contacts that pull on one body.
pub(super) struct Tie {
    pub origin: Origin,
    pub bodies: [Option<usize>; 2],
    /// From each body's centre of mass to its point.
    pub arms: [Vector; 2],
    /// From the first point to the second, if the pull turns with that line; otherwise zero.
    pub span: Vector,
    /// On the second body in the last step.
    pub impulse: Vector,
}

impl Tie {
    /// The rows that keep a link under tension from swinging faster than the step can follow.
    ///
    /// A pull on an arm or along a span resists its turning, with a *geometric stiffness* k (Tournier,
    /// Nesme, Gilles and Faure 2015). A step takes that explicitly, so a light link in a loaded chain
    /// goes unstable. These rows take as much of k implicitly as is needed, as the impulse
    /// `−μ·(u⁺ − u⁻)` with `μ < h²k`, smoothed over a few steps. To slow motion that is an inertia μ, which
    /// damps nothing. Most ties need none.
    pub fn steady(&self, model: &Model, now: &Moment, step: f64, rows: &mut Vec<ScalarRow>) {
        let mut add =
            |which: u8, line: Vector, stiffness: f64, function: &dyn Fn(Vector) -> JointRow| {
                let needed = step * stiffness / FASTEST_SWING;
                let Some(line) = line.try_normalize(0.0).filter(|_| needed > 0.0) else { return };
                for axis in [tangent_to(&line), line.cross(&tangent_to(&line))] {
                    let cone = Cone::Bilateral { rows: 1 };
                    let row = ScalarRow::new(self.origin, self.bodies, function(axis), cone);
                    let lacking = needed - 1.0 / row.mobility(model, now, true);
                    if lacking > 0.0 {
                        let twist = |body: usize| now.state.bodies[body].twist();
                        let twists = self.bodies.map(|body| body.map(twist).unwrap_or_default());
                        let known = &now.state.steadying;
                        let last = known.binary_search_by_key(&(self.origin, which), |it| it.0);
                        let guess = last.map_or(0.0, |at| known[at].1.dot(&axis));
                        let compliance = 1.0 / ((1.0 - STEADYING_MEMORY) * lacking);
                        let speed =
                            row.function.rate(&twists) + STEADYING_MEMORY * guess * compliance;
                        rows.push(ScalarRow {
                            speed,
                            compliance,
                            guess,
                            steadies: Some((which, axis)),
                            ..row
                        });
                    }
                }
            };
        for (side, pull) in [(0, -self.impulse), (1, self.impulse)] {
            add(side as u8, self.arms[side], pull.dot(&self.arms[side]), &|axis| {
                let mut turn = JointRow::default();
                turn.gradients[side][1] = axis;
                turn
            });
        }
        let tension = -self.impulse.dot(&self.span) / self.span.norm_squared();
        add(2, self.span, tension, &|axis| JointRow::between(self.arms, axis, 0.0));
    }
}

/// The twists of two bodies, of which either may be the world.
pub(super) fn twists_of(bodies: [Option<usize>; 2], twists: &[Twist]) -> [Twist; 2] {
    bodies.map(|body| body.map(|body| twists[body]).unwrap_or_default())
}
