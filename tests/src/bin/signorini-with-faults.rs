//! The command line with solvers that fail or sleep, as another crate would build it.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use signorini::solvers::Pgs;
use signorini::{
    Breakdown, Budget, Iteration, Law, Problem, Progress, Settings, Solver, Unsupported,
};

/// Does its mischief during set-up, where no deadline is checked; then iterates to NaN.
#[derive(Clone, Copy)]
struct Faulty(fn());

impl Solver for Faulty {
    fn prepare<'p>(&self, _: &'p Problem, _: Law) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        self.0();
        Ok(Box::new(*self))
    }
}

impl Iteration for Faulty {
    fn start(&mut self, _: &[f64], _: &[f64]) {}

    fn advance(&mut self, _: Budget) -> Result<Progress, Breakdown> {
        Ok(Progress::after(1))
    }

    fn impulses(&self, out: &mut [f64]) {
        out.fill(f64::NAN);
    }
}

/// Halves its error on a problem with N = I in each iteration, and sleeps 30 ms over it.
#[derive(Default)]
struct Waiting {
    solution: Vec<f64>,
    error: f64,
}

impl Solver for Waiting {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        _: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let solution = signorini::solve(problem, &Pgs::default(), Settings::default())?.impulses;
        Ok(Box::new(Self { solution, error: 1.0 }))
    }
}

impl Iteration for Waiting {
    fn start(&mut self, _: &[f64], _: &[f64]) {}

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        Ok(budget.repeat(|| {
            std::thread::sleep(Duration::from_millis(30));
            self.error /= 2.0;
        }))
    }

    fn impulses(&self, out: &mut [f64]) {
        out.iter_mut().zip(&self.solution).for_each(|(x, exact)| *x = (1.0 - self.error) * exact);
    }
}

fn hang() {
    std::thread::sleep(Duration::from_secs(100));
}

fn hoard() {
    let _hoard = black_box(vec![1u8; 150_000_000]);
    hang();
}

fn main() -> ExitCode {
    let faults: [(&str, fn()); 5] = [
        ("nan", || print!("chatter without a line break")),
        ("panic", || panic!("on request")),
        ("abort", || std::process::abort()),
        ("hang", hang),
        ("hoard", hoard),
    ];
    let registry = signorini::solvers::registry().with("faulty", "Fails", move |options| {
        options.choice("fault", &faults, "how it fails").map(Faulty)
    });
    signorini::cli::main(registry.with("waiting", "Sleeps", |_| Ok(Waiting::default())))
}
