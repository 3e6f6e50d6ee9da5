//! N held as rigid bodies and what joins them, in constant memory per contact.
//!
//! Every vector and inertia is in world axes. A body's velocity is its *twist* `(v, ω)`.

mod inverses;
mod products;

use std::ops::Range;

use nalgebra::{Matrix3, Vector3, Vector6};
use nalgebra_sparse::{CooMatrix, CscMatrix};

use self::inverses::Inverses;
use super::{Contacts, Factored};
use crate::error::{InvalidProblem, require};
use crate::{Cones, parallel};

/// The index that stands for any body which impulses do not move. Its motion belongs in d.
pub const FIXED: u32 = u32::MAX;

/// How far a frame may be from orthonormal, and an inertia from symmetric relative to its size.
const SHAPE_TOLERANCE: f64 = 1e-9;

/// A movable body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RigidBody {
    /// Positive.
    pub mass: f64,
    /// About the centre of mass, in world axes; symmetric positive definite.
    pub inertia: Matrix3<f64>,
}

/// Three rows: the velocity of the second body's contact point less that of the first body's,
/// along `normal`, `tangent` and `normal × tangent`.
///
/// Under a [rolling cone](crate::Cone::Rolling) more rows follow: the second body's angular velocity less the first's,
/// along `tangent`, along `normal × tangent` and, if it resists spinning, along `normal`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RigidContact {
    /// Two different bodies, of which either may be [`FIXED`].
    pub bodies: [u32; 2],
    /// A unit vector from the first body towards the second.
    pub normal: Vector3<f64>,
    /// A unit vector perpendicular to `normal`.
    pub tangent: Vector3<f64>,
    /// From each body's centre of mass to its contact point.
    pub arms: [Vector3<f64>; 2],
}

/// One row of a joint, motor or stop: `Σ jacobians[k]·twist(bodies[k])`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RigidRow {
    /// Two different bodies, of which either may be [`FIXED`].
    pub bodies: [u32; 2],
    /// For each body, the coefficients of `(v, ω)`.
    pub jacobians: [Vector6<f64>; 2],
}

/// Rigid bodies with their contacts and scalar rows. The problem's rows are those of each contact,
/// then one for each scalar row.
#[derive(Clone, Debug)]
pub struct Rigid {
    bodies: Vec<RigidBody>,
    inverses: Inverses,
    contacts: Contacts,
    rows: Vec<RigidRow>,
    /// The first row of each contact, and the end of the last. Empty if each has three.
    starts: Vec<usize>,
}

/// The linear and the angular part of a twist or of a momentum.
type Pair = [Vector3<f64>; 2];

impl RigidContact {
    /// The normal and the two tangents.
    #[inline]
    pub fn axes(&self) -> [Vector3<f64>; 3] {
        [self.normal, self.tangent, self.normal.cross(&self.tangent)]
    }

    /// The contact's three rows.
    #[inline]
    pub fn rows(&self) -> [RigidRow; 3] {
        self.axes().map(|axis| {
            let [first, second] = self.arms.map(|arm| join([axis, arm.cross(&axis)]));
            RigidRow { bodies: self.bodies, jacobians: [-first, second] }
        })
    }

    /// The axes of the rolling and spinning rows.
    #[inline]
    fn moment_axes(&self) -> [Vector3<f64>; 3] {
        [self.tangent, self.normal.cross(&self.tangent), self.normal]
    }

    /// The two rolling rows and the spinning row.
    #[inline]
    pub fn moment_rows(&self) -> [RigidRow; 3] {
        self.moment_axes().map(|axis| {
            let turn = join([Vector3::zeros(), axis]);
            RigidRow { bodies: self.bodies, jacobians: [-turn, turn] }
        })
    }
}

impl Rigid {
    /// Checks the bodies, the indices and the frames.
    pub fn new(
        bodies: Vec<RigidBody>,
        contacts: Vec<RigidContact>,
        rows: Vec<RigidRow>,
    ) -> Result<Self, InvalidProblem> {
        Self::of_columns(bodies, contacts.into(), rows)
    }

