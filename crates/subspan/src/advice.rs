//! What a user might do about a message. The library names the cause; each interface has its own
//! way of spelling the remedy.

/// An option that would answer an error, a warning or a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// Enrol a folder as one identity, or each of its files as one.
    LabelOrEach,
    /// Ask about each frame on its own.
    AskEach,
    /// Take inner folders as tracks.
    Nested,
    /// Keep the pictures that screening leaves out.
    KeepAll,
    /// Give a basis's image shape and pixel order.
    BasisLayout,
    /// Name the column of this role.
    Column(&'static str),
    /// Name the columns of a box.
    BoxColumns,
    /// Say that `x` and `y` are a box's centre.
    Centres,
    /// Say whether a table counts from 0 or from 1.
    Origin,
    /// Say which number a table gives the first frame.
    FirstFrame,
    /// Let crops be further off.
    Slack,
}
