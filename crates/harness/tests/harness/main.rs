//! Tests of the harness, a module per feature.

mod campaign;
mod plot;
mod statistics;
