//! Keeps users' text plain text, wherever it is shown.

use std::borrow::Cow;

/// What a spreadsheet takes as the start of a formula, and the apostrophe that guards against it.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// Spells out control characters and direction overrides, which a terminal would obey.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    text.chars()
        .map(|c| if steers_terminal(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Whether a terminal would obey this character instead of showing it.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub(crate) fn for_spreadsheet(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(FORMULA_STARTS) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Undoes [`for_spreadsheet`].
#[cfg(feature = "input")]
pub(crate) fn from_spreadsheet(text: &str) -> &str {
    text.strip_prefix('\'')
        .filter(|rest| rest.trim_start_matches(' ').starts_with(FORMULA_STARTS))
        .unwrap_or(text)
}

/// A count with its noun: "1 identity", "2 identities".
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}
