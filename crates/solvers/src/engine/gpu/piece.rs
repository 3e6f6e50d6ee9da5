//! One piece on the device: its three arrays, and the dispatches that work on them.
//!
//! The numbers of 32 blocks form a tile, so that neighbouring threads read neighbouring numbers:
//!
//! ```text
//! geometry   | limit ×32 | step ×32 | others ×32 | shape 0 ×32 | shape 1 ×32 | … | next tile
//! impulses   | slot 0 | slot 1 | … | d | pushes |    a slot as  | row 0 ×32 | row 1 ×32 | … | next tile
//! indices    | the two bodies of each block | where each colour starts | the lists of the gathers |
//! ```

use nalgebra::Vector3;
use signorini_problem::{Unsupported, parallel};
use wgpu::BindGroup;

use super::colors::{self, Stage};
use super::context::{Context, Limits};
use super::gather::Gather;
use super::kernels::{GROUP, OnBlocks, SPLIT, WHOLE};
use super::layout::{Layout, Members, TWIST};
use super::memory::{Array, Memory, STORAGE};
use super::stream::{Call, Launch, Stream};
use crate::engine::Task;

pub(super) const TILE: usize = 32;
/// The fields of the geometry. The shape takes all from its first on.
pub(super) const LIMIT: usize = 0;
/// The step of the normal, and that of the other rows if it is split. A single row has the judge's `1/g`
/// there, which it may share with the other rows of its joint.
pub(super) const STEP: usize = 1;
pub(super) const OTHERS: usize = 2;
pub(super) const SHAPE: usize = 3;

/// The blocks that one thread of the CPU lays out at a time.
const BLOCKS_PER_TASK: usize = 128 * TILE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Contacts between spheres, which need only their normal.
    Spheres,
    Contacts,
    /// Single rows of joints and stops.
    Rows,
}

impl Kind {
    pub(super) const ALL: [Self; 3] = [Self::Spheres, Self::Contacts, Self::Rows];

    pub(super) fn rows(self) -> usize {
        if self == Self::Rows { 1 } else { 3 }
    }

    pub(super) fn fields(self) -> usize {
        SHAPE + if self == Self::Spheres { 3 } else { 12 * self.rows() }
    }

    /// The records of six numbers in which a block leaves its push on its bodies.
    pub(super) fn pushes(self) -> usize {
        if self == Self::Spheres { 1 } else { 2 }
    }

    /// The numbers of one block in the array of impulses.
    fn numbers(self, slots: usize) -> usize {
        self.rows() * (slots + 1) + 6 * self.pushes()
    }

    /// The most blocks in a piece. Its indices are shorter than its geometry.
    pub(super) fn capacity(self, limits: Limits, slots: usize) -> usize {
        let widest = self.fields().max(self.numbers(slots));
        TILE * (limits.binding_bytes as usize / (8 * TILE * widest))
    }
}

impl Members {
    /// The numbers in one slot of the impulses.
    pub(super) fn span(&self) -> usize {
        self.blocks.len().next_multiple_of(TILE) * self.kind.rows()
    }

    /// Tiles of `width` numbers a block. `fill` gets a block and a way to set each of its numbers.
    fn tiles(
        &self,
        width: usize,
        fill: impl Fn(usize, &mut dyn FnMut(usize, f64)) + Sync,
    ) -> Vec<f64> {
        let mut tiles = vec![0.0; self.blocks.len().next_multiple_of(TILE) * width];
        let work =
            tiles.chunks_mut(BLOCKS_PER_TASK * width).zip(self.blocks.chunks(BLOCKS_PER_TASK));
        let task = |(tiles, blocks): (&mut [f64], &[u32])| {
            for (at, &block) in blocks.iter().enumerate() {
                fill(block as usize, &mut |field, value| tiles[tiled(at, width, field)] = value);
            }
        };
        parallel::each(work.collect(), self.blocks.len(), task);
        tiles
    }
}

fn tiled(block: usize, width: usize, field: usize) -> usize {
    (block / TILE * width + field) * TILE + block % TILE
}

pub(super) struct Piece {
    kind: Kind,
    blocks: usize,
    /// Its sizes, which every dispatch on it is given.
    pub(super) call: Call,
    kernels: OnBlocks,
    pub(super) bindings: BindGroup,
    impulses: Array,
    stages: Vec<Stage>,
    /// One for each of its regions, which its bindings have as the first.
    gathers: Vec<(Gather, BindGroup)>,
}

