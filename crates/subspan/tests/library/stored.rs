//! Gallery files: every released format opens, and damage is never a wrong answer.

use subspan::{
    Background, Error, Frame, Gallery, GalleryFault, Identity, Matrix, Method, Options, Sample,
    Settings, Size, Subspace,
};

use crate::scenes::*;

const FORMAT_1: &[u8] = include_bytes!("../galleries/format-1.subspan");

fn settings() -> Settings {
    let background = Background::Colour([1, 2, 3]);
    Settings { detail: 24, background, trim: true, either_polarity: true, ..Settings::default() }
}

/// What the stored galleries hold, from arithmetic that is exact everywhere.
fn contents() -> Vec<(String, Identity)> {
    let sample = |step: usize, channels: usize, source: &str| {
        let shape = Size::new(8, 6).with_channels(channels);
        let values = (0..shape.values()).map(|at| (at * step % 256) as f32).collect();
        Sample::new(&Frame::new(shape, values).unwrap(), source)
    };
    let axes = Matrix::from_fn(2, 30, |i, j| f64::from(j == 7 * i + 3));
    vec![
        (
            "basis".into(),
            Identity::Basis(Subspace::from_basis(Size::new(5, 6).with_channels(1), axes).unwrap()),
        ),
        ("grey".into(), Identity::Samples(vec![sample(17, 1, "a.png"), sample(51, 1, "b.png")])),
        ("écrou 螺母".into(), Identity::Samples(vec![sample(85, 3, "clip.mp4#2")])),
    ]
}

fn everything(gallery: &Gallery) -> subspan::Result<Vec<(String, Identity)>> {
    gallery
        .list()?
        .into_iter()
        .map(|entry| Ok((entry.label.clone(), (*gallery.identity(&entry.label)?).clone())))
        .collect()
}

/// Labels, bases, and each sample's name and pixels, whatever settings it came by.
fn held(gallery: &Gallery) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let parts = |sample: &Sample| {
        let frame = sample.frame();
        (sample.source().to_string(), frame.shape(), frame.native_size(), frame.values().to_vec())
    };
    let plain = |(label, identity): (String, Identity)| {
        let samples: Vec<_> = identity.samples().iter().map(parts).collect();
        (label, samples.is_empty().then_some(identity), samples)
    };
    everything(gallery).unwrap().into_iter().map(plain).collect()
}

/// A file's format, and every column of its tables and indexes.
fn layout(path: &std::path::Path) -> String {
    let sql = "SELECT (SELECT user_version FROM pragma_user_version) || group_concat(line) FROM (
        SELECT t.name || c.cid || c.name || c.type || c.\"notnull\" || c.pk AS line
            FROM sqlite_schema t, pragma_table_info(t.name) c
        UNION SELECT t.name || c.seqno || c.name FROM sqlite_schema t, pragma_index_info(t.name) c
        ORDER BY line)";
    rusqlite::Connection::open(path).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn adding_a_picture_reads_none_of_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("g");
    let mut gallery = gallery(0..1, 5, 1).save(&path).unwrap();
    // Reading any of these pixels would fail their checksum.
    let spoil = "UPDATE sample SET levels = zeroblob(length(levels))";
    rusqlite::Connection::open(&path).unwrap().execute(spoil, []).unwrap();
    let enrolled = gallery.enroll_many([identity(0, 6, 1)]).unwrap();
    assert_eq!((enrolled.samples, enrolled.duplicates), (1, 5));
    assert!(gallery.identity("0").is_err());
}

