//! Which column of a box file holds what: as MOTChallenge has them, or as its header says.

use super::box_columns::{BoxColumns, Convention};
use super::columns::{Columns, plain};
use super::{Detection, Origin, Row};
use crate::error::{Error, Result, TableFault};

const MOT_HEADERS: [&str; 6] = ["frame", "id", "left", "top", "width", "height"];
const MOT_BOX: BoxColumns =
    BoxColumns { convention: Convention::CornerAndSize, columns: [2, 3, 4, 5] };
const MOST_MOT_CELLS: usize = 10;
/// The column that holds a tracker's score, or in ground truth a 0 for a row that is to be ignored.
const MARK: usize = 6;
const MARK_HEADERS: &[&str] =
    &["conf", "confidence", "score", "flag", "mark", "active", "valid", "consider", "notignored"];

/// Which column holds what.
pub(super) struct Layout {
    pub headers: Vec<String>,
    is_headed: bool,
    pub frame: usize,
    id: Option<usize>,
    pub boxes: BoxColumns,
}

impl Layout {
    pub fn find(above: &[Row], first: Option<&Row>, columns: &Columns) -> Result<Self> {
        let is_header = |row: &&Row| {
            row.cells.len() >= 5 && first.is_none_or(|first| first.cells.len() <= row.cells.len())
        };
        match above.last().filter(is_header) {
            Some(header) => {
                Self::of_headers(&header.cells, columns).map_err(|error| header.fault(error))
            }
            None if first.is_none() && !above.is_empty() => Err(TableFault::NoRows.into()),
            None if first.is_some() && !columns.is_empty() => {
                Err(Error::invalid("the header", "missing", "there, as columns were named"))
            }
            None => Ok(Self {
                headers: MOT_HEADERS.map(str::to_owned).to_vec(),
                is_headed: false,
                frame: 0,
                id: Some(1),
                boxes: MOT_BOX,
            }),
        }
    }

    fn of_headers(all: &[String], columns: &Columns) -> Result<Self> {
        // MOTChallenge's last three columns are a position in the world, also called x, y and z.
        let has_world = all.len() == MOST_MOT_CELLS && all[9].eq_ignore_ascii_case("z");
        let headers = &all[..all.len() - if has_world { 3 } else { 0 }];
        let missing = || TableFault::MissingColumn { role: "frame", headers: all.to_vec() };
        Ok(Self {
            frame: columns.find(headers, "frame")?.ok_or_else(missing)?,
            id: columns.find_id(headers)?,
            boxes: BoxColumns::find(columns, headers)?
                .ok_or_else(|| TableFault::UnclearBox(all.to_vec()))?,
            headers: all.to_vec(),
            is_headed: true,
        })
    }

    /// Only MOTChallenge's way of giving a box goes with its way of counting pixels.
    pub fn pixels(&self, origin: Option<Origin>) -> Origin {
        let is_like_mot = self.boxes.convention == Convention::CornerAndSize;
        origin.unwrap_or(if is_like_mot { Origin::One } else { Origin::Zero })
    }

    pub fn detection(&self, row: &Row, pixels: Origin, last_frame: u64) -> Result<Detection> {
        let allowed = if self.is_headed {
            5..=self.headers.len()
        } else {
            MOT_HEADERS.len()..=MOST_MOT_CELLS
        };
        if !allowed.contains(&row.cells.len()) {
            let expected = format!("{} to {}", allowed.start(), allowed.end());
            return Err(TableFault::CellCount { found: row.cells.len(), expected }.into());
        }
        // A detection that no track has taken up has an empty id.
        let id = self.id.filter(|&column| !self.is_headed || row.cell(column).is_some());
        Ok(Detection {
            frame: row.frame_up_to(self.frame, last_frame)?,
            id: id.map_or(Ok(-1), |column| row.whole(column, "the track id", -1))?,
            region: self.boxes.region(row, pixels)?.ok_or(TableFault::MissingCell("box"))?,
            line: row.line,
        })
    }
}

/// Tells ground truth's marks, which are 0 or 1, from a tracker's scores, which may be too.
#[derive(Default)]
pub(super) struct Marks {
    pub zeros: usize,
    has_one: bool,
    /// Every row is of a track, and has a 0 or a 1.
    are_zero_or_one: bool,
    /// Every row goes on with a class and a visibility, as in MOT16 and later.
    have_class_and_visibility: bool,
    /// None is written with decimals, as scores are.
    are_bare: bool,
}

impl Marks {
    pub fn of(layout: &Layout) -> Self {
        let is_mark = |header: &String| MARK_HEADERS.contains(&plain(header).as_str());
        let has_column = !layout.is_headed
            || layout.boxes.columns == MOT_BOX.columns
                && layout.headers.get(MARK).is_some_and(is_mark);
        Self {
            zeros: 0,
            has_one: false,
            are_zero_or_one: has_column,
            have_class_and_visibility: true,
            are_bare: true,
        }
    }

    /// Returns whether the row's mark is 0.
    pub fn add(&mut self, row: &Row, id: i64) -> bool {
        if !self.are_zero_or_one {
            return false;
        }
        let value = |column: usize| row.number(column, "").ok();
        let mark = value(MARK);
        self.zeros += usize::from(mark == Some(0.0));
        self.has_one |= mark == Some(1.0);
        self.are_zero_or_one &= id >= 0 && (mark == Some(0.0) || mark == Some(1.0));
        self.are_bare &= row.cell(MARK).is_some_and(|mark| mark.chars().count() == 1);
        self.have_class_and_visibility &= row.cells.len() == MARK + 3
            && row.whole(MARK + 1, "", 1).is_ok()
            && value(MARK + 2).is_some_and(|visible| (0.0..=1.0).contains(&visible));
        mark == Some(0.0)
    }

    pub fn are_ground_truth(&self) -> bool {
        self.are_zero_or_one && (self.have_class_and_visibility || self.are_bare && self.has_one)
    }
}
