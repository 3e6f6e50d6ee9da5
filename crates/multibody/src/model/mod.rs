//! A scene made ready for stepping: checked, with names resolved and masses computed.

mod joint;
mod mass;
mod names;
mod shapes;
mod surfaces;

use nalgebra::{Matrix3, UnitQuaternion};

pub(crate) use joint::{Attachment, JointModel, JointPose, JointRow};
pub(crate) use surfaces::Surfaces;

use crate::collision::{Collidable, Collider};
use crate::error::{Checked, finite, require};
use crate::{BodyState, Scene, SceneError, Vector};
use names::Names;
use shapes::Shapes;

/// The default envelope, as a share of the half thickness of the thinnest movable shape.
const ENVELOPE_SHARE: f64 = 0.1;

/// What never changes about a body.
#[derive(Clone, Debug)]
pub(crate) struct BodyModel {
    /// Zero unless the body is movable.
    pub mass: f64,
    /// About the centre of mass, in body axes.
    pub inertia: Matrix3<f64>,
    /// Whether the inertia is the same about every axis, so that it never needs turning.
    pub isotropic: bool,
    /// The centre of mass in the body's frame.
    pub center: Vector,
    /// Of a ball around the centre of mass that holds its solid shapes.
    pub radius: f64,
    /// Of its thinnest shape, a mesh counting as its thickest piece; infinite unless it is movable.
    pub half_thickness: f64,
    /// Whether its only shape is a sphere around its centre of mass.
    pub is_ball: bool,
    /// Whether a joint or a spring holds it.
    pub attached: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub bodies: Vec<BodyModel>,
    /// From the largest to the smallest, so a pair's second collider has few partners.
    pub colliders: Vec<Collider>,
    pub surfaces: Surfaces,
    pub joints: Vec<JointModel>,
    /// For each spring, its ends and its length at rest.
    pub springs: Vec<([Attachment; 2], f64)>,
    /// For each load, its body.
    pub loads: Vec<usize>,
    pub envelope: f64,
    /// The half thickness of the thinnest movable shape.
    pub thinnest: f64,
}

impl BodyModel {
    pub fn is_movable(&self) -> bool {
        self.mass > 0.0
    }

    /// The inertia in world axes.
    #[inline]
    pub fn turned_inertia(&self, orientation: &UnitQuaternion<f64>) -> Matrix3<f64> {
        if self.isotropic {
            return self.inertia;
        }
        let rotation = orientation.to_rotation_matrix().into_inner();
        let turned = rotation * self.inertia * rotation.transpose();
        (turned + turned.transpose()) * 0.5
    }
}

impl Model {
    pub fn new(scene: &Scene) -> Checked<Self> {
        scene.check_settings()?;
        check_flows(scene)?;
        let names = Names::new(scene)?;
        let mut bodies = Vec::with_capacity(scene.bodies.len());
        let mut shapes = Shapes::new(&scene.meshes, scene.bodies.len());
        for (index, body) in scene.bodies.iter().enumerate() {
            let compiled = compile(scene, index, &mut shapes);
            bodies.push(compiled.map_err(|error| error.within(body.label(index)))?);
        }
        let mut colliders = shapes.colliders;
        colliders.sort_by(|first, second| second.radius.total_cmp(&first.radius));

        let start = |index: usize| BodyState::at_start(&scene.bodies[index], &bodies[index].center);
        let joints = each("joint", &scene.joints, |joint| {
            joint.check()?;
            JointModel::new(joint, names.pair(&joint.bodies)?, start)
        })?;
        let springs = each("spring", &scene.springs, |spring| {
            spring.check()?;
            let pair = names.pair(&spring.bodies)?;
            let ends = [0, 1].map(|side| Attachment::new(pair[side], spring.anchors[side], start));
            Ok((ends, spring.length.unwrap_or((spring.anchors[1] - spring.anchors[0]).norm())))
        })?;
        let loads = each("load", &scene.loads, |load| {
            load.check()?;
            let body = names.body(&load.body)?;
            require!(bodies[body].is_movable(), "{:?} is not movable", load.body);
            Ok(body)
        })?;
        let ends = joints.iter().map(|joint| &joint.ends).chain(springs.iter().map(|s| &s.0));
        ends.flatten().filter_map(|end| end.body).for_each(|body| bodies[body].attached = true);

        let halves = bodies.iter().map(|body| body.half_thickness).filter(|half| half.is_finite());
        let thinnest = halves.reduce(f64::min).unwrap_or_default();
        let envelope = scene.stepping.envelope.unwrap_or(ENVELOPE_SHARE * thinnest);
        let surfaces = Surfaces::new(scene, &joints)?;
        Ok(Self { bodies, colliders, surfaces, joints, springs, loads, envelope, thinnest })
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

    fn envelope(&self) -> f64 {
        self.envelope
    }

    #[inline]
    fn is_movable(&self, body: usize) -> bool {
        self.bodies[body].is_movable()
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

fn check_flows(scene: &Scene) -> Checked {
    for (name, source) in &scene.sources {
        require!(!name.is_empty(), "a source needs a name");
        source.check().map_err(|error| error.within(format!("source {name:?}")))?;
    }
    let checked = each("sink", &scene.sinks, |sink| {
        finite("below", [&sink.below])?;
        names::known_group(&sink.group, scene)?;
        names::known("source", &sink.source, &scene.sources)
    });
    checked.map(drop)
}
