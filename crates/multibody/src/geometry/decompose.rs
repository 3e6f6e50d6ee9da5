//! Cuts a closed mesh into convex pieces.
//!
//! A piece is the solid within a convex cell. Its *concavity* is how far its hull reaches beyond its
//! part of the surface, along the normal. A piece that is too concave is cut in two by the best of a
//! few planes. One of them is that of the deepest triangle, so a part with flat faces is cut exactly.
//! Cutting voxels, as V-HACD does, would give neither that nor a bound in metres.

use nalgebra::Matrix3;
use rayon::prelude::*;

use super::{
    Closed, Lump, Moments, Triangle, area_vector, bounds, clip, convex_hull, corners, greatest,
};
use crate::Vector;
use crate::error::{Checked, require};
use crate::interrupt::is_interrupted;

const MOST_PIECES: usize = 2000;
/// Points this near a cut lie in it, as a share of the mesh's diagonal.
const IN_PLANE: f64 = 1e-6;
/// The hull of a piece with more than [`FEW_POINTS`] omits those within this share of the accuracy.
const SIMPLIFICATION: f64 = 0.25;
const FEW_POINTS: usize = 64;
/// A cut is scored by the volume of the two hulls. Halving a ring gains none, so these weigh in the
/// concavity that is left and the larger half. Chosen on a cup, a torus and a model of a cow.
const CONCAVITY_WEIGHT: f64 = 0.25;
const BALANCE_WEIGHT: f64 = 0.1;
/// A cut that takes off no more than simplification does must gain this share of the volume. It may
/// otherwise win by chance, again and again, and leave slivers.
const LEAST_GAIN_OF_SHAVING: f64 = 0.1;
/// The search for a point of a hull ends after so many steps, or within this share of its range.
const MOST_PROJECTIONS: usize = 20;
const ON_HULL: f64 = 0.01;

/// The points with `normal·x ≥ height`.
#[derive(Clone, Copy)]
struct HalfSpace {
    normal: Vector,
    height: f64,
}

/// What is left of a triangle.
#[derive(Clone)]
struct Polygon {
    corners: Vec<Vector>,
    normal: Vector,
}

struct Piece {
    cell: Vec<HalfSpace>,
    /// The corners of the cell that lie in the solid.
    inner_corners: Vec<Vector>,
    polygons: Vec<Polygon>,
    hull: Vec<Vector>,
    /// The inner side of each triangle of the hull.
    walls: Vec<HalfSpace>,
    volume: f64,
    concavity: f64,
    /// Where the concavity is, and the normal there.
    deepest: (Vector, Vector),
}

struct Cutter {
    lump: Lump,
    /// In the mesh's units.
    accuracy: f64,
    rounding: f64,
}

/// The points of each hull. No hull strays from the surface by over `accuracy` times the diagonal.
pub(crate) fn decompose(solid: &Closed, accuracy: f64) -> Checked<Vec<Vec<Vector>>> {
    let mut hulls = Vec::new();
    for triangles in &solid.lumps {
        let (vertices, rounding) = (solid.vertices.as_slice(), IN_PLANE * solid.diagonal);
        let cutter = Cutter {
            lump: Lump::new(vertices, triangles),
            accuracy: accuracy * solid.diagonal,
            rounding,
        };
        let polygon = |triangle: &Triangle| {
            let corners = corners(vertices, triangle);
            let normal = area_vector(corners).try_normalize(rounding * rounding)?;
            Some(Polygon { corners: corners.into(), normal })
        };
        let whole = cutter.piece(vec![], vec![], triangles.iter().filter_map(polygon).collect());
        let (mut pending, mut done) = (Vec::from_iter(whole), Vec::new());
        while let Some(piece) = pending.pop() {
            require!(!is_interrupted(), "its decomposition was stopped");
            match cutter.best_cut(&piece) {
                Some(halves) => pending.extend(halves),
                // A convex mesh keeps every vertex, so that a wheel stays round.
                None if piece.cell.is_empty() => {
                    hulls.extend(hull_of(&piece.points(), 0.0).map(|hull| hull.0))
                }
                None => done.push(piece),
            }
            require!(
                hulls.len() + done.len() + pending.len() <= MOST_PIECES,
                "the mesh needs over {MOST_PIECES} convex pieces at a mesh_accuracy of {accuracy}; raise it"
            );
        }
        hulls.extend(cutter.without_slivers(done).into_iter().map(|piece| piece.hull));
    }
    Ok(hulls)
}

