//! Makes a mask from a plain backdrop, shadows and all, and cuts the frame to the thing.
//!
//! The backdrop is a smooth surface through the border's colours. A pixel is backdrop if it is close
//! to that, or is a darker shade of it that can be reached from the border without crossing an edge.

use super::{Frame, Mask, Purpose, Region, luma, range, without_hot_pixels};
use crate::algebra::{Matrix, add_scaled, dot, median, svd};
use crate::shape::Size;

/// A pixel is close to the backdrop within this share of the picture's brightest value, or within
/// so many times the backdrop's usual deviation. Less keeps JPEG's halos; more eats dark parts.
const CLOSE: f32 = 0.07;
const CLOSE_IN_DEVIATIONS: f32 = 4.0;
/// A backdrop that needs more room than this is not plain, nor is one that holds less of the border.
const MOST_ROOM: f32 = 0.25;
const LEAST_OF_BORDER: f32 = 0.6;
/// A shadow keeps at least this share of the backdrop's light.
const DEEPEST_SHADOW: f32 = 0.35;
/// A shadow fades over the picture's long side no faster than this many times the backdrop's
/// brightness. A grey thing's outline is far steeper.
const STEEPEST_SHADOW: f32 = 9.0;
/// Pieces under this share of the largest are dust.
const DUST: f32 = 0.1;
/// An enclosed patch is a hole if it is this much closer to the backdrop than it has to be, and has
/// this share of the thing's area. Others are parts that happen to be of a similar colour.
const HOLE_CLOSENESS: f32 = 0.25;
const SMALLEST_HOLE: f32 = 0.01;
/// A query is cut out only if it is a photograph and no crop: so large, and at most so much thing.
const SMALLEST_PHOTOGRAPH: usize = 32;
const FULLEST_PHOTOGRAPH: f64 = 0.6;

type Colour = [f32; 3];

/// Whether a query of this size could be a photograph with a backdrop.
pub(super) fn is_worth_trying(size: Size) -> bool {
    size.short_side() >= SMALLEST_PHOTOGRAPH
}

/// The frame as it is, if it has no plain backdrop.
pub(super) fn cut_out(frame: Frame, purpose: Purpose) -> Frame {
    let found = frame.mask.clone().or_else(|| mask_of(&frame));
    let Some((mask, [rows, cols])) =
        found.and_then(|mask| extent(&mask, frame.size()).map(|extent| (mask, extent)))
    else {
        return frame;
    };
    let size = Size::new(rows.len(), cols.len());
    let is_crop = size.pixels() as f64 > FULLEST_PHOTOGRAPH * frame.size().pixels() as f64;
    if purpose != Purpose::Sample && frame.mask.is_none() && is_crop {
        return frame;
    }
    let channels = frame.shape.channels;
    let width = frame.size().width;
    let kept = || rows.clone().flat_map(|y| cols.clone().map(move |x| y * width + x));
    let mut values = Vec::with_capacity(size.pixels() * channels);
    for at in kept() {
        let is_shown = frame.mask.is_some() || mask.opacity[at] > 0;
        let pixel = &frame.values[at * channels..][..channels];
        values.extend(pixel.iter().map(|&value| if is_shown { value } else { mask.backdrop }));
    }
    let inner = Region { left: cols.start as f64, top: rows.start as f64, ..Region::of(size) };
    let place = frame.place.part(inner, frame.size());
    let mask = Some(Mask { opacity: kept().map(|at| mask.opacity[at]).collect(), ..mask });
    Frame {
        shape: size.with_channels(channels),
        native: place.size(),
        values,
        mask,
        place,
        ..frame
    }
}

/// The rows and columns that hold the thing.
fn extent(mask: &Mask, size: Size) -> Option<[std::ops::Range<usize>; 2]> {
    let shown = || (0..size.pixels()).filter(|&at| mask.opacity[at] > 127);
    let span =
        |of: &dyn Fn(usize) -> usize| Some(shown().map(of).min()?..shown().map(of).max()? + 1);
    Some([span(&|at| at / size.width)?, span(&|at| at % size.width)?])
}

