//! The paper's panel of section 4, and what the simulations with it share.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Panel, Series, Style};
use signorini::multibody::{Simulation, StepReport};
use signorini::{Law, Settings, Solver, Status};
use signorini_experiments::{
    Data, Finding, Lab, Page, Result, curves, largest, short, smallest, solver, spread, timed,
};

/// The paper's θ-method with Moreau's impact law, as a key of a scene.
pub const SCHEME: &str = "scheme=moreau-jean";

/// The edges of the pyramid for the methods that need one.
const FACETS: u32 = 8;

/// Two times that differ by less than this factor may differ by noise alone.
pub const TIMING_NOISE: f64 = 1.25;
/// A run says something of the mechanics only if this share of its steps met the tolerance, and no
/// overlap was deeper than this share of a body's half thickness.
pub const LEAST_CONVERGED: f64 = 0.9;
const MOST_OVERLAP: f64 = 0.1;

pub const TWO_LAWS: &str = "Lemke's method and quadratic programming (QP) solve Coulomb's law on a \
    pyramid of 8 facets; the others solve it on the round cone. So, as in the paper, the times compare \
    two laws.";
pub const TWO_QPS: &str = "Fletcher's QP is the paper's; the convex QP, inside a fixed point, is our \
    default and decides no verdict.";

/// A solver of one contact, or for conjugate projected gradients (CPG) of all at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Sphere,
    Newton,
    Lemke,
    /// Ours, not the paper's.
    Qp,
    Fletcher,
    /// These three the paper does not try.
    Ncp,
    Cpg,
    CurvedCpg,
}

impl Method {
    /// The paper's methods, and our QP.
    pub const ALL: [Self; 5] = [Self::Sphere, Self::Newton, Self::Lemke, Self::Fletcher, Self::Qp];
    /// Those of the paper that take any shape of body.
    pub const GENERAL: [Self; 3] = [Self::Newton, Self::Lemke, Self::Fletcher];

    pub fn name(self) -> &'static str {
        self.name_and_spec().0
    }

    pub fn solver(self) -> Result<Box<dyn Solver>> {
        solver(self.name_and_spec().1)
    }

    fn name_and_spec(self) -> (&'static str, &'static str) {
        match self {
            Self::Sphere => ("sphere formula", "nsgs-sphere"),
            Self::Newton => ("Newton", "nsgs-newton"),
            Self::Lemke => ("Lemke", "nsgs-lemke"),
            Self::Qp => ("convex QP", "nsgs-qp"),
            Self::Fletcher => ("Fletcher's QP", "nsgs-qp:engine=fletcher"),
            Self::Ncp => ("local NCP", "nsgs-newton:function=fischer-burmeister"),
            Self::Cpg => ("CPG", "cpg:curvature=false"),
            Self::CurvedCpg => ("CPG with curvature", "cpg"),
        }
    }

    pub fn law(self) -> Result<Law> {
        let facets = matches!(self, Self::Lemke | Self::Qp | Self::Fletcher).then_some(FACETS);
        Ok(Law::COULOMB.with_facets(facets)?)
    }

    /// The same in every figure.
    pub fn style(self) -> Style {
        // Methods with one law often agree exactly, so all but the first of them are dashed.
        let style = Style::nth(self as usize);
        if matches!(self, Self::Newton | Self::Qp | Self::Fletcher) {
            style.dashed()
        } else {
            style
        }
    }
}

/// Declares how each step is solved, which the paper does not say.
pub fn settings(lab: &mut Lab, sweeps: u64, tolerance: f64) -> Settings {
    lab.paper("scheme", "θ-method");
    lab.ours("facets", FACETS);
    let sweeps = lab.ours("most sweeps in a step", sweeps);
    Settings::fixed_iterations(sweeps).with_tolerance(lab.ours("tolerance", tolerance))
}

/// What a simulation has cost so far. A row of the table `costs`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    pub method: Option<Method>,
    /// NaN if the run was not timed.
    pub cpu_s: f64,
    pub steps: u64,
    pub converged_steps: u64,
    pub sweeps: u64,
    pub contact_updates: u64,
    pub max_penetration_m: f64,
}

