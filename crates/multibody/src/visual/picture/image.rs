//! Pixels in memory.

/// Red, green and blue.
pub(super) type Rgb = [u8; 3];

pub(super) const WHITE: Rgb = [255; 3];

/// `from` with this share of `to` mixed in.
pub(super) fn blend(from: Rgb, to: Rgb, share: f32) -> Rgb {
    let mix = |from: f32, to: f32| (from + (to - from) * share).round() as u8;
    [0, 1, 2].map(|channel| mix(from[channel].into(), to[channel].into()))
}

/// A drawing on white.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: usize,
    pixels: Vec<Rgb>,
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture({} × {})", self.width, self.height())
    }
}

impl Picture {
    pub(super) fn blank(width: usize, height: usize) -> Self {
        Self { width: width.max(1), pixels: vec![WHITE; width.max(1) * height.max(1)] }
    }

    /// The pictures in rows of `columns`, each at the bottom of a cell that would hold any of them.
    pub fn grid(pictures: &[Picture], columns: usize) -> Self {
        let columns = columns.min(pictures.len()).max(1);
        let [width, height] = largest(pictures);
        let mut grid = Self::blank(columns * width, pictures.len().div_ceil(columns) * height);
        for (index, picture) in pictures.iter().enumerate() {
            let left = index % columns * width + (width - picture.width) / 2;
            grid.paste(picture, left, (index / columns + 1) * height - picture.height());
        }
        grid
    }

    /// In pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// In pixels.
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// Red, green and blue, row by row from the top left.
    pub fn pixels(&self) -> &[[u8; 3]] {
        &self.pixels
    }

    pub(super) fn pixels_mut(&mut self) -> &mut [Rgb] {
        &mut self.pixels
    }

    /// `picture` must fit.
    pub(super) fn paste(&mut self, picture: &Picture, left: usize, top: usize) {
        let rows = self.pixels.chunks_mut(self.width).skip(top);
        for (row, source) in rows.zip(picture.pixels.chunks(picture.width)) {
            row[left..left + source.len()].copy_from_slice(source);
        }
    }

    /// Mixes `color` into a pixel, if there is one at this place.
    pub(super) fn tint(&mut self, [column, row]: [usize; 2], color: Rgb, share: f32) {
        if let Some(pixel) =
            self.pixels.get_mut(row * self.width + column).filter(|_| column < self.width)
        {
            *pixel = blend(*pixel, color, share);
        }
    }
}

/// The greatest width and the greatest height.
pub(super) fn largest(pictures: &[Picture]) -> [usize; 2] {
    [Picture::width, Picture::height].map(|side| pictures.iter().map(side).max().unwrap_or(1))
}
