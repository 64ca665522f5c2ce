//! What a bar costs in names and in strangers, on the crops that it was set from.

use super::{Cell, Curve, Figure, Table};
use crate::algebra::mean;
use crate::stage::decide::Evidence;
use crate::stage::decide::calibration::Bar;
use crate::text::counted;

const RATES: [f64; 5] = [0.01, 0.02, 0.05, 0.1, 0.2];
/// The plot runs to this false-accept rate.
const LOOSEST: f64 = 0.25;
/// Deviations to either side that hold nine in ten estimates.
const NINE_IN_TEN: f64 = 1.645;

/// A query of an enrolled identity.
pub(crate) struct Trial {
    pub evidence: Evidence,
    pub is_right: bool,
}

/// The queries of one kind: single frames, or tracks.
#[derive(Default)]
pub(crate) struct Trials {
    pub known: Vec<Trial>,
    pub strangers: Vec<Evidence>,
    /// The known queries again, as if their identities were not enrolled.
    pub posing: Vec<Evidence>,
}

impl Trials {
    /// `None` if there are too few strangers.
    pub fn bar(&self) -> Option<Bar> {
        Bar::fit(&self.all_strangers().copied().collect::<Vec<_>>(), &self.right())
    }

    /// The known queries whose first match was right.
    pub fn right(&self) -> Vec<Evidence> {
        self.known.iter().filter(|trial| trial.is_right).map(|trial| trial.evidence).collect()
    }

    fn all_strangers(&self) -> impl Iterator<Item = &Evidence> {
        self.strangers.iter().chain(&self.posing)
    }

    /// The shares of known queries that are named rightly and wrongly, and of strangers that are named.
    fn shares(&self, bar: Bar, rate: f64) -> [Option<f64>; 3] {
        let is_named = |evidence: &Evidence| evidence.decide(bar, rate).reason.is_none();
        let known = |is_right: bool| {
            let named = self
                .known
                .iter()
                .map(|trial| f64::from(trial.is_right == is_right && is_named(&trial.evidence)));
            (!self.known.is_empty()).then(|| mean(named))
        };
        let strangers = self
            .all_strangers()
            .next()
            .map(|_| mean(self.all_strangers().map(|evidence| f64::from(is_named(evidence)))));
        [known(true), known(false), strangers]
    }

    /// Sentences, a table and a plot. Each kind of query comes with its name and its bar.
    pub fn describe(kinds: &[(&str, &Self, Bar)], rate: f64) -> (Vec<String>, Table, Figure) {
        let mut table = Table::new(
            "trade_off",
            "named, misnamed: known queries given the right or a wrong name. strangers: strangers given a name. \
             default_named, default_strangers: the same with no calibration. All are measured on these crops.",
            &[
                "queries",
                "false_accept",
                "named",
                "misnamed",
                "strangers",
                "default_named",
                "default_strangers",
            ],
        );
        let mut rates = [&RATES[..], &[rate]].concat();
        rates.sort_by(f64::total_cmp);
        rates.dedup();
        let (mut sentences, mut curves) = (Vec::new(), Vec::new());
        for &(name, trials, bar) in kinds.iter().filter(|(_, trials, _)| !trials.known.is_empty()) {
            sentences.push(trials.trust(name, rate));
            for &rate in &rates {
                let ([named, misnamed, strangers], usual) =
                    (trials.shares(bar, rate), trials.shares(Bar::USUAL, rate));
                let shares = [named, misnamed, strangers, usual[0], usual[2]].map(Cell::Measure);
                table.rows.push(
                    [Cell::text(name), Cell::Setting(rate)].into_iter().chain(shares).collect(),
                );
            }
            for (column, what) in [(0, "named rightly"), (2, "strangers named")] {
                let percents = (1..=(100.0 * LOOSEST) as u32).map(f64::from);
                let points = percents.filter_map(|percent| {
                    Some((percent, 100.0 * trials.shares(bar, percent / 100.0)[column]?))
                });
                curves.push(Curve { name: format!("{name}: {what}"), points: points.collect() });
            }
        }
        let title = "Names against strangers".to_owned();
        (
            sentences,
            table,
            Figure::Curves {
                title,
                x: "false-accept rate, %",
                y: "% of queries",
                is_log: false,
                curves,
            },
        )
    }

    fn trust(&self, name: &str, rate: f64) -> String {
        let (known, strangers) = (self.known.len(), self.all_strangers().count());
        let seen = format!(
            "As {name}: {} and {}, of which {} are known ones with their identity left out.",
            counted(known, "known query"),
            counted(strangers, "stranger"),
            self.posing.len()
        );
        if self.bar().is_none() {
            return format!(
                "{seen} That is too few strangers to set a bar by; add crops of things that are not enrolled."
            );
        }
        let [least, most] = wilson(rate, strangers).map(|share| 100.0 * share);
        format!(
            "{seen} From so many, a rate set to {}% may really be {least:.1}% to {most:.1}%, and more if the crops are near copies or later strangers are closer.",
            crate::algebra::rounded(100.0 * rate, 1000.0)
        )
    }
}

/// Wilson's interval for a share that was seen among so many.
fn wilson(share: f64, count: usize) -> [f64; 2] {
    let width = NINE_IN_TEN.powi(2) / count as f64;
    let reach = (width * share * (1.0 - share) + width * width / 4.0).sqrt();
    [-reach, reach].map(|reach| ((share + width / 2.0 + reach) / (1.0 + width)).max(0.0))
}
