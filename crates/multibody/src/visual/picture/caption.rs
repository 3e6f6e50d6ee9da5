//! The lines of text around a picture: its title, the time, and what the colours mean.

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};

use super::image::{Picture, Rgb};
use super::paint::{Legend, along};

/// The height of the type as a share of the picture's size, and its least in pixels.
const TYPE_SHARE: f32 = 0.028;
const LEAST_TYPE: f32 = 14.0;
const INK: Rgb = [40; 3];
/// The length of the bar of colours, in heights of the type.
const BAR: f32 = 5.0;
const MOST_DECIMALS: usize = 6;

enum Item {
    Text(String),
    Swatch(Rgb),
    Bar(&'static [Rgb]),
    Gap,
}

impl Picture {
    /// The same picture under a title, as for a panel of a [`grid`](Self::grid).
    #[must_use]
    pub fn titled(&self, title: &str) -> Self {
        let Ok(font) = FontRef::try_from_slice(dejavu::sans::regular()) else {
            return self.clone();
        };
        let em = type_height(self.width().max(self.height()) as u32);
        let font = font.as_scaled(em);
        let (length, margin) = (text_width(&font, title), (1.5 * em) as usize);
        let width = self.width().max((length + em) as usize);
        let mut whole = Self::blank(width, self.height() + margin);
        whole.paste(self, (width - self.width()) / 2, margin);
        write(&mut whole, &font, title, 0.5 * (width as f32 - length), 1.1 * em);
        whole
    }
}

fn type_height(size: u32) -> f32 {
    (TYPE_SHARE * size as f32).max(LEAST_TYPE).round()
}

fn text_width(font: &PxScaleFont<&FontRef<'_>>, text: &str) -> f32 {
    text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum()
}

/// `picture` above its caption. All of `times` give pictures of one size.
pub(super) fn add(
    picture: &Picture,
    time: f64,
    times: &[f64],
    legend: &Legend<'_>,
    size: u32,
) -> Picture {
    let Ok(font) = FontRef::try_from_slice(dejavu::sans::regular()) else { return picture.clone() };
    let em = type_height(size);
    let font = font.as_scaled(em);

    let mut items = vec![Item::Text(clock(time, times))];
    match legend {
        Legend::Groups(groups) => groups.iter().for_each(|(name, color)| {
            items.extend([Item::Gap, Item::Swatch(*color), Item::Text(format!(" {name}"))]);
        }),
        Legend::Ramp { colors, top, unit } => {
            items.extend([
                Item::Gap,
                Item::Text("0 ".into()),
                Item::Bar(colors),
                Item::Text(format!(" {top} {unit}")),
            ]);
        }
    }
    let advance = |item: &Item| match item {
        Item::Text(text) => text_width(&font, text),
        Item::Swatch(_) => 0.7 * em,
        Item::Bar(_) => BAR * em,
        Item::Gap => em,
    };
    let length: f32 = items.iter().map(advance).sum();
    let width = picture.width().max((length + em) as usize);
    let mut whole = Picture::blank(width, picture.height() + (1.5 * em) as usize);
    whole.paste(picture, (width - picture.width()) / 2, 0);

    let (mut left, baseline) = (0.5 * (width as f32 - length), picture.height() as f32 + em);
    for item in &items {
        let span = advance(item);
        let mut fill = |color: &dyn Fn(f32) -> Rgb| {
            for column in 0..span as usize {
                for row in (baseline - 0.7 * em) as usize..baseline as usize {
                    whole.tint([left as usize + column, row], color(column as f32 / span), 1.0);
                }
            }
        };
        match item {
            Item::Swatch(color) => fill(&|_| *color),
            Item::Bar(colors) => fill(&|share| along(colors, share.into())),
            Item::Text(text) => write(&mut whole, &font, text, left, baseline),
            Item::Gap => {}
        }
        left += span;
    }
    whole
}

/// The time, with the fewest decimals that tell all of `times` and padded to the longest of them.
fn clock(time: f64, times: &[f64]) -> String {
    let suffices = |decimals: &usize| {
        let scaled = times.iter().map(|time| time * 10f64.powi(*decimals as i32));
        scaled.clone().all(|time| (time - time.round()).abs() < 1e-6)
            || scaled.fold(0.0, f64::max) >= 100.0 * times.len().isqrt() as f64
    };
    let decimals = (0..MOST_DECIMALS).find(suffices).unwrap_or(MOST_DECIMALS);
    let digits = times.iter().map(|time| format!("{time:.decimals$}").len()).max().unwrap_or(0);
    // The fill is a figure space, as wide as a digit.
    format!("t = {time:\u{2007}>digits$.decimals$} s")
}

fn write(
    picture: &mut Picture,
    font: &PxScaleFont<&FontRef<'_>>,
    text: &str,
    mut left: f32,
    baseline: f32,
) {
    for letter in text.chars() {
        let mut glyph = font.scaled_glyph(letter);
        glyph.position = point(left, baseline);
        left += font.h_advance(glyph.id);
        if let Some(outline) = font.outline_glyph(glyph) {
            let corner = outline.px_bounds().min;
            outline.draw(|column, row, cover| {
                let place = [corner.x + column as f32, corner.y + row as f32];
                picture.tint(place.map(|part| part as usize), INK, cover.min(1.0));
            });
        }
    }
}
