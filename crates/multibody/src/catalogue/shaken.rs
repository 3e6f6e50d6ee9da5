//! What the two scenes of size segregation share: a vibration, and a pile over large spheres.

use signorini_problem::{OptionError, Options};

use super::pile::{Pile, Vessel};
use crate::error::{Checked, require};
use crate::{Body, Motion, Movement, Shape, Vector};

/// Up and down as `amplitude·(1 − cos(2π·frequency·t))`, which starts from rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vibration {
    pub frequency: f64,
    pub amplitude: f64,
}

impl Vibration {
    pub fn read(self, options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self {
            frequency: options.positive("frequency", self.frequency, "of the vibration, Hz")?,
            amplitude: options.number("amplitude", self.amplitude, 0.0.., "half the stroke, m")?,
        })
    }

    /// A body that follows it.
    pub fn drive(self, shape: Shape) -> Body {
        let Self { frequency, amplitude } = self;
        let cosine = Motion::Sine { amplitude: -amplitude, frequency, start: -0.25 / frequency };
        let motion = Motion::Sum { terms: vec![Motion::Constant { value: amplitude }, cosine] };
        Body::driven(shape, [Movement::Translate { axis: Vector::z(), motion }])
    }
}

/// The least width of a square floor on which `count` spheres lie in rows.
pub(super) fn floor_for(count: u64, radius: f64) -> f64 {
    2.0 * radius * (count as f64).sqrt().ceil()
}

/// A pile for spheres of radius `small`, begun with `count` of radius `large` spread over the floor;
/// and the centres of those.
pub(super) fn begin_pile(
    [width, depth]: [f64; 2],
    [small, large]: [f64; 2],
    count: u64,
    seed: u64,
) -> Checked<(Pile, Vec<Vector>)> {
    let (narrowest, needed) = (width.min(depth), floor_for(count, large).max(2.0 * small));
    require!(
        narrowest >= needed,
        "the spheres cannot fit: the box is {narrowest} m across and must be {needed:.4} m"
    );
    let mut pile =
        Pile::new(Vessel::Box { width, depth }, small, if count > 0 { large } else { small }, seed);
    let row = (count as f64).sqrt().ceil() as u64;
    let share = |place: u64| (place as f64 + 0.5) / row as f64 - 0.5;
    let center =
        |index: u64| Vector::new(width * share(index % row), depth * share(index / row), large);
    let centers: Vec<Vector> = (0..count).map(center).collect();
    centers.iter().for_each(|&center| pile.place(center, large));
    Ok((pile, centers))
}
