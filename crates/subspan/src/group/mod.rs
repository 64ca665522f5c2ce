//! Sorts unlabelled crops or tracks into likely identities.
//!
//! Each is enrolled on its own in a scratch gallery, and asked of all the others. Two are linked by how
//! far each stands out among the other's matches, and the links are [joined](links) into groups.

mod links;

use std::collections::BTreeMap;

use crate::error::Result;
use crate::frame::Settings;
use crate::gallery::{Gallery, answers};
use crate::identity::Identity;
use crate::options::Options;
use crate::parallel;
use crate::projection::Kernel;
use crate::query::{Choice, Query};

/// Things are compared at this side, for which the scores below hold. Samples keep twice as much, for turning.
const SIDE: usize = 16;
/// The frames of a track that stand for it, and of those, that it is asked with.
const FRAMES_KEPT: usize = 8;
const FRAMES_ASKED: usize = 3;
/// The matches that a thing may be linked with. The last sets the score that means nothing.
const NEIGHBOURS: usize = 20;
/// Up to so many things are each compared with all. A shortlist misses a few links, and its later
/// matches are only roughly in order, so more are asked for.
const COMPARED_IN_FULL: usize = 2048;
const MATCHES: usize = 2 * NEIGHBOURS;
/// That score is at least the first, or unrelated things would be linked for want of anything better;
/// and at most the second, or near copies would hide each other.
const MEANINGLESS: [f64; 2] = [4.0, 8.0];
/// Among more near copies than there are neighbours, few are among each other's matches. There, so large
/// a lead is a link even if it is not returned.
const BEYOND_DOUBT: f64 = 1.6;
/// A link fades by a factor of e over so many places among the matches.
const FADING: f64 = 40.0;
/// Queries whose matches are held at once.
const AT_ONCE: usize = 4096;

/// Sorts some `things`, each a crop or a track, into groups that likely show one identity each.
///
/// Returns the places of each group's things, with the largest group first. Something like no other is a
/// group of its own. No count is needed, and the order of `things` does not matter.
pub fn group(things: &[Query], settings: &Settings) -> Result<Vec<Vec<usize>>> {
    let mut gallery = Gallery::with_settings(*settings)?;
    let usable = things
        .iter()
        .enumerate()
        .filter(|(_, thing)| !thing.frames().is_empty() && thing.flaw.is_none());
    let mut usable = parallel::map("shrinking", usable, |(place, thing)| {
        let thing = kept_of(thing.conformed(settings).into_owned());
        let identity = Identity::from_frames(thing.frames());
        let query =
            thing.thinned(FRAMES_ASKED).with_frames(|frame| frame.capped(SIDE, Kernel::Bicubic));
        Ok((identity.digest(), place, identity, query))
    })?;
    usable.sort_by_key(|&(digest, place, ..)| (digest, place));
    let (mut places, mut identities, mut queries) = (Vec::new(), Vec::new(), Vec::new());
    for (number, (_, place, identity, mut query)) in usable.into_iter().enumerate() {
        places.push(place);
        // Labels of one length keep the roster in this order.
        identities.push((format!("{number:012}"), identity));
        query.choice = Choice { without: Some(number), ..Choice::default() };
        queries.push(query);
    }
    gallery.enroll_many(identities)?;
    let joined = if queries.len() > 1 {
        links::joined(queries.len(), &links_of(&gallery, &queries)?)
    } else {
        vec![0; queries.len()]
    };
    // Things that cannot be compared each get a group past all the others' numbers.
    let mut group_of = Vec::from_iter(things.len()..2 * things.len());
    places.into_iter().zip(joined).for_each(|(place, group)| group_of[place] = group);
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    group_of
        .into_iter()
        .enumerate()
        .for_each(|(place, group)| groups.entry(group).or_default().push(place));
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
    Ok(groups)
}

/// All of a thing that grouping needs.
pub(crate) fn kept_of(thing: Query) -> Query {
    thing.thinned(FRAMES_KEPT).with_frames(|frame| frame.capped(2 * SIDE, Kernel::Bicubic))
}

/// For each pair that are among each other's matches, the geometric mean of how far they stand out there.
fn links_of(gallery: &Gallery, queries: &[Query]) -> Result<Vec<links::Link>> {
    let options = Options {
        top: MATCHES,
        exhaustive: queries.len() <= COMPARED_IN_FULL,
        ..Options::default()
    };
    let mut leads: Vec<Vec<(usize, f64)>> = Vec::new();
    let mut backgrounds = Vec::new();
    gallery.read(|catalog| {
        for batch in queries.chunks(AT_ONCE) {
            for answer in answers(catalog, batch, &options)? {
                let matches = answer?.matches;
                let background =
                    matches.get((NEIGHBOURS - 1).min(2 * queries.len() / 3)).or(matches.last());
                let background = background
                    .map_or(0.0, |found| found.score)
                    .clamp(MEANINGLESS[0], MEANINGLESS[1]);
                backgrounds.push(background);
                let lead = |(rank, found): (usize, &crate::Match)| {
                    let lead = (found.score - background) * (-(rank as f64) / FADING).exp();
                    (lead > 0.0).then_some((catalog.roster.place(&found.label)?, lead))
                };
                leads.push(matches.iter().take(NEIGHBOURS).enumerate().filter_map(lead).collect());
            }
        }
        Ok(())
    })?;
    let mut links = Vec::new();
    for (first, own) in leads.iter().enumerate() {
        for &(second, there) in own {
            let back = leads[second].iter().find(|(other, _)| *other == first);
            let strength = match back {
                Some((_, back)) if first < second => (there * back).sqrt(),
                None if there >= BEYOND_DOUBT && backgrounds[first] == MEANINGLESS[1] => there,
                _ => continue,
            };
            links.push(links::Link { ends: [first, second], strength });
        }
    }
    Ok(links)
}
