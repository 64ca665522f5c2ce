//! The groups of options that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use subspan::input::{BasisLayout, Columns, Origin, PixelOrder, ReadOptions, Reader};
use subspan::{Among, Method, Settings, Shape};

use crate::usage;

/// A parser for one of the library's enums, whose names show in the help.
pub fn one_of<T>(
    all: &[T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + Send + Sync + FromStr<Err = subspan::Error> + 'static,
{
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice)))
        .try_map(|text| text.parse::<T>())
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    #[command(flatten)]
    tables: Tables,
    /// Keep near-black and out-of-place pictures
    #[arg(long)]
    keep_all: bool,
    /// Take the folders inside each identity's folder as its tracks
    #[arg(long)]
    nested: bool,
    /// The image shape of a basis saved as a (pixels, rank) matrix
    #[arg(long, value_name = "HxW[x3]", value_parser = shape)]
    shape: Option<Shape>,
    /// That matrix's pixel order: c for NumPy, f for MATLAB
    #[arg(long, ignore_case = true, value_parser = one_of(PixelOrder::ALL, PixelOrder::name))]
    order: Option<PixelOrder>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Tables {
    /// Pass over files and folders that match, such as '*.bad'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// A table's headers, such as path=File,label=Part,x1=Left
    #[arg(long, value_name = "ROLE=HEADER,...")]
    columns: Option<Columns>,
    /// Whether tables count frames and pixels from 0 or 1 [default: as their kind usually does]
    #[arg(long, value_parser = one_of(Origin::ALL, Origin::name))]
    origin: Option<Origin>,
}

impl Tables {
    pub fn reader(self, settings: Settings) -> anyhow::Result<Reader> {
        Reader::new(settings, self.options()).map_err(usage)
    }

    fn options(self) -> ReadOptions {
        let Self { exclude, columns, origin } = self;
        ReadOptions {
            exclude,
            columns: columns.unwrap_or_default(),
            origin,
            ..ReadOptions::default()
        }
    }
}

impl Reading {
    pub fn reader(self, settings: Settings) -> anyhow::Result<Reader> {
        Reader::new(settings, self.options()).map_err(usage)
    }

    pub fn options(self) -> ReadOptions {
        let Self { tables, keep_all, nested, shape, order } = self;
        ReadOptions { keep_all, nested, layout: BasisLayout { shape, order }, ..tables.options() }
    }
}

/// The labels that may be given, unless all may.
pub fn among(labels: &[String]) -> anyhow::Result<Option<Among>> {
    (!labels.is_empty()).then(|| Among::new(labels)).transpose().map_err(usage)
}

fn shape(text: &str) -> anyhow::Result<Shape> {
    let axes = text
        .split(['x', 'X', '×', ','])
        .map(|axis| axis.trim().parse())
        .collect::<Result<Vec<usize>, _>>()?;
    Ok(Shape::from_axes(&axes)?)
}

#[derive(Args)]
pub struct ReportTo {
    /// Also write a self-contained page with pictures and plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportTo {
    /// The page's path, once it is known that no other file is in the way.
    pub fn checked(self) -> anyhow::Result<Option<PathBuf>> {
        self.report.as_deref().map(subspan::report::Report::check_target).transpose()?;
        Ok(self.report)
    }
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    one_of(Method::ALL, Method::name)
}
