//! Walks a text once, and decides on each candidate.

use std::ops::Range;

use foldhash::HashSet;
use ig_privacy_traits::{Detection, EntityType};

use super::chat::Posts;
use super::entry::{Before, Key, Rank, Usage, WordKind};
use super::name::{Name, may_start};
use super::scan::Starts;
use super::word::{Casing, Word};
use super::{chat, firm, neighbours, score, setting};

/// A name with at least this score raises the score of later mentions of its parts.
const SURE: i32 = 14;
/// The same for a part that is also an ordinary word, where a mistake would be repeated often.
const SURE_OF_A_WORD: i32 = 26;
const MENTIONED_BEFORE: i32 = 34;
const NEXT_IN_LIST: i32 = 12;

/// Appends the names in the `stretches` of `text` to `found`, in order and with no overlaps.
pub(crate) fn find(text: &str, stretches: &[Range<usize>], found: &mut Vec<Detection>) {
    let mut finder =
        NameFinder { text, found, parts: None, last_end: None, posts: Posts::default() };
    let mut read = 0;
    for stretch in stretches {
        read = finder.read(read.max(stretch.start)..stretch.end);
        // After a confident name, scan all the remaining text, since its parts may recur anywhere.
        if finder.parts.is_some() && read < text.len() {
            finder.read(read..text.len());
            return;
        }
    }
}

struct NameFinder<'a> {
    text: &'a str,
    found: &'a mut Vec<Detection>,
    /// The first and last words of the sure names so far.
    parts: Option<HashSet<Key>>,
    last_end: Option<usize>,
    posts: Posts,
}

impl<'a> NameFinder<'a> {
    /// Returns how far it has read, which is past the end of `stretch` if a name reaches out of it.
    fn read(&mut self, stretch: Range<usize>) -> usize {
        let mut starts = Starts::new(self.text, &stretch);
        let mut from = stretch.start;
        while let Some(start) = starts.next(from) {
            from = Word::at(self.text, start).map_or(start + 1, |word| self.read_from(word));
        }
        from.max(stretch.end)
    }

    /// Reports the name that `word` starts or announces, if any. Returns where to go on from.
    fn read_from(&mut self, word: Word<'a>) -> usize {
        let is_candidate = may_start(&word) && !word.is_glued_to_next(self.text);
        if is_candidate && let Some(end) = self.judge(word) {
            return end;
        }
        let addressee = self.addressee(&word);
        addressee.and_then(|addressee| self.judge(addressee)).unwrap_or(word.end())
    }

    /// The word after a title or a greeting, if it would be passed over: "Mr. Table", "Hi ines".
    fn addressee(&self, cue: &Word<'a>) -> Option<Word<'a>> {
        let Some(Before::Title | Before::Greeting) = cue.entry.before else { return None };
        let is_title = cue.entry.before == Some(Before::Title);
        let rest = self.text.get(cue.end()..)?;
        let gap = [" ", ". "].into_iter().find(|gap| rest.starts_with(gap))?;
        Word::at(self.text, cue.end() + gap.len()).filter(|word| match word.casing {
            Casing::Lower => may_start(word) || word.entry.kind == WordKind::Particle && is_title,
            _ => !may_start(word) && word.entry.before != Some(Before::Title),
        })
    }

    /// Returns the end of the candidate at `word` if that settles all of its words.
    fn judge(&mut self, word: Word<'a>) -> Option<usize> {
        if word.entry.before == Some(Before::Title) {
            return None;
        }
        let name = Name::starting_with(self.text, word)?;
        if let Some(end) = firm::end(self.text, &name) {
            return Some(end);
        }
        let name = name.inverted(self.text).unwrap_or(name);
        match (word.entry.before, name.words) {
            // "Le Prêteur".
            (Some(Before::Article), 1) => return None,
            // "Dear Policyholder".
            (Some(Before::Role), 1) if name.is_alone() && word.entry.rank() < Rank::Known => {
                return None;
            }
            // "San Diego".
            (Some(Before::Place), 2..) => return Some(name.range.end),
            // In "Judge Ines Okafor", the name starts later.
            (Some(Before::Greeting | Before::Role), 2..) if word.entry.given < Rank::Known => {
                return None;
            }
            _ => {}
        }
        let odds = score::of(&name);
        let score = self.in_context(&name, odds);
        if score < 0 {
            // No part of "Martin Luther Avenue" is a person either.
            return (name.words > 1 && odds >= 0).then_some(name.range.end);
        }
        let start = name.start_with_prefix(self.text);
        let end = name.end_with_suffix(self.text);
        let confidence = score::confidence(score);
        self.found.push(Detection::new(EntityType::PERSON, start..end, confidence));
        self.last_end = Some(end);
        for part in [name.first, name.last] {
            let least = if part.entry.usage > Usage::Rare { SURE_OF_A_WORD } else { SURE };
            if score >= least {
                self.parts.get_or_insert_default().insert(part.key);
            }
        }
        Some(end)
    }

    fn in_context(&mut self, name: &Name<'_>, odds: i32) -> i32 {
        let before = neighbours::before(self.text, name);
        // Any word of another language is unlisted too, so in lower case that needs a strong cue.
        let is_listed =
            name.first.entry.given >= Rank::Known || name.first.entry.surname == Rank::Popular;
        if name.first.casing == Casing::Lower && !is_listed && before < neighbours::INTRODUCTION {
            return i32::MIN;
        }
        let mut score = odds + before;
        let is_known = |word: &Word<'_>| {
            let is_plain_word = word.casing == Casing::Lower && word.entry.usage > Usage::Unlisted;
            !is_plain_word && self.parts.as_ref().is_some_and(|parts| parts.contains(&word.key))
        };
        if is_known(&name.first) && (name.words == 1 || is_known(&name.last)) {
            score += MENTIONED_BEFORE;
        }
        if score < -neighbours::MOST_AFTER {
            return score;
        }
        score += neighbours::after(self.text, name);
        let since_last = self.last_end.and_then(|end| self.text.get(end..name.range.start));
        if matches!(since_last, Some(" and " | ", and " | " & " | " or " | " und " | " et ")) {
            score += NEXT_IN_LIST;
        }
        // Being in a post can decide a borderline case, but never makes a name confident.
        let in_post =
            if (-chat::MOST..0).contains(&score) { self.posts.odds(self.text, name) } else { 0 };
        // The wider setting costs more to read, so it is read only where it can matter.
        if score >= -setting::SWAY.max(in_post) {
            score += setting::code(self.text, name);
        }
        let is_tipped = score + in_post >= 0 && in_post > 0;
        if (-setting::SWAY..setting::SWAY).contains(&score) {
            score += setting::vocabulary(self.text, name);
        }
        if is_tipped { score.max(0) } else { score }
    }
}
