//! What the scene, and the program that steps it, ask of each joint.

use serde::{Deserialize, Serialize};

use super::Simulation;
use super::state::State;
use super::tuning::NO_LIMIT;
use crate::error::{Checked, finite, require};
use crate::model::{JointPose, JointRow};
use crate::{Joint, Motion, Scene, SceneError};

/// What a program has set for one joint, in place of the scene's functions of time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Command {
    target: Option<Target>,
    effort: Option<f64>,
}

/// A motor goes `from` its old target `to` the new one in the step that follows so many `steps`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    from: f64,
    to: f64,
    steps: u64,
}

/// What a rigid row of a joint is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// Ψ = 0.
    Lock,
    /// Ψ = 0, where Ψ is measured from a target that moves.
    Motor,
    /// Ψ ≥ 0.
    Stop,
}

/// The demands on one joint, some time after a state.
#[derive(Clone, Copy)]
pub(super) struct Demands<'a> {
    pub joint: &'a Joint,
    command: Command,
    steps: u64,
    step: f64,
    /// Seconds since the state.
    lead: f64,
}

impl<'a> Demands<'a> {
    pub fn new(scene: &'a Scene, state: &State, joint: usize) -> Self {
        let command = state.commands.get(joint).copied().unwrap_or_default();
        let (steps, step) = (state.steps, scene.stepping.step);
        Self { joint: &scene.joints[joint], command, steps, step, lead: 0.0 }
    }

    /// So many seconds later.
    pub fn after(self, seconds: f64) -> Self {
        Self { lead: self.lead + seconds, ..self }
    }

    fn value(&self, motion: &Motion) -> f64 {
        motion.at(self.steps as f64 * self.step + self.lead)
    }

    fn within_limits(&self, target: f64) -> f64 {
        self.joint.limits.map_or(target, |[least, greatest]| target.clamp(least, greatest))
    }

    /// Where the motor or drive wants the coordinate; 0 if there is neither.
    pub fn target(&self) -> f64 {
        match (self.command.target, &self.joint.motor, &self.joint.drive) {
            (Some(Target { from, to, steps }), Some(_), _) if steps == self.steps => {
                from + (to - from) * self.lead / self.step
            }
            (Some(target), ..) => target.to,
            (None, Some(motor), _) => self.within_limits(self.value(motor)),
            (None, None, drive) => drive.as_ref().map_or(0.0, |drive| self.value(&drive.target)),
        }
    }

    /// How fast the target moves over the next step.
    pub fn target_rate(&self) -> f64 {
        (self.after(self.step).target() - self.target()) / self.step
    }

    /// The torque or force that is applied outright.
    pub fn effort(&self) -> Option<f64> {
        self.command.effort.or_else(|| Some(self.value(self.joint.effort.as_ref()?)))
    }

    /// The most that friction and the brake resist, if the joint has either.
    pub fn resistance(&self) -> Option<f64> {
        let Joint { friction, brake, .. } = self.joint;
        let brake = brake.as_ref().map(|brake| self.value(brake).max(0.0));
        (*friction > 0.0 || brake.is_some()).then(|| friction + brake.unwrap_or(0.0))
    }

    /// Within half a turn of the coordinate, for a checkpoint of version 1. Its limits were less
    /// than a turn apart.
    pub fn likely_coordinate(&self) -> f64 {
        self.joint.limits.map_or(self.target(), |[least, greatest]| 0.5 * (least + greatest))
    }

    /// The rows that positions must satisfy: always the same ones, in the same order.
    pub fn rigid_rows<'p>(
        &self,
        pose: &'p JointPose,
    ) -> impl Iterator<Item = (JointRow, Role)> + use<'p> {
        let (joint, mut on_coordinate) = (self.joint, [None; 2]);
        if let Some(row) = pose.coordinate {
            if joint.motor.is_some() && joint.max_effort.is_none() {
                on_coordinate[0] = Some((row.from(self.target()).near(0.0), Role::Motor));
            } else if let Some([least, greatest]) = joint.limits {
                on_coordinate = [
                    (least > -NO_LIMIT).then(|| (row.from(least), Role::Stop)),
                    (greatest < NO_LIMIT).then(|| (row.from(greatest).negated(), Role::Stop)),
                ];
            } else if pose.locked().is_empty() && !joint.yields() {
                on_coordinate[0] = Some((row, Role::Lock));
            }
        }
        let locked = pose.locked().iter().map(|&row| (row, Role::Lock));
        locked.chain(on_coordinate.into_iter().flatten())
    }
}

impl Simulation {
    /// From now on the motor or drive of the joint with this index aims at `target`, in place of the
    /// scene's motion. A motor gets there in the next step if it is strong enough.
    pub fn set_target(&mut self, joint: usize, target: f64) -> Result<(), SceneError> {
        self.command(joint, |demands| {
            finite("the target", [&target])?;
            let has_motor = demands.joint.motor.is_some();
            require!(has_motor || demands.joint.drive.is_some(), "it has no motor and no drive");
            let to = if has_motor { demands.within_limits(target) } else { target };
            let target = Target { from: demands.target(), to, steps: demands.steps };
            Ok(Command { target: Some(target), ..demands.command })
        })
    }

    /// From now on the joint with this index applies this torque or force along its coordinate, in
    /// place of the scene's [`effort`](Joint::effort).
    pub fn set_effort(&mut self, joint: usize, effort: f64) -> Result<(), SceneError> {
        self.command(joint, |demands| {
            finite("the effort", [&effort])?;
            require!(demands.joint.can_move(), "it has no coordinate that an effort could change");
            Ok(Command { effort: Some(effort), ..demands.command })
        })
    }

    fn command(&mut self, joint: usize, new: impl FnOnce(Demands) -> Checked<Command>) -> Checked {
        let count = self.scene.joints.len();
        require!(joint < count, "there is no joint {joint} among the {count} of the scene");
        let command = new(Demands::new(&self.scene, &self.now.state, joint));
        let command = command.map_err(|error| error.within(format!("joint {joint}")))?;
        self.now.state.commands.resize(count, Command::default());
        self.now.state.commands[joint] = command;
        Ok(())
    }
}
