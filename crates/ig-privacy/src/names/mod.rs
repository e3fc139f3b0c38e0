//! People's names, without a model: word lists, spelling and the words on either side.

mod context;
mod entry;
mod lexicon;
mod name;
mod scan;
mod value;
mod word;

use foldhash::HashSet;
use ig_privacy_traits::{Detection, EntityType};

use self::{
    entry::{Before, Key},
    name::{Name, may_start},
    word::Word,
};
pub(crate) use value::{could_be_name, looks_like_name};

/// Appends the names in `text` to `found`, in order and with no overlaps.
pub(crate) fn find(text: &str, found: &mut Vec<Detection>) {
    let mut seen = HashSet::<Key>::default();
    let mut from = 0;
    let mut cue_end = None;
    while let Some(start) = scan::next_capital(text, from) {
        let Some(word) = Word::at(text, start) else {
            from = start + 1;
            continue;
        };
        from = word.end();
        let follows_title = cue_end.is_some_and(|end| start <= end + 2);
        if word.entry.before == Some(Before::Title) {
            cue_end = Some(word.end());
            continue;
        }
        if !may_start(&word) && !follows_title {
            continue;
        }
        let Some(name) = Name::starting_with(text, word) else { continue };
        let again = if seen.contains(&name.first.key) { 30 } else { 0 };
        let score = name.score() + context::score(text, &name) + again;
        if score >= 0 {
            from = context::end_with_suffix(text, name.range.end);
            seen.extend([name.first.key, name.last.key]);
            let confidence = 1.0 / (1.0 + (-score as f32 / 20.0).exp());
            found.push(Detection::new(EntityType::PERSON, start..from, confidence));
        } else if !name.is_alone() && name.score() >= 0 {
            from = name.range.end;
        }
    }
}
