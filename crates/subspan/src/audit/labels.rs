//! Finds pictures that fit another identity far better than their own.
//!
//! A gallery confirms its own labels, so each picture is asked of one that lacks it. A first round picks
//! the suspects. A second holds them all out at once, as a picture under a wrong label also draws its
//! true fellows there.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::survey::{Note, Survey};
use super::trial::Trial;
use super::{Doubt, DoubtKind, Place, framing};
use crate::algebra::median;
use crate::catalog::{Catalog, LARGE_GALLERY};
use crate::error::Result;

/// The side at which pictures are asked about. 24 finds no more, in twice the time.
const SIDE: usize = 16;
const FOLDS: usize = 5;
/// A picture is mislabelled if its own identity scores under this share of what another does, and by
/// this much. At 0.85, false alarms outnumber finds among similar things; at 0.7, a tenth are missed.
const MISLABELLED_UNDER: f64 = 0.79;
const LEAST_GAP: f64 = 0.4;
/// The first round suspects a picture a little sooner, and also one that scores under this share of
/// what its identity's pictures usually do.
const SUSPECTED_UNDER: f64 = 0.83;
const ODD_UNDER: f64 = 0.7;
/// Under this share, the other identity is so far ahead that the framing cannot be the cause.
const EXPLAINED_UNDER: f64 = 0.45;
/// In a large gallery, this share of the pictures, those least like their identity's others, are
/// compared with every identity. One is a suspect if another lacks under this share as much of a cosine of 1.
const ODDEST: f64 = 0.1;
const NEARER: f32 = 0.85;
const RIVALS: usize = 2;
/// A rival that comes within this gap of a picture's own identity confuses it.
const CONFUSING_GAP: f64 = 0.25;

/// How a picture fared when it was held out.
#[derive(Clone, Copy)]
pub(super) struct Hearing {
    pub place: Place,
    pub own: f64,
    /// The best other identity, and its score.
    pub rival: Option<(usize, f64)>,
}

impl Hearing {
    fn is_under(&self, share: f64) -> bool {
        self.rival.is_some_and(|(_, score)| self.own < (share * score).min(score - LEAST_GAP))
    }

    /// The identity that fits it about as well as its own does, if one does.
    pub fn confused_with(&self) -> Option<usize> {
        let (rival, score) = self.rival?;
        (score > self.own - CONFUSING_GAP && !self.is_under(MISLABELLED_UNDER)).then_some(rival)
    }
}

/// A picture for the second round, and the identities that it might belong to.
pub(super) struct Suspect {
    place: Place,
    rivals: Vec<usize>,
    /// How well the first of those fits it.
    attraction: f64,
}

/// Asks about every picture of some identities that has fellows, a fold at a time.
pub(super) fn hear_all(
    catalog: Catalog<'_>,
    identities: &BTreeSet<usize>,
    most: usize,
) -> Result<Vec<Hearing>> {
    let mut hearings = Vec::new();
    for fold in 0..FOLDS {
        let of_identity = |&identity: &usize| {
            let count = Some(catalog.entry(identity).samples.min(most)).filter(|&count| count > 1);
            (fold..count.unwrap_or(0)).step_by(FOLDS).map(move |sample| Place { identity, sample })
        };
        let places = Vec::from_iter(identities.iter().flat_map(of_identity));
        if !places.is_empty() {
            let trial = Trial::new(catalog, identities, &places.iter().copied().collect())?;
            hearings.extend(hear(&trial, &places, identities.len())?);
        }
    }
    hearings.sort_by_key(|hearing| hearing.place);
    Ok(hearings)
}

fn hear(trial: &Trial<'_>, places: &[Place], identities: usize) -> Result<Vec<Hearing>> {
    // An identity that is further down than this has no better score than the last one here.
    const MATCHES: usize = 24;
    let answers = trial.ask(places, SIDE, identities.min(MATCHES))?;
    let hearing = |(&place, answer): (&Place, &crate::Answer)| {
        let is_own = |found: &(usize, f64)| found.0 == place.identity;
        let own = trial.matches(answer).find(is_own).or(trial.matches(answer).last())?.1;
        Some(Hearing { place, own, rival: trial.matches(answer).find(|found| !is_own(found)) })
    };
    Ok(places.iter().zip(&answers).filter_map(hearing).collect())
}

