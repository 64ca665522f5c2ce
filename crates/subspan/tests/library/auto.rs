//! The default method and its "unknown".

use subspan::{Frame, Identity, Kernel, Method, Note, Options, Reason, Size};

use crate::scenes::*;

fn tracks(things: std::ops::Range<u64>, sides: &[usize], channels: usize) -> Vec<Vec<Frame>> {
    things.map(|thing| track(thing, sides, channels)).collect()
}

fn noise(side: usize, channels: usize, rng: &mut fastrand::Rng) -> Frame {
    changed(&shrunk(&scene(0, 0, channels), side), |_| 255.0 * rng.f32())
}

#[test]
fn any_size_and_any_mix_of_sizes_is_named() {
    let gallery = gallery(0..20, 5, 1);
    for sides in [&[5, 5][..], &[7], &[11], &[13, 13], &[19], &[32], &[6, 9, 14, 24]] {
        let right = named_right(&ask(&gallery, &tracks(0..20, sides, 1)));
        assert!(right >= 18, "{right} of 20 at {sides:?}");
    }
    let oblong = [vec![scene(3, 100, 1).resized(Size::new(7, 15), Kernel::Bicubic)]];
    assert_eq!(ask(&gallery, &oblong)[0].label.as_deref(), Some("3"));
}

#[test]
fn grey_and_colour_meet_in_any_mix() {
    let mut mixed = gallery(0..6, 4, 1);
    mixed.merge(&[&gallery(6..12, 4, 3)]).unwrap();
    for gallery in [gallery(0..12, 4, 1), gallery(0..12, 4, 3), mixed] {
        for channels in [1, 3] {
            assert_eq!(named_right(&ask(&gallery, &tracks(0..12, &[10, 10], channels))), 12);
        }
    }
}

#[test]
fn colour_tells_apart_things_of_one_shape() {
    let rotated = |frame: Frame| changed(&frame, |at| frame.values()[at / 3 * 3 + (at + 1) % 3]);
    let mut gallery = gallery(0..6, 3, 3);
    let twin: Vec<Frame> = (0..3).map(|shot| rotated(scene(0, shot, 3))).collect();
    gallery
        .enroll_many([("twin".to_owned(), Identity::from_frames(&twin)), identity(7, 3, 1)])
        .unwrap();
    let answers = ask(&gallery, &[track(0, &[10], 3), vec![rotated(track(0, &[10], 3).remove(0))]]);
    assert_eq!([&answers[0].matches[0].label, &answers[1].matches[0].label], ["0", "twin"]);
}

#[test]
fn an_answer_does_not_depend_on_batch_threads_or_order_of_enrolment() {
    let queries = [tracks(0..30, &[8, 12, 8], 3), tracks(0..30, &[6], 1)].concat();
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for &method in Method::ALL {
        let options = Options { method, ..Options::default() };
        let batch = on(2).install(|| ask_with(&gallery(0..24, 4, 3), &queries, &options));
        let mut backwards = gallery([], 0, 3);
        for (thing, shot) in (0..24).rev().flat_map(|thing| [3, 1, 0, 2].map(|shot| (thing, shot)))
        {
            let identity = Identity::from_frames(&[scene(thing, shot, 3)]);
            backwards.enroll_many([(thing.to_string(), identity)]).unwrap();
        }
        let alone = |query| ask_with(&backwards, std::slice::from_ref(query), &options).remove(0);
        assert_eq!(
            on(1).install(|| queries.iter().map(alone).collect::<Vec<_>>()),
            batch,
            "{method}"
        );
    }
}

#[test]
fn the_brightness_scale_does_not_matter() {
    let (gallery, frame) = (gallery(0..8, 3, 3), track(2, &[9], 3).remove(0));
    let scaled =
        [1.0, 1e-6, 257.0].map(|scale| vec![changed(&frame, |at| scale * frame.values()[at])]);
    let answers = ask(&gallery, &scaled);
    assert!(
        answers
            .iter()
            .all(|answer| (answer.matches[0].score - answers[0].matches[0].score).abs() < 0.01)
    );
}

