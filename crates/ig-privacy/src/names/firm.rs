//! Distinguishes companies that are named after people from the people themselves.

use super::entry::{Key, Rank, WordKind};
use super::lexicon::look_up;
use super::name::Name;
use super::word::{Casing, Word};

/// Legal forms that read as initials. The others are in the list of cues.
const DOTTED_FORMS: [&str; 11] =
    ["S.A.", "S.L.", "S.p.A", "S.r.l", "s.r.l", "B.V.", "N.V.", "L.P.", "e.V.", "e.G.", "A/S"];

/// Where the firm's name ends, if `name` starts one like "Okafor S.A." or "Okafor, Lind and Roy".
pub(super) fn end(text: &str, name: &Name<'_>) -> Option<usize> {
    let end = name.last.end();
    let is_listed = |whole: &str| look_up(Key::of(whole)).kind == WordKind::Thing;
    if name.words == 2 && name.first.entry.in_phrase && is_listed(text.get(name.range.clone())?) {
        return Some(end);
    }
    let rest = text.get(end..)?;
    if let [b' ', _, b'.' | b'/', ..] = rest.as_bytes() {
        let form = DOTTED_FORMS.iter().find(|form| rest.trim_start().starts_with(**form))?;
        return Some(end + 1 + form.len());
    }
    if !name.is_alone() || !is_partner(&name.first) {
        return None;
    }
    let partner_after = |end: usize, joints: &[&str]| {
        let rest = text.get(end..)?;
        let joint = joints.iter().find(|joint| rest.starts_with(**joint))?;
        let partner = Name::starting_with(text, Word::at(text, end + joint.len())?)?;
        (partner.is_alone() && is_partner(&partner.first)).then_some(partner.range.end)
    };
    partner_after(end, &[" & "])
        .or_else(|| partner_after(partner_after(end, &[", "])?, &[" and ", " & ", " e ", " y "]))
}

fn is_partner(word: &Word<'_>) -> bool {
    let given = word.entry.given;
    let surname = word.entry.surname;
    word.casing == Casing::Capitalised && surname >= given.max(Rank::Known)
}
