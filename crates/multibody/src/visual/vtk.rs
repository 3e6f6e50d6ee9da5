//! A series of VTK files, which ParaView plays as an animation.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use signorini_formats::FormatError;
use signorini_formats::io::Outputs;

use super::figure::{Bounds, Figure};
use super::{Snapshot, distinct};
use crate::{BodyState, ContactState, Simulation, Vector};

/// VTK's codes for the types of cells.
const VERTEX: u8 = 1;
const POLY_LINE: u8 = 4;
const TRIANGLE: u8 = 5;

/// A folder of frames `step-N.vtu`, listed with their times in `series.pvd`.
///
/// A sphere is one point, to be shown as a glyph scaled by `radius`. Any other shape is triangles,
/// whose points have radius 0. Every point also has `velocity` and `angular_velocity`, the index of
/// its `body`, the number of that body's `group` in order of appearance, and whether it is `movable`.
#[derive(Clone, Debug)]
pub struct VtkSeries {
    outputs: Outputs,
    folder: PathBuf,
    has_forces: bool,
}

impl VtkSeries {
    /// The name of the file to open in ParaView.
    pub const INDEX: &str = "series.pvd";

    /// Makes the folder if there is none.
    pub fn new(outputs: Outputs, folder: impl Into<PathBuf>) -> Result<Self, FormatError> {
        let folder = folder.into();
        fs::create_dir_all(&folder).map_err(|error| FormatError::new(&folder, error))?;
        Ok(Self { outputs, folder, has_forces: false })
    }

    /// Adds a line for each loaded contact and each joint, from its first body's centre through its
    /// point to its second body's. Cells then have a `kind` (0 body, 1 contact, 2 joint), the `force`
    /// and `moment` on the second body, a contact's `state` and a joint's `coordinate`.
    #[must_use]
    pub fn with_forces(self) -> Self {
        Self { has_forces: true, ..self }
    }

    /// Writes the present state as a frame. The index keeps the frames of earlier times only, so a
    /// resumed run continues a series and a new run starts it over.
    pub fn write(&self, simulation: &Simulation) -> Result<(), FormatError> {
        let mut grid = Grid::of(simulation);
        let cell_data = if self.has_forces { grid.add_forces() } else { Vec::new() };
        let path = self.folder.join(frame_name(simulation));
        self.outputs.write(path, |out| grid.write(cell_data, out))?;
        self.index(simulation)
    }

    /// As [`write`](Self::write), but a frame of this step that is already there stays as it is.
    pub fn go_on(&self, simulation: &Simulation) -> Result<(), FormatError> {
        match self.folder.join(frame_name(simulation)).is_file() {
            true => self.index(simulation),
            false => self.write(simulation),
        }
    }

    /// Ends the index with the present frame.
    fn index(&self, simulation: &Simulation) -> Result<(), FormatError> {
        let (name, time) = (frame_name(simulation), simulation.time());
        let path = self.folder.join(Self::INDEX);
        const ENTRY: &str = "<DataSet timestep=\"";
        let time_of = |line: &str| line.strip_prefix(ENTRY)?.split('"').next()?.parse::<f64>().ok();
        let before = fs::read_to_string(&path).unwrap_or_default();
        let earlier =
            before.split_inclusive('\n').filter(|line| time_of(line).is_some_and(|t| t < time));
        let earlier: String = earlier.collect();
        let index = format!(
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n\
             {earlier}{ENTRY}{time}\" file=\"{name}\"/>\n</Collection>\n</VTKFile>\n"
        );
        self.outputs.write_bytes(path, index)
    }
}

fn frame_name(simulation: &Simulation) -> String {
    format!("step-{:06}.vtu", simulation.steps())
}

struct Point {
    body: usize,
    position: Vector,
    radius: f64,
}

/// An unstructured grid: first the spheres, then the triangles, then any lines of force.
struct Grid<'a> {
    simulation: &'a Simulation,
    points: Vec<Point>,
    connectivity: Vec<usize>,
    types: Vec<u8>,
}

/// A named array of numbers, as little-endian bytes.
struct Array {
    name: &'static str,
    kind: &'static str,
    components: usize,
    bytes: Vec<u8>,
}

impl Array {
    fn reals(name: &'static str, components: usize, values: impl Iterator<Item = f64>) -> Self {
        let bytes = values.flat_map(|value| (value as f32).to_le_bytes()).collect();
        Self { name, kind: "Float32", components, bytes }
    }

    fn vectors(name: &'static str, values: impl Iterator<Item = Vector>) -> Self {
        Self::reals(name, 3, values.flat_map(<[f64; 3]>::from))
    }

    fn indices(name: &'static str, values: impl Iterator<Item = usize>) -> Self {
        let bytes = values.flat_map(|value| (value as i32).to_le_bytes()).collect();
        Self { name, kind: "Int32", components: 1, bytes }
    }

    fn codes(name: &'static str, bytes: Vec<u8>) -> Self {
        Self { name, kind: "UInt8", components: 1, bytes }
    }
}

