//! Reads the triangles of OBJ and STL files.

use std::io::Cursor;
use std::path::Path;

use signorini_formats::FormatError;
use signorini_formats::io::read_text;

use crate::error::{Checked, require};
use crate::geometry::{Surface, Triangle, area_vector, corners, sides};
use crate::{SceneError, Vector};

/// A binary STL file has a title of 80 bytes and a count of 4, then 50 bytes for each triangle.
const STL_TITLE: usize = 80;
const STL_HEAD: usize = 84;
const STL_TRIANGLE: usize = 50;

/// The format goes by the extension, in any letter case.
pub(super) fn read_mesh(path: &Path) -> Result<Surface, FormatError> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let surface = match extension.to_str() {
        Some("obj") => parse_obj(&read_text(path)?),
        Some("stl") => {
            let bytes = std::fs::read(path).map_err(|error| FormatError::new(path, error))?;
            match binary_triangles(&bytes) {
                Some([held, count]) if held >= count => parse_binary_stl(bytes),
                Some([held, count]) if !is_text(path) => {
                    let cause = format!("it holds {held} of its {count} triangles");
                    Err(SceneError::new(format!("the file is cut off: {cause}")))
                }
                _ => parse_text_stl(&read_text(path)?),
            }
        }
        _ => Err(SceneError::new("a mesh must be an .obj or an .stl file")),
    };
    let checked = surface.and_then(|surface| {
        let advice = "for a convex body, give its points to the shape \"hull\"";
        require!(!surface.triangles.is_empty(), "it has no faces; {advice}");
        super::shape::check_mesh(&surface.vertices, &surface.triangles).map(|()| surface)
    });
    checked.map_err(|error| FormatError::new(path, error))
}

fn parse_obj(text: &str) -> Checked<Surface> {
    // Only vertices and faces matter. The library then cannot stumble over a texture or a material,
    // take a line for a face, or refuse a comment at the end of a line.
    let text = text.replace("\\\n", " ");
    let mut statements = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let statement = line.split('#').next().unwrap_or_default().trim();
        let words: Vec<&str> = statement.split_whitespace().collect();
        let is_number = |word: &&str| word.parse::<f64>().is_ok();
        match words[..] {
            // A weight matters only to curves, and a colour not at all.
            ["v", x, y, z, ref rest @ ..] if rest.iter().all(is_number) => {
                statements.push((number, format!("v {x} {y} {z}")));
            }
            ["v", ..] => require!(false, "line {number} is not a vertex: {statement:?}"),
            ["f", ..] => statements.push((number, statement.to_string())),
            _ => {}
        }
    }
    let load = |statements: &[(u32, String)]| {
        let lines: String = statements.iter().flat_map(|statement| [&statement.1, "\n"]).collect();
        let options =
            tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
        tobj::load_obj_buf(&mut lines.as_bytes(), &options, |_| Ok(Default::default()))
    };
    let (models, _) = load(&statements).map_err(|error| {
        if error == tobj::LoadError::FaceVertexOutOfBounds {
            return SceneError::new("a face uses a vertex that the file does not have");
        }
        let is_bad =
            |statement: &&(u32, String)| load(std::slice::from_ref(statement)).err() == Some(error);
        SceneError::new(match statements.iter().find(is_bad) {
            Some((number, statement)) => {
                format!("line {number} is not a vertex or a face: {statement:?}")
            }
            None => format!("it is not a valid OBJ file: {error}"),
        })
    })?;
    let mesh = models.into_iter().next().map(|model| model.mesh).unwrap_or_default();
    let vertices: Vec<Vector> =
        mesh.positions.as_chunks::<3>().0.iter().map(|&at| at.into()).collect();
    crate::error::finite("its vertices", &mesh.positions)?;
    let (mut triangles, mut rest) = (Vec::new(), mesh.indices.as_slice());
    // The library lists no arities if all faces are triangles.
    for arity in mesh.face_arities.iter().copied().chain(std::iter::repeat(3)) {
        let Some((polygon, later)) = rest.split_at_checked(arity as usize) else { break };
        triangles.extend(triangulate(&vertices, polygon));
        rest = later;
    }
    Ok(Surface { vertices, triangles })
}

