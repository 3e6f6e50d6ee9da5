//! One L-shaped prism, saved as OBJ and STL in the ways that programs do, and spoilt.

use std::fs;

use nalgebra::Matrix3;
use signorini_multibody::{Body, Scene, Shape, Simulation, Vector, catalogue};
use signorini_problem::Options;

use crate::support::{assert_near, last, mass_and_inertia, run};

/// Three unit cubes. The outline starts at a corner from which a fan would leave it.
const OUTLINE: [[i32; 2]; 6] = [[2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]];

fn vertices() -> Vec<[i32; 3]> {
    (0..2).flat_map(|z| OUTLINE.map(|[x, y]| [x, y, z])).collect()
}

fn polygons() -> Vec<Vec<usize>> {
    let walls = (0..6).map(|at| vec![at, (at + 1) % 6, (at + 1) % 6 + 6, at + 6]);
    walls.chain([vec![0, 5, 4, 3, 2, 1], (6..12).collect()]).collect()
}

fn triangles() -> Vec<Vec<usize>> {
    let fan = |mut polygon: Vec<usize>| {
        let inner = polygon.iter().position(|corner| corner % 6 == 2).unwrap_or(0);
        polygon.rotate_left(inner);
        polygon[1..].windows(2).map(|side| vec![polygon[0], side[0], side[1]]).collect::<Vec<_>>()
    };
    polygons().into_iter().flat_map(fan).collect()
}

fn obj_with(faces: &[Vec<usize>], corner: impl Fn(i64) -> String) -> String {
    let vertices = vertices().into_iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    let face = |face: &Vec<usize>| {
        format!("f {}\n", face.iter().map(|&at| corner(at as i64)).collect::<Vec<_>>().join(" "))
    };
    vertices.chain(["vt 0.5\nvn 0 0 1\n".into()]).chain(faces.iter().map(face)).collect()
}

fn obj(faces: &[Vec<usize>]) -> String {
    obj_with(faces, |at| (at + 1).to_string())
}

fn text_stl(faces: &[Vec<usize>]) -> String {
    let facet = |face: &Vec<usize>| {
        let corners = face.iter().map(|&at| vertices()[at]);
        let lines: String =
            corners.map(|[x, y, z]| format!("  vertex {x}.0e0 {y} {z}\n")).collect();
        format!("facet normal 0 0 0\n outer loop\n{lines} endloop\nendfacet\n")
    };
    format!("solid part\n{}endsolid part\n", faces.iter().map(facet).collect::<String>())
}

fn binary_stl(title: &str) -> Vec<u8> {
    let mut bytes = [format!("{title:80}").as_bytes(), &20_u32.to_le_bytes()].concat();
    for face in triangles() {
        let numbers = [0; 3].into_iter().chain(face.iter().flat_map(|&at| vertices()[at]));
        bytes.extend(numbers.flat_map(|number| (number as f32).to_le_bytes()).chain([0, 0]));
    }
    bytes
}

fn reversed(mut faces: Vec<Vec<usize>>, every: usize) -> Vec<Vec<usize>> {
    faces.iter_mut().step_by(every).for_each(|face| face.reverse());
    faces
}

#[test]
fn every_way_to_save_a_prism_gives_its_mass_and_inertia() {
    let (plain, stl) = (obj(&polygons()), text_stl(&triangles()));
    let wide =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let with_each_vertex = |more: &str| -> String {
        let extend =
            |line: &str| format!("{line} {}\n", if line.starts_with("v ") { more } else { "" });
        plain.lines().map(extend).collect()
    };
    let repeats = [triangles(), vec![vec![0, 0, 1], triangles().remove(3)]].concat();
    let files: Vec<(&str, Vec<u8>)> = vec![
        ("polygons.obj", plain.clone().into()),
        ("triangles.OBJ", obj(&triangles()).into()),
        ("windows.Obj", format!("\u{feff}{}", plain.replace('\n', "\r\n")).into()),
        ("mac.obj", plain.replace('\n', "\r").replace(' ', "\t").into()),
        ("wide.obj", wide(&plain)),
        ("negative.obj", obj_with(&polygons(), |at| (at - 12).to_string()).into()),
        ("texture.obj", obj_with(&polygons(), |at| format!("{}/1", at + 1)).into()),
        ("normals.obj", obj_with(&polygons(), |at| format!("{}//-1", at - 12)).into()),
        ("both.obj", obj_with(&polygons(), |at| format!("{}/1/1", at + 1)).into()),
        (
            "groups.obj",
            format!(
                "mtllib gone.mtl\n{}l 1 3 5\n",
                plain.replace("\nf", " # note\ng side\nusemtl red\nf")
            )
            .into(),
        ),
        ("weights.obj", with_each_vertex("2").into()),
        ("colours.obj", with_each_vertex("1 0 0.5").into()),
        ("alpha.obj", with_each_vertex("255 0 0 128").into()),
        ("continued.obj", plain.replace("f 7 8", "f 7 \\\n8").into()),
        ("inside-out.obj", obj(&reversed(polygons(), 1)).into()),
        ("mixed-up.obj", obj(&reversed(triangles(), 3)).into()),
        ("repeats.obj", obj(&repeats).into()),
        // One wall has a vertex in the middle of an edge, which the wall beside it lacks.
        (
            "crack.obj",
            plain.replace("vt", "v 2 1 0.5\nvt").replace("f 1 2 8 7", "f 1 2 13 8 7").into(),
        ),
        ("text.stl", stl.clone().into()),
        (
            "shouted.STL",
            stl.replace("solid part", "solid").to_uppercase().replace('\n', "\r\n").into(),
        ),
        ("no-normals.stl", stl.replace("normal 0 0 0", "normal nan nan nan").into()),
        ("wide.stl", wide(&stl)),
        ("two-solids.stl", (text_stl(&triangles()[..7]) + &text_stl(&triangles()[7..])).into()),
        ("binary.stl", binary_stl("made by a program")),
        ("binary-solid.Stl", binary_stl("solid part\n")),
    ];
    // Three cubes of inertia 1/6, whose centres are (−1, −1)/3, (2, −1)/3 and (−1, 2)/3 from the whole's.
    let expected = Matrix3::new(7.0, 2.0, 0.0, 2.0, 7.0, 0.0, 0.0, 0.0, 11.0) / 6.0;
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let (mass, inertia) = mass_and_inertia(Shape::mesh_file(path.to_str().unwrap(), 0.5));
        assert!((mass * 8.0 - 3.0).abs() < 1e-12, "{name}: {mass}");
        assert!((inertia * 32.0 - expected).amax() < 1e-12, "{name}: {inertia}");
    }
}

