//! Tables, plots and the HTML report, drawn from saved [`Results`].

mod cases;
mod figures;
mod html;
mod rows;
mod table;
mod tables;
mod view;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use signorini_formats::io::write_bytes;
pub use table::Table;
pub use tables::overview;
use view::View;

use crate::Results;
use crate::campaign::plain_name;
use crate::error::{Result, at};
use crate::law_text::LawText;

/// The subfolders of a report.
const FOLDERS: [&str; 2] = ["plots", "tables"];
/// The file in `plots` that lists what the last report wrote.
const INVENTORY: &str = ".inventory";

/// Writes `results.csv`, `report.html`, `plots/*.svg` and `tables/*.{csv,md,tex}` to `out`, and
/// removes the plots and tables of an earlier report that no longer belong.
pub fn write(results: &Results, out: impl AsRef<Path>) -> Result<()> {
    let mut files = Files::new(out.as_ref())?;
    files.write("results.csv", &rows::table(results).csv())?;
    let sections = results.sections();
    let mut page = html::Page::new(results, &sections);
    for section in &sections {
        let law = plain_name(&String::from(LawText(section.law())));
        let view = View::new(results, section);
        let (summary, times) = (tables::summary(&view), tables::times(&view));
        for (name, table) in [("summary", &summary), ("times", &times)] {
            let forms = [("csv", table.csv()), ("md", table.markdown()), ("tex", table.latex())];
            for (extension, text) in forms {
                files.write(&format!("tables/{law}-{name}.{extension}"), &text)?;
            }
        }
        let mut draw = |name: &str, figure: crate::plot::Figure| {
            let svg = figure.svg();
            files.write_plot(&format!("{law}-{name}"), &svg).map(|()| svg)
        };
        let drawings = html::Drawings {
            profiles: draw("profiles", figures::profiles(&view))?,
            precision: draw("work-precision", figures::precision(&view))?,
            growth: figures::growth(&view).map(|figure| draw("size", figure)).transpose()?,
        };
        draw("heat-map", figures::heat_map(&view))?;
        page.add_section(&view, &summary, &times, &drawings);
        for (index, problem) in section.problems().enumerate() {
            let name = format!("convergence-{}", plain_name(&problem.name));
            page.add_case(&view, index, &draw(&name, figures::convergence(&view, index))?);
        }
    }
    files.write("report.html", &page.finish())?;
    files.finish()
}

/// The files of one report.
struct Files<'a> {
    out: &'a Path,
    written: BTreeSet<String>,
}

impl<'a> Files<'a> {
    fn new(out: &'a Path) -> Result<Self> {
        for folder in FOLDERS.map(|name| out.join(name)) {
            fs::create_dir_all(&folder).map_err(at(&folder))?;
        }
        Ok(Self { out, written: BTreeSet::new() })
    }

    fn write(&mut self, name: &str, text: &str) -> Result<()> {
        self.written.insert(name.into());
        Ok(write_bytes(self.out.join(name), text.as_bytes())?)
    }

    /// Names are in lower case, as some file systems do not tell cases apart, and get a number
    /// where they would clash.
    fn write_plot(&mut self, stem: &str, svg: &str) -> Result<()> {
        let mut name = format!("plots/{}.svg", stem.to_lowercase());
        for number in 2.. {
            if !self.written.contains(&name) {
                break;
            }
            name = format!("plots/{}-{number}.svg", stem.to_lowercase());
        }
        self.write(&name, svg)
    }

    fn finish(self) -> Result<()> {
        let inventory = self.out.join(FOLDERS[0]).join(INVENTORY);
        let ours = |name: &&str| {
            let parts = name.split_once('/');
            parts.is_some_and(|(folder, file)| {
                FOLDERS.contains(&folder) && !file.contains(['/', '\\'])
            })
        };
        let earlier = fs::read_to_string(&inventory).unwrap_or_default();
        for stale in earlier.lines().filter(ours).filter(|name| !self.written.contains(*name)) {
            // It may have been removed by hand.
            let _ = fs::remove_file(self.out.join(stale));
        }
        let list: String = self.written.iter().map(|name| format!("{name}\n")).collect();
        Ok(write_bytes(inventory, list.as_bytes())?)
    }
}
