//! End-to-end tests of `compare`, `report` and `sbatch`. Their outside solvers are shell scripts.
#![cfg(unix)]

mod files;
mod isolation;
mod names;
mod outside;
mod resume;
mod rows;
mod stored;
#[allow(dead_code, reason = "the tests of the other commands use the rest")]
#[path = "../cli/support.rs"]
mod support;
