//! Which of a server's tools the operator has chosen to offer.

use ig_capability::Glob;

use super::naming::Naming;
use crate::config::{ConfigError, UpstreamConfig};

/// A server's `include_tools` and `exclude_tools`, all of them valid globs.
#[derive(Clone, Default)]
pub(super) struct Selection {
    include: Option<Vec<String>>,
    exclude: Vec<String>,
}

impl Selection {
    /// `table` is where the server's settings are, for the error.
    pub(super) fn new(table: &str, server: &UpstreamConfig) -> Result<Self, ConfigError> {
        let lists = [
            ("include_tools", server.include_tools.as_deref().unwrap_or_default()),
            ("exclude_tools", &server.exclude_tools),
        ];
        for (key, patterns) in lists {
            if let Some(pattern) = patterns.iter().find(|pattern| Glob::new(pattern).is_err()) {
                let problem = format!("{pattern:?} is neither a name nor a valid glob");
                return Err(ConfigError::invalid(&format!("{table}.{key}"), problem));
            }
        }
        Ok(Self { include: server.include_tools.clone(), exclude: server.exclude_tools.clone() })
    }

    pub(super) fn is_everything(&self) -> bool {
        self.include.is_none() && self.exclude.is_empty()
    }

    /// Whether a tool is chosen, by its server's own name for it.
    pub(super) fn has(&self, naming: &Naming, tool: &str) -> bool {
        let is_in = |patterns: &[String]| patterns.iter().any(|it| names(it, naming, tool));
        self.include.as_deref().is_none_or(is_in) && !is_in(&self.exclude)
    }
}

/// Whether `pattern` matches the tool. People also copy prefixed names from the gateway's lists, so
/// those match too, even if the server is now the only one and has no prefix.
fn names(pattern: &str, naming: &Naming, tool: &str) -> bool {
    let matches = |name: &str| Glob::new(pattern).is_ok_and(|it| it.matches_across_slashes(name));
    let prefixed = Naming::new(naming.server(), naming.server().is_empty());
    let portable = prefixed.portable(tool);
    // Without a separator, `c*` would match every tool of `crm`.
    matches(tool)
        || pattern.contains('.') && matches(&prefixed.outer(tool))
        || pattern.contains("__") && matches(&portable)
        || pattern == portable
        || pattern == naming.portable(tool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_may_have_the_servers_prefix() {
        let patterns =
            ["del*", "crm.delete_*", "crm.delete_all", "crm__del*", "crm__delete_all", "*.del*"];
        for naming in [Naming::new("crm", true), Naming::new("crm", false)] {
            let chosen = |selection: Selection| {
                ["delete_all", "read"].map(|tool| selection.has(&naming, tool))
            };
            let without =
                |pattern: &str| Selection { include: None, exclude: vec![pattern.into()] };
            for pattern in patterns {
                assert_eq!(chosen(without(pattern)), [false, true], "{pattern}");
                let only = Selection { include: Some(vec![pattern.into()]), exclude: Vec::new() };
                assert_eq!(chosen(only), [true, false], "{pattern}");
            }
            for pattern in ["c*", "mail.delete_*"] {
                assert_eq!(chosen(without(pattern)), [true, true], "{pattern}");
            }
        }
    }
}
