//! Projected steps on a GPU: section 5.3 of Tasora and Anitescu (2011), in 64-bit floats.
//!
//! A Jacobi step gives each block a thread, and then each body one, which [gathers](gather) the
//! changes of its impulses. A sweep updates the blocks of one [colour](colors) at once. The states,
//! the sums over them and the method's decisions all stay on the device: the calls of a [`Backend`]
//! only add to a [stream], of which many iterations are submitted at a time.

mod colors;
mod context;
mod gather;
mod kernels;
mod layout;
mod memory;
mod piece;
pub mod probe;
mod register;
mod stream;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

use signorini_problem::Unsupported;
use wgpu::{BindGroup, ComputePipeline};

use self::context::{Context, Limits, lock};
use self::kernels::{COULOMB, GROUP, General, SPLIT, WHOLE, ZERO};
use self::layout::{Layout, Purpose, TWIST};
use self::memory::{Array, Memory, STORAGE};
use self::piece::{Kind, Piece, Uploader};
pub(crate) use self::register::Register;
use self::register::SharedStream;
use self::stream::{Call, Stream};
use super::{At, Backend, Condition, Measure, Number, Slot, Stepper, Sweeper, Task};

/// A submission updates about so many blocks: enough to hide its own cost, and few enough that a
/// deadline is noticed. Both are estimates for some milliseconds of work.
const BLOCKS_PER_SUBMISSION: usize = 1 << 25;
const BLOCKS_PER_SUBMISSION_IN_SOFTWARE: usize = 1 << 17;
const MOST_ATTEMPTS_PER_SUBMISSION: usize = 64;
/// Colours run one after another, however few blocks they have.
const COLORS_PER_SUBMISSION: usize = 1 << 13;

