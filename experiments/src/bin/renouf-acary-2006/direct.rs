//! Sections 1 and 6: Lemke's method on the whole problem against sweeps, as the problem grows.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::{Problem, Run, Settings, Status};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, largest, median, solver,
};

use crate::methods::Method;
use crate::packing;

pub const EXPERIMENT: Experiment =
    Experiment::new("direct", "Where the direct method stops winning", measure, draw, CLAIMS)
        .timed();

const DIRECT: &str = "lemke";
const SWEEPS: &str = "nsgs-lemke";
const ROUND: &str = "nsgs-newton";
const LOOSE: f64 = 1e-3;
const TIGHT: f64 = 1e-8;
/// The paper does not say what is small. Here it is up to so many contacts.
const SMALL: usize = 20;
/// A quick solve is repeated for this long, in CPU seconds, to be timed well.
const LEAST_TIME: f64 = 0.005;

#[derive(Clone, Serialize, Deserialize)]
struct Row {
    spheres: u32,
    contacts: usize,
    solver: String,
    tolerance: f64,
    status: Status,
    iterations: u64,
    residual: f64,
    cpu_s: f64,
}

impl Row {
    /// A solve that gave up beats nobody, and is beaten only by one that was done before it gave up.
    fn beats(&self, other: &Self) -> bool {
        self.residual <= self.tolerance && self.cpu_s < other.cpu_s
    }
}

fn race(spheres: u32, problem: &Problem, spec: &str, settings: Settings) -> Result<Row> {
    let law = if spec == ROUND { Method::Newton } else { Method::Lemke }.law()?;
    let (solver, mut times) = (solver(spec)?, Vec::new());
    loop {
        let solution = Run::new(problem).law(law).settings(settings).solve(&*solver)?;
        times.push(solution.cpu_seconds.solver());
        if times.iter().sum::<f64>() >= LEAST_TIME {
            return Ok(Row {
                spheres,
                contacts: problem.cones().len(),
                solver: spec.into(),
                tolerance: settings.tolerance,
                status: solution.status,
                iterations: solution.iterations,
                residual: solution.residual,
                cpu_s: median(times),
            });
        }
    }
}

fn measure(lab: &mut Lab) -> Result {
    let all = [1, 2, 4, 8, 14, 24, 40, 64];
    let sizes = lab.sized("spheres", [&all[..4], &all[..6], &all[..]]);
    let moments = lab.ours("steps before the problems are taken", [150, 200, 250, 300, 350]);
    let limits = Settings::fixed_iterations(lab.sized("most iterations", [2000, 5000, 10_000]));
    let mut rows = Vec::new();
    for &spheres in sizes {
        let problems = packing::problems(lab, spheres, &moments)?;
        rows.extend(lab.case(&format!("{spheres} spheres"), || {
            let mut rows = Vec::new();
            for problem in problems.iter().filter(|problem| problem.rows() > 0) {
                // Pivoting has no answer before its last pivot, so one run serves both tolerances.
                let direct = race(spheres, problem, DIRECT, limits.with_tolerance(TIGHT))?;
                for tolerance in [LOOSE, TIGHT] {
                    rows.push(Row { tolerance, ..direct.clone() });
                    for spec in [SWEEPS, ROUND] {
                        rows.push(race(spheres, problem, spec, limits.with_tolerance(tolerance))?);
                    }
                }
            }
            Ok(rows)
        })?);
    }
    lab.save("solves", rows)
}

