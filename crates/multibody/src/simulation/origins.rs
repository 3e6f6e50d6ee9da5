//! Traces the cones of a problem back to the scene.

use std::io::{self, Write};

use signorini_problem::FIXED;

use super::rows::Origin;
use super::{Simulation, StepProblem};
use crate::Vector;
use crate::model::Attachment;
use crate::reals::write_reals;

impl Simulation {
    /// Writes a CSV row for each cone of `posed`, which [`problem`](Self::problem) has just given:
    /// its first row, its two bodies by their index in the scene and in the problem, its joint or
    /// spring, its point, and a contact's normal and gap. An index of −1 stands for none.
    pub fn print_origins(&self, posed: &StepProblem, out: &mut dyn Write) -> io::Result<()> {
        let of_contacts =
            posed.contacts.iter().zip(posed.rigid().contacts().pairs()).map(|(&at, &slots)| {
                let contact = &self.contacts()[at as usize];
                let bodies = contact.bodies.map(|body| Some(body as usize));
                (bodies, slots, [None; 2], [contact.point, contact.normal], contact.gap)
            });
        let of_rows = posed.origins.iter().zip(posed.rigid().rows()).map(|(&origin, row)| {
            let (ends, owners): (&[Attachment; 2], _) = match origin {
                Origin::Joint(at) | Origin::Actuator(at) => {
                    (&self.model.joints[at].ends, [Some(at), None])
                }
                Origin::Spring(at) => (&self.model.springs[at].ends, [None, Some(at)]),
                Origin::Body(at) => {
                    let place = [self.bodies()[at].position, Vector::zeros()];
                    return ([None, Some(at)], row.bodies, [None; 2], place, 0.0);
                }
            };
            let point = ends[1].place(ends[1].state(self.bodies())).0;
            (ends.map(|end| end.body), row.bodies, owners, [point, Vector::zeros()], 0.0)
        });
        let indices = "cone,row,first,second,problem_first,problem_second,joint,spring";
        writeln!(out, "{indices},x,y,z,nx,ny,nz,gap")?;
        let cones = posed.problem.blocks().zip(of_contacts.chain(of_rows)).enumerate();
        for (cone, ((_, rows), (bodies, slots, owners, [point, normal], gap))) in cones {
            write!(out, "{cone},{},", rows.start)?;
            let slots = slots.map(|slot| (slot != FIXED).then_some(slot as usize));
            for index in [bodies, slots, owners].as_flattened() {
                write!(out, "{},", index.map_or(-1, |index| index as i64))?;
            }
            write_reals(out, point.iter().chain(&normal))?;
            writeln!(out, "{gap:?}")?;
        }
        Ok(())
    }
}
