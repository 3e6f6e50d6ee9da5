//! The process of an outside solver: its time, its memory and its end.

use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::worker::allowance::Allowance;
use crate::worker::{Job, system};

/// The memory is looked at after a tenth of the time so far, but within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);
/// Linux counts resident pages in batches, so two readings of one peak may differ by this much.
const COUNTING_ERROR_BYTES: u64 = 1 << 20;

/// What a program has used.
pub(super) struct Ran {
    pub(super) status: ExitStatus,
    /// Whether it overran its allowance.
    pub(super) killed: bool,
    pub(super) wall_seconds: f64,
    pub(super) cpu_seconds: f64,
    /// Of its largest process; `None` if it was gone before that could be seen.
    pub(super) peak_bytes: Option<u64>,
}

/// Runs `command`, and kills it once the job's allowance is spent.
pub(super) fn run(command: &mut Command, job: &Job) -> io::Result<Ran> {
    let since = Instant::now();
    let child = command.spawn()?;
    let (id, (running, ended)) = (child.id(), mpsc::channel());
    let (clock, seconds) = (job.clock, job.allowance());
    let watcher =
        thread::spawn(move || watch(id, since, Allowance::new(id, clock, seconds), &ended));
    let ending = system::wait(child);
    let wall_seconds = since.elapsed().as_secs_f64();
    drop(running);
    let (killed, seen_bytes) = watcher.join().unwrap_or_default();
    let system::Ending { status, cpu_seconds, peak_bytes } = ending?;
    // Linux starts a child's peak at its parent's, so that figure is the child's own only if larger.
    let inherited = system::peak_bytes().map_or(0, |own| own + COUNTING_ERROR_BYTES);
    let peak_bytes = if peak_bytes > inherited { Some(peak_bytes) } else { seen_bytes };
    Ok(Ran { status, killed, wall_seconds, cpu_seconds, peak_bytes })
}

/// Returns whether it had to kill the process, and the highest peak of memory that it saw.
fn watch(
    id: u32,
    since: Instant,
    mut allowance: Allowance,
    ended: &Receiver<()>,
) -> (bool, Option<u64>) {
    let mut peak = None;
    loop {
        let pause = (since.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        if ended.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
            return (false, peak);
        }
        peak = peak.max(system::peak_bytes_of_descendants());
        if allowance.is_spent() {
            system::kill(id);
            return (true, peak);
        }
    }
}
