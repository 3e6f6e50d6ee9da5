//! Figure 4: iterations on the speeds against iterations on the positions.

use signorini::harness::plot::{Panel, Series, Style};
use signorini::multibody::Stabilization;
use signorini_experiments::{Claim, Data, Experiment, Lab, Page, Result};

use crate::tradeoff;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-4", "Figure 4: post-stabilisation", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let counts = tradeoff::iterations(lab, "post-stabilisation iterations");
    let counts: Vec<f64> = counts.into_iter().map(|count| count as f64).collect();
    tradeoff::measure(lab, &counts, |stepping, count| {
        stepping.stabilization = Stabilization::Post { iterations: count as u64 };
    })
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let equal_work = |panel: Panel| {
        panel.series(
            Series::line("100 iterations in all", [(20.0, 80.0), (80.0, 20.0)])
                .style(Style::nth(1)),
        )
    };
    let axes = ["post-stabilisation iterations", "speed iterations"];
    page.plot("figure-4", tradeoff::figure(data, axes, equal_work)?);
    page.caption(format!(
        "The deepest overlap among {} settled spheres, averaged over the second half of {} s in \
         steps of 0.01 s, with `pgs:order=colored`. The paper does not name its benchmark, so this \
         is the stack of section 6.2. Nor does it say whether the speed solve starts from the last \
         step's impulses (warm) or from zero (cold). The line of equal work stands in for its GPU \
         working units.",
        data.number("spheres")?,
        data.number("time after settling (s)")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Post-stabilisation iterations reduce the penetration",
        paper: "figure 4",
        criterion: "with 20 speed iterations, 20 on the positions leave at least 1.1 times the \
                    penetration of 80",
        check: |data| {
            let finding = tradeoff::compare(data, |[[few, many], _]| few / many, 1.1..)?;
            Ok(finding.because("the speed solve alone leaves little to correct"))
        },
    },
    Claim {
        claim: "An iteration is worth about as much on the positions as on the speeds",
        paper: "section 5.2: the effort is almost the same",
        criterion: "20 speed and 80 position iterations leave 0.5 to 2 times the penetration of 80 \
                    and 20",
        check: |data| {
            let ratio = |[[_, positions], [speeds, _]]: [[f64; 2]; 2]| positions / speeds;
            Ok(tradeoff::compare(data, ratio, 0.5..=2.0)?.because(
                "an error in the speeds makes new overlap in every later step, while a correction \
                 of the positions acts once",
            ))
        },
    },
];
