//! Where an experiment is measured.

use std::path::Path;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;
use signorini::Solver;
use signorini::formats::io::Outputs;
use signorini::multibody::{Scene, Simulation};

use crate::record::{Parameter, Record, Source, build_scene, table_file};
use crate::resume::Shelf;
use crate::{Result, Size, table};

/// The least time between two checkpoints of a simulation.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
/// The next checkpoint waits so many times as long as the last took, which for a large scene is seconds.
const WORK_PER_CHECKPOINT: u32 = 50;
/// A simulation that took less is quicker to repeat than to keep.
const WORTH_KEEPING: Duration = Duration::from_secs(1);

/// Gives an experiment its parameters and scenes, shows its progress, and keeps its tables.
///
/// In a full run, [`case`](Self::case) and [`simulate`](Self::simulate) keep their work under a
/// label, which must be unique in the experiment, and pick it up again after an interruption.
#[derive(Debug)]
pub struct Lab {
    experiment: &'static str,
    record: Record,
    tables: Vec<Vec<u8>>,
    shelf: Shelf,
    /// How far [`each_seed`](Self::each_seed) has come.
    later_seeds: u64,
}

impl Lab {
    pub(crate) fn new(experiment: &'static str, record: Record, shelf: Shelf) -> Self {
        Self { experiment, record, tables: Vec::new(), shelf, later_seeds: 0 }
    }

    /// The one of `[tiny, reduced, full]` that belongs to this run's size.
    pub fn pick<T>(&self, [tiny, reduced, full]: [T; 3]) -> T {
        match self.record.size {
            Size::Tiny => tiny,
            Size::Reduced => reduced,
            Size::Full => full,
        }
    }

    /// The seed of all random numbers.
    pub fn seed(&self) -> u64 {
        self.record.seed.wrapping_add(self.later_seeds)
    }

    /// Does `work` with each of so many seeds, `[tiny, reduced, full]`, starting from the run's.
    pub fn each_seed<T>(
        &mut self,
        counts: [u64; 3],
        mut work: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let seeds = 0..self.sized("seeds", counts);
        let done = seeds.map(|later| {
            self.later_seeds = later;
            work(self)
        });
        let done = done.collect();
        self.later_seeds = 0;
        done
    }

    /// Whether this is the run's own seed, which is the one that pictures show.
    pub fn is_first_seed(&self) -> bool {
        self.later_seeds == 0
    }

    fn with_seed(&self, label: &str) -> String {
        if self.is_first_seed() { label.into() } else { format!("{label}, seed {}", self.seed()) }
    }

    /// Declares a parameter whose value the paper gives. The name should hold the unit.
    pub fn paper<T: Serialize>(&mut self, name: &str, value: T) -> T {
        self.declare(name, value, Source::Paper)
    }

    /// Declares a parameter for which the paper gives no value.
    pub fn ours<T: Serialize>(&mut self, name: &str, value: T) -> T {
        self.declare(name, value, Source::Ours)
    }

    /// As [`ours`](Self::ours), with a value for each size: `[tiny, reduced, full]`.
    pub fn sized<T: Serialize>(&mut self, name: &str, values: [T; 3]) -> T {
        self.declare(name, self.pick(values), Source::Ours)
    }

    /// Declares a parameter by size, `[tiny, reduced, full]`, of which the last is the paper's.
    pub fn scaled<T: Serialize + PartialEq + Clone>(&mut self, name: &str, values: [T; 3]) -> T {
        let value = self.pick(values.clone());
        let source = if value == values[2] { Source::Paper } else { Source::Reduced };
        self.declare(name, value, source)
    }

    fn declare<T: Serialize>(&mut self, name: &str, value: T, source: Source) -> T {
        let saved = serde_json::to_value(&value).expect("parameters are plain data");
        self.record.parameters.retain(|parameter| parameter.name != name);
        self.record.parameters.push(Parameter { name: name.into(), value: saved, source });
        value
    }

    /// A built-in scene with this run's seed. `keys` is like `"spheres=800 mu=0.3"`.
    pub fn scene(&mut self, name: &str, keys: &str) -> Result<Scene> {
        let keys = format!("{keys} seed={}", self.seed());
        let described = format!("{name} {}", keys.trim());
        let scene = build_scene(&described)?;
        if !self.record.scenes.contains(&described) {
            self.record.scenes.push(described);
        }
        Ok(scene)
    }

