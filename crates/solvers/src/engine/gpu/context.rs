//! The open device, which all solves of a process share, and what can go wrong with it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use signorini_problem::Unsupported;
use wgpu::{DeviceType, Features};

use super::kernels::Kernels;
use super::stream::Call;

/// Names the adapter to take: a part of its name, and after `#` its place among equal cards.
const CHOICE: &str = "SIGNORINI_GPU";
/// By these a job scheduler says which of a node's cards a job may use. Vulkan ignores them.
const ALLOTTED: [&str; 2] = ["CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"];
/// The shaders count bytes in 32 bits.
const LARGEST_BINDING: u64 = 1 << 31;

/// What one dispatch may be given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) binding_bytes: u64,
    pub(super) groups: u32,
}

pub(super) struct Context {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) kernels: Kernels,
    pub(super) limits: Limits,
    /// With the driver, and a remark if it is software.
    pub(super) name: String,
    pub(super) is_software: bool,
    /// Buffers of finished solves.
    pub(super) spare: Mutex<Vec<wgpu::Buffer>>,
    /// The first error. After one, nothing on the device can be trusted.
    failure: Arc<OnceLock<String>>,
}

/// No lock here guards anything that a panic could leave half done.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    /// Opens the device at the first call, and again after it has failed.
    pub(super) fn shared() -> Result<Arc<Self>, Unsupported> {
        static SHARED: Mutex<Option<Arc<Context>>> = Mutex::new(None);
        static OWNER: OnceLock<u32> = OnceLock::new();
        // A driver's threads do not survive a fork, so the child would wait for them forever.
        if *OWNER.get_or_init(std::process::id) != std::process::id() {
            return Err(Unsupported::new(
                "the GPU was opened before this process was forked: start processes by spawn",
            ));
        }
        let mut shared = lock(&SHARED);
        let sound = shared.take().filter(|context| context.check().is_ok());
        Ok(shared.insert(sound.map_or_else(Self::open, Ok)?).clone())
    }

    pub(super) fn open() -> Result<Arc<Self>, Unsupported> {
        let mut options = wgpu::InstanceDescriptor::new_without_display_handle();
        (options.backends, options.flags) = (wgpu::Backends::VULKAN, wgpu::InstanceFlags::empty());
        let adapters = pollster::block_on(
            wgpu::Instance::new(options).enumerate_adapters(wgpu::Backends::VULKAN),
        );
        let offers: Vec<Offer> = adapters.iter().map(Offer::of).collect();
        let wanted = std::env::var(CHOICE).unwrap_or_default();
        let allotted = ALLOTTED.into_iter().find_map(|name| std::env::var(name).ok());
        let chosen =
            choose(&offers, &wanted, &allotted.unwrap_or_default()).map_err(Unsupported::new)?;
        let (adapter, Offer { name, kind, .. }) = (&adapters[chosen], &offers[chosen]);

        let limits = adapter.limits();
        let request = wgpu::DeviceDescriptor {
            required_features: Features::SHADER_F64
                | Features::IMMEDIATES
                | Features::MEMORY_DECORATION_COHERENT,
            required_limits: wgpu::Limits { max_immediate_size: Call::BYTES, ..limits },
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&request))
            .map_err(|error| Unsupported::new(format!("cannot open the GPU {name}: {error}")))?;
        let failure = Arc::new(OnceLock::new());
        let (lost, failed) = (failure.clone(), failure.clone());
        device.set_device_lost_callback(move |_, why| _ = lost.set(was_lost(&why)));
        device.on_uncaptured_error(Arc::new(move |error| _ = failed.set(describe(&error))));

        let is_software = *kind == DeviceType::Cpu;
        let binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Ok(Arc::new(Self {
            kernels: Kernels::new(&device),
            device,
            queue,
            limits: Limits {
                binding_bytes: binding_bytes.min(LARGEST_BINDING),
                groups: limits.max_compute_workgroups_per_dimension,
            },
            name: format!("{name}{}", if is_software { ", software on the CPU" } else { "" }),
            is_software,
            spare: Mutex::default(),
            failure,
        }))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Returns the first failure, which this may be.
    pub(super) fn fail(&self, reason: impl std::fmt::Display) -> String {
        self.failure.get_or_init(|| was_lost(&reason.to_string())).clone()
    }

    /// A submission that has failed has no index.
    pub(super) fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<(), String> {
        self.check()?;
        let Some(submission) = submission else { return Ok(()) };
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        // A panic is how `poll` reports a device that is lost while it waits.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => self.check(),
            Ok(Err(error)) => Err(self.fail(error)),
            Err(_) => Err(self.fail("it did not finish its work")),
        }
    }
}