fn mask_of(frame: &Frame) -> Option<Mask> {
    let size = frame.size();
    let values = without_hot_pixels(frame.values(), frame.is_deep());
    let brightest = range(&values).1;
    let colours: Vec<Colour> =
        super::recoloured(values.into_owned(), frame.shape.channels, 3).as_chunks().0.to_vec();
    let border: Vec<usize> =
        (0..size.pixels()).filter(|&at| neighbours(at, size).count() < 4).collect();
    let backdrop = backdrop(&colours, &border, size)?;
    let distances: Vec<f32> =
        colours.iter().zip(&backdrop).map(|(&a, &b)| distance(a, b)).collect();
    let deviation = median(border.iter().map(|&at| distances[at]))?;
    let room = (CLOSE * brightest).max(CLOSE_IN_DEVIATIONS * deviation);
    let is_close = |at: usize| distances[at] <= room;
    let plain_border: Vec<usize> = border.iter().copied().filter(|&at| is_close(at)).collect();
    if room > MOST_ROOM * brightest
        || (plain_border.len() as f32) < LEAST_OF_BORDER * border.len() as f32
    {
        return None;
    }

    let is_shade = |at: usize| {
        let light = luma(colours[at]) / luma(backdrop[at]).max(f32::MIN_POSITIVE);
        (DEEPEST_SHADOW..1.0).contains(&light)
            && distance(colours[at], backdrop[at].map(|value| value * light)) <= room
    };
    let gentle = STEEPEST_SHADOW / size.height.max(size.width) as f32;
    let is_gentle = |at: usize| {
        let most = (gentle * luma(backdrop[at])).min(room).max(CLOSE_IN_DEVIATIONS * deviation);
        neighbours(at, size).all(|other| distance(colours[at], colours[other]) <= most)
    };
    let mut is_backdrop = vec![false; size.pixels()];
    flood(plain_border, size, &mut is_backdrop, |at| is_close(at) || is_shade(at) && is_gentle(at));
    // The last pixels of a shadow touch the thing, so the step beside them is not gentle.
    let rim = (0..size.pixels()).filter(|&at| {
        is_shade(at) && neighbours(at, size).any(|other| is_backdrop[other] && !is_close(other))
    });
    rim.collect::<Vec<_>>().into_iter().for_each(|at| is_backdrop[at] = true);

    let pieces = patches(size, |at| !is_backdrop[at]);
    let largest = pieces.iter().map(Vec::len).max()? as f32;
    let mut opacity = vec![0; size.pixels()];
    for piece in pieces.iter().filter(|piece| piece.len() as f32 >= DUST * largest) {
        piece.iter().for_each(|&at| opacity[at] = 255);
    }
    for patch in patches(size, |at| opacity[at] > 0 && is_close(at)) {
        let usual = median(patch.iter().map(|&at| distances[at]))?;
        if patch.len() as f32 >= SMALLEST_HOLE * largest
            && usual <= (HOLE_CLOSENESS * room).max(2.0 * deviation)
        {
            patch.iter().for_each(|&at| opacity[at] = 0);
        }
    }
    let white = if frame.is_deep() { brightest } else { 255.0 };
    let is_light = luma(backdrop[0]) > white / 2.0;
    Some(Mask { opacity: opacity.into(), white, backdrop: if is_light { white } else { 0.0 } })
}

/// The colour that the backdrop would have at each pixel: a slope and a vignette, fitted to those
/// pixels of the border that are nearest to its usual colour.
fn backdrop(colours: &[Colour], border: &[usize], size: Size) -> Option<Vec<Colour>> {
    const TERMS: usize = 4;
    /// Mixtures of terms that the border says so little about are left out.
    const UNDETERMINED: f64 = 0.03;
    let usual = [0, 1, 2].map(|c| median(border.iter().map(|&at| colours[at][c])).unwrap_or(0.0));
    let reach = 3.0 * median(border.iter().map(|&at| distance(colours[at], usual)))?;
    let plain: Vec<usize> =
        border.iter().copied().filter(|&at| distance(colours[at], usual) <= reach).collect();
    let terms = |at: usize| {
        let x = (at % size.width) as f64 / size.width as f64 - 0.5;
        let y = (at / size.width) as f64 / size.height as f64 - 0.5;
        [1.0, x, y, x * x + y * y]
    };
    let design = svd(&Matrix::from_fn(plain.len(), TERMS, |i, term| terms(plain[i])[term])).ok()?;
    let weights = [0, 1, 2].map(|c| {
        let observed: Vec<f64> = plain.iter().map(|&at| colours[at][c].into()).collect();
        let mut weights = [0.0; TERMS];
        let directions = design.left.each_row().zip(design.right.each_row()).zip(&design.values);
        for ((left, right), &value) in
            directions.filter(|(_, value)| **value > UNDETERMINED * design.values[0])
        {
            add_scaled(&mut weights, dot(left, &observed) / value, right);
        }
        weights
    });
    Some(
        (0..size.pixels())
            .map(|at| (terms(at), weights))
            .map(|(terms, weights)| {
                weights.map(|weights| {
                    (0..TERMS).map(|term| weights[term] * terms[term]).sum::<f64>() as f32
                })
            })
            .collect(),
    )
}

fn distance(a: Colour, b: Colour) -> f32 {
    (0..3).map(|c| (a[c] - b[c]).abs()).fold(0.0, f32::max)
}

fn neighbours(at: usize, size: Size) -> impl Iterator<Item = usize> {
    let x = at % size.width;
    let sideways = [(x > 0).then(|| at - 1), (x + 1 < size.width).then_some(at + 1)];
    let upright =
        [at.checked_sub(size.width), Some(at + size.width).filter(|&below| below < size.pixels())];
    sideways.into_iter().chain(upright).flatten()
}

/// Marks and returns `seeds`, and all pixels that can be reached from them over ones that `admit`.
fn flood(
    mut seeds: Vec<usize>,
    size: Size,
    is_marked: &mut [bool],
    admits: impl Fn(usize) -> bool,
) -> Vec<usize> {
    seeds.iter().for_each(|&at| is_marked[at] = true);
    let mut next = 0;
    while let Some(&at) = seeds.get(next) {
        next += 1;
        for other in neighbours(at, size) {
            if !is_marked[other] && admits(other) {
                is_marked[other] = true;
                seeds.push(other);
            }
        }
    }
    seeds
}

/// The connected sets of pixels that `belong`.
fn patches(size: Size, belongs: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    let mut is_marked = vec![false; size.pixels()];
    let patch = |at: usize| {
        (!is_marked[at] && belongs(at)).then(|| flood(vec![at], size, &mut is_marked, &belongs))
    };
    (0..size.pixels()).filter_map(patch).collect()
}
