//! Datadog's scanner, which ships no rules, set up for the six types that both sides find.

use anyhow::Result;
use dd_sds::{RegexRuleConfig, RootRuleConfig, Scanner, SecondaryValidator};
use ig_privacy::EntityType;

use super::Found;

/// No rule has keywords. With them it would skip a value that no word introduces, and we do not.
const RULES: [(EntityType, &str, Option<SecondaryValidator>); 7] = [
    (EntityType::EMAIL, r"\b[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}\b", None),
    (
        EntityType::PHONE,
        r"(?:\+\d{1,3}(?:[ .-]?\d{2,4}){3,4}|(?:\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4})\b",
        None,
    ),
    (
        EntityType::CREDIT_CARD,
        r"\b[2-6]\d{3}(?:(?:[ -]?\d{4}){3}|[ -]?\d{6}[ -]?\d{4,5})\b",
        Some(SecondaryValidator::LuhnChecksum),
    ),
    (
        EntityType::IBAN,
        r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b",
        Some(SecondaryValidator::IbanChecker),
    ),
    (EntityType::US_SSN, r"\b\d{3}-\d{2}-\d{4}\b", None),
    (
        EntityType::IP_ADDRESS,
        r"\b(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)\b",
        None,
    ),
    (
        EntityType::IP_ADDRESS,
        concat!(
            r"\b(?:(?:[0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}",
            r"|(?:[0-9a-fA-F]{1,4}:){1,6}(?::[0-9a-fA-F]{1,4}){1,6})\b",
        ),
        None,
    ),
];

/// One scanner for all rules, built once. The default match action leaves the text as it is.
pub fn scanner() -> Result<impl Fn(&mut String) -> Result<Found>> {
    let rules = RULES.map(|(_, pattern, validator)| {
        RootRuleConfig::new(RegexRuleConfig::new(pattern).with_validator(validator).build())
    });
    // The extra pass serves excluded scopes, and there are none.
    let scanner = Scanner::builder(&rules).with_multipass_v0(false).build()?;
    Ok(move |text: &mut String| {
        let matches = scanner.scan(text)?.into_iter();
        Ok(matches
            .map(|it| (RULES[it.rule_index].0, it.start_index..it.end_index_exclusive))
            .collect())
    })
}
