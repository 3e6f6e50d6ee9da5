//! Section 3.2: what the inner pyramid costs in accuracy and in time, by its number of facets.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::nalgebra::{DVector, Rotation2, Vector2};
use signorini::nalgebra_sparse::CsrMatrix;
use signorini::{Cone, Law, Problem, Run, Settings, Solution};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, curves, largest, mean, median, power_law,
    short, smallest,
};

use crate::methods::Method;
use crate::packing;

pub const EXPERIMENT: Experiment =
    Experiment::new("facets", "Error, anisotropy and cost of the pyramid", measure, draw, CLAIMS)
        .timed();

/// The pyramids whose friction is traced around the compass.
const TRACED: [u32; 3] = [4, 8, 16];
/// The slip of the lone contact over its speed of approach: so fast that friction hardly turns it.
const SLIP: f64 = 1e6;

/// The friction of one sliding contact, over μγ_n.
#[derive(Serialize, Deserialize)]
struct Direction {
    facets: u32,
    slip_direction_deg: f64,
    against_slip: f64,
    sideways: f64,
}

/// Means over the problems of the packing.
#[derive(Serialize, Deserialize)]
struct Row {
    facets: u32,
    relative_velocity_error: f64,
    worst_residual: f64,
    lemke_ns: f64,
    qp_ns: f64,
    fletcher_ns: Option<f64>,
    /// Of its local QPs, those that Lemke's method had to finish.
    fletcher_fallback_share: Option<f64>,
    newton_round_ns: f64,
}

fn solve(
    problem: &Problem,
    method: Method,
    facets: Option<u32>,
    settings: Settings,
) -> Result<Solution> {
    let law = Law::COULOMB.with_facets(facets)?;
    Ok(Run::new(problem).law(law).settings(settings).solve(&*method.solver()?)?)
}

fn slide(facets: u32, degrees: f64) -> Result<Direction> {
    let (mu, turn) = (0.3, Rotation2::new(degrees.to_radians()));
    let slip = turn * Vector2::x() * SLIP;
    let free = vec![-1.0, slip.x, slip.y];
    let contact = Problem::assembled(vec![Cone::Friction { mu }], CsrMatrix::identity(3), free)?;
    let impulse =
        solve(&contact, Method::Lemke, Some(facets), Settings::fixed_iterations(1))?.impulses;
    let friction = turn.inverse() * Vector2::new(impulse[1], impulse[2]) / (mu * impulse[0]);
    Ok(Direction {
        facets,
        slip_direction_deg: degrees,
        against_slip: -friction.x,
        sideways: friction.y,
    })
}

/// How far the bodies' velocities are from those of `exact`, in the norm of the masses and as a
/// share of the change that the contacts make: `‖M⁻¹Dγ‖² = γᵀNγ`.
fn velocity_error(problem: &Problem, solution: &Solution, exact: &Solution) -> f64 {
    let change = |impulses: DVector<f64>| {
        let mut product = impulses.clone();
        problem.multiply(impulses.as_slice(), product.as_mut_slice());
        impulses.dot(&product).max(0.0).sqrt()
    };
    let [impulses, exact] = [solution, exact].map(|one| DVector::from_column_slice(&one.impulses));
    change(impulses - &exact) / change(exact)
}

fn fallback_share(problems: &[Problem], facets: u32, settings: Settings) -> Result<f64> {
    let (mut fallbacks, mut programs) = (0.0, 0.0);
    for problem in problems {
        for (name, count) in solve(problem, Method::Fletcher, Some(facets), settings)?.notes {
            match &*name {
                "fallbacks" => fallbacks += count.parse::<f64>()?,
                "local QPs" => programs += count.parse::<f64>()?,
                _ => {}
            }
        }
    }
    Ok(fallbacks / programs)
}

