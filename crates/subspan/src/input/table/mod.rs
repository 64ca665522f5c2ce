//! Text tables, as programs and spreadsheets save them.

mod boxes;
mod columns;
mod manifest;

use std::borrow::Cow;

pub use boxes::{Detection, parse_boxes};
pub use columns::Columns;
pub use manifest::{ManifestRow, parse_manifest};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result, TableFault};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles and notes may stand above the first real row.
const LEADING_ROWS: usize = 30;

/// One row that is not empty: its trimmed cells, up to the last that holds anything.
struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn fault(&self, error: impl Into<Error>) -> Error {
        Error::OnLine { line: self.line, cause: Box::new(error.into()) }
    }

    fn cell(&self, column: usize) -> Option<&str> {
        self.cells.get(column).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn number(&self, column: usize, what: &'static str) -> Result<f64> {
        number(self.cell(column).ok_or(TableFault::MissingCell(what))?, what)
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
        let ends_line =
            |at: &usize| matches!(text.as_bytes()[*at..], [b'\n', ..] | [b'\r', 0..=9 | 11.., ..]);
        line += (counted..start).filter(ends_line).count() as u64;
        counted = start.max(counted);
        let mut cells: Vec<String> = record.iter().map(|cell| unquoted(cell).to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { line, cells })
    })
}

/// A quote that follows a space after the separator is not the CSV reader's to remove.
fn unquoted(cell: &str) -> &str {
    let inner = cell.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| cell.starts_with(' ')).unwrap_or(cell).trim()
}

/// A number with a decimal point or a decimal comma.
fn number(cell: &str, what: &'static str) -> Result<f64> {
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
