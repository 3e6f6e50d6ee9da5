//! Turns the shapes of bodies into colliders and masses.

use std::collections::HashMap;

use nalgebra::{Isometry3, Translation3};

use super::BodyModel;
use super::mass::{self, Filling};
use super::union::{self, Volume};
use crate::collision::{Collider, Geometry, Polytopes};
use crate::error::{Checked, finite, require};
use crate::geometry::{Lump, Moments, Surface};
use crate::scene::{Keys, Meshes, check_mesh};
use crate::{Body, SceneError, Shape, Vector};

/// Within these sizes, in metres, no product of lengths in collision detection overflows.
const SIZES: std::ops::Range<f64> = 1e-15..1e15;

/// Wherever a half thickness sets a scale, that of a thin shell counts as this share of its radius.
const SHELL_SHARE: f64 = 0.2;

/// What one shape that is no compound comes to, in its own frame.
#[derive(Clone)]
struct Leaf {
    parts: Vec<(Geometry, Isometry3<f64>)>,
    /// `None` for a wall.
    moments: Option<Moments>,
    /// What has those moments: one convex shape, or each lump of a mesh.
    solids: Vec<(Volume, Isometry3<f64>)>,
}

pub(super) struct Shapes<'a> {
    meshes: &'a Meshes,
    keys: Keys,
    polytopes: Polytopes,
    /// Shared among bodies: by key, the bits of the scale, and whether it is solid.
    known_meshes: HashMap<(String, u64, bool), Leaf>,
    /// What the solids of a shape share, by the shape as a file has it.
    known_overlaps: HashMap<Vec<u8>, Vec<Filling>>,
    pub colliders: Vec<Collider>,
}

impl<'a> Shapes<'a> {
    pub fn new(meshes: &'a Meshes, bodies: usize) -> Self {
        let (keys, polytopes, known_meshes, known_overlaps) = Default::default();
        Self {
            meshes,
            keys,
            polytopes,
            known_meshes,
            known_overlaps,
            colliders: Vec::with_capacity(bodies),
        }
    }

    /// Adds the colliders of the body with this index.
    pub fn add(&mut self, index: usize, body: &Body, density: f64) -> Checked<BodyModel> {
        let mut leaves = Vec::new();
        body.shape.for_each_leaf(&Isometry3::identity(), &mut |leaf, pose| {
            leaves.push(self.leaf(body, leaf).map(|leaf| (leaf, *pose)));
        });
        let leaves = leaves.into_iter().collect::<Checked<Vec<_>>>()?;
        let filling = |(leaf, pose): &(Leaf, Isometry3<f64>)| {
            let Moments { volume, centroid, second } = leaf.moments?;
            Some(Filling { volume, second, pose: pose * Translation3::from(centroid) })
        };
        let mut fillings: Vec<Filling> = leaves.iter().filter_map(filling).collect();
        if body.is_movable() && leaves.iter().map(|it| it.0.solids.len()).sum::<usize>() > 1 {
            let solids = leaves.iter().flat_map(|(leaf, pose)| {
                leaf.solids.iter().map(move |(volume, own)| (volume.clone(), pose * own))
            });
            let known =
                self.known_overlaps.entry(serde_json::to_vec(&body.shape).unwrap_or_default());
            fillings.extend_from_slice(
                known.or_insert_with(|| union::overlaps(&Vec::from_iter(solids))),
            );
        }
        let mut model = mass::distribute(body, density, &fillings)?;
        let (alone, first) = (leaves.len() == 1, self.colliders.len());
        for (leaf, pose) in leaves {
            let thickest =
                leaf.parts.iter().filter_map(|part| part.0.half_thickness()).reduce(f64::max);
            if let Some(half) = thickest.filter(|_| body.is_movable()) {
                model.half_thickness = model.half_thickness.min(half);
            }
            for (geometry, own) in leaf.parts {
                let mut pose = pose * own;
                pose.translation.vector -= model.center();
                let mut collider = Collider::new(index as u32, geometry, pose);
                let is_plane = matches!(collider.geometry, Geometry::Plane(_));
                let sane =
                    [thickest.unwrap_or(1.0), collider.extent()].iter().all(|x| SIZES.contains(x));
                require!(
                    is_plane || sane,
                    "its size must be from {:e} to {:e} m",
                    SIZES.start,
                    SIZES.end
                );
                collider.is_shell = body.is_movable() && thickest.is_none() && !is_plane;
                if collider.is_shell {
                    model.half_thickness = model.half_thickness.min(SHELL_SHARE * collider.radius);
                } else if thickest.is_some() {
                    model.radius = model.radius.max(collider.extent());
                }
                model.is_ball = alone && collider.is_centered_sphere;
                model.may_be_concave |=
                    collider.is_shell || body.is_movable() && self.colliders.len() > first;
                self.colliders.push(collider);
            }
        }
        Ok(model)
    }

