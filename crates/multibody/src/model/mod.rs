//! A scene made ready for stepping: checked, with names resolved and masses computed.

mod drains;
mod joint;
mod mass;
mod names;
mod shapes;
mod surfaces;
mod union;

use nalgebra::{Matrix3, UnitQuaternion};

pub(crate) use joint::{Attachment, JointModel, JointPose, JointRow};
pub(crate) use surfaces::Surfaces;

use crate::collision::{Collidable, Collider, Contact};
use crate::error::{Checked, require};
use crate::{BodyState, Scene, SceneError, Vector};
use drains::{Drain, Drains};
use names::Names;
use shapes::Shapes;

/// The default envelope, as a share of a movable body's half thickness.
const ENVELOPE_SHARE: f64 = 0.1;

/// What never changes about a body.
#[derive(Clone, Debug)]
pub(crate) struct BodyModel {
    /// Zero unless the body is movable.
    pub mass: f64,
    /// Its moment of inertia about the x axis of its frame.
    moment: f64,
    /// Whether the inertia is the same about every axis, so that it never needs turning.
    pub isotropic: bool,
    /// `None` if it is isotropic and centred on the origin of its frame.
    uneven: Option<Box<Uneven>>,
    /// Of a ball around the centre of mass that holds its solid shapes.
    pub radius: f64,
    /// Of its thinnest shape, a mesh counting as its thickest piece; infinite unless it is movable.
    pub half_thickness: f64,
    /// Whether its only shape is a sphere around its centre of mass.
    pub is_ball: bool,
    /// Whether it is movable, and is a shell or has several convex parts.
    pub may_be_concave: bool,
    /// The largest gap that makes a contact with it at rest. A wall has the greatest of the scene.
    pub envelope: f64,
    /// How many joints and springs hold it.
    pub attachments: u32,
}

/// How the mass of a body is spread, in the body's frame.
#[derive(Clone, Debug)]
struct Uneven {
    center: Vector,
    /// About that centre.
    inertia: Matrix3<f64>,
    root: Matrix3<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct SpringModel {
    pub ends: [Attachment; 2],
    /// At rest.
    pub length: f64,
    /// At least the acceleration of its length under a unit force, were each body's mass shared out
    /// among all that hold it.
    pub mobility: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub bodies: Vec<BodyModel>,
    /// From the largest to the smallest, so a pair's second collider has few partners.
    pub colliders: Vec<Collider>,
    pub surfaces: Surfaces,
    pub joints: Vec<JointModel>,
    pub springs: Vec<SpringModel>,
    /// For each load, its body.
    pub loads: Vec<usize>,
    /// Whether every movable body is a [ball](BodyModel::is_ball).
    pub has_only_balls: bool,
    /// Whether any [may be](BodyModel::may_be_concave).
    pub has_concave_bodies: bool,
    is_ordered: bool,
    drains: Drains,
    /// The body and the index of each collider, in order; empty if no body is ever poured.
    owners: Vec<(u32, u32)>,
}

impl SpringModel {
    /// The states of its two bodies, among those of the scene.
    pub fn states(&self, states: &[BodyState]) -> [BodyState; 2] {
        self.ends.map(|end| *end.state(states))
    }
}

impl BodyModel {
    pub fn is_movable(&self) -> bool {
        self.mass > 0.0
    }

    /// The centre of mass in the body's frame.
    pub fn center(&self) -> Vector {
        self.uneven.as_ref().map_or(Vector::zeros(), |uneven| uneven.center)
    }

    /// About the centre of mass, in body axes.
    #[inline]
    pub fn inertia(&self) -> Matrix3<f64> {
        self.uneven.as_ref().map_or(Matrix3::identity() * self.moment, |uneven| uneven.inertia)
    }

    /// An L for which LLᵀ is the inverse of that.
    #[inline]
    pub fn root(&self) -> Matrix3<f64> {
        let even = || Matrix3::identity() * (1.0 / self.moment.sqrt());
        self.uneven.as_ref().map_or_else(even, |uneven| uneven.root)
    }

    /// The root mean square distance of its mass from its centre.
    fn gyration(&self) -> Option<f64> {
        self.is_movable().then(|| (0.5 * self.inertia().trace() / self.mass).sqrt())
    }

    /// At least the acceleration of the point at `arm` under a unit force there.
    fn mobility(&self, arm: Vector) -> f64 {
        let turning = (arm.cross_matrix() * self.root()).norm_squared();
        if self.is_movable() { 1.0 / self.mass + turning } else { 0.0 }
    }

