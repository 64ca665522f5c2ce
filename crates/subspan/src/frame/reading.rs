//! A picture becomes a frame, by a gallery's settings.

use std::sync::Arc;

use super::picture::{Channels, Picture, Region, Values, with_values};
use super::{
    Background, Frame, Mask, Sensor, Settings, cut_out, range, transparency, trim,
    without_hot_pixels,
};
use crate::algebra::lanes::vectorised;
use crate::projection::{Kernel, Projection};
use crate::shape::Size;

/// Trimming and cutting out look at the picture this large, so that a small thing in a wide border
/// keeps its detail.
const WORKING_SIDE: usize = 512;
/// Channels that differ by less than this share of a picture's range are grey saved as colour.
const GREY_TOLERANCE: f32 = 0.015;
/// How far a box's surroundings reach, as a share of its side. The fit rarely looks further.
const SURROUNDINGS: f64 = 0.3;
/// They are kept at up to this size, which leaves the box half as large again as the largest form.
const SURROUNDINGS_SIDE: usize = 56;

/// What a frame is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Sample,
    /// A query that may be fitted.
    Query,
    /// A query that is taken as it is cut.
    ExactQuery,
}

impl Settings {
    /// Makes a picture, or its box, opaque, grey or RGB, and at most `detail` pixels along each axis.
    pub fn frame(&self, picture: &Picture<'_>) -> Frame {
        self.read(picture, Purpose::Query)
    }

    pub(crate) fn read(&self, picture: &Picture<'_>, purpose: Purpose) -> Frame {
        let Some(region) = picture.focus else {
            return self.read_whole(picture, Region::of(picture.size()), purpose);
        };
        let mut frame = self.read_whole(&picture.cut(region), region, purpose);
        if purpose == Purpose::Query && frame.place == region && frame.mask.is_none() {
            frame.surroundings = Some(Arc::new(self.surroundings(picture, region)));
        }
        frame
    }

    /// Reads whole pixels of a scene, of which only the `part` that lies at `place` is at hand.
    #[cfg(feature = "input")]
    pub(crate) fn read_in_part(
        &self,
        part: &Picture<'_>,
        place: Region,
        region: Region,
        purpose: Purpose,
    ) -> Frame {
        let moved = |region: Region, sign: f64| Region {
            left: region.left + sign * place.left,
            top: region.top + sign * place.top,
            ..region
        };
        let mut frame =
            self.read(&Picture { focus: Some(moved(region, -1.0)), ..part.borrowed() }, purpose);
        frame.place = moved(frame.place, 1.0);
        frame.surroundings.iter_mut().for_each(|wider| Arc::make_mut(wider).place = place);
        frame
    }

    /// `place` is where the picture lies in a larger one.
    fn read_whole(&self, picture: &Picture<'_>, place: Region, purpose: Purpose) -> Frame {
        let cuts_out =
            self.cut_out && (purpose == Purpose::Sample || cut_out::is_worth_trying(picture.size));
        let frame = if self.trim || cuts_out {
            let long_side = picture.size.height.max(picture.size.width) as f64;
            let factor = (WORKING_SIDE.max(self.detail) as f64 / long_side).min(1.0);
            let mut frame = self.upright(picture, picture.size.scaled(factor), place);
            if cuts_out {
                frame = cut_out::cut_out(frame, purpose);
            }
            if self.trim {
                frame = trim::trimmed(frame);
            }
            frame.capped(self.detail, Kernel::Bicubic)
        } else {
            self.upright(picture, picture.size.capped(Size::new(self.detail, self.detail)), place)
        };
        Frame { recipe: Some(self.recipe_for(purpose, frame.mask.is_some())), ..frame }
    }

    /// A query that was not cut out has had less done to it than a sample would.
    fn recipe_for(&self, purpose: Purpose, has_mask: bool) -> u64 {
        self.recipe() ^ u64::from(self.cut_out && purpose != Purpose::Sample && !has_mask)
    }

    pub(crate) fn has_read(&self, frame: &Frame, purpose: Purpose) -> bool {
        [self.recipe(), self.recipe_for(purpose, frame.mask.is_some())]
            .map(Some)
            .contains(&frame.recipe)
    }

    /// `frame` as these settings would have read it, or `None` if they did. Everything that reaches a
    /// gallery passes here, so there is no way round its settings.
    pub(crate) fn conformed(&self, frame: &Frame, purpose: Purpose) -> Option<Frame> {
        if self.has_read(frame, purpose) {
            return None;
        }
        let (channels, values): (_, Values<'_>) = match (&frame.mask, frame.shape.channels) {
            (None, count) => {
                (if count == 1 { Channels::Grey } else { Channels::Rgb }, frame.values().into())
            }
            (Some(mask), count) => {
                let values = mask.uncomposited(
                    frame,
                    |value| value,
                    |opacity| f32::from(opacity) / 255.0 * mask.white,
                );
                (if count == 1 { Channels::GreyAlpha } else { Channels::Rgba }, values.into())
            }
        };
        let picture = Picture::new(frame.size(), channels, values).ok()?;
        let read = self.read_whole(&picture, frame.place, purpose);
        Some(Frame { sensor: frame.sensor, ..read })
    }

