//! PNG and GIF files. Both use a palette, which keeps them small.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use color_quant::NeuQuant;
use signorini_formats::FormatError;
use signorini_formats::io::write_atomic;

use super::image::{Picture, Rgb, WHITE, largest};
use super::paint::{FORCES, GROUPS, SPEEDS, STRATA, along};

/// The entry that in a GIF leaves a pixel as it was in the frame before.
const UNCHANGED: u8 = 0;
/// Steps along each bar of colours that have an entry of their own.
const RAMP_STEPS: u8 = 16;
const TRAINING_PIXELS: usize = 100_000;
/// In hundredths of a second. Browsers slow anything shorter down to a tenth.
const SHORTEST_DELAY: f64 = 2.0;

struct Palette {
    learnt: NeuQuant,
    /// First those that learning would miss or only come near: the background and the legend's.
    colors: Vec<Rgb>,
    reserved: usize,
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

        let shares = (0..=RAMP_STEPS).map(|step| f64::from(step) / f64::from(RAMP_STEPS));
        let ramps = shares.flat_map(|share| [along(&SPEEDS, share), along(&FORCES, share)]);
        let mut colors: Vec<Rgb> =
            [WHITE; 2].into_iter().chain(GROUPS).chain(STRATA).chain(ramps).collect();
        let reserved = colors.len();
        let learnt = NeuQuant::new(1, 256 - reserved, &training);
        colors.extend(learnt.color_map_rgb().as_chunks::<3>().0);
        Self { learnt, colors, reserved, known: vec![UNCHANGED; 1 << 24] }
    }

    fn nearest(&self, color @ [r, g, b]: Rgb) -> u8 {
        let learnt = self.reserved + self.learnt.index_of(&[r, g, b, u8::MAX]);
        let distance = |&entry: &usize| -> u32 {
            color
                .iter()
                .zip(self.colors[entry])
                .map(|(own, other)| u32::from(own.abs_diff(other)).pow(2))
                .sum()
        };
        (usize::from(UNCHANGED) + 1..self.reserved)
            .chain([learnt])
            .min_by_key(distance)
            .unwrap_or(learnt) as u8
    }

    fn entries(&mut self, picture: &Picture) -> Vec<u8> {
        let entry = |&[r, g, b]: &Rgb| {
            let key = u32::from_be_bytes([0, r, g, b]) as usize;
            if self.known[key] == UNCHANGED {
                self.known[key] = self.nearest([r, g, b]);
            }
            self.known[key]
        };
        picture.pixels().iter().map(entry).collect()
    }
}

impl Picture {
    /// Writes a PNG file of 256 colours, whole or not at all.
    pub fn write_png(&self, path: impl AsRef<Path>) -> Result<(), FormatError> {
        write_atomic(path, |out| self.print_png(out))
    }

    /// What [`write_png`](Self::write_png) writes, to a stream.
    pub fn print_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut palette = Palette::new(std::slice::from_ref(self));
        let mut encoder = png::Encoder::new(out, self.width() as u32, self.height() as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.colors.concat());
        encoder.set_compression(png::Compression::Best);
        encoder.set_filter(png::FilterType::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&palette.entries(self))?;
        Ok(writer.finish()?)
    }
}

/// Writes an animated GIF that loops, whole or not at all. The frames must have one size, as those
/// of [`View::draw_series`](super::View::draw_series) do. A GIF shows at most 50 frames a second.
pub fn write_gif(
    path: impl AsRef<Path>,
    frames: &[Picture],
    frames_per_second: f64,
) -> Result<(), FormatError> {
    write_atomic(path, |out| print_gif(out, frames, frames_per_second))
}

/// What [`write_gif`] writes, to a stream.
pub fn print_gif(
    out: &mut dyn Write,
    frames: &[Picture],
    frames_per_second: f64,
) -> io::Result<()> {
    let refuse = |cause: &str| Err(io::Error::other(cause));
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
    animate(out, frames, [width, height], delay).map_err(io::Error::other)
}

fn animate(
    out: &mut dyn Write,
    frames: &[Picture],
    [width, height]: [u16; 2],
    delay: u16,
) -> Result<(), gif::EncodingError> {
    let mut palette = Palette::new(frames);
    let mut encoder = gif::Encoder::new(out, width, height, palette.colors.as_flattened())?;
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