fn measure(lab: &mut Lab) -> Result {
    let around = TRACED.iter().flat_map(|&facets| (0..=180).map(move |half| (facets, half)));
    let directions = around.map(|(facets, half)| slide(facets, 0.5 * f64::from(half)));
    lab.save("directions", directions.collect::<Result<Vec<_>>>()?)?;

    let spheres = lab.sized("spheres", [20, 60, 200]);
    let moments = lab.ours("steps before the problems are taken", [80, 100, 120]);
    let problems = packing::problems(lab, spheres, &moments)?;
    let sweeps = lab.sized("most sweeps for the error", [300, 1000, 2000]);
    let accurate = Settings::fixed_iterations(sweeps).with_tolerance(lab.ours("tolerance", 1e-6));
    let timing = Settings::fixed_iterations(lab.sized("timed sweeps", [5, 20, 20]));
    let rounds = lab.sized("rounds of timing", [1, 3, 3]);
    let exact = problems.iter().map(|problem| solve(problem, Method::Newton, None, accurate));
    let exact = exact.collect::<Result<Vec<_>>>()?;
    let one_round = |method, facets| -> Result<f64> {
        let (mut seconds, mut updates) = (0.0, 0.0);
        for problem in &problems {
            let solution = solve(problem, method, facets, timing)?;
            seconds += solution.cpu_seconds.solver();
            updates += solution.iterations as f64 * problem.cones().len() as f64;
        }
        Ok(1e9 * seconds / updates)
    };
    let nanoseconds = |method, facets| {
        (0..rounds).map(|_| one_round(method, facets)).collect::<Result<Vec<_>>>().map(median)
    };

    let newton_round_ns = nanoseconds(Method::Newton, None)?;
    let all = [3, 4, 6, 8, 12, 16, 24, 32, 64];
    let mut rows = Vec::new();
    for &facets in lab.sized("facets", [&[4, 8, 16, 32], &all[..], &all[..]]) {
        rows.push(lab.case(&format!("{facets} facets"), || {
            let (mut errors, mut residuals) = (Vec::new(), Vec::new());
            for (problem, exact) in problems.iter().zip(&exact) {
                let solution = solve(problem, Method::Lemke, Some(facets), accurate)?;
                errors.push(velocity_error(problem, &solution, exact));
                residuals.extend([solution.residual, exact.residual]);
            }
            Ok(Row {
                facets,
                relative_velocity_error: mean(errors),
                worst_residual: largest(residuals),
                lemke_ns: nanoseconds(Method::Lemke, Some(facets))?,
                qp_ns: nanoseconds(Method::Qp, Some(facets))?,
                fletcher_ns: Some(nanoseconds(Method::Fletcher, Some(facets))?),
                fletcher_fallback_share: Some(fallback_share(&problems, facets, timing)?),
                newton_round_ns,
            })
        })?);
    }
    lab.save("pyramids", rows)
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let directions: Vec<Direction> = data.table("directions")?;
    let compass = |label: &str, value: fn(&Direction) -> f64| {
        let curves = curves(&directions, |row| (row.facets, (row.slip_direction_deg, value(row))));
        let lines = (5..).zip(curves).map(|(look, (facets, points))| {
            Series::line(format!("{facets} facets"), points).style(Style::nth(look))
        });
        let angle = Axis::linear("direction of slip (degrees)").starting_at(0.0).ending_at(90.0);
        Panel::new(angle, Axis::linear(label)).title("one sliding contact").extend(lines)
    };
    let rows: Vec<Row> = data.table("pyramids")?;
    let points =
        |value: fn(&Row) -> f64| rows.iter().map(move |row| (row.facets.into(), value(row)));
    let by_facets =
        |label: &str| Panel::new(Axis::log("facets ν"), Axis::log(label)).title("a packing");
    let cost =
        |method: Method, value| Series::marked(method.name(), points(value)).style(method.style());
    let newton = Series::line("Newton, round cone", points(|row| row.newton_round_ns));
    let error = Series::marked("", points(|row| row.relative_velocity_error)).style(Style::nth(0));
    let fletcher = rows.iter().filter_map(|row| Some((row.facets.into(), row.fletcher_ns?)));
    let fletcher =
        Series::marked(Method::Fletcher.name(), fletcher).style(Method::Fletcher.style());
    let panels = [
        compass("friction against the slip / μγₙ", |row| row.against_slip),
        compass("sideways friction / μγₙ", |row| row.sideways),
        by_facets("relative error of the velocities").series(error),
        by_facets("CPU per contact and sweep (ns)")
            .series(cost(Method::Lemke, |row| row.lemke_ns))
            .series(cost(Method::Qp, |row| row.qp_ns))
            .extend(rows[0].fletcher_ns.map(|_| fletcher))
            .series(newton.style(Method::Newton.style())),
    ];
    page.plot("facets", Figure::new(panels));
    page.caption(format!(
        "Above: on a pyramid friction acts along the nearest edge, so it is too weak and pushes \
         sideways; on the round cone the two curves would be 1 and 0. Below: three steps of {} \
         falling spheres. The error is against the round cone, in the norm of the masses, as a \
         share of the change in velocity that the contacts make; all residuals are at most {}.",
        data.number("spheres")?,
        short(largest(rows.iter().map(|row| row.worst_residual))),
    ));
    if rows[0].fletcher_ns.is_some() {
        let shares = rows.iter().filter_map(|row| row.fletcher_fallback_share);
        let left = match largest(shares) {
            0.0 => "none".into(),
            share => format!("up to {}%", short(100.0 * share)),
        };
        page.caption(format!(
            "At a local minimum that solves nothing, Fletcher's QP leaves a contact to Lemke's \
             method. Here it left {left} of them. Each time is the median of {} rounds.",
            data.number("rounds of timing")?,
        ));
    }
    Ok(())
}

