//! TIFF: every page, at any depth, chunky or planar. The `tiff` crate gives raw samples only.

use std::io::{Cursor, ErrorKind};

use tiff::decoder::{BufferLayoutPreference, ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::tiff_labels::{Relabelled, relabel_as_grey};
use super::{Sink, admit, damaged};
use crate::error::{Error, FileFault, Result};
use crate::frame::{Channels, Picture, Values, with_values};
use crate::limits;
use crate::shape::Size;

/// Bits of a page's `NewSubfileType`.
const THUMBNAIL: u32 = 1;
const MASK: u32 = 4;
/// Values of `ExtraSamples`. Any other channel is data of some other kind.
const PREMULTIPLIED_ALPHA: u16 = 1;
const PLAIN_ALPHA: u16 = 2;

type Pages<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn decode(bytes: &mut [u8], sink: Sink<'_>) -> Result<()> {
    let relabelled = relabel_as_grey(bytes);
    let explain = |error| explain(error, bytes.len());
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (limits::BYTES, limits::BYTES);
    let mut pages = Decoder::new(Cursor::new(&*bytes)).map_err(explain)?.with_limits(limits);
    for page in 0.. {
        let kind =
            pages.find_tag_unsigned::<u32>(Tag::NewSubfileType).map_err(explain)?.unwrap_or(0);
        let meaning = relabelled.get(&page).copied();
        let is_accessory =
            page > 0 && (kind & (THUMBNAIL | MASK) != 0 || meaning == Some(Relabelled::Mask));
        if !is_accessory {
            read_page(&mut pages, meaning, sink, &explain)?;
        }
        if !pages.more_images() {
            break;
        }
        pages.next_image().map_err(explain)?;
    }
    Ok(())
}

fn read_page(
    pages: &mut Pages<'_>,
    meaning: Option<Relabelled>,
    sink: Sink<'_>,
    explain: &dyn Fn(TiffError) -> Error,
) -> Result<()> {
    let has_palette = meaning == Some(Relabelled::Palette);
    let (width, height) = pages.dimensions().map_err(explain)?;
    let (size, mut colour) =
        (Size::new(height as usize, width as usize), pages.colortype().map_err(explain)?);
    let (count, bits) = (usize::from(colour.num_samples()), usize::from(colour.bit_depth()));
    // Anything but plain grey or RGB is converted through floats.
    let is_plain = matches!(colour, ColorType::Gray(_) | ColorType::RGB(_) | ColorType::RGBA(_))
        && bits <= 16
        && !has_palette;
    let _turn = admit(size, if is_plain { count * bits.div_ceil(8) } else { 4 * count.max(3) })?;
    let (raw, layout) = read_raw(pages, size).map_err(explain)?;
    let mut tag = |tag: Tag| {
        pages.find_tag_unsigned_vec::<u16>(tag).map(Option::unwrap_or_default).map_err(explain)
    };
    let orientation = tag(Tag::Orientation)?.first().map_or(1, |&code| code as u8);
    let extras = tag(Tag::ExtraSamples)?;
    let alpha = extras.iter().position(|extra| [PREMULTIPLIED_ALPHA, PLAIN_ALPHA].contains(extra));
    let is_premultiplied = alpha.is_some_and(|alpha| extras[alpha] == PREMULTIPLIED_ALPHA);
    let mut values = samples(raw, &layout, size, count, bits)?;
    if matches!(colour, ColorType::Multiband { .. }) {
        let bands = count.saturating_sub(extras.len());
        let kept;
        (colour, kept) = pick_bands(meaning, bands, alpha, count, colour);
        values = picked(&values, count, &kept);
    }
    let full = match values {
        Values::U8(_) => 255.0,
        Values::U16(_) => 65535.0,
        Values::F32(_) => 1.0,
    };
    let (channels, values) = match colour {
        ColorType::Gray(_) if has_palette => {
            let map = tag(Tag::ColorMap)?;
            let look_up = |grey: f32, c: usize| {
                map.get(
                    c * map.len() / 3
                        + (grey / full * (map.len() / 3).saturating_sub(1) as f32).round() as usize,
                )
            };
            (
                Channels::Rgb,
                convert(&values, |[grey]| {
                    [0, 1, 2].map(|c| look_up(grey, c).map_or(0.0, |&value| f32::from(value >> 8)))
                }),
            )
        }
        ColorType::Gray(_) => (Channels::Grey, values),
        ColorType::GrayA(_) if is_premultiplied => (
            Channels::GreyAlpha,
            convert(&values, |[grey, a]| [grey, a * a / full].map(|v| (v / a * 65535.0) as u16)),
        ),
        ColorType::GrayA(_) => (Channels::GreyAlpha, values),
        ColorType::RGB(_) => (Channels::Rgb, values),
        ColorType::RGBA(_) if is_premultiplied => (
            Channels::Rgba,
            convert(&values, |[r, g, b, a]| {
                [r, g, b, a * a / full].map(|v| (v / a * 65535.0) as u16)
            }),
        ),
        ColorType::RGBA(_) => (Channels::Rgba, values),
        ColorType::CMYK(_) => (
            Channels::Rgb,
            convert(&values, |[c, m, y, k]| {
                [c, m, y].map(|ink| 255.0 * (1.0 - ink / full) * (1.0 - k / full))
            }),
        ),
        ColorType::YCbCr(8) => (Channels::Rgb, convert(&values, from_ycbcr)),
        other => return Err(FileFault::Unsupported(format!("TIFF with {other:?} pixels")).into()),
    };
    sink(Picture::new(size, channels, values)?.with_orientation(orientation))
}

/// What the channels of a page with several hold, and which of them to keep. `bands` come before
/// the extra ones, among which `alpha` is counted.
fn pick_bands(
    meaning: Option<Relabelled>,
    bands: usize,
    alpha: Option<usize>,
    count: usize,
    colour: ColorType,
) -> (ColorType, Vec<usize>) {
    let bits = colour.bit_depth();
    let alpha = alpha.map(|alpha| bands + alpha).filter(|&alpha| alpha < count);
    match (meaning, alpha) {
        (Some(Relabelled::Cmyk), _) if count >= 4 => (ColorType::CMYK(bits), vec![0, 1, 2, 3]),
        (Some(Relabelled::Rgb), Some(alpha)) if count >= 3 => {
            (ColorType::RGBA(bits), vec![0, 1, 2, alpha])
        }
        // Old writers leave a fourth channel of alpha undeclared.
        (Some(Relabelled::Rgb), None) if bands == 4 => (ColorType::RGBA(bits), vec![0, 1, 2, 3]),
        (Some(Relabelled::Rgb), None) if count >= 3 => (ColorType::RGB(bits), vec![0, 1, 2]),
        (None, Some(alpha)) if bands == 1 => (ColorType::GrayA(bits), vec![0, alpha]),
        // Programs for maps save colour as three unnamed bands.
        (None, None) if count == 3 => (ColorType::RGB(bits), vec![0, 1, 2]),
        (None | Some(Relabelled::Palette), _) if bands == 1 || count == 2 => {
            (ColorType::Gray(bits), vec![0])
        }
        _ => (colour, Vec::new()),
    }
}

fn picked(values: &Values<'_>, count: usize, kept: &[usize]) -> Values<'static> {
    with_values!(values, values => {
        let pixels = values.chunks_exact(count);
        pixels.flat_map(|pixel| kept.iter().map(|&band| pixel[band])).collect::<Vec<_>>().into()
    })
}

fn read_raw(
    pages: &mut Pages<'_>,
    size: Size,
) -> Result<(DecodingResult, BufferLayoutPreference), TiffError> {
    let (mut raw, layout) = (DecodingResult::U8(Vec::new()), pages.image_buffer_layout()?);
    let bytes = layout.complete_len / layout.planes / size.pixels();
    if layout.planes == 1 || pages.get_chunk_type() == ChunkType::Strip || bytes == 0 {
        let layout = pages.read_image_to_buffer(&mut raw)?;
        return Ok((raw, layout));
    }
    // The crate panics on planar tiles that overhang the picture, so they are put in place here.
    raw.resize_to(&layout, &Limits::unlimited())?;
    let (width, height) = pages.chunk_dimensions();
    let tile = Size::new(height as usize, width as usize);
    let (across, down) = (size.width.div_ceil(tile.width), size.height.div_ceil(tile.height));
    for index in 0..layout.planes * down * across {
        let (plane, top, left) = (
            index / across / down,
            index / across % down * tile.height,
            index % across * tile.width,
        );
        let (mut chunk, run) =
            (pages.read_chunk(index as u32)?, tile.width.min(size.width - left) * bytes);
        for (y, row) in (top..size.height).zip(chunk.as_buffer(0).as_bytes().chunks_exact(run)) {
            let start = ((plane * size.height + y) * size.width + left) * bytes;
            raw.as_buffer(0).as_bytes_mut()[start..][..run].copy_from_slice(row);
        }
    }
    Ok((raw, layout))
}

/// Interleaved samples of a type that a picture can hold.
fn samples(
    raw: DecodingResult,
    layout: &BufferLayoutPreference,
    size: Size,
    count: usize,
    bits: usize,
) -> Result<Values<'static>> {
    fn interleave<T: Copy>(values: Vec<T>, planes: usize, count: usize) -> Vec<T> {
        let pixels = values.len() / planes;
        if planes == 1 {
            values
        } else {
            (0..pixels * count).map(|at| values[at % count * pixels + at / count]).collect()
        }
    }
    let planes = layout.planes;
    let floats = |values: Vec<f64>| Values::from(&interleave(values, planes, count)[..]);
    Ok(match raw {
        DecodingResult::U8(values) if bits == 8 => interleave(values, planes, count).into(),
        DecodingResult::U16(values) if bits == 16 => interleave(values, planes, count).into(),
        DecodingResult::U8(packed) if bits < 8 && 8 % bits == 0 => {
            let (row_values, most) = (size.width * count / planes.min(count), (1u8 << bits) - 1);
            let rows = packed.chunks_exact((row_values * bits).div_ceil(8));
            let unpacked = rows.flat_map(|row| {
                (0..row_values).map(move |i| {
                    (row[i * bits / 8] >> (8 - bits - i * bits % 8) & most) * (255 / most)
                })
            });
            interleave(unpacked.collect(), planes, count).into()
        }
        DecodingResult::F32(values) => interleave(values, planes, count).into(),
        DecodingResult::F64(values) => floats(values),
        DecodingResult::F16(values) => floats(values.into_iter().map(f64::from).collect()),
        DecodingResult::U32(values) if bits == 32 => {
            floats(values.into_iter().map(f64::from).collect())
        }
        DecodingResult::I32(values) if bits == 32 => {
            floats(values.into_iter().map(f64::from).collect())
        }
        DecodingResult::I16(values) if bits == 16 => {
            floats(values.into_iter().map(f64::from).collect())
        }
        DecodingResult::I8(values) if bits == 8 => {
            floats(values.into_iter().map(f64::from).collect())
        }
        _ => return Err(FileFault::Unsupported(format!("{bits}-bit TIFF")).into()),
    })
}

fn convert<T, const FROM: usize, const TO: usize>(
    values: &Values<'_>,
    pixel: impl Fn([f32; FROM]) -> [T; TO],
) -> Values<'static>
where
    Vec<T>: Into<Values<'static>>,
{
    let converted: Vec<T> = match values {
        Values::U8(values) => {
            values.as_chunks().0.iter().flat_map(|raw| pixel(raw.map(f32::from))).collect()
        }
        Values::U16(values) => {
            values.as_chunks().0.iter().flat_map(|raw| pixel(raw.map(f32::from))).collect()
        }
        Values::F32(values) => values.as_chunks().0.iter().flat_map(|raw| pixel(*raw)).collect(),
    };
    converted.into()
}

fn from_ycbcr([y, cb, cr]: [f32; 3]) -> [f32; 3] {
    let (cb, cr) = (cb - 128.0, cr - 128.0);
    [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
        .map(|value| value.clamp(0.0, 255.0))
}

fn explain(error: TiffError, length: usize) -> Error {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            FileFault::CutShort(length).into()
        }
        TiffError::UnsupportedError(error) => {
            FileFault::Unsupported(format!("this kind of TIFF ({error})")).into()
        }
        error => damaged("TIFF", error),
    }
}
