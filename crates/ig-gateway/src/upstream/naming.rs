//! The names that callers know a server's tools, prompts and resources by.
//!
//! A tool has two names. Tokens, rules, the policy and the audit use the dotted one, `crm.lookup`.
//! Model APIs take only `^[a-zA-Z0-9_-]{1,64}$`, so MCP clients get the portable one, `crm__lookup`.

pub(crate) use ig_core::tool_name::is_hashed;
use ig_core::{crypto::sha256, tool_name};
use ig_mcp::Method;
use serde_json::json;

use crate::config::UpstreamConfig;

/// The name under which a server's instructions are pinned.
pub(super) const INSTRUCTIONS: &str = "server/instructions";

/// Whether a name is reserved, so that no tool may have it. Tokens, rules and policies refer to
/// resources and prompts by the names of their methods.
pub(crate) fn is_reserved(tool: &str) -> bool {
    [Method::ReadResource.name(), Method::GetPrompt.name(), INSTRUCTIONS].contains(&tool)
}

/// How one server's names look to callers. With one server they have no prefix; with several, a
/// tool or prompt is `crm.lookup`, and a resource `crm+file:///a`.
#[derive(Clone)]
pub(crate) struct Naming {
    server: String,
    identity: String,
    prefix: String,
    portable_prefix: String,
    uri_prefix: String,
}

impl Naming {
    pub(super) fn new(server: &str, is_alone: bool) -> Self {
        // A URI's scheme has no underscores, and clients may put it in lower case.
        let scheme = server.to_ascii_lowercase().replace('_', "-");
        let lead =
            if scheme.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "s-" };
        let unless_alone = |prefix: String| if is_alone { String::new() } else { prefix };
        Self {
            server: server.into(),
            identity: server.into(),
            prefix: unless_alone(format!("{server}.")),
            portable_prefix: unless_alone(tool_name::prefix(Some(server))),
            uri_prefix: unless_alone(format!("{lead}{scheme}+")),
        }
    }

    /// For the server of `[upstream]`, which has no name. Different unnamed servers may use one
    /// state folder, so they are told apart by their URL or command.
    pub(super) fn unnamed(server: &UpstreamConfig) -> Self {
        let folder = server.cwd.as_ref().map(|folder| folder.to_string_lossy());
        let location = json!([server.url, server.command, folder]).to_string();
        let hash = hex::encode(sha256(location.as_bytes()));
        Self { identity: format!("#{hash:.16}"), ..Self::new("", true) }
    }

    /// What tells this server from all others: its name, or else a hash of its URL or command.
    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// Empty for the server of `[upstream]`.
    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    /// Whether it is the only server in the settings, even counting those that cannot run.
    pub(super) fn is_alone(&self) -> bool {
        self.prefix.is_empty()
    }

    pub(crate) fn uri_prefix(&self) -> &str {
        &self.uri_prefix
    }

    pub(crate) fn portable_prefix(&self) -> &str {
        &self.portable_prefix
    }

    pub(crate) fn outer(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub(crate) fn inner<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)
    }

    pub(crate) fn inner_uri<'a>(&self, uri: &'a str) -> Option<&'a str> {
        uri.strip_prefix(&self.uri_prefix)
    }

    /// The tool's name for model APIs. It depends on no other tool, so it never changes its meaning.
    pub(crate) fn portable(&self, tool: &str) -> String {
        tool_name::portable(self.prefixed_by(), tool)
    }

    /// The tool of this server whose portable name is `name`, if that name has no hash.
    pub(crate) fn tool_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        tool_name::tool_in(self.prefixed_by(), name)
    }

    /// Whether a hashed name starts as those of this server do.
    pub(crate) fn may_own(&self, hashed_name: &str) -> bool {
        tool_name::may_own(self.prefixed_by(), hashed_name)
    }

    /// The server's name, unless it is alone.
    fn prefixed_by(&self) -> Option<&str> {
        self.prefix.strip_suffix('.')
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn portable_names_are_the_same_in_every_release() {
        let name = |server, tool| Naming::new(server, false).portable(tool);
        assert_eq!(name("filesystem", "read_file"), "filesystem__read_file");
        assert_eq!(name("a", "b__c"), "a__b__c");
        assert_eq!(name("a__b", "c"), "a__b__c--57a76311daa4655c");
        assert_eq!(Naming::new("a", true).portable("x_y"), "x_y");
        assert_eq!(Naming::new("a", true).portable("x.y"), "x_y--b24ca9b75eb7b757");
    }

    #[test]
    fn every_name_fits_the_pattern_and_means_one_tool() {
        let pattern = regex::Regex::new("^[a-zA-Z0-9_-]{1,64}$").unwrap();
        let long = "n".repeat(70);
        let longer = "n".repeat(71);
        let several =
            ["a", "a_", "a__b", "_", "a-", &long, &longer].map(|it| Naming::new(it, false));
        for namings in [&several[..], &[Naming::new("", true)]] {
            let mut owners = HashMap::new();
            for naming in namings {
                let odd = ["", "b", "_b", "c", "b__c", "x.y", "x_y", "x/y", "x y", "天", "気", "-"];
                let mut tools = Vec::from(odd.map(String::from));
                tools.extend((55..72).map(|length| "t".repeat(length)));
                // A server may give one tool the portable name of another.
                let hashed = naming.portable("x.y");
                tools.extend(hashed.strip_prefix(naming.portable_prefix()).map(String::from));
                for tool in tools {
                    let name = naming.portable(&tool);
                    assert!(pattern.is_match(&name), "{name}");
                    let readers =
                        namings.iter().filter_map(|it| Some(it.outer(it.tool_in(&name)?)));
                    if is_hashed(&name) {
                        assert!(naming.may_own(&name) && readers.count() == 0, "{name}");
                    } else {
                        assert_eq!(Vec::from_iter(readers), [naming.outer(&tool)]);
                    }
                    assert_eq!(owners.insert(name, naming.outer(&tool)), None);
                }
            }
        }
    }
}