    fn upright(&self, picture: &Picture<'_>, size: Size, place: Region) -> Frame {
        let frame = match transparency::flattened(picture, self.background) {
            None => shrunk(picture, size),
            Some((opaque, mask)) => {
                let unit = unit_of(picture);
                let mask = mask.map(|mask| Mask {
                    white: mask.white / unit,
                    backdrop: mask.backdrop / unit,
                    ..mask.resized(picture.size, size)
                });
                Frame { mask, ..shrunk(&opaque, size) }
            }
        };
        let sensor = Sensor { bits: picture.depth(), has_colour: picture.channels.has_colour() };
        Frame { sensor, place, native: place.size(), ..picture.orientation.upright(frame) }
    }

    /// The box and what lies around it, as far as the picture goes.
    fn surroundings(&self, picture: &Picture<'_>, region: Region) -> Frame {
        let place = region.with_surroundings(picture.size());
        let wider = picture.cut(place);
        self.upright(
            &wider,
            wider.size.capped(Size::new(SURROUNDINGS_SIDE, SURROUNDINGS_SIDE)),
            place,
        )
    }
}

impl Region {
    /// These whole pixels and those that the fit may look at, within a picture of this `size`.
    pub(crate) fn with_surroundings(self, size: Size) -> Self {
        let widened = |start: f64, length: f64, side: usize| {
            let margin = (SURROUNDINGS * length).ceil() + 1.0;
            let first = (start - margin).max(0.0);
            (first, (start + length + margin).min(side as f64) - first)
        };
        let (left, width) = widened(self.left, self.width, size.width);
        let (top, height) = widened(self.top, self.height, size.height);
        Self::new(left, top, width, height)
    }
}

impl Picture<'_> {
    /// Some whole pixels of a scene, upright and opaque. Past its edge, the edge is repeated.
    pub(crate) fn part(&self, region: Region) -> Frame {
        self.cut(region).at_size(region.size())
    }

    /// The whole scene, upright and opaque, at a size.
    pub(crate) fn at_size(&self, size: Size) -> Frame {
        let plain = Settings { background: Background::Colour([255; 3]), ..Settings::default() };
        // Turning by a right angle exchanges the sides either way round.
        plain.upright(self, self.orientation.size(size), Region::of(self.size()))
    }

    /// The values of a [`part`](Self::part) that stand for black and for white. A deep picture may use
    /// little of its range.
    pub(crate) fn black_and_white(&self) -> [f32; 2] {
        if self.depth() == 8 {
            return [0.0, 255.0];
        }
        let whole = self.at_size(self.size().capped(Size::new(WORKING_SIDE, WORKING_SIDE)));
        let (low, high) = range(&without_hot_pixels(whole.values(), true));
        [low, if high > low { high } else { low + 1.0 }]
    }
}

/// The picture's value that becomes 1 in a frame.
fn unit_of(picture: &Picture<'_>) -> f32 {
    if matches!(picture.values, Values::U16(_)) { 257.0 } else { 1.0 }
}

fn shrunk(picture: &Picture<'_>, size: Size) -> Frame {
    let channels = picture.channels.count();
    let mut values =
        with_values!(&picture.values, values => resample(values, picture.size, channels, size));
    let unit = unit_of(picture);
    if unit != 1.0 {
        values.iter_mut().for_each(|value| *value /= unit);
    }
    if picture.channels.is_blue_first() {
        values.as_chunks_mut::<3>().0.iter_mut().for_each(|pixel| pixel.reverse());
    }
    if channels == 3 {
        let (low, high) = range(&without_hot_pixels(&values, picture.depth() > 8));
        let near = |a: f32, b: f32| (a - b).abs() <= GREY_TOLERANCE * (high - low);
        let pixels = values.as_chunks::<3>().0;
        if pixels.iter().all(|&[r, g, b]| near(r, g) && near(b, g)) {
            return Frame::from_parts(
                size.with_channels(1),
                picture.size,
                pixels.iter().map(|pixel| pixel[1]).collect(),
            );
        }
    }
    Frame::from_parts(size.with_channels(channels), picture.size, values)
}

fn resample<T: Copy + PartialOrd + Into<f32>>(
    values: &[T],
    from: Size,
    channels: usize,
    to: Size,
) -> Vec<f32> {
    if from == to {
        return vectorised(
            #[inline(always)]
            || values.iter().map(|&value| value.into()).collect(),
        );
    }
    // Cubic weights overshoot, and a black background must stay black.
    let (low, high) = range(values);
    let mut shrunk = Projection::new(Kernel::Bicubic, from, to).apply(values, channels);
    shrunk.iter_mut().for_each(|value| *value = value.clamp(low, high));
    shrunk
}
