//! Judges the columns of a table by its first rows.

use ig_privacy_traits::EntityType;

use super::subject::Subject;
use super::{Contents, could_be_postcode, is_short};
use crate::detect::address;
use crate::detect::keys::{self, KeyMeaning, Topic};
use crate::names::{self, Resemblance};
use crate::text::{Text, is_digit, is_one_of, words_of_key};

/// How many rows are read to judge a table.
pub(crate) const JUDGED_ROWS: usize = 100;
/// Fewer different cells than this say too little about their column.
const FEWEST_CELLS: usize = 3;
/// It takes this many to say that a column lists nothing but places or brands.
const FEWEST_FOR_A_LIST: usize = 8;
/// A town and a state may stand between a street and its postcode.
const FARTHEST_POSTCODE: usize = 3;

/// The last words of the names of columns whose cells may be anything, a person among them.
const FREE_TEXT: &str = "description memo note notes comment comments details reference to from";
/// What programs call the column that names each row.
const ROW_NAMES: &str = "rownames rowname index";

/// The first rows of a table. Each has as many cells, and they are trimmed.
pub(crate) struct Sample<'a> {
    /// Empty if the first row is data.
    header: &'a [&'a str],
    rows: &'a [Vec<&'a str>],
    subject: Subject,
}

/// Counts of a column's distinct cells, by what they resemble.
#[derive(Default)]
struct Tally {
    cells: usize,
    full_names: usize,
    /// The cells that look like names, including full names.
    names: usize,
    listed_things: usize,
    /// The cells that look like things, including listed ones.
    things: usize,
    remarks: usize,
}

impl<'a> Sample<'a> {
    pub(crate) fn new(rows: &'a [Vec<&'a str>]) -> Self {
        match rows.split_first() {
            Some((header, rows)) if is_header(header) => {
                Self { header, rows, subject: Subject::of(header) }
            }
            _ => Self { header: &[], rows, subject: Subject::default() },
        }
    }

    pub(crate) fn has_header(&self) -> bool {
        !self.header.is_empty()
    }

    /// What each column holds, where that shows. A column that is not wanted costs no time.
    pub(crate) fn judge(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Option<Contents>> {
        let width = self.rows.first().map_or(0, Vec::len);
        let mut columns = Vec::with_capacity(width);
        for index in 0..width {
            let mut nearest = columns
                .iter()
                .rev()
                .take(FARTHEST_POSTCODE)
                .take_while(|it| **it != Some(Contents::Postcodes));
            let is_postcode =
                nearest.any(|it| *it == Some(Contents::Addresses)) && self.has_postcodes(index);
            columns.push(if is_postcode {
                Some(Contents::Postcodes)
            } else {
                is_wanted(index).then(|| self.column(index)).flatten()
            });
        }
        columns
    }

    fn cells(&self, index: usize) -> impl Iterator<Item = &'a str> {
        self.rows.iter().filter_map(move |row| row.get(index).copied()).filter(|it| !it.is_empty())
    }

    fn column(&self, index: usize) -> Option<Contents> {
        let name = self.header.get(index).copied().unwrap_or_default();
        let meaning = keys::meaning(name);
        // In JSON a team may list its members, but a table cell holds only the team's name.
        let is_team = is_one_of(name, "team group");
        let topic = if is_team { Some(Topic::Thing) } else { keys::topic(name) };
        let topic = topic.filter(|_| meaning == KeyMeaning::Other);
        if let KeyMeaning::Holds(entity) = meaning {
            if self.has_categories(index, entity) {
                return Some(Contents::Categories);
            }
            return keys::is_ambiguous(name).then_some(Contents::Ambiguous);
        }
        if topic == Some(Topic::Category)
            || meaning == KeyMeaning::Name && self.subject.has_products
        {
            return Some(Contents::NoPeople);
        }
        let mut cells: Vec<_> =
            self.cells(index).filter(|cell| cell.contains(char::is_alphabetic)).collect();
        cells.sort_unstable();
        cells.dedup();
        if !self.has_header() && are_addresses(&cells) {
            return Some(Contents::Addresses);
        }
        let tally = Tally::of(&cells);
        let names_rows =
            meaning == KeyMeaning::Name || name.is_empty() || is_one_of(name, ROW_NAMES);
        let is_said_to_be_things =
            topic == Some(Topic::Thing) || names_rows && self.subject.has_things;
        if is_said_to_be_things && !self.subject.has_people {
            return (tally.full_names * 2 <= tally.cells).then_some(Contents::Things);
        }
        if tally.cells < FEWEST_CELLS {
            return None;
        }
        let expects_people = !self.has_header()
            || meaning == KeyMeaning::Person
            || meaning == KeyMeaning::Name && self.subject.has_people;
        if tally.has_people(expects_people) {
            return topic.is_none().then_some(Contents::People);
        }
        let is_free_text = words_of_key(name).last().is_some_and(|word| is_one_of(word, FREE_TEXT));
        let has_things = tally.has_things() || is_said_to_be_things && tally.full_names == 0;
        if meaning == KeyMeaning::Person || is_free_text || !has_things || self.is_form() {
            return None;
        }
        let is_list = tally.cells >= FEWEST_FOR_A_LIST && tally.listed_things * 2 > tally.cells;
        let may_have_people = self.subject.has_people || !self.has_header();
        Some(if is_list && !may_have_people { Contents::Things } else { Contents::MostlyThings })
    }

    /// Whether a row starts with a label such as `Patient name`. Its values then have nothing in common.
    fn is_form(&self) -> bool {
        let mut labels =
            self.rows.iter().filter_map(|row| row.iter().find(|cell| !cell.is_empty()));
        labels.any(|label| keys::meaning(label) != KeyMeaning::Other)
    }

    /// Whether the column holds postcodes. Unlike prices, a country's postcodes all have one
    /// length.
    fn has_postcodes(&self, index: usize) -> bool {
        let mut lengths = self.cells(index).filter(|cell| cell.bytes().all(is_digit)).map(str::len);
        let first = lengths.next();
        lengths.all(|length| Some(length) == first) && self.cells(index).all(could_be_postcode)
    }

    /// Whether a column named for `entity` only categorises rows that describe no individual.
    fn has_categories(&self, index: usize, entity: EntityType) -> bool {
        match entity {
            _ if self.subject.has_identity => false,
            EntityType::HEALTH => self.subject.has_counts,
            EntityType::ADDRESS => {
                let mut cells: Vec<_> = self.cells(index).collect();
                cells.sort_unstable();
                cells.dedup();
                cells.len() * 8 <= self.rows.len()
                    && cells.iter().all(|cell| cell.bytes().all(|it| it.is_ascii_alphabetic()))
            }
            _ => false,
        }
    }
}

