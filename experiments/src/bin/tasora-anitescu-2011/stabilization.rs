//! Figure 4: iterations on the speeds against iterations on the positions.

use signorini::harness::plot::{Panel, Series, Style};
use signorini::multibody::Stabilization;
use signorini_experiments::{Claim, Data, Experiment, Lab, Page, Result};

use crate::tradeoff::{self, at, compare};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-4", "Figure 4: post-stabilisation", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let counts = tradeoff::iterations(lab, "post-stabilisation iterations");
    let counts: Vec<f64> = counts.into_iter().map(|count| count as f64).collect();
    let (stacks, limits) = (tradeoff::stacks(lab)?, tradeoff::iterations(lab, "iterations"));
    tradeoff::measure(lab, "penetration", &stacks, (&limits, &counts), |stepping, count| {
        stepping.stabilization = Stabilization::Post { iterations: count as u64 };
    })?;
    // The paper's "basic approach": the whole effort goes into the speeds, with Φ/h.
    tradeoff::measure(lab, "basic", &stacks, (&[100], &[0.0]), |_, _| ())
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let equal_work = |panel: Panel| {
        panel.series(
            Series::line("100 iterations in all", [(20.0, 80.0), (80.0, 20.0)])
                .style(Style::nth(1)),
        )
    };
    let axes = ["post-stabilisation iterations", "speed iterations"];
    page.plot("figure-4", tradeoff::figure(data, axes, false, equal_work)?);
    page.caption(format!(
        "The deepest overlap among {} settled spheres, averaged over the second half of {} s in \
         steps of 0.01 s: the median of the seeds. The paper does not name its benchmark, so this \
         is the stack of section 6.2. Nor does it say whether the speed solve starts from the last \
         step's impulses (warm) or from zero (cold). The panels have \
         separate scales. The line of equal work stands in for its GPU \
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
        criterion: "with 20 speed iterations, 20 on the positions leave at least twice the \
                    penetration of 80, cold and warm and with every seed",
        check: |data| {
            let [few, many] = [20.0, 80.0].map(|post| at(data, "penetration", 20, post));
            Ok(compare(&few?, &many?, 2.0..).because("the speed solve leaves little to correct"))
        },
    },
    Claim {
        claim: "Post-stabilisation costs about as much as Φ/h for the same penetration",
        paper: "section 5.2: the effort is almost the same",
        criterion: "50 speed and 50 position iterations leave 0.5 to 2 times the penetration of 100 \
                    with Φ/h, cold and warm and with every seed",
        check: |data| {
            let (post, basic) = (at(data, "penetration", 50, 50.0)?, at(data, "basic", 100, 0.0)?);
            Ok(compare(&post, &basic, 0.5..=2.0)
                .because("the speeds and the positions converge at different rates"))
        },
    },
];
