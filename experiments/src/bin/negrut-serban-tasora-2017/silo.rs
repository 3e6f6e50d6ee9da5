//! Section 6 leaves open how much the lift-off matters. Here a silo drains under both laws.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::{Scene, Simulation};
use signorini::{Law, Settings, Solver};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Result, groups, largest, mean, median, short,
    solver,
};

pub const EXPERIMENT: Experiment = Experiment::new(
    "silo",
    "Section 6, an open question: the relaxation in a silo",
    measure,
    draw,
    CLAIMS,
);

const DIAMETER: f64 = 0.06;
const WINDOW: &str = "flow counted from, to (s)";
/// A difference between the flows that passes for none, in percent.
const SAME_FLOW: f64 = 5.0;
/// The residual that 19 of 20 steps must meet in each run, for the solver not to decide.
const TIGHT: f64 = 1e-3;

/// Each law with its name in the table and in the legend.
const LAWS: [(Law, &str, &str); 2] =
    [(Law::CONVEX, "convex", "convex relaxation"), (Law::COULOMB, "coulomb", "Coulomb's law")];

#[derive(Serialize, Deserialize)]
struct Row {
    step_s: f64,
    seed: u64,
    law: String,
    spheres_per_s: f64,
    /// The mean of [`Moment::lift`] while the flow is counted.
    lift_d: f64,
    median_residual: f64,
    /// The 95th percentile.
    high_residual: f64,
    worst_residual: f64,
}

/// The end of a step.
#[derive(Serialize, Deserialize)]
struct Moment {
    /// The spheres above the outlet.
    left: usize,
    /// The mean gap between spheres that have pushed on each other in the step, in diameters.
    lift: f64,
    residual: f64,
}

impl Moment {
    fn new(simulation: &Simulation, spheres: u32, residual: f64) -> Self {
        let place = |body: u32| simulation.bodies()[body as usize].position;
        // The scene lists its spheres first, and has its outlet at z = 0.
        let is_inside = |&body: &u32| body < spheres && place(body).z > 0.0;
        let forces = simulation.contact_forces();
        let pushing =
            forces.iter().filter(|x| x.force.norm() > 0.0 && x.bodies.iter().all(is_inside));
        let gaps = pushing.map(|x| (place(x.bodies[0]) - place(x.bodies[1])).norm() - DIAMETER);
        Self { left: (0..spheres).filter(is_inside).count(), lift: mean(gaps) / DIAMETER, residual }
    }
}

/// How each run is solved and counted.
struct Draining {
    spheres: u32,
    window: [f64; 2],
    solver: Box<dyn Solver>,
    settings: Settings,
}

impl Draining {
    fn run(&self, lab: &Lab, scene: Scene, law: Law, name: &str) -> Result<Row> {
        let step_s = scene.stepping.step;
        let [first, last] = self.window.map(|seconds| (seconds / step_s).round() as usize);
        let label = format!("{name}, h = {step_s}");
        let (_, log) =
            lab.simulate(&label, scene, last as u64, |simulation, log: &mut Vec<_>| {
                let report = simulation.step(&*self.solver, law, self.settings)?;
                log.push(Moment::new(simulation, self.spheres, report.residual));
                Ok(())
            })?;
        let drained = log[first - 1].left as f64 - log[last - 1].left as f64;
        let mut residuals = Vec::from_iter(log.iter().map(|now| now.residual));
        residuals.sort_by(f64::total_cmp);
        Ok(Row {
            step_s,
            seed: lab.seed(),
            law: name.into(),
            spheres_per_s: drained / (self.window[1] - self.window[0]),
            lift_d: mean(log[first..].iter().map(|now| now.lift)),
            high_residual: residuals[last * 19 / 20],
            worst_residual: residuals[last - 1],
            median_residual: median(residuals),
        })
    }
}

fn measure(lab: &mut Lab) -> Result {
    let draining = Draining {
        spheres: lab.sized("spheres", [100, 300, 600]),
        window: lab.sized(WINDOW, [[0.1, 0.2], [0.2, 0.6], [0.2, 1.2]]),
        // Plain sweeps stall under Coulomb's law.
        solver: solver(lab.ours("solver", "secant"))?,
        settings: Settings::fixed_iterations(lab.ours("most iterations", 20_000))
            .with_tolerance(lab.ours("tolerance", 2e-4)),
    };
    lab.paper("stabilisation", "Φ/h");
    lab.ours("warm start", true);
    let keys = format!(
        "spheres={} radius={} mu={} outlet={} angle={} bin=false stabilization=scaled",
        draining.spheres,
        0.5 * lab.ours("diameter d (m)", DIAMETER),
        lab.ours("μ", 0.6),
        lab.ours("outlet (d)", 6.0) * DIAMETER,
        lab.ours("slope of the funnel (degrees)", 40),
    );
    let steps = [0.01, 0.005, 0.0025, 0.00125];
    let mut rows = Vec::new();
    for step in lab.sized("steps h (s)", [&steps[..2], &steps[..3], &steps[..]]) {
        let seeds = lab.each_seed([2, 3, 10], |lab| {
            let scene = lab.scene("silo", &format!("{keys} step={step}"))?;
            let runs =
                LAWS.iter().map(|(law, name, _)| draining.run(lab, scene.clone(), *law, name));
            runs.collect::<Result<Vec<Row>>>()
        })?;
        rows.extend(seeds.into_iter().flatten());
    }
    lab.save("runs", rows)
}

/// The runs with one time step.
struct Runs(Vec<Row>);

impl Runs {
    /// From the longest step to the shortest.
    fn read(data: &Data) -> Result<Vec<Self>> {
        Ok(groups(data.table::<Row>("runs")?, |row| row.step_s).into_iter().map(Self).collect())
    }

