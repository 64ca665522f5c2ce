//! The `subspan` command: arguments and printing. It is a library so that the Python package can run it too.

mod advice;
mod arguments;
mod cli;
mod commands;
mod demo;
mod flags;
mod terminal;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::sync::Arc;

use clap::Parser;
use subspan::Supervisor;

use crate::cli::Cli;
use crate::terminal::Terminal;

const DONE: u8 = 0;
const INPUT_FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// A mistake in the arguments that only shows once they are taken together.
#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn usage(mistake: impl ToString) -> anyhow::Error {
    Usage(mistake.to_string()).into()
}

/// Runs a command line, whose first word is the program's name, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            return if error.use_stderr() { WRONG_USAGE } else { DONE };
        }
    };
    let mut terminal = Terminal::new(cli.json);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build();
    let result = pool.map_err(anyhow::Error::from).and_then(|pool| {
        Supervisor::new(Arc::new(pool), terminal.watcher())
            .run(|| cli::run(cli.command, &mut terminal))
    });
    match result.and(terminal.flush().map_err(anyhow::Error::from)) {
        Err(error) if !is_closed_pipe(&error) => {
            let advice = error.downcast_ref().and_then(subspan::Error::advice);
            terminal.error(advice::advised(format_args!("{error:#}"), advice));
            if error.is::<Usage>() { WRONG_USAGE } else { INPUT_FAILED }
        }
        _ if terminal.has_failed() => INPUT_FAILED,
        _ => DONE,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let io = match error.downcast_ref() {
        Some(subspan::Error::Io(io)) => Some(io),
        _ => error.downcast_ref(),
    };
    io.is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}
