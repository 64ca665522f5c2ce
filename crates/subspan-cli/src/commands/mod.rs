//! One module for each command.

pub mod compare;
pub mod edit;
pub mod enroll;
pub mod evaluate;
pub mod identify;

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use subspan::input::Group;

use crate::advice::explained;
use crate::arguments::{Cli, Command};
use crate::terminal::Terminal;

pub fn run(command: Command, terminal: &mut Terminal) -> anyhow::Result<()> {
    match command {
        Command::Demo(demo) => demo.run(terminal),
        Command::Enroll(enroll) => enroll.run(terminal),
        Command::Identify(identify) => identify.run(terminal, None),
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

/// The groups of several folders. A folder that fails is reported, and the others go on.
fn groups_of(
    folders: &[PathBuf],
    terminal: &mut Terminal,
    read: impl Fn(&Path) -> subspan::Result<Vec<Group<'static>>>,
) -> Vec<Group<'static>> {
    folders
        .iter()
        .flat_map(|folder| read(folder).map_err(|error| terminal.error(explained(&error))))
        .flatten()
        .collect()
}
