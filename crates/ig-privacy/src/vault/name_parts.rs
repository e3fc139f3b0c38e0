//! The words of the names in a scope, from which user names are built.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashSet;
use foldhash::fast::RandomState;

use crate::names;
use crate::text::{Text, fold};

/// One letter is an initial.
const SHORTEST: usize = 2;
/// Less than this turns up inside ids by chance.
const SHORTEST_ALONE: usize = 3;
const LONGEST_USER_NAME: usize = 64;

/// The words of known names, stored only as hashes. Case and accents are ignored.
#[derive(Default)]
pub(crate) struct NameParts {
    hashes: HashSet<u64>,
    hasher: RandomState,
}

impl NameParts {
    pub(super) fn learn(&mut self, name: &str) {
        for word in letter_runs(name).filter(|word| word.len() >= SHORTEST) {
            let hash = self.hash(word);
            // An account called "Test User" does not make `user_12` a name.
            if !self.hashes.contains(&hash) && !names::is_name_of_thing(word) {
                self.hashes.insert(hash);
            }
        }
    }

    pub(crate) fn contains(&self, word: &str) -> bool {
        self.hashes.contains(&self.hash(word))
    }

    /// The runs of letters in `text` that are parts of names.
    pub(crate) fn within<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        letter_runs(text).filter(|word| self.contains(word))
    }

    /// Whether names make up most of the letters of `word`: `ines92`, `iokafor`, `InesOkafor`.
    pub(crate) fn make_up(&self, word: &str) -> bool {
        let is_in_user_name = |it: char| it.is_alphanumeric() || "_-.".contains(it);
        // A word such as "Madrid" is a name itself, or nothing.
        let is_proper_noun =
            word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase);
        if self.hashes.is_empty()
            || is_proper_noun
            || word.len() > LONGEST_USER_NAME
            || !word.chars().all(is_in_user_name)
        {
            return false;
        }
        let all: usize = letter_runs(word).map(str::len).sum();
        let of_names: usize = letter_runs(word).filter(|run| self.spell(run)).map(str::len).sum();
        of_names >= SHORTEST_ALONE && of_names * 2 >= all
    }

    /// Whether the letters are a part, two parts, or a part and an initial.
    fn spell(&self, letters: &str) -> bool {
        let is_pair = |(at, _)| {
            let left = letters.piece(0..at);
            let right = letters.piece(at..letters.len());
            match (left.len(), right.len()) {
                (1, SHORTEST_ALONE..) => self.contains(right),
                (SHORTEST_ALONE.., 1) => self.contains(left),
                _ => self.contains(left) && self.contains(right),
            }
        };
        self.contains(letters) || letters.char_indices().skip(1).any(is_pair)
    }

    fn hash(&self, word: &str) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        word.chars().for_each(|letter| hasher.write_u32(fold(letter).into()));
        hasher.finish()
    }
}

fn letter_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphabetic()).filter(|run| !run.is_empty())
}
