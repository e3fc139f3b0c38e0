//! `divergences.toml`: where we differ on purpose.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Divergences {
    #[serde(default)]
    divergence: Vec<Divergence>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Divergence {
    suites: Vec<String>,
    /// The cases, by name.
    #[serde(default)]
    cases: Vec<String>,
    /// More cases: all that hold these values. An empty table matches only an empty object.
    when: Option<Value>,
    reason: String,
    ours: Map<String, Value>,
}

impl Divergences {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let read = || {
            let all: Self = toml::from_str(&fs::read_to_string(path)?)?;
            for Divergence { suites, reason, ours, .. } in &all.divergence {
                let is_complete = !reason.trim().is_empty() && !ours.is_empty();
                ensure!(is_complete, "a divergence in {suites:?} lacks its reason or our result");
            }
            Ok(all)
        };
        read().with_context(|| path.display().to_string())
    }

    /// Our result for `case`, if it differs on purpose.
    pub(super) fn find(&self, suite: &str, case: &Value) -> Option<&Map<String, Value>> {
        let name = case.get("name").unwrap_or(&Value::Null);
        let mut in_suite =
            self.divergence.iter().filter(|it| it.suites.iter().any(|listed| listed == suite));
        let found = in_suite.find(|it| {
            it.cases.iter().any(|listed| name == listed)
                || it.when.as_ref().is_some_and(|when| holds(case, when))
        });
        found.map(|divergence| &divergence.ours)
    }
}

fn holds(value: &Value, pattern: &Value) -> bool {
    match pattern.as_object().filter(|members| !members.is_empty()) {
        Some(members) => {
            members.iter().all(|(key, inner)| value.get(key).is_some_and(|it| holds(it, inner)))
        }
        None => value == pattern,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run tolerates these, because another folder may hold only some of the cases.
    #[test]
    fn no_entry_outlives_its_case() {
        let fixtures = crate::root().join("fixtures");
        for divergence in Divergences::read(&fixtures.join("divergences.toml")).unwrap().divergence
        {
            for suite in &divergence.suites {
                let cases = super::super::read_suite(&fixtures.join(format!("{suite}.json")))
                    .unwrap()
                    .cases;
                for name in &divergence.cases {
                    assert!(cases.iter().any(|case| case["name"] == **name), "{suite}: {name}");
                }
            }
        }
    }
}
