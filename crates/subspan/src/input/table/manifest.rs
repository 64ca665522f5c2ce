//! Manifests: a path on each row, and perhaps a label, a track, a condition and a box.

use super::columns::{Columns, check_in_pixels};
use super::{LEADING_ROWS, Row, SEPARATORS, rows, text};
use crate::error::{Error, Result, TableFault};
use crate::identity::canonical_label;
use crate::input::Location;
use crate::text::from_spreadsheet;

/// One row of a manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct ManifestRow {
    /// Its path is as written: relative to the table.
    pub location: Location,
    /// The identity shown.
    pub label: Option<String>,
}

/// Reads a manifest's bytes. Any faulty row fails the whole table.
pub fn parse_manifest(
    bytes: &[u8],
    columns: &Columns,
    needs_labels: bool,
) -> Result<Vec<ManifestRow>> {
    let text = text(bytes)?;
    let (separator, header) = header(&text, columns)?;
    let headers = &header.cells;
    let required = |role| {
        columns.find(headers, role)?.ok_or_else(|| {
            Error::from(TableFault::MissingColumn { role, headers: headers.clone() })
        })
    };
    let path = required("path")?;
    let label =
        if needs_labels { Some(required("label")?) } else { columns.find(headers, "label")? };
    let (track, condition, boxes) = (
        columns.find(headers, "track")?,
        columns.find(headers, "condition")?,
        columns.find_box(headers)?,
    );
    let has_odd_quotes = text.matches('"').count() % 2 == 1;
    let read = |row: &Row| -> Result<ManifestRow> {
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
        let cell = |column: Option<usize>| row.cell(column?).map(from_spreadsheet);
        let region = boxes.map_or(Ok(None), |boxes| boxes.region(row))?;
        if let Some(region) = region.filter(|region| region.width <= 0.0 || region.height <= 0.0) {
            return Err(Error::invalid(
                "the box's size",
                format!("{}×{}", region.width, region.height),
                "positive",
            ));
        }
        let label = cell(label).map(canonical_label).transpose()?;
        if needs_labels && label.is_none() {
            return Err(TableFault::MissingCell("label").into());
        }
        // Tables written on Windows are read everywhere.
        let path =
            cell(Some(path)).ok_or(TableFault::MissingCell("path"))?.replace('\\', "/").into();
        let (track, condition) =
            (cell(track).map(str::to_owned), cell(condition).map(str::to_owned));
        Ok(ManifestRow {
            location: Location { path, region, track, condition, found: false },
            label,
        })
    };
    let is_comment =
        |row: &Row| row.cells.len() == 1 && headers.len() > 1 && row.cells[0].starts_with('#');
    // Tables that were joined end to end repeat their headers.
    let body = rows(&text, separator)
        .filter(|row| row.line > header.line && row.cells != *headers && !is_comment(row));
    let found =
        body.map(|row| read(&row).map_err(|error| row.fault(error))).collect::<Result<Vec<_>>>()?;
    check_in_pixels(found.iter().filter_map(|row| row.location.region))?;
    if found.is_empty() { Err(TableFault::NoRows.into()) } else { Ok(found) }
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
