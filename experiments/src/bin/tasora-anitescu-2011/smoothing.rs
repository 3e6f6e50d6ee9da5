//! Figure 8: convergence for varying λ.

use signorini::harness::plot::Figure;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Lab, Page, Result, smallest, spread,
};

use crate::stack::{self, RESIDUAL, SPEED, convergence};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-8", "Figure 8: the smoothing factor λ", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let problems = stack::sample_problems(lab)?;
    let lambdas = lab.paper("λ", [0.2, 0.4, 0.6, 0.8, 1.0]);
    let (omega, iterations) = (lab.paper("ω", 1.0), lab.paper("iterations", 80));
    let solver = |lambda| {
        (format!("λ = {lambda}"), format!("pgs:omega={omega},lambda={lambda},safeguard=false"))
    };
    Histories::measure_each(lab, &problems, iterations, lambdas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    page.plot("figure-8", Figure::new([SPEED, RESIDUAL].map(|y| convergence(&histories, y))));
    page.caption(
        "The problem of figure 6 at ω = 1. Each update takes the share λ of the projected step.",
    );
    Ok(())
}

const LAMBDAS: [&str; 5] = ["λ = 0.2", "λ = 0.4", "λ = 0.6", "λ = 0.8", "λ = 1"];

/// The first step at λ = 0.2 over that at 1, and the iterations in which 1 gets as far as 0.2 does.
fn shortened_steps(histories: &Histories) -> Result<(f64, f64)> {
    let (low, high) = (histories.of("λ = 0.2")?, histories.of("λ = 1")?);
    let level = high.iter().find(|iterate| iterate.residual <= low[low.len() - 1].residual);
    let iterations = level.map_or(f64::INFINITY, |iterate| iterate.iteration as f64);
    Ok((low[0].change_n_s / high[0].change_n_s, iterations))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A higher λ converges more slowly",
        paper: "the text on figure 8",
        criterion: "the last speed violation is larger at λ = 1 than at 0.2, with every seed",
        check: |data| {
            let runs = stack::last_violations(data, LAMBDAS)?;
            let ratio = spread(runs.iter().map(|errors| errors[4] / errors[0]));
            let holds = runs.iter().map(|errors| errors[4] > errors[0]);
            let steps = Histories::map_each(data, shortened_steps)?;
            Ok(Finding::across(holds, format!("{ratio} times as large")).explained(format!(
                "a smaller λ takes shorter steps, as the paper's own update says: the first at λ = \
                 0.2 is {} times as long as at λ = 1, which needs {} iterations for the residual \
                 that λ = 0.2 has after {}",
                spread(steps.iter().map(|run| run.0)),
                spread(steps.iter().map(|run| run.1)),
                data.number("iterations")?,
            )))
        },
    },
    Claim {
        claim: "λ from 0.8 to 1 is a good default",
        paper: "section 6.2",
        criterion: "at both, the last speed violation is within 25% of the least of any λ, with \
                    every seed",
        check: |data| {
            let excess = |errors: [f64; 5]| errors[3].max(errors[4]) / smallest(errors);
            let runs =
                Vec::from_iter(stack::last_violations(data, LAMBDAS)?.into_iter().map(excess));
            let measured = format!("{} times the least", spread(runs.clone()));
            Ok(Finding::across(runs.iter().map(|&excess| excess <= 1.25), measured)
                .because("on a problem this slow any shorter step is a loss"))
        },
    },
];
