//! The whole `signorini` command with one more solver, using only the public interface.
//!
//! ```text
//! cargo run --release --example own_solver -- compare --solver extragradient --solver pgs
//! ```
//!
//! The solver is Korpelevich's extragradient method, on the fast product of the built-in solvers:
//!
//! ```text
//! γ̄ = Π(γ − s·û(γ))        γ ← Π(γ − s·û(γ̄))
//! ```
//!
//! The step s is halved until `s·‖û(γ̄) − û(γ)‖ ≤ 0.9·‖γ̄ − γ‖`.

use std::process::ExitCode;

use signorini::solvers::packed::{Products, Vector};
use signorini::{
    Breakdown, Budget, Extension, Iteration, Law, OptionError, Options, Problem, Progress, Solver,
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
    /// [`Products`] knows every kind of cone.
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let products = Products::new(problem, law)?;
        Ok(Box::new(Steps { products, step: self.step, impulses: Vector::zeros(0) }))
    }
}

/// A solve in progress. Its vectors are packed, and so free of units.
struct Steps<'p> {
    products: Products<'p>,
    step: f64,
    impulses: Vector,
}

/// û at these impulses.
fn slope(products: &mut Products<'_>, impulses: &Vector) -> Vector {
    let mut slope = Vector::zeros(impulses.len());
    products.multiply(impulses, &mut slope);
    slope += products.free_velocity();
    products.shift(&mut slope);
    slope
}

impl Steps<'_> {
    /// `Π(γ − s·slope)`.
    fn descend(&mut self, slope: &Vector) -> Vector {
        let mut point = &self.impulses - slope * self.step;
        self.products.project(&mut point);
        point
    }

    fn iterate(&mut self) {
        let here = slope(&mut self.products, &self.impulses);
        self.impulses = loop {
            let probe = self.descend(&here);
            let there = slope(&mut self.products, &probe);
            if self.step * (&there - &here).norm() > 0.9 * (probe - &self.impulses).norm() {
                self.step /= 2.0;
            } else {
                break self.descend(&there);
            }
        };
    }
}

impl Iteration for Steps<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.impulses = self.products.start(free_velocity, guess);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| self.iterate()))
    }

    fn impulses(&self, out: &mut [f64]) {
        self.products.unpack(&self.impulses, out);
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
