//! End-to-end and cross-solver tests.

/// Runs the README's library example.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
