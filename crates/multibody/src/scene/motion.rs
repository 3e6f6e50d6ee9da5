//! Functions of time, for driven bodies, motors and loads.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::error::{Checked, finite, require};

/// A length, an angle or a factor, as a function of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Motion {
    /// Always the same.
    Constant {
        /// The value.
        value: f64,
    },
    /// `rate·t`.
    Ramp {
        /// Per second.
        rate: f64,
    },
    /// `amplitude·sin(2π·frequency·(t − start))` from `start` on, and 0 before.
    Sine {
        /// Half the stroke.
        amplitude: f64,
        /// In Hz.
        frequency: f64,
        /// In seconds.
        #[serde(default)]
        start: f64,
    },
    /// Through given values, and constant before the first and after the last.
    Piecewise {
        /// `[time, value]`, in order of time.
        points: Vec<[f64; 2]>,
        /// Ease in and out of each point instead of following straight lines.
        #[serde(default)]
        smooth: bool,
    },
    /// The integral from time 0 of a piecewise linear rate, as for a wheel that speeds up.
    Rates {
        /// `[time, rate]`, in order of time. The first rate holds before, and the last after.
        points: Vec<[f64; 2]>,
    },
    /// Several motions added.
    Sum {
        /// The motions.
        terms: Vec<Motion>,
    },
}

impl Motion {
    /// A sine that starts at time 0.
    pub fn sine(amplitude: f64, frequency: f64) -> Self {
        Self::Sine { amplitude, frequency, start: 0.0 }
    }

    /// The value at `time`.
    pub fn at(&self, time: f64) -> f64 {
        match self {
            Self::Constant { value } => *value,
            Self::Ramp { rate } => rate * time,
            Self::Sine { amplitude, frequency, start } => {
                amplitude * (TAU * frequency * (time - start).max(0.0)).sin()
            }
            Self::Piecewise { points, smooth } => interpolate(points, *smooth, time),
            Self::Rates { points } => {
                let knots = points.iter().map(|point| point[0]).filter(|&t| 0.0 < t && t < time);
                let rate = |t| interpolate(points, false, t);
                let trapezium = |(sum, from): (f64, f64), to: f64| {
                    (sum + 0.5 * (rate(from) + rate(to)) * (to - from), to)
                };
                knots.chain([time]).fold((0.0, 0.0), trapezium).0
            }
            Self::Sum { terms } => terms.iter().map(|term| term.at(time)).sum(),
        }
    }

    pub(crate) fn check(&self) -> Checked {
        match self {
            Self::Constant { value } | Self::Ramp { rate: value } => finite("a motion", [value]),
            Self::Sine { amplitude, frequency, start } => {
                finite("a sine", [amplitude, frequency, start])
            }
            Self::Piecewise { points, .. } | Self::Rates { points } => {
                require!(!points.is_empty(), "a motion needs at least one point");
                let ordered = points.is_sorted_by(|early, late| early[0] < late[0]);
                require!(ordered, "the times of a motion's points must increase");
                finite("a motion's points", points.as_flattened())
            }
            Self::Sum { terms } => terms.iter().try_for_each(Self::check),
        }
    }
}

fn interpolate(points: &[[f64; 2]], smooth: bool, time: f64) -> f64 {
    let (before, after) = points.split_at(points.partition_point(|point| point[0] <= time));
    match (before.last(), after.first()) {
        (Some([start, from]), Some([end, to])) => {
            let share = (time - start) / (end - start);
            from + (to - from) * if smooth { share * share * (3.0 - 2.0 * share) } else { share }
        }
        (last, first) => last.or(first).map_or(0.0, |point| point[1]),
    }
}
