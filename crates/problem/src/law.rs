//! The four friction laws, and the projection and shift that define each.

use std::f64::consts::PI;
use std::fmt;

use crate::Cone;
use crate::error::{InvalidProblem, require};

/// Two choices: the convex relaxation or Coulomb's law, on round or faceted cones.
///
/// The four combinations are different problems with different answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Law {
    coulomb: bool,
    facets: Option<u32>,
}

impl Law {
    /// The cone complementarity problem of Anitescu and Tasora: no shift, round cones.
    pub const CONVEX: Self = Self { coulomb: false, facets: None };
    /// Exact Coulomb friction: the shift `μ‖u_t‖`, round cones.
    pub const COULOMB: Self = Self { coulomb: true, facets: None };
    /// The most facets a cone may have. Such a pyramid is within 3e-7 of the round cone.
    pub const MAX_FACETS: u32 = 4096;

    /// The round law called `convex` or `coulomb`.
    pub fn named(name: &str) -> Result<Self, InvalidProblem> {
        let law = [Self::CONVEX, Self::COULOMB].into_iter().find(|law| law.name() == name);
        law.ok_or_else(|| InvalidProblem(format!("law is {name:?}; use convex or coulomb")))
    }

    /// This law on the inner pyramid with so many edges, or on the round cone for `None`.
    pub fn with_facets(self, facets: Option<u32>) -> Result<Self, InvalidProblem> {
        if let Some(count) = facets {
            let most = Self::MAX_FACETS;
            require!((3..=most).contains(&count), "facets is {count}; use 3 to {most}");
        }
        Ok(Self { facets, ..self })
    }

    /// The same cones without the shift.
    pub fn convex(self) -> Self {
        Self { coulomb: false, ..self }
    }

    /// `convex` or `coulomb`.
    pub fn name(self) -> &'static str {
        if self.coulomb { "coulomb" } else { "convex" }
    }

    /// Whether the normal velocity is shifted by the sliding speed.
    pub fn is_coulomb(self) -> bool {
        self.coulomb
    }

    /// The number of edges of each three-row friction cone, or `None` if they are round.
    pub fn facets(self) -> Option<u32> {
        self.facets
    }

    /// The simplest law that poses the same problem on these cones: facets change only three-row
    /// friction cones, and the shift only friction cones.
    pub fn simplified(self, cones: &[Cone]) -> Self {
        let spatial = || cones.iter().any(|cone| matches!(cone, Cone::Friction { .. }));
        Self {
            coulomb: self.coulomb && cones.iter().any(|cone| cone.mu().is_some()),
            facets: self.facets.filter(|_| spatial()),
        }
    }
}

impl fmt::Display for Law {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.facets {
            Some(count) => write!(formatter, "{}, {count} facets", self.name()),
            None => formatter.write_str(self.name()),
        }
    }
}

/// A law made ready to apply to one cone at a time.
#[derive(Clone, Debug)]
pub struct Projector {
    coulomb: bool,
    /// The unit tangents `t_j` of a pyramid's edges.
    edges: Vec<[f64; 2]>,
    /// The unit tangents halfway from edge `j` to edge `j + 1`.
    faces: Vec<[f64; 2]>,
}

impl Projector {
    /// Tabulates the facets of `law`.
    pub fn new(law: Law) -> Self {
        let count = law.facets.unwrap_or(0);
        let directions = |offset: f64| {
            let angle = move |j| 2.0 * PI * (f64::from(j) + offset) / f64::from(count);
            (0..count).map(|j| [angle(j).cos(), angle(j).sin()]).collect()
        };
        Self { coulomb: law.coulomb, edges: directions(0.0), faces: directions(0.5) }
    }

    /// The unit tangents `t_j` of the pyramid's edges `(1, μt_j)`; empty for a round law.
    pub fn edges(&self) -> &[[f64; 2]] {
        &self.edges
    }

    /// Replaces `z`, which has the cone's rows, by the nearest point of the cone.
    #[inline]
    pub fn project(&self, cone: Cone, z: &mut [f64]) {
        match cone {
            Cone::Friction { mu } if self.edges.is_empty() => {
                project_round(mu, length(z[1], z[2]), &mut z[..3]);
            }
            Cone::Friction { mu } => self.project_pyramid(mu, z),
            Cone::PlanarFriction { mu } => project_round(mu, z[1].abs(), &mut z[..2]),
            Cone::Unilateral if z[0] < 0.0 => z[0] = 0.0,
            Cone::Unilateral | Cone::Bilateral { .. } => {}
        }
    }

    /// What the law adds to the normal component of the cone's `velocity`.
    #[inline]
    pub fn shift(&self, cone: Cone, velocity: &[f64]) -> f64 {
        match cone {
            _ if !self.coulomb => 0.0,
            Cone::Friction { mu } if self.edges.is_empty() => mu * length(velocity[1], velocity[2]),
            Cone::Friction { mu } => mu * farthest(&self.edges, -velocity[1], -velocity[2]).1,
            Cone::PlanarFriction { mu } => mu * velocity[1].abs(),
            Cone::Unilateral | Cone::Bilateral { .. } => 0.0,
        }
    }

    /// By symmetry the nearest point lies on the face whose sector holds `z`: in its interior, on
    /// one of its two edges, or at the apex.
    fn project_pyramid(&self, mu: f64, z: &mut [f64]) {
        let ([cos, sin], outward) = farthest(&self.faces, z[1], z[2]);
        let sideways = cos * z[2] - sin * z[1];
        let [slope, half_width] = self.faces[0].map(|x| mu * x);
        if z[0] >= 0.0 && outward <= slope * z[0] {
            return;
        }
        let mut normal = (z[0] + slope * outward) / (1.0 + slope * slope);
        let mut side = sideways;
        if normal < 0.0 || side.abs() > half_width * normal {
            let along_edge = z[0] + slope * outward + half_width * sideways.abs();
            normal = along_edge.max(0.0) / (1.0 + mu * mu);
            side = (half_width * normal).copysign(sideways);
        }
        z[0] = normal;
        z[1] = cos * slope * normal - sin * side;
        z[2] = sin * slope * normal + cos * side;
    }
}

#[inline]
fn length(x: f64, y: f64) -> f64 {
    (x * x + y * y).sqrt()
}

/// The direction along which `(x, y)` reaches farthest, and how far.
#[inline]
fn farthest(directions: &[[f64; 2]], x: f64, y: f64) -> ([f64; 2], f64) {
    let reach = directions.iter().map(|&t| (t, t[0] * x + t[1] * y));
    reach.reduce(|best, next| if next.1 > best.1 { next } else { best }).unwrap_or_default()
}

/// Equation 46 of Tasora and Anitescu (2011). The polar cone is tested first: at μ = 0 a pulling
/// impulse on the axis would pass the test for the cone itself.
#[inline]
fn project_round(mu: f64, slip: f64, z: &mut [f64]) {
    if mu * slip <= -z[0] {
        z.fill(0.0);
    } else if slip > mu * z[0] {
        z[0] = (z[0] + mu * slip) / (1.0 + mu * mu);
        let shrink = mu * z[0] / slip;
        z[1..].iter_mut().for_each(|tangent| *tangent *= shrink);
    }
}