#[test]
fn a_bad_mesh_is_refused_with_its_name_and_the_cause() {
    let plain = obj(&polygons());
    let fin = [triangles(), vec![vec![0, 1, 9], vec![1, 9, 4]]].concat();
    let files: Vec<(&str, Vec<u8>, &str)> = vec![
        ("open.obj", obj(&polygons()[1..]).into(), "the mesh is open: 4 edges border a hole"),
        ("fin.obj", obj(&fin).into(), "a movable body needs a closed mesh"),
        ("flat.obj", obj(&[vec![0, 1, 2], vec![2, 1, 0]]).into(), "encloses no volume"),
        ("points.obj", obj(&[]).into(), "it has no faces"),
        ("beyond.obj", (plain.clone() + "f 1 2 99").into(), "a vertex that the file does not have"),
        ("zero.obj", (plain.clone() + "f 0 1 2").into(), "a vertex that the file does not have"),
        ("commas.obj", plain.replace("v 1 1 0", "v 1,0 1,0 0,0").into(), "line 3"),
        ("joined.obj", plain.replace("v 1 1 0\n", "v 1 1 0 ").into(), "line 3 is not a vertex"),
        ("nan.obj", plain.replace("v 1 1 0", "v nan 1 0").into(), "finite"),
        ("empty.obj", vec![], "empty"),
        ("cut.stl", binary_stl("")[..500].into(), "cut off: it holds 8 of its 20"),
        ("cut-text.stl", text_stl(&triangles()).replace("endsolid part", "").into(), "cut off"),
        ("renamed.stl", plain.clone().into(), "not an STL file"),
        ("part.ply", plain.into(), "an .obj or an .stl file"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes, cause) in files {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let mut scene = Scene::new("bad");
        scene.add(Body::new(Shape::mesh_file(path.to_str().unwrap(), 1.0)).named("part"));
        let message = Simulation::new(scene).unwrap_err().to_string();
        assert!(
            [name, "body \"part\"", cause].iter().all(|words| message.contains(words)),
            "{message}"
        );
    }
}

#[test]
fn a_scene_finds_its_meshes_from_its_folder_and_is_saved_without_them() {
    let folder = tempfile::tempdir().unwrap();
    let (parts, path) = (folder.path().join("parts"), folder.path().join("scene.json"));
    fs::create_dir(&parts).unwrap();
    fs::write(parts.join("l.obj"), obj(&polygons())).unwrap();
    fs::write(parts.join("lid.obj"), obj(&polygons()[7..])).unwrap();
    // The L stands on its long side upon an open mesh, and a cube drops on to its step.
    let text = r#"{"bodies": [
        {"shape": {"type": "mesh", "file": "parts/lid.obj"}, "position": [-0.3, -0.5, -1], "mobility": "fixed"},
        {"shape": {"type": "mesh", "file": "parts/l.obj", "scale": 0.1}, "rotation": [1.5707963267948966, 0, 0]},
        {"shape": {"type": "box", "size": [0.08, 0.08, 0.08]}, "position": [0.15, -0.05, 0.15]}]}"#;
    fs::write(&path, text).unwrap();
    let scene = Scene::read(&path).unwrap();
    let simulation = run(scene.clone(), 100);
    assert_near(
        (simulation.bodies()[1].position - Vector::new(5.0, -3.0, 5.0) / 60.0).norm(),
        0.0,
        1e-3,
    );
    assert_near(last(&simulation).position.z, 0.14, 1e-4);

    let inputs = || catalogue::inputs(path.to_str().unwrap(), Options::default()).unwrap();
    assert_eq!(inputs(), [path.clone(), parts.join("l.obj"), parts.join("lid.obj")]);

    fs::remove_dir_all(&parts).unwrap();
    assert!(Scene::read(&path).unwrap_err().to_string().contains("lid.obj"));
    scene.write(&path).unwrap();
    assert_eq!(inputs(), std::slice::from_ref(&path));
    assert_eq!(run(Scene::read(&path).unwrap(), 100).bodies(), simulation.bodies());
}
