//! Springs and dampers, and the law that they share with drives.
//!
//! A soft spring is an explicit force. Any other is a row with compliance, stable at any stiffness. Its
//! stretch is then part of the state, and follows that row's velocity. What the poses differ by is drift,
//! as in a joint: taken as stretch, a millimetre of it would put 500 J into 1e9 N/m.

use signorini_problem::Cone;
use smallvec::{SmallVec, smallvec};

use super::Moment;
use super::bending::Chord;
use super::forces::push;
use super::rows::{Origin, ScalarRow, Tie, twists_of};
use super::state::State;
use super::tuning::{LEAST_LOOKAHEAD, SOFT_SPRING};
use crate::model::{JointRow, Model, SpringModel};
use crate::{BodyState, Scene, Scheme, Spring, Stepping, Twist, Vector};

/// The force `−k·x − c·x′` on a coordinate x.
#[derive(Clone, Copy, Debug)]
pub(super) struct Elastic {
    pub stiffness: f64,
    pub damping: f64,
    /// x at the start of the step.
    pub stretch: f64,
    /// u⁻: x′ at the present twists.
    pub rate: f64,
    pub bending: f64,
    /// The impulse of the last step, if there was one.
    pub last: Option<f64>,
}

impl Elastic {
    /// x at the end of the step, if the row then has the velocity u⁺ = `rate`.
    fn stretch_after(&self, rate: f64, stepping: &Stepping) -> f64 {
        let (lead, step) = (stepping.lead(), stepping.step);
        self.stretch + lead * (self.rate - self.bending) + (step - lead) * (rate + self.bending)
    }

    /// Makes `row`, which has this shared `mobility`, give the impulse `γ₀ − slope·u⁺`.
    ///
    /// The law is taken at `x + s·(x⁺ − x)`. Under Moreau–Jean s is θ, and ½ keeps the energy. Under
    /// Anitescu–Tasora the force is taken as far ahead, as `F + s·(F − F⁻)`. That is the leapfrog rule at
    /// s = 0, Houbolt's at 1, and always stable from ½. It has the damping ratio `s²(ωh)³/2`, so only
    /// what the step cannot resolve dies out.
    pub fn on(&self, row: ScalarRow, mobility: f64, stepping: &Stepping) -> ScalarRow {
        let (Self { stiffness, damping, stretch, rate, bending, .. }, step) =
            (*self, stepping.step);
        // (ωh)² and ch/m.
        let (swing, drag) = (stiffness * mobility * step * step, damping * mobility * step);
        // The shares of F⁻ in F, of x⁺ in x, and of u⁺ in x′.
        let (memory, share, weight) = match stepping.scheme {
            Scheme::AnitescuTasora => {
                let share = (1.0 - 4.0 / (4.0 + swing + 4.0 * drag)).max(LEAST_LOOKAHEAD);
                (share / (1.0 + share), share, 0.5 + share)
            }
            // At the mean of u⁻ and u⁺, a strong damper would reverse the velocity in each step.
            Scheme::MoreauJean => (0.0, stepping.theta, stepping.theta.max(1.0 - 1.0 / drag)),
        };
        let last = self.last.unwrap_or(-step * stiffness * stretch / (1.0 + swing));
        let force = stiffness * (stretch + share * (self.stretch_after(0.0, stepping) - stretch))
            + damping * (weight * bending + (1.0 - weight) * (rate - bending));
        let duration = (1.0 - memory) * step;
        let slope = duration * (stiffness * share * (step - stepping.lead()) + damping * weight);
        let speed = row.speed + (memory * last - duration * force) / slope;
        ScalarRow { speed, compliance: 1.0 / slope, ..row }
    }
}

/// One row of a stiff spring in a step's problem.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strand {
    pub spring: usize,
    /// Its place among the spring's [`lengths`].
    pub part: usize,
    pub row: ScalarRow,
    law: Elastic,
}

impl Strand {
    /// Its stretch at the end of a step with these twists.
    pub fn stretch_after(&self, twists: &[Twist], stepping: &Stepping) -> f64 {
        let rate = self.row.function.rate(&twists_of(self.row.bodies, twists));
        self.law.stretch_after(rate + self.row.bias, stepping)
    }
}

fn is_soft(spring: &Spring, model: &SpringModel, step: f64) -> bool {
    (spring.stiffness * model.mobility).sqrt().max(spring.damping * model.mobility) * step
        <= SOFT_SPRING
}

