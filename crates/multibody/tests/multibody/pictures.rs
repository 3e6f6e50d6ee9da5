//! Pictures against geometry, and their files against a decoder.

use std::f64::consts::PI;
use std::fs::File;

use signorini_multibody::visual::{Coloring, Picture, Snapshot, View, write_gif};
use signorini_multibody::{Body, Scene, Shape, Simulation, Vector};

use crate::support::{assert_near, built, exact, run, run_watching};

fn draw(view: &View, bodies: impl IntoIterator<Item = Body>) -> Picture {
    let mut scene = Scene::new("still");
    scene.bodies.extend(bodies);
    view.draw(&Simulation::new(scene).unwrap())
}

/// From the front, on 4 m by 4 m.
fn front() -> View {
    View::default().size(200).caption(false).seen_from(0.0, 0.0).focus([-2.0; 3], [2.0; 3])
}

/// The area in m² of the pixels of the [`front`] view, less its border, that pass `test`.
fn area(picture: &Picture, test: impl Fn([i32; 3]) -> bool) -> f64 {
    let count = picture.pixels().iter().filter(|pixel| test(pixel.map(i32::from))).count();
    count as f64 * (4.0_f64 / 194.0).powi(2)
}

fn is_blue([red, _, blue]: [i32; 3]) -> bool {
    blue > red + 40
}

#[test]
fn every_solid_covers_the_area_of_its_outline() {
    let corners = (0..3).flat_map(|axis| [Vector::ith(axis, 1.0), Vector::ith(axis, -1.0)]);
    for (shape, expected) in [
        (Shape::sphere(1.0), PI),
        (Shape::cuboid([2.0, 1.0, 3.0]), 6.0),
        (Shape::Cylinder { radius: 1.0, length: 3.0 }, 6.0),
        (Shape::Capsule { radius: 1.0, length: 1.0 }, PI + 2.0),
        (Shape::Hull { points: corners.collect() }, 2.0),
    ] {
        assert_near(area(&draw(&front(), [Body::new(shape)]), is_blue) / expected, 1.0, 0.04);
    }
}

#[test]
fn containers_do_not_hide_what_they_hold() {
    let tube = Shape::Revolution { profile: vec![[1.5, 0.0], [1.5, 3.0]] };
    let screen =
        Shape::Compound { parts: vec![Shape::cuboid([3.0, 0.1, 3.0]).at([0.0, -1.5, 1.5])] };
    for container in [Shape::open_box(3.0, 3.0), tube, screen] {
        let bodies = [Body::fixed(container).at([0.0, 0.0, -1.5]), Body::new(Shape::sphere(1.0))];
        assert_near(area(&draw(&front(), bodies), is_blue), PI, 0.15);
    }
}

#[test]
fn a_wall_takes_no_shadow() {
    let tube = || Body::fixed(Shape::Revolution { profile: vec![[1.5, -1.9], [1.5, 1.9]] });
    let ball = Body::new(Shape::sphere(0.6)).at([0.0, 0.7, 0.5]);
    let (bare, filled) = (draw(&front(), [tube()]), draw(&front(), [tube(), ball]));
    let changed = bare.pixels().iter().zip(filled.pixels()).filter(|(a, b)| a != b).count();
    assert_near(changed as f64 * (4.0_f64 / 194.0).powi(2), PI * 0.36, 0.1);
}

#[test]
fn stripes_have_no_groups_colours() {
    let ball = |z: f64| Body::new(Shape::sphere(0.9)).at([0.0, 0.0, z]);
    let picture = draw(&front().coloring(Coloring::Layers), [ball(-1.0), ball(1.0)]);
    let is_orange = |[red, _, blue]: [i32; 3]| red > blue + 80;
    assert_eq!([area(&picture, is_blue), area(&picture, is_orange)], [0.0; 2]);
}

#[test]
fn a_title_stands_above_the_unchanged_picture() {
    let picture = draw(&front(), [Body::new(Shape::sphere(1.0))]);
    let titled = picture.titled("Newton");
    let (title, rest) = titled.pixels().split_at(titled.pixels().len() - picture.pixels().len());
    assert!(rest == picture.pixels() && title.iter().any(|pixel| pixel[0] < 100));
}

