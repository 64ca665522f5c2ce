//! The `subspan` command.

fn main() -> std::process::ExitCode {
    subspan_cli::run(std::env::args_os()).into()
}
