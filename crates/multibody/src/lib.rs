//! A matrix-free multibody simulator that generates contact problems.
