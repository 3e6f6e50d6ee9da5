//! An instant of a scene as balls and triangles in the world.

use nalgebra::{Isometry3, Unit};

use super::surface::{self, Triangle};
use super::{Link, Placed, Snapshot};
use crate::geometry::clip;
use crate::{Scene, Shape, Vector};
use signorini_problem::tangent_to;

/// How far a plane reaches beyond the bodies: this share of their longest extent, or of their
/// shortest if that is more.
const MARGIN_OF_LONGEST: f64 = 0.06;
const MARGIN_OF_SHORTEST: f64 = 0.6;
/// A plane is not cut by another whose normal is this near its own.
const PARALLEL: f64 = 1.0 - 1e-9;

/// A box along the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub min: Vector,
    pub max: Vector,
}

impl Bounds {
    pub fn empty() -> Self {
        Self { min: Vector::repeat(f64::INFINITY), max: Vector::repeat(f64::NEG_INFINITY) }
    }

    /// The box in which the unbounded planes are shown: all else at all these instants, a piece of
    /// each plane, and a margin.
    pub fn stage(scene: &Scene, snapshots: &[Snapshot]) -> Self {
        let (mut bounds, mut planes) = (Self::empty(), Vec::new());
        for snapshot in snapshots {
            let figure = Figure::bounded(scene, snapshot, &mut planes);
            figure.for_each_extreme(|point, radius| bounds.include(point, radius));
        }
        if bounds.is_empty() {
            bounds.include(&Vector::zeros(), 1.0);
        }
        let center = bounds.center();
        for plane in &planes {
            bounds.include(&(center - plane.normal * plane.height_of(&center)), 0.0);
        }
        let size = bounds.size();
        let above = MARGIN_OF_LONGEST * size.max();
        let around = above.max(MARGIN_OF_SHORTEST * size.min());
        Self {
            min: bounds.min.add_scalar(-around),
            max: bounds.max + Vector::new(around, around, above),
        }
    }

    pub fn include(&mut self, point: &Vector, radius: f64) {
        self.min = self.min.inf(&point.add_scalar(-radius));
        self.max = self.max.sup(&point.add_scalar(radius));
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn center(&self) -> Vector {
        (self.min + self.max) * 0.5
    }

    pub fn size(&self) -> Vector {
        self.max - self.min
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub body: Placed,
    pub center: Vector,
    pub radius: f64,
}

/// One shape that is not a sphere.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    pub body: Placed,
    /// Whether it is a plane or a surface of revolution, whose normals point to what it holds.
    #[cfg_attr(not(feature = "pictures"), allow(dead_code))]
    pub is_container: bool,
    pub triangles: Vec<Triangle>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Figure {
    pub balls: Vec<Ball>,
    pub patches: Vec<Patch>,
    #[cfg_attr(not(feature = "pictures"), allow(dead_code))]
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, Debug)]
struct Plane {
    body: Placed,
    point: Vector,
    normal: Vector,
}

impl Figure {
    /// Planes end at the sides of `stage`, and where they enter the solid behind another plane.
    pub fn new(scene: &Scene, snapshot: &Snapshot, stage: &Bounds) -> Self {
        let mut planes = Vec::new();
        let links = snapshot.links.clone();
        let mut figure = Self { links, ..Self::bounded(scene, snapshot, &mut planes) };
        for plane in &planes {
            let polygon = plane.visible_part(stage, &planes);
            let normals = [plane.normal; 3];
            let triangles = surface::fan(&polygon).map(|corners| Triangle { corners, normals });
            let (body, triangles) = (plane.body, triangles.collect());
            figure.patches.push(Patch { body, is_container: true, triangles });
        }
        figure
    }

    /// Calls `visit` with balls `(centre, radius)` whose hull is that of the figure.
    pub fn for_each_extreme(&self, mut visit: impl FnMut(&Vector, f64)) {
        self.balls.iter().for_each(|ball| visit(&ball.center, ball.radius));
        let triangles = self.patches.iter().flat_map(|patch| &patch.triangles);
        triangles.flat_map(|triangle| &triangle.corners).for_each(|corner| visit(corner, 0.0));
    }

    /// All but the planes, which are added to `planes`.
    fn bounded(scene: &Scene, snapshot: &Snapshot, planes: &mut Vec<Plane>) -> Self {
        let mut figure = Self::default();
        for &body in &snapshot.bodies {
            let Some(described) = scene.bodies.get(body.index as usize) else { continue };
            described.shape.for_each_leaf(&body.pose.cast(), &mut |leaf, pose: &Isometry3<f64>| {
                let origin = pose.translation.vector;
                match *leaf {
                    Shape::Sphere { radius } => {
                        figure.balls.push(Ball { body, center: origin, radius })
                    }
                    Shape::Plane { normal } => {
                        let normal = Unit::new_normalize(pose * normal).into_inner();
                        planes.push(Plane { body, point: origin, normal });
                    }
                    _ => {
                        let mut triangles = surface::triangles(leaf, &scene.meshes);
                        triangles.iter_mut().for_each(|triangle| *triangle = triangle.placed(pose));
                        let is_container = matches!(leaf, Shape::Revolution { .. });
                        figure.patches.push(Patch { body, is_container, triangles });
                    }
                }
            });
        }
        figure
    }
}

impl Plane {
    fn height_of(&self, point: &Vector) -> f64 {
        self.normal.dot(&(point - self.point))
    }

    fn visible_part(&self, stage: &Bounds, planes: &[Plane]) -> Vec<Vector> {
        let middle = stage.center() - self.normal * self.height_of(&stage.center());
        let u = tangent_to(&self.normal) * stage.size().norm();
        let v = self.normal.cross(&u);
        let mut polygon = [u + v, v - u, -u - v, u - v].map(|corner| middle + corner).to_vec();
        for axis in 0..3 {
            polygon = clip(&polygon, |point| point[axis] - stage.min[axis]);
            polygon = clip(&polygon, |point| stage.max[axis] - point[axis]);
        }
        let others = planes.iter().filter(|other| other.normal.dot(&self.normal) < PARALLEL);
        others.fold(polygon, |polygon, other| clip(&polygon, |point| other.height_of(point)))
    }
}
