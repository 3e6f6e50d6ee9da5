//! The shaders, each compiled once for a device.

use std::fmt::Write;
use std::num::NonZeroU64;
use std::sync::OnceLock;

use signorini_problem::FIXED;
use wgpu::ComputePipeline;

use super::gather::FIRST_VISIT;
use super::memory::Array;
use super::piece::{Kind, LIMIT, OTHERS, SHAPE, STEP, TILE};
use super::stream::{Call, PARTS, SUMS, TOTAL};

/// Threads in a group. Every Vulkan device takes so many.
pub(super) const GROUP: usize = 128;
/// A group's sum goes through so many threads.
const FAN: usize = 16;
/// The bits of a mode: Coulomb's law, the split step, a gather of whole impulses, a measure of zero
/// impulses, and a sum that goes on from the pieces before.
pub(super) const COULOMB: u32 = 1;
pub(super) const SPLIT: u32 = 2;
pub(super) const WHOLE: u32 = 4;
pub(super) const ZERO: u32 = 8;
pub(super) const GOES_ON: u32 = 16;

/// Which of the bindings of `common.wgsl` are only read.
const READ_ONLY: [bool; 7] = [false, true, true, true, false, false, false];

pub(super) struct Kernels {
    device: wgpu::Device,
    bindings: wgpu::BindGroupLayout,
    general: OnceLock<General>,
    of_kinds: [OnceLock<OnBlocks>; Kind::ALL.len()],
}

/// Those of `control.wgsl` and `arrays.wgsl`.
#[derive(Clone)]
pub(super) struct General {
    pub(super) control: ComputePipeline,
    pub(super) copy: ComputePipeline,
    pub(super) leap: ComputePipeline,
    pub(super) distance_squared: ComputePipeline,
}

/// Those of `blocks.wgsl`, for one kind of block.
#[derive(Clone)]
pub(super) struct OnBlocks {
    pub(super) sweep_color: ComputePipeline,
    pub(super) sweep_small_colors: ComputePipeline,
    pub(super) step_impulses: ComputePipeline,
    pub(super) whole_pushes: ComputePipeline,
    pub(super) gather: ComputePipeline,
    pub(super) gather_hubs: ComputePipeline,
    pub(super) angle: ComputePipeline,
    pub(super) measure: ComputePipeline,
}

impl Kernels {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let entry = |(binding, read_only)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..).zip(READ_ONLY).map(entry).collect();
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        Self {
            device: device.clone(),
            bindings: device.create_bind_group_layout(&layout),
            general: OnceLock::new(),
            of_kinds: Default::default(),
        }
    }

    pub(super) fn general(&self) -> &General {
        self.general.get_or_init(|| {
            let sources =
                [include_str!("shaders/control.wgsl"), include_str!("shaders/arrays.wgsl")];
            let kernel = self.compile(&[("TOTAL", TOTAL as usize)], sources, "");
            General {
                control: kernel("control"),
                copy: kernel("copy"),
                leap: kernel("leap"),
                distance_squared: kernel("distance_squared"),
            }
        })
    }

    pub(super) fn on(&self, kind: Kind) -> &OnBlocks {
        self.of_kinds[kind as usize].get_or_init(|| {
            let constants = [
                ("ROWS", kind.rows()),
                ("FIELDS", kind.fields()),
                ("PUSHES", kind.pushes()),
                ("TILE", TILE),
                ("LIMIT", LIMIT),
                ("STEP", STEP),
                ("OTHERS", OTHERS),
                ("SHAPE", SHAPE),
                ("FIXED", FIXED as usize),
                ("FIRST_VISIT", FIRST_VISIT as usize),
                ("COULOMB", COULOMB as usize),
                ("SPLIT", SPLIT as usize),
                ("WHOLE", WHOLE as usize),
                ("ZERO", ZERO as usize),
            ];
            let shape = match kind {
                Kind::Spheres => include_str!("shaders/spheres.wgsl"),
                Kind::Contacts | Kind::Rows => include_str!("shaders/jacobians.wgsl"),
            };
            let sources = [include_str!("shaders/blocks.wgsl"), shape];
            // Only between small colours do threads read what others of their dispatch wrote.
            let [kernel, coherent] =
                ["", "@coherent"].map(|x| self.compile(&constants, sources, x));
            OnBlocks {
                sweep_color: kernel("sweep_color"),
                sweep_small_colors: coherent("sweep_small_colors"),
                step_impulses: kernel("step_impulses"),
                whole_pushes: kernel("whole_pushes"),
                gather: kernel("gather"),
                gather_hubs: kernel("gather_hubs"),
                angle: kernel("angle"),
                measure: kernel("measure"),
            }
        })
    }

    /// Returns what makes the pipeline of an entry point. `sharing` is an attribute of the regions.
    fn compile(
        &self,
        constants: &[(&str, usize)],
        sources: [&str; 2],
        sharing: &str,
    ) -> impl Fn(&str) -> ComputePipeline {
        let mut text = String::from("enable wgpu_f64;\n");
        let common = [
            ("GROUP", GROUP),
            ("FAN", FAN),
            ("SUMS", SUMS),
            ("PARTS", PARTS),
            ("GOES_ON", GOES_ON as usize),
        ];
        for (name, value) in common.iter().chain(constants) {
            _ = writeln!(text, "const {name} = {value}u;");
        }
        text += &include_str!("shaders/common.wgsl").replace("SHARING", sharing);
        text.extend(sources);
        let source = wgpu::ShaderSource::Wgsl(text.into());
        let module =
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        // The device's own error does not say what is wrong with a shader.
        #[cfg(test)]
        for complaint in pollster::block_on(module.get_compilation_info()).messages {
            eprintln!("{}", complaint.message);
        }
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.bindings)],
            immediate_size: Call::BYTES,
        });
        move |entry| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&layout),
                module: &module,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        }
    }

    /// In the order of `common.wgsl`.
    pub(super) fn bind(&self, arrays: [&Array; READ_ONLY.len()]) -> wgpu::BindGroup {
        let entries = (0..).zip(arrays).map(|(binding, Array { buffer, bytes })| {
            let part = wgpu::BufferBinding { buffer, offset: 0, size: NonZeroU64::new(*bytes) };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(part) }
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.bindings,
            entries: &Vec::from_iter(entries),
        })
    }
}