/// What the pieces of a problem are made with.
pub(super) struct Uploader<'a> {
    pub(super) context: &'a Context,
    pub(super) task: Task<'a>,
    pub(super) layout: &'a Layout<'a>,
    pub(super) regions: &'a [Array],
    pub(super) memory: &'a mut Memory,
    pub(super) stream: &'a mut Stream,
    /// For each body of each region, whether a piece so far touches it.
    pub(super) visited: Vec<Vec<bool>>,
}

impl Uploader<'_> {
    pub(super) fn piece(&mut self, members: &Members) -> Result<Piece, Unsupported> {
        let (Members { kind, regions, blocks, colors }, layout) = (members, self.layout);
        let Task { rule, slots, .. } = self.task;
        let geometry = self.upload(&members.tiles(kind.fields(), |block, set| {
            let mut fields = SHAPE..;
            let write =
                |shape: &[f64]| shape.iter().zip(&mut fields).for_each(|(&x, at)| set(at, x));
            let [step, others] = layout.survey.shape(block, rule, write);
            set(LIMIT, layout.survey.limit(block));
            set(STEP, step);
            set(OTHERS, others);
        }))?;

        let mut indices: Vec<u32> = blocks.iter().flat_map(|&block| layout.pair(block)).collect();
        let offset = indices.len();
        indices.extend(colors);
        let apart = regions[0] != regions[1];
        let sides: &[&[usize]] = if apart { &[&[0], &[1]] } else { &[&[0, 1]] };
        let list = |(&sides, &region): (&&[usize], &usize)| {
            (Gather::append(&mut indices, blocks.len(), sides, &mut self.visited[region]), region)
        };
        let gathers: Vec<_> = sides.iter().zip(regions).map(list).collect();
        let indices = self.upload(&indices)?;

        let span = members.span();
        let impulses =
            self.memory.buffer(8 * (span / kind.rows() * kind.numbers(slots)) as u64, STORAGE)?;
        let bind = |[first, second]: [usize; 2]| {
            let written = [&impulses, &self.regions[first], &self.regions[second]];
            self.stream.bind(Some([&indices, &geometry]), written)
        };
        let piece = Piece {
            kind: *kind,
            blocks: blocks.len(),
            call: Call {
                slots,
                span,
                bodies: layout.region_size,
                apart,
                offset,
                ..Call::default()
            },
            kernels: self.context.kernels.on(*kind).clone(),
            bindings: bind(*regions),
            stages: colors::stages(colors),
            gathers: gathers.into_iter().map(|(list, region)| (list, bind([region; 2]))).collect(),
            impulses,
        };
        // An upload holds a second copy of its data until it has run.
        self.stream.submit_ahead().map_err(Unsupported::new)?;
        Ok(piece)
    }

    fn upload<T: bytemuck::Pod>(&mut self, data: &[T]) -> Result<Array, Unsupported> {
        let array = self.memory.buffer(size_of_val(data) as u64, STORAGE)?;
        self.context.queue.write_buffer(&array.buffer, 0, bytemuck::cast_slice(data));
        Ok(array)
    }
}

