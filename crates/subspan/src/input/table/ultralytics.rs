//! Ultralytics' `save_txt`: a file for each frame, with rows of `class cx cy w h [confidence] [id]`
//! in fractions of the picture.

use super::box_columns::{BoxColumns, Convention, LARGEST_FRACTION};
use super::{Detection, Origin, Row, spaced_rows, text};
use crate::error::{Error, Result, TableFault};

const BOX: BoxColumns = BoxColumns { convention: Convention::CentreAndSize, columns: [1, 2, 3, 4] };

/// The boxes of one file, in fractions. `frame` is the frame that the file is named after.
pub(crate) fn parse_labels(bytes: &[u8], frame: usize) -> Result<Vec<Detection>> {
    let rows: Vec<Row> = spaced_rows(&text(bytes)?).collect();
    // A confidence rounded up to 1 looks like an id, but the file's other rows give it away.
    let has_confidence = rows
        .iter()
        .any(|row| row.cells.len() > 6 || row.cells.len() == 6 && row.whole(5, "", 0).is_err());
    let read = |row: &Row| {
        if !(5..=7).contains(&row.cells.len()) {
            return Err(TableFault::CellCount {
                found: row.cells.len(),
                expected: "5 to 7".to_owned(),
            }
            .into());
        }
        let region = BOX.region(row, Origin::Zero)?.ok_or(TableFault::MissingCell("box"))?;
        let largest = region.left.max(region.top).max(region.width).max(region.height);
        if largest > LARGEST_FRACTION {
            return Err(Error::invalid(
                "a number of the box",
                largest,
                "a fraction of the picture",
            ));
        }
        let id_column = 5 + usize::from(has_confidence);
        let id =
            row.cell(id_column).map_or(Ok(-1), |_| row.whole(id_column, "the track id", -1))?;
        Ok(Detection { frame, id, region, line: row.line })
    };
    rows.iter().map(|row| read(row).map_err(|error| row.fault(error))).collect()
}
