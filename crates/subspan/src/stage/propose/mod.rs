//! Places in a whole picture that may hold something known.
//!
//! The picture is shrunk until a thing of some size would span 16 pixels, and described by a grid of
//! cells. Each window of 8×8 cells is then held against the gallery's templates. That is done at three
//! sizes an octave, a tile at a time, so memory does not grow with the picture.

mod canvas;
mod cells;
mod clutter;
mod filters;
mod scan;
mod templates;

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use canvas::{Canvas, Grid};
use cells::{REACH, SPAN, WINDOW};
use filters::{Families, Family};
use templates::filling;

use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::{Channels, Picture, Region};
use crate::parallel;
use crate::shape::Size;

/// The fit makes up for the 12% that a thing may then be off.
const SIZES_AN_OCTAVE: f64 = 3.0;
/// A thinner window shows too little.
const LEAST_SHORT_SIDE: f64 = 5.0;
/// The most pixels along a side of a tile, without its margin.
const TILE: usize = 512;
/// A window that scores less than this is not worth keeping. Clutter scores 0 ± 1 with one template.
const LEAST_SCORE: f32 = 3.0;
/// The share of a thing that must lie within the picture.
const LEAST_INSIDE: f64 = 0.7;

/// A box that may hold something known.
#[derive(Clone, Copy)]
pub(crate) struct Proposal {
    pub region: Region,
    /// How far it stands out from clutter, in deviations.
    pub score: f32,
}

/// The proposals for a picture, best first, and how many windows they were chosen from.
pub(crate) struct Proposals {
    pub best_first: Vec<Proposal>,
    pub windows: f64,
}

/// One size of one family's windows.
struct Level<'a> {
    family: &'a Family,
    /// A window's width and height, in the picture's pixels.
    window: [f64; 2],
}

/// The picture, or a copy that has been halved some times.
struct Octave<'a> {
    picture: Picture<'a>,
    black_and_white: [f32; 2],
    halvings: i32,
}

/// `sizes` are those of the things' long sides.
pub(crate) fn propose(
    catalog: Catalog<'_>,
    picture: &Picture<'_>,
    sizes: RangeInclusive<f64>,
) -> Result<Proposals> {
    let families = Families::of(catalog)?;
    let mut levels: Vec<Level<'_>> =
        families.0.iter().flat_map(|family| Level::all(family, picture.size(), &sizes)).collect();
    let windows = levels
        .iter()
        .map(|level| {
            (picture.size().pixels() * WINDOW * WINDOW) as f64 / (level.window[0] * level.window[1])
        })
        .sum();
    let mut octave = Octave {
        picture: picture.borrowed(),
        black_and_white: picture.black_and_white(),
        halvings: 0,
    };
    let mut best_first = Vec::new();
    while !levels.is_empty() {
        let (now, later): (Vec<_>, Vec<_>) =
            levels.into_iter().partition(|level| level.halvings() == octave.halvings);
        let (found, halved) = octave.search(&now, !later.is_empty())?;
        best_first.extend(found);
        (levels, octave) = (later, halved.unwrap_or(octave));
    }
    let whole = Region::of(picture.size());
    best_first
        .retain(|found| found.region.common_area(whole) >= LEAST_INSIDE * found.region.area());
    best_first.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Proposals { best_first, windows })
}

impl<'a> Level<'a> {
    fn all(family: &'a Family, picture: Size, sizes: &RangeInclusive<f64>) -> Vec<Self> {
        let stretch = 2f64.powi(family.squash);
        let shape = [stretch.min(1.0), (1.0 / stretch).min(1.0)];
        // A thing's box, where its window's long side is 1.
        let boxes = || {
            family
                .aspects
                .iter()
                .map(|&aspect| [0, 1].map(|axis| shape[axis] * f64::from(filling(aspect)[axis])))
        };
        let long_sides = || boxes().map(|[width, height]| width.max(height));
        let fitting = boxes().map(|[width, height]| {
            (picture.width as f64 / width).min(picture.height as f64 / height)
        });
        let least = (sizes.start() / long_sides().fold(0.0, f64::max))
            .max(LEAST_SHORT_SIDE / shape[0].min(shape[1]));
        let most =
            (sizes.end() / long_sides().fold(1.0, f64::min)).min(fitting.fold(0.0, f64::max));
        if most < least {
            return Vec::new();
        }
        let count = (SIZES_AN_OCTAVE * (most / least).log2() - 0.01).ceil().max(1.0);
        let level = |number: usize| {
            let long_side = least * (most / least).powf((number as f64 + 0.5) / count);
            Self { family, window: shape.map(|share| share * long_side) }
        };
        (0..count as usize).map(level).collect()
    }

