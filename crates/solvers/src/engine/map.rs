//! What an engine can make of a whole vector, beside a step.

use signorini_problem::{Projector, Shape};

/// Each takes and gives vectors in the engine's own layout and units.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Map {
    /// `Nγ`, with any compliance. It needs the response.
    Product,
    /// d.
    Free,
    /// From u to û.
    Shift,
    /// The nearest point of the cones, in the judge's metric.
    Project,
    /// That metric's diagonal, or 0 in an empty lane.
    Metric,
}

impl Map {
    /// On one node, in scaled variables.
    #[inline(always)]
    pub(super) fn on_node<const B: usize>(
        self,
        (projector, shape): (&Projector, &Shape),
        [mut own, free]: [[f64; B]; 2],
        product: impl FnOnce() -> [f64; B],
    ) -> [f64; B] {
        match self {
            Self::Product => product(),
            Self::Free => free,
            Self::Shift => {
                own[0] += projector.shift_on(shape, &own);
                own
            }
            Self::Project => projector.nearest(shape, own),
            Self::Metric => [1.0; B],
        }
    }
}