pub(super) fn stepper(task: Task<'_>) -> Result<Box<dyn Stepper + '_>, Unsupported> {
    Ok(Box::new(Gpu::on_shared_device(task, Purpose::Steps)?))
}

pub(super) fn sweeper(task: Task<'_>) -> Result<Box<dyn Sweeper + '_>, Unsupported> {
    Ok(Box::new(Gpu::on_shared_device(task, Purpose::Sweeps)?))
}

struct Gpu<'p> {
    context: Arc<Context>,
    kernels: General,
    stream: SharedStream,
    layout: Layout<'p>,
    pieces: Vec<Piece>,
    /// Each with bindings that show it as a plain array.
    regions: Vec<(Array, BindGroup)>,
    /// The mode of a step.
    update: u32,
    lambda: Number,
    attempts_per_submission: usize,
    /// Since the start.
    attempts: usize,
    /// Counted, not measured: each number that a kernel reads or writes, and a body once for each
    /// dispatch. A cache may save some of it, and scattered reads may cost more.
    bytes_moved: usize,
    _memory: Memory,
}

impl<'p> Gpu<'p> {
    fn on_shared_device(task: Task<'p>, purpose: Purpose) -> Result<Self, Unsupported> {
        let context = Context::shared()?;
        Self::new(&context, context.limits, task, purpose)
    }

    fn new(
        context: &Arc<Context>,
        limits: Limits,
        task: Task<'p>,
        purpose: Purpose,
    ) -> Result<Self, Unsupported> {
        let layout = Layout::new(task.problem, task.law, purpose, task.slots, limits)?;
        let longest = layout.pieces.iter().map(|piece| piece.span()).max().unwrap_or(0);
        let mut stream = Stream::new(context, limits, longest, 8 * longest as u64)?;
        let mut memory = Memory::new(context);
        let region_bytes = 8 * (TWIST * layout.region_size * task.slots) as u64;
        let regions = (0..layout.regions()).map(|_| memory.buffer(region_bytes, STORAGE));
        let regions: Vec<Array> = regions.collect::<Result<_, _>>()?;
        let mut uploader = Uploader {
            context,
            task,
            layout: &layout,
            regions: &regions,
            memory: &mut memory,
            stream: &mut stream,
            visited: vec![vec![false; layout.region_size]; regions.len()],
        };
        let pieces = layout.pieces.iter().map(|members| uploader.piece(members));
        let pieces = pieces.collect::<Result<_, _>>()?;
        let regions =
            regions.iter().map(|own| (own.clone(), stream.bind(None, [own; 3]))).collect();
        let kernels = context.kernels.general().clone();
        context.check().map_err(Unsupported::new)?;

        let stream = Arc::new(Mutex::new(stream));
        let blocks = match context.is_software {
            true => BLOCKS_PER_SUBMISSION_IN_SOFTWARE,
            false => BLOCKS_PER_SUBMISSION,
        };
        let attempts = (blocks / layout.survey.pairs().len().max(1))
            .min(COLORS_PER_SUBMISSION / layout.colors().max(1));
        Ok(Self {
            context: context.clone(),
            kernels,
            lambda: Number::Pending(Register::holding(&stream, &task.rule.lambda.into())),
            stream,
            attempts_per_submission: attempts.clamp(1, MOST_ATTEMPTS_PER_SUBMISSION),
            layout,
            pieces,
            regions,
            update: COULOMB * u32::from(task.law.is_coulomb())
                + SPLIT * u32::from(task.rule.alart_curnier),
            attempts: 0,
            bytes_moved: 0,
            _memory: memory,
        })
    }

    /// Lets `work` add to the stream, with up to four numbers in registers.
    fn record<T>(&self, numbers: &[&Number], work: impl FnOnce(&mut Stream, [u8; 4]) -> T) -> T {
        let held: [_; 4] =
            std::array::from_fn(|at| Some(Register::holding(&self.stream, numbers.get(at)?)));
        let registers = held.each_ref().map(|held| held.as_ref().map_or(0, Register::index));
        work(&mut lock(&self.stream), registers)
    }

    /// Does `work` on every piece, and returns the bytes that it moves.
    fn on_pieces(
        &self,
        work: fn(&Piece, &mut Stream, u32, [u8; 4]) -> usize,
        mode: u32,
        numbers: &[&Number],
    ) -> usize {
        self.record(numbers, |stream, registers| {
            self.pieces.iter().map(|piece| work(piece, stream, mode, registers)).sum()
        })
    }

    /// Runs a kernel of `arrays.wgsl` on impulses and twists, and returns the bytes of one state.
    fn on_arrays(&self, kernel: &ComputePipeline, numbers: &[&Number]) -> usize {
        let impulses = self.pieces.iter().map(|piece| (&piece.bindings, piece.call.span));
        self.record(numbers, |stream, registers| {
            let run = |(bindings, span)| {
                let call = Call { span, registers, ..Call::default() };
                stream.cover((kernel, bindings, call), 0..span, GROUP);
                8 * span
            };
            impulses.chain(self.twists()).map(run).sum()
        })
    }

    /// The bindings of each region, and the numbers in one of its slots.
    fn twists(&self) -> impl Iterator<Item = (&BindGroup, usize)> {
        self.regions.iter().map(|(_, bindings)| (bindings, TWIST * self.layout.region_size))
    }

    /// [`Backend::angle`], of so many different `states`.
    fn weighted_sum(&mut self, slots: [&Slot; 3], states: usize) -> Number {
        self.bytes_moved +=
            self.pieces.iter().map(|piece| piece.angle_bytes(states)).sum::<usize>();
        let total = self.record(&slots.map(|slot| &slot.0), |stream, registers| {
            stream.sum(self.pieces.iter().map(|piece| piece.angle(registers)))
        });
        Number::Pending(Register::new(&self.stream, total))
    }
}

impl Backend for Gpu<'_> {
    /// It waits for the uploads, so that they count as set-up. The first attempt reports a failure.
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let (layout, queue) = (&self.layout, &self.context.queue);
        // A write goes ahead of whatever is recorded but not submitted.
        _ = lock(&self.stream).finish();
        for (piece, members) in self.pieces.iter().zip(&layout.pieces) {
            piece.write(queue, (layout, members), piece.call.slots, free_velocity);
            piece.write(queue, (layout, members), 0, guess);
        }
        for (region, (array, _)) in self.regions.iter().enumerate() {
            queue.write_buffer(&array.buffer, 0, bytemuck::cast_slice(&layout.at_rest(region)));
        }
        self.refresh(&Slot::new(0));
        _ = self.finish();
        (self.attempts, self.bytes_moved) = (0, 0);
    }

    fn copy(&mut self, from: &Slot, to: &Slot) {
        self.bytes_moved += 2 * self.on_arrays(&self.kernels.copy, &[&from.0, &to.0]);
    }

    fn refresh(&mut self, state: &Slot) {
        self.bytes_moved += self.on_pieces(Piece::gather, WHOLE, &[&state.0, &state.0]);
    }

    fn distance_squared(&mut self, a: &Slot, b: &Slot) -> Number {
        self.weighted_sum([b, a, a], 2)
    }

    fn angle(&mut self, apex: &Slot, a: &Slot, b: &Slot) -> Number {
        self.weighted_sum([apex, a, b], 3)
    }

    fn leap_if(&mut self, when: &Condition, behind: &Slot, ahead: &Slot, share: &Number) {
        self.bytes_moved +=
            3 * self.on_arrays(&self.kernels.leap, &[&behind.0, &ahead.0, share, &when.0]);
    }

    fn measure(&mut self, state: &Slot, at: At) -> Measure<Number> {
        self.bytes_moved += self.pieces.iter().map(Piece::measure_bytes).sum::<usize>();
        let mode = self.update & COULOMB | if at == At::Zero { ZERO } else { 0 };
        let totals = self.record(&[&state.0], |stream, registers| {
            stream.measure(self.pieces.iter().map(|piece| piece.measure(mode, registers)))
        });
        totals.map(|total| Number::Pending(Register::new(&self.stream, total))).into()
    }

    /// NaN if the device has failed, which the notes then say.
    fn impulses(&self, state: &Slot, out: &mut [f64]) {
        let (slot, layout) = (state.index(), &self.layout);
        let stream = &mut *lock(&self.stream);
        let mut pieces = self.pieces.iter().zip(&layout.pieces);
        if pieces.any(|(piece, members)| piece.read(stream, (layout, members), slot, out).is_err())
        {
            out.fill(f64::NAN);
        }
    }

    fn notes(&self) -> Vec<(String, String)> {
        let (pieces, blocks) = (&self.layout.pieces, self.layout.survey.pairs());
        let spheres = pieces.iter().filter(|piece| piece.kind == Kind::Spheres);
        let spheres: usize = spheres.map(|piece| piece.blocks.len()).sum();
        let colors = self.layout.colors();
        let notes = [
            ("layout", Some(format!("gpu, {spheres} of {} blocks between spheres", blocks.len()))),
            ("adapter", Some(self.context.name.clone())),
            ("pieces", Some(pieces.len().to_string())),
            ("colors", (colors > 0).then(|| colors.to_string())),
            ("bytes moved", Some(self.bytes_moved.to_string())),
            ("failure", self.context.check().err()),
        ];
        notes.into_iter().filter_map(|(name, note)| Some((name.into(), note?))).collect()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn keep_pace(&mut self) -> Result<(), String> {
        self.attempts += 1;
        match self.attempts.is_multiple_of(self.attempts_per_submission) {
            true => lock(&self.stream).submit_ahead(),
            false => Ok(()),
        }
    }

    fn finish(&mut self) -> Result<(), String> {
        lock(&self.stream).finish()
    }
}

