//! From a query's scores to its matches, and to the evidence for the first.

use crate::algebra::mean;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::method::{Note, Ranking, Sighting};
use crate::options::Options;
use crate::query::{Choice, Query};
use crate::search::{Scored, best};
use crate::stage::decide::terms::{CERTAINTY, Case, RIVALS, Rivals};
use crate::stage::decide::{Evidence, USUAL_BAR};
use crate::stage::describe::cues::Cue;
use crate::stage::describe::form::Form;
use crate::stage::fit::Pose;
use crate::stage::join::{Sight, total};
use crate::stage::model::dial;
use crate::stage::model::index::{Index, sector_of, sectors};
use crate::stage::model::rehearsal::Rehearsal;
use crate::stage::model::subspaces::Scores;
use crate::stage::model::turns::Sector;
use crate::stage::score::scorer::Question;
use crate::stage::standings::{Heat, Standings};
use crate::stage::twins::{self, Settled, Sighted, tiles};

/// So many matches are the same however many are asked for.
const STEADY: usize = 5;
/// If the runner-up is within this gap, and the winner would be named without it, the answer is "ambiguous".
const CLOSE: f64 = 1.0;
/// An identity with more samples than this has twins only where its own pictures' edges score this share
/// as much. With few samples, one small mark already costs more than that.
const FEW_SAMPLES: usize = 3;
const TWIN_EDGES: f32 = 0.85;
/// How much stronger a tile of the very same colour is than one that is barely within reach.
const TILE_STRENGTH: f64 = 8.0;

/// A query that has been fitted.
pub(super) struct Asked<'a> {
    pub query: &'a Query,
    /// The richest form that any of its frames can fill.
    pub form: Form,
    /// For each frame, the pose of each cut.
    pub poses: &'a [Vec<Pose>],
    /// One for each form that it is scored in.
    pub questions: Vec<Question<'a>>,
}

/// A query, and the heat that its winner comes from.
struct Judge<'a> {
    catalog: Catalog<'a>,
    asked: &'a Asked<'a>,
    heat: &'a Heat<'a>,
}

