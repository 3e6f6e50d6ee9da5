//! Hollow bodies, overlapping parts, and sources among obstacles.

use std::f64::consts::PI;

use nalgebra::Matrix3;
use signorini_multibody::{Body, Region, Scene, Shape, Simulation, Source, Vector};

use crate::support::{assert_near, box_mesh, flat_mesh, mass_and_inertia, run, run_watching};

pub fn hollow(mut shape: Shape) -> Body {
    if let Shape::Mesh(mesh) = &mut shape {
        mesh.hollow = true;
    }
    Body::new(shape).with_mass(1.0).with_inertia([0.01; 3])
}

#[test]
fn a_shell_rests_on_any_wall_and_holds_a_ball() {
    let cup = Shape::Revolution { profile: vec![[0.0, -0.1], [0.1, -0.1], [0.12, 0.1]] };
    let disc = Shape::Revolution { profile: vec![[0.0, 0.0], [2.0, 0.0]] };
    for floor in [Shape::floor(), flat_mesh(1.0, 1), flat_mesh(1.0, 15), disc] {
        for shell in [cup.clone(), box_mesh(Vector::repeat(0.2))] {
            let mut scene = Scene::new("shell");
            scene.add(Body::fixed(floor.clone()));
            scene.add(hollow(shell).at([0.5, 0.1, 0.3]).rotated([0.1, 0.05, 0.3]));
            scene.add(Body::new(Shape::sphere(0.03)).at([0.5, 0.1, 0.3]));
            let end = run(scene, 80);
            assert_near(end.bodies()[1].position.z, 0.1, 1e-3);
            assert_near(end.bodies()[2].position.z, 0.03, 1e-3);
        }
    }
}

#[test]
fn only_a_file_before_version_3_is_hollow_by_what_it_holds() {
    let mut scene = Scene::new("crate");
    scene.add(Body::new(box_mesh(Vector::repeat(1.0))).with_mass(1.0).with_inertia([0.2; 3]));
    scene.add(Body::new(Shape::sphere(0.1)));
    let file = tempfile::NamedTempFile::new().unwrap();
    scene.write(&file).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    for (version, is_hollow) in [(1, true), (2, true), (3, false)] {
        std::fs::write(&file, text.replace("\"version\": 3", &format!("\"version\": {version}")))
            .unwrap();
        let read = Scene::read(&file).unwrap();
        assert!(matches!(&read.bodies[0].shape, Shape::Mesh(mesh) if mesh.hollow == is_hollow));
        assert_eq!(Simulation::new(read).unwrap().contacts().is_empty(), is_hollow);
    }
}

#[test]
fn overlapping_parts_count_once() {
    let compound = |parts| mass_and_inertia(Shape::Compound { parts });
    // A box of 1.5 by 1 by 1, from three parts and from two shells of one mesh.
    let (cube, turned) = (Shape::cuboid([1.0; 3]), [0.0, 0.5 * PI, 0.0]);
    let mut shells = box_mesh(Vector::repeat(1.0));
    if let Shape::Mesh(mesh) = &mut shells {
        mesh.vertices.extend(mesh.vertices.clone().iter().map(|at| at + Vector::x() * 0.5));
        mesh.triangles.extend(mesh.triangles.clone().iter().map(|it| it.map(|at| at + 8)));
    }
    let parts = [0.0, 0.2, 0.5].map(|x| cube.clone().at([x, 0.0, 0.0]).rotated(turned));
    for (mass, inertia) in [compound(parts.into()), mass_and_inertia(shells)] {
        assert_near(mass, 1.5, 0.003);
        assert_near(
            (inertia - Matrix3::from_diagonal(&[2.0, 3.25, 3.25].into()) / 8.0).amax(),
            0.0,
            0.001,
        );
    }
    // Two unit balls a radius apart share a lens of 5π/12.
    let balls = [0.0, 1.0].map(|x| Shape::sphere(1.0).at([x, 0.0, 0.0]));
    assert_near(compound(balls.into()).0, 8.0 * PI / 3.0 - 5.0 * PI / 12.0, 0.01);
    // Crossed cylinders share a Steinmetz solid of 16/3, and a capsule lies wholly within one.
    let shaft = Shape::Cylinder { radius: 1.0, length: 4.0 }.at([0.0; 3]);
    let capsule = Shape::Capsule { radius: 0.8, length: 2.0 }.at([0.0; 3]);
    assert_near(
        compound(vec![capsule, shaft.clone(), shaft.rotated(turned)]).0,
        8.0 * PI - 16.0 / 3.0,
        0.04,
    );
}

#[test]
fn a_source_pours_clear_of_every_body() {
    let mut scene = Scene::new("source");
    scene.add(Body::fixed(Shape::floor()));
    scene.add(Body::fixed(Shape::cuboid([1.0; 3])).at([0.0, 0.0, 0.5]));
    scene.add(Body::fixed(flat_mesh(1.0, 2)).at([0.0, 0.0, 0.6]));
    for shape in [Shape::sphere(0.08), Shape::cuboid([0.1; 3])] {
        scene.bodies.extend(vec![Body::new(shape).poured_from("spout"); 40]);
    }
    let region = Region::Box { min: Vector::new(-1.0, -1.0, -0.2), max: Vector::repeat(1.0) };
    scene.sources.insert("spout".into(), Source::new(region));
    run_watching(scene, 1, |_, report| {
        assert_eq!((report.bodies, report.max_penetration), (80, 0.0))
    });
}
