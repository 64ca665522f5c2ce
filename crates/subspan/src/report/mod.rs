//! One HTML page that holds everything it shows, and loads nothing from outside.

mod answers;
mod care;
mod finds;
mod plot;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use askama::Template;
use base64::Engine;

use crate::compare::{Comparison, Set};
use crate::error::{Error, Result};
use crate::evaluate::{Cell, Curve, Evaluation, Figure, LEANS, Strip, Table, modes};
use crate::frame::Frame;
use crate::gallery::Calibrated;
use crate::method::cross_scale::Shrinking;
use crate::options::Options;
use crate::projection::Kernel;
use crate::shape::Size;

const FRAMES_SHOWN: usize = 6;
const MODES_SHOWN: usize = 3;
const ROWS_SHOWN: usize = 2_000;
/// The long side of a picture on the page, in CSS pixels.
const SHOWN_SIDE: f64 = 64.0;

/// A page that is filled part by part.
#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    title: String,
    paragraphs: Vec<String>,
    tally: answers::Tally,
    cards: Vec<answers::Card>,
    blocks: Vec<Block>,
    /// The searched pictures that were added, shown or not.
    scenes: usize,
    /// Each identity's picture is in the page once, however many answers show it.
    portraits: Vec<Thumbnail>,
    portrait_of: HashMap<String, usize>,
}

enum Block {
    Heading(String),
    Sentences(Vec<String>),
    Table(Table),
    Plot(plot::Plot),
    Scene(finds::Scene),
    HeatMap(plot::HeatMap),
    Pictures {
        title: String,
        caption: &'static str,
        rows: Vec<Row>,
    },
    /// Like `Pictures`, but small.
    Strips {
        title: String,
        rows: Vec<Row>,
    },
}

struct Row {
    name: String,
    thumbnails: Vec<Thumbnail>,
}

struct Thumbnail {
    caption: String,
    /// A PNG file in base 64.
    data: String,
    shown: Size,
}

