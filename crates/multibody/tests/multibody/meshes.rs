//! Closed meshes as solids: their mass, their hollows, and the hulls that a checkpoint keeps.

use std::f64::consts::{PI, TAU};
use std::fs;

use nalgebra::Matrix3;
use signorini_multibody::{Body, Joint, Scene, Shape, Simulation, Stabilization, Vector, WORLD};

use crate::shells::hollow;
use crate::support::{
    assert_near, box_mesh, exact, last, mass_and_inertia, run, run_watching, watch,
};

/// The solid that a closed line of `[radius, z]` sweeps around z, in so many flat sectors.
fn swept(profile: &[[f64; 2]], sectors: u32) -> Shape {
    let count = profile.len() as u32;
    let ring = |sector: u32| {
        let (sin, cos) = (TAU * f64::from(sector) / f64::from(sectors)).sin_cos();
        profile.iter().map(move |&[radius, z]| Vector::new(radius * cos, radius * sin, z))
    };
    let quad = |index: u32| {
        let at =
            |around, along| (index / count + around) % sectors * count + (index + along) % count;
        [[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]
    };
    let triangles = (0..sectors * count).flat_map(quad).collect();
    Shape::mesh((0..sectors).flat_map(ring).collect(), triangles)
}

fn torus(major: f64, minor: f64, sides: u32) -> Shape {
    let corner = |side: u32| {
        let (sin, cos) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
        [major + minor * cos, minor * sin]
    };
    swept(&(0..sides).map(corner).collect::<Vec<_>>(), sides)
}

/// 0.1 high and 0.1 wide, with walls and a bottom of 0.01. It stands on z = 0.
fn cup() -> Body {
    let profile = [[0.0, 0.0], [0.05, 0.0], [0.05, 0.1], [0.04, 0.1], [0.04, 0.01], [0.0, 0.01]];
    Body::new(swept(&profile, 24))
}

fn on_floor(bodies: impl IntoIterator<Item = Body>) -> Scene {
    let mut scene = Scene::new("meshes");
    scene.stepping.step = 0.005;
    scene.bodies = [Body::fixed(Shape::floor())].into_iter().chain(bodies).collect();
    scene
}

#[test]
fn a_torus_has_its_mass_and_inertia() {
    let (major, minor, sides) = (1.0, 0.3, 64);
    let (mass, inertia) = mass_and_inertia(torus(major, minor, sides));
    // Each of the two polygons has this share of the area of its circle.
    let share = (TAU / f64::from(sides)).sin() * f64::from(sides) / TAU;
    assert_near(mass, 2.0 * PI * PI * major * minor * minor * share * share, 1e-12);
    let (axial, across) = (1.0 + 0.75 * minor * minor, 0.5 + 0.625 * minor * minor);
    let smooth = Matrix3::from_diagonal(&[across, across, axial].into());
    assert_near((inertia / mass - smooth).amax(), 0.0, 3e-3);
}

#[test]
fn a_cavity_is_left_out_and_a_second_shell_is_added() {
    let with_shell = |shift: Vector, turned: bool| {
        let (mut vertices, mut triangles) = unpack(box_mesh(Vector::repeat(2.0)));
        vertices.extend(vertices.clone().iter().map(|vertex| vertex * 0.5 + shift));
        let second =
            |[a, b, c]: [u32; 3]| if turned { [a, c, b] } else { [a, b, c] }.map(|at| at + 8);
        triangles.extend(triangles.clone().into_iter().map(second));
        mass_and_inertia(Shape::mesh(vertices, triangles)).0
    };
    assert_near(with_shell(Vector::zeros(), true), 7.0, 1e-12);
    assert_near(with_shell(Vector::x() * 3.0, false), 9.0, 1e-12);
    assert_near(with_shell(Vector::x() * 3.0, true), 9.0, 1e-12);
}

#[test]
fn an_overlap_is_measured_against_a_mesh_and_not_its_thinnest_piece() {
    // A cube of 1 m with a foil above it.
    let (mut vertices, mut triangles) = unpack(box_mesh(Vector::repeat(1.0)));
    vertices.extend(vertices.clone().iter().map(|at| Vector::new(at.x, at.y, 1.0 + 1e-3 * at.z)));
    triangles.extend(triangles.clone().into_iter().map(|corners| corners.map(|at| at + 8)));
    let mut scene = on_floor([Body::new(Shape::mesh(vertices, triangles)).at([0.0, 0.0, 0.48])]);
    scene.stepping.stabilization = Stabilization::Clamped { speed: 1.0 };
    run_watching(scene, 1, |_, report| {
        assert_near(report.max_penetration, 0.015, 1e-4);
        assert_near(report.relative_penetration, 0.015, 1e-4);
    });
}

#[test]
fn a_closed_mesh_lands_on_the_floor_and_on_another() {
    let cube = Body::new(box_mesh(Vector::repeat(0.2)));
    let weighed = cube.clone().with_mass(8.0).with_inertia([0.05; 3]);
    let simulation = run(on_floor([weighed.at([0.0, 0.0, 0.3]), cube.at([0.02, 0.0, 0.7])]), 200);
    assert_near(simulation.bodies()[1].position.z, 0.1, 1e-4);
    assert_near(simulation.bodies()[2].position.z, 0.3, 1e-4);
}

#[test]
fn a_ball_comes_to_rest_inside_a_movable_cup() {
    let ball = Body::new(Shape::sphere(0.03)).at([0.004, 0.002, 0.2]);
    let simulation = run(on_floor([cup().at([0.0, 0.0, 0.02]), ball]), 400);
    assert_near(simulation.pose(1).translation.z, 0.0, 1e-4);
    // The default accuracy is 2% of the diagonal.
    assert_near(last(&simulation).position.z, 0.04, 0.02 * 0.174);
    assert_near(last(&simulation).velocity.z, 0.0, 1e-3);
}

#[test]
fn the_accuracy_bounds_how_far_the_hulls_reach_into_a_hole() {
    for accuracy in [0.05, 0.01] {
        let mut scene = exact(0.01);
        (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(0.5));
        let mut ring = Body::new(torus(1.0, 0.3, 32));
        ring.mesh_accuracy = Some(accuracy);
        scene.bodies = vec![ring, Body::new(Shape::sphere(0.5))];
        let gaps =
            run(scene, 0).contacts().iter().map(|contact| contact.gap).fold(f64::MAX, f64::min);
        // The hole has a radius of 0.7, and the diagonal is 3.73.
        assert_near(gaps, 0.2, accuracy * 3.73);
    }
}

#[test]
fn the_hulls_of_a_curved_part_follow_all_its_surface_and_are_few() {
    // A ring with three swellings, which waves up and down.
    let (mut vertices, triangles) = unpack(torus(1.0, 0.3, 32));
    for vertex in &mut vertices {
        let angle = vertex.y.atan2(vertex.x);
        vertex.z = vertex.z * (1.0 + 0.5 * (3.0 * angle).sin()) + 0.3 * (2.0 * angle).cos();
    }
    let [low, high] = [Vector::inf, Vector::sup]
        .map(|pick| vertices.iter().fold(vertices[0], |all, at| pick(&all, at)));
    let (accuracy, radius) = (0.02 * (high - low).norm(), 1e-3);
    let mut scene = exact(0.01);
    (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(accuracy));
    let probes: Vec<_> =
        vertices.iter().map(|&at| Body::new(Shape::sphere(radius)).at(at)).collect();
    scene.bodies = [vec![Body::new(Shape::mesh(vertices, triangles))], probes].concat();
    let simulation = run(scene, 0);
    let mut distances = vec![f64::MAX; simulation.bodies().len()];
    for contact in simulation.contacts().iter().filter(|contact| contact.bodies[0] == 0) {
        let distance = &mut distances[contact.bodies[1] as usize];
        *distance = distance.min(contact.gap + radius);
    }
    for distance in &distances[1..] {
        assert!((-accuracy..0.5 * accuracy).contains(distance), "{distance}");
    }

    let folder = tempfile::tempdir().unwrap();
    simulation.save(folder.path().join("saved.json")).unwrap();
    let saved = fs::read(folder.path().join("saved.json")).unwrap();
    let saved: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    let hulls = saved["scene"]["meshes"]["hulls"].as_object().unwrap().values().next().unwrap();
    // One piece for each of its sectors would do.
    assert!(hulls.as_array().unwrap().len() <= 32, "{}", hulls.as_array().unwrap().len());
}

#[test]
fn a_hollow_mesh_is_a_container() {
    let mut scene = exact(0.01);
    let drum = hollow(box_mesh(Vector::repeat(1.0)));
    scene.bodies = vec![drum.named("drum"), Body::new(Shape::sphere(0.1))];
    scene.join(Joint::revolute([WORLD, "drum"], [0.0; 3], [0.0, 1.0, 0.0]));
    assert_near(last(&run(scene, 100)).position.z, -0.4, 1e-6);
}

#[test]
fn a_checkpoint_keeps_the_hulls() {
    let folder = tempfile::tempdir().unwrap();
    let (path, ball) =
        (folder.path().join("saved.json"), Body::new(Shape::sphere(0.03)).at([0.0, 0.0, 0.2]));
    let mut whole = run(on_floor([cup(), ball]), 20);
    whole.save(&path).unwrap();
    let saved: serde_json::Value =
        serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    assert_eq!(
        (&saved["version"], saved["scene"]["meshes"]["hulls"].as_object().unwrap().len()),
        (&3.into(), 1)
    );
    let mut resumed = Simulation::resume(&path).unwrap();
    watch(&mut whole, 40, |_, _| {});
    watch(&mut resumed, 40, |_, _| {});
    assert_eq!(whole.bodies(), resumed.bodies());
}

#[test]
fn a_body_takes_a_whole_inertia_tensor() {
    let rows = [[2.0, -0.5, 0.1], [-0.5, 3.0, 0.2], [0.1, 0.2, 4.0]];
    let mut scene = exact(0.01);
    scene.gravity = Vector::zeros();
    scene.add(Body::new(Shape::None).with_mass(1.0).with_inertia_tensor(rows).named("top"));
    scene.loads.push(signorini_multibody::Load::new("top", [0.0; 3], [1.0, 0.0, 0.0]));
    let momentum = Matrix3::from(rows) * last(&run(scene.clone(), 1)).angular_velocity;
    assert_near((momentum - Vector::x() * 0.01).norm(), 0.0, 1e-6);
    for (row, column, value, cause) in [(0, 1, 0.5, "symmetric"), (2, 2, -1.0, "positive definite")]
    {
        let mut wrong = rows;
        wrong[row][column] = value;
        scene.bodies[0].inertia_tensor = Some(wrong.into());
        assert!(scene.validate().unwrap_err().to_string().contains(cause));
    }
}

fn unpack(shape: Shape) -> (Vec<Vector>, Vec<[u32; 3]>) {
    let Shape::Mesh(mesh) = shape else { panic!("not a mesh") };
    (mesh.vertices, mesh.triangles)
}
