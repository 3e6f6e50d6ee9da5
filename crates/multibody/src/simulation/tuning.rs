//! Every number that shapes a step, in one place. None depends on the size of a scene.
//!
//! A contact's *size* is the lesser half thickness of its movable bodies, and a joint's the greater
//! radius of gyration of its bodies.

// Posing

/// Under Moreau–Jean a gap below this share of the contact's size counts as closed. Without it,
/// rounding would make resting contacts come and go.
pub(super) const CLOSED_GAP: f64 = 1e-4;
/// The turn of a body in one step, in radians, over which the bending of its joints' rows fades to
/// nothing. From 1.05 on it would amplify an error in their velocities.
pub(super) const BENDING_FADES: [f64; 2] = [0.5, 1.0];
/// A link under tension is given so much inertia that it swings at no more than this (ωh)². A step is
/// unstable from 4, and the tension that is known is that of the step before.
pub(super) const FASTEST_SWING: f64 = 1.0;
/// The share of a steadying impulse that is that of the step before. It damps just the swings that the
/// step cannot follow, which would otherwise feed on a whipping chain.
pub(super) const STEADYING_MEMORY: f64 = 0.5;
/// A spring is an explicit force if ωh and ch/m are at most this. That is stable up to 2.
pub(super) const SOFT_SPRING: f64 = 0.2;
/// The least share of a step by which a spring's row looks ahead. It keeps the row's compliance within
/// reach of the other rows, and costs a damping ratio of (ωh)³/200.
pub(super) const LEAST_LOOKAHEAD: f64 = 0.1;
/// A motor that has stalled catches up at most this much faster than its target, in m/s or rad/s.
pub(super) const CATCH_UP_SPEED: f64 = 1.0;
/// A joint's limit this far away, in m or rad, stands for none. Its row would spoil the scaling.
pub(super) const NO_LIMIT: f64 = 1e10;

// Moving

/// Newton's method on Euler's equations converges in two or three iterations at any sane step.
pub(super) const GYROSCOPIC_ITERATIONS: usize = 8;
/// It ends when the change is below this share of the spin; the next would be its square.
pub(super) const GYROSCOPIC_TOLERANCE: f64 = 1e-8;
/// A body that covers this many radii of gyration, or radians, in a step has run away.
pub(super) const RUNAWAY: f64 = 1e6;

// Correcting positions. Errors are shares of a row's size.

/// An error that a step did not cause is undone by at most this much in each step, so that bodies are
/// not pushed into neighbours beyond the envelope.
pub(super) const RECOVERY: f64 = 0.1;
/// A joint that starts open closes at least this fast, in m/s or rad/s.
pub(super) const JOINT_RECOVERY_SPEED: f64 = 1.0;
/// An overlap this shallow stays. Were it undone, the noise of a converged solve would open gaps between
/// redundant contacts, and a wall would take three times the sweeps.
pub(super) const SLOP: f64 = 1e-5;
/// An error this small is left alone.
pub(super) const NEGLIGIBLE: f64 = 1e-9;
/// An island's sweeps end when they undo this share of what the first one did.
pub(super) const CORRECTED: f64 = 1e-3;
/// The updates of a row that an island may spend, if that is more than the scene's sweeps come to.
pub(super) const CORRECTION_WORK: u64 = 10_000;
/// A large island's bodies are cut into a group for about so many rows, which threads can share. A
/// group's own rows then take 10 µs or more, and handing them over a tenth of that.
pub(super) const ROWS_PER_GROUP: usize = 4096;
/// A sweep has up to as many phases as groups, and the threads wait for each other after each.
pub(super) const MOST_GROUPS: usize = 64;
/// No body is turned by more than this, in radians. A taut chain would otherwise be shortened by turns
/// that are far beyond the linearisation.
pub(super) const GREATEST_TURN: f64 = 0.3;
/// An overlap this deep is on its way to passing through.
pub(super) const DEEP: f64 = 0.25;
/// Sweeps go on up to this count while an error is [`DEEP`].
pub(super) const MOST_SWEEPS: u64 = 400;
/// An overlap at a contact that the problem lacked can wait for the next step if it is below this.
pub(super) const SLIGHT: f64 = 0.01;
/// A body that is pushed out of one such contact may be pushed into another. So many in a row are
/// followed in one step.
pub(super) const MOST_SEARCHES: usize = 8;

// Pouring

/// A source gives up for this step when so many places in a row are taken.
pub(super) const POURING_ATTEMPTS: usize = 30;
