//! Redundant contacts make the impulses ambiguous, but not the velocities.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::nalgebra::DMatrix;
use signorini::{Problem, Run, Solution};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, largest, short, smallest,
};

use crate::solving::{self, COMPLEMENTARITY, OPTIMISATION, distance, norm, problem_after};

pub const EXPERIMENT: Experiment =
    Experiment::new("redundancy", "Redundant contacts", measure, draw, CLAIMS);

/// An eigenvalue below this share of the largest is zero.
const SINGULAR: f64 = 1e-12;

const BOX: &str = "box on four corners";
const WALL: &str = "wall on sinking ground";
const BALL: &str = "ball on one point";

/// The ways of solving: a name, the solver, and the contact that carries everything at the start.
const WAYS: [(&str, &str, Option<usize>); 3] = [
    ("interior point", OPTIMISATION, None),
    ("sweeps from zero", COMPLEMENTARITY, None),
    ("sweeps from a load on contact 1", COMPLEMENTARITY, Some(0)),
];

#[derive(Serialize, Deserialize)]
struct Contact {
    problem: String,
    way: String,
    normal_impulse_n_s: f64,
    speed_m_per_s: f64,
}

/// The differences are the largest between the interior-point solution and another.
#[derive(Serialize, Deserialize)]
struct Outcome {
    problem: String,
    rows: usize,
    rank: usize,
    least_eigenvalue_over_greatest: f64,
    worst_residual: f64,
    relative_impulse_difference: f64,
    relative_velocity_difference: f64,
}

/// The problem of a body that slides down a steep slope.
fn sliding(lab: &mut Lab, shape: &str) -> Result<Problem> {
    let (angle, mu) = (lab.ours("slope (degrees)", 45), lab.ours("μ on the slope", 0.2));
    let scene = lab.scene("incline", &format!("shape={shape} angle={angle} mu={mu}"))?;
    problem_after(scene, lab.ours("steps on the slope", 100))
}

/// The problem of a wall while the ground under one half of it sinks.
fn wall(lab: &mut Lab) -> Result<Problem> {
    let size = lab.sized("courses, and blocks in a course", [2, 4, 6]);
    let scene = lab.scene("masonry", &format!("courses={size} blocks={size}"))?;
    problem_after(scene, lab.ours("steps of the wall", 100))
}

fn measure(lab: &mut Lab) -> Result {
    let problems =
        [(BOX, sliding(lab, "box")?), (WALL, wall(lab)?), (BALL, sliding(lab, "sphere")?)];
    let settings = solving::settings(lab);
    let (mut contacts, mut outcomes) = (Vec::new(), Vec::new());
    for (name, problem) in &problems {
        let mut solutions: Vec<Solution> = Vec::new();
        for (way, spec, loaded) in WAYS {
            let mut guess = vec![0.0; problem.rows()];
            if let Some(contact) = loaded {
                guess[3 * contact] = norm(&solutions[0].impulses);
            }
            let solution =
                solving::solve(Run::new(problem).settings(settings).warm_start(&guess), spec)?;
            contacts.extend(problem.blocks().map(|(_, rows)| Contact {
                problem: name.to_string(),
                way: way.into(),
                normal_impulse_n_s: solution.impulses[rows.start],
                speed_m_per_s: norm(&solution.velocities[rows]),
            }));
            solutions.push(solution);
        }
        outcomes.push(compare(name, problem, &solutions));
    }
    lab.save("contacts", contacts)?;
    lab.save("outcomes", outcomes)
}