impl Tally {
    fn of(cells: &[&str]) -> Self {
        let mut tally = Self { cells: cells.len(), ..Self::default() };
        for cell in cells {
            if !is_short(cell) {
                tally.remarks += 1;
                continue;
            }
            match names::resemblance(cell) {
                Resemblance::FullName => tally.full_names += 1,
                Resemblance::Name => tally.names += 1,
                Resemblance::ListedThing => tally.listed_things += 1,
                Resemblance::Words if is_note(cell) => tally.remarks += 1,
                Resemblance::Words => tally.things += 1,
                Resemblance::Nothing => {}
            }
        }
        tally.names += tally.full_names;
        tally.things += tally.listed_things;
        tally
    }

    /// Whether the column holds people. The word lists lack many names, so where people are
    /// expected it is enough that few cells look like anything else.
    fn has_people(&self, is_expected: bool) -> bool {
        let others = self.things + self.remarks;
        let is_mostly_names = self.full_names * 2 > self.cells || self.names * 3 >= self.cells * 2;
        is_mostly_names && others * 4 <= self.cells
            || is_expected && self.names * 3 >= self.cells && others * 3 <= self.names
    }

    fn has_things(&self) -> bool {
        self.things * 2 >= self.cells && self.things > self.names && self.remarks * 5 <= self.cells
    }
}

/// Whether the cell reads like a note, such as `Called back`, rather than a name.
fn is_note(cell: &str) -> bool {
    cell.split(' ').skip(1).any(|word| word.len() > 3 && word.starts_with(char::is_lowercase))
}

/// Whether a third of the cells are addresses by their form, with little else in the cell.
fn are_addresses(cells: &[&str]) -> bool {
    let is_address = |cell: &str| {
        let digit = cell.bytes().position(is_digit)?;
        let found = address::around(cell, digit..cell.run_end(digit, cell.len(), is_digit))?;
        Some(found.range.len() * 2 > cell.len())
    };
    let addresses = cells.iter().filter(|cell| is_address(cell) == Some(true)).count();
    cells.len() >= FEWEST_CELLS && addresses * 3 >= cells.len()
}

/// Whether the row names the columns. A header may have years in it, but then it has a key too.
fn is_header(row: &[&str]) -> bool {
    let is_figure = |cell: &&str| cell.starts_with(|first: char| first.is_ascii_digit());
    let is_personal =
        |cell: &&str| cell.contains('@') || cell.contains(' ') && names::looks_like_name(cell);
    let is_key =
        |cell: &&str| keys::meaning(cell) != KeyMeaning::Other || keys::topic(cell).is_some();
    let is_value = |cell: &&str| is_figure(cell) || names::looks_like_name(cell);
    !row.first().is_some_and(is_figure)
        && !row.iter().any(is_personal)
        && (row.iter().filter(|cell| !is_figure(cell)).any(is_key) || !row.iter().any(is_value))
}
