//! A tracker's boxes: MOTChallenge's rows of `frame, id, left, top, width, height` and up to four
//! more columns, or a table with a header.

use std::borrow::Cow;

use super::box_columns::Oddities;
use super::box_layout::{Layout, Marks};
use super::columns::{Columns, plain};
use super::{
    LEADING_ROWS, Origin, Row, SEPARATORS, first_frame, line_ends, number, rows, spaced_rows, text,
};
use crate::error::Result;
use crate::frame::Region;
use crate::input::Remark;
use crate::limits;
use crate::text::counted;

/// One box on one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detection {
    /// The frame's number, as written.
    pub frame: usize,
    /// The track; negative for a lone detection.
    pub id: i64,
    /// The box, counted from 0. Its size may be negative, which fails only this box when it is cut.
    pub region: Region,
    /// The line that it is on.
    pub line: u64,
}

pub(crate) struct BoxFile {
    pub detections: Vec<Detection>,
    /// The number of the first frame, if the user or the file settles it.
    pub first_frame: Option<usize>,
    pub remarks: Vec<Remark>,
}

/// Reads a box file's bytes. A malformed row fails the whole file.
pub fn parse_boxes(bytes: &[u8]) -> Result<Vec<Detection>> {
    Ok(BoxFile::parse(bytes, &Columns::default(), None)?.detections)
}

impl BoxFile {
    pub fn parse(bytes: &[u8], columns: &Columns, origin: Option<Origin>) -> Result<Self> {
        let mut reader = BoxReader::new(columns.clone(), origin, limits::FRAMES as u64);
        let mut rows = Vec::new();
        reader.read(&text(bytes)?, true, &mut |detection, is_marked| {
            rows.push((detection, is_marked))
        })?;
        reader.check()?;
        let is_ground_truth = reader.is_ground_truth();
        let kept = rows.into_iter().filter(|(_, is_marked)| !(is_ground_truth && *is_marked));
        Ok(Self {
            detections: kept.map(|(detection, _)| detection).collect(),
            first_frame: reader.first_frame(),
            remarks: reader.remarks(),
        })
    }
}

/// Reads a box file's text piece by piece, and holds none of its rows.
pub(super) struct BoxReader {
    columns: Columns,
    origin: Option<Origin>,
    last_frame: u64,
    /// The text so far, until it has a row of data that shows the separator and the layout.
    head: String,
    layout: Option<(u8, Layout)>,
    lines_read: u64,
    has_frame_zero: bool,
    marks: Marks,
    oddities: Oddities,
}

impl BoxReader {
    /// No frame may have a number past `last_frame`.
    pub fn new(columns: Columns, origin: Option<Origin>, last_frame: u64) -> Self {
        Self {
            columns,
            origin,
            last_frame,
            head: String::new(),
            layout: None,
            lines_read: 0,
            has_frame_zero: false,
            marks: Marks::default(),
            oddities: Oddities::default(),
        }
    }

    /// Reads whole lines. `each` takes every box, and whether a 0 marks it.
    pub fn read(
        &mut self,
        lines: &str,
        is_last: bool,
        each: &mut dyn FnMut(Detection, bool),
    ) -> Result<()> {
        let head = std::mem::take(&mut self.head);
        let text = if head.is_empty() { Cow::Borrowed(lines) } else { Cow::Owned(head + lines) };
        let separator = self.layout.as_ref().map_or_else(|| separator_of(&text), |known| known.0);
        let lines_read = self.lines_read;
        let rows = split(&text, separator).filter(|row| !is_comment(row));
        let mut rows = rows.map(|row| Row { line: row.line + lines_read, ..row }).peekable();
        let layout = match &mut self.layout {
            Some((_, layout)) => layout,
            unknown => {
                let above = std::iter::from_fn(|| rows.next_if(|row| !is_data(row)));
                let above: Vec<Row> = above.take(LEADING_ROWS).collect();
                if rows.peek().is_none() && !is_last {
                    self.head = text.to_string();
                    return Ok(());
                }
                let layout = Layout::find(&above, rows.peek(), &self.columns)?;
                self.marks = Marks::of(&layout);
                &mut unknown.insert((separator, layout)).1
            }
        };
        let pixels = layout.pixels(self.origin);
        let first = f64::from(pixels as u8);
        for row in rows.filter(|row| row.cells != layout.headers) {
            let detection = layout
                .detection(&row, pixels, self.last_frame)
                .map_err(|error| row.fault(error))?;
            let Detection { region, frame, id, .. } = detection;
            self.has_frame_zero |= frame == 0;
            self.oddities.add(Region {
                left: region.left + first,
                top: region.top + first,
                ..region
            });
            each(detection, self.marks.add(&row, id));
        }
        self.lines_read += line_ends(text.as_bytes(), 0..text.len());
        Ok(())
    }

