//! A folder of frames, whose names are their numbers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Reader, Remark};
use crate::algebra::median;
use crate::error::{Error, FileFault, Result};
use crate::limits;

/// The pictures of a folder, by number.
#[derive(Clone)]
pub(crate) struct Sequence {
    /// Never empty.
    files: BTreeMap<usize, PathBuf>,
}

/// One run of digits in a file's path, with the text on either side of it.
#[derive(Clone, Copy)]
struct Numbering<'a> {
    file: &'a Path,
    before: &'a str,
    digits: &'a str,
    after: &'a str,
}

impl Reader {
    /// The frames in a folder, or in its `img1` folder, as MOTChallenge lays them out.
    pub(crate) fn frame_files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let inner = folder.join("img1");
        let files = self.content_files(if inner.is_dir() { &inner } else { folder })?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    pub(crate) fn sequence(&self, folder: &Path) -> Result<Sequence> {
        let files = self.frame_files(folder)?;
        let Some(sequence) = Sequence::by_name(&files)? else {
            if files.len() > 1 {
                let text = "the pictures' names hold no frame numbers, so they are counted in natural order";
                self.log().remark(folder, Remark::new(text.to_owned(), None));
            }
            return Ok(Sequence::in_order(files));
        };
        let frames: HashSet<&PathBuf> = sequence.files.values().collect();
        self.log().skipped.extend(files.iter().filter(|file| !frames.contains(file)).cloned());
        Ok(sequence)
    }
}

impl Sequence {
    /// Numbers the files from 1. There must be some.
    pub fn in_order(files: Vec<PathBuf>) -> Self {
        Self { files: (1..).zip(files).collect() }
    }

    /// The largest family of names that differ in one number. Any other picture is a stray.
    fn by_name(files: &[PathBuf]) -> Result<Option<Self>> {
        let stems: Vec<String> =
            files.iter().map(|file| file.with_extension("").display().to_string()).collect();
        let all = files.iter().zip(&stems).flat_map(|(file, stem)| numberings(file, stem));
        let mut family = most_numbers(all, |numbering| numbering.before);
        // What follows the number may be the same in all frames, or a hash or a time that differs in each.
        let alike = most_numbers(family.iter().copied(), |numbering| numbering.after);
        if 2 * distinct_numbers(&alike) > distinct_numbers(&family) {
            family = alike;
        }
        let padded = family
            .iter()
            .filter(|member| member.digits.len() > 1 && member.digits.starts_with('0'));
        if 2 * padded.clone().count() > family.len() {
            let width = median(padded.map(|member| member.digits.len())).unwrap_or(0);
            family.retain(|member| member.digits.len() >= width);
        }
        let has_repeats = distinct_numbers(&family) < family.len();
        if 2 * distinct_numbers(&family) < files.len() && (has_repeats || family.len() < 2) {
            return Ok(None);
        }
        let mut numbered = BTreeMap::new();
        for member in family {
            // Larger numbers are times.
            let Some(number) =
                member.digits.parse().ok().filter(|&number| number <= limits::FRAMES)
            else {
                return Ok(None);
            };
            if let Some(other) = numbered.insert(number, member.file.to_owned()) {
                return Err(FileFault::SameFrameNumber(other, member.file.to_owned()).into());
            }
        }
        Ok(Some(Self { files: numbered }))
    }

    pub fn into_files(self) -> BTreeMap<usize, PathBuf> {
        self.files
    }

    pub fn first(&self) -> usize {
        self.files.first_key_value().map_or(0, |(number, _)| *number)
    }

    pub fn last(&self) -> usize {
        self.files.last_key_value().map_or(0, |(number, _)| *number)
    }

    /// What to add to a frame's number to get its picture's, where frames count from `first_frame`.
    /// That is nothing, unless one of the two counts from 0 and the other from 1.
    pub fn usual_shift(&self, first_frame: usize) -> isize {
        if self.first() <= 1 { self.first() as isize - first_frame as isize } else { 0 }
    }

    /// Each picture's frame, where frames count from `first_frame`.
    pub fn frames_by_file(self, first_frame: usize) -> HashMap<PathBuf, usize> {
        let shift = self.usual_shift(first_frame);
        self.files
            .into_iter()
            .map(|(number, file)| (file, number.saturating_add_signed(-shift)))
            .collect()
    }

    pub fn frame(&self, wanted: usize, shift: isize) -> Result<&Path> {
        let number = wanted.saturating_add_signed(shift);
        let missing =
            || FileFault::NoSuchFrame { wanted, number, first: self.first(), last: self.last() };
        self.files.get(&number).map(PathBuf::as_path).ok_or_else(|| Error::from(missing()))
    }
}

/// Each run of digits in the last part of `stem`.
fn numberings<'a>(file: &'a Path, stem: &'a str) -> impl Iterator<Item = Numbering<'a>> {
    let is_digit = |at: usize| stem.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let name = stem.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    let starts =
        (name..stem.len()).filter(move |&at| is_digit(at) && (at == name || !is_digit(at - 1)));
    starts.map(move |start| {
        let end = (start..).find(|&at| !is_digit(at)).unwrap_or(start);
        Numbering { file, before: &stem[..start], digits: &stem[start..end], after: &stem[end..] }
    })
}

fn distinct_numbers(family: &[Numbering<'_>]) -> usize {
    family.iter().map(|member| member.digits).collect::<HashSet<_>>().len()
}

/// Of the families that share a `key`, the one with the most numbers. Of equals it is the one with
/// the widest numbers, and then the shortest key.
fn most_numbers<'a>(
    all: impl Iterator<Item = Numbering<'a>>,
    key: impl Fn(&Numbering<'a>) -> &'a str,
) -> Vec<Numbering<'a>> {
    let mut families: HashMap<&str, Vec<Numbering<'a>>> = HashMap::new();
    all.for_each(|numbering| families.entry(key(&numbering)).or_default().push(numbering));
    let rank = |(key, family): &(&'a str, Vec<Numbering<'a>>)| {
        let width = family.iter().map(|member| member.digits.len()).max();
        (distinct_numbers(family), width, std::cmp::Reverse((key.len(), *key)))
    };
    families.into_iter().max_by_key(rank).map_or(Vec::new(), |(_, family)| family)
}
