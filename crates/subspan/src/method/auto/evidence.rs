//! How surprising a best match would be, were the query a stranger.
use super::batch::Batch;
use super::model::Scores;
use super::track::{Joined, total};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::search::Scored;

pub(super) fn surprise(catalog: Catalog<'_>, batch: &Batch<'_>, question: usize, joined: &Joined, ranked: &[Scored]) -> Result<(f64, Vec<f32>)> {
    let table = &batch.tables[question];
    let place = ranked[0].index;
    let winner = table.identities[place];
    let mut own = Scores::default();
    let mut side = 0.0;
    for (&form, weight) in table.forms.iter().zip(&joined.weights) {
        let o = batch.own_score(winner, form)?;
        (0..4).for_each(|c| own[c] += weight * o[c]);
        side += weight * form.side as f32;
    }
    let mut f = vec![catalog.len() as f32, catalog.entry(winner).samples as f32, joined.weights.iter().map(|w| w * w).sum(), side, table.forms[0].channels as f32];
    f.extend(joined.scores[place]);
    f.extend(own);
    for cue in 0..4 {
        let r = crate::search::best(joined.scores.iter().enumerate().filter(|(i, _)| *i != place).map(|(i, s)| (i, s[cue].into())), 3);
        f.extend((0..3).map(|i| r.get(i).map_or(f32::NAN, |s| s.score as f32)));
    }
    f.extend((0..12).map(|i| ranked.get(i).map_or(f32::NAN, |s| s.score as f32)));
    let s1 = total(&joined.scores[place]) as f64;
    let lead = (s1 - crate::algebra::mean(ranked.iter().skip(1).take(3).map(|s| s.score))) / s1.max(1e-6).sqrt();
    Ok((lead * 8.0, f))
}