#[test]
fn strangers_are_unknown_in_galleries_of_any_size() {
    for (count, shots) in [(1, 1), (1, 5), (2, 1), (3, 5), (5, 1), (5, 5), (40, 1), (40, 5)] {
        let gallery = gallery(0..count, shots, 1);
        let strangers = named(&ask(&gallery, &tracks(100..200, &[8, 8], 1)));
        let right = named_right(&ask(&gallery, &tracks(0..count, &[8, 8], 1))) as u64;
        assert!(strangers <= 15 && 2 * right > count, "{count} × {shots}: {strangers}, {right}");
    }
}

#[test]
fn the_false_accept_rate_is_the_threshold_on_a_confidence_without_ties() {
    let (gallery, queries) = (gallery(0..20, 3, 1), tracks(0..120, &[6], 1));
    let counts = [0.01, 0.2, 0.4].map(|false_accept| {
        let answers = ask_with(&gallery, &queries, &Options { false_accept, ..Options::default() });
        for answer in &answers {
            assert_eq!(answer.label.is_some(), answer.confidence >= 1.0 - false_accept);
            let is_unnamed =
                matches!(answer.reason, Some(Reason::NoCloseMatch | Reason::Ambiguous));
            assert_eq!(is_unnamed, answer.label.is_none());
        }
        let distinct: std::collections::HashSet<u64> =
            answers.iter().map(|a| a.confidence.to_bits()).collect();
        assert_eq!(distinct.len(), 120);
        named(&answers)
    });
    assert!(counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
}

#[test]
fn noise_blank_and_tiny_frames_are_unknown() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (count, channels) in [(1, 1), (4, 3), (30, 1)] {
        let gallery = gallery(0..count, 4, channels);
        let noisy: Vec<_> = (0..60).map(|i| vec![noise(5 + i % 28, channels, &mut rng)]).collect();
        assert_eq!(named(&ask(&gallery, &noisy)), 0);
        let frame = scene(0, 0, channels);
        let answers = ask(&gallery, &[vec![changed(&frame, |_| 7.0)], vec![shrunk(&frame, 1)]]);
        assert_eq!(
            [answers[0].reason, answers[1].reason],
            [Some(Reason::Blank), Some(Reason::TooSmall)]
        );
    }
}

#[test]
fn equal_frames_count_as_one() {
    let (gallery, frame) = (gallery(0..5, 3, 1), track(50, &[8], 1).remove(0));
    let answers = ask(&gallery, &[vec![frame.clone()], vec![frame; 10]]);
    assert_eq!((answers[1].frames, answers[1].frames_used), (10, 1));
    assert_eq!(answers[0].confidence, answers[1].confidence);
}

#[test]
fn equal_frames_keep_their_vote() {
    let gallery = gallery(0..8, 3, 1);
    let still = track(1, &[12], 1).remove(0);
    for (repeats, others) in [(98, 2), (3000, 600)] {
        let frames = [vec![still.clone(); repeats], track(2, &vec![12; others], 1)].concat();
        let answers = ask(&gallery, &[frames, vec![still.clone()]]);
        assert_eq!(answers[0].label.as_deref(), Some("1"));
        let [mixed, alone] = [0, 1].map(|query| answers[query].confidence);
        assert!(mixed <= alone + 1e-9, "{mixed} > {alone}");
    }
    let options = Options { method: Method::Msm, rank: Some(1), ..Options::default() };
    let frames = [vec![still; 98], track(2, &[12; 2], 1)].concat();
    assert_eq!(ask_with(&gallery, &[frames], &options)[0].matches[0].label, "1");
}

#[test]
fn one_tiny_identity_does_not_shrink_the_others() {
    let queries = tracks(0..12, &[12, 12], 1);
    for method in [Method::Msm, Method::Hallucinate, Method::Naive] {
        let options = Options { method, ..Options::default() };
        let mut gallery = gallery(0..12, 4, 1);
        let before = ask_with(&gallery, &queries, &options);
        let tiny = Identity::from_frames(&[shrunk(&scene(99, 0, 1), 3)]);
        gallery.enroll_many([("tiny".to_owned(), tiny)]).unwrap();
        for (before, after) in before.iter().zip(ask_with(&gallery, &queries, &options)) {
            assert!(after.matches[..2].contains(&before.matches[0]), "{method}");
            assert!(matches!(after.note, Some(Note::Enlarged { enlarged: 1, .. })));
        }
    }
}