/// The vertices of a hull, its triangles' corners, and its volume.
fn hull_of(points: &[Vector], tolerance: f64) -> Option<(Vec<Vector>, Vec<[Vector; 3]>, f64)> {
    let triangles = convex_hull(points, tolerance)?;
    let mut used = triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    Some((
        used.iter().map(|&index| points[index as usize]).collect(),
        triangles.iter().map(|triangle| corners(points, triangle)).collect(),
        Moments::of(points, &triangles).volume,
    ))
}

impl HalfSpace {
    fn through(point: &Vector, normal: Vector) -> Self {
        Self { normal, height: normal.dot(point) }
    }

    fn depth(&self, point: &Vector) -> f64 {
        self.normal.dot(point) - self.height
    }
}

impl Piece {
    /// Each once, in an order that does not depend on that of the triangles.
    fn points(&self) -> Vec<Vector> {
        let on_surface = self.polygons.iter().flat_map(|polygon| &polygon.corners);
        let mut points: Vec<Vector> = on_surface.chain(&self.inner_corners).copied().collect();
        points.sort_unstable_by_key(|point| [point.x, point.y, point.z].map(f64::to_bits));
        points.dedup();
        points
    }

    /// Whether a few steps on to the planes of the hull reach it from `point` within `distance`.
    fn is_near(&self, point: &Vector, distance: f64) -> bool {
        let mut foot = *point;
        for _ in 0..MOST_PROJECTIONS {
            let (worst, outside) = greatest(self.walls.iter().map(|wall| -wall.depth(&foot)));
            if outside <= ON_HULL * distance {
                return true;
            }
            foot += self.walls[worst].normal * outside;
            if (foot - point).norm() > distance {
                break;
            }
        }
        false
    }
}

impl Cutter {
    /// `None` if it has no volume.
    fn piece(
        &self,
        cell: Vec<HalfSpace>,
        inner_corners: Vec<Vector>,
        polygons: Vec<Polygon>,
    ) -> Option<Piece> {
        let (hull, walls, volume, concavity, deepest) = Default::default();
        let mut piece =
            Piece { cell, inner_corners, polygons, hull, walls, volume, concavity, deepest };
        let points = piece.points();
        let tolerance =
            if points.len() > FEW_POINTS { SIMPLIFICATION * self.accuracy } else { self.rounding };
        let facets;
        (piece.hull, facets, piece.volume) = hull_of(&points, tolerance)?;
        let inward = |facet: &[Vector; 3]| {
            let normal = area_vector(*facet).try_normalize(self.rounding * self.rounding)?;
            Some(HalfSpace::through(&facet[0], -normal))
        };
        piece.walls = facets.iter().filter_map(inward).collect();
        for Polygon { corners, normal } in &piece.polygons {
            let middle = corners.iter().sum::<Vector>() / corners.len() as f64;
            let far = corners.iter().filter(|corner| (*corner - middle).norm() > self.accuracy);
            for point in far.chain([&middle]) {
                // How far a ray along the normal runs within the hull.
                let mut run = f64::INFINITY;
                for wall in &piece.walls {
                    let closing = -wall.normal.dot(normal);
                    if closing > IN_PLANE.sqrt() {
                        run = run.min(wall.depth(point) / closing);
                        if run <= piece.concavity {
                            break;
                        }
                    }
                }
                if run > piece.concavity && run.is_finite() {
                    (piece.concavity, piece.deepest) = (run, (*point, *normal));
                }
            }
        }
        (piece.volume > self.rounding * self.accuracy * self.accuracy).then_some(piece)
    }

