//! What the readers of all kinds of table share.

use std::ops::Range;
use std::rc::Rc;

use ig_privacy_traits::EntityType;

use crate::detect::keys::{self, KeyMeaning};

/// A quote that stays open for longer than this is taken for a mistake.
pub(super) const LONGEST_CELL: usize = 1 << 20;

/// A callback that receives each cell and the meaning of its column.
pub(super) type Visit<'a> = &'a mut dyn FnMut(Range<usize>, KeyMeaning);

/// A table that may go on after the end of a text.
///
/// A reader can resume the table from its header plus the text from its last row on.
pub(crate) struct OpenTable {
    pub(crate) header: Range<usize>,
    /// Where the last whole row starts, or else where the first would.
    pub(crate) last_row: usize,
    /// Where a row starts that cannot be judged until more of it has come.
    pub(crate) unfinished_row: Option<usize>,
}

/// How far a reader got.
pub(super) struct Extent {
    pub(super) end: usize,
    pub(super) open: Option<OpenTable>,
}

/// What each column holds.
#[derive(Clone)]
pub(super) struct Columns(pub(super) Rc<[KeyMeaning]>);

impl Columns {
    /// `None` if no column is of interest.
    pub(super) fn new<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let is_decoration =
            |character: char| character.is_whitespace() || "\u{feff}`\"'[]*".contains(character);
        let names: Vec<_> = names.map(|name| name.trim_matches(is_decoration)).collect();
        let has = |wanted: &str| names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
        let mut meanings: Vec<_> = names.iter().map(|name| keys::meaning(name)).collect();
        // Ranges have a `first` and a `last` too, so the table must be about people.
        if meanings.iter().any(|meaning| matches!(meaning, KeyMeaning::Holds(_))) {
            for (name, meaning) in names.iter().zip(&mut meanings) {
                if keys::other_half_of_name(name).is_some_and(has) {
                    *meaning = KeyMeaning::Holds(EntityType::PERSON);
                }
            }
        }
        meanings.iter().any(|meaning| *meaning != KeyMeaning::Other).then(|| Self(meanings.into()))
    }

    pub(super) fn visit(&self, cells: impl Iterator<Item = Range<usize>>, visit: Visit<'_>) {
        for (cell, &meaning) in cells.zip(self.0.iter()) {
            if meaning != KeyMeaning::Other {
                visit(cell, meaning);
            }
        }
    }
}
