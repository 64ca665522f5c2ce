//! Tells a file's format from its content, since names lie.

use std::path::Path;

use image::ImageFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Raster(ImageFormat),
    Tiff,
    Video,
    Basis,
    /// A picture in a format that is not read.
    Unsupported(&'static str),
    Other,
}

const PICTURES: &[&str] = &[
    "png", "apng", "jpg", "jpeg", "jpe", "jfif", "gif", "bmp", "tif", "tiff", "webp", "pbm", "pgm",
    "ppm", "pnm", "pam", "heic", "heif", "avif", "jp2", "jxl", "svg", "tga", "npy",
];
const VIDEOS: &[&str] = &[
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg", "wmv", "flv", "mts", "m2ts", "y4m",
    "mxf", "dav",
];
/// Streams that may begin anywhere, and so have no signature. Other kinds of file share these names.
const STREAMS: &[&str] = &["ts", "h264", "264", "h265", "265", "hevc", "ogv", "mjpeg", "mjpg"];
/// These are TIFF files whose first page is only a preview.
const CAMERA_RAW: &[&str] = &["cr2", "nef", "arw", "dng", "orf", "rw2", "pef", "raf"];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
    })
}

/// Whether the name promises a picture, so that anything else in the file is a fault.
pub(crate) fn has_picture_extension(path: &Path) -> bool {
    has_extension(path, PICTURES) || has_extension(path, VIDEOS)
}

/// Whether the name promises a single picture, and no animation or video.
pub(crate) fn has_still_extension(path: &Path) -> bool {
    has_extension(path, &["png", "jpg", "jpeg", "bmp", "pgm", "ppm"])
}

impl Format {
    pub fn of(head: &[u8], path: &Path) -> Self {
        let at = |offset: usize, magic: &[u8]| {
            head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
        };
        let any = |offset: usize, magics: &[&[u8]]| magics.iter().any(|magic| at(offset, magic));
        let packets = |first: usize, length: usize| {
            (0..4).all(|i| at(first + i * length, b"G")) && head.contains(&0)
        };
        match head {
            _ if at(0, b"\x89PNG") => Self::Raster(ImageFormat::Png),
            _ if at(0, b"\xff\xd8\xff") && !has_extension(path, &["mjpeg", "mjpg"]) => {
                Self::Raster(ImageFormat::Jpeg)
            }
            _ if any(0, &[b"GIF87a", b"GIF89a"]) => Self::Raster(ImageFormat::Gif),
            _ if at(0, b"RIFF") && at(8, b"WEBP") => Self::Raster(ImageFormat::WebP),
            // Two letters are not enough to tell these from the start of a text.
            [b'B', b'M', ..] if at(15, &[0, 0, 0]) => Self::Raster(ImageFormat::Bmp),
            [b'P', b'1'..=b'7', space, rest @ ..]
                if space.is_ascii_whitespace() && starts_netpbm(rest) =>
            {
                Self::Raster(ImageFormat::Pnm)
            }
            [_, ..] if has_extension(path, CAMERA_RAW) => Self::Unsupported("camera RAW"),
            _ if any(0, &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]) => Self::Tiff,
            _ if at(0, b"\x93NUMPY") => Self::Basis,
            _ if any(4, &[b"ftypavif", b"ftypavis"]) => Self::Unsupported("AVIF"),
            _ if any(4, &[b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1"]) => {
                Self::Unsupported("HEIC")
            }
            _ if at(4, b"ftypcrx") => Self::Unsupported("camera RAW"),
            _ if at(4, b"jP  ") || at(0, b"\xff\x4f\xff\x51") => Self::Unsupported("JPEG 2000"),
            _ if at(4, b"JXL ") || at(0, b"\xff\x0a") => Self::Unsupported("JPEG XL"),
            _ if at(0, b"8BPS") => Self::Unsupported("Photoshop's format"),
            _ if at(0, b"v/1\x01") => Self::Unsupported("OpenEXR"),
            _ if at(0, b"qoif") => Self::Unsupported("QOI"),
            _ if at(128, b"DICM") => Self::Unsupported("DICOM"),
            [_, ..] if has_extension(path, &["svg"]) => Self::Unsupported("SVG"),
            [_, ..] if has_extension(path, &["tga"]) => Self::Unsupported("TGA"),
            [0, 0, 1, 0, ..] if has_extension(path, &["ico"]) => Self::Unsupported("ICO"),
            _ if at(4, b"ftypM4A") => Self::Other,
            [0, ..] if any(4, &[b"ftyp", b"moov", b"mdat", b"wide", b"free"]) => Self::Video,
            _ if any(
                0,
                &[
                    b"\x1a\x45\xdf\xa3",
                    b"FLV\x01",
                    b"YUV4MPEG2",
                    b"\x30\x26\xb2\x75",
                    b"\0\0\x01\xba",
                    b"\0\0\x01\xb3",
                    b"DKIF",
                    b"\x06\x0e\x2b\x34", // MXF
                    b"IMKH",             // Hikvision
                    b"DHAV",             // Dahua
                    b"\xff\xd8\xff",
                ],
            ) =>
            {
                Self::Video
            }
            _ if at(0, b"RIFF") && at(8, b"AVI ") || packets(0, 188) || packets(4, 192) => {
                Self::Video
            }
            // Never text, which ffmpeg would draw as a video or follow as a playlist.
            _ if head.contains(&0)
                && (has_extension(path, VIDEOS) || has_extension(path, STREAMS)) =>
            {
                Self::Video
            }
            _ => Self::Other,
        }
    }
}

fn starts_netpbm(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let is_number = |word: &[u8]| word.iter().all(u8::is_ascii_digit);
    rest.starts_with(b"#")
        || rest.starts_with(b"WIDTH")
        || rest.split(u8::is_ascii_whitespace).take(2).all(is_number)
}
