//! Which column holds what.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::Row;
use crate::error::{Error, Result, TableFault};
use crate::frame::Region;

/// Each role, and the headers that mean it, in lower case without punctuation. Earlier tiers win:
/// beside `path`, a `name` is the label, and beside `label` it is nothing.
const ROLES: &[(&str, &[&[&str]])] = &[
    (
        "path",
        &[
            &["path", "filepath", "imagepath", "imgpath"],
            &["filename", "file", "imagefile", "imagename"],
            &["image", "img", "picture", "photo"],
        ],
    ),
    (
        "label",
        &[
            &["label", "identity"],
            &["class", "classname"],
            &["classid"],
            &["subject", "person", "category"],
            &["name"],
        ],
    ),
    ("track", &[&["track", "trackid", "tracklet"], &["sequence"]]),
    ("condition", &[&["condition"]]),
    ("frame", &[&["frame", "frameid", "framenumber"]]),
    ("id", &[&["id", "trackid", "track", "objectid"]]),
    (
        "x1",
        &[
            &[
                "x1", "xmin", "minx", "left", "roix1", "bbleft", "bboxleft", "bboxx", "bboxx1",
                "boxx", "xtl",
            ],
            &["x", "x0"],
        ],
    ),
    (
        "y1",
        &[
            &[
                "y1", "ymin", "miny", "top", "roiy1", "bbtop", "bboxtop", "bboxy", "bboxy1",
                "boxy", "ytl",
            ],
            &["y", "y0"],
        ],
    ),
    ("x2", &[&["x2", "xmax", "maxx", "right", "roix2", "bboxx2", "xbr"]]),
    ("y2", &[&["y2", "ymax", "maxy", "bottom", "roiy2", "bboxy2", "ybr"]]),
    ("cx", &[&["cx", "xc", "xcenter", "centerx", "xcentre", "centrex"]]),
    ("cy", &[&["cy", "yc", "ycenter", "centery", "ycentre", "centrey"]]),
    ("w", &[&["w", "bbwidth", "bboxwidth", "bboxw", "boxw", "boxwidth"], &["width"]]),
    ("h", &[&["h", "bbheight", "bboxheight", "bboxh", "boxh", "boxheight"], &["height"]]),
];

