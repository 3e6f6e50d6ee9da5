//! What stands stays standing, at the default solver.

use signorini_multibody::{Body, Scene, Shape, Vector};

use crate::support::{Energies, SCHEMES, built};

pub fn on_floor() -> Scene {
    let mut scene = Scene::new("test");
    scene.add(Body::fixed(Shape::floor()));
    scene
}

fn cubes(count: u32) -> Scene {
    let mut scene = on_floor();
    for level in 0..count {
        let place = [0.006 * f64::from(level % 3), 0.005 * f64::from(level % 2), 0.0];
        let height = Vector::z() * (0.1 + 0.2 * f64::from(level));
        scene.add(Body::new(Shape::cuboid([0.2; 3])).at(Vector::from(place) + height));
    }
    scene
}

#[test]
fn stacks_of_cubes_stand() {
    assert!(Energies::of(cubes(6), 1000).most_kinetic < 1e-3);
    for scheme in SCHEMES {
        let mut scene = cubes(10);
        scene.stepping.scheme = scheme;
        // Its 80 kg would move at 5 cm/s with 0.1 J, and gain 700 J by falling.
        assert!(Energies::of(scene, 800).most_kinetic < 0.1, "{scheme:?}");
    }
}

#[test]
fn columns_of_spheres_come_to_rest() {
    let even = [20, 23, 26, 45, 60].map(|height| format!("height={height}"));
    let loaded = [(3, 100), (5, 30), (8, 50), (12, 25)];
    let loaded = loaded.map(|(height, ratio)| format!("height={height} mass_ratio={ratio}"));
    for keys in even.iter().chain(&loaded) {
        let energies = Energies::of(built("column", keys), 600);
        assert!(energies.last_kinetic < 1e-3, "{keys}: {energies:?}");
    }
    // A thousandth of the 24 kJ that it holds.
    let tall = Energies::of(built("column", "height=90 radius=0.03"), 600);
    assert!(tall.gained < 24.0 && tall.last_kinetic < 24.0, "{tall:?}");
}

#[test]
fn a_light_block_does_not_throw_a_heavy_one() {
    for shape in [Shape::cuboid([0.2; 3]), Shape::sphere(0.1)] {
        for heavy in [100.0, 300.0, 1000.0] {
            let mut scene = on_floor();
            for (height, mass) in [(0.1, 1.0), (0.3, heavy)] {
                scene.add(Body::new(shape.clone()).at([0.0, 0.0, height]).with_mass(mass));
            }
            // A thousandth of what it holds.
            let (energies, bound) = (Energies::of(scene, 300), 0.003 * heavy);
            assert!(energies.gained.max(energies.last_kinetic) < bound, "{heavy}: {energies:?}");
        }
    }
}