/// The line from a spring's first point to its second, and the arms to them.
fn span(spring: &SpringModel, states: &[BodyState; 2]) -> (Vector, [Vector; 2]) {
    let [from, to] = [0, 1].map(|side| spring.ends[side].place(&states[side]));
    (to.0 - from.0, [from.1, to.1])
}

/// How much longer a spring is than at rest. One of no length has a part along each axis instead.
pub(super) fn lengths(spring: &SpringModel, states: &[BodyState; 2]) -> SmallVec<[JointRow; 3]> {
    let (line, arms) = span(spring, states);
    if spring.length == 0.0 {
        return (0..3).map(|k| JointRow::between(arms, Vector::ith(k, 1.0), line[k])).collect();
    }
    let axis = line.try_normalize(0.0).unwrap_or(Vector::z());
    smallvec![JointRow::between(arms, axis, line.norm() - spring.length)]
}

/// The stretch that a spring's force and energy go by.
pub(super) fn stretch(model: &Model, state: &State, index: usize) -> Vector {
    state.stretches.get(index).copied().flatten().unwrap_or_else(|| {
        let spring = &model.springs[index];
        let lengths = lengths(spring, &spring.states(&state.bodies));
        Vector::from_fn(|part, _| lengths.get(part).map_or(0.0, |length| length.value))
    })
}

/// Adds what the soft springs do in one step to the `twists`.
pub(super) fn apply_soft(scene: &Scene, model: &Model, now: &Moment, twists: &mut [Twist]) {
    let (step, springs) = (scene.stepping.step, scene.springs.iter().zip(&model.springs));
    for (described, spring) in springs.filter(|(described, own)| is_soft(described, own, step)) {
        let states = spring.states(now.acting());
        for length in lengths(spring, &states) {
            let tension = described.stiffness * length.value
                + described.damping * length.rate(&states.map(|state| state.twist()));
            for (end, gradient) in spring.ends.iter().zip(length.gradients) {
                push(model, now, twists, end.body, gradient.map(|part| part * (-tension * step)));
            }
        }
    }
}

/// Adds the rows of the stiff springs, and returns those along their lengths.
pub(super) fn add_rows(
    scene: &Scene,
    model: &Model,
    now: &Moment,
    rows: &mut Vec<ScalarRow>,
) -> Vec<Strand> {
    let (stepping, step, mut strands) = (&scene.stepping, scene.stepping.step, Vec::new());
    for (index, (described, spring)) in scene.springs.iter().zip(&model.springs).enumerate() {
        if is_soft(described, spring, step) {
            continue;
        }
        let (origin, bodies) = (Origin::Spring(index), spring.ends.map(|end| end.body));
        let (&Spring { stiffness, damping, .. }, own) =
            (described, stretch(model, &now.state, index));
        let chord = Chord::new(spring.states(now.acting()), step);
        let [present, acting, earlier] =
            [&spring.states(&now.state.bodies), &chord.states, &chord.earlier]
                .map(|states| lengths(spring, states));
        let impulse = now.state.spring_impulses.get(index);
        for (part, function) in acting.into_iter().enumerate() {
            let mut row = ScalarRow::new(origin, bodies, function, Cone::Bilateral { rows: 1 });
            let mobility = row.mobility(model, now, true);
            // The spring takes up as much of the drift as it can for no more energy than Φ/h would give.
            let drift = present[part].value - own[part];
            let taken = drift / (1.0 + stiffness * mobility * step * step);
            let last = impulse.map(|impulse| impulse.dot(&function.gradients[1][0]));
            let (rate, bending) =
                (chord.rate(&function), chord.bending(&function, earlier[part].value));
            let law =
                Elastic { stiffness, damping, stretch: own[part] + taken, rate, bending, last };
            row.bias = if stepping.is_published() { (drift - taken) / step } else { 0.0 };
            row.guess = last.unwrap_or_default();
            row = law.on(row, mobility, stepping);
            rows.push(row);
            strands.push(Strand { spring: index, part, row, law });
        }
        let (line, arms) = span(spring, &chord.states);
        let span = if spring.length > 0.0 { line } else { Vector::zeros() };
        let impulse = impulse.copied().unwrap_or_default();
        Tie { origin, bodies, arms, span, impulse }.steady(model, now, step, rows);
    }
    strands
}