/// The fitted exponent of ν, with the first and the last value in words.
fn growth(data: &Data, value: fn(&Row) -> f64, unit: &str) -> Result<(f64, String)> {
    let rows: Vec<Row> = data.table("pyramids")?;
    let (_, exponent) = power_law(rows.iter().map(|row| (row.facets.into(), value(row))));
    let [first, last] = [&rows[0], &rows[rows.len() - 1]]
        .map(|row| format!("{}{unit} at ν = {}", short(value(row)), row.facets));
    Ok((exponent, format!("exponent {exponent:.2}: {first}, {last}")))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The pyramid lies inside the cone, and its friction depends on the direction",
        paper: "figure 1: a regular inner ν-gon",
        criterion: "friction against the slip ranges from cos(π/ν) to 1 of μγₙ, within 0.001",
        check: |data| {
            let directions: Vec<Direction> = data.table("directions")?;
            let (mut holds, mut ranges) = (true, Vec::new());
            for (facets, all) in curves(directions, |row| (row.facets, row.against_slip)) {
                let (least, most) = (smallest(all.clone()), largest(all));
                let expected = (PI / f64::from(facets)).cos();
                holds &= (least - expected).abs() < 1e-3 && (most - 1.0).abs() < 1e-3;
                ranges.push(format!("{least:.3} to {most:.3} at ν = {facets}"));
            }
            Ok(Finding::new(holds, ranges.join("; ")))
        },
    },
    Claim {
        claim: "More facets are more accurate",
        paper: "section 3.3",
        criterion: "the error's fitted exponent of ν is below −0.5",
        check: |data| {
            let (exponent, measured) =
                growth(data, |row| 100.0 * row.relative_velocity_error, "%")?;
            Ok(Finding::new(exponent < -0.5, measured))
        },
    },
    Claim {
        claim: "More facets cost more",
        paper: "section 3.3: the size grows with the accuracy",
        criterion: "the fitted exponent of ν in Lemke's time is above 0.5",
        check: |data| {
            let (exponent, measured) = growth(data, |row| row.lemke_ns, " ns")?;
            Ok(Finding::new(exponent > 0.5, measured))
        },
    },
];
