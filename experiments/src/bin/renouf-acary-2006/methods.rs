//! The paper's panel of section 4, and what the simulations with it share.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Panel, Series, Style};
use signorini::multibody::{Simulation, StepReport};
use signorini::{Law, Settings, Solver, Status};
use signorini_experiments::{Data, Finding, Lab, Page, Result, curves, short, solver, timed};

/// The paper's θ-method with Moreau's impact law, as a key of a scene.
pub const SCHEME: &str = "scheme=moreau-jean";

/// The edges of the pyramid for the methods that need one.
const FACETS: u32 = 8;

pub const TWO_LAWS: &str = "Lemke and the QP solve Coulomb's law on a pyramid of 8 facets; the \
    others solve it on the round cone. So, as in the paper, the times compare two laws. The QP is a \
    convex one inside a fixed point, which stands in for Fletcher's method.";

/// A solver of one contact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Sphere,
    Newton,
    Lemke,
    Qp,
}

impl Method {
    pub const ALL: [Self; 4] = [Self::Sphere, Self::Newton, Self::Lemke, Self::Qp];
    /// Those that take any shape of body.
    pub const GENERAL: [Self; 3] = [Self::Newton, Self::Lemke, Self::Qp];

    pub fn name(self) -> &'static str {
        ["sphere formula", "Newton", "Lemke", "QP"][self as usize]
    }

    pub fn solver(self) -> Result<Box<dyn Solver>> {
        solver(["nsgs-sphere", "nsgs-newton", "nsgs-lemke", "nsgs-qp"][self as usize])
    }

    pub fn law(self) -> Result<Law> {
        let facets = matches!(self, Self::Lemke | Self::Qp).then_some(FACETS);
        Ok(Law::COULOMB.with_facets(facets)?)
    }

    /// The same in every figure.
    pub fn style(self) -> Style {
        // Methods with one law often agree exactly, so the second of each pair is dashed.
        let style = Style::nth(self as usize);
        if matches!(self, Self::Newton | Self::Qp) { style.dashed() } else { style }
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

pub fn tabulate_costs(data: &Data, page: &mut Page) -> Result {
    let header = [
        "Method",
        "Steps",
        "CPU (s)",
        "Sweeps per step",
        "Steps at tolerance",
        "ns per contact and sweep",
        "Deepest overlap (mm)",
    ];
    let rows = data.table::<Cost>("costs")?.into_iter().map(|cost| {
        let per_step = |count: u64| count as f64 / cost.steps as f64;
        [
            cost.method.map_or("", Method::name).into(),
            cost.steps.to_string(),
            short(cost.cpu_s),
            short(per_step(cost.sweeps)),
            format!("{:.0}%", 100.0 * per_step(cost.converged_steps)),
            short(1e9 * cost.cpu_s / cost.contact_updates as f64),
            short(1e3 * cost.max_penetration_m),
        ]
    });
    page.table(header, rows);
    Ok(())
}

/// Whether the method `faster` took less CPU time per step than each of `slower`.
pub fn outruns(data: &Data, faster: Method, slower: &[Method]) -> Result<Finding> {
    let costs: Vec<Cost> = data.table("costs")?;
    let seconds = |method| {
        costs
            .iter()
            .find(|cost| cost.method == Some(method))
            .map_or(f64::NAN, |cost| cost.cpu_s / cost.steps as f64)
    };
    let ratio = |method: Method| seconds(method) / seconds(faster);
    let ratios: Vec<_> = slower.iter().map(|&x| format!("{} {:.2}", x.name(), ratio(x))).collect();
    let measured =
        format!("in multiples of the time with {}: {}", faster.name(), ratios.join(", "));
    Ok(Finding::new(slower.iter().all(|&method| ratio(method) > 1.0), measured))
}
