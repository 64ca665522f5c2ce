//! A picture with boxes and captions drawn on it.

use font8x8::{BASIC_FONTS, GREEK_FONTS, LATIN_FONTS, UnicodeFonts};
use image::{Rgb, RgbImage};

use crate::frame::{Picture, Region};
use crate::shape::Size;

const NAMED: Rgb<u8> = Rgb([0, 230, 140]);
const UNNAMED: Rgb<u8> = Rgb([255, 190, 0]);
const INK: Rgb<u8> = Rgb([0; 3]);
/// Rows that are converted at a time, so that a huge picture is never held in floats.
const STRIP: usize = 64;
/// Lines and letters grow by a pixel for so many of the picture's.
const PIXELS_A_STEP: u32 = 1000;
const LETTER: u32 = 8;
const LONGEST_CAPTION: usize = 40;

/// A box to draw.
pub(super) struct Mark {
    pub region: Region,
    pub caption: String,
    pub is_named: bool,
}

/// The first mark is drawn last, and so stays on top.
pub(super) fn drawn(picture: &Picture<'_>, marks: &[Mark]) -> RgbImage {
    let mut canvas = in_bytes(picture);
    let step = 1 + canvas.width().max(canvas.height()) / PIXELS_A_STEP;
    for mark in marks.iter().rev() {
        let colour = if mark.is_named { NAMED } else { UNNAMED };
        let [left, top, width, height] = mark.region.to_array().map(|number| number.round() as i64);
        let line = i64::from(step);
        for y in [top - line, top + height] {
            fill(&mut canvas, [left - line, y, width + 2 * line, line], colour);
        }
        for x in [left - line, left + width] {
            fill(&mut canvas, [x, top, line, height], colour);
        }
        write(&mut canvas, &mark.caption, [left - line, top - line], line, colour);
    }
    canvas
}

fn in_bytes(picture: &Picture<'_>) -> RgbImage {
    let (size, black_and_white) = (picture.size(), picture.black_and_white());
    let mut bytes = picture.rgb_bytes().map_or(Vec::new(), <[u8]>::to_vec);
    for top in (bytes.len() / (3 * size.width)..size.height).step_by(STRIP) {
        let strip = Size::new(STRIP.min(size.height - top), size.width);
        let part = picture.part(Region { top: top as f64, ..Region::of(strip) }).with_channels(3);
        bytes.extend(part.in_bytes(black_and_white));
    }
    RgbImage::from_raw(size.width as u32, size.height as u32, bytes)
        .expect("the strips fill the picture")
}

/// A caption on a band above a corner, moved into the picture if need be. A letter that the font lacks is a `?`.
fn write(canvas: &mut RgbImage, text: &str, [x, y]: [i64; 2], step: i64, colour: Rgb<u8>) {
    let glyph =
        |letter| BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).or(GREEK_FONTS.get(letter));
    let glyphs: Vec<[u8; 8]> = text
        .chars()
        .take(LONGEST_CAPTION)
        .filter_map(|letter| glyph(letter).or(glyph('?')))
        .collect();
    let side = i64::from(LETTER) * step;
    let (width, height) = (side * glyphs.len() as i64 + step, side + 2 * step);
    let (left, top) = (x.min(i64::from(canvas.width()) - width).max(0), (y - height).max(0));
    fill(canvas, [left, top, width, height], colour);
    for (place, rows) in (0..).zip(glyphs) {
        for (row, bits) in (1..).zip(rows) {
            for column in (0..8).filter(|column| bits >> column & 1 == 1) {
                fill(
                    canvas,
                    [left + place * side + (column + 1) * step, top + row * step, step, step],
                    INK,
                );
            }
        }
    }
}

fn fill(canvas: &mut RgbImage, [left, top, width, height]: [i64; 4], colour: Rgb<u8>) {
    let within =
        |start: i64, length: i64, side: u32| start.max(0)..(start + length).min(side.into());
    for y in within(top, height, canvas.height()) {
        for x in within(left, width, canvas.width()) {
            canvas.put_pixel(x as u32, y as u32, colour);
        }
    }
}
