//! Joints as scalar rows: each is a function Ψ of the poses, with its exact gradient.

use std::f64::consts::TAU;

use nalgebra::{Matrix3, UnitQuaternion};

use crate::error::{Checked, require};
use crate::{BodyState, Joint, JointKind, Twist, Vector};
use signorini_problem::tangent_to;

/// A point carried by a body, or by the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attachment {
    pub body: Option<usize>,
    /// From the centre of mass, in body axes.
    arm: Vector,
}

impl Attachment {
    pub fn new(body: Option<usize>, point: Vector, start: impl Fn(usize) -> BodyState) -> Self {
        let state = body.map_or(BodyState::WORLD, start);
        Self { body, arm: state.orientation.inverse() * (point - state.position) }
    }

    pub fn state<'a>(&self, states: &'a [BodyState]) -> &'a BodyState {
        self.body.map_or(&BodyState::WORLD, |body| &states[body])
    }

    /// The point, and the arm to it, in the world, when its body has this state.
    pub fn place(&self, state: &BodyState) -> (Vector, Vector) {
        let arm = state.orientation * self.arm;
        (state.position + arm, arm)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct JointModel {
    pub ends: [Attachment; 2],
    /// The joint's frame in the axes of each body. Its third column is the joint's axis.
    frames: [Matrix3<f64>; 2],
    /// The distance between the ends at time 0.
    length: f64,
    kind: JointKind,
}

/// A function Ψ of the poses of a joint's two bodies, at one instant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JointRow {
    pub value: f64,
    /// The gradient of Ψ with respect to each body's twist.
    pub gradients: [Twist; 2],
    pub is_angle: bool,
}

/// A joint at one instant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointPose {
    locked: [JointRow; 6],
    count: usize,
    /// The angle, travel or change of distance since time 0, unless the joint has none.
    pub coordinate: Option<JointRow>,
}

impl JointPose {
    /// The functions that the joint keeps at 0, whatever acts on its coordinate.
    pub fn locked(&self) -> &[JointRow] {
        &self.locked[..self.count]
    }
}

impl JointRow {
    fn new(value: f64, gradients: [Twist; 2], is_angle: bool) -> Self {
        Self { value, gradients, is_angle }
    }

    /// The span between the points at these arms along a fixed `axis`, which has this `value`.
    #[inline]
    pub fn between(arms: [Vector; 2], axis: Vector, value: f64) -> Self {
        Self::new(value, [[-axis, axis.cross(&arms[0])], [axis, arms[1].cross(&axis)]], false)
    }

    /// An angle whose rate is `axis·(ω₂ − ω₁)`.
    fn turning(value: f64, axis: Vector) -> Self {
        Self::new(value, [[Vector::zeros(), -axis], [Vector::zeros(), axis]], true)
    }

    /// The same function, measured from `origin`.
    pub fn from(self, origin: f64) -> Self {
        Self { value: self.value - origin, ..self }
    }

    /// An angle with as many whole turns added as bring it nearest to `guess`.
    pub fn near(self, guess: f64) -> Self {
        let turns = if self.is_angle { ((self.value - guess) / TAU).round() } else { 0.0 };
        self.from(TAU * turns)
    }

    /// −Ψ.
    pub fn negated(self) -> Self {
        let gradients = self.gradients.map(|twist| twist.map(|part| -part));
        Self { value: -self.value, gradients, ..self }
    }

    /// dΨ/dt when the bodies have these twists.
    pub fn rate(&self, twists: &[Twist; 2]) -> f64 {
        let parts = self.gradients.as_flattened().iter().zip(twists.as_flattened());
        parts.map(|(gradient, velocity)| gradient.dot(velocity)).sum()
    }
}

impl JointModel {
    pub fn new(
        joint: &Joint,
        bodies: [Option<usize>; 2],
        start: impl Fn(usize) -> BodyState + Copy,
    ) -> Checked<Self> {
        let center = bodies[1].or(bodies[0]).map(|body| start(body).position);
        let anchor = joint.anchor.or(center).unwrap_or_default();
        let anchors = [joint.first_anchor.unwrap_or(anchor), anchor];
        let length = (anchors[1] - anchors[0]).norm();
        let spans = joint.kind != JointKind::Distance || length > 0.0;
        require!(spans, "its two anchors coincide; use a ball joint");
        let axis = joint.axis.unwrap_or(Vector::z()).normalize();
        let across = tangent_to(&axis);
        let frame = Matrix3::from_columns(&[across, axis.cross(&across), axis]);
        let orientation = |body: Option<usize>| -> UnitQuaternion<f64> {
            body.map_or(BodyState::WORLD, start).orientation
        };
        Ok(Self {
            ends: [0, 1].map(|side| Attachment::new(bodies[side], anchors[side], start)),
            frames: bodies.map(|body| orientation(body).inverse().to_rotation_matrix() * frame),
            length,
            kind: joint.kind,
        })
    }

    pub fn bodies(&self) -> [Option<usize>; 2] {
        self.ends.map(|end| end.body)
    }

    /// The states of its two bodies, among those of the scene.
    pub fn states(&self, states: &[BodyState]) -> [BodyState; 2] {
        self.ends.map(|end| *end.state(states))
    }

    /// The joint when its bodies have these states. Of the angles that differ by whole turns, a
    /// hinge takes the one nearest to `guess`.
    pub fn pose(&self, states: &[BodyState; 2], guess: f64) -> JointPose {
        let [(from, first_arm), (to, second_arm)] =
            [0, 1].map(|side| self.ends[side].place(&states[side]));
        let [[x, y, z], [second_x, _, second_z]] = [0, 1].map(|side| {
            let frame = states[side].orientation.to_rotation_matrix() * self.frames[side];
            [0, 1, 2].map(|column| frame.column(column).into_owned())
        });
        let span = to - from;
        // The axis turns with the first body, whose arm therefore reaches to the second anchor.
        let along = |axis: Vector| {
            let first = [-axis, axis.cross(&(first_arm + span))];
            JointRow::new(axis.dot(&span), [first, [axis, second_arm.cross(&axis)]], false)
        };
        let square = |first: Vector, second: Vector| {
            JointRow::turning(first.dot(&second), second.cross(&first))
        };
        let (centered, aligned) = ([x, y, z].map(along), [x, y].map(|axis| square(axis, second_z)));
        let (sine, cosine) = (square(y, second_x), square(x, second_x));

        let (locked, coordinate): (&[&[JointRow]], _) = match self.kind {
            JointKind::Ball => (&[&centered], None),
            JointKind::Fixed => (&[&centered, &aligned, &[sine]], None),
            JointKind::Prismatic => (&[&centered[..2], &aligned, &[sine]], Some(centered[2])),
            JointKind::Revolute => {
                let (s, c) = (sine.value, cosine.value);
                let axis =
                    (sine.gradients[1][1] * c - cosine.gradients[1][1] * s) / (s * s + c * c);
                (&[&centered, &aligned], Some(JointRow::turning(s.atan2(c), axis).near(guess)))
            }
            JointKind::Guide => (&[], Some(centered[2])),
            JointKind::Distance => {
                (&[], Some(along(span.try_normalize(0.0).unwrap_or(z)).from(self.length)))
            }
        };
        let mut pose = JointPose { locked: Default::default(), count: 0, coordinate };
        for &row in locked.iter().copied().flatten() {
            pose.locked[pose.count] = row;
            pose.count += 1;
        }
        pose
    }
}
