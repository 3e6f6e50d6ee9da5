//! Tests of the harness, a module per feature.

mod plot;