/// A fan if that covers the polygon, and otherwise its ears.
fn triangulate(vertices: &[Vector], polygon: &[u32]) -> Vec<Triangle> {
    let fan: Vec<Triangle> = sides(polygon)
        .map(|[from, to]| [polygon[0], from, to])
        .skip(1)
        .take(polygon.len().saturating_sub(2))
        .collect();
    let area = |triangle: &Triangle| area_vector(corners(vertices, triangle));
    let normal: Vector = fan.iter().map(area).sum();
    if fan.iter().all(|triangle| area(triangle).dot(&normal) >= 0.0) {
        return fan;
    }
    let across = [1, 2].map(|turn| (normal.iamax() + turn) % 3);
    let flat: Vec<f64> =
        polygon.iter().flat_map(|&at| across.map(|axis| vertices[at as usize][axis])).collect();
    let ears = earcutr::earcut(&flat, &[], 2).unwrap_or_default();
    let outward = |ear: &[usize; 3]| {
        let [a, b, c] = ear.map(|corner| polygon[corner]);
        if area(&[a, b, c]).dot(&normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    ears.as_chunks().0.iter().map(outward).collect()
}

/// How many triangles there is room for, and how many the head promises, if the file is binary. Many
/// binary files begin with "solid", as text files do, but characters read as a count promise millions.
fn binary_triangles(bytes: &[u8]) -> Option<[usize; 2]> {
    let count = u32::from_le_bytes(*bytes.get(STL_TITLE..)?.first_chunk()?);
    Some([(bytes.len() - STL_HEAD) / STL_TRIANGLE, count as usize])
}

fn is_text(path: &Path) -> bool {
    read_text(path).is_ok_and(|text| !text.contains('\0'))
}

fn parse_binary_stl(mut bytes: Vec<u8>) -> Checked<Surface> {
    bytes[..STL_TITLE].fill(0);
    parse_stl(&[bytes])
}

/// The library wants lower case and a name, checks normals that are not needed, and stops at the end
/// of the first solid.
fn parse_text_stl(text: &str) -> Checked<Surface> {
    let text = text.to_lowercase();
    require!(
        text.trim_start().starts_with("solid"),
        "it is not an STL file: it is text, and does not begin with \"solid\""
    );
    let mut solids: Vec<Vec<u8>> = Vec::new();
    for line in text.lines().map(str::trim) {
        let line = if line.starts_with("facet") { "facet normal 0 0 0" } else { line };
        match solids.last_mut() {
            Some(solid) if !line.starts_with("solid") => {
                solid.extend([line, "\n"].concat().bytes())
            }
            _ if line.is_empty() => {}
            _ => solids.push(b"solid part\n".into()),
        }
    }
    parse_stl(&solids)
}

fn parse_stl(solids: &[Vec<u8>]) -> Checked<Surface> {
    let mut surface = Surface { vertices: Vec::new(), triangles: Vec::new() };
    for solid in solids {
        let mesh = stl_io::read_stl(&mut Cursor::new(solid));
        let mesh = mesh.map_err(|error| match error.kind() {
            std::io::ErrorKind::UnexpectedEof => SceneError::new("the file is cut off"),
            _ => SceneError::new(format!("it is not a valid STL file: {error}")),
        })?;
        let first = surface.vertices.len();
        surface
            .triangles
            .extend(mesh.faces.iter().map(|face| face.vertices.map(|at| (first + at) as u32)));
        surface
            .vertices
            .extend(mesh.vertices.iter().map(|vertex| Vector::from(vertex.0.map(f64::from))));
    }
    Ok(surface)
}
