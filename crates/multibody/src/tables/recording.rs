//! Contacts, bodies and joints at chosen steps.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use signorini_formats::FormatError;
use signorini_formats::io::{GrowingFile, Outputs};

use super::kept::Kept;
use crate::Simulation;
use crate::reals::write_reals;

type Rows = fn(&Simulation, &str, &mut dyn Write) -> io::Result<()>;

/// The header and the rows of each of [`Recording::FILES`].
const TABLES: [(&str, Rows); 3] = [
    ("step,time,first,second,x,y,z,nx,ny,nz,fx,fy,fz,mx,my,mz,gap,state\n", write_contacts),
    (
        "step,time,x,y,z,vx,vy,vz,radius,wx,wy,wz,qw,qx,qy,qz,mass,index,group\n",
        Simulation::write_body_rows,
    ),
    ("step,time,coordinate,rate,effort,fx,fy,fz,mx,my,mz,joint\n", write_joints),
];

/// Three CSV files that grow by the rows of one step at a time.
#[derive(Debug)]
pub struct Recording {
    files: Vec<(PathBuf, BufWriter<GrowingFile>)>,
}

impl Recording {
    /// Their names.
    pub const FILES: [&str; 3] = ["contacts.csv", "trajectory.csv", "joints.csv"];

    /// Starts the files in `folder`, or goes on with them. It keeps their rows up to those of step
    /// `steps`, so 0 starts them anew.
    pub fn open(outputs: &Outputs, folder: &Path, steps: u64) -> Result<Self, FormatError> {
        let mut files = Vec::new();
        for (name, (header, _)) in Self::FILES.into_iter().zip(TABLES) {
            let path = folder.join(name);
            let kept = Kept::of(&path, header, steps).map_err(|it| FormatError::new(&path, it))?;
            let file = BufWriter::new(kept.open(outputs, &path, header)?);
            files.push((path, file));
        }
        Ok(Self { files })
    }

    /// Adds the rows of the step just taken.
    pub fn add(&mut self, simulation: &Simulation) -> Result<(), FormatError> {
        let start = format!("{},{:?},", simulation.steps(), simulation.time());
        for ((path, out), (_, write)) in self.files.iter_mut().zip(TABLES) {
            let written = write(simulation, &start, out).and_then(|()| out.flush());
            written.map_err(|error| FormatError::new(&*path, error))?;
        }
        Ok(())
    }
}

fn write_contacts(simulation: &Simulation, start: &str, out: &mut dyn Write) -> io::Result<()> {
    for contact in simulation.contact_forces() {
        write!(out, "{start}{},{},", contact.bodies[0], contact.bodies[1])?;
        let vectors = [contact.point, contact.normal, contact.force, contact.moment];
        write_reals(out, vectors.iter().flatten().chain([&contact.gap]))?;
        writeln!(out, "{}", contact.state as u8)?;
    }
    Ok(())
}

fn write_joints(simulation: &Simulation, start: &str, out: &mut dyn Write) -> io::Result<()> {
    for (index, joint) in simulation.joints().iter().enumerate() {
        write!(out, "{start}")?;
        let scalars = [joint.coordinate, joint.rate, joint.effort];
        write_reals(out, scalars.iter().chain(&joint.force).chain(&joint.torque))?;
        writeln!(out, "{index}")?;
    }
    Ok(())
}
