//! `subspan compare`.

use std::path::{Path, PathBuf};

use serde_json::json;
use subspan::cross_scale::Shrinking;
use subspan::input::{Group, Source, read_matrix};
use subspan::report::Report;
use subspan::{Comparison, Method, Options, Set, Settings, compare_every_way};

use crate::arguments::{Reading, ReportTo, method};
use crate::flags::{Flags, Papers, Pictures};
use crate::terminal::Terminal;
use crate::usage;

/// Compare two sets of images or two saved bases, with no gallery
///
/// The set with fewer pixels is the query, in whichever order they are given. Pictures keep their
/// full size, up to 1024 pixels a side.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  subspan compare tiny/ large/ --report modes.html
  subspan compare low.npy high.npy --method hallucinate --kernel bilinear --json
  subspan compare low.npy high.npy --projection P.npy")]
pub struct Compare {
    /// An image, a folder, a video or a .npy basis
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Use this method alone [default: every one that applies, hallucinate first]
    #[arg(long, value_parser = method())]
    method: Option<Method>,
    /// Your own shrinking matrix, (small pixels, large pixels), in place of a kernel
    #[arg(long, value_name = "P.npy", conflicts_with = "kernel")]
    projection: Option<PathBuf>,
    #[command(flatten)]
    report: ReportTo,
    #[command(flatten)]
    papers: Flags<Papers>,
    #[command(flatten)]
    pictures: Flags<Pictures>,
    #[command(flatten)]
    reading: Reading,
}

impl Compare {
    pub fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let options = self.papers.over(Options {
            method: self.method.unwrap_or(Method::Hallucinate),
            ..Options::default()
        })?;
        options.check().map_err(usage)?;
        let page = self.report.checked()?;
        let settings = self.pictures.over(Settings::full_size())?;
        let reader = self.reading.reader(settings)?;
        let shrinking = match &self.projection {
            Some(path) => Shrinking::Matrix(read_matrix(path)?),
            None => options.kernel.into(),
        };
        let read = |path: &Path| {
            reader.set(&Group { name: String::new(), sources: vec![Source::path(path)] })
        };
        let sets = read(&self.a).and_then(|a| Ok((a, read(&self.b)?)));
        terminal.log(&reader.take_log());
        let (a, b) = sets?;
        let found = match self.method {
            Some(_) => vec![subspan::compare(&a, &b, settings, &options, &shrinking)?],
            None => compare_every_way(&a, &b, settings, &options, &shrinking)?,
        };
        let names = [&self.a, &self.b].map(|path| path.display().to_string());
        if let Some(path) = page {
            let mut page = Report::new("Comparison");
            page.add_comparison([(&names[0], &a), (&names[1], &b)], &found, &options, &shrinking)?;
            page.save(&path)?;
        }
        found[0].note.inspect(|note| terminal.warning(note));
        let (low, high) = Set::smaller_first(&a, &b);
        let [query, reference] =
            if std::ptr::eq(low, &a) { [&names[0], &names[1]] } else { [&names[1], &names[0]] };
        if terminal.wants_json {
            let mut line = json!(found[0]);
            (line["query"], line["reference"], line["others"]) =
                (json!(query), json!(reference), json!(found[1..]));
            return Ok(terminal.json(&line)?);
        }
        terminal.line(format_args!(
            "Query {query} ({}) against reference {reference} ({})",
            low.shape(),
            high.shape()
        ))?;
        Ok(terminal.table(
            &["METHOD", "SIMILARITY", "DETAILS"],
            &found.iter().map(row).collect::<Vec<_>>(),
        )?)
    }
}

fn row(comparison: &Comparison) -> Vec<String> {
    let correlations: Vec<String> =
        comparison.correlations.iter().map(|value| format!("{value:.4}")).collect();
    let details = match comparison.confidence {
        Some(confidence) => format!("confidence {confidence:.3}"),
        None if correlations.is_empty() => String::new(),
        None => format!("correlations {}", correlations.join(" ")),
    };
    vec![comparison.method.to_string(), format!("{:.6}", comparison.similarity), details]
}
