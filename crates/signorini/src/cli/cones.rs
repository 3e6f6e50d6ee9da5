//! Where the error of some impulses lies, for `check` and `solve`.

use std::io::{self, Write};

use super::output::Facts;
use crate::{ConeReport, ConeState, Problem};

const HEADER: &str = "cone,first_row,rows,state,error,share,impulse,velocity\n";

/// A summary names so many cones.
const NAMED: usize = 5;
const CONTACT_STATES: [(ConeState, &str); 4] = [
    (ConeState::Open, "open_contacts"),
    (ConeState::Stick, "sticking_contacts"),
    (ConeState::Slip, "sliding_contacts"),
    (ConeState::Roll, "rolling_contacts"),
];

/// Counts the contacts by state, and names the cones with the largest errors.
pub(super) fn summarise(facts: &mut Facts, problem: &Problem, reports: &[ConeReport], json: bool) {
    let is_contact = |cone: &crate::Cone| cone.mu().is_some() || *cone == crate::Cone::Unilateral;
    let contacts = || problem.cones().iter().zip(reports).filter(|both| is_contact(both.0));
    for (state, key) in CONTACT_STATES {
        let count = contacts().filter(|both| both.1.state == state).count();
        facts.add(key, (json || count > 0 || state != ConeState::Roll).then_some(count));
    }
    let shares = shares(reports);
    let mut worst = Vec::from_iter((0..reports.len()).filter(|&cone| reports[cone].error != 0.0));
    worst.sort_by(|&a, &b| reports[b].error.abs().total_cmp(&reports[a].error.abs()));
    worst.truncate(NAMED);
    let describe = |&cone: &usize| {
        format!(
            "{cone} ({}, {:.0}% of the squared error)",
            reports[cone].state,
            100.0 * shares[cone]
        )
    };
    match json {
        true => facts.add("worst_cones", worst),
        false => facts.add("worst_cones", Vec::from_iter(worst.iter().map(describe))),
    };
}

/// Each cone's part of the squared error.
fn shares(reports: &[ConeReport]) -> Vec<f64> {
    let total = reports.iter().fold(0.0, |total, report| report.error.hypot(total));
    let share =
        |report: &ConeReport| if total > 0.0 { (report.error / total).powi(2) } else { 0.0 };
    reports.iter().map(share).collect()
}

/// Writes a row for each cone, with the impulse and the velocity of its first row.
pub(super) fn write(
    out: &mut dyn Write,
    problem: &Problem,
    impulses: &[f64],
    reports: &[ConeReport],
) -> io::Result<()> {
    let (velocities, shares) = (problem.velocities(impulses), shares(reports));
    out.write_all(HEADER.as_bytes())?;
    for (cone, (_, rows)) in problem.blocks().enumerate() {
        let (ConeReport { state, error, .. }, first) = (reports[cone], rows.start);
        let (share, impulse, velocity) = (shares[cone], impulses[first], velocities[first]);
        writeln!(
            out,
            "{cone},{first},{},{state},{error:?},{share:?},{impulse:?},{velocity:?}",
            rows.len()
        )?;
    }
    Ok(())
}

/// A sentence on the cones that contradict each other, if there are any.
pub(super) fn describe_contradiction(cones: &[usize]) -> Option<String> {
    const LISTED: usize = 20;
    let listed = Vec::from_iter(cones.iter().take(LISTED).map(usize::to_string)).join(", ");
    Some(match cones.len() {
        0 => return None,
        1 => format!("cone {listed} asks for a motion that no impulse can cause"),
        2..=LISTED => format!("cones {listed} contradict each other"),
        count => format!("cones {listed} and {} more contradict each other", count - LISTED),
    })
}
