//! When a process has had its time.

use std::time::Instant;

use signorini_problem::Run;

use super::system;
use crate::clock::Clock;

/// So many seconds from now on, for a process and all that it starts.
///
/// A process that hangs uses no CPU time, so an allowance of CPU time also ends if none is used for
/// that long, or after [`Run::WALL_PER_CPU`] times that in wall time. Where the system does not
/// tell CPU time, this leaves an allowance of wall time.
pub(super) struct Allowance {
    process: u32,
    clock: Clock,
    seconds: f64,
    since: Instant,
    cpu_before: f64,
    /// The CPU time that was last seen, and since when.
    seen: (f64, Instant),
}

impl Allowance {
    pub(super) fn new(process: u32, clock: Clock, seconds: f64) -> Self {
        let (cpu_before, since) = (system::cpu_seconds(process), Instant::now());
        Self { process, clock, seconds, since, cpu_before, seen: (cpu_before, since) }
    }

    pub(super) fn is_spent(&mut self) -> bool {
        let wall = self.since.elapsed().as_secs_f64();
        if !self.clock.is_cpu() {
            return wall > self.seconds;
        }
        let cpu = system::cpu_seconds(self.process);
        if cpu != self.seen.0 {
            self.seen = (cpu, Instant::now());
        }
        let idle = self.seen.1.elapsed().as_secs_f64();
        (cpu - self.cpu_before).max(idle).max(wall / Run::WALL_PER_CPU) > self.seconds
    }
}
