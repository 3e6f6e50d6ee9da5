//! An experiment's place in the gallery.

use signorini::harness::plot::Figure;

/// The figures, tables and caption of one experiment.
#[derive(Debug, Default)]
pub struct Page {
    /// Names and contents.
    pub(crate) images: Vec<(String, Vec<u8>)>,
    /// Markdown, below the images.
    pub(crate) paragraphs: Vec<String>,
}

impl Page {
    /// Adds `<name>.svg`.
    pub fn plot(&mut self, name: &str, figure: Figure) {
        self.images.push((format!("{name}.svg"), figure.svg().into_bytes()));
    }

    /// Adds `<name>.png`.
    pub fn picture(&mut self, name: &str, png: Vec<u8>) {
        self.images.push((format!("{name}.png"), png));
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
