//! The contacts of rigid bodies, held in columns so that what follows from the rest takes no room.

use fearless_simd::{f64x8, prelude::*};
use nalgebra::Vector3;

use super::RigidContact;
use crate::parallel;
use crate::triples::{Choice, Triple, cross, scaled};

/// A list of [`RigidContact`]s: 104 bytes each in general, and 32 between spheres.
#[derive(Clone, Debug, PartialEq)]
pub struct Contacts {
    pairs: Vec<[u32; 2]>,
    normals: Vec<Vector3<f64>>,
    /// Empty if each is the [usual one](tangent_to).
    tangents: Vec<Vector3<f64>>,
    arms: Arms,
}

/// From the bodies' centres of mass to their contact points.
#[derive(Clone, Debug, PartialEq)]
pub enum Arms {
    /// Two for each contact.
    Given(Vec<[Vector3<f64>; 2]>),
    /// Each body is a sphere of its radius, so its arms lie along the normals.
    Radii(Vec<f64>),
}

/// A unit vector perpendicular to the unit vector `normal`; x for the normal z.
#[inline]
pub fn tangent_to(normal: &Vector3<f64>) -> Vector3<f64> {
    // The image of x under the reflection that swaps `normal` with whichever of ±z is farther away.
    let sign = 1.0_f64.copysign(normal.z);
    let share = normal.x / (sign + normal.z);
    Vector3::new(1.0 - sign * share * normal.x, -sign * share * normal.y, -sign * normal.x)
}

impl Contacts {
    /// Contacts with the [usual tangents](tangent_to).
    pub fn new(pairs: Vec<[u32; 2]>, normals: Vec<Vector3<f64>>, arms: Arms) -> Self {
        Self { pairs, normals, tangents: Vec::new(), arms }
    }

    /// Whether the columns agree in length, given the number of bodies.
    pub(super) fn is_whole(&self, bodies: usize) -> bool {
        self.normals.len() == self.len()
            && match &self.arms {
                Arms::Given(arms) => arms.len() == self.len(),
                Arms::Radii(radii) => radii.len() == bodies,
            }
    }

    /// True only if every contact joins two of so many `bodies` or fixed ones, has finite arms and is `skew`
    /// at most. It takes no branch for each.
    pub(super) fn are_sound(&self, bodies: usize, skew: f64) -> bool {
        let exists = |body: u32| body.wrapping_add(1) as usize <= bodies;
        let joins = |[first, second]: [u32; 2]| exists(first) & exists(second) & (first != second);
        parallel::all(self.len(), |index| joins(self.pairs[index]) & (self.skew(index) <= skew))
            && match &self.arms {
                Arms::Given(_) => parallel::all(self.len(), |index| self.has_finite_arms(index)),
                Arms::Radii(radii) => radii.iter().all(|radius| radius.is_finite()),
            }
    }

    /// How far the frame of one is from orthonormal.
    #[inline]
    pub(super) fn skew(&self, index: usize) -> f64 {
        let normal = &self.normals[index];
        let of_tangent =
            |own: &Vector3<f64>| (own.norm_squared() - 1.0).abs() + normal.dot(own).abs();
        (normal.norm_squared() - 1.0).abs() + self.tangents.get(index).map_or(0.0, of_tangent)
    }

    #[inline]
    pub(super) fn has_finite_arms(&self, index: usize) -> bool {
        match &self.arms {
            Arms::Given(arms) => (arms[index][0] + arms[index][1]).sum().is_finite(),
            Arms::Radii(radii) => self.pairs[index]
                .iter()
                .all(|&body| radii.get(body as usize).is_none_or(|it| it.is_finite())),
        }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// The bodies of each.
    #[inline]
    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs
    }

    /// The normal of each.
    #[inline]
    pub fn normals(&self) -> &[Vector3<f64>] {
        &self.normals
    }

    /// The arms of each; none if they follow from [radii](Self::radii).
    #[inline]
    pub fn given_arms(&self) -> &[[Vector3<f64>; 2]] {
        if let Arms::Given(arms) = &self.arms { arms } else { &[] }
    }

    /// The radius of each body, if they were given as spheres.
    #[inline]
    pub fn radii(&self) -> Option<&[f64]> {
        if let Arms::Radii(radii) = &self.arms { Some(radii) } else { None }
    }

    /// The normal and the two tangents of one.
    #[inline(always)]
    pub fn axes(&self, index: usize) -> [Vector3<f64>; 3] {
        let normal = self.normals[index];
        let tangent = self.tangents.get(index).copied().unwrap_or_else(|| tangent_to(&normal));
        [normal, tangent, normal.cross(&tangent)]
    }

    /// The contact with this index, which must exist.
    #[inline(always)]
    pub fn at(&self, index: usize) -> RigidContact {
        let (bodies, [normal, tangent, _]) = (self.pairs[index], self.axes(index));
        let arms = match &self.arms {
            Arms::Given(arms) => arms[index],
            Arms::Radii(radii) => {
                let arm = |body: u32, sign: f64| match radii.get(body as usize) {
                    Some(radius) => normal * (sign * radius),
                    None => Vector3::zeros(),
                };
                [arm(bodies[0], 1.0), arm(bodies[1], -1.0)]
            }
        };
        RigidContact { bodies, normal, tangent, arms }
    }

    /// The contact with this index, if there is one.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<RigidContact> {
        (index < self.len()).then(|| self.at(index))
    }

    /// The contacts in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = RigidContact> + Clone {
        (0..self.len()).map(|index| self.at(index))
    }
}

/// Some contacts, one in each lane. The bits are those of one at a time.
#[doc(hidden)]
impl Contacts {
    /// The normals and the two tangents.
    #[inline(always)]
    pub fn axes_in_lanes<S: Simd>(&self, simd: S, at: impl Choice) -> [Triple<S>; 3] {
        let normal @ [x, y, z] = at.gather(simd, &self.normals, |normal| normal.data.0[0]);
        let tangent = if self.tangents.is_empty() {
            let sign = f64x8::splat(simd, 1.0).copysign(z);
            let share = sign * (x / (sign + z));
            [1.0 - share * x, -share * y, -sign * x]
        } else {
            at.gather(simd, &self.tangents, |tangent| tangent.data.0[0])
        };
        [normal, tangent, cross(normal, tangent)]
    }

    /// The arms on one `side`, given the `normal`s.
    #[inline(always)]
    pub fn arms_in_lanes<S: Simd>(
        &self,
        at: impl Choice,
        side: usize,
        normal: Triple<S>,
    ) -> Triple<S> {
        let simd = normal[0].simd;
        match &self.arms {
            Arms::Given(arms) => at.gather(simd, arms, |both| both[side].data.0[0]),
            Arms::Radii(radii) => {
                let radius = |pair: &[u32; 2]| [*radii.get(pair[side] as usize).unwrap_or(&0.0)];
                let [radius] = at.gather(simd, &self.pairs, radius);
                scaled(normal, if side == 0 { radius } else { -radius })
            }
        }
    }
}

impl From<Vec<RigidContact>> for Contacts {
    fn from(list: Vec<RigidContact>) -> Self {
        Self {
            pairs: list.iter().map(|contact| contact.bodies).collect(),
            normals: list.iter().map(|contact| contact.normal).collect(),
            tangents: list.iter().map(|contact| contact.tangent).collect(),
            arms: Arms::Given(list.iter().map(|contact| contact.arms).collect()),
        }
    }
}
