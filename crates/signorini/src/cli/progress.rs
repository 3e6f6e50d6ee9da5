//! Progress on stderr. It shows only on a terminal, and leaves no trace when dropped.

use std::borrow::Cow;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TICK: Duration = Duration::from_millis(200);

/// For work of `length` steps.
pub(super) fn bar(length: u64) -> ProgressBar {
    start(ProgressBar::new(length), "{bar:24} {pos}/{len} {elapsed} (about {eta} left) {wide_msg}")
}

/// For work of unknown length.
pub(super) fn spinner(message: impl Into<Cow<'static, str>>) -> ProgressBar {
    start(ProgressBar::new_spinner().with_message(message), "{spinner} {elapsed} {wide_msg}")
}

fn start(progress: ProgressBar, template: &str) -> ProgressBar {
    progress.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    if !progress.is_hidden() {
        progress.enable_steady_tick(TICK);
    }
    progress.with_finish(ProgressFinish::AndClear)
}