    fn leaf(&mut self, body: &Body, leaf: &Shape) -> Checked<Leaf> {
        let Shape::Mesh(mesh) = leaf else {
            let part = Geometry::new(leaf, &mut self.polytopes)?;
            let solids = match &part {
                (Geometry::Convex(convex), pose) => vec![(Volume::Convex(convex.clone()), *pose)],
                _ => Vec::new(),
            };
            return Ok(Leaf { moments: mass::moments(&part.0), solids, parts: vec![part] });
        };
        let missing = || format!("the triangles of {:?} are missing from \"meshes\"", mesh.file);
        let surface = self.meshes.surface(mesh).ok_or_else(|| SceneError::new(missing()))?;
        let (key, scale) = (self.keys.of(body, mesh, &surface), mesh.scale);
        let hulls = self.meshes.hulls.get(&key).filter(|_| body.is_movable() && !mesh.hollow);
        let entry = (key, scale.to_bits(), hulls.is_some());
        if let Some(known) = self.known_meshes.get(&entry) {
            return Ok(known.clone());
        }
        check_mesh(&surface.vertices, &surface.triangles)?;
        let built = match hulls {
            Some(hulls) => self.solid(&surface, hulls, scale)?,
            None => {
                let wall =
                    Shape::mesh(scaled(&surface.vertices, scale)?, surface.triangles.clone());
                Leaf {
                    parts: vec![Geometry::new(&wall, &mut self.polytopes)?],
                    moments: None,
                    solids: Vec::new(),
                }
            }
        };
        Ok(self.known_meshes.entry(entry).or_insert(built).clone())
    }

    /// The mass is that of the mesh itself, not of its hulls.
    fn solid(&mut self, surface: &Surface, hulls: &[Vec<Vector>], scale: f64) -> Checked<Leaf> {
        let mut parts = Vec::new();
        for points in hulls {
            // A cut may leave a sliver, which has nothing to collide with.
            parts.extend(Geometry::new(
                &Shape::Hull { points: scaled(points, scale)? },
                &mut self.polytopes,
            ));
        }
        require!(!parts.is_empty(), "its mesh is too thin, small or large to collide");
        let closed = surface.close()?;
        let (vertices, Moments { volume, centroid, second }) =
            (scaled(&closed.vertices, scale)?, closed.moments);
        let lump = |triangles: &Vec<_>| {
            (Volume::Lump(Lump::new(&vertices, triangles).into()), Isometry3::identity())
        };
        let solids = closed.lumps.iter().map(lump).collect();
        let (volume, second) = (volume * scale.powi(3), second * scale.powi(5));
        Ok(Leaf {
            parts,
            solids,
            moments: Some(Moments { volume, centroid: centroid * scale, second }),
        })
    }
}

fn scaled(points: &[Vector], scale: f64) -> Checked<Vec<Vector>> {
    let points: Vec<Vector> = points.iter().map(|point| point * scale).collect();
    finite("a mesh's scaled vertices", points.iter().flatten()).map(|()| points)
}