impl Report {
    /// An empty page.
    pub fn new(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            paragraphs: Vec::new(),
            tally: answers::Tally::default(),
            cards: Vec::new(),
            blocks: Vec::new(),
            scenes: 0,
            portraits: Vec::new(),
            portrait_of: HashMap::new(),
        }
    }

    /// Adds a paragraph under the title.
    pub fn add_text(&mut self, text: &str) {
        self.paragraphs.push(text.to_owned());
    }

    /// Adds two named sets, their comparisons, and their naive modes beside the hallucinated ones.
    pub fn add_comparison(
        &mut self,
        sets: [(&str, &Set); 2],
        found: &[Comparison],
        options: &Options,
        shrinking: &Shrinking,
    ) -> Result<()> {
        let (low, high) = Set::smaller_first(sets[0].1, sets[1].1);
        let names = if std::ptr::eq(low, sets[0].1) {
            [sets[0].0, sets[1].0]
        } else {
            [sets[1].0, sets[0].0]
        };
        self.blocks.push(Block::Heading(format!("{} against {}", names[0], names[1])));
        let mut rows = Vec::new();
        for (role, set) in [("query", low), ("reference", high)] {
            if let Set::Frames(frames) = set {
                rows.push(Row {
                    name: format!("{role}, {}", set.shape()),
                    thumbnails: spread(frames, 128)?,
                });
            }
        }
        if !rows.is_empty() {
            self.blocks.push(Block::Pictures { title: "The two sets".into(), caption: "", rows });
        }
        let mut table = Table::new(
            "similarities",
            "Higher is more alike. The scales of different methods do not compare.",
            &["method", "similarity"],
        );
        table.rows.extend(found.iter().map(|comparison| {
            vec![Cell::text(comparison.method), Cell::text(format!("{:.6}", comparison.similarity))]
        }));
        self.blocks.push(Block::Table(table));
        self.blocks.push(Block::Sentences(
            found
                .iter()
                .filter_map(|comparison| {
                    Some(format!("{}: {}.", comparison.method, comparison.note?))
                })
                .collect(),
        ));
        let curve = |comparison: &Comparison| Curve {
            name: comparison.method.to_string(),
            points: (1..).map(f64::from).zip(comparison.correlations.iter().copied()).collect(),
        };
        let curves = found
            .iter()
            .filter(|comparison| !comparison.correlations.is_empty())
            .map(curve)
            .collect();
        self.add_figure(&Figure::Curves {
            title: "Canonical correlations".into(),
            x: "mode",
            y: "correlation",
            is_log: false,
            curves,
        })?;
        match (low.subspace(options), high.subspace(options)) {
            (Ok(low), Ok(high)) => self.add_figure(&Figure::Pictures {
                title: "Matched modes".into(),
                caption: LEANS,
                strips: modes(&low, &high, shrinking, MODES_SHOWN)?,
            }),
            _ => Ok(()),
        }
    }

    /// Adds an experiment's protocol, figures and tables.
    pub fn add_evaluation(&mut self, evaluation: &Evaluation) -> Result<()> {
        self.blocks.extend([
            Block::Heading(format!("Experiment: {}", evaluation.experiment)),
            Block::Sentences(evaluation.protocol.clone()),
        ]);
        evaluation.figures.iter().try_for_each(|figure| self.add_figure(figure))?;
        self.blocks.extend(
            evaluation
                .tables
                .iter()
                .filter(|table| !table.rows.is_empty())
                .cloned()
                .map(Block::Table),
        );
        Ok(())
    }

    /// Adds what calibrating found.
    pub fn add_calibration(&mut self, calibrated: &Calibrated) -> Result<()> {
        self.blocks.push(Block::Sentences(calibrated.summary.clone()));
        self.add_figure(&calibrated.figure)?;
        self.blocks.push(Block::Table(calibrated.trade_off.clone()));
        Ok(())
    }

    fn add_figure(&mut self, figure: &Figure) -> Result<()> {
        self.blocks.extend(match figure {
            Figure::Curves { title, x, y, is_log, curves } => {
                plot::Plot::draw(title, (x, y), *is_log, curves)?.map(Block::Plot)
            }
            Figure::HeatMap { title, labels, values } => {
                Some(Block::HeatMap(plot::HeatMap::draw(title, labels, values)?))
            }
            Figure::Pictures { title, caption, strips } => {
                Some(Block::Pictures { title: title.clone(), caption, rows: rows(strips)? })
            }
        });
        Ok(())
    }

    /// The whole page.
    pub fn to_html(&self) -> Result<String> {
        Ok(self.render().map_err(askama::Error::into_io_error)?)
    }

    /// Writes the page. It replaces an earlier page, but no other kind of file.
    pub fn save(&self, path: &Path) -> Result<()> {
        Self::check_target(path)?;
        std::fs::write(path, self.to_html()?).map_err(|error| Error::from(error).in_file(path))
    }

    /// Fails as [`save`](Self::save) would for a file that is in the way, so that callers can ask before long work.
    pub fn check_target(path: &Path) -> Result<()> {
        let is_page =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html"));
        let mut start = Vec::new();
        if path.is_file() {
            std::fs::File::open(path)
                .and_then(|file| file.take(16).read_to_end(&mut start))
                .map_err(|error| Error::from(error).in_file(path))?;
        }
        if start.is_empty()
            || start.starts_with(b"<!doctype html>")
            || is_page && !start.starts_with(b"SQLite")
        {
            return Ok(());
        }
        Err(Error::invalid(
            "the report's path",
            format!("{}, which holds something else", path.display()),
            "a new file or an HTML page",
        ))
    }
}

impl Thumbnail {
    /// Holds at most `most` pixels a side, and is shown in the proportions that the frame first had.
    fn of(frame: &Frame, caption: String, most: usize) -> Result<Self> {
        let native = frame.native_size();
        let mut small = frame.capped(most, Kernel::Area);
        // It is shown on its own backdrop, as it might vanish on the page's.
        small.mask = None;
        let data = base64::engine::general_purpose::STANDARD.encode(small.to_png()?);
        Ok(Self {
            caption,
            data,
            shown: native.scaled(SHOWN_SIDE / native.height.max(native.width) as f64),
        })
    }
}

/// A few frames from all along a track.
fn spread(frames: &[Frame], most: usize) -> Result<Vec<Thumbnail>> {
    let shown = frames.len().min(FRAMES_SHOWN);
    (0..shown)
        .map(|i| Thumbnail::of(&frames[i * frames.len() / shown], String::new(), most))
        .collect()
}

fn rows(strips: &[Strip]) -> Result<Vec<Row>> {
    let row = |strip: &Strip| {
        let thumbnails = strip
            .pictures
            .iter()
            .map(|(caption, frame)| Thumbnail::of(frame, caption.clone(), 128));
        Ok(Row { name: strip.name.clone(), thumbnails: thumbnails.collect::<Result<_>>()? })
    };
    strips.iter().map(row).collect()
}
