//! The results of an experiment, as tables and figures that any format can show.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Experiment;
use crate::frame::Frame;
use crate::text::for_spreadsheet;

/// What an experiment did and found. As JSON, each table is a list of objects under its name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The experiment.
    pub experiment: Experiment,
    /// What was done, in sentences.
    pub protocol: Vec<String>,
    /// The main table first.
    pub tables: Vec<Table>,
    /// Curves, heat maps and pictures.
    pub figures: Vec<Figure>,
}

/// Rows of results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// Its key in JSON.
    pub name: &'static str,
    /// What its columns mean.
    pub caption: &'static str,
    /// Whether it is too long to print unasked.
    pub is_detail: bool,
    /// The headers.
    pub columns: Vec<&'static str>,
    /// One cell for each column.
    pub rows: Vec<Vec<Cell>>,
}

/// One value in a table.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Cell {
    Text(String),
    Integer(i64),
    /// A setting, shown as it was given.
    Setting(f64),
    /// A measurement, or `None` where there is nothing to measure.
    Measure(Option<f64>),
}

/// Something to look at.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Figure {
    Curves {
        title: String,
        x: &'static str,
        y: &'static str,
        is_log: bool,
        curves: Vec<Curve>,
    },
    /// Rows are queries and columns identities, both in the order of `labels`.
    HeatMap {
        title: String,
        labels: Vec<String>,
        values: Vec<Vec<f64>>,
    },
    Pictures {
        title: String,
        caption: &'static str,
        #[serde(skip)]
        strips: Vec<Strip>,
    },
}

/// One line of a plot.
#[derive(Clone, Debug, serde::Serialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// A row of captioned pictures.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct Strip {
    pub name: String,
    pub pictures: Vec<(String, Frame)>,
}

impl Table {
    pub(crate) fn new(name: &'static str, caption: &'static str, columns: &[&'static str]) -> Self {
        Self { name, caption, is_detail: false, columns: columns.to_vec(), rows: Vec::new() }
    }

    pub(super) fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }

    /// The table with a header row. No text in it can be taken for a formula.
    pub fn to_csv(&self) -> String {
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => for_spreadsheet(text).into_owned(),
            Cell::Measure(value) => value.map_or(String::new(), |value| value.to_string()),
            other => other.to_string(),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        let written = writer.write_record(&self.columns).and_then(|()| {
            self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(field)))
        });
        written
            .and_then(|()| Ok(writer.flush()?))
            .expect("rows are as long as the header, and memory takes any write");
        String::from_utf8_lossy(writer.get_ref()).into_owned()
    }
}

impl Cell {
    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// Whether it lines up on the left.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Integer(count as i64)
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::Measure(Some(value))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Integer(count) => write!(f, "{count}"),
            Self::Setting(value) => write!(f, "{value}"),
            Self::Measure(Some(value)) => write!(f, "{value:.3}"),
            Self::Measure(None) => f.write_str("–"),
        }
    }
}

/// Adds a point to the curve of this name, which is started if it is new.
pub(super) fn plot(curves: &mut Vec<Curve>, name: impl ToString, x: f64, y: Option<f64>) {
    let (name, point) = (name.to_string(), y.map(|y| (x, y)));
    match curves.iter_mut().find(|curve| curve.name == name) {
        Some(curve) => curve.points.extend(point),
        None => curves.push(Curve { name, points: point.into_iter().collect() }),
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [&'static str], &'a [Cell]);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.columns, row)))
    }
}

impl Serialize for Evaluation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("experiment", &self.experiment)?;
        map.serialize_entry("protocol", &self.protocol)?;
        self.tables.iter().try_for_each(|table| map.serialize_entry(table.name, table))?;
        map.serialize_entry("figures", &self.figures)?;
        map.end()
    }
}
