//! The command line, and the groups of options that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use subspan::input::{BasisLayout, Columns, Origin, PixelOrder, ReadOptions, Reader};
use subspan::{Background, Kernel, Method, Options, Settings, Shape};

use crate::commands::{
    compare::Compare, edit, enroll::Enroll, evaluate::Evaluate, identify::Identify,
};
use crate::demo::Demo;
use crate::usage;

/// Says which known thing a few tiny images show, down to 5×5 pixels, with no training.
#[derive(Parser)]
#[command(
    name = "subspan",
    bin_name = "subspan",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  subspan demo                                try it on a rendered sample
  subspan enroll parts.subspan photos/        one identity for each sub-folder
  subspan identify parts.subspan track7/      say what a folder of frames shows

Exit status: 0 done (\"unknown\" is an answer), 1 some input failed, 2 wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print results as JSON, one object a line
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    Demo(Demo),
    #[command(alias = "enrol")]
    Enroll(Enroll),
    Identify(Identify),
    Compare(Compare),
    Evaluate(Evaluate),
    List(edit::List),
    Remove(edit::Remove),
    Rename(edit::Rename),
    Merge(edit::Merge),
    Export(edit::Export),
    /// Print a script that completes subspan's arguments in a shell
    #[command(
        after_help = "Example:\n  subspan completions bash > ~/.local/share/bash-completion/completions/subspan"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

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
    /// Pass over files and folders that match, such as '*.bad'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Keep near-black and out-of-place pictures
    #[arg(long)]
    keep_all: bool,
    /// Take the folders inside each identity's folder as its tracks
    #[arg(long)]
    nested: bool,
    /// A table's headers, such as path=File,label=Part,x1=Left
    #[arg(long, value_name = "ROLE=HEADER,...")]
    columns: Option<Columns>,
    /// Whether tables count frames and pixels from 0 or 1 [default: as their kind usually does]
    #[arg(long, value_parser = one_of(Origin::ALL, Origin::name))]
    origin: Option<Origin>,
    /// The image shape of a basis saved as a (pixels, rank) matrix
    #[arg(long, value_name = "HxW[x3]", value_parser = shape)]
    shape: Option<Shape>,
    /// That matrix's pixel order: c for NumPy, f for MATLAB
    #[arg(long, ignore_case = true, value_parser = one_of(PixelOrder::ALL, PixelOrder::name))]
    order: Option<PixelOrder>,
}

impl Reading {
    pub fn reader(self, settings: Settings) -> anyhow::Result<Reader> {
        let Self { exclude, keep_all, nested, columns, origin, shape, order } = self;
        Reader::new(
            settings,
            ReadOptions {
                exclude,
                keep_all,
                nested,
                layout: BasisLayout { shape, order },
                columns: columns.unwrap_or_default(),
                origin,
            },
        )
        .map_err(usage)
    }
}

fn shape(text: &str) -> anyhow::Result<Shape> {
    let axes = text
        .split(['x', 'X', '×', ','])
        .map(|axis| axis.trim().parse())
        .collect::<Result<Vec<usize>, _>>()?;
    Ok(Shape::from_axes(&axes)?)
}

#[derive(Args)]
#[command(next_help_heading = "Pictures")]
pub struct Pictures {
    /// The most pixels kept along each axis
    #[arg(long, value_name = "PIXELS")]
    detail: Option<usize>,
    /// What shows through transparency: auto, white, black or #rrggbb
    #[arg(long, value_name = "COLOUR")]
    background: Option<Background>,
    /// Remove a flat border around the content, as for padded icons
    #[arg(long)]
    trim: bool,
    /// Let light on dark match dark on light
    #[arg(long)]
    either_polarity: bool,
}

impl Pictures {
    /// `base`, with whatever was given in its place.
    pub fn over(&self, base: Settings) -> Settings {
        Settings {
            detail: self.detail.unwrap_or(base.detail),
            background: self.background.unwrap_or(base.background),
            trim: self.trim || base.trim,
            either_polarity: self.either_polarity || base.either_polarity,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "The papers' methods")]
pub struct Papers {
    /// How the small images were shrunk
    #[arg(long, default_value_t, value_parser = one_of(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    /// The most directions in a subspace [default: 6, or all of a given basis]
    #[arg(long, value_name = "D")]
    rank: Option<usize>,
    /// Subtract each set's mean before fitting, as the first paper does
    #[arg(long, alias = "centre")]
    center: bool,
}

impl Papers {
    /// `base` with these choices, checked.
    pub fn options(&self, base: Options) -> anyhow::Result<Options> {
        let options = Options { kernel: self.kernel, rank: self.rank, center: self.center, ..base };
        options.check().map_err(usage)?;
        Ok(options)
    }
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
