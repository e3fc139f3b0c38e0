use alloc::{string::String, vec, vec::Vec};
use core::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{condition::Condition, literal::Literal, path::PlainPath};
use crate::glob;

/// What one argument of a tool call must be. It has exactly one condition.
///
/// ```
/// use ig_capability::{ArgumentRule, Context, KeyRing, MasterKey, Mint, Restrictions};
///
/// let keys = KeyRing::new(MasterKey::generate()?);
/// let small = ArgumentRule::range("cents", Some(0), Some(5000)).for_tools(["refund"]);
/// let token = Mint::new("bot").restrict(Restrictions::new().argument(small));
/// let token = token.issue(keys.current())?.verify(&keys)?;
///
/// let refund = Context::tool_call("refund", 1_800_000_000);
/// assert!(token.check(&refund.arguments(r#"{"cents": 5000}"#)).is_ok());
/// assert!(token.check(&refund.arguments(r#"{"cents": "5000"}"#)).is_err());
/// assert!(token.check(&refund).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct ArgumentRule {
    /// A top-level key, or with a leading `/` a JSON Pointer through objects: `/options/path`.
    pub name: String,
    /// The tools that the rule applies to, matched like a deny list. If empty, it applies to all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// The argument is this value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equals: Option<Literal>,
    /// The argument is one of these values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_of: Option<Vec<Literal>>,
    /// The argument is an integer, and at least this. With `max` it makes one condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<i64>,
    /// The argument is an integer, and at most this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<i64>,
    /// The argument is this absolute path, or one below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<String>,
}

/// Why an [`ArgumentRule`] is invalid. In a token, an invalid rule refuses every tool call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidRule {
    /// The name is empty, or a malformed JSON Pointer.
    #[error("the name must be a key, or a JSON Pointer such as /options/path")]
    Name,
    /// A tool pattern is malformed, empty or padded with spaces.
    #[error("a tool pattern is blank, padded with spaces or not a valid glob")]
    ToolPattern,
    /// There is no condition, or more than one.
    #[error("it needs exactly one of equals, one_of, a range (min, max or both) and under")]
    NotOneCondition,
    /// `one_of` is empty, or `min` is above `max`.
    #[error("no value could pass: the list or the range is empty")]
    Unsatisfiable,
    /// `under` is a path that would be refused as an argument.
    #[error(r"the path must start with one / and have no .., \, %-escape or control character")]
    Path,
}

/// A rule that has been validated.
pub(crate) struct ParsedRule<'a> {
    pub(crate) name: &'a str,
    /// The keys that lead from the top of the arguments to the value.
    pub(crate) keys: Vec<String>,
    pub(crate) condition: Condition<'a>,
    tools: &'a [String],
}

impl ArgumentRule {
    /// The argument `name` must be `value`.
    pub fn equals(name: &str, value: impl Into<Literal>) -> Self {
        Self { equals: Some(value.into()), ..Self::named(name) }
    }

    /// The argument `name` must be one of `values`.
    pub fn one_of(name: &str, values: impl IntoIterator<Item: Into<Literal>>) -> Self {
        Self { one_of: Some(values.into_iter().map(Into::into).collect()), ..Self::named(name) }
    }

    /// The argument `name` must be an integer from `min` to `max`, both included.
    pub fn range(name: &str, min: Option<i64>, max: Option<i64>) -> Self {
        Self { min, max, ..Self::named(name) }
    }

    /// The argument `name` must be the absolute path `folder`, or a path below it.
    ///
    /// Only the text is judged. To refuse a symbolic link that leads out of `folder`, look up the
    /// token's [`confined_paths`](crate::VerifiedToken::confined_paths) in the file system.
    pub fn under(name: &str, folder: &str) -> Self {
        Self { under: Some(folder.into()), ..Self::named(name) }
    }

    /// Applies the rule only to tools that match one of these names or [globs](crate::Glob).
    pub fn for_tools(self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tools: patterns.into_iter().map(Into::into).collect(), ..self }
    }

    fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(crate) fn parse(&self) -> Result<ParsedRule<'_>, InvalidRule> {
        // Reject malformed patterns: one that matched nothing would silently disable the rule.
        let is_sound =
            |entry: &String| !entry.is_empty() && entry.trim() == entry && glob::is_valid(entry);
        if !self.tools.iter().all(is_sound) {
            return Err(InvalidRule::ToolPattern);
        }
        let keys = keys_in(&self.name).ok_or(InvalidRule::Name)?;
        Ok(ParsedRule { name: &self.name, keys, condition: self.condition()?, tools: &self.tools })
    }

    fn condition(&self) -> Result<Condition<'_>, InvalidRule> {
        match (&self.equals, self.one_of.as_deref(), self.bounds(), &self.under) {
            (Some(value), None, None, None) => Ok(Condition::OneOf(core::slice::from_ref(value))),
            (None, Some([]), None, None) => Err(InvalidRule::Unsatisfiable),
            (None, Some(values), None, None) => Ok(Condition::OneOf(values)),
            (None, None, Some(range), None) if range.is_empty() => Err(InvalidRule::Unsatisfiable),
            (None, None, Some(range), None) => Ok(Condition::Range(range)),
            (None, None, None, Some(folder)) => {
                PlainPath::new(folder).map(Condition::Under).ok_or(InvalidRule::Path)
            }
            _ => Err(InvalidRule::NotOneCondition),
        }
    }

    /// Returns the range that `min` and `max` give, if either is set.
    pub(crate) fn bounds(&self) -> Option<RangeInclusive<i128>> {
        if self.min.is_none() && self.max.is_none() {
            return None;
        }
        let min = self.min.map_or(i128::MIN, i128::from);
        let max = self.max.map_or(i128::MAX, i128::from);
        Some(min..=max)
    }
}

impl ParsedRule<'_> {
    pub(crate) fn binds(&self, tool: &str) -> bool {
        self.tools.is_empty()
            || self.tools.iter().any(|entry| glob::denies(entry, tool).unwrap_or(true))
    }
}

fn keys_in(name: &str) -> Option<Vec<String>> {
    match name.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(unescape).collect(),
        None if name.is_empty() => None,
        None => Some(vec![name.into()]),
    }
}

/// In a JSON Pointer, `~1` is `/` and `~0` is `~`.
fn unescape(key: &str) -> Option<String> {
    let is_well_formed = key.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    if !is_well_formed {
        return None;
    }
    Some(key.replace("~1", "/").replace("~0", "~"))
}
