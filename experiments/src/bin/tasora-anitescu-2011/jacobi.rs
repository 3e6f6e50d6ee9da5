//! Figure 10: Gauss-Seidel against Jacobi.

use signorini::harness::plot::{Axis, Figure, Style};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Lab, Page, Result, smallest, spread,
};

use crate::stack::{self, Measure, RESIDUAL, SPEED};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-10", "Figure 10: Gauss-Seidel against Jacobi", measure, draw, CLAIMS);

/// A run has diverged if its residual ends so many times above its least.
const REBOUND: f64 = 2.0;

fn measure(lab: &mut Lab) -> Result {
    let problems = stack::sample_problems(lab)?;
    let mut omegas = lab.paper("ω", [0.2, 0.4, 0.6]).to_vec();
    omegas.push(lab.ours("further ω", 0.8));
    let iterations = lab.paper("iterations", 80);
    let solvers = ["pgs", "pgj"].into_iter().flat_map(|method| {
        omegas.iter().map(move |omega| {
            let label = format!("{}, ω = {omega}", method.to_uppercase());
            (label, format!("{method}:omega={omega},safeguard=false"))
        })
    });
    Histories::measure_each(lab, &problems, iterations, solvers)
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

/// How far the last residual of a method is above its least, for each seed.
fn rebounds(data: &Data, method: &str, omega: f64) -> Result<Vec<f64>> {
    Histories::map_each(data, |histories| {
        let rows = histories.of(&format!("{method}, ω = {omega}"))?;
        Ok(rows[rows.len() - 1].residual / smallest(rows.iter().map(|row| row.residual)))
    })
}

fn only_jacobi_diverges(data: &Data, omega: f64) -> Result<Finding> {
    let (seidel, jacobi) = (rebounds(data, "PGS", omega)?, rebounds(data, "PGJ", omega)?);
    let holds = seidel.iter().zip(&jacobi).map(|(&x, &y)| x < REBOUND && y > REBOUND);
    let [of_jacobi, of_seidel] = [jacobi.clone(), seidel.clone()].map(spread);
    let measured = format!("{of_jacobi} times for PGJ, {of_seidel} for PGS");
    Ok(Finding::across(holds, measured).because(
        "Jacobi's limit on ω depends on how many contacts push on one sphere, and so on the packing",
    ))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "At a low ω Jacobi converges about as fast as Gauss-Seidel",
        paper: "figure 10",
        criterion: "at ω = 0.2 Jacobi's last speed violation is within 25% of Gauss-Seidel's, with \
                    every seed",
        check: |data| {
            let runs = stack::last_violations(data, ["PGS, ω = 0.2", "PGJ, ω = 0.2"])?;
            let ratios = || runs.iter().map(|[seidel, jacobi]| jacobi / seidel);
            let holds = ratios().map(|ratio| (0.8..=1.25).contains(&ratio));
            Ok(Finding::across(holds, format!("{} times", spread(ratios())))
                .because("a Gauss-Seidel sweep passes an impulse through several layers"))
        },
    },
    Claim {
        claim: "Jacobi diverges at ω = 0.6",
        paper: "figure 10, an \"example of divergence\" with ω up to 0.6",
        criterion: "Jacobi's residual ends over twice its least, and Gauss-Seidel's does not, with \
                    every seed",
        check: |data| only_jacobi_diverges(data, 0.6),
    },
    Claim {
        claim: "Jacobi is more prone to diverge than Gauss-Seidel",
        paper: "section 6.2",
        criterion: "the same at ω = 0.8",
        check: |data| only_jacobi_diverges(data, 0.8),
    },
];
