//! The drawing surface: plotters' SVG backend, in fractional pixels.

use std::cell::RefCell;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::element::{Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Style;
use super::style::DASHES;

pub(super) type Point = [f64; 2];

/// Plotters draws on whole units, so each pixel is this many of them.
const UNITS: f64 = 4.0;
const FAMILY: &str = "sans-serif";
pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
/// The heights of type, in pixels.
pub(super) const SMALL: f64 = 15.0;
pub(super) const NORMAL: f64 = 16.5;
pub(super) const LARGE: f64 = 19.0;

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Canvas<'a> {
    area: DrawingArea<SVGBackend<'a>, Shift>,
    /// Plotters writes no groups, so they are gathered here and put over all the rest.
    groups: RefCell<String>,
}

/// The document that plotters makes of what `draw` does, at this size in its units.
fn document(size: (u32, u32), draw: impl FnOnce(&Canvas<'_>)) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    let canvas = Canvas { area, groups: RefCell::default() };
    draw(&canvas);
    let groups = canvas.groups.take();
    // The backend ends the document when it is dropped.
    drop(canvas);
    svg.replace("</svg>", &(groups + "</svg>"))
}

/// The SVG document of what `draw` puts on a white canvas of this size.
pub(super) fn render(size: Point, draw: impl FnOnce(&Canvas<'_>)) -> String {
    let [width, height] = size.map(f64::ceil);
    let (columns, rows) = ((width * UNITS) as u32, (height * UNITS) as u32);
    let mut svg = document((columns, rows), |canvas| {
        canvas.rectangle([0.0; 2], [width, height], WHITE);
        draw(canvas);
    });
    let in_units = format!(r#"width="{columns}" height="{rows}""#);
    let font = format!(r#" font-family="{FAMILY}""#);
    let in_pixels = format!(r#"width="{width}" height="{height}" stroke-linejoin="round"{font}"#);
    svg = svg.replace(&font, "").replacen(&in_units, &in_pixels, 1);
    for (code, dash) in DASHES.iter().enumerate() {
        let pattern = dash.map(|(dash, gap)| units([dash, gap]));
        let pattern = pattern.map(|(dash, gap)| format!(r#" stroke-dasharray="{dash} {gap}""#));
        svg =
            svg.replace(&format!(r#" opacity="{}""#, opacity(code)), &pattern.unwrap_or_default());
    }
    svg
}

/// Plotters would draw each dash as an element of its own, which doubles a file. So a line carries
/// its place in [`DASHES`] as its opacity, and [`render`] turns that into SVG's own dashes.
fn opacity(code: usize) -> f64 {
    1.0 / (1 << code) as f64
}

fn font(height: f64) -> FontDesc<'static> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // The font only measures text. Without it, `text_width` falls back on an estimate.
        let _ = plotters::style::register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
    });
    // The backend divides by 1.24, and a whole result keeps the file short.
    (FAMILY, (height * UNITS / 1.24).round() * 1.24).into_font()
}

/// The width of `text` in pixels, in a font wider than most.
pub(super) fn text_width(text: &str, height: f64) -> f64 {
    let estimate = 0.55 * height * text.chars().count() as f64;
    font(height).box_size(text).map_or(estimate, |(width, _)| f64::from(width) / UNITS)
}

/// `text`, with its middle cut out if it is wider than `width`.
pub(super) fn shorten(text: &str, height: f64, width: f64) -> String {
    let full = text_width(text, height);
    if full <= width {
        return text.into();
    }
    let letters: Vec<char> = text.chars().collect();
    let kept = ((letters.len() as f64 * width / full) as usize).saturating_sub(2) / 2;
    letters[..kept].iter().chain(&['…']).chain(&letters[letters.len() - kept..]).collect()
}

/// `text` in one line of this `width`, or else in two, of which the second is [shortened](shorten).
pub(super) fn wrap(text: &str, height: f64, width: f64) -> Vec<String> {
    let fits = |part: &str| text_width(part, height) <= width;
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    match spaces.take_while(|&at| fits(&text[..at])).last() {
        Some(at) if !fits(text) => vec![text[..at].into(), shorten(&text[at + 1..], height, width)],
        _ => vec![shorten(text, height, width)],
    }
}

fn units([x, y]: Point) -> (i32, i32) {
    ((x * UNITS).round() as i32, (y * UNITS).round() as i32)
}

fn path(points: &[Point]) -> Vec<(i32, i32)> {
    let mut path: Vec<_> = points.iter().copied().map(units).collect();
    path.dedup();
    path
}

fn pen(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width((width * UNITS).round() as u32)
}

impl<'a> Canvas<'a> {
    fn draw<E>(&self, element: &E)
    where
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
        E: Drawable<SVGBackend<'a>>,
    {
        self.area.draw(element).expect("drawing into a string cannot fail");
    }

    /// Puts what `draw` does in a group that names a solver.
    pub(super) fn group(&self, solver: usize, draw: impl FnOnce(&Canvas<'_>)) {
        let svg = document(self.area.dim_in_pixel(), draw);
        let inside = svg.split_once('>').and_then(|(_, rest)| rest.rsplit_once("</svg>"));
        let elements = inside.map_or("", |(elements, _)| elements);
        *self.groups.borrow_mut() += &format!("<g data-solver=\"{solver}\">{elements}</g>\n");
    }

    pub(super) fn line(&self, points: &[Point], colour: RGBColor, width: f64) {
        self.draw(&PathElement::new(path(points), pen(colour, width)));
    }

    pub(super) fn styled_line(&self, points: &[Point], style: Style, width: f64) {
        let code = DASHES.iter().position(|&dash| dash == style.dash).unwrap_or(0);
        let pen = ShapeStyle { color: style.colour.mix(opacity(code)), ..pen(style.colour, width) };
        self.draw(&PathElement::new(path(points), pen));
    }

    pub(super) fn outline(&self, corners: &[Point], colour: RGBColor, width: f64) {
        self.line(&[corners, &corners[..2]].concat(), colour, width);
    }

    pub(super) fn polygon(&self, corners: &[Point], colour: RGBColor) {
        self.draw(&Polygon::new(path(corners), colour.filled()));
    }

    pub(super) fn rectangle(&self, from: Point, to: Point, colour: RGBColor) {
        self.polygon(&corners(from, to), colour);
    }

    /// A bar of a chart.
    pub(super) fn bar(&self, from: Point, to: Point, style: Style) {
        self.shape(&corners(from, to), style);
    }

    pub(super) fn marker(&self, at: Point, style: Style) {
        self.shape(&style.marker_at(at), style);
    }

    fn shape(&self, corners: &[Point], style: Style) {
        self.polygon(corners, if style.hollow { WHITE } else { style.colour });
        if style.hollow {
            self.outline(corners, style.colour, 1.25);
        }
    }

    /// The sign of divergence.
    pub(super) fn cross(&self, [x, y]: Point, colour: RGBColor) {
        for arm in [-5.0, 5.0] {
            self.line(&[[x - 5.0, y - arm], [x + 5.0, y + arm]], colour, 2.5);
        }
    }

    /// Level text, centred on the height of `at`.
    pub(super) fn text(&self, text: &str, at: Point, height: f64, anchor: Anchor) {
        self.write(text, at, font(height), anchor);
    }

    /// Text that reads upwards.
    pub(super) fn upright_text(&self, text: &str, at: Point, height: f64, anchor: Anchor) {
        self.write(text, at, font(height).transform(FontTransform::Rotate270), anchor);
    }

    fn write(&self, text: &str, at: Point, font: FontDesc<'_>, anchor: Anchor) {
        let side = match anchor {
            Anchor::Start => HPos::Left,
            Anchor::Middle => HPos::Center,
            Anchor::End => HPos::Right,
        };
        // The backend escapes markup, but XML has no way to write these characters.
        let forbidden = |letter: char| letter.is_control() || "\u{fffe}\u{ffff}".contains(letter);
        if !text.is_empty() {
            let style = font.color(&INK).pos(Pos::new(side, VPos::Center));
            self.draw(&Text::new(text.replace(forbidden, " "), units(at), style));
        }
    }
}

pub(super) fn corners(from: Point, to: Point) -> [Point; 4] {
    [from, [to[0], from[1]], to, [from[0], to[1]]]
}

/// The rectangle in which a panel's data lies.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) top: f64,
    pub(super) bottom: f64,
}

impl Frame {
    /// The pixel at these shares of the width and the height, from the lower left corner.
    pub(super) fn at(&self, [x, y]: Point) -> Point {
        [self.left + x * (self.right - self.left), self.bottom + y * (self.top - self.bottom)]
    }

    pub(super) fn draw(&self, canvas: &Canvas<'_>) {
        canvas.outline(&corners(self.at([0.0; 2]), self.at([1.0; 2])), INK, 1.0);
    }
}

/// Whether a point, given in shares, lies in its frame.
pub(super) fn inside(point: &Point) -> bool {
    point.iter().all(|share| (-1e-9..=1.0 + 1e-9).contains(share))
}

pub(super) fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}
