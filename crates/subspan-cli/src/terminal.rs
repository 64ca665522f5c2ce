//! Results to standard output; progress, warnings and errors to standard error. No user's text gets
//! to steer the terminal.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use console::{Alignment, measure_text_width, pad_str};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use subspan::Progress;
use subspan::input::Log;
use subspan::text::{counted, for_terminal, steers_terminal};

use crate::advice::{advised, explained};

/// A command that ends sooner shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(200);
/// One long label should not push every other row's columns aside.
const WIDEST_COLUMN: usize = 60;
const SKIPPED_NAMED: usize = 3;

pub struct Terminal {
    pub wants_json: bool,
    /// Whether there is work to finish, such as a report, after the reader of the output has gone.
    pub outlives_reader: bool,
    out: BufWriter<Stdout>,
    bar: ProgressBar,
    has_failed: bool,
}

impl Terminal {
    pub fn new(wants_json: bool) -> Self {
        // The bar hides itself where standard error is not a terminal.
        Self {
            wants_json,
            outlives_reader: false,
            out: BufWriter::new(io::stdout()),
            bar: ProgressBar::no_length(),
            has_failed: false,
        }
    }

    pub fn watcher(&self) -> impl Fn(Progress) -> ControlFlow<()> + use<> {
        let (bar, start) = (self.bar.clone(), Instant::now());
        move |Progress { stage, done, total, .. }| {
            if !bar.is_hidden() && start.elapsed() > QUIET_START {
                if bar.message() != stage || bar.length() != Some(total as u64) {
                    let template = if total == 0 {
                        "{spinner} {msg} {pos}"
                    } else {
                        "{msg} {wide_bar} {pos}/{len}"
                    };
                    bar.set_style(
                        ProgressStyle::with_template(template).expect("both templates are valid"),
                    );
                    bar.set_length(total as u64);
                    bar.set_message(stage);
                }
                bar.set_position(done as u64);
            }
            ControlFlow::Continue(())
        }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.clear_bar();
        let flushed = self.out.flush();
        self.unless_outliving(flushed)
    }

    fn unless_outliving(&self, written: io::Result<()>) -> io::Result<()> {
        match written {
            Err(error) if self.outlives_reader && error.kind() == io::ErrorKind::BrokenPipe => {
                Ok(())
            }
            written => written,
        }
    }

    fn clear_bar(&self) {
        if !self.bar.is_hidden() && !self.bar.message().is_empty() {
            self.bar
                .set_style(ProgressStyle::with_template("").expect("an empty template is valid"));
            self.bar.set_message("");
            self.bar.finish_and_clear();
            self.bar.reset();
        }
    }

    /// Output that has its own escaping, such as CSV.
    pub fn raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.clear_bar();
        let written = self.out.write_all(bytes);
        self.unless_outliving(written)
    }

    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        self.raw(format!("{}\n", for_terminal(&text.to_string())).as_bytes())
    }

    /// One line of JSON.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut text = serde_json::to_string(value)?;
        // JSON must escape only the first 32 control characters; terminals obey more.
        if text.contains(steers_terminal) {
            text = text
                .chars()
                .map(|c| {
                    if steers_terminal(c) {
                        format!("\\u{:04x}", u32::from(c))
                    } else {
                        c.to_string()
                    }
                })
                .collect();
        }
        self.line(text)
    }

    /// `value` as JSON if that was asked for, and else the sentence.
    pub fn result(&mut self, value: &impl Serialize, sentence: impl Display) -> io::Result<()> {
        if self.wants_json { self.json(value) } else { self.line(sentence) }
    }

    /// Columns of numbers line up on the right.
    pub fn table(&mut self, headers: &[&str], rows: &[Vec<String>]) -> io::Result<()> {
        let headers: Vec<String> = headers.iter().map(|&header| header.to_owned()).collect();
        let all = || [&headers].into_iter().chain(rows);
        let layout = |column: usize| {
            let width =
                all().map(|row| measure_text_width(&for_terminal(&row[column]))).max().unwrap_or(0);
            let is_number = rows
                .iter()
                .all(|row| row[column].chars().all(|c| c.is_ascii_digit() || ".-–%".contains(c)));
            (width.min(WIDEST_COLUMN), if is_number { Alignment::Right } else { Alignment::Left })
        };
        let layouts: Vec<_> = (0..headers.len()).map(layout).collect();
        all().try_for_each(|row| {
            let cells = row.iter().zip(&layouts).map(|(cell, &(width, side))| {
                pad_str(&for_terminal(cell), width, side, None).into_owned()
            });
            self.line(cells.collect::<Vec<_>>().join("  ").trim_end())
        })
    }

    fn tell(&self, kind: &str, text: impl Display) {
        self.clear_bar();
        // A closed standard error must not stop the results.
        let _ = writeln!(io::stderr(), "{kind}: {}", for_terminal(&text.to_string()));
    }

    pub fn note(&self, text: impl Display) {
        self.tell("note", text);
    }

    pub fn warning(&self, text: impl Display) {
        self.tell("warning", text);
    }

    /// Reports a failure. The run goes on, and ends with exit status 1.
    pub fn error(&mut self, text: impl Display) {
        self.has_failed = true;
        self.tell("error", text);
    }

    pub fn log(&mut self, log: &Log) {
        if !log.skipped.is_empty() {
            let named: Vec<_> = log
                .skipped
                .iter()
                .take(SKIPPED_NAMED)
                .map(|path| path.display().to_string())
                .collect();
            let more = if log.skipped.len() > SKIPPED_NAMED { ", …" } else { "" };
            self.note(format_args!(
                "skipped {} (hidden, excluded or not pictures): {}{more}",
                counted(log.skipped.len(), "entry"),
                named.join(", ")
            ));
        }
        log.remarks.iter().for_each(|remark| self.note(advised(remark, remark.advice)));
        log.warnings.iter().for_each(|warning| self.warning(advised(warning, warning.advice())));
        log.failures.iter().for_each(|failure| self.error(explained(failure)));
    }
}
