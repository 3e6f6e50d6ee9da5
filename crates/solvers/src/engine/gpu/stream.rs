//! The work of one solve, in order: dispatches, and between them the arithmetic on registers.
//!
//! Instructions gather until a kernel needs a register that one of them writes. One dispatch of
//! `control.wgsl` then runs them all. Nothing reaches the device before a submission.

use std::ops::Range;
use std::sync::Arc;

use signorini_problem::Unsupported;
use wgpu::{BindGroup, ComputePipeline};

use super::context::{Context, Limits};
use super::kernels::{GOES_ON, GROUP};
use super::memory::{Array, Memory, READABLE, STORAGE};

/// The first so many registers hold their own numbers, so a known slot costs no instruction.
pub(super) const CONSTANTS: u8 = 8;
/// So many sums can wait for `control`, each in at most so many parts.
pub(super) const SUMS: usize = 4;
pub(super) const PARTS: usize = 1024;
/// The instructions that are no arithmetic: load a constant, and take a finished sum.
pub(super) const LOAD: u32 = 100;
pub(super) const TOTAL: u32 = 101;
/// The instructions of one submission.
const PROGRAM: usize = 4096;
/// A sweep is submitted after so many dispatches. Each may run through hundreds of colours, and a
/// driver resets a device whose submission takes seconds.
const LONGEST_SWEEP: usize = 256;
/// The terms that a thread of a sum should have at least.
const TERMS_PER_THREAD: usize = 8;

/// The arguments of one dispatch. `common.wgsl` has the same struct, and their meanings.
#[derive(Clone, Copy, Default)]
pub(super) struct Call {
    pub(super) slots: usize,
    pub(super) span: usize,
    pub(super) bodies: usize,
    pub(super) apart: bool,
    pub(super) offset: usize,
    pub(super) mode: u32,
    pub(super) registers: [u8; 4],
}

impl Call {
    const WORDS: usize = 12;
    pub(super) const BYTES: u32 = 4 * Self::WORDS as u32;

    fn words(self, items: Range<usize>) -> [u32; Self::WORDS] {
        let sizes = [items.start, items.end, self.slots, self.span, self.bodies, self.offset];
        let [first, end, slots, span, bodies, offset] = sizes.map(|size| size as u32);
        let [a, b, c, d] = self.registers.map(u32::from);
        [first, end, slots, span, bodies, self.apart.into(), offset, self.mode, a, b, c, d]
    }
}

/// A kernel with what it is given.
pub(super) type Launch<'a> = (&'a ComputePipeline, &'a BindGroup, Call);

struct Dispatch {
    kernel: ComputePipeline,
    bindings: BindGroup,
    words: [u32; Call::WORDS],
    groups: u32,
}

pub(super) struct Stream {
    context: Arc<Context>,
    most_groups: usize,
    /// The groups of every sum.
    parts: usize,
    numbers: Array,
    instructions: Array,
    own_bindings: BindGroup,
    readable: Array,
    dispatches: Vec<Dispatch>,
    program: Vec<[u64; 2]>,
    /// So much of the program has its dispatches.
    dispatched: usize,
    /// The sums that the rest waits for, and a bit for each register that it writes.
    sums: usize,
    /// A bit for each of them that is a maximum instead.
    maxima: usize,
    stale: u128,
    /// A bit for each register that holds no number.
    pub(super) free: u128,
    /// The registers as last read; empty after any instruction.
    known: Vec<f64>,
    last: Option<wgpu::SubmissionIndex>,
    /// How often the host has submitted, and how often it has copied back.
    #[cfg(test)]
    pub(super) traffic: [usize; 2],
    _memory: Memory,
}