/// Headers chosen by the user, written `path=File,label=Part`.
///
/// The roles are `path`, `label`, `track`, `condition`, and for a box `x1`, `y1`, `x2`, `y2`, `cx`, `cy`, `w`, `h`.
#[derive(Clone, Debug, Default)]
pub struct Columns(BTreeMap<&'static str, String>);

impl Columns {
    /// Says that `header` plays `role`.
    pub fn set(&mut self, role: &str, header: &str) -> Result<()> {
        let (role, _) = ROLES
            .iter()
            .find(|(known, names)| {
                *known == plain(role) || known.len() <= 2 && is_among(names, role)
            })
            .ok_or_else(|| {
                Error::invalid(
                    "the column's role",
                    format!("{role:?}"),
                    "path, label, track, condition, x1, y1, x2, y2, cx, cy, w or h",
                )
            })?;
        self.0.insert(role, header.trim().to_owned());
        Ok(())
    }

    /// The column of `role` in a row of headers.
    pub(super) fn find(&self, headers: &[String], role: &'static str) -> Result<Option<usize>> {
        let matching = |accept: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..headers.len()).filter(|&i| accept(&headers[i])).collect()
        };
        let is_taken = |header: &str| self.0.values().any(|chosen| plain(chosen) == plain(header));
        let found = match self.0.get(role) {
            Some(chosen) => {
                let found = [
                    matching(&|header| header == chosen),
                    matching(&|header| plain(header) == plain(chosen)),
                ]
                .into_iter()
                .find(|found| !found.is_empty());
                found
                    .ok_or_else(|| TableFault::MissingColumn { role, headers: headers.to_vec() })?
            }
            None => {
                let tiers =
                    ROLES.iter().filter(|(known, _)| *known == role).flat_map(|(_, tiers)| *tiers);
                tiers
                    .map(|names| {
                        matching(&|header| is_among(&[names], header) && !is_taken(header))
                    })
                    .find(|found| !found.is_empty())
                    .unwrap_or_default()
            }
        };
        match found[..] {
            [] | [_] => Ok(found.first().copied()),
            _ => Err(TableFault::AmbiguousColumn {
                role,
                headers: found.iter().map(|&i| headers[i].clone()).collect(),
            }
            .into()),
        }
    }

    /// How the headers give a box, if they give one.
    pub(super) fn find_box(&self, headers: &[String]) -> Result<Option<BoxColumns>> {
        let mut found = [None; 8];
        for (slot, role) in found.iter_mut().zip(["x1", "y1", "x2", "y2", "cx", "cy", "w", "h"]) {
            *slot = self.find(headers, role)?;
        }
        let is_named =
            |column: usize, names: &[&str]| names.contains(&plain(&headers[column]).as_str());
        let hints_at_box = |header: &String| {
            let name = plain(header);
            let is_numbered = name.len() <= 3
                && name.starts_with(['x', 'y'])
                && name[1..].bytes().all(|byte| byte.is_ascii_digit());
            is_numbered
                || ["bbox", "box", "roi", "rect"].iter().any(|start| name.starts_with(start))
        };
        let chose_size = self.0.contains_key("w");
        // Beside `x0`, an `x1` is the far corner; beside `x1` alone, `Width` may be the image's.
        let has_zeroth = !self.0.contains_key("x1")
            && (0..headers.len()).any(|column| is_named(column, &["x0"]))
            && (0..headers.len()).any(|column| is_named(column, &["x1"]));
        let may_be_image = |x: usize, w: usize| {
            !chose_size && is_named(w, &["width"]) && !is_named(x, &["x", "left", "bbleft"])
        };
        match found {
            [Some(x1), Some(y1), Some(x2), Some(y2), ..] if !chose_size && !has_zeroth => {
                return Ok(Some(BoxColumns::Corners([x1, y1, x2, y2])));
            }
            [Some(x), Some(y), x2, y2, .., Some(w), Some(h)]
                if (chose_size || x2.or(y2).is_none())
                    && !has_zeroth
                    && !may_be_image(x, w)
                    && !self.0.contains_key("cx") =>
            {
                return Ok(Some(BoxColumns::CornerAndSize([x, y, w, h])));
            }
            [.., Some(x), Some(y), Some(w), Some(h)] => {
                return Ok(Some(BoxColumns::CentreAndSize([x, y, w, h])));
            }
            [None, None, None, None, None, None, ..]
                if !chose_size && !headers.iter().any(hints_at_box) =>
            {
                return Ok(None);
            }
            _ => {}
        }
        let involved = (0..headers.len())
            .filter(|&column| found.contains(&Some(column)) || hints_at_box(&headers[column]));
        Err(TableFault::UnclearBox(involved.map(|column| headers[column].clone()).collect()).into())
    }
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut columns = Self::default();
        for pair in text.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (role, header) = pair.split_once('=').ok_or_else(|| {
                Error::invalid("the column", format!("{pair:?}"), "ROLE=HEADER, such as label=Part")
            })?;
            columns.set(role, header)?;
        }
        Ok(columns)
    }
}

/// The four columns of a box.
#[derive(Clone, Copy, Debug)]
pub(super) enum BoxColumns {
    Corners([usize; 4]),
    CornerAndSize([usize; 4]),
    CentreAndSize([usize; 4]),
}

impl BoxColumns {
    /// `None` if all four cells are empty.
    pub fn region(self, row: &Row) -> Result<Option<Region>> {
        let (Self::Corners(columns) | Self::CornerAndSize(columns) | Self::CentreAndSize(columns)) =
            self;
        if columns.iter().all(|&column| row.cell(column).is_none()) {
            return Ok(None);
        }
        let [x, y, a, b] = columns.map(|column| row.number(column, "box's coordinate"));
        let (x, y, a, b) = (x?, y?, a?, b?);
        Ok(Some(match self {
            Self::Corners(_) => Region { left: x, top: y, width: a - x, height: b - y },
            Self::CornerAndSize(_) => Region { left: x, top: y, width: a, height: b },
            Self::CentreAndSize(_) => {
                Region { left: x - a / 2.0, top: y - b / 2.0, width: a, height: b }
            }
        }))
    }
}

/// Boxes in fractions of the picture would all be read as single pixels.
pub(super) fn check_in_pixels(mut regions: impl Iterator<Item = Region> + Clone) -> Result<()> {
    if regions.clone().next().is_some()
        && regions.all(|region| {
            [region.left, region.top, region.width, region.height]
                .iter()
                .all(|value| value.abs() <= 1.0)
        })
    {
        return Err(Error::invalid(
            "every box",
            "within one pixel",
            "in pixels, not fractions of the picture",
        ));
    }
    Ok(())
}

fn is_among(tiers: &[&[&str]], header: &str) -> bool {
    let name = plain(header);
    tiers.iter().any(|names| names.contains(&name.as_str()))
}

fn plain(header: &str) -> String {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
