//! People's names, without a model: word lists, spelling and the words on either side.
//!
//! `docs/reference/detection.md` describes the method, under "Names".

mod chat;
mod east_asian;
mod entry;
pub(crate) mod file_name;
mod finder;
mod firm;
mod lexicon;
mod name;
mod neighbours;
mod odds;
mod scan;
mod score;
mod setting;
#[cfg(test)]
mod tests;
mod value;
mod word;

pub(crate) use finder::find;
pub(crate) use value::{
    Resemblance, could_be_part, is_doubtful, is_name_of_thing, looks_like_name, resemblance,
};

/// Whether `word` is in the English word list.
pub(crate) fn is_ordinary_word(word: &str) -> bool {
    lexicon::look_up(entry::Key::of(word)).usage != entry::Usage::Unlisted
}

/// Whether `word` can never be part of a name, like "the" and "Monday".
pub(crate) fn is_never_name(word: &str) -> bool {
    lexicon::look_up(entry::Key::of(word)).kind == entry::WordKind::Never
}

/// Whether `word` is in the lists of places, brands and other things.
pub(crate) fn is_listed_thing(word: &str) -> bool {
    lexicon::look_up(entry::Key::of(word)).kind == entry::WordKind::Thing
}
