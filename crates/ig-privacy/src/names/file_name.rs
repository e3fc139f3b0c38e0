//! Names inside the name of a document, such as `ines_okafor_passport.pdf` or `CV-InesOkafor.docx`.

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::entry::{Key, Rank, Usage, WordEntry, WordKind};
use super::lexicon::{likeness, look_up};
use crate::text::{Text, is_alphanumeric, is_one_of};

const LONGEST: usize = 255;

/// The files that people name after people. A program's files are named after its own things.
const EXTENSIONS: &str = "pdf doc docx xls xlsx xlsm ppt pptx odt ods odp rtf txt csv vcf ics eml \
    msg pages numbers jpg jpeg png gif heic webp bmp tif tiff dcm zip rar 7z mp3 m4a wav mp4 mov";

const OF_FULL_NAME: f32 = 0.75;
const OF_ONE_WORD: f32 = 0.6;

struct Part {
    range: Range<usize>,
    entry: WordEntry,
    /// Whether no list has it, but it is spelled as names are.
    is_like_name: bool,
}

/// Appends the names in `text`, if all of it is the name or the path of a document.
#[inline]
pub(crate) fn find(text: &str, found: &mut Vec<Detection>) {
    if text.len() > LONGEST {
        return;
    }
    let extension = text.run_start(text.len(), 8, is_alphanumeric);
    if text.behind(extension, 1) == b'.'
        && is_one_of(text.piece(extension..text.len()), EXTENSIONS)
        && !text.contains('\n')
        && !text.contains("://")
    {
        find_in_any(text, found);
    }
}

/// Appends the names in `text`, which is the name or the path of a file of any kind.
pub(crate) fn find_in_any(text: &str, found: &mut Vec<Detection>) {
    let file = text.rfind(['/', '\\']).map_or(0, |slash| slash + 1)..text.len();
    let mut parts = words(text, file).into_iter().map(|range| Part::at(text, range)).peekable();
    while let Some(first) = parts.next() {
        let mut range = first.range.clone();
        let mut is_full = false;
        while let Some(next) =
            parts.next_if(|next| next.range.start <= range.end + 2 && first.goes_with(next))
        {
            range.end = next.range.end;
            is_full = true;
        }
        if is_full {
            found.push(Detection::new(EntityType::PERSON, range, OF_FULL_NAME));
        } else if first.is_only_a_name() && first.entry.rank() >= Rank::Known && range.len() > 3 {
            found.push(Detection::new(EntityType::PERSON, range, OF_ONE_WORD));
        }
    }
}

/// The runs of letters, cut also where a capital follows a small letter.
fn words(text: &str, file: Range<usize>) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut follows_small = false;
    for (offset, letter) in text.piece(file.clone()).char_indices() {
        let at = file.start + offset;
        let is_hump = follows_small && letter.is_uppercase();
        follows_small = letter.is_lowercase();
        if !super::word::is_letter(letter) {
            continue;
        }
        match words.last_mut() {
            Some(word) if word.end == at && !is_hump => word.end += letter.len_utf8(),
            _ => words.push(at..at + letter.len_utf8()),
        }
    }
    words
}

impl Part {
    fn at(text: &str, range: Range<usize>) -> Self {
        let word = text.piece(range.clone());
        let entry = look_up(Key::of(word));
        let is_like_name = entry == WordEntry::UNLISTED && word.len() > 3 && likeness(word) > 0;
        Self { range, entry, is_like_name }
    }

    fn is_only_a_name(&self) -> bool {
        self.entry.kind == WordKind::Plain
            && self.entry.usage == Usage::Unlisted
            && self.range.len() > 2
            && (self.entry.rank() > Rank::Unlisted || self.is_like_name)
    }

    /// Whether the two are one name. A word such as `mark` or `brown` needs a plain name beside it.
    fn goes_with(&self, next: &Self) -> bool {
        let is_frequent = |part: &Self| part.entry.rank() >= Rank::Known;
        let is_popular =
            |part: &Self| part.entry.rank() == Rank::Popular && part.entry.kind != WordKind::Never;
        let vouches_for = |part: &Self, other: &Self| {
            part.is_only_a_name()
                && is_frequent(part)
                && (other.is_only_a_name() || is_popular(other))
        };
        let is_usual_pair = self.entry.given == Rank::Popular
            && next.entry.surname == Rank::Popular
            && self.entry.usage < Usage::Everyday;
        is_usual_pair || vouches_for(self, next) || vouches_for(next, self)
    }
}