#[test]
fn a_section_shows_the_far_half() {
    let ball =
        |group: &str, y: f64| Body::new(Shape::sphere(1.0)).in_group(group).at([0.0, y, 0.0]);
    let bodies = [ball("far", 1.0), ball("near", -1.0)];
    assert_near(area(&draw(&front(), bodies.clone()), is_blue), 0.0, 0.05);
    assert_near(area(&draw(&front().section(true), bodies), is_blue), PI, 0.15);
}

#[test]
fn a_force_chain_is_as_thick_as_the_weight_that_it_carries() {
    let view = View::default().size(600).caption(false).seen_from(0.0, 0.0);
    let view = view.focus([-3.0, -3.0, 0.0], [3.0, 3.0, 6.0]).coloring(Coloring::Forces);
    let mut scene = exact(0.01);
    scene.add(Body::fixed(Shape::floor()));
    for height in [1.0, 3.0, 5.0] {
        scene.add(Body::new(Shape::sphere(1.0)).with_mass(1.0).at([0.0, 0.0, height]));
    }
    // The pixels of the rods, which unlike glass and the floor have more red than green.
    let width = |picture: &Picture, z: f64| {
        let row = picture.pixels().chunks(picture.width()).nth((591.0 - 97.0 * z) as usize);
        let is_rod = |pixel: &&[u8; 3]| pixel[0].saturating_sub(pixel[1]) > 20;
        row.unwrap().iter().filter(is_rod).count() as f64
    };
    let picture = view.draw(&run(scene.clone(), 2));
    let lowest = width(&picture, 0.5);
    assert!(lowest > 50.0, "{lowest}");
    for (z, share) in [(2.0, 2.0 / 3.0), (4.0, 1.0 / 3.0), (5.5, 0.0)] {
        assert_near(width(&picture, z) / lowest, share, 0.04);
    }
    assert_near(width(&view.draw(&run(scene, 0)), 0.5), 0.0, 0.0);
}

#[test]
fn nothing_to_show_gives_a_white_picture() {
    let picture = draw(&View::default().size(20).caption(false), []);
    assert!(picture.pixels().iter().all(|&pixel| pixel == [255; 3]));
}

/// The mean difference between two lists of channels.
fn difference(picture: &Picture, channels: &[u8]) -> f64 {
    let own = picture.pixels().as_flattened();
    assert_eq!(own.len(), channels.len());
    own.iter().zip(channels).map(|(own, other)| f64::from(own.abs_diff(*other))).sum::<f64>()
        / own.len() as f64
}

#[test]
fn a_png_decodes_to_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let picture = View::default().size(200).draw(&run(built("shaker", "spheres=50"), 0));
    picture.write_png(folder.path().join("a.png")).unwrap();
    let mut decoder = png::Decoder::new(File::open(folder.path().join("a.png")).unwrap());
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut channels = vec![0; 3 * picture.pixels().len()];
    decoder.read_info().unwrap().next_frame(&mut channels).unwrap();
    assert!(difference(&picture, &channels) < 2.0);
}

#[test]
fn a_gif_plays_back_its_frames() {
    let (folder, mut snapshots) = (tempfile::tempdir().unwrap(), Vec::new());
    let simulation = run_watching(built("silo", "spheres=40"), 30, |simulation, report| {
        snapshots.extend((report.step % 10 == 0).then(|| Snapshot::of(simulation)));
    });
    let frames = View::default().size(120).draw_series(simulation.scene(), &snapshots);
    let path = folder.path().join("a.gif");
    write_gif(&path, &frames, 10.0).unwrap();

    let mut decoder = gif::DecodeOptions::new().read_info(File::open(&path).unwrap()).unwrap();
    let palette = decoder.global_palette().unwrap().as_chunks::<3>().0.to_vec();
    let mut screen = vec![[0; 3]; frames[0].pixels().len()];
    for picture in &frames {
        let frame = decoder.read_next_frame().unwrap().unwrap();
        assert_eq!(frame.delay, 10);
        for (pixel, &entry) in screen.iter_mut().zip(frame.buffer.iter()) {
            if Some(entry) != frame.transparent {
                *pixel = palette[usize::from(entry)];
            }
        }
        assert!(difference(picture, screen.as_flattened()) < 2.0);
    }
    assert!(difference(&frames[0], screen.as_flattened()) > 2.0, "the spheres have fallen");

    let uneven = [frames[0].clone(), Picture::grid(&frames, 2)];
    assert!(write_gif(&path, &uneven, 10.0).unwrap_err().to_string().contains("one size"));
}
