//! The built-in detectors.

mod address;
mod anchors;
mod checksum;
pub(crate) mod confidence;
pub(crate) mod contents;
mod credentials;
mod cue;
mod date;
mod email;
mod endings;
mod health;
mod hex_id;
mod iban;
mod identifiers;
mod ip;
pub(crate) mod keys;
mod keywords;
mod labels;
mod lazy_regex;
mod lexicon;
mod national_id;
mod numbers;
mod overlaps;
mod searches;
mod skip;
mod vcard;

use std::ops::Range;
use std::slice;

use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType};

use self::anchors::Signs;
use self::searches::Searches;
use crate::encoded::new_values;
use crate::names;
use crate::text::misread;
use crate::text::rendering::Rendering;

pub(crate) use self::credentials::{cookies, looks_random};
pub(crate) use self::email::is_generated_address;
pub(crate) use self::labels::tables;

/// Finds every [built-in type](EntityType::BUILT_IN) by form, checksum and context.
///
/// Its detections are sorted and do not overlap. It takes time linear in the text, and never fails.
///
/// ```
/// use ig_privacy::{BuiltInDetector, Detector, EntityType};
///
/// let mut found = Vec::new();
/// BuiltInDetector::new().detect("Ring +44 20 7946 0321 today.", &mut found)?;
/// assert_eq!((found[0].entity, found[0].range.clone()), (EntityType::PHONE, 5..21));
/// # Ok::<(), ig_privacy::DetectorError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BuiltInDetector {
    unwanted: Vec<EntityType>,
    searches: Searches,
}

impl BuiltInDetector {
    /// A detector of all built-in types.
    pub fn new() -> Self {
        Self::only(EntityType::BUILT_IN.iter().copied())
    }

    /// A detector of these types, which skips the work that only others need.
    pub fn only(types: impl IntoIterator<Item = EntityType>) -> Self {
        let wanted: Vec<_> = types.into_iter().collect();
        let wants = |types: &[EntityType]| types.iter().any(|entity| wanted.contains(entity));
        let all = EntityType::BUILT_IN.iter().copied();
        Self {
            unwanted: all.filter(|entity| !wanted.contains(entity)).collect(),
            searches: Searches {
                addresses: wants(&[EntityType::ADDRESS]),
                identifiers: wants(&[
                    EntityType::BANK_ACCOUNT,
                    EntityType::NATIONAL_ID,
                    EntityType::HEALTH,
                ]),
                names: wants(&[EntityType::PERSON]),
                phrases: wants(&[EntityType::DATE_OF_BIRTH, EntityType::HEALTH])
                    || wanted.iter().any(|entity| entity.is_credential()),
                tokens: wants(&[EntityType::API_KEY, EntityType::JWT]),
            },
        }
    }

    /// Looks for values in the `stretches` of `text`, which are sorted and disjoint. The whole text
    /// serves as context, and tables are read wherever they are.
    pub(crate) fn detect_in(
        &self,
        text: &str,
        stretches: &[Range<usize>],
        found: &mut Vec<Detection>,
    ) {
        if is_plain_word(text) {
            return;
        }
        scan_as_seen(
            misread::without_zeros(text),
            text,
            stretches,
            found,
            |text, stretches, found| {
                scan_as_seen(
                    Rendering::of(text),
                    text,
                    stretches,
                    found,
                    |text, stretches, found| {
                        self.scan(text, stretches, found);
                    },
                );
            },
        );
    }

    /// Reads `text` as it is written, and again where it is encoded or folded.
    fn scan(&self, text: &str, stretches: &[Range<usize>], found: &mut Vec<Detection>) {
        let first = found.len();
        let signs = self.scan_as_written(text, stretches, found);
        let scan_decoded = |text: &str, found: &mut Vec<Detection>| {
            self.scan_as_written(text, slice::from_ref(&(0..text.len())), found);
        };
        new_values::find(text, stretches, &signs.of_mail, &scan_decoded, found);
        // It may as well have been a quotation mark, which is why both readings count.
        if signs.has_lost_letter
            && let Some(with_letters) = misread::with_letters(text)
        {
            with_letters.scan(found, scan_decoded);
        }
        if signs.has_vcard {
            match vcard::unfold(text) {
                Some(unfolded) => unfolded.scan(found, |text, found| {
                    scan_decoded(text, found);
                    vcard::scan(text, found);
                }),
                None => vcard::scan(text, found),
            }
        }
        found.extract_if(first.., |each| self.unwanted.contains(&each.entity)).for_each(drop);
        overlaps::settle(found, first);
    }

    fn scan_as_written(
        &self,
        text: &str,
        stretches: &[Range<usize>],
        found: &mut Vec<Detection>,
    ) -> Signs {
        let first = found.len();
        let signs = anchors::scan(text, stretches, self.searches, found);
        if self.searches.phrases {
            keywords::scan(text, stretches, found);
        }
        tables::scan_lines(text, found);
        if self.searches.tokens {
            credentials::tokens::scan(text, stretches, found);
        }
        if self.searches.names {
            names::find(text, stretches, found);
            names::file_name::find(text, found);
        }
        tables::review_columns(text, found, first);
        let is_dropped = |each: &mut Detection| {
            hex_id::is_cut_from_one(text, each) || labels::refutes(text, each)
        };
        found.extract_if(first.., is_dropped).for_each(drop);
        signs
    }
}

impl Default for BuiltInDetector {
    fn default() -> Self {
        Self::new()
    }
}

/// Runs `scan` on the `rendering` of `text`, or on `text` itself if it has none.
#[inline]
fn scan_as_seen(
    rendering: Option<Rendering>,
    text: &str,
    stretches: &[Range<usize>],
    found: &mut Vec<Detection>,
    scan: impl FnOnce(&str, &[Range<usize>], &mut Vec<Detection>),
) {
    let Some(rendering) = rendering else { return scan(text, stretches, found) };
    let stretches: Vec<_> = stretches.iter().map(|it| rendering.place_of(it)).collect();
    rendering.scan(found, |text, found| scan(text, &stretches, found));
}

impl Detector for BuiltInDetector {
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
        self.detect_in(text, slice::from_ref(&(0..text.len())), found);
        Ok(())
    }
}

/// Whether it is a plain word like `in_progress`, as many JSON strings are. No built-in type looks
/// like that.
pub(crate) fn is_plain_word(text: &str) -> bool {
    text.len() < credentials::tokens::SHORTEST
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_' | b'-'))
}