    /// [`new`](Self::new), for contacts that are in columns already.
    pub fn of_columns(
        bodies: Vec<RigidBody>,
        contacts: Contacts,
        rows: Vec<RigidRow>,
    ) -> Result<Self, InvalidProblem> {
        let inverses = Inverses::new(&bodies)?;
        require!(contacts.is_whole(bodies.len()), "the columns of the contacts differ in length");
        let count =
            if contacts.are_sound(bodies.len(), SHAPE_TOLERANCE) { 0 } else { contacts.len() };
        // This names the fault.
        parallel::check(count, |index| {
            check_pair("contact", index, contacts.pairs()[index], bodies.len())?;
            require!(
                contacts.skew(index) <= SHAPE_TOLERANCE,
                "contact {index}: normal and tangent must be perpendicular unit vectors"
            );
            require!(contacts.has_finite_arms(index), "contact {index}: an arm is not finite");
            Ok(())
        })?;
        for (index, row) in rows.iter().enumerate() {
            check_pair("row", index, row.bodies, bodies.len())?;
            let sum = (row.jacobians[0] + row.jacobians[1]).sum();
            require!(sum.is_finite(), "row {index}: a jacobian is not finite");
        }
        Ok(Self { bodies, inverses, contacts, rows, starts: Vec::new() })
    }

    /// Gives each contact as many rows as its cone has. [`Problem::rigid`](crate::Problem::rigid)
    /// does this itself.
    #[must_use]
    pub fn with_cones(self, cones: &Cones) -> Self {
        let mut starts = Vec::new();
        if cones.distinct().iter().any(|cone| cone.mu().is_some() && cone.rows() > 3) {
            starts.push(0);
            for index in 0..self.contacts.len() {
                starts.push(starts[index] + cones.get(index).map_or(3, |cone| cone.rows()));
            }
        }
        Self { starts, ..self }
    }

    /// The first row of a contact. One past the last contact, the scalar rows begin.
    #[inline]
    pub(crate) fn start_of(&self, contact: usize) -> usize {
        self.starts.get(contact).copied().unwrap_or(3 * contact)
    }

    /// The rows of a contact.
    #[inline]
    pub fn rows_of(&self, contact: usize) -> Range<usize> {
        self.start_of(contact)..self.start_of(contact + 1)
    }

    /// The movable bodies.
    pub fn bodies(&self) -> &[RigidBody] {
        &self.bodies
    }

    /// The contacts, one for each of the problem's first cones.
    pub fn contacts(&self) -> &Contacts {
        &self.contacts
    }

    /// The scalar rows, which follow the contacts.
    pub fn rows(&self) -> &[RigidRow] {
        &self.rows
    }

    /// Every row of the problem, those of contacts included.
    pub(crate) fn all_rows(&self) -> impl Iterator<Item = RigidRow> {
        let of_contacts = self.contacts.iter().enumerate().flat_map(|(index, contact)| {
            contact.rows().into_iter().chain(contact.moment_rows()).take(self.rows_of(index).len())
        });
        of_contacts.chain(self.rows.iter().copied())
    }

    /// The same problem as sparse M and D, with `f = 0` and `w = free_velocity`.
    pub(crate) fn to_factored(&self, free_velocity: &[f64]) -> Result<Factored, InvalidProblem> {
        let size = 6 * self.bodies.len();
        let mut mass = CooMatrix::new(size, size);
        for (index, body) in self.bodies.iter().enumerate() {
            (0..3).for_each(|axis| mass.push(6 * index + axis, 6 * index + axis, body.mass));
            for (at, &value) in body.inertia.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                mass.push(6 * index + 3 + at % 3, 6 * index + 3 + at / 3, value);
            }
        }
        let mut jacobian = CooMatrix::new(size, free_velocity.len());
        for (column, row) in self.all_rows().enumerate() {
            for side in (0..2).filter(|&side| row.bodies[side] != FIXED) {
                jacobian.push_matrix(6 * row.bodies[side] as usize, column, &row.jacobians[side]);
            }
        }
        let (mass, jacobian) = (CscMatrix::from(&mass), CscMatrix::from(&jacobian));
        Factored::new(mass, jacobian, vec![0.0; size], free_velocity.to_vec())
    }
}

#[inline]
fn check_pair(
    kind: &str,
    index: usize,
    pair: [u32; 2],
    count: usize,
) -> Result<(), InvalidProblem> {
    for body in pair {
        let exists = body == FIXED || (body as usize) < count;
        require!(exists, "{kind} {index}: there is no body {body} among the {count} bodies");
    }
    require!(
        pair[0] != pair[1] || pair[0] == FIXED,
        "{kind} {index} joins body {} to itself",
        pair[0]
    );
    Ok(())
}

#[inline]
fn join([linear, angular]: Pair) -> Vector6<f64> {
    Vector6::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}

#[inline]
fn split(both: Vector6<f64>) -> Pair {
    [both.fixed_rows::<3>(0).into(), both.fixed_rows::<3>(3).into()]
}
