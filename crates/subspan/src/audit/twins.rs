//! Finds identities that cannot be told apart, and the size from which they cannot.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::labels::Hearing;
use super::survey::Survey;
use super::trial::Trial;
use super::{Doubt, DoubtKind, Place};
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;
use crate::query::Reason;

/// The sides that are tried. Under the first, too many things are alike for that to be news.
const SIDES: [usize; 5] = [8, 12, 16, 20, 24];
/// So many of an identity's pictures are shrunk and asked about, and most must be confused.
const PICTURES_TRIED: usize = 4;
/// Two identities are one thing under two labels if this share of their held-out pictures, and so
/// many, fit the other as well as their own.
const MIXED_SHARE: f64 = 0.3;
const FEWEST_MIXED: usize = 3;

/// Two identities, the lower first.
pub(super) type Pair = [usize; 2];

fn pair(a: usize, b: usize) -> Pair {
    [a.min(b), a.max(b)]
}

/// The identities of a large gallery that are nearest to another: as many as can be scored in full.
pub(super) fn closest(catalog: Catalog<'_>, survey: &Survey) -> Result<BTreeSet<usize>> {
    let neighbours = survey.neighbours(catalog, &Vec::from_iter(survey.by_identity()), 1)?;
    let mut by_cosine = Vec::from_iter(neighbours.into_iter().enumerate());
    by_cosine.sort_by(|a, b| b.1.cosine.total_cmp(&a.1.cosine));
    let mut closest = BTreeSet::new();
    for (identity, near) in by_cosine {
        if closest.len() + 2 > LARGE_GALLERY {
            break;
        }
        closest.extend(near.identities.into_iter().chain([identity]));
    }
    Ok(closest)
}

/// The pairs whose pictures are mixed up with each other's.
pub(super) fn mixed(hearings: &[Hearing]) -> BTreeSet<Pair> {
    let mut heard: BTreeMap<usize, usize> = BTreeMap::new();
    let mut confused: BTreeMap<Pair, [usize; 2]> = BTreeMap::new();
    for hearing in hearings {
        let own = hearing.place.identity;
        *heard.entry(own).or_default() += 1;
        if let Some(other) = hearing.confused_with() {
            confused.entry(pair(own, other)).or_default()[usize::from(own > other)] += 1;
        }
    }
    let is_mixed = |(pair, [there, back]): &(Pair, [usize; 2])| {
        let all: usize = pair.iter().filter_map(|identity| heard.get(identity)).sum();
        *there.min(back) > 0
            && there + back >= FEWEST_MIXED.max((MIXED_SHARE * all as f64).ceil() as usize)
    };
    confused.into_iter().filter(is_mixed).map(|(pair, _)| pair).collect()
}

/// The twins among some identities, which include the `mixed` pairs.
pub(super) fn doubts(
    catalog: Catalog<'_>,
    identities: &BTreeSet<usize>,
    mixed: &BTreeSet<Pair>,
) -> Result<Vec<Doubt>> {
    let mut largest: BTreeMap<Pair, usize> = BTreeMap::new();
    let mut left = identities.clone();
    for side in SIDES {
        let pairs = confused_at(catalog, &left, side)?;
        left = pairs.iter().flatten().copied().collect();
        largest.extend(pairs.into_iter().map(|pair| (pair, side)));
    }

    largest.extend(mixed.iter().map(|&pair| (pair, usize::MAX)));
    let doubt = |(pair, side): (Pair, usize)| {
        let [first, second] = pair.map(|identity| catalog.entry(identity));
        let own_side = first.shape.size.short_side().min(second.shape.size.short_side());
        let when =
            if side >= own_side { "any size".to_owned() } else { format!("{side} pixels or less") };
        let detail = format!("cannot be told from {:?} at {when}", second.label);
        let doubt = Doubt::of_identity(DoubtKind::Twins, &first.label, detail);
        Doubt { other: Some(second.label.clone()), size: Some(side.min(own_side)), ..doubt }
    };
    Ok(largest.into_iter().map(doubt).collect())
}

/// The pairs for which even an enrolled picture, once shrunk, gets no sure answer.
fn confused_at(
    catalog: Catalog<'_>,
    identities: &BTreeSet<usize>,
    side: usize,
) -> Result<BTreeSet<Pair>> {
    if identities.len() < 2 {
        return Ok(BTreeSet::new());
    }
    let tried = |identity: usize| catalog.entry(identity).samples.min(PICTURES_TRIED);
    let of_identity =
        |&identity: &usize| (0..tried(identity)).map(move |sample| Place { identity, sample });
    let places = Vec::from_iter(identities.iter().flat_map(of_identity));
    let trial = Trial::new(catalog, identities, &HashSet::new())?;
    let mut counts: BTreeMap<[usize; 2], usize> = BTreeMap::new();
    for (Place { identity, .. }, answer) in places.iter().zip(trial.ask(&places, side, 2)?) {
        let mut leaders = trial.matches(&answer).map(|(leader, _)| leader);
        let other = match leaders.next() {
            Some(first) if first != *identity => Some(first),
            _ => leaders.next().filter(|_| answer.reason == Some(Reason::Ambiguous)),
        };
        other.into_iter().for_each(|other| *counts.entry([*identity, other]).or_default() += 1);
    }
    // One picture of two may be a stray or a copy, which other checks report.
    let usual = counts.into_iter().filter(|&([own, _], count)| 2 * count > tried(own));
    Ok(usual.map(|([own, other], _)| pair(own, other)).collect())
}