    /// The inertia in world axes.
    #[inline(always)]
    pub fn turned_inertia(&self, orientation: &UnitQuaternion<f64>) -> Matrix3<f64> {
        if self.isotropic {
            return self.inertia();
        }
        let rotation = orientation.to_rotation_matrix().into_inner();
        let turned = rotation * self.inertia() * rotation.transpose();
        (turned + turned.transpose()) * 0.5
    }
}

impl Model {
    pub fn new(scene: &Scene) -> Checked<Self> {
        scene.check_settings()?;
        let names = Names::new(scene)?;
        let mut bodies = Vec::with_capacity(scene.bodies.len());
        let mut shapes = Shapes::new(&scene.meshes, scene.bodies.len());
        for (index, body) in scene.bodies.iter().enumerate() {
            let compiled = compile(scene, index, &mut shapes);
            bodies.push(compiled.map_err(|error| error.within(body.label(index)))?);
        }
        let mut colliders = shapes.colliders;
        colliders.sort_by(|first, second| second.radius.total_cmp(&first.radius));

        let start =
            |index: usize| BodyState::at_start(&scene.bodies[index], &bodies[index].center());
        let joints = each("joint", &scene.joints, |joint| {
            joint.check()?;
            JointModel::new(joint, names.pair(&joint.bodies)?, start)
        })?;
        let mut springs = each("spring", &scene.springs, |spring| {
            spring.check()?;
            let pair = names.pair(&spring.bodies)?;
            let ends = [0, 1].map(|side| Attachment::new(pair[side], spring.anchors[side], start));
            let length = spring.length.unwrap_or((spring.anchors[1] - spring.anchors[0]).norm());
            Ok(SpringModel { ends, length, mobility: 0.0 })
        })?;
        let loads = each("load", &scene.loads, |load| {
            load.check()?;
            let body = names.body(&load.body)?;
            require!(bodies[body].is_movable(), "{:?} is not movable", load.body);
            Ok(body)
        })?;
        let ends = joints.iter().map(|joint| &joint.ends).chain(springs.iter().map(|it| &it.ends));
        ends.flatten().filter_map(|end| end.body).for_each(|body| bodies[body].attachments += 1);
        for spring in &mut springs {
            let of_end = |end: &Attachment| {
                let body = &bodies[end.body?];
                Some(f64::from(body.attachments) * body.mobility(end.place(&BodyState::WORLD).1))
            };
            spring.mobility = spring.ends.iter().filter_map(of_end).sum();
        }

        let halves = bodies.iter().map(|body| body.half_thickness).filter(|half| half.is_finite());
        let thickest = halves.fold(0.0, f64::max);
        for body in &mut bodies {
            let usual = ENVELOPE_SHARE * body.half_thickness.min(thickest);
            body.envelope = scene.stepping.envelope.unwrap_or(usual);
        }
        let surfaces = Surfaces::new(scene, &joints)?;
        let drains = drains::drains(scene, &bodies)?;
        let owners = colliders.iter().map(|collider| collider.body).zip(0..);
        let mut owners: Vec<_> = owners.filter(|_| !scene.sources.is_empty()).collect();
        owners.sort_unstable();
        let is_ordered = !scene.stepping.is_published();
        let has_only_balls = bodies.iter().all(|body| body.is_ball || !body.is_movable());
        let has_concave_bodies = bodies.iter().any(|body| body.may_be_concave);
        Ok(Self {
            bodies,
            colliders,
            surfaces,
            joints,
            springs,
            loads,
            has_only_balls,
            has_concave_bodies,
            is_ordered,
            drains,
            owners,
        })
    }

    /// Each body that a sink may take, with those sinks.
    pub fn drains(&self) -> impl Iterator<Item = (usize, &[Drain])> {
        let groups = self.drains.iter();
        groups.flat_map(|(drains, bodies)| bodies.iter().map(|&body| (body as usize, &drains[..])))
    }

    /// The shapes of a body, in a scene that has a source.
    pub fn colliders_of(&self, body: usize) -> impl Iterator<Item = &Collider> {
        let first = self.owners.partition_point(|owner| (owner.0 as usize) < body);
        let own = self.owners[first..].iter().take_while(move |owner| owner.0 as usize == body);
        own.map(|owner| &self.colliders[owner.1 as usize])
    }

    /// The radius of a ball around the centre of mass of such a body that holds its solids and shells.
    pub fn reach(&self, body: usize) -> f64 {
        let BodyModel { radius, is_ball, .. } = self.bodies[body];
        let shells =
            || self.colliders_of(body).filter(|shape| shape.is_shell).map(Collider::extent);
        if is_ball { radius } else { shells().fold(radius, f64::max) }
    }

    /// The lesser half thickness of a contact's movable bodies.
    #[inline]
    pub fn size_of(&self, contact: &Contact) -> f64 {
        let half = |side: usize| self.bodies[contact.bodies[side] as usize].half_thickness;
        half(0).min(half(1))
    }

    /// What makes the angles of a joint or a spring between these bodies comparable with its distances:
    /// their greater radius of gyration.
    pub fn size_of_tie(&self, bodies: [Option<usize>; 2]) -> f64 {
        bodies.into_iter().flatten().filter_map(|it| self.bodies[it].gyration()).fold(0.0, f64::max)
    }

    #[inline]
    pub fn envelope_of(&self, contact: &Contact) -> f64 {
        let [first, second] = contact.bodies.map(|body| self.bodies[body as usize].envelope);
        first.min(second)
    }
}

impl Scene {
    /// Makes every check that [`Simulation::new`](crate::Simulation::new) makes of the description.
    pub fn validate(&self) -> Result<(), SceneError> {
        Model::new(&*self.loaded()?).map(drop)
    }
}

impl Collidable for Model {
    fn colliders(&self) -> &[Collider] {
        &self.colliders
    }

    fn envelope(&self, body: usize) -> f64 {
        self.bodies[body].envelope
    }

    #[inline]
    fn is_movable(&self, body: usize) -> bool {
        self.bodies[body].is_movable()
    }

    fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    #[inline]
    fn pass_through(&self, bodies: [u32; 2]) -> bool {
        self.surfaces.filters() && self.surfaces.apart(bodies)
    }
}

fn each<T, U>(kind: &str, items: &[T], build: impl Fn(&T) -> Checked<U>) -> Checked<Vec<U>> {
    let named = |(index, item)| build(item).map_err(|e| e.within(format!("{kind} {index}")));
    items.iter().enumerate().map(named).collect()
}

fn compile(scene: &Scene, index: usize, shapes: &mut Shapes) -> Checked<BodyModel> {
    let body = &scene.bodies[index];
    body.check()?;
    names::known("material", &body.material, &scene.materials)?;
    names::known("source", &body.source, &scene.sources)?;
    shapes.add(index, body, scene.materials.get(&body.material).unwrap_or(&scene.material).density)
}
