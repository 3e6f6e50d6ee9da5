//! PNG and GIF files. Both use a palette, which makes a PNG about a third as large.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use color_quant::NeuQuant;
use signorini_formats::FormatError;
use signorini_formats::io::write_atomic;

use super::image::{Picture, Rgb, WHITE, largest};

/// The entry that in a GIF leaves a pixel as it was in the frame before.
const UNCHANGED: u8 = 0;
/// The entry of pure white, which a learnt palette would only come near.
const BACKGROUND: u8 = 1;
const RESERVED: usize = 2;
const TRAINING_PIXELS: usize = 100_000;
/// In hundredths of a second. Browsers slow anything shorter down to a tenth.
const SHORTEST_DELAY: f64 = 2.0;

struct Palette {
    learnt: NeuQuant,
    /// The entry of each of the 2²⁴ colours that has been met; `UNCHANGED` for the others.
    known: Vec<u8>,
}

impl Palette {
    fn new(pictures: &[Picture]) -> Self {
        // Runs count once, so that a plain floor does not take the entries that small bodies need.
        let runs = || pictures.iter().flat_map(|picture| picture.pixels().chunk_by(Rgb::eq));
        let stride = runs().count() / TRAINING_PIXELS + 1;
        let sample: Vec<Rgb> = runs().step_by(stride).map(|run| run[0]).collect();
        let repeated = sample.iter().cycle().take(TRAINING_PIXELS);
        let training: Vec<u8> = repeated.flat_map(|&[r, g, b]| [r, g, b, u8::MAX]).collect();
        Self {
            learnt: NeuQuant::new(1, 256 - RESERVED, &training),
            known: vec![UNCHANGED; 1 << 24],
        }
    }

    fn colors(&self) -> Vec<u8> {
        [[WHITE; RESERVED].as_flattened(), &self.learnt.color_map_rgb()].concat()
    }

    fn entries(&mut self, picture: &Picture) -> Vec<u8> {
        let entry = |&[r, g, b]: &Rgb| {
            let known = &mut self.known[u32::from_be_bytes([0, r, g, b]) as usize];
            if *known == UNCHANGED {
                let nearest = || (self.learnt.index_of(&[r, g, b, u8::MAX]) + RESERVED) as u8;
                *known = if [r, g, b] == WHITE { BACKGROUND } else { nearest() };
            }
            *known
        };
        picture.pixels().iter().map(entry).collect()
    }
}

impl Picture {
    /// Writes a PNG file of 256 colours, whole or not at all.
    pub fn write_png(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        write_atomic(path, |out| {
            let mut palette = Palette::new(std::slice::from_ref(self));
            let mut encoder = png::Encoder::new(out, self.width() as u32, self.height() as u32);
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(palette.colors());
            encoder.set_compression(png::Compression::Best);
            encoder.set_filter(png::FilterType::NoFilter);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&palette.entries(self))?;
            Ok(writer.finish()?)
        })
    }
}

/// Writes an animated GIF that loops, whole or not at all. The frames must have one size, as those
/// of [`View::draw_series`](super::View::draw_series) do. A GIF shows at most 50 frames a second.
pub fn write_gif(
    path: impl AsRef<Path>,
    frames: &[Picture],
    frames_per_second: f64,
) -> Result<(), FormatError> {
    let refuse = |cause: &str| Err(FormatError::new(&path, cause));
    let size = largest(frames);
    let [Ok(width), Ok(height)] = size.map(u16::try_from) else {
        return refuse("a GIF is at most 65,535 pixels wide and high");
    };
    if frames.is_empty() || frames.iter().any(|frame| [frame.width(), frame.height()] != size) {
        return refuse("an animation needs at least one frame, and all of one size");
    }
    if !(frames_per_second.is_finite() && frames_per_second > 0.0) {
        return refuse("the frames per second must be a positive number");
    }
    let delay = (100.0 / frames_per_second).round().max(SHORTEST_DELAY) as u16;
    write_atomic(&path, |out| {
        animate(out, frames, [width, height], delay).map_err(io::Error::other)
    })
}

fn animate(
    out: &mut dyn Write,
    frames: &[Picture],
    [width, height]: [u16; 2],
    delay: u16,
) -> Result<(), gif::EncodingError> {
    let mut palette = Palette::new(frames);
    let mut encoder = gif::Encoder::new(out, width, height, &palette.colors())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    let mut shown = vec![UNCHANGED; frames[0].pixels().len()];
    for picture in frames {
        let entries = palette.entries(picture);
        let change = |(&now, &before): (&u8, &u8)| if now == before { UNCHANGED } else { now };
        let buffer = Cow::Owned(entries.iter().zip(&shown).map(change).collect());
        let (dispose, transparent) = (gif::DisposalMethod::Keep, Some(UNCHANGED));
        let frame =
            gif::Frame { width, height, delay, dispose, transparent, buffer, ..Default::default() };
        encoder.write_frame(&frame)?;
        shown = entries;
    }
    Ok(encoder.into_inner().map(drop)?)
}
