//! Checks whether a value was among a call's arguments, even if the tool has reformatted it.

use ig_core::SecretString;
use memchr::memmem;

use crate::JsonText;
use crate::passage::{Passage, Role};

/// Where in a call's arguments a value stood.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Echo {
    InText,
    /// A file is often named after what it holds, so this alone does not show an echo.
    InPath,
}

/// The strings and numbers that a tool was sent.
#[derive(Clone)]
pub(super) struct SentText {
    paths: Words,
    others: Words,
}

/// Letters and digits in lower case, with nothing between them. Tools change the case, spacing and
/// punctuation of what they repeat, as in `+1 (555) 010-2000`.
#[derive(Clone)]
struct Words {
    folded: SecretString,
    /// Where each word starts, and where the last one ends.
    boundaries: Vec<usize>,
}

impl SentText {
    pub(super) fn read(jsons: &[SecretString]) -> Self {
        let mut paths = Vec::<SecretString>::new();
        let mut others = Vec::<SecretString>::new();
        for json in jsons {
            let passage = Passage::of::<JsonText<'_>>(json.expose());
            let walked = passage.walk::<()>(None, |leaf, _| {
                let is_path = leaf.role == Role::String && is_path(&leaf.text);
                let texts = if is_path { &mut paths } else { &mut others };
                texts.push((&*leaf.text).into());
                Ok(())
            });
            if walked.is_err() {
                others.push(json.clone());
            }
        }
        Self { paths: Words::of(&paths), others: Words::of(&others) }
    }

    pub(super) fn find(&self, value: &str) -> Option<Echo> {
        // Most values are longer than all that a small call was sent.
        let longest = self.others.folded.expose().len().max(self.paths.folded.expose().len());
        if value.bytes().filter(u8::is_ascii_alphanumeric).count() > longest {
            return None;
        }
        let mut sought = room_to_fold(value.len());
        words(value).for_each(|word| fold_into(&mut sought, word));
        let sought = SecretString::new(sought);
        if self.others.contain(sought.expose()) {
            Some(Echo::InText)
        } else {
            self.paths.contain(sought.expose()).then_some(Echo::InPath)
        }
    }
}

impl Words {
    fn of(texts: &[SecretString]) -> Self {
        let bytes: usize = texts.iter().map(|text| text.expose().len()).sum();
        let mut folded = room_to_fold(bytes);
        let mut boundaries = vec![0];
        for word in texts.iter().flat_map(|text| words(text.expose())) {
            fold_into(&mut folded, word);
            boundaries.push(folded.len());
        }
        Self { folded: folded.into(), boundaries }
    }

    /// Whether `sought`, which is folded, is a run of whole words.
    fn contain(&self, sought: &str) -> bool {
        let text = self.folded.expose().as_bytes();
        let is_boundary = |offset: usize| self.boundaries.binary_search(&offset).is_ok();
        let mut from = 0;
        while let Some(offset) =
            text.get(from..).and_then(|rest| memmem::find(rest, sought.as_bytes()))
        {
            let start = from + offset;
            if is_boundary(start) && is_boundary(start + sought.len()) {
                return !sought.is_empty();
            }
            from = start + 1;
        }
        false
    }
}

/// Allocates once, because reallocating would leave an unwiped copy in memory. Lowercasing adds at
/// most half the length.
fn room_to_fold(bytes: usize) -> String {
    String::with_capacity(bytes + bytes / 2)
}

fn fold_into(folded: &mut String, word: &str) {
    if word.is_ascii() {
        folded.extend(word.chars().map(|letter| letter.to_ascii_lowercase()));
    } else {
        folded.extend(word.chars().flat_map(char::to_lowercase));
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `text` is a file's path or URI, and nothing more.
fn is_path(text: &str) -> bool {
    const LONGEST: usize = 4096;
    let is_one_line = text.len() <= LONGEST && !text.contains(['\n', '"']);
    let is_absolute = text.starts_with(['/', '~']) || text.contains(":\\") || text.contains(":///");
    let is_relative = text.contains(['/', '\\', '.']) && !text.contains([' ', '@', ':', '=']);
    is_one_line && (is_absolute || (is_relative && text.contains(char::is_alphabetic)))
}
