//! A stopwatch that books wall and CPU time to phases.

use std::time::Instant;

use cpu_time::ProcessTime;

use crate::Seconds;

/// Reading the CPU time is a system call, of which a few would be much of a small solve. So phases that end
/// within so many seconds of the last reading share the next, in proportion to their wall times.
const SHORTEST_READING: f64 = 5e-5;

pub(super) struct Clock {
    pub(super) wall: Seconds,
    pub(super) cpu: Seconds,
    /// The wall time whose CPU time has not been read.
    unread: Seconds,
    lap: (ProcessTime, Instant),
}

impl Clock {
    /// A running clock on which set-up has already taken `prepare` seconds.
    pub(super) fn start(prepare: f64) -> Self {
        let (seconds, unread) = (Seconds { prepare, ..Seconds::default() }, Seconds::default());
        Self { wall: seconds, cpu: seconds, unread, lap: (ProcessTime::now(), Instant::now()) }
    }

    /// Books the time since the last booking to `phase`.
    pub(super) fn book(&mut self, phase: fn(&mut Seconds) -> &mut f64) {
        let now = Instant::now();
        let lap = now.duration_since(std::mem::replace(&mut self.lap.1, now)).as_secs_f64();
        *phase(&mut self.wall) += lap;
        *phase(&mut self.unread) += lap;
        if self.unread.solver() + self.unread.judge >= SHORTEST_READING {
            self.read_cpu();
        }
    }

    /// When the last booking was made.
    pub(super) fn booked(&self) -> Instant {
        self.lap.1
    }

    /// Brings the CPU time up to the last booking, which has only just been made.
    pub(super) fn read_cpu(&mut self) {
        let Seconds { prepare, iterate, judge, .. } = std::mem::take(&mut self.unread);
        if prepare + iterate + judge > 0.0 {
            let now = ProcessTime::now();
            let used = now.duration_since(std::mem::replace(&mut self.lap.0, now)).as_secs_f64();
            let rate = used / (prepare + iterate + judge);
            self.cpu.prepare += rate * prepare;
            self.cpu.iterate += rate * iterate;
            self.cpu.judge += rate * judge;
        }
    }
}