    /// Does one piece of work, unless an interrupted run has done it.
    pub fn case<T: Serialize + DeserializeOwned>(
        &self,
        label: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (label, context) = (&self.with_seed(label), self.context()?);
        if let Some(done) = self.shelf.get(label, &context)? {
            return Ok(done);
        }
        let _progress = self.progress(label, None);
        let done = work().map_err(|error| format!("{label}: {error}"))?;
        self.shelf.put(label, &context, &done)?;
        Ok(done)
    }

    /// Calls `advance`, which steps the simulation and adds to a log, until `steps` steps are done.
    /// Only the simulation and the log survive an interruption, so `advance` keeps nothing else.
    pub fn simulate<Log: Default + Serialize + DeserializeOwned>(
        &self,
        label: &str,
        scene: Scene,
        steps: u64,
        mut advance: impl FnMut(&mut Simulation, &mut Log) -> Result,
    ) -> Result<(Simulation, Log)> {
        let (label, context) = (&self.with_seed(label), self.context()?);
        let (mut simulation, mut log) = match self.shelf.get_simulation(label, &context)? {
            Some(saved) => saved,
            None => (Simulation::new(scene)?, Log::default()),
        };
        let progress = self.progress(label, Some(steps)).with_position(simulation.steps());
        progress.reset_eta();
        let (mut saved_at, mut interval) = (Instant::now(), CHECKPOINT_INTERVAL);
        while simulation.steps() < steps {
            advance(&mut simulation, &mut log).map_err(|error| format!("{label}: {error}"))?;
            progress.set_position(simulation.steps());
            let patience = if simulation.steps() < steps { interval } else { WORTH_KEEPING };
            if saved_at.elapsed() > patience {
                let start = Instant::now();
                self.shelf.put_simulation(label, &context, &simulation, &log)?;
                interval = CHECKPOINT_INTERVAL.max(WORK_PER_CHECKPOINT * start.elapsed());
                saved_at = Instant::now();
            }
        }
        Ok((simulation, log))
    }

    /// Saves `<experiment>-<name>.csv`: a column for each field, to seven significant digits.
    pub fn save<Row: Serialize>(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = Row>,
    ) -> Result {
        self.tables.push(table::round(&table::print(rows)?)?);
        self.record.tables.push(table_file(self.experiment, name));
        Ok(())
    }

    fn context(&self) -> Result<String> {
        let Record { seed, parameters, scenes, .. } = &self.record;
        Ok(serde_json::to_string(&(seed, parameters, scenes))?)
    }

    /// A line on the terminal, if there is one, that goes when it is dropped.
    fn progress(&self, label: &str, length: Option<u64>) -> ProgressBar {
        let (progress, template) = match length {
            Some(length) => (ProgressBar::new(length), "{msg} {wide_bar} {pos}/{len} ({eta} left)"),
            None => (ProgressBar::no_length(), "{msg}"),
        };
        progress
            .set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        progress.set_message(format!("{}: {label}", self.experiment));
        progress.with_finish(ProgressFinish::AndClear)
    }

    /// Replaces the saved data. The old record goes first, so that it never vouches for new tables.
    pub(crate) fn finish(self, folder: &Path, outputs: &Outputs) -> Result {
        let path = Record::path(folder, self.experiment);
        for name in &self.record.tables {
            outputs.check(folder.join(name))?;
        }
        outputs.remove(&path)?;
        for (name, table) in self.record.tables.iter().zip(&self.tables) {
            outputs.write_bytes(folder.join(name), table)?;
        }
        self.record.write(&path, outputs)
    }
}

/// The built-in solver that a specification such as `pgs:omega=0.8` describes.
pub fn solver(spec: &str) -> Result<Box<dyn Solver>> {
    Ok(signorini::solvers::registry().build(spec)?)
}

/// What `work` returns, and the CPU seconds it took. Other programs hardly change those.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (work(), start.elapsed().as_secs_f64())
}

/// Does `work` on so many threads.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // As much stack as a main thread has.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
    pool.build()?.install(work)
}