/// The methods that dispatch return the bytes that they move: each number that a thread reads or
/// writes, but a body that several threads of one dispatch read only once.
impl Piece {
    /// Writes a vector of the problem into a slot.
    pub(super) fn write(
        &self,
        queue: &wgpu::Queue,
        (layout, members): (&Layout<'_>, &Members),
        slot: usize,
        all: &[f64],
    ) {
        let rows = self.kind.rows();
        let tiles = members.tiles(rows, |block, set| {
            let own = layout.survey.take(block, all);
            (0..rows).for_each(|row| set(row, own[row]));
        });
        let start = 8 * (slot * self.call.span) as u64;
        queue.write_buffer(&self.impulses.buffer, start, bytemuck::cast_slice(&tiles));
    }

    /// The inverse of [`write`](Self::write).
    pub(super) fn read(
        &self,
        stream: &mut Stream,
        (layout, members): (&Layout<'_>, &Members),
        slot: usize,
        all: &mut [f64],
    ) -> Result<(), String> {
        let (rows, span) = (self.kind.rows(), self.call.span);
        stream.read(&self.impulses, slot * span..(slot + 1) * span, |tiles| {
            for (at, &block) in members.blocks.iter().enumerate() {
                let entry =
                    |row: usize, _| if row < rows { tiles[tiled(at, rows, row)] } else { 0.0 };
                layout.survey.put(block as usize, Vector3::from_fn(entry), all);
            }
        })
    }

    /// `registers` hold the state, nothing, the factor and λ.
    pub(super) fn sweep(&self, stream: &mut Stream, mode: u32, registers: [u8; 4]) -> usize {
        let (call, kernels) = (Call { mode, registers, ..self.call }, &self.kernels);
        for (done, stage) in (1..).zip(&self.stages) {
            match stage {
                Stage::Color(blocks) => {
                    stream.cover(
                        (&kernels.sweep_color, &self.bindings, call),
                        blocks.clone(),
                        GROUP,
                    );
                }
                Stage::SmallColors(colors) => {
                    stream.launch(
                        (&kernels.sweep_small_colors, &self.bindings, call),
                        colors.clone(),
                        1,
                    );
                }
            }
            stream.submit_if_long(done);
        }
        let links: usize = self.gathers.iter().map(|(gather, _)| gather.links).sum();
        self.step_bytes()
            + 2 * 8 * TWIST * links
            + if mode & SPLIT == 0 { 0 } else { 8 * self.blocks }
    }

    /// The impulses of a Jacobi step. `registers` hold its start, its end, the factor and λ.
    pub(super) fn step(&self, stream: &mut Stream, mode: u32, registers: [u8; 4]) -> usize {
        let call = Call { mode, registers, ..self.call };
        stream.cover((&self.kernels.step_impulses, &self.bindings, call), 0..self.blocks, GROUP);
        self.step_bytes() + 8 * TWIST * self.bodies() + self.push_bytes()
    }

    /// The twists after a Jacobi step, or in mode [`WHOLE`] those that the impulses give.
    pub(super) fn gather(&self, stream: &mut Stream, mode: u32, registers: [u8; 4]) -> usize {
        let mut bytes = (8 + 2 * 8 * TWIST) * self.bodies() + self.push_bytes();
        if mode == WHOLE {
            let call = Call { registers, ..self.call };
            stream.cover((&self.kernels.whole_pushes, &self.bindings, call), 0..self.blocks, GROUP);
            bytes += 8 * self.blocks * (self.kind.fields() - SHAPE + self.kind.rows())
                + self.push_bytes();
        }
        for (Gather { offset, ordinary, hubs, links }, bindings) in &self.gathers {
            let call = Call { offset: *offset, mode, registers, ..self.call };
            stream.cover((&self.kernels.gather, bindings, call), ordinary.clone(), GROUP);
            stream.cover((&self.kernels.gather_hubs, bindings, call), hubs.clone(), 1);
            bytes += 4 * links;
        }
        bytes
    }

    /// Its share of a weighted sum over the states in `registers`.
    pub(super) fn angle(&self, registers: [u8; 4]) -> (Launch<'_>, usize) {
        ((&self.kernels.angle, &self.bindings, Call { registers, ..self.call }), self.blocks)
    }

    /// What such a sum moves, if so many of the states differ.
    pub(super) fn angle_bytes(&self, states: usize) -> usize {
        8 * self.blocks * (1 + states * self.kind.rows())
    }

    /// Its share of the measure of the state in `registers`.
    pub(super) fn measure(&self, mode: u32, registers: [u8; 4]) -> (Launch<'_>, usize) {
        let call = Call { mode, registers, ..self.call };
        ((&self.kernels.measure, &self.bindings, call), self.blocks)
    }

    /// What that moves: a Jacobi step's bytes, without its length and its result.
    pub(super) fn measure_bytes(&self) -> usize {
        self.step_bytes() - 8 * self.blocks * (1 + self.kind.rows()) + 8 * TWIST * self.bodies()
    }

    /// The pair, the geometry with one step, d, and the impulse in and out.
    fn step_bytes(&self) -> usize {
        8 * self.blocks * (self.kind.fields() + 3 * self.kind.rows())
    }

    fn push_bytes(&self) -> usize {
        8 * self.blocks * 6 * self.kind.pushes()
    }

    fn bodies(&self) -> usize {
        self.gathers.iter().map(|(gather, _)| gather.hubs.end).sum()
    }
}
