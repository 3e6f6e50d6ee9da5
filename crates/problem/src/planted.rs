//! Seeded problems with a known solution, for testing solvers.
//!
//! A random d may have no solution. So each cone is first chosen to be open, sticking or slipping,
//! which gives γ* and u*, and then `d = u* − Nγ*`.
//!
//! ```
//! use signorini_problem::planted::{Recipe, Storage};
//! use signorini_problem::{Judge, Law};
//!
//! let planted = Recipe::new(7).law(Law::COULOMB).storage(Storage::Rigid).joints(2).plant();
//! assert!(Judge::new(&planted.problem, Law::COULOMB).residual(&planted.impulses) < 1e-12);
//! ```

use std::f64::consts::TAU;

use nalgebra::{Matrix3, Rotation3, Vector3, Vector6};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Cone, FIXED, Factored, Law, Problem, Projector, Rigid, RigidBody, RigidContact, RigidRow,
};

const VALID: &str = "a planted problem is valid by construction";
/// With so many cones a body, the rows outnumber its six degrees of freedom.
const CONES_PER_BODY_IF_REDUNDANT: usize = 3;

/// Which [`Form`](crate::Form) a planted problem has. One recipe gives the same N and d in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// N itself.
    Assembled,
    /// Sparse M and D.
    Factored,
    /// Rigid bodies. They cannot hold planar contacts: a recipe with some is stored factored.
    Rigid,
}

impl Storage {
    /// Every form.
    pub const ALL: [Self; 3] = [Self::Assembled, Self::Factored, Self::Rigid];
}

/// What to plant. The same recipe always gives the same problem.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Recipe {
    seed: u64,
    law: Law,
    storage: Storage,
    contacts: usize,
    planar: usize,
    stops: usize,
    joints: usize,
    spheres: bool,
    redundant: bool,
    friction: f64,
    mass: f64,
}

/// A problem and one of its solutions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planted {
    /// The problem, carrying the recipe's law.
    pub problem: Problem,
    /// γ*. Under a convex law it is the only solution, unless contacts are redundant.
    pub impulses: Vec<f64>,
    /// u*. Under a convex law every solution has these velocities.
    pub velocities: Vec<f64>,
}

impl Recipe {
    /// Six contacts between general bodies of about unit mass, convex law, assembled, with a
    /// positive definite N and μ up to 0.6.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            law: Law::CONVEX,
            storage: Storage::Assembled,
            contacts: 6,
            planar: 0,
            stops: 0,
            joints: 0,
            spheres: false,
            redundant: false,
            friction: 0.6,
            mass: 1.0,
        }
    }

    /// The law that the planted solution obeys.
    pub fn law(self, law: Law) -> Self {
        Self { law, ..self }
    }

    /// The form of N.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// The number of three-row friction cones, which come first.
    pub fn contacts(self, contacts: usize) -> Self {
        Self { contacts, ..self }
    }

    /// The number of two-row friction cones, which come second.
    pub fn planar(self, planar: usize) -> Self {
        Self { planar, ..self }
    }

    /// The number of unilateral cones, which come third.
    pub fn stops(self, stops: usize) -> Self {
        Self { stops, ..self }
    }

    /// The number of bilateral cones, of one to four rows each, which come last.
    pub fn joints(self, joints: usize) -> Self {
        Self { joints, ..self }
    }

    /// Whether the bodies are uniform spheres, touching along their radii.
    pub fn spheres(self, spheres: bool) -> Self {
        Self { spheres, ..self }
    }

    /// Whether several cones share each body, so that N is singular given enough contacts.
    pub fn redundant(self, redundant: bool) -> Self {
        Self { redundant, ..self }
    }

    /// The largest μ. About one friction cone in ten has μ = 0.
    ///
    /// # Panics
    ///
    /// Unless `friction` is finite and not negative.
    pub fn friction(self, friction: f64) -> Self {
        assert!(friction.is_finite() && friction >= 0.0, "friction must be finite and ≥ 0");
        Self { friction, ..self }
    }

    /// The unit of mass. It multiplies the impulses, divides N and changes nothing else.
    ///
    /// # Panics
    ///
    /// Unless `mass` is between 1e-100 and 1e100.
    pub fn mass(self, mass: f64) -> Self {
        assert!((1e-100..=1e100).contains(&mass), "mass must be between 1e-100 and 1e100");
        Self { mass, ..self }
    }

    /// Makes the problem.
    pub fn plant(&self) -> Planted {
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(self.seed));
        let (cones, rigid) = self.mechanism(&mut dice);
        let projector = Projector::new(self.law);
        let (mut impulses, mut velocities) = (Vec::new(), Vec::new());
        for &cone in &cones {
            // Moreau: any point splits into Π(z) in the cone and Π(z) − z in its dual, orthogonal.
            let point = dice.point(cone);
            let mut impulse = point.clone();
            projector.project(cone, &mut impulse);
            let mut velocity: Vec<f64> = impulse.iter().zip(&point).map(|(x, z)| x - z).collect();
            velocity[0] -= projector.shift(cone, &velocity);
            impulses.extend(impulse.iter().map(|impulse| impulse * self.mass));
            velocities.extend(velocity);
        }
        let mut free = vec![0.0; impulses.len()];
        rigid.row_velocities(&rigid.twists(&impulses), &mut free);
        free.iter_mut().zip(&velocities).for_each(|(free, velocity)| *free = velocity - *free);
        let problem = self.store(cones, rigid, free, &mut dice).with_law(self.law);
        Planted {
            problem: problem.with_name(format!("planted-{}", self.seed)),
            impulses,
            velocities,
        }
    }

    /// Cone k joins a body of its own to an earlier one or the ground. That makes a tree, whose
    /// rows are independent. In a redundant mechanism the bodies run out and are used again.
    fn mechanism(&self, dice: &mut Dice) -> (Vec<Cone>, Rigid) {
        let count = self.contacts + self.planar + self.stops + self.joints;
        let share = if self.redundant { CONES_PER_BODY_IF_REDUNDANT } else { 1 };
        let (bodies, radii): (Vec<_>, Vec<_>) =
            (0..(count / share).max(1)).map(|_| dice.body(self.mass, self.spheres)).unzip();
        let (mut cones, mut contacts, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..count {
            let second = (index % bodies.len()) as u32;
            let first = dice.0.random_range(0..=second).checked_sub(1).unwrap_or(FIXED);
            let contact = dice.contact([first, second], &radii, self.spheres);
            let mu = if dice.0.random_bool(0.1) { 0.0 } else { dice.within(0.2, 1.0) };
            let mu = mu * self.friction;
            if index < self.contacts {
                cones.push(Cone::Friction { mu });
                contacts.push(contact);
            } else if index < self.contacts + self.planar {
                cones.push(Cone::PlanarFriction { mu });
                rows.extend(&contact.rows()[..2]);
            } else if index < count - self.joints {
                cones.push(Cone::Unilateral);
                rows.push(contact.rows()[0]);
            } else {
                let size = dice.0.random_range(1..=4);
                cones.push(Cone::Bilateral { rows: size });
                rows.extend(
                    contact.rows().into_iter().chain([twist(&contact)]).take(size as usize),
                );
            }
        }
        (cones, Rigid::new(bodies, contacts, rows).expect(VALID))
    }

    fn store(&self, cones: Vec<Cone>, rigid: Rigid, free: Vec<f64>, dice: &mut Dice) -> Problem {
        if self.storage == Storage::Rigid && self.planar == 0 {
            return Problem::rigid(cones, rigid, free).expect(VALID);
        }
        let factored = rigid.to_factored(&free).expect(VALID);
        if self.storage == Storage::Assembled {
            return Problem::assembled(cones, factored.assemble(), free).expect(VALID);
        }
        // Part of d comes from a momentum, so that a solver which overlooks f is found out.
        let momentum: Vec<f64> =
            factored.momentum().iter().map(|_| self.mass * dice.within(-0.2, 0.2)).collect();
        let with_offset = |offset| {
            let (mass, jacobian) = (factored.mass().clone(), factored.jacobian().clone());
            Factored::new(mass, jacobian, momentum.clone(), offset).expect(VALID)
        };
        let caused = with_offset(vec![0.0; free.len()]).free_velocity();
        let offset = free.iter().zip(caused).map(|(free, caused)| free - caused).collect();
        Problem::factored(cones, with_offset(offset)).expect(VALID)
    }
}

