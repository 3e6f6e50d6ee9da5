//! The pictures and the VTK series of `signorini simulate`.

use std::path::{Path, PathBuf};

use super::flags::count;
use super::series::{Found, Span};
use super::{Error, progress};
use crate::formats::FormatError;
use crate::formats::io::{Outputs, check_writable};
use crate::multibody::Simulation;
use crate::multibody::visual::{Coloring, Snapshot, View, VtkSeries, print_gif};

/// Smaller than a still picture, to keep the file small.
const GIF_SIZE: u32 = 480;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
#[command(group = clap::ArgGroup::new("drawn").multiple(true))]
#[command(group = clap::ArgGroup::new("series").multiple(true))]
pub(super) struct VisualFlags {
    /// Draw the last state.
    #[arg(long, value_name = "FILE", group = "drawn")]
    png: Option<PathBuf>,
    /// Draw the steps that this command takes as an animation.
    #[arg(long, value_name = "FILE", groups = ["drawn", "series"])]
    gif: Option<PathBuf>,
    /// Write the run for ParaView, which opens DIR/series.pvd.
    #[arg(long, value_name = "DIR", group = "series")]
    vtk: Option<PathBuf>,
    /// The most frames after the first, for --gif and --vtk.
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = count, requires = "series")]
    frames: u64,
    /// Frames of the animation per second.
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=50), requires = "gif")]
    fps: u8,
    /// What the colours mean.
    #[arg(long, alias = "colour", value_enum, default_value = "group", requires = "drawn")]
    color: Color,
    /// Cut away the half of the bodies nearer the camera.
    #[arg(long, requires = "drawn")]
    section: bool,
    /// Where the camera stands, in degrees; 0,0 looks along +y [default: 30,22; 0,12 for a section].
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = angles, allow_hyphen_values = true, requires = "drawn")]
    view: Option<[f64; 2]>,
    /// The longer side in pixels [default: 900; 480 for an animation].
    #[arg(long, value_name = "PIXELS", value_parser = pixels, requires = "drawn")]
    size: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Color {
    /// A colour for each group of bodies.
    Group,
    /// From blue at rest to yellow.
    Speed,
    /// Stripes by height at the start, which show how a pile has flowed.
    Layers,
    /// Force chains: a rod for each contact, as thick as its force, within bodies of glass.
    Forces,
}

fn angles(text: &str) -> Result<[f64; 2], &'static str> {
    let angle = |word: &str| word.trim().parse().ok().filter(|angle: &f64| angle.is_finite());
    let both =
        text.split_once(',').and_then(|(first, second)| Some([angle(first)?, angle(second)?]));
    both.ok_or("it must be two angles with a comma between them, such as 30,20")
}

fn pixels(text: &str) -> Result<u32, String> {
    let size = text.parse().ok().filter(|size| View::SIZES.contains(size));
    size.ok_or_else(|| format!("it must be from {} to {}", View::SIZES.start(), View::SIZES.end()))
}

/// Follows a run, and draws when it ends.
pub(super) struct Recorder<'a> {
    flags: &'a VisualFlags,
    outputs: &'a Outputs,
    /// Steps between frames.
    period: u64,
    /// The step of the last frame.
    framed: u64,
    series: Option<VtkSeries>,
    snapshots: Vec<Snapshot>,
}

impl VisualFlags {
    /// The folder of the VTK series.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.vtk.as_deref()
    }

    /// Every file that the run may replace or delete. Fails if a picture cannot be written once the
    /// folder `out` has been made.
    pub(super) fn files(
        &self,
        outputs: &Outputs,
        out: Option<&Path>,
        span: Span,
    ) -> Result<Vec<PathBuf>, FormatError> {
        let mut files = Vec::new();
        for (path, kind) in [(&self.png, "png"), (&self.gif, "gif")] {
            let Some(path) = path else { continue };
            if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case(kind)) {
                return Err(FormatError::new(path, format!("--{kind} writes a .{kind} file")));
            }
            if out.is_none_or(Path::is_dir) {
                check_writable(path)?;
            }
            files.push(path.clone());
        }
        if let Some(folder) = &self.vtk {
            files.extend(self.find_frames(outputs, folder, span)?.in_the_way);
            files.push(folder.join(VtkSeries::INDEX));
        }
        Ok(files)
    }

    fn find_frames(
        &self,
        outputs: &Outputs,
        folder: &Path,
        span: Span,
    ) -> Result<Found, FormatError> {
        let is_due = |step: u64| step.is_multiple_of(self.period(span)) || step == span.last;
        Found::new(outputs, folder, &["vtu"], span, is_due)
    }

    /// The steps between frames.
    fn period(&self, span: Span) -> u64 {
        span.last.div_ceil(self.frames.max(1)).max(1)
    }

    /// Starts with a frame of the present state.
    pub(super) fn start<'a>(
        &'a self,
        outputs: &'a Outputs,
        simulation: &Simulation,
        span: Span,
        with_forces: bool,
    ) -> Result<Recorder<'a>, Error> {
        self.png.iter().chain(&self.gif).try_for_each(check_writable)?;
        let (period, snapshots) = (self.period(span), Vec::new());
        let mut recorder =
            Recorder { flags: self, outputs, period, framed: 0, series: None, snapshots };
        recorder.add_frame(simulation)?;
        if let Some(folder) = &self.vtk {
            self.find_frames(outputs, folder, span)?.clear(outputs)?;
            let series = VtkSeries::new(outputs.clone(), folder)?;
            let series = if with_forces { series.with_forces() } else { series };
            recorder.series.insert(series).go_on(simulation)?;
        }
        Ok(recorder)
    }

    fn view(&self) -> View {
        let view = View::default().section(self.section).coloring(match self.color {
            Color::Group => Coloring::Group,
            Color::Speed => Coloring::Speed,
            Color::Layers => Coloring::Layers,
            Color::Forces => Coloring::Forces,
        });
        let view = self.size.into_iter().fold(view, View::size);
        self.view
            .into_iter()
            .fold(view, |view, [azimuth, elevation]| view.seen_from(azimuth, elevation))
    }
}

impl Recorder<'_> {
    pub(super) fn record(&mut self, simulation: &Simulation) -> Result<(), Error> {
        match simulation.steps().is_multiple_of(self.period) {
            true => self.add_frame(simulation),
            false => Ok(()),
        }
    }

    pub(super) fn finish(mut self, simulation: &Simulation) -> Result<(), Error> {
        if simulation.steps() != self.framed {
            self.add_frame(simulation)?;
        }
        let (flags, _spinner) = (self.flags, progress::spinner("drawing"));
        if let Some(path) = &flags.png {
            self.outputs.write(path, |out| flags.view().draw(simulation).print_png(out))?;
        }
        if let Some(path) = &flags.gif {
            let view = flags.view().size(flags.size.unwrap_or(GIF_SIZE));
            let frames = view.draw_series(simulation.scene(), &self.snapshots);
            self.outputs.write(path, |out| print_gif(out, &frames, flags.fps.into()))?;
        }
        Ok(())
    }

    fn add_frame(&mut self, simulation: &Simulation) -> Result<(), Error> {
        self.framed = simulation.steps();
        let take = match self.flags.color {
            Color::Forces => Snapshot::with_forces,
            _ => Snapshot::of,
        };
        self.snapshots.extend(self.flags.gif.as_ref().map(|_| take(simulation)));
        Ok(self.series.as_ref().map_or(Ok(()), |series| series.write(simulation))?)
    }
}
