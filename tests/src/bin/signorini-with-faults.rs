//! The command line with a solver that fails on request, as another crate would build it.

use std::hint::black_box;
use std::process::ExitCode;

use signorini::{Breakdown, Budget, Iteration, Law, Problem, Progress, Solver, Unsupported};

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

fn hang() {
    std::thread::sleep(std::time::Duration::from_secs(100));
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
    signorini::cli::main(registry)
}
