//! Divides pictures into those enrolled and those asked about, without letting a track leak across.

use std::collections::{HashMap, HashSet};

use super::{Item, Subject};
use crate::error::{Error, Result};
use crate::frame::{Frame, range, without_hot_pixels};
use crate::text::counted;

/// One subject's part in an experiment. A stranger has nothing enrolled.
pub(super) struct Part<'a> {
    pub label: &'a str,
    pub enrolled: Vec<&'a Item>,
    /// By track.
    pub asked: Vec<Vec<&'a Item>>,
}

pub(super) struct Split<'a> {
    /// The enrolled subjects first.
    pub parts: Vec<Part<'a>>,
    pub subjects: &'a [Subject],
    /// In order of first appearance; empty unless the split is by condition.
    pub conditions: Vec<&'a str>,
    /// The brightest value in the data, over 255.
    pub grey_level: f64,
    rule: String,
}

impl<'a> Split<'a> {
    pub fn new(subjects: &'a [Subject], queries: Option<&'a [Subject]>) -> Result<Self> {
        if subjects.len() < 2 {
            return Err(Error::invalid("the number of identities", subjects.len(), "at least 2"));
        }
        let conditions = if queries.is_some() { Vec::new() } else { conditions(subjects) };
        let (parts, rule) = match queries {
            Some(queries) => (
                given(subjects, queries),
                "All pictures are enrolled, and the queries are given apart. Each loose picture is a query of its own; an inner folder or a video is a track.".to_owned(),
            ),
            None if !conditions.is_empty() => by_condition(subjects, &conditions),
            None => by_track(subjects),
        };
        if !parts.iter().any(|part| !part.enrolled.is_empty() && !part.asked.is_empty()) {
            return Err(Error::invalid(
                "the number of identities with both enrolled pictures and queries",
                0,
                "at least 1; give each two pictures or more, or queries with the same labels",
            ));
        }
        let peak = |subject: &Subject| {
            subject
                .items
                .iter()
                .map(|item| {
                    let frame = item.sample.frame();
                    range(&without_hot_pixels(frame.values(), frame.is_deep())).1
                })
                .fold(0.0, f32::max)
        };
        let mut split = Self {
            parts,
            subjects,
            conditions,
            grey_level: f64::from(subjects.iter().map(peak).fold(0.0, f32::max)) / 255.0,
            rule,
        };
        split.parts.sort_by_key(|part| part.enrolled.is_empty());
        Ok(split)
    }

    pub fn enrolled(&self) -> &[Part<'a>] {
        &self.parts[..self.parts.partition_point(|part| !part.enrolled.is_empty())]
    }

    pub fn describe(&self) -> Vec<String> {
        let enrolled = self.parts.iter().map(|part| part.enrolled.len()).sum();
        let asked = self.parts.iter().flat_map(|part| &part.asked).map(Vec::len).sum();
        let counts = format!(
            "{} with {} enrolled; {} held out.",
            counted(self.enrolled().len(), "identity"),
            counted(enrolled, "picture"),
            counted(asked, "picture")
        );
        vec![self.rule.clone(), counts]
    }
}

pub(super) fn frames<'a>(items: impl IntoIterator<Item = &'a &'a Item>) -> Vec<Frame> {
    items.into_iter().map(|item| item.sample.frame()).collect()
}

/// An item's condition, or else its track: inner folders that all subjects share are conditions.
pub(super) fn condition_of(item: &Item) -> Option<&str> {
    item.condition.as_deref().or(item.track.as_deref())
}