    /// Leaves out each piece that hardly reaches beyond a larger one.
    fn without_slivers(&self, mut pieces: Vec<Piece>) -> Vec<Piece> {
        pieces.sort_by(|one, other| other.volume.total_cmp(&one.volume));
        let (mut kept, distance) = (Vec::<Piece>::new(), SIMPLIFICATION * self.accuracy);
        for piece in pieces {
            let covers = |larger: &Piece| piece.hull.iter().all(|at| larger.is_near(at, distance));
            if !kept.iter().any(covers) {
                kept.push(piece);
            }
        }
        kept
    }

    /// `None` if the piece is convex enough, or too small to cut.
    fn best_cut(&self, piece: &Piece) -> Option<[Piece; 2]> {
        if piece.concavity <= self.accuracy {
            return None;
        }
        let ([low, high], (point, normal)) = (bounds(&piece.hull), piece.deepest);
        let mut cuts = vec![HalfSpace::through(&point, normal)];
        for axis in [Vector::x(), Vector::y(), Vector::z()] {
            cuts.extend([point, (low + high) * 0.5].map(|at| HalfSpace::through(&at, axis)));
        }
        let scored = |cut: HalfSpace| {
            let opposite = HalfSpace { normal: -cut.normal, height: -cut.height };
            let halves = [self.within(piece, cut)?, self.within(piece, opposite)?];
            let is_shaving = |half: &Piece| {
                half.hull
                    .iter()
                    .all(|point| cut.depth(point).abs() <= SIMPLIFICATION * self.accuracy)
            };
            let gain = 1.0 - (halves[0].volume + halves[1].volume) / piece.volume;
            if gain < LEAST_GAIN_OF_SHAVING && halves.iter().any(is_shaving) {
                return None;
            }
            let cost = |half: &Piece| {
                half.volume * (1.0 + CONCAVITY_WEIGHT * half.concavity / piece.concavity)
            };
            let larger = halves[0].volume.max(halves[1].volume);
            Some((cost(&halves[0]) + cost(&halves[1]) + BALANCE_WEIGHT * larger, halves))
        };
        let tried: Vec<(f64, [Piece; 2])> = cuts.into_par_iter().filter_map(scored).collect();
        tried.into_iter().min_by(|one, other| one.0.total_cmp(&other.0)).map(|best| best.1)
    }

    /// The part of a piece on one side of a cut.
    fn within(&self, piece: &Piece, side: HalfSpace) -> Option<Piece> {
        let depth = |point: &Vector| {
            Some(side.depth(point)).filter(|depth| depth.abs() > self.rounding).unwrap_or(0.0)
        };
        let keep = |Polygon { corners, normal }: &Polygon| {
            // A polygon in the cut goes with the solid behind it.
            let in_cut = || {
                corners.iter().all(|corner| depth(corner) == 0.0) && normal.dot(&side.normal) < 0.0
            };
            let kept = corners.iter().any(|corner| depth(corner) > 0.0) || in_cut();
            kept.then(|| Polygon { corners: clip(corners, depth), normal: *normal })
        };
        let mut inner: Vec<Vector> =
            piece.inner_corners.iter().copied().filter(|at| depth(at) >= 0.0).collect();
        for (index, one) in piece.cell.iter().enumerate() {
            for other in &piece.cell[..index] {
                inner.extend(self.inner_corner([one, other, &side], &piece.cell));
            }
        }
        let cell = [piece.cell.as_slice(), &[side]].concat();
        self.piece(cell, inner, piece.polygons.iter().filter_map(keep).collect())
    }

    /// Where three planes meet, if that is a corner of `cell` and the solid fills it.
    fn inner_corner(&self, planes: [&HalfSpace; 3], cell: &[HalfSpace]) -> Option<Vector> {
        let inverse =
            Matrix3::from_columns(&planes.map(|plane| plane.normal)).transpose().try_inverse()?;
        let corner = inverse * Vector::from(planes.map(|plane| plane.height));
        let nudge = inverse * Vector::repeat(10.0 * self.rounding);
        let inside = corner + nudge;
        let in_cell =
            nudge.norm() < self.accuracy && cell.iter().all(|side| side.depth(&inside) >= 0.0);
        (in_cell && self.lump.contains(inside)).then_some(corner)
    }
}
