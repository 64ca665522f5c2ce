//! Things to identify, drawn from a seed: a few soft blobs, which move a little from shot to shot.

use proptest::test_runner::{Config, RngSeed};
use subspan::{Answer, Frame, Gallery, Identity, Kernel, Matrix, Options, Query, Size};

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn random_matrix(rows: usize, cols: usize, rng: &mut fastrand::Rng) -> Matrix {
    Matrix::from_fn(rows, cols, |_, _| rng.f64() - 0.5)
}

/// Shot number `shot` of a thing, 32 pixels a side.
pub fn scene(thing: u64, shot: u64, channels: usize) -> Frame {
    let mut shape = fastrand::Rng::with_seed(thing.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut chance =
        fastrand::Rng::with_seed(shape.u64(..) ^ shot.wrapping_mul(0xd134_2543_de82_ef95));
    let mut values = vec![30.0; 32 * 32 * 3];
    for _ in 0..9 {
        let [x, y] = [(); 2].map(|()| 3.0 + 26.0 * shape.f32() + 1.5 * (chance.f32() - 0.5));
        let (radius, colour) =
            (2.0 + 3.0 * shape.f32(), [(); 3].map(|()| 40.0 + 100.0 * shape.f32()));
        for (at, pixel) in values.chunks_mut(3).enumerate() {
            let distance = ((at % 32) as f32 - x).powi(2) + ((at / 32) as f32 - y).powi(2);
            let cover = 1.0 / (1.0 + (distance / (radius * radius)).powi(2));
            pixel.iter_mut().zip(colour).for_each(|(value, colour)| *value += cover * colour);
        }
    }
    if channels == 1 {
        values = values.chunks(3).map(|p| 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2]).collect();
    }
    Frame::new(Size::new(32, 32).with_channels(channels), values).unwrap()
}

pub fn shrunk(frame: &Frame, side: usize) -> Frame {
    frame.resized(Size::new(side, side), Kernel::Area)
}

pub fn identity(thing: u64, shots: u64, channels: usize) -> (String, Identity) {
    let frames: Vec<Frame> = (0..shots).map(|shot| scene(thing, shot, channels)).collect();
    (thing.to_string(), Identity::from_frames(&frames))
}

pub fn gallery(things: impl IntoIterator<Item = u64>, shots: u64, channels: usize) -> Gallery {
    let mut gallery = Gallery::new();
    gallery.enroll_many(things.into_iter().map(|thing| identity(thing, shots, channels))).unwrap();
    gallery
}

/// Shots that are never enrolled, one for each side.
pub fn track(thing: u64, sides: &[usize], channels: usize) -> Vec<Frame> {
    (100..).zip(sides).map(|(shot, &side)| shrunk(&scene(thing, shot, channels), side)).collect()
}

pub fn ask_with(gallery: &Gallery, tracks: &[Vec<Frame>], options: &Options) -> Vec<Answer> {
    let queries: Vec<Query> =
        tracks.iter().map(|frames| frames.iter().cloned().collect()).collect();
    gallery.identify_many(&queries, options).unwrap().into_iter().map(Result::unwrap).collect()
}

pub fn ask(gallery: &Gallery, tracks: &[Vec<Frame>]) -> Vec<Answer> {
    ask_with(gallery, tracks, &Options::default())
}

pub fn changed(frame: &Frame, change: impl FnMut(usize) -> f32) -> Frame {
    Frame::new(frame.shape(), (0..frame.values().len()).map(change).collect()).unwrap()
}

pub fn named(answers: &[Answer]) -> usize {
    answers.iter().filter(|answer| answer.label.is_some()).count()
}

/// Answers in which thing `i` is named for query `i`.
pub fn named_right(answers: &[Answer]) -> usize {
    answers.iter().enumerate().filter(|(i, answer)| answer.label == Some(i.to_string())).count()
}
