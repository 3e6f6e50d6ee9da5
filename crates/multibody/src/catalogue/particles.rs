//! The table of spheres that `packing` starts from. A run's `bodies.csv` is one.

use nalgebra::{Quaternion, UnitQuaternion};
use signorini_formats::io::{Table, read_columns};
use signorini_problem::Options;

use crate::error::{Checked, positive, require};
use crate::{SceneError, Vector};

const REQUIRED: [&str; 4] = ["x", "y", "z", "radius"];
const OPTIONAL: [&str; 11] = ["vx", "vy", "vz", "wx", "wy", "wz", "qw", "qx", "qy", "qz", "mass"];
/// How other programs' names for the optional columns begin.
const OTHER_NAMES: [&str; 7] = ["mass", "vel", "omega", "angular", "spin", "quat", "orientation"];
/// How far from 1 the length of a quaternion may be, as when it was rounded to two digits.
const UNIT_TOLERANCE: f64 = 0.02;

/// Where a body starts, and what else is known of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Particle {
    pub center: Vector,
    pub radius: f64,
    pub velocity: Vector,
    pub spin: Vector,
    pub rotation: Option<Vector>,
    pub mass: Option<f64>,
}

/// Reads the key `from`.
pub(super) fn read_key(options: &mut Options) -> Option<String> {
    let help =
        "CSV file of x,y,z,radius and any other columns of bodies.csv, in place of `spheres`";
    options.text("from", help)
}

pub(super) fn read(path: &str) -> Checked<Vec<Particle>> {
    let table = read_columns(path, &REQUIRED, &OPTIONAL);
    let table = table.map_err(|error| SceneError::new(error.to_string()))?;
    particles(&table).map_err(|error| error.within(path))
}

fn particles(table: &Table) -> Checked<Vec<Particle>> {
    table.unread().iter().try_for_each(|name| check_unread(name))?;
    let turns = ["qw", "qx", "qy", "qz"].map(|name| table.column(name));
    let is_whole = turns.iter().all(|column| column.is_some() == turns[0].is_some());
    require!(is_whole, "an orientation needs all of the columns qw, qx, qy and qz");
    let particle = |row: usize| -> Checked<Particle> {
        let cell = |name: &str| table.column(name).map(|column| column[row]);
        let vector = |names: [&str; 3]| Vector::from(names.map(|it| cell(it).unwrap_or_default()));
        let turn = cell("qw").map(|w| Quaternion::from_parts(w, vector(["qx", "qy", "qz"])));
        let length = turn.map_or(1.0, |turn| turn.norm());
        require!(
            (length - 1.0).abs() <= UNIT_TOLERANCE,
            "its quaternion's length is {length}, not 1"
        );
        let (radius, mass) = (cell("radius").unwrap_or_default(), cell("mass"));
        positive("radius", radius).and(positive("mass", mass.unwrap_or(1.0)))?;
        Ok(Particle {
            center: vector(["x", "y", "z"]),
            radius,
            velocity: vector(["vx", "vy", "vz"]),
            spin: vector(["wx", "wy", "wz"]),
            rotation: turn.map(|turn| UnitQuaternion::new_normalize(turn).scaled_axis()),
            mass,
        })
    };
    require!(table.rows() > 0, "it has no spheres");
    let numbered = |row| particle(row).map_err(|error| error.within(format!("sphere {}", row + 1)));
    (0..table.rows()).map(numbered).collect()
}

/// Fails for a column such as `v_x` or `mass (kg)`, which must not be passed over in silence.
fn check_unread(name: &str) -> Checked {
    let before_unit = name.split(['(', '[']).next().unwrap_or_default();
    let plain = before_unit.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let is_meant = plain == "m"
        || OPTIONAL.contains(&plain.as_str())
        || OTHER_NAMES.iter().any(|start| plain.starts_with(start));
    let known = OPTIONAL.join(", ");
    require!(
        !is_meant,
        "the column {name:?} would be ignored; remove it, or name it one of {known}"
    );
    Ok(())
}
