//! MOTChallenge box files: `frame, id, left, top, width, height` and up to four more columns.

use super::columns::{BoxColumns, Columns, check_in_pixels};
use super::{LEADING_ROWS, Row, SEPARATORS, number, rows, text};
use crate::error::{Error, Result, TableFault};
use crate::frame::Region;
use crate::limits;

const FEWEST_CELLS: usize = 6;
const MOST_CELLS: usize = 10;

/// One box on one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    /// The frame's number, as written.
    pub frame: usize,
    /// The track; negative for a lone detection.
    pub id: i64,
    /// The box, counted from 0 where the file counts from 1.
    pub region: Region,
    /// The line that it is on.
    pub line: u64,
}

/// Reads a box file's bytes. Any faulty row fails the whole file.
pub fn parse_boxes(bytes: &[u8]) -> Result<Vec<Detection>> {
    let text = text(bytes)?;
    let split = |separator: u8| {
        rows(&text, separator).map(move |mut row| {
            // Columns that are lined up have runs of spaces between them.
            row.cells.retain(|cell| separator != b' ' || !cell.is_empty());
            row
        })
    };
    let numbers = |row: &Row| row.cells.iter().filter(|cell| number(cell, "").is_ok()).count();
    let widest =
        |separator: &u8| split(*separator).take(LEADING_ROWS).map(|row| numbers(&row)).max();
    // Of equals the last wins, and spaces may also follow real separators.
    let separator = [b' '].into_iter().chain(SEPARATORS).max_by_key(widest).unwrap_or(b',');
    let is_data = |row: &Row| 2 * numbers(row) > row.cells.len() && row.cells.len() > 2;
    let mut rows = split(separator).peekable();
    let above: Vec<Row> =
        std::iter::from_fn(|| rows.next_if(|row| !is_data(row))).take(LEADING_ROWS).collect();
    let header = above.last().filter(|row| {
        row.cells.len() >= FEWEST_CELLS
            && rows.peek().is_some_and(|first| first.cells.len() <= row.cells.len())
    });
    let (frame, id, boxes) = match header {
        Some(header) => named_columns(&header.cells).map_err(|error| header.fault(error))?,
        None => (0, 1, BoxColumns::CornerAndSize([2, 3, 4, 5])),
    };
    let most = header.map_or(MOST_CELLS, |header| header.cells.len());
    let read = |row: &Row| -> Result<Detection> {
        if !(FEWEST_CELLS..=most).contains(&row.cells.len()) {
            return Err(TableFault::CellCount {
                found: row.cells.len(),
                expected: format!("{FEWEST_CELLS} to {most}"),
            }
            .into());
        }
        let whole =
            |column: usize, what: &'static str, least: f64| match row.number(column, what)? {
                value if value.fract() == 0.0 && value >= least => Ok(value),
                value => {
                    Err(Error::invalid(what, value, format!("a whole number of at least {least}")))
                }
            };
        let (frame, id) =
            (whole(frame, "the frame", 0.0)? as usize, whole(id, "the track id", -1.0)? as i64);
        limits::check("the frame", frame, limits::FRAMES)?;
        let region = boxes.region(row)?.ok_or(TableFault::MissingCell("box"))?;
        if region.width < 0.0 || region.height < 0.0 {
            return Err(Error::invalid(
                "the box's size",
                format!("{}×{}", region.width, region.height),
                "positive",
            ));
        }
        Ok(Detection { frame, id, region, line: row.line })
    };
    let body = rows.filter(|row| {
        !row.cells[0].starts_with('#') && header.is_none_or(|header| header.cells != row.cells)
    });
    let mut found =
        body.map(|row| read(&row).map_err(|error| row.fault(error))).collect::<Result<Vec<_>>>()?;
    check_in_pixels(found.iter().map(|detection| detection.region))?;
    for Detection { region, .. } in &mut found {
        (region.left, region.top) = (region.left - 1.0, region.top - 1.0);
    }
    if found.is_empty() { Err(TableFault::NoRows.into()) } else { Ok(found) }
}

/// The format has no header, but tables saved from other programs do, and may hold corners.
fn named_columns(headers: &[String]) -> Result<(usize, usize, BoxColumns)> {
    let columns = Columns::default();
    // The format's last three columns are a position in the world, also called x, y and z.
    let headers = &headers[..headers.len()
        - if headers.len() == MOST_CELLS && headers[9].eq_ignore_ascii_case("z") { 3 } else { 0 }];
    match (columns.find(headers, "frame"), columns.find(headers, "id"), columns.find_box(headers)) {
        (Ok(Some(frame)), Ok(Some(id)), Ok(Some(boxes))) => Ok((frame, id, boxes)),
        _ => Err(Error::invalid(
            "the header",
            format!("{headers:?}"),
            "left out, or name frame, id, left, top, width and height",
        )),
    }
}
