//! Manifests: a path on each row, and perhaps a label, a track, a condition, a frame and a box.

use std::collections::HashSet;

use super::box_columns::{BoxColumns, check_regions};
use super::columns::Columns;
use super::{LEADING_ROWS, Origin, Row, SEPARATORS, first_frame, rows, text};
use crate::advice::Advice;
use crate::error::{Error, Result, TableFault};
use crate::identity::canonical_label;
use crate::input::decode::{has_picture_extension, has_still_extension};
use crate::input::{Location, Remark};
use crate::text::from_spreadsheet;

/// One row of a manifest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ManifestRow {
    /// Its path is as written: relative to the table. The size of its box may not be positive,
    /// which fails only this row when it is cut.
    pub location: Location,
    /// The identity shown.
    pub label: Option<String>,
    /// The line that it is on.
    pub line: u64,
}

pub(crate) struct Manifest {
    pub rows: Vec<ManifestRow>,
    /// The number that the table gives the first frame. The rows count from 0.
    pub first_frame: usize,
    pub remarks: Vec<Remark>,
}

/// Reads a manifest's bytes. A malformed row fails the whole table.
pub fn parse_manifest(
    bytes: &[u8],
    columns: &Columns,
    needs_labels: bool,
) -> Result<Vec<ManifestRow>> {
    Ok(Manifest::parse(bytes, columns, None, needs_labels)?.rows)
}

/// Which column holds what.
struct Layout {
    path: usize,
    label: Option<usize>,
    track: Option<usize>,
    condition: Option<usize>,
    frame: Option<usize>,
    boxes: Option<BoxColumns>,
}

impl Manifest {
    pub fn parse(
        bytes: &[u8],
        columns: &Columns,
        origin: Option<Origin>,
        needs_labels: bool,
    ) -> Result<Self> {
        let text = text(bytes)?;
        let (separator, header) = header(&text, columns)?;
        let headers = &header.cells;
        let is_comment =
            |row: &Row| row.cells.len() == 1 && headers.len() > 1 && row.starts_like_comment();
        // Tables that were joined end to end repeat their headers.
        let body = || {
            rows(&text, separator)
                .filter(|row| row.line > header.line && row.cells != *headers && !is_comment(row))
        };
        let first_rows: Vec<Row> = body().take(LEADING_ROWS).collect();
        let layout = Layout::find(headers, &first_rows, columns, needs_labels)?;
        let is_data = |row: &Row| {
            row.cells.len() > 1
                && row.cell(layout.path).is_some_and(|path| has_picture_extension(path.as_ref()))
        };
        if let Some(row) =
            rows(&text, separator).take_while(|row| row.line < header.line).find(is_data)
        {
            return Err(row.fault(TableFault::AboveHeader));
        }
        let has_odd_quotes = text.matches('"').count() % 2 == 1;
        let pixels = origin.unwrap_or(Origin::Zero);
        let read = |row: &Row| {
            if has_odd_quotes && row.cells.iter().any(|cell| cell.contains(['\n', '\r'])) {
                return Err(TableFault::OpenQuote.into());
            }
            if row.cells.len() > headers.len() {
                return Err(TableFault::CellCount {
                    found: row.cells.len(),
                    expected: headers.len().to_string(),
                }
                .into());
            }
            layout.row(row, pixels, needs_labels)
        };
        let mut rows = body()
            .map(|row| read(&row).map_err(|error| row.fault(error)))
            .collect::<Result<Vec<_>>>()?;
        if rows.is_empty() && needs_labels {
            return Err(TableFault::NoRows.into());
        }
        check_regions(rows.iter().filter_map(|row| row.location.region))?;
        let mut remarks = Vec::from_iter(match layout.boxes {
            Some(boxes) => Some(boxes.remark(headers, columns, pixels)),
            None => layout.unread_numbers(headers, &first_rows),
        });
        let frame_header = layout.frame.map(|column| headers[column].as_str());
        let settled =
            first_frame(origin, frame_header, rows.iter().filter_map(|row| row.location.frame));
        if settled.is_none() && chooses_frames(&rows) {
            let text = "frames are counted from 1, as no row is on frame 0";
            remarks.push(Remark::new(text.to_owned(), Some(Advice::Origin)));
        }
        let first_frame = settled.unwrap_or(1);
        for row in &mut rows {
            let too_early =
                || Error::invalid("the frame", 0, "at least 1, the origin").on_line(row.line);
            let place = |frame: usize| frame.checked_sub(first_frame).ok_or_else(too_early);
            row.location.frame = row.location.frame.map(place).transpose()?;
        }
        Ok(Self { rows, first_frame, remarks })
    }
}