fn conditions(subjects: &[Subject]) -> Vec<&str> {
    let items = || subjects.iter().flat_map(|subject| &subject.items);
    let of = |subject: &Subject| {
        subject
            .items
            .iter()
            .map(|item| condition_of(item).map(str::to_owned))
            .collect::<HashSet<_>>()
    };
    let is_stated = items().any(|item| item.condition.is_some());
    let first = of(&subjects[0]);
    // Numbered tracks are the same in name only.
    let is_named =
        |name: &Option<String>| name.as_ref().is_some_and(|name| name.parse::<f64>().is_err());
    let is_implied =
        || first.iter().all(is_named) && subjects.iter().all(|subject| of(subject) == first);
    if !is_stated && !is_implied() {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let stated = items().filter(|item| !is_stated || item.condition.is_some());
    let names: Vec<&str> =
        stated.filter_map(condition_of).filter(|name| seen.insert(*name)).collect();
    if names.len() < 2 { Vec::new() } else { names }
}

fn given<'a>(subjects: &'a [Subject], queries: &'a [Subject]) -> Vec<Part<'a>> {
    let mut asked: HashMap<&str, &Subject> =
        queries.iter().map(|subject| (subject.label.as_str(), subject)).collect();
    let part = |subject: &'a Subject| {
        let asked = asked
            .remove(subject.label.as_str())
            .map_or(Vec::new(), |queries| stated_queries(&queries.items));
        Part { label: &subject.label, enrolled: subject.items.iter().collect(), asked }
    };
    let mut parts: Vec<Part<'_>> = subjects.iter().map(part).collect();
    let strangers = queries.iter().filter(|subject| asked.contains_key(subject.label.as_str()));
    parts.extend(strangers.map(|subject| Part {
        label: &subject.label,
        enrolled: Vec::new(),
        asked: stated_queries(&subject.items),
    }));
    parts
}

fn by_condition<'a>(subjects: &'a [Subject], conditions: &[&str]) -> (Vec<Part<'a>>, String) {
    let (first, rest) = conditions.split_at(conditions.len() / 2);
    let part = |subject: &'a Subject| {
        let (enrolled, asked): (Vec<_>, Vec<_>) = subject
            .items
            .iter()
            .partition(|item| condition_of(item).is_some_and(|name| first.contains(&name)));
        Part {
            label: &subject.label,
            enrolled,
            asked: grouped(asked, |item| (condition_of(item), item.track.as_deref())),
        }
    };
    (
        subjects.iter().map(part).collect(),
        format!("Split by condition: {first:?} enrolled, {rest:?} asked about."),
    )
}

fn by_track(subjects: &[Subject]) -> (Vec<Part<'_>>, String) {
    let mut with_tracks = 0;
    let mut parts = Vec::new();
    for subject in subjects {
        let mut asked = tracks(&subject.items);
        let enrolled = if asked.len() > 1 {
            with_tracks += 1;
            asked.drain(..asked.len() / 2).flatten().collect()
        } else {
            asked
                .first_mut()
                .map_or(Vec::new(), |all| all.drain(..(all.len() / 2).max(1)).collect())
        };
        asked.retain(|track| !track.is_empty());
        parts.push(Part { label: &subject.label, enrolled, asked });
    }
    let by_track = "Split by track: the first half of each identity's tracks is enrolled, and the rest asked about.";
    let by_order = "the first half of its pictures, in natural order, is enrolled. If neighbouring pictures are nearly alike, the figures flatter.";
    let rule = match with_tracks {
        0 => format!(
            "Split by order, as there are no tracks or conditions: for each identity, {by_order}"
        ),
        all if all == subjects.len() => by_track.to_owned(),
        some => format!(
            "{by_track} For each of the {} with one track, {by_order}",
            subjects.len() - some
        ),
    };
    (parts, rule)
}

/// Each stated track, and each picture that is in none. Real crops that merely share a folder are
/// asked about one by one, so judging them together would flatter.
pub(crate) fn stated_queries(items: &[Item]) -> Vec<Vec<&Item>> {
    grouped(items, |item| item.track.as_deref().ok_or(std::ptr::from_ref(item)))
}

/// Stated tracks, or else those that file names such as `00003_00017.png` imply.
fn tracks(items: &[Item]) -> Vec<Vec<&Item>> {
    fn in_name(item: &Item) -> Option<&str> {
        let (track, frame) = item.sample.source().split('.').next()?.rsplit_once('_')?;
        frame.parse::<u64>().is_ok().then_some(track)
    }
    let implied = grouped(items, in_name);
    let is_implied = items.iter().all(|item| item.track.is_none() && in_name(item).is_some())
        && 2 * implied.len() <= items.len();
    if is_implied { implied } else { grouped(items, |item| item.track.as_deref()) }
}

fn grouped<'a, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = &'a Item>,
    key: impl Fn(&'a Item) -> K,
) -> Vec<Vec<&'a Item>> {
    let (mut groups, mut places): (Vec<Vec<&Item>>, HashMap<K, usize>) = Default::default();
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
