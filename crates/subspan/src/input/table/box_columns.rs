//! How a table's columns give a box.

use std::collections::BTreeMap;

use super::columns::{Columns, is_usual, plain};
use super::{Origin, Row};
use crate::advice::Advice;
use crate::error::{Error, Result, TableFault};
use crate::frame::Region;
use crate::input::Remark;

const ROLES: [&str; 8] = ["x1", "y1", "x2", "y2", "cx", "cy", "w", "h"];
/// A box whose numbers are all below this is in fractions of the picture, some rounded up past 1.
pub(super) const LARGEST_FRACTION: f64 = 1.5;

/// The column of each of [`ROLES`].
type Found = [Option<usize>; 8];

/// What the four numbers of a box mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    Corners,
    CornerAndSize,
    CentreAndSize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BoxColumns {
    pub convention: Convention,
    pub columns: [usize; 4],
}

impl BoxColumns {
    /// How the headers give a box, if they give one.
    pub fn find(chosen: &Columns, headers: &[String]) -> Result<Option<Self>> {
        let mut usual: Found = [None; 8];
        for (slot, role) in usual.iter_mut().zip(ROLES) {
            *slot = chosen.find(headers, role)?;
        }
        if let Some(found) = Self::of_usual(usual, chosen, headers) {
            return Ok(Some(found));
        }
        let has_chosen = ROLES.iter().any(|role| chosen.is_chosen(role));
        if let Some(found) = Self::of_described(headers).filter(|_| !has_chosen) {
            return Ok(Some(found));
        }
        let roles: Vec<Option<&str>> =
            headers.iter().map(|header| describe(header).map(|found| found.0)).collect();
        // Landmarks have only an x and a y.
        let is_described = roles.iter().flatten().count() >= 4
            && roles.iter().flatten().any(|role| role.starts_with('x') || *role == "cx")
            && roles.iter().flatten().any(|role| ["x2", "w"].contains(role));
        let hints = |column: usize| {
            hints_at_box(&headers[column]) || is_described && roles[column].is_some()
        };
        if !has_chosen && usual[..6] == [None; 6] && !(0..headers.len()).any(hints) {
            return Ok(None);
        }
        let involved =
            (0..headers.len()).filter(|&column| usual.contains(&Some(column)) || hints(column));
        Err(TableFault::UnclearBox(involved.map(|column| headers[column].clone()).collect()).into())
    }

    fn of_usual(found: Found, chosen: &Columns, headers: &[String]) -> Option<Self> {
        let is_named =
            |column: usize, names: &[&str]| names.contains(&plain(&headers[column]).as_str());
        let has = |name: &str| (0..headers.len()).any(|column| is_named(column, &[name]));
        let chose_size = chosen.is_chosen("w");
        // Beside `x0`, an `x1` is the far corner; beside `x1` alone, `Width` may be the image's.
        let has_zeroth = !chosen.is_chosen("x1") && has("x0") && has("x1");
        let may_be_image = |x: usize, w: usize| {
            !chose_size && is_named(w, &["width"]) && !is_named(x, &["x", "left", "bbleft"])
        };
        // Roboflow's predictions.
        let is_centre =
            |x: usize| !chosen.is_chosen("x1") && is_named(x, &["x"]) && has("detectionid");
        let (convention, columns) = match found {
            [Some(x1), Some(y1), Some(x2), Some(y2), ..] if !chose_size && !has_zeroth => {
                (Convention::Corners, [x1, y1, x2, y2])
            }
            [Some(x), Some(y), x2, y2, .., Some(w), Some(h)]
                if (chose_size || x2.or(y2).is_none())
                    && !has_zeroth
                    && !may_be_image(x, w)
                    && !chosen.is_chosen("cx") =>
            {
                (
                    if is_centre(x) {
                        Convention::CentreAndSize
                    } else {
                        Convention::CornerAndSize
                    },
                    [x, y, w, h],
                )
            }
            [.., Some(x), Some(y), Some(w), Some(h)] => (Convention::CentreAndSize, [x, y, w, h]),
            _ => return None,
        };
        Some(Self { convention, columns })
    }

    /// The only four headers that describe a box and are otherwise alike, such as `face_x`…`face_h`.
    fn of_described(headers: &[String]) -> Option<Self> {
        let mut by_subject: BTreeMap<String, Vec<(&str, usize)>> = BTreeMap::new();
        for (column, header) in headers.iter().enumerate().filter(|(_, header)| !is_usual(header)) {
            if let Some((role, subject)) = describe(header) {
                by_subject.entry(subject).or_default().push((role, column));
            }
        }
        let mut boxes = by_subject.into_values().filter_map(|described| {
            let only = |role: &str| {
                let mut columns = described.iter().filter(|found| found.0 == role);
                columns.next().filter(|_| columns.next().is_none()).map(|found| found.1)
            };
            let (convention, columns) = match ROLES.map(only) {
                [Some(x1), Some(y1), Some(x2), Some(y2), ..] => {
                    (Convention::Corners, [x1, y1, x2, y2])
                }
                [Some(x), Some(y), .., Some(w), Some(h)] => {
                    (Convention::CornerAndSize, [x, y, w, h])
                }
                [.., Some(x), Some(y), Some(w), Some(h)] => {
                    (Convention::CentreAndSize, [x, y, w, h])
                }
                _ => return None,
            };
            Some(Self { convention, columns })
        });
        boxes.next().filter(|_| boxes.next().is_none())
    }

