//! One module for each command.

pub mod calibrate;
pub mod care;
pub mod compare;
pub mod edit;
pub mod enroll;
pub mod evaluate;
pub mod find;
pub mod identify;
pub mod watch;

use std::path::{Path, PathBuf};

use subspan::input::Group;

use crate::advice::explained;
use crate::terminal::Terminal;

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
