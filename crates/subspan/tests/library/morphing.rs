//! The second paper's lemmas, theorem and classifier.

use proptest::prelude::*;
use subspan::morphing::{Essential, collection_matrix};
use subspan::{Identity, Matrix, Method, Note, Options, Size};

use crate::scenes::*;

/// The paper's zero-hold interpolation.
fn duplicated(image: &Matrix, down: usize, across: usize) -> Matrix {
    Matrix::from_fn(image.rows() * down, image.cols() * across, |i, j| {
        image[(i / down, j / across)]
    })
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn lemma_3_duplicating_pixels_keeps_the_essential_vector(
        [rows, cols, down, across] in prop::array::uniform4(1usize..8),
        seed: u64,
    ) {
        let image = random_matrix(rows, cols, &mut fastrand::Rng::with_seed(seed));
        let turned = Matrix::from_fn(cols, rows, |i, j| image[(rows - 1 - j, i)]);
        let small = Essential::of_matrix(&image).unwrap();
        for other in [duplicated(&image, down, across), turned] {
            let other = Essential::of_matrix(&other).unwrap();
            prop_assert!(distance(&small.project(other.0.len()), &other.0) < 1e-12);
        }
    }

    #[test]
    fn theorem_3_essential_vectors_are_no_further_apart_than_their_images(
        [m1, n1, m2, n2] in prop::array::uniform4(1usize..7),
        seed: u64,
    ) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (a1, a2) = (random_matrix(m1, n1, &mut rng), random_matrix(m2, n2, &mut rng));
        let (e1, e2) = (Essential::of_matrix(&a1).unwrap(), Essential::of_matrix(&a2).unwrap());
        let apart = e1.subtract(&e2, Size::new(m1 * m2, n1 * n2)).iter().map(|d| d * d).sum::<f64>().sqrt();
        prop_assert!(apart <= distance(duplicated(&a1, m2, n2).values(), duplicated(&a2, m1, n1).values()) + 1e-12);
    }
}

#[test]
fn the_algebra_works_on_morphed_vectors() {
    let (a, b, size) =
        (Essential(vec![3.0, 2.0]), Essential(vec![4.0, 3.0, 2.0, 1.0]), Size::new(3, 12));
    assert_eq!(a.morph(size), [18.0, 12.0, 0.0]);
    assert_eq!(a.add(&b, size), [42.0, 30.0, 12.0]);
    assert_eq!(a.dot(&b, size), 648.0);
    assert_eq!(a.cross(&b, size).unwrap(), [144.0, -216.0, 36.0]);
    assert_eq!(collection_matrix(&[a, b], size).values(), [18.0, 24.0, 12.0, 18.0, 0.0, 12.0]);
}

#[test]
fn the_classifier_leaves_no_residual_for_a_larger_copy_of_a_sample() {
    let small = |thing, shot| shrunk(&scene(thing, shot, 1), 8);
    let mut gallery = gallery([], 0, 1);
    let identity = |thing: u64| {
        (thing.to_string(), Identity::from_frames(&[small(thing, 0), small(thing, 1)]))
    };
    gallery.enroll_many((0..6).map(identity)).unwrap();
    let sample = gallery.identity("4").unwrap().frames().remove(0);
    let doubled = changed(&shrunk(&sample, 16), |at| sample.values()[at / 32 * 8 + at % 16 / 2]);
    let answer = ask_with(
        &gallery,
        &[vec![doubled]],
        &Options { method: Method::Morphing, ..Options::default() },
    )
    .remove(0);
    assert_eq!(answer.matches[0].label, "4");
    assert!(answer.matches[0].score > 1.0 - 1e-9 && answer.matches[1].score < 0.999);
}

#[test]
fn a_collection_that_fills_the_space_is_capped() {
    let options = Options { method: Method::Morphing, ..Options::default() };
    let answer = ask_with(&gallery(0..3, 12, 1), &[track(9, &[6], 1)], &options).remove(0);
    assert!(matches!(answer.note, Some(Note::RanksCapped { values: 6, .. })));
    assert!(answer.matches[0].score < 0.9999);
}