impl Cost {
    /// Takes one step with `method`, and adds it up.
    pub fn step(
        &mut self,
        simulation: &mut Simulation,
        method: Method,
        settings: Settings,
    ) -> Result<StepReport> {
        let (solver, law) = (method.solver()?, method.law()?);
        let (report, seconds) = timed(|| simulation.step(&*solver, law, settings));
        let report = report?;
        self.method = Some(method);
        self.cpu_s += seconds;
        self.steps += 1;
        self.converged_steps += u64::from(report.status == Status::Converged);
        self.sweeps += report.iterations;
        self.contact_updates += report.iterations * report.contacts as u64;
        self.max_penetration_m = self.max_penetration_m.max(report.max_penetration);
        Ok(report)
    }
}

/// A curve against time for each method.
pub fn histories<Row>(y: Axis, rows: &[Row], point: impl Fn(&Row) -> (Method, f64, f64)) -> Panel {
    let curves = curves(rows.iter().map(point), |(method, time, value)| (method, (time, value)));
    let line =
        |(method, points): (Method, _)| Series::line(method.name(), points).style(method.style());
    Panel::new(Axis::linear("time (s)"), y).extend(curves.into_iter().map(line))
}

/// The runs of each method, one for each seed.
fn costs(data: &Data) -> Result<Vec<(Method, Vec<Cost>)>> {
    let all = data.table::<Cost>("costs")?.into_iter();
    Ok(curves(all.filter_map(|cost| Some((cost.method?, cost))), |pair| pair))
}

pub fn tabulate_costs(data: &Data, page: &mut Page) -> Result {
    let header = [
        "Method",
        "Sweeps per step",
        "Steps at tolerance (%)",
        "Deepest overlap (mm)",
        "CPU (s)",
        "ns per contact and sweep",
    ];
    let costs = costs(data)?;
    let rows = costs.iter().map(|(method, runs)| {
        let all = |value: fn(&Cost) -> f64| spread(runs.iter().map(value));
        [
            method.name().into(),
            all(|cost| cost.sweeps as f64 / cost.steps as f64),
            all(|cost| 100.0 * cost.converged_steps as f64 / cost.steps as f64),
            all(|cost| 1e3 * cost.max_penetration_m),
            all(|cost| cost.cpu_s),
            all(|cost| 1e9 * cost.cpu_s / cost.contact_updates as f64),
        ]
    });
    if costs[0].1[0].cpu_s.is_nan() {
        let [shown @ .., _, _] = header;
        page.table(shown, rows.map(|[shown @ .., _, _]| shown));
    } else {
        page.table(header, rows);
    }
    Ok(())
}

/// `inconclusive` unless every run was solved well enough to say something of the mechanics.
pub fn if_resolved(data: &Data, half_thickness: f64, finding: Finding) -> Result<Finding> {
    let runs: Vec<Cost> = data.table("costs")?;
    let converged = smallest(runs.iter().map(|run| run.converged_steps as f64 / run.steps as f64));
    let overlap = largest(runs.iter().map(|run| run.max_penetration_m / half_thickness));
    let flaw = format!(
        "the runs are too coarse: only {:.0}% of the steps met the tolerance, or the overlap of {} \
         half thicknesses is too deep",
        100.0 * converged,
        short(overlap)
    );
    Ok(finding.provided(converged >= LEAST_CONVERGED && overlap <= MOST_OVERLAP, flaw))
}

/// Whether the method `faster` took less CPU time than each of `slower`, with every seed.
pub fn outruns(data: &Data, faster: Method, slower: &[Method]) -> Result<Finding> {
    let costs = costs(data)?;
    let runs = |method: Method| {
        costs.iter().find(|own| own.0 == method).ok_or_else(|| data.lacks(method.name()))
    };
    let (mut all, mut words) = (Vec::new(), Vec::new());
    for &method in slower {
        let pairs = runs(method)?.1.iter().zip(&runs(faster)?.1);
        let ratios: Vec<f64> = pairs.map(|(slow, fast)| slow.cpu_s / fast.cpu_s).collect();
        words.push(format!("{} {}", method.name(), spread(ratios.clone())));
        all.extend(ratios);
    }
    let measured = format!("in multiples of the time with {}: {}", faster.name(), words.join(", "));
    let is_clear = |ratio: &f64| ratio.max(ratio.recip()) > TIMING_NOISE;
    let loses = all.iter().any(|ratio| is_clear(ratio) && *ratio < 1.0);
    Ok(Finding::new(!loses, measured)
        .provided(loses || all.iter().all(is_clear), "times within 25% may differ by noise alone"))
}