    fn step(&self) -> f64 {
        self.0[0].step_s
    }

    /// One value for each seed.
    fn values(&self, law: &str, value: fn(&Row) -> f64) -> Vec<f64> {
        self.0.iter().filter(|row| row.law == law).map(value).collect()
    }

    /// By how many percent the relaxation changes the flow: the mean over the seeds, and twice its
    /// standard error.
    fn shift(&self) -> (f64, f64) {
        let [relaxed, exact] = LAWS.map(|law| self.values(law.1, |row| row.spheres_per_s));
        let shifts = Vec::from_iter(relaxed.iter().zip(exact).map(|(x, y)| 100.0 * (x / y - 1.0)));
        let shift = mean(shifts.iter().copied());
        let variance = mean(shifts.iter().map(|one| (one - shift).powi(2)));
        (shift, 2.0 * (variance / (shifts.len() - 1) as f64).sqrt())
    }

    fn shift_in_words(&self) -> String {
        let (shift, error) = self.shift();
        format!("{shift:+.1} ± {error:.1}%").replace('-', "−")
    }

    fn is_tight(&self) -> bool {
        self.0.iter().all(|row| row.high_residual <= TIGHT)
    }
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let all = Runs::read(data)?;
    let panel = |label, value: fn(&Row) -> f64| {
        let series = LAWS.iter().enumerate().flat_map(|(index, (_, law, name))| {
            let seeds = |runs: &Runs| (1e3 * runs.step(), runs.values(law, value));
            let means = all.iter().map(seeds).map(|(step, values)| (step, mean(values)));
            let each =
                all.iter().map(seeds).flat_map(|(x, ys)| ys.into_iter().map(move |y| (x, y)));
            [Series::line(*name, means), Series::markers("", each)]
                .map(|series| series.style(Style::nth(index)))
        });
        let steps = Axis::linear("time step h (ms)").starting_at(0.0);
        Panel::new(steps, Axis::linear(label)).extend(series)
    };
    let flow = panel("flow (spheres a second)", |row| row.spheres_per_s);
    let lift = panel("mean gap of loaded contacts (% of d)", |row| 100.0 * row.lift_d);
    page.plot("silo", Figure::new([flow, lift]));
    page.caption(format!(
        "The paper names the lift-off as a weakness, and leaves open how much it matters; it claims \
         nothing about a silo. Here {} spheres of diameter d drain under each law from the same \
         pile. The spheres, the friction and the longest step are those of the silo of Anitescu \
         and Tasora (2010). A marker is one of {} seeds, and a line is their mean. The gap is that \
         at the end of a step, between spheres that pushed on each other in it. In the table ± is \
         two standard errors, and the residuals are those of the worst run under either law.",
        data.number("spheres")?,
        data.number("seeds")?,
    ));
    let line = |runs: &Runs| {
        let flow = |law: usize| short(mean(runs.values(LAWS[law].1, |row| row.spheres_per_s)));
        let residual = |value: fn(&Row) -> f64| short(largest(runs.0.iter().map(value)));
        [
            short(1e3 * runs.step()),
            flow(0),
            flow(1),
            runs.shift_in_words(),
            residual(|row| row.median_residual),
            residual(|row| row.high_residual),
            residual(|row| row.worst_residual),
        ]
    };
    let header = [
        "h (ms)",
        "Spheres a second: relaxed",
        "Coulomb",
        "Difference",
        "Residual: median step",
        "95th percentile",
        "Worst step",
    ];
    page.table(header, all.iter().map(line));
    Ok(())
}

const LOOSE: &str = "the solves are too loose, so the solver's error may decide";
const SCATTERED: &str = "the seeds scatter too much to tell";

const ASKS: &str = "section 6 names the lift-off, and does not say how much it matters";

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "Open question: at a step of 0.01 s the relaxation leaves a silo's flow as it is",
        paper: ASKS,
        criterion: "the flow is within 5% of that under Coulomb's law. The mean over the seeds \
                    must be two standard errors clear of that bound, and 95% of each run's steps \
                    must have a residual of at most 1e-3",
        check: |data| {
            let longest = Runs::read(data)?.swap_remove(0);
            let (shift, error) = longest.shift();
            let margin = SAME_FLOW - shift.abs();
            let [relaxed, exact] =
                LAWS.map(|law| short(100.0 * mean(longest.values(law.1, |row| row.lift_d))));
            Ok(Finding::new(margin >= 0.0, longest.shift_in_words())
                .explained(format!(
                    "spheres that push on each other stand {relaxed}% of d apart on average, \
                     against {exact}% under Coulomb's law"
                ))
                .provided(margin.abs() > error, SCATTERED)
                .provided(longest.is_tight(), LOOSE))
        },
    },
    Claim {
        claim: "Open question: a shorter step brings the two flows together",
        paper: ASKS,
        criterion: "at the shortest step they differ by less than half as much as at the longest, \
                    with the same demands on the seeds and the residuals",
        check: |data| {
            let all = Runs::read(data)?;
            let ends = [&all[0], &all[all.len() - 1]];
            let [(before, error_before), (after, error_after)] = ends.map(Runs::shift);
            let margin = 0.5 * before.abs() - after.abs();
            let measured =
                ends.map(|runs| format!("{} at {} s", runs.shift_in_words(), runs.step()));
            Ok(Finding::new(margin > 0.0, measured.join(", and "))
                .because("a sphere that starts to slide in touch hops, however short the step")
                .provided(margin.abs() > error_after.hypot(0.5 * error_before), SCATTERED)
                .provided(ends.iter().all(|runs| runs.is_tight()), LOOSE))
        },
    },
];
