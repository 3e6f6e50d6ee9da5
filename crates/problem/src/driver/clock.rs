//! A stopwatch that books wall and CPU time to phases.

use std::time::Instant;

use cpu_time::ProcessTime;

use crate::Seconds;

pub(super) struct Clock {
    pub(super) wall: Seconds,
    pub(super) cpu: Seconds,
    lap: (Instant, ProcessTime),
}

impl Clock {
    /// A running clock on which set-up has already taken `prepare` seconds.
    pub(super) fn start(prepare: f64) -> Self {
        let seconds = Seconds { prepare, ..Seconds::default() };
        Self { wall: seconds, cpu: seconds, lap: (Instant::now(), ProcessTime::now()) }
    }

    /// Books the time since the last booking to `phase`.
    pub(super) fn book(&mut self, phase: fn(&mut Seconds) -> &mut f64) {
        let now = (Instant::now(), ProcessTime::now());
        *phase(&mut self.wall) += now.0.duration_since(self.lap.0).as_secs_f64();
        *phase(&mut self.cpu) += now.1.duration_since(self.lap.1).as_secs_f64();
        self.lap = now;
    }
}
