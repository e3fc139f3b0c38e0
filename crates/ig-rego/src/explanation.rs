//! Explains a decision: which rules gave it, and its reason with the call's values removed.

use crate::plan::RuleId;
use crate::program::Program;
use crate::value::Value;

/// What stands in place of the words that a reason did not take from the policy.
const GAP: &str = "…";

/// A value that one clause of a rule gave.
pub(crate) struct Yield {
    pub(crate) rule: RuleId,
    pub(crate) line: usize,
    pub(crate) value: Value,
}

/// Returns the clause that supplied the reason's text, if that is a different one, followed by the
/// clause that gave the decision.
///
/// A clause ends after those that it uses, so `yields` has the innermost first.
pub(crate) fn deciding_clauses<'a>(
    program: &Program,
    yields: &'a [Yield],
    reason: &str,
) -> Vec<&'a Yield> {
    let words_the_reason = |it: &&Yield| {
        let mut texts = it.value.values().chain([&it.value]).filter_map(Value::as_str);
        // A single word is more likely a value that the reason quotes.
        texts.any(|text| text == reason || (text.contains(' ') && reason.contains(text)))
    };
    let wording = yields.iter().find(words_the_reason).filter(|it| it.rule != program.decision);
    let deciding = yields.iter().find(|it| it.rule == program.decision);
    wording.into_iter().chain(deciding).collect()
}

/// `reason` with only the words that the policy's own strings hold.
pub(crate) fn fixed_words(program: &Program, reason: &str) -> String {
    let is_kept = |word: &str| {
        let word = word.trim_matches(|character: char| !character.is_alphanumeric());
        let mut parts = word.split(|character: char| !character.is_alphanumeric());
        !word.is_empty() && parts.all(|part| program.literals.has_word(part))
    };
    let words = reason.split_whitespace().map(|word| if is_kept(word) { word } else { GAP });
    let mut words: Vec<_> = words.collect();
    words.dedup_by(|next, previous| *next == GAP && *previous == GAP);
    words.join(" ")
}
