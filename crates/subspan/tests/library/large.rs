//! Galleries that are searched through a shortlist.

use subspan::{Gallery, Options, Settings};

use crate::scenes::*;

#[test]
fn the_shortlist_agrees_with_the_exhaustive_score_in_memory_and_in_a_file() {
    let memory = gallery(0..700, 2, 1);
    let tracks: Vec<_> =
        (0..200).map(|thing| track(thing, &[[7, 12][thing as usize % 2]; 2], 1)).collect();
    let answers = ask(&memory, &tracks);
    let full = ask_with(&memory, &tracks, &Options { exhaustive: true, ..Options::default() });
    assert!(answers.iter().zip(&full).all(|(short, full)| short.matches[0] == full.matches[0]));
    assert!(named_right(&answers) >= 180);
    assert_eq!(ask(&memory, &tracks[7..8])[0], answers[7]);

    let longer = ask_with(&memory, &tracks[..20], &Options { top: 1000, ..Options::default() });
    for (long, short) in longer.iter().zip(&answers) {
        assert_eq!((long.matches.len(), long.confidence), (700, short.confidence));
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    let mut file = Gallery::create(&path, Settings::default()).unwrap();
    file.merge(&[&gallery(1..701, 2, 1)]).unwrap();
    file.remove(&["700"]).unwrap();
    file.enroll_many([identity(0, 2, 1)]).unwrap();
    let stored = |sql: &str| rusqlite::Connection::open(&path).unwrap().execute(sql, []).unwrap();
    assert_eq!(stored("UPDATE derived SET kind = kind"), 700);
    assert_eq!(ask(&Gallery::open(&path).unwrap(), &tracks), answers);

    // Derived data is only a cache.
    stored("UPDATE derived SET value = zeroblob(864) WHERE rowid % 2");
    stored("DELETE FROM derived WHERE rowid % 3 = 0");
    let damaged = Gallery::open(&path).unwrap();
    assert_eq!(ask(&damaged, &tracks), answers);

    // A copy takes over the rows that are intact, and works out the others.
    let copy = folder.path().join("copy");
    assert_eq!(ask(&damaged.save(&copy).unwrap(), &tracks), answers);
    let sound = "UPDATE derived SET kind = kind WHERE value <> zeroblob(864)";
    assert_eq!(rusqlite::Connection::open(copy).unwrap().execute(sound, []).unwrap(), 700);
}
