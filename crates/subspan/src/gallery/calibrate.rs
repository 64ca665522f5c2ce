//! Setting a gallery's bar from the user's own crops.
//!
//! A crop of an enrolled identity is asked about twice: as it is, and as if its identity were not
//! enrolled, which makes it a stranger. So no real strangers are needed, though they are used if given.

use std::collections::{BTreeSet, HashSet};

use super::Gallery;
use super::answer::rank;
use crate::catalog::Catalog;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::evaluate::trade_off::{Trial, Trials};
use crate::evaluate::{Figure, Item, Subject, Table, stated_queries};
use crate::identity::canonical_label;
use crate::options::Options;
use crate::query::Query;
use crate::stage::decide::calibration::{Bar, Calibration};

/// The most frames of one track that are also asked about alone. Neighbours say much the same.
const FRAMES_ALONE: usize = 4;
/// Queries that are held as frames at once.
const BATCH: usize = 256;
const STRANGERS_NAMED: usize = 10;

/// What calibrating found.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Calibrated {
    /// What a gallery saves of it.
    pub calibration: Calibration,
    /// What was measured, and how far it can be trusted, in sentences.
    pub summary: Vec<String>,
    /// What the user may not have meant, in sentences.
    pub warnings: Vec<String>,
    /// Names against strangers, by the false-accept rate.
    pub trade_off: Table,
    /// The same as curves.
    #[serde(skip)]
    pub figure: Figure,
}

/// A query, and the identity that it shows unless it is a stranger.
type Labelled<'a> = (Option<usize>, Vec<&'a Item>);

impl Gallery {
    /// Sets the bar for a name from real crops, and saves it. A subject whose label is not enrolled
    /// is a stranger. Each track is a query, and so is each picture that is in none.
    ///
    /// With `saves_rate`, the options' false-accept rate becomes that of [`options`](Self::options).
    pub fn calibrate(
        &mut self,
        crops: &[Subject],
        options: &Options,
        saves_rate: bool,
    ) -> Result<Calibrated> {
        let calibrated = self.try_calibration(crops, options, saves_rate)?;
        self.change(|edit| edit.set_calibration(Some(calibrated.calibration)))?;
        Ok(calibrated)
    }

    /// What [`calibrate`](Self::calibrate) would find, with nothing saved.
    pub fn try_calibration(
        &self,
        crops: &[Subject],
        options: &Options,
        saves_rate: bool,
    ) -> Result<Calibrated> {
        options.check()?;
        self.read(|catalog| {
            let Queries { frames, tracks, warnings } = Queries::new(catalog, crops)?;
            let [frames, tracks] =
                [trials(catalog, &frames, options)?, trials(catalog, &tracks, options)?];
            if frames.known.is_empty() {
                return Err(Error::NoKnownCrops);
            }
            let items = || crops.iter().flat_map(|subject| &subject.items);
            let sides = || items().map(|item| item.sample.native.short_side());
            let frame = frames.bar().unwrap_or_else(|| Bar::USUAL.raised(&frames.right()));
            let saved_rate = catalog.records.calibration().and_then(|old| old.false_accept);
            let calibration = Calibration {
                method: options.method,
                false_accept: saves_rate.then_some(options.false_accept).or(saved_rate),
                identities: catalog.len(),
                crops: items().count(),
                sides: [sides().min(), sides().max()].map(Option::unwrap_or_default),
                frame,
                track: tracks.bar().unwrap_or(frame),
            };
            let kinds =
                [("frames", &frames, calibration.frame), ("tracks", &tracks, calibration.track)];
            let (mut summary, trade_off, figure) = Trials::describe(&kinds, options.false_accept);
            let unknown = |subject: &&Subject| {
                canonical_label(&subject.label)
                    .is_ok_and(|label| catalog.roster.place(&label).is_none())
            };
            let strangers: BTreeSet<&str> =
                crops.iter().filter(unknown).map(|subject| subject.label.as_str()).collect();
            if !strangers.is_empty() {
                // A misspelt label would otherwise pass for a stranger unseen.
                let named: Vec<_> = strangers
                    .iter()
                    .take(STRANGERS_NAMED)
                    .map(|label| format!("{label:?}"))
                    .collect();
                let more = if strangers.len() > STRANGERS_NAMED { ", …" } else { "" };
                summary.insert(
                    0,
                    format!("Not enrolled, and so taken as strangers: {}{more}.", named.join(", ")),
                );
            }
            Ok(Calibrated { calibration, summary, warnings, trade_off, figure })
        })
    }

    /// What [`calibrate`](Self::calibrate) has saved, if anything.
    pub fn calibration(&self) -> Result<Option<Calibration>> {
        self.read(|catalog| Ok(catalog.records.calibration()))
    }

    /// Goes back to the default bar and false-accept rate.
    pub fn clear_calibration(&mut self) -> Result<()> {
        self.change(|edit| edit.set_calibration(None))
    }
}

#[derive(Default)]
struct Queries<'a> {
    frames: Vec<Labelled<'a>>,
    tracks: Vec<Labelled<'a>>,
    warnings: Vec<String>,
}

impl<'a> Queries<'a> {
    fn new(catalog: Catalog<'_>, crops: &'a [Subject]) -> Result<Self> {
        let (mut queries, mut enrolled) = (Self::default(), 0);
        for subject in crops {
            let identity = catalog.roster.place(&canonical_label(&subject.label)?);
            let stored =
                identity.map(|identity| catalog.identity(identity, usize::MAX)).transpose()?;
            let own: HashSet<Digest> = stored
                .iter()
                .flat_map(|stored| stored.samples())
                .map(|sample| sample.digest)
                .collect();
            for query in stated_queries(&subject.items) {
                enrolled += query.iter().filter(|item| own.contains(&item.sample.digest)).count();
                let alone = query.iter().step_by(query.len().div_ceil(FRAMES_ALONE));
                queries.frames.extend(alone.map(|&item| (identity, vec![item])));
                if query.len() > 1 {
                    queries.tracks.push((identity, query));
                }
            }
        }
        if enrolled > 0 {
            queries.warnings.push(format!(
                "{enrolled} of the crops are enrolled pictures, which match better than any new one will; the bar may be too high for real queries"
            ));
        }
        Ok(queries)
    }
}

fn trials(catalog: Catalog<'_>, labelled: &[Labelled<'_>], options: &Options) -> Result<Trials> {
    let options = Options { top: 1, ..*options };
    let mut trials = Trials::default();
    for batch in labelled.chunks(BATCH) {
        let mut queries: Vec<Query> = batch
            .iter()
            .map(|(_, items)| items.iter().map(|item| item.sample.frame()).collect())
            .collect();
        for (ranking, (identity, _)) in rank(catalog, &queries, &options)?.into_iter().zip(batch) {
            let Some(ranking) = ranking? else { continue };
            match *identity {
                Some(own) => trials.known.push(Trial {
                    evidence: ranking.evidence,
                    is_right: ranking.matches[0].index == own,
                }),
                None => trials.strangers.push(ranking.evidence),
            }
        }
        queries
            .iter_mut()
            .zip(batch)
            .for_each(|(query, (identity, _))| query.choice.without = *identity);
        queries.retain(|query| query.choice.without.is_some() && catalog.len() > 1);
        for ranking in rank(catalog, &queries, &options)? {
            trials.posing.extend(ranking?.map(|ranking| ranking.evidence));
        }
    }
    Ok(trials)
}