pub(super) fn judge(
    catalog: Catalog<'_>,
    asked: &Asked<'_>,
    heats: &[Heat<'_>],
    options: &Options,
) -> Result<Ranking> {
    let Standings { heat, judged, others } = Standings::new(heats, |identity| {
        asked.form.shared(Form::of(catalog.entry(identity).shape))
    });
    let judge = Judge { catalog, asked, heat: &heats[heat] };
    let mut leaders = ordered(&judged, twins::MOST + RIVALS + 1);
    let scored_first = leaders[0].index;
    // A flat or tiny frame means something only beside an identity that is a stroke too.
    if asked.query.flaw.is_some() && !is_thin(catalog, scored_first)? {
        return Ok(Ranking::none());
    }
    let sight = judge.sight(scored_first).expect("the winner was scored in its own heat");
    let sighted = judge.sighted(sight)?;
    let may_be_related = |rival: usize| {
        let edges = |scores: Scores| scores[Cue::Edges as usize];
        Ok(catalog.entry(scored_first).samples <= FEW_SAMPLES || {
            let [own, other] = judge.usual_scores(sight, rival)?.map(edges);
            other >= TWIN_EDGES * own
        })
    };
    let Settled { count, certainty } =
        twins::settle(catalog, &mut leaders, &sighted, may_be_related)?;
    // Twins stand together against the others, and the second look decides among them.
    let first = Scored { index: scored_first, ..leaders[0] };
    let rivals = &leaders[count..];
    let rehearsal =
        Rehearsal::of(catalog, &*Index::of(catalog, judge.form(sight))?, sight.candidate)?;
    let case = judge.case(first, sight, &rehearsal, rivals, count - 1)?;
    let gap = rivals.first().map_or(f64::INFINITY, |rival| first.score - rival.score);
    let strength = case.strength();
    let strength_alone = match () {
        () if gap < CLOSE => {
            Some(judge.case(first, sight, &rehearsal, &rivals[1..], count)?.strength())
        }
        () => (certainty < f64::MAX).then_some(strength),
    };
    let evidence = Evidence {
        strength,
        fit: Some(case.fit().into()),
        certainty: certainty.min(CERTAINTY * gap),
        strength_alone,
    };

    let matches = matches(catalog, &leaders, [&judged, &others], &asked.query.choice, options.top);
    let shown = match judge.sight(matches[0].index) {
        Some(other) if matches[0].index != leaders[0].index => (other, judge.sighted(other)?),
        _ => (sight, sighted),
    };
    let crop = &judge.question().frames[shown.0.frame].all[shown.0.cut].frame;
    Ok(Ranking {
        best_score: leaders[0].score,
        evidence: for_first_match(evidence, &leaders[..count], &matches[0]),
        matches,
        note: judge.heat.joined.frames_disagree.then_some(Note::FramesDisagree),
        found: Some(Sighting {
            edges: case.scores[Cue::Edges as usize] + case.scores[Cue::FoldedEdges as usize],
            ..sighting(&shown.1, shown.0.frame, crop)
        }),
        terms: (count == 1 && !case.form.is_stroke).then(|| Box::new(case.terms())),
        has_twins: count > 1,
    })
}

/// The ranking of a query that has no shape to go by; `None` for any other.
pub(super) fn judge_tile(
    catalog: Catalog<'_>,
    query: &Query,
    options: &Options,
) -> Result<Option<Ranking>> {
    let choice = &query.choice;
    let mut by_frame = Vec::new();
    for frame in query.frames() {
        match tiles::rank(catalog, frame, choice.without)? {
            Some(ranked) => by_frame.push(ranked),
            None if query.flaw.is_some() && !query.frames().iter().all(Frame::is_stroke) => {
                return Ok(Some(Ranking::none()));
            }
            None => return Ok(None),
        }
    }
    let nearest = by_frame.iter().map(|ranked| ranked[0].score).enumerate();
    let place = best(nearest, 1)[0].index;
    let frame = &query.frames()[place];
    let frames_disagree = by_frame.iter().any(|ranked| ranked[0].index != by_frame[place][0].index);
    let mut leaders = by_frame.swap_remove(place);
    let sighted = Sighted {
        frame,
        form: Form::of(frame.shape()),
        pose: Pose::default(),
        sector: Sector::UPRIGHT,
        angle: 0.0,
    };
    let Settled { count, certainty } =
        twins::settle(catalog, &mut leaders, &sighted, |_| Ok(true))?;
    let strength = USUAL_BAR + TILE_STRENGTH * leaders[0].score;
    let evidence = Evidence { strength, fit: None, certainty, strength_alone: Some(strength) };
    let matches = matches(catalog, &leaders, [&[], &[]], choice, options.top);
    Ok(Some(match matches.first() {
        None => Ranking::none(),
        Some(first) => Ranking {
            best_score: leaders[0].score,
            evidence: for_first_match(evidence, &leaders[..count], first),
            matches,
            note: frames_disagree.then_some(Note::FramesDisagree),
            found: Some(sighting(&sighted, place, frame)),
            terms: None,
            has_twins: count > 1,
        },
    }))
}

impl Judge<'_> {
    fn question(&self) -> &Question<'_> {
        let mut questions = self.asked.questions.iter();
        questions
            .find(|question| question.limit == self.heat.limit)
            .expect("each heat is a question's")
    }

    fn sight(&self, identity: usize) -> Option<Sight> {
        self.heat.by_candidate.best_sight(
            identity,
            sectors(self.catalog),
            &self.heat.joined.weights,
        )
    }

    fn form(&self, sight: Sight) -> Form {
        self.heat.by_candidate.forms[sight.frame]
    }

    fn sighted(&self, sight: Sight) -> Result<Sighted<'_>> {
        let Sight { frame, cut, candidate } = sight;
        let (cuts, sector) = (&self.question().frames[frame], sector_of(self.catalog, candidate));
        let angle = if sector.width > 0.0 {
            let index = Index::of(self.catalog, self.form(sight))?;
            dial::angle(self.catalog, &index, candidate, &cuts.all[cut].frame)?
        } else {
            sector.centre
        };
        let pose = self.asked.poses[frame][cut];
        Ok(Sighted {
            frame: &self.asked.query.frames()[frame],
            form: cuts.form,
            pose,
            sector,
            angle,
        })
    }

    /// The evidence for `first`, taking `rivals` as the next best and some identities as not enrolled.
    fn case<'r>(
        &self,
        first: Scored,
        sight: Sight,
        rehearsal: &'r Rehearsal,
        rivals: &[Scored],
        left_out: usize,
    ) -> Result<Case<'r>> {
        let Self { catalog, heat, .. } = *self;
        let row = heat.row_of(first.index).expect("the winner was scored in its own heat");
        let lead = |runner_up: &Scored| -> Result<Rivals> {
            let [own, other] = self.usual_scores(sight, runner_up.index)?;
            // Where there are fewer rivals, the last counts again.
            let next = (0..RIVALS).map(|place| rivals[place.min(rivals.len() - 1)].score);
            Ok(Rivals {
                gap: (first.score - runner_up.score) as f32,

                usual_gap: total(&own) - total(&other),
                next_gaps: (runner_up.score - mean(next)) as f32,
            })
        };
        let left_out = left_out + usize::from(self.asked.query.choice.without.is_some());
        let cut = &self.question().frames[sight.frame].all[sight.cut];
        Ok(Case {
            identities: if rivals.is_empty() { 1 } else { catalog.len() - left_out },
            scores: heat.joined.scores[row],
            rivals: rivals.first().map(lead).transpose()?,
            spread: heat.spread(row),
            rehearsal,
            clash: rehearsal.clash(&cut.frame),
            form: self.form(sight),
            frames: heat.joined.weights.len(),
            samples: catalog.entry(first.index).samples,
        })
    }

    /// What the winner's own pictures score for it and for a rival, in the form that the two share.
    fn usual_scores(&self, sight: Sight, rival: usize) -> Result<[Scores; 2]> {
        let catalog = self.catalog;
        let form = self.form(sight).shared(Form::of(catalog.entry(rival).shape));
        let candidate = self.sight(rival).map_or(rival * sectors(catalog), |sight| sight.candidate);
        Rehearsal::duel(catalog, form, [sight.candidate, candidate])
    }
}

