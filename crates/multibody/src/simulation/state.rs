//! What changes from step to step.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::demands::Command;
use super::rows::Origin;
use crate::model::{BodyModel, Model};
use crate::{Body, BodyState, Mobility, Scene, Vector};

/// The bodies that wait in one source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    pub waiting: VecDeque<u32>,
    /// How many bodies the source's rate still allows.
    pub credit: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub steps: u64,
    pub bodies: Vec<BodyState>,
    /// For each source, in order of name.
    pub queues: Vec<Queue>,
    /// The last step's impulse in each row of the joints.
    pub joint_impulses: Vec<f64>,
    /// The coordinate of each joint, which counts a hinge's whole turns. Version 1 lacks it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coordinates: Vec<f64>,
    /// For each joint, once a program has set any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    /// The last step's impulse of each spring on its second body; 0 for a soft one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spring_impulses: Vec<Vector>,
    /// Of each stiff spring, once a step has been taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stretches: Vec<Option<Vector>>,
    /// The last step's impulses of the rows that steady a tie, by their origin and their line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steadying: Vec<((Origin, u8), Vector)>,
}

impl State {
    pub fn at_start(scene: &Scene, model: &Model) -> Self {
        let start = |(body, model): (&Body, &BodyModel)| {
            let mut state = BodyState::at_start(body, &model.center());
            if matches!(body.mobility, Mobility::Driven(_)) {
                let step = scene.stepping.step;
                [state.velocity, state.angular_velocity] =
                    state.twist_to(&BodyState::prescribed(body, step), step);
            }
            state
        };
        let mut queues: BTreeMap<_, _> =
            scene.sources.keys().map(|name| (name, Queue::default())).collect();
        for (index, body) in (0..).zip(&scene.bodies) {
            queues.entry(&body.source).and_modify(|queue| queue.waiting.push_back(index));
        }
        Self {
            bodies: scene.bodies.iter().zip(&model.bodies).map(start).collect(),
            queues: queues.into_values().collect(),
            coordinates: vec![0.0; scene.joints.len()],
            ..Self::default()
        }
    }

    /// The state one step on, as yet without bodies and impulses of that step.
    pub fn following(&self) -> Self {
        Self {
            steps: self.steps + 1,
            queues: self.queues.clone(),
            coordinates: self.coordinates.clone(),
            commands: self.commands.clone(),
            ..Self::default()
        }
    }

    pub fn time(&self, scene: &Scene) -> f64 {
        self.steps as f64 * scene.stepping.step
    }

    /// The time at the end of the coming step.
    pub fn next_time(&self, scene: &Scene) -> f64 {
        (self.steps + 1) as f64 * scene.stepping.step
    }
}
