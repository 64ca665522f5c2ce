//! An identity's mean edge cue in a few hundred bytes: all that the first pass knows of it.
//!
//! A large gallery keeps these in its file, so that a query need not read every sample.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64;

use crate::algebra::lanes::{LANES, Lanes};
use crate::cache::Cached;
use crate::catalog::{Catalog, Derived, Records};
use crate::digest::Digest;
use crate::error::Result;
use crate::frame::{Frame, Mask, Turn};
use crate::parallel;
use crate::sample::Sample;
use crate::shape::Size;
use crate::stage::describe::cues::{EDGES, edges};
use crate::stage::describe::form::Form;
use crate::stage::model::turns::Sector;
use crate::stage::model::views::{Views, views};

/// Sketches are made at these sides. They are coarse enough to serve the rungs between.
const SIDES: [usize; 3] = [6, 8, 12];
/// Identities sketched before their sketches are written, which bounds memory.
const BATCH: usize = 4096;

/// The name of stored sketches. It holds a hash of the sketch of two fixed pictures, so it changes by
/// itself whenever the recipe does.
static KIND: LazyLock<String> = LazyLock::new(|| {
    let shape = Size::new(30, 26).with_channels(3);
    let pattern =
        |stride: usize, count: usize| (0..count).map(move |at| (at * at / stride % 251) as u8);
    let samples = [7, 11].map(|stride| {
        let mut frame = Frame::from_parts(
            shape,
            shape.size,
            pattern(stride, shape.values()).map(f32::from).collect(),
        );
        let opacity = pattern(stride, shape.size.pixels()).collect();
        frame.mask = (stride == 7).then_some(Mask { opacity, white: 255.0, backdrop: 0.0 });
        Sample::new(&frame, "")
    });
    let sectors = [Sector::all(Turn::Degrees(0))[0], Sector::all(Turn::Any)[1]];
    format!("sketch {:016x}", xxh3_64(&stored(&samples, &sectors)))
});

/// What a file holds of one identity: a sketch for each sector at each side.
fn stored(samples: &[Sample], sectors: &[Sector]) -> Vec<u8> {
    let at_side = |side: usize| {
        sectors.iter().flat_map(move |&sector| Sketch::of(samples, form_for(side), sector).0)
    };
    SIDES.into_iter().flat_map(at_side).collect()
}

/// Each byte is the root of an entry, times 255.
#[derive(Clone, Copy)]
pub(crate) struct Sketch([u8; EDGES]);

impl Cached for Sketch {
    fn bytes(&self) -> usize {
        EDGES
    }
}

/// The form of the sketches that serve frames of this side.
pub(crate) fn form_for(side: usize) -> Form {
    Form::new(SIDES.into_iter().rfind(|&rung| rung <= side).unwrap_or(SIDES[0]), 1)
}

impl Sketch {
    fn of(samples: &[Sample], form: Form, sector: Sector) -> Self {
        let mut sums = vec![Lanes::ZERO; EDGES];
        let subjects = sector.subjects(&samples[..samples.len().min(LANES)], form);
        for Views { stack, weights } in views(&subjects, form, true) {
            sums.iter_mut().zip(edges(&stack)).for_each(|(sum, values)| *sum += values * weights);
        }
        Self(std::array::from_fn(|k| (sums[k].sum().sqrt() * 255.0 + 0.5) as u8))
    }

    pub fn cue(&self) -> impl Iterator<Item = f32> {
        self.0.iter().map(|&byte| (f32::from(byte) * (1.0 / 255.0)).powi(2))
    }
}

/// Every candidate's sketch: from the file where it has one, and otherwise from the samples.
pub(crate) fn all(catalog: Catalog<'_>, form: Form) -> Result<Vec<Sketch>> {
    let entries = &catalog.roster.entries;
    let sectors = Sector::all(catalog.settings.turn);
    let first_with: HashMap<Digest, usize> =
        entries.iter().enumerate().rev().map(|(index, entry)| (entry.digest, index)).collect();
    let mut sketches = vec![Sketch([0; EDGES]); entries.len() * sectors.len()];
    let mut is_known = vec![false; entries.len()];
    let rung = SIDES.partition_point(|&side| side < form.side);
    // Strokes are too rare to be worth a place in the file.
    if !form.is_stroke {
        catalog.records.derived(&KIND, &mut |digest, value| {
            let stored = value.as_chunks().0.chunks_exact(sectors.len()).nth(rung);
            if let (Some(&index), Some(stored)) = (first_with.get(&digest), stored) {
                let own = &mut sketches[index * sectors.len()..];
                own.iter_mut().zip(stored).for_each(|(sketch, &bytes)| *sketch = Sketch(bytes));
                is_known[index] = true;
            }
        })?;
    }
    let missing =
        sketches.chunks_mut(sectors.len()).enumerate().filter(|(index, _)| !is_known[*index]);
    parallel::map("preparing", missing, |(index, sketches)| {
        for (place, sketch) in sketches.iter_mut().enumerate() {
            let build =
                || Ok(Sketch::of(catalog.identity(index, LANES)?.samples(), form, sectors[place]));
            *sketch =
                *catalog.cache.get_or_build(catalog.on_identity(index), (form, place), build)?;
        }
        Ok(())
    })?;
    Ok(sketches)
}

/// Copies an identity's sketches from a gallery of the same settings, if it has them.
pub(crate) fn inherit(source: &dyn Records, identity: Digest, store: &dyn Derived) -> Result<()> {
    // What cannot be read is worked out from the samples, so damage there does not stop a copy.
    let known = source.derived_value(&KIND, identity).ok().flatten();
    known.map_or(Ok(()), |value| store.put(&KIND, identity, &value))
}

/// Brings the stored sketches in line with the identities.
pub(crate) fn derive(catalog: Catalog<'_>, store: &dyn Derived) -> Result<()> {
    if catalog.len() <= crate::catalog::LARGE_GALLERY {
        return store.keep_only(None);
    }
    store.keep_only(Some(&KIND))?;
    let mut stale: HashSet<Digest> = store.keys(&KIND)?.into_iter().collect();
    let (mut seen, mut missing) = (HashSet::with_capacity(catalog.len()), Vec::new());
    for (index, entry) in catalog.roster.entries.iter().enumerate() {
        if entry.samples > 0 && seen.insert(entry.digest) && !stale.remove(&entry.digest) {
            missing.push(index);
        }
    }
    stale.into_iter().try_for_each(|digest| store.delete(&KIND, digest))?;
    for batch in missing.chunks(BATCH) {
        let sketched = parallel::map("sketching", batch, |&index| {
            Ok(stored(
                catalog.identity(index, LANES)?.samples(),
                &Sector::all(catalog.settings.turn),
            ))
        })?;
        for (&index, bytes) in batch.iter().zip(sketched) {
            store.put(&KIND, catalog.entry(index).digest, &bytes)?;
        }
    }
    Ok(())
}
