//! The table of spheres that `packing` starts from.

use std::f64::consts::FRAC_PI_2;
use std::fs;

use signorini_multibody::{Scene, SceneError, Vector, catalogue};
use signorini_problem::Options;

use crate::support::{assert_near, built, run};

fn from(table: impl AsRef<[u8]>, keys: &[&str]) -> Result<Scene, SceneError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, table).unwrap();
    let from = format!("from={}", file.path().display());
    let options = || Options::parse(keys.iter().copied().chain([from.as_str()])).unwrap();
    assert_eq!(catalogue::inputs("packing", options()).unwrap(), [file.path()]);
    catalogue::build("packing", options())
}

#[test]
fn masses_velocities_spins_and_orientations_are_used() {
    let table =
        "id;Mass;x;y;z;radius;vx;vz;wy;qw;qx;qy;qz\n7;2,5;1;0;1;0,5;0,1;-2;3;0,707;0;0;0,707\n";
    let body = &from(table, &[]).unwrap().bodies[0];
    assert_eq!((body.mass, body.velocity), (Some(2.5), Vector::new(0.1, 0.0, -2.0)));
    assert_eq!(body.angular_velocity, Vector::y() * 3.0);
    assert_near((body.rotation - Vector::z() * FRAC_PI_2).norm(), 0.0, 1e-12);
    assert_eq!(from(table, &["mass=4"]).unwrap().bodies[0].mass, Some(4.0));
}

#[test]
fn the_last_state_of_a_run_starts_another() {
    let first = run(built("packing", "spheres=20 width=9 spread=0.3 mass=3"), 80);
    let mut table = Vec::new();
    first.print_bodies(&mut table).unwrap();
    let second = run(from(table, &["width=9"]).unwrap(), 0);
    assert!(first.movable_bodies().any(|(_, body)| body.angular_velocity.norm() > 0.1));
    for (index, old) in first.movable_bodies() {
        let new = second.bodies()[index];
        assert_eq!([old.position, old.velocity], [new.position, new.velocity]);
        assert_eq!(old.angular_velocity, new.angular_velocity);
        assert_near(old.orientation.angle_to(&new.orientation), 0.0, 1e-7);
        assert_eq!([second.mass(index), second.radius(index)], [3.0, first.radius(index)]);
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    for (more, cells, cause) in [
        ("mass", "0", "sphere 1: mass is 0"),
        ("mass (kg)", "2", "\"mass (kg)\" would be ignored"),
        ("V_x", "2", "\"V_x\" would be ignored"),
        ("qw,qz", "1,0", "all of the columns"),
        ("qw,qx,qy,qz", "0,0,0,0", "length is 0"),
    ] {
        let error = from(format!("x,y,z,radius,{more}\n0,0,1,1,{cells}\n"), &[]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
