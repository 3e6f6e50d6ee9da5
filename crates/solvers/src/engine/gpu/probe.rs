//! What a benchmark or a command needs to know of the GPU, beyond what a solve tells.

use std::time::Instant;

use signorini_problem::{Law, Problem, Unsupported};

use super::context::Context;
use super::kernels::GROUP;
use super::layout::{Layout, Purpose};
use super::memory::{Memory, STORAGE};
use super::stream::{Call, Stream};

/// Far more than any cache holds.
const COPIED_BYTES: u64 = 1 << 29;
const COPIES: u32 = 8;
const TRIALS: usize = 3;

/// The name of the adapter that `device=gpu` takes, and whether it is software on the CPU.
pub fn adapter() -> Result<(String, bool), Unsupported> {
    Context::shared().map(|context| (context.name.clone(), context.is_software))
}

/// The bytes that a kernel which only copies reads and writes in a second, at best. A driver's own
/// copy between buffers is no yardstick: on an H200 it is slower than a sweep.
pub fn copy_bytes_per_second() -> Result<f64, Unsupported> {
    let context = Context::shared()?;
    let bytes = COPIED_BYTES.min(context.limits.binding_bytes / 2) & !255;
    let mut memory = Memory::new(&context);
    let halves = memory.buffer(2 * bytes, STORAGE)?;
    let mut stream = Stream::new(&context, context.limits, 0, 0)?;
    let (bindings, span) = (stream.bind(None, [&halves; 3]), bytes as usize / size_of::<f64>());
    let call = Call { span, registers: [0, 1, 0, 0], ..Call::default() };
    let (copy, mut fastest) = (&context.kernels.general().copy, f64::INFINITY);
    for _ in 0..TRIALS {
        (0..COPIES).for_each(|_| stream.cover((copy, &bindings, call), 0..span, GROUP));
        let start = Instant::now();
        stream.finish().map_err(Unsupported::new)?;
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    Ok(2.0 * bytes as f64 * f64::from(COPIES) / fastest)
}

/// The contacts and rows in the order in which plain sweeps on the convex law update them.
pub fn sweep_order(problem: &Problem) -> Result<Vec<usize>, Unsupported> {
    let limits = Context::shared()?.limits;
    Ok(Layout::new(problem, Law::CONVEX, Purpose::Sweeps, 1, limits)?.order())
}
