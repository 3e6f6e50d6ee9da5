//! Joints as scalar rows: each is a function Ψ of the poses, with its exact gradient.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix3, UnitQuaternion};

use crate::collision::tangent_to;
use crate::error::{Checked, require};
use crate::{BodyState, Joint, JointKind, Twist, Vector};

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

    /// The point, and the arm to it, in the world.
    pub fn place(&self, states: &[BodyState]) -> (Vector, Vector) {
        let state = self.state(states);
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
}

/// One row of a joint at one instant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointRow {
    /// Ψ, which should be 0, or for a stop at least 0.
    pub error: f64,
    /// The gradient of Ψ with respect to each body's twist.
    pub gradients: [Twist; 2],
    /// The speed that a motor asks for over the coming step.
    pub speed: f64,
    pub is_stop: bool,
    pub is_angle: bool,
}

impl JointRow {
    fn new(error: f64, gradients: [Twist; 2], is_angle: bool) -> Self {
        Self { error, gradients, speed: 0.0, is_stop: false, is_angle }
    }

    /// An angle whose rate is `axis·(ω₂ − ω₁)`.
    fn turning(error: f64, axis: Vector) -> Self {
        Self::new(error, [[Vector::zeros(), -axis], [Vector::zeros(), axis]], true)
    }

    /// The same row measured from `origin`; an angle goes the short way round.
    fn from(self, origin: f64) -> Self {
        let error = self.error - origin;
        let wraps = self.is_angle && error.abs() > PI;
        Self { error: if wraps { (error + PI).rem_euclid(TAU) - PI } else { error }, ..self }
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
        })
    }

    /// Gives `emit` the rows for the step from `time` to `time + step`: always the same ones, in
    /// the same order.
    pub fn rows(
        &self,
        joint: &Joint,
        states: &[BodyState],
        (time, step): (f64, f64),
        mut emit: impl FnMut(JointRow),
    ) {
        let [(from, first_arm), (to, second_arm)] = self.ends.map(|end| end.place(states));
        let [[x, y, z], [second_x, _, second_z]] = [0, 1].map(|side| {
            let frame =
                self.ends[side].state(states).orientation.to_rotation_matrix() * self.frames[side];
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

        let (locked, coordinate): (&[&[JointRow]], _) = match joint.kind {
            JointKind::Ball => (&[&centered], None),
            JointKind::Fixed => (&[&centered, &aligned, &[sine]], None),
            JointKind::Prismatic => (&[&centered[..2], &aligned, &[sine]], Some(centered[2])),
            JointKind::Revolute => {
                let (s, c) = (sine.error, cosine.error);
                let axis =
                    (sine.gradients[1][1] * c - cosine.gradients[1][1] * s) / (s * s + c * c);
                (&[&centered, &aligned], Some(JointRow::turning(s.atan2(c), axis)))
            }
            JointKind::Guide => (&[], Some(centered[2])),
            JointKind::Distance => {
                (&[], Some(along(span.try_normalize(0.0).unwrap_or(z)).from(self.length)))
            }
        };
        locked.iter().copied().flatten().copied().for_each(&mut emit);
        let Some(coordinate) = coordinate else { return };
        if let Some(motor) = &joint.motor {
            let (now, next) = (motor.at(time), motor.at(time + step));
            emit(JointRow { speed: (next - now) / step, ..coordinate.from(now) });
        } else if let Some([least, greatest]) = joint.limits {
            let (row, play) = (coordinate.from(0.5 * (least + greatest)), 0.5 * (greatest - least));
            for sign in [1.0, -1.0] {
                let gradients = row.gradients.map(|twist| twist.map(|part| part * sign));
                emit(JointRow { error: play + sign * row.error, gradients, is_stop: true, ..row });
            }
        } else if locked.is_empty() {
            emit(coordinate);
        }
    }
}
