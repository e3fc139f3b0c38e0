//! Rules from the configuration, for a gateway with no model to ask.

use std::collections::BTreeSet;

use ig_capability::Glob;
use ig_gate_traits::{Intent, IntentExtractor, IntentQuery, PluginError, async_trait};
use regex::Regex;
use serde::{Deserialize, Deserializer, de};

/// One `[[intent.rules]]` table: the tools that a kind of prompt allows and forbids.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct IntentRule(#[serde(deserialize_with = "complete_fields")] Fields);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fields {
    summary: String,
    words: Option<Words>,
    regex: Option<Pattern>,
    allow: Vec<ToolGlob>,
    forbid: Vec<ToolGlob>,
}

/// With `try_from`, a mistake would be reported at the first rule instead of its own.
fn complete_fields<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Fields, D::Error> {
    let fields = Fields::deserialize(deserializer)?;
    if fields.words.is_some() == fields.regex.is_some() {
        return Err(de::Error::custom("an intent rule needs either `words` or `regex`"));
    }
    if fields.allow.is_empty() && fields.forbid.is_empty() {
        return Err(de::Error::custom("an intent rule needs a tool in `allow` or `forbid`"));
    }
    Ok(fields)
}

impl Fields {
    fn matches(&self, prompt: &str) -> bool {
        let pattern = self.words.as_ref().map(|words| &words.0).or(self.regex.as_ref());
        pattern.is_some_and(|pattern| pattern.0.is_match(prompt))
    }
}

/// Every rule that matches adds its tools.
pub(super) struct RuleExtractor(pub(super) Vec<IntentRule>);

#[async_trait]
impl IntentExtractor for RuleExtractor {
    async fn extract(&self, query: IntentQuery<'_>) -> Result<Intent, PluginError> {
        let rules = self.0.iter().map(|rule| &rule.0);
        let matched: Vec<_> = rules.filter(|rule| rule.matches(query.prompt)).collect();
        let allow: Vec<_> = matched.iter().flat_map(|rule| &rule.allow).collect();
        let forbid: Vec<_> = matched.iter().flat_map(|rule| &rule.forbid).collect();

        // A server may have tools that it does not list, so a plain name stands for itself.
        let named = allow.iter().chain(&forbid).filter_map(|glob| glob.plain_name());
        let names: BTreeSet<_> = query.tools.iter().map(|tool| &*tool.name).chain(named).collect();
        let mut allowed_tools = Vec::new();
        let mut forbidden_tools = Vec::new();
        for name in names {
            if forbid.iter().any(|glob| glob.forbids(name)) {
                forbidden_tools.push(name.into());
            } else if allow.iter().any(|glob| glob.allows(name)) {
                allowed_tools.push(name.into());
            }
        }

        let summaries = matched.iter().map(|rule| &*rule.summary).filter(|text| !text.is_empty());
        let summary = summaries.collect::<Vec<_>>().join("; ");
        let confidence = if matched.is_empty() { 0.0 } else { 1.0 };
        Ok(Intent { summary, allowed_tools, forbidden_tools, confidence })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        Regex::new(&pattern).map(Self).map_err(|error| {
            // The earlier lines of the error only display the pattern.
            let report = error.to_string();
            let problem = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("invalid regex: {problem}")
        })
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

/// Matches any of some whole words or phrases, in any case.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
struct Words(Pattern);

impl TryFrom<Vec<String>> for Words {
    type Error = String;

    fn try_from(phrases: Vec<String>) -> Result<Self, String> {
        if phrases.is_empty() || phrases.iter().any(|phrase| phrase.trim().is_empty()) {
            return Err("`words` needs at least one word, and none may be blank".into());
        }
        let spaced = |phrase: &String| {
            phrase.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+")
        };
        let any = phrases.iter().map(spaced).collect::<Vec<_>>().join("|");
        // Half boundaries also suit a word that starts or ends with a symbol, such as `c++`.
        Pattern::try_from(format!(r"(?i)\b{{start-half}}(?:{any})\b{{end-half}}")).map(Self)
    }
}

/// A tool's name, or a glob as in a token's allow and deny lists.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct ToolGlob(String);

impl TryFrom<String> for ToolGlob {
    type Error = String;

    fn try_from(glob: String) -> Result<Self, String> {
        if glob.trim().is_empty() || Glob::new(&glob).is_err() {
            return Err(format!("{glob:?} is neither a tool's name nor a glob"));
        }
        Ok(Self(glob))
    }
}

impl ToolGlob {
    fn plain_name(&self) -> Option<&str> {
        (!self.0.contains(['*', '?', '[', '\\'])).then_some(&self.0)
    }

    fn allows(&self, name: &str) -> bool {
        Glob::new(&self.0).is_ok_and(|glob| glob.matches(name))
    }

    fn forbids(&self, name: &str) -> bool {
        Glob::new(&self.0).is_ok_and(|glob| glob.matches_across_slashes(name))
    }
}
