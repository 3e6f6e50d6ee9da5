//! Section 6.1: the forklifts' errors at 20 and at 80 iterations.

use serde::{Deserialize, Serialize};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, Sweeps, largest, short, smallest,
};

use crate::forklifts;

pub const EXPERIMENT: Experiment =
    Experiment::new("precision", "Section 6.1: the forklifts' precision", measure, draw, CLAIMS);

/// The largest errors of a run, in joints and contacts alike.
#[derive(Serialize, Deserialize)]
struct Row {
    trucks: u64,
    iterations: u64,
    position_mm: f64,
    speed_m_s: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let fleets = lab.sized("trucks", [vec![1, 3], vec![1, 4, 16], vec![1, 10, 100]]);
    let limits = lab.paper("iterations", [20, 80]);
    let seconds = lab.sized("time (s)", [0.6, 4.0, 4.0]);
    // The first solves start from no impulses, and would decide every maximum.
    let ignored = lab.ours("start left out (s)", 0.25);
    let mut rows = Vec::new();
    for trucks in fleets {
        for iterations in limits {
            let scene = forklifts::scene(lab, trucks)?;
            let label = format!("{trucks} trucks, {iterations} iterations");
            let sweeps = Sweeps::new(Sweeps::COLORED, iterations)?;
            let (_, (position, speed_m_s)) =
                sweeps.watch(lab, &label, scene, seconds, |_, report, log| {
                    let (position, speed): &mut (f64, f64) = log;
                    if report.time > ignored {
                        *position =
                            largest([*position, report.joint_drift, report.max_penetration]);
                        *speed = largest([*speed, report.speed_violation]);
                    }
                })?;
            rows.push(Row { trucks, iterations, position_mm: 1e3 * position, speed_m_s });
        }
    }
    lab.save("errors", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let line = |row: Row| {
        let (position, speed) = (short(row.position_mm), short(row.speed_m_s));
        [row.trucks.to_string(), row.iterations.to_string(), position, speed]
    };
    let published = [["paper", "20", "0.031", "0.024"], ["paper", "80", "0.006", "0.002"]];
    let rows = data.table("errors")?.into_iter().map(line);
    let rows = rows.chain(published.map(|row| row.map(String::from)));
    page.table(["Trucks", "Iterations", "Position error (mm)", "Speed error (m/s)"], rows);
    page.caption(format!(
        "The largest error at any joint or contact, with `pgs:order=colored`, over the first {} s \
         of the manoeuvre: approach, lift, tilt and drive off.",
        data.number("time (s)")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "80 iterations are several times more precise than 20",
        paper: "5.2 times in position, 12 times in speed",
        criterion: "for one truck, both errors fall at least by half",
        check: |data| {
            let rows: Vec<Row> = data.table("errors")?;
            let (few, many) = (&rows[0], &rows[1]);
            let gains = [few.position_mm / many.position_mm, few.speed_m_s / many.speed_m_s];
            let measured =
                format!("{} times in position, {} in speed", short(gains[0]), short(gains[1]));
            Ok(Finding::new(smallest(gains) >= 2.0, measured)
                .because("the largest errors come from the impact of the forks on the pallet"))
        },
    },
    Claim {
        claim: "The precision does not depend on the number of trucks",
        paper: "section 6.1",
        criterion: "at each limit, the position errors of all fleets are within a factor of 2",
        check: |data| {
            let rows: Vec<Row> = data.table("errors")?;
            let spread = |limit| {
                let own =
                    || rows.iter().filter(|row| row.iterations == limit).map(|row| row.position_mm);
                largest(own()) / smallest(own())
            };
            let spread = largest([20, 80].map(spread));
            Ok(Finding::new(spread <= 2.0, format!("a factor of {}", short(spread))).because(
                "the pallets lie differently and the trucks' rows are swept in different orders, \
                 so a larger fleet has a worse worst case",
            ))
        },
    },
];
