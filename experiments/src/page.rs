//! An experiment's place in the gallery.

use std::path::Path;

use signorini::formats::FormatError;
use signorini::formats::io::Outputs;
use signorini::harness::plot::Figure;
use signorini::multibody::visual::Picture;

#[derive(Debug)]
pub(crate) enum Image {
    Plot(Figure),
    Picture(Picture),
}

impl Image {
    pub fn write(&self, path: &Path, outputs: &Outputs) -> Result<(), FormatError> {
        match self {
            Self::Plot(figure) => outputs.write_bytes(path, figure.svg()),
            Self::Picture(picture) => outputs.write_by(path, |path| picture.write_png(path)),
        }
    }
}

/// The figures, tables and caption of one experiment.
#[derive(Debug, Default)]
pub struct Page {
    /// Names and contents.
    pub(crate) images: Vec<(String, Image)>,
    /// Markdown, below the images.
    pub(crate) paragraphs: Vec<String>,
}

impl Page {
    /// Adds `<name>.svg`.
    pub fn plot(&mut self, name: &str, figure: Figure) {
        self.images.push((format!("{name}.svg"), Image::Plot(figure)));
    }

    /// Adds `<name>.png`.
    pub fn picture(&mut self, name: &str, picture: Picture) {
        self.images.push((format!("{name}.png"), Image::Picture(picture)));
    }

    /// Adds a paragraph to the caption.
    pub fn caption(&mut self, text: impl Into<String>) {
        self.paragraphs.push(text.into());
    }

    /// Adds a table of text.
    pub fn table<const COLUMNS: usize>(
        &mut self,
        header: [&str; COLUMNS],
        rows: impl IntoIterator<Item = [String; COLUMNS]>,
    ) {
        let line = |cells: [String; COLUMNS]| {
            format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
        };
        let head = [line(header.map(String::from)), format!("|{}", "---|".repeat(COLUMNS))];
        let lines: Vec<String> = head.into_iter().chain(rows.into_iter().map(line)).collect();
        self.paragraphs.push(lines.join("\n"));
    }
}