impl<'a> Grid<'a> {
    fn of(simulation: &'a Simulation) -> Self {
        let (scene, snapshots) = (simulation.scene(), [Snapshot::of(simulation)]);
        let figure = Figure::new(scene, &snapshots[0], &Bounds::stage(scene, &snapshots));
        let mut grid = Self { simulation, points: vec![], connectivity: vec![], types: vec![] };
        for ball in &figure.balls {
            let (body, position) = (ball.body.index as usize, ball.center);
            grid.connectivity.push(grid.points.len());
            grid.points.push(Point { body, position, radius: ball.radius });
            grid.types.push(VERTEX);
        }
        for patch in &figure.patches {
            let (body, mut shared) = (patch.body.index as usize, HashMap::new());
            for position in patch.triangles.iter().flat_map(|triangle| triangle.corners) {
                let add = || {
                    grid.points.push(Point { body, position, radius: 0.0 });
                    grid.points.len() - 1
                };
                grid.connectivity
                    .push(*shared.entry(position.map(f64::to_bits)).or_insert_with(add));
            }
            grid.types.extend(patch.triangles.iter().map(|_| TRIANGLE));
        }
        grid
    }

    /// Adds the lines of contacts and joints, and returns the data of all cells.
    fn add_forces(&mut self) -> Vec<Array> {
        let (simulation, of_bodies) = (self.simulation, self.types.len());
        let mut contacts = simulation.contact_forces();
        contacts.retain(|contact| contact.state != ContactState::Open);
        let joints = simulation.joints();
        let of_contacts = contacts.iter().map(|it| (it.bodies.map(|body| body as usize), it.point));
        let of_joints = joints.iter().enumerate().map(|(index, joint)| {
            let [first, second] = simulation.joint_bodies(index);
            ([first.or(second), second.or(first)].map(Option::unwrap_or_default), joint.anchor)
        });
        for ([first, second], point) in of_contacts.chain(of_joints) {
            // A wall's centre says nothing of where the force goes.
            let center = |body: usize| match simulation.mass(body) > 0.0 {
                true => simulation.bodies()[body].position,
                false => point,
            };
            for (body, position) in
                [(first, center(first)), (second, point), (second, center(second))]
            {
                self.connectivity.push(self.points.len());
                self.points.push(Point { body, position, radius: 0.0 });
            }
            self.types.push(POLY_LINE);
        }
        let cells = || {
            let body = (0, [Vector::zeros(); 2], 0, 0.0);
            let contacts =
                contacts.iter().map(|it| (1, [it.force, it.moment], it.state as u8, 0.0));
            let joints = joints.iter().map(|it| (2, [it.force, it.torque], 0, it.coordinate));
            std::iter::repeat_n(body, of_bodies).chain(contacts).chain(joints)
        };
        vec![
            Array::codes("kind", cells().map(|cell| cell.0).collect()),
            Array::vectors("force", cells().map(|cell| cell.1[0])),
            Array::vectors("moment", cells().map(|cell| cell.1[1])),
            Array::codes("state", cells().map(|cell| cell.2).collect()),
            Array::reals("coordinate", 1, cells().map(|cell| cell.3)),
        ]
    }

    fn point_data(&self) -> Vec<Array> {
        let (bodies, points) = (&self.simulation.scene().bodies, || self.points.iter());
        let state = |point: &Point| -> &BodyState { &self.simulation.bodies()[point.body] };
        let velocity = |point: &Point| {
            let body = state(point);
            body.velocity + body.angular_velocity.cross(&(point.position - body.position))
        };
        let groups = distinct(bodies.iter().map(|body| body.group.as_str()));
        let groups: HashMap<&str, usize> = groups.into_iter().zip(0..).collect();
        vec![
            Array::reals("radius", 1, points().map(|point| point.radius)),
            Array::vectors("velocity", points().map(velocity)),
            Array::vectors("angular_velocity", points().map(|point| state(point).angular_velocity)),
            Array::indices("body", points().map(|point| point.body)),
            Array::indices(
                "group",
                points().map(|point| groups[bodies[point.body].group.as_str()]),
            ),
            Array::codes(
                "movable",
                points().map(|point| bodies[point.body].is_movable().into()).collect(),
            ),
        ]
    }

    /// The XML format, with the arrays appended raw, each after its length.
    fn write(&self, cell_data: Vec<Array>, out: &mut dyn Write) -> io::Result<()> {
        let ends = self.types.iter().scan(0, |end, &cell| {
            *end += if cell == VERTEX { 1 } else { 3 };
            Some(*end)
        });
        let cells = vec![
            Array::indices("connectivity", self.connectivity.iter().copied()),
            Array::indices("offsets", ends),
            Array::codes("types", self.types.clone()),
        ];
        let positions = Array::vectors("Points", self.points.iter().map(|point| point.position));
        let mut sections =
            vec![("PointData", self.point_data()), ("Points", vec![positions]), ("Cells", cells)];
        if !cell_data.is_empty() {
            sections.insert(1, ("CellData", cell_data));
        }

        let (points, cells) = (self.points.len(), self.types.len());
        writeln!(
            out,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" \
             byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<UnstructuredGrid>\n\
             <Piece NumberOfPoints=\"{points}\" NumberOfCells=\"{cells}\">"
        )?;
        let mut offset = 0;
        for (section, arrays) in &sections {
            writeln!(out, "<{section}>")?;
            for Array { name, kind, components, bytes } in arrays {
                write!(out, "<DataArray type=\"{kind}\" Name=\"{name}\" ")?;
                if *components > 1 {
                    write!(out, "NumberOfComponents=\"{components}\" ")?;
                }
                writeln!(out, "format=\"appended\" offset=\"{offset}\"/>")?;
                offset += size_of::<u64>() + bytes.len();
            }
            writeln!(out, "</{section}>")?;
        }
        write!(out, "</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_")?;
        for array in sections.iter().flat_map(|section| &section.1) {
            out.write_all(&(array.bytes.len() as u64).to_le_bytes())?;
            out.write_all(&array.bytes)?;
        }
        writeln!(out, "\n</AppendedData>\n</VTKFile>")
    }
}
