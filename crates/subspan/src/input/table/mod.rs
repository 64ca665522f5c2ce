//! Text tables, as programs and spreadsheets save them.

mod box_columns;
mod box_layout;
mod box_stream;
mod boxes;
mod columns;
mod manifest;
mod ultralytics;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use box_stream::{Batch, BoxStream, Line};
pub(crate) use boxes::BoxFile;
pub use boxes::{Detection, parse_boxes};
pub use columns::Columns;
pub(crate) use manifest::Manifest;
pub use manifest::{ManifestRow, parse_manifest};
pub(crate) use ultralytics::parse_labels;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, TableFault, named};
use crate::limits;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles and notes may stand above the first real row.
const LEADING_ROWS: usize = 30;

/// The number that a table gives its first frame and its first pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Origin {
    Zero = 0,
    One = 1,
}

named!(Origin, "the origin", Zero = "0", One = "1");

/// The number of the first frame, if the user or the table settles it. `header` is that of its frames.
fn first_frame(
    origin: Option<Origin>,
    header: Option<&str>,
    mut frames: impl Iterator<Item = usize>,
) -> Option<usize> {
    let is_index = header.is_some_and(|header| {
        ["frameindex", "frameidx"].contains(&columns::plain(header).as_str())
    });
    origin
        .map(|origin| origin as usize)
        .or_else(|| (is_index || frames.any(|frame| frame == 0)).then_some(0))
}

/// One row that is not empty: its trimmed cells, up to the last that holds anything.
struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn fault(&self, error: impl Into<Error>) -> Error {
        error.into().on_line(self.line)
    }

    fn cell(&self, column: usize) -> Option<&str> {
        self.cells.get(column).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn number(&self, column: usize, what: &'static str) -> Result<f64> {
        number(
            self.cell(column).ok_or(TableFault::MissingCell(what.trim_start_matches("the ")))?,
            what,
        )
    }

    fn whole(&self, column: usize, what: &'static str, least: i64) -> Result<i64> {
        match self.number(column, what)? {
            value if value.fract() == 0.0 && value >= least as f64 => Ok(value as i64),
            value => {
                Err(Error::invalid(what, value, format!("a whole number of at least {least}")))
            }
        }
    }

    fn frame(&self, column: usize) -> Result<usize> {
        self.frame_up_to(column, limits::FRAMES as u64)
    }

    fn frame_up_to(&self, column: usize, last: u64) -> Result<usize> {
        let frame = self.whole(column, "the frame", 0)? as u64;
        limits::check_wide("the frame", frame, last).map(|()| frame as usize)
    }

    /// Whether it starts with `#`, but not with a spreadsheet's error such as `#N/A` or `#REF!`.
    fn starts_like_comment(&self) -> bool {
        let first = &self.cells[0];
        let is_error = first == "#N/A" || !first.contains(' ') && first.ends_with(['!', '?']);
        first.starts_with('#') && !is_error
    }

    fn is_number(&self, column: usize) -> bool {
        self.number(column, "").is_ok()
    }
}

/// UTF-8, or whatever a byte order mark says.
fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err(TableFault::NotText.into()),
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    // Rows of any length, from text that is valid: reading cannot fail.
    reader.into_records().flatten().filter_map(move |record| {
        // The reader's own count misses the blank lines before a row, and old Macs' line ends.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let start = start
            + text.as_bytes()[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += line_ends(text.as_bytes(), counted..start);
        counted = start.max(counted);
        let mut cells: Vec<String> = record.iter().map(|cell| unquoted(cell).to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { line, cells })
    })
}

/// How many lines end within a range of some text.
fn line_ends(text: &[u8], range: Range<usize>) -> u64 {
    range
        .filter(|&at| text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'))
        .count() as u64
}

/// Rows whose cells are parted by runs of spaces, as lined-up columns are.
fn spaced_rows(text: &str) -> impl Iterator<Item = Row> {
    rows(text, b' ').map(|mut row| {
        row.cells.retain(|cell| !cell.is_empty());
        row
    })
}

/// A quote that follows a space after the separator is not the CSV reader's to remove.
fn unquoted(cell: &str) -> &str {
    let inner = cell.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| cell.starts_with(' ')).unwrap_or(cell).trim()
}

/// A number with a decimal point or a decimal comma.
fn number(cell: &str, what: &'static str) -> Result<f64> {
    if let Some(number) = cell.parse::<f64>().ok().filter(|number| number.abs() < 1e15) {
        return Ok(number);
    }
    let plain = cell.replace('−', "-").nfkc().collect::<String>();
    let could_be_thousands = plain.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && !whole.trim_start_matches('-').starts_with('0')
    });
    match plain.replace(',', ".").parse::<f64>() {
        Ok(_) if could_be_thousands => Err(Error::invalid(
            what,
            format!("{cell:?}"),
            "written without a comma, which could mark thousands or decimals",
        )),
        Ok(number) if number.abs() < 1e15 => Ok(number),
        _ => Err(Error::invalid(what, format!("{cell:?}"), "a number")),
    }
}