impl Stream {
    /// `terms` is the length of the longest sum, and `read_bytes` that of the longest read.
    pub(super) fn new(
        context: &Arc<Context>,
        limits: Limits,
        terms: usize,
        read_bytes: u64,
    ) -> Result<Self, Unsupported> {
        let mut memory = Memory::new(context);
        let numbers = memory.buffer(8 * (GROUP + SUMS * PARTS) as u64, STORAGE)?;
        let instructions = memory.buffer(16 * PROGRAM as u64, STORAGE)?;
        let readable = memory.buffer(read_bytes.max(8 * GROUP as u64), READABLE)?;
        let constants: Vec<f64> = (0..CONSTANTS).map(f64::from).collect();
        context.queue.write_buffer(&numbers.buffer, 0, bytemuck::cast_slice(&constants));
        let (written, read) = (&numbers, &instructions);
        let most_groups = limits.groups as usize;
        Ok(Self {
            context: context.clone(),
            most_groups,
            parts: terms.div_ceil(GROUP * TERMS_PER_THREAD).clamp(1, PARTS.min(most_groups)),
            own_bindings: context
                .kernels
                .bind([written, read, read, read, written, written, written]),
            numbers,
            instructions,
            readable,
            dispatches: Vec::new(),
            program: Vec::new(),
            dispatched: 0,
            sums: 0,
            maxima: 0,
            stale: 0,
            free: u128::MAX << CONSTANTS,
            known: Vec::new(),
            last: None,
            #[cfg(test)]
            traffic: [0; 2],
            _memory: memory,
        })
    }

    /// Binds the arrays of a piece, or with `None` only those that are written.
    pub(super) fn bind(
        &self,
        piece: Option<[&Array; 2]>,
        [impulses, first, second]: [&Array; 3],
    ) -> BindGroup {
        let [indices, geometry] = piece.unwrap_or([&self.instructions; 2]);
        let Self { numbers, instructions, .. } = self;
        self.context.kernels.bind([
            numbers,
            instructions,
            indices,
            geometry,
            impulses,
            first,
            second,
        ])
    }

    /// Adds an instruction, and returns the register that it writes.
    pub(super) fn compute(&mut self, operation: u32, [a, b, c]: [u8; 3], constant: f64) -> u8 {
        self.make_room(1);
        assert!(self.free != 0, "a method keeps only a few numbers");
        let result = self.free.trailing_zeros() as u8;
        (self.free, self.stale) = (self.free & !(1 << result), self.stale | 1 << result);
        let registers = u64::from(u32::from_le_bytes([result, a, b, c]));
        self.program.push([u64::from(operation) | registers << 32, constant.to_bits()]);
        self.known.clear();
        result
    }

    /// Lets the next dispatch of `control` take so many more instructions.
    fn make_room(&mut self, count: usize) {
        if self.program.len() + count > PROGRAM {
            self.submit(None);
        } else if self.program.len() + count > self.dispatched + GROUP {
            self.run_control();
        }
    }

    fn run_control(&mut self) {
        if self.dispatched < self.program.len() {
            let call = Call {
                span: self.parts,
                mode: self.sums as u32,
                offset: self.maxima,
                ..Call::default()
            };
            self.dispatches.push(Dispatch {
                kernel: self.context.kernels.general().control.clone(),
                bindings: self.own_bindings.clone(),
                words: call.words(self.dispatched..self.program.len()),
                groups: 1,
            });
        }
        (self.dispatched, self.sums, self.maxima, self.stale) = (self.program.len(), 0, 0, 0);
    }

    /// One dispatch of so many groups.
    pub(super) fn launch(
        &mut self,
        (kernel, bindings, call): Launch<'_>,
        items: Range<usize>,
        groups: usize,
    ) {
        if call.registers.iter().any(|register| self.stale >> register & 1 == 1) {
            self.run_control();
        }
        let (kernel, bindings) = (kernel.clone(), bindings.clone());
        self.dispatches.push(Dispatch {
            kernel,
            bindings,
            words: call.words(items),
            groups: groups as u32,
        });
    }

    /// As many dispatches as `items` need, with `per_group` of them to a group.
    pub(super) fn cover(&mut self, launch: Launch<'_>, items: Range<usize>, per_group: usize) {
        let most = self.most_groups.saturating_mul(per_group);
        for first in items.clone().step_by(most) {
            let count = most.min(items.end - first);
            self.launch(launch, first..first + count, count.div_ceil(per_group));
        }
    }

