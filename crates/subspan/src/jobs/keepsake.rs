//! The exact sample, carried inside the PNG file that shows it.
//!
//! Eight bits round a sample, and reading a picture again would trim it again. So an exported file
//! holds its sample in a private chunk, and enrols as that very sample for as long as its pixels are
//! untouched. The chunk's name tells editors to drop it when they change the picture.

use image::ImageFormat;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::digest::join;
use crate::error::Result;
use crate::frame::{Mask, Sensor, Settings};
use crate::input::decode::png::{FRAMING_BYTES, find_chunk};
use crate::input::decode::{Format, Opened};
use crate::sample::Sample;
use crate::shape::Size;

const KIND: &[u8; 4] = b"spAN";
/// The little-endian 64-bit words before the levels and the mask.
const WORDS: usize = 14;

/// A PNG file of a sample that was read with `settings`.
pub(super) fn png_of(sample: &Sample, settings: &Settings) -> Result<Vec<u8>> {
    let mut png = sample.frame().to_png()?;
    let end = png.split_off(png.len() - FRAMING_BYTES);
    let bits = |value: f32| u64::from(value.to_bits());
    let mask = sample.mask.as_ref();
    let words: [u64; WORDS] = [
        seal(&png, settings),
        (sample.digest >> 64) as u64,
        sample.digest as u64,
        sample.shape.size.height as u64,
        sample.shape.size.width as u64,
        sample.shape.channels as u64,
        sample.native.height as u64,
        sample.native.width as u64,
        bits(sample.offset),
        bits(sample.step),
        sample.sensor.bits as u64,
        sample.sensor.has_colour.into(),
        mask.map_or(0, |mask| bits(mask.white)),
        mask.map_or(0, |mask| bits(mask.backdrop)),
    ];
    let opacity = mask.map_or(&[][..], |mask| &mask.opacity);
    let chunk =
        [KIND, words.map(u64::to_le_bytes).as_flattened(), &sample.levels, opacity].concat();
    let length = (chunk.len() - KIND.len()) as u32;
    Ok([&png[..], &length.to_be_bytes(), &chunk, &crc32fast::hash(&chunk).to_be_bytes(), &end]
        .concat())
}

/// The sample in a file, if it has one that goes with its pixels and with `settings`.
pub(super) fn find(opened: &mut Opened<'_>, settings: &Settings) -> Result<Option<Sample>> {
    if opened.format != Format::Raster(ImageFormat::Png) {
        return Ok(None);
    }
    Ok(find_chunk(opened.bytes()?, KIND)
        .and_then(|(chunk, before)| read(chunk, seal(before, settings), settings)))
}

fn seal(picture: &[u8], settings: &Settings) -> u64 {
    xxh3_64_with_seed(picture, settings.recipe())
}

fn read(chunk: &[u8], expected_seal: u64, settings: &Settings) -> Option<Sample> {
    let (words, rest) = chunk.split_at_checked(8 * WORDS)?;
    let words: [[u8; 8]; WORDS] = words.as_chunks().0.try_into().ok()?;
    let [
        seal,
        upper,
        lower,
        height,
        width,
        channels,
        native_height,
        native_width,
        offset,
        step,
        bits,
        has_colour,
        white,
        backdrop,
    ] = words.map(u64::from_le_bytes);
    let float = |bits: u64| f32::from_bits(bits as u32);
    let shape = Size::new(height as usize, width as usize).with_channels(channels as usize);
    let (levels, opacity) =
        rest.split_at_checked(shape.values().saturating_mul(bits as usize / 8))?;
    let mask = Mask { opacity: opacity.into(), white: float(white), backdrop: float(backdrop) };
    let sample = Sample {
        source: String::new(),
        shape,
        native: Size::new(native_height as usize, native_width as usize),
        offset: float(offset),
        step: float(step),
        levels: levels.into(),
        sensor: Sensor { bits: bits as usize, has_colour: has_colour > 0 },
        mask: (!opacity.is_empty()).then_some(mask),
        digest: join(upper, lower),
        recipe: Some(settings.recipe()),
    };
    (seal == expected_seal && sample.is_intact()).then_some(sample)
}
