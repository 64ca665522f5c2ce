//! Looks through a gallery for what a person should check. It changes nothing.

mod copies;
mod doubt;
mod framing;
mod labels;
mod survey;
mod trial;
mod twins;

use std::collections::{BTreeSet, HashSet};

pub use doubt::{Doubt, DoubtKind};
use survey::Survey;

use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::gallery::{Gallery, SampleEntry};

use crate::sample::Sample;

/// In a large gallery, so many pictures of each identity that may be a twin are held out and asked about.
const PICTURES_OF_A_TWIN: usize = 10;

/// A picture, by its identity's place in the roster and its own among that one's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Place {
    identity: usize,
    sample: usize,
}

impl Gallery {
    /// The pictures that look mislabelled, the near copies, the identities that cannot be told apart,
    /// and the pictures that are framed unlike the rest, in that order.
    ///
    /// Of more than 512 identities, only the 512 that are nearest to another are tried as twins.
    ///
    /// ```
    /// # use subspan::{Gallery, Options};
    /// # let [ring, cross] = include!("../../examples/shapes/drawn.rs");
    /// let mut gallery = Gallery::new();
    /// gallery.enroll("ring", &[ring(48), ring(40), ring(32)])?;
    /// gallery.enroll("cross", &[cross(48), cross(40), cross(32), ring(36)])?;
    /// let doubt = &gallery.audit()?[0];
    /// assert_eq!((doubt.label.as_str(), doubt.other.as_deref()), ("cross", Some("ring")));
    /// # Ok::<(), subspan::Error>(())
    /// ```
    pub fn audit(&self) -> Result<Vec<Doubt>> {
        let mut doubts = self.read(doubts)?;
        doubts.sort_by(|a, b| {
            let [first, second] = [a, b].map(|doubt| doubt.source.as_deref().unwrap_or_default());
            a.kind
                .cmp(&b.kind)
                .then_with(|| natord::compare(&a.label, &b.label))
                .then_with(|| natord::compare(first, second))
        });
        Ok(doubts)
    }
}

fn doubts(catalog: Catalog<'_>) -> Result<Vec<Doubt>> {
    if catalog.len() == 0 {
        return Err(Error::EmptyGallery);
    }
    catalog.check_no_basis("pictures, to be audited")?;
    let survey = Survey::of(catalog)?;
    let (maybe_twins, hearings, mut doubts);
    if survey.first_pass.is_some() {
        maybe_twins = twins::closest(catalog, &survey)?;
        hearings = labels::hear_all(catalog, &maybe_twins, PICTURES_OF_A_TWIN)?;
        doubts = labels::doubts(
            catalog,
            labels::suspects_by_edges(catalog, &survey)?,
            &BTreeSet::new(),
        )?;
    } else {
        maybe_twins = (0..catalog.len()).collect();
        hearings = labels::hear_all(catalog, &maybe_twins, usize::MAX)?;
        doubts = labels::doubts(catalog, labels::suspects_among(&hearings), &maybe_twins)?;
    }
    let mixed = twins::mixed(&hearings);
    // Between two labels for one thing, no picture is under the wrong one.
    doubts.retain(|doubt| {
        let labels = [Some(&doubt.label), doubt.other.as_ref()];
        let [Some(own), Some(other)] = labels.map(|label| catalog.roster.place(label?)) else {
            return true;
        };
        !mixed.contains(&[own.min(other), own.max(other)])
    });
    let reported: HashSet<Option<String>> =
        doubts.iter().map(|doubt| doubt.sample.clone()).collect();
    let misframed = framing::doubts(catalog, &survey)?;
    doubts.extend(misframed.into_iter().filter(|doubt| !reported.contains(&doubt.sample)));
    doubts.extend(copies::doubts(catalog, &survey)?);
    doubts.extend(twins::doubts(catalog, &maybe_twins, &mixed)?);
    Ok(doubts)
}

fn sample(catalog: Catalog<'_>, Place { identity, sample }: Place) -> Result<Sample> {
    Ok(catalog.identity(identity, sample + 1)?.samples()[sample].clone())
}

fn entry(catalog: Catalog<'_>, place: Place, sample: &Sample) -> SampleEntry {
    SampleEntry::of(&catalog.entry(place.identity).label, sample)
}