impl Sweeper for Gpu<'_> {
    fn sweep(&mut self, state: &Slot, factor: &Number) {
        let numbers = [&state.0, &state.0, factor, &self.lambda];
        self.bytes_moved += self.on_pieces(Piece::sweep, self.update, &numbers);
    }

    fn sweep_ahead(
        &mut self,
        now: &Slot,
        before: &Slot,
        share: &Number,
        factor: &Number,
    ) -> Number {
        let ahead = Slot::new(Slot::COUNT - 1);
        self.leap_if(&true.into(), before, now, share);
        self.copy(before, &ahead);
        self.sweep(before, factor);
        self.angle(before, &ahead, now)
    }
}

impl Stepper for Gpu<'_> {
    fn step(&mut self, from: &Slot, to: &Slot, factor: &Number) {
        let numbers = [&from.0, &to.0, factor, &self.lambda];
        self.bytes_moved += self.on_pieces(Piece::step, self.update, &numbers)
            + self.on_pieces(Piece::gather, 0, &numbers[..2]);
    }

    /// In scaled twists this is twice the kinetic energy of the change.
    fn curvature(&mut self, from: &Slot, to: &Slot) -> Number {
        self.bytes_moved += self.twists().map(|(_, span)| 2 * 8 * span).sum::<usize>();
        let total = self.record(&[&from.0, &to.0], |stream, registers| {
            stream.sum(self.twists().map(|(bindings, span)| {
                let call = Call { span, registers, ..Call::default() };
                ((&self.kernels.distance_squared, bindings, call), span)
            }))
        });
        Number::Pending(Register::new(&self.stream, total))
    }
}