    /// Counts a line that the caller has read itself.
    pub fn pass_line(&mut self) {
        if self.head.is_empty() { self.lines_read += 1 } else { self.head.push('\n') }
    }

    pub fn boxes(&self) -> usize {
        self.oddities.boxes
    }

    /// Fails if the boxes so far show that the columns mean something else.
    pub fn check(&self) -> Result<()> {
        self.oddities.check()
    }

    /// Whether the boxes that a 0 marks are to be left out. It is known only at the end.
    pub fn is_ground_truth(&self) -> bool {
        self.marks.are_ground_truth()
    }

    /// The number of the first frame, if the user or the rows so far settle it.
    pub fn first_frame(&self) -> Option<usize> {
        let header = self.layout.as_ref().map(|(_, layout)| layout.headers[layout.frame].as_str());
        first_frame(self.origin, header, self.has_frame_zero.then_some(0).into_iter())
    }

    /// How the rows so far were understood.
    pub fn remarks(&self) -> Vec<Remark> {
        let Some((_, layout)) = self.layout.as_ref().filter(|_| self.boxes() > 0) else {
            return Vec::new();
        };
        let mut remarks =
            vec![layout.boxes.remark(&layout.headers, &self.columns, layout.pixels(self.origin))];
        if self.is_ground_truth() && self.marks.zeros > 0 {
            let rows = counted(self.marks.zeros, "row");
            let text = format!("left out {rows} that column 7 marks as to be ignored");
            remarks.push(Remark::new(text, None));
        }
        remarks
    }
}

fn split(text: &str, separator: u8) -> Box<dyn Iterator<Item = Row> + '_> {
    if separator == b' ' { Box::new(spaced_rows(text)) } else { Box::new(rows(text, separator)) }
}

/// The one that gives the most numbers, or failing that the most cells.
fn separator_of(text: &str) -> u8 {
    let widest = |separator: &u8| {
        let numbers =
            |row: &Row| (0..row.cells.len()).filter(|&column| row.is_number(column)).count();
        let cells = |row: &Row| if *separator == b' ' { 0 } else { row.cells.len() };
        split(text, *separator).take(LEADING_ROWS).map(|row| (numbers(&row), cells(&row))).max()
    };
    // Of equals the last wins, and spaces may also follow real separators.
    std::iter::once(b' ').chain(SEPARATORS).max_by_key(widest).unwrap_or(b',')
}

/// NumPy writes a header as a comment.
fn is_comment(row: &Row) -> bool {
    row.starts_like_comment() && !row.cells.iter().any(|cell| plain(cell) == "frame")
}

/// Whether a row is meant as data, however malformed. A title has few numbers, and starts with none.
fn is_data(row: &Row) -> bool {
    let words = row.cells.iter().flat_map(|cell| cell.split([',', ';', '\t', '|', ' ']));
    let are_numbers: Vec<bool> =
        words.filter(|word| !word.is_empty()).map(|word| number(word, "").is_ok()).collect();
    let numbers = are_numbers.iter().filter(|&&is_number| is_number).count();
    let numeric_cells = (0..row.cells.len()).filter(|&column| row.is_number(column)).count();
    2 * numbers > are_numbers.len() || numeric_cells >= 2 || numbers >= 2 && are_numbers[0]
}
