//! How a host such as Python stops long work.

use std::sync::OnceLock;

static INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();

/// From now on a step or the decomposition of a mesh fails, and changes nothing, once `interrupted`
/// holds. It is asked often and from any thread. Only the first call counts.
pub fn interrupt_when(interrupted: fn() -> bool) {
    INTERRUPTED.get_or_init(|| interrupted);
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some_and(|interrupted| interrupted())
}
