//! `${NAME}`, `${env:NAME}`, `${NAME:-default}` and `$NAME` in a server's settings.

use std::env;

use ig_core::SecretString;
use ig_mcp::client::Inherit;

/// The variables that `text` names in braces, and that other servers must not see.
pub(crate) fn secrets_in(text: &str) -> impl Iterator<Item = String> {
    references(text)
        .filter(|reference| !reference.is_bare() && may_be_secret(reference.name))
        .map(|reference| reference.name.into())
}

pub(super) fn may_be_secret(name: &str) -> bool {
    !(Inherit::is_everyday(name.as_ref()) || name == "PWD" || name.ends_with("PATH"))
}

/// Fills in each `${NAME}`, or says why one cannot be.
pub(crate) fn expand(text: &str) -> Result<SecretString, String> {
    if text.rsplit_once("${").is_some_and(|(_, rest)| !rest.contains('}')) {
        return Err("a `${` is not closed".into());
    }
    replace(text, |reference| {
        if reference.is_bare() {
            return Ok(reference.written.into());
        }
        reference.or_default(env::var(reference.name).ok()).ok_or_else(|| reference.unset())
    })
}

/// Replaces each reference with the result of `value_of`. Values are not expanded again.
pub(super) fn replace<E>(
    text: &str,
    mut value_of: impl FnMut(&Reference<'_>) -> Result<String, E>,
) -> Result<SecretString, E> {
    let mut filled = String::new();
    let mut rest = text;
    for reference in references(text) {
        filled += reference.text_before;
        filled += SecretString::from(value_of(&reference)?).expose();
        rest = reference.text_after;
    }
    Ok((filled + rest).into())
}

pub(crate) fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    std::iter::successors(Reference::first_in(text), |last| Reference::first_in(last.text_after))
}

/// One mention of a variable.
pub(crate) struct Reference<'a> {
    /// All of it, from its `$`.
    pub(crate) written: &'a str,
    /// Without `env:`, but with any other prefix, as in `input:key`.
    pub(crate) name: &'a str,
    default: Option<&'a str>,
    /// The text since the reference before it.
    text_before: &'a str,
    text_after: &'a str,
}

impl<'a> Reference<'a> {
    fn first_in(text: &'a str) -> Option<Self> {
        text.match_indices('$').find_map(|(start, _)| {
            let (text_before, rest) = text.split_at_checked(start)?;
            let (inner, text_after) = split_reference(rest)?;
            let written = rest.strip_suffix(text_after)?;
            let inner = inner.strip_prefix("env:").unwrap_or(inner);
            let (name, default) = match inner.split_once(":-") {
                Some((name, default)) => (name, Some(default)),
                None => (inner, None),
            };
            Some(Self { written, name, default, text_before, text_after })
        })
    }

    /// Whether it is a `$NAME`, without braces.
    pub(crate) fn is_bare(&self) -> bool {
        !self.written.ends_with('}')
    }

    /// Tells a variable from a `$` in a password. Without braces, only an upper-case last word
    /// counts, as in `$API_KEY` or `Bearer $API_KEY`.
    pub(crate) fn is_surely_a_variable(&self) -> bool {
        let is_last_word = self.text_after.is_empty()
            && (self.text_before.is_empty() || self.text_before.ends_with(' '));
        let is_upper_case = !self.name.contains(|it: char| it.is_ascii_lowercase());
        !self.is_bare() || (is_last_word && is_upper_case)
    }

    /// As in a shell, a default also takes the place of an empty value.
    pub(super) fn or_default(&self, value: Option<String>) -> Option<String> {
        match self.default {
            Some(default) if value.as_ref().is_none_or(String::is_empty) => Some(default.into()),
            _ => value,
        }
    }

    pub(super) fn unset(&self) -> String {
        format!("the variable {:.100} is not set", self.name)
    }
}

/// Splits a text that starts with `$` into what the reference holds, and what follows it.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix("${") {
        return braced.split_once('}');
    }
    let text = text.strip_prefix('$')?;
    let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len());
    let is_name = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    text.split_at_checked(end).filter(|_| is_name)
}
