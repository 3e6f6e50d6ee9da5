//! What the reproductions of the papers share: their command line, their files and the gallery.
//!
//! A binary is a [`Paper`]: a list of [`Experiment`]s. Each has three parts, and only saved data
//! passes between them:
//!
//! 1. `measure` works in a [`Lab`], where it declares its parameters and saves tables;
//! 2. `draw` reads them back as [`Data`], and puts figures and a caption on a [`Page`];
//! 3. each [`Claim`] computes its verdict from the same [`Data`].
//!
//! ```no_run
//! use serde::{Deserialize, Serialize};
//! use signorini::harness::plot::{Axis, Figure, Panel, Series};
//! use signorini_experiments::{Claim, Data, Experiment, Finding, Lab, Page, Paper, Result};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Row {
//!     time_s: f64,
//!     penetration_m: f64,
//! }
//!
//! fn measure(lab: &mut Lab) -> Result {
//!     let height = lab.scaled("spheres", [2, 5, 20]);
//!     let sweeps = lab.ours("sweeps", 40);
//!     let scene = lab.scene("column", &format!("height={height}"))?;
//!     let solver = signorini_experiments::solver("pgs")?;
//!     let settings = signorini::Settings::fixed_iterations(sweeps);
//!     let (_, rows) = lab.simulate("pgs", scene, 100, |simulation, rows: &mut Vec<Row>| {
//!         let report = simulation.step(&*solver, signorini::Law::CONVEX, settings)?;
//!         rows.push(Row { time_s: report.time, penetration_m: report.max_penetration });
//!         Ok(())
//!     })?;
//!     lab.save("steps", rows)
//! }
//!
//! fn draw(data: &Data, page: &mut Page) -> Result {
//!     let rows: Vec<Row> = data.table("steps")?;
//!     let curve = Series::line("", rows.iter().map(|row| (row.time_s, row.penetration_m)));
//!     let panel = Panel::new(Axis::linear("time (s)"), Axis::linear("penetration (m)"));
//!     page.plot("sinking", Figure::new([panel.series(curve)]));
//!     page.caption(format!("A column of {} spheres.", data.number("spheres")?));
//!     Ok(())
//! }
//!
//! const CLAIMS: &[Claim] = &[Claim {
//!     claim: "The column does not sink",
//!     paper: "no visible overlap",
//!     criterion: "penetration stays below 1 mm",
//!     check: |data| {
//!         let rows: Vec<Row> = data.table("steps")?;
//!         let worst = signorini_experiments::largest(rows.iter().map(|row| row.penetration_m));
//!         Ok(Finding::new(worst < 1e-3, format!("{worst} m")).because("sweeps were few"))
//!     },
//! }];
//!
//! const SINKING: Experiment = Experiment::new("sinking", "A column", measure, draw, CLAIMS);
//!
//! fn main() -> std::process::ExitCode {
//!     Paper { name: "example", citation: "An example", experiments: &[SINKING] }.main()
//! }
//! ```

mod claim;
mod command;
mod data;
mod experiment;
mod frames;
mod gallery;
mod history;
mod lab;
mod numbers;
mod ownership;
mod page;
mod record;
mod resume;
mod sweeps;
mod table;

pub use claim::{Claim, Finding};
pub use data::Data;
pub use experiment::{Experiment, Paper};
pub use frames::Pose;
pub use history::{Histories, Iterate};
pub use lab::{Lab, solver, timed, with_threads};
pub use numbers::{curves, groups, largest, mean, median, power_law, short, smallest, spread};
pub use page::Page;
pub use record::Size;
pub use sweeps::{Step, Sweeps};

/// Any failure. Its message is shown to the user.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The result of any part of an experiment.
pub type Result<T = ()> = std::result::Result<T, Error>;
