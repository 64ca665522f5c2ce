//! A gallery file with some bytes overwritten holds the same identities, or gives an error.
#![no_main]

use std::sync::{Arc, LazyLock};

use subspan::{Entry, Frame, Gallery, Identity};

const FILE: &[u8] = include_bytes!("../../crates/subspan/tests/galleries/format-1.subspan");

type Contents = Vec<(Entry, Vec<Frame>, Option<Arc<Identity>>)>;

/// Source names are left out: they bear on no answer, and have no checksum.
fn contents(bytes: &[u8]) -> subspan::Result<Contents> {
    let gallery = Gallery::from_bytes(bytes)?;
    let read = |entry: Entry| {
        let identity = gallery.identity(&entry.label)?;
        Ok((entry.clone(), identity.frames(), (entry.rank > 0).then_some(identity)))
    };
    gallery.list()?.into_iter().map(read).collect()
}

static WHOLE: LazyLock<Contents> = LazyLock::new(|| contents(FILE).unwrap());
/// Most of a small gallery's pages is empty, so damage is aimed near what is not.
static USED: LazyLock<Vec<usize>> =
    LazyLock::new(|| (4..FILE.len()).filter(|&at| FILE[at - 4..=at] != [0; 5]).collect());

libfuzzer_sys::fuzz_target!(|edits: Vec<(u16, u8)>| {
    let mut bytes = FILE.to_vec();
    edits.iter().for_each(|&(place, byte)| bytes[USED[usize::from(place) % USED.len()]] = byte);
    assert!(contents(&bytes).ok().is_none_or(|found| found == *WHOLE));
});
