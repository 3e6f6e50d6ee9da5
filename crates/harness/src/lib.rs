//! Campaigns, statistics, plots and reports for contact solvers.

#[cfg(feature = "plots")]
pub mod plot;
