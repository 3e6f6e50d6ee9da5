//! Panels in a grid, with one legend below them.

use super::canvas::{
    self, Anchor, Canvas, Frame, INK, LARGE, Point, SMALL, shorten, text_width, wrap,
};
use super::{Panel, Series, Style};

/// The size of the frame of a lone panel, and of each of several, in pixels.
const LONE_FRAME: Point = [500.0, 320.0];
const SHARED_FRAME: Point = [400.0, 290.0];
/// With more labels than this, colour alone does not tell curves apart.
const CROWD: usize = 6;
const TITLE_ROW: f64 = 1.1 * LARGE;
const KEY_WIDTH: f64 = 44.0;
const LEGEND_ROW: f64 = 19.0;
const LEGEND_GAP: f64 = 16.0;
const DIVERGED: &str = "diverged";

/// Panels in a grid, with one legend below them, where it hides nothing.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Figure {
    title: String,
    panels: Vec<Panel>,
    columns: usize,
    frame: Point,
}

/// The labels of a figure, in the order in which they first appear.
pub(super) struct Looks {
    labels: Vec<String>,
    /// Whether plain curves carry markers too.
    pub(super) marked: bool,
}

impl Looks {
    pub(super) fn style(&self, series: &Series) -> Style {
        let place = || self.labels.iter().position(|label| *label == series.label);
        series.style.unwrap_or_else(|| Style::nth(place().unwrap_or(0)))
    }
}

impl Figure {
    /// These panels, two to a row.
    pub fn new(panels: impl IntoIterator<Item = Panel>) -> Self {
        let panels: Vec<Panel> = panels.into_iter().collect();
        let frame = if panels.len() > 1 { SHARED_FRAME } else { LONE_FRAME };
        Self { title: String::new(), panels, columns: 2, frame }
    }

    /// Sets the title above all panels.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Puts so many panels in a row.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Sets the size of each panel's frame, in pixels. Labels and the legend add to it.
    pub fn panel_size(self, width: u32, height: u32) -> Self {
        Self { frame: [width, height].map(|side| f64::from(side.clamp(20, 10_000))), ..self }
    }

    /// The figure as an SVG document.
    pub fn svg(&self) -> String {
        self.draw(true)
    }

    /// Each panel as a document of its own, for a page that has the title and the legend.
    pub(crate) fn panels_apart(&self) -> Vec<String> {
        let alone = |panel: &Panel| Self { frame: self.frame, ..Self::new([panel.clone()]) };
        self.panels.iter().map(|panel| alone(panel).draw(false)).collect()
    }

    fn draw(&self, with_legend: bool) -> String {
        let mut keys: Vec<&Series> = Vec::new();
        for series in self.all_series().filter(|series| !series.label.is_empty()) {
            if keys.iter().all(|key| key.label != series.label) {
                keys.push(series);
            }
        }
        let labels = keys.iter().map(|key| key.label.clone()).collect();
        let looks = Looks { labels, marked: keys.len() > CROWD };

        let layouts: Vec<_> = self.panels.iter().map(|panel| panel.layout(self.frame)).collect();
        let [left, right, top, bottom] = [0, 1, 2, 3]
            .map(|side| layouts.iter().map(|layout| layout.margins[side]).fold(0.0, f64::max));
        let cell = [left + self.frame[0] + right, top + self.frame[1] + bottom];
        let columns = self.columns.min(self.panels.len()).max(1);
        let width = columns as f64 * cell[0];
        let title = wrap(&self.title, LARGE, width - 2.0 * LEGEND_GAP);
        let further_rows = (title.len() - 1) as f64 * TITLE_ROW;
        let head = if self.title.is_empty() { 0.0 } else { 1.6 * LARGE + further_rows };
        let foot = head + self.panels.len().div_ceil(columns) as f64 * cell[1];
        keys.retain(|_| with_legend);
        let diverged = with_legend && self.all_series().any(Series::has_diverged);
        let legend = Legend::new(keys, diverged, width);

        canvas::render([width, foot + legend.height()], |canvas| {
            for (row, line) in title.iter().enumerate() {
                let place = [0.5 * width, LARGE + row as f64 * TITLE_ROW];
                canvas.text(line, place, LARGE, Anchor::Middle);
            }
            for (index, (panel, layout)) in self.panels.iter().zip(&layouts).enumerate() {
                let left = (index % columns) as f64 * cell[0] + left;
                let top = (index / columns) as f64 * cell[1] + head + top;
                let (right, bottom) = (left + self.frame[0], top + self.frame[1]);
                panel.draw(canvas, Frame { left, right, top, bottom }, layout, &looks);
            }
            legend.draw(canvas, [0.5 * width, foot], &looks);
        })
    }

    fn all_series(&self) -> impl Iterator<Item = &Series> {
        self.panels.iter().flat_map(|panel| &panel.series)
    }
}

/// Keys with their labels, column by column. The key `None` explains the cross.
struct Legend<'a> {
    entries: Vec<(Option<&'a Series>, String)>,
    rows: usize,
}

impl<'a> Legend<'a> {
    /// The legend with the fewest rows that fits in `width`.
    fn new(keys: Vec<&'a Series>, diverged: bool, width: f64) -> Self {
        let room = width - KEY_WIDTH - 2.0 * LEGEND_GAP;
        let entries = keys.into_iter().map(|key| (Some(key), shorten(&key.label, SMALL, room)));
        let entries = entries.chain(diverged.then(|| (None, DIVERGED.into()))).collect();
        let mut legend = Self { entries, rows: 1 };
        while legend.rows < legend.entries.len() && legend.widths().sum::<f64>() > width {
            legend.rows += 1;
        }
        legend
    }

    fn widths(&self) -> impl Iterator<Item = f64> {
        self.entries.chunks(self.rows).map(|column| {
            let labels = column.iter().map(|(_, label)| text_width(label, SMALL));
            KEY_WIDTH + labels.fold(0.0, f64::max) + LEGEND_GAP
        })
    }

    fn height(&self) -> f64 {
        if self.entries.is_empty() { 0.0 } else { self.rows as f64 * LEGEND_ROW + 10.0 }
    }

    fn draw(&self, canvas: &Canvas<'_>, [middle, top]: Point, looks: &Looks) {
        let mut left = middle - 0.5 * (self.widths().sum::<f64>() - LEGEND_GAP);
        for (column, width) in self.entries.chunks(self.rows).zip(self.widths()) {
            for (row, (key, label)) in column.iter().enumerate() {
                let y = top + (row as f64 + 0.5) * LEGEND_ROW;
                let at = [left + 0.5 * KEY_WIDTH - 3.0, y];
                match key {
                    Some(key) => key.draw_key(canvas, at, looks.style(key), looks.marked),
                    None => canvas.cross(at, INK),
                }
                canvas.text(label, [left + KEY_WIDTH, y], SMALL, Anchor::Start);
            }
            left += width;
        }
    }
}
