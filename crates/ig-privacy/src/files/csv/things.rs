//! Columns whose header says nothing, and whose cells show that they list things.

use foldhash::HashSet;

use super::layout::{Layout, SAMPLE_ROWS};
use super::row;
use crate::detect::keys::Topic;
use crate::field::Field;
use crate::names;

/// Fewer different cells than this say too little about their column.
const FEWEST_CELLS: usize = 3;
/// A cell with more words is a remark, which may well mention a person.
const MOST_WORDS: usize = 5;

/// Marks each such column, so that a car or a town in it is not taken for a person on weak evidence.
pub(super) fn mark_columns(layout: &mut Layout, text: &str) {
    let mut samples = vec![HashSet::default(); layout.columns.len()];
    let mut cells = Vec::new();
    let mut start = layout.body;
    for _ in 1..SAMPLE_ROWS {
        let Ok(next) = row::read(text, start, layout.delimiter, &mut cells) else { break };
        for (sample, cell) in samples.iter_mut().zip(&cells) {
            let cell = cell.text(text);
            if cell.contains(char::is_alphabetic) {
                sample.insert(cell);
            }
        }
        start = next;
    }
    for (column, sample) in layout.columns.iter_mut().zip(samples) {
        let things = sample.iter().filter(|cell| names::starts_as_thing(cell)).count();
        let lists_things = sample.len() >= FEWEST_CELLS
            && things * 2 >= sample.len()
            && sample.iter().all(|cell| is_title(cell));
        if lists_things && matches!(column, Field::Open | Field::MaybeName) {
            *column = Field::About(Topic::Thing);
        }
    }
}

/// Whether it is written as things are named, and not as a note such as `Called back` is.
fn is_title(cell: &str) -> bool {
    let mut later_words = cell.split_whitespace().skip(1);
    later_words.clone().count() < MOST_WORDS
        && later_words.all(|word| word.len() <= 3 || !word.starts_with(char::is_lowercase))
}
