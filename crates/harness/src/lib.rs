//! Campaigns, statistics, plots and reports for contact solvers.
