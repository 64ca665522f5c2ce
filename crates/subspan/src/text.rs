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

/// Puts an apostrophe before text that a spreadsheet would run as a formula, and apostrophes around
/// text that would lose the spaces at its ends.
pub(crate) fn for_spreadsheet(text: &str) -> Cow<'_, str> {
    match () {
        () if has_outer_space(text) => format!("'{text}'").into(),
        () if text.starts_with(FORMULA_STARTS) => format!("'{text}").into(),
        () => text.into(),
    }
}

/// Apostrophes at the end do not hide a space, or `'=a '` could be read in two ways.
fn has_outer_space(text: &str) -> bool {
    text.starts_with(char::is_whitespace)
        || text.trim_end_matches('\'').ends_with(char::is_whitespace)
}

/// Undoes [`for_spreadsheet`].
#[cfg(feature = "input")]
pub(crate) fn from_spreadsheet(text: &str) -> &str {
    let Some(rest) = text.strip_prefix('\'') else {
        return text;
    };
    match rest.strip_suffix('\'') {
        Some(inner) if has_outer_space(inner) => inner,
        _ if rest.trim_start_matches(' ').starts_with(FORMULA_STARTS) => rest,
        _ => text,
    }
}

/// A count with its noun: "1 identity", "2 identities".
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

#[cfg(all(test, feature = "input"))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::cases(2000))]

        #[test]
        fn any_text_survives_a_reader_that_trims(text in "[a'= \t]{1,6}") {
            let cell = for_spreadsheet(&text);
            prop_assert_eq!(from_spreadsheet(cell.trim()), &text);
            prop_assert!(!cell.trim().starts_with('='));
        }
    }
}
