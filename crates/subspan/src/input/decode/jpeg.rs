//! What the JPEG decoder does not check: it fills a file that is cut short with grey.

use crate::error::{FileFault, Result};

/// Walks the markers to the end of the image.
pub(super) fn check(bytes: &[u8]) -> Result<()> {
    let unsupported = |name: &str| Err(FileFault::Unsupported(name.to_owned()).into());
    let mut rest = bytes;
    while let Some(at) = memchr::memchr(0xff, rest) {
        rest = &rest[at + 1..];
        match *rest {
            [0xd9, ..] => return Ok(()),
            // A stuffed byte, padding, a restart or the start: none has a length.
            [0x00 | 0x01 | 0xff | 0xd0..=0xd8, ..] => {}
            [0xc9..=0xcb | 0xcd..=0xcf, ..] => return unsupported("arithmetic-coded JPEG"),
            [0xc3 | 0xc5..=0xc7, ..] => return unsupported("lossless or hierarchical JPEG"),
            [0xc0..=0xc2, _, _, 12, ..] => return unsupported("12-bit JPEG"),
            [_, high, low, ..] => {
                rest =
                    rest.get(1 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            _ => break,
        }
    }
    Err(FileFault::CutShort(bytes.len()).into())
}
