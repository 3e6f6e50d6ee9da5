//! FCLIB's HDF5 files.
//!
//! ```text
//! /fclib_local    N = [W V; Vᵀ R]   d = [q; s]
//! /fclib_global   D = [H G]         w = [w; b]    with M and f
//! ```
//!
//! V, R, s, G and b belong to the equality rows, which are optional and follow the contacts.
//! `/fclib_global_rolling` is the global kind with `mu_r` beside `mu`, and five rows a contact, or
//! three in the plane. ffclib adds the [compliance] C of the equality rows, and we add the [law].

mod compliance;
mod extras;
mod law;
mod read;
mod store;
mod write;

pub(crate) use extras::{extras, read_guesses, read_solution};
pub(crate) use read::read;
pub(crate) use write::{notes, write};

const LOCAL: &str = "fclib_local";
const GLOBAL: &str = "fclib_global";
const ROLLING: &str = "fclib_global_rolling";
/// Of several problems in one file, the first in this list is read.
const ROOTS: [&str; 3] = [LOCAL, GLOBAL, ROLLING];

/// Values of a matrix's `nz` that stand for a layout. Any other is a count of triplets.
const COMPRESSED_COLUMNS: i64 = -1;
const COMPRESSED_ROWS: i64 = -2;
