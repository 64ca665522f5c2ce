//! The library's messages, each with its remedy spelt as an option of the command.

use std::fmt::Display;

use subspan::Advice;

/// `message`, and then what to do about it.
pub fn advised(message: impl Display, advice: Option<Advice>) -> String {
    let remedy = match advice {
        Some(Advice::LabelOrEach) => {
            "use --label NAME to enrol it as one identity, or --each for one identity per file"
        }
        Some(Advice::AskEach) => "to ask about each on its own, use --each or pass them separately",
        Some(Advice::Nested) => "if those inner folders are tracks of one identity, pass --nested",
        Some(Advice::KeepAll) => "--keep-all keeps it",
        Some(Advice::BasisLayout) => {
            "give its shape (--shape HxW) and its pixel order (--order c for NumPy, --order f for MATLAB)"
        }
        Some(Advice::Column(role)) => &format!("name it with --columns {role}=HEADER"),
        Some(Advice::BoxColumns) => {
            "name a box's columns with --columns as x1, y1, x2, y2 (corners), x1, y1, w, h (corner and size) or cx, cy, w, h (centre and size)"
        }
        Some(Advice::Centres) => {
            "if x, y are its centre, as Roboflow's are, pass --columns cx=x,cy=y"
        }
        Some(Advice::Origin) => "if they count from 0, pass --origin 0",
        Some(Advice::FirstFrame) => "--first-frame says which frame the first picture is",
        Some(Advice::Slack) => "enrol crops that were cut in the same way, or raise --slack",
        _ => return message.to_string(),
    };
    format!("{message}; {remedy}")
}

pub fn explained(error: &subspan::Error) -> String {
    advised(error, error.advice())
}