fn ordered<'a>(scored: impl IntoIterator<Item = &'a Scored>, count: usize) -> Vec<Scored> {
    best(scored.into_iter().map(|scored| (scored.index, scored.score)), count)
}

/// The best `top` identities that may be named. None has a higher score than one before it, so one
/// that only a longer list has found may be given less than it scored.
fn matches(
    catalog: Catalog<'_>,
    leaders: &[Scored],
    [judged, others]: [&[Scored]; 2],
    choice: &Choice,
    top: usize,
) -> Vec<Scored> {
    let is_allowed = |scored: &&Scored| choice.allows(&catalog.entry(scored.index).label);
    let mut matches: Vec<Scored> = leaders.iter().filter(is_allowed).copied().collect();
    if matches.len() < top || !others.is_empty() {
        let is_led = |scored: &&Scored| leaders.iter().all(|leader| leader.index != scored.index);
        matches.extend(ordered(judged.iter().filter(is_allowed).filter(is_led), top));
        let mut later = matches.split_off(STEADY.min(matches.len()));
        later.extend(others.iter().filter(is_allowed));
        later.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.index.cmp(&b.index)));
        matches.extend(later);
    }
    matches.truncate(top);
    let mut ceiling = f64::MAX;
    for scored in &mut matches {
        ceiling = ceiling.min(scored.score);
        scored.score = ceiling;
    }
    matches
}

/// The evidence for the `first` match, which is not the winner if that may not be named. The winner leads its `twins`.
fn for_first_match(evidence: Evidence, twins: &[Scored], first: &Scored) -> Evidence {
    match twins.iter().position(|twin| twin.index == first.index) {
        Some(0) => evidence,
        Some(_) => evidence.for_one_behind(0.0),
        None => evidence.for_one_behind(CERTAINTY * (twins[0].score - first.score)),
    }
}

fn is_thin(catalog: Catalog<'_>, identity: usize) -> Result<bool> {
    let frame = catalog.identity(identity, 1)?.samples()[0].frame();
    Ok(frame.is_stroke() || frame.is_thin())
}

fn sighting(
    Sighted { frame, pose, angle, .. }: &Sighted<'_>,
    number: usize,
    crop: &Frame,
) -> Sighting {
    Sighting {
        frame: number,
        given: frame.place,
        region: pose.region(frame.place),
        angle: 180.0 - (180.0 - f64::from(angle + pose.tilt)).rem_euclid(360.0),
        edges: 0.0,
        crop: crop.thumbnail(),
    }
}
