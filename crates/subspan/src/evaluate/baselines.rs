//! The second paper's classifier beside its four baselines, which first resize every image to 120×80.
//!
//! The baselines describe an image by eigenfaces (E) or singular values (S), and match by the
//! nearest neighbour (N) or the nearest linear combination (L).

use crate::algebra::{Matrix, add_scaled, dot, norm};
use crate::error::{Result, named};
use crate::frame::Frame;
use crate::method::morphing::{Collection, Essential};
use crate::parallel;
use crate::projection::Kernel;
use crate::shape::{Shape, Size};
use crate::subspace::Subspace;

const NORMALISED: Shape = Shape { size: Size::new(120, 80), channels: 1 };
/// The paper does not give its number of eigenfaces; this is OpenCV's advice.
const EIGENFACES: usize = 80;

/// The columns of the paper's Table 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Classifier {
    Morphing,
    NearestEigenface,
    LinearEigenface,
    NearestSingular,
    LinearSingular,
}

named!(
    Classifier,
    "the classifier",
    Morphing = "SM",
    NearestEigenface = "NE",
    LinearEigenface = "LE",
    NearestSingular = "NS",
    LinearSingular = "LS",
);

/// Each image of each identity, as a vector.
type Described = Vec<Vec<Vec<f64>>>;

/// For each of [`Classifier::ALL`], the `queries × identities` distances.
pub(crate) fn distances(identities: &[Vec<Frame>], queries: &[Frame]) -> Result<Vec<Matrix>> {
    let enrolled: Vec<Frame> = identities.concat();
    let faces = Subspace::fit_at(&enrolled, NORMALISED, Kernel::Bicubic, EIGENFACES, true)?;
    let mean = faces.fitted().and_then(|fit| fit.mean.as_deref()).unwrap_or_default();
    let describe = |vector: &(dyn Fn(&Frame) -> Result<Vec<f64>> + Sync)| -> Result<(Described, Vec<Vec<f64>>)> {
        let enrolled = parallel::map("describing", identities, |frames| frames.iter().map(vector).collect())?;
        Ok((enrolled, parallel::map("describing", queries, vector)?))
    };
    let essential = describe(&|frame| Ok(Essential::of(frame)?.0))?;
    let singular =
        describe(&|frame| Ok(Essential::of(&frame.conformed(NORMALISED, Kernel::Bicubic))?.0))?;
    let eigenface = describe(&|frame| {
        let mut centred: Vec<f64> = frame
            .conformed(NORMALISED, Kernel::Bicubic)
            .values()
            .iter()
            .map(|&value| value.into())
            .collect();
        add_scaled(&mut centred, -1.0, mean);
        Ok(faces.basis().each_row().map(|face| dot(face, &centred)).collect())
    })?;
    let by_classifier = Classifier::ALL.iter().map(|classifier| {
        let (enrolled, queries) = match classifier {
            Classifier::Morphing => &essential,
            Classifier::NearestEigenface | Classifier::LinearEigenface => &eigenface,
            Classifier::NearestSingular | Classifier::LinearSingular => &singular,
        };
        let columns = parallel::map("comparing", enrolled, |vectors| match classifier {
            Classifier::NearestEigenface | Classifier::NearestSingular => {
                Ok(queries.iter().map(|query| nearest(vectors, query)).collect())
            }
            _ => residuals(vectors, queries),
        })?;
        Ok(Matrix::from_fn(queries.len(), columns.len(), |query, identity| {
            columns[identity][query]
        }))
    });
    by_classifier.collect()
}

/// The distance from `query` to the nearest of `vectors`.
pub(crate) fn nearest(vectors: &[Vec<f64>], query: &[f64]) -> f64 {
    let distance = |vector: &Vec<f64>| {
        let mut difference = vector.clone();
        add_scaled(&mut difference, -1.0, query);
        norm(&difference)
    };
    vectors.iter().map(distance).fold(f64::INFINITY, f64::min)
}

/// Each query's distance to the nearest linear combination of `vectors`, at the query's own length.
pub(crate) fn residuals(vectors: &[Vec<f64>], queries: &[Vec<f64>]) -> Result<Vec<f64>> {
    let vectors: Vec<Essential> = vectors.iter().cloned().map(Essential).collect();
    let mut by_length = std::collections::HashMap::new();
    let mut found = Vec::new();
    for query in queries {
        if let std::collections::hash_map::Entry::Vacant(slot) = by_length.entry(query.len()) {
            slot.insert(Collection::of(&vectors, query.len(), None)?);
        }
        found.push(by_length[&query.len()].residual(query));
    }
    Ok(found)
}