#[test]
fn a_gallery_of_format_1_opens_whole_and_can_be_changed() {
    // The file's frames were stored as they were made; enrolling them now would trim the last.
    let mut expected = Gallery::with_settings(Settings { trim: false, ..settings() }).unwrap();
    expected.enroll_many(contents()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old");
    std::fs::write(&path, FORMAT_1).unwrap();
    let mut gallery = Gallery::open(&path).unwrap();
    assert_eq!((gallery.settings(), held(&gallery)), (settings(), held(&expected)));
    let options = Options { method: Method::Msm, ..Options::default() };
    let asked = ask_with(&gallery, &[gallery.identity("grey").unwrap().frames()], &options);
    assert_eq!(asked[0].matches[0].label, "grey");
    assert_eq!(std::fs::read(&path).unwrap(), FORMAT_1, "asking wrote to it");

    assert_eq!(gallery.enroll_many(contents().into_iter().take(2)).unwrap().duplicates, 2);
    expected.save(folder.path().join("new")).unwrap();
    assert_eq!(layout(&path), layout(&folder.path().join("new")));
    assert_eq!(held(&Gallery::open(&path).unwrap()), held(&expected));
    gallery.remove(&["basis"]).unwrap();
    assert_eq!(
        ask(&gallery, &[gallery.identity("grey").unwrap().frames()])[0].matches[0].label,
        "grey"
    );
}

#[test]
fn a_changed_byte_is_noticed_or_harmless() {
    let pixels = |bytes: &[u8]| {
        let all = everything(&Gallery::from_bytes(bytes)?)?.into_iter();
        Ok::<_, Error>(
            all.map(|(label, identity)| {
                (label, identity.frames(), identity.samples().is_empty().then_some(identity))
            })
            .collect::<Vec<_>>(),
        )
    };
    let (whole, mut noticed) = (pixels(FORMAT_1).unwrap(), 0);
    for at in (0..FORMAT_1.len()).filter(|&at| FORMAT_1[at] != 0) {
        let mut bytes = FORMAT_1.to_vec();
        bytes[at] ^= 1 << (at % 8);
        match pixels(&bytes) {
            Ok(found) => assert_eq!(found, whole, "byte {at}"),
            Err(_) => noticed += 1,
        }
    }
    assert!(noticed > 500, "{noticed}");
}

#[test]
fn a_change_that_fails_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for mut gallery in
        [Gallery::new(), Gallery::create(folder.path().join("g"), Settings::default()).unwrap()]
    {
        gallery.enroll_many(contents()).unwrap();
        let before = everything(&gallery).unwrap();
        assert!(
            gallery
                .enroll_many([identity(1, 1, 1), ("basis".into(), identity(2, 1, 1).1)])
                .is_err()
        );
        assert!(matches!(gallery.remove(&["grey", "nobody"]), Err(Error::UnknownLabel(_))));
        assert!(matches!(gallery.rename("grey", "basis"), Err(Error::LabelTaken(_))));
        let other = Gallery::with_settings(settings()).unwrap();
        assert!(matches!(
            gallery.merge(&[&other]),
            Err(Error::Gallery(GalleryFault::OtherSettings { .. }))
        ));
        assert_eq!(everything(&gallery).unwrap(), before);
    }
}

#[test]
fn an_open_gallery_sees_what_another_program_commits() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Gallery::create(folder.path().join("g"), Settings::default()).unwrap();
    let reader = Gallery::open(folder.path().join("g")).unwrap();
    for thing in 0..3 {
        writer.enroll_many([identity(thing, 3, 1)]).unwrap();
        assert_eq!(ask(&reader, &[track(thing, &[12], 1)])[0].label, Some(thing.to_string()));
    }
}

#[test]
fn a_frame_that_was_not_read_by_the_gallerys_settings_meets_them_anyway() {
    let thing = scene(1, 0, 1);
    let inside = |at: usize| {
        Some([(at / 48).checked_sub(8)?, (at % 48).checked_sub(8)?])
            .filter(|place| place.iter().all(|&at| at < 32))
    };
    let values =
        (0..48 * 48).map(|at| inside(at).map_or(255.0, |[y, x]| thing.values()[y * 32 + x]));
    let padded = Frame::new(Size::new(48, 48).with_channels(1), values.collect()).unwrap();
    let mut gallery =
        Gallery::with_settings(Settings { trim: true, ..Settings::default() }).unwrap();
    gallery
        .enroll_many([
            ("1".to_string(), Identity::from_frames(std::slice::from_ref(&padded))),
            identity(2, 1, 1),
        ])
        .unwrap();
    // Trimming leaves a margin of an eighth.
    assert_eq!(gallery.identity("1").unwrap().frames()[0].size(), Size::new(36, 36));
    let answers = ask(&gallery, &[vec![padded], gallery.identity("1").unwrap().frames()]);
    assert_eq!(answers[0].label.as_deref(), Some("1"));
    assert!((answers[0].matches[0].score - answers[1].matches[0].score).abs() < 0.1);
}
