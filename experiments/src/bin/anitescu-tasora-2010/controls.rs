//! The start of figure 9 again, with one thing changed at a time, to find what causes its errors.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::{Law, Settings};
use signorini_experiments::{
    Data, Lab, Page, Result, Sweeps, curves, largest, median, short, solver,
};

use crate::shaker::{self, NEGLIGIBLE};
use crate::silo;

const TABLE: &str = "controls";
const SECONDS: &str = "time of the controls (s)";

/// What is changed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Control {
    Unchanged,
    ColdStart,
    PostStabilization,
    TightSolve,
    ShortStep,
}

const CONTROLS: [(Control, &str); 5] = [
    (Control::Unchanged, "unchanged"),
    (Control::ColdStart, "cold start"),
    (Control::PostStabilization, "post-stabilisation for Φ/h"),
    (Control::TightSolve, "tight solve"),
    (Control::ShortStep, "a third of the step"),
];

#[derive(Serialize, Deserialize)]
struct Row {
    control: Control,
    time_s: f64,
    residual: f64,
    penetration_inside_d: f64,
    energy_j: f64,
}

/// `vessel` has the keys of the scene that all controls share.
pub fn measure(lab: &mut Lab, spheres: u32, vessel: &str) -> Result {
    let seconds: f64 = lab.sized(SECONDS, [0.05, 0.6, 0.6]);
    let usual = (solver(Sweeps::COLORED)?, Settings::fixed_iterations(silo::ITERATIONS));
    let tight = (
        solver(lab.ours("tight solver", "pgs:order=colored,momentum=true"))?,
        Settings::fixed_iterations(lab.ours("its most iterations", 3000))
            .with_tolerance(lab.ours("its tolerance", 1e-3)),
    );
    let mut rows = Vec::new();
    for (control, label) in CONTROLS {
        // In a third of the step, gravity moves a sphere about as many diameters as in the shaker.
        let step = if control == Control::ShortStep { silo::STEP / 3.0 } else { silo::STEP };
        let scheme = match control {
            Control::PostStabilization => "stabilization=post",
            _ => shaker::scheme(lab),
        };
        let is_warm = control != Control::ColdStart;
        let keys = format!("step={step} {vessel} {scheme} warm_start={is_warm}");
        let scene = silo::scene(lab, spheres, &keys)?;
        let (solver, settings) = if control == Control::TightSolve { &tight } else { &usual };
        let steps = (seconds / step).round() as u64;
        let (_, log) = lab.simulate(label, scene, steps, |simulation, log: &mut Vec<Row>| {
            let report = simulation.step(&**solver, Law::CONVEX, *settings)?;
            log.push(Row {
                control,
                time_s: report.time,
                residual: report.residual,
                penetration_inside_d: silo::overlap_inside(simulation),
                energy_j: report.kinetic_energy + report.potential_energy,
            });
            Ok(())
        })?;
        rows.extend(log);
    }
    lab.save(TABLE, rows)
}

/// The steps of each control.
pub struct Controls(Vec<Row>);

impl Controls {
    /// `None` for the data of a version that ran no controls.
    pub fn read(data: &Data) -> Result<Option<Self>> {
        data.has(TABLE).then(|| data.table(TABLE).map(Self)).transpose()
    }

    fn column(&self, control: Control, value: fn(&Row) -> f64) -> Vec<f64> {
        self.0.iter().filter(|row| row.control == control).map(value).collect()
    }

    /// The joules that the mechanical energy gains, in all the steps in which it rises.
    fn energy_gained(&self, control: Control) -> f64 {
        let energies = self.column(control, |row| row.energy_j);
        energies.windows(2).map(|pair| largest([pair[1] - pair[0], 0.0])).sum()
    }

    /// The deepest overlap above the outlet in the median step, in diameters.
    fn overlap(&self, control: Control) -> f64 {
        median(self.column(control, |row| row.penetration_inside_d))
    }

    /// What the controls show of the rises in energy.
    pub fn on_pulses(&self) -> String {
        let usual = self.energy_gained(Control::Unchanged);
        let others = [Control::ColdStart, Control::PostStabilization, Control::TightSolve]
            .map(|control| self.energy_gained(control));
        let cause = match others.iter().all(|&gained| gained < 0.1 * usual) {
            true => "the bed pulses only with the warm start, Φ/h and an unfinished solve together",
            false => "the warm start, Φ/h and an unfinished solve are not all needed for it",
        };
        let [cold, post, tight] = others.map(short);
        format!(
            "{cause}: in the controls the energy gains {} J, but {cold} J from a cold start, {post} \
             J with post-stabilisation and {tight} J with a tight solve",
            short(usual),
        )
    }

    /// What the controls show of an overlap beyond `bound`, in diameters.
    pub fn on_overlap(&self, bound: f64) -> String {
        let overlaps = [Control::Unchanged, Control::TightSolve, Control::ShortStep]
            .map(|control| self.overlap(control));
        let cause = match overlaps.map(|overlap| overlap <= bound) {
            [true, ..] => "the overlap builds up only later",
            [_, true, true] => "140 sweeps are too few for so long a step",
            [_, true, false] => "140 sweeps are too few, even for a third of the step",
            [_, false, true] => "the step is too long, even for a tight solve",
            [_, false, false] => "neither a tight solve nor a shorter step is enough",
        };
        let [usual, tight, short_step] = overlaps.map(short);
        format!(
            "{cause}: in the controls the overlap is {usual} d, but {tight} d with a tight solve \
             at the same step, and {short_step} d with the same sweeps at a third of it"
        )
    }

    pub fn draw(&self, data: &Data, page: &mut Page) -> Result {
        let panel = |axis, value: fn(&Row) -> f64| {
            let curves = curves(&self.0, |row| (row.control, (row.time_s, value(row))));
            let series = CONTROLS.iter().zip(curves).map(|(x, curve)| Series::line(x.1, curve.1));
            Panel::new(Axis::linear("time (s)"), axis).extend(series)
        };
        let energy = panel(Axis::linear("mechanical energy (kJ)"), |row| row.energy_j / 1e3);
        let overlap = panel(Axis::log("deepest overlap (d)"), |row| row.penetration_inside_d);
        page.plot("figure-9-controls", Figure::new([energy, overlap.horizontal(NEGLIGIBLE, "")]));
        page.caption(format!(
            "The last plot and the table are controls: the first {} s of the same silo, with one \
             thing changed in each. Their overlaps are those above the outlet. The energy gained \
             is the sum over the steps in which it rises.",
            data.number(SECONDS)?,
        ));
        let line = |(control, label): (Control, &str)| {
            [
                label.into(),
                short(median(self.column(control, |row| row.residual))),
                short(self.energy_gained(control)),
                short(self.overlap(control)),
            ]
        };
        let overlap = "Deepest overlap of the median step (d)";
        page.table(
            ["Control", "Median residual", "Energy gained (J)", overlap],
            CONTROLS.map(line),
        );
        Ok(())
    }
}