    /// Adds up what kernels make of so many items each, and returns the register of the total.
    pub(super) fn sum<'a>(&mut self, shares: impl Iterator<Item = (Launch<'a>, usize)>) -> u8 {
        self.totals::<1>(shares, 0)[0]
    }

    /// The same for a kernel that leaves a [`Measure`](crate::engine::Measure), whose speed is a maximum.
    pub(super) fn measure<'a>(
        &mut self,
        shares: impl Iterator<Item = (Launch<'a>, usize)>,
    ) -> [u8; 4] {
        self.totals(shares, 0b10)
    }

    fn totals<'a, const N: usize>(
        &mut self,
        shares: impl Iterator<Item = (Launch<'a>, usize)>,
        maxima: usize,
    ) -> [u8; N] {
        // One dispatch of `control` must finish them all.
        self.make_room(N);
        if self.sums + N > SUMS {
            self.run_control();
        }
        let (first, mut is_empty) = (self.sums, true);
        for ((kernel, bindings, call), items) in shares {
            let mode = call.mode | if is_empty { 0 } else { GOES_ON };
            let call = Call { offset: GROUP + first * PARTS, mode, ..call };
            self.launch((kernel, bindings, call), 0..items, self.parts);
            is_empty = false;
        }
        (self.sums, self.maxima) = (first + N, self.maxima | maxima << first);
        let operation = if is_empty { LOAD } else { TOTAL };
        std::array::from_fn(|k| self.compute(operation, [(first + k) as u8, 0, 0], 0.0))
    }

    /// Hands all that is recorded to the device, then copies some bytes to where they can be read.
    /// Returns the submission before this one.
    fn submit(&mut self, copy: Option<(&Array, Range<u64>)>) -> Option<wgpu::SubmissionIndex> {
        self.run_control();
        let (program, dispatches) = (std::mem::take(&mut self.program), self.dispatches.drain(..));
        self.dispatched = 0;
        self.context.check().ok()?;
        let Context { device, queue, .. } = &*self.context;
        if !program.is_empty() {
            queue.write_buffer(&self.instructions.buffer, 0, bytemuck::cast_slice(&program));
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for Dispatch { kernel, bindings, words, groups } in dispatches {
            pass.set_pipeline(&kernel);
            pass.set_bind_group(0, &bindings, &[]);
            pass.set_immediates(0, bytemuck::cast_slice(&words));
            pass.dispatch_workgroups(groups, 1, 1);
        }
        drop(pass);
        #[cfg(test)]
        {
            self.traffic = [self.traffic[0] + 1, self.traffic[1] + usize::from(copy.is_some())];
        }
        if let Some((from, Range { start, end })) = copy {
            encoder.copy_buffer_to_buffer(
                &from.buffer,
                start,
                &self.readable.buffer,
                0,
                end - start,
            );
        }
        let submission = queue.submit([encoder.finish()]);
        if submission.is_none() {
            self.context.fail("it takes no more work");
        }
        std::mem::replace(&mut self.last, submission)
    }

    /// Submits, and waits only for the submission before, so that the device never runs dry.
    pub(super) fn submit_ahead(&mut self) -> Result<(), String> {
        let before = self.submit(None);
        self.context.wait(before)
    }

    /// For the middle of a sweep. A failure shows at its end.
    pub(super) fn submit_if_long(&mut self, stages: usize) {
        if stages.is_multiple_of(LONGEST_SWEEP) {
            _ = self.submit_ahead();
        }
    }

    /// Waits until all work and all uploads are done.
    pub(super) fn finish(&mut self) -> Result<(), String> {
        self.submit(None);
        self.context.wait(self.last.clone())
    }

    /// Shows `look` some numbers of an array, as they are after all that is recorded.
    pub(super) fn read(
        &mut self,
        from: &Array,
        numbers: Range<usize>,
        look: impl FnOnce(&[f64]),
    ) -> Result<(), String> {
        let bytes = 8 * numbers.start as u64..8 * numbers.end as u64;
        self.submit(Some((from, bytes.clone())));
        self.context.check()?;
        let part = self.readable.buffer.slice(..bytes.end - bytes.start);
        let (sender, mapped) = std::sync::mpsc::channel();
        part.map_async(wgpu::MapMode::Read, move |outcome| _ = sender.send(outcome));
        self.context.wait(self.last.clone())?;
        // Another thread's wait may be the one that calls back.
        let failed = |error: &dyn std::error::Error| self.context.fail(error);
        mapped.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        look(bytemuck::cast_slice(&part.get_mapped_range().map_err(|error| failed(&error))?));
        self.readable.buffer.unmap();
        Ok(())
    }

    /// NaN if the device has failed.
    pub(super) fn value(&mut self, register: u8) -> f64 {
        if self.known.is_empty() {
            let mut known = vec![f64::NAN; GROUP];
            _ = self.read(&self.numbers.clone(), 0..GROUP, |all| known.copy_from_slice(all));
            self.known = known;
        }
        self.known[usize::from(register)]
    }
}
