//! Tests of the harness, a module per feature.

mod plot;
mod campaign;
mod statistics;
