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
        points: RateTable,
    },
    /// Several motions added.
    Sum {
        /// The motions.
        terms: Vec<Motion>,
    },
}

/// The points of [`Motion::Rates`], made from a `Vec<[f64; 2]>`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<[f64; 2]>", into = "Vec<[f64; 2]>")]
pub struct RateTable {
    points: Vec<[f64; 2]>,
    /// The integral from time 0 to each point.
    integrals: Vec<f64>,
}

impl From<Vec<[f64; 2]>> for RateTable {
    fn from(points: Vec<[f64; 2]>) -> Self {
        let mut integrals = vec![0.0; points.len()];
        for (at, pair) in points.windows(2).enumerate() {
            integrals[at + 1] = integrals[at] + trapezium(pair[0], pair[1]);
        }
        let mut table = Self { points, integrals };
        let at_zero = table.integral(0.0);
        table.integrals.iter_mut().for_each(|integral| *integral -= at_zero);
        table
    }
}

impl From<RateTable> for Vec<[f64; 2]> {
    fn from(table: RateTable) -> Self {
        table.points
    }
}

impl RateTable {
    fn integral(&self, time: f64) -> f64 {
        let last = self.points.partition_point(|point| point[0] <= time).saturating_sub(1);
        let now = [time, interpolate(&self.points, false, time)];
        self.points.get(last).map_or(0.0, |&point| self.integrals[last] + trapezium(point, now))
    }
}

fn trapezium([start, from]: [f64; 2], [end, to]: [f64; 2]) -> f64 {
    0.5 * (from + to) * (end - start)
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
            Self::Rates { points } => points.integral(time),
            Self::Sum { terms } => terms.iter().map(|term| term.at(time)).sum(),
        }
    }

    pub(crate) fn check(&self) -> Checked {
        match self {
            Self::Constant { value } | Self::Ramp { rate: value } => finite("a motion", [value]),
            Self::Sine { amplitude, frequency, start } => {
                finite("a sine", [amplitude, frequency, start])
            }
            Self::Piecewise { points, .. } | Self::Rates { points: RateTable { points, .. } } => {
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
