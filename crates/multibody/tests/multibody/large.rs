//! Parts of a scene at sizes where a cost that is worse than linear would never end.

use std::f64::consts::PI;

use signorini_multibody::{Body, Motion, Scene, Shape};

use crate::support::{assert_near, last, run};

#[test]
fn a_long_table_of_rates_is_integrated() {
    let points = (-10..100_000).map(|index| [0.01 * f64::from(index), 0.02 * f64::from(index)]);
    let motion = Motion::Rates { points: Vec::from_iter(points).into() };
    for time in (0..100_000).map(|index| 0.00987 * f64::from(index)) {
        assert_near(motion.at(time), time * time, 1e-5);
    }
}

#[test]
fn a_fine_profile_is_thinned_or_refused() {
    let bowl = |roughness: f64| {
        let corner = |index: u32| {
            let (sin, cos) = (0.5 * PI * f64::from(index) / 20_000.0).sin_cos();
            [sin, roughness * f64::from(index % 2) - cos]
        };
        let mut scene = Scene::new("bowl");
        scene.add(Body::fixed(Shape::Revolution { profile: (0..=20_000).map(corner).collect() }));
        scene.add(Body::new(Shape::sphere(0.1)).at([0.3, 0.0, -0.8]));
        scene
    };
    assert_near(last(&run(bowl(0.0), 50)).position.norm(), 0.9, 1e-4);
    assert!(bowl(1e-3).validate().unwrap_err().to_string().contains("over 3000 corners"));
}
