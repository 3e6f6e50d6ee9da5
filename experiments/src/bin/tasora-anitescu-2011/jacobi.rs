//! Figure 10: Gauss-Seidel against Jacobi.

use signorini::harness::plot::{Axis, Figure, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Lab, Page, Result, short,
};

use crate::stack::{self, Measure, RESIDUAL, SPEED};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-10", "Figure 10: Gauss-Seidel against Jacobi", measure, draw, CLAIMS);

/// The residual of zero impulses. A run that ends above it has diverged.
const FIRST_RESIDUAL: f64 = 1.0;

fn measure(lab: &mut Lab) -> Result {
    let problem = stack::sample_problem(lab)?;
    let mut omegas = lab.paper("ω", [0.2, 0.4, 0.6]).to_vec();
    omegas.push(lab.ours("further ω", 0.8));
    let iterations = lab.paper("iterations", 80);
    let solvers = ["pgs", "pgj"].into_iter().flat_map(|method| {
        omegas.iter().map(move |omega| {
            let label = format!("{}, ω = {omega}", method.to_uppercase());
            (label, format!("{method}:omega={omega},safeguard=false"))
        })
    });
    Histories::measure(lab, &problem, iterations, solvers)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    let omegas = histories.iter().count() / 2;
    let panel = |((label, error), top): (Measure, f64)| {
        // One colour for each ω; Jacobi is dashed.
        let curves = histories.series(error).enumerate().map(|(index, curve)| {
            let style = Style::nth(index % omegas);
            curve.style(if index < omegas { style } else { style.dashed() })
        });
        stack::panel(Axis::log(label).within(1e-6, top), curves)
    };
    page.plot("figure-10", Figure::new([(SPEED, 0.15), (RESIDUAL, 1.5)].map(panel)));
    page.caption(
        "Projected Gauss-Seidel (PGS) and Jacobi (PGJ) on the problem of figure 6, both without \
         the safeguard that would halve ω. A curve that leaves at the top diverges.",
    );
    Ok(())
}

/// The last residuals of Gauss-Seidel and of Jacobi.
fn last_residuals(data: &Data, omega: f64) -> Result<[f64; 2]> {
    let histories = Histories::read(data)?;
    let last = |method| histories.last(&format!("{method}, ω = {omega}")).map(|row| row.residual);
    Ok([last("PGS")?, last("PGJ")?])
}

fn only_jacobi_diverges(data: &Data, omega: f64) -> Result<Finding> {
    let [seidel, jacobi] = last_residuals(data, omega)?;
    let measured = format!("residual {} for PGJ, {} for PGS", short(jacobi), short(seidel));
    Ok(Finding::new(seidel < FIRST_RESIDUAL && jacobi > FIRST_RESIDUAL, measured).because(
        "Jacobi's limit on ω depends on how many contacts push on one sphere, and so on the \
         packing",
    ))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "At a low ω Jacobi converges about as fast as Gauss-Seidel",
        paper: "figure 10",
        criterion: "at ω = 0.2 Jacobi's last residual is at most 1.5 times Gauss-Seidel's",
        check: |data| {
            let [seidel, jacobi] = last_residuals(data, 0.2)?;
            Ok(Finding::new(jacobi <= 1.5 * seidel, format!("{} times", short(jacobi / seidel)))
                .because("a Gauss-Seidel sweep passes an impulse through several layers"))
        },
    },
    Claim {
        claim: "Jacobi diverges at ω = 0.6",
        paper: "figure 10 shows divergence with ω up to 0.6",
        criterion: "Jacobi's residual ends above its start, and Gauss-Seidel's below",
        check: |data| only_jacobi_diverges(data, 0.6),
    },
    Claim {
        claim: "Jacobi is more prone to diverge than Gauss-Seidel",
        paper: "section 6.2",
        criterion: "at ω = 0.8 Jacobi's residual ends above its start, and Gauss-Seidel's below",
        check: |data| only_jacobi_diverges(data, 0.8),
    },
];
