//! N held as rigid bodies and what joins them, in constant memory per contact.
//!
//! Every vector and inertia is in world axes. A body's velocity is its *twist* `(v, ω)`.

use std::ops::Range;

use nalgebra::{Matrix3, Vector3, Vector6};
use nalgebra_sparse::{CooMatrix, CscMatrix};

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
    inverses: Vec<Inverse>,
    contacts: Contacts,
    rows: Vec<RigidRow>,
    /// The first row of each contact, and the end of the last. Empty if each has three.
    starts: Vec<usize>,
}

/// The inverse of a body's mass and inertia.
#[derive(Clone, Debug)]
enum Inverse {
    Isotropic([f64; 2]),
    General(f64, Box<Matrix3<f64>>),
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
        let inverses = parallel::map(bodies.len(), |index| Inverse::new(index, &bodies[index]));
        let inverses = inverses.into_iter().collect::<Result<_, _>>()?;
        require!(contacts.is_whole(bodies.len()), "the columns of the contacts differ in length");
        parallel::check(contacts.len(), |index| {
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

    /// A vector with an entry for each row. Given a contact's index and axes, `of_contact` returns its
    /// first three entries, and the vector in world axes of which any moment rows are the components.
    #[inline]
    pub fn vector(
        &self,
        of_contact: impl Fn(usize, &[Vector3<f64>; 3]) -> ([f64; 3], Vector3<f64>) + Sync,
        of_rows: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let mut vector = vec![0.0; self.start_of(self.contacts.len()) + self.rows.len()];
        let rest = self.write_contacts(&mut vector, |index, forces, moments| {
            let axes = self.contacts.axes(index);
            let (linear, angular) = of_contact(index, &axes);
            *forces = linear;
            moments.iter_mut().zip([1, 2, 0]).for_each(|(entry, k)| *entry = axes[k].dot(&angular));
        });
        rest.iter_mut().zip(of_rows).for_each(|(entry, value)| *entry = value);
        vector
    }

    /// Calls `write` with each contact's index and its rows of `out`, and returns the scalar rows.
    #[inline]
    fn write_contacts<'a>(
        &self,
        out: &'a mut [f64],
        write: impl Fn(usize, &mut [f64; 3], &mut [f64]) + Sync,
    ) -> &'a mut [f64] {
        let count = self.contacts.len();
        let (own, rest) = out.split_at_mut(self.start_of(count));
        parallel::fill(0..count, own, &|index| self.start_of(index), &|piece, mut own| {
            for index in piece {
                let rows = own.split_off_mut(..self.rows_of(index).len());
                let (forces, moments) = rows.and_then(<[_]>::split_first_chunk_mut).expect("rows");
                write(index, forces, moments);
            }
        });
        rest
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

    /// `M⁻¹Dγ`: the change that `impulses` make to each body's `[v, ω]`.
    pub fn twists(&self, impulses: &[f64]) -> Vec<[Vector3<f64>; 2]> {
        let mut twists = parallel::map(self.bodies.len(), |_| [Vector3::zeros(); 2]);
        if !parallel::is_shared(self.contacts.len()) {
            self.write_twists(impulses, 0, &mut twists);
            return twists;
        }
        // Each thread has some of the bodies, and adds up their impulses in the same order.
        let share = self.bodies.len().div_ceil(rayon::current_num_threads()).max(1);
        let shares = twists.chunks_mut(share).enumerate().collect();
        parallel::each(shares, self.contacts.len(), |(index, own)| {
            self.write_twists(impulses, index * share, own);
        });
        twists
    }

    /// The twists of some bodies from the `first` on, which are zero before.
    fn write_twists(&self, impulses: &[f64], first: usize, momenta: &mut [Pair]) {
        let (count, place) = (momenta.len(), |body: u32| (body as usize).wrapping_sub(first));
        let mut push = |body: u32, [linear, angular]: Pair| {
            if let Some(momentum) = momenta.get_mut(place(body)) {
                momentum[0] += linear;
                momentum[1] += angular;
            }
        };
        for (index, pair) in self.contacts.pairs().iter().enumerate() {
            let impulse = &impulses[self.rows_of(index)];
            if place(pair[0]).min(place(pair[1])) >= count || impulse.iter().all(|&it| it == 0.0) {
                continue;
            }
            let contact = self.contacts.at(index);
            let [normal, tangent, other] = contact.axes();
            let force = normal * impulse[0] + tangent * impulse[1] + other * impulse[2];
            let mut torques = [force.cross(&contact.arms[0]), contact.arms[1].cross(&force)];
            for (&moment, axis) in impulse[3..].iter().zip(&contact.moment_axes()) {
                torques = [torques[0] - axis * moment, torques[1] + axis * moment];
            }
            push(pair[0], [-force, torques[0]]);
            push(pair[1], [force, torques[1]]);
        }
        for (row, &impulse) in self.rows.iter().zip(&impulses[self.start_of(self.contacts.len())..])
        {
            push(row.bodies[0], split(row.jacobians[0] * impulse));
            push(row.bodies[1], split(row.jacobians[1] * impulse));
        }
        for (momentum, inverse) in momenta.iter_mut().zip(&self.inverses[first..]) {
            *momentum = [momentum[0] * inverse.mass(), inverse.turn(&momentum[1])];
        }
    }

    /// `M⁻¹f`, where f has six entries for each body.
    pub(crate) fn twists_of(&self, momentum: &[f64]) -> Vec<Pair> {
        let twist = |(own, inverse): (&[f64; 6], &Inverse)| {
            let [linear, angular] = split(Vector6::from(*own));
            [linear * inverse.mass(), inverse.turn(&angular)]
        };
        momentum.as_chunks().0.iter().zip(&self.inverses).map(twist).collect()
    }

    /// `out = Dᵀv`: the velocity of each row when the bodies have these `[v, ω]`.
    pub fn row_velocities(&self, twists: &[[Vector3<f64>; 2]], out: &mut [f64]) {
        let twist = |body: u32| twists.get(body as usize).copied().unwrap_or_default();
        let rest = self.write_contacts(out, |index, speeds, turns| {
            let contact = self.contacts.at(index);
            let [first, second] = [twist(contact.bodies[0]), twist(contact.bodies[1])];
            let point = |[linear, angular]: Pair, arm| linear + angular.cross(arm);
            let relative = point(second, &contact.arms[1]) - point(first, &contact.arms[0]);
            let [normal, tangent, other] = contact.axes();
            *speeds = [normal.dot(&relative), tangent.dot(&relative), other.dot(&relative)];
            for (turn, axis) in turns.iter_mut().zip(&contact.moment_axes()) {
                *turn = axis.dot(&(second[1] - first[1]));
            }
        });
        for (row, out) in self.rows.iter().zip(rest) {
            *out = (0..2).map(|side| row.jacobians[side].dot(&join(twist(row.bodies[side])))).sum();
        }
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

    pub(crate) fn diagonal(&self) -> Vec<f64> {
        let side = |body: u32, [linear, angular]: Pair| match self.inverses.get(body as usize) {
            Some(inverse) => {
                inverse.mass() * linear.norm_squared() + angular.dot(&inverse.turn(&angular))
            }
            None => 0.0,
        };
        let mut diagonal = vec![0.0; self.start_of(self.contacts.len()) + self.rows.len()];
        let rest = self.write_contacts(&mut diagonal, |index, forces, moments| {
            let contact = self.contacts.at(index);
            for (entry, &axis) in forces.iter_mut().zip(&contact.axes()) {
                let part = |k: usize| side(contact.bodies[k], [axis, contact.arms[k].cross(&axis)]);
                *entry = part(0) + part(1);
            }
            for (entry, &axis) in moments.iter_mut().zip(&contact.moment_axes()) {
                let part = |k: usize| side(contact.bodies[k], [Vector3::zeros(), axis]);
                *entry = part(0) + part(1);
            }
        });
        for (entry, row) in rest.iter_mut().zip(&self.rows) {
            *entry = (0..2).map(|k| side(row.bodies[k], split(row.jacobians[k]))).sum();
        }
        diagonal
    }
}

impl Inverse {
    fn new(index: usize, &RigidBody { mass, inertia }: &RigidBody) -> Result<Self, InvalidProblem> {
        require!(
            mass.is_normal() && mass > 0.0,
            "body {index}: mass is {mass}; it must be positive"
        );
        let size = inertia.m11;
        if size.is_normal() && size > 0.0 && inertia == Matrix3::from_diagonal_element(size) {
            return Ok(Self::Isotropic([1.0 / mass, 1.0 / size]));
        }
        let size = inertia.amax();
        let unit = inertia / size;
        let symmetric = (unit - unit.transpose()).amax() <= SHAPE_TOLERANCE;
        let minors = [unit.m11, unit.m11 * unit.m22 - unit.m12 * unit.m21, unit.determinant()];
        let definite = symmetric && size.is_normal() && minors.iter().all(|&minor| minor > 0.0);
        let inverse = unit.try_inverse().filter(|_| definite).ok_or_else(|| {
            InvalidProblem(format!("body {index}: inertia is not symmetric positive definite"))
        })?;
        let inverse = inverse / size;
        require!(
            inverse.iter().all(|entry| entry.abs() <= 1.0 / f64::MIN_POSITIVE),
            "body {index}: inertia is too small to invert; a principal moment is below 2.2e-308"
        );
        Ok(Self::General(1.0 / mass, Box::new(inverse)))
    }

    #[inline]
    fn mass(&self) -> f64 {
        let (Self::Isotropic([mass, _]) | Self::General(mass, _)) = self;
        *mass
    }

    /// The spin that an angular momentum gives.
    #[inline]
    fn turn(&self, momentum: &Vector3<f64>) -> Vector3<f64> {
        match self {
            Self::Isotropic([_, inertia]) => momentum * *inertia,
            Self::General(_, inertia) => **inertia * momentum,
        }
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
