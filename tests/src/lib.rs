//! End-to-end and cross-solver tests.