/// The suspects of a gallery that is small enough for every picture to have been heard.
pub(super) fn suspects_among(hearings: &[Hearing]) -> Vec<Suspect> {
    let by_identity = hearings.chunk_by(|a, b| a.place.identity == b.place.identity);
    let suspected = by_identity.flat_map(|own| {
        let usual = median(own.iter().map(|hearing| hearing.own)).unwrap_or(0.0);
        own.iter().filter(move |hearing| {
            hearing.is_under(SUSPECTED_UNDER) || hearing.own < ODD_UNDER * usual
        })
    });
    let suspect = |hearing: &Hearing| Suspect {
        place: hearing.place,
        rivals: Vec::new(),
        attraction: hearing.rival.map_or(0.0, |(_, score)| score),
    };
    suspected.map(suspect).collect()
}

/// The suspects of a large gallery, going by the first pass.
pub(super) fn suspects_by_edges(catalog: Catalog<'_>, survey: &Survey) -> Result<Vec<Suspect>> {
    let mut odd: Vec<(f32, &Note)> =
        survey.notes.iter().filter_map(|note| Some((note.likeness?, note))).collect();
    odd.sort_by(|a, b| a.0.total_cmp(&b.0));
    odd.truncate((ODDEST * odd.len() as f64).ceil() as usize);
    odd.sort_by_key(|(_, note)| note.place);
    let alone = Vec::from_iter(odd.iter().map(|&(_, note)| std::slice::from_ref(note)));
    let neighbours = survey.neighbours(catalog, &alone, RIVALS)?;
    let suspected = odd
        .into_iter()
        .zip(neighbours)
        .filter(|((likeness, _), near)| 1.0 - near.cosine < NEARER * (1.0 - likeness));
    let suspect = |((_, note), near): ((f32, &Note), super::survey::Neighbours)| Suspect {
        place: note.place,
        attraction: near.cosine.into(),
        rivals: near.identities,
    };
    Ok(suspected.map(suspect).collect())
}

/// The second round. `suspects` are in the order of places, and `everyone` are rivals to all of them.
pub(super) fn doubts(
    catalog: Catalog<'_>,
    suspects: Vec<Suspect>,
    everyone: &BTreeSet<usize>,
) -> Result<Vec<Doubt>> {
    let suspects = leaving_one_each(catalog, suspects);
    let held_out: HashSet<Place> = suspects.iter().map(|suspect| suspect.place).collect();
    let (mut doubts, mut rest) = (Vec::new(), suspects.into_iter().peekable());
    while rest.peek().is_some() {
        let (mut identities, mut places) = (everyone.clone(), Vec::new());
        let has_room = |identities: &BTreeSet<usize>| {
            !everyone.is_empty() || identities.len() + RIVALS < LARGE_GALLERY
        };
        while let Some(Suspect { place, rivals, .. }) = rest.next_if(|_| has_room(&identities)) {
            identities.extend(rivals.into_iter().chain([place.identity]));
            places.push(place);
        }
        let trial = Trial::new(catalog, &identities, &held_out)?;
        let hearings = hear(&trial, &places, identities.len())?;
        let doubt = |kind, place: Place, detail| {
            Doubt::of_sample(kind, super::entry(catalog, place, trial.sample(place)), detail)
        };
        // A picture that some identity fits closely as it is cut needs no search for a better box.
        let unexplained = hearings
            .iter()
            .filter(|hearing| !hearing.is_under(EXPLAINED_UNDER))
            .map(|hearing| hearing.place);
        let misframed: BTreeMap<Place, String> =
            framing::refitted(&trial, &Vec::from_iter(unexplained))?;
        for hearing @ Hearing { place, rival, .. } in hearings {
            if let Some(detail) = misframed.get(&place) {
                doubts.push(doubt(DoubtKind::Framing, place, detail.clone()));
            } else if let Some((rival, _)) = rival.filter(|_| hearing.is_under(MISLABELLED_UNDER)) {
                let other = &catalog.entry(rival).label;
                let found =
                    doubt(DoubtKind::Mislabelled, place, format!("looks more like {other:?}"));
                doubts.push(Doubt { other: Some(other.clone()), ..found });
            }
        }
    }
    Ok(doubts)
}

/// Where all of an identity's pictures are suspects, the one that is drawn least elsewhere stays in.
fn leaving_one_each(catalog: Catalog<'_>, mut suspects: Vec<Suspect>) -> Vec<Suspect> {
    let by_identity = suspects.chunk_by(|a, b| a.place.identity == b.place.identity);
    let all_suspected =
        by_identity.filter(|own| own.len() == catalog.entry(own[0].place.identity).samples);
    let staying: HashSet<Place> = all_suspected
        .filter_map(|own| own.iter().min_by(|a, b| a.attraction.total_cmp(&b.attraction)))
        .map(|suspect| suspect.place)
        .collect();
    suspects.retain(|suspect| !staying.contains(&suspect.place));
    suspects
}
