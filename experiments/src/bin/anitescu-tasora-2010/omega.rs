//! Figure 3: ‖Δγ‖ for varying ω.

use signorini::harness::plot::{Axis, Figure, Panel};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Histories, Iterate, Lab, Page, Result, smallest, spread,
};

use crate::shaker;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-3", "Figure 3: convergence for varying ω", measure, draw, CLAIMS);

/// The iterations after which convergence is judged.
const LONG_ENOUGH: u64 = 10_000;

fn measure(lab: &mut Lab) -> Result {
    let spheres = lab.scaled("spheres", [60, 300, 300]);
    let problems =
        lab.each_seed([1, 1, 3], |lab| Ok(shaker::hardest_step(lab, spheres)?.problem()?.problem))?;
    let omegas = lab.ours("ω", [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4]);
    let iterations = lab.sized("iterations shown", [300, LONG_ENOUGH, LONG_ENOUGH]);
    let solver = |omega| (format!("ω = {omega}"), format!("pgs:omega={omega},safeguard=false"));
    Histories::measure_each(lab, &problems, iterations, omegas.map(solver))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let histories = Histories::read(data)?;
    let panel = |label, error: fn(&Iterate) -> f64| {
        Panel::new(Axis::log("iteration"), Axis::log(label)).extend(histories.series(error))
    };
    let panels = [panel("‖Δγ‖ (N·s)", |row| row.change_n_s), panel("residual", |row| row.residual)];
    page.plot("figure-3", Figure::new(panels));
    page.caption(format!(
        "Gauss-Seidel from zero impulses, without the safeguard, on {} shaken spheres, at a step \
         in which the bed lands, with the first seed. ‖Δγ‖ is the change in one iteration, which \
         a small ω makes small whatever the error is. The residual, which the paper does not show, \
         measures the error.",
        data.number("spheres")?
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[Claim {
    claim: "The iteration converges for varying ω",
    paper: "figure 3",
    criterion: "for every ω and seed, both ‖Δγ‖ and the residual fall a hundredfold within 10,000 \
                iterations",
    check: |data| {
        let falls = |error: fn(&Iterate) -> f64| {
            let fall =
                |(_, rows): (&str, &[Iterate])| error(&rows[0]) / error(&rows[rows.len() - 1]);
            Histories::map_each(data, |histories| Ok(smallest(histories.iter().map(fall))))
        };
        let (changes, residuals) = (falls(|row| row.change_n_s)?, falls(|row| row.residual)?);
        let holds = changes.iter().zip(&residuals).map(|(&x, &y)| x >= 100.0 && y >= 100.0);
        let measured = format!(
            "with the slowest ω, ‖Δγ‖ falls {} times and the residual {}",
            spread(changes.clone()),
            spread(residuals.clone())
        );
        let is_long = data.parameter::<u64>("iterations shown")? >= LONG_ENOUGH;
        Ok(Finding::across(holds, measured)
            .because("the hardest step of a cycle, started cold, needs still more iterations")
            .provided(is_long, "the run has fewer iterations"))
    },
}];