fn compare(name: &str, problem: &Problem, solutions: &[Solution]) -> Outcome {
    let spread = |part: fn(&Solution) -> &[f64]| {
        largest(solutions.iter().map(|other| distance(part(other), part(&solutions[0]))))
    };
    let eigenvalues = DMatrix::from(&*problem.assemble()).symmetric_eigenvalues();
    let eigenvalues = &eigenvalues / eigenvalues.max();
    Outcome {
        problem: name.into(),
        rows: problem.rows(),
        rank: eigenvalues.iter().filter(|&&value| value > SINGULAR).count(),
        least_eigenvalue_over_greatest: eigenvalues.min(),
        worst_residual: largest(solutions.iter().map(|solution| solution.residual)),
        relative_impulse_difference: spread(|x| &x.impulses) / norm(&solutions[0].impulses),
        relative_velocity_difference: spread(|x| &x.velocities) / norm(problem.free_velocity()),
    }
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let contacts: Vec<Contact> = data.table("contacts")?;
    let by_way = |problem: &str, value: fn(&Contact) -> f64| {
        curves(contacts.iter().filter(|row| row.problem == problem), |row| (&row.way, value(row)))
    };
    let corners = |label: &str, value: fn(&Contact) -> f64| {
        let bars = by_way(BOX, value).into_iter().map(|(way, bars)| Series::bars(way, bars));
        let names = Axis::categories("contact", ["1", "2", "3", "4"]);
        Panel::new(names, Axis::linear(label).starting_at(0.0)).title(BOX).extend(bars)
    };
    let scatter = |label: &str, value: fn(&Contact) -> f64| {
        let ways = by_way(WALL, value);
        let points = ways[0].1.iter().copied().zip(ways[1].1.iter().copied());
        let axis = |way: &str| Axis::linear(format!("{label}, {way}"));
        let markers = Series::markers("", points).style(Style::nth(1).dashed());
        Panel::new(axis("interior point"), axis("sweeps")).title(WALL).series(markers)
    };
    let panels = [
        corners("normal impulse (mN·s)", |row| 1e3 * row.normal_impulse_n_s),
        corners("contact speed (m/s)", |row| row.speed_m_per_s),
        scatter("normal impulse (N·s)", |row| row.normal_impulse_n_s),
        scatter("contact speed (m/s)", |row| row.speed_m_per_s),
    ];
    page.plot("redundancy", Figure::new(panels));
    page.caption(
        "One time step under the relaxation, solved in three ways. Above, a box slides down a \
         slope on four corners, of which three would do. Below, each point is a contact of a \
         wall of blocks on sinking ground. The solutions share the load differently (left) and move alike (right).",
    );
    let rows = data.table::<Outcome>("outcomes")?.into_iter().map(|row| {
        let differences = [row.relative_impulse_difference, row.relative_velocity_difference];
        let [impulses, velocities] = differences.map(short);
        let rank = format!("{} of {}", row.rank, row.rows);
        [row.problem, rank, short(row.worst_residual), impulses, velocities]
    });
    page.table(["Problem", "Rank of N", "Worst residual", "‖Δγ‖/‖γ‖", "‖Δu‖/‖d‖"], rows);
    Ok(())
}

fn outcome(data: &Data, problem: &str) -> Result<Outcome> {
    let found = data.table::<Outcome>("outcomes")?.into_iter().find(|row| row.problem == problem);
    Ok(found.ok_or_else(|| format!("no outcome is saved for the {problem}"))?)
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Redundant contacts make N only semi-definite",
        paper: "section 6",
        criterion: "the box's N is singular, and no eigenvalue of any N is below −1e-12 of the greatest",
        check: |data| {
            let all: Vec<Outcome> = data.table("outcomes")?;
            let least = smallest(all.iter().map(|row| row.least_eigenvalue_over_greatest));
            let Outcome { rank, rows, .. } = outcome(data, BOX)?;
            let measured = format!("rank {rank} of {rows}; least eigenvalue {}", short(least));
            Ok(Finding::new(rank < rows && least > -SINGULAR, measured))
        },
    },
    Claim {
        claim: "Their impulses are not unique",
        paper: "section 6: the solution, while global, is not unique",
        criterion: "solutions for the box with residuals below 1e-6 differ by over 1%",
        check: |data| {
            let Outcome { worst_residual, relative_impulse_difference: by, .. } =
                outcome(data, BOX)?;
            Ok(Finding::new(worst_residual < 1e-6 && by > 0.01, format!("{}%", short(100.0 * by))))
        },
    },
    Claim {
        claim: "Their velocities are unique",
        paper: "follows from equations 9 and 11",
        criterion: "they differ by less than 1e-4 of ‖d‖ on every problem",
        check: |data| {
            let all: Vec<Outcome> = data.table("outcomes")?;
            let worst = largest(all.iter().map(|row| row.relative_velocity_difference));
            Ok(Finding::new(worst < 1e-4, format!("at most {}", short(worst))))
        },
    },
    Claim {
        claim: "Without redundancy the impulses are unique too",
        paper: "section 6 blames redundant constraints",
        criterion: "the ball's N has full rank, and its impulses differ by less than 1e-4",
        check: |data| {
            let Outcome { rank, rows, relative_impulse_difference: by, .. } = outcome(data, BALL)?;
            Ok(Finding::new(
                rank == rows && by < 1e-4,
                format!("rank {rank} of {rows}; {}", short(by)),
            ))
        },
    },
];
