//! PNG, JPEG, GIF, WebP, BMP and netpbm, still or animated.

use std::io::{Cursor, ErrorKind};

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{
    AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};

use super::{Sink, admit, damaged, jpeg, png};
use crate::error::{Error, FileFault, Result};
use crate::frame::{Channels, Picture, Values};
use crate::limits;
use crate::shape::Size;

/// EXIF's code, from 1 to 8.
type Orientation = u8;

/// An animation's decoder holds a canvas, the previous canvas and the frame, all in RGBA.
const ANIMATION_BYTES_A_PIXEL: usize = 12;

pub(super) fn decode(bytes: &[u8], format: ImageFormat, sink: Sink<'_>) -> Result<()> {
    let explain = |error: ImageError| explain(error, format, bytes.len());
    let mut limits = Limits::default();
    limits.max_alloc = Some(limits::BYTES as u64);
    match format {
        ImageFormat::Png => {
            let mut decoder =
                PngDecoder::with_limits(Cursor::new(bytes), limits).map_err(explain)?;
            // The decoder stops at the pixels, and EXIF may follow them.
            let exif = png::find_chunk(bytes, b"eXIf").map(|(exif, _)| exif);
            let header = (header(&mut decoder).0, orientation(exif.unwrap_or_default()));
            if !decoder.is_apng().map_err(explain)? {
                return still(header, decoder, sink, &explain);
            }
            animation(header, || Ok(decoder.apng()?.into_frames()), sink, &explain)
        }
        ImageFormat::Gif => {
            let mut decoder = GifDecoder::new(Cursor::new(bytes)).map_err(explain)?;
            decoder.set_limits(limits).map_err(explain)?;
            animation(
                header(&mut decoder),
                || Ok(on_own_background(decoder.into_frames(), bytes)),
                sink,
                &explain,
            )
        }
        ImageFormat::WebP => match WebPDecoder::new(Cursor::new(bytes)).map_err(explain)? {
            mut decoder if decoder.has_animation() => {
                animation(header(&mut decoder), || Ok(decoder.into_frames()), sink, &explain)
            }
            mut decoder => still(header(&mut decoder), decoder, sink, &explain),
        },
        _ => {
            if format == ImageFormat::Jpeg {
                jpeg::check(bytes)?;
            }
            let reader = ImageReader::with_format(Cursor::new(bytes), format);
            let mut decoder = reader.into_decoder().map_err(explain)?;
            still(header(&mut decoder), decoder, sink, &explain)
        }
    }
}

fn header(decoder: &mut dyn ImageDecoder) -> (Size, Orientation) {
    let (width, height) = decoder.dimensions();
    let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
    (Size::new(height as usize, width as usize), orientation(&exif))
}

fn orientation(exif: &[u8]) -> Orientation {
    // Some programs write JPEG's prefix in other formats too.
    let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let read = exif::Reader::new().continue_on_error(true).read_raw(exif.to_vec());
    let fields = read.or_else(|error| error.distill_partial_result(drop)).ok();
    let code = fields.and_then(|fields| {
        fields.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)
    });
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}

fn still(
    (size, orientation): (Size, Orientation),
    decoder: impl ImageDecoder,
    sink: Sink<'_>,
    explain: &dyn Fn(ImageError) -> Error,
) -> Result<()> {
    let _turn = admit(size, decoder.color_type().bytes_per_pixel().into())?;
    emit(DynamicImage::from_decoder(decoder).map_err(explain)?, orientation, sink)
}

fn animation<'a>(
    (size, orientation): (Size, Orientation),
    frames: impl FnOnce() -> Result<image::Frames<'a>, ImageError>,
    sink: Sink<'_>,
    explain: &dyn Fn(ImageError) -> Error,
) -> Result<()> {
    let _turn = admit(size, ANIMATION_BYTES_A_PIXEL)?;
    frames()
        .map_err(explain)?
        .try_for_each(|frame| emit(frame.map_err(explain)?.into_buffer().into(), orientation, sink))
}

/// The decoder clears to transparency, where a GIF that starts opaque means its background colour.
fn on_own_background<'a>(frames: image::Frames<'a>, gif: &[u8]) -> image::Frames<'a> {
    let colour = match gif.get(10..) {
        Some([0x80..=0xff, index, _, palette @ ..]) => {
            palette.as_chunks().0.get(usize::from(*index)).copied()
        }
        _ => None,
    };
    let mut starts_opaque = None;
    image::Frames::new(Box::new(frames.map(move |frame| {
        let mut frame = frame?;
        let is_opaque =
            *starts_opaque.get_or_insert_with(|| frame.buffer().pixels().all(|pixel| pixel[3] > 0));
        if let Some([r, g, b]) = colour.filter(|_| is_opaque) {
            frame
                .buffer_mut()
                .pixels_mut()
                .filter(|pixel| pixel[3] == 0)
                .for_each(|pixel| pixel.0 = [r, g, b, 255]);
        }
        Ok(frame)
    })))
}

fn emit(image: DynamicImage, orientation: Orientation, sink: Sink<'_>) -> Result<()> {
    let size = Size::new(image.height() as usize, image.width() as usize);
    let channels = [Channels::Grey, Channels::GreyAlpha, Channels::Rgb, Channels::Rgba]
        [usize::from(image.color().channel_count()) - 1];
    let values: Values<'_> = match (image.as_flat_samples_u8(), image.as_flat_samples_u16()) {
        (Some(flat), _) => flat.samples.into(),
        (_, Some(flat)) => flat.samples.into(),
        _ => {
            return Err(
                FileFault::Unsupported(format!("the pixel type {:?}", image.color())).into()
            );
        }
    };
    sink(Picture::new(size, channels, values)?.with_orientation(orientation))
}

fn explain(error: ImageError, format: ImageFormat, length: usize) -> Error {
    let name = format.extensions_str()[0];
    match error {
        ImageError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            FileFault::CutShort(length).into()
        }
        ImageError::Unsupported(error) => {
            FileFault::Unsupported(format!("this kind of {name} ({error})")).into()
        }
        ImageError::Limits(_) => Error::invalid(
            "its decoded size",
            "too large",
            format!("at most {} pixels and {} bytes", limits::PIXELS, limits::BYTES),
        ),
        error => damaged(name, error),
    }
}
