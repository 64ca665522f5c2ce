//! A box file read as it arrives, in bounded memory. A line with only a frame's number says that the
//! frame has no more boxes, so that a quiet scene need not hold up a live video.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::boxes::BoxReader;
use super::{Columns, Detection, Origin, text};
use crate::error::{Error, Result};
use crate::input::Remark;
use crate::limits;

const BLOCK_BYTES: usize = 1 << 16;
/// A pipe's columns are checked once it has given so many boxes.
const ENOUGH_TO_CHECK: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Line {
    /// With whether a 0 marks it, as ground truth marks boxes that are to be left out.
    Box(Detection, bool),
    EndOfFrame(usize),
}

impl Line {
    pub fn frame(self) -> usize {
        match self {
            Self::Box(detection, _) => detection.frame,
            Self::EndOfFrame(frame) => frame,
        }
    }
}

/// The lines that arrived together, and what all so far have shown.
#[derive(Default)]
pub(crate) struct Batch {
    pub lines: Vec<Line>,
    pub first_frame: Option<usize>,
    pub is_ground_truth: bool,
    pub remarks: Vec<Remark>,
}

pub(crate) struct BoxStream {
    source: Option<Box<dyn Read + Send>>,
    /// The start of a line.
    held: Vec<u8>,
    reader: BoxReader,
    /// A bad line's error, which waits until the good lines before it have been passed on.
    fault: Option<Error>,
}

impl BoxStream {
    pub fn new(source: Box<dyn Read + Send>, columns: Columns, origin: Option<Origin>) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        Self {
            source: Some(Box::new(source)),
            held: Vec::new(),
            fault: None,
            reader: BoxReader::new(columns, origin, limits::LIVE_FRAMES),
        }
    }

    /// Waits for more of the file. `None` after its end.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        self.fault.take().map_or(Ok(()), Err)?;
        let Some(source) = &mut self.source else {
            return Ok(None);
        };
        let start = self.held.len();
        self.held.resize(start + BLOCK_BYTES, 0);
        let count = source.read(&mut self.held[start..])?;
        self.held.truncate(start + count);
        let is_last = count == 0;
        let whole = if is_last { start } else { whole_lines(&self.held) };
        let block: Vec<u8> = self.held.drain(..whole).collect();
        limits::check("the length of a line in bytes", self.held.len(), limits::LINE)?;
        let mut lines = Vec::new();
        self.fault = self.read(&text(&block)?, is_last, &mut lines).err();
        if is_last || self.reader.boxes() >= ENOUGH_TO_CHECK {
            self.reader.check()?;
        }
        self.source.take_if(|_| is_last);
        Ok(Some(Batch {
            lines,
            first_frame: self.reader.first_frame(),
            is_ground_truth: self.reader.is_ground_truth(),
            remarks: self.reader.remarks(),
        }))
    }

    fn read(&mut self, block: &str, is_last: bool, lines: &mut Vec<Line>) -> Result<()> {
        let mut read_rows = |reader: &mut BoxReader, rows: &str, end: Option<usize>| {
            if !rows.is_empty() || is_last && end.is_none() {
                let each = &mut |detection, is_marked| lines.push(Line::Box(detection, is_marked));
                reader.read(rows, is_last && end.is_none(), each)?;
            }
            lines.extend(end.map(Line::EndOfFrame));
            Ok::<_, Error>(())
        };
        let (mut start, mut at) = (0, 0);
        for line in block.split_inclusive('\n') {
            // A number with no line end after it is a row that was cut short.
            if let Some(Ok(frame)) = line.strip_suffix('\n').map(|line| line.trim().parse()) {
                read_rows(&mut self.reader, &block[start..at], Some(frame))?;
                self.reader.pass_line();
                start = at + line.len();
            }
            at += line.len();
        }
        read_rows(&mut self.reader, &block[start..], None)
    }
}

/// The length of the lines that are sure to be complete. A last `\r` may have a `\n` to come.
fn whole_lines(bytes: &[u8]) -> usize {
    let settled = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
}
