//! Figures 6 and 7: convergence for varying ω.

use signorini::harness::plot::Figure;
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Lab, Page, Result, short,
};

use crate::stack::{self, RESIDUAL, SPEED, convergence};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-6", "Figures 6 and 7: the step length ω", measure, draw, CLAIMS)
        .also(&["figure-7"]);

fn measure(lab: &mut Lab) -> Result {
    let problem = stack::sample_problem(lab)?;
    let omegas = lab.paper("ω", [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4]);
    let iterations = lab.paper("iterations", 80);
    let solver = |omega| (format!("ω = {omega}"), format!("pgs:omega={omega},safeguard=false"));
    Histories::measure(lab, &problem, iterations, omegas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    page.plot("figure-6", Figure::new([SPEED, RESIDUAL].map(|y| convergence(&histories, y))));
    let change = convergence(&histories, ("‖Δγ‖ (N·s)", |row| row.change_n_s));
    page.plot("figure-7", Figure::new([change]));
    page.caption(format!(
        "Gauss-Seidel from zero impulses, without the safeguard, on one step of {} settled \
         spheres. The speed violation is the fastest approach at any contact; the paper does not \
         show the residual. ‖Δγ‖ is the change in one iteration, so it shrinks with ω whatever the \
         error is.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A larger ω converges faster",
        paper: "figure 6, ω from 0.2 to 1.4",
        criterion: "the last speed violation falls from ω = 0.2 to 1 to 1.4",
        check: |data| {
            let histories = Histories::read(data)?;
            let last = |label| histories.last(label).map(|row| row.speed_violation_m_s);
            let errors = [last("ω = 0.2")?, last("ω = 1")?, last("ω = 1.4")?];
            let measured = format!("{} m/s", errors.map(short).join(", "));
            Ok(Finding::new(errors.is_sorted_by(|a, b| a > b), measured).because(
                "the largest violation is that of one contact, and rises for a time as the weight \
                 of the stack reaches it; compare the residual",
            ))
        },
    },
    Claim {
        claim: "A large ω makes the iteration less monotone, without divergence",
        paper: "section 6.2",
        criterion: "the speed violation rises in more iterations at ω = 1.4 than at 0.2, and the \
                    residual at 1.4 ends below its start",
        check: |data| {
            let histories = Histories::read(data)?;
            let large = stack::rises(histories.of("ω = 1.4")?);
            let small = stack::rises(histories.of("ω = 0.2")?);
            let residual = histories.last("ω = 1.4")?.residual;
            let measured = format!("{large} rises against {small}; residual {}", short(residual));
            Ok(Finding::new(large > small && residual < 1.0, measured).because(
                "every ω has one early rise, which shorter steps spread over more iterations",
            ))
        },
    },
];