    /// How often the picture can be halved before this level is taken from it.
    fn halvings(&self) -> i32 {
        (self.window[0].min(self.window[1]) / SPAN as f64).log2().max(0.0) as i32
    }
}

impl Octave<'_> {
    /// Also makes the next octave, if it is wanted.
    fn search(
        &self,
        levels: &[Level<'_>],
        wants_next: bool,
    ) -> Result<(Vec<Proposal>, Option<Octave<'static>>)> {
        let size = self.picture.size();
        // Tiles start on even pixels, so that their halves join up.
        let [height, width] = [size.height, size.width]
            .map(|side| side.div_ceil(side.div_ceil(TILE)).next_multiple_of(2));
        let half = Size::new(size.height.div_ceil(2), size.width.div_ceil(2));
        let tiles = (0..size.height).step_by(height).flat_map(|top| {
            let tile = move |left: usize| {
                (
                    [left, top],
                    Size::new(height.min(size.height - top), width.min(size.width - left)),
                )
            };
            (0..size.width).step_by(width).map(tile)
        });
        let halved = Mutex::new(vec![[0u16; 3]; if wants_next { half.pixels() } else { 0 }]);
        let found = parallel::map("searching", tiles, |([left, top], core)| {
            // Half a window and a little more lies beyond a window's middle.
            let cells_beyond = (WINDOW / 2 + REACH + 3) as f64;
            let margin = [0, 1].map(|axis| {
                levels
                    .iter()
                    .map(|level| cells_beyond * self.pitch(level)[axis])
                    .fold(1.0, f64::max)
                    .ceil() as usize
            });
            let wide = Size::new(core.height + 2 * margin[1], core.width + 2 * margin[0]);
            let corner = [left as f64 - margin[0] as f64, top as f64 - margin[1] as f64];
            let region = Region::new(corner[0], corner[1], wide.width as f64, wide.height as f64);
            let canvas = Canvas::of(&self.picture.part(region), self.black_and_white);
            if wants_next {
                let rows = canvas.halved(margin, core);
                let mut halved = halved.lock().unwrap_or_else(PoisonError::into_inner);
                for (y, row) in rows.chunks_exact(core.width.div_ceil(2)).enumerate() {
                    halved[(top / 2 + y) * half.width + left / 2..][..row.len()]
                        .copy_from_slice(row);
                }
            }
            Ok(levels
                .iter()
                .flat_map(|level| self.scan(level, &canvas, corner, (margin, core)))
                .collect::<Vec<_>>())
        })?;
        let values = halved.into_inner().unwrap_or_else(PoisonError::into_inner).into_flattened();
        let next = wants_next.then(|| Picture::new(half, Channels::Rgb, values)).transpose()?;
        let next = next.map(|picture| Octave {
            picture,
            black_and_white: [0.0, 255.0],
            halvings: self.halvings + 1,
        });
        Ok((found.concat(), next))
    }

    /// This octave's pixels in a level's cell, along each axis.
    fn pitch(&self, level: &Level<'_>) -> [f64; 2] {
        level.window.map(|side| side / WINDOW as f64 / 2f64.powi(self.halvings))
    }

    /// The windows whose middles lie in a tile. Its canvas starts at `corner`, and has a margin all round.
    fn scan(
        &self,
        level: &Level<'_>,
        canvas: &Canvas,
        corner: [f64; 2],
        (margin, core): ([usize; 2], Size),
    ) -> Vec<Proposal> {
        let pitch = self.pitch(level);
        let cells = |side: usize, axis: usize| {
            2 * (side as f64 / pitch[axis] / 2.0).ceil() as usize + WINDOW
        };
        let start = [0, 1].map(|axis| margin[axis] as f64 - (WINDOW / 2) as f64 * pitch[axis]);
        let grid =
            Grid { size: Size::new(cells(core.height, 1), cells(core.width, 0)), start, pitch };
        let peaks = scan::peaks(&canvas.cells(grid), level.family);
        let proposal = |peak: scan::Peak| {
            let centre = [0, 1].map(|axis| {
                (corner[axis] + start[axis] + peak.centre[axis] * pitch[axis])
                    * 2f64.powi(self.halvings)
            });
            let filling = filling(level.family.aspects[peak.template]);
            Proposal {
                region: Region::around(
                    centre,
                    [0, 1].map(|axis| level.window[axis] * f64::from(filling[axis])),
                ),
                score: peak.score,
            }
        };
        peaks.into_iter().filter(|peak| peak.score >= LEAST_SCORE).map(proposal).collect()
    }
}
