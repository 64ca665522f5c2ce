//! The command line as a whole, and running it.

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    calibrate::Calibrate, care, compare::Compare, edit, enroll::Enroll, evaluate::Evaluate,
    find::Find, identify::Identify, watch::Watch,
};
use crate::demo::Demo;
use crate::terminal::Terminal;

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
  subspan find parts.subspan belt.jpg         say where they are in a whole picture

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
    Find(Find),
    Watch(Watch),
    Calibrate(Calibrate),
    Audit(care::Audit),
    Group(care::Group),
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

pub fn run(command: Command, terminal: &mut Terminal) -> anyhow::Result<()> {
    match command {
        Command::Demo(demo) => demo.run(terminal),
        Command::Enroll(enroll) => enroll.run(terminal),
        Command::Identify(identify) => identify.run(terminal, None),
        Command::Find(find) => find.run(terminal, None),
        Command::Watch(watch) => watch.run(terminal),
        Command::Calibrate(calibrate) => calibrate.run(terminal),
        Command::Audit(audit) => audit.run(terminal),
        Command::Group(group) => group.run(terminal),
        Command::Compare(compare) => compare.run(terminal),
        Command::Evaluate(evaluate) => evaluate.run(terminal),
        Command::List(list) => list.run(terminal),
        Command::Remove(remove) => remove.run(terminal),
        Command::Rename(rename) => rename.run(terminal),
        Command::Merge(merge) => merge.run(terminal),
        Command::Export(export) => export.run(terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "subspan", &mut script);
            Ok(terminal.raw(&script)?)
        }
    }
}