    /// A row's box in pixels from 0; `None` if all four cells are empty.
    pub fn region(self, row: &Row, origin: Origin) -> Result<Option<Region>> {
        if self.columns.iter().all(|&column| row.cell(column).is_none()) {
            return Ok(None);
        }
        let [x, y, a, b] = self.columns.map(|column| row.number(column, "the box's coordinate"));
        let [x, y, a, b] = [x?, y?, a?, b?];
        let [left, top, width, height] = match self.convention {
            Convention::Corners => [x, y, a - x, b - y],
            Convention::CornerAndSize => [x, y, a, b],
            Convention::CentreAndSize => [x - a / 2.0, y - b / 2.0, a, b],
        };
        let first = f64::from(origin as u8);
        Ok(Some(Region { left: left - first, top: top - first, width, height }))
    }

    /// The line that says how the box was read.
    pub fn remark(self, headers: &[String], chosen: &Columns, origin: Origin) -> Remark {
        let [x, y, a, b] = self.columns.map(|column| &headers[column]);
        let (first, second) = match self.convention {
            Convention::Corners => ("top left corner", "bottom right corner"),
            Convention::CornerAndSize => ("top left corner", "size"),
            Convention::CentreAndSize => ("centre", "size"),
        };
        let may_be_centre = self.convention == Convention::CornerAndSize
            && plain(x) == "x"
            && !chosen.is_chosen("x1");
        Remark::new(
            format!(
                "{x}, {y} are read as a box's {first} and {a}, {b} as its {second}, in pixels from {origin}"
            ),
            may_be_centre.then_some(Advice::Centres),
        )
    }
}

/// Counts the boxes that suggest that a table's columns do not mean what they were taken to.
#[derive(Default)]
pub(super) struct Oddities {
    pub boxes: usize,
    negative: usize,
    fractions: usize,
}

impl Oddities {
    /// `region` is as it was written.
    pub fn add(&mut self, region: Region) {
        self.boxes += 1;
        self.negative += usize::from(region.width < 0.0 || region.height < 0.0);
        self.fractions +=
            usize::from(region.to_array().iter().all(|value| value.abs() <= LARGEST_FRACTION));
    }

    /// Fails if most are odd. One odd box fails only itself.
    pub fn check(&self) -> Result<()> {
        if 2 * self.negative > self.boxes && self.boxes > 1 {
            let allowed = "positive; are corners and sizes confused?";
            return Err(Error::invalid("the size of most boxes", "negative", allowed));
        }
        if 2 * self.fractions > self.boxes {
            let allowed = "in pixels, not fractions of the picture";
            return Err(Error::invalid("the usual box", "within one pixel", allowed));
        }
        Ok(())
    }
}

pub(super) fn check_regions(regions: impl Iterator<Item = Region>) -> Result<()> {
    let mut oddities = Oddities::default();
    regions.for_each(|region| oddities.add(region));
    oddities.check()
}

fn hints_at_box(header: &str) -> bool {
    let name = plain(header);
    let is_numbered = name.len() <= 3
        && name.starts_with(['x', 'y'])
        && name[1..].bytes().all(|byte| byte.is_ascii_digit());
    is_numbered || ["bbox", "box", "roi", "rect"].iter().any(|start| name.starts_with(start))
}

const NEAR: &[&str] = &["start", "begin", "min", "tl", "ul", "0", "1"];
const FAR: &[&str] = &["end", "stop", "max", "br", "lr", "2"];
const MIDDLE: &[&str] = &["center", "centre", "mid", "c"];
const SIDES: &[&str] = &["left", "right", "top", "bottom", "upper", "lower"];
const OTHER_WORDS: &[&str] = &["x", "y", "w", "h", "width", "height", "corner", "px"];

/// The role that a header's words describe, and its remaining words.
fn describe(header: &str) -> Option<(&'static str, String)> {
    let words = words(header);
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    let along = |far_side: &[&str], [near, far, middle]: [&'static str; 3]| match () {
        () if has(MIDDLE) => middle,
        () if has(FAR) || has(far_side) => far,
        () => near,
    };
    let role = match () {
        () if has(&["w", "width"]) => "w",
        () if has(&["h", "height"]) => "h",
        () if has(&["x"]) || !has(&["y"]) && has(&["left", "right"]) => {
            along(&["right"], ["x1", "x2", "cx"])
        }
        () if has(&["y", "top", "bottom"]) => along(&["bottom", "lower"], ["y1", "y2", "cy"]),
        () => return None,
    };
    Some((role, words.into_iter().filter(|word| !is_keyword(word)).collect()))
}

fn is_keyword(word: &str) -> bool {
    [NEAR, FAR, MIDDLE, SIDES, OTHER_WORDS].iter().any(|names| names.contains(&word))
}

/// A header's words in lower case: `startX`, `start_x` and `startx` are all `start` and `x`.
fn words(header: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut last = ' ';
    for c in header.chars() {
        if c.is_uppercase() && last.is_lowercase() || c.is_numeric() != last.is_numeric() {
            spaced.push(' ');
        }
        spaced.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
        last = c;
    }
    let parts = |word: &str| {
        let halves = [1, word.len() - 1].map(|at| word.split_at_checked(at));
        match halves.into_iter().flatten().find(|(a, b)| is_keyword(a) && is_keyword(b)) {
            Some((a, b)) => vec![a.to_owned(), b.to_owned()],
            None => vec![word.to_owned()],
        }
    };
    spaced.split_whitespace().flat_map(parts).collect()
}