/// Whether the frame numbers seem to choose among a file's frames, and not just to describe stills.
fn chooses_frames(rows: &[ManifestRow]) -> bool {
    let numbered =
        || rows.iter().map(|row| &row.location).filter(|location| location.frame.is_some());
    let frames: HashSet<_> = numbered().map(|location| (&location.path, location.frame)).collect();
    let files: HashSet<_> = numbered().map(|location| &location.path).collect();
    frames.len() > files.len() || !files.iter().all(|file| has_still_extension(file))
}

impl Layout {
    fn find(
        headers: &[String],
        first_rows: &[Row],
        columns: &Columns,
        needs_labels: bool,
    ) -> Result<Self> {
        let required = |role| {
            let missing =
                || Error::from(TableFault::MissingColumn { role, headers: headers.to_vec() });
            columns.find(headers, role)?.ok_or_else(missing)
        };
        // A column of names such as `f012` describes its pictures, and chooses no frame.
        let is_all_text = |column: usize| {
            first_rows.iter().all(|row| row.cell(column).is_some() && !row.is_number(column))
        };
        Ok(Self {
            path: required("path")?,
            label: if needs_labels {
                Some(required("label")?)
            } else {
                columns.find(headers, "label")?
            },
            track: columns.find(headers, "track")?,
            condition: columns.find(headers, "condition")?,
            frame: columns
                .find(headers, "frame")?
                .filter(|&column| columns.is_chosen("frame") || !is_all_text(column)),
            boxes: BoxColumns::find(columns, headers)?,
        })
    }

    /// The frame is as written.
    fn row(&self, row: &Row, pixels: Origin, needs_labels: bool) -> Result<ManifestRow> {
        let cell = |column: Option<usize>| row.cell(column?).map(from_spreadsheet);
        let label = cell(self.label).map(canonical_label).transpose()?;
        if needs_labels && label.is_none() {
            return Err(TableFault::MissingCell("label").into());
        }
        let location = Location {
            // Tables written on Windows are read everywhere.
            path: cell(Some(self.path))
                .ok_or(TableFault::MissingCell("path"))?
                .replace('\\', "/")
                .into(),
            region: self.boxes.map_or(Ok(None), |boxes| boxes.region(row, pixels))?,
            frame: self
                .frame
                .filter(|&column| row.cell(column).is_some())
                .map(|column| row.frame(column))
                .transpose()?,
            track: cell(self.track).map(str::to_owned),
            condition: cell(self.condition).map(str::to_owned),
            ..Location::default()
        };
        Ok(ManifestRow { location, label, line: row.line })
    }

    /// Names columns of numbers that might be a box, under headers that say nothing.
    fn unread_numbers(&self, headers: &[String], first_rows: &[Row]) -> Option<Remark> {
        let used = [Some(self.path), self.label, self.track, self.condition, self.frame];
        let is_unread = |&column: &usize| {
            !used.contains(&Some(column)) && first_rows.iter().any(|row| row.is_number(column))
        };
        let unread: Vec<&String> =
            (0..headers.len()).filter(is_unread).map(|column| &headers[column]).collect();
        let text =
            format!("whole pictures are used, as the columns {unread:?} are not known as a box");
        (unread.len() >= 4).then(|| Remark::new(text, Some(Advice::BoxColumns)))
    }
}

/// The separator and row that give the widest header with a path; failing that, the widest row.
fn header(text: &str, columns: &Columns) -> Result<(u8, Row)> {
    let names_path = |row: &Row| {
        matches!(
            columns.find(&row.cells, "path"),
            Ok(Some(_)) | Err(Error::Table(TableFault::AmbiguousColumn { .. }))
        )
    };
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        rows(text, separator).take(LEADING_ROWS).map(move |row| (separator, row))
    });
    let best =
        candidates.min_by_key(|(_, row)| (!names_path(row), std::cmp::Reverse(row.cells.len())));
    Ok(best.ok_or(TableFault::NoRows)?)
}
