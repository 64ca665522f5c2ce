//! Pages that the `tiff` crate refuses or misreads are marked as grey, so that it hands over their
//! samples untouched. It refuses palettes and masks, and drops a colour page's extra channels before
//! it undoes the predictor.

use std::collections::HashMap;

use crate::limits;

const PHOTOMETRIC: usize = 262;
const SAMPLES_A_PIXEL: usize = 277;
const BLACK_IS_ZERO: u8 = 1;

/// What a page that is now marked as grey really holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relabelled {
    Palette,
    Mask,
    Rgb,
    Cmyk,
}

/// The pages that were changed, by number. A directory that is damaged is left for the decoder to report.
pub(super) fn relabel_as_grey(bytes: &mut [u8]) -> HashMap<usize, Relabelled> {
    let mut relabelled = HashMap::new();
    walk(bytes, &mut relabelled);
    relabelled
}

fn walk(bytes: &mut [u8], relabelled: &mut HashMap<usize, Relabelled>) -> Option<()> {
    let is_little = bytes.starts_with(b"II");
    let number = |bytes: &[u8], at: usize, width: usize| {
        let digits = bytes.get(at..at.checked_add(width)?)?.iter();
        let add = |sum: usize, &byte: &u8| sum << 8 | usize::from(byte);
        Some(if is_little { digits.rev().fold(0, add) } else { digits.fold(0, add) })
    };
    let (count_width, offset_width) = if number(bytes, 2, 2)? == 43 { (8, 8) } else { (2, 4) };
    let entry_width = 4 + 2 * offset_width;
    let mut directory = number(bytes, offset_width, offset_width)?;
    let mut entries_left = bytes.len();
    for page in 0..limits::FRAMES {
        if directory == 0 {
            break;
        }
        let count = number(bytes, directory, count_width)?;
        // Directories that form a loop would otherwise be walked for ever.
        entries_left = entries_left.checked_sub(count)?;
        let place_of = |tag: usize| {
            let mut entries = (0..count).map(|i| directory + count_width + i * entry_width);
            Some(entries.find(|&entry| number(bytes, entry, 2) == Some(tag))? + 4 + offset_width)
        };
        let samples = place_of(SAMPLES_A_PIXEL).and_then(|place| number(bytes, place, 2));
        if let Some(place) = place_of(PHOTOMETRIC) {
            let meaning = match (number(bytes, place, 2)?, samples.unwrap_or(1)) {
                (2, 4..) => Some(Relabelled::Rgb),
                (3, _) => Some(Relabelled::Palette),
                (4, _) => Some(Relabelled::Mask),
                (5, 5..) => Some(Relabelled::Cmyk),
                _ => None,
            };
            if let Some(meaning) = meaning {
                bytes[place + usize::from(!is_little)] = BLACK_IS_ZERO;
                relabelled.insert(page, meaning);
            }
        }
        directory = number(bytes, directory + count_width + count * entry_width, offset_width)?;
    }
    Some(())
}
