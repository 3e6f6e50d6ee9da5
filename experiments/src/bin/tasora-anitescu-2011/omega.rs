//! Figures 6 and 7: convergence for varying ω.

use signorini::harness::plot::Figure;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Iterate, Lab, Page, Result, spread,
};

use crate::stack::{self, RESIDUAL, SPEED, convergence};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-6", "Figures 6 and 7: the step length ω", measure, draw, CLAIMS)
        .also(&["figure-7"]);

fn measure(lab: &mut Lab) -> Result {
    let problems = stack::sample_problems(lab)?;
    let omegas = lab.paper("ω", [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4]);
    let iterations = lab.paper("iterations", 80);
    let solver = |omega| (format!("ω = {omega}"), format!("pgs:omega={omega},safeguard=false"));
    Histories::measure_each(lab, &problems, iterations, omegas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    page.plot("figure-6", Figure::new([SPEED, RESIDUAL].map(|y| convergence(&histories, y))));
    let change = convergence(&histories, ("‖Δγ‖ (N·s)", |row| row.change_n_s));
    page.plot("figure-7", Figure::new([change]));
    page.caption(format!(
        "Gauss-Seidel from zero impulses, without the safeguard, on one step of {} settled \
         spheres, with the first seed. The speed violation is the fastest approach at any contact; the paper does not \
         show the residual. ‖Δγ‖ is the change in one iteration, so it shrinks with ω whatever the \
         error is.",
        data.number("spheres")?
    ));
    Ok(())
}

/// All that the speed violation rises from one iteration to the next, in m/s.
fn summed_rises(iterates: &[Iterate]) -> f64 {
    let rise = |two: &[Iterate]| two[1].speed_violation_m_s - two[0].speed_violation_m_s;
    iterates.windows(2).map(|two| rise(two).max(0.0)).sum()
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A larger ω converges faster",
        paper: "figure 6, ω from 0.2 to 1.4",
        criterion: "the last speed violation falls from ω = 0.2 to 0.6 to 1 to 1.4, with every seed",
        check: |data| {
            let runs = stack::last_violations(data, ["ω = 0.2", "ω = 0.6", "ω = 1", "ω = 1.4"])?;
            let gain = spread(runs.iter().map(|errors| errors[0] / errors[3]));
            let holds = runs.iter().map(|errors| errors.is_sorted_by(|a, b| a > b));
            Ok(Finding::across(holds, format!("{gain} times from 0.2 to 1.4"))
                .because("the largest violation, being that of one contact, is a noisy measure"))
        },
    },
    Claim {
        claim: "A large ω makes the iteration less monotone, without divergence",
        paper: "section 6.2",
        criterion: "the rises of the speed violation add up to more at ω = 1.4 than at 0.2, and the \
                    residual at 1.4 ends below its start, with every seed",
        check: |data| {
            let runs = Histories::map_each(data, |histories| {
                let (large, small) = (histories.of("ω = 1.4")?, histories.of("ω = 0.2")?);
                let converges = large[large.len() - 1].residual < large[0].residual;
                Ok((summed_rises(large), summed_rises(small), converges))
            })?;
            let measured = format!(
                "{} m/s against {}",
                spread(runs.iter().map(|run| run.0)),
                spread(runs.iter().map(|run| run.1))
            );
            let holds = runs.iter().map(|&(large, small, converges)| large > small && converges);
            Ok(Finding::across(holds, measured).because("ω = 1.4 is still far from the limit"))
        },
    },
];