#[test]
fn a_few_bad_frames_do_not_change_the_answer() {
    let (gallery, mut rng) = (gallery(0..20, 4, 1), fastrand::Rng::with_seed(2));
    let spoilt: Vec<Vec<Frame>> = (0..20)
        .map(|thing| {
            let bad = [
                noise(9, 1, &mut rng),
                scene((thing + 1) % 20, 0, 1),
                changed(&scene(0, 0, 1), |_| 0.0),
            ];
            [&track(thing, &[9; 6], 1)[..], &bad].concat()
        })
        .collect();
    let answers = ask(&gallery, &spoilt);
    assert_eq!(named_right(&answers), 20);
    assert!(answers.iter().all(|answer| answer.note.is_none()));
}

#[test]
fn frames_of_different_things_get_a_note() {
    let folder = (0..4).flat_map(|thing| track(thing, &[12], 1)).collect();
    assert_eq!(ask(&gallery(0..8, 4, 1), &[folder])[0].note, Some(Note::FramesDisagree));
}

#[test]
fn an_identity_of_tiny_crops_keeps_its_queries_and_attracts_no_blurry_strangers() {
    let blurry = |frame: &Frame| shrunk(frame, 5).resized(Size::new(16, 16), Kernel::Bicubic);
    let tiny: Vec<Frame> = (0..4).map(|shot| shrunk(&scene(99, shot, 1), 5)).collect();
    for crops in [tiny.clone(), tiny.iter().map(blurry).collect()] {
        let mut gallery = gallery(0..15, 4, 1);
        gallery.enroll_many([("tiny".to_owned(), Identity::from_frames(&crops))]).unwrap();
        let strangers: Vec<_> = (200..300).map(|thing| vec![blurry(&scene(thing, 0, 1))]).collect();
        let taken =
            ask(&gallery, &strangers).iter().filter(|a| a.label.as_deref() == Some("tiny")).count();
        assert!(taken <= 2, "{taken}");
        assert_eq!(ask(&gallery, &[track(99, &[16], 1)])[0].matches[0].label, "tiny");
    }
}

#[test]
fn a_mirror_image_is_another_identity() {
    let mirrored = |frame: &Frame| {
        let side = frame.size().width;
        changed(frame, |at| frame.values()[at / side * side + side - 1 - at % side])
    };
    let reflections: Vec<Vec<Frame>> =
        (0..12).map(|thing| vec![mirrored(&track(thing, &[12], 1)[0])]).collect();
    let alone = (0..12)
        .map(|thing| named(&ask(&gallery([thing], 3, 1), &reflections[thing as usize..][..1])));
    assert!(alone.sum::<usize>() <= 2);
    let mut gallery = gallery(0..12, 3, 1);
    assert!(named(&ask(&gallery, &reflections)) <= 2);
    let both = (0..12).map(|thing| {
        (format!("{thing} mirrored"), Identity::from_frames(&[mirrored(&scene(thing, 0, 1))]))
    });
    gallery.enroll_many(both).unwrap();
    for (thing, answer) in ask(&gallery, &reflections).iter().enumerate() {
        assert_eq!(answer.matches[0].label, format!("{thing} mirrored"));
    }
}

#[test]
fn flat_and_negative_samples_give_finite_scores() {
    let frame = scene(1, 0, 1);
    let mut gallery = gallery([], 0, 1);
    for (label, scale, offset) in [("black", 0.0, 0.0), ("flat", 0.0, 9.0), ("signed", 1.0, -100.0)]
    {
        let sample = changed(&frame, |at| scale * frame.values()[at] + offset);
        gallery.enroll_many([(label.to_owned(), Identity::from_frames(&[sample]))]).unwrap();
        let answer = ask(&gallery, &[track(1, &[10], 1)]).remove(0);
        assert!(
            answer.confidence.is_finite()
                && answer.matches.iter().all(|found| found.score.is_finite())
        );
        assert_eq!(answer.label.as_deref(), (label == "signed").then_some(label));
    }
}
