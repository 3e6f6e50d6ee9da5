//! Figure 3: ‖Δγ‖ for varying ω.

use signorini::harness::plot::{Axis, Figure, Panel};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Iterate, Lab, Page, Result, largest, short,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-3", "Figure 3: convergence for varying ω", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [60, 300, 300]);
    let problem = shaker::hardest_step(lab, spheres)?.problem()?.problem;
    let omegas = lab.ours("ω", [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4]);
    let iterations = lab.ours("iterations shown", 300);
    let solver = |omega| (format!("ω = {omega}"), format!("pgs:omega={omega},safeguard=false"));
    Histories::measure(lab, &problem, iterations, omegas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    let panel = |label, error: fn(&Iterate) -> f64| {
        Panel::new(Axis::linear("iteration"), Axis::log(label)).extend(histories.series(error))
    };
    let panels = [panel("‖Δγ‖ (N·s)", |row| row.change_n_s), panel("residual", |row| row.residual)];
    page.plot("figure-3", Figure::new(panels));
    page.caption(format!(
        "Gauss-Seidel from zero impulses, without the safeguard, on {} shaken spheres, at a step \
         in which the bed lands. ‖Δγ‖ is the change in one iteration, which \
         a small ω makes small whatever the error is. The residual, which the paper does not show, \
         measures the error.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The iteration converges for varying ω",
    paper: "figure 3",
    criterion: "for every ω, both ‖Δγ‖ and the residual fall at least tenfold from the first \
                iteration to the last",
    check: |data| {
        let histories = Histories::read(data)?;
        let left = |error: fn(&Iterate) -> f64| {
            largest(
                histories.iter().map(|(_, rows)| error(&rows[rows.len() - 1]) / error(&rows[0])),
            )
        };
        let (change, residual) = (1.0 / left(|row| row.change_n_s), 1.0 / left(|row| row.residual));
        let measured =
            format!("‖Δγ‖ falls {} times or more, the residual {}", short(change), short(residual));
        Ok(Finding::new(change >= 10.0 && residual >= 10.0, measured)
            .because("the errors fall with every ω, but slowly: this is the hardest step, and it starts cold"))
    },
}];
