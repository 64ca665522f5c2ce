//! Which column holds what.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::error::{Error, Result, TableFault};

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
            &["subject", "person", "category", "annotationtag"],
            &["name"],
        ],
    ),
    ("track", &[&["track", "trackid", "trackerid", "tracklet"], &["sequence"]]),
    ("condition", &[&["condition"]]),
    (
        "frame",
        &[
            &["frame", "frameid", "framenumber", "framenum", "frameno", "frameindex", "frameidx"],
            &["page"],
        ],
    ),
    ("id", &[&["trackid", "trackerid", "track"], &["id", "objectid"]]),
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
/// The roles are `path`, `label`, `track`, `condition`, `frame`, and for a box `x1`, `y1`, `x2`, `y2`, `cx`, `cy`, `w`, `h`.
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
                    "path, label, track, condition, frame, x1, y1, x2, y2, cx, cy, w or h",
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

    /// The column of a box file's track ids, which the user may call `track` or `id`.
    pub(super) fn find_id(&self, headers: &[String]) -> Result<Option<usize>> {
        self.find(headers, if self.is_chosen("track") { "track" } else { "id" })
    }

    pub(super) fn is_chosen(&self, role: &str) -> bool {
        self.0.contains_key(role)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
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

/// Whether some role has this among its usual headers.
pub(super) fn is_usual(header: &str) -> bool {
    ROLES.iter().any(|(_, tiers)| is_among(tiers, header))
}

fn is_among(tiers: &[&[&str]], header: &str) -> bool {
    let name = plain(header);
    tiers.iter().any(|names| names.contains(&name.as_str()))
}

pub(super) fn plain(header: &str) -> String {
    header.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
