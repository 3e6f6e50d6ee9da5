//! The whole `signorini` command with one more solver, using only the public interface.
//!
//! ```text
//! cargo run --release --example own_solver -- compare --solver extragradient --solver pgs
//! ```
//!
//! The solver is Korpelevich's extragradient method, with each cone's step divided by its `g`:
//!
//! ```text
//! γ̄ = Π(γ − s·û(γ)/g)        γ ← Π(γ − s·û(γ̄)/g)
//! ```
//!
//! The step s is halved until `s·‖û(γ̄) − û(γ)‖ ≤ 0.9·‖γ̄ − γ‖`, in norms weighted by `g`.

use std::process::ExitCode;

use signorini::{
    Breakdown, Budget, Iteration, Law, OptionError, Options, Problem, Progress, Projector, Solver,
    Unsupported,
};

fn main() -> ExitCode {
    let registry = signorini::solvers::registry().with(
        "extragradient",
        "Korpelevich's extragradient method",
        Extragradient::from_options,
    );
    signorini::cli::main(registry)
}

/// The method and its parameters. It holds no state.
struct Extragradient {
    step: f64,
}

impl Extragradient {
    /// Reading a parameter also lists it in `solvers`, and checks what the user gave.
    fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self { step: options.positive("step", 1.0, "the first step, in units of 1/g")? })
    }
}

impl Solver for Extragradient {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let scales = problem.cones().iter().zip(problem.cone_scales());
        Ok(Box::new(Steps {
            problem,
            projector: Projector::new(law),
            scales: scales.flat_map(|(cone, scale)| vec![scale; cone.rows()]).collect(),
            step: self.step,
            free_velocity: Vec::new(),
            impulses: Vec::new(),
        }))
    }
}

/// A solve in progress.
struct Steps<'p> {
    problem: &'p Problem,
    projector: Projector,
    /// `g`, for each row. Dividing by it makes the method free of units.
    scales: Vec<f64>,
    step: f64,
    free_velocity: Vec<f64>,
    impulses: Vec<f64>,
}

impl Steps<'_> {
    /// `û/g` at these impulses.
    fn slope(&self, impulses: &[f64]) -> Vec<f64> {
        let mut slope = vec![0.0; impulses.len()];
        self.problem.multiply(impulses, &mut slope);
        for (row, slope) in slope.iter_mut().enumerate() {
            *slope = (*slope + self.free_velocity[row]) / self.scales[row];
        }
        for (cone, rows) in self.problem.blocks() {
            slope[rows.start] += self.projector.shift(cone, &slope[rows.clone()]);
        }
        slope
    }

    /// `Π(γ − s·slope)`.
    fn descend(&self, slope: &[f64]) -> Vec<f64> {
        let pairs = self.impulses.iter().zip(slope);
        let mut point: Vec<f64> =
            pairs.map(|(impulse, slope)| impulse - self.step * slope).collect();
        for (cone, rows) in self.problem.blocks() {
            self.projector.project(cone, &mut point[rows]);
        }
        point
    }

    fn distance(&self, first: &[f64], second: &[f64]) -> f64 {
        let square = |row: usize| self.scales[row] * (first[row] - second[row]).powi(2);
        (0..first.len()).map(square).sum::<f64>().sqrt()
    }

    fn iterate(&mut self) {
        let here = self.slope(&self.impulses);
        self.impulses = loop {
            let probe = self.descend(&here);
            let there = self.slope(&probe);
            if self.step * self.distance(&there, &here)
                > 0.9 * self.distance(&probe, &self.impulses)
            {
                self.step /= 2.0;
            } else {
                break self.descend(&there);
            }
        };
    }
}

impl Iteration for Steps<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        (self.free_velocity, self.impulses) = (free_velocity.to_vec(), guess.to_vec());
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| self.iterate()))
    }

    fn impulses(&self, out: &mut [f64]) {
        out.copy_from_slice(&self.impulses);
    }

    fn notes(&self) -> Vec<(String, String)> {
        vec![("final step".into(), self.step.to_string())]
    }
}

#[test]
fn it_passes_the_conformance_kit() {
    let report = signorini::conformance::Kit::default().run(&Extragradient { step: 1.0 });
    assert!(report.passed(), "{report}");
}
