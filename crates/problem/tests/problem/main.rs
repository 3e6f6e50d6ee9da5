//! Tests of the problem crate, a module for each feature.

mod planted;