/// For each size, the median contacts and CPU seconds. A failed solve takes for ever.
fn medians(rows: &[Row], spec: &str, tolerance: f64) -> Vec<(f64, f64)> {
    let own = rows.iter().filter(|row| row.solver == spec && row.tolerance == tolerance);
    let seconds = |row: &&Row| if row.residual <= tolerance { row.cpu_s } else { f64::INFINITY };
    let summary = |(_, rows): (u32, Vec<&Row>)| {
        (median(rows.iter().map(|row| row.contacts as f64)), median(rows.iter().map(seconds)))
    };
    curves(own, |row| (row.spheres, row)).into_iter().map(summary).collect()
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let rows: Vec<Row> = data.table("solves")?;
    let solvers = [
        (DIRECT, "Lemke on the whole problem", Style::nth(6)),
        (SWEEPS, "sweeps with Lemke", Method::Lemke.style()),
        (ROUND, "sweeps with Newton (round cone)", Method::Newton.style()),
    ];
    let slowest = 2.0 * largest(rows.iter().map(|row| row.cpu_s));
    let panel = |tolerance: f64| {
        let curves = solvers.map(|(spec, label, style)| {
            let solved = medians(&rows, spec, tolerance).into_iter().filter(|x| x.1.is_finite());
            Series::marked(label, solved).style(style)
        });
        Panel::new(
            Axis::log("contacts"),
            Axis::log("CPU time (s)").starting_at(1e-6).ending_at(slowest),
        )
        .title(format!("to a residual of {tolerance:e}"))
        .extend(curves)
    };
    page.plot("direct", Figure::new([LOOSE, TIGHT].map(panel)));
    page.caption(format!(
        "Problems from settling packings, solved from zero impulses; each point is the median of \
         five. A solve that has not met the residual after {} iterations counts as an infinite \
         time, so a point is missing where most failed. Up to four spheres lie side by side on the \
         floor, where one sweep is exact. Both uses of Lemke solve Coulomb's law on 8 facets; \
         Newton solves the round cone, and is shown for scale.",
        data.number("most iterations")?
    ));
    let solved = |spec: &str, tolerance: f64| {
        let own = rows.iter().filter(|row| row.solver == spec && row.tolerance == tolerance);
        let met = own.clone().filter(|row| row.residual <= tolerance).count();
        format!("{met} of {}", own.count())
    };
    let counts =
        solvers.map(|(spec, label, _)| [label.into(), solved(spec, LOOSE), solved(spec, TIGHT)]);
    page.table(["Solver", "Solved to 1e-3", "Solved to 1e-8"], counts);
    Ok(())
}

/// Whether the first solver meets each tolerance sooner than the second on half of the problems.
fn mostly_wins(rows: &[Row], [first, second]: [&str; 2]) -> Finding {
    let score = |tolerance: f64| {
        let own = |spec| rows.iter().filter(move |x| x.solver == spec && x.tolerance == tolerance);
        let wins = |(one, other): &(&Row, &Row)| one.beats(other);
        let (won, all) = (own(first).zip(own(second)).filter(wins).count(), own(first).count());
        (all > 0 && 2 * won >= all, format!("{won} of {all} to {tolerance:e}"))
    };
    let [(loose, at_loose), (tight, at_tight)] = [LOOSE, TIGHT].map(score);
    Finding::across([loose, tight], format!("{at_loose}, and {at_tight}"))
}

/// The direct method's wins where one sweep reaches the tight tolerance, and where it does not.
fn by_sweeps_needed(rows: &[Row]) -> String {
    let own = |spec| rows.iter().filter(move |row| row.solver == spec && row.tolerance == TIGHT);
    let [(easy, won_easy), (hard, won_hard)] = [true, false].map(|is_easy| {
        let races = own(DIRECT).zip(own(SWEEPS)).filter(|(_, x)| (x.iterations <= 1) == is_easy);
        (races.clone().count(), races.filter(|&(direct, sweeps)| direct.beats(sweeps)).count())
    });
    format!(
        "a single sweep solves {easy} of these problems to {TIGHT:e}; the direct method wins \
         {won_easy} of those, and {won_hard} of the other {hard}"
    )
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Lexicographic pivoting solves these degenerate problems",
        paper: "section 4.2",
        criterion: "Lemke on the whole problem reaches a residual of 1e-8 on all",
        check: |data| {
            let mut rows: Vec<Row> = data.table("solves")?;
            rows.retain(|row| row.solver == DIRECT && row.tolerance == TIGHT);
            let solved = rows.iter().filter(|row| row.residual <= TIGHT).count();
            Ok(Finding::new(solved == rows.len(), format!("{solved} of {}", rows.len())))
        },
    },
    Claim {
        claim: "The direct method is often faster on small problems",
        paper: "sections 1 and 6, with no tolerance",
        criterion: "it beats the sweeps with Lemke on at least half of the problems of 1 to 20 \
                    contacts, both to 1e-3 and to 1e-8",
        check: |data| {
            let mut rows: Vec<Row> = data.table("solves")?;
            rows.retain(|row| row.contacts <= SMALL);
            Ok(mostly_wins(&rows, [DIRECT, SWEEPS]).explained(by_sweeps_needed(&rows)))
        },
    },
    Claim {
        claim: "The sweeps are faster on large problems",
        paper: "section 1: pivoting is slower with many unknowns; no tolerance is given",
        criterion: "the sweeps with Lemke beat it on at least half of the problems of the largest \
                    size, both to 1e-3 and to 1e-8",
        check: |data| {
            let mut rows: Vec<Row> = data.table("solves")?;
            let spheres = rows[rows.len() - 1].spheres;
            rows.retain(|row| row.spheres == spheres);
            Ok(mostly_wins(&rows, [SWEEPS, DIRECT]).because("the largest problem is still small"))
        },
    },
];