fn was_lost(why: &str) -> String {
    let why = if why.is_empty() { "it was closed" } else { why };
    format!("the GPU was lost ({why}): run again, or use device=cpu")
}

fn describe(error: &wgpu::Error) -> String {
    match error {
        wgpu::Error::OutOfMemory { .. } => "the GPU has too little memory: use device=cpu".into(),
        _ => {
            let message = error.to_string();
            format!("the GPU failed: {}", Vec::from_iter(message.split_whitespace()).join(" "))
        }
    }
}

/// What matters of an adapter.
pub(super) struct Offer {
    pub(super) name: String,
    pub(super) kind: DeviceType,
    pub(super) has_f64: bool,
    /// Its address on the PCI bus, by which schedulers number equal cards.
    pub(super) bus: String,
}

impl Offer {
    fn of(adapter: &wgpu::Adapter) -> Self {
        let wgpu::AdapterInfo { name, driver_info, device_type, device_pci_bus_id, .. } =
            adapter.get_info();
        Self {
            name: if driver_info.is_empty() {
                name
            } else {
                format!("{name}, driver {driver_info}")
            },
            kind: device_type,
            bus: device_pci_bus_id,
            has_f64: adapter.features().contains(Features::SHADER_F64),
        }
    }
}

/// The best adapter whose name holds `wanted`. Software never stands in for a GPU without f64.
/// Among equal cards it is the one that `wanted` numbers, or else the first of those `allotted`.
pub(super) fn choose(offers: &[Offer], wanted: &str, allotted: &str) -> Result<usize, String> {
    if offers.is_empty() {
        return Err("device=gpu finds no adapter: it needs a Vulkan driver and a GPU with 64-bit \
                    floats, which Apple's GPUs lack"
            .into());
    }
    let (part, number) = wanted.split_once('#').map_or((wanted, None), |it| (it.0, Some(it.1)));
    let named = |at: &usize| offers[*at].name.to_lowercase().contains(&part.trim().to_lowercase());
    let rank = |at: &usize| {
        let Offer { kind, has_f64, .. } = offers[*at];
        (kind == DeviceType::Cpu, !has_f64, kind != DeviceType::DiscreteGpu)
    };
    let Some(best) = (0..offers.len()).filter(named).min_by_key(rank) else {
        let names: Vec<&str> = offers.iter().map(|offer| &*offer.name).collect();
        return Err(format!("{CHOICE} is {wanted:?}, and the adapters are: {}", names.join("; ")));
    };
    let Offer { name, has_f64, .. } = &offers[best];
    if !has_f64 {
        return Err(format!("device=gpu needs 64-bit floats, which {name} lacks: use device=cpu"));
    }
    let mut equal = Vec::from_iter((0..offers.len()).filter(|&at| offers[at].name == *name));
    equal.sort_by_key(|&at| &offers[at].bus);
    let card = |number: &str| equal.get(number.trim().parse::<usize>().ok()?).copied();
    match number {
        Some(number) => card(number).ok_or_else(|| {
            format!("{CHOICE} is {wanted:?}, and {name} has the numbers 0 to {}", equal.len() - 1)
        }),
        // A scheduler that hides the other cards may still give a number beyond those that are left.
        None => Ok(allotted.split(',').next().and_then(card).unwrap_or(equal[0])),
    }
}
