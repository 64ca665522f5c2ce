//! What the JPEG decoder does not check: where data is missing, it makes up the rest of the picture.
//!
//! JPEG has no checksum. But each scan must hold a code for every block, so lost bytes show as a
//! scan that runs out early. Section numbers are those of ITU-T T.81.

mod huffman;
mod scan;

use huffman::Table;
use scan::{Component, Layout, Scan};

use super::damaged;
use crate::error::{Error, FileFault, Result};
use crate::shape::Size;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
const HUFFMAN_TABLES: u8 = 0xc4;
const RESTART_INTERVAL: u8 = 0xdd;
const PROGRESSIVE: u8 = 0xc2;
/// Real files have about ten. Each can cost a pass over the picture in a few bytes.
const MOST_SCANS: usize = 256;

/// What the markers have said so far.
#[derive(Default)]
struct Walk {
    layout: Option<Layout>,
    /// Four for DC values, then four for AC values.
    tables: [Option<Table>; 8],
    restart_interval: usize,
    scans: usize,
}

/// Walks the markers and the coded data. A whole picture needs no end marker.
pub(super) fn check(bytes: &[u8]) -> Result<()> {
    let cut_short = || Error::from(FileFault::CutShort(bytes.len()));
    let lost_data = || damaged("JPEG", "some of its data is missing or wrong");
    let mut walk = Walk::default();
    let mut rest = bytes;
    while let Some(at) = memchr::memchr(0xff, rest) {
        // Data between a progressive picture's scans belongs to one whose header is lost.
        let is_progressive = walk.layout.as_ref().is_some_and(|layout| layout.is_progressive);
        if is_progressive && walk.scans > 0 && rest[..at].iter().any(|&byte| byte != 0) {
            return Err(lost_data());
        }
        rest = &rest[at + 1..];
        let (marker, length) = match *rest {
            [END_OF_IMAGE, ..] => return Ok(()),
            // A stuffed byte, padding, a restart or the start: none has a length.
            [0x00 | 0x01 | 0xff | 0xd0..=0xd8, ..] => continue,
            [marker, high, low, ..] => {
                (marker, usize::from(u16::from_be_bytes([high, low])).max(2))
            }
            _ => break,
        };
        let Some(body) = rest.get(3..1 + length) else {
            break;
        };
        rest = &rest[1 + length..];
        if marker != START_OF_SCAN {
            walk.note(marker, body)?;
        } else if walk.scan(body, &mut rest).is_none() {
            let has_end = memchr::memmem::find(rest, &[0xff, END_OF_IMAGE]).is_some();
            return Err(if has_end { lost_data() } else { cut_short() });
        }
    }
    if walk.layout.is_some_and(|layout| layout.is_complete()) { Ok(()) } else { Err(cut_short()) }
}

impl Walk {
    fn note(&mut self, marker: u8, mut body: &[u8]) -> Result<()> {
        let unsupported = |name: &str| Err(FileFault::Unsupported(name.to_owned()).into());
        let number = |high: u8, low: u8| usize::from(u16::from_be_bytes([high, low]));
        match (marker, body) {
            (0xc9..=0xcb | 0xcd..=0xcf, _) => return unsupported("arithmetic-coded JPEG"),
            (0xc3 | 0xc5..=0xc7, _) => return unsupported("lossless or hierarchical JPEG"),
            (0xc0..=0xc2, [12, ..]) => return unsupported("12-bit JPEG"),
            (0xc0..=0xc2, &[_, a, b, c, d, 1..=4, ref components @ ..]) if number(a, b) > 0 => {
                let size = Size::new(number(a, b), number(c, d));
                size.check()?;
                let components =
                    components.as_chunks().0.iter().take(4).map(Component::new).collect();
                self.layout =
                    Some(Layout { size, components, is_progressive: marker == PROGRESSIVE });
            }
            (RESTART_INTERVAL, &[high, low]) => self.restart_interval = number(high, low),
            (HUFFMAN_TABLES, _) => {
                while let Some((&place, definition)) = body.split_first() {
                    let (table, length) = Table::read(definition)
                        .ok_or_else(|| damaged("JPEG", "a code table is wrong"))?;
                    self.tables[usize::from((place >> 4 & 1) * 4 + (place & 3))] = Some(table);
                    body = &definition[length..];
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Passes over one scan's data. It is `None` if that is wrong.
    fn scan(&mut self, header: &[u8], data: &mut &[u8]) -> Option<()> {
        self.scans += 1;
        // Frames cut from a webcam's stream leave their tables out, and so go unchecked.
        let has_tables = self.tables.iter().any(Option::is_some);
        match &mut self.layout {
            _ if self.scans > MOST_SCANS => None,
            Some(layout) if has_tables => {
                Scan::new(header, layout, &self.tables)?.pass(layout, self.restart_interval, data)
            }
            _ => Some(()),
        }
    }
}
