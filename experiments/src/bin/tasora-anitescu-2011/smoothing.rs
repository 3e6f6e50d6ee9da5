//! Figure 8: convergence for varying λ.

use signorini::harness::plot::Figure;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Lab, Page, Result, short,
};

use crate::stack::{self, RESIDUAL, SPEED, convergence};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-8", "Figure 8: the smoothing factor λ", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let problem = stack::sample_problem(lab)?;
    let lambdas = lab.paper("λ", [0.2, 0.4, 0.6, 0.8, 1.0]);
    let (omega, iterations) = (lab.paper("ω", 1.0), lab.paper("iterations", 80));
    let solver = |lambda| {
        (format!("λ = {lambda}"), format!("pgs:omega={omega},lambda={lambda},safeguard=false"))
    };
    Histories::measure(lab, &problem, iterations, lambdas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    page.plot("figure-8", Figure::new([SPEED, RESIDUAL].map(|y| convergence(&histories, y))));
    page.caption(
        "The problem of figure 6 at ω = 1. Each update takes the share λ of the projected step.",
    );
    Ok(())
}

/// The last speed violations at λ = 0.2, 0.8 and 1.
fn last_violations(data: &Data) -> Result<[f64; 3]> {
    let histories = Histories::read(data)?;
    let last = |label| histories.last(label).map(|row| row.speed_violation_m_s);
    Ok([last("λ = 0.2")?, last("λ = 0.8")?, last("λ = 1")?])
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A higher λ converges more slowly",
        paper: "the text on figure 8",
        criterion: "the last speed violation is larger at λ = 1 than at 0.2",
        check: |data| {
            let [low, _, high] = last_violations(data)?;
            let measured = format!("{} m/s at λ = 1, {} m/s at 0.2", short(high), short(low));
            Ok(Finding::new(high > low, measured).because(
                "the sentence has λ backwards: by the paper's own update a smaller λ takes a \
                 shorter step",
            ))
        },
    },
    Claim {
        claim: "λ from 0.8 to 1 is a good default",
        paper: "section 6.2",
        criterion: "the last speed violation is smaller at both 0.8 and 1 than at 0.2",
        check: |data| {
            let errors @ [low, high, full] = last_violations(data)?;
            let measured = format!("{} m/s at λ = 0.2, 0.8, 1", errors.map(short).join(", "));
            Ok(Finding::new(high < low && full < low, measured)
                .because("80 iterations from zero are too few to tell the values apart"))
        },
    },
];
