//! A tracker's boxes: MOTChallenge's rows of `frame, id, left, top, width, height` and up to four
//! more columns, or a table with a header.

use super::box_columns::{BoxColumns, Convention, check_regions};
use super::columns::{Columns, plain};
use super::{LEADING_ROWS, Origin, Row, SEPARATORS, first_frame, number, rows, spaced_rows, text};
use crate::error::{Error, Result, TableFault};
use crate::frame::Region;
use crate::input::Remark;
use crate::text::counted;

const MOT_HEADERS: [&str; 6] = ["frame", "id", "left", "top", "width", "height"];
const MOT_BOX: BoxColumns =
    BoxColumns { convention: Convention::CornerAndSize, columns: [2, 3, 4, 5] };
const MOST_MOT_CELLS: usize = 10;
/// The column that holds a tracker's score, or in ground truth a 0 for a row that is to be ignored.
const MARK: usize = 6;
const MARK_HEADERS: &[&str] =
    &["conf", "confidence", "score", "flag", "mark", "active", "valid", "consider", "notignored"];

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

/// Which column holds what.
struct Layout {
    headers: Vec<String>,
    is_headed: bool,
    frame: usize,
    id: Option<usize>,
    boxes: BoxColumns,
}

impl BoxFile {
    pub fn parse(bytes: &[u8], columns: &Columns, origin: Option<Origin>) -> Result<Self> {
        let text = text(bytes)?;
        let mut rows = split(&text).filter(|row| !is_comment(row)).peekable();
        let above: Vec<Row> =
            std::iter::from_fn(|| rows.next_if(|row| !is_data(row))).take(LEADING_ROWS).collect();
        let layout = Layout::find(&above, rows.peek(), columns)?;
        // Only MOTChallenge's way of giving a box goes with its way of counting pixels.
        let is_like_mot = layout.boxes.convention == Convention::CornerAndSize;
        let pixels = origin.unwrap_or(if is_like_mot { Origin::One } else { Origin::Zero });
        let mut detections = Vec::new();
        let mut marks = Marks::of(&layout);
        for row in rows.filter(|row| row.cells != layout.headers) {
            detections.push(layout.detection(&row, pixels).map_err(|error| row.fault(error))?);
            marks.add(&row);
        }
        let frames = detections.iter().map(|detection| detection.frame);
        let first_frame = first_frame(origin, Some(&layout.headers[layout.frame]), frames);
        let mut remarks = Vec::new();
        if !detections.is_empty() {
            remarks.push(layout.boxes.remark(&layout.headers, columns, pixels));
        }
        let ignored = marks.remove_ignored(&mut detections);
        if ignored > 0 {
            let text = format!(
                "left out {} that column 7 marks as to be ignored",
                counted(ignored, "row")
            );
            remarks.push(Remark::new(text, None));
        }
        let first = f64::from(pixels as u8);
        let as_written = |&Detection { region, .. }| Region {
            left: region.left + first,
            top: region.top + first,
            ..region
        };
        check_regions(detections.iter().map(as_written))?;
        Ok(Self { detections, first_frame, remarks })
    }
}

/// The rows, by whichever separator gives the most numbers, or failing that the most cells.
fn split(text: &str) -> Box<dyn Iterator<Item = Row> + '_> {
    let by = |separator: u8| -> Box<dyn Iterator<Item = Row>> {
        if separator == b' ' {
            Box::new(spaced_rows(text))
        } else {
            Box::new(rows(text, separator))
        }
    };
    let widest = |separator: &u8| {
        let numbers =
            |row: &Row| (0..row.cells.len()).filter(|&column| row.is_number(column)).count();
        let cells = |row: &Row| if *separator == b' ' { 0 } else { row.cells.len() };
        by(*separator).take(LEADING_ROWS).map(|row| (numbers(&row), cells(&row))).max()
    };
    // Of equals the last wins, and spaces may also follow real separators.
    by(std::iter::once(b' ').chain(SEPARATORS).max_by_key(widest).unwrap_or(b','))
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

impl Layout {
    fn find(above: &[Row], first: Option<&Row>, columns: &Columns) -> Result<Self> {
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

    fn detection(&self, row: &Row, pixels: Origin) -> Result<Detection> {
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
            frame: row.frame(self.frame)?,
            id: id.map_or(Ok(-1), |column| row.whole(column, "the track id", -1))?,
            region: self.boxes.region(row, pixels)?.ok_or(TableFault::MissingCell("box"))?,
            line: row.line,
        })
    }
}

/// Tells ground truth's marks, which are 0 or 1, from a tracker's scores, which may be too.
struct Marks {
    are_zero: Vec<bool>,
    are_zero_or_one: bool,
    /// Every row goes on with a class and a visibility, as in MOT16 and later.
    have_class_and_visibility: bool,
    /// None is written with decimals, as scores are.
    are_bare: bool,
}

impl Marks {
    fn of(layout: &Layout) -> Self {
        let is_mark = |header: &String| MARK_HEADERS.contains(&plain(header).as_str());
        let has_column = !layout.is_headed
            || layout.boxes.columns == MOT_BOX.columns
                && layout.headers.get(MARK).is_some_and(is_mark);
        Self {
            are_zero: Vec::new(),
            are_zero_or_one: has_column,
            have_class_and_visibility: true,
            are_bare: true,
        }
    }

    fn add(&mut self, row: &Row) {
        let value = |column: usize| row.number(column, "").ok();
        self.are_zero.push(value(MARK) == Some(0.0));
        self.are_zero_or_one &= value(MARK).is_some_and(|mark| mark == 0.0 || mark == 1.0);
        self.are_bare &= row.cell(MARK).is_some_and(|mark| mark.chars().count() == 1);
        self.have_class_and_visibility &= row.cells.len() == MARK + 3
            && row.whole(MARK + 1, "", 1).is_ok()
            && value(MARK + 2).is_some_and(|visible| (0.0..=1.0).contains(&visible));
    }

    /// Returns how many rows went.
    fn remove_ignored(&self, detections: &mut Vec<Detection>) -> usize {
        let is_ground_truth = self.are_zero_or_one
            && detections.iter().all(|detection| detection.id >= 0)
            && (self.have_class_and_visibility || self.are_bare && self.are_zero.contains(&false));
        let mut are_zero = self.are_zero.iter();
        detections.retain(|_| !(is_ground_truth && are_zero.next() == Some(&true)));
        self.are_zero.len() - detections.len()
    }
}