/// The relative spin about a contact's normal.
fn twist(contact: &RigidContact) -> RigidRow {
    let spin = Vector6::new(0.0, 0.0, 0.0, contact.normal.x, contact.normal.y, contact.normal.z);
    RigidRow { bodies: contact.bodies, jacobians: [-spin, spin] }
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn within(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    fn rotation(&mut self) -> Rotation3<f64> {
        let [roll, pitch, yaw] = [(); 3].map(|()| self.within(0.0, TAU));
        Rotation3::from_euler_angles(roll, pitch, yaw)
    }

    /// A body and its radius.
    fn body(&mut self, unit: f64, sphere: bool) -> (RigidBody, f64) {
        let (mass, radius) = (unit * self.within(0.5, 2.0), self.within(0.5, 1.5));
        let (axes, moments) = (self.rotation(), Vector3::from_fn(|_, _| self.within(0.3, 0.6)));
        let general = axes * Matrix3::from_diagonal(&moments) * axes.transpose();
        let shape = if sphere { Matrix3::identity() * 0.4 } else { general.symmetric_part() };
        (RigidBody { mass, inertia: shape * (mass * radius * radius) }, radius)
    }

    fn contact(&mut self, bodies: [u32; 2], radii: &[f64], spheres: bool) -> RigidContact {
        let frame = self.rotation();
        let (normal, tangent) = (frame * Vector3::x(), frame * Vector3::y());
        let arms = [(bodies[0], normal), (bodies[1], -normal)].map(|(body, outward)| {
            let aside = self.rotation() * Vector3::x() * if spheres { 0.0 } else { 0.5 };
            (outward + aside) * radii.get(body as usize).copied().unwrap_or(0.0)
        });
        RigidContact { bodies, normal, tangent, arms }
    }

    /// `γ* − û*` of a cone that is open, sticking or slipping, clear of the borders between them.
    fn point(&mut self, cone: Cone) -> Vec<f64> {
        if let Cone::Bilateral { rows } = cone {
            return (0..rows).map(|_| self.within(-1.0, 1.0)).collect();
        }
        let (size, mu) = (self.within(0.5, 1.5), cone.mu().unwrap_or(0.0));
        let (normal, slip) = match self.0.random_range(0..5) {
            0 => (-size * (1.0 + mu), size * self.within(0.0, 1.0)),
            // Even the cone of three facets holds half the radius of the round one.
            1 | 2 => (size, size * mu * self.within(0.0, 0.4)),
            _ => (size, size * mu + self.within(0.3, 1.5)),
        };
        let angle = self.within(0.0, TAU);
        match cone.rows() {
            1 => vec![normal],
            2 => vec![normal, slip.copysign(angle.cos())],
            _ => vec![normal, slip * angle.cos(), slip * angle.sin()],
        }
    }
}
