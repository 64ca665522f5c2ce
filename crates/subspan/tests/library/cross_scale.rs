//! The first paper, against its Figure 3 done literally.

use faer::{Mat, MatRef};
use proptest::prelude::*;
use subspan::cross_scale::{Shrinking, align, similarity_matrix};
use subspan::{
    Degenerate, Error, Kernel, Matrix, Method, Note, Options, Set, Settings, Size, Subspace,
    compare,
};

use crate::scenes::*;

fn columns(rows: &Matrix) -> Mat<f64> {
    MatRef::from_row_major_slice(rows.values(), rows.rows(), rows.cols()).transpose().to_owned()
}

fn random_subspace(size: Size, channels: usize, rank: usize, rng: &mut fastrand::Rng) -> Subspace {
    let shape = size.with_channels(channels);
    Subspace::from_basis(shape, random_matrix(rank, shape.values(), rng)).unwrap()
}

fn dense_projection(kernel: Kernel, large: Size, small: Size, channels: usize) -> Matrix {
    let (rows, cols) =
        (kernel.matrix(large.height, small.height), kernel.matrix(large.width, small.width));
    Matrix::from_fn(small.pixels() * channels, large.pixels() * channels, |i, j| {
        let (to, from) = (i / channels, j / channels);
        let weight = rows[(to / small.width, from / large.width)]
            * cols[(to % small.width, from % large.width)];
        weight * f64::from(i % channels == j % channels)
    })
}

/// Lifts by the pseudo-inverse, joins the null space of `P`, and rotates within the joint basis.
/// Returns the correlations, the reconstruction and the reference's modes.
fn figure_3(
    b_x: &Matrix,
    b_y: &Matrix,
    p: &Matrix,
    may_rotate: bool,
) -> (Vec<f64>, Mat<f64>, Mat<f64>) {
    let (p, b_y) = (columns(p).transpose().to_owned(), columns(b_y));
    let whole = p.svd().unwrap();
    let lifted = whole.pseudoinverse() * columns(b_x);
    let null = whole.V().subcols(p.nrows(), if may_rotate { p.ncols() - p.nrows() } else { 0 });
    let joint = faer::concat![[lifted, null]].qr().compute_thin_Q();
    let found = (joint.transpose() * &b_y).thin_svd().unwrap();
    (found.S().column_vector().iter().copied().collect(), &joint * found.U(), b_y * found.V())
}

fn span_distance(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    (a * a.transpose() - b * b.transpose()).norm_max()
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn the_closed_form_is_figure_3(
        small in (4usize..8, 4usize..8),
        extra in (1usize..9, 2usize..9),
        ranks in (1usize..6, 1usize..6),
        channels in prop::sample::select(&[1usize, 1, 3][..]),
        kernel in prop::option::weighted(0.85, prop::sample::select(Kernel::ALL)),
        seed: u64,
    ) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (large, small) = (Size::new(small.0 + extra.0, small.1 + extra.1), Size::new(small.0, small.1));
        let low = random_subspace(small, channels, ranks.0, &mut rng);
        let high = random_subspace(large, channels, ranks.1, &mut rng);
        let p = match kernel {
            Some(kernel) => dense_projection(kernel, large, small, channels),
            None => random_matrix(low.shape().values(), high.shape().values(), &mut rng),
        };
        let shrinking = kernel.map_or(Shrinking::Matrix(p.clone()), Shrinking::Kernel);
        for method in [Method::Hallucinate, Method::Naive] {
            let found = align(&low, &high, method, &shrinking).unwrap();
            let (correlations, reconstruction, modes) = figure_3(low.basis(), high.basis(), &p, method == Method::Hallucinate);
            prop_assert_eq!(found.correlations.len(), correlations.len());
            prop_assert!(found.correlations.iter().zip(&correlations).all(|(a, b)| (a - b).abs() < 1e-10));
            prop_assert!(span_distance(&columns(&found.reconstruction), &reconstruction) < 1e-10);
            prop_assert!(span_distance(&columns(&found.reference_modes), &modes) < 1e-10);
            let matched = columns(&found.reconstruction).transpose() * columns(&found.reference_modes);
            prop_assert!((0..correlations.len()).all(|i| (matched[(i, i)] - correlations[i]).abs() < 1e-10));
        }
        let shrunk = (columns(&p).transpose() * columns(high.basis())).qr().compute_thin_Q();
        let mutual = (shrunk.transpose() * columns(low.basis())).singular_values().unwrap();
        let found = align(&low, &high, Method::Msm, &shrinking).unwrap().correlations;
        prop_assert!(found.iter().zip(mutual).all(|(a, b)| (a - b).abs() < 1e-10));
    }
}

#[test]
fn the_batched_scores_agree_with_f64() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut many = |count, size| {
        (0..count).map(|i| random_subspace(size, 1, 1 + i % 6, &mut rng)).collect::<Vec<_>>()
    };
    let (lows, highs) = (many(19, Size::new(6, 5)), many(35, Size::new(9, 12)));
    for method in [Method::Hallucinate, Method::Naive, Method::Msm] {
        let found = similarity_matrix(&lows, &highs, method, &Kernel::Area.into()).unwrap().values;
        for (low, row) in lows.iter().zip(found.each_row()) {
            for (high, found) in highs.iter().zip(row) {
                let exact = align(low, high, method, &Kernel::Area.into()).unwrap().correlations[0];
                assert!((found - exact).abs() < 1e-5, "{method}: {found} against {exact}");
            }
        }
    }
}

#[test]
fn ranks_that_fill_the_space_are_capped_and_noted() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (low, high) = (
        random_subspace(Size::new(5, 5), 1, 20, &mut rng),
        random_subspace(Size::new(8, 8), 1, 20, &mut rng),
    );
    for method in [Method::Hallucinate, Method::Naive, Method::Msm] {
        let found = align(&low, &high, method, &Kernel::Bicubic.into()).unwrap();
        assert!(matches!(found.note, Some(Note::RanksCapped { values: 25, .. })));
        assert!(found.correlations[0] < 0.99, "{method}: {:?}", found.correlations);
    }
}

#[test]
fn degenerate_sets_get_a_cause_and_the_order_does_not_matter() {
    let run = |a: &Set, b: &Set, center| {
        let options = Options { method: Method::Hallucinate, center, ..Options::default() };
        compare(a, b, Settings::default(), &options, &Kernel::Bicubic.into())
    };
    let (high, frame) = (Set::Frames(track(1, &[32; 4], 1)), track(2, &[8], 1).remove(0));
    for copies in [1, 10] {
        let low = Set::Frames(vec![frame.clone(); copies]);
        assert!(matches!(run(&low, &high, true), Err(Error::Degenerate(Degenerate::NoVariation))));
        let similarity = run(&low, &high, false).unwrap().similarity;
        assert!(similarity < 0.99 && similarity == run(&high, &low, false).unwrap().similarity);
    }
    let blank = Set::Frames(vec![changed(&frame, |_| 3.0)]);
    assert!(matches!(run(&blank, &high, false), Err(Error::Degenerate(Degenerate::Blank))));

    let chequer = Matrix::from_fn(1, 256, |_, at| if (at + at / 16) % 2 == 0 { 1.0 } else { -1.0 });
    let erased = Subspace::from_basis(Size::new(16, 16).with_channels(1), chequer).unwrap();
    let found = align(
        &Subspace::fit(&[frame], 1, false).unwrap(),
        &erased,
        Method::Hallucinate,
        &Kernel::Area.into(),
    );
    assert!(matches!(found, Err(Error::Degenerate(Degenerate::ErasedDirection(_)))));
}
