//! Figure 11: the time step against the iterations.

use signorini_experiments::{Claim, Data, Experiment, Lab, Page, Result};

use crate::tradeoff::{self, at, compare};

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-11", "Figure 11: time step against iterations", measure, draw, CLAIMS);

fn measure(lab: &mut Lab) -> Result {
    let all = vec![1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0];
    let steps = lab.pick([vec![1.0, 10.0], vec![1.0, 2.0, 4.0, 7.0, 10.0], all]);
    let steps = lab.paper("time steps (ms)", steps);
    let (stacks, limits) = (tradeoff::stacks(lab)?, tradeoff::iterations(lab, "iterations"));
    tradeoff::measure(lab, "penetration", &stacks, (&limits, &steps), |stepping, milliseconds| {
        stepping.step = 1e-3 * milliseconds;
    })
}

fn draw(data: &Data, page: &mut Page) -> Result {
    page.plot(
        "figure-11",
        tradeoff::figure(data, ["time step (ms)", "iterations"], true, |panel| panel)?,
    );
    page.caption(format!(
        "The deepest overlap among {} settled spheres, averaged over the second half of a further \
         {} s: the median of the seeds. Each solve starts from zero (cold) or from the last step's \
         impulses (warm). The paper's contours run from 0.01 to 1.8 mm.",
        data.number("spheres")?,
        data.number("time after settling (s)")?,
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "A shorter time step reduces the penetration",
        paper: "figure 11",
        criterion: "at 20 iterations, 10 ms leaves at least ten times the penetration of 1 ms, cold \
                    and warm and with every seed",
        check: |data| {
            let [long, short] = [10.0, 1.0].map(|step| at(data, "penetration", 20, step));
            Ok(compare(&long?, &short?, 10.0..).because(TOO_SHORT))
        },
    },
    Claim {
        claim: "More iterations reduce the penetration",
        paper: "figure 11",
        criterion: "at 10 ms, 20 iterations leave at least twice the penetration of 80, cold and \
                    warm and with every seed",
        check: |data| {
            let [few, many] = [20, 80].map(|limit| at(data, "penetration", limit, 10.0));
            Ok(compare(&few?, &many?, 2.0..).because(TOO_SHORT))
        },
    },
];

const TOO_SHORT: &str = "the run is too short for the overlap to reach its steady depth";
