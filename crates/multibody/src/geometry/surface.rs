//! Triangles as a file gives them, and the solid that they bound once they are mended.

use std::collections::{BTreeMap, HashSet};
use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::{Moments, Triangle, bounds, corners, sides};
use crate::error::{Checked, require};
use crate::{SceneError, Vector};

/// Vertices this near each other or a free edge are on it, as a share of the mesh's diagonal. It
/// covers the single precision of STL files.
const WELD: f64 = 1e-6;
/// A surface whose volume is below this share of the cube of its diagonal encloses nothing.
const LEAST_VOLUME: f64 = 1e-9;
/// Points are sorted along this direction, to which no face of a part is likely to be square.
const SKEW: Vector = Vector::new(0.36, 0.48, 0.8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surface {
    pub vertices: Vec<Vector>,
    pub triangles: Vec<Triangle>,
}

/// A closed surface whose triangles face out of the solid.
pub(crate) struct Closed {
    pub vertices: Vec<Vector>,
    /// The triangles of each connected outer surface, with those of its cavities.
    pub lumps: Vec<Vec<Triangle>>,
    pub moments: Moments,
    /// Of the box around it.
    pub diagonal: f64,
}

/// For each edge, by its ends in order: its triangles, and whether each runs along it that way.
type Edges = BTreeMap<[u32; 2], Vec<(usize, bool)>>;

impl Surface {
    /// Welds repeated vertices, drops collapsed and repeated triangles, closes the cracks where a
    /// vertex lies on an edge, and turns every triangle outwards. Fails if that leaves no solid.
    pub fn close(&self) -> Checked<Closed> {
        let vertices = self.vertices.clone();
        let used = self.triangles.as_flattened().iter().map(|&corner| &vertices[corner as usize]);
        let [low, high] = bounds(used);
        let diagonal = (high - low).norm();
        let mut triangles = weld(&vertices, &self.triangles, WELD * diagonal);
        // A round splits one side of a triangle.
        (0..3).for_each(|_| close_cracks(&vertices, &mut triangles, WELD * diagonal));
        agree(&mut triangles);

        let edges = edges(&triangles);
        let is_unpaired =
            |uses: &[(usize, bool)]| 2 * uses.iter().filter(|at| at.1).count() != uses.len();
        let unpaired: Vec<_> = edges.iter().filter(|(_, uses)| is_unpaired(uses)).collect();
        if let Some((ends, uses)) = unpaired.iter().min_by_key(|(_, uses)| uses.len()) {
            let [from, to] = ends.map(|end| <[f64; 3]>::from(vertices[end as usize]));
            let count = unpaired.iter().filter(|other| other.1.len() == uses.len()).count();
            let fault = match uses.len() {
                1 => format!("is open: {count} edges border a hole"),
                2 => format!("has no outside: it twists at {count} edges"),
                many => format!("branches: {count} edges each have {many} triangles"),
            };
            return Err(SceneError::new(format!(
                "the mesh {fault}, one from {from:?} to {to:?}; a movable body needs a closed mesh, or one that is \"hollow\""
            )));
        }
        let lumps = lumps(&vertices, shells(&triangles, &edges));
        let moments = Moments::of(&vertices, &lumps.concat());
        require!(moments.volume > LEAST_VOLUME * diagonal.powi(3), "the mesh encloses no volume");
        Ok(Closed { vertices, lumps, moments, diagonal })
    }
}

/// Whether closed triangles surround a point: they then fill the whole solid angle around it.
pub(crate) fn encloses(vertices: &[Vector], triangles: &[Triangle], point: &Vector) -> bool {
    let half_angle = |triangle: &Triangle| {
        let [a, b, c] = corners(vertices, triangle).map(|corner| corner - point);
        let [x, y, z] = [a.norm(), b.norm(), c.norm()];
        a.dot(&b.cross(&c)).atan2(x * y * z + a.dot(&b) * z + b.dot(&c) * x + c.dot(&a) * y)
    };
    triangles.iter().map(half_angle).sum::<f64>().abs() > 0.5 * TAU
}

fn edges(triangles: &[Triangle]) -> Edges {
    let mut edges = Edges::new();
    for (index, triangle) in triangles.iter().enumerate() {
        for [from, to] in sides(triangle) {
            edges.entry([from.min(to), from.max(to)]).or_default().push((index, from < to));
        }
    }
    edges
}

/// These vertices with their places along [`SKEW`], in that order.
fn sorted(vertices: &[Vector], indices: impl Iterator<Item = u32>) -> Vec<(f64, u32)> {
    let mut places: Vec<_> = indices.map(|at| (SKEW.dot(&vertices[at as usize]), at)).collect();
    places.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
    places.dedup();
    places
}

fn weld(vertices: &[Vector], triangles: &[Triangle], tolerance: f64) -> Vec<Triangle> {
    let (mut welded, mut kept) = (vec![0; vertices.len()], Vec::<(f64, u32)>::new());
    for (place, index) in sorted(vertices, 0..vertices.len() as u32) {
        let is_same = |other: &&(f64, u32)| {
            (vertices[other.1 as usize] - vertices[index as usize]).norm() <= tolerance
        };
        let twin = kept.iter().rev().take_while(|other| place - other.0 <= tolerance).find(is_same);
        welded[index as usize] = twin.map_or(index, |twin| twin.1);
        if twin.is_none() {
            kept.push((place, index));
        }
    }
    let mut seen = HashSet::new();
    let is_new = |&[a, b, c]: &Triangle| {
        a != b && b != c && c != a && seen.insert([a, b, c].min([b, c, a]).min([c, a, b]))
    };
    triangles.iter().map(|triangle| triangle.map(|at| welded[at as usize])).filter(is_new).collect()
}

/// Splits each triangle that has a free edge at the ends of other free edges that lie on it.
fn close_cracks(vertices: &[Vector], triangles: &mut Vec<Triangle>, tolerance: f64) {
    let mut free = edges(triangles);
    free.retain(|_, uses| uses.len() == 1);
    let (ends, mut split) = (sorted(vertices, free.keys().flatten().copied()), HashSet::new());
    for (&[low, high], uses) in &free {
        let (index, [from, to]) = (uses[0].0, if uses[0].1 { [low, high] } else { [high, low] });
        let [start, end] = [from, to].map(|at| vertices[at as usize]);
        let (first, last) = (SKEW.dot(&start), SKEW.dot(&end));
        let nearby = ends[ends.partition_point(|at| at.0 < first.min(last) - tolerance)..].iter();
        let nearby = nearby.take_while(|at| at.0 <= first.max(last) + tolerance);
        let on_edge = |&(_, at): &(f64, u32)| {
            let point = vertices[at as usize];
            let share = (point - start).dot(&(end - start)) / (end - start).norm_squared();
            let is_on = (start.lerp(&end, share) - point).norm() <= tolerance;
            (is_on && 0.0 < share && share < 1.0 && !triangles[index].contains(&at))
                .then_some((share, at))
        };
        let mut stops: Vec<(f64, u32)> = nearby.filter_map(on_edge).collect();
        if stops.is_empty() || !split.insert(index) {
            continue;
        }
        stops.sort_by(|one, other| one.0.total_cmp(&other.0));
        let tip = triangles[index].iter().fold(from ^ to, |others, corner| others ^ corner);
        let chain: Vec<u32> = stops.iter().map(|stop| stop.1).chain([to]).collect();
        triangles[index] = [from, chain[0], tip];
        triangles.extend(chain.windows(2).map(|pair| [pair[0], pair[1], tip]));
    }
}

/// Calls `visit` with each connected set of triangles, and for each whether it faces the other way
/// than the first. `joins` says which edges connect.
fn for_each_connected(
    triangles: &[Triangle],
    edges: &Edges,
    joins: impl Fn(usize) -> bool,
    mut visit: impl FnMut(Vec<(usize, bool)>),
) {
    let mut met = vec![false; triangles.len()];
    for first in 0..triangles.len() {
        if std::mem::replace(&mut met[first], true) {
            continue;
        }
        let (mut members, mut next) = (vec![(first, false)], 0);
        while let Some(&(index, flipped)) = members.get(next) {
            for [from, to] in sides(&triangles[index]) {
                let uses = &edges[&[from.min(to), from.max(to)]];
                for &(other, forward) in uses.iter().filter(|_| joins(uses.len())) {
                    if !std::mem::replace(&mut met[other], true) {
                        members.push((other, flipped ^ (forward == (from < to))));
                    }
                }
            }
            next += 1;
        }
        visit(members);
    }
}

/// Turns the triangles that face the other way than most of those connected to them.
fn agree(triangles: &mut [Triangle]) {
    let mut wrong = Vec::new();
    for_each_connected(
        triangles,
        &edges(triangles),
        |uses| uses == 2,
        |members| {
            let most = 2 * members.iter().filter(|member| member.1).count() > members.len();
            wrong.extend(members.iter().filter(|member| member.1 != most).map(|member| member.0));
        },
    );
    wrong.into_iter().for_each(|index| triangles[index].swap(1, 2));
}

fn shells(triangles: &[Triangle], edges: &Edges) -> Vec<Vec<Triangle>> {
    let mut shells = Vec::new();
    for_each_connected(
        triangles,
        edges,
        |_| true,
        |members| {
            shells.push(members.iter().map(|member| triangles[member.0]).collect());
        },
    );
    shells
}

/// A shell that lies within a larger one and faces the other way is a cavity. Any other is solid.
fn lumps(vertices: &[Vector], shells: Vec<Vec<Triangle>>) -> Vec<Vec<Triangle>> {
    let mut shells: Vec<_> =
        shells.into_iter().map(|shell| (Moments::of(vertices, &shell).volume, shell)).collect();
    shells.sort_by(|one, other| other.0.abs().total_cmp(&one.0.abs()));
    let mut lumps: Vec<(bool, Vec<Triangle>)> = Vec::new();
    for (volume, mut shell) in shells {
        let (inverted, corner) = (volume < 0.0, vertices[shell[0][0] as usize]);
        let holder = lumps
            .iter()
            .position(|lump| lump.0 != inverted && encloses(vertices, &lump.1, &corner));
        if inverted != holder.is_some() {
            shell.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        match holder {
            Some(holder) => lumps[holder].1.extend(shell),
            None => lumps.push((inverted, shell)),
        }
    }
    lumps.into_iter().map(|lump| lump.1).collect()
}
