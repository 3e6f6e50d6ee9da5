//! A running worker, as its supervisor holds it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{Host, MARK, Message, Task, Worker, system};
use crate::error::{CampaignError, Result};

/// How long a worker has to clear up before it is killed.
const FAREWELL: Duration = Duration::from_secs(2);
/// How much of the end of its error stream is kept, in bytes.
const TAIL: usize = 2048;
/// The most characters of it that go into a reason.
const LAST_WORDS: usize = 200;
/// The variables by which rayon and the usual numerical libraries learn their thread count.
const THREAD_VARIABLES: [&str; 5] = [
    "SIGNORINI_THREADS",
    "RAYON_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
];

pub(super) struct Process {
    child: Child,
    messages: Receiver<Message>,
    /// Gets the end of the error stream when that closes.
    tail: Receiver<Vec<u8>>,
}

/// What is known of a worker that has gone.
pub(super) struct Remains {
    pub(super) status: String,
    pub(super) cpu_seconds: f64,
    /// The last line on its error stream, as a clause to append; or empty.
    pub(super) last_words: String,
}

impl Process {
    pub(super) fn start(worker: &Worker, task: &Task) -> Result<Self> {
        let mut command = Host::launcher();
        command.args(&worker.arguments).current_dir(worker.folder.join("."));
        command.envs(THREAD_VARIABLES.map(|name| (name, worker.threads.to_string())));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        system::set_apart(&mut command);
        let line = serde_json::to_string(task).map_err(CampaignError::new)? + "\n";
        let failed = |error| CampaignError::new(format!("cannot start a worker process: {error}"));
        let mut child = command.spawn().map_err(failed)?;
        if let Some(input) = &mut child.stdin {
            // A worker that has died already shows as such when it is asked for a message.
            let _ = input.write_all(line.as_bytes());
        }

        let (output, errors) = (child.stdout.take(), child.stderr.take());
        let ((post, messages), (leave, tail)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || {
            let lines = output.into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
            let parse =
                |line: Vec<u8>| serde_json::from_slice(line.strip_prefix(MARK.as_bytes())?).ok();
            lines
                .map_while(Result::ok)
                .filter_map(parse)
                .try_for_each(|message| post.send(message).ok())
        });
        thread::spawn(move || leave.send(errors.map(read_tail).unwrap_or_default()));
        Ok(Self { child, messages, tail })
    }

    pub(super) fn receive(&self, patience: Duration) -> Result<Message, RecvTimeoutError> {
        self.messages.recv_timeout(patience)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Ends the worker and all that it started.
    pub(super) fn end(mut self) -> Remains {
        drop(self.child.stdin.take());
        let tail = self.tail.recv_timeout(FAREWELL);
        system::kill_group(self.child.id());
        // It has almost always ended by now, which is all that can make this fail.
        let _ = self.child.kill();
        let (status, cpu_seconds) = match system::wait(self.child) {
            Ok(ending) => (ending.status.to_string(), ending.cpu_seconds),
            Err(error) => (error.to_string(), 0.0),
        };
        let tail = tail.or_else(|_| self.tail.recv_timeout(FAREWELL)).unwrap_or_default();
        let tail = String::from_utf8_lossy(&tail);
        let telling = |line: &&str| !line.is_empty() && !line.starts_with("note: run with");
        let line = tail.lines().map(str::trim).rfind(telling);
        let clause = |line: &str| format!("; its last output: {line:.LAST_WORDS$}");
        Remains { status, cpu_seconds, last_words: line.map(clause).unwrap_or_default() }
    }
}

fn read_tail(mut stream: impl Read) -> Vec<u8> {
    let (mut tail, mut buffer) = (Vec::new(), [0; 4 * TAIL]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        tail.extend_from_slice(&buffer[..count]);
        tail.drain(..tail.len().saturating_sub(TAIL));
    }
    tail
}
